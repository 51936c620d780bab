"""Tagging a file of tokens or of raw text, a piece at a time, so that it may be of any size."""

import json
from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple

from rosenblatt.display.reporter import Reporter
from rosenblatt.formats.files import Input
from rosenblatt.messages import Place, Refusal
from rosenblatt.tagging import raw
from rosenblatt.tagging.api.training import SavedTagger, in_batches, load
from rosenblatt.tagging.characters import composed
from rosenblatt.tagging.corpora import json_spans as json_corpora
from rosenblatt.tagging.corpora import reading as corpora
from rosenblatt.tagging.corpora.line_file import BY_LINE
from rosenblatt.tagging.corpora.reading import CorpusOptions, JsonCorpus, LineCorpus
from rosenblatt.tagging.corpora.rewriting import Rewriter
from rosenblatt.tagging.model import TaggerModel

_CONLLU_WIDTH = 10
_UPOS = 3
_XPOS = 4
_MISC = 9
_ENTITY_ATTRIBUTE = "NER"
_UNIVERSAL_TAGS = {*"ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()}  # noqa: SIM905


class TaggedText(NamedTuple):
    encoding: str
    texts: Iterator[str]


def _rewriter(corpus: LineCorpus, model: TaggerModel, options: CorpusOptions, confidence: bool) -> Rewriter:
    """Decide where the tags go: over the file's own, among CoNLL-U's attributes, or in a new column."""
    file = corpus.file
    is_known = bool(corpus.as_trained or options.column)
    if file.kind in BY_LINE or not (is_known or file.kind == "conllu"):
        return Rewriter(file, None, None, confidence)
    column = file.misc if model.scheme and not is_known else corpus.tag
    if column is None:
        raise Refusal("no_entity_column")
    if column == corpus.token:
        raise Refusal("tags_over_tokens")
    if confidence and file.kind == "conllu" and file.misc is None:
        raise Refusal("no_confidence_column")
    attribute = None
    if column == file.misc and model.scheme:
        as_trained = model.columns.key if model.columns and corpus.as_trained else _ENTITY_ATTRIBUTE
        attribute = file.entity_attribute() or as_trained
    return Rewriter(file, column, attribute, confidence)


def _tagged(
    model: TaggerModel, sentences: list[list[str]], cells: list | None, confidence: bool
) -> Iterator[tuple[list[str], list[float]]]:
    """Yield each sentence's tags, and its confidences if they are wanted."""
    for batch, tags, values in model.decoded(sentences, cells, confidence):
        yield from zip(batch.by_sentence(tags), batch.by_sentence(values))


def _json_line(tokens: list[str], tags: list[str], confidences: list[float] | None) -> str:
    record = {"tokens": tokens, "tags": tags, **({} if confidences is None else {"confidence": confidences})}
    return json.dumps(record) + "\n"


def _of_json(model: TaggerModel, corpus: JsonCorpus, confidence: bool) -> Iterator[str]:
    for batch in in_batches((example.tokens for example in corpus.examples()), len):
        results = zip(batch, _tagged(model, batch, None, confidence))
        yield "".join(
            _json_line(words, tags, values if confidence else None) for words, (tags, values) in results
        )


def _of_lines(
    model: TaggerModel, corpus: LineCorpus, rewriter: Rewriter | None, confidence: bool
) -> Iterator[str]:
    """Without a ``rewriter``, write JSON."""
    for batch in in_batches(corpus.file.sentences(), lambda sentence: len(sentence.rows)):
        tokens = [sentence.column(corpus.token) for sentence in batch]
        cells = list(map(corpus.cells, batch)) if corpus.features else None
        pieces = []
        for sentence, words, (tags, values) in zip(batch, tokens, _tagged(model, tokens, cells, confidence)):
            if rewriter:
                pieces.append(rewriter.rewritten(sentence, tags, values))
            elif words or corpus.file.kind == "text":
                pieces.append(_json_line(words, tags, values if confidence else None))
        yield "".join(pieces)


def _with_notes(texts: Iterable[str], reporter: Reporter) -> Iterator[str]:
    reporter.show_notes()
    yield from texts
    reporter.show_notes()


def of_tokens(
    saved: SavedTagger, path: str, options: CorpusOptions, confidence: bool, as_json: bool, reporter: Reporter
) -> TaggedText:
    model = load(saved, reporter)
    corpus = corpora.open_corpus(path, options, model.trained, reporter.notes, to_tag=True)
    corpus = corpus.with_features(model.feature_columns, model.columns)
    if isinstance(corpus, JsonCorpus):
        return TaggedText("utf-8", _with_notes(_of_json(model, corpus, confidence), reporter))
    file = corpus.file
    rewriter = None if as_json else _rewriter(corpus, model, options, confidence)
    if not options.format and file.kind != "conllu":
        kinds = {"text": "sentence_a_line", "columns": "token_a_line"}
        reporter.notes.add(kinds.get(file.kind, f"corpus_{file.kind}"), Place(file.name), "--format")
    texts = _with_notes(_of_lines(model, corpus, rewriter, confidence), reporter)
    return TaggedText("utf-8" if as_json or file.kind == "text" else file.encoding, texts)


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
    """CoNLL-U must be in the Unicode form NFC. The offsets still count the characters of the input."""
    text = " ".join(passage.between(sentence[0].start, sentence[-1].end).split())
    lines = [f"# sent_id = {number}", f"# text = {text}"]
    for n, token in enumerate(sentence, 1):
        cells = [str(n), token.text, *"_" * (_MISC - 2)]
        misc = []
        if column == _MISC:
            misc.append(f"{_ENTITY_ATTRIBUTE}={token.tag}")
        else:
            cells[column] = token.tag
        if confidence:
            misc.append(f"Confidence={token.confidence:.3f}")
        if passage.between(token.end, token.end + 1).strip():
            misc.append("SpaceAfter=No")
        lines.append("\t".join([*cells, "|".join([*misc, f"TokenRange={token.start}:{token.end}"])]))
    return composed("\n".join([*lines, "", ""]))


def _as_json(passage: raw.Passage, sentence: list[raw.Token], entities: bool) -> str:
    start = sentence[0].start
    end = sentence[-1].end
    record: dict[str, object] = {"text": passage.between(start, end), "start": start, "end": end}
    record["tokens"] = [token._asdict() for token in sentence]
    if entities:
        record["entities"] = [entity._asdict() for entity in passage.entities(sentence)]
        # A person may correct the tags or the entities. This shows later which of the two was left alone.
        record["fingerprint"] = json_corpora.fingerprint([token.tag for token in sentence])
    return json.dumps(record) + "\n"


def of_raw(
    saved: SavedTagger, path: str, options: CorpusOptions, confidence: bool, as_json: bool, reporter: Reporter
) -> TaggedText:
    for flag, given in zip(("--column", "--token-column", "--format"), options):
        if given:
            raise Refusal("not_together", flag=flag, other="--raw")
    model = load(saved, reporter)
    source = Input(path)
    model.check_needs_only_words()
    encoding = options.encoding or source.encoding(reporter.notes)
    column = _conllu_column(model)
    entities = model.finds_entities

    def texts() -> Iterator[str]:
        numbers = count(1)
        for passage in raw.passages(model, source.pieces(encoding, raw.BLOCK)):
            if as_json:
                yield "".join(_as_json(passage, tokens, entities) for tokens in passage.sentences)
            else:
                numbered = zip(passage.sentences, numbers)
                yield "".join(_as_conllu(passage, tokens, n, column, confidence) for tokens, n in numbered)

    return TaggedText("utf-8", _with_notes(texts(), reporter))
