"""What decides how a corpus is read: the user's options, and what a model keeps of its training corpus."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from rosenblatt.tagging.splitting.rules import split_by_rules
from rosenblatt.tagging.splitting.split import Split


class CorpusOptions(NamedTuple):
    """The flags that say how to read a corpus. None leaves the choice to the reader."""

    column: str | int | None = None  # of the tags: a name, a number from 1, or a JSON key
    token_column: str | int | None = None
    format: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class CorpusLayout:
    """Where a corpus has its tokens and tags. A model keeps this, so that it reads later files alike."""

    STORED: ClassVar = {"conllu": bool, "width": int, "token": int, "tag": int, "key": str}
    conllu: bool
    width: int  # the number of columns, or 0 for JSON
    token: int  # the column of the tokens, from 0
    tag: int  # the column of the tags, from 0
    key: str  # the tags' name in a header, in JSON or among CoNLL-U's attributes; or empty

    @property
    def is_json(self) -> bool:
        return self.width == 0

    def without_tags(self, column: int) -> int:
        """Return the index that a column of this layout has in a file that lacks the column of tags."""
        return column - 1 if column > self.tag else column

    def is_sound(self) -> bool:
        """Return True if the numbers that were read from a model file are valid."""
        return min(self.width, self.token, self.tag) >= 0


class ReadingHints(NamedTuple):
    """What a model, or an earlier file of the same corpus, says about how to read a corpus file."""

    layout: CorpusLayout | None = None
    tag_names: Sequence[str] = ()  # the model's tags
    scheme: str | None = None  # the model's entity scheme, such as "IOB2"
    split: Callable[[str], Split] = split_by_rules  # for JSON records that have a text but no tokens
