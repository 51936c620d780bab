"""Working out how a column writes its numbers and dates: the decimal mark, the unit and the date order."""

from dataclasses import dataclass, field

from rosenblatt.formats.spelling import dates
from rosenblatt.formats.table import Table
from rosenblatt.messages import Place, Refusal

_NO_UNITS = (".", ",", "?.", "?,", "")  # among the signs that ``numbers.survey`` lists


@dataclass
class Style:
    """Collects the signs of style that a column's cells show, each with the first cell that showed it."""

    table: Table
    name: str
    number_signs: dict[str, Place] = field(default_factory=dict)
    date_signs: dict[str, Place] = field(default_factory=dict)
    is_numeric: bool = False
    is_trained: bool = False  # a model already knows the column, and its unit
    trained_mark: str | None = None
    used: str | None = None  # the reading that ambiguous cells have been given

    @property
    def place(self) -> Place:
        return Place(self.table.name, column=self.name)

    def _use(self, reading: str, ambiguous: Place | None, flag: str) -> str:
        if ambiguous and self.used not in (None, reading):
            word = {".": "point", ",": "comma"}.get(reading, reading)
            raise Refusal("misread_before", place=self.place, cell=ambiguous, flag=flag, reading=word)
        self.used = reading if ambiguous else None
        return reading

    @property
    def shown_mark(self) -> str | None:
        signs = self.number_signs
        if "." in signs and "," in signs and not self.table.options.decimal:
            raise Refusal("two_marks", place=self.place, point=signs["."], comma=signs[","])
        return self.table.options.decimal or next((mark for mark in ".," if mark in signs), None)

    @property
    def units(self) -> list[str]:
        return [sign for sign in self.number_signs if sign not in _NO_UNITS]

    def _check_units(self) -> None:
        signs = self.number_signs
        if "%" in signs and "" in signs:
            raise Refusal("some_percent", place=self.place, percent=signs["%"], bare=signs[""])
        if len(units := self.units) > 1:
            raise Refusal("two_units", place=self.place, one=signs[units[0]], other=signs[units[1]])

    def _borrowed_mark(self, ambiguous: Place) -> str | None:
        """Return the decimal mark for a column whose cells fit both, from the other columns or training."""
        signs = self.number_signs
        table = self.table
        if self.name in table.typed_numbers or (table.decimal == "." and not self.trained_mark):
            return "."
        others = {
            mark
            for style in table.styles.values()
            for mark in ".,"
            if mark in style.number_signs
            and mark != style.trained_mark
            and style.is_numeric
            and style.name not in table.typed_numbers
        }
        if len(others) == 1:
            return others.pop()
        if not self.trained_mark and (others or table.decimal or ("?." in signs and "?," in signs)):
            raise Refusal("unclear_mark", place=self.place, cell=ambiguous)
        return self.trained_mark

    def mark(self) -> str:
        """Return the decimal mark that this column shows, or else the other columns, or else training."""
        if not self.is_trained:  # a model warns of other units, and still answers
            self._check_units()
        signs = self.number_signs
        notes = self.table.notes
        ambiguous = signs.get("?.") or signs.get("?,")
        mark = self.shown_mark
        if ambiguous and not mark:
            mark = self._borrowed_mark(ambiguous)
            if "?," in signs and mark != ",":
                notes.add("comma_groups", self.place, "--decimal")
            elif not mark:
                notes.add("decimal_point", self.place, "--decimal", cell=ambiguous)
        if mark == "," and not self.table.options.decimal:
            notes.add("decimal_commas", self.place, "--decimal")
        return self._use(mark or ".", ambiguous, "--decimal")

    def order(self, trained: str | None) -> str | None:
        """Return the order of day, month and year, or None if no cell depends on it."""
        signs = self.date_signs
        table = self.table
        fitting = [order for order in dates.ORDERS if order not in signs]
        if table.options.date_order or not signs:
            return table.options.date_order
        if not fitting:
            raise Refusal("two_orders", place=self.place, day_first=signs["mdy"], other=signs["dmy"])
        if len(fitting) > 1 and trained not in fitting and "?" in signs:
            second = ", ".join(fitting[1:])
            raise Refusal("unclear_order", place=self.place, cell=signs["?"], first=fitting[0], second=second)
        order = trained if trained in fitting else fitting[0]
        table.notes.add("date_order", self.place, "--date-order", order=order)
        return self._use(order, signs.get("?"), "--date-order")
