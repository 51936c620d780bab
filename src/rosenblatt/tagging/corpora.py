"""Opening a corpus for a tagger, and deciding which columns hold the tokens, the tags and the features."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import ClassVar, NamedTuple

from rosenblatt import rule
from rosenblatt.formats.data import paths_of
from rosenblatt.formats.files import visible_files
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.readers.conll import BY_LINE, FORMATS, CorpusFile, Sentence
from rosenblatt.messages import Place, Refusal
from rosenblatt.tagging import spans
from rosenblatt.tagging.splitter import WrittenSentence

_DOCUMENT = re.compile(
    r"(readme|licen[cs]e|copying|contributing)\b.*|.*\.(md|xml|json|log|model|py|sh)", re.I
)
# A column of tags looks like one of words if it has this many distinct cells, and this share are distinct.
_WORDLIKE_COUNT, _WORDLIKE_SHARE = 6, 0.15


class CorpusOptions(NamedTuple):
    """The flags that say how to read a corpus. None leaves the choice to the reader."""

    column: str | int | None = None
    token_column: str | int | None = None
    format: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class Columns:
    """A corpus's layout, which a model keeps so that it reads later files alike. Columns count from 0."""

    STORED: ClassVar = {"conllu": bool, "width": int, "token": int, "tag": int}
    conllu: bool
    width: int
    token: int
    tag: int

    def is_sound(self) -> bool:
        return min(self.width, self.token, self.tag) >= 0


class Example(NamedTuple):
    tokens: list[str]
    tags: list[str | None]
    cells: list[list[str]]  # each token's cells in the feature columns
    written: WrittenSentence | None


class OpenCorpus(NamedTuple):
    """A corpus file with its columns chosen. They count from 0."""

    file: CorpusFile
    token: int
    tag: int
    as_trained: bool  # True if it has the layout of the model's training corpus
    features: Sequence[int] = ()

    def cells(self, sentence: Sentence) -> list[list[str]]:
        return [[row[j] for j in self.features] for row in sentence.rows] if self.features else []

    def with_features(self, numbers: Sequence[int], trained: Columns | None) -> "OpenCorpus":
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
        """Yield each sentence that has tokens."""
        if self.token == self.tag or max(self.token, self.tag) >= self.file.width:
            raise Refusal("needs_two_columns", file=self.file.name)
        if self.tag in self.features:
            raise Refusal("feature_is_tag", column=self.tag + 1)
        for n, sentence in enumerate(sentence for sentence in self.file.sentences() if sentence.rows):
            tokens, tags = sentence.column(self.token), self.file.tags(sentence, self.tag)
            written = self._written(sentence, n == 0) if with_text else None
            yield Example(tokens, tags, self.cells(sentence), written)


class Corpus(NamedTuple):
    """All the sentences of one or more files, in memory."""

    sentences: list[list[str]]
    tags: list[list[str | None]]
    features: list | None
    written: list[WrittenSentence | None]
    columns: Columns | None
    feature_columns: list[int]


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


def open_corpus(
    path: str, options: CorpusOptions, trained: Columns | None, notes: Notes, tags: list[str] | None = None
) -> OpenCorpus:
    """Choose the columns from the options, or else as in training if the layout is the same, or guess."""
    rule.check_choice("--format", options.format or "columns", FORMATS if tags else FORMATS[:-1])
    untagged_width = trained.width - 1 if trained and not trained.conllu else 0
    file = CorpusFile(path, options.format, options.encoding, tags, notes, untagged_width)
    if file.kind in BY_LINE:
        return OpenCorpus(file, 0, 1, False)
    conllu, token, tag, as_trained = file.kind == "conllu", file.likely_token(), file.likely_tag(), False
    if trained and (trained.conllu, trained.width) == (conllu, file.width):
        token, tag, as_trained = trained.token, trained.tag, True
    elif trained and not conllu and 1 < file.width == untagged_width:
        token = trained.token - (trained.token > trained.tag)
    if options.token_column:
        token = file.position(str(options.token_column), "--token-column")
    if options.column:
        tag = file.position(str(options.column), "--column")
    return OpenCorpus(file, token, tag, as_trained)


def _refuse_words_as_tags(corpus: OpenCorpus) -> None:
    file, cells = corpus.file, corpus.file.sample(corpus.token)
    others = [j for j in range(file.width) if j != corpus.token]
    if len(others) > 1 and all("=" in cell[1:] for j in others for cell in file.sample(j)):
        raise Refusal("crfsuite_layout", file=file.name)
    tokens, tags = set(cells), set(file.sample(corpus.tag))
    wordlike = len(tags) >= max(_WORDLIKE_COUNT, 2 * len(tokens), _WORDLIKE_SHARE * len(cells))
    if wordlike or (spans.are_entity_tags(tokens) and not spans.are_entity_tags(tags)):
        raise Refusal("tags_first", file=file.name, token=corpus.token + 1, tag=corpus.tag + 1)


def open_tagged(path: str, options: CorpusOptions, trained: Columns | None, notes: Notes) -> OpenCorpus:
    """Open a corpus that must have tags, and note how it is read."""
    corpus = open_corpus(path, options, trained, notes)
    file = corpus.file
    if not file.width:
        raise Refusal("no_tokens", file=file.name)
    if file.kind in BY_LINE:
        notes.add(f"corpus_{file.kind}", Place(file.name), "--format")
    elif not corpus.as_trained:
        if file.kind == "columns" and not options.token_column:
            _refuse_words_as_tags(corpus)
        where, encoding = Place(file.name), file.encoding.upper()
        notes.add("corpus_columns", where, encoding=encoding, token=corpus.token + 1, tag=corpus.tag + 1)
    return corpus


def warn_of_stray_tags(tags: spans.TagLists, file: str, notes: Notes) -> None:
    names = {tag for tag in chain(*tags) if tag is not None}
    if (strays := spans.strays(names)) and spans.scheme_of(names, tags):
        notes.warn("stray_tags", Place(file), tags=tuple(sorted(strays)))


def read(
    paths: Iterable[str | os.PathLike],
    options: CorpusOptions,
    trained: Columns | None,
    notes: Notes,
    features: Sequence[str | int] = (),
    with_text: bool = False,
) -> Corpus:
    """Read tagged files. The later ones are read as the first one is, if they have its layout."""
    examples: list[Example] = []
    numbers: list[int] = []
    for path in files_in(paths):
        corpus = open_tagged(path, options, trained, notes)
        file = corpus.file
        numbers = numbers or sorted({1 + file.position(str(name), "--feature-column") for name in features})
        new = list(corpus.with_features(numbers, trained).examples(with_text))
        tags = [example.tags for example in new]
        if set(chain(*tags)) <= {"_", None}:
            raise Refusal("no_tags", file=path, column=corpus.tag + 1)
        if untagged := sum(sentence_tags.count(None) for sentence_tags in tags):
            notes.warn("untagged_words", Place(file.name), words=untagged)
        warn_of_stray_tags(tags, file.name, notes)
        examples += new
        trained = trained or Columns(file.kind == "conllu", file.width, corpus.token, corpus.tag)
    sentences, tags, cells, texts = map(list, zip(*examples))
    return Corpus(sentences, tags, cells if numbers else None, texts, trained, numbers)
