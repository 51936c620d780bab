"""Recognising the headings of a student's table, in English or Korean, as the names of a step's cells."""

import re

from rosenblatt.course.runs import network_table, worktable
from rosenblatt.course.runs.network_run import NetworkSetup
from rosenblatt.course.runs.neuron_run import NeuronSetup
from rosenblatt.course.runs.worktable import AnySetup, StepColumn
from rosenblatt.formats.spelling.names import key

# The headings that students write for each column, in lower case and without spaces.
_SPELLINGS = {
    "epoch": "epoch 에포크",
    "row": "row observation 행 관측",
    "score": "score s scores 점수 점수s w·x+b",
    "margin": "y·s ys y*s y×s margin 마진",
    "prediction": "prediction predicted output ŷ y^ yhat 예측 출력",
    "update": "update updated action update? update/keep updateorkeep 갱신 갱신여부 갱신/유지",
    "w": "w weights 가중치",
    "b": "b bias 편향 바이어스",
    "dw": "δw dw deltaw",
    "db": "δb db deltab",
    "alpha": "α alpha a 알파",
    "error": "error e err t-y y-s t−y y−s 오차",
}
_WEIGHTS_AND_BIAS = ("w,b", "(w,b)", "(w,b)after", "갱신후(w,b)")  # head a column that holds both
_AVERAGE_PREFIX = re.compile("^(average|avg|mean|평균)[._]?")
# Plain-keyboard and Korean spellings within the name of a network's cell, and what each stands for.
_NETWORK_SPELLINGS = {
    "delta": "δ",
    "∂": "d",
    "손실": "loss",
    "갱신후": "new",
    "새": "new",
    **dict.fromkeys(("mean", "sum", "평균", "합계", "배치"), "batch"),
    "newloss": "lossafter",
}
_NEURON_HEADINGS = {
    "score": ["s"],
    "점수": ["s"],
    "output": ["o"],
    "출력": ["o"],
}  # for a network of one unit


def is_worked_out(cell_name: str) -> bool:
    """Return whether the student works out a cell. The epoch, the row and its x only say which step it is."""
    return cell_name not in ("epoch", "row") and not cell_name.startswith("x")


def _cells_by_heading(setup: NeuronSetup) -> dict[str, list[str]]:
    """Map each heading that a student may write in a perceptron's table to the cells that stand under it."""
    cells_by_heading = {}
    given_columns = [StepColumn("epoch"), StepColumn("row"), StepColumn("x", len(setup.X[0]))]
    for column in (*given_columns, *worktable.columns(setup)):
        for spelling in _SPELLINGS.get(column.name, column.name).split():
            cells_by_heading[spelling.rstrip("_")] = column.cells
            if column.size:
                for n, cell in enumerate(column.cells, 1):
                    cells_by_heading[f"{spelling}{n}"] = [cell]
    if setup.zero_one:
        cells_by_heading["y"] = ["prediction"]
    if "w" in cells_by_heading and "b" in cells_by_heading:
        for spelling in _WEIGHTS_AND_BIAS:
            cells_by_heading[spelling] = cells_by_heading["w"] + cells_by_heading["b"]
    return cells_by_heading


def _neuron_cells_under(headings: list[str], setup: NeuronSetup) -> list[list[str]]:
    """Return the names of the cells under each heading of a perceptron's or Adaline's table."""
    cells_by_heading = _cells_by_heading(setup)
    average_names = worktable.average_names(setup)

    def cells_of(heading: str) -> list[str]:
        """Return the names of the cells under one heading, which may begin with a word for "average"."""
        spelling = key(heading).replace("w_", "w")
        if not _AVERAGE_PREFIX.match(spelling):
            return cells_by_heading.get(spelling, [])
        averaged = _AVERAGE_PREFIX.sub("", spelling)
        if not averaged:  # "average" alone heads the whole vector (w, b)
            return average_names
        names = [f"average {cell}" for cell in cells_by_heading.get(averaged, [])]
        return [name for name in names if name in average_names]

    return [cells_of(heading) for heading in headings]


def _network_key(heading: str) -> str:
    """Reduce a network's heading to its letters and digits, so that "new w(x1->h1)" equals "w_x1_h1"."""
    name = key(heading)
    for spelling, meaning in _NETWORK_SPELLINGS.items():
        name = name.replace(spelling, meaning)
    return re.sub(r"[\W_]", "", name.removeprefix("new"))


def _network_cells_under(headings: list[str], setup: NetworkSetup) -> list[list[str]]:
    """Return the name of the cell under each heading of a network's table, as a list of one or none."""
    cells_by_key = {spelling: [name] for name in ("epoch", "row") for spelling in _SPELLINGS[name].split()}
    for name in (*network_table.NetworkNames(setup).features, *worktable.cell_names(setup)):
        cells_by_key[_network_key(name)] = [name]
    if "loss" in cells_by_key:
        cells_by_key["l"] = ["loss"]
    if setup.is_neuron:
        cells_by_key.update(_NEURON_HEADINGS)
    return [cells_by_key.get(_network_key(heading), []) for heading in headings]


def cells_under(headings: list[str], setup: AnySetup) -> list[list[str]]:
    """Return the names of the cells under each of a student's headings: none if unknown, many if a vector."""
    if isinstance(setup, NetworkSetup):
        return _network_cells_under(headings, setup)
    return _neuron_cells_under(headings, setup)
