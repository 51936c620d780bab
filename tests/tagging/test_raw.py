"""Raw text is split into sentences and tokens, by rules or as learned, with exact offsets."""

import json
import pickle
import unicodedata
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from samples import write, write_conllu, written_corpus

from rosenblatt import Tagger, load, read_corpus, save
from rosenblatt.tagging import raw

SENTENCES, TAGS, TEXTS = written_corpus()
PIECES = [
    "Ann",
    "Lyon",
    "cannot",
    "é",
    "e\u0301",
    "한",
    "\u1112\u1161",
    "中",
    "👍🏽",
    "🇰",
    "(«",
    "a@b.org",
    "\u200d",
    "\0",
    "\ud800",
    "1.5",
    "U.S.",
    "n't",
    "http://a.b/(c)",
]
ANY_TEXT = st.lists(st.sampled_from([*PIECES, *" \n\r\t\x1c\xa0.,!。\"'”)@-"]) | st.characters()).map("".join)


@pytest.fixture(scope="module", params=["rules", "learned"])
def tagger(request):
    return Tagger().fit(SENTENCES, TAGS, texts=TEXTS if request.param == "learned" else None)


def words(sentences):
    return [[token.text for token in sentence] for sentence in sentences]


@given(text=ANY_TEXT)
@example(text="")
@example(text=" \u0301 Ann left Lyon. ")
def test_tokens_and_entities_are_the_text_at_their_offsets_and_cover_it(tagger, text):
    sentences = tagger.annotate(text)
    tokens = [token for sentence in sentences for token in sentence]
    assert all(sentences)
    assert "".join(token.text for token in tokens) == "".join(text.split())
    assert all(
        piece.text == text[piece.start : piece.end] != "" for piece in (*tokens, *tagger.entities(text))
    )
    assert all(before.end <= after.start for before, after in zip(tokens, tokens[1:]))


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_entities_in_any_unicode_form(tagger, form):
    text = unicodedata.normalize(form, "Zoé Park left 서울, alas. Ann left Lyon.")
    found = [(unicodedata.normalize("NFC", entity.text), entity.label) for entity in tagger.entities(text)]
    assert found == [("Zoé Park", "PER"), ("서울", "LOC"), ("Ann", "PER"), ("Lyon", "LOC")]
    sentences = tagger.annotate(text)
    assert [[token.confidence for token in tokens] for tokens in sentences] == tagger.confidence(
        words(sentences)
    )


def test_blocks_cut_anywhere_give_the_same_sentences(tagger, monkeypatch):
    text = " ".join(TEXTS)
    whole = tagger.annotate(text), tagger.entities(text)
    monkeypatch.setattr(raw, "BLOCK", 211)
    assert (tagger.annotate(text), tagger.entities(text)) == whole
    assert len(whole[0]) == len(TEXTS)


@pytest.mark.parametrize(
    "split",
    [
        "See https://a.org/x_(y)?q=1 |, or me@a.co.kr |.¶"
        "Dr. J. Smith paid $|1,250.50 at 3:45 p.m.¶He ca|n't |.",
        'The U.S. Army|\'s well-known car|, e.g. this|, is 3.5km away|...¶"|Really|?!|"¶Yes|!',
        "서울에 갔다|.¶값은 1.2배였다|.",
    ],
)
def test_the_rules(split):
    expected = [sentence.replace("|", " ").split() for sentence in split.split("¶")]
    text = split.replace(" |", "").replace("|", "").replace("¶", " ")
    assert words(Tagger().fit(SENTENCES, TAGS).annotate(text)) == expected


@pytest.mark.parametrize(
    "whole",
    ["👨‍👩‍👧", "🇰🇷", "🏳️‍🌈", "👩🏽‍💻", "🏴\U000e0067\U000e0062\U000e007f", "1️⃣", "10.0.0.1:80",
     "Ann.Park@a.co.kr", "https://a.org/Lyon.Ann,x?q=1", "www.Ann.example/left", "lyon.com/Ann"],
)  # fmt: skip
def test_addresses_and_emoji_stay_whole(tagger, whole):
    tokens = sum(words(tagger.annotate(f"Ann left {whole} ({whole}), alas.")), [])
    assert tokens.count(whole) == 2


def test_neighbouring_flags_are_two_tokens():
    assert words(Tagger().fit(SENTENCES, TAGS).annotate("🇰🇷🇫🇷")) == [["🇰🇷", "🇫🇷"]]


@pytest.mark.parametrize("quotes", ['""', "“”", "„“", "‘’", "「」", "()", ["« ", " »"], ['("', '")']])
def test_a_closing_quote_stays_with_its_sentence(tagger, quotes):
    first = f"{quotes[0]}Ann left Lyon.{quotes[1]}"
    text = f"{first} Ann left 서울. {first}"
    found = [text[tokens[0].start : tokens[-1].end] for tokens in tagger.annotate(text)]
    assert found[0] == first
    assert found[-1].endswith(first)
    assert all("left" in sentence for sentence in found)


def test_an_entity_has_a_confidence_and_still_unpacks_into_four(tagger):
    (entity, _) = tagger.entities("Zoé Park left Lyon.")
    (tokens,) = tagger.annotate("Zoé Park left Lyon.")
    assert entity == ("Zoé Park", "PER", 0, 8)
    assert tokens[0].confidence != tokens[1].confidence
    assert entity.confidence == min(tokens[0].confidence, tokens[1].confidence)
    assert pickle.loads(pickle.dumps(entity)).confidence == entity._replace(end=3).confidence < 1


def test_conllu_is_written_in_nfc_with_the_inputs_offsets(cli, tagger):
    save(tagger, "m")
    write("t", unicodedata.normalize("NFD", "Zoé Park left."))
    written = cli("tagger tag m t --raw")
    assert unicodedata.is_normalized("NFC", written)
    assert "Zoé" in written
    assert "TokenRange=5:9" in written


def test_a_blank_line_ends_a_sentence_and_one_line_break_does_not(tagger):
    assert list(map(len, tagger.annotate("Ann left\r\nLyon\r\n \r\nAnn left"))) == [3, 2]
    assert max(map(len, tagger.annotate("left " * 12_000))) == 5_000


def test_a_corpus_teaches_its_own_splitting(cli):
    write_conllu("c", SENTENCES, TAGS, TEXTS)
    cli("tagger train c --compact -o m")
    assert words(load("m").annotate("Ann cannot visit Lyon.")) == [
        ["Ann", "can", "not", "visit", "Lyon", "."]
    ]
    scores = cli.json("tagger evaluate m c --raw")
    assert [scores[name]["f1"] for name in ("tokens", "sentences", "tags", "entities")] == [1] * 4
    save(Tagger().fit(*read_corpus("c")), "rules")
    scores = cli.json("tagger evaluate rules c --raw")["tokens"]
    missed = sum("cannot" in text for text in TEXTS)
    assert (scores["gold"] - scores["right"], scores["predicted"] - scores["right"]) == (2 * missed, missed)
    assert "by rules" in cli("tagger evaluate rules c --raw")


def test_the_command_writes_conllu_and_json(cli, tagger):
    save(tagger, "m")
    text = "Ann left\r\nLyon, alas.  Zoé Park left 서울."
    write("t", text, "utf-8-sig")
    cli("tagger tag m t --raw --confidence -o out")
    assert read_corpus("out", column="misc")[0] == words(tagger.annotate(text))
    lyon = Path("out").read_text("utf-8").splitlines()[4].split("\t")
    assert lyon[1] == "Lyon"
    assert {"NER=B-LOC", "SpaceAfter=No", "TokenRange=10:14"} < set(lyon[9].split("|"))
    lines = list(map(json.loads, cli("tagger tag m t --raw --json").splitlines()))
    assert [entity for line in lines for entity in line["entities"]] == [
        entity._asdict() for entity in tagger.entities(text)
    ]


def test_refusals(cli):
    parts = Tagger().fit([["a", "b"]], [["N", "V"]])
    for call, cause in (
        (lambda: parts.entities("a"), "no entities"),
        (lambda: parts.annotate(["a"]), "one string"),
        (lambda: Tagger().annotate("a"), "not fitted"),
    ):
        with pytest.raises(ValueError, match=cause):
            call()
    save(parts, "m")
    write("c", "a N\nb V\n")
    assert "'# text ='" in cli.refusal("tagger evaluate m c --raw")
