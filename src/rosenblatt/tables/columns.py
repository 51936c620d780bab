"""How a column of numbers, dates or categories becomes features.

A column learns by ``observe`` on each chunk and then ``settle``, and may do so again on later rows: it
then keeps its scale and only gains features.
"""

from collections import Counter
from dataclasses import dataclass, field, fields
from math import isfinite
from typing import Any, ClassVar
from zlib import crc32

import numpy as np

from rosenblatt import limits
from rosenblatt.formats import dates, names, numbers
from rosenblatt.formats.model_file import pack_strings, require, unpack_strings
from rosenblatt.formats.notes import Notes, quoted
from rosenblatt.formats.table import as_text
from rosenblatt.tables.cells import Cells

Array = np.ndarray
Slot = tuple[Any, Any]  # one entry for each row: its feature within the column, and its value
_FAR = 30  # standard deviations
_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
_WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]


@dataclass(eq=False)
class Column:
    name: str
    kind: ClassVar[str]

    def survey(self, cells: Cells) -> None:
        """Let the cells show how their file writes values."""

    def observe(self, cells: Cells) -> None:
        raise NotImplementedError

    def settle(self, notes: Notes) -> bool:
        """Fix the features, new ones last. Returns whether the observed cells varied."""
        raise NotImplementedError

    def encode(self, cells: Cells) -> Any:
        """A list of slots with rising features, or a CSR matrix."""
        raise NotImplementedError

    def features(self) -> list[str]:
        """Each feature's name within the column."""
        raise NotImplementedError

    @property
    def width(self) -> int:
        return len(self.features())

    def pack(self) -> dict:
        saved = {f.name: getattr(self, f.name) for f in fields(self) if f.init}
        return {"kind": self.kind} | {k: pack_strings(v) if type(v) is list else v for k, v in saved.items()}

    @classmethod
    def unpack(cls, saved: dict) -> "Column":
        column = cls("")
        for name in (f.name for f in fields(cls) if f.init):
            default = getattr(column, name)
            value = unpack_strings(saved[name]) if type(default) is list else saved[name]
            require(
                type(value) is type(default) and (type(value) is not float or isfinite(value)), "a column"
            )
            setattr(column, name, value)
        require(column.is_sound(), "a column")
        return column

    def is_sound(self) -> bool:
        raise NotImplementedError


@dataclass(eq=False)
class NumberColumn(Column):
    """(value - shift) / scale. A gap is filled with the mean, and flagged if training had gaps."""

    kind = "number"
    standardised: bool = True
    mean: float = 0.0
    spread: float = 0.0  # 0 until a value has been seen
    flagged: bool = False
    style: str = ""  # the decimal mark, if the training file showed one
    percent: bool = False
    _moments: tuple[int, float, float] = field(default=(0, 0.0, 0.0), init=False)
    _gaps: bool = field(default=False, init=False)

    @property
    def shift_and_scale(self) -> tuple[float, float]:
        return (self.mean, self.spread or 1.0) if self.standardised else (0.0, 1.0)

    def survey(self, cells: Cells) -> None:
        cells.style.is_numeric, cells.style.trained_mark = True, self.style or None
        cells.survey_numbers()

    def _read(self, cells: Cells) -> Array:
        values = numbers.read(cells.values, cells.style.mark())
        if (
            "%" in cells.style.number_signs
            and self.spread
            and not self.percent
            and abs(self.mean) + self.spread > 1.5
        ):
            cells.table.notes.add(
                f"{cells.table.name}: 12% in {quoted(self.name)} is read as 12, as in training."
            )
            return np.round(values * 100, 12)
        return values

    def _learn_style(self, cells: Cells) -> None:
        self.style = cells.style.shown_mark or cells.style.used or self.style
        self.percent = "%" in cells.style.number_signs

    def observe(self, cells: Cells) -> None:
        values = self._read(cells)
        known = ~np.isnan(values) & (cells.counts > 0)
        values, counts = values[known], cells.counts[known]
        self._gaps |= bool(counts.sum() < len(cells.index))
        if not self.spread:
            self._learn_style(cells)
        if len(values):  # Chan, Golub and LeVeque's merge of two groups' moments
            (before, mean, squares), count = self._moments, int(counts.sum())
            with np.errstate(all="ignore"):
                own = values[0] + ((values - values[0]) * counts).sum() / count
                gap, share = own - mean, count / (before + count)
                squares += ((values - own) ** 2 * counts).sum() + gap * (gap * before) * share
            if not isfinite(squares):
                largest = cells.place(np.flatnonzero(known)[np.abs(values).argmax()])
                raise ValueError(
                    f"{cells.table.name}, column {quoted(self.name)}: {largest} is too large to use."
                )
            self._moments = before + count, float(mean + gap * share), float(squares)

    def settle(self, notes: Notes) -> bool:
        (count, mean, squares), gaps = self._moments, self._gaps
        if count and not self.spread:
            self.mean, self.spread = mean, (squares / count) ** 0.5 or abs(mean) or 1.0
        self.flagged, self._moments, self._gaps = self.flagged or gaps, (0, 0.0, 0.0), False
        return squares > 0 or (gaps and count > 0)

    def _slots(self, cells: Cells, values: Array) -> list[Slot]:
        gaps, (shift, scale) = np.isnan(values), self.shift_and_scale
        if gaps.any():
            strays = cells.strays(~gaps)
            if not self.standardised and not self.spread and cells.counts[gaps].any():
                place = cells.place(int((gaps & (cells.counts > 0)).argmax()))
                raise ValueError(
                    f"{cells.table.name}, {place}: this model needs a number in {quoted(cells.name)}."
                )
            cells.note(f"cells that are no {self.kind} count as gaps", strays)
            if not self.flagged:
                empty = np.setdiff1d(np.flatnonzero(gaps & (cells.counts > 0)), strays)
                cells.note("gaps filled with the training mean", empty)
            values = np.where(gaps, self.mean, values)
        with np.errstate(over="ignore"):
            slots = [(0, ((values - shift) / scale)[cells.index])]
            far = np.flatnonzero((np.abs(values - self.mean) > _FAR * self.spread) & (cells.counts > 0))
        if self.spread and cells.counts[far].sum() > len(cells.index) / 2:
            cells.note("values far outside those of training (another unit?)", far)
        return slots + [(1, gaps[cells.index])] * self.flagged

    def encode(self, cells: Cells) -> list[Slot]:
        return self._slots(cells, self._read(cells))

    def features(self) -> list[str]:
        return ["", "(missing)"][: 1 + self.flagged]

    def is_sound(self) -> bool:
        return self.spread >= 0 and self.style in ("", ".", ",")


@dataclass(eq=False)
class DateColumn(NumberColumn):
    """The day as a number, for a trend; and the month, weekday and hour, each one-hot."""

    kind = "date"
    flagged: bool = True

    def survey(self, cells: Cells) -> None:
        cells.survey_dates()

    def _read(self, cells: Cells) -> Array:
        return dates.read(as_text(cells.values), cells.style.order(self.style) or "ymd")

    def _learn_style(self, cells: Cells) -> None:
        self.style = cells.style.order(self.style) or self.style

    def encode(self, cells: Cells) -> list[Slot]:
        days = self._read(cells)
        known = ~np.isnan(days)
        minutes = np.round(np.where(known, days, 0) * 1440).astype(np.int64)
        month = minutes.astype("M8[m]").astype("M8[M]").astype(np.int64) % 12
        parts = (
            (2 + month, known),
            (14 + (minutes // 1440 + 3) % 7, known),
            (21 + minutes // 60 % 24, minutes % 1440 > 0),
        )
        return self._slots(cells, days) + [
            (feature[cells.index], value[cells.index]) for feature, value in parts
        ]

    def features(self) -> list[str]:
        return ["", "(missing)", *_MONTHS, *_WEEKDAYS, *(f"{hour:02}h" for hour in range(24))]

    def is_sound(self) -> bool:
        return self.spread >= 0 and self.flagged and self.style in ("", *dates.ORDERS)


def bucket(text: str, bits: int) -> int:
    return crc32(text.encode("utf-8", "surrogatepass")) & (2**bits - 1)


@dataclass(eq=False)
class CategoryColumn(Column):
    """One feature for each category, a gap being one too. With ``bits``, categories are hashed."""

    kind = "category"
    match_case: bool = False
    bits: int = 0
    values: list[str] = field(default_factory=list)
    _new: Counter = field(default_factory=Counter, init=False)
    _names: names.Names | None = field(default=None, init=False)

    def _find(self, text: str) -> int:
        if self.bits:
            return bucket(names.cased_key(text) if self.match_case else names.key(text), self.bits)
        if self._names is None:
            self._names = names.Names(self.values)
        return self._names.find(text)

    def observe(self, cells: Cells) -> None:
        if not self.bits:
            self._new.update(
                {text: n for text, n in cells.tally().items() if not self.values or self._find(text) < 0}
            )
            what = f"categories in column {quoted(self.name)}"
            limits.check(
                len(self.values) + len(self._new),
                limits.VOCABULARY,
                what,
                "Give --hash-bits 20, or --ignore it.",
            )

    def settle(self, notes: Notes) -> bool:
        new, merged = names.distinct(self._new, self.match_case)
        if merged:
            pairs = ", ".join(f"{quoted(other)} as {quoted(first)}" for other, first in merged[:3])
            notes.add(
                f"Column {quoted(self.name)}: read {pairs}{', and so on' * (len(merged) > 3)} (--match-case)."
            )
        self.values, self._new, self._names = self.values + new, Counter(), None
        return self.width > 1

    def encode(self, cells: Cells) -> list[Slot]:
        found = np.array([self._find(text or "") for text in as_text(cells.values).to_pylist()], np.int32)
        cells.note(
            "categories not seen in training, which add nothing",
            np.flatnonzero((found < 0) & (cells.counts > 0)),
        )
        return [(np.maximum(found, 0)[cells.index], (found >= 0)[cells.index] if found.min() < 0 else 1)]

    @property
    def width(self) -> int:
        return 2**self.bits if self.bits else len(self.values)

    def features(self) -> list[str]:
        return (
            [f"hash {n}" for n in range(self.width)]
            if self.bits
            else [text or "(missing)" for text in self.values]
        )

    def is_sound(self) -> bool:
        return 0 <= self.bits <= limits.HASH_BITS and self.width > 0
