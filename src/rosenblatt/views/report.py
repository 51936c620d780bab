"""The pages that ``--report`` writes.

Each opens with what a reader must know, and says what it cuts short.
"""

import os
from collections.abc import Iterable
from typing import Any

from rosenblatt.formats.notes import Note
from rosenblatt.model import description
from rosenblatt.model.model import Model
from rosenblatt.training.job import Outcome
from rosenblatt.training.metrics import Tally
from rosenblatt.views import charts, pages, results
from rosenblatt.views.document import (
    Cards,
    Document,
    Foldout,
    Grid,
    Lines,
    Pictures,
    Title,
    Warnings,
    percent,
)
from rosenblatt.views.effect_charts import EffectCharts
from rosenblatt.views.words import Words

_MATRIX_CLASSES = 5  # more would not fit on a phone
_LEADING, _RANKED, _DRAWN, _DRAWN_PAIRS = 5, 15, 9, 3
_WEIGHTED_CLASSES = 100
_MISTAKE_CELLS, _CELL_CHARACTERS = 5, 48
_DRIFTED = 20


def _notes(notes: Iterable[Note], say: Words, warnings: bool) -> list[str]:
    """A report is passed on, so it names files but not their folders."""
    return [say.note(note.without_folder()) for note in notes if note.warning == warnings]


def _cards(facts: dict, say: Words) -> Cards:
    low, high = facts["accuracy_interval"]
    cards = [
        (say("accuracy"), percent(facts["accuracy"]), say("likely_between", low, high)),
        (say("majority_baseline"), percent(facts["baseline"]), say("always", facts["baseline_label"])),
    ]
    own = next((entry for entry in facts["classes"] if entry["label"] == facts["positive"]), None)
    if own and own["rows"]:
        cards.append((say("recall"), percent(own["recall"]), say("recall_means", own["label"], own["rows"])))
        cards.append((say("precision"), percent(own["precision"]), say("precision_means", own["label"])))
    else:
        cards.append((say("balanced_accuracy"), percent(facts["balanced_accuracy"]), say("balanced_means")))
    return Cards(cards)


def _opening(facts: dict, ranking: dict, notes: Iterable[Note], say: Words) -> Document:
    document: Document = [_cards(facts, say)]
    if warnings := _notes(notes, say, warnings=True):
        document.append(Warnings(warnings))
    if leading := [entry["columns"][0] for entry in ranking["effects"] if len(entry["columns"]) == 1]:
        document.append(say("matter_most", leading[:_LEADING]))
    return [*document, Lines(results.headline(facts, say))]


def _scores(facts: dict, tally: Tally, calibration: Any, say: Words) -> Document:
    pictures = [charts.precision_recall(tally, say)]
    if calibration:
        pictures.append(charts.calibration(tally, calibration, say))
    document = [
        Title(say("by_class")),
        *results.class_table(facts["classes"], say),
        *results.confusion(facts, say, _MATRIX_CLASSES),
        *results.cutoffs(facts, say),
        Pictures(pictures),
    ]
    if len(tally.labels.names) > charts.CURVE_CLASSES:
        document.append(say("curves_cut", charts.CURVE_CLASSES, len(tally.labels.names)))
    return document


def _shortened(cell: str) -> str:
    return cell if len(cell) <= _CELL_CHARACTERS else cell[:_CELL_CHARACTERS] + "…"


def _mistakes(tally: Tally, ranking: dict, say: Words) -> Document:
    wrong, lines = tally.rows - tally.right, []
    rank = {
        entry["columns"][0]: n for n, entry in enumerate(ranking["effects"]) if len(entry["columns"]) == 1
    }
    for mistake in tally.mistakes:
        where = say.place(mistake.place) if mistake.place else say("at_row", mistake.row + 1)
        cells = sorted(
            (pair for pair in mistake.cells or () if pair[1]), key=lambda pair: rank.get(pair[0], 1e9)
        )
        shown = "; ".join(f"{_shortened(name)}: {_shortened(cell)}" for name, cell in cells[:_MISTAKE_CELLS])
        names = (_shortened(tally.names[k]) for k in (mistake.truth, mistake.predicted))
        lines.append(f"{say('mistake', where, *names)} {shown}")
    if not wrong:
        return [Title(say("worst_mistakes")), say("no_mistakes")]
    return [
        Title(say("worst_mistakes")),
        say("mistakes_cut", len(lines), wrong, _MISTAKE_CELLS),
        Lines(lines),
    ]


def _effects(model: Model, values: Any, ranking: dict, say: Words) -> Document:
    if not ranking["effects"]:
        return []
    drawable = [effect for effect, _ in model.effects.ranked() if effect.term.column.kind != "text"]
    singles, pairs = ([own for own in drawable if len(own.positions) == count] for count in (1, 2))
    drawn = singles[:_DRAWN] + pairs[:_DRAWN_PAIRS]
    document = [Title(say("what_matters")), *results.effects(ranking, _RANKED, say)]
    if drawn:
        document.append(say("effects_drawn", len(drawn), len(drawable)))
        if len(model.labels.names) > 2:
            document.append(say("effects_of_many"))
        document.append(Pictures(list(map(EffectCharts(model, values, say).draw, drawn))))
    return document


def _weights(model: Model, facts: dict, say: Words) -> Document:
    """Only where they say more than the effects do: for sparse features and text."""
    if facts["columns"] and model.profile and all(column["kind"] != "text" for column in facts["columns"]):
        return []
    tables = description.weights(model, _RANKED)["weights"]
    if len(tables) <= 1:
        return [
            block
            for table in tables
            for block in (Title(say("strongest_weights")), *results.weights(table, say))
        ]
    document: Document = [Title(say("strongest_weights"))]
    document += [Foldout(table["label"], results.weights(table, say)) for table in tables[:_WEIGHTED_CLASSES]]
    if len(tables) > _WEIGHTED_CLASSES:
        document.append(say("weights_cut", _WEIGHTED_CLASSES, len(tables)))
    return document


def training_page(outcome: Outcome, facts: dict, notes: Iterable[Note], say: Words) -> str:
    model, tally, curve, ranking = (
        outcome.model,
        outcome.tally,
        outcome.curve,
        description.effects(outcome.model),
    )
    losses = curve.losses or [loss / facts["training_rows"] for loss in model.state.history]
    document = [
        *_opening(facts, ranking, notes, say),
        *_effects(model, outcome.values, ranking, say),
        *_weights(model, facts, say),
        *_scores(facts, tally, outcome.calibration, say),
        *_mistakes(tally, ranking, say),
        Title(say("what_was_read")),
        Lines([*results.training(facts, say), *_notes(notes, say, warnings=False)]),
        Pictures([charts.learning(losses, curve.errors, model.learner.counts_updates, say)]),
    ]
    return pages.render(document, say("model_of", os.path.basename(outcome.name.rstrip("/"))), say.lang)


def _drift(entries: list[dict] | None, say: Words) -> Document:
    if entries is None:
        return [say("drift_unknown")]
    shown = entries[:_DRIFTED]
    rows = [[entry["column"], percent(entry["distance"]), say.message(entry["change"])] for entry in shown]
    header = [say("head_column"), say("head_distance"), say("head_change")]
    drifted = [n for n, entry in enumerate(shown) if entry["drifted"]]
    text = say("drift_line", sum(entry["drifted"] for entry in entries), len(entries), len(shown))
    return [
        text,
        Grid(header, rows, (0, 2), marked=drifted, shades={(n, 1): -shown[n]["distance"] for n in drifted}),
    ]


def evaluation_page(
    name: str, facts: dict, model: Model, tally: Tally, notes: Iterable[Note], say: Words
) -> str:
    ranking = description.effects(model)
    document = [
        *_opening(facts, ranking, notes, say),
        Title(say("drift")),
        *_drift(facts["drift"], say),
        *_scores(facts, tally, model.calibration, say),
        *_mistakes(tally, ranking, say),
        Title(say("what_was_read")),
        Lines(_notes(notes, say, warnings=False)),
    ]
    return pages.render(document, say("model_on", os.path.basename(name.rstrip("/"))), say.lang)


def comparison_page(name: str, facts: dict, notes: Iterable[Note], say: Words) -> str:
    first, table, verdict, *rest = results.comparison(facts, say)
    document = [
        verdict,
        first,
        Pictures([charts.comparison(facts, say)]),
        table,
        *rest,
        Title(say("what_was_read")),
    ]
    read = Lines([*_notes(notes, say, warnings=True), *_notes(notes, say, warnings=False)])
    return pages.render(
        [*document, read], say("compared_title", os.path.basename(name.rstrip("/"))), say.lang
    )
