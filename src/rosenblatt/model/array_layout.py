"""The layout of a model that was fitted on an array of numbers."""

from dataclasses import dataclass
from typing import Self

from rosenblatt.formats import stored
from rosenblatt.formats.table import Options, Table
from rosenblatt.model.layout import FileLayout, Layout, Opened, expecting
from rosenblatt.model.sparse_layout import SparseLayout
from rosenblatt.model.table_layout import TableLayout
from rosenblatt.tables.schema import Schema


@dataclass(frozen=True, eq=False)
class ArrayLayout(Layout):
    """Features that are the columns of an array. They can be read from a table of numbers, or LIBSVM."""

    kind = "array"
    features: int  # their number
    names: list[str] | None = None  # if the model was fitted on a frame

    @property
    def width(self) -> int:
        return self.features

    def reading(self, options: Options) -> Options:
        return expecting(options, self.names)

    def suited_to(self, data: Opened) -> FileLayout:
        return self._as_table() if isinstance(data, Table) else SparseLayout(None, self.width)

    def shown(self) -> FileLayout:
        return self._as_table() if self.names else SparseLayout(None, self.width)

    def _as_table(self) -> TableLayout:
        """Return the layout that reads each feature, unchanged, from a table's column of numbers."""
        return TableLayout(Schema.plain(self.width, self.names))

    def pack(self) -> dict:
        names = stored.pack_strings(self.names) if self.names else None
        return {"features": self.features, "names": names}

    @classmethod
    def unpack(cls, saved: dict) -> Self:
        fields = stored.take(saved, {"features": int, "names": object}, "layout")
        names = None
        if fields["names"] is not None:
            names = stored.unpack_strings(fields["names"])
            stored.require(len(names) == fields["features"], "feature names")
        return cls(fields["features"], names)
