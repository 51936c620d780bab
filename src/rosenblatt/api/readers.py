"""``read_table`` and ``read_libsvm``: reading a file into memory as the commands read it."""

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
    """Return the rows of a LIBSVM file as a sparse matrix, and their labels.

    For a test file, give the ``index_base`` and ``n_features`` of the training file.

    Parameters
    ----------
    path : str, path, or a list of them
        Several files are read as one.
    index_base : {0, 1}, optional
        The index of the first feature. By default it is 1, unless a 0 occurs.
    n_features : int, optional
        The number of columns. Entries beyond it are left out, with a warning. By default, all fit.
    encoding : str, optional
        The file's encoding, such as "utf-16". By default it is guessed.

    Returns
    -------
    X : scipy.sparse.csr_array of shape (rows, features)
    y : ndarray of shape (rows,)

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("rows.svm").write_text("1 1:0.5 3:2\\n-1 2:1\\n")
    >>> X, y = read_libsvm("rows.svm")
    >>> X.toarray().tolist(), y.tolist()
    ([[0.5, 0.0, 2.0], [0.0, 1.0, 0.0]], [1, -1])
    """
    from rosenblatt.formats.readers import libsvm

    notes = Notes()
    options = Options(format="libsvm", encoding=encoding, index_base=index_base)
    files = [open_data(name, options, notes) for name in paths_of(path)]
    X, y = libsvm.whole(files, index_base, n_features)
    warn_of(notes)
    return X, y
