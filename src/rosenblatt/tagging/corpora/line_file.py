"""Reading corpora of lines. Each sentence keeps its lines, so that a file can be written with new tags."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from rosenblatt import limits
from rosenblatt.messages import Message, Place, Refusal
from rosenblatt.tagging.corpora import lines as corpus_lines
from rosenblatt.tagging.corpora.lines import BLANK, NEARLY_ALL, CorpusLines, cells_of, named

BY_LINE = ("slash", "rows", "text")  # a sentence a line: as word/TAG; as words, a tab and tags; as bare words
_CONLLU_COLUMNS = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
_DECLARED_COLUMNS = re.compile(r"\ufeff?# ?global\.columns ?= ?(\S.*)")
_SLASHED = re.compile(r".+/[^/]+")
_ID = re.compile(r"[0-9]{1,9}([-.][0-9]{1,9})?")
_METADATA = re.compile(r"# ?([\w.]+ ?=[ \S]|new(doc|par)\b)")
_SENTENCE_TEXT = re.compile(r"(;|\$|//|%%)[^\t]+\t*")  # some corpora repeat each sentence above its tokens
_ENTITY = re.compile(r"O|[BIESLUM]-.+|.+-[BIESLUM]")
_ENTITY_ANY_STYLE = re.compile(r"[-OI]|[BIESLUM][-_].+|.+[-_][BIESLUM]")
_CONFIDENCE = r"(?:0\.[5-9][0-9][0-9]|1\.000)"  # as ``tag --confidence`` writes it
_CONFIDENCES = re.compile(rf"\t{_CONFIDENCE}(?: {_CONFIDENCE})*+\s*$")
_SEPARATOR_NAMES = {"\t": "by_tabs", " ": "by_spaces", ",": "by_commas", ";": "by_semicolons"}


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


def attributes(cell: str) -> dict[str, str]:
    """Read a cell of CoNLL-U's last column, such as "SpaceAfter=No|NER=B-PER"."""
    return {
        name.strip(): value.strip() for name, _, value in (part.partition("=") for part in cell.split("|"))
    }


class CorpusFile:
    """An open corpus, whose format is guessed from its first lines unless ``kind`` names it.

    For a file to be tagged, give the model's ``tags``, and the width of its training file without the tags.
    """

    def __init__(
        self, source: CorpusLines, kind: str | None, tags: list[str] | None, untagged_width: int
    ) -> None:
        self.name = source.name
        self.encoding = source.encoding
        self._lines = source.lines
        numbered = [(n, line) for n, line in enumerate(source.head, 1) if not BLANK.fullmatch(line)]
        texts = [line.lstrip("\ufeff").rstrip("\r\n") for _, line in numbered]
        header = corpus_lines.header_of(texts) if kind in (None, "columns", "rows") else None
        # Without tabs, such a line could be a token. It is not if the file opens with a pair of them.
        opens_with_text = re.match(r"; .+\n\$\S", "\n".join(texts[:2]))
        self._repeats_text = bool(opens_with_text) or any("\t" in text.strip() for text in texts)
        plain = self._token_lines(texts[header.line + 1 :] if header else texts)
        self.separator = header.separator if header else corpus_lines.separator_of(plain)
        self.names = header.names if header else []  # of the columns
        self.header_line = numbered[header.line][0] if header else 0
        self._sample = [self._cells(text) for text in plain if not self._is_blank(text)]
        self.width, regular = corpus_lines.commonest_width(self._sample)
        declared = texts and _DECLARED_COLUMNS.match(texts[0])
        conllu_names = declared[1].lower().split() if declared else []
        self.kind = kind or (
            "conllu" if "form" in conllu_names else self._guess(plain, regular, tags, untagged_width)
        )
        self.sentence_columns: list[int] = []
        if self.kind == "conllu":
            self.names = conllu_names if "form" in conllu_names else _CONLLU_COLUMNS
            self.separator, self.width, self.header_line = "\t", len(self.names), 0
        elif self.kind in ("slash", "rows"):
            self.width = 2
        elif self.kind == "columns":
            self._find_sentence_columns([n for n, _ in numbered])

    def _token_lines(self, texts: list[str]) -> list[str]:
        """Leave out the lines that look like comments, unless that leaves none."""
        if self._repeats_text:
            texts = [text for text in texts if not _SENTENCE_TEXT.fullmatch(text)]
        plain = [text for text in texts if not text.startswith(("#", "-DOCSTART-"))]
        return plain or [text for text in texts if not _METADATA.match(text)]

    def _find_sentence_columns(self, filled_lines: list[int]) -> None:
        blank_lines = sum(after > before + 1 for before, after in pairwise(filled_lines))
        rows = [row for row in self._sample if len(row) == self.width]
        self.sentence_columns = corpus_lines.sentence_columns(rows, self.names, blank_lines)
        if self.sentence_columns or self.names or not rows or re.search("[0-9]", rows[0][0]):
            return
        # A first row without a number above numbered sentences is a header, whatever its names are.
        found = corpus_lines.sentence_columns(rows[1:], [], blank_lines)
        if (
            found
            and len({row[0] for row in rows[1:]}) > 2
            and all(row[-1] != rows[0][-1] for row in rows[1:])
        ):
            self.sentence_columns = found
            self.names = rows[0]
            self.header_line = filled_lines[0]
            self._sample.remove(rows[0])

    def sample(self, column: int) -> list[str]:
        """Return a column's cells in the first lines of the file."""
        return [row[column] for row in self._sample if len(row) == self.width]

    def _cells(self, text: str) -> list[str]:
        return cells_of(text, self.separator, quoted_tabs=bool(self.header_line))

    def _is_blank(self, text: str) -> bool:
        return bool(BLANK.fullmatch(text)) or (
            self.separator in ",;" and not text.strip(self.separator + '" ')
        )

    def _guess(self, lines: list[str], regular: float, tags: list[str] | None, untagged_width: int) -> str:
        """Name the format. ``regular`` is the share of lines that have the commonest number of cells."""
        numbered = self._sample and all(_ID.fullmatch(row[0]) for row in self._sample[:3])
        if numbered and not self.names and any(len(row) == len(_CONLLU_COLUMNS) for row in self._sample):
            return "conllu"
        lines = [_CONFIDENCES.sub("", line) for line in lines]
        words = " ".join(lines).split()
        slashed = [word.rpartition("/")[2] for word in words if _SLASHED.fullmatch(word)]
        if sum(tags is None or tag in tags for tag in slashed) > NEARLY_ALL * len(words):
            return "slash"
        paired = [row for row in map(self._cells, lines) if len(row) == 2 and " " in row[0] and " " in row[1]]
        if 2 * len(paired) > len(self._sample):
            return "rows"
        if tags is None or self.names or (self.separator == "\t" and regular > NEARLY_ALL):
            return "columns"
        later_columns = list(zip(*self._sample))[1:]
        tagged = any(2 * sum(cell in tags for cell in column) > len(column) for column in later_columns)
        fits_model = self.width == 1 or (self.width == untagged_width and regular == 1)
        untagged = len(self._sample) > 1 and fits_model
        return "columns" if regular > NEARLY_ALL and (tagged or untagged) else "text"

    def position(self, given: str, flag: str) -> int:
        """Return the index of the column that a flag gives by name, or by its number from 1."""
        names = [name.lower() for name in self.names]
        if re.fullmatch("[0-9]{1,6}", given) and 1 <= int(given) <= self.width:
            return int(given) - 1
        if given.lower() in names:
            return names.index(given.lower())
        kind = "bad_named_column" if names else "bad_corpus_column"
        raise Refusal(kind, file=self.name, flag=flag, width=self.width, given=given, names=self.names)

    @property
    def misc(self) -> int | None:
        """The index of CoNLL-U's column of attributes, if the file has one."""
        return self.names.index("misc") if self.kind == "conllu" and "misc" in self.names else None

    def entity_attribute(self) -> str | None:
        """Return the name of any attribute that holds entity tags, such as NER in "NER=B-PER"."""
        values = defaultdict(list)
        for cell in [] if self.misc is None else self.sample(self.misc):
            for name, value in attributes(cell).items():
                values[name].append(bool(_ENTITY_ANY_STYLE.fullmatch(value)))
        found = [name for name, matches in values.items() if name == "NER" or 2 * sum(matches) > len(matches)]
        return max(found, key=lambda name: (name == "NER", len(values[name])), default=None)

    @property
    def ends_in_confidence(self) -> bool:
        is_wide = self.kind == "columns" and self.width > 2
        return is_wide and all(re.fullmatch(_CONFIDENCE, cell) for cell in self.sample(self.width - 1))

    def likely_token(self) -> int:
        """Guess the column of tokens: one that is named so, or else the first that numbers nothing."""
        if self.kind == "conllu":
            return self.names.index("form")
        if found := named(self.names, corpus_lines.TOKEN_NAME):  # "text" may be the whole sentence
            return min(found, key=lambda j: self.names[j].lower() == "text")
        first = max(self.sentence_columns, default=-1) + 1
        if first >= self.width - 1:
            return 0
        cells = self.sample(first)
        return first + (self.width - first > 2 and all(map(str.isdecimal, cells)) and cells[0] in "01")

    def likely_tag(self) -> int:
        """Guess the column of tags: UPOS, or else the last with entity tags, or else the last that varies."""
        if self.kind == "conllu" and "upos" in self.names:
            return self.names.index("upos")
        no_tags = {
            self.likely_token(),
            *self.sentence_columns,
            self.width - 1 if self.ends_in_confidence else -1,
        }
        tag_names = named(self.names, corpus_lines.TAG_NAME) if self.header_line else []
        columns = [set(self.sample(j)) for j in range(self.width)]
        ranks = [
            (j not in no_tags, j in tag_names, all(map(_ENTITY.fullmatch, cells)), len(cells) > 1, j)
            for j, cells in enumerate(columns)
        ]
        return max(ranks)[-1] if ranks else 0

    def _is_comment(self, text: str, cells: list[str], opening: bool) -> bool:
        """``opening`` is True above a sentence's first token."""
        if not text.startswith("#"):
            is_text = opening and self._repeats_text and _SENTENCE_TEXT.fullmatch(text)
            return bool(is_text) and (len(cells) != self.width or self.sample(0)[:1] == ["1"])
        if self.kind == "conllu" or (_METADATA.match(text) and opening and " " in text):
            return True
        if self.separator != " ":
            return " " in cells[0] or (len(cells) == 1 and not text.strip("#"))
        return len(cells) != self.width and (not cells[0].strip("#") or len(cells) > self.width and opening)

    def _row(self, text: str, number: int, sentence: Sentence) -> list[str] | None:
        """Return a token's cells, or None for a line that is no token."""
        cells = text.split("\t") if self.kind == "conllu" else self._cells(text)
        if number <= self.header_line or (self.header_line and cells == self.names):
            return None
        if self._is_comment(text, cells, not sentence.rows) or text.startswith("-DOCSTART-"):
            return None
        if len(cells) != self.width:
            where = Place(self.name, line=number)
            by = Message(_SEPARATOR_NAMES[self.separator])
            raise Refusal("corpus_width", place=where, text=text, columns=len(cells), width=self.width, by=by)
        if self.kind == "conllu" and self.names[0] == "id":
            if not (found := _ID.fullmatch(cells[0])):
                raise Refusal("bad_conllu_id", place=Place(self.name, line=number), text=cells[0])
            if found[1]:
                return None
            if int(cells[0]) != (due := len(sentence.rows) + 1):
                raise Refusal(
                    "word_out_of_place", place=Place(self.name, line=number), due=due, found=cells[0]
                )
        return cells

    def _rows_in_line(self, text: str, number: int) -> list[list[str]]:
        if self.kind == "text":
            return [[token] for token in text.split()]
        if self._is_blank(text) or text.startswith("# ") or number <= self.header_line:
            return []
        text = _CONFIDENCES.sub("", text)
        place = Place(self.name, line=number)
        if self.kind == "slash":
            for word in (word for word in text.split() if not _SLASHED.fullmatch(word)):
                raise Refusal("no_slash", place=place, text=word)
            return [word.rsplit("/", 1) for word in text.split()]
        words, *rest = self._cells(text) if self.header_line else text.split("\t")
        tokens = words.split()
        tags = " ".join(rest).split()
        if len(tokens) != len(tags):
            raise Refusal("uneven_row", place=place, tokens=len(tokens), tags=len(tags))
        return list(map(list, zip(tokens, tags)))

    def surface_tokens(self, sentence: Sentence, token: int) -> list[tuple[str, int]]:
        """Return each token as written, with the number of its words. A CoNLL-U range has several."""
        words = sentence.column(token)
        ranges = {}
        for line in sentence.lines if self.kind == "conllu" and self.names[0] == "id" else ():
            if found := re.match(r"([0-9]{1,9})-([0-9]{1,9})\t", line):
                ranges[int(found[1]) - 1] = line.split("\t")[token], max(1, int(found[2]) - int(found[1]) + 1)
        written = []
        n = 0
        while n < len(words):
            written.append(ranges.get(n, (words[n], 1)))
            n += written[-1][1]
        return written

    def sentences(self) -> Iterator[Sentence]:
        """Yield the sentences. Some have no tokens, but only lines that must be written back."""
        sentence = Sentence()
        ids = dict.fromkeys(self.sentence_columns, "")
        for number, line in enumerate(self._lines, 1):
            text = line.rstrip("\r\n").removeprefix("\ufeff")
            if self.kind in BY_LINE:
                yield Sentence([line], self._rows_in_line(text, number), [], number)
                continue
            is_blank = self._is_blank(text)
            if not is_blank and (cells := self._row(text, number, sentence)) is not None:
                # An empty cell continues the sentence, since some files number only its first token.
                given = ids and {j: unicodedata.normalize("NFKC", cells[j]) for j in ids if cells[j]}
                if not given.items() <= ids.items():
                    yield sentence
                    sentence = Sentence(first=number)
                    ids = ids | given
                sentence.rows.append(cells)
                sentence.places.append(len(sentence.lines))
            sentence.lines.append(line)
            if is_blank and not ids:
                yield sentence
                sentence = Sentence(first=number + 1)
            if max(len(sentence.lines) / 2, len(sentence.rows)) > limits.SENTENCE_TOKENS:
                place = Place(self.name, line=sentence.first)
                limits.check(len(sentence.lines), limits.SENTENCE_TOKENS, Message("many_lines", place=place))
        if sentence.lines:
            yield sentence

    def tags(self, sentence: Sentence, column: int, attribute: str | None = None) -> list[str | None]:
        """Return a sentence's tags. CoNLL-U's _ becomes None, but not in FEATS, where it means "none"."""
        tags: list = sentence.column(column)
        if attribute:
            tags = [attributes(cell).get(attribute, "O") for cell in tags]
        if "" in tags:
            line = sentence.first + sentence.places[tags.index("")]
            raise Refusal("empty_tag", place=Place(self.name, line=line))
        if "_" in tags and self.kind == "conllu" and self.names[column] not in ("feats", "deps", "misc"):
            return [None if tag == "_" else tag for tag in tags]
        return tags
