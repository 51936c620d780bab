"""Working out the call of ``train`` that a project's file, labels and choices stand for."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from rosenblatt.formats.notes import Notes
from rosenblatt.formats.spelling import names, numbers
from rosenblatt.formats.table import as_text
from rosenblatt.messages import Refusal
from rosenblatt.tables.cells import Cells, cleaned
from rosenblatt.tables.default_label import default_label
from rosenblatt.tasks.registry import TASKS, task_for_labels
from rosenblatt.web.app.columns import SheetPreview, preview_of, role_keywords
from rosenblatt.web.app.commands import command_line
from rosenblatt.web.app.records import Choices, LabelSet
from rosenblatt.web.app.sheet import Sheet, training_sheet
from rosenblatt.web.app.workspace import Project

_MAX_MERGED_CLASSES = 1_000  # among more, spellings are not compared, which would be slow
_SAMPLED_LABELS = 200  # this many different labels are enough to tell whether they are numbers
_RARE_SHARE = 1 / 3  # of two classes, one with a smaller share of the rows is suggested as the positive one


def stem_of(name: str) -> str:
    """Return a file's name without its extension, so that "sales.csv.gz" gives "sales"."""
    return Path(name.removesuffix(".gz")).stem


@lru_cache(4)
def _labels_in_file(sheet: Sheet, label: str) -> np.ndarray:
    """Return each row's trimmed cell in the column ``label``, with "" for a gap or if it is a new column."""
    if label not in sheet.columns:
        return np.full(len(sheet), "", object)
    label_column = Sheet(sheet.table, {label: sheet.columns[label]}, sheet.lines)
    chunk = cleaned(label_column.as_chunk(Notes()))
    texts, index = Cells(chunk, 0).distinct()
    return np.array(texts, object)[index]


@dataclass(frozen=True, eq=False)
class TrainingPlan:
    """What training a project would mean: its sheet, labels and choices, with defaults for the open choices.

    A plan is a snapshot, which reads the labels only once. Make a new one after the project changes.
    """

    project: Project
    sheet: Sheet
    chosen: Choices  # as the user left them, with None for an open choice

    @classmethod
    def of(cls, project: Project, choices: Choices | None = None) -> "TrainingPlan":
        """Return the plan for a project's file, under ``choices`` or else the project's present choices."""
        record = project.record
        if record.data is None:
            raise Refusal("project_has_no_data")
        choices = choices or record.choices
        return cls(project, training_sheet(project.folder / record.data, choices.reading), choices)

    @cached_property
    def label(self) -> str:
        """The name of the column to predict: the user's choice if it is valid, and else the default."""
        name = self.chosen.label
        if name and (name in self.sheet.columns or self.chosen.label_is_new):
            return name
        if not len(self.sheet):
            return list(self.sheet.columns)[-1]
        return list(self.sheet.columns)[default_label(self.sheet.as_chunk(Notes()))]

    @property
    def labels_key(self) -> str:
        """The key under which the project stores the labels given for this sheet and label column."""
        sheet_name = self.sheet.sheet_name or ""
        return f"{sheet_name}\n{self.label}"

    @cached_property
    def page_labels(self) -> LabelSet:
        """The labels that the user gave on the page, for rows that the file leaves unlabelled."""
        return self.project.labels(self.labels_key)

    @cached_property
    def labels_in_file(self) -> np.ndarray:
        """Each row's label as the uploaded file gives it, with "" for none."""
        return _labels_in_file(self.sheet, self.label)

    def position_to_label(self, line: int) -> int | None:
        """Return the position in the sheet of the row at a ``line`` of the file, if the user may label it.

        Return None if there is no such row, or if the file already gives its label.
        """
        position = int(np.searchsorted(self.sheet.lines, line))
        exists = position < len(self.sheet) and self.sheet.lines[position] == line
        if not exists or self.labels_in_file[position]:
            return None
        return position

    @cached_property
    def labels(self) -> np.ndarray:
        """Each row's label, from the file or from the page, with "" for none."""
        labels = self.labels_in_file.copy()
        for entry in self.page_labels.given:
            position = self.position_to_label(entry.line)
            if entry.label and position is not None:
                labels[position] = entry.label
        return labels

    @cached_property
    def class_sizes(self) -> dict[str, int]:
        """The number of rows in each class, by name. "Yes" and "yes" are one class, as in training.

        The classes are in sorted order, unless there are too many to compare their spellings.
        """
        tally = pa.array(self.labels, pa.string()).value_counts()
        counts = dict(zip(tally.field("values").to_pylist(), tally.field("counts").to_pylist()))
        counts.pop("", None)
        if len(counts) > _MAX_MERGED_CLASSES:
            return counts
        class_names, _ = names.distinct(counts, match_case=False)
        finder = names.Names(class_names)
        sizes = dict.fromkeys(class_names, 0)
        for spelling, count in counts.items():
            sizes[class_names[finder.find(spelling)]] += count
        return sizes

    @property
    def unlabelled(self) -> int:
        """The number of rows that have no label, either in the file or from the page."""
        return len(self.sheet) - sum(self.class_sizes.values())

    @cached_property
    def may_be_amount(self) -> bool:
        """Whether the labels could be an amount: there are over two different ones, and most are numbers."""
        sample = list(self.class_sizes)[:_SAMPLED_LABELS]
        numeric = [text for text in sample if numbers.is_number(text)]
        return len(sample) > 2 and len(numeric) > len(sample) / 2

    @cached_property
    def task(self) -> str:
        """The name of the task: the user's choice, or else the one that ``train`` would infer."""
        if not self.may_be_amount:
            return "classes"
        if self.chosen.task:
            return self.chosen.task
        return task_for_labels(Counter(self.class_sizes), list(TASKS.values()), self.label).name

    @cached_property
    def positive(self) -> str | None:
        """The class that the model looks for, or None unless there are exactly two classes.

        It is the user's choice, or else a rare class, or else the later in sorted order, such as "yes" or 1.
        """
        sizes = self.class_sizes
        if self.task != "classes" or len(sizes) != 2:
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
        return preview_of(self.sheet, self.label, tuple(self.kinds.items()))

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
        """The sheet with the page's labels filled in. All its other cells stay as the file wrote them."""
        if self.label not in self.sheet.columns:
            return self.sheet.with_column(self.label, pa.array(self.labels, pa.string()))
        if not self.page_labels.count:
            return self.sheet
        as_written = as_text(self.sheet.columns[self.label]).to_numpy(zero_copy_only=False)
        cells = np.where(self.labels == self.labels_in_file, as_written, self.labels)
        return self.sheet.with_column(self.label, pa.array(cells, pa.string()))

    def write_labelled(self, folder: Path, for_excel: bool) -> Path:
        """Write the sheet with the page's labels filled in to a file in ``folder``, and return its path."""
        path = folder / self.labelled_name
        self.labelled_sheet.write(path, for_excel)
        return path

    def _reading_keywords(self) -> dict:
        """Return the keywords on how to read the training file: the upload, or else its labelled copy."""
        reading = self.chosen.reading
        if self.page_labels.count:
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
        return self.labelled_name if self.page_labels.count else self.sheet.name

    def command(self) -> str:
        """Return the shell command that trains the same model and writes the same report as the app would."""
        keywords = {**self.keywords(), "output": self.model_name, "report": self.report_name}
        return command_line("train", self.data_name, **keywords)
