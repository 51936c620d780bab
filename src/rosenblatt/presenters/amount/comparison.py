"""What ``compare`` prints about models of an amount. It follows ``parts.Comparison``."""

from rosenblatt.display.document import amount, number
from rosenblatt.reports.comparison_results import ChartedMeasure
from rosenblatt.wording.words import Words

CHART = ChartedMeasure("rmse", "baseline_rmse", "guessing_mean", is_share=False)
TRAITS = ("training", "loss", "output")


def opening(facts: dict, say: Words) -> str:
    return say("compared_amounts", amount(facts["baseline_rmse"]), **facts)


def header(say: Words) -> list[str]:
    return ["RMSE", say("head_spread"), "MAE", "R²"]


def cells(learner: dict) -> list[str]:
    """Return a learner's RMSE ± its spread over the folds, its MAE and its R², as text."""
    return [
        amount(learner["rmse"]),
        f"± {amount(learner['spread'])}",
        amount(learner["mae"]),
        number(learner["r2"]),
    ]


def lag_of_ours(learners: list[dict], say: Words) -> tuple[dict, str]:
    """Return which of rosenblatt's learners to advise, and a sentence that compares its RMSE with the best.

    That is the simplest one that is tied with the best, or else the one with the lowest RMSE.
    """
    best = next(learner for learner in learners if learner["best"])
    ours = [learner for learner in learners if learner["ours"]]
    tied = [learner for learner in ours if learner["tied_with_best"]]
    if tied:
        advised = tied[0]
        sentence = "enough_for_amount"
    else:
        advised = min(ours, key=lambda learner: learner["rmse"])
        sentence = "behind_in_rmse"
    return advised, say(
        sentence, best["name"], advised["name"], amount(best["rmse"]), amount(advised["rmse"])
    )
