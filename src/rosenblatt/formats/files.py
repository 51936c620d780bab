"""Opening what users name, and writing files that are either whole or absent."""

import errno
import gzip
import io
import os
import secrets
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from rosenblatt import limits
from rosenblatt.messages import Place, Refusal

BLOCK = 2**22  # a constant, because the pieces in which rows arrive decide how they are dealt to blocks
_HEAD = 2**20
_TAIL = 2**16


class _Rewound(io.RawIOBase):
    """A stream whose first bytes have been looked at. Pipes cannot seek."""

    def __init__(self, name: str, stream: Any) -> None:
        self._name, self._stream, self._unread = name, stream, memoryview(b"")
        head = bytearray(_HEAD)
        self.head = bytes(head[: self.readinto(head)])
        self._unread = memoryview(self.head)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._unread:
            count = min(len(buffer), len(self._unread))
            buffer[:count], self._unread = self._unread[:count], self._unread[count:]
            return count
        try:
            return self._stream.readinto(buffer)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise Refusal("bad_gzip", file=self._name) from None


class Input:
    """A file, or standard input for ``-``, unpacked if it is gzip. ``head`` is its first megabyte."""

    def __init__(self, path: str | os.PathLike) -> None:
        self.name = "standard input" if path == "-" else os.fspath(path)
        self._file = sys.stdin.buffer if path == "-" else open(path, "rb")  # noqa: SIM115
        self.size = os.path.getsize(path) if path != "-" and os.path.isfile(path) else None
        start = _Rewound(self.name, self._file)
        self._packed = start.head.startswith(b"\x1f\x8b")
        if self._packed:
            start = _Rewound(self.name, gzip.GzipFile(fileobj=io.BufferedReader(start)))
        self.head, self.stream = start.head, io.BufferedReader(start)

    def __del__(self) -> None:
        if hasattr(self, "_file") and self.name != "standard input":
            self._file.close()

    def share_read(self) -> float:
        return self._file.tell() / self.size if self.size else 0.0

    def seekable(self) -> IO[bytes]:
        """For formats that keep their table of contents at the end."""
        if self.size is None or self._packed:
            return io.BytesIO(self.stream.read())
        self._file.seek(0)
        return self._file

    def encoding(self) -> str:
        from charset_normalizer import from_bytes

        end = len(self.head) if len(self.head) < _HEAD else self.head.rfind(b"\n") + 1
        end += end % 2 and self.head[end : end + 1] == b"\0"  # the other half of a UTF-16 line end
        known = ["utf_8", "utf_16", "cp949", "cp1252"]
        fitting = from_bytes(self.head[:end], threshold=1, cp_isolation=known, preemptive_behaviour=False)
        # Its ranking distrusts symbols such as ○ and △, but other text is hardly ever valid UTF-8.
        best = min(fitting, key=lambda match: match.encoding != "utf_8", default=None)
        if best is None:
            raise Refusal("no_text", file=self.name)
        return best.encoding.replace("_", "-")

    def text(self, encoding: str, newline: str | None = None) -> Iterator[tuple[int, str, bool]]:
        """The blocks of ``in_blocks``, decoded. Bytes that do not decode are an error with their line."""
        try:
            stream = io.TextIOWrapper(self.stream, encoding, "surrogateescape", newline)
            for line, block, last in in_blocks(stream, self.name):
                block.isascii() or block.encode()
                yield line, block, last
        except LookupError:
            raise Refusal("unknown_encoding", encoding=encoding) from None
        except UnicodeError as error:
            place = Place(self.name)
            if isinstance(error, UnicodeEncodeError):
                place = Place(self.name, line=line + block.count("\n", 0, error.start))
            raise Refusal("wrong_encoding", place=place, encoding=encoding) from None


def in_blocks(stream: IO, name: str) -> Iterator[tuple[int, Any, bool]]:
    """Whole lines of text or bytes, some megabytes at a time: (first line's number, block, whether last).

    The last block is never tiny, so that a table's closing rows arrive together.
    """
    line, ahead = 1, stream.read(_TAIL)
    newline = "\n" if isinstance(ahead, str) else b"\n"
    while ahead:
        body, rest = stream.read(BLOCK), stream.readline(limits.LINE_BYTES)
        if len(body) - body.rfind(newline) - 1 + len(rest) > limits.LINE_BYTES:
            place = Place(name, line=line + (ahead + body).count(newline))
            raise Refusal("long_line", place=place, limit=limits.LINE_BYTES)
        after = stream.read(_TAIL)
        last = len(after) < _TAIL
        if last:
            rest, after = rest + after, after[:0]
        block, ahead = after[:0].join((ahead, body, rest)), after
        yield line, block, last
        # NumPy counts bytes several times as fast, and lets the parser's threads run meanwhile.
        line += (
            block.count(newline)
            if newline == "\n"
            else int(np.count_nonzero(np.frombuffer(block, np.uint8) == 10))
        )


def check_writable(path: str | os.PathLike) -> None:
    """Refuse before the work what would be refused after it."""
    target = Path(path)
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, "this is a folder; name a file", os.fspath(path))
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "its folder does not exist", os.fspath(path))


def check_targets(targets: Iterable[Any], sources: Iterable[Any]) -> None:
    """Refuse, before any work, to write where that would fail or would destroy an input."""
    paths = [path for path in sources if isinstance(path, str | os.PathLike) and os.path.isfile(path)]
    taken = set(map(os.path.realpath, paths))
    for path in filter(None, targets):
        check_writable(path)
        if os.path.realpath(path) in taken:
            raise Refusal("overwrites", file=os.fspath(path))
        taken.add(os.path.realpath(path))


@contextmanager
def replacing(path: str | os.PathLike) -> Iterator[IO[bytes]]:
    """Write beside the target, and rename once all is on disk. On any failure the old file stays."""
    check_writable(path)
    if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe cannot be renamed over
        with open(path, "wb") as device:
            yield device
        return
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.part")
    try:
        with open(draft, "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)
    except OSError as error:
        if error.errno and error.filename in (None, os.fspath(draft)):
            error.filename, error.filename2 = os.fspath(path), None
        raise
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: str | os.PathLike, text: str, encoding: str = "utf-8") -> None:
    with replacing(path) as file:
        file.write(text.encode(encoding))
