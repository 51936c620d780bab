"""Reading a lexicon file, in which each line has a word or phrase and then its class."""

import csv
import os
import re
from collections.abc import Collection

from rosenblatt import limits
from rosenblatt.formats.files import Input
from rosenblatt.messages import Message, Place, Refusal

_FEWEST_CLASSES_TO_JUDGE = 6  # with fewer, swapped columns cannot be told from right ones


def _separator_of(lines: Collection[str]) -> str:
    """Return the first of tab, semicolon and comma that most of the lines contain, or else a space."""
    for separator in "\t;,":
        if sum(separator in line for line in lines) > len(lines) / 2:
            return separator
    return " "


def _cells_of(line: str, separator: str) -> list[str]:
    """Split a line of a lexicon file into its cells, which are [phrase, class] if the line is valid."""
    if separator == " ":
        return line.rsplit(maxsplit=1)
    # Between tabs, a quote is a token, unless both cells are quoted.
    if separator == "\t" and not re.fullmatch(r'"[^\t]+"\t"[^\t]+"', line):
        cells = line.split("\t")
    else:
        cells = next(csv.reader([line], delimiter=separator))
    while cells and not cells[-1].strip():
        cells.pop()
    if len(cells) == 3:
        cluster, word, count = cells  # the layout of a file of Brown clusters
        if re.fullmatch("[01]+", cluster) and count.isdecimal():
            return [word, cluster]
    return [cell.strip() for cell in cells]


def _has_class_first(entries: dict[str, str]) -> bool:
    """Return True if a lexicon has far more classes than phrases, so that its columns must be swapped."""
    kinds = {kind for joined in entries.values() for kind in joined.split("|")}
    first_words = {phrase.split(" ")[0] for phrase in entries}
    return len(kinds) >= _FEWEST_CLASSES_TO_JUDGE and len(kinds) >= 2 * len(first_words)


def read(path: str | os.PathLike) -> dict[str, str]:
    """Read a lexicon file into a dict from phrase to class. Several classes are joined by "|"."""
    source = Input(path)
    text = source.whole_text(source.encoding(), limits.LEXICON_BYTES, Message("large_lexicon"))
    numbered_lines = enumerate(re.split("\r\n?|\n", text), 1)
    lines = {number: line for number, line in numbered_lines if line.strip(" \t,;")}
    separator = _separator_of(lines.values())

    entries: dict[str, str] = {}
    for number, line in lines.items():
        if line.startswith("# "):
            continue
        try:
            phrase, kind = _cells_of(line, separator)
        except (ValueError, csv.Error):
            raise Refusal("bad_lexicon_line", place=Place(source.name, line=number), text=line) from None
        if phrase in entries:
            entries[phrase] += f"|{kind}"
        else:
            entries[phrase] = kind

    if not entries:
        raise Refusal("no_tokens", file=source.name)
    if _has_class_first(entries):
        raise Refusal("class_first", file=source.name)
    return entries
