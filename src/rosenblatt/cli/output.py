"""Where results and notes go: results to standard output, all else to standard error."""

import json
import os
import shutil
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any


def _screen(stream: IO[str]) -> Any:
    from rosenblatt.views.terminal import Screen

    live = stream.isatty()
    styled = live and not os.environ.get("NO_COLOR") and os.environ.get("TERM", "dumb") != "dumb"
    return Screen(
        getattr(stream, "encoding", None) or "utf-8",
        shutil.get_terminal_size().columns if live else None,
        styled,
    )


def tell(message: str) -> None:
    print(_screen(sys.stderr).wrapped(message), file=sys.stderr)


def tell_notes(notes: Any) -> None:
    for note in notes.untold():
        tell(f"Note: {note}")


def show(document: list) -> None:
    sys.stdout.write(_screen(sys.stdout).render(document))


def show_json(result: Any) -> None:
    print(json.dumps(result, default=str))  # pure ASCII, so it is right under any locale


def check_targets(targets: list[str | None], sources: list[str | None]) -> None:
    """Refuse, before any work, to write where that would fail or would destroy an input."""
    from rosenblatt.formats.files import check_writable

    taken = {os.path.realpath(path) for path in sources if path and os.path.isfile(path)}
    for path in filter(None, targets):
        check_writable(path)
        if os.path.realpath(path) in taken:
            raise ValueError(
                f"{path} is named twice, and would be overwritten. Choose another name for the output."
            )
        taken.add(os.path.realpath(path))


@contextmanager
def stream(
    path: str | None, for_excel: bool = False, encoding: str = "utf-8"
) -> Iterator[Callable[[str], Any]]:
    """Writes data to a file that appears only when whole, or else to standard output."""
    from rosenblatt.formats.files import replacing

    if path and path != "-":
        with replacing(path) as file:
            file.write("\ufeff".encode() * for_excel)
            yield lambda text: file.write(text.encode(encoding))
    elif sys.stdout.isatty():
        safe = _screen(sys.stdout).safe
        yield lambda text: sys.stdout.write(
            "\n".join("\t".join(map(safe, line.split("\t"))) for line in text.split("\n"))
        )
    else:
        out = sys.stdout.buffer

        def write(text: str) -> None:
            # Without a BOM, Excel reads UTF-8 in the system's code page. A pipe is better off without one.
            if for_excel and not text.isascii() and _is_new_file(out):
                text = "\ufeff" + text
            out.write(text.encode(encoding))
            out.flush()

        yield write


def _is_new_file(out: IO[bytes]) -> bool:
    try:
        about = os.fstat(out.fileno())
    except OSError:
        return False
    return stat.S_ISREG(about.st_mode) and about.st_size == 0
