"""Corpora as they come, and entities scored rightly."""

import os
import random
from pathlib import Path

import pytest
from samples import write

from rosenblatt import Tagger, load, read_corpus
from rosenblatt.tagging import spans

CASES = Path(__file__).parent.parent / "cases/corpora"


@pytest.mark.parametrize(
    ("name", "tokens", "tags"),
    [
        ("slash.txt", "owls hunt mice", "N V N"),
        ("slash-uneven.txt", "owls hunt mice", "N V N"),
        ("sentence-rows.tsv", "Mina Jo Park left Lyon .", "B-PER I-PER I-PER O B-LOC O"),
        ("plus.conllup", "de el", "ADP DET"),
    ],
)
def test_layouts(cli, name, tokens, tags):
    assert [side[0] for side in read_corpus(CASES / name)] == [tokens.split(), tags.split()]
    cli("tagger train -o m", CASES / name)
    assert cli("tagger tag m", CASES / name) == (CASES / name).read_text("utf-8")


def test_tags_in_the_first_column_are_refused_with_advice_that_works(cli):
    assert "CRFsuite" in cli.refusal("tagger train -o m", CASES / "crfsuite.txt")
    assert "--token-column 2 --column 1" in cli.refusal("tagger train -o m", CASES / "tag-first.txt")
    cli("tagger train --token-column 2 --column 1 -o m", CASES / "tag-first.txt")
    assert load("m").tag(["left"]) == [("left", "O")]
    write("t", "".join(f"{'NV'[n % 2]} word{n}\n" for n in range(9)))
    assert "looks like tags" in cli.refusal("tagger train t -o m")


@pytest.mark.parametrize(
    ("gold", "predicted", "f1"),
    [
        ("bmes.txt", "bmes-pred.txt", 2 / 3),
        ("suffix.txt", "suffix-pred.txt", 2 / 3),
        ("ioe2.conll", "ioe2.conll", 1),
        ("one-typo.txt", "one-typo.txt", 1),
    ],
)
def test_schemes(cli, gold, predicted, f1):
    assert cli.json("tagger score", CASES / gold, CASES / predicted)["f1"] == pytest.approx(f1)
    assert ("'0'" in cli.err) == (gold == "one-typo.txt")
    assert cli.json("tagger train -o m", CASES / gold, "--dev", CASES / gold)["dev"]["f1"] > 0.95


@pytest.mark.parametrize(("scheme", "shapes"), [("IOE2", ["E", "IE", "IIE"]), ("BIOES", ["S", "BE", "BME"])])
def test_other_schemes_come_out_well_formed(scheme, shapes):
    dice = random.Random(0)
    tags = [["O", *(f"T{n % 2}-{role}" for role in dice.choice(shapes))] for n in range(99)]
    words = [dice.choices("abc", k=len(sentence)) for sentence in tags]
    for sentence in Tagger(max_iter=1).fit(words, tags).predict(words):
        assert sum(span.end - span.start for span in spans.entities_in(sentence, scheme)) == len(
            sentence
        ) - sentence.count("O")


@pytest.mark.parametrize(
    ("scheme", "tags", "repaired"),
    [
        ("IOB2", [None, "I-X", "O"], [None, "I-X", "O"]),
        ("IOB2", ["I-X", None], ["B-X", None]),
        ("IOE2", ["O", "I-X", None], ["O", "I-X", None]),
        ("IOE2", [None, "I-X"], [None, "E-X"]),
    ],
)
def test_an_entity_is_left_open_only_towards_an_untagged_token(scheme, tags, repaired):
    assert spans.well_formed(tags, scheme) == repaired


def test_one_file_in_conllevals_layout(cli):
    scores = cli.json("tagger score", CASES / "conlleval-input.txt")
    assert scores["f1"] == pytest.approx(0.4)
    assert scores["errors"]["wrong_type"] == scores["errors"]["missed"] == 3
    assert "second file" in cli.refusal("tagger score", CASES / "bmes.txt")


def test_errors_are_written_and_boundaries_counted_apart(cli):
    cli("tagger train -o m", CASES / "suffix.txt")
    errors = cli.json("tagger evaluate m --errors wrong", CASES / "suffix-pred.txt")["errors"]
    assert errors == dict.fromkeys(errors, 0) | {"wrong_boundary": 2}
    assert "Jo\tO\tPER-I" in Path("wrong").read_text("utf-8")
    assert cli.json("tagger score wrong")["sentences"] == 1


def test_several_files_and_a_folder(cli):
    os.mkdir("d")
    write("d/a.txt", "owls N\nhunt V\n")
    write("d/b.txt", "mice/N hide/V well/R\n")
    write("d/README.md", "Two files of tagged words.")
    assert cli.json("tagger train d -o m") == cli.json("tagger train d/a.txt d/b.txt -o n")
    assert load("m").tags_ == ["N", "R", "V"]
    assert cli.json("tagger train d --from m -o m")["tokens"] == 5


def test_an_underscore_is_no_tag(cli):
    write("c", "".join(f"{n}\tw{n}\t_\t{tag}" + "\t_" * 6 + "\n" for n, tag in enumerate(["X", "_", "Y"], 1)))
    scores = cli.json("tagger train c --dev c -o m")["dev"]
    assert (load("m").tags_, scores["tokens"], scores["accuracy"]) == (
        ["X", "Y"],
        2,
        1,
    )
    assert "1 word" in cli.err


def test_a_file_that_lacks_only_the_tags_is_read_as_columns(cli):
    write("c", "owls NNS B-NP\nhunt VBP B-VP\n")
    write("bare", "owls NNS\nhunt VBP\n")
    cli("tagger train c -o m")
    assert cli("tagger tag m bare") == Path("c").read_text("utf-8")
