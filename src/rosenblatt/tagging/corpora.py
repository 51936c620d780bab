"""Opening a corpus for a tagger: which of its columns are the tokens, the tags and the features."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from rosenblatt import rule
from rosenblatt.formats.data import paths_of
from rosenblatt.formats.files import visible_files
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.readers.conll import BY_LINE, FORMATS, Corpus, Sentence
from rosenblatt.messages import Place, Refusal
from rosenblatt.tagging import spans
from rosenblatt.tagging.splitter import Written

_NO_CORPUS = re.compile(
    r"(readme|licen[cs]e|copying|contributing)\b.*|.*\.(md|xml|json|log|model|py|sh)", re.I
)
_TELLING_TAGS, _WORDLIKE_SHARE = 6, 0.15


class Layout(NamedTuple):
    """What the user says of a corpus."""

    column: str | int | None = None
    token_column: str | int | None = None
    format: str | None = None
    encoding: str | None = None


class Example(NamedTuple):
    tokens: list[str]
    tags: list[Any]
    cells: list[list[str]]
    written: Written | None


class Opened(NamedTuple):
    corpus: Corpus
    token: int
    tag: int
    as_trained: bool  # it has the shape of the training corpus
    features: Sequence[int] = ()

    @property
    def columns(self) -> dict:
        """What a model keeps of its training corpus."""
        conllu = self.corpus.kind == "conllu"
        return {"conllu": conllu, "width": self.corpus.width, "token": self.token, "tag": self.tag}

    def cells(self, sentence: Sentence) -> list[list[str]]:
        return [[row[j] for j in self.features] for row in sentence.rows] if self.features else []

    def with_features(self, numbers: Iterable[int], trained: dict | None) -> "Opened":
        """``numbers`` count from 1, in the training corpus."""
        places = [number - 1 for number in numbers]
        if trained and self.corpus.width == trained["width"] - 1:
            places = [place - (place > trained["tag"]) for place in places]
        if places and (self.corpus.kind in BY_LINE or max(places) >= self.corpus.width):
            raise Refusal("needs_feature_columns", columns=list(map(str, numbers)))
        return self._replace(features=places)

    def _written(self, sentence: Sentence, opens: bool) -> Written | None:
        if (text := sentence.comment("text")) is None:
            return None
        tokens, sizes = zip(*self.corpus.surface(sentence, self.token))
        opens = opens or any(sentence.comment(name) is not None for name in ("newdoc", "newpar"))
        return Written(text, tokens, opens, sizes)

    def examples(self, written: bool = False) -> Iterator[Example]:
        """Each sentence that has tokens."""
        corpus = self.corpus
        if self.token == self.tag or max(self.token, self.tag) >= corpus.width:
            raise Refusal("needs_two_columns", file=corpus.name)
        if self.tag in self.features:
            raise Refusal("feature_is_tag", column=self.tag + 1)
        for n, own in enumerate(sentence for sentence in corpus.sentences() if sentence.rows):
            text = self._written(own, n == 0) if written else None
            yield Example(own.column(self.token), corpus.tags(own, self.tag), self.cells(own), text)


class Whole(NamedTuple):
    sentences: list[list[str]]
    tags: list[list[Any]]
    features: list | None
    written: list[Written | None]
    columns: dict
    feature_columns: list[int]


def files_in(paths: Iterable[str | os.PathLike]) -> list[str]:
    """Of a folder: its CoNLL-U files if it has any, or else all but its documents."""
    files = []
    for path in paths_of(list(paths)):
        if not os.path.isdir(path):
            files.append(path)
            continue
        found = [own for own in visible_files(path) if not _NO_CORPUS.fullmatch(own.name)]
        if not found:
            raise Refusal("no_tokens", file=path)
        files += map(os.fspath, [own for own in found if ".conllu" in own.name] or found)
    return files


def opened(
    path: str, layout: Layout, trained: dict | None, notes: Notes, tags: list[str] | None = None
) -> Opened:
    """Columns are as given, else as in training if the file has that shape, else guessed."""
    rule.check_choice("--format", layout.format or "columns", FORMATS if tags else FORMATS[:-1])
    untagged = trained["width"] - 1 if trained and not trained["conllu"] else 0
    corpus = Corpus(path, layout.format, layout.encoding, tags, notes, untagged)
    if corpus.kind in BY_LINE:
        return Opened(corpus, 0, 1, False)
    conllu, token, tag, alike = corpus.kind == "conllu", corpus.likely_token(), corpus.likely_tag(), False
    if trained and (trained["conllu"], trained["width"]) == (conllu, corpus.width):
        token, tag, alike = trained["token"], trained["tag"], True
    elif trained and not conllu and 1 < corpus.width == untagged:
        token = trained["token"] - (trained["token"] > trained["tag"])
    if layout.token_column:
        token = corpus.position(str(layout.token_column), "--token-column")
    if layout.column:
        tag = corpus.position(str(layout.column), "--column")
    return Opened(corpus, token, tag, alike)


def _check_guess(found: Opened) -> None:
    """Refuse columns that would teach words as tags."""
    corpus, cells = found.corpus, found.corpus.sample(found.token)
    others = [j for j in range(corpus.width) if j != found.token]
    if not others:
        return
    if all("=" in cell[1:] for j in others for cell in corpus.sample(j)) and len(others) > 1:
        raise Refusal("crfsuite_layout", file=corpus.name)
    tokens, tags = set(cells), set(corpus.sample(found.tag))
    wordlike = len(tags) >= max(_TELLING_TAGS, 2 * len(tokens), _WORDLIKE_SHARE * len(cells))
    if wordlike or (spans.are_entity_tags(tokens) and not spans.are_entity_tags(tags)):
        raise Refusal("tags_first", file=corpus.name, token=found.token + 1, tag=found.tag + 1)


def tagged(path: str, layout: Layout, trained: dict | None, notes: Notes) -> Opened:
    found = opened(path, layout, trained, notes)
    corpus = found.corpus
    if not corpus.width:
        raise Refusal("no_tokens", file=corpus.name)
    if corpus.kind in BY_LINE:
        notes.add(f"corpus_{corpus.kind}", Place(corpus.name), "--format")
    elif not found.as_trained:
        if corpus.kind == "columns" and not layout.token_column:
            _check_guess(found)
        where, encoding = Place(corpus.name), corpus.encoding.upper()
        notes.add("corpus_columns", where, encoding=encoding, token=found.token + 1, tag=found.tag + 1)
    return found


def note_strays(tags: list[list[Any]], name: str, notes: Notes) -> None:
    names = {tag for own in tags for tag in own} - {None}
    if (odd := spans.strays(names)) and spans.scheme_of(names, tags):
        notes.warn("stray_tags", Place(name), tags=tuple(sorted(odd)))


def whole(
    paths: Iterable[str | os.PathLike],
    layout: Layout,
    trained: dict | None,
    notes: Notes,
    features: Sequence[str | int] = (),
    written: bool = False,
) -> Whole:
    """Later files are read as the first is, if they have its shape."""
    examples: list[Example] = []
    numbers: list[int] = []
    for path in files_in(paths):
        found = tagged(path, layout, trained, notes)
        numbers = numbers or sorted(
            {1 + found.corpus.position(str(own), "--feature-column") for own in features}
        )
        own = list(found.with_features(numbers, trained).examples(written))
        tags = [example.tags for example in own]
        if not any(set(some) - {"_", None} for some in tags):
            raise Refusal("no_tags", file=path, column=found.tag + 1)
        if untagged := sum(some.count(None) for some in tags):
            notes.warn("untagged_words", Place(found.corpus.name), words=untagged)
        note_strays(tags, found.corpus.name, notes)
        examples += own
        trained = trained or found.columns
    sentences, tags, cells, texts = map(list, zip(*examples))
    return Whole(sentences, tags, cells if numbers else None, texts, trained or {}, numbers)
