"""Saving a run as it goes, and going on to the very model that an unbroken run gives."""

import hashlib
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from rosenblatt.engine.learner import Learner
from rosenblatt.engine.loop import Cursor, Watch
from rosenblatt.engine.state import State
from rosenblatt.formats import model_file, stored
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Message, Place, Refusal
from rosenblatt.model import algorithms, migrations
from rosenblatt.options.declaring import flag_of
from rosenblatt.options.groups import Resources
from rosenblatt.training.data.dataset import Dataset
from rosenblatt.training.data.request import Request
from rosenblatt.training.distributed.mixing import SHARDS
from rosenblatt.training.run import Fit

_NETWORK_FLAGS = {
    "hidden_layer_sizes": "--hidden",
    "n_networks": "--n-networks",
    "learning_rate_init": "--eta",
    "neuron_share": "--neuron-share",
    "neuron_alpha": "--neuron-alpha",
}


class _Position(NamedTuple):
    state: State
    cursor: Cursor


def _read(path: str) -> tuple[dict, dict[str, _Position]]:
    with model_file.reading(path) as saved:
        kind, content, _ = migrations.current(saved)
        if kind != "checkpoint":
            raise Refusal("no_checkpoint")
        fields = stored.take(content, {"fingerprint": dict, "fits": dict}, "checkpoint")
        algorithm, _ = stored.kind_named(
            algorithms.by_name(), {"kind": fields["fingerprint"]["--algorithm"]}, "learner"
        )
        fits = {}
        for name, fit in fields["fits"].items():
            kind_of_state = algorithm.learner_type.stored_state_type(fit["state"])
            state = stored.unpack(kind_of_state, fit["state"], "weights or counters")
            fits[name] = _Position(state, stored.unpack(Cursor, fit["cursor"], "position"))
        return fields["fingerprint"], fits


def fingerprint_of(
    data: Dataset, learner: Learner, request: Request, base_path: str | os.PathLike | None
) -> dict:
    """Return all that a run's result depends on, by flag or by name."""
    resources = request.resources
    settings = learner.settings()
    weights = learner.class_weight
    return {
        "base": base_path and hashlib.sha256(Path(base_path).read_bytes()).hexdigest(),
        "--algorithm": algorithms.of(learner).name,
        "--seed": request.seed,
        "--no-shuffle": not learner.shuffle,
        "--no-scale": not request.settings.scale,
        "--holdout": request.settings.holdout,
        "data": [data.store.digest, data.task.spellings, data.layout.width],
        **{
            flag_of(name): settings.get(name)
            for name in ("max_iter", "eta0", "min_margin", "penalty", "half_life")
        },
        "--alpha": settings.get("penalty", True) and settings.get("alpha"),
        **{flag: str(settings[name]) for name, flag in _NETWORK_FLAGS.items() if name in settings},
        # A flag that older checkpoints lack must be None unless it is given.
        **{flag: str(columns) for flag, columns in request.settings.directions.items()},
        "--balanced": str(weights)
        if isinstance(weights, dict) and not request.base
        else weights == "balanced",
        "--group": request.target.group,
        "--time": request.target.time,
        "--shards": resources.dask and (resources.shards or SHARDS),
        "blocks": None if resources.dask else data.rows.size,
    }


class Checkpoint:
    """A watcher that saves the "final" fit, and the "trial" fit too if rows are held out."""

    def __init__(self, path: str, seconds: float, resume: bool) -> None:
        self.path = path
        self._seconds = seconds
        self._saved_at = monotonic()
        self._fingerprint, self._fits = _read(path) if os.path.exists(path) else ({}, {})
        finished = "final" in self._fits and self._fits["final"].cursor.finished
        if self._fits and not (resume or finished):
            raise Refusal("unfinished_run", file=path)
        self._resume = resume

    @classmethod
    def asked_for(cls, resources: Resources) -> "Checkpoint | None":
        if not resources.checkpoint:
            return None
        return cls(os.fspath(resources.checkpoint), resources.checkpoint_every, resources.resume)

    def verify(self, fingerprint: dict, notes: Notes) -> None:
        """Take this run's fingerprint, and refuse to resume a run that had another."""
        if self._resume and not self._fits:
            notes.mention("fresh_checkpoint", Place(self.path))
        if not (self._resume and self._fits):
            self._fingerprint = fingerprint
            self._fits = {}
        for name in fingerprint | self._fingerprint:
            old = self._fingerprint.get(name)
            new = fingerprint.get(name)
            if old != new:
                kind = f"changed_{name}" if name in ("base", "data", "blocks") else "changed_flag"
                raise Refusal(
                    "cannot_resume", file=self.path, change=Message(kind, flag=name, old=old, new=new)
                )

    def _place(self, fit: Fit) -> None:
        name = "trial" if fit.trial else "final"
        if name in self._fits:
            state, fit.cursor = self._fits[name]
            if state.shape != fit.model.state.shape:
                raise Refusal("cannot_resume", file=self.path, change=Message("changed_data"))
            fit.model.state = state.copy("F")
        self._fits[name] = _Position(fit.model.state, fit.cursor)

    def save(self) -> None:
        fits = {
            name: {"state": stored.pack(state), "cursor": stored.pack(at)}
            for name, (state, at) in self._fits.items()
        }
        model_file.write(self.path, "checkpoint", {"fingerprint": self._fingerprint, "fits": fits})
        self._saved_at = monotonic()

    @contextmanager
    def __call__(self, fit: Fit) -> Iterator[Watch]:
        """Save at intervals and at the end. Ctrl-C and SIGTERM wait until state and cursor agree."""
        self._place(fit)
        caught: list[int] = []
        in_main = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if in_main else ()

        def defer(number: int, _: object) -> None:
            if caught:  # asked twice: the last checkpoint will have to do
                raise KeyboardInterrupt(number)
            caught.append(number)

        def watch(*_: object, now: bool = False) -> None:
            if now or caught or monotonic() - self._saved_at >= self._seconds:
                self.save()
            if caught:
                raise KeyboardInterrupt(caught[0], Message("checkpoint_saved", file=self.path))

        handlers = [signal.signal(number, defer) for number in numbers]
        try:
            yield watch
            watch(now=True)
        finally:
            for number, handler in zip(numbers, handlers):
                signal.signal(number, handler)
