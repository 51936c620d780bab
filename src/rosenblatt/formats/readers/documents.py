"""Reading labelled texts: fastText's lines, or a folder of text files for each class."""

import re
from collections.abc import Iterator
from pathlib import Path

from rosenblatt import limits
from rosenblatt.formats.files import BLOCK, Block, Input, visible_files
from rosenblatt.formats.spelling.lists import list_cell
from rosenblatt.formats.table import Chunk, ListCell, Table, from_rows
from rosenblatt.messages import Message, Refusal

_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
# A folder with one of these files in it is a folder of tables, and not of texts.
_TABLE_EXTENSIONS = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".json", ".jsonl", ".svm", ".gz", ".zip")


def _fasttext_chunk(table: Table, block: Block) -> Chunk:
    """Return a block of fastText's lines as rows of a text and its label, which may be "" or a list."""
    texts = block.content.removeprefix("\ufeff").removesuffix("\n").split("\n")
    rows = []
    lines = []
    for line, text in enumerate(texts, block.first_line):
        labels = list(dict.fromkeys(_LABEL.findall(text)))
        if len(labels) > 1:
            table.lists.setdefault("label", ListCell(line, labels))
        if text.strip() or table.options.every_row:
            rows.append([_LABEL.sub("", text).strip(), list_cell(labels)])
            lines.append(line)
    return from_rows(table, rows, lines)


def read_fasttext(table: Table, source: Input) -> None:
    """Fill in ``table`` from lines such as "__label__spam buy now", as the columns text and label."""
    blocks = source.text(table.options.encoding or source.encoding(table.notes))
    table.set_names(["text", "label"])
    table.declared = {"text": "text"}
    table.notes.add("fasttext_form", table.place, "--format")
    table.chunks = (_fasttext_chunk(table, block) for block in blocks)


def _text_of(path: Path, table: Table) -> str:
    """Return the whole text of one file in a folder of texts. A guess of a legacy encoding is noted."""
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
    """Fill in ``table`` from a folder of text files. Each file is a row, labelled by its subfolder."""
    paths = [path.relative_to(table.name) for path in visible_files(table.name)]
    if not paths or any(path.suffix.lower() in _TABLE_EXTENSIONS for path in paths):
        raise Refusal("unknown_folder", file=table.name, example=str(Path(table.name, "*.csv")))
    too_deep = [path for path in paths if len(path.parts) > 2]
    if too_deep:
        raise Refusal("deep_folder", file=table.name, path=str(too_deep[0]))
    table.unit = "row"
    table.set_names(["file", "text", "label"])
    table.declared = {"file": "id", "text": "text"}
    table.notes.add("folder_form", table.place, files=len(paths))
    files_read = 0

    def chunks() -> Iterator[Chunk]:
        nonlocal files_read
        rows = []
        size = 0
        for files_read, path in enumerate(paths, 1):
            text = _text_of(Path(table.name, path), table)
            file_name = path.as_posix().encode(errors="replace").decode()  # it may not be valid Unicode
            rows.append([file_name, text, path.parent.name])
            size += len(text)
            if size >= BLOCK or files_read == len(paths):
                yield from_rows(table, rows, range(files_read + 1 - len(rows), files_read + 1))
                rows = []
                size = 0

    table.chunks = chunks()
    table.share_read = lambda: files_read / len(paths)
