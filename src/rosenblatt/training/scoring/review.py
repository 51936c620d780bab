"""All that ``evaluate`` finds in one pass over some files: scores, groups, an older model's scores, drift."""

from collections.abc import Iterable
from typing import NamedTuple

from rosenblatt.formats.table import Options
from rosenblatt.messages import Facts, Message, Refusal
from rosenblatt.model.layout import AnyChunk, Opened
from rosenblatt.model.model import Model
from rosenblatt.training.scoring.drift import Drift
from rosenblatt.training.scoring.evaluation import Evaluation
from rosenblatt.training.scoring.file_scorer import FileScorer, Scorer, score_file
from rosenblatt.training.scoring.groups import Groups
from rosenblatt.training.scoring.versus import Versus


class Questions(NamedTuple):
    """The flags of ``evaluate`` that need labels."""

    label: str | int | None = None
    weight: str | int | None = None
    by: str | int | None = None
    against: Model | None = None


class _Unlabelled:
    """Shows the rows to ``drift`` for as long as the scorer has found no label."""

    def __init__(self, scorer: FileScorer, drift: Drift) -> None:
        self._scorer = scorer
        self._drift = drift

    def begin(self, data: Opened) -> None:
        pass

    def score(self, chunk: AnyChunk) -> None:
        for _, encoded in () if self._scorer.rows else self._scorer.model.encoded([chunk]):
            self._drift.see(encoded)


def _lacks_labels(scorer: FileScorer, data: Opened) -> bool:
    scorer.begin(data)
    try:
        scorer.label_column()
    except Refusal:
        return True
    return False


def review(
    model: Model, files: Iterable[Opened], questions: Questions, options: Options
) -> tuple[Facts, Evaluation | None]:
    """Return the facts, and the evaluation. Rows with no labels have none, and get the drift alone."""
    drift = Drift()
    groups = None if questions.by is None else Groups(model, questions.by)
    scorer = FileScorer(model, questions.label, questions.weight, [lambda judged: drift.see(judged.encoded)])
    scorers: list[Scorer] = [scorer]
    if groups:
        scorer.onlookers.append(groups.see)
    if versus := Versus(questions.against, scorer, options) if questions.against else None:
        scorers.append(versus)
    may_lack_labels = model.profile is not None and questions == Questions()
    for data in files:
        if may_lack_labels and not scorer.rows and _lacks_labels(scorer, data):
            data.notes.warn("no_label_column", data.place, "--label")
            score_file(data, [_Unlabelled(scorer, drift)])
        else:
            score_file(data, [*scorers, _Unlabelled(scorer, drift)] if may_lack_labels else scorers)
    if drift.rows and not scorer.rows:
        return {"rows": drift.rows, "drift": drift.summary(model)}, None
    evaluation = scorer.result()
    facts = evaluation.summary() | {
        "scored_on": Message("on_rows", rows=scorer.rows),
        "drift": drift.summary(model),
    }
    if groups:
        facts |= groups.summary()
    if versus:
        facts["against"] = versus.summary()
    return facts, evaluation
