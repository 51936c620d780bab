"""What ``compare`` prints about classifiers. It follows ``parts.Comparison``."""

from rosenblatt.display.document import number, percent
from rosenblatt.reports.comparison_results import ChartedMeasure
from rosenblatt.wording.words import Words

CHART = ChartedMeasure("accuracy", "baseline", "majority_baseline", is_share=True)
TRAITS = ("training", "loss", "output", "not_separable")
# How far a learner may lag the best in each measure, and still be good enough to advise.
_TOLERANCES = {"accuracy": 0.01, "auc": 0.01, "balanced_accuracy": 0.025}
_FAR_BEHIND = 0.05  # in accuracy. If all linear learners lag by more, the boundary is said not to be straight


def opening(facts: dict, say: Words) -> str:
    return say("compared_on", **facts)


def header(say: Words) -> list[str]:
    return [say("accuracy"), say("head_spread"), say("head_balanced"), say("auc"), say("log_loss")]


def cells(learner: dict) -> list[str]:
    """Return a learner's accuracy ± its spread over the folds, balanced accuracy, AUC and log loss."""
    return [
        percent(learner["accuracy"]),
        f"± {100 * learner['spread']:.1f}",
        percent(learner["balanced_accuracy"]),
        number(learner["auc"]),
        number(learner["log_loss"]),
    ]


def _lag(learner: dict, leader: dict, measure: str) -> float:
    """Return how far a learner is behind the leader in a measure, as a multiple of the tolerated gap.

    A result of 1 or less means that the learner is good enough to recommend.
    """
    behind = leader[measure] - learner[measure]
    if measure != "accuracy":
        return behind / _TOLERANCES[measure]
    # A gap in accuracy is also tolerated if it is within the folds' spread, or is not more than chance.
    tolerance = max(_TOLERANCES[measure], min(leader["spread"], learner["spread"]))
    if learner["tied_with_best"]:
        return min(behind / tolerance, 1)
    return behind / tolerance


def lag_of_ours(learners: list[dict], say: Words) -> tuple[dict, str]:
    """Return which of rosenblatt's learners to advise, and a sentence on how it compares with the best.

    That is the simplest one that keeps up, or else the one that lags least. Accuracy alone hides a rare
    class, so a learner must also keep up in AUC and in balanced accuracy.
    """
    measures = [name for name in _TOLERANCES if all(learner[name] is not None for learner in learners)]
    leaders = {measure: max(learners, key=lambda learner: learner[measure]) for measure in measures}

    def lags_of(learner: dict) -> dict[str, float]:
        return {measure: _lag(learner, leader, measure) for measure, leader in leaders.items()}

    def rank(learner: dict) -> tuple[float, bool]:
        """Return a sort key under which all that keep up are equal, but those tied with the best go first."""
        return max(1, *lags_of(learner).values()), not learner["tied_with_best"]

    advised = min((learner for learner in learners if learner["ours"]), key=rank)
    lags = lags_of(advised)
    weakest = max(measures, key=lambda measure: lags[measure])
    best_accuracy = leaders["accuracy"]["accuracy"]
    if lags[weakest] <= 1:
        text = say("enough", advised["name"], 100 * (best_accuracy - advised["accuracy"]))
    else:
        leader = leaders[weakest]
        text = say(f"behind_in_{weakest}", leader["name"], advised["name"], leader[weakest], advised[weakest])
    best_linear = max((learner["accuracy"] for learner in learners if learner["linear"]), default=1)
    if best_accuracy - best_linear > _FAR_BEHIND:
        text += " " + say("not_straight")
    return advised, text
