"""The interface of a layout, which says what a model's features are and makes them from a file's rows."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, TypeAlias

import numpy as np
from scipy import sparse

from rosenblatt.engine.rows import Array
from rosenblatt.engine.structure import Structure
from rosenblatt.formats import stored
from rosenblatt.formats.table import Chunk, Options, Table
from rosenblatt.messages import Facts
from rosenblatt.options.groups import Columns
from rosenblatt.tables.schema import Schema, Typed
from rosenblatt.tables.terms import Scale
from rosenblatt.tasks.targets import Labelled

if TYPE_CHECKING:
    from rosenblatt.formats.readers.libsvm import SparseChunk, SparseFile

Opened: TypeAlias = "Table | SparseFile"
AnyChunk: TypeAlias = "Chunk | SparseChunk"


class Encoded(NamedTuple):
    """A batch of rows as features, together with the parsed cells from which the features were made."""

    X: sparse.csr_array  # (rows, features)
    typed: Typed | None = None  # the parsed cells, if the rows are from a table

    def take(self, rows: Array | slice) -> "Encoded":
        """Return the features and parsed cells of only the rows that ``rows`` selects."""
        typed = self.typed.take(rows) if self.typed else None
        return Encoded(self.X[rows], typed)


class Feature(NamedTuple):
    """The description of one feature for users, such as "plan = pro" from the column "plan"."""

    name: str
    column: str | None = None
    scale: Scale | None = None  # how the column's number was scaled, if the feature is one


@dataclass(frozen=True, eq=False)
class Layout(ABC):
    """What a model's features are: terms of a table's columns, LIBSVM indices, or an array's columns."""

    kind: ClassVar[str]  # its name in a model file
    STORED: ClassVar[dict[str, Any]]

    @property
    @abstractmethod
    def width(self) -> int:
        """The number of features."""

    @property
    def schema(self) -> Schema | None:
        """The table's columns and terms, or None if the model was not trained on a table."""
        return None

    @property
    def structure(self) -> Structure:
        """What a learner may know about the features, such as which of them form one curve."""
        return self.schema.structure if self.schema else Structure()

    def reading(self, options: Options) -> Options:
        """Return options for opening a new file, completed with what is known of the training file."""
        return options

    @abstractmethod
    def suited_to(self, data: Opened) -> "FileLayout":
        """Return the layout with which to encode an opened file. Refuse a file of the wrong format."""

    @abstractmethod
    def shown(self) -> "FileLayout":
        """Return the layout to use when there is no input file, as for naming features in ``inspect``.

        A model that was fitted on an array picks a file format for that. Any other layout returns itself.
        """

    def pack(self) -> dict:
        """Return the layout as a dict to store in a model file."""
        return stored.pack(self)

    @classmethod
    def unpack(cls, saved: dict) -> Self:
        """Rebuild a layout from the dict that ``pack`` returned. Raise a ``Refusal`` if it is malformed."""
        return stored.unpack(cls, saved, "layout")


@dataclass(frozen=True, eq=False)
class FileLayout(Layout):
    """A layout that is tied to one file format, so that it can encode a file's rows and name features."""

    def shown(self) -> Self:
        return self

    @abstractmethod
    def encode_slices(self, chunk: Any, size: int) -> Iterator[tuple[AnyChunk, Encoded]]:
        """Yield the chunk in slices of at most ``size`` rows, each with its features."""

    @abstractmethod
    def labelled(self, chunk: Any, label: Columns | None, several: bool) -> Labelled:
        """Return the chunk's rows that have a label, with those labels.

        ``label`` is the name or number of a table's label column. None takes the one from training.
        If a row may have ``several`` labels, it may also name columns of 0 and 1, and an empty cell is kept.
        """

    @abstractmethod
    def feature(self, n: int) -> Feature:
        """Return the name and the source column of the feature at position ``n``."""

    def named_features(self) -> Array:
        """Return a mask of the features that have readable names. A text vector's entries have none."""
        return np.ones(self.width, bool)

    def scales(self) -> dict[int, Scale]:
        """Return the shift and scale of each feature that is a scaled number, by the feature's position."""
        return {}

    @abstractmethod
    def describe(self) -> Facts:
        """Return the entries that describe the features in ``--json``: index base, columns and terms."""


def expecting(options: Options, names: list[str] | None) -> Options:
    """Return reading options that expect a header with these column names, or no header for None."""
    expected = () if names is None else list(names)
    return replace(options, expected=expected)
