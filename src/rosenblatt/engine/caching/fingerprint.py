"""A hash of all that goes into a compiled kernel, so that no edit can leave a stale one in use.

Numba looks only at the kernel's own file. It misses the parts and the constants that come from other files.
"""

import hashlib
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

_ENGINE = Path(__file__).parent.parent
_LIBRARIES = {"numba", "llvmlite", "numpy", "scipy", *sys.stdlib_module_names}
_CONSTANTS = (int, float, complex, str, bytes, np.generic, type(None))


class _Source(NamedTuple):
    digest: str
    has_compiled_code: bool


@cache
def _source(path: Path) -> _Source:
    text = path.read_bytes()
    return _Source(hashlib.sha256(text).hexdigest(), b"numba" in text or b"engine.jit" in text)


@cache
def shared_sources(folder: Path) -> list[str]:
    """Return a hash of each file with compiled code in ``folder`` and at the top of the engine.

    They count for every kernel in the folder, since a kernel reaches some code by types and not by names.
    """
    paths = sorted({*_ENGINE.glob("*.py"), *folder.glob("*.py")})
    return sorted(source.digest for source in map(_source, paths) if source.has_compiled_code)


def _names_in(code: CodeType) -> Iterator[str]:
    """Yield the global names and the attributes that the code mentions, with those of its inner functions."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _is_library(module_name: str | None) -> bool:
    return (module_name or "").partition(".")[0] in _LIBRARIES


class _Ingredients:
    """Collects, as ``facts``, the source files and the constants that some compiled code can reach."""

    def __init__(self) -> None:
        self.facts: list[str] = []
        self._seen: set[object] = set()

    def add(self, value: Any) -> None:
        """Add a value that compiled code mentions. One that compiled code cannot use is passed over."""
        if isinstance(value, _CONSTANTS):
            self.facts.append(repr(value))
        elif isinstance(value, np.ndarray):
            self.facts.append(f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}")
        elif isinstance(value, tuple):
            for item in value:
                self.add(item)
        elif isinstance(value, type):
            self._add_class(value)
        elif hasattr(value, "inlines"):  # a part
            self.add(value.inlines)
        elif hasattr(value, "__wrapped__"):  # a kernel or an intrinsic
            self.add(value.__wrapped__)
        elif isinstance(value, FunctionType):
            self._add_function(value)

    def add_type(self, numba_type: Any) -> None:
        """Add the type of an argument, with the classes of any named tuples in it."""
        self.facts.append(str(numba_type))
        self.add(getattr(numba_type, "instance_class", None))
        for member in getattr(numba_type, "types", ()):
            self.add_type(member)

    def _add_class(self, kind: type) -> None:
        """Add a named tuple's fields, and the compiled code that it holds, as a learner's rule does."""
        if kind in self._seen or not hasattr(kind, "_fields"):
            return
        self._seen.add(kind)
        self.facts.append(f"{kind.__module__}.{kind.__qualname__}{kind._fields}")
        for name in dir(kind):
            method = getattr(kind, name)
            if not isinstance(method, FunctionType) or _is_library(method.__module__):
                continue
            path = Path(method.__code__.co_filename)
            if path.is_file() and _source(path).has_compiled_code:
                self.add(method)

    def _add_function(self, function: FunctionType) -> None:
        """Add a function's file, and all that it takes from its closure, its module and other modules."""
        if function in self._seen or _is_library(function.__module__):
            return
        self._seen.add(function)
        code = function.__code__
        source = _source(Path(code.co_filename))
        self.facts.append(f"{function.__qualname__} {code.co_firstlineno} {source.digest}")
        self.add(function.__defaults__)
        for cell in function.__closure__ or ():
            self.add(cell.cell_contents)
        names = sorted(set(_names_in(code)))
        self._add_named(function.__globals__, names)

    def _add_named(self, namespace: dict, names: list[str]) -> None:
        """Add what has one of the names in a module's namespace, or in a module that is so named."""
        for name in names:
            if name not in namespace:
                continue
            value = namespace[name]
            if not isinstance(value, ModuleType):
                self.add(value)
            elif not _is_library(value.__name__):
                self._add_named(vars(value), [other for other in names if other != name])


def fingerprint(function: Any, argument_types: Iterable[object], setting: object) -> str:
    """Return a hash of a function as it is compiled for these types. ``setting`` is all else that matters."""
    ingredients = _Ingredients()
    ingredients.add(function)
    for argument_type in argument_types:
        ingredients.add_type(argument_type)
    folder = Path(function.__code__.co_filename).parent
    everything = (ingredients.facts, shared_sources(folder), setting)
    return hashlib.sha256(repr(everything).encode()).hexdigest()[:24]
