"""Telling a file's format from its first bytes. Some formats are recognised only to refuse them by name."""

import re
from collections.abc import Callable

from rosenblatt.formats.files import Input
from rosenblatt.formats.readers.separators import is_strict_table, separator_by_name
from rosenblatt.messages import Refusal

_HEAD_BYTES = 2**17  # a text format is judged by this many bytes,
_HEAD_LINES = 100  # and at most this many lines
_MOST = 0.8  # the share of lines that must fit a format
_WORKBOOK_MAGIC = (b"PK\3\4", b"\xd0\xcf\x11\xe0")  # a zip archive (xlsx, ods), and the old xls
_BOM_BYTES = b"\xef\xbb\xbf\xff\xfe"  # of UTF-8 and UTF-16
_LATER_OBJECT = re.compile(rb'.*\n\{"[^\t\n]*\}\r?\n')  # JSON Lines below one line of something else
_SPARSE_LINE = re.compile(rb"[^\s;|]+(\s+[^\s:,;]+:[^\s:;]*)*\s*")  # a word, and then only a:b pairs
_SPARSE_START = re.compile(rb"([^\s,;]+(,\d+)*\s+)?(qid|-?\d+):\S")  # perhaps a label, and then index:value
_MANY_LABELS = re.compile(rb"\d+(,\d+)+( \d+:[-\d.e]+){2}")  # LIBSVM with labels such as 1,2
_FASTTEXT = re.compile(rb"(^|\s)__label__[^\s,;]+(\s|$)")
_NUMBER = rb"[-+]?[\d.]+(?:e[-+]?\d+)?"
# For each format that we do not read: the name of the refusal, and the pattern of its lines.
_FOREIGN = {
    "is_vowpal": re.compile(
        rb"[-+\d][-+\d.,: ]*(?: '?\S+| )\|(?:[^\s|]+ +[^\s|]|.*\S:" + _NUMBER + rb"(?: |$)).*"
    ),
    "has_costs": re.compile(_NUMBER + rb"\s+(?:qid:\d+\s+)?cost:" + _NUMBER + rb"(?:\s+\d+:\S+)*"),
    "named_features": re.compile(_NUMBER + rb"(?:\s+[A-Za-z_]\w*:" + _NUMBER + rb"){2,}"),
}


def _most_lines_fit(fits: Callable[[bytes], object], lines: list[bytes]) -> bool:
    """Return whether there are lines, and at least four in five of them pass the test ``fits``."""
    fitting = list(filter(fits, lines))
    return len(lines) > 0 and len(fitting) >= _MOST * len(lines)


def _is_libsvm(lines: list[bytes]) -> bool:
    """Return whether the lines look like LIBSVM, even with faults that its reader will then name."""
    sparse_lines = list(filter(_SPARSE_START.match, lines))
    if not sparse_lines:
        return False
    first = lines[0]
    starts_with_number = re.fullmatch(rb"[-+\d.,e]+", first.split()[0])
    if not (_SPARSE_START.match(first) or starts_with_number):
        return False
    if _most_lines_fit(_SPARSE_LINE.fullmatch, lines):
        return True
    looks_like_a_row = re.search(rb"[,;|]|:\d+\s+[^:]+$", first)  # a separator, or words after a time
    return 2 * len(sparse_lines) >= len(lines) and not looks_like_a_row


def _is_table(lines: list[bytes], separator: str) -> bool:
    """Return whether undecoded lines are valid CSV under the separator, with rows of one width."""
    return is_strict_table([line.decode("latin-1") + "\n" for line in lines], separator)


def _refuse_foreign_format(name: str, lines: list[bytes]) -> None:
    """Refuse the file ``name`` if its lines only resemble LIBSVM, as those of Vowpal Wabbit do."""
    for kind, pattern in _FOREIGN.items():
        if kind == "has_costs":  # only some rows may have a cost
            is_foreign = any(map(pattern.fullmatch, lines))
        else:
            is_foreign = _most_lines_fit(pattern.fullmatch, lines) and bool(pattern.fullmatch(lines[0]))
        if is_foreign:
            raise Refusal(kind, file=name)


def _text_format(name: str, head: bytes) -> str:
    """Return the format of a text file, given its name and its first bytes. The fallback is "csv"."""
    separator = separator_by_name(name)
    whole_lines = head.rsplit(b"\n", 1)[0].splitlines()[:_HEAD_LINES]
    if separator and _is_table(whole_lines, separator):
        return "csv"
    if re.match(rb'\s*\[\s*\{\s*["}]', head):
        return "json"
    if re.match(rb'\s*\{\s*["}]', head) or (_LATER_OBJECT.match(head) and not separator):
        return "jsonl"
    if re.match(rb"(\s*%.*\n)*\s*@relation\b", head, re.I):
        raise Refusal("is_arff", file=name)
    lines = [line.strip() for line in head.splitlines()[:_HEAD_LINES] if line.strip()]
    if _most_lines_fit(_FASTTEXT.search, lines) and _FASTTEXT.search(lines[0]):
        return "fasttext"
    without_comments = (line.split(b"#")[0].strip() for line in lines)
    lines = [line for line in without_comments if line]
    if not _MANY_LABELS.match(head) and (_is_table(lines, ",") or _is_table(lines, ";")):
        return "csv"
    _refuse_foreign_format(name, lines)
    return "libsvm" if _is_libsvm(lines) else "csv"


def format_of(source: Input) -> str:
    """Guess a file's format, as ``--format`` would name it. Every kind of workbook is called "xlsx"."""
    head = source.head
    if head.startswith(_WORKBOOK_MAGIC):
        return "xlsx"
    if head.startswith(b"PAR1"):
        return "parquet"
    if head[8:25] == b'{"__metadata__":{':  # a safetensors header
        raise Refusal("model_as_data", file=source.name)
    # Without zero bytes and a byte order mark, ASCII characters look alike in all of our encodings.
    as_ascii = head[:_HEAD_BYTES].replace(b"\0", b"").lstrip(_BOM_BYTES)
    return _text_format(source.name, as_ascii)
