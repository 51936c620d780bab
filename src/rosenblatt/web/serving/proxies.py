"""Working behind a reverse proxy, which may offer the service under another host, scheme and path.

Any client can send the X-Forwarded headers. They only shape the addresses that are shown to that client.
"""

import re

from fastapi import Request
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

_PREFIX = re.compile(r"(/[\w.~%@:+=-]+)*")  # never //host, which would lead a browser to another site


def _forwarded(headers: Headers, name: str) -> str:
    """Return an X-Forwarded header's value from the proxy nearest to the client, or "" if there is none."""
    return headers.get(f"x-forwarded-{name}", "").partition(",")[0].strip()


def prefix_of(headers: Headers) -> str:
    """Return the path under which a proxy says that it offers the service, such as "/churn", or else ""."""
    prefix = _forwarded(headers, "prefix").rstrip("/")
    return prefix if _PREFIX.fullmatch(prefix) else ""


def public_address(request: Request) -> str:
    """Return the service's address as the client knows it, with a slash at its end."""
    headers = request.headers
    scheme = "https" if _forwarded(headers, "proto") == "https" else request.url.scheme
    host = _forwarded(headers, "host") or request.url.netloc
    return f"{scheme}://{host}{prefix_of(headers)}/"


class UnderPrefix:
    """ASGI middleware that drops a path's last slash, and the proxy's prefix if the proxy left it on.

    A redirect, which is the usual cure for the slash, would name an address that only the proxy can reach.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            path = scope["path"].rstrip("/")
            prefix = prefix_of(Headers(scope=scope))
            if f"{path}/".startswith(f"{prefix}/"):
                path = path.removeprefix(prefix)
            scope = {**scope, "path": path or "/"}
        await self._app(scope, receive, send)
