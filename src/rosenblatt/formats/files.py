"""Opening a user's file or standard input, and reading it as bytes or as text."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from rosenblatt import limits
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Message, Place, Refusal

BLOCK = 2**22  # fixed, since the size of the pieces that are read affects the order of streamed rows
_HEAD = 2**20
_TAIL = 2**16
_SYSTEM_FILES = ("desktop.ini", "thumbs.db", "ehthumbs.db", "__macosx", "icon\r")
_ENCODINGS = ["utf_8", "utf_16", "cp949", "cp1252"]  # of those that fit, the first is taken


class _Rewound(io.RawIOBase):
    """A stream whose first megabyte is kept as ``head`` and can be read again, even from a pipe."""

    def __init__(self, name: str, stream: Any) -> None:
        self._name = name
        self._stream = stream
        self._unread = memoryview(b"")
        head = bytearray(_HEAD)
        self.head = bytes(head[: self.readinto(head)])
        self._unread = memoryview(self.head)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._unread:
            count = min(len(buffer), len(self._unread))
            buffer[:count] = self._unread[:count]
            self._unread = self._unread[count:]
            return count
        try:
            return self._stream.readinto(buffer)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise Refusal("bad_gzip", file=self._name) from None


class Block(NamedTuple):
    first_line: int
    content: Any  # whole lines, as str or as bytes, whichever the stream gives
    is_last: bool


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
        self.head = start.head
        self.stream = io.BufferedReader(start)

    def close(self) -> None:
        if hasattr(self, "_file") and self.name != "standard input":
            self._file.close()
            self.head = b""

    __del__ = close

    def share_read(self) -> float:
        if self._file.closed:
            return 1.0
        return self._file.tell() / self.size if self.size else 0.0

    def seekable(self) -> IO[bytes]:
        """Return the data as a file that can seek, for formats whose table of contents is at the end."""
        if self.size is None or self._packed:
            return io.BytesIO(self.stream.read())
        self._file.seek(0)
        return self._file

    def encoding(self, notes: Notes | None = None) -> str:
        """Guess the encoding. CP949 and CP1252 are hard to tell apart, so for them a note shows the text."""
        from charset_normalizer import from_bytes

        end = len(self.head) if len(self.head) < _HEAD else self.head.rfind(b"\n") + 1
        if not end:  # there is no line end, so cut after a quote, which is never part of another character
            end = self.head.rfind(b'"') + 1
        if end % 2 and self.head[end : end + 1] == b"\0":  # the other half of a UTF-16 line end
            end += 1
        matches = from_bytes(
            self.head[:end], threshold=1, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        )
        fitting = sorted(matches, key=lambda match: _ENCODINGS.index(match.encoding))
        if not fitting:
            raise Refusal("no_text", file=self.name)
        best, *others = (match.encoding.replace("_", "-") for match in fitting)
        if notes is None or best.startswith("utf"):
            return best
        if piece := re.search(r"[^\n,;\t]{0,10}[^\0-\x7f][^\r\n]{0,15}", str(fitting[0])):
            kind, other = ("either_encoding", others[0]) if others else ("legacy_encoding", "")
            notes.add(kind, Place(self.name), encoding=best.upper(), piece=piece[0], other=other)
        return best

    def whole_text(self, encoding: str, most: int, what: Message) -> str:
        """Return all of the text. A file of more than ``most`` bytes is refused with the message ``what``."""
        limits.check(self.size or 0, most, what)
        data = self.stream.read(most + 1)
        limits.check(len(data), most, what)
        try:
            return data.decode(_known(encoding)).removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            raise self._undecodable(encoding, 1 + data.count(b"\n", 0, error.start)) from None

    def pieces(self, encoding: str, size: int) -> Iterator[str]:
        """Yield the text in pieces of ``size`` characters, without a BOM and with its line ends unchanged."""
        stream = io.TextIOWrapper(self.stream, _known(encoding), newline="")
        try:
            yield stream.read(size).removeprefix("\ufeff")
            yield from iter(lambda: stream.read(size), "")
        except UnicodeError:
            raise self._undecodable(encoding) from None

    def text(self, encoding: str, newline: str | None = None) -> Iterator[Block]:
        """Yield the text in blocks of whole lines. Bytes that do not decode are refused, with their line."""
        stream = io.TextIOWrapper(self.stream, _known(encoding), "surrogateescape", newline)
        try:
            for block in in_blocks(stream, self.name):
                if not block.content.isascii():
                    block.content.encode()  # fails at the first byte that was not decoded
                yield block
        except UnicodeEncodeError as error:
            line = block.first_line + error.object.count("\n", 0, error.start)
            raise self._undecodable(encoding, line) from None
        except UnicodeError:
            raise self._undecodable(encoding) from None

    def _undecodable(self, encoding: str, line: int | None = None) -> Refusal:
        return Refusal("wrong_encoding", place=Place(self.name, line=line), encoding=encoding)


def _known(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except LookupError:
        raise Refusal("unknown_encoding", encoding=encoding) from None
    return encoding


def in_blocks(stream: IO, name: str) -> Iterator[Block]:
    """Yield blocks of whole lines. The last block is never tiny, so a table's closing rows stay together."""
    line = 1
    ahead = stream.read(_TAIL)
    newline = "\n" if isinstance(ahead, str) else b"\n"
    while ahead:
        body = stream.read(BLOCK)
        rest = stream.readline(limits.LINE_BYTES)
        if len(body) - body.rfind(newline) - 1 + len(rest) > limits.LINE_BYTES:
            place = Place(name, line=line + (ahead + body).count(newline))
            raise Refusal("long_line", place=place, limit=limits.LINE_BYTES)
        after = stream.read(_TAIL)
        last = len(after) < _TAIL
        if last:
            rest = rest + after
            after = after[:0]
        block = after[:0].join((ahead, body, rest))
        ahead = after
        yield Block(line, block, last)
        if isinstance(block, str):
            line += block.count("\n")
        else:  # NumPy counts several times as fast, and lets the parser's threads run meanwhile
            line += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_FILES


def visible_files(folder: str | os.PathLike) -> list[Path]:
    """Return the files at any depth, in order, without those that Windows, macOS or Office would hide."""
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return sorted(path for path in found if not any(map(_is_hidden, path.relative_to(folder).parts)))
