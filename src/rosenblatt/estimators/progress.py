"""The progress bar that ``verbose`` and the command show on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from rosenblatt.engine.loop import Cursor, Watch
from rosenblatt.engine.state import State

Show = Callable[[float, str], None]  # how much is done, and what to say about it


@contextmanager
def bar(title: str, total: float | None, shown: bool, transient: bool = False) -> Iterator[Show]:
    if not shown:
        yield lambda done, status: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    columns = TextColumn(title, markup=False), BarColumn(16), TextColumn("{task.description}", markup=False)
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
