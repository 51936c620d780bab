"""The tagger learns, decodes as brute force does, goes on after saving, and matches NLTK."""

import json
import pickle
import random
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import corpus, write

from rosenblatt import Tagger, load, save
from rosenblatt.tagging import spans
from rosenblatt.tagging.scoring import evaluation

TRAIN = corpus()
TEST = corpus(seed=1)


@pytest.fixture(scope="module")
def tagger():
    return Tagger().fit(*TRAIN)


def saved(model, **how):
    save(model, "m", **how)
    return Path("m").read_bytes()


def test_it_learns_and_every_run_gives_the_same_model(tagger):
    assert tagger.score(*TEST) > 0.99
    assert saved(tagger) == saved(Tagger().fit(iter(TRAIN[0]), (tuple(tags) for tags in TRAIN[1])))
    with ThreadPoolExecutor(4) as pool:
        assert [[tag for _, tag in pairs] for pairs in pool.map(tagger.tag, TEST[0])] == tagger.predict(
            TEST[0]
        )


def test_what_was_tagged_before_changes_no_answer(tagger):
    """Sums are cached from call to call. These made-up words fill that cache, so that it starts afresh."""
    made_up = [[f"{word}{n}" for word in TEST[0][0]] for n in range(9_000)]
    used = pickle.loads(pickle.dumps(tagger))
    size = len(pickle.dumps(used))
    for sentences in (TEST[0], made_up, made_up[-9:] + TEST[0]):
        unused = pickle.loads(pickle.dumps(used))
        assert used.confidence(sentences) == unused.confidence(sentences[::-1])[::-1]
        assert [tag for _, tag in used.tag(sentences[0])] == unused.predict(sentences[:1])[0]
    assert len(pickle.dumps(used)) == size  # a pickle holds no cache


def test_odd_sentences(tagger):
    assert [len(tags) for tags in tagger.predict([["owls", "", "hunt"], [], ["\0", "😀", "\ud800"]])] == [
        3,
        0,
        3,
    ]
    assert tagger.tag([]) == tagger.predict([]) == []
    decomposed = [[unicodedata.normalize("NFD", word) for word in sentence] for sentence in TEST[0]]
    assert tagger.confidence(decomposed) == tagger.confidence(TEST[0])
    long = ([word for sentence in TEST[0] for word in sentence] * 200)[:70_000]  # past 16 bits
    assert len(long) == 70_000
    assert [word for word, _ in tagger.tag(long)] == long
    tags = tagger.predict([long])
    assert Tagger(max_iter=2).fit([long], tags).score([long], tags) > 0.5
    with pytest.raises(ValueError, match="Split it"):
        tagger.tag("owls hunt")


@given(st.lists(st.sampled_from(["the", "mars", "tolish", "belly"]), min_size=1, max_size=4))
def test_viterbi_and_margins_equal_brute_force(words):
    model = Tagger(templates=["word[0]"], max_iter=2).fit(
        [["the", "mars", "tolish"], ["belly", "mars"]], [list("abc"), list("ca")]
    )
    frozen = model._model.decoder
    moves = model._model.decoder.transitions.astype(float)
    word_scores = {}
    starts = np.r_[0, np.cumsum(frozen.weights.counts)]
    for word, start, end in zip(["the", "mars", "tolish", "belly"], starts, starts[1:]):
        word_scores[word] = np.bincount(frozen.weights.tags[start:end], frozen.weights.weights[start:end], 3)
    scores = {
        path: sum(word_scores[w][k - 1] for w, k in zip(words, path))
        + sum(moves[a, b] for a, b in zip((0, *path), (*path, 0)))
        for path in product((1, 2, 3), repeat=len(words))
    }
    found = tuple("abc".index(tag) + 1 for _, tag in model.tag(words))
    assert scores[found] == pytest.approx(max(scores.values()))
    margins = np.array(
        [
            scores[found] - max(s for path, s in scores.items() if path[t] != found[t])
            for t in range(len(words))
        ]
    )
    assert model.confidence([words])[0] == pytest.approx(1 / (1 + np.exp(-margins / 10)), abs=1e-4)


@pytest.mark.parametrize("kinds", [2, 40])
@pytest.mark.parametrize(
    ("scheme", "shapes"),
    [("IOB1", ["I", "II", "IB"]), ("IOB2", ["B", "BI", "BII"]), ("BIOES", ["S", "BE", "BIE"])],
)
def test_entity_tags_always_form_valid_spans(scheme, shapes, kinds):
    dice = random.Random(0)
    tags = [["O", *(f"{p}-{n % kinds}" for p in dice.choice(shapes)), "O"] for n in range(300)]
    words = [[dice.choice("abcdefg") for _ in sentence] for sentence in tags]
    model = Tagger(max_iter=1).fit(words, tags)
    found = model.predict([dice.choices("abcdefg", k=dice.randint(1, 9)) for _ in range(300)])
    assert model._model.scheme == scheme
    assert any(set(sentence) != {"O"} for sentence in found)
    for sentence in found:
        assert sum(end - start for start, end, _ in spans.entities_in(sentence, scheme)) == len(
            sentence
        ) - sentence.count("O")
        assert scheme != "IOB1" or all(
            a[1:] == b[1:] for a, b in zip(["O", *sentence], sentence) if b[0] == "B"
        )


def test_hundreds_of_tags():
    words = [[f"w{n}", f"w{n * 7 % 300}"] for n in range(300)]
    assert Tagger().fit(words, words).score(words, words) == 1


def test_going_on_with_new_words_and_tags(tagger):
    saved(tagger)
    resumed = load("m")
    straight = pickle.loads(pickle.dumps(tagger))
    before = saved(resumed)
    with pytest.raises(ValueError, match="1 token, but tags for 2"):
        resumed.partial_fit([["new"]], [["X", "Y"]])
    assert saved(resumed) == before
    for _ in range(3):
        saved(resumed.partial_fit([["the", "mars", "wow"]] * 3, [["DET", "NOUN", "INTJ"]] * 3))
        resumed = load("m")
        straight.partial_fit([["the", "mars", "wow"]] * 3, [["DET", "NOUN", "INTJ"]] * 3)
    assert resumed.confidence(TEST[0]) == straight.confidence(TEST[0])
    assert resumed.tag(["the", "tols", "wow"])[2] == ("wow", "INTJ")
    assert resumed.score(*TEST) > 0.95
    assert len(saved(tagger, compact=True)) < len(before)
    assert load("m").confidence(TEST[0]) == tagger.confidence(TEST[0])
    with pytest.raises(ValueError, match="compact"):
        load("m").partial_fit(*TRAIN)


def test_own_features_and_their_names(cli, tagger):
    features = [[["city"]], [["name", "capital"]]]
    model = Tagger().fit([["Paris"], ["Paris"]], [["LOC"], ["PER"]], features=features)
    assert model.predict([["Lyon"], ["Ann"]], features=features) == [["LOC"], ["PER"]]
    saved(model)
    assert cli.json("inspect m")["weights"][0]["weights"][0]["feature"] == "city"
    saved(tagger)
    assert "suffix2[0] = ly" in cli("inspect m")


def test_conlleval_and_strict_scores():
    gold = [["B-X", "I-X", "O", "B-Y"]]
    found = [["I-X", "I-X", "O", "B-Y"]]
    results = [evaluation.evaluate(gold, gold, found, None, strict) for strict in (False, True)]
    assert [(result["f1"], result["scoring"]) for result in results] == [
        (1, "conlleval"),
        (2 / 3, "strict IOB2"),
    ]


def test_an_imported_model_gives_exactly_nltks_tags(cli):
    from nltk.tag.perceptron import PerceptronTagger

    random.seed(0)
    nltk = PerceptronTagger(load=False)
    nltk.train(
        [
            list(zip(words, random.sample(tags, len(tags)) if n % 3 else tags))
            for n, (words, tags) in enumerate(zip(*TRAIN))
        ]
        + [[("a", "DET")]] * 30,
        nr_iter=2,
    )
    for name, content in zip(
        nltk.param_files("eng")
        if hasattr(nltk, "param_files")
        else [f"averaged_perceptron_tagger_eng.{p}.json" for p in ("weights", "tagdict", "classes")],
        nltk.encode_json_obj(),
    ):
        write(name, json.dumps(content))
    cli("tagger import-nltk . -o m")
    text = [*TEST[0], ["", "1999", "a", "-x", "İ", "a b", "²"], [], ["one"]]
    ours = load("m")
    assert nltk.tagdict
    assert [ours.tag(sentence) for sentence in text] == [nltk.tag(sentence) for sentence in text]
    nltk.model.weights = {}
    write("averaged_perceptron_tagger_eng.weights.json", "{}")
    assert Tagger.from_nltk(".").tag(["tie"]) == nltk.tag(["tie"])
