"""``trace`` and its result."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from rosenblatt import rule
from rosenblatt.lessons.tracing import MOST_EPOCHS, Run, train
from rosenblatt.lessons.variants import Settings, Typed, set_up
from rosenblatt.views.course.variants import view_of
from rosenblatt.views.render import latex
from rosenblatt.views.render.terminal import Screen
from rosenblatt.wording.words import Words


@dataclass(repr=False)
class Trace(Run):
    """What ``trace`` returns. ``stop_reason`` is converged, cycle or max_iter; more may be added."""

    _lang: str | None = field(default=None, compare=False)

    def to_latex(self) -> str:
        """Return a whole LaTeX document with the run's table."""
        return latex.render(view_of(self, Words(self._lang)).document())

    def __repr__(self) -> str:
        return Screen().render(view_of(self, Words(self._lang)).brief()).rstrip()

    def _repr_html_(self) -> str:
        from rosenblatt.views.render import pages  # Jinja is slow to load

        return pages.fragment(view_of(self, Words(self._lang)).brief())


def trace(
    X: Any,
    y: Any,
    *,
    weights: Any = None,
    bias: Any = 0,
    eta: Typed = 1,
    update: rule.Update = "margin",
    tie: rule.Tie = "positive",
    positive: object = None,
    order: Sequence[int] | None = None,
    max_iter: int = MOST_EPOCHS,
    epochs: int | None = None,
    fit_intercept: bool = True,
    zero_one: bool = False,
    min_margin: Typed = 0,
    algorithm: str = "perceptron",
    kernel: str | None = None,
    visit: Sequence[int] | None = None,
    lang: str | None = None,
) -> Trace:
    """Run the perceptron in fractions, until it converges, provably cycles, or has run ``max_iter`` epochs.

    Numbers may be text such as "1/3". ``order`` and ``visit`` list row positions from 0. ``epochs=N`` runs
    exactly N. docs/teaching.md has the other courses' rules.

    >>> run = trace([[1, 2], [2, -1], [3, 1], [-1, -2]], [1, -1, 1, -1])
    >>> run.updates, str(run.average_weights[1]), run.stop_reason
    ([3, 1, 0], '13/3', 'converged')
    """
    keywords = {name: value for name, value in locals().items() if name not in ("X", "y", "lang")}
    rule.check_choice("lang", lang or "en", rule.Language)
    return Trace(**vars(train(set_up(X, y, Settings(**keywords)))), _lang=lang)
