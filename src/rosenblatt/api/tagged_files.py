"""Tagging a file of tokens or of raw text, a piece at a time, so that it may be of any size."""

import json
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from rosenblatt.api.reporter import Reporter
from rosenblatt.api.tagging import in_batches, load
from rosenblatt.formats.files import Input
from rosenblatt.formats.readers.conll import Sentence
from rosenblatt.messages import Place, Refusal
from rosenblatt.tagging import corpora, raw
from rosenblatt.tagging.corpora import CorpusOptions, OpenCorpus
from rosenblatt.tagging.model import TaggerModel

_CONLLU_WIDTH, _UPOS, _XPOS, _MISC = 10, 3, 4, 9
_UNIVERSAL_TAGS = {*"ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()}  # noqa: SIM905


class TaggedText(NamedTuple):
    encoding: str
    texts: Iterator[str]


def _tag_column(
    corpus: OpenCorpus, model: TaggerModel, options: CorpusOptions, confidence: bool, as_json: bool
) -> int | None:
    """Return the column that the tags overwrite, or None if they go in a new one."""
    conllu, known = corpus.file.kind == "conllu", corpus.as_trained or options.column
    if conllu and confidence and not as_json:
        raise Refusal("no_confidence_column")
    if conllu and model.scheme and not (known or as_json):
        raise Refusal("no_entity_column")
    if corpus.file.kind == "text" or not (known or conllu):
        return None
    if corpus.tag == corpus.token:
        raise Refusal("tags_over_tokens")
    return corpus.tag


def of_tokens(
    model_path: str, path: str, options: CorpusOptions, confidence: bool, as_json: bool, reporter: Reporter
) -> TaggedText:
    model = load(model_path, reporter)
    corpus = corpora.open_corpus(path, options, model.columns, reporter.notes, model.names)
    corpus = corpus.with_features(model.feature_columns, model.columns)
    file, column = corpus.file, _tag_column(corpus, model, options, confidence, as_json)
    if not options.format and file.kind != "conllu":
        kinds = {"text": "sentence_a_line", "columns": "token_a_line"}
        reporter.notes.add(kinds.get(file.kind, f"corpus_{file.kind}"), Place(file.name), "--format")
    reporter.show_notes()

    def written(sentence: Sentence, words: list[str], tags: list[str], confidences: list[float]) -> str:
        if not as_json:
            return file.rewritten(sentence, tags, column, [f"{value:.3f}" for value in confidences])
        record = {"tokens": words, "tags": tags, **({"confidence": confidences} if confidence else {})}
        return json.dumps(record) + "\n" if words or file.kind == "text" else ""

    def texts() -> Iterator[str]:
        for batch in in_batches(file.sentences(), lambda sentence: len(sentence.rows)):
            tokens = [sentence.column(corpus.token) for sentence in batch]
            cells = list(map(corpus.cells, batch)) if corpus.features else None
            confidences = model.confidence(tokens, cells) if confidence else [[]] * len(batch)
            yield "".join(map(written, batch, tokens, model.predict(tokens, cells), confidences))

    return TaggedText("utf-8" if as_json or file.kind == "text" else file.encoding, texts())


def _conllu_column(model: TaggerModel) -> int:
    trained = model.columns
    if model.finds_entities:
        return _MISC
    if trained and trained.conllu and trained.width == _CONLLU_WIDTH and 1 < trained.tag < _MISC:
        return trained.tag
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
    record: dict[str, object] = {"text": passage.between(start, end), "start": start, "end": end}
    record["tokens"] = [token._asdict() for token in sentence]
    if entities:
        record["entities"] = [entity._asdict() for entity in passage.entities(sentence)]
    return json.dumps(record) + "\n"


def of_raw(
    model_path: str, path: str, options: CorpusOptions, confidence: bool, as_json: bool, reporter: Reporter
) -> TaggedText:
    for flag, given in zip(("--column", "--token-column", "--format"), options):
        if given:
            raise Refusal("not_together", flag=flag, other="--raw")
    model, source = load(model_path, reporter), Input(path)
    model.check_needs_only_words()
    encoding = options.encoding or source.encoding(reporter.notes)
    column, entities = _conllu_column(model), model.finds_entities
    reporter.show_notes()

    def texts() -> Iterator[str]:
        numbers = count(1)
        for passage in raw.passages(model, source.pieces(encoding, raw.BLOCK)):
            if as_json:
                yield "".join(_as_json(passage, tokens, entities) for tokens in passage.sentences)
            else:
                numbered = zip(passage.sentences, numbers)
                yield "".join(_as_conllu(passage, tokens, n, column, confidence) for tokens, n in numbered)

    return TaggedText("utf-8", texts())
