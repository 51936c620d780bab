"""Splitting as a corpus does it: the tagger's own perceptron tags each atom as inside, token or sentence."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.shuffle import permutation
from rosenblatt.tagging import learning, spans, templates
from rosenblatt.tagging.atoms import AtomBatch, Atoms, cut_table
from rosenblatt.tagging.batches import NO_EXTRAS
from rosenblatt.tagging.frozen import Frozen
from rosenblatt.tagging.splitting import Split

Array = np.ndarray
ROLES = ("inside", "token", "sentence")
_INSIDE, _TOKEN, _SENTENCE = range(3)
# The columns are those of atoms.py: 1 the gap, 2 and 3 the stretch before and from here, 4 and 5 their
# shapes, and 6 the signs of an address.
TEMPLATES = (
    "bias", "word[0]", "lower[0]", "shape[0]", "suffix2[0]", "suffix3[0]", "suffix5[0]",
    "word[-1]", "lower[-1]", "shape[-1]", *(f"suffix{n}[-1]" for n in (1, 2, 3, 4, 5, 7)),
    "lower[-2]", "shape[-2]", "suffix2[-2]", "suffix4[-2]",
    "lower[1]", "shape[1]", "suffix3[1]", "lower[-3]", "lower[2]",
    "column2[0]", "column3[0]", "column4[0] column5[0]", "column6[0] shape[-1] shape[0]",
    "column1[0] lower[-1] shape[0]", "column1[0] shape[-1] word[0]", "column1[0] lower[-1] lower[0]",
    "word[0] lower[1]", "shape[-2] shape[-1] shape[0] shape[1]", "column2[0] shape[0]",
    "prefix2[0]", "prefix3[0]", "prefix5[0]", "suffix6[-1]", "suffix3[-2]",
    "column1[0] suffix2[-1] shape[0]", "column1[0] suffix4[-1] shape[0]",
)  # fmt: skip
FEWEST_SENTENCES = 20  # of fewer, the rules do better
_EPOCHS = 12
_STEP_ATOMS = 16
_UNFINISHED_EVERY = 5


class Written(NamedTuple):
    """A sentence as it was written."""

    text: str
    tokens: Sequence[str]
    opens_paragraph: bool = False
    sizes: Sequence[int] = ()  # the words in each token


def offsets(text: str, tokens: Sequence[str]) -> list[tuple[int, int]] | None:
    """Of tokens that are all of the text but its spaces, or else None."""
    found, end = [], 0
    for token in tokens:
        start = text.find(token, end)
        if start < 0 or not token.strip() or text[end:start].strip():
            return None
        found.append((start, end := start + len(token)))
    return None if text[end:].strip() else found


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _joined(sentences: Iterable[Written]) -> tuple[str, Split, list[int]]:
    """As one text, with its true split and the offsets of its paragraphs."""
    texts, opens, paragraphs, size = [], [], [], 0
    places: list[tuple[int, int]] = []
    for sentence in sentences:
        text = _composed(sentence.text)
        if own := offsets(text, list(map(_composed, sentence.tokens))):
            if sentence.opens_paragraph:
                paragraphs.append(size)
            opens.append(len(places))
            places += [(size + start, size + end) for start, end in own]
            texts.append(text)
            size += len(text) + 1
    starts, ends = np.array(places, np.int64).reshape(-1, 2).T
    return " ".join(texts), Split(starts, ends, np.isin(np.arange(len(starts)), opens)), paragraphs


def _unfinished(sentences: Sequence[Written]) -> list[Written]:
    """Some of them again without their period, as people write too."""
    return [
        Written(own.text.removesuffix("."), own.tokens[:-1])
        for own in sentences[::_UNFINISHED_EVERY]
        if len(own.tokens) > 1 and own.tokens[-1] == "."
    ]


def _cuts(text: str, truth: Split) -> list[str]:
    """Where tokens begin inside a run of letters: the commonest place for each such run."""
    runs = Atoms.of(text, cut_table([]))
    places = np.setdiff1d(truth.starts, runs.starts)
    owners = np.searchsorted(runs.starts, places) - 1
    counts = Counter(
        f"{text[runs.starts[n] : place]} {text[place : runs.ends[n]]}" for n, place in zip(owners, places)
    )
    return list({pair.replace(" ", "").lower(): pair for pair, _ in counts.most_common()[::-1]}.values())


@dataclass(eq=False)
class Splitter:
    templates: list[str]
    cuts: list[str]
    decoder: Frozen

    @cached_property
    def _table(self) -> Array:
        return cut_table(self.cuts)

    @classmethod
    def learned(cls, sentences: Iterable[Written], seed: int) -> "Splitter | None":
        """None if there are too few, or if they are only their tokens with spaces between."""
        given = list(sentences)
        text, truth, paragraphs = _joined([*given, *_unfinished(given)])
        if truth.opens.sum() < FEWEST_SENTENCES or not (truth.starts[1:] == truth.ends[:-1]).any():
            return None
        cuts, parsed, allowed = (
            _cuts(text, truth),
            templates.parse(TEMPLATES),
            spans.allowed_moves(ROLES, None),
        )
        atoms = Atoms.of(text, cut_table(cuts))
        gold = np.isin(atoms.starts, truth.starts) + np.isin(atoms.starts, truth.starts[truth.opens]).astype(
            np.int32
        )
        ends = np.r_[np.searchsorted(atoms.starts, paragraphs), len(gold)]
        learner = learning.Learner.blank()
        corpus = learner.numbered(learning.keyed(parsed, atoms.views, ends, NO_EXTRAS, gold))
        corpus = corpus._replace(bounds=np.r_[np.arange(0, len(gold), _STEP_ATOMS), len(gold)])
        for epoch in range(_EPOCHS):
            learner.visit(
                corpus, permutation(len(corpus.bounds) - 1, seed, epoch), allowed, seed, lambda _: None
            )
        return cls(list(TEMPLATES), cuts, Frozen(parsed, *learner.mean(), allowed))

    def split(self, text: str) -> Split:
        atoms = Atoms.of(text, self._table)
        count = len(atoms.starts)
        paragraphs = Split(atoms.starts, atoms.ends, np.zeros(count, bool)).within_paragraphs(text, cut=False)
        ends = np.r_[np.flatnonzero(paragraphs.opens)[1:], count]
        roles = self.decoder.decode(AtomBatch(atoms.views, ends, int(np.diff(ends, prepend=0).max())))
        firsts = np.flatnonzero((roles != _INSIDE) | atoms.spaced)
        lasts = np.r_[firsts, count][1:] - 1
        return Split(atoms.starts[firsts], atoms.ends[lasts], roles[firsts] == _SENTENCE).within_paragraphs(
            text
        )
