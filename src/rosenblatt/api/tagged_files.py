"""Tagging a file, a piece at a time: tokens as they come, or raw text."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from rosenblatt.api.result import Reporter
from rosenblatt.api.tagging import batches, load
from rosenblatt.formats.files import Input
from rosenblatt.formats.readers.conll import Sentence
from rosenblatt.messages import Place, Refusal
from rosenblatt.tagging import corpora, raw
from rosenblatt.tagging.corpora import Layout, Opened
from rosenblatt.tagging.model import TaggerModel

_CONLLU_WIDTH, _UPOS, _XPOS, _MISC = 10, 3, 4, 9
_UNIVERSAL_TAGS = {*"ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()}  # noqa: SIM905


class Tagged(NamedTuple):
    encoding: str
    texts: Iterator[str]


def _tag_column(
    found: Opened, model: TaggerModel, layout: Layout, confidence: bool, as_json: bool
) -> int | None:
    """Where the tags go: None for a new column."""
    conllu, known = found.corpus.kind == "conllu", found.as_trained or layout.column
    if conllu and confidence and not as_json:
        raise Refusal("no_confidence_column")
    if conllu and model.scheme and not (known or as_json):
        raise Refusal("no_entity_column")
    if found.corpus.kind == "text" or not (known or conllu):
        return None
    if found.tag == found.token:
        raise Refusal("tags_over_tokens")
    return found.tag


def of_tokens(
    model_path: str, path: str, layout: Layout, confidence: bool, as_json: bool, reporter: Reporter
) -> Tagged:
    model = load(model_path, reporter)
    found = corpora.opened(path, layout, model.columns, reporter.notes, model.names)
    found = found.with_features(model.feature_columns, model.columns)
    corpus, column = found.corpus, _tag_column(found, model, layout, confidence, as_json)
    if not layout.format and corpus.kind != "conllu":
        kind = {"text": "sentence_a_line", "columns": "token_a_line"}.get(
            corpus.kind, f"corpus_{corpus.kind}"
        )
        reporter.notes.add(kind, Place(corpus.name), "--format")
    reporter.show_notes()

    def written(sentence: Sentence, words: list[str], tags: list[str], sure: list[float]) -> str:
        if not as_json:
            return corpus.rewritten(sentence, tags, column, [f"{value:.3f}" for value in sure])
        record = {"tokens": words, "tags": tags, **({"confidence": sure} if confidence else {})}
        return json.dumps(record) + "\n" if words or corpus.kind == "text" else ""

    def texts() -> Iterator[str]:
        for batch in batches(corpus.sentences(), lambda sentence: len(sentence.rows)):
            tokens = [sentence.column(found.token) for sentence in batch]
            cells = list(map(found.cells, batch)) if found.features else None
            sure = model.confidence(tokens, cells) if confidence else [[]] * len(batch)
            yield "".join(map(written, batch, tokens, model.predict(tokens, cells), sure))

    return Tagged("utf-8" if as_json or corpus.kind == "text" else corpus.encoding, texts())


def _conllu_column(model: TaggerModel) -> int:
    trained = model.columns
    if model.finds_entities:
        return _MISC
    if trained and trained["conllu"] and trained["width"] == _CONLLU_WIDTH and 1 < trained["tag"] < _MISC:
        return trained["tag"]
    return _UPOS if set(model.names) <= _UNIVERSAL_TAGS else _XPOS


def _as_conllu(
    passage: raw.Passage, sentence: list[raw.Token], number: int, column: int, confidence: bool
) -> str:
    text = " ".join(passage.between(sentence[0].start, sentence[-1].end).split())
    lines = [f"# sent_id = {number}", f"# text = {text}"]
    for n, token in enumerate(sentence, 1):
        cells, misc = [str(n), token.text, *"_" * (_MISC - 2)], []
        if column == _MISC:
            misc.append(f"NER={token.tag}")
        else:
            cells[column] = token.tag
        if confidence:
            misc.append(f"Confidence={token.confidence:.3f}")
        if passage.between(token.end, token.end + 1).strip():
            misc.append("SpaceAfter=No")
        lines.append("\t".join([*cells, "|".join([*misc, f"TokenRange={token.start}:{token.end}"])]))
    return "\n".join([*lines, "", ""])


def _as_json(passage: raw.Passage, sentence: list[raw.Token], entities: bool) -> str:
    start, end = sentence[0].start, sentence[-1].end
    record: dict[str, Any] = {"text": passage.between(start, end), "start": start, "end": end}
    record["tokens"] = [token._asdict() for token in sentence]
    if entities:
        record["entities"] = [entity._asdict() for entity in passage.entities(sentence)]
    return json.dumps(record) + "\n"


def of_raw(
    model_path: str, path: str, layout: Layout, confidence: bool, as_json: bool, reporter: Reporter
) -> Tagged:
    for flag, given in (
        ("--column", layout.column),
        ("--token-column", layout.token_column),
        ("--format", layout.format),
    ):
        if given:
            raise Refusal("not_together", flag=flag, other="--raw")
    model, source = load(model_path, reporter), Input(path)
    model.check_needs_only_words()
    encoding, column, entities = (
        layout.encoding or source.encoding(reporter.notes),
        _conllu_column(model),
        model.finds_entities,
    )
    reporter.show_notes()

    def texts() -> Iterator[str]:
        done = 0
        for own in raw.passages(model, source.pieces(encoding, raw.BLOCK)):
            yield "".join(
                _as_json(own, sentence, entities)
                if as_json
                else _as_conllu(own, sentence, n, column, confidence)
                for n, sentence in enumerate(own.sentences, done + 1)
            )
            done += len(own.sentences)

    return Tagged("utf-8", texts())
