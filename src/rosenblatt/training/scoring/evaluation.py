"""A model's results on some rows, and scoring it on encoded rows."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.messages import Facts, Place
from rosenblatt.model.layout import AnyChunk
from rosenblatt.model.model import Model
from rosenblatt.tasks.decision import Verdicts
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.tasks.task import Task
from rosenblatt.training.data.rows import Block, RowSet

Which = Literal["all", "held out", "not held out"]
_KINDS, _MISTAKES = 6, 12  # the commonest kinds share so many examples
_MOST_OF_A_KIND = 5


@dataclass
class Mistake:
    kind: int
    size: float
    row: int  # among all rows read, from 0
    truth: float
    predicted: float
    probability: float | None  # of the predicted class
    place: Place | None = None
    cells: list[tuple[str, str]] | None = None

    def look_up(self, chunk: AnyChunk, n: int) -> None:
        """Take its place and cells from row n of a chunk."""
        self.place = chunk.at(n)
        self.cells = chunk.named_cells(n)


class Evaluation:
    """Exact counts, a sample of scores, and the worst mistakes of each common kind."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.tally = task.tally()
        self.sample = ScoreSample.empty(task.outputs)
        self.mistakes: list[Mistake] = []  # the commonest kind first, and within a kind the worst first
        self.kinds: Counter[int] = Counter()  # the number of mistakes of each
        self.is_weighted = False

    def _keep_mistakes(self, truth: Array, verdicts: Verdicts, rows: Array) -> None:
        sizes = self.task.error_sizes(truth, verdicts)
        kinds = self.task.error_kinds(truth, verdicts)
        wrong = np.flatnonzero(~np.isnan(sizes))
        if verdicts.probabilities is not None:
            sizes = verdicts.confidences
        self.kinds.update(dict(zip(*(part.tolist() for part in np.unique(kinds[wrong], return_counts=True)))))
        commonest = self.kinds.most_common(_KINDS)
        earlier = self.mistakes
        self.mistakes = []
        for kind, _ in commonest:
            count = min(_MISTAKES // len(commonest), _MOST_OF_A_KIND)
            of_kind = wrong[kinds[wrong] == kind]
            found = [mistake for mistake in earlier if mistake.kind == kind]
            for n in of_kind[np.argsort(-sizes[of_kind], kind="stable")[:count]]:
                predicted = verdicts.predicted[n].item()
                probability = None if verdicts.probabilities is None else float(sizes[n])
                found.append(
                    Mistake(kind, float(sizes[n]), int(rows[n]), truth[n].item(), predicted, probability)
                )
            self.mistakes += sorted(found, key=lambda mistake: -mistake.size)[:count]

    def add(self, truth: Array, verdicts: Verdicts, rows: Array, weights: Array | None = None) -> None:
        self.tally.add(truth, verdicts, weights)
        self.sample = self.sample.followed_by(ScoreSample.of(verdicts.scores, truth, rows, weights))
        self.is_weighted |= weights is not None
        self._keep_mistakes(truth, verdicts, rows)

    def summary(self) -> Facts:
        return self.tally.summary(self.sample) | {"weighted": self.is_weighted}


def _pieces(model: Model, rows: RowSet, which: Which) -> Iterator[tuple[Block, Array]]:
    """Yield each block with the positions of as many of its rows as can be scored at once."""
    for block in map(rows.load, range(rows.size)):
        chosen = np.arange(len(block.labels), dtype=np.uint32)
        if which != "all":
            chosen = chosen[block.held == (which == "held out")]
        for start in range(0, len(chosen), model.rows_at_once):
            yield block, chosen[start : start + model.rows_at_once]


def _about(block: Block, some: Array) -> tuple[Array, Array | None]:
    """Return these rows' positions among all rows, and their weights."""
    numbers = some if block.numbers is None else block.numbers[some]
    return numbers, None if block.weights is None else block.weights[some]


def sample_scores(model: Model, rows: RowSet, which: Which) -> ScoreSample:
    sample = ScoreSample.empty(model.task.outputs)
    for block, some in _pieces(model, rows, which):
        scores = model.score(block.rows, some).scores
        sample = sample.followed_by(ScoreSample.of(scores, block.labels[some], *_about(block, some)))
    return sample


def evaluate_rows(model: Model, rows: RowSet, which: Which) -> Evaluation:
    evaluation = Evaluation(model.task)
    for block, some in _pieces(model, rows, which):
        evaluation.add(block.labels[some], model.verdicts(block.rows, some), *_about(block, some))
    return evaluation
