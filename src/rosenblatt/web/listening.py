"""What both servers need of HTTP: a port to listen on, and request bodies of a limited size."""

import errno
import socket
from collections.abc import AsyncIterator
from typing import Self

import uvicorn
from fastapi import Request
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from rosenblatt import limits
from rosenblatt.messages import Refusal

_WAITING_CONNECTIONS = 2_048
_SECONDS_TO_FINISH = 5  # that running requests get after Ctrl-C


class TooLarge(Refusal):
    """A request that is past a limit. HTTP has the status 413 for it."""


class Listener:
    """Takes the port at once, so that a taken one is refused before any work, and the address is known."""

    def __init__(self, host: str, port: int) -> None:
        is_ipv6 = ":" in host
        family = socket.AF_INET6 if is_ipv6 else socket.AF_INET
        try:
            self._socket = socket.create_server((host, port), family=family, backlog=_WAITING_CONNECTIONS)
        except OSError as error:
            kind = "port_taken" if error.errno == errno.EADDRINUSE else "cannot_listen"
            raise Refusal(kind, host=host, port=port, cause=error.strerror) from None
        # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        name = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if is_ipv6 else host)
        self.address = f"http://{name}:{self._socket.getsockname()[1]}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._socket.close()

    def run(self, application: ASGIApp) -> None:
        """Answer requests until the process is told to stop."""
        config = uvicorn.Config(
            application,
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            ws="none",
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        uvicorn.Server(config).run([self._socket])


async def pieces_of(request: Request, most: int, refusal: str) -> AsyncIterator[bytes]:
    """Yield a request's body. One that announces more than ``most`` bytes is refused before it is read."""
    size = 0
    try:
        if int(request.headers.get("content-length", 0)) > most:
            raise TooLarge(refusal, megabytes=most // 2**20)
        async for piece in request.stream():
            size += len(piece)
            if size > most:
                raise TooLarge(refusal, megabytes=most // 2**20)
            yield piece
    except ClientDisconnect:
        raise Refusal("request_cut_off") from None


async def json_body_of(request: Request) -> bytes:
    return b"".join([piece async for piece in pieces_of(request, limits.REQUEST_BYTES, "large_request")])
