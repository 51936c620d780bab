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

BLOCK = 2**22  # how much is read at a time. It is fixed, since it affects the order of streamed rows
_HEAD = 2**20  # the first bytes, from which the format and the encoding are guessed
_TAIL = 2**16  # a rest that is smaller than this joins the block before it
_CACHED = 2**19  # a temporary array of this size stays in the cache, and needs no fresh memory
_GZIP_MAGIC = b"\x1f\x8b"
_SYSTEM_FILES = ("desktop.ini", "thumbs.db", "ehthumbs.db", "__macosx", "icon\r")
_ENCODINGS = ["utf_8", "utf_16", "cp949", "cp1252"]  # of those that fit, the first is taken
_AROUND_NON_ASCII = re.compile(r"[^\n,;\t]{0,10}[^\0-\x7f][^\r\n]{0,15}")


class _PeekedStream(io.RawIOBase):
    """A binary stream that offers its first megabyte as ``head``, and still reads from the very start.

    This lets us look at the start of a pipe, which cannot seek.
    """

    def __init__(self, name: str, stream: Any) -> None:
        self._name = name
        self._stream = stream
        self._unread = memoryview(b"")
        head = bytearray(_HEAD)
        length = self.readinto(head)
        self.head = bytes(head[:length])
        self._unread = memoryview(self.head)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        """Fill ``buffer`` from the unread part of ``head``, or else from the stream. Return the count."""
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
    """A run of whole lines from a file. ``first_line`` counts from 1."""

    first_line: int
    content: Any  # whole lines, as str or as bytes, whichever the stream gives
    is_last: bool


class Input:
    """An open file, or standard input if the path is "-". Gzip is unpacked as it is read.

    ``head`` is the first megabyte, ``stream`` reads all bytes from the start, and ``size`` is the size on
    disk, or None for a pipe.
    """

    def __init__(self, path: str | os.PathLike) -> None:
        self.size: int | None = None
        if path == "-":
            self.name = "standard input"
            self._file = sys.stdin.buffer
        else:
            self.name = os.fspath(path)
            self._file = open(path, "rb")  # noqa: SIM115
            if os.path.isfile(path):
                self.size = os.path.getsize(path)
        peeked = _PeekedStream(self.name, self._file)
        self._is_gzip = peeked.head.startswith(_GZIP_MAGIC)
        if self._is_gzip:
            peeked = _PeekedStream(self.name, gzip.GzipFile(fileobj=io.BufferedReader(peeked)))
        self.head = peeked.head
        self.stream = io.BufferedReader(peeked)

    def close(self) -> None:
        """Close the file, unless it is standard input or never opened."""
        if hasattr(self, "_file") and self.name != "standard input":
            self._file.close()
            self.head = b""

    __del__ = close

    def share_read(self) -> float:
        """Return how much of the file has been read, from 0 to 1. An open pipe's share is always 0."""
        if self._file.closed:
            return 1.0
        return self._file.tell() / self.size if self.size else 0.0

    def seekable(self) -> IO[bytes]:
        """Return the data as a file that can seek, for formats whose table of contents is at the end."""
        if self.size is None or self._is_gzip:
            return io.BytesIO(self.stream.read())
        self._file.seek(0)
        return self._file

    def _decodable_head(self) -> bytes:
        """Return ``head``, cut so that it does not end in the middle of a character."""
        is_whole_file = len(self.head) < _HEAD
        end = len(self.head) if is_whole_file else self.head.rfind(b"\n") + 1
        if not end:  # there is no line end, so cut after a quote, which is never part of another character
            end = self.head.rfind(b'"') + 1
        if end % 2 and self.head[end : end + 1] == b"\0":  # the other half of a UTF-16 line end
            end += 1
        return self.head[:end]

    def encoding(self, notes: Notes | None = None) -> str:
        """Return a guess of the text's encoding, such as "utf-8", and refuse a file that is not text.

        CP949 and CP1252 are easily confused, so for those a note quotes some decoded text for the user to
        check.
        """
        from charset_normalizer import from_bytes

        matches = from_bytes(
            self._decodable_head(), threshold=1, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        )
        fitting = sorted(matches, key=lambda match: _ENCODINGS.index(match.encoding))
        if not fitting:
            raise Refusal("no_text", file=self.name)
        best, *others = (match.encoding.replace("_", "-") for match in fitting)
        if notes is None or best.startswith("utf"):
            return best
        excerpt = _AROUND_NON_ASCII.search(str(fitting[0]))
        if excerpt:
            kind = "either_encoding" if others else "legacy_encoding"
            other = others[0] if others else ""
            notes.add(kind, Place(self.name), encoding=best.upper(), piece=excerpt[0], other=other)
        return best

    def whole_text(self, encoding: str, most: int, what: Message) -> str:
        """Return all of the text. A file of more than ``most`` bytes is refused with the message ``what``."""
        limits.check(self.size or 0, most, what)
        data = self.stream.read(most + 1)
        limits.check(len(data), most, what)
        try:
            return data.decode(_checked_encoding(encoding)).removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            raise self._undecodable(encoding, 1 + data.count(b"\n", 0, error.start)) from None

    def pieces(self, encoding: str, size: int) -> Iterator[str]:
        """Yield the text in pieces of ``size`` characters, without a BOM and with its line ends unchanged."""
        stream = io.TextIOWrapper(self.stream, _checked_encoding(encoding), newline="")
        try:
            yield stream.read(size).removeprefix("\ufeff")
            yield from iter(lambda: stream.read(size), "")
        except UnicodeError:
            raise self._undecodable(encoding) from None

    def text(self, encoding: str, newline: str | None = None) -> Iterator[Block]:
        """Yield the text in blocks of whole lines. Bytes that do not decode are refused, with their line."""
        stream = io.TextIOWrapper(self.stream, _checked_encoding(encoding), "surrogateescape", newline)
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
        """Return the error for bytes that are not valid in the encoding."""
        return Refusal("wrong_encoding", place=Place(self.name, line=line), encoding=encoding)


def _checked_encoding(encoding: str) -> str:
    """Return the name of an encoding unchanged. Refuse a name that Python does not know."""
    try:
        "a".encode(encoding)
    except LookupError:
        raise Refusal("unknown_encoding", encoding=encoding) from None
    return encoding


def _count_newlines(content: str | bytes) -> int:
    if isinstance(content, str):
        return content.count("\n")
    # NumPy counts several times as fast as bytes.count, and lets the parser's threads run meanwhile.
    text = np.frombuffer(content, np.uint8)
    parts = np.array_split(text, 1 + len(text) // _CACHED)
    return sum(int(np.count_nonzero(part == ord("\n"))) for part in parts)


def in_blocks(stream: IO, name: str) -> Iterator[Block]:
    """Yield a text or binary stream in blocks of whole lines. ``name`` is the file's, for errors.

    The last block is never tiny, so the totals and remarks that close a table stay together.
    """
    line = 1
    start = stream.read(_TAIL)
    empty = start[:0]
    newline = "\n" if isinstance(start, str) else b"\n"
    while start:
        body = stream.read(BLOCK)
        end = stream.readline(limits.LINE_BYTES)
        last_line_length = len(body) - body.rfind(newline) - 1 + len(end)
        if last_line_length > limits.LINE_BYTES:
            place = Place(name, line=line + (start + body).count(newline))
            raise Refusal("long_line", place=place, limit=limits.LINE_BYTES)
        next_start = stream.read(_TAIL)
        is_last = len(next_start) < _TAIL
        if is_last:
            end += next_start
            next_start = empty
        content = empty.join((start, body, end))
        del body  # so that the next block can reuse its memory
        yield Block(line, content, is_last)
        line += _count_newlines(content)
        start = next_start


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_FILES


def visible_files(folder: str | os.PathLike) -> list[Path]:
    """Return a folder's files at any depth, sorted, without those that Windows, macOS or Office hide."""
    visible = []
    for path in Path(folder).rglob("*"):
        parts = path.relative_to(folder).parts
        if path.is_file() and not any(map(_is_hidden, parts)):
            visible.append(path)
    return sorted(visible)
