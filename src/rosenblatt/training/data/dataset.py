"""Training rows before and after they are encoded, whatever their format and their number."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from rosenblatt.engine.rows import Array, Rows
from rosenblatt.messages import Refusal
from rosenblatt.model.layout import AnyChunk, Encoded, FileLayout
from rosenblatt.model.profile import Profile
from rosenblatt.tables.schema import Typed
from rosenblatt.tasks.task import Task
from rosenblatt.training.data.request import Request
from rosenblatt.training.data.rows import Block, RowSet
from rosenblatt.training.data.splits import Splitter
from rosenblatt.training.data.store import RowStore


@dataclass
class Dataset:
    """All rows as features, in memory or on disk."""

    layout: FileLayout
    task: Task
    rows: RowSet
    splitter: Splitter
    store: RowStore
    moved: Array | slice  # where the features of the model that goes on now stand
    profile: Profile | None = None  # of a table
    sample: Typed | None = None  # some of a table's rows, for checks and figures
    sample_targets: Array | None = None

    def require_in_memory(self, what: str) -> None:
        if not self.rows.in_memory:
            raise Refusal("needs_all_rows", what=what, size=f"{3 * self.store.bytes // 2**21 + 1}MB")

    def in_memory(self) -> "MemoryRows":
        return MemoryRows(self.layout, self.task, self.rows.load(0))


@dataclass
class MemoryRows:
    """Encoded rows in memory, on some of which a model is fitted so as to be scored on others."""

    layout: FileLayout
    task: Task
    block: Block
    typed: Typed | None = None  # given if the layout has not seen all these rows' categories

    @classmethod
    def of(
        cls, layout: FileLayout, task: Task, X: sparse.csr_array, targets: Array, weights: Array | None
    ) -> "MemoryRows":
        return cls(layout, task, Block(Rows(X), targets, weights=weights))

    def encoded(self, chosen: Array) -> Encoded:
        """Return the rows that a mask picks."""
        return Encoded(
            self.block.rows.matrix()[chosen], self.typed and self.typed.take(np.flatnonzero(chosen))
        )


class Examples(ABC):
    """Labelled rows that have been read once."""

    name: str
    request: Request
    task: Task
    splitter: Splitter
    count: int

    @abstractmethod
    def infer_layout(self, only: Array | None = None) -> FileLayout:
        """Return the layout with linear terms that all rows give, or those in the mask ``only``."""

    @abstractmethod
    def encode(self, layout: FileLayout) -> Dataset: ...

    @abstractmethod
    def encode_again(self, layout: FileLayout) -> MemoryRows:
        """Return all rows in memory under another layout, without repeating any note."""

    def locate(self, row: int) -> tuple[AnyChunk, int] | None:
        """Return the chunk that holds a row and the row's position in it, if the cells were kept."""
        return None

    def lines(self) -> Array:
        """Return the line or row of its file on which each row stands."""
        return np.arange(1, self.count + 1)

    def cells(self, rows: Array) -> dict[str, pa.Array]:
        """Return these rows' columns by name, if the cells were kept."""
        return {}
