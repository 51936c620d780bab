"""Keeping a second ``rosenblatt app`` out of a folder, since each would overwrite the other's labels."""

from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from rosenblatt.messages import Refusal


class FolderLock:
    """A context manager that holds an app's folder for this process, or refuses if another one has it.

    The system releases the lock when the process ends, even if it is killed.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = FileLock(folder / ".lock")
        self._address_file = folder / ".address"

    def __enter__(self) -> Self:
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise self._refusal() from None
        self._address_file.unlink(missing_ok=True)  # that of an app which was killed
        return self

    def __exit__(self, *error: object) -> None:
        self._address_file.unlink(missing_ok=True)
        self._lock.release()

    def leave_address(self, address: str) -> None:
        """Write the page's URL to a file, so that a second app can point its user to this one.

        The URL holds the secret token, so only the file's owner may read it.
        """
        self._address_file.touch(0o600, exist_ok=False)
        self._address_file.write_text(address, "utf-8")

    def _refusal(self) -> Refusal:
        """Return the error for a second app, which has the first one's address if this user may read it."""
        try:
            address = self._address_file.read_text("utf-8")
        except OSError:
            return Refusal("folder_in_use", folder=self._folder)
        return Refusal("folder_in_use_at", folder=self._folder, address=address)
