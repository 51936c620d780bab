"""From a project's file, labels and choices to the call of ``train`` that they stand for."""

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
from rosenblatt.tasks.labels import fraction_among
from rosenblatt.web.app.columns import Columns, columns_of, role_keywords
from rosenblatt.web.app.commands import command_line
from rosenblatt.web.app.records import Choices, LabelSet
from rosenblatt.web.app.sheet import Sheet, training_sheet
from rosenblatt.web.app.workspace import Project

_FEW_CLASSES = 20  # more different numbers than this are taken for an amount
_MERGED_CLASSES = 1_000  # among more, spellings are not compared
_TELLING_LABELS = 200
_RARE_SHARE = 1 / 3


@lru_cache(4)
def _labels_in_file(sheet: Sheet, label: str) -> np.ndarray:
    """Return each row's label, with "" for a gap."""
    if label not in sheet.columns:
        return np.full(len(sheet), "", object)
    only = Sheet(sheet.table, {label: sheet.columns[label]}, sheet.lines)
    texts, index = Cells(cleaned(next(only.opened(Notes()).chunks)), 0).distinct()
    return np.array(texts, object)[index]


@dataclass(frozen=True, eq=False)
class Plan:
    """Each choice that the user left open gets the value that the page suggests."""

    project: Project
    sheet: Sheet
    chosen: Choices

    @classmethod
    def of(cls, project: Project, choices: Choices | None = None) -> "Plan":
        record = project.record
        if record.data is None:
            raise Refusal("project_has_no_data")
        choices = choices or record.choices
        return cls(project, training_sheet(project.folder / record.data, choices.reading), choices)

    @cached_property
    def label(self) -> str:
        name = self.chosen.label
        if name and (name in self.sheet.columns or self.chosen.label_is_new):
            return name
        return list(self.sheet.columns)[-1]

    @property
    def labels_key(self) -> str:
        return f"{self.sheet.sheet_name or ''}\n{self.label}"

    @cached_property
    def given(self) -> LabelSet:
        return self.project.labels(self.labels_key)

    @cached_property
    def labels_in_file(self) -> np.ndarray:
        return _labels_in_file(self.sheet, self.label)

    def position_of(self, line: int) -> int | None:
        """Return where the row with this number in the file stands, unless the file gives its label."""
        at = int(np.searchsorted(self.sheet.lines, line))
        is_open = at < len(self.sheet) and self.sheet.lines[at] == line and not self.labels_in_file[at]
        return at if is_open else None

    @cached_property
    def labels(self) -> np.ndarray:
        """Each row's label, from the file or from the page, with "" for none."""
        labels = self.labels_in_file.copy()
        for entry in self.given.given:
            if entry.label and (at := self.position_of(entry.line)) is not None:
                labels[at] = entry.label
        return labels

    @cached_property
    def class_sizes(self) -> dict[str, int]:
        """The rows of each class, in the order of the names. Yes and yes are one class, as in training."""
        tally = pa.array(self.labels, pa.string()).value_counts()
        counts = dict(zip(tally.field("values").to_pylist(), tally.field("counts").to_pylist()))
        counts.pop("", None)
        if len(counts) > _MERGED_CLASSES:
            return counts
        classes = names.Names(names.distinct(counts, False)[0])
        sizes = dict.fromkeys(classes.names, 0)
        for text, count in counts.items():
            sizes[classes.names[classes.find(text)]] += count
        return sizes

    @property
    def unlabelled(self) -> int:
        return len(self.sheet) - sum(self.class_sizes.values())

    @cached_property
    def may_be_amount(self) -> bool:
        """True if most labels are numbers."""
        some = list(self.class_sizes)[:_TELLING_LABELS]
        return len(some) > 2 and sum(map(numbers.is_number, some)) > len(some) / 2

    @cached_property
    def task(self) -> str:
        if not self.may_be_amount:
            return "classes"
        is_measured = len(self.class_sizes) > _FEW_CLASSES or fraction_among(list(self.class_sizes))
        return self.chosen.task or ("amount" if is_measured else "classes")

    @cached_property
    def positive(self) -> str | None:
        """Of two classes, the one that is looked for: a rare one, or else the later, such as yes or 1."""
        sizes = self.class_sizes
        if self.task != "classes" or len(sizes) != 2:
            return None
        if self.chosen.positive in sizes:
            return self.chosen.positive
        earlier, later = sizes
        return earlier if sizes[earlier] < _RARE_SHARE * sum(sizes.values()) else later

    @cached_property
    def kinds(self) -> dict[str, str]:
        """The user's kinds, without those of the label and of columns that the sheet no longer has."""
        kinds = self.chosen.kinds
        return {name: kinds[name] for name in self.sheet.columns if name in kinds and name != self.label}

    @cached_property
    def columns(self) -> Columns:
        return columns_of(self.sheet, self.label, tuple(self.kinds.items()))

    @property
    def choices(self) -> Choices:
        """The choices, with none left open."""
        settled = {"label": self.label, "task": self.task, "positive": self.positive, "kinds": self.kinds}
        return self.chosen.model_copy(
            update={**settled, "label_is_new": self.label not in self.sheet.columns}
        )

    @property
    def roles(self) -> dict[str, list[str]]:
        """Training sees only the labelled rows. If those are few, it is told what all rows showed."""
        if self.unlabelled > len(self.sheet) / 2:
            return role_keywords({column.name: column.kind for column in self.columns.columns})
        return role_keywords(self.kinds)

    @cached_property
    def labelled_sheet(self) -> Sheet:
        """The sheet with the labels that were given on the page. Its other cells stay as they were."""
        if not self.given.count and self.label in self.sheet.columns:
            return self.sheet
        cells = self.labels
        if self.label in self.sheet.columns:
            written = as_text(self.sheet.columns[self.label]).to_numpy(zero_copy_only=False)
            cells = np.where(self.labels == self.labels_in_file, written, self.labels)
        return self.sheet.with_column(self.label, pa.array(cells, pa.string()))

    @property
    def labelled_name(self) -> str:
        return f"{self.stem}-labelled{self.sheet.suffix}"

    def write_labelled(self, folder: Path, for_excel: bool) -> Path:
        self.labelled_sheet.write(path := folder / self.labelled_name, for_excel)
        return path

    def keywords(self) -> dict:
        """Return the keywords for ``train``. If labels were given, they are for the labelled file."""
        reading = self.chosen.reading
        if self.given.count:
            reading = reading.of_tidy_copy
        elif reading.sheet is None and self.sheet.table.other_sheets:
            reading = reading.model_copy(update={"sheet": self.sheet.sheet_name})
        neuron = "logistic" if self.task == "classes" else "linear"
        return {
            "label": self.label,
            "task": self.task,
            **({} if self.positive is None else {"positive": self.positive}),
            **(
                {"algorithm": "auto"} if self.chosen.most_accurate else {"algorithm": neuron, "terms": "auto"}
            ),
            **self.roles,
            **reading.keywords,
        }

    @property
    def stem(self) -> str:
        return stem_of(self.sheet.name)

    @property
    def model_name(self) -> str:
        return f"{self.stem}.model"

    @property
    def report_name(self) -> str:
        return f"{self.stem}-report.html"

    @property
    def data_name(self) -> str:
        """The name of the file that is learned from."""
        return self.labelled_name if self.given.count else self.sheet.name

    def command(self) -> str:
        keywords = {**self.keywords(), "output": self.model_name, "report": self.report_name}
        return command_line("train", self.data_name, **keywords)


def stem_of(name: str) -> str:
    return Path(name.removesuffix(".gz")).stem
