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
    """All of a run's rows as features, in memory or on disk."""

    layout: FileLayout
    task: Task
    rows: RowSet
    splitter: Splitter
    store: RowStore  # which made ``rows``, and knows their number, size and digest
    moved: Array | slice  # the positions in ``layout`` of the base model's features, if there is a base
    profile: Profile | None = None  # of a table
    sample: Typed | None = None  # some of a table's rows, for checks and figures
    sample_targets: Array | None = None

    def require_in_memory(self, what: str) -> None:
        """Refuse the flag or learner named ``what`` if the rows are on disk, and say what memory it needs."""
        if not self.rows.in_memory:
            megabytes = self.store.memory_needed // 2**20 + 1
            raise Refusal("needs_all_rows", what=what, size=f"{megabytes}MB")

    def in_memory(self) -> "MemoryRows":
        """Return all rows as one block. The caller must have checked that they are in memory."""
        return MemoryRows(self.layout, self.task, self.rows.load(0))


@dataclass
class MemoryRows:
    """Encoded rows in memory, on some of which a model is fitted so as to be scored on others."""

    layout: FileLayout
    task: Task
    block: Block
    typed: Typed | None = None  # the parsed cells, kept if some rows have categories that the layout lacks

    @classmethod
    def of(
        cls, layout: FileLayout, task: Task, X: sparse.csr_array, targets: Array, weights: Array | None
    ) -> "MemoryRows":
        """Wrap a matrix of features, with a target and perhaps a weight for each row."""
        return cls(layout, task, Block(Rows(X), targets, weights=weights))

    def encoded(self, mask: Array) -> Encoded:
        """Return the features of the rows in a mask, with their parsed cells if those were kept."""
        typed = self.typed.take(np.flatnonzero(mask)) if self.typed else None
        return Encoded(self.block.rows.matrix(mask), typed)


class Examples(ABC):
    """A run's labelled rows after they have been read, and before they are encoded as features."""

    name: str  # of the data, for messages
    request: Request
    task: Task
    splitter: Splitter
    count: int  # of rows

    @abstractmethod
    def infer_layout(self, only: Array | None = None) -> FileLayout:
        """Return a layout with linear terms, inferred from all rows or from those in the mask ``only``."""

    @abstractmethod
    def encode(self, layout: FileLayout) -> Dataset:
        """Return all rows as the layout's features, in memory if they fit and otherwise on disk."""

    @abstractmethod
    def encode_again(self, layout: FileLayout) -> MemoryRows:
        """Return all rows in memory under another layout, without repeating any note."""

    def locate(self, row: int) -> tuple[AnyChunk, int] | None:
        """Return the chunk that holds a row and the row's position in it, if the cells were kept."""
        return None

    def lines(self) -> Array:
        """Return each row's line number in its file, or else its position among the rows, from 1."""
        return np.arange(1, self.count + 1)

    def cells(self, rows: Array) -> dict[str, pa.Array]:
        """Return the cells of the rows at the positions ``rows``, by column name, if the cells were kept."""
        return {}
