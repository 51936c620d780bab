"""Opening a corpus file in its format, and telling the user how it is read."""

from rosenblatt import rule
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Place, Refusal
from rosenblatt.tagging.corpora import columns, json_records
from rosenblatt.tagging.corpora.corpus import JsonCorpus, LineCorpus, OpenCorpus
from rosenblatt.tagging.corpora.line_file import LineFile
from rosenblatt.tagging.corpora.line_format import LineFormat
from rosenblatt.tagging.corpora.lines import open_lines
from rosenblatt.tagging.corpora.options import CorpusOptions, ReadingHints

_TAGGED_FORMATS = ("conllu", "columns", "slash", "rows", "jsonl")
_FORMATS_TO_TAG = (*_TAGGED_FORMATS, "text")


def open_corpus(
    path: str, options: CorpusOptions, hints: ReadingHints, notes: Notes, to_tag: bool = False
) -> OpenCorpus:
    """Open a corpus file, and settle its format and where its tokens and tags are.

    The ``options`` decide first, then a model's ``hints``, and then a guess. ``to_tag`` is True for a file
    that is about to be tagged, and so may have no tags yet.
    """
    if options.format:
        formats = _FORMATS_TO_TAG if to_tag else _TAGGED_FORMATS
        rule.check_choice("--format", options.format, formats)
    source = open_lines(path, options.encoding, notes)
    if options.format == "jsonl" or (not options.format and json_records.is_json(source)):
        return JsonCorpus(source, options, hints, notes)

    model_tags = hints.tag_names if to_tag else None
    format = LineFormat(source, options.format, model_tags, columns.untagged_width(hints.layout))
    file = LineFile(source, format)
    chosen = columns.choose(file, options, hints, to_tag)
    attribute = columns.entity_attribute(format) if chosen.tag == format.misc_column else None
    return LineCorpus(file, chosen.token, chosen.tag, chosen.as_trained, attribute)


def _note_columns(corpus: LineCorpus, notes: Notes) -> None:
    """Add notes that say where a corpus's tokens and tags are read from, and what ends its sentences."""
    file = corpus.file
    place = Place(file.name)
    token_number = corpus.token_column + 1
    tag_number = corpus.tag_column + 1
    if corpus.attribute:
        notes.add("corpus_attribute", place, "--column", name=corpus.attribute, tag=tag_number)
        return
    notes.add("corpus_columns", place, encoding=file.encoding.upper(), token=token_number, tag=tag_number)
    if file.format.header_line:
        notes.add("corpus_header", Place(file.name, line=file.format.header_line))
    if file.format.sentence_columns:
        notes.add("corpus_sentence_ids", place, column=file.format.sentence_columns[0] + 1)


def open_tagged(path: str, options: CorpusOptions, hints: ReadingHints, notes: Notes) -> OpenCorpus:
    """Return a corpus file that is open for reading its words and tags, and add notes on how it is read.

    The file is refused if it has no tags, or if it is unclear which of its columns holds them.
    """
    corpus = open_corpus(path, options, hints, notes)
    if isinstance(corpus, JsonCorpus):
        if not corpus.has_labels:
            raise Refusal("no_json_labels", file=corpus.name)
        if corpus.layout.key:
            notes.add("corpus_json", Place(corpus.name), "--column", key=corpus.layout.key)
        return corpus

    format = corpus.file.format
    if not format.width:
        raise Refusal("no_tokens", file=corpus.name)
    if format.has_sentence_per_line:
        notes.add(f"corpus_{format.kind}", Place(corpus.name), "--format")
    elif not corpus.as_trained:
        if format.kind == "columns" and not options.token_column:
            columns.refuse_wrong_guess(corpus.file, corpus.token_column, corpus.tag_column)
        _note_columns(corpus, notes)
    return corpus
