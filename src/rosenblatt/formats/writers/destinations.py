"""Writing files safely: each appears whole or not at all, and none replaces an input."""

import errno
import os
import re
import secrets
import shutil
import sys
import unicodedata
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from rosenblatt.messages import Refusal

_NAME_CHARACTERS = 40  # of the target's name in a draft's, which must stay within the system's limit


def _is_device(path: str | os.PathLike) -> bool:
    """Return whether the path is a device or a pipe, which must be written to and cannot be replaced."""
    return os.path.exists(path) and not os.path.isfile(path)


def _draft_for(target: Path) -> Path:
    """Return a new, hidden path beside ``target``, at which its contents can be written first."""
    return target.with_name(f".{target.name[:_NAME_CHARACTERS]}.{secrets.token_hex(4)}.part")


@contextmanager
def _claimed(draft: Path) -> Iterator[bool]:
    """Try to lock a temporary file for the ``with`` block, and yield whether that succeeded.

    The system frees the lock even if the process is killed. So a ``draft`` that can be locked is not being
    written.
    """
    from filelock import FileLock

    lock = FileLock(f"{draft}.lock")
    with suppress(OSError, NotImplementedError):  # another process has it, or the file system has no locks
        lock.acquire(blocking=False)
    if not lock.is_locked:
        yield False
        return
    try:
        yield True
    finally:
        lock.release()
        with suppress(OSError):
            os.unlink(lock.lock_file)


def _clear_abandoned_drafts(target: Path) -> None:
    """Delete the temporary files that killed runs left while writing ``target``. Those still in use stay."""
    pattern = re.compile(rf"\.{re.escape(target.name[:_NAME_CHARACTERS])}\.[0-9a-f]{{8}}\.part")
    with suppress(OSError):  # tidying must not stop the writing
        for name in filter(pattern.fullmatch, os.listdir(target.parent)):
            draft = target.with_name(name)
            with _claimed(draft) as is_abandoned:
                if is_abandoned:
                    draft.unlink(missing_ok=True)


def _check_file_path(path: str | os.PathLike) -> None:
    """Raise an ``OSError`` if the path names a folder, or lies in a folder that does not exist."""
    target = Path(path)
    if target.is_dir() or os.fspath(path).endswith(("/", os.sep)):
        raise IsADirectoryError(errno.EISDIR, "this is a folder; name a file", os.fspath(path))
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "its folder does not exist", os.fspath(path))


def check_writable(path: str | os.PathLike) -> None:
    """Raise an error if no file can be written at the path, so that a run can fail before its work."""
    _check_file_path(path)
    if _is_device(path):
        return
    target = Path(path).resolve()
    try:
        if target.exists():
            open(target, "r+b").close()
    except PermissionError:
        raise Refusal("locked_target", file=os.fspath(path)) from None
    try:
        draft = _draft_for(target)
        open(draft, "xb").close()
        draft.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _identity(path: str | os.PathLike) -> Hashable:
    """Return a value that is equal for all paths to the same file, even if the file does not exist yet."""
    if os.path.exists(path):
        status = os.stat(path)
        return status.st_dev, status.st_ino
    name = os.path.normcase(os.path.realpath(path))
    if sys.platform == "darwin":  # its file system ignores letter case and Unicode form
        return unicodedata.normalize("NFC", name).casefold()
    return name


def check_targets(targets: Iterable[str | os.PathLike | None], sources: Iterable[object]) -> None:
    """Refuse output paths that cannot be written, or that would overwrite an input or each other.

    A target that is None is skipped, and so is a source that is not a path.
    """
    paths = ["/dev/stdin" if path == "-" else path for path in sources if isinstance(path, str | os.PathLike)]
    taken = {_identity(path) for path in paths if os.path.exists(path)}
    for path in filter(None, targets):
        check_writable(path)
        if _is_device(path):
            continue
        # A file that exists inside a folder of input is input too.
        folders = Path(path).resolve().parents if os.path.exists(path) else ()
        if not taken.isdisjoint(map(_identity, [path, *folders])):
            raise Refusal("overwrites", file=os.fspath(path))
        taken.add(_identity(path))


def _move_into_place(draft: Path, target: Path) -> None:
    """Rename a finished draft to ``target``. If that is locked, keep it under another name and say so."""
    try:
        os.replace(draft, target)
    except PermissionError:  # on Windows, another program has opened it meanwhile
        spare = target.with_name(f"{target.stem}-{secrets.token_hex(2)}{target.suffix}")
        os.replace(draft, spare)
        raise Refusal("written_beside", file=os.fspath(target), spare=os.fspath(spare)) from None


@contextmanager
def replacing(path: str | os.PathLike) -> Iterator[IO[bytes]]:
    """Yield a binary file that replaces ``path`` when the block ends. On an error the old file stays."""
    _check_file_path(path)
    target = Path(path).resolve()
    draft = _draft_for(target)
    try:
        if _is_device(path):
            with open(path, "wb") as device:
                yield device
            return
        _clear_abandoned_drafts(target)
        with _claimed(draft):
            with open(draft, "xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            _move_into_place(draft, target)
    except OSError as error:
        if error.errno and error.filename in (None, os.fspath(draft)):  # name the user's file, not the draft
            error.filename = os.fspath(path)
            error.filename2 = None
        raise
    finally:
        if os.path.exists(draft):
            draft.unlink()


def write_text(path: str | os.PathLike, text: str, encoding: str = "utf-8") -> None:
    """Write text to a file that appears whole or not at all."""
    with replacing(path) as file:
        file.write(text.encode(encoding))
