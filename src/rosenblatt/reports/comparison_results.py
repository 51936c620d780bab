"""What ``compare`` says."""

from rosenblatt.display.document import Document, Grid, Lines, Title, amount, number, percent
from rosenblatt.wording.words import Words

# How far ours may lag and still be enough, and the sentence for a larger gap.
_TOLERANCES = {"accuracy": 0.01, "auc": 0.01, "balanced_accuracy": 0.025}
_FAR_BEHIND = 0.05


def _lag_of_ours(ran: list[dict], say: Words) -> tuple[dict, str]:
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


def _lag_in_amount(ran: list[dict], say: Words) -> tuple[dict, str]:
    best = next(learner for learner in ran if learner["best"])
    ours = min(
        (learner for learner in ran if learner["ours"]),
        key=lambda learner: 0 if learner["tied_with_best"] else learner["rmse"],
    )
    kind = "enough_for_amount" if ours["tied_with_best"] else "behind_in_rmse"
    return ours, say(kind, best["name"], ours["name"], amount(best["rmse"]), amount(ours["rmse"]))


def verdict(facts: dict, say: Words) -> list[str]:
    ran = [learner for learner in facts["learners"] if not learner["skipped"]]
    if not any(learner["beats_baseline"] for learner in ran):
        return [say("none_beats_baseline")]
    best = next(learner for learner in ran if learner["best"])
    tied = [learner["name"] for learner in ran if learner["tied_with_best"] and not learner["best"]]
    lines = [say("best_learner", best["name"]), say("tied_learners", tied) if tied else say("none_tied")]
    if any(learner["ours"] for learner in ran):
        ours, text = (_lag_in_amount if facts["task"] == "amount" else _lag_of_ours)(ran, say)
        lines += [text, say("train_it_with", ours["name"], ours["flags"])]
        if best["ours"] and best is not ours:
            lines.append(say("train_it_with", best["name"], best["flags"]))
    return lines


def _class_cells(learner: dict) -> list[str]:
    shares = (
        percent(learner["accuracy"]),
        f"± {100 * learner['spread']:.1f}",
        percent(learner["balanced_accuracy"]),
    )
    return [*shares, number(learner["auc"]), number(learner["log_loss"])]


def _amount_cells(learner: dict) -> list[str]:
    return [
        amount(learner["rmse"]),
        f"± {amount(learner['spread'])}",
        amount(learner["mae"]),
        number(learner["r2"]),
    ]


def comparison(facts: dict, say: Words) -> Document:
    """The blocks are the heading line, the table, the verdict, and then how each learner works."""
    learners = facts["learners"]
    ways = ("name", "training", "loss", "output", "not_separable")
    if facts["task"] == "amount":
        first = say("compared_amounts", amount(facts["baseline_rmse"]), **facts)
        cells = _amount_cells
        header, ways = ["RMSE", say("head_spread"), "MAE", "R²"], ways[:-1]  # type: ignore[assignment]
    else:
        first = say("compared_on", **facts)
        cells = _class_cells
        header = list(map(say, ("accuracy", "head_spread", "head_balanced", "auc", "log_loss")))
    rows = [
        [say("skipped"), *["-"] * len(header)]
        if learner["skipped"]
        else [*cells(learner), f"{1000 * learner['fit_seconds']:,.1f} ms"]
        for learner in learners
    ]
    stands_out = any(learner["beats_baseline"] for learner in learners)
    return [
        first,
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
