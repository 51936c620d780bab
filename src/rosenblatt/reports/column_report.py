"""The part of a report that says which columns matter, and what each of them does."""

from functools import cached_property

import numpy as np

from rosenblatt.display.document import Bars, Document, Figures, Foldout, Grid, Lines, Title
from rosenblatt.model import description
from rosenblatt.model.effects import Effect
from rosenblatt.model.explanation import ByWeights
from rosenblatt.model.layout import Encoded
from rosenblatt.model.model import Model
from rosenblatt.model.network_explanation import ByLayers
from rosenblatt.reports import results
from rosenblatt.reports.column_story import ColumnStory
from rosenblatt.reports.effect_charts import EffectCharts, size_format
from rosenblatt.tables.phrases import telling_phrases
from rosenblatt.tables.schema import Typed
from rosenblatt.wording.words import Words

_DRIVERS, _NOTABLE_SHARE = 3, 0.15  # a driver has at least this share of the strongest column's effect
_RANKED = 15
_MOST_RANKED = 2_000
_DRAWN = 9
_MOST_DRAWN = 100
_DRAWN_PAIRS = 3
_MOST_DRAWN_PAIRS = 30
_PHRASES = 6
_OPEN_CLASSES = 8
_LISTED_CLASSES = 100
_SAMPLED_ROWS = 500


class ColumnReport:
    """``sample`` holds some training rows. Without it, columns are ranked but not drawn."""

    def __init__(self, model: Model, sample: Typed | None, colours: list[int], say: Words) -> None:
        self._model = model
        self._sample = sample
        self._colours = colours
        self._say = say
        self._ranking = description.effects(model)
        self._reach = max((entry["mean_effect"] for entry in self._ranking["effects"]), default=0.0)
        self._ranked_terms = [n for n, _ in model.explanation.importances()]

    @cached_property
    def column_ranks(self) -> dict[str, int]:
        """The place of each column among all, from 0 for the one that matters most."""
        singles = (entry["columns"][0] for entry in self._ranking["effects"] if len(entry["columns"]) == 1)
        return {name: n for n, name in enumerate(singles)}

    @cached_property
    def _encoded(self) -> Encoded:
        assert self._sample
        rows = len(self._sample.texts[0].text_of) if self._sample.texts else self._sample.values.shape[1]
        some = self._sample.take(np.arange(0, rows, 1 + rows // _SAMPLED_ROWS))
        return Encoded(self._model.schema.encode(some), some)

    @cached_property
    def _effects(self) -> dict[int, Effect]:
        """The effects that can be drawn, by their terms' positions, the strongest first."""
        explanation = self._model.explanation
        terms = [n for n in self._ranked_terms if self._sample and self._model.schema.terms[n].blocks()]
        singles, pairs = (
            [n for n in terms if len(self._model.schema.terms[n].names) == size] for size in (1, 2)
        )
        if terms and isinstance(explanation, ByWeights):
            return {
                n: explanation.effects.effects[n] for n in singles[:_MOST_DRAWN] + pairs[:_MOST_DRAWN_PAIRS]
            }
        if terms and isinstance(explanation, ByLayers):
            averages = explanation.average_effects(self._encoded, singles[:_MOST_DRAWN])
            return {n: averages.effects[n] for n in singles[:_MOST_DRAWN]}
        return {}

    @cached_property
    def _stories(self) -> dict[int, str]:
        if not (self._effects and self._sample):
            return {}
        story = ColumnStory(self._model, self._encoded, self._sample.values, self._reach, self._say)
        return {n: story.of(effect) for n, effect in self._effects.items() if len(effect.positions) == 1}

    @cached_property
    def _words(self) -> dict[int, dict[str, list[str]]]:
        """For each text's term, the phrases that speak most for each class, or for high and low amounts."""
        schema = self._model.layout.schema
        task = self._model.task
        found = {}
        if schema and self._model.explanation.has_weights:
            plane = self._model.explanation.linear_weights
            for n, term in enumerate(self._model.schema.terms):
                if term.blocks():
                    continue
                weights = task.sign * plane.weights[:_LISTED_CLASSES, self._model.schema.spans[n]]
                names = task.output_names
                if task.outputs == 1:
                    weights = np.vstack([weights, -weights])
                    others = set(task.spellings) - set(names)
                    names = [*names, *others] if others else [self._say("raise_it"), self._say("lower_it")]
                found[n] = dict(
                    zip(names, telling_phrases(term.column, weights[:, term.unnamed :], _PHRASES))
                )
        return found

    def _driver(self, n: int) -> str:
        term = self._model.schema.terms[n]
        say = self._say
        if len(term.names) == 2:
            return say("driver_pair", *term.names)
        if not term.blocks():
            examples = [(name, found[0]) for name, found in self._words.get(n, {}).items() if found]
            if not examples or not self._model.task.spellings:
                return say("driver_text", term.names[0])
            return f"{say('driver_text', term.names[0])} {say('word_example', *examples[len(examples) // 2])}"
        return say("driver", term.names[0], self._stories[n]) if self._stories.get(n) else term.names[0]

    def drivers(self) -> Document:
        """Return the opening's few sentences on the columns that matter most."""
        sizes = [entry["mean_effect"] for entry in self._ranking["effects"][:_DRIVERS]]
        leading = [n for n, size in zip(self._ranked_terms, sizes) if size > _NOTABLE_SHARE * sizes[0]]
        if not self._sample or not leading:
            names = [" & ".join(self._model.schema.terms[n].names) for n in leading]
            return [self._say("matter_most", names)] if names else []
        return [
            self._say("driven_by" if len(self._ranked_terms) > 1 else "driven_by_one"),
            Lines(list(map(self._driver, leading))),
        ]

    def _bars(self, entries: list[dict]) -> Bars:
        sizes = [entry["mean_effect"] for entry in entries]
        names = [" & ".join(entry["columns"]) for entry in entries]
        texts = [format(size, size_format(self._reach)) for size in sizes]
        return Bars(names, [size / (self._reach or 1) for size in sizes], texts)

    def _figures(self, count: int, opened: int, intro: str, more: str) -> Document:
        """Draw the terms of so many columns. All but the strongest are folded away."""
        terms = [n for n, effect in self._effects.items() if len(effect.positions) == count]
        if not (terms and self._sample):
            return []
        charts = EffectCharts(self._model, self._sample.values, self._reach, self._colours, self._say)
        first, others = (
            [figure for n in part for figure in charts.draw(self._effects[n], self._stories.get(n, ""))]
            for part in (terms[:opened], terms[opened:])
        )
        folded = [Foldout(self._say(more, len(terms) - opened), [Figures(others)])] if others else []
        return [intro, Figures(first), *folded]

    def _what_matters(self) -> Document:
        entries = self._ranking["effects"]
        say = self._say
        task = self._model.task
        if not entries or (len(entries) == 1 and not self._effects):
            return []
        subject = say("a_class") if task.outputs > 1 else task.output_names[0]
        unit = say(f"unit_is_{task.unit.name.replace('-', '_')}", subject)
        document: Document = [
            Title(say("what_matters")),
            f"{say('ranking_means')} {unit}",
            *([say("effects_of_network")] if isinstance(self._model.explanation, ByLayers) else []),
            self._bars(entries[:_RANKED]),
        ]
        if others := entries[_RANKED:_MOST_RANKED]:
            document.append(Foldout(say("weaker_ones", len(others)), [self._bars(others)]))
        intro = [say("effects_drawn"), *([say("effects_of_many")] if task.outputs > 1 else [])]
        document += self._figures(1, _DRAWN, " ".join(intro), "weaker_columns")
        document += self._figures(2, _DRAWN_PAIRS, say("pairs_drawn"), "weaker_pairs")
        drawable = sum(bool(term.blocks()) for term in self._model.schema.terms)
        if 0 < len(self._effects) < drawable:
            document.append(say("figures_cut", len(self._effects), drawable))
        return document

    def _phrases(self) -> Document:
        say = self._say
        header = [self._say("head_toward"), self._say("head_words")]
        document: Document = []
        for n, of_answer in self._words.items():
            if not any(of_answer.values()):
                continue
            rows = [[name, ", ".join(phrases) or "-"] for name, phrases in of_answer.items()]
            first, others = (
                Grid(header, part, (0, 1), wide=True) for part in (rows[:_OPEN_CLASSES], rows[_OPEN_CLASSES:])
            )
            document += [say("words_of", self._model.schema.terms[n].names[0]), first]
            if others.rows:
                document.append(Foldout(say("words_of_classes", len(others.rows)), [others]))
            if len(rows) < self._model.task.outputs:
                document.append(say("weights_cut", len(rows), self._model.task.outputs))
        return [Title(say("telling_words")), *document] if document else []

    def _weights(self) -> Document:
        """Only where no effects can be given: for sparse features, and for a model that kept no profile."""
        tables = [] if self._ranked_terms else description.weights(self._model, _RANKED)
        say = self._say
        document: Document = [Title(say("strongest_weights"))] if tables else []
        if len(tables) == 1:
            return [*document, *results.weights(tables[0], say)]
        document += [
            Foldout(table["label"], results.weights(table, say)) for table in tables[:_LISTED_CLASSES]
        ]
        if len(tables) > _LISTED_CLASSES:
            document.append(say("weights_cut", _LISTED_CLASSES, len(tables)))
        return document

    def sections(self) -> Document:
        return [*self._what_matters(), *self._phrases(), *self._weights()]
