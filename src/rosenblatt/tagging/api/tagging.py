"""``tagger tag``: tagging a file of tokens or of raw text, a piece at a time, so it may be of any size."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rosenblatt.display.reporter import Reporter
from rosenblatt.formats.files import Input
from rosenblatt.messages import Place, Refusal
from rosenblatt.tagging import raw
from rosenblatt.tagging.api.loading import SavedTagger, in_batches, load
from rosenblatt.tagging.characters import composed
from rosenblatt.tagging.corpora import json_spans
from rosenblatt.tagging.corpora.columns import ENTITY_ATTRIBUTE, entity_attribute
from rosenblatt.tagging.corpora.corpus import JsonCorpus, LineCorpus
from rosenblatt.tagging.corpora.line_format import CONLLU_COLUMNS
from rosenblatt.tagging.corpora.opening import open_corpus
from rosenblatt.tagging.corpora.options import CorpusOptions
from rosenblatt.tagging.corpora.rewriting import Rewriter
from rosenblatt.tagging.model import TaggerModel

_FORM = CONLLU_COLUMNS.index("form")
_UPOS = CONLLU_COLUMNS.index("upos")
_XPOS = CONLLU_COLUMNS.index("xpos")
_MISC = CONLLU_COLUMNS.index("misc")
_UNIVERSAL_TAGS = {
    "ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM",
    "PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X",
}  # fmt: skip
# The note that tells the user which format was guessed. CoNLL-U and JSON need none.
_FORMAT_NOTES = {
    "text": "sentence_a_line",
    "columns": "token_a_line",
    "slash": "corpus_slash",
    "rows": "corpus_rows",
}


class TaggedOutput(NamedTuple):
    """The output of ``tagger tag``. The file is tagged while ``pieces`` is read."""

    encoding: str  # in which to write the pieces
    pieces: Iterator[str]


def _with_notes(pieces: Iterable[str], reporter: Reporter) -> Iterator[str]:
    """Yield the pieces of output, and show the reporter's notes before the first and after the last."""
    reporter.show_notes()
    yield from pieces
    reporter.show_notes()


# Files of tokens


def _rewriter_for(
    corpus: LineCorpus, model: TaggerModel, options: CorpusOptions, with_confidence: bool
) -> Rewriter:
    """Return the ``Rewriter`` that puts a model's predicted tags into a copy of the corpus.

    The tags replace the file's own if its tag column is known, from training or from ``--column``. In
    CoNLL-U, entity tags become an attribute in the last column, such as NER=B-PER. Any other file gets a new
    column.
    """
    format = corpus.file.format
    is_conllu = format.kind == "conllu"
    tag_column_is_known = corpus.as_trained or bool(options.column)
    if format.has_sentence_per_line or not (tag_column_is_known or is_conllu):
        return Rewriter(format, None, None, with_confidence)

    column: int | None = corpus.tag_column
    if model.scheme and not tag_column_is_known:
        column = format.misc_column
    if column is None:
        raise Refusal("no_entity_column")
    if column == corpus.token_column:
        raise Refusal("tags_over_tokens")
    if with_confidence and is_conllu and format.misc_column is None:
        raise Refusal("no_confidence_column")

    attribute = None
    if model.scheme and column == format.misc_column:
        default_attribute = model.layout.key if model.layout and corpus.as_trained else ENTITY_ATTRIBUTE
        attribute = entity_attribute(format) or default_attribute
    return Rewriter(format, column, attribute, with_confidence)


def _tag_sentences(
    model: TaggerModel, sentences: list[list[str]], features: list | None, with_confidence: bool
) -> Iterator[tuple[list[str], list[float]]]:
    """Yield each sentence's predicted tags and their confidences, which are empty unless asked for."""
    for batch, tags, confidences in model.tag_in_batches(sentences, features, with_confidence):
        yield from zip(batch.by_sentence(tags), batch.by_sentence(confidences))


def _json_line(tokens: list[str], tags: list[str], confidences: list[float], with_confidence: bool) -> str:
    """Return one tagged sentence as a line of JSON."""
    record: dict[str, list] = {"tokens": tokens, "tags": tags}
    if with_confidence:
        record["confidence"] = confidences
    return json.dumps(record) + "\n"


def _tag_json_corpus(model: TaggerModel, corpus: JsonCorpus, with_confidence: bool) -> Iterator[str]:
    """Tag a JSON corpus, and yield JSON Lines of tokens and tags, a batch of sentences at a time."""
    all_sentences = (sentence.tokens for sentence in corpus.tagged_sentences())
    for sentences in in_batches(all_sentences, len):
        results = _tag_sentences(model, sentences, None, with_confidence)
        lines = []
        for tokens, (tags, confidences) in zip(sentences, results):
            lines.append(_json_line(tokens, tags, confidences, with_confidence))
        yield "".join(lines)


def _tag_line_corpus(
    model: TaggerModel, corpus: LineCorpus, rewriter: Rewriter | None, with_confidence: bool
) -> Iterator[str]:
    """Tag a corpus of lines, and yield it a batch at a time: rewritten, or as JSON without a ``rewriter``."""
    keeps_empty_lines = corpus.file.format.kind == "text"  # so that its JSON has a line for each input line
    for batch in in_batches(corpus.file.sentences(), lambda sentence: len(sentence.rows)):
        token_lists = [sentence.column(corpus.token_column) for sentence in batch]
        features = list(map(corpus.feature_cells, batch)) if corpus.feature_columns else None
        results = _tag_sentences(model, token_lists, features, with_confidence)
        pieces = []
        for sentence, tokens, (tags, confidences) in zip(batch, token_lists, results):
            if rewriter:
                pieces.append(rewriter.rewritten(sentence, tags, confidences))
            elif tokens or keeps_empty_lines:
                pieces.append(_json_line(tokens, tags, confidences, with_confidence))
        yield "".join(pieces)


def tag_corpus(
    saved: SavedTagger,
    path: str,
    options: CorpusOptions,
    with_confidence: bool,
    as_json: bool,
    reporter: Reporter,
) -> TaggedOutput:
    """Tag a file that is already split into tokens. The output has the file's format, or is JSON Lines."""
    model = load(saved, reporter)
    corpus = open_corpus(path, options, model.reading_hints, reporter.notes, to_tag=True)
    corpus = corpus.with_features(model.feature_columns, model.layout)
    if isinstance(corpus, JsonCorpus):
        pieces = _tag_json_corpus(model, corpus, with_confidence)
        return TaggedOutput("utf-8", _with_notes(pieces, reporter))

    kind = corpus.file.format.kind
    rewriter = None if as_json else _rewriter_for(corpus, model, options, with_confidence)
    if not options.format and kind in _FORMAT_NOTES:
        reporter.notes.add(_FORMAT_NOTES[kind], Place(corpus.name), "--format")
    encoding = "utf-8" if as_json or kind == "text" else corpus.file.encoding
    pieces = _tag_line_corpus(model, corpus, rewriter, with_confidence)
    return TaggedOutput(encoding, _with_notes(pieces, reporter))


# Raw text


def _conllu_tag_column(model: TaggerModel) -> int:
    """Return the column of CoNLL-U, from 0, in which this model's tags belong."""
    if model.finds_entities:
        return _MISC
    layout = model.layout
    if layout and layout.conllu and layout.width == len(CONLLU_COLUMNS) and _FORM < layout.tag < _MISC:
        return layout.tag
    return _UPOS if set(model.tag_names) <= _UNIVERSAL_TAGS else _XPOS


def _as_conllu(
    passage: raw.Passage, sentence: list[raw.Token], sentence_id: int, tag_column: int, with_confidence: bool
) -> str:
    """Return a tagged sentence of raw text as CoNLL-U, with each token's offsets as TokenRange.

    The result is in the Unicode form NFC, as CoNLL-U demands, but the offsets count the input's characters.
    """
    text = passage.between(sentence[0].start, sentence[-1].end)
    lines = [f"# sent_id = {sentence_id}", f"# text = {' '.join(text.split())}"]
    empty_cells = ["_"] * (len(CONLLU_COLUMNS) - 2)
    for word_id, token in enumerate(sentence, 1):
        cells = [str(word_id), token.text, *empty_cells]
        attributes = []
        if tag_column == _MISC:
            attributes.append(f"{ENTITY_ATTRIBUTE}={token.tag}")
        else:
            cells[tag_column] = token.tag
        if with_confidence:
            attributes.append(f"Confidence={token.confidence:.3f}")
        next_character = passage.between(token.end, token.end + 1)
        if next_character.strip():
            attributes.append("SpaceAfter=No")
        attributes.append(f"TokenRange={token.start}:{token.end}")
        cells[_MISC] = "|".join(attributes)
        lines.append("\t".join(cells))
    return composed("\n".join(lines) + "\n\n")


def _as_json(passage: raw.Passage, sentence: list[raw.Token], with_entities: bool) -> str:
    """Return a tagged sentence of raw text as a line of JSON, with its offsets, tokens and any entities."""
    start = sentence[0].start
    end = sentence[-1].end
    record: dict[str, object] = {"text": passage.between(start, end), "start": start, "end": end}
    record["tokens"] = [token._asdict() for token in sentence]
    if with_entities:
        record["entities"] = [entity._asdict() for entity in passage.entities(sentence)]
        # A person may correct the tags or the entities. This shows later which of the two was left alone.
        record["fingerprint"] = json_spans.fingerprint([token.tag for token in sentence])
    return json.dumps(record) + "\n"


def _tag_raw_blocks(
    model: TaggerModel, blocks: Iterable[str], with_confidence: bool, as_json: bool
) -> Iterator[str]:
    """Split and tag a text that arrives in blocks, and yield CoNLL-U or JSON Lines, a passage at a time."""
    tag_column = _conllu_tag_column(model)
    with_entities = model.finds_entities
    sentence_id = 0
    for passage in raw.tag_blocks(model, blocks):
        pieces = []
        for sentence in passage.sentences:
            sentence_id += 1
            if as_json:
                pieces.append(_as_json(passage, sentence, with_entities))
            else:
                pieces.append(_as_conllu(passage, sentence, sentence_id, tag_column, with_confidence))
        yield "".join(pieces)


def tag_raw_text(
    saved: SavedTagger,
    path: str,
    options: CorpusOptions,
    with_confidence: bool,
    as_json: bool,
    reporter: Reporter,
) -> TaggedOutput:
    """Split a file of ordinary text into sentences and tokens, and tag it. The output is CoNLL-U or JSON."""
    corpus_flags = {
        "--column": options.column,
        "--token-column": options.token_column,
        "--format": options.format,
    }
    for flag, value in corpus_flags.items():
        if value:
            raise Refusal("not_together", flag=flag, other="--raw")
    model = load(saved, reporter)
    source = Input(path)
    model.check_needs_only_words()
    encoding = options.encoding or source.encoding(reporter.notes)
    pieces = _tag_raw_blocks(model, source.pieces(encoding, raw.BLOCK), with_confidence, as_json)
    return TaggedOutput("utf-8", _with_notes(pieces, reporter))
