"""Learning to split raw text: a perceptron says whether each atom starts a token, a sentence or neither."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.shuffle import permutation
from rosenblatt.tagging.characters import composed
from rosenblatt.tagging.features import templates
from rosenblatt.tagging.features.batches import NO_EXTRAS, Batch
from rosenblatt.tagging.perceptron.frozen import FrozenWeights
from rosenblatt.tagging.perceptron.learning import Learner, Pace, TrainingSet
from rosenblatt.tagging.splitting.atoms import Atoms, cut_table
from rosenblatt.tagging.splitting.rules import Split, addresses

Array = np.ndarray
ROLES = ("inside", "token", "sentence")
_INSIDE, _TOKEN, _SENTENCE = range(3)
ALL_MOVES = np.ones((len(ROLES) + 1,) * 2, bool)
# column1 to column6 are the six views of an atom's stretch, which atoms.py describes.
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
FEWEST_SENTENCES = 20  # with fewer, the rules split better
_EPOCHS = 12
_STEP_ATOMS = 16  # the atoms in one step of training
_UNFINISHED_EVERY = 5


class WrittenSentence(NamedTuple):
    text: str
    tokens: Sequence[str]
    opens_paragraph: bool = False
    sizes: Sequence[int] = ()  # the number of words in each token


def offsets(text: str, tokens: Sequence[str]) -> list[tuple[int, int]] | None:
    """Return where each token starts and ends, or None unless the tokens and spaces make up the text."""
    found = []
    end = 0
    for token in tokens:
        start = text.find(token, end)
        if start < 0 or not token.strip() or text[end:start].strip():
            return None
        found.append((start, end := start + len(token)))
    return None if text[end:].strip() else found


def _joined(sentences: Iterable[WrittenSentence]) -> tuple[str, Split, list[int]]:
    """Join the sentences into one text. Return it, its true split, and the offsets of its paragraphs."""
    texts = []
    opens = []
    paragraphs = []
    size = 0
    places: list[tuple[int, int]] = []
    for sentence in sentences:
        text = composed(sentence.text)
        if found := offsets(text, list(map(composed, sentence.tokens))):
            if sentence.opens_paragraph:
                paragraphs.append(size)
            opens.append(len(places))
            places += [(size + start, size + end) for start, end in found]
            texts.append(text)
            size += len(text) + 1
    starts, ends = np.array(places, np.int64).reshape(-1, 2).T
    return " ".join(texts), Split(starts, ends, np.isin(np.arange(len(starts)), opens)), paragraphs


def _unfinished(sentences: Sequence[WrittenSentence]) -> list[WrittenSentence]:
    """Return copies of some sentences without their final period, since people often leave it out."""
    return [
        WrittenSentence(sentence.text.removesuffix("."), sentence.tokens[:-1])
        for sentence in sentences[::_UNFINISHED_EVERY]
        if len(sentence.tokens) > 1 and sentence.tokens[-1] == "."
    ]


def _cuts(text: str, truth: Split) -> list[str]:
    """Return the runs of letters that hold two tokens, such as "can not", each cut where it most often is."""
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
    decoder: FrozenWeights

    @cached_property
    def _table(self) -> Array:
        return cut_table(self.cuts)

    @classmethod
    def learned(cls, sentences: Iterable[WrittenSentence], seed: int) -> "Splitter | None":
        """Train a splitter. Return None if the sentences are too few, or have a space after every token."""
        given = list(sentences)
        text, truth, paragraphs = _joined([*given, *_unfinished(given)])
        if truth.opens.sum() < FEWEST_SENTENCES or not (truth.starts[1:] == truth.ends[:-1]).any():
            return None
        cuts = _cuts(text, truth)
        parsed = templates.parse(TEMPLATES)
        learner = Learner.blank()
        atoms = Atoms.of(text, cut_table(cuts))
        gold = np.where(np.isin(atoms.starts, truth.starts), _TOKEN, _INSIDE).astype(np.int32)
        gold[np.isin(atoms.starts, truth.starts[truth.opens])] = _SENTENCE
        ends = np.r_[np.searchsorted(atoms.starts, paragraphs), len(gold)]
        data = learner.numbered(TrainingSet.of(parsed, atoms.views, ends, NO_EXTRAS, gold))
        data = data._replace(bounds=np.r_[np.arange(0, len(gold), _STEP_ATOMS), len(gold)])
        for epoch in range(_EPOCHS):
            learner.visit(data, permutation(len(data.bounds) - 1, seed, epoch), ALL_MOVES, seed, Pace())
        return cls(list(TEMPLATES), cuts, FrozenWeights(parsed, *learner.mean(), ALL_MOVES))

    def split(self, text: str) -> Split:
        """Split as the corpus does, but keep addresses whole, since a corpus has too few to learn from."""
        atoms = Atoms.of(text, self._table)
        count = len(atoms.starts)
        paragraphs = Split(atoms.starts, atoms.ends, np.zeros(count, bool)).within_paragraphs(text, cut=False)
        ends = np.r_[np.flatnonzero(paragraphs.opens)[1:], count]
        roles = self.decoder.decode(Batch([], ends, int(np.diff(ends, prepend=0).max())), views=atoms.views)
        for first, stop in np.searchsorted(atoms.starts, list(addresses(text))).reshape(-1, 2).tolist():
            edges = [first, stop] if stop < count else [first]
            roles[first + 1 : stop], roles[edges] = _INSIDE, np.maximum(roles[edges], _TOKEN)
        firsts = np.flatnonzero((roles != _INSIDE) | atoms.after_space)
        lasts = np.r_[firsts, count][1:] - 1
        split = Split(atoms.starts[firsts], atoms.ends[lasts], roles[firsts] == _SENTENCE)
        return split.with_quotes(text).within_paragraphs(text)
