"""Heuristics as ordered lists of named rules. A rule is a function that says whether it applies to a case.

tests/formats/test_rules.py has, for each rule, a file in which it applies and a near miss.
"""

from collections.abc import Callable, Iterable
from typing import TypeVar

Case = TypeVar("Case")


def first_rule(rules: Iterable[Callable[[Case], bool]], case: Case) -> Callable[[Case], bool] | None:
    return next((rule for rule in rules if rule(case)), None)
