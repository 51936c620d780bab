"""Guarding standard output and standard error against a reader that goes away, as ``head`` does."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

_CLOSED = (errno.EPIPE, errno.EINVAL)  # Windows gives the second


class ReaderGone(BaseException):
    """Raised when nobody reads standard output any more. Commands write their files before they print."""


class _Guarded:
    def __init__(self, stream: IO, ends_the_work: bool) -> None:
        self._stream = stream
        self._ends_the_work = ends_the_work

    def __getattr__(self, name: str) -> object:
        value = getattr(self._stream, name)
        return _Guarded(value, self._ends_the_work) if name == "buffer" else value

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno not in _CLOSED:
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
    """End the command quietly if standard output is closed, and let it go on if standard error is."""
    before = sys.stdout, sys.stderr
    sys.stdout, sys.stderr = _Guarded(sys.stdout, True), _Guarded(sys.stderr, False)
    try:
        yield
    finally:
        sys.stdout, sys.stderr = before
