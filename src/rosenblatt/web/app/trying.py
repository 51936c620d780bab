"""The page's step "Try a row": a form with a field for each column, and the model's answer for its values."""

from dataclasses import asdict

from rosenblatt.formats.notes import Notes
from rosenblatt.model import description
from rosenblatt.model.model import Model
from rosenblatt.model.reasons import reasons
from rosenblatt.web.fields import fields_of
from rosenblatt.web.sent_rows import TableRows, check_readable
from rosenblatt.wording.words import Words

_SHOWN_REASONS = 6
_NOTES_SHOWN_BESIDE_FIELDS = ("far_values", "unseen_categories", "gaps_filled")


def can_explain(model: Model) -> bool:
    """Return whether a model can give reasons for its answers, which a kernel perceptron cannot."""
    return model.learner.form != "support vectors"


def form_for(model: Model) -> list[dict]:
    """Return the form's fields as JSON, one for each of the model's columns, the most important first."""
    rank: dict[str, int] = {}
    for effect in description.effects(model)["effects"]:
        for name in effect["columns"]:
            rank.setdefault(name, len(rank))
    fields = sorted(fields_of(model), key=lambda field: rank.get(field.name, 0))
    return [asdict(field) for field in fields]


def _remarks_by_column(notes: Notes, say: Words) -> dict:
    """Return a short remark for each column whose cell was unusual, such as a category new to the model."""
    remarks = {}
    for note in notes:
        if note.place and note.kind in _NOTES_SHOWN_BESIDE_FIELDS:
            remarks[note.place.column] = say(f"app_cell_{note.kind}")
    return remarks


def try_row(model: Model, row: object, say: Words) -> dict:
    """Return the model's answer for one JSON row, with its strongest reasons and remarks on unusual cells."""
    notes = Notes()
    rows = TableRows(model)
    table = rows.opened([rows.checked(row, row_number=1, allow_missing=False)], notes)
    ((chunk, encoded),) = model.encoded(table.chunks)
    check_readable(notes)
    verdicts = model.judge(encoded)
    shown_reasons = []
    if can_explain(model):
        for reason in reasons(model, chunk, encoded, verdicts.predicted, _SHOWN_REASONS)[0]:
            if reason.contribution:
                shown_reasons.append((reason.column, reason.value, reason.contribution))
    return {
        "answer": {name: column[0].as_py() for name, column in model.task.columns(verdicts, 1).items()},
        "reasons": shown_reasons,
        "remarks": _remarks_by_column(notes, say),
    }
