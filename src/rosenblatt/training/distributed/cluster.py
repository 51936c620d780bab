"""Getting a Dask client. Scheduling, transport and retries are all Dask's."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from rosenblatt.engine.threads import usable_cores

Client = Any  # Dask's, which is imported only when it is used
_CONNECT_SECONDS = 5  # to wait for the scheduler to answer
_WORKER_SECONDS = 30  # to wait for its first worker


def distributed() -> ModuleType:
    """Import and return Dask's ``distributed`` package. If it is missing, say how to install it."""
    try:
        import distributed
    except ImportError:
        raise ModuleNotFoundError(
            'Dask is not installed. Install it with: pip install "dask[distributed]"'
        ) from None
    return distributed


@contextmanager
def connected(address: str, workers: int) -> Iterator[Client]:
    """Yield a client of the Dask scheduler at ``address``, and close the client afterwards.

    The address "local" starts a cluster on this machine's loopback, with at most ``workers`` workers.
    """
    dask = distributed()
    if address == "local":
        cluster = dask.LocalCluster(
            n_workers=min(workers, usable_cores()),
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        )
        with cluster, dask.Client(cluster, set_as_default=False) as client:
            yield client
        return
    try:
        client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise ConnectionError(
            f"No Dask scheduler answers at {address}. Start one with: dask scheduler"
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise ConnectionError(
                f"The scheduler has no workers. Start one with: dask worker {address}"
            ) from None
        yield client
