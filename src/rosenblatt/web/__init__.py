"""The two HTTP servers: ``rosenblatt serve`` (``serving/``) and ``rosenblatt app`` (``app/``).

Only this package imports FastAPI and Uvicorn, which come with the optional extra "app".
"""

from importlib.util import find_spec

from rosenblatt.messages import Refusal

_PACKAGES = ("fastapi", "uvicorn")


def check_extra_is_installed(command: str) -> None:
    """Refuse to run ``command`` unless FastAPI and Uvicorn are installed, and say how to install them."""
    if not all(map(find_spec, _PACKAGES)):
        raise Refusal("needs_app_extra", command=command, packages=" ".join(_PACKAGES))
