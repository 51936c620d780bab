"""Writing a corpus's sentences again with new tags, and changing nothing else."""

import csv
import io
import re
from typing import NamedTuple

from rosenblatt.tagging.corpora.line_file import BY_LINE, CorpusFile, Sentence


def _with_attribute(cell: str, name: str, value: str) -> str:
    parts = [] if cell == "_" else cell.split("|")
    place = next((n for n, part in enumerate(parts) if part.partition("=")[0].strip() == name), len(parts))
    parts[place : place + 1] = [f"{name}={value}"]
    return "|".join(parts)


def _line_end(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def _csv_line(cells: list[str], separator: str) -> str:
    csv.writer(line := io.StringIO(), delimiter=separator, lineterminator="").writerow(cells)
    return line.getvalue()


class Rewriter(NamedTuple):
    file: CorpusFile
    column: int | None  # where the tags go; None adds a column
    attribute: str | None  # the tags' name within that column, if it is CoNLL-U's column of attributes
    with_confidence: bool

    def _edited(self, line: str, replaced: dict[int, str], added: list[str]) -> str:
        """Return a line with some cells replaced, and some added at its end."""
        text = line.rstrip("\r\n")
        separator = self.file.separator
        if separator in ",;":
            mark = text[: text.startswith("\ufeff")]
            cells = next(csv.reader([text[len(mark) :]], delimiter=separator, skipinitialspace=True))
            cells = [replaced.get(j, cell) for j, cell in enumerate(cells[: self.file.width])]
            return mark + _csv_line(cells + added, separator) + _line_end(line)
        found = list(re.finditer(r"(?<![^\t])[^\t]*" if separator == "\t" else r"[^ \t]+", text))
        for j in sorted(replaced, reverse=True):
            text = text[: found[j].start()] + replaced[j] + text[found[j].end() :]
        joiner = "\t" if self.file.width == 1 else separator
        return joiner.join([text.rstrip(" \t") if added else text, *added]) + _line_end(line)

    def _token_line(self, line: str, cells: list[str], tag: str, confidence: list[str]) -> str:
        if self.column is None:
            return self._edited(line, {}, [tag, *confidence])
        replaced = {
            self.column: _with_attribute(cells[self.column], self.attribute, tag) if self.attribute else tag
        }
        if confidence and (misc := self.file.misc) is not None:
            replaced[misc] = _with_attribute(replaced.get(misc, cells[misc]), "Confidence", confidence.pop())
        return self._edited(line, replaced, confidence)

    def _sentence_line(self, sentence: Sentence, tags: list[str], confidences: list[str]) -> str:
        (line,) = sentence.lines
        words = sentence.column(0)
        if self.file.kind == "text":
            columns = [words, tags, confidences] if confidences else [words, tags]
            return "".join("\t".join(cells) + "\n" for cells in zip(*columns)) + "\n"
        if not words:
            return line
        columns = [list(map("/".join, zip(words, tags)))] if self.file.kind == "slash" else [words, tags]
        cells = list(map(" ".join, columns))
        separator = self.file.separator
        is_csv = self.file.kind == "rows" and separator in ",;"
        text = _csv_line(cells, separator) if is_csv else "\t".join(cells)
        return text + (f"\t{' '.join(confidences)}" if confidences else "") + _line_end(line)

    def rewritten(self, sentence: Sentence, tags: list[str], confidences: list[float]) -> str:
        shown = [f"{value:.3f}" for value in confidences]
        if self.file.kind in BY_LINE:
            return self._sentence_line(sentence, tags, shown)
        lines = list(sentence.lines)
        for n, (place, cells, tag) in enumerate(zip(sentence.places, sentence.rows, tags)):
            lines[place] = self._token_line(lines[place], cells, tag, shown[n : n + 1])
        if 0 <= (header := self.file.header_line - sentence.first) < len(lines):
            names = ["predicted"] * (self.column is None) + ["confidence"] * self.with_confidence
            lines[header] = self._edited(lines[header], {}, names)
        return "".join(lines)
