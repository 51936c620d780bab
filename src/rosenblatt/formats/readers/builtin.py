"""The data sets that commands know by name."""

from collections.abc import Sequence

from rosenblatt.formats.table import Table, from_rows

_CORNERS = [(0, 0), (0, 1), (1, 0), (1, 1)]
_SMALL = {
    "and": (_CORNERS, "---+"),
    "or": (_CORNERS, "-+++"),
    "nand": (_CORNERS, "+++-"),
    "xor": (_CORNERS, "-++-"),
    "worksheet": ([(1, 2), (2, -1), (3, 1), (-1, -2)], "+-+-"),
}
_LABELS = {
    "iris": "species",
    "iris2": "species",
    "wine": "cultivar",
    "breast-cancer": "diagnosis",
    "digits": "digit",
    "diabetes": "progress",
}
NAMES = (*_LABELS, *_SMALL)


def read(table: Table) -> None:
    rows: list[Sequence[object]]
    if table.name in _SMALL:
        names = ["x1", "x2", "y"]
        rows = [(*x, f"{sign}1") for x, sign in zip(*_SMALL[table.name])]
    else:
        from sklearn import datasets

        load = getattr(datasets, "load_" + table.name.rstrip("2").replace("-", "_"))
        data = load(scaled=False) if table.name == "diabetes" else load()
        labels = data.target_names[data.target] if "target_names" in data else data.target.astype(int)
        names = [*map(str, data.feature_names), _LABELS[table.name]]
        rows = [[*(f"{x:.15g}" for x in row), label] for row, label in zip(data.data, labels)]
        if table.name == "iris2":
            names = names[::2]
            rows = [row[::2] for row in rows[:100]]
    table.unit = "row"
    table.decimal = "."
    table.set_names(names)
    table.typed_numbers.update(names)
    table.chunks = iter([from_rows(table, [list(map(str, row)) for row in rows], range(1, len(rows) + 1))])
