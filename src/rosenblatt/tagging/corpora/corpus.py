"""An open corpus file, which yields tagged sentences. It is either lines of text or JSON."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Refusal
from rosenblatt.tagging.corpora import json_records
from rosenblatt.tagging.corpora.json_spans import SpanReader
from rosenblatt.tagging.corpora.line_file import LineFile, SentenceLines
from rosenblatt.tagging.corpora.lines import CorpusLines
from rosenblatt.tagging.corpora.options import CorpusLayout, CorpusOptions, ReadingHints
from rosenblatt.tagging.splitting.learned import WrittenSentence

_SAMPLED_RECORDS = 300  # the first records of a JSON corpus tell which key holds its labels


class TaggedSentence(NamedTuple):
    """One sentence of a corpus, with a tag for each token. A tag that is not known is None."""

    tokens: list[str]
    tags: list[str | None]
    cells: Sequence[list[str]] = ()  # each token's cells in the feature columns
    written: WrittenSentence | None = None  # the sentence before it was split, if the corpus has that


class LineCorpus(NamedTuple):
    """A corpus of lines with its columns chosen. Columns count from 0."""

    file: LineFile
    token_column: int
    tag_column: int
    as_trained: bool  # True if the file has the layout of the model's training corpus
    attribute: str | None = None  # the tags' name within CoNLL-U's column of attributes
    feature_columns: Sequence[int] = ()

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def layout(self) -> CorpusLayout:
        """The corpus's layout, in the form that a model keeps."""
        format = self.file.format
        key = self.attribute or ""
        if format.header_line:
            key = format.names[self.tag_column]
        return CorpusLayout(format.kind == "conllu", format.width, self.token_column, self.tag_column, key)

    def with_features(self, numbers: Sequence[int], training_layout: CorpusLayout | None) -> "LineCorpus":
        """Return a copy that also reads feature columns, whose ``numbers`` count from 1 as in training."""
        format = self.file.format
        columns = [number - 1 for number in numbers]
        if training_layout and format.width == training_layout.width - 1:  # the file lacks only the tags
            columns = list(map(training_layout.without_tags, columns))
        if columns and (format.has_sentence_per_line or max(columns) >= format.width):
            raise Refusal("needs_feature_columns", columns=list(map(str, numbers)))
        return self._replace(feature_columns=columns)

    def feature_cells(self, sentence: SentenceLines) -> list[list[str]]:
        """Return each token's cells in the feature columns, or an empty list if there are no such columns."""
        if not self.feature_columns:
            return []
        return [[row[column] for column in self.feature_columns] for row in sentence.rows]

    def _as_written(self, sentence: SentenceLines, is_first: bool) -> WrittenSentence | None:
        """Return a sentence's "# text" comment with its tokens, or None if it has no such comment."""
        text = sentence.comment("text")
        if text is None:
            return None
        tokens, word_counts = zip(*self.file.surface_tokens(sentence, self.token_column))
        opens_paragraph = is_first or any(sentence.comment(name) is not None for name in ("newdoc", "newpar"))
        return WrittenSentence(text, tokens, opens_paragraph, word_counts)

    def tagged_sentences(self, with_text: bool = False) -> Iterator[TaggedSentence]:
        """Yield the sentences that have tokens. ``with_text`` also reads each one's "# text" comment."""
        last_column = max(self.token_column, self.tag_column)
        if self.token_column == self.tag_column or last_column >= self.file.format.width:
            raise Refusal("needs_two_columns", file=self.name)
        if self.tag_column in self.feature_columns:
            raise Refusal("feature_is_tag", column=self.tag_column + 1)
        sentences = (sentence for sentence in self.file.sentences() if sentence.rows)
        for position, sentence in enumerate(sentences):
            tokens = sentence.column(self.token_column)
            tags = self.file.tags(sentence, self.tag_column, self.attribute)
            written = self._as_written(sentence, is_first=position == 0) if with_text else None
            yield TaggedSentence(tokens, tags, self.feature_cells(sentence), written)


def _json_key(column_option: str | int | None) -> str | None:
    """Return the JSON key that --column or --token-column names. A number is meant for other files."""
    if not column_option or str(column_option).isdecimal():
        return None
    return str(column_option)


class JsonCorpus:
    """A corpus of JSON records, with the methods of ``LineCorpus``. The column options name its keys."""

    def __init__(
        self, source: CorpusLines, options: CorpusOptions, hints: ReadingHints, notes: Notes
    ) -> None:
        trained_key = ""
        if hints.layout and hints.layout.is_json:
            trained_key = hints.layout.key
        label_key = _json_key(options.column)
        token_key = _json_key(options.token_column)
        records = json_records.read(source, label_key, token_key, trained_key, notes)
        head = list(islice(records, _SAMPLED_RECORDS))
        self._records = chain(head, records)
        self._span_reader = SpanReader(hints)
        self._notes = notes

        self.name = source.name
        first_key = next((record.label_key for record in head if record.label_key), "")
        self.layout = CorpusLayout(conllu=False, width=0, token=0, tag=0, key=first_key)
        # In a file without any labels, a text has unknown tags rather than no entities.
        self.has_labels = any(record.label_key or record.tags for record in head)

    def with_features(self, numbers: Sequence[int], training_layout: CorpusLayout | None) -> "JsonCorpus":
        """Return this corpus unchanged, but refuse if feature columns are asked for, since JSON has none."""
        if numbers:
            raise Refusal("needs_feature_columns", columns=list(map(str, numbers)))
        return self

    def tagged_sentences(self, with_text: bool = False) -> Iterator[TaggedSentence]:
        """Yield the sentences that have tokens, and at the end warn of spans that did not fit the tokens."""
        for record in self._records:
            for tokens, tags in self._span_reader.sentences(record):
                if tokens:
                    yield TaggedSentence(tokens, tags)
        self._span_reader.warn(self.name, self._notes)


OpenCorpus = LineCorpus | JsonCorpus
