"""All that ``evaluate`` finds in one pass over some files: scores, groups, an older model's scores, drift."""

from collections.abc import Iterable
from typing import NamedTuple

from rosenblatt.formats.table import Options
from rosenblatt.messages import Facts, Message, Refusal
from rosenblatt.model.layout import AnyChunk, Opened
from rosenblatt.model.model import Model
from rosenblatt.options.groups import Columns
from rosenblatt.training.scoring.drift import Drift
from rosenblatt.training.scoring.evaluation import Evaluation
from rosenblatt.training.scoring.file_scorer import FileScorer, Scorer, score_file
from rosenblatt.training.scoring.groups import Groups
from rosenblatt.training.scoring.repeats import LearnedRows
from rosenblatt.training.scoring.versus import Versus


class Questions(NamedTuple):
    """The options of ``evaluate`` that need labelled rows. A column is given by its name or number."""

    label: Columns | None = None
    weight: str | int | None = None
    by: str | int | None = None  # the column whose groups are each scored
    against: Model | None = None  # an older model to compare with


class _DriftOfUnlabelled:
    """A ``Scorer`` that shows rows to ``drift`` for as long as ``scorer`` has found no labelled row."""

    def __init__(self, scorer: FileScorer, drift: Drift) -> None:
        self._scorer = scorer
        self._drift = drift

    def begin(self, data: Opened) -> None:
        pass

    def score(self, chunk: AnyChunk) -> None:
        if self._scorer.rows:
            return
        for _, encoded in self._scorer.model.encoded([chunk]):
            self._drift.see(encoded)


def _lacks_label_column(scorer: FileScorer, data: Opened) -> bool:
    """Return True if the scorer cannot find its model's column of labels in an opened file."""
    scorer.begin(data)
    try:
        scorer.label_columns()
    except Refusal:
        return True
    return False


def review(
    model: Model, files: Iterable[Opened], questions: Questions, options: Options
) -> tuple[Facts, Evaluation | None]:
    """Score a model on files, and return the facts that ``evaluate`` prints and the evaluation behind them.

    If no row has a label, the facts hold only the columns' drift, and the evaluation is None.
    """
    drift = Drift()
    scorer = FileScorer(model, questions.label, questions.weight)
    scorer.onlookers.append(lambda judged: drift.see(judged.encoded))
    learned = LearnedRows(model)
    scorer.onlookers.append(learned.see)
    scorers: list[Scorer] = [scorer]
    groups = None
    if questions.by is not None:
        groups = Groups(model, questions.by)
        scorer.onlookers.append(groups.see)
    versus = None
    if questions.against:
        versus = Versus(questions.against, scorer, options)
        scorers.append(versus)
    may_lack_labels = model.profile is not None and questions == Questions()  # no option needs labels
    drift_only = _DriftOfUnlabelled(scorer, drift)
    if may_lack_labels:
        scorers.append(drift_only)

    for data in files:
        if may_lack_labels and not scorer.rows and _lacks_label_column(scorer, data):
            data.notes.warn("no_label_column", data.place, "--label")
            score_file(data, [drift_only])
        else:
            score_file(data, scorers)

    if drift.rows and not scorer.rows:
        return {"rows": drift.rows, "drift": drift.summary(model)}, None
    evaluation = scorer.result()
    facts = evaluation.summary()
    facts["scored_on"] = Message("on_rows", rows=scorer.rows)
    facts["training_share"] = learned.share()
    if facts["training_share"] == 1:  # any model beats guessing on the rows that it has learned
        facts["scored_on"] = Message("on_training", rows=scorer.rows)
        facts["beats_guessing"] = None
    facts["drift"] = drift.summary(model)
    if groups:
        facts.update(groups.summary())
    if versus:
        facts["against"] = versus.summary()
    return facts, evaluation
