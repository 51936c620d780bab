"""``separability`` and its result."""

from dataclasses import dataclass
from typing import Any

from rosenblatt import rule
from rosenblatt.course.separation import Verdict, judge
from rosenblatt.course.views import proofs
from rosenblatt.display.terminal import Screen
from rosenblatt.wording.words import Words


@dataclass(repr=False, eq=False)
class Separability(Verdict):
    """What ``separability`` returns. ``separable`` is None where rounding leaves it undecided."""

    _lang: str | None = None

    def __repr__(self) -> str:
        return Screen().render(proofs.document(self, Words(self._lang), first_row=0)).rstrip()


def separability(X: Any, y: Any, *, positive: object = None, lang: str | None = None) -> Separability:
    """Prove the rows linearly separable, or not.

    >>> separability([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]).witness
    array([0.5, 0.5])
    """
    rule.check_choice("lang", lang or "en", rule.Language)
    result = Separability(**vars(judge(X, y, positive)), _lang=lang)
    if result.classes:
        result.classes = {label: Separability(**vars(one)) for label, one in result.classes.items()}
    return result
