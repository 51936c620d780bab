"""What a column does, in one sentence whose figures are chances or amounts."""

from typing import NamedTuple

import numpy as np

from rosenblatt.engine.rows import Array, Rows
from rosenblatt.engine.scoring import Scored
from rosenblatt.model.effects import Effect
from rosenblatt.model.layout import Encoded
from rosenblatt.model.model import Model
from rosenblatt.tables.columns import CategoryColumn, NumberColumn
from rosenblatt.tables.display import value_texts
from rosenblatt.tables.encoding import Kind
from rosenblatt.views.render.document import amount
from rosenblatt.wording.words import Words

_SCORES = 10_000  # over which the chances are averaged
_BANDS, _SMALLEST_BAND = 8, 0.01
_COMMON_SHARE, _CATEGORIES = 0.02, 30  # a rarer category's effect is mostly chance
_NOTABLE_SHARE = 0.15  # of the strongest column's mean effect
_WOBBLE = 0.15  # of a curve's rise, by which it may fall and still be said to rise


class Bands(NamedTuple):
    """A column's rows in a few groups."""

    names: list[str]
    of_row: Array  # -1 for a row that is in none


def number_bands(column: NumberColumn, values: Array, most: int, say: Words) -> Bands:
    """Return ranges that hold about equally many rows. A value that many share, as 0 may be, stands alone."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if not len(distinct):
        return Bands([], np.full(len(values), -1))
    is_common = (counts * most >= 1.5 * counts.sum()) | (len(distinct) <= most)
    others = np.where(is_common, 0, counts)
    wanted = np.clip(2 + most * others.sum() // counts.sum(), 1, max(most - is_common.sum(), 1))
    band = (np.cumsum(others) - others) * wanted // max(others.sum(), 1)
    is_first = np.r_[True, (np.diff(band) > 0) | is_common[1:] | is_common[:-1]]
    lows, highs = distinct[is_first], distinct[np.r_[is_first[1:], True]]
    texts = value_texts(column, [*lows.tolist(), *highs.tolist()])
    names = [
        low if low == high else say("from_to", low, high) for low, high in zip(texts, texts[len(lows) :])
    ]
    return Bands(names, np.where(np.isnan(values), -1, np.searchsorted(lows, values, "right") - 1))


def along(effect: Effect, xs: Array) -> Array:
    """Return a number's effect at these values, or a date's without its calendar."""
    of_gaps = sum(piece.centre for piece in effect.pieces if piece.block[0].kind == Kind.GAP)
    return effect.curve(xs) - of_gaps


def at_gap(effect: Effect) -> Array:
    return effect.at(np.full((1, 1), np.nan))


def category_name(column: CategoryColumn, number: int, say: Words) -> str:
    return column.spelling(number) if column.bits or column.values[number] else say("part_gap")


class ColumnStory:
    """Gives every row of a sample each value of a column in turn, and averages the model's answers."""

    def __init__(self, model: Model, sample: Encoded, values: Array, reach: float, say: Words) -> None:
        """``values`` are the typed columns of more rows, and ``reach`` is the strongest column's effect."""
        assert sample.typed
        self._task, self._say, self._all_values = model.task, say, values
        self._least = _NOTABLE_SHARE * reach / model.task.unit.factor
        some = slice(None, None, 1 + sample.X.shape[0] * model.task.outputs // _SCORES)
        self._values, self._scores = sample.typed.values[:, some], model.score(Rows(sample.X[some])).scores

    def _mean_answers(self, scores: Array) -> Array:
        task = self._task
        if task.unit.name != "log-odds":
            return task.sign * scores.mean(axis=0)
        chances = task.decide(Scored(scores, task.predicted(scores, False))).probabilities
        assert chances is not None
        return chances.mean(axis=0)[task.targets_of(task.output_names)]

    def _answers(self, effect: Effect, sizes: Array) -> tuple[Array, str]:
        """Return the mean answer under each of these effects for the output that moves most, and its name."""
        values = self._values[effect.positions]
        present = effect.at(values)
        if effect.term.column.kind == "date":  # each row keeps its month and its weekday
            present = np.where(np.isnan(values.T), present, along(effect, values[0]))
        answers = np.array([self._mean_answers(self._scores - present + size) for size in sizes])
        k = int(np.ptp(answers, axis=0).argmax())
        return answers[:, k], self._say(
            f"subject_{self._task.unit.name.replace('-', '_')}", self._task.output_names[k]
        )

    def _text(self, answer: float) -> str:
        if self._task.unit.name != "log-odds":
            return amount(answer)
        return format(answer, ".0%" if 0.03 < answer < 0.97 else ".1%")

    def _of_category(self, effect: Effect) -> str:
        shares = effect.pieces[0].means
        common = np.argsort(-shares, kind="stable")[: min(_CATEGORIES, np.count_nonzero(shares))]
        common = common[: max(2, int((shares[common] >= _COMMON_SHARE).sum()))]
        sizes = effect.at(common[None].astype(float))
        answers, subject = self._answers(effect, sizes)
        high, low = self._text(answers.max()), self._text(answers.min())
        if high == low or np.ptp(sizes, axis=0).max() < self._least:
            return self._say("story_level", subject, self._text(answers.mean()))
        names = (
            category_name(effect.term.column, int(common[n]), self._say)
            for n in (answers.argmax(), answers.argmin())
        )
        return self._say("story_category", subject, high, low, *names)

    def _of_number(self, effect: Effect) -> str:
        """A curve may be jagged, so the sentence is of its mean over ranges of the rows."""
        values, say = self._all_values[effect.positions[0]], self._say
        names, of_row = number_bands(effect.term.column, values, _BANDS, say)
        bands = [n for n in range(len(names)) if (of_row == n).sum() >= _SMALLEST_BAND * (of_row >= 0).sum()]
        if not bands:
            return ""
        sizes, has_gaps = along(effect, values), bool(np.isnan(values).any())
        means = [sizes[of_row == n].mean(axis=0) for n in bands]
        answers, subject = self._answers(effect, np.vstack([*means, at_gap(effect)] if has_gaps else means))
        of_gap, answers = self._text(answers[-1]), answers[: len(bands)]
        ends, kind = [0, -1], "story_rises" if answers[-1] > answers[0] else "story_falls"
        if np.ptp(answers) > (1 + _WOBBLE) * abs(answers[-1] - answers[0]):
            ends, kind = [int(answers.argmax()), int(answers.argmin())], "story_bends"
        first, second = (self._text(answers[n]) for n in ends)
        if first == second or np.ptp(means, axis=0).max() < self._least:
            return say(
                "story_only_gap" if has_gaps else "story_level", subject, self._text(answers.mean()), of_gap
            )
        story = say(kind, subject, first, second, *(names[bands[n]] for n in ends))
        return f"{story} {say('story_gap', of_gap)}" if has_gaps else story

    def of(self, effect: Effect) -> str:
        return self._of_category(effect) if effect.term.column.kind == "category" else self._of_number(effect)
