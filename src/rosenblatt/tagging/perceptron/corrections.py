"""Going on from a fitted tagger without harming it.

An ordinary update changes every feature of a wrong token, the bias and the word's shape among them. Those
occur everywhere, so three sentences full of entities would make the tagger see entities everywhere. Hence
ordinary updates start small (``rate``), and a few sentences are learned by their rare features (``insist``).
"""

from dataclasses import replace

import numpy as np

from rosenblatt.tagging.features import templates
from rosenblatt.tagging.perceptron.learning import Learner, Pace, TrainingSet
from rosenblatt.tagging.perceptron.pool import Entries

Array = np.ndarray
MOST_SENTENCES = 100  # a larger batch is more of a corpus, which is not to be learned by heart
# These were chosen on the dev files of WNUT-17, Danish-DDT and English-EWT.
_FULL_RATE_FROM = 1 / 3  # new steps, as a share of the fitted sentences
_MARGIN = 15.0  # by which a corrected tag must win, so that it also wins in other sentences
_STEP = 6.0  # by how much one update narrows the gap between the true tag and the predicted one
_WORD_WITH_NEIGHBOUR, _WITHOUT_WORD = 0.2, 0.005  # a template's share of an update; the word alone has 1
_COMMON_SIZE = 20.0  # a feature whose weights add up to more than this has been updated often
_ROUNDS = 6
_PASSES = 16
_LATE_STEP = 2**40


def rate(new_steps: int, fitted_sentences: int) -> float:
    """Return the size of ordinary updates, which grows to 1 as new sentences come to rival the old ones."""
    if not fitted_sentences:
        return 1.0
    return min(1.0, new_steps / (_FULL_RATE_FROM * fitted_sentences)) ** 2


def _rarity(keys: Array, entries: Entries, parsed: Array) -> Array:
    """Rate each feature from 0 to 1, where 1 means that few other tokens are likely to have it."""
    by_template = np.full(templates.EXTRA + 1, _WITHOUT_WORD)
    by_template[templates.EXTRA] = 1
    for number, count, *pairs in parsed.tolist():
        views = zip(pairs[: 2 * count : 2], pairs[1::2])
        if any(view in templates.WHOLE_WORD and offset == 0 for view, offset in views):
            by_template[number] = 1 if count == 1 else _WORD_WITH_NEIGHBOUR
    owners = np.repeat(np.searchsorted(keys, entries.keys), entries.counts)
    sizes = np.bincount(owners, np.abs(entries.weights), len(keys))
    return by_template[keys >> np.uint64(56)] / (1 + sizes / _COMMON_SIZE) ** 2


def _changes(examples: TrainingSet, rarity: Array) -> Array:
    """Share out each token's update among its features by their rarity. The vectors get none of it."""
    count = examples.starts[-1]
    amounts = examples.amounts[:count] if len(examples.amounts) else 1.0
    tokens = np.repeat(np.arange(len(examples.gold)), np.diff(examples.starts))
    shares = rarity[:count] * amounts
    effects = 2 * np.bincount(tokens, shares * amounts)  # the true tag gains, and the predicted one loses
    changes = np.zeros(len(rarity), np.float32)
    changes[:count] = _STEP * shares / np.maximum(effects, 1e-6)[tokens]
    return changes


def insist(learner: Learner, examples: TrainingSet, allowed: Array, parsed: Array) -> None:
    """Change rare features until the averaged weights tag these sentences rightly, if that can be done."""
    keys, positions = np.unique(examples.features, return_inverse=True)
    entries, moves = learner.mean(keys)
    pace = Pace(
        _MARGIN, dropout=0, rate=0.0, changes=_changes(examples, _rarity(keys, entries, parsed)[positions])
    )
    # A total is a sum of step x change. Starting very late makes all steps alike, so it sums the changes.
    trial = Learner(entries, moves, np.zeros(moves.shape), _LATE_STEP)
    examples, order = trial.numbered(examples), np.arange(len(examples.bounds) - 1, dtype=np.uint32)
    for _ in range(_ROUNDS):
        if not trial.visit(examples, order, allowed, 0, pace):
            break
        trial.visit(examples, np.tile(order, _PASSES), allowed, 0, pace)
    learned = trial.entries()
    changes = np.asarray(learned.totals) / _LATE_STEP
    learner.add(replace(learned, weights=changes).where(changes != 0))
