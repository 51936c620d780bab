"""What a column does, in one sentence whose figures are chances or amounts."""

from typing import NamedTuple

import numpy as np

from rosenblatt.display.document import amount
from rosenblatt.engine.rows import Array, Rows
from rosenblatt.engine.scoring import Scored
from rosenblatt.model.effects import Effect
from rosenblatt.model.layout import Encoded
from rosenblatt.model.model import Model
from rosenblatt.tables.columns import CategoryColumn, NumberColumn
from rosenblatt.tables.display import value_texts
from rosenblatt.tables.encoding import Kind
from rosenblatt.wording.words import Words

_SHOWN_CLASSES = 4
_BANDS = 8
_SMALLEST_BAND = 0.01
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
    lows = distinct[is_first]
    highs = distinct[np.r_[is_first[1:], True]]
    ends = zip(value_texts(column, lows.tolist()), value_texts(column, highs.tolist()))
    names = [low if low == high else say("from_to", low, high) for low, high in ends]
    return Bands(names, np.where(np.isnan(values), -1, np.searchsorted(lows, values, "right") - 1))


def moved_most(effects: Array) -> list[int]:
    """Return the few outputs that one figure shows, given a column's effects as (rows, outputs)."""
    return sorted(np.argsort(-np.abs(effects).mean(axis=0), kind="stable")[:_SHOWN_CLASSES].tolist())


def along(effect: Effect, xs: Array) -> Array:
    """Return a number's effect at these values, or a date's without its calendar."""
    of_gaps = sum(piece.centre for piece in effect.pieces if piece.block[0].kind == Kind.GAP)
    return effect.curve(xs) - of_gaps


def at_gap(effect: Effect) -> Array:
    return effect.at(np.full((1, 1), np.nan))


def category_name(column: CategoryColumn, number: int, say: Words) -> str:
    return column.spelling(number) if column.bits or column.values[number] else say("part_gap")


class ColumnStory:
    """Gives every row of a sample each value of a column in turn, and averages the model's answers.

    With many classes, it only says which class each end of the column points to.
    """

    def __init__(self, model: Model, sample: Encoded, values: Array, reach: float, say: Words) -> None:
        """``values`` are the typed columns of more rows, and ``reach`` is the strongest column's effect."""
        assert sample.typed
        self._task = model.task
        self._say = say
        self._all_values = values
        self._least = _NOTABLE_SHARE * reach / model.task.unit.factor
        self._values = sample.typed.values
        self._scores = model.score(Rows(sample.X)).scores

    def _mean_answer(self, scores: Array) -> float:
        task = self._task
        if task.unit.name != "log-odds":
            return float(task.sign * scores.mean())
        chances = task.decide(Scored(scores, task.predicted(scores, False))).probabilities
        assert chances is not None
        return float(chances[:, task.targets_of(task.output_names)].mean())

    def _answers(self, effect: Effect, sizes: Array) -> tuple[Array, str]:
        """Return the mean answer under each of these effects, and what the answer is of."""
        values = self._values[effect.positions]
        task = self._task
        present = effect.at(values)
        if effect.term.column.kind == "date":  # each row keeps its month and its weekday
            present = np.where(np.isnan(values.T), present, along(effect, values[0]))
        answers = np.array([self._mean_answer(self._scores - present + size) for size in sizes])
        return answers, self._say(f"subject_{task.unit.name.replace('-', '_')}", task.output_names[0])

    def _pointing(self, effect: Effect, kind: str, names: list[str], sizes: Array) -> str:
        """Return a sentence on the classes that two values, with these effects, each speak for."""
        shown = moved_most(effect.at(self._all_values[effect.positions]))
        contrast = (sizes[0] - sizes[1])[shown]
        if np.ptp(contrast) < self._least:
            return ""
        classes = (self._task.output_names[shown[n]] for n in (contrast.argmax(), contrast.argmin()))
        return self._say(kind, *names, *classes)

    def _text(self, answer: float) -> str:
        if self._task.unit.name != "log-odds":
            return amount(answer)
        return format(answer, ".0%" if 0.03 < answer < 0.97 else ".1%")

    def _of_category(self, effect: Effect) -> str:
        shares = effect.pieces[0].means
        common = np.argsort(-shares, kind="stable")[: min(_CATEGORIES, np.count_nonzero(shares))]
        common = common[: max(2, int((shares[common] >= _COMMON_SHARE).sum()))]
        sizes = effect.at(common[None].astype(float))
        names = [category_name(effect.term.column, number, self._say) for number in common.tolist()]
        if self._task.outputs > 1:
            moved = sizes[:, np.ptp(sizes, axis=0).argmax()]
            ends = [int(moved.argmax()), int(moved.argmin())]
            return self._pointing(effect, "story_categories_point", [names[n] for n in ends], sizes[ends])
        answers, subject = self._answers(effect, sizes)
        high = self._text(answers.max())
        low = self._text(answers.min())
        if high == low or np.ptp(sizes, axis=0).max() < self._least:
            return self._say("story_level", subject, self._text(answers.mean()))
        return self._say(
            "story_category", subject, high, low, names[answers.argmax()], names[answers.argmin()]
        )

    def _of_number(self, effect: Effect) -> str:
        """A curve may be jagged, so the sentence is of its mean over ranges of the rows."""
        values = self._all_values[effect.positions[0]]
        say = self._say
        names, of_row = number_bands(effect.term.column, values, _BANDS, say)
        bands = [n for n in range(len(names)) if (of_row == n).sum() >= _SMALLEST_BAND * (of_row >= 0).sum()]
        if not bands:
            return ""
        sizes = along(effect, values)
        has_gaps = bool(np.isnan(values).any())
        means = [sizes[of_row == n].mean(axis=0) for n in bands]
        if self._task.outputs > 1:
            outer = [names[bands[0]], names[bands[-1]]]
            return self._pointing(effect, "story_values_point", outer, np.array([means[0], means[-1]]))
        answers, subject = self._answers(effect, np.vstack([*means, at_gap(effect)] if has_gaps else means))
        of_gap = self._text(answers[-1])
        answers = answers[: len(bands)]
        ends = [0, -1]
        kind = "story_rises" if answers[-1] > answers[0] else "story_falls"
        if np.ptp(answers) > (1 + _WOBBLE) * abs(answers[-1] - answers[0]):
            ends = [int(answers.argmax()), int(answers.argmin())]
            kind = "story_bends"
        first, second = (self._text(answers[n]) for n in ends)
        if first == second or np.ptp(means, axis=0).max() < self._least:
            return say(
                "story_only_gap" if has_gaps else "story_level", subject, self._text(answers.mean()), of_gap
            )
        story = say(kind, subject, first, second, *(names[bands[n]] for n in ends))
        return f"{story} {say('story_gap', of_gap)}" if has_gaps else story

    def of(self, effect: Effect) -> str:
        return self._of_category(effect) if effect.term.column.kind == "category" else self._of_number(effect)
