"""What the public functions return."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rosenblatt.display import terminal
from rosenblatt.display.document import Document, Lines
from rosenblatt.display.reporter import Reporter
from rosenblatt.formats.writers import destinations
from rosenblatt.messages import Facts
from rosenblatt.wording.words import Words

if TYPE_CHECKING:
    from rosenblatt.model.model import Model


@dataclass(repr=False, eq=False)
class Result:
    """``scores`` is what the command's ``--json`` prints, and ``notes`` lists what was assumed."""

    _facts: Facts
    notes: list[str]
    _document: Document
    _page: Callable[[], str]
    _model: "Model | None" = None

    @cached_property
    def scores(self) -> Facts:
        """The result as plain data, in English."""
        return Words("en").plain(self._facts)

    @cached_property
    def model(self) -> Any:
        """The model that was trained or evaluated, as ``load`` would give it; else None."""
        from rosenblatt.estimators.wrapping import estimator_of  # a lesson's result does without Numba

        return None if self._model is None else estimator_of(self._model)

    def save_report(self, path: str | os.PathLike) -> None:
        """Write a self-contained page."""
        destinations.write_text(path, self._page())

    def _with_notes(self) -> Document:
        return [*self._document, Lines(self.notes)]

    def __repr__(self) -> str:
        return terminal.Screen().render(self._with_notes()).rstrip()

    def _repr_html_(self) -> str:
        from rosenblatt.display import pages

        return pages.fragment(self._with_notes())


def document_of(result: Result) -> Document:
    return result._document


def finish(
    reporter: Reporter,
    facts: Facts,
    document: Document,
    page: Callable[[], str],
    model: "Model | None" = None,
    report: str | os.PathLike | None = None,
    noted: bool = True,
) -> Result:
    """Return a run's result, and write its ``report``.

    The scores are in English, with the notes if ``noted``.
    """
    reporter.show_notes()
    facts = facts | ({"notes": reporter.english_notes} if noted else {})
    result = Result(facts, reporter.say.notes(reporter.notes), document, page, model)
    if report is not None:
        result.save_report(report)
    return result
