"""Opening a project's models, and telling what should make a user doubt one."""

import re
from functools import lru_cache
from pathlib import Path

from rosenblatt.api.persistence import predictor_from
from rosenblatt.messages import Refusal
from rosenblatt.model.model import Model
from rosenblatt.tables.text import TextColumn
from rosenblatt.web.app.records import Trained
from rosenblatt.web.app.workspace import Project
from rosenblatt.wording.words import Words

_LEAK = re.compile(r"\b(it is|they are) a leak\b")  # a model file keeps its notes only as English text


@lru_cache(4)
def read_model(path: Path) -> Model:
    """Return the model in a file, and refuse one that is not of a table or needs a pretrained encoder."""
    model = predictor_from(path)
    if model.layout.schema is None:
        raise Refusal("model_is_not_of_table", file=path.name)
    # Such a model names its encoder's folder, and no client may make the app open a path.
    if any(isinstance(column, TextColumn) and column.encoder for column in model.schema.columns):
        raise Refusal("model_has_encoder", file=path.name)
    return model


def model_of(project: Project, trained: Trained) -> Model:
    """Return the model behind one of a project's records."""
    return read_model(project.folder / trained.model)


def trained_of(project: Project) -> tuple[Trained, Model]:
    """Return the record of the model that a project uses, and the model. Refuse a project that has none."""
    trained = project.record.trained
    if trained is None:
        raise Refusal("project_has_no_model")
    return trained, model_of(project, trained)


def _leak_notes(model: Model) -> list[str]:
    return [note for note in model.notes or () if _LEAK.search(note)]


def may_leak(model: Model) -> bool:
    """Return whether training found a column that may give the label away."""
    return bool(_leak_notes(model))


def warnings_of(trained: Trained, model: Model, say: Words) -> list[str]:
    """Return the warnings that the page shows wherever a model is used, as sentences.

    They are those of its training, such as of a leak, and one more if it did no better than guessing.
    """
    if trained.warnings is None:
        warnings = _leak_notes(model)
    else:
        warnings = [warning[say.lang] for warning in trained.warnings]
    if model.training_score and model.training_score.no_better_than_guessing:
        warnings.append(say("app_not_shown_to_work"))
    return warnings


def main_scores(model: Model) -> dict[str, float]:
    """Return a model's test metrics and the number of test "rows", or {} if it had no held-out test."""
    score = model.training_score
    if score is None or score.on_training_rows:
        return {}
    return {**score.figures, "rows": score.rows}
