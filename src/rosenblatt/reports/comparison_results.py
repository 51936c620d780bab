"""What ``compare`` says."""

from typing import NamedTuple

from rosenblatt.display.document import Document, Grid, Lines, Title
from rosenblatt.tasks.registry import task_named
from rosenblatt.wording.words import Words


class ChartedMeasure(NamedTuple):
    """The measure that the chart of a comparison shows."""

    name: str  # its key among a learner's facts
    baseline: str  # the key of its value under guessing
    baseline_title: str  # the name of the sentence that says how was guessed
    is_share: bool


def verdict(facts: dict, say: Words) -> list[str]:
    ran = [learner for learner in facts["learners"] if not learner["skipped"]]
    if not any(learner["beats_baseline"] for learner in ran):
        return [say("none_beats_baseline")]
    best = next(learner for learner in ran if learner["best"])
    tied = [learner["name"] for learner in ran if learner["tied_with_best"] and not learner["best"]]
    lines = [say("best_learner", best["name"]), say("tied_learners", tied) if tied else say("none_tied")]
    if any(learner["ours"] for learner in ran):
        ours, text = task_named(facts["task"]).presenter.comparison.lag_of_ours(ran, say)
        lines += [text, say("train_it_with", ours["name"], ours["flags"])]
        if best["ours"] and best is not ours:
            lines.append(say("train_it_with", best["name"], best["flags"]))
    return lines


def comparison(facts: dict, say: Words) -> Document:
    """The blocks are the heading line, the table, the verdict, and then how each learner works."""
    learners = facts["learners"]
    of_task = task_named(facts["task"]).presenter.comparison
    ways = ("name", *of_task.TRAITS)
    header = of_task.header(say)
    rows = [
        [say("skipped"), *["-"] * len(header)]
        if learner["skipped"]
        else [*of_task.cells(learner), f"{1000 * learner['fit_seconds']:,.1f} ms"]
        for learner in learners
    ]
    stands_out = any(learner["beats_baseline"] for learner in learners)
    return [
        of_task.opening(facts, say),
        Grid(
            [say("head_learner"), *header, say("head_time")],
            [[say.message(learner["name"]), *row] for learner, row in zip(learners, rows)],
            marked=[n for n, learner in enumerate(learners) if learner["best"] and stands_out],
            wide=True,
        ),
        Lines(verdict(facts, say)),
        Title(say("how_each_learns")),
        Grid(
            [say(f"head_{name}") for name in ("learner", *ways[1:])],
            [[say.message(learner[name]) for name in ways] for learner in learners],
            range(len(ways)),
            wide=True,
        ),
    ]
