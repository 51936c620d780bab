"""The app's storage on disk: a folder for each project, with its files and its record.

A client names a project by a random ID, and never by a path. A file is complete before a record points to it.
"""

import hashlib
import html
import json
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
from rosenblatt.web.app.records import LabelSet, ProjectRecord
from rosenblatt.web.app.upgrading import upgraded

_ID_PATTERN = "[0-9a-f]{12}"
_RECORD_FILE = "project.json"
_UNSAFE_CHARACTERS = re.compile(r'[\0-\x1f\x7f<>:"|?*\ud800-\udfff]')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.I)
# Together these keep a file's name within 255 bytes, at up to four bytes a character.
_STEM_CHARACTERS = 50
_SUFFIX_CHARACTERS = 10


def _new_id() -> str:
    return secrets.token_hex(6)


def safe_name(given: str) -> str:
    """Return the name of an uploaded file without its folders, in a form that any system can store."""
    name = re.split(r"[/\\]", given)[-1]
    name = unicodedata.normalize("NFC", _UNSAFE_CHARACTERS.sub("_", name))
    stem, suffix = os.path.splitext(name.lstrip(" .-").rstrip(" ."))
    stem = stem[:_STEM_CHARACTERS] or "data"
    name = stem + suffix[:_SUFFIX_CHARACTERS]
    return f"_{name}" if _WINDOWS_DEVICE.match(name) else name


def _folders_in_use(record: ProjectRecord) -> set[str]:
    """Return the names of the project's subfolders that hold a file to which its record points."""
    paths = [record.data, record.new_rows]
    paths += [trained.model for trained in record.models]
    for ranked in record.lists:
        paths += [ranked.workbook, ranked.order.new_rows]
    return {path.split("/")[0] for path in paths if path is not None}


class Project:
    """One project's folder: its record, its labels, and a subfolder for each upload, model and list."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.id = folder.name
        self.lock = threading.RLock()  # held while the record or the labels change

    @property
    def record(self) -> ProjectRecord:
        """The project's record, read from disk each time. One of an earlier release is upgraded in memory."""
        with self.lock:
            stored = json.loads((self.folder / _RECORD_FILE).read_bytes())
            if isinstance(stored, dict) and "format" not in stored:
                return upgraded(stored, self.folder)
            return ProjectRecord.model_validate(stored)

    def save(self, record: ProjectRecord) -> None:
        """Write the project's record to disk, in place of any earlier one."""
        with self.lock:
            destinations.write_text(self.folder / _RECORD_FILE, record.model_dump_json(indent=1))

    def update(self, **changes: object) -> None:
        """Change fields of the project's record, and delete the files that it no longer points to."""
        with self.lock:
            before = self.record
            after = before.model_copy(update=changes)
            self.save(after)
        for unused in _folders_in_use(before) - _folders_in_use(after):
            shutil.rmtree(self.folder / unused, ignore_errors=True)

    def relative(self, path: Path) -> str:
        """Return the path of one of the project's files as its record stores it: relative to its folder."""
        return path.relative_to(self.folder).as_posix()

    @contextmanager
    def new_folder(self) -> Iterator[Path]:
        """Yield a new, empty folder inside the project. It is deleted if the ``with`` block fails."""
        folder = self.folder / _new_id()
        folder.mkdir()
        try:
            yield folder
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise

    def _labels_path(self, key: str) -> Path:
        digest = hashlib.sha256(key.encode()).hexdigest()
        return self.folder / f"labels-{digest[:12]}.json"

    def labels(self, key: str) -> LabelSet:
        """Return the labels that the user gave on the page, for the sheet and column that ``key`` names."""
        with self.lock:
            path = self._labels_path(key)
            if not path.exists():
                return LabelSet()
            return LabelSet.model_validate_json(path.read_bytes())

    @contextmanager
    def changing_labels(self, key: str) -> Iterator[LabelSet]:
        """Yield the labels stored under ``key`` for editing, and save them when the ``with`` block ends."""
        with self.lock:
            self.save(self.record)  # an upgrade must see the labels that the model learned
            labels = self.labels(key)
            yield labels
            destinations.write_text(self._labels_path(key), labels.model_dump_json())


class Workspace:
    """The folder that holds all of the app's projects. If it is new, only its owner may read it."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        self.folder = folder.resolve()
        self._projects: dict[str, Project] = {}
        self._folder_prefix = re.compile(rf"{re.escape(str(self.folder))}(?:[/\\]{_ID_PATTERN})+[/\\]")

    def _shared_project(self, folder: Path) -> Project:
        """Return the one ``Project`` object for a folder, so that all requests share its lock."""
        return self._projects.setdefault(folder.name, Project(folder))

    def project(self, project_id: str) -> Project:
        """Return the project with the ID that a client sent, and refuse an ID that names no project."""
        folder = self.folder / project_id
        if not re.fullmatch(_ID_PATTERN, project_id) or not (folder / _RECORD_FILE).is_file():
            raise Refusal("no_such_project")
        return self._shared_project(folder)

    @contextmanager
    def new_project(self) -> Iterator[Project]:
        """Yield a new project that has no record yet. It is deleted if the ``with`` block fails."""
        project = self._shared_project(self.folder / _new_id())
        project.folder.mkdir(0o700)
        try:
            yield project
        except BaseException:
            self.delete(project)
            raise

    def delete(self, project: Project) -> None:
        """Delete a project with all its files. The record goes first, so that no half project is listed."""
        with project.lock:
            (project.folder / _RECORD_FILE).unlink(missing_ok=True)
            shutil.rmtree(project.folder, ignore_errors=True)

    def _summary(self, project_id: str) -> dict:
        """Return a project's ID, name and time of last change, and whether it has a model."""
        project = self.project(project_id)
        record = project.record
        return {
            "id": project_id,
            "name": record.name,
            "has_model": record.trained is not None,
            "changed": project.folder.stat().st_mtime,
        }

    def summaries(self) -> list[dict]:
        """Return a summary of each project for the start page, the most recently changed first."""
        summaries = []
        for path in self.folder.glob(f"*/{_RECORD_FILE}"):
            with suppress(ValueError, OSError):  # one damaged record must not hide the others
                summaries.append(self._summary(path.parent.name))
        return sorted(summaries, key=lambda summary: summary["changed"], reverse=True)

    def without_folders(self, text: str) -> str:
        """Return a message in which each path inside the workspace is cut down to the file's name."""
        return self._folder_prefix.sub("", text)

    def open_in_browser(self, address: str) -> None:
        """Open ``address`` in the user's browser, by way of a private HTML file that redirects to it.

        The address holds the secret token, and other users could read it in the browser's command line.
        """
        path = self.folder / "open.html"
        path.unlink(missing_ok=True)
        path.touch(0o600, exist_ok=False)
        link = html.escape(address)
        redirect = f'<meta http-equiv="refresh" content="0;url={link}"><a href="{link}">{link}</a>'
        path.write_text(redirect, "utf-8")
        threading.Thread(target=webbrowser.open, args=[path.as_uri()], daemon=True).start()
