"""A layout says what a model's features are, and makes them from a file's rows."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from rosenblatt.formats import stored
from rosenblatt.formats.table import Options
from rosenblatt.tables.schema import Typed
from rosenblatt.tables.terms import Scale


class Encoded(NamedTuple):
    X: Any  # the features, as a CSR matrix
    typed: Typed | None = None  # a table's columns


class Labelled(NamedTuple):
    """The rows of a chunk that have a label."""

    chunk: Any
    spellings: list[str]
    spelling_of: np.ndarray  # each row's, among those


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

    def reading(self, options: Options) -> Options:
        """The options for opening a file of this kind."""
        return options

    @abstractmethod
    def suited_to(self, data: Any) -> "FileLayout":
        """The layout that reads an opened file, if the model can."""

    @abstractmethod
    def shown(self) -> "FileLayout":
        """The layout that names the features where no file is at hand."""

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
    def encode_slices(self, chunk: Any, size: int) -> Iterator[tuple[Any, Encoded]]: ...

    @abstractmethod
    def labelled(self, chunk: Any, label: str | int | None) -> Labelled: ...

    @abstractmethod
    def feature(self, n: int) -> Feature: ...

    def scales(self) -> dict[int, Scale]:
        """Of the features that are a column's number."""
        return {}

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """``index_base`` and ``columns``, for ``--json``."""


def expecting(options: Options, names: Any) -> Options:
    """Options for a table with these column names, or for None with no header."""
    return replace(options, expected=() if names is None else list(names))
