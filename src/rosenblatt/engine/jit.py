"""How this package compiles with Numba: one set of options, and a disk cache wherever one can be written.

A *kernel* is a compiled function that Python calls. A *part* is a compiled helper that is inlined into
kernels.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

from llvmlite.ir import IRBuilder, Value
from numba import njit, typeof, types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.caching import FunctionCache
from numba.core.compiler import CompileResult
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys
from numba.core.typing import Signature
from numba.extending import intrinsic, overload

# Division is never by zero here, so it needs no check. Without the runtime (_nrt), passing an array
# counts no references, which would otherwise cost more than a short row's arithmetic. Nothing calls a kernel
# from C, so no time is spent on compiling a wrapper for that.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_ENGINE = Path(__file__).parent
_callbacks: list[Dispatcher] = []  # kept, so that the code at their addresses is never freed


@cache
def _source_digest(folder: Path) -> str:
    """Return a hash of the files with compiled code in ``folder`` and at the top of the engine.

    A kernel in the folder may inline code from any of those files, so its cache must change with them.
    """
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


def _cached_dispatcher(function: Callable, **options: bool) -> Any:
    """Return Numba's dispatcher for the function, which compiles it at first use and caches it on disk."""
    # Numba would miss a change in another file, so the digest goes into the name, which names the cache.
    function.__qualname__ += f"_{_source_digest(Path(function.__code__.co_filename).parent)}"
    try:
        compiled = njit(function, cache=True, **options, **_OPTIONS)
    except RuntimeError:  # no cache folder is writable
        return njit(function, **options, **_OPTIONS)
    compiled._cache = _QuickCache(function)
    return compiled


def kernel(function: Callable) -> Any:
    """Compile a function that Python calls. The result checks no bounds and cannot allocate."""
    return _cached_dispatcher(function, nogil=True)


def bound(compiled: Dispatcher, *arguments: object) -> Callable:
    """Return the kernel compiled for the types of ``arguments``, as a function that skips the type check.

    The caller must pass exactly those types. Numba's check takes longer than the work on a single row.
    """
    return compiled.compile(tuple(map(typeof, arguments)))


@cache
def callback_address(function: Callable, argument_type: types.Type) -> int:
    """Compile a function from one argument to a float, and return its address for use with ``call_back``.

    The function is cached on disk as a kernel is, but the address holds only in this process.
    """
    # Compiling renames the function, and the original may yet be compiled for another type.
    copy = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    compiled = _cached_dispatcher(copy, no_cpython_wrapper=True)
    _callbacks.append(compiled)
    compiled.compile(types.float64(argument_type))
    (result,) = compiled.overloads.values()
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


@intrinsic
def call_back(_: BaseContext, address: types.Integer, argument: types.Type) -> tuple[Signature, Callable]:
    """In a kernel, call the function at an address from ``callback_address``, and return its float.

    The argument must have the type that the function was compiled for. The calling kernel is compiled and
    cached once, whichever functions it goes on to call.
    """

    def emit(context: BaseContext, builder: IRBuilder, signature: Signature, args: list[Value]) -> Value:
        convention = context.call_conv
        function_type = convention.get_function_type(types.float64, [argument])
        function = builder.inttoptr(args[0], function_type.as_pointer())
        status, result = convention.call_function(builder, function, types.float64, [argument], args[1:])
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    return types.float64(address, argument), emit


def part(function: Callable) -> Any:
    """Compile a helper that only kernels can call. It is inlined into each caller."""
    return by_types(lambda *_: function)


def by_types(choose: Callable[..., Callable]) -> Any:
    """Return a helper for kernels whose body depends on the types of its arguments.

    While compiling, ``choose`` is called with those types, and returns the function to inline.
    """

    def compiled_only(*args: object) -> None:
        raise TypeError("only compiled code can call this")

    overload(compiled_only, strict=False, jit_options={**_OPTIONS, "forceinline": True})(choose)
    return compiled_only


def by_storage(dense: Callable, sparse: Callable) -> Any:
    """Return a kernel helper that is ``dense`` if its first argument is an array, and else ``sparse``."""
    return by_types(lambda X, *_: dense if isinstance(X, types.Array) else sparse)
