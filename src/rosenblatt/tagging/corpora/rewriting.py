"""Writing a corpus's sentences again with new tags, and changing nothing else."""

import csv
import io
import re
from typing import NamedTuple

from rosenblatt.tagging.corpora.line_file import SentenceLines
from rosenblatt.tagging.corpora.line_format import LineFormat

_CELL_BETWEEN_TABS = re.compile(r"(?<![^\t])[^\t]*")  # may be empty
_CELL_BETWEEN_SPACES = re.compile(r"[^ \t]+")
_BYTE_ORDER_MARK = "\ufeff"


def _with_attribute(cell: str, name: str, value: str) -> str:
    """Return a cell of CoNLL-U's attributes, such as "SpaceAfter=No", with ``name=value`` set or added."""
    parts = [] if cell == "_" else cell.split("|")
    for position, part in enumerate(parts):
        if part.partition("=")[0].strip() == name:
            parts[position] = f"{name}={value}"
            break
    else:
        parts.append(f"{name}={value}")
    return "|".join(parts)


def _line_end(line: str) -> str:
    """Return the line break with which a line ends, or "" if it has none."""
    return line[len(line.rstrip("\r\n")) :]


def _csv_line(cells: list[str], separator: str) -> str:
    """Return the cells as one line of CSV, quoted where needed, without a line break."""
    line = io.StringIO()
    csv.writer(line, delimiter=separator, lineterminator="").writerow(cells)
    return line.getvalue()


class Rewriter(NamedTuple):
    """Writes the sentences of a corpus of lines in their own format, with predicted tags."""

    format: LineFormat
    tag_column: int | None  # where the tags go, from 0. None adds a column
    attribute: str | None  # the tags' name within that column, if it is CoNLL-U's column of attributes
    with_confidence: bool

    def rewritten(self, sentence: SentenceLines, tags: list[str], confidences: list[float]) -> str:
        """Return a sentence's lines with the given tags, and the ``confidences`` unless that is empty."""
        confidence_cells = [f"{confidence:.3f}" for confidence in confidences]
        if self.format.has_sentence_per_line:
            return self._whole_sentence(sentence, tags, confidence_cells)
        lines = list(sentence.lines)
        for token, position in enumerate(sentence.row_positions):
            confidence = confidence_cells[token] if confidence_cells else None
            lines[position] = self._token_line(lines[position], sentence.rows[token], tags[token], confidence)
        header_position = self.format.header_line - sentence.first_line
        if 0 <= header_position < len(lines):
            lines[header_position] = self._header_line(lines[header_position])
        return "".join(lines)

    def _header_line(self, line: str) -> str:
        """Return the file's header line with a name for each column that tagging adds."""
        added_names = []
        if self.tag_column is None:
            added_names.append("predicted")
        if self.with_confidence:
            added_names.append("confidence")
        return self._edited(line, {}, added_names)

    def _token_line(self, line: str, cells: list[str], tag: str, confidence: str | None) -> str:
        """Return one token's line, which has the given ``cells``, with its new tag and any confidence."""
        replaced = {}
        added = []
        if self.tag_column is None:
            added.append(tag)
        elif self.attribute:
            replaced[self.tag_column] = _with_attribute(cells[self.tag_column], self.attribute, tag)
        else:
            replaced[self.tag_column] = tag
        if confidence is not None:
            misc = self.format.misc_column
            if misc is None:
                added.append(confidence)
            else:
                misc_cell = replaced.get(misc, cells[misc])
                replaced[misc] = _with_attribute(misc_cell, "Confidence", confidence)
        return self._edited(line, replaced, added)

    def _edited(self, line: str, replaced: dict[int, str], added: list[str]) -> str:
        """Return a line with the cells in ``replaced`` (by column) changed, and ``added`` appended."""
        text = line.rstrip("\r\n")
        line_end = line[len(text) :]
        if self.format.is_csv:
            return self._edited_csv(text, replaced, added) + line_end

        # Cells are replaced where they stand, so that the spacing stays. From the right, so offsets hold.
        separator = self.format.separator
        cell_pattern = _CELL_BETWEEN_TABS if separator == "\t" else _CELL_BETWEEN_SPACES
        cells = list(cell_pattern.finditer(text))
        for column in sorted(replaced, reverse=True):
            text = text[: cells[column].start()] + replaced[column] + text[cells[column].end() :]
        if added:
            if self.format.width == 1:  # the file has no separator of its own
                separator = "\t"
            text = separator.join([text.rstrip(" \t"), *added])
        return text + line_end

    def _edited_csv(self, text: str, replaced: dict[int, str], added: list[str]) -> str:
        """Return a row of CSV with the cells in ``replaced`` changed, and the ``added`` ones appended."""
        separator = self.format.separator
        mark = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
        cells = next(csv.reader([text.removeprefix(mark)], delimiter=separator, skipinitialspace=True))
        cells = [replaced.get(column, cell) for column, cell in enumerate(cells[: self.format.width])]
        return mark + _csv_line(cells + added, separator)

    def _whole_sentence(self, sentence: SentenceLines, tags: list[str], confidences: list[str]) -> str:
        """Return the output for a line that holds a whole sentence. Untagged text becomes a token a line."""
        (line,) = sentence.lines
        words = sentence.column(0)
        if self.format.kind == "text":
            columns = [words, tags, confidences] if confidences else [words, tags]
            return "".join("\t".join(cells) + "\n" for cells in zip(*columns)) + "\n"
        if not words:
            return line
        if self.format.kind == "slash":
            text = " ".join(f"{word}/{tag}" for word, tag in zip(words, tags))
        elif self.format.is_csv:
            text = _csv_line([" ".join(words), " ".join(tags)], self.format.separator)
        else:
            text = " ".join(words) + "\t" + " ".join(tags)
        if confidences:
            text += "\t" + " ".join(confidences)
        return text + _line_end(line)
