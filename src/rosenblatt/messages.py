"""What is said to users, as records. ``wording`` has the sentences, in each language."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from typing import Any

from rosenblatt.wording.words import Sayable, Words, quoted

Facts = dict[str, Any]  # a result as ``--json`` prints it, except that a value may still be a Message


class Message(Sayable):
    """The name of a sentence, and the values that fill it. A value may be a place or another message."""

    def __init__(self, kind: str, /, **values: Any) -> None:
        self.kind = kind
        self.values = values

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and (self.kind, self.values) == (other.kind, other.values)

    def __hash__(self) -> int:
        return hash(self.kind)

    def in_words(self, say: Words) -> str:
        return say(self.kind, **self.values)

    def __repr__(self) -> str:
        return repr(str(self))

    def __str__(self) -> str:
        return Words("en", keywords=True).message(self)


@dataclass(frozen=True)
class Place(Sayable):
    """Where in users' data something is, as far as that is known."""

    file: str | None = None
    unit: str = "line"  # or row
    line: int | None = None
    column: str | None = None
    cell: str | None = None

    def showing(self, cell: str) -> "Place":
        return replace(self, cell=cell)

    def within(self, file: str) -> "Place":
        return replace(self, file=file)

    def in_words(self, say: Words) -> str:
        parts = [] if self.file is None else [self.file]
        if self.line is not None:
            parts.append(say(f"at_{self.unit}", self.line))
        if self.column is not None:
            parts.append(say("at_column", self.column))
        text = ", ".join(parts)
        return text if self.cell is None else f"{text} ({quoted(self.cell)})"


class Refusal(ValueError):
    """Bad input. The command words it with its flags, and Python with keywords."""

    def __init__(self, kind: str | Message, /, **values: Any) -> None:
        self.message = kind if isinstance(kind, Message) else Message(kind, **values)
        super().__init__(self.message)


# Long work calls a ``Progress`` with a title and the total amount of work. That opens a ``Show``, which the
# work then calls with the amount done and a status. A ``Show`` may raise an exception to cancel the work.
Show = Callable[[float, Message], None]
Progress = Callable[[Message, float], AbstractContextManager[Show]]


@contextmanager
def silent(title: Message, total: float) -> Iterator[Show]:
    yield lambda done, status: None
