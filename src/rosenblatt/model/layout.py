"""A layout says what a model's features are, and makes them from a file's rows."""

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
from rosenblatt.tables.schema import Schema, Typed
from rosenblatt.tables.terms import Scale
from rosenblatt.tasks.targets import Labelled

if TYPE_CHECKING:
    from rosenblatt.formats.readers.libsvm import SparseChunk, SparseFile

Opened: TypeAlias = "Table | SparseFile"
AnyChunk: TypeAlias = "Chunk | SparseChunk"


class Encoded(NamedTuple):
    X: sparse.csr_array  # the features
    typed: Typed | None = None  # a table's columns


class Feature(NamedTuple):
    name: str
    column: str | None = None
    scale: Scale | None = None  # if it is a column's number


@dataclass(frozen=True, eq=False)
class Layout(ABC):
    kind: ClassVar[str]
    STORED: ClassVar[dict[str, Any]]

    @property
    @abstractmethod
    def width(self) -> int: ...

    @property
    def schema(self) -> Schema | None:
        """The columns and terms, if the model is of a table."""
        return None

    @property
    def structure(self) -> Structure:
        """What a learner can be told of the features."""
        return self.schema.structure if self.schema else Structure()

    def reading(self, options: Options) -> Options:
        """Return the options for opening a file, with what the model knows of its training file."""
        return options

    @abstractmethod
    def suited_to(self, data: Opened) -> "FileLayout":
        """Return the layout that reads an opened file, or refuse a file that the model cannot read."""

    @abstractmethod
    def shown(self) -> "FileLayout":
        """Return the layout that names the features where no file is at hand."""

    def pack(self) -> dict:
        return stored.pack(self)

    @classmethod
    def unpack(cls, saved: dict) -> Self:
        return stored.unpack(cls, saved, "layout")


@dataclass(frozen=True, eq=False)
class FileLayout(Layout):
    def shown(self) -> Self:
        return self

    @abstractmethod
    def encode_slices(self, chunk: Any, size: int) -> Iterator[tuple[AnyChunk, Encoded]]:
        """Yield the chunk in slices of at most ``size`` rows, each with its features."""

    @abstractmethod
    def labelled(self, chunk: Any, label: str | int | None) -> Labelled: ...

    @abstractmethod
    def feature(self, n: int) -> Feature: ...

    def named_features(self) -> Array:
        """Return a mask of the features whose weights a reader can make sense of."""
        return np.ones(self.width, bool)

    def scales(self) -> dict[int, Scale]:
        """Return the scale of each feature that is a column's number, by position."""
        return {}

    @abstractmethod
    def describe(self) -> Facts:
        """Return the index base, the columns and the terms, for ``--json``."""


def expecting(options: Options, names: list[str] | None) -> Options:
    """Return options that expect these column names or, for None, no header."""
    return replace(options, expected=() if names is None else list(names))
