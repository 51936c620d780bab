"""What ``compare`` prints, made from the ``facts`` that its ``--json`` prints."""

from typing import TYPE_CHECKING, NamedTuple

from rosenblatt.display.document import Document, Grid, Lines, Title
from rosenblatt.tasks.registry import task_named
from rosenblatt.wording.words import Words

if TYPE_CHECKING:
    from rosenblatt.presenters.parts import Comparison

_BEST = "*"
_TIED = "="
_EXPLAINED = ("spread", "balanced_accuracy", "auc", "log_loss", "rmse")


class ChartedMeasure(NamedTuple):
    """The measure, such as accuracy, by which the chart in the report of ``compare`` ranks the learners."""

    name: str  # its key in each learner's entry
    baseline: str  # the key in the facts of its value for a constant guess
    baseline_title: str  # the name of the sentence that describes that guess
    is_share: bool  # so its axis is in percent


def _presenter(facts: dict) -> "Comparison":
    """Return the presenter's ``comparison`` module for the task (classes or amount) of ``facts``."""
    return task_named(facts["task"]).presenter.comparison


def verdict(facts: dict, say: Words) -> list[str]:
    """Return the sentences that name the best learner, its ties, and which of rosenblatt's to train."""
    finished = [learner for learner in facts["learners"] if not learner["skipped"]]
    if not any(learner["beats_baseline"] for learner in finished):
        return [say("none_beats_baseline")]
    best = next(learner for learner in finished if learner["best"])
    lines = [say("best_learner", best["name"])]
    tied = [
        learner["name"] for learner in best_first(facts) if learner["tied_with_best"] and not learner["best"]
    ]
    if tied:
        lines.append(say("tied_learners", tied))
    else:
        lines.append(say("none_tied"))
    if any(learner["ours"] for learner in finished):
        advised, how_it_compares = _presenter(facts).lag_of_ours(finished, say)
        lines += [how_it_compares, say("train_it_with", advised["name"], advised["flags"])]
        if best["ours"] and best is not advised:
            lines.append(say("train_it_with", best["name"], best["flags"]))
    return lines


def best_first(facts: dict) -> list[dict]:
    """Return the learners in the order of their main measure: the best first, and the skipped ones last."""
    measure = _presenter(facts).CHART
    direction = -1 if measure.is_share else 1  # a higher share is better, and a lower error
    finished = [learner for learner in facts["learners"] if not learner["skipped"]]
    finished.sort(key=lambda learner: (not learner["best"], direction * learner[measure.name]))
    return [*finished, *(learner for learner in facts["learners"] if learner["skipped"])]


def marked_name(learner: dict, facts: dict, say: Words) -> str:
    """Return a learner's name, marked if it is the best or is tied with it, unless none beats guessing."""
    name = say.message(learner["name"])
    if not (learner["best"] or learner["tied_with_best"]) or not any(
        other["beats_baseline"] for other in facts["learners"]
    ):
        return name
    return f"{name} {_BEST if learner['best'] else _TIED}"


def _score_table(facts: dict, say: Words) -> Grid:
    """Return the table of each learner's measures and time, the best first."""
    presenter = _presenter(facts)
    measures = presenter.header(say)
    rows = []
    for learner in best_first(facts):
        if learner["skipped"]:
            cells = [say("skipped")] + ["-"] * len(measures)
        else:
            cells = [*presenter.cells(learner), f"{1000 * learner['fit_seconds']:,.1f} ms"]
        rows.append([marked_name(learner, facts, say), *cells])
    marked = [0] if any(learner["beats_baseline"] for learner in facts["learners"]) else []
    return Grid([say("head_learner"), *measures, say("head_time")], rows, marked=marked, wide=True)


def _glossary(facts: dict, say: Words) -> Lines:
    """Return the lines that explain the table's marks, and those of its measures that are not plain."""
    best = best_first(facts)[0]
    lines = [say(f"compared_{measure}") for measure in _EXPLAINED if measure in best]
    if any(learner["beats_baseline"] for learner in facts["learners"]):
        lines.insert(0, say("compared_marks", _BEST, _TIED))
    return Lines(lines)


def _traits_table(facts: dict, say: Words) -> Grid:
    """Return the table of how each learner works: its training, its loss and so on."""
    traits = _presenter(facts).TRAITS
    header = [say("head_learner"), *(say(f"head_{trait}") for trait in traits)]
    rows = [[say.message(learner[key]) for key in ("name", *traits)] for learner in best_first(facts)]
    return Grid(header, rows, left=range(len(header)), wide=True)


def comparison(facts: dict, say: Words) -> Document:
    """Return all that ``compare`` prints: an opening line, the scores, the verdict, and explanations."""
    return [
        _presenter(facts).opening(facts, say),
        _score_table(facts, say),
        Lines(verdict(facts, say)),
        Title(say("compared_terms")),
        _glossary(facts, say),
        Title(say("how_each_learns")),
        _traits_table(facts, say),
    ]
