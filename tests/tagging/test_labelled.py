"""Corpora as labelling tools, spreadsheets and data sets write them."""

import json
import re
from pathlib import Path

import pytest
from samples import write

from rosenblatt import Tagger, read_corpus, save

CASES = Path(__file__).parent.parent / "cases/corpora"
TEXT = "Jo Park left Lyon."
EXPECTED = [["Jo", "Park", "left", "Lyon", "."]], [["B-PER", "I-PER", "O", "B-LOC", "O"]]
SPANS = [[0, 7, "PER"], [13, 17, "LOC"]]


def spans_as(*keys, label=str):
    return [dict(zip(keys, (start, end, label(kind)))) for start, end, kind in SPANS]


@pytest.mark.parametrize(
    "name", ["doccano.jsonl", "misc-ner.conllu", "sentence-id.csv", "sentence-id.tsv", "semicolon-lines.txt"]
)
def test_one_corpus_in_many_layouts(name):
    sentences, tags = found = read_corpus(CASES / name, column=10 if "misc" in name else None)
    assert found == read_corpus(CASES / "hf.jsonl")
    assert (len(tags), sum(map(len, sentences))) == (60, 333)


def test_tagging_rewrites_only_the_tags_of_attributes_and_of_tables(cli):
    for name, flags in (
        ("misc-ner.conllu", "--column 10"),
        ("sentence-id.csv", ""),
        ("semicolon-lines.txt", ""),
    ):
        cli(f"tagger train {flags} -o m", CASES / name)
        write("wrong", (gold := (CASES / name).read_text("utf-8")).replace("B-LC", "B-PS"))
        assert cli("tagger tag m wrong") == gold


def test_a_bare_i_continues_any_entity(cli):
    scores = cli.json("tagger score", CASES / "bare-i.txt", CASES / "bare-i-pred.txt")
    assert (scores["entities"]["gold"], scores["f1"]) == (120, 0.225)
    sentences, tags = read_corpus(CASES / "bare-i.txt")
    assert Tagger().fit(sentences, tags).predict(sentences) == tags


def test_a_dash_is_no_tag_beside_o_and_otherwise_stands_for_o(cli):
    result = cli.json("tagger train -o m", CASES / "dash.txt", "--dev", CASES / "dash.txt")
    assert (result["tags"], result["dev"]["tokens"], result["dev"]["f1"]) == (5, 333 - 15, 1)
    write("c", "Jo\tPER_B\nPark\tPER_I\nleft\t-\n")
    result = cli.json("tagger train c --dev c -o m")
    assert (result["tags"], result["dev"]["tokens"], result["dev"]["f1"]) == (3, 3, 1)


LABEL_STUDIO = spans_as("start", "end", "labels", label=lambda kind: [kind])
PLACED = [{"text": m[0], "start": m.start(), "end": m.end()} for m in re.finditer(r"\w+|\.", TEXT)]
RECORDS = {
    "doccano": {"text": TEXT, "labels": [[0, 8, "PER"], [12, 17, "LOC"], [12, 17, "LOC"]]},
    "doccano with relations": {"text": TEXT, "entities": spans_as("start_offset", "end_offset", "label")},
    "spaCy": [TEXT, {"entities": SPANS}],
    "Prodigy": {
        "text": TEXT,
        "tokens": PLACED,
        "spans": spans_as("start", "end", "label"),
        "answer": "accept",
    },
    "Label Studio": {
        "data": {"text": TEXT},
        "annotations": [{"result": [{"value": v} for v in LABEL_STUDIO]}],
    },
    "Label Studio, short": {"text": TEXT, "label": LABEL_STUDIO},
    "tokens": {"words": EXPECTED[0][0], "pos_tags": list("NNVNP"), "ner_tags": EXPECTED[1][0]},
}


@pytest.mark.parametrize("tool", RECORDS)
def test_each_tools_json_in_lines_in_an_array_and_indented(tool):
    record = RECORDS[tool]
    for text in (
        json.dumps(record) + "\r\n\r\n",
        json.dumps([record]),
        json.dumps([record], indent=1),
        json.dumps(record, indent=1),
    ):
        write("c", text, "utf-8-sig")
        assert read_corpus("c") == EXPECTED


def test_a_model_remembers_its_json_key(cli):
    write("c", json.dumps(RECORDS["tokens"]))
    cli("tagger train c --column pos_tags --format jsonl -o m")
    assert cli.json("tagger evaluate m c")["accuracy"] == 1
    assert cli.json("tagger tag m c")["tags"] == list("NNVNP")


def test_a_document_is_split_into_sentences_but_never_inside_a_span():
    write("c", json.dumps({"text": "See Wham! Live now. Jo left.", "label": [[4, 14, "SHOW"]]}))
    assert read_corpus("c")[1] == [["O", "B-SHOW", "I-SHOW", "I-SHOW", "O", "O"], ["O"] * 3]


def test_spans_that_do_not_fit_are_named(cli):
    records = [
        {"text": "서울에 갔다", "label": [[0, 2, "LOC"]]},
        {"text": "Bank of Lyon", "label": [[8, 12, "LOC"], [0, 12, "ORG"]]},
        {"text": "Jo met Al", "spans": [{"start": 0, "end": 2, "label": "PER", "text": "Al"}]},
        {"text": "Jo", "spans": [[0, 2, "LOC"]], "answer": "reject"},
    ]
    write("c", "\n".join(map(json.dumps, records)))
    assert cli.json("tagger train c -o m")["sentences"] == 3
    for said in (
        "'서울' in '서울에' (line 1)",
        "'Lyon' beside 'Bank of Lyon' (line 2)",
        "'Jo' instead of 'Al'",
        "line 4",
    ):
        assert said in cli.err
    with pytest.warns(UserWarning) as warned:
        assert read_corpus("c")[1][:2] == [["B-LOC", "O"], ["B-ORG", "I-ORG", "I-ORG"]]
    assert len(warned) == 4


def test_tags_and_entities_that_were_both_changed_must_agree(cli):
    save(Tagger().fit(*EXPECTED), "m")
    write("t", TEXT)
    written = cli("tagger tag m t --raw --json")
    write("c", written.replace('"B-LOC"', '"B-ORG"').replace('"LOC"', '"ORG"'))
    assert read_corpus("c")[1][0][3] == "B-ORG"
    write("c", written.replace('"B-LOC"', '"B-ORG"').replace('"LOC"', '"PER"'))
    assert "disagree" in cli.refusal("tagger train c -o m")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"tokens": ["a", "b"], "ner_tags": [0, 1]}', "the number 0"),
        ('{"tokens": ["a", "b"], "tags": ["O"]}', "2 tokens but 1 tag"),
        ('{"text": "ab", "label": [[0, 3, "X"]]}', "from 0 to 3"),
        ('{"text": "ab", "label": [[0, 2, "X\\tY"]]}', "cannot be a tag"),
        ('{"text": "ab", "label": ["spam"]}', "rosenblatt train"),
        ('{"text": "ab", "marks": [[0, 2, "X"]]}', "--column"),
        ('{"body": "ab", "label": []}', "--token-column"),
        ('{"text": "ab", "label": []}\n{"text": "ab" "label": []}\n', "line 2: this is not valid JSON"),
        ('[\n{"text": "ab", "label": []},\n{"text": "ab" "label": []}\n]', "line 3: this is not valid JSON"),
        ('{"text": "a b", "label": []}', "nothing to learn"),
        ("a\tN\n\nb\tN\n", "nothing to learn"),
        ('```json\n{"text": "ab", "label": []}\n```', "line 1: this is not valid JSON"),
        ("Sentence #,Word,Tag\n", "no tokens"),
        ("Sentence #,Tag\n1,X\n1,Y\n", "a column of tokens"),
        ("Sentence #,Word,Tag\n1,,X\n1,,Y\n", "a column of tokens"),
        ("text,label\nwhat a day,good\nnot for me,bad\n", "rosenblatt train"),
    ],
)
def test_refusals(cli, text, cause):
    write("c", text)
    assert cause in cli.refusal("tagger train c -o m")


@pytest.mark.parametrize(
    "text",
    [
        'Sentence #,Word,POS,Tag\nSentence: 1,Jo,N,B-PER\n,",",P,O\nSentence: 2,"""",P,O\n',
        'Labels of May;;\n;;\n태그;단어;문장 번호\nB-PER;Jo;7\n;;\nO;,;7\nO;"""";8\n',
        ',sentence_id,words,labels\n0,0,Jo,B-PER\n1,０,",",O\n2,1,"""",O\n',
        'doc\tsent\tn\ttoken\tner\na\t1\t1\tJo\tB-PER\na\t1\t2\t,\tO\nb\t1\t1\t""""\tO\n',
        'word,tag\nJo,B-PER\n",",O\n,\n"""",O\n',
        'token tag\nJo B-PER\n, O\n\n" O\n',
        'Jo,B-PER\n",",O\n\n"""",O\n',
        'sentence,tags\n"Jo ,",B-PER O\n"""",O\n"Jo ,",B-PER O\n',
        's1\tJo\tB-PER\ns1\t,\tO\ns2\t"\tO\ns3\tJo\tB-PER\ns3\t,\tO\ns3\t,\tO\n',
        'nr\tw\tne\n1\tJo\tB-PER\n1\t,\tO\n2\t"\tO\n3\tJo\tB-PER\n3\t,\tO\n3\t,\tO\n',
        '; Jo ,\n$Jo ,\n1 Jo B-PER\n2 , O\n\n1 " O\n\n1 a O\n2 b O\n3 c O\n',
    ],
)
def test_tables_of_tokens(text):
    write("c", text)
    assert [side[:2] for side in read_corpus("c")] == [[["Jo", ","], ['"']], [["B-PER", "O"], ["O"]]]


@pytest.mark.parametrize(
    "text",
    [
        "word\ttag\nnoun\ttag\nis\tother\n",
        "word N\ntag N\nis V\n",
        ";\tP\n$\tS\n$5\tN\n",
        "$5 CD B-NP\n; : O\n1 CD B-NP\n",
        '{\tP\n"\tQ\n}\tP\n',
        "a 0 O\n3 1 O\n3 2 B-X\n",
        "a 1 X\nb 1 Y\nc 2 X\nd 2 Y\n",
    ],
)
def test_no_guess_takes_a_token_from_a_plain_file(text):
    write("c", text)
    assert read_corpus("c")[0] == [[line.split()[0] for line in text.splitlines()]]


def test_numbered_tokens_are_not_numbered_sentences():
    write("c", "1 Yes X\n\n1 No Y\n")
    assert read_corpus("c")[0] == [["Yes"], ["No"]]
