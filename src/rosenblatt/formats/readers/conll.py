"""Corpora: CoNLL-U, files of columns, and a sentence a line. Each sentence keeps its lines as they were."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from rosenblatt import limits
from rosenblatt.formats.files import Input
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Message, Place, Refusal

FORMATS = ("conllu", "columns", "slash", "rows", "text")
BY_LINE = FORMATS[2:]  # a sentence a line: as word/TAG, as words, a tab and tags, or as bare words
_CONLLU_COLUMNS = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
_OWN_COLUMNS = re.compile(r"\ufeff?# ?global\.columns ?= ?(\S.*)")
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
        """What follows "# name" and any equals sign, in the lines above the tokens."""
        for line in self.lines[: self.places[0] if self.places else None]:
            if name in line and (
                found := re.match(rf"\ufeff?# ?{name}(?: ?= ?| id ?= ?|\s*$)([^\r\n]*)", line)
            ):
                return found[1]
        return None

    def column(self, j: int) -> list[str]:
        return [row[j] for row in self.rows]


class Corpus:
    """``tags`` are a model's, if the file is to be tagged: then it may be plain text.

    ``untagged_width`` is that of the model's training file without its tags.
    """

    def __init__(
        self,
        path: str,
        kind: str | None,
        encoding: str | None,
        tags: list[str] | None = None,
        notes: Notes | None = None,
        untagged_width: int = 0,
    ) -> None:
        source = Input(path)
        self.name, self.encoding = source.name, encoding or source.encoding(notes)
        if (
            self.encoding.lower().replace("_", "-") == "utf-16"
        ):  # by its own name it would lose its byte order
            self.encoding = "utf-16-be" if source.head.startswith(b"\xfe\xff") else "utf-16-le"
        lines = (line for _, block, _ in source.text(self.encoding, "") for line in _LINE.findall(block))
        head = list(islice(lines, _HEAD_LINES))
        self._lines = chain(head, lines)
        texts = [line.lstrip("\ufeff").rstrip("\r\n") for line in head if not _BLANK.fullmatch(line)]
        plain = [text for text in texts if not text.startswith(("#", "-DOCSTART-"))] or [
            t for t in texts if not _METADATA.match(t)
        ]
        self.tabs = 2 * sum("\t" in text.strip(" ") for text in plain) > len(plain)
        self._sample = list(map(self._cells, plain))
        widths = Counter(map(len, self._sample))
        self.width = max(widths, key=lambda n: (widths[n], n), default=0)
        self.names = _CONLLU_COLUMNS
        if texts and (own := _OWN_COLUMNS.match(texts[0])) and "form" in own[1].lower().split():
            self.names, kind = own[1].lower().split(), kind or "conllu"
        self.kind = kind or self._guess(plain, widths[self.width] / max(len(plain), 1), tags, untagged_width)
        if self.kind == "conllu":
            self.tabs, self.width = True, len(self.names)
        else:
            self.names = []
        if self.kind in ("slash", "rows"):
            self.width = 2

    def sample(self, column: int) -> list[str]:
        """Cells of the first lines."""
        return [row[column] for row in self._sample if len(row) == self.width]

    def _cells(self, text: str) -> list[str]:
        if self.tabs:
            return [cell.strip(" ") for cell in text.rstrip("\t ").split("\t")]
        return re.split("[ \t]+", text.strip(" \t"))

    def _guess(self, lines: list[str], regular: float, tags: list[str] | None, untagged_width: int) -> str:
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
        tagged = any(
            2 * sum(cell in tags for cell in column) > len(column) for column in list(zip(*self._sample))[1:]
        )
        untagged = len(self._sample) > 1 and (
            self.width == 1 or (self.width == untagged_width and regular == 1)
        )
        return "columns" if regular > _NEARLY_ALL and (tagged or untagged) else "text"

    def position(self, given: str, flag: str) -> int:
        if given.lower() in self.names:
            return self.names.index(given.lower())
        if not (re.fullmatch("[0-9]{1,6}", given) and 1 <= int(given) <= self.width):
            kind = "bad_conllu_column" if self.kind == "conllu" else "bad_corpus_column"
            raise Refusal(kind, file=self.name, flag=flag, width=self.width, given=given)
        return int(given) - 1

    def likely_token(self) -> int:
        """The first column, unless that numbers the tokens."""
        if self.kind == "conllu":
            return self.names.index("form")
        numbered = self.width > 2 and all(row[0].isdecimal() for row in self._sample)
        return int(numbered and self._sample[0][0] in "01")

    def likely_tag(self) -> int:
        """UPOS; or the last column of entity tags; or the last that is not all alike."""
        if "upos" in self.names:
            return self.names.index("upos")
        if self.kind in BY_LINE:
            return 1
        columns = list(map(set, zip(*(row for row in self._sample if len(row) == self.width))))
        return max(
            range(len(columns)),
            key=lambda j: (
                j != self.likely_token(),
                all(map(_ENTITY.fullmatch, columns[j])),
                len(columns[j]) > 1,
                j,
            ),
            default=0,
        )

    def _is_comment(self, text: str, cells: list[str], opening: bool) -> bool:
        if not text.startswith("#"):
            return False
        if self.kind == "conllu" or (_METADATA.match(text) and opening and " " in text):
            return True
        if self.tabs:
            return " " in cells[0] or (len(cells) == 1 and not text.strip("#"))
        return len(cells) != self.width and (not cells[0].strip("#") or len(cells) > self.width and opening)

    def _row(self, text: str, number: int, sentence: Sentence) -> list[str] | None:
        """A token's cells, or None for a line that is no token."""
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

    def surface(self, sentence: Sentence, token: int) -> list[tuple[str, int]]:
        """The tokens as written, each with the number of its words: in CoNLL-U a range has several."""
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
        """Some have no tokens, only lines that must come back when the file is written again."""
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
            if (
                len(sentence.lines) > 2 * limits.SENTENCE_TOKENS
                or len(sentence.rows) > limits.SENTENCE_TOKENS
            ):
                place = Place(self.name, line=sentence.first)
                limits.check(len(sentence.lines), limits.SENTENCE_TOKENS, Message("many_lines", place=place))
        if sentence.lines:
            yield sentence

    def tags(self, sentence: Sentence, column: int) -> list[Any]:
        """None where CoNLL-U has _ for a part of speech. In FEATS, _ says that there are none."""
        tags = sentence.column(column)
        if "" in tags:
            line = sentence.first + sentence.places[tags.index("")]
            raise Refusal("empty_tag", place=Place(self.name, line=line))
        if "_" in tags and self.names and self.names[column] not in ("feats", "deps", "misc"):
            return [None if tag == "_" else tag for tag in tags]
        return tags

    def rewritten(self, sentence: Sentence, tags: list[str], column: int | None, added: list[str]) -> str:
        """The sentence's lines with the tags in ``column`` or in a new one, and with any ``added`` cells."""
        if self.kind == "text":
            columns = [sentence.column(0), tags, added] if added else [sentence.column(0), tags]
            return "".join("\t".join(cells) + "\n" for cells in zip(*columns)) + "\n"
        if self.kind in BY_LINE:
            (line,), words = sentence.lines, sentence.column(0)
            text = (
                " ".join(map("/".join, zip(words, tags)))
                if self.kind == "slash"
                else f"{' '.join(words)}\t{' '.join(tags)}"
            )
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
