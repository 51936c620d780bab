"""What ``compare`` says of models of an amount."""

from rosenblatt.display.document import amount, number
from rosenblatt.reports.comparison_results import ChartedMeasure
from rosenblatt.wording.words import Words

CHART = ChartedMeasure("rmse", "baseline_rmse", "guessing_mean", is_share=False)
TRAITS = ("training", "loss", "output")


def lag_of_ours(ran: list[dict], say: Words) -> tuple[dict, str]:
    best = next(learner for learner in ran if learner["best"])
    ours = min(
        (learner for learner in ran if learner["ours"]),
        key=lambda learner: 0 if learner["tied_with_best"] else learner["rmse"],
    )
    kind = "enough_for_amount" if ours["tied_with_best"] else "behind_in_rmse"
    return ours, say(kind, best["name"], ours["name"], amount(best["rmse"]), amount(ours["rmse"]))


def cells(learner: dict) -> list[str]:
    return [
        amount(learner["rmse"]),
        f"± {amount(learner['spread'])}",
        amount(learner["mae"]),
        number(learner["r2"]),
    ]


def opening(facts: dict, say: Words) -> str:
    return say("compared_amounts", amount(facts["baseline_rmse"]), **facts)


def header(say: Words) -> list[str]:
    return ["RMSE", say("head_spread"), "MAE", "R²"]
