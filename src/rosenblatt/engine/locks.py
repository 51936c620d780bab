"""A lock for what one thread may train while another predicts with it."""

import threading
from typing import Any


class Lock(type(threading.RLock())):  # type: ignore[misc]
    """Reentrant. A copy or a pickle gets a new one."""

    def __reduce__(self) -> Any:
        return Lock, ()
