"""What ``compare`` says of classifiers."""

from rosenblatt.display.document import number, percent
from rosenblatt.reports.comparison_results import ChartedMeasure
from rosenblatt.wording.words import Words

CHART = ChartedMeasure("accuracy", "baseline", "majority_baseline", is_share=True)
TRAITS = ("training", "loss", "output", "not_separable")
# How far ours may lag and still be enough.
_TOLERANCES = {"accuracy": 0.01, "auc": 0.01, "balanced_accuracy": 0.025}
_FAR_BEHIND = 0.05


def lag_of_ours(ran: list[dict], say: Words) -> tuple[dict, str]:
    """Return the simplest of ours that keeps up, or else the one that lags least, and a sentence on it.

    Accuracy alone hides a rare class, so ours must also keep up in AUC and in balanced accuracy.
    """
    measures = [name for name in _TOLERANCES if all(learner[name] is not None for learner in ran)]
    best = {name: max(ran, key=lambda learner: learner[name]) for name in measures}

    def excess(learner: dict, name: str) -> float:
        allowed = _TOLERANCES[name]
        if name == "accuracy":
            allowed = max(allowed, min(best[name]["spread"], learner["spread"]))
        lag = (best[name][name] - learner[name]) / allowed
        return min(lag, 1) if name == "accuracy" and learner["tied_with_best"] else lag

    ours = min(
        (learner for learner in ran if learner["ours"]),
        key=lambda learner: (
            max(1, *(excess(learner, name) for name in measures)),
            not learner["tied_with_best"],
        ),
    )
    name = max(measures, key=lambda name: excess(ours, name))
    if excess(ours, name) <= 1:
        text = say("enough", ours["name"], 100 * (best["accuracy"]["accuracy"] - ours["accuracy"]))
    else:
        text = say(f"behind_in_{name}", best[name]["name"], ours["name"], best[name][name], ours[name])
    linear = max((learner["accuracy"] for learner in ran if learner["linear"]), default=1)
    if best["accuracy"]["accuracy"] - linear > _FAR_BEHIND:
        text += " " + say("not_straight")
    return ours, text


def cells(learner: dict) -> list[str]:
    shares = (
        percent(learner["accuracy"]),
        f"± {100 * learner['spread']:.1f}",
        percent(learner["balanced_accuracy"]),
    )
    return [*shares, number(learner["auc"]), number(learner["log_loss"])]


def opening(facts: dict, say: Words) -> str:
    return say("compared_on", **facts)


def header(say: Words) -> list[str]:
    return list(map(say, ("accuracy", "head_spread", "head_balanced", "auc", "log_loss")))
