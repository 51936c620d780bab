"""One column of one chunk, and the way its file writes numbers and dates."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.formats import dates, numbers
from rosenblatt.formats.notes import quoted
from rosenblatt.formats.table import NO_NUMBER, Chunk, Table, as_text

_PROBE = 512


def _cleaned(column: pa.Array, gaps: pa.Array) -> pa.Array:
    if not pa.types.is_string(column.type):
        return column

    def tidy(cells: pa.Array) -> pa.Array:
        cells = pc.utf8_trim_whitespace(cells)
        missing = pc.is_in(pc.ascii_lower(cells), gaps)
        return pc.if_else(missing, None, cells) if missing.true_count else cells

    if len(column) > _PROBE and len(column[:_PROBE].unique()) > 0.9 * _PROBE:
        return tidy(column)
    coded = column.dictionary_encode("encode")  # each distinct cell is then read only once
    return pa.DictionaryArray.from_arrays(coded.indices, tidy(coded.dictionary), safe=False)


def cleaned(chunk: Chunk) -> Chunk:
    """The chunk with its text trimmed and its gaps made null, which is how ``Cells`` wants it."""
    gaps = pa.array(sorted(chunk.table.options.gaps))
    return replace(chunk, columns=[_cleaned(column, gaps) for column in chunk.columns])


@dataclass
class Style:
    """What a column's cells have shown so far. Each sign is kept with the place that showed it."""

    table: Table
    name: str
    number_signs: dict[str, str] = field(default_factory=dict)
    date_signs: dict[str, str] = field(default_factory=dict)
    is_numeric: bool = False
    trained_mark: str | None = None
    used: str | None = None  # the reading that ambiguous cells have been given

    def _refusal(self, cause: str, *places: str) -> ValueError:
        return ValueError(f"{self.table.name}, column {quoted(self.name)}: {cause.format(*places)}")

    def _use(self, reading: str, ambiguous: str | None, flag: str) -> str:
        if ambiguous and self.used not in (None, reading):
            raise self._refusal(
                f"later rows show that {{}} has been misread. Give {flag} {reading}.", ambiguous
            )
        self.used = reading if ambiguous else None
        return reading

    @property
    def shown_mark(self) -> str | None:
        signs = self.number_signs
        if "." in signs and "," in signs and not self.table.options.decimal:
            cause = "{} has a decimal point, but {} a decimal comma. Make them alike, or give --decimal."
            raise self._refusal(cause, signs["."], signs[","])
        return self.table.options.decimal or next((mark for mark in ".," if mark in signs), None)

    def mark(self) -> str:
        """The decimal mark: what the column shows, or else the file's other columns, or else training."""
        signs, table = self.number_signs, self.table
        if "%" in signs and "" in signs:
            raise self._refusal("{} is a percentage, but {} is not. Make them alike.", signs["%"], signs[""])
        units = [place for sign, place in signs.items() if sign not in (".", ",", "?.", "?,", "")]
        if len(units) > 1:
            raise self._refusal("{} and {} are in different units. Make them alike.", *units[:2])
        ambiguous, mark = signs.get("?.") or signs.get("?,"), self.shown_mark
        if ambiguous and not mark:
            others = {
                mark
                for style in table.styles.values()
                for mark in ".,"
                if mark in style.number_signs and mark != style.trained_mark and style.is_numeric
            }
            mark = "." if table.decimal == "." else others.pop() if len(others) == 1 else self.trained_mark
            if not mark and (others or table.decimal or ("?." in signs and "?," in signs)):
                cause = "{} may have a decimal mark or a thousands separator. Give --decimal . or --decimal ,"
                raise self._refusal(cause, ambiguous)
            if "?," in signs and mark != ",":
                table.notes.add(
                    f"{table.name}: in {quoted(self.name)}, a comma groups thousands (--decimal)."
                )
            elif not mark:
                table.notes.add(
                    f"{table.name}: in {quoted(self.name)}, {ambiguous} has a decimal point (--decimal)."
                )
        if mark == "," and not table.options.decimal:
            table.notes.add(f"{table.name}: {quoted(self.name)} has decimal commas (--decimal).")
        return self._use(mark or ".", ambiguous, "--decimal")

    def order(self, trained: str | None) -> str | None:
        """The order of day, month and year, or None if no cell needs one."""
        signs, table = self.date_signs, self.table
        fitting = [order for order in dates.ORDERS if order not in signs]
        if table.options.date_order or not signs:
            return table.options.date_order
        if not fitting:
            cause = "{} has the day first, but {} has not. Make them alike, or give --date-order."
            raise self._refusal(cause, signs["mdy"], signs["dmy"])
        if len(fitting) > 1 and trained not in fitting and "?" in signs:
            raise self._refusal(
                f"{{}} can be read in several ways. Give --date-order {' or '.join(fitting)}.", signs["?"]
            )
        order = trained if trained in fitting else fitting[0]
        table.notes.add(
            f"{table.name}: dates in {quoted(self.name)} are in the order {order} (--date-order)."
        )
        return self._use(order, signs.get("?"), "--date-order")


class Cells:
    """A cleaned column as ``values``, mostly distinct, and for each row the position of its value."""

    def __init__(self, chunk: Chunk, position: int) -> None:
        self.chunk, self.table, self.name = chunk, chunk.table, chunk.table.names[position]
        self.style: Style = self.table.styles.setdefault(position, Style(self.table, self.name))
        self.values = column = chunk.columns[position]
        if pa.types.is_dictionary(column.type):
            self.values, self.index = column.dictionary, column.indices.to_numpy().astype(np.intp)
        else:
            self.index = np.arange(len(column))

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.index, minlength=len(self.values))

    @cached_property
    def filled(self) -> np.ndarray:
        return ~np.asarray(self.values.is_null(nan_is_null=True))

    def distinct(self) -> tuple[list[str], np.ndarray]:
        """The distinct texts, "" for a gap, and each row's position among them."""
        coded = self.values.dictionary_encode("encode")
        return as_text(coded.dictionary).fill_null("").to_pylist(), coded.indices.to_numpy()[self.index]

    def tally(self) -> dict[str, int]:
        texts, index = self.distinct()
        counts: dict[str, int] = {}
        for text, count in zip(texts, np.bincount(index, minlength=len(texts)).tolist()):
            if count:
                counts[text] = counts.get(text, 0) + count
        return counts

    def place(self, value: int) -> str:
        text = as_text(self.values[value : value + 1])[0].as_py()
        return f"{self.chunk.at(int((self.index == value).argmax()))} ({quoted(text or '')})"

    def _record(self, found: tuple[np.ndarray, dict[str, int]], signs: dict[str, str]) -> np.ndarray:
        signs.update({sign: self.place(at) for sign, at in found[1].items() if sign not in signs})
        return found[0]

    def survey_numbers(self) -> np.ndarray:
        """Which values are numbers. The style learns from them."""
        return self._record(numbers.survey(self.values), self.style.number_signs)

    def survey_dates(self) -> np.ndarray:
        return self._record(dates.survey(as_text(self.values)), self.style.date_signs)

    def strays(self, understood: np.ndarray) -> np.ndarray:
        """The positions of the values that are neither understood nor a way to write a gap."""
        odd = np.flatnonzero(self.filled & ~understood & (self.counts > 0))
        if not len(odd):
            return odd
        return odd[~np.asarray(pc.is_in(pc.ascii_lower(as_text(self.values.take(odd))), pa.array(NO_NUMBER)))]

    def note(self, what: str, values: np.ndarray) -> None:
        """Count the rows that hold these values."""
        if len(values):
            text = f"{self.table.name}, column {quoted(self.name)}: {what}"
            self.table.notes.count(text, self.counts[values].sum(), self.place(values[0]))
