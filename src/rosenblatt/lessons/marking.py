"""Marking a table against the exact run, with credit for what follows from an earlier mistake."""

from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass, replace
from fractions import Fraction
from itertools import islice
from typing import Any

from rosenblatt.lessons import tracing
from rosenblatt.lessons.answers import Answer, vector_fields
from rosenblatt.lessons.exact import Vector
from rosenblatt.lessons.rule import Rule, running_mean, score
from rosenblatt.lessons.tracing import Setup
from rosenblatt.messages import Place, Refusal


class _Strict(Rule):
    def fires(self, y: int, margin: Fraction, prediction: int) -> bool:
        return margin < 0


class _FixedBias(Rule):
    def moved(self, weights: Vector, bias: Fraction, x: Vector, y: int) -> tuple[Vector, Fraction]:
        return super().moved(weights, bias, x, y)[0], bias


class _ZeroOneProduct(Rule):
    def margin(self, y: int, s: Fraction) -> Fraction:
        return max(y, 0) * s


class _ZeroOneStep(Rule):
    def factor(self, y: int) -> Fraction:
        return super().factor(max(y, 0))


class _ZeroOne(_ZeroOneProduct, _ZeroOneStep):
    pass


class _Flipped(Rule):
    def factor(self, y: int) -> Fraction:
        return -super().factor(y)


def slips(rule: Rule) -> Iterator[tuple[str, Rule]]:
    """The rules that students follow by mistake."""
    settings, by_margin = astuple(rule), rule.update == "margin"
    other = replace(rule, update="error" if by_margin else "margin")
    if by_margin:
        yield "strict", _Strict(*settings)
    yield "bias", _FixedBias(*settings)
    yield from (("zero_one", kind(*settings)) for kind in (_ZeroOne, _ZeroOneProduct, _ZeroOneStep))
    yield "other_rule", other
    yield (
        "other_rule",
        replace(other, eta=rule.eta / 2 if by_margin else rule.eta * 2),
    )  # its test, but not its step
    yield "sign", _Flipped(*settings)
    yield "tie", replace(rule, tie="negative" if rule.tie == "positive" else "positive")


def table_of(setup: Setup, rule: Rule, length: int, updates_only: bool = False) -> list[dict[str, Any]]:
    """The cells of the first ``length`` steps under a rule."""
    steps = list(islice(rule.steps(setup.X, setup.y, setup.order, setup.weights, setup.bias), length))
    means, width, rows = (
        running_mean([s for s in steps if s.updated or not updates_only]),
        len(setup.weights),
        [],
    )
    mean = (*setup.weights, setup.bias)
    for step in steps:
        mean = next(means) if step.updated or not updates_only else mean
        cells = {
            "score": step.score,
            "margin": step.margin,
            "prediction": step.prediction,
            "update": step.updated,
        }
        cells |= zip(
            vector_fields(width) + vector_fields(width, "average "), (*step.weights, step.bias, *mean)
        )
        rows.append(cells)
    return rows


def _same(answer: Answer, field: str, value: Any) -> bool:
    given, places = answer.cells.get(field), answer.places.get(field, 0)
    # An average such as 13/3 may be given as 4.33.
    rounded = field.startswith("average") and places >= 2 and isinstance(given, Fraction)
    return given == value or (rounded and abs(given - value) <= Fraction(1, 2 * 10 ** min(places, 12)))


def _following(setup: Setup, answers: list[Answer]) -> Iterator[dict[str, Any]]:
    """For each row, what each cell should be if the student's cells before it were right."""
    rule, w, b, width = setup.rule, setup.weights, setup.bias, len(setup.weights)
    total = [Fraction(0)] * (width + 1)
    for n, answer in enumerate(answers):
        row = setup.order[n % len(setup.order)]
        x, y = setup.X[row], setup.y[row]
        due: dict[str, Any] = {}

        def own(field: str, value: Any, answer: Answer = answer, due: dict = due) -> Any:
            due[field], given = value, answer.cells.get(field)
            return value if given is None or isinstance(given, str) else given

        s = own("score", score(w, b, x))
        margin, prediction = own("margin", rule.margin(y, s)), own("prediction", rule.predict(s))
        if own("update", rule.fires(y, margin, prediction)):
            w, b = rule.moved(w, b, x, y)
        *weights, b = map(own, vector_fields(width), (*w, b))
        w, total = tuple(weights), [before + now for before, now in zip(total, (*weights, b))]
        yield due | {field: value / (n + 1) for field, value in zip(vector_fields(width, "average "), total)}


@dataclass
class Wrong:
    line: int
    epoch: int
    row: int  # from 1
    column: str
    given: Any
    expected: Any
    follows: bool  # from the student's own earlier cells


@dataclass
class Marks:
    cells: int
    wrong: list[Wrong]
    missing_steps: int
    missing_cells: int  # in those steps
    slips: list[str]


def _check_places(setup: Setup, answers: list[Answer], where: Callable[[int], Place]) -> None:
    for n, answer in enumerate(answers):
        epoch, at = divmod(n, len(setup.order))
        if (
            answer.cells.get("row", setup.order[at] + 1) != setup.order[at] + 1
            or answer.cells.get("epoch", epoch + 1) != epoch + 1
        ):
            raise Refusal(
                "step_out_of_place", place=where(answer.line), epoch=epoch + 1, row=setup.order[at] + 1
            )


def mark(setup: Setup, answers: list[Answer], where: Callable[[int], Place]) -> Marks:
    _check_places(setup, answers, where)
    rows, needed = len(setup.order), len(tracing.run(setup).steps)
    key = table_of(setup, setup.rule, len(answers))
    used = [field for field in key[0] if any(field in answer.cells for answer in answers)]
    cells, wrong, vectors, held = 0, [], vector_fields(len(setup.weights)), None
    for n, (answer, right, due) in enumerate(zip(answers, key, _following(setup, answers))):
        for field in used:
            # An average may stand in the last row alone, and weights may be left blank where they are kept.
            kept = field in vectors and not answer.cells.get("update", due["update"])
            if field in answer.cells or not (field.startswith("average") or kept):
                cells += 1
                if not _same(answer, field, right[field]):
                    place = answer.line, n // rows + 1, setup.order[n % rows] + 1
                    wrong.append(
                        Wrong(
                            *place,
                            field,
                            answer.cells.get(field),
                            right[field],
                            _same(answer, field, due[field]),
                        )
                    )
        held = held if not answer.cells.get("update", due["update"]) else n
    # A student whose own last epoch made no update was right to stop.
    stopped = (
        wrong
        and len(answers) % rows == 0
        and (held is None or held < len(answers) - rows)
        and setup.epochs is None
    )
    found = []
    if wrong:
        tables = [(name, table_of(setup, rule, len(answers))) for name, rule in slips(setup.rule)]
        tables.append(("average", table_of(setup, setup.rule, len(answers), updates_only=True)))
        for name, table in tables:
            pairs = [
                (a, field, row[field]) for a, row in zip(answers, table) for field in used if field in a.cells
            ]
            if all(_same(*pair) for pair in pairs) and any(w.given is not None for w in wrong):
                found.append(name)
    missing = 0 if stopped else max(0, needed - len(answers))
    return Marks(
        cells,
        wrong,
        missing,
        missing * sum(not field.startswith("average") for field in used),
        list(dict.fromkeys(found)),
    )
