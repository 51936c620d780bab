"""Saving a run as it goes, and going on to the very model that an unbroken run gives."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from time import monotonic

from rosenblatt.engine.loop import Cursor, Watch
from rosenblatt.engine.state import State
from rosenblatt.formats import model_file


def _read(path: str) -> tuple[dict, dict[str, tuple[State, Cursor]]]:
    with model_file.reading(path) as (kind, content):
        if kind != "checkpoint":
            raise ValueError("it is a model, not a checkpoint. To go on from a model, give --from")
        fits = {
            name: (State.unpack(fit["state"]), Cursor(**fit["cursor"]))
            for name, fit in content["fits"].items()
        }
        for _, at in fits.values():
            counts = all(type(n) is int and n >= 0 for n in (at.epoch, at.block, at.row, at.seen, at.stale))
            model_file.require(counts and {type(at.loss), type(at.best or 0)} <= {int, float}, "the position")
        return dict(content["fingerprint"]), fits


class Checkpoint:
    """A run has a "trial" fit if rows are held out, and a "final" one. Each is a state and a cursor."""

    def __init__(self, path: str, seconds: float, resume: bool) -> None:
        self.path, self._seconds, self._saved_at = path, seconds, monotonic()
        self._fingerprint, self._fits = _read(path) if os.path.exists(path) else ({}, {})
        if not resume and self._fits and not ("final" in self._fits and self._fits["final"][1].finished):
            raise ValueError(f"{path} holds an unfinished run. Give --resume to go on with it, or delete it.")
        self.resumed = resume and bool(self._fits)

    def vouch(self, fingerprint: dict) -> None:
        """Say what this run depends on. A resumed run must depend on the same."""
        if not self.resumed:
            self._fingerprint, self._fits = fingerprint, {}
        changed = [name for name, value in fingerprint.items() if self._fingerprint.get(name) != value]
        if changed:
            name = changed[0]
            how = (
                f" from {self._fingerprint.get(name)} to {fingerprint[name]}" if name.startswith("--") else ""
            )
            raise ValueError(
                f"Cannot resume from {self.path}: {name} changed{how}. Undo that, or delete the file."
            )

    def start(self, name: str, fresh: State) -> tuple[State, Cursor]:
        state, at = self._fits.get(name, (fresh, Cursor()))
        if [(a.shape, a.dtype) for a in state.model] != [(a.shape, a.dtype) for a in fresh.model]:
            raise ValueError(f"Cannot resume from {self.path}: its weights do not fit this data.")
        self._fits[name] = (state if state is fresh else state.copy("F")), at
        return self._fits[name]

    def save(self) -> None:
        fits = {
            name: {"state": state.pack(), "cursor": asdict(at)} for name, (state, at) in self._fits.items()
        }
        model_file.write(self.path, "checkpoint", {"fingerprint": self._fingerprint, "fits": fits})
        self._saved_at = monotonic()

    @contextmanager
    def watching(self) -> Iterator[Watch]:
        """Save at intervals and at the end. Ctrl-C and SIGTERM wait until state and cursor agree."""
        caught: list[int] = []
        numbers = (
            (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
        )

        def defer(number: int, _: object) -> None:
            if caught:  # asked twice: the last checkpoint will have to do
                raise KeyboardInterrupt(number)
            caught.append(number)

        def watch(*_: object, now: bool = False) -> None:
            if now or caught or monotonic() - self._saved_at >= self._seconds:
                self.save()
            if caught:
                raise KeyboardInterrupt(caught[0], f"Saved {self.path}. Give --resume to go on.")

        handlers = [signal.signal(number, defer) for number in numbers]
        try:
            yield watch
            watch(now=True)
        finally:
            for number, handler in zip(numbers, handlers):
                signal.signal(number, handler)
