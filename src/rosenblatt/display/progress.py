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

_LOG_SECONDS = 5  # between two lines of progress, where no bar can be drawn


class _CompileAnnouncer(event.Listener):
    """Prints one line to explain the wait, the first time that Numba starts to compile."""

    say: Words | None = None
    has_announced = False

    def on_start(self, started: Any) -> None:
        if self.say and not self.has_announced:
            self.has_announced = True
            is_kept = started.data["dispatcher"].stats.cache_path is not None
            print(self.say("compiling" if is_kept else "compiling_unkept"), file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


_ANNOUNCER = _CompileAnnouncer()


def announce_compiling(say: Words) -> None:
    """From now on, explain the wait on standard error when Numba first has to compile a kernel."""
    if _ANNOUNCER.say is None:
        event.register("numba:compile", _ANNOUNCER)
    _ANNOUNCER.say = say


@dataclass
class Display:
    """Shows progress on standard error: a bar in a terminal or notebook, and occasional lines elsewhere."""

    say: Words
    transient: bool = False  # leave nothing behind when the work is done

    @contextmanager
    def __call__(self, title: Message, total: float) -> Iterator[Show]:
        announce_compiling(self.say)
        can_redraw = sys.stderr.isatty() or "ipykernel" in sys.modules
        open_display = self._bar if can_redraw else self._log
        with open_display(self.say.message(title), total) as show:
            yield show

    @contextmanager
    def _log(self, title: str, total: float) -> Iterator[Show]:
        """Show progress as a new line every few seconds, for a log file or a pipe."""
        started_at = monotonic()
        printed_at = started_at
        last_status = None

        def show(done: float, status: Message) -> None:
            nonlocal printed_at, last_status
            last_status = status
            now = monotonic()
            if now - printed_at <= _LOG_SECONDS:
                return
            detail = self.say.message(status)
            if done:
                seconds_left = (now - started_at) * max(total / done - 1, 0)
                detail += self.say("seconds_left", seconds_left)
            line = f"{title}: {detail}" if detail else f"{title}..."
            print(line, file=sys.stderr)
            printed_at = now

        yield show
        if last_status and not self.transient:
            print(f"{title}: {self.say.message(last_status)}", file=sys.stderr)

    @contextmanager
    def _bar(self, title: str, total: float) -> Iterator[Show]:
        """Show progress as a bar that is redrawn in place."""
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
