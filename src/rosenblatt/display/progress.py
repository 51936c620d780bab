"""The progress that ``verbose`` and the command show on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic
from typing import Any

from numba.core import event

from rosenblatt.messages import Message, Show
from rosenblatt.wording.words import Words

_LOG_SECONDS = 5


class _Announcer(event.Listener):
    say: Words | None = None
    told = False

    def on_start(self, started: Any) -> None:
        if self.say and not self.told:
            self.told = True
            print(self.say("compiling"), file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


_ANNOUNCER = _Announcer()


def announce_compiling(say: Words) -> None:
    """From now on, say why the wait if a kernel is not in the cache."""
    if _ANNOUNCER.say is None:
        event.register("numba:compile", _ANNOUNCER)
    _ANNOUNCER.say = say


@dataclass
class Display:
    """A ``Progress``: a bar where one can be redrawn, and elsewhere a line now and then."""

    say: Words
    transient: bool = False  # leave nothing behind when the work is done

    @contextmanager
    def __call__(self, title: Message, total: float) -> Iterator[Show]:
        announce_compiling(self.say)
        live = sys.stderr.isatty() or "ipykernel" in sys.modules
        with (self._bar if live else self._log)(self.say.message(title), total) as show:
            yield show

    @contextmanager
    def _log(self, title: str, total: float) -> Iterator[Show]:
        started = told = monotonic()
        latest = None

        def show(done: float, status: Message) -> None:
            nonlocal told, latest
            latest = status
            now = monotonic()
            if now - told > _LOG_SECONDS:
                left = self.say("seconds_left", (now - started) * max(total / done - 1, 0)) if done else ""
                detail = f"{self.say.message(status)}{left}"
                print(f"{title}: {detail}" if detail else f"{title}...", file=sys.stderr)
                told = now

        yield show
        if latest and not self.transient:
            print(f"{title}: {self.say.message(latest)}", file=sys.stderr)

    @contextmanager
    def _bar(self, title: str, total: float) -> Iterator[Show]:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

        progress = Progress(
            TextColumn(title, markup=False),
            BarColumn(12),
            TextColumn("{task.description}", markup=False),
            TimeRemainingColumn(),
            console=Console(stderr=True),
            transient=self.transient,
            redirect_stdout=False,
        )
        with progress:
            task = progress.add_task("", total=total)
            yield lambda done, status: progress.update(
                task, completed=done, description=self.say.message(status)
            )
