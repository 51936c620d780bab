"""Messages, errors and progress as records, which can be worded later in either language."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from typing import Any

from rosenblatt.wording.words import Sayable, Words, quoted

Facts = dict[str, Any]  # a result as ``--json`` prints it, except that a value may still be a Message


class Message(Sayable):
    """A sentence that is not yet in any language.

    ``kind`` names a template in ``wording/*.toml``, and ``values`` fill its fields. A value may itself be a
    ``Place`` or a ``Message``.
    """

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
    """A location in a user's data, for a message: a file, line, column and cell's text, each optional."""

    file: str | None = None
    unit: str = "line"  # what ``line`` counts: "line" in a text file, "row" elsewhere
    line: int | None = None
    column: str | None = None
    cell: str | None = None

    def showing(self, cell: str) -> "Place":
        """Return a copy of the place that also quotes a cell's text."""
        return replace(self, cell=cell)

    def within(self, file: str) -> "Place":
        """Return a copy of the place that also names its file."""
        return replace(self, file=file)

    def in_words(self, say: Words) -> str:
        """Return the place as text, such as "sales.csv, line 3, column 'age'"."""
        parts = []
        if self.file is not None:
            parts.append(self.file)
        if self.line is not None:
            parts.append(say(f"at_{self.unit}", self.line))
        if self.column is not None:
            parts.append(say("at_column", self.column))
        text = ", ".join(parts)
        if self.cell is not None:
            text += f" ({quoted(self.cell)})"
        return text


class Refusal(ValueError):
    """The error for bad input from a user. Takes a ``Message``, or the kind and values of one.

    The command prints ``message`` in the user's language. ``str`` gives English, with each flag written as
    its Python keyword.
    """

    def __init__(self, kind: str | Message, /, **values: Any) -> None:
        self.message = kind if isinstance(kind, Message) else Message(kind, **values)
        super().__init__(self.message)


# Long work calls a ``Progress`` with a title and the total amount of work. That opens a ``Show``, which the
# work then calls with the amount done and a status. A ``Show`` may raise an exception to cancel the work.
Show = Callable[[float, Message], None]
Progress = Callable[[Message, float], AbstractContextManager[Show]]


@contextmanager
def silent(title: Message, total: float) -> Iterator[Show]:
    """Ignore all progress. This is the ``Progress`` to pass when nothing should be shown."""
    yield lambda done, status: None
