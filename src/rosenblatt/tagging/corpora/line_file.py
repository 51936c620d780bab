"""Reading the sentences of a corpus of lines. Each keeps its lines, so it can be written with new tags."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field

from rosenblatt import limits
from rosenblatt.messages import Message, Place, Refusal
from rosenblatt.tagging.corpora.line_format import (
    CONLLU_ID,
    METADATA,
    REPEATED_TEXT,
    SLASHED_WORD,
    LineFormat,
    without_confidences,
)
from rosenblatt.tagging.corpora.lines import CorpusLines

# The start of the line of a token of several words.
_CONLLU_RANGE = re.compile(r"([0-9]{1,9})-([0-9]{1,9})\t")
_LIST_COLUMNS = ("feats", "deps", "misc")  # in these columns of CoNLL-U, _ means "none" and not "unknown"
_SEPARATOR_NAMES = {"\t": "by_tabs", " ": "by_spaces", ",": "by_commas", ";": "by_semicolons"}


@dataclass
class SentenceLines:
    """One sentence of a corpus file: its lines exactly as they were read, and the cells of its tokens."""

    lines: list[str] = field(default_factory=list)  # with line ends, comments and the closing blank line
    rows: list[list[str]] = field(default_factory=list)  # the cells of each token
    row_positions: list[int] = field(default_factory=list)  # each token's position in ``lines``
    first_line: int = 1  # its number in the file

    def comment(self, name: str) -> str | None:
        """Return the value of a comment such as "# text = ..." above the tokens, or None if it is absent."""
        pattern = rf"\ufeff?# ?{name}(?: ?= ?| id ?= ?|\s*$)([^\r\n]*)"
        lines_above = self.lines[: self.row_positions[0]] if self.row_positions else self.lines
        for line in lines_above:
            if name in line:  # quicker than the pattern
                match = re.match(pattern, line)
                if match:
                    return match[1]
        return None

    def column(self, index: int) -> list[str]:
        """Return each token's cell in one column, counted from 0."""
        return [row[index] for row in self.rows]


def attributes(cell: str) -> dict[str, str]:
    """Return a dict of the attributes in CoNLL-U's last cell, such as "SpaceAfter=No|NER=B-PER"."""
    pairs = (part.partition("=") for part in cell.split("|"))
    return {name.strip(): value.strip() for name, _, value in pairs}


class LineFile:
    """An open corpus of lines in a known format, whose sentences can be read once."""

    def __init__(self, source: CorpusLines, format: LineFormat) -> None:
        self.name = source.name
        self.encoding = source.encoding
        self.format = format
        self._lines = source.lines

    def sentences(self) -> Iterator[SentenceLines]:
        """Yield the file's sentences. Some have no tokens, but only lines that must be written back."""
        if self.format.has_sentence_per_line:
            return self._sentences_of_one_line()
        return self._sentences_of_token_lines()

    def tags(self, sentence: SentenceLines, column: int, attribute: str | None = None) -> list[str | None]:
        """Return a sentence's tags from a column, with None where CoNLL-U has _ for an unknown tag.

        With an ``attribute`` such as "NER", the tags are that attribute's values, or O where it is absent.
        """
        tags: list = sentence.column(column)
        if attribute:
            tags = [attributes(cell).get(attribute, "O") for cell in tags]
        if "" in tags:
            line_number = sentence.first_line + sentence.row_positions[tags.index("")]
            raise Refusal("empty_tag", place=self._place(line_number))
        if "_" in tags and self.format.kind == "conllu" and self.format.names[column] not in _LIST_COLUMNS:
            return [None if tag == "_" else tag for tag in tags]
        return tags

    def surface_tokens(self, sentence: SentenceLines, token_column: int) -> list[tuple[str, int]]:
        """Return each token of a sentence as it was written, with the number of words that it stands for.

        That number is 1, except for a range in CoNLL-U: French "du" stands for the words "de" and "le".
        """
        range_by_first_word = {}
        if self.format.has_conllu_ids:
            for line in sentence.lines:
                match = _CONLLU_RANGE.match(line)
                if match:
                    first_id, last_id = map(int, match.groups())
                    word_count = max(1, last_id - first_id + 1)
                    range_by_first_word[first_id - 1] = (line.split("\t")[token_column], word_count)
        words = sentence.column(token_column)
        tokens = []
        position = 0
        while position < len(words):
            text, word_count = range_by_first_word.get(position, (words[position], 1))
            tokens.append((text, word_count))
            position += word_count
        return tokens

    def _place(self, line_number: int) -> Place:
        return Place(self.name, line=line_number)

    # Files with a sentence on each line

    def _sentences_of_one_line(self) -> Iterator[SentenceLines]:
        for number, line in enumerate(self._lines, 1):
            text = line.rstrip("\r\n").removeprefix("\ufeff")
            yield SentenceLines([line], self._rows_in_line(text, number), first_line=number)

    def _rows_in_line(self, text: str, line_number: int) -> list[list[str]]:
        """Return [token, tag] for each token of a line that is a whole sentence, or [token] if untagged."""
        format = self.format
        if format.kind == "text":
            return [[token] for token in text.split()]
        if format.is_blank(text) or text.startswith("# ") or line_number <= format.header_line:
            return []
        text = without_confidences(text)
        if format.kind == "slash":
            words = text.split()
            for word in words:
                if not SLASHED_WORD.fullmatch(word):
                    raise Refusal("no_slash", place=self._place(line_number), text=word)
            return [word.rsplit("/", 1) for word in words]
        cells = format.cells(text) if format.header_line else text.split("\t")
        tokens = cells[0].split()
        tags = " ".join(cells[1:]).split()
        if len(tokens) != len(tags):
            raise Refusal("uneven_row", place=self._place(line_number), tokens=len(tokens), tags=len(tags))
        return list(map(list, zip(tokens, tags)))

    # Files with a token on each line

    def _sentences_of_token_lines(self) -> Iterator[SentenceLines]:
        """Yield the sentences, which end at a blank line or, if columns number them, where an ID changes."""
        id_columns = self.format.sentence_columns
        current_ids = dict.fromkeys(id_columns, "")
        sentence = SentenceLines()
        for number, line in enumerate(self._lines, 1):
            text = line.rstrip("\r\n").removeprefix("\ufeff")
            is_blank = self.format.is_blank(text)
            cells = None if is_blank else self._token_cells(text, number, len(sentence.rows))
            if cells is not None:
                if id_columns:
                    ids = self._sentence_ids(cells, current_ids)
                    if ids != current_ids:
                        yield sentence
                        sentence = SentenceLines(first_line=number)
                        current_ids = ids
                sentence.rows.append(cells)
                sentence.row_positions.append(len(sentence.lines))
            sentence.lines.append(line)
            if is_blank and not id_columns:
                yield sentence
                sentence = SentenceLines(first_line=number + 1)
            # Comments and ranges may double a sentence's lines.
            if (
                len(sentence.rows) > limits.SENTENCE_TOKENS
                or len(sentence.lines) > 2 * limits.SENTENCE_TOKENS
            ):
                too_long = Message("many_lines", place=self._place(sentence.first_line))
                limits.check(len(sentence.lines), limits.SENTENCE_TOKENS, too_long)
        if sentence.lines:
            yield sentence

    @staticmethod
    def _sentence_ids(cells: list[str], previous_ids: dict[int, str]) -> dict[int, str]:
        """Return a token's ID in each column that numbers the sentences, given those of the token before.

        An empty cell keeps the previous ID, since some files number only a sentence's first token.
        """
        return {
            column: unicodedata.normalize("NFKC", cells[column]) or previous_id
            for column, previous_id in previous_ids.items()
        }

    def _token_cells(self, text: str, line_number: int, tokens_before: int) -> list[str] | None:
        """Return the cells of a token's line, or None for a header, a comment, a range or an empty node.

        ``tokens_before`` counts the earlier tokens of the sentence. A malformed line is refused.
        """
        format = self.format
        is_conllu = format.kind == "conllu"
        cells = text.split("\t") if is_conllu else format.cells(text)
        # Files that were joined together may repeat their header.
        if format.header_line and (line_number <= format.header_line or cells == format.names):
            return None
        if self._is_comment(text, cells, tokens_before == 0) or text.startswith("-DOCSTART-"):
            return None
        if len(cells) != format.width:
            place = self._place(line_number)
            by = Message(_SEPARATOR_NAMES[format.separator])
            raise Refusal(
                "corpus_width", place=place, text=text, columns=len(cells), width=format.width, by=by
            )
        if is_conllu and format.names[0] == "id":
            match = CONLLU_ID.fullmatch(cells[0])
            if not match:
                raise Refusal("bad_conllu_id", place=self._place(line_number), text=cells[0])
            if match[1]:  # a range or an empty node
                return None
            expected_id = tokens_before + 1
            if int(cells[0]) != expected_id:
                raise Refusal(
                    "word_out_of_place", place=self._place(line_number), due=expected_id, found=cells[0]
                )
        return cells

    def _is_comment(self, text: str, cells: list[str], is_above_tokens: bool) -> bool:
        """Return True if a line is a comment, and not a token such as "#" or "#hashtag" with its tag.

        ``is_above_tokens`` is True for a line that comes before the first token of its sentence.
        """
        format = self.format
        if not text.startswith("#"):
            # Without a "#", only a copy of the sentence above its tokens is a comment, as "; Owls hunt." is.
            if not (is_above_tokens and format.may_repeat_text and REPEATED_TEXT.fullmatch(text)):
                return False
            tokens_are_numbered = format.sample(0)[:1] == ["1"]
            return len(cells) != format.width or tokens_are_numbered
        if format.kind == "conllu":
            return True
        if is_above_tokens and " " in text and METADATA.match(text):
            return True
        if format.separator != " ":
            is_only_hashes = not text.strip("#")
            return " " in cells[0] or is_only_hashes
        if len(cells) == format.width:
            return False
        starts_with_lone_hashes = not cells[0].strip("#")
        return starts_with_lone_hashes or (len(cells) > format.width and is_above_tokens)
