"""Printing results to standard output or to a file. Everything else goes to standard error."""

import json
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from rosenblatt.wording.words import Words


def words(lang: str | None = None) -> Words:
    return Words(lang)


def tell(message: str) -> None:
    from rosenblatt.display import terminal

    terminal.tell(message)


def tell_written(*paths: str | None, lang: str | None = None) -> None:
    if any(paths):
        tell(words(lang)("wrote", list(filter(None, paths))))


def show(document: list) -> None:
    from rosenblatt.display import terminal

    sys.stdout.write(terminal.screen_of(sys.stdout).render(document))


def show_json(result: object) -> None:
    print(json.dumps(result, default=str))  # pure ASCII, so it is right under any locale


def show_either(as_json: bool, facts: object, document: list) -> None:
    if as_json:
        show_json(facts)
    else:
        show(document)


def show_result(result: Any, as_json: bool) -> None:
    from rosenblatt.api.result import document_of

    if as_json:
        show_json(result.scores)
    else:
        show(document_of(result))


@contextmanager
def stream(
    path: str | None, for_excel: bool = False, encoding: str = "utf-8"
) -> Iterator[Callable[[str], object]]:
    """Yield a function that writes text to standard output, or to a file that appears only when whole."""
    from rosenblatt.display import terminal
    from rosenblatt.formats.writers.destinations import replacing

    if path and path != "-":
        with replacing(path) as file:
            if for_excel:
                file.write("\ufeff".encode())
            yield lambda text: file.write(text.encode(encoding))
    elif sys.stdout.isatty():
        safe = terminal.screen_of(sys.stdout).safe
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
