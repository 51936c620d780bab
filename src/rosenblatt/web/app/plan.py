"""Working out the call of ``train`` that a project's file, labels and choices stand for."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from rosenblatt.formats.spelling.lists import joined
from rosenblatt.formats.table import as_text
from rosenblatt.messages import Refusal
from rosenblatt.web.app.columns import SheetPreview, preview_of, role_keywords
from rosenblatt.web.app.commands import command_line
from rosenblatt.web.app.label_column import LabelColumn
from rosenblatt.web.app.records import Choices, Trained
from rosenblatt.web.app.sheet import Sheet, training_sheet
from rosenblatt.web.app.workspace import Project

_RARE_SHARE = 1 / 3  # of two classes, one with a smaller share of the rows is suggested as the positive one


def stem_of(name: str) -> str:
    """Return a file's name without its extension, so that "sales.csv.gz" gives "sales"."""
    return Path(name.removesuffix(".gz")).stem


@dataclass(frozen=True, eq=False)
class TrainingPlan(LabelColumn):
    """All that training a project needs: its sheet, labels and choices, with defaults for the rest.

    It gives the arguments for ``train``, and the equivalent shell command. A plan is a snapshot, which reads
    the labels only once. Make a new one after the project changes.
    """

    @classmethod
    def of(cls, project: Project, choices: Choices | None = None) -> "TrainingPlan":
        """Return the plan for a project's file, under ``choices`` or else the project's present choices."""
        record = project.record
        if record.data is None:
            raise Refusal("project_has_no_data")
        choices = choices or record.choices
        sheet = training_sheet(project.folder / record.data, choices.reading)
        return cls(project, sheet, choices, record.new_label)

    @cached_property
    def positive(self) -> str | None:
        """The class that the model looks for, or None unless there are exactly two classes.

        It is the user's choice, or else a rare class, or else the later in sorted order, such as "yes" or 1.
        """
        sizes = self.class_sizes
        if self.is_amount or self.takes_several or len(sizes) != 2:
            return None
        if self.chosen.positive in sizes:
            return self.chosen.positive
        earlier, later = sizes
        earlier_is_rare = sizes[earlier] < _RARE_SHARE * sum(sizes.values())
        return earlier if earlier_is_rare else later

    @cached_property
    def kinds(self) -> dict[str, str]:
        """The column types that the user chose, by name, for the input columns that the sheet now has."""
        kinds = self.chosen.kinds
        return {name: kinds[name] for name in self.sheet.columns if name in kinds and name != self.label}

    @cached_property
    def preview(self) -> SheetPreview:
        """How training will read each column of the sheet."""
        return preview_of(self.sheet, self.label, self.task, self.chosen.reading, tuple(self.kinds.items()))

    @property
    def choices(self) -> Choices:
        """The user's choices for training, with each open one filled in by its default."""
        settled = {
            "label": self.label,
            "label_is_new": self.label not in self.sheet.columns,
            "task": self.task,
            "positive": self.positive,
            "kinds": self.kinds,
        }
        return self.chosen.model_copy(update=settled)

    @property
    def roles(self) -> dict[str, list[str]]:
        """The keywords that give ``train`` the columns' types, such as ``{"text": ["memo"]}``.

        Training sees only the labelled rows. If those are the minority, they might suggest other types than
        the whole sheet does, so then every column's type is passed, and not only the user's choices.
        """
        if self.unlabelled > len(self.sheet) / 2:
            return role_keywords({column.name: column.kind for column in self.preview.columns})
        return role_keywords(self.kinds)

    @cached_property
    def labelled_sheet(self) -> Sheet:
        """The sheet with the page's labels filled in, for people to read. Its other cells stay as written."""
        cells = np.full(len(self.sheet), "", object)
        if self.label in self.sheet.columns:
            if not self.page_labels.count:
                return self.sheet
            cells[:] = as_text(self.sheet.columns[self.label]).to_numpy(zero_copy_only=False)
        for position, entry in self.entries.items():
            if entry.label:
                cells[position] = joined(entry.names)
        return self.sheet.with_column(self.label, pa.array(cells, pa.string()))

    @property
    def needs_copy(self) -> bool:
        """Whether training must read a copy of the file: to get the page's labels, or only some rows."""
        return self.page_labels.count > 0 or (self.takes_several and self.unlabelled > 0)

    @cached_property
    def copy_to_train_on(self) -> Sheet:
        """The sheet with all labels filled in, as training is to read it.

        With several labels it has only the labelled rows, since training would learn that the rest have none.
        """
        if not self.takes_several:
            return self.labelled_sheet
        sheet = self.sheet.with_column(self.label, pa.array(self.labels, pa.string()))
        return sheet.take(np.flatnonzero(self.labels != ""))

    def write_labelled(self, folder: Path, for_excel: bool) -> Path:
        """Write ``copy_to_train_on`` to a file in ``folder``, and return its path."""
        path = folder / self.labelled_name
        self.copy_to_train_on.write(path, for_excel)
        return path

    def _reading_keywords(self) -> dict:
        """Return the keywords on how to read the training file: the upload, or else its labelled copy."""
        reading = self.chosen.reading
        if self.needs_copy:
            reading = reading.of_tidy_copy
        elif reading.sheet is None and self.sheet.table.other_sheets:
            reading = reading.model_copy(update={"sheet": self.sheet.sheet_name})
        return reading.keywords

    def keywords(self) -> dict:
        """Return the keyword arguments for ``train``, to go with the file that ``data_name`` names."""
        keywords = {"label": self.label, "task": self.task}
        if self.positive is not None:
            keywords["positive"] = self.positive
        if self.chosen.most_accurate:
            keywords["algorithm"] = "auto"
        return {**keywords, **self.roles, **self._reading_keywords()}

    @property
    def stem(self) -> str:
        """The uploaded file's name without its extension, after which the project's outputs are named."""
        return stem_of(self.sheet.name)

    @property
    def labelled_name(self) -> str:
        return f"{self.stem}-labelled{self.sheet.suffix}"

    @property
    def model_name(self) -> str:
        return f"{self.stem}.model"

    @property
    def report_name(self) -> str:
        return f"{self.stem}-report.html"

    @property
    def data_name(self) -> str:
        """The name of the training file: the upload, or its labelled copy once the page has given labels."""
        return self.labelled_name if self.needs_copy else self.sheet.name

    def command(self) -> str:
        """Return the shell command that trains the same model and writes the same report as the app would."""
        keywords = {**self.keywords(), "output": self.model_name, "report": self.report_name}
        return command_line("train", self.data_name, **keywords)

    def would_repeat(self, trained: Trained) -> bool:
        """Return whether a model was trained with this plan's choices and labels, and so is not outdated."""
        return self.choices == trained.choices and self.page_labels.digest == trained.labels_digest
