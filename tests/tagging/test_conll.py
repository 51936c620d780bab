"""Corpora of lines are read, refused with their line, and written back with only the tags changed."""

from pathlib import Path

import pytest
from samples import corpus, write

CONLLU = (
    "\ufeff# text = x\r\n"
    + "".join(
        f"{n}\t{word}\t_\t{tag}\tx\t_\t_\t_\t_\tA=b \r\n"
        for n, word, tag in [
            ("1-2", "du", "_"),
            (1, "de", "ADP"),
            (2, "le", "DET"),
            (2.1, "is", "AUX"),
            (3, "10 000", "NUM"),
        ]
    )
    + "\r\n\r\n"
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_tagging_conllu_rewrites_one_column_only(cli, encoding):
    write("gold", CONLLU, encoding)
    write("bare", CONLLU.replace("ADP", "_").replace("NUM", "WRONG"), encoding)
    assert cli.json("tagger train gold -o m")["tokens"] == 3
    cli("tagger tag m bare -o out")
    assert Path("out").read_bytes() == Path("gold").read_bytes()
    assert cli.json("tagger tag m bare")["tokens"][2] == "10 000"


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("#\tSYM\n#rain\tX\nfalls\tV", 1),
        ("# sent_id = 1\n#\tSYM\n\t\n# a remark\n#rain\tX\n \n\tV\n", 3),
        ("-DOCSTART- -X- O\n\n# x SYM\n#rain  x X\n\nfalls x V \n", 2),
        ("# text = a\n1\ta\tB-X\t-\n2\tb\tI-X\t-\n3\tc\tO\t-\n", 1),
    ],
)
def test_column_files(cli, text, sentences):
    write("t", text)
    result = cli.json("tagger train t -o m")
    assert (result["tokens"], result["tags"], result["sentences"]) == (3, 3, sentences)
    assert cli("tagger tag m t") == text


@pytest.mark.parametrize(
    "text",
    [
        "a\tX\nb\tY\nc\nd\tX\n",
        "a X\nb Y\nc d X\ne X\n",
        CONLLU.replace("1\tde\t_", "1\tde"),
        CONLLU.replace("1\tde", "7\tde"),
    ],
)
def test_a_malformed_line_is_named(cli, text):
    write("t", text)
    assert "t, line 3" in cli.refusal("tagger train t -o m")


def test_dev_going_on_and_plain_text(cli):
    for name, seed in (("train", 0), ("dev", 1)):
        write(
            name, "\n".join("".join(f"{w}\t{t}\n" for w, t in zip(*pair)) for pair in zip(*corpus(seed=seed)))
        )
    dev = cli.json("tagger train train --dev dev -o m")["dev"]
    assert dev == cli.json("tagger evaluate m dev")
    assert dev["unseen_accuracy"] > 0.95
    write("more", "the\tDET\nwow\tINTJ\n")
    cli("tagger train more --from m -o m")
    write("text", "the mars tols\n\nthe wow\n")
    assert cli("tagger tag m text") == "the\tDET\nmars\tNOUN\ntols\tVERB\n\n\nthe\tDET\nwow\tINTJ\n\n"
