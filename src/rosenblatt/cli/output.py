"""Printing results to standard output or to a file. Everything else goes to standard error."""

import json
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

from rosenblatt.wording.words import Words

_BOM = "\ufeff"  # without this mark, Excel reads a UTF-8 file in the system's code page


def words(lang: str | None = None) -> Words:
    """Return the wording for a value of --lang. None stands for the locale's language."""
    return Words(lang)


def tell(message: str) -> None:
    """Print a note or an error to standard error."""
    from rosenblatt.display import terminal

    terminal.tell(message)


def tell_written(*paths: str | None, lang: str | None = None) -> None:
    """Say on standard error which files were written. A path that is None was not asked for."""
    written = [path for path in paths if path]
    if written:
        say = Words(lang)
        tell(say("wrote", written))


def show(document: list) -> None:
    """Print a document to standard output as text, laid out for the terminal's width."""
    from rosenblatt.display import terminal

    sys.stdout.write(terminal.screen_of(sys.stdout).render(document))


def show_json(result: object) -> None:
    """Print a result as one line of JSON. That is pure ASCII, so it is right under any locale."""
    print(json.dumps(result, default=str))


def show_either(as_json: bool, facts: object, document: list) -> None:
    """Print a command's ``facts`` as JSON if ``as_json``, and else its ``document`` as text."""
    if as_json:
        show_json(facts)
    else:
        show(document)


def show_result(result: Any, as_json: bool) -> None:
    """Print the ``Result`` of a public function: its scores as JSON if ``as_json``, and else its text."""
    from rosenblatt.api.result import document_of

    if as_json:
        show_json(result.scores)
    else:
        show(document_of(result))


def _is_empty_file(output: IO[bytes]) -> bool:
    """Return True if the output goes to a regular file, such as after ``> out.csv``, that is still empty."""
    try:
        status = os.fstat(output.fileno())
    except OSError:
        return False
    return stat.S_ISREG(status.st_mode) and status.st_size == 0


def _write_to_terminal(made_safe: Callable[[str], str], text: str) -> None:
    """Write text to the terminal, passing all but its tabs and line breaks through ``made_safe``."""
    lines = ["\t".join(map(made_safe, line.split("\t"))) for line in text.split("\n")]
    sys.stdout.write("\n".join(lines))


def _write_to_redirection(for_excel: bool, encoding: str, text: str) -> None:
    """Write text to a standard output that is a pipe or a file. Only a file for Excel may get a BOM."""
    output = sys.stdout.buffer
    if for_excel and not text.isascii() and _is_empty_file(output):
        text = _BOM + text
    output.write(text.encode(encoding))
    output.flush()


@contextmanager
def stream(
    path: str | None, for_excel: bool = False, encoding: str = "utf-8"
) -> Iterator[Callable[[str], object]]:
    """Yield a function that writes text to the file at ``path``, or for None or "-" to standard output.

    The file appears only when it is whole. With ``for_excel``, it starts with a byte order mark.
    """
    from rosenblatt.display import terminal
    from rosenblatt.formats.writers.destinations import replacing

    if path and path != "-":
        with replacing(path) as file:
            if for_excel:
                file.write(_BOM.encode())
            yield lambda text: file.write(text.encode(encoding))
    elif sys.stdout.isatty():
        yield partial(_write_to_terminal, terminal.screen_of(sys.stdout).safe)
    else:
        yield partial(_write_to_redirection, for_excel, encoding)
