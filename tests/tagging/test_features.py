"""What a tagger can see beside the words, and its training held to a naive loop."""

from collections import defaultdict
from functools import partial
from itertools import product

import numpy as np
import pytest
from samples import corpus, write
from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score

from rosenblatt import Tagger, load, save
from rosenblatt.formats.notes import Notes
from rosenblatt.tagging import model
from rosenblatt.tagging.features import lexicon_file
from rosenblatt.tagging.perceptron import learning
from rosenblatt.web.serving.answering import Asked
from rosenblatt.web.serving.tagging import TagAnswerer


def test_training_equals_a_naive_loop(monkeypatch):
    monkeypatch.setattr(model, "UpdateSettings", partial(learning.UpdateSettings, dropout=0))
    rng = np.random.default_rng(0)
    names = "ABC"
    sentences = [
        [{"x": rng.normal(), f"w{rng.integers(6)}": rng.normal()} for _ in range(3)] for _ in range(40)
    ]
    sentences = [
        [{name: float(np.float32(3 * x)) for name, x in token.items()} for token in tokens]
        for tokens in sentences
    ]
    tags = [list(names), *(list(rng.choice(list(names), 3)) for _ in range(39))]
    weights = defaultdict(float)
    sums = defaultdict(float)

    def features(tokens, path):
        yield from ((pair, 1) for pair in zip(["", *path], [*path, ""]))
        yield from (
            ((name, tag), x) for token, tag in zip(tokens, path) for name, x in {**token, "bias": 1}.items()
        )

    def best(tokens, weights, true=()):
        def score(path):
            cost = 30 * sum(a != b for a, b in zip(path, true))
            return cost + sum(weights[key] * x for key, x in features(tokens, path))

        return max((path[::-1] for path in product(names, repeat=3)), key=score)

    for tokens, true in zip(sentences, tags):
        for path, sign in ((true, 1), (best(tokens, weights, true), -1)):
            for key, x in features(tokens, path):
                weights[key] += sign * x
        for key, weight in weights.items():
            sums[key] += weight / len(tags)
    tagger = Tagger().partial_fit(sentences, tags)
    assert tagger.predict(sentences) == [list(best(tokens, sums)) for tokens in sentences]
    moves = [[sums[a, b] for b in ["", *names]] for a in ["", *names]]
    assert tagger._model.ready_decoder().transitions == pytest.approx(np.array(moves), abs=0.01)


def test_dict_features_of_every_kind():
    def token(n):
        return {
            "size": n / 4 - 2.4,
            "even": n % 2 == 0,
            "kind": {"mod": str(n % 3)},
            "all": ["a"],
            "gap": None,
        }

    X = [[token(n)] for n in range(20)]
    y = [[f"{n >= 10}{n % 2}"] for n in range(20)]
    save(Tagger(max_iter=200).fit(X, y), "m")
    assert load("m").predict(X) == y
    assert load("m").tag(X[0]) == [(X[0][0], "False0")]
    words = [["w"]] * 20
    assert Tagger(max_iter=200).fit(words, y, features=X).predict(words, features=X) == y
    for call, cause in [
        (lambda: load("m").predict(words), "needs them"),
        (lambda: load("m").predict([[{"size": np.nan}]]), "limit"),
        (lambda: Tagger().fit(words, y).predict(X), "must be a string"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()


def test_it_works_in_a_grid_search():
    search = GridSearchCV(Tagger(max_iter=3), {"templates": [["bias"], ["suffix2[0]"]]}, cv=2).fit(*corpus())
    assert search.best_params_ == {"templates": ["suffix2[0]"]}
    assert search.score(*corpus(seed=1)) > 0.95
    assert clone(search.best_estimator_).get_params() == search.best_estimator_.get_params()


def test_a_search_with_features_scores_or_is_refused():
    words = [["w"]] * 20
    tags = [["A"], ["B"]] * 10
    features = [[[f"is-{tag}"]] for (tag,) in tags]
    search = GridSearchCV(Tagger(), {"max_iter": [5]}, cv=2)
    with pytest.raises(ValueError, match="enable_metadata_routing"):
        search.fit(words, tags, features=features)
    with pytest.raises(ValueError, match="enable_metadata_routing"):
        cross_val_score(Tagger(), words, tags, params={"features": features})
    with config_context(enable_metadata_routing=True):
        assert search.fit(words, tags, features=features).best_score_ == 1

    def scorer(tagger, words, tags):
        return tagger.score(words, tags, features=[[[f"is-{tag}"]] for (tag,) in tags])

    assert search.set_params(scoring=scorer).fit(words, tags, features=features).best_score_ == 1


@pytest.mark.parametrize("line", ["{}\t{}\n", '"{}",{}\r\n', "{} {}\n"])
def test_a_lexicon_finds_phrases_that_training_never_saw(cli, line):
    cities, others = ([f"{a}{b} {b}{a}" for a in letters for b in letters] for letters in ("acegi", "bdfhj"))
    write("l", "".join(line.format(name.upper(), "city") for name in [*cities, "St. Louis"]))
    pairs = [(name, ["B-LOC", "I-LOC"] if name in cities else "OO") for name in cities + others]
    write(
        "c",
        "".join("in O\n{0[0]} {1[0]}\n{0[1]} {1[1]}\n\n".format(name.split(), tags) for name, tags in pairs),
    )
    cli("tagger train c --lexicon l -o m")
    assert [entity.text for entity in load("m").entities("in st. louis")] == ["st. louis"]
    assert not load("m").entities("in st. denis")
    assert "lexicon[0] = B-city" in cli("inspect m")
    assert clone(load("m")).lexicon["ST. LOUIS"] == "city"


def test_bad_lexicons(cli):
    write("c", "a N\n")
    for text, cause in (
        ("a\tX\nb\nc\tX\n", "line 2"),
        ("".join(f"LOC\t{word}\n" for word in "abcdefg"), "class first"),
    ):
        write("l", text)
        assert cause in cli.refusal("tagger train c --lexicon l -o m")


def test_a_feature_column_and_its_neighbours(cli):
    kinds = np.random.default_rng(0).choice(list("pq"), (80, 3))
    rows = [
        [("w", kind, f"before-{after}") for kind, after in zip(line, [*line[1:], "end"])] for line in kinds
    ]
    for name, width in (("c", 3), ("bare", 2), ("words", 1)):
        write(
            name,
            "".join("".join(" ".join(row[:width]) + "\n" for row in sentence) + "\n" for sentence in rows),
        )
    cli("tagger train c --feature-column 2 --dev c -o m")
    assert cli.json("tagger evaluate m c")["accuracy"] == 1
    assert "column2[1] = q" in cli("inspect m")
    assert cli("tagger tag m bare") == cli("tagger tag m c")
    cli("tagger train c --from m -o m")
    assert load("m").predict([["w", "w"]], features=[[["p"], ["q"]]])[0][0] == "before-q"
    assert all("column '2'" in cli.refusal(f"tagger tag m {rest}") for rest in ("words", "bare --raw"))
    assert "holds the tags" in cli.refusal("tagger train c --feature-column 3 -o m")


def test_tagging_between_steps_freezes_only_what_it_needs(monkeypatch):
    monkeypatch.setattr(model, "_FEATURES_PER_TOKEN", 1)
    tagger = Tagger().fit(*corpus())
    (sentences, tags) = corpus(10, 1)
    for words, true in zip(sentences, tags):
        quick = tagger.partial_fit([words], [true[::-1]]).confidence(sentences[:2])
        assert tagger._model.decoder is None
        tagger._model.ready_decoder()
        assert tagger.confidence(sentences[:2]) == quick


@pytest.mark.parametrize("lexicon", [{"LOC": ["Lyon"]}, ["Lyon"]])
def test_a_lexicon_of_another_shape_is_refused(lexicon):
    with pytest.raises(ValueError, match="each phrase to its class"):
        Tagger(lexicon=lexicon).fit([["Lyon"]], [["X"]])


def test_a_lexicon_that_matches_nothing_is_named(cli):
    write("corpus", "Lyon\tX\n")
    for line, said in (("LOC\tLyon\n", "teaches nothing"), ("Lyon\tLOC\n", "cover 1 token")):
        write("lexicon", line)
        cli("tagger train corpus --lexicon lexicon -o m")
        assert said in cli.err


def test_a_lexicon_with_every_cell_in_quotes():
    write("lexicon", '"New York"\t"city"\n"\tmark\n')
    assert lexicon_file.read("lexicon") == {"New York": "city", '"': "mark"}


def test_the_service_answers_an_empty_sentence_with_empty_features():
    tagger = Tagger().fit([["Lyon"]], [["LOC"]], features=[[["city"]]])
    answers = TagAnswerer(tagger._model).answers([{"tokens": [], "features": []}], Asked(), Notes())
    assert answers == [{"tokens": [], "tags": [], "confidence": []}]
