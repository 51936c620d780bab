"""The sentence in a report that says what one column does to the predicted probability or amount."""

import numpy as np

from rosenblatt.display.document import amount
from rosenblatt.engine.rows import Array, Rows
from rosenblatt.engine.scoring import Scored
from rosenblatt.model.effects import Effect
from rosenblatt.model.layout import Encoded
from rosenblatt.model.model import Model
from rosenblatt.reports.column_values import (
    category_name,
    category_shares,
    commonest_categories,
    curve_points,
    effect_of_categories,
    effect_of_gap,
    effect_of_values,
    most_moved_outputs,
)
from rosenblatt.reports.curve_shape import shape_of
from rosenblatt.tables.display import value_texts
from rosenblatt.tables.timeline import Timeline
from rosenblatt.wording.words import Words

NOTABLE_SHARE = 0.15  # of the strongest column's mean effect. A smaller effect is not worth a remark
_MOST_CATEGORIES = 16  # as many as a figure shows
_COMMON_SHARE = 0.02  # a rarer category's effect is mostly chance


class ColumnStory:
    """Writes the sentence on each column, such as "The chance of 'yes' rises with the value ...".

    The figures are partial dependences: every row of a sample gets each value of the column in turn, and the
    model's answers are averaged. With many classes, the sentence only names the classes that values favour.
    """

    def __init__(self, model: Model, sample: Encoded, values: Array, strongest: float, say: Words) -> None:
        """Score the ``sample``, over whose rows the answers will be averaged.

        ``values`` has the typed columns of a larger sample, as (columns, rows), which tell what values are
        common. ``strongest`` is the mean effect of the column that matters most, in the task's unit.
        """
        assert sample.typed
        self._task = model.task
        self._say = say
        self._all_values = values
        self._least_notable = NOTABLE_SHARE * strongest / model.task.unit.factor  # as a score
        self._sample_values = sample.typed.values
        self._sample_scores = model.score(Rows(sample.X)).scores
        self._gives_probability = model.task.unit.name == "log-odds"

    def _subject(self) -> str:
        """Return the words for what a sentence's figures measure, such as "the chance of 'yes'"."""
        unit = self._task.unit.name.replace("-", "_")
        return self._say(f"subject_{unit}", self._task.output_names[0])

    def _text(self, answer: float) -> str:
        """Return a mean answer as text: an amount, or a percentage with a decimal only near 0 or 100."""
        if not self._gives_probability:
            return amount(answer)
        if 0.03 < answer < 0.97:
            return f"{answer:.0%}"
        return f"{answer:.1%}"

    def _mean_answer(self, scores: Array) -> float:
        """Return the mean prediction for these scores: an amount, or the positive class's probability.

        For a classifier without probabilities it is the mean score.
        """
        task = self._task
        if task.estimator_kind == "regressor":
            return float(task.predicted(scores, False).mean())
        if not self._gives_probability:
            return float(task.sign * scores.mean())
        probabilities = task.decide(Scored(scores, task.predicted(scores, False))).probabilities
        assert probabilities is not None
        return float(probabilities[:, task.targets_of(task.output_names)].mean())

    def _mean_answers(self, effect: Effect, replacements: Array) -> Array:
        """Return a column's partial dependence: the sample's mean prediction at each of several values.

        ``effect`` gives what the column adds to each row's score. That is taken out, and each of the
        ``replacements``, which is what one value would add, is put in for all rows.
        """
        values = self._sample_values[effect.positions]
        own_effects = effect.at(values)
        if effect.term.column.kind == "date":  # only the trend is replaced: a row keeps its month and weekday
            own_effects = np.where(np.isnan(values.T), own_effects, effect_of_values(effect, values[0]))
        other_scores = self._sample_scores - own_effects
        return np.array([self._mean_answer(other_scores + replacement) for replacement in replacements])

    def _is_negligible(self, effects: Array) -> bool:
        """Return True if effects of shape (values, outputs) differ too little between values for a remark."""
        return np.ptp(effects, axis=0).max() < self._least_notable

    def _classes_favoured(self, sentence: str, names: list[str], effects: Array, outputs: list[int]) -> str:
        """Return a sentence that names the column's value that most favours each class, or "" if none does.

        ``effects`` has the shape (values, outputs), and ``names`` has each value as text. A class is named
        only at a value at which no other of the ``outputs`` gains more.
        """
        leaders = np.array(outputs)[effects[:, outputs].argmax(axis=1)]
        peaks = []
        for output in outputs:
            gains = np.where(leaders == output, effects[:, output], -np.inf)
            if gains.max() >= self._least_notable:
                peaks.append((int(gains.argmax()), self._task.output_names[output]))
        parts = [self._say(sentence, names[point], name) for point, name in sorted(peaks)]
        return self._say("story_points", parts) if parts else ""

    def _of_category(self, effect: Effect) -> str:
        """Return the sentence on a column of categories, which contrasts the common ones at either end."""
        shares = category_shares(effect)
        drawn = commonest_categories(shares, _MOST_CATEGORIES)
        common_count = np.count_nonzero(shares[drawn] >= _COMMON_SHARE)
        categories = drawn[: max(2, common_count)]
        effects = effect_of_categories(effect, categories)
        names = [category_name(effect.term.column, number, self._say) for number in categories.tolist()]
        if self._task.outputs > 1:
            outputs = most_moved_outputs(effects * shares[categories, None])
            return self._classes_favoured("points_if", names, effects, outputs)

        answers = self._mean_answers(effect, effects)
        high = self._text(answers.max())
        low = self._text(answers.min())
        if high == low or self._is_negligible(effects):
            is_level = len(drawn) == len(categories) or self._is_negligible(
                effect_of_categories(effect, drawn)
            )
            sentence = "story_level" if is_level else "story_only_rare"
            return self._say(sentence, self._subject(), self._text(answers.mean()))
        return self._say(
            "story_category", self._subject(), high, low, names[answers.argmax()], names[answers.argmin()]
        )

    def _of_curve(self, effect: Effect, names: list[str], effects: Array, gap_text: str | None) -> str:
        """Return the sentence on a curve of one output, given its points' values as text and their effects.

        ``gap_text`` is the answer for an empty cell, if the column has any.
        """
        say = self._say
        is_date = effect.term.column.kind == "date"
        answers = self._mean_answers(effect, effects)
        # Few rows lie at a curve's very ends, so it may span twice as much as categories may.
        is_level = self._is_negligible(effects / 2)
        if is_level and isinstance(effect.term, Timeline):  # beside the sizes of shops, any trend is faint
            own_size = np.abs(effect.at(self._sample_values[effect.positions])).mean()
            is_level = np.ptp(effects) / 2 < NOTABLE_SHARE * own_size
        if is_level or self._text(answers.max()) == self._text(answers.min()):
            if is_date:  # its month or weekday may still matter
                return say("story_no_trend", self._subject())
            sentence = "story_only_gap" if gap_text else "story_level"
            return say(sentence, self._subject(), self._text(answers.mean()), gap_text)
        shape = shape_of(self._task.sign * effects[:, 0])
        points = [say("curve_point", self._text(answers[point]), names[point]) for point in shape.points]
        along = say("along_time" if is_date else "along_values")
        story = say(f"story_{shape.name}", self._subject(), *points, along=along)
        if gap_text:
            story += " " + say("story_gap", gap_text)
        return story

    def _of_number(self, effect: Effect) -> str:
        """Return the sentence on a number or a date, which speaks of the points that its figure draws."""
        cells = self._all_values[effect.positions[0]]
        values = cells[~np.isnan(cells)]
        if not len(values):
            return ""
        xs = curve_points(effect, values)
        names = [value_texts(effect.term.column, [x])[0] for x in xs.tolist()]
        effects = effect_of_values(effect, xs)
        if self._task.outputs > 1:
            return self._classes_favoured(
                "points_near", names, effects, most_moved_outputs(effect.at(cells[None]))
            )
        gap_text = None
        if len(values) < len(cells):
            (gap_answer,) = self._mean_answers(effect, effect_of_gap(effect))
            gap_text = self._text(gap_answer)
        story = self._of_curve(effect, names, effects, gap_text)
        if isinstance(effect.term, Timeline) and effect.term.seasons:
            seasons = [self._say(f"season_{name}") for name in effect.term.seasons]
            story += " " + self._say("story_seasons", seasons)
        return story

    def of(self, effect: Effect) -> str:
        """Return the sentence on the effect of one column, or "" if there is nothing to say."""
        if effect.term.column.kind == "category":
            return self._of_category(effect)
        return self._of_number(effect)
