"""``rosenblatt serve`` and ``rosenblatt app``. Only this package imports the extra "app"."""

from importlib.util import find_spec

from rosenblatt.messages import Refusal

_PACKAGES = ("fastapi", "uvicorn")


def check_extra_is_installed(command: str) -> None:
    if not all(map(find_spec, _PACKAGES)):
        raise Refusal("needs_app_extra", command=command, packages=" ".join(_PACKAGES))
