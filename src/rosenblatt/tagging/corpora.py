"""Opening a corpus for a tagger: which of its columns are the tokens and the tags."""

from collections.abc import Iterator
from typing import NamedTuple

from rosenblatt import rule
from rosenblatt.formats.conll import FORMATS, Corpus
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Place, Refusal


class Layout(NamedTuple):
    """What the user says of a corpus."""

    column: str | int | None = None
    token_column: str | int | None = None
    format: str | None = None
    encoding: str | None = None


class Opened(NamedTuple):
    corpus: Corpus
    token: int
    tag: int
    as_trained: bool  # it has the shape of the training corpus

    @property
    def columns(self) -> dict:
        """What a model keeps of its training corpus."""
        conllu = self.corpus.kind == "conllu"
        return {"conllu": conllu, "width": self.corpus.width, "token": self.token, "tag": self.tag}

    def pairs(self) -> Iterator[tuple[list[str], list[str]]]:
        return self.corpus.tagged(self.token, self.tag)


class Whole(NamedTuple):
    sentences: list[list[str]]
    tags: list[list[str]]
    columns: dict


def opened(
    path: str, layout: Layout, trained: dict | None, notes: Notes, tags: list[str] | None = None
) -> Opened:
    """Columns are as given, else as in training if the file has that shape, else guessed."""
    rule.check_choice("--format", layout.format or "columns", FORMATS if tags else FORMATS[:2])
    corpus = Corpus(path, layout.format, layout.encoding, tags, notes)
    if corpus.kind == "text":
        return Opened(corpus, 0, 0, False)
    conllu, token, tag, alike = corpus.kind == "conllu", corpus.likely_token(), corpus.likely_tag(), False
    if trained and (trained["conllu"], trained["width"]) == (conllu, corpus.width):
        token, tag, alike = trained["token"], trained["tag"], True
    elif trained and not conllu and max(1, trained["token"]) < corpus.width == trained["width"] - 1:
        token = trained["token"]  # it lacks only the tags
    if layout.token_column:
        token = corpus.position(str(layout.token_column), "--token-column")
    if layout.column:
        tag = corpus.position(str(layout.column), "--column")
    return Opened(corpus, token, tag, alike)


def tagged(path: str, layout: Layout, trained: dict | None, notes: Notes) -> Opened:
    found = opened(path, layout, trained, notes)
    corpus = found.corpus
    if not corpus.width:
        raise Refusal("no_tokens", file=corpus.name)
    if not found.as_trained:
        where, encoding = Place(corpus.name), corpus.encoding.upper()
        notes.add("corpus_columns", where, encoding=encoding, token=found.token + 1, tag=found.tag + 1)
    return found


def whole(path: str, layout: Layout, trained: dict | None, notes: Notes) -> Whole:
    found = tagged(path, layout, trained, notes)
    pairs = list(found.pairs())
    if not any(set(tags) - {"_"} for _, tags in pairs):
        raise Refusal("no_tags", file=path, column=found.tag + 1)
    return Whole([tokens for tokens, _ in pairs], [tags for _, tags in pairs], found.columns)
