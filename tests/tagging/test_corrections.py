"""A tagger learns the corrections of its own output, and stays as precise as it was."""

import json
import pickle
import random
import warnings
from pathlib import Path

import pytest
from samples import write

from rosenblatt import Tagger, load, read_corpus, save

RELEASED = Path(__file__).parent.parent / "saved/version-2"
TEXT = "Quux sold Zorb. Blip sold Wug. Fep sold Dax."


def noisy_names(count, seed):
    """Capitalised words are mostly names after "met" and mostly not after "sold", so boldness has a price."""
    dice = random.Random(seed)
    sentences = []
    tags = []
    for _ in range(count):
        first, second = ("".join(dice.choices("aeioklmnrst", k=5)).title() for _ in range(2))
        verb = dice.choice(["met", "sold", "sold"])
        is_name = dice.random() < (0.9 if verb == "met" else 0.1)
        sentences.append([first, verb, second, "."])
        tags.append(["O", "O", "B-PER" if is_name else "O", "O"])
    return sentences, tags


def as_columns(sentences, tags):
    return "".join("".join(f"{x}\t{y}\n" for x, y in zip(*pair)) + "\n" for pair in zip(sentences, tags))


TRAIN = noisy_names(600, 0)
DEV = noisy_names(300, 1)
NAMES = ["Zorb", "Wug", "Dax"]
CORRECTED = [["Quux", "sold", name, "."] for name in NAMES], [["O", "O", "B-PER", "O"]] * 3


@pytest.fixture(scope="module")
def fitted():
    return pickle.dumps(Tagger().fit(*TRAIN))


def in_text(before, after):
    def correct(written):
        for name in NAMES:
            written = written.replace(before.format(name), after.format(name))
        return written

    return correct


def in_json(edit):
    def correct(written):
        records = list(map(json.loads, written.splitlines()))
        for record in records:
            edit(record)
        return "".join(json.dumps(record) + "\n" for record in records)

    return correct


def tag_a_token(record):
    record["tokens"][2]["tag"] = "B-PER"


def add_an_entity(record):
    record["entities"].append({"label": "PER", **{key: record["tokens"][2][key] for key in ("start", "end")}})


TO_CONLLU = in_text("{}" + "\t_" * 7 + "\tNER=O", "{}" + "\t_" * 7 + "\tNER=B-PER")
FORMS = {
    "raw --raw": TO_CONLLU,
    "raw --raw --confidence": TO_CONLLU,
    "raw --json --raw": in_json(tag_a_token),
    "raw --raw --json": in_json(add_an_entity),
    "conllu --confidence": TO_CONLLU,
    "split": in_text("{}\tO", "{}\tB-PER"),
    "split --confidence": in_text("{}\tO", "{}\tB-PER"),
    "split --json --confidence": in_text(
        '"{}", "."], "tags": ["O", "O", "O"', '"{}", "."], "tags": ["O", "O", "B-PER"'
    ),
    "slash --confidence": in_text("{}/O", "{}/B-PER"),
    "table --confidence": in_text("{},O", "{},B-PER"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_output_form_can_be_corrected_and_learned_safely(cli, fitted, form):
    sentences = [sentence.split() for sentence in TEXT.replace(".", " .\n").splitlines()]
    save(pickle.loads(fitted), "m")
    write("dev", as_columns(*DEV))
    write("raw", TEXT)
    write("split", "".join(" ".join(words) + "\n" for words in sentences))
    write("slash", "".join("/O ".join(words) + "/O\n" for words in sentences))
    write(
        "table", "sentence,word\n" + "".join(f"{n},{w}\n" for n, words in enumerate(sentences) for w in words)
    )
    write(
        "conllu",
        "\n".join("".join(f"{n}\t{w}" + "\t_" * 8 + "\n" for n, w in enumerate(s, 1)) for s in sentences),
    )
    assert not load("m").entities(TEXT)
    write("corrected", FORMS[form](cli(f"tagger tag m {form}")))
    assert read_corpus("corrected") == (sentences, CORRECTED[1])
    result = cli.json("tagger train corrected --from m --dev dev --epochs 2 -o m")
    assert [entity.text for entity in load("m").entities(TEXT)] == NAMES
    assert result["tags"] == 2
    assert result["dev"]["precision"] > result["dev_before"]["precision"] - 0.02 > 0.7


def test_one_call_learns_names_for_other_sentences_too_where_plain_updates_do_harm(fitted):
    careful = pickle.loads(fitted)
    plain = pickle.loads(fitted)
    precision = careful._model.scores(*DEV)["precision"]
    plain._model.fitted_sentences = 0
    assert plain.partial_fit(*CORRECTED)._model.scores(*DEV)["precision"] < precision - 0.1
    assert careful.partial_fit(*CORRECTED)._model.scores(*DEV)["precision"] > precision - 0.02
    assert careful.predict(CORRECTED[0]) == CORRECTED[1]
    assert [entity.text for entity in careful.entities("Ana sold Wug and more.")] == ["Wug"]


def test_a_late_correction_counts_as_much_as_the_first(fitted):
    tagger = pickle.loads(fitted).partial_fit(*TRAIN)
    assert tagger.partial_fit(*CORRECTED).predict(CORRECTED[0]) == CORRECTED[1]


def test_a_large_batch_teaches_general_rules(fitted):
    def with_firms(sentences, tags):
        return sentences, [["B-ORG", *rest] for _, *rest in tags]

    found = pickle.loads(fitted).partial_fit(*with_firms(*noisy_names(200, 2))).predict(DEV[0])
    assert all(tags[0] == "B-ORG" for tags in found)


def test_a_released_model_goes_on_as_carefully():
    tagger = load(RELEASED / "tagger.model")
    sentence = ["the", "mars", "belly"]
    tags = ["DET", "ADV", "NOUN"]
    assert tagger.predict([sentence]) != [tags] == tagger.partial_fit([sentence], [tags]).predict([sentence])


@pytest.mark.parametrize(
    "shapes",
    [("U-X", "B-X L-X"), ("I-X", "I-X I-X"), ("X_E", "X_I X_E"), ("B_X", "B_X I")],
)
def test_corrections_in_another_scheme_are_written_in_the_models(shapes):
    one, two = (shape.split() for shape in shapes)
    tagger = Tagger().fit([["a", "Ann"], ["a", "Jo", "Lee"]], [["O", *one], ["O", *two]])
    known = tagger.tags_
    sentences = [["b", "Bo", "Yi", "c", "Al"]]
    tagger.partial_fit(sentences, [["O", "B-X", "I-X", "O", "S-X"]])
    assert tagger.predict(sentences) == [["O", *two, "O", *one]]
    assert tagger.tags_ == known


def test_going_on_reports_before_and_after_and_what_it_could_not_learn(cli, fitted):
    save(pickle.loads(fitted), "m")
    write("dev", as_columns(*DEV))
    write("both-ways", "Zorb\tB-ORG\n\nZorb\tO\n")
    assert "before" in cli("tagger train both-ways --from m --dev dev -o more")
    assert "precision" in cli.out
    assert "contradict" in cli.err
    assert "new to the model: 'B-ORG'" in cli.err
    write("untagged", "1\tZorb" + "\t_" * 8 + "\n")
    assert "nothing to learn" in cli.refusal("tagger train untagged --from m -o more")
    write("parts", "owls\tNOUN\nhunt\tVERB\n")
    assert "finds entities" in cli.refusal("tagger train parts --from m -o more")


def test_parts_of_speech_are_read_back_from_where_they_were_written(cli):
    write("c", "owls\tNNS\nhunt\tVBP\n")
    write("t", "owls hunt")
    cli("tagger train c -o m")
    for flags in ("--raw", "--raw --json", "--confidence"):
        write("corrected", cli(f"tagger tag m t {flags}").replace("VBP", "NN"))
        cli("tagger train corrected --from m -o more")
        assert load("more").predict([["owls", "hunt"]]) == [["NNS", "NN"]]


@pytest.mark.parametrize("slip", ["0", "b-per", "B-PER "])
def test_a_mistyped_tag_draws_a_warning_before_it_is_learned(slip):
    tagger = Tagger().fit([["Ann", "sings"]], [["B-PER", "O"]])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises(UserWarning, match="typing mistakes"):
            tagger.partial_fit([["Bo", "sings"]], [[slip, "O"]])
        assert tagger.tags_ == ["B-PER", "O"]
        tagger.partial_fit([["Rome", "sleeps"]], [["B-LOC", "O"]])
