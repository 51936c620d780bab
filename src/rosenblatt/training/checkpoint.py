"""Saving a run as it goes, so that it can be resumed and end at the very model of an unbroken run."""

import hashlib
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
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
from rosenblatt.model.settings import DEFAULT_LEARNER
from rosenblatt.options.declaring import flag_of
from rosenblatt.options.groups import Resources
from rosenblatt.training.data.dataset import Dataset
from rosenblatt.training.data.request import Request
from rosenblatt.training.distributed.mixing import SHARDS
from rosenblatt.training.given_flags import GivenFlags, first_change
from rosenblatt.training.run import Fit

_GIVEN = "given"  # the key under which a saved fingerprint has the flags as given. They only serve messages
# The learner's settings that every fingerprint has, and those that only a network's has, with their flags.
_COMMON_SETTINGS = ("max_iter", "eta0", "min_margin", "penalty", "half_life")
_NETWORK_FLAGS = {
    "hidden_layer_sizes": "--hidden",
    "n_networks": "--n-networks",
    "learning_rate_init": "--eta",
    "neuron_share": "--neuron-share",
    "neuron_alpha": "--neuron-alpha",
}


class _Position(NamedTuple):
    """How far one fit has come."""

    state: State
    cursor: Cursor


def _read(path: str) -> tuple[dict, dict[str, _Position]]:
    """Return a checkpoint file's fingerprint, and the position of each of its fits, "trial" and "final"."""
    with model_file.reading(path) as saved:
        kind, content, _ = migrations.current(saved)
        if kind != "checkpoint":
            raise Refusal("no_checkpoint")
        fields = stored.take(content, {"fingerprint": dict, "fits": dict}, "checkpoint")
        fingerprint = fields["fingerprint"]
        algorithm, _ = stored.kind_named(
            algorithms.by_name(), {"kind": fingerprint["--algorithm"]}, "learner"
        )
        stored.require(type(fingerprint.get(_GIVEN, {})) is dict, "checkpoint")
        fits = {}
        for name, fit in fields["fits"].items():
            state_type = algorithm.learner_type.stored_state_type(fit["state"])
            state = stored.unpack(state_type, fit["state"], "weights or counters")
            cursor = stored.unpack(Cursor, fit["cursor"], "position")
            fits[name] = _Position(state, cursor)
        return fingerprint, fits


def _learner_fingerprint(learner: Learner) -> dict:
    """Return the learner's settings that affect a run's result, by their flags."""
    settings = learner.settings()
    flags = {flag_of(name): settings.get(name) for name in _COMMON_SETTINGS}
    penalty = settings.get("penalty", True)  # a learner without this setting always has a penalty
    flags["--alpha"] = settings.get("alpha") if penalty else penalty
    for name, flag in _NETWORK_FLAGS.items():
        if name in settings:
            flags[flag] = str(settings[name])
    return flags


def fingerprint_of(
    data: Dataset, learner: Learner, request: Request, base_path: str | os.PathLike | None
) -> dict:
    """Return everything that a run's result depends on. A run resumes only from an equal fingerprint.

    Older checkpoints lack any flag that was added since, so a new flag must be None unless it is given.
    """
    resources = request.resources
    base_digest = hashlib.sha256(Path(base_path).read_bytes()).hexdigest() if base_path else None
    balanced: str | bool = learner.class_weight == "balanced"
    if isinstance(learner.class_weight, dict) and not request.base:
        balanced = str(learner.class_weight)
    shards: object = resources.dask  # None, or an empty address
    blocks: int | None = data.rows.size
    if resources.dask:
        shards = resources.shards or SHARDS
        blocks = None
    return {
        "base": base_digest,
        "--algorithm": algorithms.of(learner).name,
        "--seed": request.seed,
        "--no-shuffle": not learner.shuffle,
        "--no-scale": not request.settings.scale,
        "--holdout": request.settings.holdout,
        "data": [data.store.digest, data.task.spellings, data.layout.width],
        **_learner_fingerprint(learner),
        **{flag: str(columns) for flag, columns in request.settings.directions.items()},
        "--balanced": balanced,
        "--group": request.target.group,
        "--time": request.target.time,
        "--shards": shards,
        "blocks": blocks,
    }


@contextmanager
def _deferring_signals() -> Iterator[list[int]]:
    """Hold back the first Ctrl-C or SIGTERM, and yield a list to which that signal's number is added."""
    caught: list[int] = []

    def defer(number: int, frame: object) -> None:
        if caught:  # asked twice: the last checkpoint will have to do
            raise KeyboardInterrupt(number)
        caught.append(number)

    earlier_handlers = {}
    if threading.current_thread() is threading.main_thread():  # no other thread may set a handler
        for number in (signal.SIGINT, signal.SIGTERM):
            earlier_handlers[number] = signal.signal(number, defer)
    try:
        yield caught
    finally:
        for number, handler in earlier_handlers.items():
            signal.signal(number, handler)


class Checkpoint:
    """A watcher that saves a run's trial fit and final fit to one file, at intervals of ``seconds``.

    With ``resume``, the fits go on from where the file left them. Without it, a file that holds an
    unfinished run is refused, so that its work is not lost.
    """

    def __init__(self, path: str, seconds: float, resume: bool) -> None:
        self.path = path
        self._seconds = seconds
        self._resume = resume
        self._saved_at = monotonic()
        self._fingerprint: dict = {}
        self._fits: dict[str, _Position] = {}
        if os.path.exists(path):
            self._fingerprint, self._fits = _read(path)
        is_finished = "final" in self._fits and self._fits["final"].cursor.finished
        if self._fits and not is_finished and not resume:
            raise Refusal("unfinished_run", file=path)

    @classmethod
    def asked_for(cls, resources: Resources) -> "Checkpoint | None":
        """Return the checkpoint that the options ask for, or None if they ask for none."""
        if not resources.checkpoint:
            return None
        return cls(os.fspath(resources.checkpoint), resources.checkpoint_every, resources.resume)

    def resuming(self, request: Request) -> Request:
        """Return the request, set to use the averaged perceptron if the run to be resumed used that.

        Otherwise a request that names no algorithm would get the default for its data, which may be another
        one.
        """
        saved = self._fingerprint.get("--algorithm")
        if not self._resume or request.settings.algorithm or saved != algorithms.of(DEFAULT_LEARNER).name:
            return request
        return replace(request, settings=replace(request.settings, algorithm=saved))

    def verify(self, fingerprint: dict, given: GivenFlags, notes: Notes) -> None:
        """Record a fresh run's fingerprint, or refuse to resume a saved run whose fingerprint differs."""
        if self._resume and self._fits:
            self._refuse_changes(fingerprint, given)
            return
        if self._resume:
            notes.mention("fresh_checkpoint", Place(self.path))
        self._fingerprint = {**fingerprint, _GIVEN: given}
        self._fits = {}

    def _refuse_changes(self, fingerprint: dict, given: GivenFlags) -> None:
        """Refuse to resume if ``fingerprint`` differs from the saved one, and name what the user changed."""
        for name in fingerprint | self._fingerprint:
            old = self._fingerprint.get(name)
            new = fingerprint.get(name)
            if name != _GIVEN and old != new:
                kind = f"changed_{name}" if name in ("base", "data", "blocks") else "changed_flag"
                change = first_change(self._fingerprint.get(_GIVEN, {}), given)
                change = change or Message(kind, flag=name, old=old, new=new)
                raise Refusal("cannot_resume", file=self.path, change=change)

    def _attach(self, fit: Fit) -> None:
        """Move a fit to its saved position, if it has one, and keep its state and cursor for later saves."""
        name = "trial" if fit.trial else "final"
        if name in self._fits:
            saved = self._fits[name]
            if saved.state.shape != fit.model.state.shape:
                raise Refusal("cannot_resume", file=self.path, change=Message("changed_data"))
            fit.model.state = saved.state.copy("F")
            fit.cursor = saved.cursor
        self._fits[name] = _Position(fit.model.state, fit.cursor)

    def save(self) -> None:
        """Write the run's fingerprint and the present position of each fit to the checkpoint file."""
        fits = {
            name: {"state": stored.pack(state), "cursor": stored.pack(cursor)}
            for name, (state, cursor) in self._fits.items()
        }
        model_file.write(self.path, "checkpoint", {"fingerprint": self._fingerprint, "fits": fits})
        self._saved_at = monotonic()

    @contextmanager
    def __call__(self, fit: Fit) -> Iterator[Watch]:
        """Save a fit at intervals and at its end. Ctrl-C and SIGTERM wait until the fit can be saved."""
        self._attach(fit)
        with _deferring_signals() as caught:

            def save_and_stop_if_asked() -> None:
                self.save()
                if caught:
                    raise KeyboardInterrupt(caught[0], Message("checkpoint_saved", file=self.path))

            def watch(state: State, cursor: Cursor) -> None:
                if caught or monotonic() - self._saved_at >= self._seconds:
                    save_and_stop_if_asked()

            yield watch
            save_and_stop_if_asked()
