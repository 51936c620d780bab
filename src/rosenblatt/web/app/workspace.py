"""The folder in which the page keeps its work: a folder for each project, with its files and its record.

A client names a project by a random ID, and never a path. Each file is whole before a record points to it.
"""

import hashlib
import html
import os
import re
import secrets
import shutil
import threading
import unicodedata
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rosenblatt.formats.writers import destinations
from rosenblatt.messages import Refusal
from rosenblatt.web.app.records import LabelSet, Record

_ID = "[0-9a-f]{12}"
_RECORD = "project.json"
_UNSAFE = re.compile(r'[\0-\x1f\x7f<>:"|?*\ud800-\udfff]')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.I)
_STEM_CHARACTERS = 50
_SUFFIX_CHARACTERS = 10


def _new_id() -> str:
    return secrets.token_hex(6)


def safe_name(given: str) -> str:
    """Return the last part of an uploaded file's name, in a form that any system can store."""
    name = unicodedata.normalize("NFC", _UNSAFE.sub("_", re.split(r"[/\\]", given)[-1]))
    stem, suffix = os.path.splitext(name.lstrip(" .-").rstrip(" ."))
    name = (stem[:_STEM_CHARACTERS] or "data") + suffix[:_SUFFIX_CHARACTERS]
    return f"_{name}" if _WINDOWS_DEVICE.match(name) else name


class Project:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.id = folder.name
        self.lock = threading.RLock()  # held while the record or the labels change

    @property
    def record(self) -> Record:
        with self.lock:
            return Record.model_validate_json((self.folder / _RECORD).read_bytes())

    def save(self, record: Record) -> None:
        with self.lock:
            destinations.write_text(self.folder / _RECORD, record.model_dump_json(indent=1))

    def update(self, **changes: object) -> None:
        """Change the record, and delete the files that it no longer points to."""
        with self.lock:
            before = self.record
            self.save(after := before.model_copy(update=changes))
        for unused in _folders_of(before) - _folders_of(after):
            shutil.rmtree(self.folder / unused, ignore_errors=True)

    def relative(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    @contextmanager
    def new_folder(self) -> Iterator[Path]:
        """Yield an empty folder inside the project, which is deleted if the work in it fails."""
        folder = self.folder / _new_id()
        folder.mkdir()
        try:
            yield folder
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise

    def _labels_path(self, key: str) -> Path:
        return self.folder / f"labels-{hashlib.sha256(key.encode()).hexdigest()[:12]}.json"

    def labels(self, key: str) -> LabelSet:
        """Return the labels that were given for a sheet's column, which ``key`` names."""
        with self.lock:
            path = self._labels_path(key)
            return LabelSet.model_validate_json(path.read_bytes()) if path.exists() else LabelSet()

    @contextmanager
    def changing_labels(self, key: str) -> Iterator[LabelSet]:
        """Yield the labels. They are on disk when the block ends."""
        with self.lock:
            yield (labels := self.labels(key))
            destinations.write_text(self._labels_path(key), labels.model_dump_json())


def _folders_of(record: Record) -> set[str]:
    trained = record.trained
    ranked = record.ranked
    paths = record.data, record.new_rows, trained and trained.model, ranked and ranked.workbook
    return {path.split("/")[0] for path in paths if isinstance(path, str)}


class Workspace:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        self.folder = folder.resolve()
        self._projects: dict[str, Project] = {}
        self._inside = re.compile(rf"{re.escape(str(self.folder))}(?:[/\\]{_ID})+[/\\]")

    def _project(self, folder: Path) -> Project:
        return self._projects.setdefault(folder.name, Project(folder))

    def project(self, id: str) -> Project:
        if not (re.fullmatch(_ID, id) and (self.folder / id / _RECORD).is_file()):
            raise Refusal("no_such_project")
        return self._project(self.folder / id)

    @contextmanager
    def new_project(self) -> Iterator[Project]:
        """Yield a project that has no record yet. It is deleted if the block fails."""
        project = self._project(self.folder / _new_id())
        project.folder.mkdir(0o700)
        try:
            yield project
        except BaseException:
            self.delete(project)
            raise

    def delete(self, project: Project) -> None:
        with project.lock:
            (project.folder / _RECORD).unlink(missing_ok=True)
            shutil.rmtree(project.folder, ignore_errors=True)

    def summaries(self) -> list[dict]:
        """Return a line for each project, the latest first."""
        found = []
        for path in self.folder.glob(f"*/{_RECORD}"):
            with suppress(ValueError, OSError):  # one damaged record must not hide the others
                record = self.project(path.parent.name).record
                changed = path.parent.stat().st_mtime
                about = {"name": record.name, "has_model": bool(record.trained), "changed": changed}
                found.append({"id": path.parent.name, **about})
        return sorted(found, key=lambda summary: summary["changed"], reverse=True)

    def without_folders(self, text: str) -> str:
        """Return a message with each file under the name that the user knows it by."""
        return self._inside.sub("", text)

    def open_in_browser(self, address: str) -> None:
        """Go by way of a private file, since other users can read the arguments of the browser's process."""
        path = self.folder / "open.html"
        path.unlink(missing_ok=True)
        path.touch(0o600, exist_ok=False)
        link = html.escape(address)
        path.write_text(
            f'<meta http-equiv="refresh" content="0;url={link}"><a href="{link}">{link}</a>', "utf-8"
        )
        threading.Thread(target=webbrowser.open, args=[path.as_uri()], daemon=True).start()
