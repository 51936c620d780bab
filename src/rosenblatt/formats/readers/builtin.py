"""The built-in data sets, such as iris and xor, whose names can stand in place of a file."""

from collections.abc import Sequence

from rosenblatt.formats.table import Table, from_rows

_CORNERS = [(0, 0), (0, 1), (1, 0), (1, 1)]
# The tiny tables for lessons: their points, and the sign of each point's label.
_SMALL = {
    "and": (_CORNERS, "---+"),
    "or": (_CORNERS, "-+++"),
    "nand": (_CORNERS, "+++-"),
    "xor": (_CORNERS, "-++-"),
    "worksheet": ([(1, 2), (2, -1), (3, 1), (-1, -2)], "+-+-"),
}
# The tables that come with scikit-learn, and the name that we give to each one's label.
_LABELS = {
    "iris": "species",
    "iris2": "species",
    "wine": "cultivar",
    "breast-cancer": "diagnosis",
    "digits": "digit",
    "diabetes": "progress",
}
NAMES = (*_LABELS, *_SMALL)


def _from_scikit_learn(name: str) -> tuple[list[str], list[Sequence[object]]]:
    """Return the column names and rows of one of scikit-learn's data sets, with the label last."""
    from sklearn import datasets

    if name == "iris2":  # two species that a line separates, by the lengths of sepal and petal
        names, rows = _from_scikit_learn("iris")
        return names[::2], [row[::2] for row in rows[:100]]
    if name == "diabetes":
        data = datasets.load_diabetes(scaled=False)
        labels = data.target.astype(int)
    else:
        load = getattr(datasets, "load_" + name.replace("-", "_"))
        data = load()
        labels = data.target_names[data.target]
    names = [*map(str, data.feature_names), _LABELS[name]]
    rows = [[*(f"{value:.15g}" for value in row), label] for row, label in zip(data.data, labels)]
    return names, rows


def read(table: Table) -> None:
    """Fill in ``table`` from the built-in data set that ``table.name`` names."""
    rows: list[Sequence[object]]
    if table.name in _SMALL:
        points, signs = _SMALL[table.name]
        names = ["x1", "x2", "y"]
        rows = [(*point, f"{sign}1") for point, sign in zip(points, signs)]
    else:
        names, rows = _from_scikit_learn(table.name)
    table.unit = "row"
    table.decimal = "."
    table.set_names(names)
    table.typed_numbers.update(names)
    texts = [list(map(str, row)) for row in rows]
    table.chunks = iter([from_rows(table, texts, lines=range(1, len(rows) + 1))])
