"""Opening a corpus for a tagger, and deciding where its tokens, its tags and its features are."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import ClassVar, NamedTuple

from rosenblatt import rule
from rosenblatt.formats.data import paths_of
from rosenblatt.formats.files import visible_files
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Place, Refusal
from rosenblatt.tagging import spans
from rosenblatt.tagging.corpora import json_records as corpus_json
from rosenblatt.tagging.corpora import lines as corpus_lines
from rosenblatt.tagging.corpora.json_spans import SpanReader
from rosenblatt.tagging.corpora.line_file import BY_LINE, CorpusFile, Sentence
from rosenblatt.tagging.splitting import rules as splitting
from rosenblatt.tagging.splitting.learned import WrittenSentence

FORMATS = ("conllu", "columns", "slash", "rows", "jsonl")  # a file to be tagged may also be "text"
_DOCUMENT = re.compile(
    r"(readme|licen[cs]e|copying|contributing)\b.*|.*\.(md|xml|json|log|model|py|sh)", re.I
)
# A column of tags looks like one of words if it has this many distinct cells, and this share are distinct.
_WORDLIKE_COUNT = 6
_WORDLIKE_SHARE = 0.15
_SAMPLED_SENTENCES = 300


class CorpusOptions(NamedTuple):
    """The flags that say how to read a corpus. None leaves the choice to the reader."""

    column: str | int | None = None
    token_column: str | int | None = None
    format: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class Columns:
    """A corpus's layout, which a model keeps so that it reads later files alike. Columns count from 0."""

    STORED: ClassVar = {"conllu": bool, "width": int, "token": int, "tag": int, "key": str}
    conllu: bool
    width: int  # 0 for JSON
    token: int
    tag: int
    key: str  # the tags' name in a header, in JSON or among CoNLL-U's attributes; or empty

    def is_sound(self) -> bool:
        return min(self.width, self.token, self.tag) >= 0


class Trained(NamedTuple):
    """What a model, or an earlier file of the same corpus, says about how to read a file."""

    columns: Columns | None = None
    tags: Sequence[str] = ()
    scheme: str | None = None
    split: Callable[[str], splitting.Split] = splitting.by_rules


class Example(NamedTuple):
    tokens: list[str]
    tags: list[str | None]
    cells: Sequence[list[str]] = ()  # each token's cells in the feature columns
    written: WrittenSentence | None = None


class LineCorpus(NamedTuple):
    """A corpus of lines with its columns chosen. They count from 0."""

    file: CorpusFile
    token: int
    tag: int
    as_trained: bool  # True if it has the layout of the model's training corpus
    attribute: str | None = None  # the tags' name within CoNLL-U's column of attributes
    features: Sequence[int] = ()

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def columns(self) -> Columns:
        file = self.file
        key = file.names[self.tag] if file.header_line else self.attribute or ""
        return Columns(file.kind == "conllu", file.width, self.token, self.tag, key)

    def cells(self, sentence: Sentence) -> list[list[str]]:
        return [[row[j] for j in self.features] for row in sentence.rows] if self.features else []

    def with_features(self, numbers: Sequence[int], trained: Columns | None) -> "LineCorpus":
        """Return a copy with these feature columns, which are numbered from 1 as in the training corpus."""
        places = [number - 1 for number in numbers]
        if trained and self.file.width == trained.width - 1:
            places = [place - (place > trained.tag) for place in places]
        if places and (self.file.kind in BY_LINE or max(places) >= self.file.width):
            raise Refusal("needs_feature_columns", columns=list(map(str, numbers)))
        return self._replace(features=places)

    def _written(self, sentence: Sentence, is_first: bool) -> WrittenSentence | None:
        if (text := sentence.comment("text")) is None:
            return None
        tokens, sizes = zip(*self.file.surface_tokens(sentence, self.token))
        opens = is_first or any(sentence.comment(name) is not None for name in ("newdoc", "newpar"))
        return WrittenSentence(text, tokens, opens, sizes)

    def examples(self, with_text: bool = False) -> Iterator[Example]:
        if self.token == self.tag or max(self.token, self.tag) >= self.file.width:
            raise Refusal("needs_two_columns", file=self.name)
        if self.tag in self.features:
            raise Refusal("feature_is_tag", column=self.tag + 1)
        for n, sentence in enumerate(sentence for sentence in self.file.sentences() if sentence.rows):
            tokens = sentence.column(self.token)
            tags = self.file.tags(sentence, self.tag, self.attribute)
            written = self._written(sentence, n == 0) if with_text else None
            yield Example(tokens, tags, self.cells(sentence), written)


class JsonCorpus:
    """A corpus of JSON records. ``--column`` and ``--token-column`` name its keys."""

    def __init__(
        self, source: corpus_lines.CorpusLines, options: CorpusOptions, trained: Trained, notes: Notes
    ) -> None:
        # A column's number is meant for the other files of the same command.
        label_key, token_key = (None if str(key).isdecimal() else key and str(key) for key in options[:2])
        usual_key = trained.columns.key if trained.columns and not trained.columns.width else ""
        records = corpus_json.records(source, label_key or None, token_key or None, usual_key, notes)
        head = list(islice(records, _SAMPLED_SENTENCES))
        self.name = source.name
        self._records = chain(head, records)
        self._notes = notes
        self.columns = Columns(False, 0, 0, 0, next((record.key for record in head if record.key), ""))
        self._reader = SpanReader(trained.split, trained.tags, trained.scheme)
        # In a file without any labels, a text has unknown tags rather than no entities.
        self.has_labels = any(record.key or record.tags for record in head)

    def with_features(self, numbers: Sequence[int], trained: Columns | None) -> "JsonCorpus":
        if numbers:
            raise Refusal("needs_feature_columns", columns=list(map(str, numbers)))
        return self

    def examples(self, with_text: bool = False) -> Iterator[Example]:
        for record in self._records:
            yield from (Example(tokens, tags) for tokens, tags in self._reader.sentences(record) if tokens)
        self._reader.warn(self.name, self._notes)


class Corpus(NamedTuple):
    """All the sentences of one or more files, in memory."""

    sentences: list[list[str]]
    tags: list[list[str | None]]
    features: list | None
    written: Sequence[WrittenSentence | None] = ()
    columns: Columns | None = None
    feature_columns: Sequence[int] = ()


def files_in(paths: Iterable[str | os.PathLike]) -> list[str]:
    """List the files. A folder gives its CoNLL-U files if it has any, and otherwise all but documents."""
    files = []
    for path in paths_of(list(paths)):
        if not os.path.isdir(path):
            files.append(path)
            continue
        found = [file for file in visible_files(path) if not _DOCUMENT.fullmatch(file.name)]
        if not found:
            raise Refusal("no_tokens", file=path)
        files += map(os.fspath, [file for file in found if ".conllu" in file.name] or found)
    return files


def _has_layout(file: CorpusFile, trained: Columns, to_tag: bool) -> bool:
    """Return True if the file's columns are those of the training corpus."""
    width = file.width
    if file.ends_in_confidence and (trained.tag == width - 1 or (trained.width != width and not to_tag)):
        width -= 1
    if (trained.conllu, trained.width) != (
        file.kind == "conllu",
        width,
    ) or trained.token in file.sentence_columns:
        return False
    if not file.header_line:
        return True
    return file.names[trained.tag] == trained.key if trained.key else file.likely_token() == trained.token


def _filled_column(file: CorpusFile, guess: int, trained: Trained, as_trained: bool) -> int:
    """In CoNLL-U, look past an empty column of tags to the one that ``tag --raw`` would have filled."""
    with_entities = [file.misc] if file.misc is not None and file.entity_attribute() else []
    with_parts = [file.names.index(name) for name in ("upos", "xpos") if name in file.names]
    if trained.scheme:
        candidates = [guess, *with_entities] if as_trained else [*with_entities, guess]
    else:
        candidates = [guess, *([] if as_trained else with_parts), *([] if trained.tags else with_entities)]
    return next((j for j in candidates if set(file.sample(j)) - {"_"}), guess)


def open_corpus(
    path: str, options: CorpusOptions, trained: Trained, notes: Notes, to_tag: bool = False
) -> LineCorpus | JsonCorpus:
    """Choose the columns from the options, or else as in training if the layout is the same, or guess."""
    rule.check_choice("--format", options.format or "columns", (*FORMATS, "text") if to_tag else FORMATS)
    source = corpus_lines.open_lines(path, options.encoding, notes)
    columns = trained.columns
    if options.format == "jsonl" or (not options.format and corpus_json.is_json(source)):
        return JsonCorpus(source, options, trained, notes)
    untagged_width = columns.width - 1 if columns and not columns.conllu else 0
    file = CorpusFile(source, options.format, list(trained.tags) if to_tag else None, untagged_width)
    if file.kind in BY_LINE:
        return LineCorpus(file, 0, 1, False)
    token = file.likely_token()
    tag = file.likely_tag()
    as_trained = False
    if columns and max(columns.token, columns.tag) < file.width and _has_layout(file, columns, to_tag):
        token = columns.token
        tag = columns.tag
        as_trained = True
    elif columns and file.header_line and columns.key in file.names:
        tag = file.names.index(columns.key)
    elif (
        columns and to_tag and not (file.names or file.sentence_columns) and 1 < file.width == untagged_width
    ):
        token = columns.token - (columns.token > columns.tag)
    if options.token_column:
        token = file.position(str(options.token_column), "--token-column")
        file.sentence_columns = [j for j in file.sentence_columns if j != token]
    if options.column:
        tag = file.position(str(options.column), "--column")
    elif file.kind == "conllu" and not to_tag:
        tag, usual = _filled_column(file, tag, trained, as_trained), tag
        as_trained = as_trained and tag == usual
    return LineCorpus(file, token, tag, as_trained, file.entity_attribute() if tag == file.misc else None)


def _refuse_wrong_guess(corpus: LineCorpus) -> None:
    """Refuse columns that would teach words as tags, or whole texts as tokens."""
    file = corpus.file
    cells = corpus.file.sample(corpus.token)
    if (file.header_line and not any(cells)) or corpus.token in file.sentence_columns:
        raise Refusal("needs_two_columns", file=file.name)
    others = [j for j in range(file.width) if j != corpus.token]
    if len(others) > 1 and all("=" in cell[1:] for j in others for cell in file.sample(j)):
        raise Refusal("crfsuite_layout", file=file.name)
    if 2 * sum(cell.count(" ") > 1 for cell in cells) > len(cells):
        raise Refusal("texts_as_tokens", file=file.name, token=corpus.token + 1)
    tokens = set(cells)
    tags = set(file.sample(corpus.tag))
    wordlike = len(tags) >= max(_WORDLIKE_COUNT, 2 * len(tokens), _WORDLIKE_SHARE * len(cells))
    if wordlike or (spans.are_entity_tags(tokens) and not spans.are_entity_tags(tags)):
        raise Refusal("tags_first", file=file.name, token=corpus.token + 1, tag=corpus.tag + 1)


def open_tagged(path: str, options: CorpusOptions, trained: Trained, notes: Notes) -> LineCorpus | JsonCorpus:
    """Open a corpus that must have tags, and note how it is read."""
    corpus = open_corpus(path, options, trained, notes)
    where = Place(corpus.name)
    if isinstance(corpus, JsonCorpus):
        if not corpus.has_labels:
            raise Refusal("no_json_labels", file=corpus.name)
        if corpus.columns.key:
            notes.add("corpus_json", where, "--column", key=corpus.columns.key)
        return corpus
    file = corpus.file
    token = corpus.token + 1
    tag = corpus.tag + 1
    if not file.width:
        raise Refusal("no_tokens", file=file.name)
    if file.kind in BY_LINE:
        notes.add(f"corpus_{file.kind}", where, "--format")
    elif corpus.attribute and not corpus.as_trained:
        notes.add("corpus_attribute", where, "--column", name=corpus.attribute, tag=tag)
    elif not corpus.as_trained:
        if file.kind == "columns" and not options.token_column:
            _refuse_wrong_guess(corpus)
        notes.add("corpus_columns", where, encoding=file.encoding.upper(), token=token, tag=tag)
        if file.header_line:
            notes.add("corpus_header", Place(file.name, line=file.header_line))
        if file.sentence_columns:
            notes.add("corpus_sentence_ids", where, column=file.sentence_columns[0] + 1)
    return corpus


def without_marks(examples: Iterator[Example], trained: Trained) -> Iterator[Example]:
    """Where - or _ stands among entity tags that also have O, it marks a token whose tag is not known."""
    head = list(islice(examples, _SAMPLED_SENTENCES))
    tags = [[None if tag in spans.MARKS else tag for tag in example.tags] for example in head]
    names = {tag for tag in chain(trained.tags, *tags) if tag is not None}
    has_marks = "O" in names and not names & spans.MARKS and spans.scheme_of(names, tags)
    for example in chain(head, examples):
        if has_marks and not spans.MARKS.isdisjoint(example.tags):
            example = example._replace(tags=[None if tag in spans.MARKS else tag for tag in example.tags])
        yield example


def warn_of_stray_tags(tags: spans.TagLists, file: str, notes: Notes) -> None:
    names = {tag for tag in chain(*tags) if tag is not None}
    if (strays := spans.strays(names)) and spans.scheme_of(names, tags):
        notes.warn("stray_tags", Place(file), tags=tuple(sorted(strays)))


def checked_examples(
    corpus: LineCorpus | JsonCorpus, trained: Trained, notes: Notes, with_text: bool = False
) -> Iterator[Example]:
    """Yield a file's sentences. At its end, refuse it if it had no tag, and warn of tokens without one."""
    has_tags = False
    untagged = 0
    for example in without_marks(corpus.examples(with_text), trained):
        has_tags = has_tags or bool(set(example.tags) - {"_", None})
        untagged += example.tags.count(None)
        yield example
    if not has_tags and isinstance(corpus, LineCorpus):
        raise Refusal("no_tags", file=corpus.name, column=corpus.tag + 1)
    if not has_tags:
        raise Refusal("no_json_labels", file=corpus.name)
    if untagged:
        notes.warn("untagged_words", Place(corpus.name), words=untagged)


def read(
    paths: Iterable[str | os.PathLike],
    options: CorpusOptions,
    trained: Trained,
    notes: Notes,
    features: Sequence[str | int] = (),
    with_text: bool = False,
) -> Corpus:
    """Read tagged files. The later ones are read as the first one is, if they have its layout."""
    examples: list[Example] = []
    numbers: list[int] = []
    for path in files_in(paths):
        corpus = open_tagged(path, options, trained, notes)
        if features and not numbers:
            if isinstance(corpus, JsonCorpus):
                raise Refusal("needs_feature_columns", columns=list(map(str, features)))
            numbers = sorted({1 + corpus.file.position(str(name), "--feature-column") for name in features})
        new = list(
            checked_examples(corpus.with_features(numbers, trained.columns), trained, notes, with_text)
        )
        warn_of_stray_tags([example.tags for example in new], corpus.name, notes)
        examples += new
        trained = trained._replace(columns=trained.columns or corpus.columns)
    sentences, tags, cells, texts = map(list, zip(*examples))
    return Corpus(sentences, tags, cells if numbers else None, texts, trained.columns, numbers)
