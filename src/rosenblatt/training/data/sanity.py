"""A last check before training, for signs that a file was misread. It warns, and never refuses."""

from rosenblatt.formats.table import Table

# A file looks misread if it gave only a handful of rows, though it has many lines for each.
_HANDFUL = 20  # rows
_LINES_PER_ROW = 20
_SHORT_FILE = 200  # lines, up to which few rows are no surprise
_LABELLED_SHARE = 0.1  # if fewer rows than this have a label, the label's column may be the wrong one


def check_rows(table: Table, read: int, labelled: int) -> None:
    """Warn if few rows came from a long file, or if few of the ``read`` rows are ``labelled``."""
    has_many_lines = table.lines > max(_LINES_PER_ROW * read, _SHORT_FILE)
    if read < _HANDFUL and has_many_lines and table.options.quotes is None:
        table.notes.warn("handful_of_rows", table.place, rows=read, lines=table.lines)
    if labelled > 0 and labelled < _LABELLED_SHARE * read:
        table.notes.warn("few_labels", table.place, "--label", labelled=labelled, rows=read)
