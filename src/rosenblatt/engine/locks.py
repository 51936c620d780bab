"""The lock that lets one thread train a model while another predicts with it."""

import threading


class Lock(type(threading.RLock())):  # type: ignore[misc]
    """A reentrant lock that can be copied and pickled. The copy is a new, open lock."""

    def __reduce__(self) -> tuple:
        return Lock, ()
