"""How this package compiles: one set of Numba options, with a cache wherever one can be written."""

from collections.abc import Callable
from typing import Any

from numba import njit, types
from numba.extending import overload

# Division is never by zero here, so it needs no check. Without the runtime (_nrt), passing an array
# counts no references, which would otherwise cost more than a short row's arithmetic.
_OPTIONS = {"error_model": "numpy", "_nrt": False}


def _compile(function: Callable, **options: Any) -> Any:
    try:
        return njit(function, cache=True, nogil=True, **options)
    except RuntimeError:  # no cache folder is writable
        return njit(function, nogil=True, **options)


def kernel(function: Callable) -> Any:
    """Compile a function that Python calls. It checks no bounds and can allocate nothing."""
    return _compile(function, **_OPTIONS)


def allocating_kernel(function: Callable) -> Any:
    """Compile a function that Python calls and that makes arrays."""
    return _compile(function, **{**_OPTIONS, "_nrt": True})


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
    """A part that takes rows first: ``dense`` for a 2-D array, ``sparse`` for a CSR triple."""
    return chosen(lambda X, *_: dense if isinstance(X, types.Array) else sparse)
