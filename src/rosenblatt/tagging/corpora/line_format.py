"""Guessing the format of a corpus of lines from its first lines: its kind, separator, header and width."""

import re
from collections.abc import Sequence
from itertools import pairwise

from rosenblatt.tagging.corpora import headers
from rosenblatt.tagging.corpora.lines import (
    BLANK,
    NEARLY_ALL,
    CorpusLines,
    cells_of,
    commonest_width,
    separator_of,
)

CONLLU_COLUMNS = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
CONLLU_ID = re.compile(r"[0-9]{1,9}([-.][0-9]{1,9})?")  # 3 is a word, 3-4 a range, and 3.1 an empty node
SLASHED_WORD = re.compile(r".+/[^/]+")  # owls/NOUN
METADATA = re.compile(r"# ?([\w.]+ ?=[ \S]|new(doc|par)\b)")  # a comment such as "# sent_id = 1"
REPEATED_TEXT = re.compile(r"(;|\$|//|%%)[^\t]+\t*")  # some corpora repeat each sentence above its tokens
CONFIDENCE = re.compile(r"(?:0\.[5-9][0-9][0-9]|1\.000)")  # as ``tag --confidence`` writes it
_FINAL_CONFIDENCES = re.compile(rf"\t{CONFIDENCE.pattern}(?: {CONFIDENCE.pattern})*+\s*$")
_DECLARED_COLUMNS = re.compile(r"\ufeff?# ?global\.columns ?= ?(\S.*)")  # the first line of CoNLL-U Plus


def without_confidences(line: str) -> str:
    """Return a line without the confidences that ``tagger tag --confidence`` appended after a tab."""
    return _FINAL_CONFIDENCES.sub("", line)


def _declared_columns(lines: list[str]) -> list[str]:
    """Return the column names that the first line of a CoNLL-U Plus file declares, or [] for other files."""
    match = _DECLARED_COLUMNS.match(lines[0]) if lines else None
    if not match:
        return []
    names = match[1].lower().split()
    return names if "form" in names else []


def _may_repeat_text(lines: list[str]) -> bool:
    """Return True if a line that starts with ";" or "$" may be skipped as a comment in this corpus.

    Some corpora repeat each sentence on such lines, above its tokens. In a file without tabs, such a line
    could also be the token ";" with its tag, so it is skipped only if the file opens with a ";" and a "$"
    line.
    """
    opens_with_pair = re.match(r"; .+\n\$\S", "\n".join(lines[:2]))
    return bool(opens_with_pair) or any("\t" in line.strip() for line in lines)


class LineFormat:
    """How the lines of a corpus file are to be read, as guessed from the first of them.

    ``kind`` is one of these, and is guessed unless the caller gives it:

        conllu    CoNLL-U or CoNLL-U Plus
        columns   a token on each line, with its cells
        slash     a sentence on each line, as owls/NOUN hunt/VERB
        rows      a sentence on each line: its words, a tab, and their tags
        text      a sentence on each line, without tags

    A file that is to be tagged may have no tags. For one, give the ``model_tags``, and as ``untagged_width``
    the number of columns that the model's training file had apart from its tags.
    """

    def __init__(
        self, source: CorpusLines, kind: str | None, model_tags: Sequence[str] | None, untagged_width: int
    ) -> None:
        # Only the lines that are not blank count, without their line ends.
        line_numbers = [number for number, line in enumerate(source.head, 1) if not BLANK.fullmatch(line)]
        lines = [source.head[number - 1].lstrip("\ufeff").rstrip("\r\n") for number in line_numbers]
        self.may_repeat_text = _may_repeat_text(lines)
        self.names: list[str] = []  # of the columns
        self.header_line = 0  # its number from 1, or 0 if there is no header
        self.sentence_columns: list[int] = []  # in which a change of value starts a sentence

        header = headers.find_header(lines) if kind in (None, "columns", "rows") else None
        if header:
            token_lines = self._without_comments(lines[header.position + 1 :])
            self.separator = header.separator
            self.names = header.names
            self.header_line = line_numbers[header.position]
        else:
            token_lines = self._without_comments(lines)
            self.separator = separator_of(token_lines)
        self._sample_rows = [self.cells(line) for line in token_lines if not self.is_blank(line)]
        self.width, regular_share = commonest_width(self._sample_rows)

        declared_names = _declared_columns(lines)
        if kind:
            self.kind = kind
        elif declared_names or self._looks_like_conllu():
            self.kind = "conllu"
        else:
            self.kind = self._guess_kind(token_lines, regular_share, model_tags, untagged_width)

        if self.kind == "conllu":
            self.names = declared_names or CONLLU_COLUMNS
            self.separator = "\t"
            self.width = len(self.names)
            self.header_line = 0
        elif self.kind in ("slash", "rows"):
            self.width = 2  # a token and its tag
        elif self.kind == "columns":
            self._find_sentence_columns(line_numbers)

    @property
    def has_sentence_per_line(self) -> bool:
        return self.kind in ("slash", "rows", "text")

    @property
    def is_csv(self) -> bool:
        return self.separator in ",;"

    @property
    def has_conllu_ids(self) -> bool:
        """True if the file is CoNLL-U whose first column numbers the words."""
        return self.kind == "conllu" and self.names[0] == "id"

    @property
    def misc_column(self) -> int | None:
        """The index of CoNLL-U's column MISC, which holds attributes such as NER=B-PER, or None."""
        if self.kind == "conllu" and "misc" in self.names:
            return self.names.index("misc")
        return None

    def cells(self, line: str) -> list[str]:
        """Split one of the file's lines, given without its line end, into cells."""
        return cells_of(line, self.separator, quoted_tabs=bool(self.header_line))

    def is_blank(self, line: str) -> bool:
        """Return True for a line of white space, or for a spreadsheet's empty row such as ",,"."""
        if BLANK.fullmatch(line):
            return True
        return self.separator in ",;" and not line.strip(self.separator + '" ')

    def sample(self, column: int) -> list[str]:
        """Return a column's cells in the first lines of the file."""
        return [row[column] for row in self._sample_rows if len(row) == self.width]

    def _without_comments(self, lines: list[str]) -> list[str]:
        """Return the lines that look like tokens. If all start with "#", only clear comments are dropped."""
        if self.may_repeat_text:
            lines = [line for line in lines if not REPEATED_TEXT.fullmatch(line)]
        token_lines = [line for line in lines if not line.startswith(("#", "-DOCSTART-"))]
        if token_lines:
            return token_lines
        return [line for line in lines if not METADATA.match(line)]

    def _looks_like_conllu(self) -> bool:
        """Return True if the file has no header, starts with numbered words, and has a row of ten cells."""
        starts_with_ids = all(CONLLU_ID.fullmatch(row[0]) for row in self._sample_rows[:3])
        has_ten_cells = any(len(row) == len(CONLLU_COLUMNS) for row in self._sample_rows)
        return starts_with_ids and has_ten_cells and not self.names

    def _guess_kind(
        self,
        token_lines: list[str],
        regular_share: float,
        model_tags: Sequence[str] | None,
        untagged_width: int,
    ) -> str:
        """Return "slash", "rows", "columns" or "text" for a file that is not CoNLL-U.

        ``regular_share`` is the share of lines that have the commonest number of cells. ``model_tags`` is
        None for a file that must have tags, which is therefore never "text".
        """
        token_lines = list(map(without_confidences, token_lines))
        words = " ".join(token_lines).split()
        slash_tags = [word.rpartition("/")[2] for word in words if SLASHED_WORD.fullmatch(word)]
        if model_tags is not None:
            slash_tags = [tag for tag in slash_tags if tag in model_tags]
        if len(slash_tags) > NEARLY_ALL * len(words):
            return "slash"

        rows = map(self.cells, token_lines)
        sentence_rows = sum(len(row) == 2 and " " in row[0] and " " in row[1] for row in rows)
        if sentence_rows > len(self._sample_rows) / 2:
            return "rows"

        if model_tags is None or self.names:
            return "columns"
        if regular_share <= NEARLY_ALL:
            return "text"
        if self.separator == "\t" or self._has_column_of(model_tags):
            return "columns"
        lacks_only_tags = self.width == 1 or (self.width == untagged_width and regular_share == 1)
        if lacks_only_tags and len(self._sample_rows) > 1:
            return "columns"
        return "text"

    def _has_column_of(self, tag_names: Sequence[str]) -> bool:
        """Return True if most cells of some column after the first are among the given tags."""
        later_columns = list(zip(*self._sample_rows))[1:]
        return any(sum(cell in tag_names for cell in cells) > len(cells) / 2 for cells in later_columns)

    def _find_sentence_columns(self, line_numbers: list[int]) -> None:
        """Set ``sentence_columns``, and take the first row as a header if only the rows below it have IDs.

        ``line_numbers`` are those of the lines that are not blank.
        """
        blank_lines = sum(after > before + 1 for before, after in pairwise(line_numbers))
        rows = [row for row in self._sample_rows if len(row) == self.width]
        self.sentence_columns = headers.sentence_id_columns(rows, self.names, blank_lines)
        if self.sentence_columns or self.names or not rows:
            return

        # A first row without a number above numbered sentences is a header, whatever its names are.
        first_row, *rows_below = rows
        if re.search("[0-9]", first_row[0]):
            return
        id_columns = headers.sentence_id_columns(rows_below, [], blank_lines)
        has_several_ids = len({row[0] for row in rows_below}) > 2
        last_cell_is_no_tag = all(row[-1] != first_row[-1] for row in rows_below)
        if id_columns and has_several_ids and last_cell_is_no_tag:
            self.sentence_columns = id_columns
            self.names = first_row
            self.header_line = line_numbers[0]
            self._sample_rows.remove(first_row)
