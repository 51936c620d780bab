"""Finding mistyped amounts, such as 82700 for 827.00, of which one would spoil a model.

An amount is mistyped only if neither the other amounts nor its own row can account for it. The longer the
tail of the other rows' errors, the further out it must lie, so a real long tail is kept.
"""

from typing import cast

import numpy as np

from rosenblatt.engine.neurons.learners import USUAL_ALPHA, LinearNeuronLearner
from rosenblatt.engine.rows import Array, Rows
from rosenblatt.tables.columns import CategoryColumn, DateColumn
from rosenblatt.tables.schema import Schema, Typed
from rosenblatt.tasks.amount.task import Amount
from rosenblatt.training.choosing.link import linked_tasks
from rosenblatt.training.data.table_examples import Sample, TableExamples
from rosenblatt.training.timing.backtest import fitted

_FEWEST_AMOUNTS = 20  # other than 0. Fewer do not show how long the tail is
# There may be one mistyped amount in this many rows, and at most this many. More are a kind of row.
_ROWS_PER_SLIP = 100
_MOST_SLIPS = 5
_SUSPECT_GAP = 2.0  # a suspect lies this many times as far from the median as any other amount
_LEAST_FACTOR = 5.0  # between a mistyped amount and its prediction, and between its error and all others
_TAIL_ROWS = 20  # the largest errors, which show how long the tail is
_FALSE_ALARMS = 1e-3  # the chance that the largest error of a Pareto tail is taken for a slip
_SAMPLE_ROWS = 5_000
_RARE_SHARE = 0.05  # with more rows alone in their category, a category of one's own explains nothing


def _suspects(amounts: Array, most: int) -> Array:
    """Return the positions of up to ``most`` amounts that lie far further from the median than the rest.

    Zeros are ignored. An extreme amount that occurs twice, as the limit of an insurance policy would, is
    taken to be no typing error.
    """
    positions = np.flatnonzero(amounts)
    if len(positions) < _FEWEST_AMOUNTS:
        return positions[:0]
    distances = np.abs(amounts[positions] - np.median(amounts[positions]))
    furthest = np.argpartition(-distances, most)[: most + 1]
    furthest = furthest[np.argsort(-distances[furthest])]
    for count in range(most, 0, -1):
        suspects = positions[furthest[:count]]
        is_set_off = distances[furthest[count - 1]] > _SUSPECT_GAP * distances[furthest[count]] > 0
        if is_set_off and len(np.unique(amounts[suspects])) == count:
            return suspects
    return positions[:0]


def _rows_to_compare(amounts: Array, is_suspect: Array) -> Array:
    """Return a mask of the rows to judge suspected typos by: a random sample, and the largest amounts."""
    others = np.flatnonzero(~is_suspect)
    is_chosen = np.zeros(len(amounts), bool)
    is_chosen[np.random.RandomState(0).permutation(others)[:_SAMPLE_ROWS]] = True
    is_chosen[others[np.argsort(np.abs(amounts[others]))[-2 * _TAIL_ROWS :]]] = True
    return is_chosen


def _is_beyond_tail(error: float, others: Array) -> bool:
    """Return whether ``error`` is too large to be the next extreme in the distribution of ``others``.

    The largest of the other errors are modelled as a Pareto tail. There, the log ratio of the two largest
    values is exponentially distributed, with a mean that Hill's (1975) estimator gives. The test is cautious
    for lighter tails, whose ratios are smaller.
    """
    count = min(_TAIL_ROWS, len(others) // 3)
    tail = np.sort(others)[-count - 1 :]
    if not count or error <= _LEAST_FACTOR * tail[-1]:
        return False
    if not tail[0]:  # the other rows are predicted exactly
        return True
    mean_gap = np.log(tail[1:] / tail[0]).mean()
    allowed_gaps = count * (_FALSE_ALARMS ** (-1 / count) - 1)  # allows for the error of that mean
    return bool(np.log(error / tail[-1]) > allowed_gaps * mean_gap)


def _are_ordinary(schema: Schema, suspects: Typed, others: Typed) -> Array:
    """Return a mask of the suspect rows whose features are like those of the ``others``.

    An extreme number or an unseen category might be the true cause of an extreme amount.
    """
    is_ordinary = np.ones(suspects.values.shape[1], bool)
    for column, cells, usual in zip(schema.columns, suspects.values, others.values):
        usual = usual[~np.isnan(usual)]
        if not len(usual):
            continue
        if isinstance(column, CategoryColumn):
            _, counts = np.unique(usual, return_counts=True)
            if np.count_nonzero(counts == 1) < _RARE_SHARE * len(usual):
                is_ordinary &= np.isin(cells, usual)
        else:
            margin = np.ptp(usual) / 2
            is_ordinary &= ~((cells < usual.min() - margin) | (cells > usual.max() + margin))
    return is_ordinary


def _predictions(schema: Schema, task: Amount, others: Sample, suspects: Sample) -> tuple[Array, Array]:
    """Return out-of-sample predicted amounts for ``others`` and for ``suspects``, by ridge models.

    Each half of ``others`` trains a model that predicts the other half. The suspects get the mean of both
    scores.
    """
    neuron = LinearNeuronLearner(alpha=USUAL_ALPHA, random_state=0).lighter()
    halves = [np.arange(first, len(others.targets), 2) for first in range(2)]
    of_others = np.zeros((len(others.targets), 1))
    of_suspects = np.zeros((len(suspects.targets), 1))
    for trained, tested in (halves, halves[::-1]):
        model = fitted(schema, task, neuron, others.take(trained), alive=lambda: None)
        of_others[tested] = model.score(Rows(schema.encode(others.typed.take(tested)))).scores
        of_suspects += model.score(Rows(schema.encode(suspects.typed))).scores / 2
    return task.loss.inverse_link(of_others)[:, 0], task.loss.inverse_link(of_suspects)[:, 0]


def _mistyped(schema: Schema, tasks: list[Amount], others: Sample, suspects: Sample) -> dict[int, float]:
    """Decide which ``suspects`` have a mistyped amount, and return their predictions by their position.

    ``tasks`` has the regression under each possible link. A typo has ordinary features, is far from its
    prediction under every link, and has an error beyond the tail of the errors of the ``others``.
    """
    by_link = [_predictions(schema, task, others, suspects) for task in tasks]
    is_unexplained = _are_ordinary(schema, suspects.typed, others.typed)
    for _, predicted in by_link:
        ratios = predicted / suspects.targets
        is_unexplained &= (ratios < 1 / _LEAST_FACTOR) | (ratios > _LEAST_FACTOR)

    best = int(np.argmin([np.abs(of_others - others.targets).mean() for of_others, _ in by_link]))
    of_others, of_suspects = by_link[best]
    is_nonzero = others.targets != 0
    predicted = np.r_[of_suspects, of_others[is_nonzero]]
    errors = np.abs(np.r_[suspects.targets, others.targets[is_nonzero]] - predicted)
    if tasks[best].link.is_log:
        errors /= np.maximum(predicted, np.finfo(np.float32).tiny)
    worst_first = np.argsort(-errors)
    for count in range(len(of_suspects), 0, -1):
        worst = worst_first[:count]
        are_unexplained = np.isin(worst, np.flatnonzero(is_unexplained)).all()
        if are_unexplained and _is_beyond_tail(errors[worst[-1]], errors[worst_first[count:]]):
            return {n: float(of_suspects[n]) for n in sorted(worst.tolist())}
    return {}


def leave_out_mistyped(examples: TableExamples, schema: Schema) -> bool:
    """Remove the rows whose amount is mistyped, and name each in a note. Return whether there were any."""
    request = examples.request
    if not isinstance(examples.task, Amount) or request.settings.keep_outliers:
        return False
    most = int(np.clip(examples.count // _ROWS_PER_SLIP, 1, _MOST_SLIPS))
    if any(isinstance(column, DateColumn) for column in schema.columns):
        most = 1  # several peaks may be one holiday in several years
    is_suspect = np.zeros(examples.count, bool)
    is_suspect[_suspects(examples.targets, most)] = True
    if not is_suspect.any():
        return False

    with request.notes.muted():
        suspects = examples.sample(schema, is_suspect, examples.count, seed=0)
        others = examples.sample(schema, _rows_to_compare(examples.targets, is_suspect), examples.count, 0)
    tasks = linked_tasks(examples, examples.task.of_all(examples.targets[~is_suspect]))
    mistyped = _mistyped(schema, cast(list[Amount], tasks), others, suspects)
    for n, predicted in mistyped.items():
        chunk, row = examples.locate(int(suspects.positions[n]))
        place = chunk.table.where(chunk.lines[row])
        request.notes.warn("mistyped_amount", place, amount=float(suspects.targets[n]), predicted=predicted)
    if mistyped:
        examples.leave_out(suspects.positions[list(mistyped)])
    return bool(mistyped)
