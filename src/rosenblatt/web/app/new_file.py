"""Checking an uploaded file of new rows against the columns that a model needs."""

from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Options
from rosenblatt.messages import Refusal
from rosenblatt.model.model import Model
from rosenblatt.web.app.columns import examples_and_gaps
from rosenblatt.web.app.models import read_model
from rosenblatt.web.app.records import ListOrder, Reading
from rosenblatt.web.app.sheet import Sheet, read_sheet
from rosenblatt.web.app.workspace import Project
from rosenblatt.web.fields import fields_of

_SIMILARITY = 0.5  # from 0 to 1, above which a name is suggested for another


class Finding(NamedTuple):
    """What is amiss with one column that the model needs."""

    name: str
    state: Literal["missing", "renamed", "empty"]
    near: str | None = None  # the file's column that may be meant, or that the user has chosen for it


@lru_cache(2)
def _read(path: Path, reading: Reading, model_path: Path) -> Sheet:
    """Return a file's rows, read in the way that the model at ``model_path`` expects."""
    return read_sheet(
        path, read_model(model_path).layout.reading(Options(**reading.keywords, every_row=True))
    )


class NewFile:
    """An uploaded file of rows to predict, with its columns matched to those that the model was trained on.

    ``order`` names the file, the model and the user's own matches. ``spare`` lists the file's columns that
    have no match by name. ``renamed`` maps a column of the model to the spare one that the user chose for it.
    """

    def __init__(self, project: Project, order: ListOrder) -> None:
        if order.new_rows is None:
            raise Refusal("no_new_rows")
        model_path = project.folder / project.record.models[order.model - 1].model
        self._model: Model = read_model(model_path)
        self.sheet = _read(project.folder / order.new_rows, order.choices.reading, model_path)
        schema = self._model.schema
        header = schema.header
        positions = header.locate(self.sheet.as_chunk(Notes()).table, [*header.names], schema.names)
        names = list(self.sheet.columns)
        # The file's column for each column of the training table, where it has one.
        self._found = {name: names[n] for name, n in zip(header.names, positions) if n >= 0}
        self.spare = [name for name in names if name not in self._found.values()]
        self.renamed: dict[str, str] = {}  # those of the user's choices that apply to this file
        for name, column in order.choices.renamed.items():
            is_free = column in self.spare and column not in self.renamed.values()
            if is_free and name in header.names and name not in self._found:
                self.renamed[name] = column

    def _near_match(self, name: str) -> str | None:
        """Return the file's unmatched column to suggest for the model's missing column ``name``, or None.

        It is the one with the most similar name, or else the one at the position that ``name`` had in
        training.
        """
        free = [column for column in self.spare if column not in self.renamed.values()]
        by_lower_case = {column.lower(): column for column in free}
        for lower in get_close_matches(name.lower(), by_lower_case, 1, _SIMILARITY):
            return by_lower_case[lower]
        position = self._model.schema.header.inputs.index(name)
        in_its_place = list(self.sheet.columns)[position : position + 1]
        return next((column for column in in_its_place if column in free), None)

    def findings(self) -> list[Finding]:
        """Return each of the model's columns that the file lacks, has under another name, or leaves empty."""
        schema = self._model.schema
        empty = {facts.name for facts in examples_and_gaps(self.sheet) if facts.gaps == len(self.sheet)}
        findings = []
        for field in fields_of(self._model):
            name = field.name
            if name in self.renamed:
                findings.append(Finding(name, "renamed", self.renamed[name]))
            elif name not in self._found and name not in schema.optional:
                findings.append(Finding(name, "missing", self._near_match(name)))
            elif self._found.get(name) in empty:
                findings.append(Finding(name, "empty"))
        return findings

    @property
    def with_models_names(self) -> Sheet:
        """The sheet in which each column that the user has matched has the name that the model knows."""
        new_names = {column: name for name, column in self.renamed.items()}
        columns = {new_names.get(name, name): cells for name, cells in self.sheet.columns.items()}
        return replace(self.sheet, columns=columns)
