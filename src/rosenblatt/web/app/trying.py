"""Trying one row in a form."""

from dataclasses import asdict

from rosenblatt.formats.notes import Notes
from rosenblatt.model import description
from rosenblatt.model.model import Model
from rosenblatt.model.reasons import reasons
from rosenblatt.web.fields import fields_of
from rosenblatt.web.sent_rows import TableRows, check_readable
from rosenblatt.wording.words import Words

_REASONS = 6


def can_explain(model: Model) -> bool:
    return model.learner.form != "support vectors"


def form_for(model: Model) -> list[dict]:
    """Return the model's fields, those that matter most first."""
    ranked = [name for effect in description.effects(model)["effects"] for name in effect["columns"]]
    rank = {name: n for n, name in enumerate(dict.fromkeys(ranked))}
    return [asdict(field) for field in sorted(fields_of(model), key=lambda field: rank.get(field.name, 0))]


def try_row(model: Model, row: object, say: Words) -> dict:
    """Return ``predict``'s answer for a row, with more of its reasons than a file has room for."""
    rows = TableRows(model)
    notes = Notes()
    ((chunk, encoded),) = model.encoded(rows.opened([rows.checked(row, 1, False)], notes).chunks)
    check_readable(notes)
    verdicts = model.judge(encoded)
    found = reasons(model, chunk, encoded, verdicts.predicted, _REASONS)[0] if can_explain(model) else []
    factor = model.task.unit.factor
    return {
        "answer": {name: column[0].as_py() for name, column in model.task.columns(verdicts, 1).items()},
        "reasons": [(one.column, one.value, factor * one.contribution) for one in found if one.contribution],
        "remarks": {
            note.place.column: say(f"app_cell_{note.kind}")
            for note in notes
            if note.place and note.kind in ("far_values", "unseen_categories", "gaps_filled")
        },
    }
