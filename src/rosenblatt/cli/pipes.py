"""Guarding standard output and standard error against a reader that goes away, as ``head`` does."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

_CLOSED_PIPE_ERRORS = (errno.EPIPE, errno.EINVAL)  # Windows gives the second


class ReaderGone(BaseException):
    """Raised when nobody reads standard output any more. Commands write their files before they print."""


class _Guarded:
    """Wraps an output stream, so that writing to a closed pipe raises no ``OSError``.

    If ``ends_the_work``, it raises ``ReaderGone`` instead. Otherwise the text is silently dropped.
    """

    def __init__(self, stream: IO, ends_the_work: bool) -> None:
        self._stream = stream
        self._ends_the_work = ends_the_work

    def __getattr__(self, name: str) -> object:
        value = getattr(self._stream, name)
        if name == "buffer":  # bytes that are written directly need the guard too
            return _Guarded(value, self._ends_the_work)
        return value

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Catch a closed pipe's error in the ``with`` block, and send all later output to the null device."""
        try:
            yield
        except OSError as error:
            if error.errno not in _CLOSED_PIPE_ERRORS:
                raise
            with suppress(OSError), open(os.devnull, "wb") as nowhere:  # Python flushes again at exit
                os.dup2(nowhere.fileno(), self._stream.fileno())
            if self._ends_the_work:
                raise ReaderGone from None

    def write(self, data: str | bytes) -> int:
        with self._writing():
            self._stream.write(data)
        return len(data)

    def flush(self) -> None:
        with self._writing():
            self._stream.flush()


@contextmanager
def guarded() -> Iterator[None]:
    """In the ``with`` block, raise ``ReaderGone`` if stdout is closed, and ignore it if stderr is."""
    stdout = sys.stdout
    stderr = sys.stderr
    sys.stdout = _Guarded(stdout, ends_the_work=True)
    sys.stderr = _Guarded(stderr, ends_the_work=False)
    try:
        yield
    finally:
        sys.stdout = stdout
        sys.stderr = stderr
