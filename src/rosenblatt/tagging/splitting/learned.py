"""Learning to split raw text as a corpus does.

The text is cut into atoms (``atoms.py``). The tagger's own perceptron then gives each atom a *role*: it
continues a token, starts a token, or starts a sentence.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.shuffle import permutation
from rosenblatt.tagging.characters import composed
from rosenblatt.tagging.features import templates
from rosenblatt.tagging.features.batches import NO_EXTRAS, TokenBatch
from rosenblatt.tagging.perceptron.frozen import FrozenDecoder
from rosenblatt.tagging.perceptron.learning import SequenceLearner, UpdateSettings
from rosenblatt.tagging.perceptron.training_set import TrainingSet
from rosenblatt.tagging.splitting.atoms import Atoms, cut_table
from rosenblatt.tagging.splitting.rules import addresses
from rosenblatt.tagging.splitting.split import Split

Array = np.ndarray

# The roles of an atom.
_INSIDE_TOKEN = 0
_STARTS_TOKEN = 1
_STARTS_SENTENCE = 2
ROLE_COUNT = 3
ALL_TRANSITIONS = np.ones((ROLE_COUNT + 1, ROLE_COUNT + 1), bool)  # any role may follow any other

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
_FEWEST_SENTENCES = 20  # with fewer, the rules split better
_EPOCHS = 12
_ATOMS_PER_STEP = 16  # training steps ignore sentences, whose boundaries are what must be learned
_UNFINISHED_EVERY = 5  # every fifth sentence is also learned without its final period


class WrittenSentence(NamedTuple):
    """A sentence as it was written, with the tokens into which its corpus splits it."""

    text: str
    tokens: Sequence[str]
    opens_paragraph: bool = False
    word_counts: Sequence[int] = ()  # of each token. French "du" is one token of two words, "de" and "le"


def token_offsets(text: str, tokens: Sequence[str]) -> list[tuple[int, int]] | None:
    """Return each token's start and end in the text, or None unless tokens and spaces make up the text."""
    offsets = []
    end = 0
    for token in tokens:
        start = text.find(token, end)
        if start < 0 or not token.strip() or text[end:start].strip():
            return None
        end = start + len(token)
        offsets.append((start, end))
    if text[end:].strip():
        return None
    return offsets


def _joined(sentences: Iterable[WrittenSentence]) -> tuple[str, Split, list[int]]:
    """Join sentences with spaces. Return the text, its true split, and the offsets at which paragraphs start.

    A sentence whose tokens do not make up its text is left out.
    """
    texts = []
    first_tokens = []
    paragraph_starts = []
    all_offsets: list[tuple[int, int]] = []
    sentence_start = 0
    for sentence in sentences:
        text = composed(sentence.text)
        offsets = token_offsets(text, list(map(composed, sentence.tokens)))
        if not offsets:
            continue
        if sentence.opens_paragraph:
            paragraph_starts.append(sentence_start)
        first_tokens.append(len(all_offsets))
        all_offsets += [(sentence_start + start, sentence_start + end) for start, end in offsets]
        texts.append(text)
        sentence_start += len(text) + 1
    starts, ends = np.array(all_offsets, np.int64).reshape(-1, 2).T
    starts_sentence = np.isin(np.arange(len(starts)), first_tokens)
    return " ".join(texts), Split(starts, ends, starts_sentence), paragraph_starts


def _without_final_period(sentences: Sequence[WrittenSentence]) -> list[WrittenSentence]:
    """Return copies of some sentences without their final period, since people often leave it out."""
    return [
        WrittenSentence(sentence.text.removesuffix("."), sentence.tokens[:-1])
        for sentence in sentences[::_UNFINISHED_EVERY]
        if len(sentence.tokens) > 1 and sentence.tokens[-1] == "."
    ]


def _cut_words(text: str, true_split: Split) -> list[str]:
    """Return the words that the corpus splits into two tokens, with a space at the cut, as in "can not".

    The splitter may cut inside a run of letters only at these places. A word that the corpus cuts in several
    ways gets its commonest cut.
    """
    runs = Atoms.of(text, cut_table([]))
    cuts = np.setdiff1d(true_split.starts, runs.starts)  # the tokens that start inside a run
    run_of_cut = np.searchsorted(runs.starts, cuts) - 1
    counts = Counter[str]()
    for run, cut in zip(run_of_cut, cuts):
        left = text[runs.starts[run] : cut]
        right = text[cut : runs.ends[run]]
        counts[f"{left} {right}"] += 1
    commonest_by_run = {}
    for word, _ in reversed(counts.most_common()):  # a commoner cut overwrites a rarer one
        commonest_by_run[word.replace(" ", "").lower()] = word
    return list(commonest_by_run.values())


def _true_roles(atoms: Atoms, true_split: Split) -> Array:
    """Return each atom's training label: it continues a token, starts a token, or starts a sentence.

    An atom is a smallest piece of text that could be a token. ``true_split`` is the corpus's own split.
    """
    sentence_starts = true_split.starts[true_split.starts_sentence]
    roles = np.full(len(atoms.starts), _INSIDE_TOKEN, np.int32)
    roles[np.isin(atoms.starts, true_split.starts)] = _STARTS_TOKEN
    roles[np.isin(atoms.starts, sentence_starts)] = _STARTS_SENTENCE
    return roles


def _keep_addresses_whole(text: str, atoms: Atoms, roles: Array) -> None:
    """Change the atoms' ``roles`` so that each URL, email address or IP address is exactly one token."""
    atom_ranges = np.searchsorted(atoms.starts, list(addresses(text))).reshape(-1, 2)
    for first, stop in atom_ranges.tolist():
        roles[first] = max(roles[first], _STARTS_TOKEN)
        roles[first + 1 : stop] = _INSIDE_TOKEN
        if stop < len(roles):
            roles[stop] = max(roles[stop], _STARTS_TOKEN)


@dataclass(eq=False)
class LearnedSplitter:
    """A perceptron that splits raw text into tokens and sentences as its training corpus does."""

    templates: list[str]
    cut_words: list[str]  # the words that may be two tokens, with a space at the cut: "can not"
    decoder: FrozenDecoder

    @cached_property
    def _cut_table(self) -> Array:
        return cut_table(self.cut_words)

    @classmethod
    def fit(cls, sentences: Iterable[WrittenSentence], seed: int) -> "LearnedSplitter | None":
        """Train a splitter. Return None if the sentences are too few, or have a space after every token."""
        sentences = list(sentences)
        text, true_split, paragraph_starts = _joined(sentences + _without_final_period(sentences))
        has_touching_tokens = (true_split.starts[1:] == true_split.ends[:-1]).any()
        if true_split.starts_sentence.sum() < _FEWEST_SENTENCES or not has_touching_tokens:
            return None
        cut_words = _cut_words(text, true_split)
        atoms = Atoms.of(text, cut_table(cut_words))
        atom_count = len(atoms.starts)

        # The templates look as far as a paragraph's ends, but a training step takes only a few atoms.
        template_table = templates.parse(TEMPLATES)
        paragraph_ends = np.r_[np.searchsorted(atoms.starts, paragraph_starts), atom_count]
        roles = _true_roles(atoms, true_split)
        learner = SequenceLearner.blank()
        data = learner.numbered(TrainingSet.of(template_table, atoms.views, paragraph_ends, NO_EXTRAS, roles))
        data = data._replace(bounds=np.r_[np.arange(0, atom_count, _ATOMS_PER_STEP), atom_count])

        for epoch in range(_EPOCHS):
            order = permutation(data.sentence_count, seed, epoch)
            learner.learn(data, order, ALL_TRANSITIONS, seed, UpdateSettings())
        weights, transitions = learner.averaged()
        decoder = FrozenDecoder(template_table, weights, transitions, ALL_TRANSITIONS)
        return cls(list(TEMPLATES), cut_words, decoder)

    def _predict_roles(self, text: str, atoms: Atoms) -> Array:
        """Return each atom's role: inside a token, the start of one, or the start of a sentence."""
        atom_count = len(atoms.starts)
        paragraphs = Split(atoms.starts, atoms.ends, np.zeros(atom_count, bool)).with_paragraph_breaks(text)
        # The decoder takes each paragraph as one sequence.
        ends = np.r_[np.flatnonzero(paragraphs.starts_sentence)[1:], atom_count]
        longest = int(np.diff(ends, prepend=0).max())
        return self.decoder.decode(TokenBatch([], ends, longest), views=atoms.views)

    def split(self, text: str) -> Split:
        """Split a text into tokens and sentences. Addresses stay whole by rule, since corpora have few."""
        atoms = Atoms.of(text, self._cut_table)
        roles = self._predict_roles(text, atoms)
        _keep_addresses_whole(text, atoms, roles)
        first_atoms = np.flatnonzero((roles != _INSIDE_TOKEN) | atoms.after_space)
        last_atoms = np.r_[first_atoms, len(roles)][1:] - 1
        starts_sentence = roles[first_atoms] == _STARTS_SENTENCE
        return Split(atoms.starts[first_atoms], atoms.ends[last_atoms], starts_sentence).repaired(text)
