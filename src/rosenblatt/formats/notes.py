"""What was assumed or skipped while reading, kept so that it can be said once."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class Notes:
    def __init__(self) -> None:
        self._notes: dict[str, tuple[int, str] | None] = {}
        self._told = 0

    def add(self, text: str) -> None:
        self._notes.setdefault(text)

    def count(self, text: str, times: int, first: str) -> None:
        """Add ``times`` to a running count. ``first`` says where, and is kept from the first call."""
        if times:
            before, first = self._notes.get(text) or (0, first)
            self._notes[text] = before + int(times), first

    def __iter__(self) -> Iterator[str]:
        for text, tally in self._notes.items():
            if tally:
                text += f": {tally[0]:,} ({'first ' * (tally[0] > 1)}at {tally[1]})."
            yield text

    @contextmanager
    def muted(self) -> Iterator[None]:
        """For going over rows again."""
        kept, self._notes = self._notes, {}
        try:
            yield
        finally:
            self._notes = kept

    def untold(self) -> list[str]:
        """The notes that have come since the last call."""
        notes = list(self)
        fresh, self._told = notes[self._told :], len(notes)
        return fresh


def quoted(text: object, most: int = 40) -> str:
    """A user's text inside a message: short, in quotes, and with control characters spelled out."""
    text = str(text)
    return repr(text if len(text) <= most else text[: most - 3] + "...")


def counted(count: int, noun: str) -> str:
    """'1 row', '1,200 rows' or '2 classes'."""
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def listed(texts: Iterable, most: int = 12) -> str:
    items = list(texts)
    return ", ".join(map(quoted, items[:most])) + (
        f" and {len(items) - most:,} more" if len(items) > most else ""
    )
