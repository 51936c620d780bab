"""Who may use the page: only a browser that has the printed address, and only from the page itself."""

import ipaddress
import secrets
from urllib.parse import urlsplit

from fastapi import Request
from fastapi.responses import PlainTextResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rosenblatt.wording.words import LANGUAGES, Words

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_EVERYWHERE = ("0.0.0.0", "::")
_HEADERS = {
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
    """The token is no cookie, since a browser would send that to every port of this computer."""

    def __init__(self, host: str) -> None:
        self.token = secrets.token_urlsafe(24)
        self._host = host.lower()

    def _is_own_host(self, header: str) -> bool:
        """Another site can point its own name at this computer, so only our names will do."""
        try:
            name = urlsplit(f"//{header}").hostname or ""
        except ValueError:
            return False
        return name in (*_LOOPBACK, self._host) or (self._host in _EVERYWHERE and _is_ip_address(name))

    def allows(self, request: Request) -> bool:
        host = request.headers.get("host", "")
        origin = request.headers.get("origin")
        if not self._is_own_host(host) or origin not in (None, f"http://{host}"):
            return False
        if request.scope["path"].startswith("/static/"):  # the package's own files, the same for everyone
            return True
        return secrets.compare_digest(request.query_params.get("token", "").encode(), self.token.encode())


class Guard:
    """Stands before every route, so that none can forget the check."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] == "lifespan" or self._access.allows(Request(scope)):
            await self._app(scope, receive, send_with_headers)
        else:
            text = "\n\n".join(Words(lang)("app_wrong_address") for lang in LANGUAGES)
            await PlainTextResponse(text, 403)(scope, receive, send_with_headers)
