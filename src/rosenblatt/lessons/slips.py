"""The rules that students follow by mistake."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from fractions import Fraction

from rosenblatt.lessons.adaline import Adaline
from rosenblatt.lessons.rule import Rule


class _Strict(Rule):
    def needs_update(self, y: int, margin: Fraction, prediction: int) -> bool:
        return margin < self.min_margin


class _ZeroOneProduct(Rule):
    def margin(self, y: int, s: Fraction) -> Fraction:
        return max(y, 0) * s


class _ZeroOneStep(Rule):
    def factor(self, y: int) -> Fraction:
        return super().factor(max(y, 0))


class _ZeroOneBoth(_ZeroOneProduct, _ZeroOneStep):
    pass


def of(rule: Rule) -> Iterator[tuple[str, Rule]]:
    """Yield each slip that a student of this rule may make: its name, and the rule that results."""
    is_plain, by_margin = type(rule) is Rule, rule.update == "margin"
    if is_plain and by_margin:
        yield "strict", _Strict(**asdict(rule))
    yield "bias", replace(rule, fit_intercept=False)
    if is_plain:
        for kind in (_ZeroOneBoth, _ZeroOneProduct, _ZeroOneStep):
            yield "zero_one", kind(**asdict(rule))
        other = replace(rule, update="error" if by_margin else "margin")
        yield "other_rule", other
        # The other rule's test, with the right rule's step size.
        yield "other_rule", replace(other, eta=rule.eta / 2 if by_margin else rule.eta * 2)
    if isinstance(rule, Adaline):
        yield "batch", replace(rule, batch=not rule.batch)
    yield "sign", replace(rule, eta=-rule.eta)
    yield "tie", replace(rule, tie="negative" if rule.tie == "positive" else "positive")
