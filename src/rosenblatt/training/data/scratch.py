"""Temporary files."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO


class Scratch(ExitStack):
    """Makes temporary files and removes them on leaving."""

    def __init__(self, folder: str | None) -> None:
        super().__init__()
        self.folder = folder

    def file(self, named: bool = False) -> IO[bytes]:
        """A file without a name is gone even if the process is killed."""
        with self.writing():
            if named:
                folder = self.enter_context(
                    tempfile.TemporaryDirectory(prefix="rosenblatt-", dir=self.folder)
                )
                file: IO[bytes] = open(os.path.abspath(os.path.join(folder, "rows")), "w+b")  # noqa: SIM115
            else:
                file = tempfile.TemporaryFile(prefix="rosenblatt-", dir=self.folder)  # noqa: SIM115
        self.callback(_close, file)
        return file

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = f"{error.strerror or error}, while storing rows. Give --temp another folder"
            raise OSError(error.errno, cause, self.folder or tempfile.gettempdir()) from None


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # what could not be flushed to a full disk is not wanted any more
        file.close()
