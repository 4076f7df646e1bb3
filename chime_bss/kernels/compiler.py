"""The two decorators that compile kernels.

Compiled code never allocates and checks no bounds: its Python caller owns every array.
"""

import functools
import importlib
import pkgutil
from collections.abc import Callable
from typing import Any

import numba

from chime_bss import kernels
from chime_bss.kernels import cache

# Without numba's runtime, taking a view of an array costs no reference count.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_loaders: list[Callable[[], Any]] = []


def helper(function: Callable[..., Any]) -> Any:
    """A function that only kernels call."""
    return numba.jit(nopython=True, no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def kernel(arguments: str) -> Callable[[Callable[..., Any]], Any]:
    """A function that Python calls, compiled or read from the cache on first use.

    It has one signature. With more, jobs that compile at once could mix up numba's cache index.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        @functools.cache
        def load() -> Any:
            theirs = numba.config.CACHE_DIR
            numba.config.CACHE_DIR = str(cache.folder())
            try:
                return numba.jit(f"({arguments},)", nopython=True, cache=True, **_OPTIONS)(function)
            finally:
                numba.config.CACHE_DIR = theirs

        _loaders.append(load)
        return functools.wraps(function)(lambda *values: load()(*values))

    return decorate


def compile_all() -> None:
    for module in pkgutil.iter_modules(kernels.__path__):
        importlib.import_module(f"{kernels.__name__}.{module.name}")
    for load in _loaders:
        load()
