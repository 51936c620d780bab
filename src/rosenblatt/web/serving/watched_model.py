"""The model that answers. It follows its file, and gives way only to a model that is whole and works."""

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


class Loaded(NamedTuple):
    answerer: Answerer
    example_answer: Answer
    loaded_at: str


def _answerer_for(path: str, vectors: str | None) -> Answerer:
    model = model_from(path)
    if isinstance(model, Model):
        model = model.with_encoder_at(vectors)
        return TableAnswerer(model) if model.layout.shown().schema else SparseAnswerer(model)
    from rosenblatt.web.serving.tagging import TagAnswerer

    model.encoder_source = vectors
    return TagAnswerer(model)


def _load(path: str, vectors: str | None) -> Loaded:
    """Read a model and have it answer a row. That also compiles its kernels and opens its encoder."""
    answerer = _answerer_for(path, vectors)
    (answer,) = answerer.answers([answerer.example()], Asked(), Notes())
    return Loaded(answerer, answer, datetime.now(UTC).isoformat(timespec="milliseconds"))


def _version_of(path: str) -> tuple[int, ...] | None:
    """Return what changes whenever the file does, or None if there is no file."""
    try:
        about = os.stat(path)
    except OSError:
        return None
    return about.st_ino, about.st_size, about.st_mtime_ns, about.st_ctime_ns


class WatchedModel:
    def __init__(self, path: str, vectors: str | None, say: Words, tell: Callable[[str], None]) -> None:
        self.path = path
        self._vectors = vectors
        self._say = say
        self._tell = tell
        self._version = _version_of(path)
        self._loaded = _load(path, vectors)
        self._is_loading = False
        self.problem: str | None = None  # why the file as it now stands does not answer

    def _reload(self) -> None:
        try:
            self._loaded = _load(self.path, self._vectors)
            self.problem = None
            self._tell(self._say("model_replaced", file=self.path))
        except Exception as error:  # whatever is wrong with the new file, the old model must go on
            cause = error.message if isinstance(error, Refusal) else Message("as_said", said=f"{error}.")
            self.problem = self._say("model_not_replaced", cause=cause)
            self._tell(self._say("warning", self.problem))
        gc.collect()  # a model refers to itself, so the old one would linger

    async def current(self) -> Loaded:
        """Return the model to answer with.

        The first request that finds a changed file waits for it to load. Others still get the old model.
        """
        if not self._is_loading and (version := _version_of(self.path)) != self._version:
            self._is_loading = True
            self._version = version
            try:
                await run_in_threadpool(self._reload)
            finally:
                self._is_loading = False
        return self._loaded
