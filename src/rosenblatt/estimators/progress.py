"""The progress that ``verbose`` and the command show on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from time import monotonic
from typing import Any

from numba.core import event

from rosenblatt.engine.loop import Cursor, Watch
from rosenblatt.engine.state import State

Show = Callable[[float, str], None]  # how much is done, and what to say about it
_LOG_SECONDS = 5


class _Announcer(event.Listener):
    told = False

    def on_start(self, started: Any) -> None:
        if not self.told:
            self.told = True
            print("Compiling for this computer. It takes some seconds, the first time only.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


@cache
def announce_compiling() -> None:
    """From now on, say why the wait if a kernel is not in the cache."""
    event.register("numba:compile", _Announcer())


@contextmanager
def _log(title: str, total: float, transient: bool) -> Iterator[Show]:
    """A line now and then, where a bar cannot be redrawn."""
    started = told = monotonic()
    latest = ""

    def show(done: float, status: str) -> None:
        nonlocal told, latest
        latest, now = status, monotonic()
        if now - told > _LOG_SECONDS:
            left = f", {(now - started) * max(total / done - 1, 0):,.0f} s left" if done else ""
            print(f"{title}: {status}{left}", file=sys.stderr)
            told = now

    yield show
    if not transient:
        print(f"{title}: {latest}", file=sys.stderr)


@contextmanager
def bar(title: str, total: float, shown: bool, transient: bool = False) -> Iterator[Show]:
    if not shown:
        yield lambda done, status: None
        return
    announce_compiling()
    if not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        with _log(title, total, transient) as show:
            yield show
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    columns = TextColumn(title, markup=False), BarColumn(12), TextColumn("{task.description}", markup=False)
    progress = Progress(
        *columns,
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=transient,
        redirect_stdout=False,
    )
    with progress:
        task = progress.add_task("", total=total)
        yield lambda done, status: progress.update(task, completed=done, description=status)


@contextmanager
def epoch_bar(
    title: str, rows: int, epochs: int, shown: bool, transient: bool = False
) -> Iterator[Watch | None]:
    """A watcher of the epoch loop that shows rows, rate, running error and time left."""
    started = monotonic()
    with bar(title, rows * epochs, shown, transient) as show:

        def watch(state: State, at: Cursor) -> None:
            done, share = at.epoch * rows + at.seen, at.loss / max(at.seen, 1)
            loss = f"cost {share:.3g}" if state.rate else f"error {share:.1%}"
            rate = done / max(monotonic() - started, 1e-6)
            show(done, f"epoch {min(at.epoch + 1, epochs)}/{epochs}, {at.seen:,} rows, {rate:,.0f}/s, {loss}")

        yield watch if shown else None
