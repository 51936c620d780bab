"""Reporting a run's notes and progress, on the terminal or to a caller's function."""

import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from rosenblatt.display import terminal
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Message, Progress, Show, silent
from rosenblatt.wording.words import Words


@dataclass(frozen=True)
class Event:
    """A note, a warning or a step of progress, as the function given to ``on_event`` receives it.

    Attributes
    ----------
    kind : {"progress", "note", "warning"}
    text : str
        The note or warning, or the status of the work, in the run's language.
    stage : str or None
        For progress, the title of the work that is under way.
    share : float or None
        For progress, how much of that work is done, from 0 to 1.
    """

    kind: Literal["progress", "note", "warning"]
    text: str
    stage: str | None = None
    share: float | None = None


OnEvent = Callable[[Event], object]


class Reporter:
    """Collects the notes of one run of a public function, and reports them and the run's progress.

    Reports go to standard error if ``verbose``, and to ``on_event`` if it is given. Once ``cancel`` is set,
    the next step of progress raises ``CancelledError``.
    """

    def __init__(
        self,
        lang: str | None,
        verbose: bool,
        on_event: OnEvent | None = None,
        cancel: threading.Event | None = None,
    ) -> None:
        self.say = Words(lang)
        self.notes = Notes(self.progress)
        self._verbose = verbose
        self._on_event = on_event
        self._cancel = cancel

    def check_cancelled(self) -> None:
        """Raise ``CancelledError`` if the caller has asked to stop."""
        if self._cancel and self._cancel.is_set():
            raise CancelledError

    @contextmanager
    def progress(self, title: Message, total: float) -> Iterator[Show]:
        """Begin a stage of ``total`` units of work, and yield a function to call with the units done."""
        display: Progress = silent
        if self._verbose:
            from rosenblatt.display.progress import Display

            display = Display(self.say, transient=True)
        with display(title, total) as draw:

            def show(done: float, status: Message) -> None:
                self.check_cancelled()
                draw(done, status)
                if self._on_event:
                    share = min(done / (total or 1), 1.0)
                    self._on_event(
                        Event("progress", self.say.message(status), self.say.message(title), share)
                    )

            yield show

    def expect_compiling(self) -> None:
        """If ``verbose``, explain the wait when Numba first has to compile a kernel."""
        if self._verbose:
            from rosenblatt.display.progress import announce_compiling

            announce_compiling(self.say)

    def show_notes(self, but: tuple[str, ...] = ()) -> None:
        """Report the notes that were added since the last call.

        Notes of the kinds in ``but`` are not printed, though ``on_event`` still receives them.
        """
        for note in self.notes.take_new():
            kind: Literal["note", "warning"] = "warning" if note.warning else "note"
            event = Event(kind, self.say.message(note))
            if self._verbose and note.kind not in but:
                terminal.tell(self.say(event.kind, event.text))
            if self._on_event:
                self._on_event(event)

    @property
    def english_notes(self) -> list[str]:
        """The text of all notes so far in English, as results and model files keep them."""
        return Words("en").notes(self.notes)


def warn_of(notes: Notes) -> None:
    """Issue a Python warning for each note that counts rows or cells, or that casts doubt on the result."""
    for note in notes:
        if note.count or note.warning:
            warnings.warn(Words("en", keywords=True).message(note), stacklevel=4)
