"""The disk cache of kernels, in place of Numba's own. All use of Numba's private cache code is here.

Numba numbers its files through an index, which two processes can spoil for good, and it does not look into
a folder that it cannot write. Here each compiled kernel is one file, named by its fingerprint and renamed
into place. So writers need no lock, and readers need no right to write.

The cache only saves time. If anything in it fails, be it a full disk, a damaged file or a Numba whose
private parts have changed, the kernel is compiled as if there were no cache.
"""

import os
import pickle
import secrets
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import llvmlite
import numba

from rosenblatt.engine.caching.fingerprint import fingerprint, shared_sources


class _ForLoading:
    """Numba's target context, except that ``refresh`` does not import all that the compiler would need.

    Those imports would take a quarter of a short run.
    """

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> object:
        return getattr(self._context, name)

    def refresh(self) -> None:
        from numba.core.runtime import rtsys

        rtsys.initialize(self._context)


class KernelCache:
    """Stores one function's compiled forms. It has the names by which Numba's dispatcher uses a cache."""

    def __init__(self, function: Callable) -> None:
        self._function = function
        shared_sources(Path(function.__code__.co_filename).parent)  # read now, while they are as imported

    @cached_property
    def cache_path(self) -> str | None:
        """The first of Numba's cache folders that can be written, or None."""
        with suppress(Exception):
            from numba.core.caching import FunctionCache

            return str(FunctionCache(self._function).cache_path)
        return None

    def _folders(self) -> list[Path]:
        """Return the folders to look in: the one that is written, and those that may be read-only now."""
        from numba.core import caching

        if numba.config.CACHE_DIR:
            locators = [caching.UserProvidedCacheLocator]
        else:
            locators = [caching.InTreeCacheLocator, caching.UserWideCacheLocator]
        source = self._function.__code__.co_filename
        folders = [locator(self._function, source).get_cache_path() for locator in locators]
        return [Path(folder) for folder in [self.cache_path, *folders] if folder]

    def _file_name(self, signature: Any, codegen: Any) -> str:
        """Return the name of the file for these argument types, on this CPU and with these versions."""
        versions = (sys.implementation.cache_tag, numba.__version__, llvmlite.__version__)
        setting = (versions, codegen.magic_tuple(), bool(numba.config.BOUNDSCHECK))
        argument_types = getattr(signature, "args", signature)
        name = self._function.__name__.strip("<>")
        return f"{name}-{fingerprint(self._function, argument_types, setting)}.kernel"

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the compiled function for a signature, or None if no folder has a sound copy."""
        with suppress(Exception):
            from numba.core.compiler import CompileResult

            name = self._file_name(signature, context.codegen())
            for folder in self._folders():
                with suppress(Exception):
                    stored = pickle.loads((folder / name).read_bytes())
                    loading = _ForLoading(context)
                    loading.refresh()
                    return CompileResult._rebuild(loading, *stored)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Store a function that was just compiled, unless it holds addresses that only this process has."""
        with suppress(Exception):
            from numba.core.serialize import dumps

            if self.cache_path is None or compiled.library.has_dynamic_globals:
                return
            path = Path(self.cache_path, self._file_name(signature, compiled.codegen))
            draft = path.with_suffix(f".{secrets.token_hex(4)}")
            try:
                draft.write_bytes(dumps(compiled._reduce()))
                os.replace(draft, path)
            finally:
                draft.unlink(missing_ok=True)

    def flush(self) -> None:
        """Do nothing, since a file's name already says whether it is current."""


def attach(dispatcher: Any, function: Callable) -> None:
    """Make Numba's dispatcher for ``function`` keep its compiled forms on disk."""
    dispatcher._cache = KernelCache(function)


def known_options(options: dict[str, object]) -> dict[str, object]:
    """Return those of some undocumented options, which only save time, that this Numba has."""
    try:
        from numba.core.options import DefaultOptions
    except ImportError:
        return {}
    return {name: value for name, value in options.items() if hasattr(DefaultOptions, name)}
