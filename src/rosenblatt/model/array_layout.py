"""The layout of a model that was fitted on bare numbers. It reads a table of numbers, or LIBSVM."""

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
    kind = "array"
    features: int
    names: list[str] | None = None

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
        return TableLayout(Schema.plain(self.width, self.names))

    def pack(self) -> dict:
        return {"features": self.features, "names": self.names and stored.pack_strings(self.names)}

    @classmethod
    def unpack(cls, saved: dict) -> Self:
        fields = stored.take(saved, {"features": int, "names": object}, "layout")
        names = None if fields["names"] is None else stored.unpack_strings(fields["names"])
        stored.require(names is None or len(names) == fields["features"], "feature names")
        return cls(fields["features"], names)
