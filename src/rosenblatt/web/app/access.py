"""Access control for ``rosenblatt app``: a request needs the secret token, and must come from the page."""

import ipaddress
import secrets
from urllib.parse import urlsplit

from fastapi import Request
from fastapi.responses import PlainTextResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rosenblatt.wording.words import LANGUAGES, Words

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_ALL_INTERFACES = ("0.0.0.0", "::")
_SECURITY_HEADERS = {
    # Nothing comes from elsewhere, no inline script runs, and no other site may frame the page.
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _is_ip_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


class Access:
    """Decides which requests the app answers, by a random token and the Host and Origin headers.

    The token travels in the query string, since a browser would send a cookie to every port of the computer.
    """

    def __init__(self, host: str) -> None:
        """Make a new token for a server that listens on the address ``host``."""
        self.token = secrets.token_urlsafe(24)
        self._host = host.lower()

    def _is_own_host(self, header: str) -> bool:
        """Return whether a request's Host header names this server.

        This stops DNS rebinding, in which another site points its own domain name at this computer.
        """
        try:
            name = urlsplit(f"//{header}").hostname or ""
        except ValueError:
            return False
        if name in _LOOPBACK or name == self._host:
            return True
        return self._host in _ALL_INTERFACES and _is_ip_address(name)

    def allows(self, request: Request) -> bool:
        """Return whether a request has this server's host and origin, and the token unless it is static."""
        host = request.headers.get("host", "")
        origin = request.headers.get("origin")
        if not self._is_own_host(host) or origin not in (None, f"http://{host}"):
            return False
        if request.scope["path"].startswith("/static/"):  # the package's own files, the same for everyone
            return True
        token = request.query_params.get("token", "")
        return secrets.compare_digest(token.encode(), self.token.encode())


class Guard:
    """ASGI middleware that answers 403 unless ``Access`` allows a request, and that adds security headers.

    It runs before every route, so that no route can forget the check.
    """

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass an allowed request on to the application, and answer any other with 403 in every language."""

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _SECURITY_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] == "lifespan" or self._access.allows(Request(scope)):
            await self._app(scope, receive, send_with_headers)
        else:
            text = "\n\n".join(Words(lang)("app_wrong_address") for lang in LANGUAGES)
            response = PlainTextResponse(text, 403)
            await response(scope, receive, send_with_headers)
