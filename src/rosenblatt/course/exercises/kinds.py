"""The kinds of problem on exercise sheets, the rule of each, and the files in which a set keeps its rules."""

from collections.abc import Collection
from typing import Any

from rosenblatt import rule
from rosenblatt.course.inputs import exact
from rosenblatt.course.rules.perceptron import PerceptronRule

DECIMALS = 4  # to which students round a network's values

# The problems on the plain perceptron, which a sheet has by default.
PERCEPTRON_KINDS = ("score", "labels", "update", "trace", "order", "average", "separable", "concepts")
# The problems on its variants and on sigmoid units, each with the keywords of ``trace`` that give its rule.
VARIANT_KINDS: dict[str, dict[str, Any]] = {
    "zero-one": {"zero_one": True, "eta": "1/2"},
    # A step overshoots once η·(‖x‖² + 1) is above 1, and the sheets' rows keep ‖x‖² + 1 under 10.
    "adaline": {"algorithm": "adaline", "eta": "1/10", "epochs": 1},
    "many-class": {"fit_intercept": False, "epochs": 2},
    "dual": {"algorithm": "dual"},
}
NETWORK_KINDS: dict[str, dict[str, Any]] = {
    "forward": {"algorithm": "backprop", "epochs": 0, "decimals": DECIMALS},
    "logistic": {"algorithm": "logistic", "loss": "log", "eta": "1/2", "decimals": DECIMALS},
    "backprop": {"algorithm": "backprop", "loss": "squared", "eta": "1/2", "decimals": DECIMALS},
    "softmax": {"algorithm": "backprop", "activation": "softmax", "eta": "1/2", "decimals": DECIMALS},
    "batch": {
        "algorithm": "logistic",
        "activation": "linear",
        "batch": "mean",
        "eta": "1/10",
        "decimals": DECIMALS,
    },
}
ALL_KINDS = (*PERCEPTRON_KINDS, *VARIANT_KINDS, *NETWORK_KINDS)
MARKED_KINDS = ("trace", "order", *VARIANT_KINDS, *NETWORK_KINDS)  # whose answer is a table for ``check``

RULES_FILE = "teacher/rules.json"  # for each marked kind, the keywords of ``check`` that give its rule
# Ends the name of one problem's keywords. The student's file has all; the teacher's adds to RULES_FILE.
RULE_ENDING = "rule.json"
OUTLINE_ENDING = "problems.json"  # ends the name of a sheet's outline


def chosen_kinds(kinds: str | Collection[str] | None) -> list[str]:
    """Check the kinds of problem that a user asked for, and return them in the order of a sheet."""
    if isinstance(kinds, str):
        kinds = exact.split_items(kinds)
    wanted = set(kinds or PERCEPTRON_KINDS)
    for kind in wanted:
        rule.check_choice("--kinds", kind, ALL_KINDS)
    if "order" in wanted or "average" in wanted:  # both ask about the full run's rows
        wanted.add("trace")
    return [kind for kind in ALL_KINDS if kind in wanted]


def title_key(kind: str) -> str:
    """Return the name under which ``wording`` keeps the title of a kind of problem."""
    return f"title_{kind.replace('-', '_')}"


def rule_keywords(kind: str, course_rule: PerceptronRule) -> dict[str, Any]:
    """Return the keywords of ``trace`` and ``check`` for a kind of problem, under a course's conventions."""
    if kind in NETWORK_KINDS:
        return NETWORK_KINDS[kind]
    keywords = {}
    if course_rule.tie != "positive":
        keywords["tie"] = course_rule.tie
    if course_rule.update != "margin" and kind not in ("zero-one", "adaline"):
        keywords["update"] = course_rule.update
    return keywords | VARIANT_KINDS.get(kind, {})
