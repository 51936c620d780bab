"""The sections of an HTML report that say which columns matter, and what each of them does."""

from functools import cached_property

import numpy as np

from rosenblatt.display.document import (
    Bars,
    Document,
    Figure,
    Figures,
    Foldout,
    Grid,
    Lines,
    Title,
)
from rosenblatt.model import description
from rosenblatt.model.effects import Effect
from rosenblatt.model.explanation import ByWeights
from rosenblatt.model.layout import Encoded
from rosenblatt.model.model import Model
from rosenblatt.model.network_explanation import ByLayers
from rosenblatt.reports import results
from rosenblatt.reports.column_story import NOTABLE_SHARE, ColumnStory
from rosenblatt.reports.effect_charts import size_text
from rosenblatt.reports.time_charts import TimeCharts
from rosenblatt.tables.phrases import telling_phrases
from rosenblatt.tables.schema import Typed
from rosenblatt.wording.words import Words

_DRIVERS = 3  # the most columns that the report's opening names
_SMALL_PAIR = 0.02  # of the strongest term's mean effect. A weaker pair is not drawn
_PHRASES = 6  # listed for each class
_STORY_ROWS = 500  # the most rows over which the model's answers are averaged
# Of each list, the first entries are open to view. More are folded away, and the rest are left out.
_OPEN_BARS = 15
_MOST_BARS = 2_000
_OPEN_COLUMN_FIGURES = 9
_MOST_COLUMN_FIGURES = 100
_OPEN_PAIR_FIGURES = 3
_MOST_PAIR_FIGURES = 30
_OPEN_CLASSES = 8
_MOST_CLASSES = 100


class ColumnReport:
    """Ranks, draws and describes a model's terms, each of which is one column or a pair of columns.

    ``sample`` holds some training rows. Without it, terms are ranked but not drawn. ``colours`` has the
    number of each output's colour. A term is known here by its position in the model's schema.
    """

    def __init__(self, model: Model, sample: Typed | None, colours: list[int], say: Words) -> None:
        self._model = model
        self._sample = sample
        self._colours = colours
        self._say = say
        # These two lists are in step, the strongest term first. Each entry has "columns" and "mean_effect".
        self._ranking = description.effects(model)["effects"]
        self._ranked_terms = [position for position, _ in model.explanation.importances()]
        self._strongest = max((entry["mean_effect"] for entry in self._ranking), default=0.0)

    @cached_property
    def column_ranks(self) -> dict[str, int]:
        """Each column's place by importance, from 0 for the one that matters most."""
        names = [entry["columns"][0] for entry in self._ranking if len(entry["columns"]) == 1]
        return {name: rank for rank, name in enumerate(names)}

    def _is_text(self, position: int) -> bool:
        """Return True if the term at this position is a column of text, whose effect cannot be drawn."""
        return not self._model.schema.terms[position].blocks()

    @cached_property
    def _small_sample(self) -> Encoded:
        """Evenly spaced rows of the sample, with their features, few enough to be scored many times."""
        assert self._sample
        if self._sample.texts:
            rows = len(self._sample.texts[0].text_of)
        else:
            rows = self._sample.values.shape[1]
        typed = self._sample.take(np.arange(0, rows, 1 + rows // _STORY_ROWS))
        return Encoded(self._model.schema.encode(typed), typed)

    @cached_property
    def _small_pairs(self) -> set[int]:
        """The positions of the pairs that are too weak to be worth a figure."""
        return {
            position
            for position, entry in zip(self._ranked_terms, self._ranking)
            if len(entry["columns"]) == 2 and entry["mean_effect"] < _SMALL_PAIR * self._strongest
        }

    @cached_property
    def _charts(self) -> TimeCharts:
        assert self._sample
        return TimeCharts(self._model, self._sample.values, self._strongest, self._colours, self._say)

    @cached_property
    def _effects(self) -> dict[int, Effect]:
        """For each term that gets a figure, by its position, the function that gives what it adds to a score.

        Single columns come first and then pairs, each with the strongest first. For a network it is an
        average over sample rows, and pairs are left out.
        """
        drawable = [position for position in self._ranked_terms if not self._is_text(position)]
        if not (drawable and self._sample):
            return {}
        terms = self._model.schema.terms
        singles = [position for position in drawable if len(terms[position].names) == 1][
            :_MOST_COLUMN_FIGURES
        ]
        pairs = [position for position in drawable if len(terms[position].names) == 2]
        pairs = [position for position in pairs if position not in self._small_pairs][:_MOST_PAIR_FIGURES]
        explanation = self._model.explanation
        if isinstance(explanation, ByWeights):
            return {position: explanation.effects.effects[position] for position in singles + pairs}
        if isinstance(explanation, ByLayers):
            averages = explanation.average_effects(self._small_sample, singles)
            return {position: averages.effects[position] for position in singles}
        return {}

    @cached_property
    def _stories(self) -> dict[int, str]:
        """The sentence on what each drawn column or pair does, by its term's position."""
        if not (self._effects and self._sample):
            return {}
        story = ColumnStory(self._model, self._small_sample, self._sample.values, self._strongest, self._say)
        return {
            position: story.of(effect) if len(effect.positions) == 1 else self._charts.pair_sentence(effect)
            for position, effect in self._effects.items()
        }

    def _phrases_of(self, position: int) -> dict[str, list[str]]:
        """Return the phrases that most favour each class, or high and low amounts, in one text column.

        ``position`` is that of the column's term in the model's schema.
        """
        model = self._model
        task = model.task
        term = model.schema.terms[position]
        weights = (
            task.sign * model.explanation.linear_weights.weights[:_MOST_CLASSES, model.schema.spans[position]]
        )
        answers = task.output_names
        if task.outputs == 1:  # the one score speaks for one answer, and its opposite for the other
            weights = np.vstack([weights, -weights])
            other_classes = set(task.spellings) - set(answers)
            if other_classes:
                answers = [*answers, *other_classes]
            else:
                answers = [self._say("raise_it"), self._say("lower_it")]
        return dict(zip(answers, telling_phrases(term.column, weights[:, term.unnamed :], _PHRASES)))

    @cached_property
    def _phrases(self) -> dict[int, dict[str, list[str]]]:
        """For the position of each text's term, the phrases that speak most for each answer."""
        if not (self._model.layout.schema and self._model.explanation.has_weights):
            return {}
        positions = range(len(self._model.schema.terms))
        return {position: self._phrases_of(position) for position in positions if self._is_text(position)}

    def _text_driver(self, position: int) -> str:
        """Return the summary's line on an important text column, with an example phrase for one class."""
        line = self._say("driver_text", self._model.schema.terms[position].names[0])
        by_answer = self._phrases.get(position, {})
        examples = [(answer, phrases[0]) for answer, phrases in by_answer.items() if phrases]
        if examples and self._model.task.spellings:
            answer, phrase = examples[len(examples) // 2]
            line += " " + self._say("word_example", answer, phrase)
        return line

    def _driver(self, position: int) -> str:
        """Return the summary's line on an important column or pair: its name, and any sentence on it."""
        names = self._model.schema.terms[position].names
        if self._is_text(position):
            return self._text_driver(position)
        if self._stories.get(position):
            return self._say("driver", " & ".join(names), self._stories[position])
        if len(names) == 2:
            return self._say("driver_pair", *names)
        return names[0]

    def drivers(self) -> Document:
        """Return the few sentences in a report's opening on the columns that matter most."""
        leading = []
        for position, entry in zip(self._ranked_terms, self._ranking[:_DRIVERS]):
            if entry["mean_effect"] > NOTABLE_SHARE * self._strongest:
                leading.append(position)
        if not leading:
            return []
        if not self._sample:
            names = [" & ".join(self._model.schema.terms[position].names) for position in leading]
            return [self._say("matter_most", names)]
        intro = "driven_by" if len(self._ranked_terms) > 1 else "driven_by_one"
        return [self._say(intro), Lines([self._driver(position) for position in leading])]

    def _bars(self, entries: list[dict]) -> Bars:
        """Return a bar chart of the mean effects of some entries of the ranking, scaled to the strongest."""
        sizes = [entry["mean_effect"] for entry in entries]
        names = [" & ".join(entry["columns"]) for entry in entries]
        texts = [size_text(size, self._strongest, self._model.task.unit) for size in sizes]
        return Bars(names, [size / (self._strongest or 1) for size in sizes], texts)

    def _figures_of(self, positions: list[int]) -> Figures:
        """Return the figures of the terms at these positions, with each column's sentence as its caption."""
        figures: list[Figure] = []
        for position in positions:
            figures += self._charts.draw(self._effects[position], self._stories.get(position, ""))
        return Figures(figures)

    def _gallery(self, columns_in_term: int, open_count: int, intro: str, folded_sentence: str) -> Document:
        """Return ``intro`` and the figures of all single columns (1) or of all pairs (2).

        Those after the first ``open_count`` are folded away, under the sentence named ``folded_sentence``.
        """
        positions = [
            position for position, effect in self._effects.items() if len(effect.positions) == columns_in_term
        ]
        if not positions:
            return []
        document = [intro, self._figures_of(positions[:open_count])]
        weaker = positions[open_count:]
        if weaker:
            document.append(Foldout(self._say(folded_sentence, len(weaker)), [self._figures_of(weaker)]))
        return document

    def _ranking_blocks(self) -> Document:
        """Return the bar chart that ranks all terms by their mean effect, after the text that explains it."""
        say = self._say
        task = self._model.task
        subject = say("a_class") if task.outputs > 1 else task.output_names[0]
        unit = say(f"unit_is_{task.unit.name.replace('-', '_')}", subject)
        document: Document = [f"{say('ranking_means')} {unit}"]
        if isinstance(self._model.explanation, ByLayers):
            document.append(say("effects_of_network"))
        document.append(self._bars(self._ranking[:_OPEN_BARS]))
        weaker = self._ranking[_OPEN_BARS:_MOST_BARS]
        if weaker:
            document.append(Foldout(say("weaker_ones", len(weaker)), [self._bars(weaker)]))
        return document

    def _effects_section(self) -> Document:
        """Return the section that ranks the terms and draws their effects. A lone undrawn term gets none."""
        if len(self._ranking) <= 1 and not self._effects:
            return []
        say = self._say
        intro = say("effects_drawn", "× 1" if self._model.task.unit.is_factor else "0")
        if self._model.task.outputs > 1:
            intro += " " + say("effects_of_many")
        document = [Title(say("what_matters")), *self._ranking_blocks()]
        document += self._gallery(1, _OPEN_COLUMN_FIGURES, intro, "weaker_columns")
        document += self._gallery(2, _OPEN_PAIR_FIGURES, say("pairs_drawn"), "weaker_pairs")
        drawable = len([term for term in self._model.schema.terms if term.blocks()])
        if self._effects and self._small_pairs:
            document.append(say("small_pairs", len(self._small_pairs)))
        if 0 < len(self._effects) < drawable - len(self._small_pairs):
            document.append(say("figures_cut", len(self._effects), drawable))
        return document

    def _phrases_section(self) -> Document:
        """Return the section that lists, for each text column, the phrases that speak for each answer."""
        say = self._say
        header = [say("head_toward"), say("head_words")]
        document: Document = []
        for position, by_answer in self._phrases.items():
            if not any(by_answer.values()):
                continue
            rows = [[answer, ", ".join(phrases) or "-"] for answer, phrases in by_answer.items()]
            document.append(say("words_of", self._model.schema.terms[position].names[0]))
            document.append(Grid(header, rows[:_OPEN_CLASSES], left=(0, 1), wide=True))
            folded = rows[_OPEN_CLASSES:]
            if folded:
                grid = Grid(header, folded, left=(0, 1), wide=True)
                document.append(Foldout(say("words_of_classes", len(folded)), [grid]))
            if len(rows) < self._model.task.outputs:
                document.append(say("weights_cut", len(rows), self._model.task.outputs))
        if not document:
            return []
        return [Title(say("telling_words")), *document]

    def _weights_section(self) -> Document:
        """Return a section on the strongest weights, but only for a model whose terms cannot be ranked.

        That is a model of LIBSVM features, or one that kept no profile of its training rows.
        """
        if self._ranked_terms:
            return []
        outputs = description.weights(self._model, _OPEN_BARS)
        if not outputs:
            return []
        say = self._say
        document: Document = [Title(say("strongest_weights"))]
        if len(outputs) == 1:
            return [*document, *results.weights(outputs[0], say)]
        for output in outputs[:_MOST_CLASSES]:
            document.append(Foldout(output["label"], results.weights(output, say)))
        if len(outputs) > _MOST_CLASSES:
            document.append(say("weights_cut", _MOST_CLASSES, len(outputs)))
        return document

    def sections(self) -> Document:
        """Return the report's sections on the columns: their effects, telling phrases, or else weights."""
        return [*self._effects_section(), *self._phrases_section(), *self._weights_section()]
