"""The command's readers, for Python."""

from typing import Any

import numpy as np
import pyarrow as pa

from rosenblatt.display.reporter import warn_of
from rosenblatt.formats.data import open_data, paths_of
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Options
from rosenblatt.options.commands import ReadTableOptions
from rosenblatt.options.declaring import part_of, takes


@takes(ReadTableOptions)
def read_table(options: ReadTableOptions) -> pa.Table:
    """Return a table, tidied and typed as the command reads it. Rows and cells that it drops are warned of.

    Parameters
    ----------
    {parameters}

    Returns
    -------
    pyarrow.Table

    Examples
    --------
    >>> read_table("worksheet").to_pydict()
    {'x1': [1, 2, 3, -1], 'x2': [2, -1, 1, -2], 'y': [1, -1, 1, -1]}
    """
    from rosenblatt.model.settings import Settings
    from rosenblatt.tables import arrow

    notes = Notes()
    reading = Options.given_in(options)
    files = (open_data(name, reading, notes) for name in paths_of(options.path))
    table = arrow.typed_table(files, part_of(options, Settings).roles)
    warn_of(notes)
    return table


def read_libsvm(
    path: Any, *, index_base: int | None = None, n_features: int | None = None, encoding: str | None = None
) -> tuple[Any, np.ndarray]:
    """A CSR matrix and its labels. Indices count from 1 unless a 0 occurs.

    For a test file, give the ``index_base`` and ``n_features`` of training. Entries past those are warned of.
    """
    from rosenblatt.formats.readers import libsvm

    notes = Notes()
    options = Options(format="libsvm", encoding=encoding, index_base=index_base)
    X, y = libsvm.whole([open_data(name, options, notes) for name in paths_of(path)], index_base, n_features)
    warn_of(notes)
    return X, y
