"""Reading a file of words or phrases with a class each."""

import csv
import os
import re

from rosenblatt import limits
from rosenblatt.formats.files import Input
from rosenblatt.messages import Message, Place, Refusal

_FEWEST_TO_JUDGE = 6  # with fewer classes, swapped columns cannot be told from right ones


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.rsplit(None, 1)
    all_quoted = re.fullmatch(r'"[^\t]+"\t"[^\t]+"', line)  # else a quote between tabs is a token
    plain = separator == "\t" and not all_quoted
    cells = line.split("\t") if plain else next(csv.reader([line], delimiter=separator))
    while cells and not cells[-1].strip():
        cells.pop()
    if len(cells) == 3 and re.fullmatch("[01]+", cells[0]) and cells[2].isdecimal():
        return [cells[1], cells[0]]  # Brown clusters: path, word, count
    return [cell.strip() for cell in cells]


def read(path: str | os.PathLike) -> dict[str, str]:
    """Return each phrase's class. A phrase with several classes gets them all, joined by bars."""
    source = Input(path)
    text = source.whole_text(source.encoding(), limits.LEXICON_BYTES, Message("large_lexicon"))
    lines = {n: line for n, line in enumerate(re.split("\r\n?|\n", text), 1) if line.strip(" \t,;")}
    common = [mark for mark in "\t;," if 2 * sum(mark in line for line in lines.values()) > len(lines)]
    entries: dict[str, str] = {}
    for number, line in lines.items():
        if line.startswith("# "):
            continue
        try:
            phrase, kind = _cells(line, common[0] if common else " ")
        except (ValueError, csv.Error):
            raise Refusal("bad_lexicon_line", place=Place(source.name, line=number), text=line) from None
        entries[phrase] = f"{entries[phrase]}|{kind}" if phrase in entries else kind
    if not entries:
        raise Refusal("no_tokens", file=source.name)
    kinds = {kind for joined in entries.values() for kind in joined.split("|")}
    if len(kinds) >= max(_FEWEST_TO_JUDGE, 2 * len({phrase.split(" ")[0] for phrase in entries})):
        raise Refusal("class_first", file=source.name)
    return entries
