"""Reading labelled texts: fastText's lines, or a folder of text files for each class."""

import re
from collections.abc import Iterator
from pathlib import Path

from rosenblatt import limits
from rosenblatt.formats.files import BLOCK, Input, visible_files
from rosenblatt.formats.table import Chunk, Table, from_rows
from rosenblatt.messages import Message, Refusal

_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
_NO_TEXTS = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".json", ".jsonl", ".svm", ".gz", ".zip")


def read_fasttext(table: Table, source: Input) -> None:
    blocks = source.text(table.options.encoding or source.encoding(table.notes))
    table.set_names(["text", "label"])
    table.declared = {"text": "text"}
    table.notes.add("fasttext_form", table.place, "--format")

    def chunks() -> Iterator[Chunk]:
        for first, block, _ in blocks:
            rows = []
            lines = []
            for line, text in enumerate(block.removeprefix("\ufeff").removesuffix("\n").split("\n"), first):
                labels = _LABEL.findall(text)
                if len(set(labels)) > 1:
                    raise Refusal("several_labels", place=table.where(line), labels=labels)
                if text.strip() or table.options.every_row:
                    rows.append([_LABEL.sub("", text).strip(), labels[0] if labels else ""])
                    lines.append(line)
            yield from_rows(table, rows, lines)

    table.chunks = chunks()


def _text_of(path: Path, table: Table) -> str:
    source = Input(path)
    encoding = table.options.encoding or source.encoding()
    if not (table.options.encoding or encoding.startswith("utf")):
        first = table.place.within(source.name)
        table.notes.count("legacy_files", table.place, 1, first, "--encoding", encoding=encoding.upper())
    text = source.whole_text(encoding, limits.LINE_BYTES, Message("large_document", file=source.name))
    source.close()
    if "\0" in text:
        raise Refusal("binary_data", file=source.name)
    return text


def read_folder(table: Table) -> None:
    """Read each text file as a row, whose label is the name of the subfolder that it is in, if any."""
    paths = [path.relative_to(table.name) for path in visible_files(table.name)]
    if not paths or any(path.suffix.lower() in _NO_TEXTS for path in paths):
        raise Refusal("unknown_folder", file=table.name, example=str(Path(table.name, "*.csv")))
    if deep := next((path for path in paths if len(path.parts) > 2), None):
        raise Refusal("deep_folder", file=table.name, path=str(deep))
    table.unit = "row"
    table.set_names(["file", "text", "label"])
    table.declared = {"file": "id", "text": "text"}
    table.notes.add("folder_form", table.place, files=len(paths))
    done = 0

    def chunks() -> Iterator[Chunk]:
        nonlocal done
        rows = []
        size = 0
        for done, path in enumerate(paths, 1):
            text = _text_of(Path(table.name, path), table)
            rows.append([path.as_posix().encode(errors="replace").decode(), text, path.parent.name])
            size += len(text)
            if size >= BLOCK or done == len(paths):
                yield from_rows(table, rows, range(done + 1 - len(rows), done + 1))
                rows = []
                size = 0

    table.chunks = chunks()
    table.share_read = lambda: done / len(paths)
