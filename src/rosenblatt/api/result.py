"""``Result``, which ``train``, ``evaluate``, ``compare``, ``inspect`` and ``check`` return."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rosenblatt.display import terminal
from rosenblatt.display.document import Document, Lines, Warnings
from rosenblatt.display.reporter import Reporter
from rosenblatt.formats.writers import destinations
from rosenblatt.messages import Facts
from rosenblatt.wording.words import Words

if TYPE_CHECKING:
    from rosenblatt.model.model import Model


@dataclass(repr=False, eq=False)
class Result:
    """The outcome of ``train``, ``evaluate``, ``compare``, ``inspect`` or ``check``.

    Printed, or shown in a notebook, it gives the output of the command of that name.

    Attributes
    ----------
    scores : dict
        The figures as plain data, in English. They are what the command's ``--json`` prints.
    notes : list of str
        What was assumed, and any warnings, in the language of the run.
    model : estimator or None
        The fitted estimator that ``train`` made or ``evaluate`` scored. None for the other functions.

    Examples
    --------
    >>> from rosenblatt import train
    >>> result = train("iris")
    >>> result.scores["labels"], type(result.model).__name__
    (['setosa', 'versicolor', 'virginica'], 'TableClassifier')
    """

    _facts: Facts  # ``scores`` with its messages not yet worded
    notes: list[str]
    _document: Document  # what the command prints
    _page: Callable[[], str]  # draws the HTML report, which is slow and so waits until it is asked for
    _model: "Model | None" = None
    _warnings: Sequence[str] = ()  # those of the notes that a notebook shows first

    @cached_property
    def scores(self) -> Facts:
        """The figures as plain data in English, which the command's ``--json`` prints."""
        return Words("en").plain(self._facts)

    @cached_property
    def model(self) -> Any:
        """The estimator that was trained or evaluated, as ``load`` would give it. Otherwise None."""
        from rosenblatt.estimators.wrapping import estimator_of  # loads Numba, which ``check`` does without

        if self._model is None:
            return None
        return estimator_of(self._model)

    def save_report(self, path: str | os.PathLike) -> None:
        """Write the result as a self-contained HTML page, as the command's ``--report`` does.

        Parameters
        ----------
        path : str or path
            The file to write.

        Examples
        --------
        >>> from rosenblatt import train
        >>> train("and").save_report("and.html")
        """
        destinations.write_text(path, self._page())

    def _with_notes(self) -> Document:
        """Return the command's output followed by the notes, which the command prints to standard error."""
        return [*self._document, Lines(self.notes)]

    def __repr__(self) -> str:
        return terminal.Screen().render(self._with_notes()).rstrip()

    def _repr_html_(self) -> str:
        from rosenblatt.display import pages

        other_notes = [note for note in self.notes if note not in self._warnings]
        warnings = [Warnings(self._warnings)] if self._warnings else []
        return pages.for_notebook([*warnings, *self._document, Lines(other_notes)])


def document_of(result: Result) -> Document:
    """Return what the command prints to standard output for a result, which leaves out the notes."""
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
    """End a public function's run: report its last notes, write its page if asked, and return its result.

    ``facts`` becomes the result's ``scores``, with the notes added if ``noted``. ``document`` is what the
    command prints. ``page`` draws the HTML report, which is written at once if ``report`` names a file.
    """
    reporter.show_notes()
    if noted:
        facts = {**facts, "notes": reporter.english_notes}
    warnings = reporter.say.notes(note for note in reporter.notes if note.warning)
    result = Result(facts, reporter.say.notes(reporter.notes), document, page, model, warnings)
    if report is not None:
        result.save_report(report)
    return result
