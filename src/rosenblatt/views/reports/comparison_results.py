"""What ``compare`` says."""

from typing import Any

from rosenblatt.views.render.document import Document, Grid, Title, number, percent
from rosenblatt.wording.words import Words

# How far ours may lag and still be enough, and the sentence for a larger gap.
_TOLERANCES = {"accuracy": 0.01, "auc": 0.01, "balanced_accuracy": 0.025}
_FAR_BEHIND = 0.05


def verdict(ran: list[dict], say: Words) -> str:
    """Accuracy alone hides a rare class, so ours must also keep up in AUC and in balanced accuracy."""
    measures = [name for name in _TOLERANCES if all(learner[name] is not None for learner in ran)]
    best = {name: max(ran, key=lambda learner: learner[name]) for name in measures}

    def excess(learner: dict, name: str) -> float:
        allowed = _TOLERANCES[name]
        if name == "accuracy":
            allowed = max(allowed, min(best[name]["spread"], learner["spread"]))
        return (best[name][name] - learner[name]) / allowed

    ours = min(
        (learner for learner in ran if learner["ours"]),
        key=lambda learner: (max(1, *(excess(learner, name) for name in measures)), -learner["accuracy"]),
    )
    name = max(measures, key=lambda name: excess(ours, name))
    if excess(ours, name) <= 1:
        text = say("enough", ours["name"], 100 * (best["accuracy"]["accuracy"] - ours["accuracy"]))
    else:
        text = say(f"behind_in_{name}", best[name]["name"], ours["name"], best[name][name], ours[name])
    linear = max((learner["accuracy"] for learner in ran if learner["linear"]), default=1)
    return f"{text} {say('not_straight')}" if best["accuracy"]["accuracy"] - linear > _FAR_BEHIND else text


def _learner_row(learner: dict, say: Words) -> list[Any]:
    if learner["skipped"]:
        return [say.message(learner["name"]), say("skipped"), *["-"] * 5]
    return [
        say.message(learner["name"]),
        percent(learner["accuracy"]),
        f"± {100 * learner['spread']:.1f}",
        percent(learner["balanced_accuracy"]),
        number(learner["auc"]),
        number(learner["log_loss"]),
        f"{1000 * learner['fit_seconds']:,.1f} ms",
    ]


def comparison(facts: dict, say: Words) -> Document:
    learners = facts["learners"]
    ran = [learner for learner in learners if not learner["skipped"]]
    header = ["head_learner", "accuracy", "head_spread", "head_balanced", "auc", "log_loss", "head_time"]
    best = learners.index(max(ran, key=lambda learner: learner["accuracy"]))
    ways = ("name", "training", "loss", "output", "not_separable")
    return [
        say("compared_on", **facts),
        Grid(
            list(map(say, header)),
            [_learner_row(learner, say) for learner in learners],
            marked=[best],
            wide=True,
        ),
        verdict(ran, say),
        Title(say("how_each_learns")),
        Grid(
            [say(f"head_{name}") for name in ("learner", *ways[1:])],
            [[say.message(learner[name]) for name in ways] for learner in learners],
            range(len(ways)),
            wide=True,
        ),
    ]
