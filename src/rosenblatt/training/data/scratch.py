"""The temporary files in which a run keeps the rows that do not fit in memory."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO


class Scratch(ExitStack):
    """A context that makes temporary files in ``folder``, or else the system's, and removes them on exit."""

    def __init__(self, folder: str | None) -> None:
        super().__init__()
        self.folder = folder

    def file(self, named: bool = False) -> IO[bytes]:
        """Open a new temporary file for reading and writing.

        Other processes can open a ``named`` file. One without a name is gone even if this process is killed.
        """
        with self.writing():
            if named:
                folder = self.enter_context(
                    tempfile.TemporaryDirectory(prefix="rosenblatt-", dir=self.folder)
                )
                path = os.path.abspath(os.path.join(folder, "rows"))
                file: IO[bytes] = open(path, "w+b")  # noqa: SIM115
            else:
                file = tempfile.TemporaryFile(prefix="rosenblatt-", dir=self.folder)  # noqa: SIM115
        self.callback(_close, file)
        return file

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Reword any ``OSError`` in the block, such as a full disk, to name the folder and --temp."""
        try:
            yield
        except OSError as error:
            cause = f"{error.strerror or error}, while storing rows. Give --temp another folder"
            raise OSError(error.errno, cause, self.folder or tempfile.gettempdir()) from None


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # what could not be flushed to a full disk is not wanted any more
        file.close()
