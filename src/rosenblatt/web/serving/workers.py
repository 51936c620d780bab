"""Worker processes that answer large requests.

A thread would not do. Parsing JSON and checking rows hold Python's interpreter lock, at times for a second,
and the server could answer nobody meanwhile. Run as a program, this module is one worker. It talks to the
server in pickles over its standard input and output, and ends when the server does.
"""

import asyncio
import os
import pickle
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import LifoQueue
from typing import IO

from rosenblatt.engine.threads import usable_cores
from rosenblatt.messages import Refusal
from rosenblatt.web.serving.answering import Answerer, Asked
from rosenblatt.web.serving.replies import Reply, refusal_reply, reply_to_body
from rosenblatt.wording.words import Words

_WORKERS = 2  # so that one client's largest requests do not keep another's waiting
_NICENESS = 5  # where cores are scarce, the server's small requests go first


def _send(message: object, pipe: IO[bytes]) -> None:
    """Write a message to a pipe. Large bytes go straight through, and other threads run meanwhile."""
    pickle.dump(message, pipe, protocol=5)
    pipe.flush()


def _end(process: subprocess.Popen) -> None:
    process.kill()
    with suppress(OSError), process:  # closes its pipes, and waits for it
        pass


class _Worker:
    """One worker process, with the pipes to it. It is ended when this object is dropped."""

    def __init__(self, lang: str) -> None:
        environment = {
            **os.environ,
            "PYTHONPATH": os.pathsep.join(sys.path),
            "LOKY_MAX_CPU_COUNT": str(max(1, usable_cores() - 1)),  # its threads leave the server a core
        }
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, lang],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            start_new_session=True,  # Ctrl-C is for the server, which lets running requests finish
        )
        self._answerer: weakref.ref | None = None  # the one of which the process has a copy
        weakref.finalize(self, _end, self._process)

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def reply(self, answerer: Answerer, body: bytes, asked: Asked) -> Reply:
        """Send a request to the worker process, and wait for its reply.

        The model is sent along unless the process already has this one. The process never reads the model's
        file, which may have changed since the server loaded it.
        """
        assert self._process.stdin and self._process.stdout
        has_it = self._answerer is not None and self._answerer() is answerer
        _send((None if has_it else answerer, body, asked), self._process.stdin)
        self._answerer = weakref.ref(answerer)
        reply: Reply = pickle.load(self._process.stdout)
        return reply


class Workers:
    """A few worker processes. Each is started when it is first needed, and again if it has died."""

    def __init__(self, lang: str) -> None:
        self._lang = lang
        self._threads = ThreadPoolExecutor(_WORKERS)  # each waits for one worker
        self._idle: LifoQueue[_Worker | None] = LifoQueue()
        for _ in range(_WORKERS):
            self._idle.put(None)  # stands for a worker that is not started yet

    def _wait_for_reply(self, answerer: Answerer, pieces: list[bytes], asked: Asked) -> Reply:
        """Have an idle worker answer a request, starting its process if needed. Reply 503 if it dies."""
        worker = self._idle.get()
        try:
            if worker is None or not worker.is_alive():
                worker = _Worker(self._lang)
            return worker.reply(answerer, b"".join(pieces), asked)
        except (OSError, EOFError, pickle.UnpicklingError):  # as when the system runs out of memory
            worker = None
            reply = refusal_reply(Refusal("worker_died"), Words(self._lang))
            return reply._replace(status=503)
        finally:
            self._idle.put(worker)

    async def reply(self, answerer: Answerer, pieces: list[bytes], asked: Asked) -> Reply:
        """Return the reply to a request whose body is in ``pieces``, once a worker is free to make it."""
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._threads, self._wait_for_reply, answerer, pieces, asked)


def _work(lang: str) -> None:
    """Answer the server's requests until it closes the pipe."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # so that nothing a library prints gets among them
    if sys.platform != "win32":
        os.nice(_NICENESS)
    say = Words(lang, keywords=True)
    answerer: Answerer
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while True:
            new_answerer, body, asked = pickle.load(sys.stdin.buffer)
            if new_answerer:
                answerer = new_answerer
            _send(reply_to_body(answerer, body, asked, say), replies)


if __name__ == "__main__":
    _work(sys.argv[1])
