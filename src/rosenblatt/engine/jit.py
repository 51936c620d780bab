"""How this package compiles: one set of Numba options, with a cache wherever one can be written."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit, typeof, types
from numba.core.base import BaseContext
from numba.core.caching import FunctionCache
from numba.core.compiler import CompileResult
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys
from numba.extending import overload

# Division is never by zero here, so it needs no check. Without the runtime (_nrt), passing an array
# counts no references, which would otherwise cost more than a short row's arithmetic.
_OPTIONS = {"error_model": "numpy", "_nrt": False}
_ENGINE = Path(__file__).parent


@cache
def _source_digest(folder: Path) -> str:
    """Return a digest of the compiled source in this folder and in the engine, whose parts it may use."""
    digest = hashlib.sha256()
    for path in sorted({*_ENGINE.glob("*.py"), *folder.glob("*.py")}):
        source = path.read_bytes()
        if b"numba" in source or b"engine.jit" in source:
            digest.update(source)
    return digest.hexdigest()[:10]


class _ForLoading:
    """Numba's target context, except that ``refresh`` does not import all that the compiler would need."""

    def __init__(self, context: BaseContext) -> None:
        self._context = context

    def __getattr__(self, name: str) -> object:
        return getattr(self._context, name)

    def refresh(self) -> None:
        rtsys.initialize(self._context)


class _QuickCache(FunctionCache):
    """Loads compiled kernels without preparing the compiler, which would take a quarter of a short run."""

    def load_overload(self, sig: tuple, target_context: BaseContext) -> CompileResult | None:
        return super().load_overload(sig, _ForLoading(target_context))


def kernel(function: Callable) -> Any:
    """Compile a function that Python calls. The result checks no bounds and cannot allocate."""
    # Numba would miss a change in another file, so the digest goes into the name, which names the cache.
    function.__qualname__ += f"_{_source_digest(Path(function.__code__.co_filename).parent)}"
    try:
        compiled = njit(function, cache=True, nogil=True, **_OPTIONS)
    except RuntimeError:  # no cache folder is writable
        return njit(function, nogil=True, **_OPTIONS)
    compiled._cache = _QuickCache(function)
    return compiled


def bound(compiled: Dispatcher, *arguments: object) -> Callable:
    """Return a kernel's machine code for arguments of exactly these types, which it does not check again.

    Numba's check of the types takes longer than the work on a single row.
    """
    return compiled.compile(tuple(map(typeof, arguments)))


def part(function: Callable) -> Any:
    """Compile a helper that only kernels can call. It is inlined into each caller."""
    return by_types(lambda *_: function)


def by_types(choose: Callable[..., Callable]) -> Any:
    """Return a part whose body is picked while compiling, by calling ``choose`` with the arguments' types."""

    def compiled_only(*args: object) -> None:
        raise TypeError("only compiled code can call this")

    overload(compiled_only, strict=False, jit_options={**_OPTIONS, "forceinline": True})(choose)
    return compiled_only


def by_storage(dense: Callable, sparse: Callable) -> Any:
    """Return a part that runs ``dense`` if its first argument is an array, and ``sparse`` for a ``Csr``."""
    return by_types(lambda X, *_: dense if isinstance(X, types.Array) else sparse)
