"""Loading the served model, and reloading it when its file changes. A broken file never replaces it."""

import gc
import os
from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

from starlette.concurrency import run_in_threadpool

from rosenblatt.api.persistence import model_from
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Message, Refusal
from rosenblatt.model.model import Model
from rosenblatt.web.serving.answering import Answer, Answerer, Asked, SparseAnswerer, TableAnswerer
from rosenblatt.wording.words import Words


class LoadedModel(NamedTuple):
    """A model that is ready to serve, with its answer to its own example row and the time of loading."""

    answerer: Answerer
    example_answer: Answer
    loaded_at: str  # in ISO 8601 form


def _answerer_for(path: str, vectors: str | None) -> Answerer:
    """Read a model file, and return the ``Answerer`` that suits its kind of model.

    ``vectors`` says where the model's pretrained encoder now is, if it has moved.
    """
    model = model_from(path)
    if not isinstance(model, Model):
        from rosenblatt.web.serving.tagging import TagAnswerer

        model.encoder_source = vectors
        return TagAnswerer(model)
    model = model.with_encoder_at(vectors)
    if model.layout.shown().schema:
        return TableAnswerer(model)
    return SparseAnswerer(model)


def _load(path: str, vectors: str | None) -> LoadedModel:
    """Read a model file and have the model answer one row, which proves that it works and warms it up."""
    answerer = _answerer_for(path, vectors)
    (answer,) = answerer.answers([answerer.example()], Asked(), Notes())
    return LoadedModel(answerer, answer, datetime.now(UTC).isoformat(timespec="milliseconds"))


def _file_version(path: str) -> tuple[int, ...] | None:
    """Return a value that changes whenever the file is rewritten or replaced, or None if there is no file.

    A retrained model often has the old one's size, and a copy may keep its modification time.
    """
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class WatchedModel:
    """The model that ``serve`` answers with, which is reloaded when a request finds its file changed."""

    def __init__(self, path: str, vectors: str | None, say: Words, tell: Callable[[str], None]) -> None:
        """Load the model at ``path``. Each later reload is worded by ``say``, and reported to ``tell``."""
        self.path = path
        self._vectors = vectors
        self._say = say
        self._tell = tell
        self._version = _file_version(path)
        self._loaded = _load(path, vectors)
        self._is_loading = False
        self.problem: str | None = None  # why the file as it now stands could not be loaded

    def _reload(self) -> None:
        """Load the model file again. If that fails, keep the old model and record why in ``problem``."""
        try:
            self._loaded = _load(self.path, self._vectors)
            self.problem = None
            self._tell(self._say("model_replaced", file=self.path))
        except Exception as error:  # whatever is wrong with the new file, the old model must go on
            cause = error.message if isinstance(error, Refusal) else Message("as_said", said=f"{error}.")
            self.problem = self._say("model_not_replaced", cause=cause)
            self._tell(self._say("warning", self.problem))
        gc.collect()  # a model has reference cycles, so the old one would linger

    async def current(self) -> LoadedModel:
        """Return the model to answer a request with, after reloading it if its file has changed.

        Only the first request that finds the change waits. The others get the old model meanwhile.
        """
        if self._is_loading:
            return self._loaded
        version = _file_version(self.path)
        if version != self._version:
            self._is_loading = True
            self._version = version
            try:
                await run_in_threadpool(self._reload)
            finally:
                self._is_loading = False
        return self._loaded
