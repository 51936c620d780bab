"""Working out how a column writes its numbers and dates: the decimal mark, the unit and the date order."""

from dataclasses import dataclass, field

from rosenblatt.formats.spelling import dates
from rosenblatt.formats.table import Table
from rosenblatt.messages import Place, Refusal

_MARKS = (".", ",")
_MARK_NAMES = {".": "point", ",": "comma"}
_NOT_UNITS = (".", ",", "?.", "?,", "")  # every other key of ``Style.number_signs`` is a unit


@dataclass
class Style:
    """The evidence on how one column of one table writes numbers and dates, gathered chunk by chunk.

    Each piece of evidence is called a sign, and is kept with the place of the first cell that showed it.

    The keys of ``number_signs`` are "." or "," for a cell that only this decimal mark fits; "?." or "?,"
    for a cell like 1.250 or 1,250, which both marks fit; a unit such as "%"; and "" for a number with no
    unit. The keys of ``date_signs`` are the orders, such as "dmy", that some cell rules out, and "?" for a
    cell that fits several orders.
    """

    table: Table
    name: str
    number_signs: dict[str, Place] = field(default_factory=dict)
    date_signs: dict[str, Place] = field(default_factory=dict)
    is_numeric: bool = False  # the column holds numbers, so its decimal mark is evidence for other columns
    is_trained: bool = False  # a model already knows the column, and its unit
    trained_mark: str | None = None  # the decimal mark of the model's training file
    used: str | None = None  # the decimal mark or date order by which ambiguous cells have been read

    @property
    def place(self) -> Place:
        """The column's file and name, for a message."""
        return Place(self.table.name, column=self.name)

    def _commit_to(self, reading: str, ambiguous_cell: Place | None, flag: str) -> None:
        """Record the decimal mark or date order in use, and refuse one that contradicts an earlier chunk's.

        Without an ``ambiguous_cell``, no value depends on the ``reading``, so it may still change. ``flag``
        is the option that the refusal suggests.
        """
        if ambiguous_cell and self.used not in (None, reading):
            name = _MARK_NAMES.get(reading, reading)
            raise Refusal("misread_before", place=self.place, cell=ambiguous_cell, flag=flag, reading=name)
        self.used = reading if ambiguous_cell else None

    @property
    def shown_mark(self) -> str | None:
        """The decimal mark that the user gave or that the column's cells prove, or None if there is neither.

        A column whose cells prove both marks is refused.
        """
        if self.table.options.decimal:
            return self.table.options.decimal
        signs = self.number_signs
        if "." in signs and "," in signs:
            raise Refusal("two_marks", place=self.place, point=signs["."], comma=signs[","])
        for mark in _MARKS:
            if mark in signs:
                return mark
        return None

    @property
    def units(self) -> list[str]:
        """The units, such as "%" or "kg", that the column's cells have shown."""
        return [sign for sign in self.number_signs if sign not in _NOT_UNITS]

    def _refuse_mixed_units(self) -> None:
        """Refuse a column that has two units, or that mixes percentages with plain numbers."""
        signs = self.number_signs
        if "%" in signs and "" in signs:
            raise Refusal("some_percent", place=self.place, percent=signs["%"], bare=signs[""])
        units = self.units
        if len(units) > 1:
            raise Refusal("two_units", place=self.place, one=signs[units[0]], other=signs[units[1]])

    def _marks_in_table(self) -> set[str]:
        """Return the decimal marks that the cells of the table's numeric columns prove.

        A column does not count if its mark is the one that it had in training, or if the file stored it as
        numbers.
        """
        marks = set()
        for style in self.table.styles.values():
            if not style.is_numeric or style.name in self.table.typed_numbers:
                continue
            for mark in _MARKS:
                if mark in style.number_signs and mark != style.trained_mark:
                    marks.add(mark)
        return marks

    def _borrowed_mark(self, ambiguous_cell: Place) -> str | None:
        """Return the decimal mark for a column whose cells fit both marks, from other columns or training.

        Return None if there is no evidence at all, and refuse the column if the evidence conflicts.
        """
        table = self.table
        if self.name in table.typed_numbers:  # our reader wrote these cells, with a point
            return "."
        if table.decimal == "." and not self.trained_mark:
            return "."
        marks = self._marks_in_table()
        if len(marks) == 1:
            return marks.pop()
        if self.trained_mark:
            return self.trained_mark
        has_both_forms = "?." in self.number_signs and "?," in self.number_signs
        if marks or table.decimal or has_both_forms:
            raise Refusal("unclear_mark", place=self.place, cell=ambiguous_cell)
        return None

    def mark(self) -> str:
        """Return the decimal mark by which to read the column, and add a note if it had to be assumed.

        The column's own cells decide first, then the table's other columns, and then training.
        """
        if not self.is_trained:  # a model warns of other units, and still answers
            self._refuse_mixed_units()
        signs = self.number_signs
        notes = self.table.notes
        ambiguous_cell = signs.get("?.") or signs.get("?,")
        mark = self.shown_mark
        if ambiguous_cell and not mark:
            mark = self._borrowed_mark(ambiguous_cell)
            if "?," in signs and mark != ",":
                notes.add("comma_groups", self.place, "--decimal")
            elif not mark:
                notes.add("decimal_point", self.place, "--decimal", cell=ambiguous_cell)
        if mark == "," and not self.table.options.decimal:
            notes.add("decimal_commas", self.place, "--decimal")
        mark = mark or "."
        self._commit_to(mark, ambiguous_cell, "--decimal")
        return mark

    def order(self, trained: str | None) -> str | None:
        """Return the column's order of day, month and year, such as "dmy", or None if no cell depends on it.

        If the cells fit several orders, ``trained``, the order of the training file, decides. If that does
        not fit either, the column is refused.
        """
        signs = self.date_signs
        table = self.table
        if table.options.date_order or not signs:
            return table.options.date_order
        fitting = [order for order in dates.ORDERS if order not in signs]
        if not fitting:
            raise Refusal("two_orders", place=self.place, day_first=signs["mdy"], other=signs["dmy"])
        if len(fitting) > 1 and trained not in fitting and "?" in signs:
            others = ", ".join(fitting[1:])
            raise Refusal("unclear_order", place=self.place, cell=signs["?"], first=fitting[0], second=others)
        order = trained if trained in fitting else fitting[0]
        table.notes.add("date_order", self.place, "--date-order", order=order)
        self._commit_to(order, signs.get("?"), "--date-order")
        return order
