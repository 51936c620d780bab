"""What the functions return, and how they tell of their work."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rosenblatt.estimators.shells import shell_of
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.writers import destinations
from rosenblatt.messages import Progress, silent
from rosenblatt.views.render import terminal
from rosenblatt.views.render.document import Document, Lines
from rosenblatt.wording.words import Words


@dataclass(repr=False, eq=False)
class Result:
    """``scores`` is what the command's ``--json`` prints, and ``notes`` lists what was assumed."""

    scores: dict[str, Any]
    notes: list[str]
    _document: Document
    _page: Callable[[], str]
    _model: Any = None

    @cached_property
    def model(self) -> Any:
        """The model that was trained or evaluated, as ``load`` would give it; else None."""
        return None if self._model is None else shell_of(self._model)

    def save_report(self, path: str | os.PathLike) -> None:
        """Write a self-contained page."""
        destinations.write_text(path, self._page())

    def _with_notes(self) -> Document:
        return [*self._document, Lines(self.notes)]

    def __repr__(self) -> str:
        return terminal.Screen().render(self._with_notes()).rstrip()

    def _repr_html_(self) -> str:
        from rosenblatt.views.render import pages

        return pages.fragment(self._with_notes())


def document_of(result: Result) -> Document:
    return result._document


class Reporter:
    """Gathers notes. If ``verbose``, it shows them as they come, and the progress."""

    def __init__(self, lang: str | None, verbose: bool) -> None:
        self.say, self.notes, self._verbose = Words(lang), Notes(), verbose

    @property
    def progress(self) -> Progress:
        if not self._verbose:
            return silent
        from rosenblatt.views.progress import Display

        return Display(self.say, transient=True)

    def expect_compiling(self) -> None:
        if self._verbose:
            from rosenblatt.views.progress import announce_compiling

            announce_compiling(self.say)

    def show_notes(self, but: tuple[str, ...] = ()) -> None:
        for note in self.notes.untold():
            if self._verbose and note.kind not in but:
                terminal.tell(self.say("warning" if note.warning else "note", self.say.message(note)))

    @property
    def english(self) -> list[str]:
        return Words("en").notes(self.notes)

    def result(
        self,
        facts: dict,
        document: Document,
        page: Callable[[], str],
        model: Any = None,
        report: str | os.PathLike | None = None,
        noted: bool = True,
    ) -> Result:
        """JSON is in English in every language. With ``noted``, it has the notes."""
        self.show_notes()
        scores = Words("en").plain(facts) | ({"notes": self.english} if noted else {})
        result = Result(scores, self.say.notes(self.notes), document, page, model)
        if report is not None:
            result.save_report(report)
        return result
