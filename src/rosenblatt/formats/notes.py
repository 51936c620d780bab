"""Notes tell the user what was assumed or skipped. They are kept as records, so that each is said once."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from rosenblatt.messages import Place, Progress, silent
from rosenblatt.wording.words import Sayable, Words


@dataclass(frozen=True)
class Note(Sayable):
    kind: str  # names a sentence in wording/notes.toml
    place: Place | None = None
    option: str | None = None  # the flag that changes what was assumed
    details: tuple[tuple[str, Any], ...] = ()
    count: int = field(default=0, compare=False)  # how many rows or cells the note is about
    first: Place | None = field(default=None, compare=False)  # the first of those rows or cells
    warning: bool = field(default=False, compare=False)  # True if the result may be wrong because of this

    def in_words(self, say: Words) -> str:
        text = say(self.kind, place=self.place, **dict(self.details))
        if self.option:
            text = say("with_option", text, say.flag(self.option))
        if self.count:
            text += say("once_at" if self.count == 1 else "first_at", self.count, self.first)
        if self.place and not self.place.file:
            text = text[0].upper() + text[1:]
        return text + "."

    def without_folder(self) -> "Note":
        def shortened(value: Any) -> Any:
            in_file = isinstance(value, Place) and value.file
            return value.within(os.path.basename(value.file.rstrip("/"))) if in_file else value

        details = tuple((name, shortened(value)) for name, value in self.details)
        return replace(self, place=shortened(self.place), first=shortened(self.first), details=details)


class Notes:
    def __init__(self, progress: Progress = silent) -> None:
        self.progress = progress  # for slow work that is met while a table is read
        self._notes: dict[Note, Note] = {}
        self._told = 0
        self._passing: list[Note] = []

    def add(
        self, kind: str, place: Place | None = None, option: str | None = None, **details: object
    ) -> None:
        note = Note(kind, place, option, tuple(details.items()))
        self._notes.setdefault(note, note)

    def warn(
        self, kind: str, place: Place | None = None, option: str | None = None, **details: object
    ) -> None:
        note = Note(kind, place, option, tuple(details.items()), warning=True)
        self._notes.setdefault(note, note)

    def mention(self, kind: str, place: Place) -> None:
        """Add a note that is shown during this run, but is not kept with its result."""
        self._passing.append(Note(kind, place))

    def count(
        self,
        kind: str,
        place: Place,
        times: int,
        first: Place,
        option: str | None = None,
        warning: bool = False,
        **details: object,
    ) -> None:
        """Add ``times`` to a note's running count. ``first`` is kept from the first call."""
        if times:
            note = Note(kind, place, option, tuple(details.items()), first=first, warning=warning)
            before = self._notes.get(note, note)
            self._notes[note] = replace(before, count=before.count + int(times))

    def __iter__(self) -> Iterator[Note]:
        return iter(self._notes.values())

    @contextmanager
    def muted(self) -> Iterator[None]:
        """Discard the notes that are added inside the block, for example while rows are read again."""
        kept = self._notes
        self._notes = {}
        try:
            yield
        finally:
            self._notes = kept

    def untold(self) -> list[Note]:
        """Return the notes that have been added since the last call."""
        notes = list(self)
        fresh = notes[self._told :]
        self._told = len(notes)
        passing = self._passing
        self._passing = []
        return passing + fresh
