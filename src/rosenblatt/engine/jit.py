"""How this package compiles: one set of Numba options, with a cache wherever one can be written."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit, typeof, types
from numba.extending import overload

# Division is never by zero here, so it needs no check. Without the runtime (_nrt), passing an array
# counts no references, which would otherwise cost more than a short row's arithmetic.
_OPTIONS = {"error_model": "numpy", "_nrt": False}
_ENGINE = Path(__file__).parent


@cache
def _source_digest(folder: Path) -> str:
    """Return a digest of the source that a folder's kernels can take parts from: its own and the engine's."""
    digest = hashlib.sha256()
    for path in sorted({*_ENGINE.glob("*.py"), *folder.glob("*.py")}):
        source = path.read_bytes()
        if b"numba" in source or b"engine.jit" in source:
            digest.update(source)
    return digest.hexdigest()[:10]


def kernel(function: Callable) -> Any:
    """Compile a function that Python calls. It checks no bounds and can allocate nothing."""
    # Numba notices a change to the kernel's own file alone. It names its cache after the function.
    function.__qualname__ += f"_{_source_digest(Path(function.__code__.co_filename).parent)}"
    try:
        return njit(function, cache=True, nogil=True, **_OPTIONS)
    except RuntimeError:  # no cache folder is writable
        return njit(function, nogil=True, **_OPTIONS)


def bound(compiled: Any, *arguments: Any) -> Callable:
    """A kernel's machine code for arguments of just these types, which it then does not check.

    For a single row, working out the types takes longer than the row does.
    """
    return compiled.compile(tuple(map(typeof, arguments)))


def part(function: Callable) -> Any:
    """Compile a function that only kernels call, into each caller."""
    return chosen(lambda *_: function)


def chosen(choose: Callable[..., Callable]) -> Any:
    """A part whose body ``choose`` picks from the arguments' types, while compiling."""

    def compiled_only(*args: Any) -> Any:
        raise TypeError("only compiled code can call this")

    overload(compiled_only, strict=False, jit_options={**_OPTIONS, "forceinline": True})(choose)
    return compiled_only


def by_storage(dense: Callable, sparse: Callable) -> Any:
    """A part that takes rows first: ``dense`` for a 2-D array, ``sparse`` for a ``Csr``."""
    return chosen(lambda X, *_: dense if isinstance(X, types.Array) else sparse)
