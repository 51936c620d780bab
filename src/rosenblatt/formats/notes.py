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
    """One thing that was assumed or skipped in a user's data.

    ``details`` fill the fields of the sentence. Notes that differ only in ``count``, ``first`` or
    ``warning`` are equal, so that they can be merged.
    """

    kind: str  # names a sentence in wording/notes.toml
    place: Place | None = None
    option: str | None = None  # the flag that changes what was assumed
    details: tuple[tuple[str, Any], ...] = ()
    count: int = field(default=0, compare=False)  # how many rows or cells the note is about
    first: Place | None = field(default=None, compare=False)  # the first of those rows or cells
    warning: bool = field(default=False, compare=False)  # True if the result may be wrong because of this

    def in_words(self, say: Words) -> str:
        """Return the note as a sentence, with its flag and its count if it has them."""
        text = say(self.kind, place=self.place, **dict(self.details))
        if self.option:
            text = say("with_option", text, say.flag(self.option))
        if self.count:
            template = "once_at" if self.count == 1 else "first_at"
            text += say(template, self.count, self.first)
        if self.place and not self.place.file:  # a file's name would keep its case
            text = text[0].upper() + text[1:]
        return text + "."

    def without_folder(self) -> "Note":
        """Return a copy of the note in which each path is cut down to its file name."""

        def shortened(value: Any) -> Any:
            if isinstance(value, Place) and value.file:
                return value.within(os.path.basename(value.file.rstrip("/")))
            return value

        details = tuple((name, shortened(value)) for name, value in self.details)
        return replace(self, place=shortened(self.place), first=shortened(self.first), details=details)


class Notes:
    """The notes of one run, in the order in which they came, without repeats.

    The methods that add a note take the fields of ``Note``, with its ``details`` as keywords.
    """

    def __init__(self, progress: Progress = silent) -> None:
        self.progress = progress  # lets code that has only the notes show the progress of slow work
        self._notes: dict[Note, Note] = {}
        self._taken = 0  # how many of the notes ``take_new`` has returned
        self._mentions: list[Note] = []

    def add(
        self, kind: str, place: Place | None = None, option: str | None = None, **details: object
    ) -> None:
        """Add a note, unless an equal one is already there."""
        note = Note(kind, place, option, tuple(details.items()))
        self._notes.setdefault(note, note)

    def warn(
        self, kind: str, place: Place | None = None, option: str | None = None, **details: object
    ) -> None:
        """Add a note that warns that the result may be wrong, unless an equal one is already there."""
        note = Note(kind, place, option, tuple(details.items()), warning=True)
        self._notes.setdefault(note, note)

    def withdraw(self, kind: str) -> None:
        """Remove the notes of a kind, which must not have been shown yet."""
        self._notes = {note: kept for note, kept in self._notes.items() if note.kind != kind}

    def mention(self, kind: str, place: Place) -> None:
        """Add a note that is shown during this run, but is not kept with its result."""
        self._mentions.append(Note(kind, place))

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
        """Record that a note applies to ``times`` more rows or cells, the first of them at ``first``.

        Calls for the same note add up their counts, and the earliest ``first`` is kept.
        """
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

    def take_new(self) -> list[Note]:
        """Return the notes that have been added since the last call, for showing to the user."""
        notes = list(self)
        new = self._mentions + notes[self._taken :]
        self._taken = len(notes)
        self._mentions = []
        return new
