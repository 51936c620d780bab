"""Reading corpora. Each sentence keeps its lines, so that a file can be written again with new tags."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

from rosenblatt import limits
from rosenblatt.formats.files import Input
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Message, Place, Refusal

Tags = list[str] | None
FORMATS = ("conllu", "columns", "slash", "rows", "text")
BY_LINE = FORMATS[2:]  # a sentence a line: as word/TAG, as words, a tab and tags, or as bare words
_CONLLU_COLUMNS = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
_DECLARED_COLUMNS = re.compile(r"\ufeff?# ?global\.columns ?= ?(\S.*)")
_SLASHED = re.compile(r".+/[^/]+")
_NEARLY_ALL = 0.9
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_ID = re.compile(r"[0-9]{1,9}([-.][0-9]{1,9})?")
_BLANK = re.compile("[\\s\u200b\ufeff]*")
_METADATA = re.compile(r"# ?([\w.]+ ?=[ \S]|new(doc|par)\b)")
_ENTITY = re.compile(r"O|[BIESLUM]-.+|.+-[BIESLUM]")
_HEAD_LINES = 5_000


@dataclass
class Sentence:
    lines: list[str] = field(default_factory=list)  # with their line ends, comments and the closing break
    rows: list[list[str]] = field(default_factory=list)  # the tokens' cells
    places: list[int] = field(default_factory=list)  # each token's position in ``lines``
    first: int = 1  # the number of its first line

    def comment(self, name: str) -> str | None:
        """Return the value of a comment such as "# text = ..." above the tokens, or None if it is absent."""
        pattern = rf"\ufeff?# ?{name}(?: ?= ?| id ?= ?|\s*$)([^\r\n]*)"
        for line in self.lines[: self.places[0] if self.places else None]:
            if name in line and (found := re.match(pattern, line)):
                return found[1]
        return None

    def column(self, j: int) -> list[str]:
        return [row[j] for row in self.rows]


class CorpusFile:
    """An open corpus, whose format is guessed from its first lines unless ``kind`` names it.

    For a file to be tagged, give the model's ``tags``, and the width of its training file without the tags.
    """

    def __init__(
        self, path: str, kind: str | None, encoding: str | None, tags: Tags, notes: Notes, untagged_width: int
    ) -> None:
        source = Input(path)
        self.name, self.encoding = source.name, encoding or source.encoding(notes)
        if self.encoding.lower().replace("_", "-") == "utf-16":  # the output must keep the byte order
            self.encoding = "utf-16-be" if source.head.startswith(b"\xfe\xff") else "utf-16-le"
        lines = (line for _, block, _ in source.text(self.encoding, "") for line in _LINE.findall(block))
        head = list(islice(lines, _HEAD_LINES))
        self._lines = chain(head, lines)
        texts = [line.lstrip("\ufeff").rstrip("\r\n") for line in head if not _BLANK.fullmatch(line)]
        plain = [text for text in texts if not text.startswith(("#", "-DOCSTART-"))]
        plain = plain or [text for text in texts if not _METADATA.match(text)]
        self.tabs = 2 * sum("\t" in text.strip(" ") for text in plain) > len(plain)
        self._sample = list(map(self._cells, plain))
        widths = Counter(map(len, self._sample))
        self.width = max(widths, key=lambda n: (widths[n], n), default=0)
        self.names = _CONLLU_COLUMNS
        if (
            texts
            and (declared := _DECLARED_COLUMNS.match(texts[0]))
            and "form" in declared[1].lower().split()
        ):
            self.names, kind = declared[1].lower().split(), kind or "conllu"
        self.kind = kind or self._guess(plain, widths[self.width] / max(len(plain), 1), tags, untagged_width)
        if self.kind == "conllu":
            self.tabs, self.width = True, len(self.names)
        else:
            self.names = []
        if self.kind in ("slash", "rows"):
            self.width = 2

    def sample(self, column: int) -> list[str]:
        """Return a column's cells in the first lines of the file."""
        return [row[column] for row in self._sample if len(row) == self.width]

    def _cells(self, text: str) -> list[str]:
        if self.tabs:
            return [cell.strip(" ") for cell in text.rstrip("\t ").split("\t")]
        return re.split("[ \t]+", text.strip(" \t"))

    def _guess(self, lines: list[str], regular: float, tags: Tags, untagged_width: int) -> str:
        """Name the format. ``regular`` is the share of lines that have the commonest number of cells."""
        numbered = self._sample and all(_ID.fullmatch(row[0]) for row in self._sample[:3])
        if numbered and any(len(row) == len(_CONLLU_COLUMNS) for row in self._sample):
            return "conllu"
        words = " ".join(lines).split()
        slashed = [word.rpartition("/")[2] for word in words if _SLASHED.fullmatch(word)]
        if sum(tags is None or tag in tags for tag in slashed) > _NEARLY_ALL * len(words):
            return "slash"
        paired = [row for row in self._sample if len(row) == 2 and " " in row[0] and " " in row[1]]
        if 2 * len(paired) > len(self._sample):
            return "rows"
        if tags is None or (self.tabs and regular > _NEARLY_ALL):
            return "columns"
        later_columns = list(zip(*self._sample))[1:]
        tagged = any(2 * sum(cell in tags for cell in column) > len(column) for column in later_columns)
        fits_model = self.width == 1 or (self.width == untagged_width and regular == 1)
        untagged = len(self._sample) > 1 and fits_model
        return "columns" if regular > _NEARLY_ALL and (tagged or untagged) else "text"

    def position(self, given: str, flag: str) -> int:
        """Return the index of the column that a flag gives by name, or by its number from 1."""
        if given.lower() in self.names:
            return self.names.index(given.lower())
        if not (re.fullmatch("[0-9]{1,6}", given) and 1 <= int(given) <= self.width):
            kind = "bad_conllu_column" if self.kind == "conllu" else "bad_corpus_column"
            raise Refusal(kind, file=self.name, flag=flag, width=self.width, given=given)
        return int(given) - 1

    def likely_token(self) -> int:
        """Guess the column of tokens: the first one, or the second if the first numbers the tokens."""
        if self.kind == "conllu":
            return self.names.index("form")
        numbered = self.width > 2 and all(row[0].isdecimal() for row in self._sample)
        return int(numbered and self._sample[0][0] in "01")

    def likely_tag(self) -> int:
        """Guess the column of tags: UPOS, or else the last with entity tags, or else the last that varies."""
        if "upos" in self.names:
            return self.names.index("upos")
        columns = [set(self.sample(j)) for j in range(self.width)]
        ranks = [
            (j != self.likely_token(), all(map(_ENTITY.fullmatch, cells)), len(cells) > 1, j)
            for j, cells in enumerate(columns)
        ]
        return max(ranks)[-1] if ranks else 0

    def _is_comment(self, text: str, cells: list[str], opening: bool) -> bool:
        if not text.startswith("#"):
            return False
        if self.kind == "conllu" or (_METADATA.match(text) and opening and " " in text):
            return True
        if self.tabs:
            return " " in cells[0] or (len(cells) == 1 and not text.strip("#"))
        return len(cells) != self.width and (not cells[0].strip("#") or len(cells) > self.width and opening)

    def _row(self, text: str, number: int, sentence: Sentence) -> list[str] | None:
        """Return a token's cells, or None for a line that is no token."""
        cells = text.split("\t") if self.kind == "conllu" else self._cells(text)
        if self._is_comment(text, cells, not sentence.rows) or text.startswith("-DOCSTART-"):
            return None
        where = Place(self.name, line=number)
        if len(cells) != self.width:
            kind = "columns_by_tabs" if self.tabs else "columns_by_spaces"
            raise Refusal(kind, place=where, text=text, columns=len(cells), width=self.width)
        if self.names[:1] == ["id"]:
            if not (found := _ID.fullmatch(cells[0])):
                raise Refusal("bad_conllu_id", place=where, text=cells[0])
            if found[1]:
                return None
            if int(cells[0]) != len(sentence.rows) + 1:
                raise Refusal("word_out_of_place", place=where, due=len(sentence.rows) + 1, found=cells[0])
        return cells

    def _rows_in_line(self, text: str, number: int) -> list[list[str]]:
        if self.kind == "text":
            return [[token] for token in text.split()]
        if _BLANK.fullmatch(text) or text.startswith("# "):
            return []
        if self.kind == "slash":
            for word in (word for word in text.split() if not _SLASHED.fullmatch(word)):
                raise Refusal("no_slash", place=Place(self.name, line=number), text=word)
            return [word.rsplit("/", 1) for word in text.split()]
        tokens, _, tags = text.partition("\t")
        if len(tokens.split()) != len(tags.split()):
            place = Place(self.name, line=number)
            raise Refusal("uneven_row", place=place, tokens=len(tokens.split()), tags=len(tags.split()))
        return list(map(list, zip(tokens.split(), tags.split())))

    def surface_tokens(self, sentence: Sentence, token: int) -> list[tuple[str, int]]:
        """Return each token as written, with the number of its words. A CoNLL-U range has several."""
        words, ranges = sentence.column(token), {}
        for line in sentence.lines if self.names[:1] == ["id"] else ():
            if found := re.match(r"([0-9]{1,9})-([0-9]{1,9})\t", line):
                ranges[int(found[1]) - 1] = line.split("\t")[token], max(1, int(found[2]) - int(found[1]) + 1)
        written, n = [], 0
        while n < len(words):
            written.append(ranges.get(n, (words[n], 1)))
            n += written[-1][1]
        return written

    def sentences(self) -> Iterator[Sentence]:
        """Yield the sentences. Some have no tokens, but only lines that must be written back."""
        sentence = Sentence()
        for number, line in enumerate(self._lines, 1):
            text = line.rstrip("\r\n").removeprefix("\ufeff")
            if self.kind in BY_LINE:
                yield Sentence([line], self._rows_in_line(text, number), [], number)
                continue
            sentence.lines.append(line)
            if _BLANK.fullmatch(text):
                yield sentence
                sentence = Sentence(first=number + 1)
            elif (cells := self._row(text, number, sentence)) is not None:
                sentence.rows.append(cells)
                sentence.places.append(len(sentence.lines) - 1)
            if max(len(sentence.lines) / 2, len(sentence.rows)) > limits.SENTENCE_TOKENS:
                place = Place(self.name, line=sentence.first)
                limits.check(len(sentence.lines), limits.SENTENCE_TOKENS, Message("many_lines", place=place))
        if sentence.lines:
            yield sentence

    def tags(self, sentence: Sentence, column: int) -> list[str | None]:
        """Return a sentence's tags. CoNLL-U's _ becomes None, but not in FEATS, where it means "none"."""
        tags: list = sentence.column(column)
        if "" in tags:
            line = sentence.first + sentence.places[tags.index("")]
            raise Refusal("empty_tag", place=Place(self.name, line=line))
        if "_" in tags and self.names and self.names[column] not in ("feats", "deps", "misc"):
            return [None if tag == "_" else tag for tag in tags]
        return tags

    def rewritten(self, sentence: Sentence, tags: list[str], column: int | None, added: list[str]) -> str:
        """Return the sentence's lines with the tags in ``column`` or in a new one, and ``added`` after."""
        if self.kind == "text":
            columns = [sentence.column(0), tags, added] if added else [sentence.column(0), tags]
            return "".join("\t".join(cells) + "\n" for cells in zip(*columns)) + "\n"
        if self.kind in BY_LINE:
            (line,), words = sentence.lines, sentence.column(0)
            slashed = " ".join(map("/".join, zip(words, tags)))
            text = slashed if self.kind == "slash" else f"{' '.join(words)}\t{' '.join(tags)}"
            text += f"\t{' '.join(added)}" if added else ""
            return text + line[len(line.rstrip("\r\n")) :] if words else line
        lines, separator = list(sentence.lines), "\t" if self.tabs or self.width == 1 else " "
        for n, (place, tag) in enumerate(zip(sentence.places, tags)):
            text = lines[place].rstrip("\r\n")
            end, new = lines[place][len(text) :], added[n : n + 1]
            if column is None:
                new.insert(0, tag)
            else:
                cell = list(re.finditer(r"(?<![^\t])[^\t]*" if self.tabs else r"[^ \t]+", text))[column]
                text = text[: cell.start()] + tag + text[cell.end() :]
            lines[place] = separator.join([text.rstrip(" \t") if new else text, *new]) + end
        return "".join(lines)
