"""How this package compiles with Numba: one set of options, and a disk cache wherever one can be written.

A *kernel* is a compiled function that Python calls. A *part* is a compiled helper that is inlined into
kernels.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from numba import njit, typeof, types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from rosenblatt.engine.caching import store

if TYPE_CHECKING:
    from llvmlite.ir import IRBuilder, Value
    from numba.core.base import BaseContext
    from numba.core.dispatcher import Dispatcher
    from numba.core.typing import Signature

# Division is never by zero here, so it needs no check. Without the runtime (_nrt), passing an array
# counts no references, which would otherwise cost more than a short row's arithmetic. Nothing calls a kernel
# from C, so no time is spent on compiling a wrapper for that.
_OPTIONS = {"error_model": "numpy", **store.known_options({"_nrt": False, "no_cfunc_wrapper": True})}
_callbacks: list[Dispatcher] = []  # kept, so that the code at their addresses is never freed


def _cached_dispatcher(function: Callable, **options: object) -> Any:
    """Return Numba's dispatcher for the function, which compiles it at first use and caches it on disk."""
    compiled = njit(function, **options, **_OPTIONS)
    store.attach(compiled, function)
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
    compiled = _cached_dispatcher(function, **store.known_options({"no_cpython_wrapper": True}))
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
    compiled_only.__dict__["inlines"] = choose  # by which a fingerprint finds the code
    return compiled_only


def by_storage(dense: Callable, sparse: Callable) -> Any:
    """Return a kernel helper that is ``dense`` if its first argument is an array, and else ``sparse``."""
    return by_types(lambda X, *_: dense if isinstance(X, types.Array) else sparse)
