"""Teaching a fitted tagger a few corrected sentences without harming it.

An ordinary update changes every feature of a wrong token, the bias and the word's shape among them. Those
occur everywhere, so three sentences full of entities would make the tagger see entities everywhere. Hence
ordinary updates start small (``learning_rate``), and a few sentences are learned through their rare features
(``learn_corrections``).
"""

from dataclasses import replace

import numpy as np

from rosenblatt.tagging.features import templates
from rosenblatt.tagging.perceptron.learning import SequenceLearner, UpdateSettings
from rosenblatt.tagging.perceptron.pool import FeatureWeights
from rosenblatt.tagging.perceptron.training_set import TrainingSet

Array = np.ndarray
MOST_SENTENCES = 100  # a larger batch is more of a corpus, which is not to be learned by heart

# These were chosen on the dev files of WNUT-17, Danish-DDT and English-EWT.
_FULL_RATE_FROM = 1 / 3  # new steps, as a share of the fitted sentences
_MARGIN = 15.0  # by which a corrected tag must win, so that it also wins in other sentences
_GAP_PER_UPDATE = 6.0  # by how much one update narrows the gap between the true tag and the predicted one
_RARITY_WITH_NEIGHBOUR = 0.2  # of a template that joins the word to another view. The word alone has 1
_RARITY_WITHOUT_WORD = 0.005  # of a template that does not see the whole word
_COMMON_SIZE = 20.0  # a feature whose absolute weights add up to more than this has been updated often
_MOST_ROUNDS = 6  # training stops sooner once a round begins with a pass that has no mistake
_PASSES_PER_ROUND = 16

# A weight's total is the sum of step number x change. From a start this late, all steps have nearly the same
# number, so total / _LATE_STEP is the sum of the weight's changes.
_LATE_STEP = 2**40


def learning_rate(new_steps: int, fitted_sentences: int) -> float:
    """Return the learning rate for ``partial_fit`` on a tagger that ``fit`` trained on ``fitted_sentences``.

    The rate starts near 0, and reaches 1 when the ``new_steps`` since ``fit`` are a third of that number.
    """
    if not fitted_sentences:
        return 1.0
    progress = new_steps / (_FULL_RATE_FROM * fitted_sentences)
    return min(1.0, progress) ** 2


def _rarity_by_template(template_table: Array) -> Array:
    """Return, by template number, how specific that template's features are to one word, from 0 to 1."""
    rarity = np.full(templates.NO_TEMPLATE + 1, _RARITY_WITHOUT_WORD)
    rarity[templates.NO_TEMPLATE] = 1
    for row in template_table.tolist():
        views = templates.views_in(row)
        if (templates.WORD, 0) in views or (templates.LOWER, 0) in views:
            rarity[row[templates.NUMBER_AT]] = 1 if len(views) == 1 else _RARITY_WITH_NEIGHBOUR
    return rarity


def _rarity_of(sorted_keys: Array, weights: FeatureWeights, template_table: Array) -> Array:
    """Rate each feature from 0 to 1, where 1 means that few other tokens are likely to have it.

    A feature is rare if its template looks at the whole word, and if training has left its weights small.
    """
    feature_of_weight = np.repeat(np.searchsorted(sorted_keys, weights.keys), weights.counts)
    sizes = np.bincount(feature_of_weight, np.abs(weights.weights), len(sorted_keys))
    template_numbers = sorted_keys >> np.uint64(templates.HASH_BITS)
    return _rarity_by_template(template_table)[template_numbers] / (1 + sizes / _COMMON_SIZE) ** 2


def _changes_by_rarity(data: TrainingSet, rarity: Array) -> Array:
    """Return what one update adds to the weight of each feature in ``data.features``.

    Each token's update is shared out among its features in proportion to their ``rarity``, from 0 to 1, so
    that a correction changes few other words. The shares are scaled so that every update gains the true tag
    the same lead, ``_GAP_PER_UPDATE``. The features of the word vectors get no share.
    """
    count = data.starts[-1]  # the features of the word vectors come after these
    values = data.values[:count] if len(data.values) else 1.0
    token_of_feature = np.repeat(np.arange(len(data.true_tags)), np.diff(data.starts))
    shares = rarity[:count] * values
    # How far these shares would narrow each token's gap: the true tag gains, and the predicted one loses.
    gaps = 2 * np.bincount(token_of_feature, shares * values)
    changes = np.zeros(len(rarity), np.float32)
    changes[:count] = _GAP_PER_UPDATE * shares / np.maximum(gaps, 1e-6)[token_of_feature]
    return changes


def learn_corrections(
    learner: SequenceLearner, data: TrainingSet, allowed: Array, template_table: Array
) -> None:
    """Change the weights of rare features until the learner's averaged weights tag ``data`` rightly.

    A trial learner starts from the averaged weights and trains on ``data`` for a limited number of passes.
    Its changes are then added to ``learner``. ``allowed`` is True for each transition that may be predicted.
    """
    distinct_keys, position_in_distinct = np.unique(data.features, return_inverse=True)
    weights, transitions = learner.averaged(distinct_keys)
    rarity = _rarity_of(distinct_keys, weights, template_table)[position_in_distinct]
    # With a rate of 0, the transitions stay as they are.
    settings = UpdateSettings(cost=_MARGIN, dropout=0, rate=0.0, changes=_changes_by_rarity(data, rarity))

    trial = SequenceLearner(weights, transitions, np.zeros(transitions.shape), steps=_LATE_STEP)
    data = trial.numbered(data)
    order = np.arange(data.sentence_count, dtype=np.uint32)
    for _ in range(_MOST_ROUNDS):
        mistakes = trial.learn(data, order, allowed, seed=0, settings=settings)
        if not mistakes:
            break
        trial.learn(data, np.tile(order, _PASSES_PER_ROUND), allowed, seed=0, settings=settings)

    learned = trial.latest_weights()
    changes = np.asarray(learned.totals) / _LATE_STEP
    learner.add(replace(learned, weights=changes).where(changes != 0))
