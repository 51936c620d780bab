"""Telling a file's format from its first bytes. Some formats are recognised only to refuse them by name."""

import re

from rosenblatt.formats.files import Input
from rosenblatt.formats.readers.delimited import is_strict_table, separator_by_name
from rosenblatt.messages import Refusal

_HEAD_BYTES = 2**17
_HEAD_LINES = 100
_MOST = 0.8
_LATER_OBJECT = re.compile(rb'.*\n\{"[^\t\n]*\}\r?\n')  # JSON Lines below one line of something else
_SPARSE_LINE = re.compile(rb"[^\s;|]+(\s+[^\s:,;]+:[^\s:;]*)*\s*")
_PAIRED = re.compile(rb"([^\s,;]+(,\d+)*\s+)?(qid|-?\d+):\S")
_MANY_LABELS = re.compile(rb"\d+(,\d+)+( \d+:[-\d.e]+){2}")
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


def _are_most(matches: list, lines: list[bytes]) -> bool:
    return bool(lines) and len(matches) >= _MOST * len(lines)


def _is_libsvm(lines: list[bytes]) -> bool:
    paired = list(filter(_PAIRED.match, lines))
    if not paired or not (paired[0] is lines[0] or re.fullmatch(rb"[-+\d.,e]+", lines[0].split()[0])):
        return False
    if _are_most(list(filter(_SPARSE_LINE.fullmatch, lines)), lines):
        return True
    return 2 * len(paired) >= len(lines) and not re.search(rb"[,;|]|:\d+\s+[^:]+$", lines[0])


def _is_table(lines: list[bytes], separator: str) -> bool:
    return is_strict_table([line.decode("latin-1") + "\n" for line in lines], separator)


def _text_format(name: str, head: bytes) -> str:
    separator = separator_by_name(name)
    if separator and _is_table(head.rsplit(b"\n", 1)[0].splitlines()[:_HEAD_LINES], separator):
        return "csv"
    if re.match(rb'\s*\[\s*\{\s*["}]', head):
        return "json"
    if re.match(rb'\s*\{\s*["}]', head) or (_LATER_OBJECT.match(head) and not separator):
        return "jsonl"
    if re.match(rb"(\s*%.*\n)*\s*@relation\b", head, re.I):
        raise Refusal("is_arff", file=name)
    with_comments = [line.strip() for line in head.splitlines()[:_HEAD_LINES] if line.strip()]
    if _are_most(list(filter(_FASTTEXT.search, with_comments)), with_comments) and _FASTTEXT.search(
        with_comments[0]
    ):
        return "fasttext"
    lines = [line for line in (line.split(b"#")[0].strip() for line in with_comments) if line]
    if not _MANY_LABELS.match(head) and (_is_table(lines, ",") or _is_table(lines, ";")):
        return "csv"
    for kind, pattern in _FOREIGN.items():
        found = list(filter(pattern.fullmatch, lines))
        if (found and kind == "has_costs") or (_are_most(found, lines) and pattern.fullmatch(lines[0])):
            raise Refusal(kind, file=name)
    return "libsvm" if _is_libsvm(lines) else "csv"


def format_of(source: Input) -> str:
    head = source.head
    if head.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        return "xlsx"
    if head.startswith(b"PAR1"):
        return "parquet"
    if head[8:25] == b'{"__metadata__":{':
        raise Refusal("model_as_data", file=source.name)
    bare = head[:_HEAD_BYTES].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")  # whatever the encoding
    return _text_format(source.name, bare)
