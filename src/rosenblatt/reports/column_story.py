"""The sentence in a report that says what one column does to the predicted probability or amount."""

import numpy as np

from rosenblatt.display.document import amount
from rosenblatt.engine.rows import Array, Rows
from rosenblatt.engine.scoring import Scored
from rosenblatt.model.effects import Effect
from rosenblatt.model.layout import Encoded
from rosenblatt.model.model import Model
from rosenblatt.reports.column_values import (
    NO_BAND,
    category_name,
    category_shares,
    commonest_categories,
    effect_of_categories,
    effect_of_gap,
    effect_of_values,
    most_moved_outputs,
    number_bands,
)
from rosenblatt.wording.words import Words

NOTABLE_SHARE = 0.15  # of the strongest column's mean effect. A smaller effect is not worth a remark
_BANDS = 8  # the ranges into which a number's values are divided
_SMALLEST_BAND = 0.01  # as a share of the rows
_MOST_CATEGORIES = 30
_COMMON_SHARE = 0.02  # a rarer category's effect is mostly chance
_WOBBLE = 0.15  # a curve is still said to rise if it dips by no more than this share of its rise


class ColumnStory:
    """Writes the sentence on each column, such as "The chance of 'yes' rises with the value ...".

    The figures are partial dependences: every row of a sample gets each value of the column in turn, and the
    model's answers are averaged. With many classes, the sentence only names the class that each end favours.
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
        """Return the mean amount or chance of the positive class for these scores, or else their mean."""
        task = self._task
        if task.estimator_kind == "regressor":
            return float(task.predicted(scores, False).mean())
        if not self._gives_probability:
            return float(task.sign * scores.mean())
        probabilities = task.decide(Scored(scores, task.predicted(scores, False))).probabilities
        assert probabilities is not None
        return float(probabilities[:, task.targets_of(task.output_names)].mean())

    def _mean_answers(self, effect: Effect, replacements: Array) -> Array:
        """Return the sample's mean answer with each of the ``replacements`` in place of the effect."""
        values = self._sample_values[effect.positions]
        own_effects = effect.at(values)
        if effect.term.column.kind == "date":  # only the trend is replaced: a row keeps its month and weekday
            own_effects = np.where(np.isnan(values.T), own_effects, effect_of_values(effect, values[0]))
        other_scores = self._sample_scores - own_effects
        return np.array([self._mean_answer(other_scores + replacement) for replacement in replacements])

    def _is_negligible(self, effects: Array) -> bool:
        """Return True if effects of shape (values, outputs) differ too little between values for a remark."""
        return np.ptp(effects, axis=0).max() < self._least_notable

    def _classes_favoured(self, effect: Effect, sentence: str, names: list[str], effects: Array) -> str:
        """Return the named sentence on which of many classes each of two values favours, or "" if hardly any.

        ``names`` has the two values as text, and ``effects`` their effects as (2, outputs).
        """
        outputs = most_moved_outputs(effect.at(self._all_values[effect.positions]))
        contrast = (effects[0] - effects[1])[outputs]
        if np.ptp(contrast) < self._least_notable:
            return ""
        of_first = self._task.output_names[outputs[contrast.argmax()]]
        of_second = self._task.output_names[outputs[contrast.argmin()]]
        return self._say(sentence, *names, of_first, of_second)

    def _of_category(self, effect: Effect) -> str:
        """Return the sentence on a column of categories, which contrasts the common ones at either end."""
        shares = category_shares(effect)
        categories = commonest_categories(shares, _MOST_CATEGORIES)
        common_count = np.count_nonzero(shares[categories] >= _COMMON_SHARE)
        categories = categories[: max(2, common_count)]
        effects = effect_of_categories(effect, categories)
        names = [category_name(effect.term.column, number, self._say) for number in categories.tolist()]
        if self._task.outputs > 1:
            on_most_moved = effects[:, np.ptp(effects, axis=0).argmax()]
            ends = [int(on_most_moved.argmax()), int(on_most_moved.argmin())]
            end_names = [names[end] for end in ends]
            return self._classes_favoured(effect, "story_categories_point", end_names, effects[ends])

        answers = self._mean_answers(effect, effects)
        high = self._text(answers.max())
        low = self._text(answers.min())
        if high == low or self._is_negligible(effects):
            return self._say("story_level", self._subject(), self._text(answers.mean()))
        return self._say(
            "story_category", self._subject(), high, low, names[answers.argmax()], names[answers.argmin()]
        )

    def _band_effects(self, effect: Effect, values: Array) -> tuple[list[str], Array]:
        """Return the names of a few ranges of a number's values, and each one's mean effect on each output.

        A curve may be jagged, so a sentence speaks of these means and not of single points.
        """
        bands = number_bands(effect.term.column, values, _BANDS, self._say)
        fewest_rows = _SMALLEST_BAND * np.count_nonzero(bands.of_row != NO_BAND)
        kept = [band for band in range(len(bands.names)) if (bands.of_row == band).sum() >= fewest_rows]
        if not kept:
            return [], np.zeros((0, self._task.outputs))
        row_effects = effect_of_values(effect, values)
        means = [row_effects[bands.of_row == band].mean(axis=0) for band in kept]
        return [bands.names[band] for band in kept], np.array(means)

    def _of_number(self, effect: Effect) -> str:
        """Return the sentence on a number or a date: whether the answer rises, falls or bends with it."""
        say = self._say
        values = self._all_values[effect.positions[0]]
        names, effects = self._band_effects(effect, values)
        if not names:
            return ""
        if self._task.outputs > 1:
            return self._classes_favoured(
                effect, "story_values_point", [names[0], names[-1]], effects[[0, -1]]
            )

        answers = self._mean_answers(effect, effects)
        sentence, first, second = _shape_of(answers)
        first_text = self._text(answers[first])
        second_text = self._text(answers[second])
        gap_text = None
        if np.isnan(values).any():
            (gap_answer,) = self._mean_answers(effect, effect_of_gap(effect))
            gap_text = self._text(gap_answer)
        if first_text == second_text or self._is_negligible(effects):
            sentence = "story_only_gap" if gap_text else "story_level"
            return say(sentence, self._subject(), self._text(answers.mean()), gap_text)
        story = say(sentence, self._subject(), first_text, second_text, names[first], names[second])
        if gap_text:
            story += " " + say("story_gap", gap_text)
        return story

    def of(self, effect: Effect) -> str:
        """Return the sentence on the effect of one column, or "" if there is nothing to say."""
        if effect.term.column.kind == "category":
            return self._of_category(effect)
        return self._of_number(effect)


def _shape_of(answers: Array) -> tuple[str, int, int]:
    """Return the sentence that suits a curve of answers, and the positions of the two answers to quote.

    Those are the first and the last of a curve that rises or falls, or else its highest and its lowest.
    """
    rise = answers[-1] - answers[0]
    if np.ptp(answers) > (1 + _WOBBLE) * abs(rise):
        return "story_bends", int(answers.argmax()), int(answers.argmin())
    if rise > 0:
        return "story_rises", 0, -1
    return "story_falls", 0, -1
