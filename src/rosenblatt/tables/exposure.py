"""The term for an exposure: a column, such as years insured, to which an amount is proportional."""

from dataclasses import dataclass

import numpy as np

from rosenblatt.engine.structure import Structure
from rosenblatt.messages import Message, Refusal
from rosenblatt.tables.columns import Column, NumberColumn
from rosenblatt.tables.encoding import Block, Code, Kind
from rosenblatt.tables.terms import Term

_LEAST_SHARE = 1e-9  # of the mean exposure. It stands in for 0, which has no logarithm
_DRAWN_MULTIPLES = np.geomspace(0.01, 100, 49)  # of the mean exposure, at which a figure's curve has points


@dataclass(frozen=True, eq=False)
class Exposure(Term):
    """The offset of a model with a log link: log(value / mean) of a column, with its weight fixed at 1.

    Twice the exposure, such as years insured, then predicts twice the amount. A missing value counts as the
    mean.
    """

    kind = "exposure"

    @classmethod
    def of(cls, column: Column) -> "Exposure":
        """Return the term for a column. One that cannot be an exposure is refused."""
        term = cls((column,))
        if not term.is_sound() or (term.column.low or 0) < 0:
            raise Refusal("bad_exposure", name=column.name)
        return term

    def add_to(self, structure: Structure, start: int) -> None:
        structure.offsets.append(start)

    def blocks(self) -> list[Block]:
        mean = self.column.mean
        drawn = tuple((mean * _DRAWN_MULTIPLES).tolist())
        least = mean * _LEAST_SHARE
        return [(Code(Kind.LOGARITHM, self.column.name, fill=mean, scale=mean, low=least, table=drawn),)]

    @property
    def detail(self) -> Message:
        return Message("detail_exposure")

    def is_sound(self) -> bool:
        return self._has_one_column_of(NumberColumn) and self.column.mean > 0
