"""One last look before training, for a misread of any origin. A suspicion is only a warning."""

from rosenblatt.formats.table import Table

_TELLING_ROWS = 10
_HANDFUL = 20
_LINES_A_ROW = 20
_LABELLED_SHARE = 0.1


def check_rows(table: Table, read: int, labelled: int) -> None:
    """Warn if few rows came from a long file, or if few of the ``read`` rows are ``labelled``."""
    if (
        read < _HANDFUL
        and table.lines > _LINES_A_ROW * max(read, _TELLING_ROWS)
        and table.options.quotes is None
    ):
        table.notes.warn("handful_of_rows", table.place, rows=read, lines=table.lines)
    if 0 < labelled < _LABELLED_SHARE * read:
        table.notes.warn("few_labels", table.place, "--label", labelled=labelled, rows=read)
