"""How a run tells of its work: on the terminal, or as records that a caller receives."""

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
    """One piece of news from a run. For progress, ``share`` says how much of the ``stage`` is done."""

    kind: Literal["progress", "note", "warning"]
    text: str
    stage: str | None = None
    share: float | None = None


OnEvent = Callable[[Event], object]


class Reporter:
    """Gathers a run's notes.

    It shows them and the progress if ``verbose``, and passes them to ``on_event``.
    """

    def __init__(
        self,
        lang: str | None,
        verbose: bool,
        on_event: OnEvent | None = None,
        cancel: threading.Event | None = None,
    ) -> None:
        self.say, self.notes = Words(lang), Notes(self.progress)
        self._verbose = verbose
        self._on_event = on_event
        self._cancel = cancel

    def check_cancelled(self) -> None:
        if self._cancel and self._cancel.is_set():
            raise CancelledError

    @contextmanager
    def progress(self, title: Message, total: float) -> Iterator[Show]:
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
        """From now on, say why there is a wait if a kernel has to be compiled."""
        if self._verbose:
            from rosenblatt.display.progress import announce_compiling

            announce_compiling(self.say)

    def show_notes(self, but: tuple[str, ...] = ()) -> None:
        """Pass on the notes that have come since the last call, except those of the kinds in ``but``."""
        for note in self.notes.untold():
            event = Event("warning" if note.warning else "note", self.say.message(note))
            if self._verbose and note.kind not in but:
                terminal.tell(self.say(event.kind, event.text))
            if self._on_event:
                self._on_event(event)

    @property
    def english_notes(self) -> list[str]:
        return Words("en").notes(self.notes)


def warn_of(notes: Notes) -> None:
    """Issue a Python warning for each note on dropped cells or a doubtful result."""
    for note in notes:
        if note.count or note.warning:
            warnings.warn(Words("en", keywords=True).message(note), stacklevel=4)
