"""A sheet's outline: what ``check`` must know of a whole sheet, beyond the files of its tables.

It goes to the students, so it holds the problems' given numbers and no answer.
"""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from rosenblatt.course.conventions import RuleOptions
from rosenblatt.course.exercises.drawing import CONCEPTS, MOST_EPOCHS, Sheet
from rosenblatt.course.exercises.kinds import ALL_KINDS
from rosenblatt.course.runs import neuron_setup
from rosenblatt.course.runs.neuron_run import NeuronSetup, setup_of
from rosenblatt.messages import Refusal

_ID_DIGITS = 12


class Outline(NamedTuple):
    """What ``check`` needs to mark a whole exercise sheet: which problems it has, and their given numbers."""

    id: str  # the same for two sheets just if their problems are
    kinds: Sequence[str]
    concepts: Sequence[str]
    setups: dict[str, NeuronSetup]  # of the problems that have no table of steps, by kind


def _as_json(setup: NeuronSetup) -> dict[str, Any]:
    """Return the rows of a plain perceptron's run, and the keywords of ``trace`` that repeat it."""
    keywords = {
        "weights": list(map(str, setup.weights)),
        "bias": str(setup.bias),
        "update": setup.rule.update,
        "tie": setup.rule.tie,
        "epochs": setup.epochs,
    }
    return {"X": [list(map(str, x)) for x in setup.X], "y": setup.y, "rule": keywords}


def _id_of(sheet: Sheet, kinds: Sequence[str]) -> str:
    """Return a hash of a sheet's given numbers and rule, to match handed-in answers with their sheet.

    It does not depend on the language in which the sheet is written.
    """
    runs = [sheet.scored, sheet.threshold, sheet.single_update, sheet.separability, sheet.full_run]
    rows = [setup_of(run).X for run in sheet.runs.values()] + [setup.X for setup in sheet.networks.values()]
    givens = [sheet.number, kinds, sheet.keywords, rows, [_as_json(setup_of(run)) for run in runs]]
    return hashlib.sha256(json.dumps(givens, default=str).encode()).hexdigest()[:_ID_DIGITS]


def outline_of(sheet: Sheet, kinds: Sequence[str]) -> Outline:
    """Return the outline of a sheet that has problems of the given kinds."""
    runs = {
        "score": sheet.scored,
        "labels": sheet.threshold,
        "update": sheet.single_update,
        "separable": sheet.separability,
    }
    setups = {kind: setup_of(run) for kind, run in runs.items() if kind in kinds}
    return Outline(_id_of(sheet, kinds), kinds, sheet.concepts, setups)


def as_text(outline: Outline) -> str:
    """Return an outline as the text of its JSON file."""
    setups = {kind: _as_json(setup) for kind, setup in outline.setups.items()}
    return json.dumps(outline._asdict() | {"setups": setups}) + "\n"


def read(path: Path) -> Outline:
    """Return the outline in a JSON file. Refuse a damaged one."""
    try:
        outline = Outline(**json.loads(path.read_bytes()))
        stored: dict[str, Any] = outline.setups
        setups = {
            kind: neuron_setup.set_up(run["X"], run["y"], RuleOptions(**run["rule"], max_iter=MOST_EPOCHS))
            for kind, run in stored.items()
        }
        is_known = set(outline.kinds) <= set(ALL_KINDS) and set(outline.concepts) <= set(CONCEPTS)
    except (ValueError, TypeError, KeyError, AttributeError):
        is_known = False
    if not is_known:
        raise Refusal("damaged_outline", file=str(path))
    return outline._replace(setups=setups)
