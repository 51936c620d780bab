"""The ``Evaluation``, which collects a model's results on labelled rows, and scoring encoded rows."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.engine.scoring import Scored
from rosenblatt.formats.table import Chunk
from rosenblatt.messages import Facts, Place
from rosenblatt.model.layout import AnyChunk
from rosenblatt.model.model import Model
from rosenblatt.tasks.decision import Verdicts
from rosenblatt.tasks.sample import ScoreSample, design_effect
from rosenblatt.tasks.task import Task
from rosenblatt.training.data.rows import Block, RowSet
from rosenblatt.training.scoring import baselines
from rosenblatt.training.scoring.cross_calibration import PartTasks

Which = Literal["all", "held out", "not held out"]
_PART_ROWS = 2**17  # at most. Judging a row takes some 80 bytes, on top of the stored rows
# Limits on the examples of mistakes that an evaluation keeps.
_KINDS = 6  # only the commonest kinds get examples
_EXAMPLES = 12  # of all kinds together
_EXAMPLES_OF_A_KIND = 5


@dataclass
class Mistake:
    """A row that a model got wrong, kept as an example for a report."""

    kind: int  # equal for rows that were missed in the same way, such as one class taken for another
    size: float  # how bad it is: the model's confidence, if it has probabilities, or else the error's size
    row: int  # among all rows read, from 0
    truth: float
    predicted: Any  # a class number, an amount, or for several labels a list of True and False
    probability: float | None  # of the predicted class
    place: Place | None = None  # in its file
    cells: list[tuple[str, str]] | None = None  # each with its column's name

    def look_up(self, chunk: AnyChunk, n: int) -> None:
        """Fill in the mistake's place and cells from row ``n`` of a chunk."""
        source = chunk.table if isinstance(chunk, Chunk) else chunk.file
        self.place = chunk.at(n).within(source.name)
        self.cells = chunk.named_cells(n)


class Evaluation:
    """A model's results on labelled rows: exact counts, a sample of scores, and the worst mistakes."""

    def __init__(self, task: Task, baseline_rule: str | None = None) -> None:
        """Start with no rows. ``baseline_rule`` names the rule behind the verdicts' ``baseline``, if any."""
        self.task = task
        self._baseline_rule = baseline_rule
        self.tally = task.tally()
        self.sample = ScoreSample.empty(task.outputs)
        self.mistakes: list[Mistake] = []  # the commonest kind first, and within a kind the worst first
        self.kinds: Counter[int] = Counter()  # the number of mistakes of each kind
        self.is_weighted = False

    def _keep_mistakes(self, truth: Array, verdicts: Verdicts, rows: Array) -> None:
        """Count some more rows' mistakes by kind, and keep the worst so far of each common kind."""
        sizes = self.task.error_sizes(truth, verdicts)
        kinds = self.task.error_kinds(truth, verdicts)
        wrong = np.flatnonzero(~np.isnan(sizes))
        has_probabilities = verdicts.probabilities is not None
        if has_probabilities and not verdicts.gives_several:
            sizes = verdicts.confidences
        distinct_kinds, counts = np.unique(kinds[wrong], return_counts=True)
        self.kinds.update(dict(zip(distinct_kinds.tolist(), counts.tolist())))

        def mistake_at(n: int, kind: int) -> Mistake:
            size = float(sizes[n])
            probability = size if has_probabilities else None
            return Mistake(
                kind, size, int(rows[n]), truth[n].item(), verdicts.predicted[n].tolist(), probability
            )

        commonest = self.kinds.most_common(_KINDS)
        kept = []
        for kind, _ in commonest:
            limit = min(_EXAMPLES // len(commonest), _EXAMPLES_OF_A_KIND)
            of_kind = wrong[kinds[wrong] == kind]
            worst = of_kind[np.argsort(-sizes[of_kind], kind="stable")[:limit]]
            candidates = [mistake for mistake in self.mistakes if mistake.kind == kind]
            candidates += [mistake_at(n, kind) for n in worst]
            kept += sorted(candidates, key=lambda mistake: -mistake.size)[:limit]
        self.mistakes = kept

    def add(self, truth: Array, verdicts: Verdicts, rows: Array, weights: Array | None = None) -> None:
        """Add some rows' true targets and the model's answers. ``rows`` holds their positions in the data."""
        self.tally.add(truth, verdicts, weights)
        self.sample = self.sample.followed_by(ScoreSample.of(verdicts.scores, truth, rows, weights))
        if weights is not None:
            self.is_weighted = True
        self._keep_mistakes(truth, verdicts, rows)

    def allow_for_groups(self, groups: Array) -> None:
        """Widen the scores' confidence intervals, since the errors of rows in one group are correlated.

        ``groups`` has a key, such as a customer, for each row of the data, and not only for the scored ones.
        """
        sample = self.sample
        scored = Scored(sample.scores, self.task.predicted(sample.scores, tie_positive=False))
        errors = self.task.plain_errors(sample.truth, scored).reshape(len(sample.rows), -1).mean(axis=1)
        sample.design_effect = design_effect(errors, sample.weights, groups[sample.rows])

    def summary(self) -> Facts:
        """Return the task's figures, such as accuracy or R², for all rows that were added."""
        figures = self.tally.summary(self.sample) | {"weighted": self.is_weighted}
        if self._baseline_rule:
            figures["baseline_rule"] = self._baseline_rule
        return figures


class _BlockPart(NamedTuple):
    """As many of a block's rows as a model can score at once."""

    block: Block
    chosen: Array  # positions within the block

    @property
    def truth(self) -> Array:
        return self.block.labels[self.chosen]

    @property
    def positions(self) -> Array:
        """The part's positions among all rows."""
        return self.chosen if self.block.numbers is None else self.block.numbers[self.chosen]

    @property
    def weights(self) -> Array | None:
        return None if self.block.weights is None else self.block.weights[self.chosen]


def _parts(model: Model, rows: RowSet, which: Which) -> Iterator[_BlockPart]:
    """Yield the rows that ``which`` names, in parts that are small enough for the model to score at once."""
    size = min(model.rows_at_once, _PART_ROWS)
    for block in rows.blocks():
        chosen = np.arange(len(block.labels), dtype=np.uint32)
        if which != "all":
            assert block.held is not None
            is_chosen = block.held if which == "held out" else ~block.held
            chosen = chosen[is_chosen]
        for start in range(0, len(chosen), size):
            yield _BlockPart(block, chosen[start : start + size])


def sample_scores(model: Model, rows: RowSet, which: Which) -> ScoreSample:
    """Return the model's raw scores of the rows that ``which`` names, thinned if they are very many."""
    sample = ScoreSample.empty(model.task.outputs)
    for part in _parts(model, rows, which):
        scores = model.score(part.block.rows, part.chosen).scores
        sample = sample.followed_by(ScoreSample.of(scores, part.truth, part.positions, part.weights))
    return sample


def evaluate_rows(
    model: Model, rows: RowSet, which: Which, part_tasks: PartTasks | None = None
) -> Evaluation:
    """Return the model's evaluation on the encoded rows that ``which`` names.

    If the model's task was calibrated on these very rows, ``part_tasks`` answer them in its place.
    """
    has_exposure = bool(model.layout.structure.offsets)
    evaluation = Evaluation(model.task, baselines.EXPOSURE if has_exposure else None)
    for part in _parts(model, rows, which):
        if part_tasks:
            scored = model.score(part.block.rows, part.chosen)
            verdicts = part_tasks.decide(scored, part.positions)
        else:
            verdicts = model.verdicts(part.block.rows, part.chosen)
        if has_exposure:
            X = part.block.rows.matrix(part.chosen)
            verdicts = verdicts._replace(baseline=baselines.at_one_rate(model, X))
        evaluation.add(part.truth, verdicts, part.positions, part.weights)
    return evaluation
