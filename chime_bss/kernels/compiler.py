"""The decorators that compile kernels.

Compiled code never allocates and checks no bounds: its Python caller owns every array.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
from numba.core.sigutils import normalize_signature

from chime_bss.kernels import cache

# Without numba's runtime, taking a view of an array costs no reference count.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def helper(function: Callable[..., Any]) -> Any:
    """A small function that only compiled code calls. It is copied into each caller."""
    return numba.jit(nopython=True, no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """A function whose source goes into its caller, and is not compiled apart.

    Without numba's runtime, only such a function may return a view.
    """
    return numba.jit(nopython=True, inline="always")(function)


def routine(function: Callable[..., Any]) -> Any:
    """A large function that only compiled code calls."""
    return numba.jit(nopython=True, no_cpython_wrapper=True, **_OPTIONS)(function)


def kernel(*arguments: str | type) -> Callable[[Callable[..., Any]], Any]:
    """A function that Python calls, compiled or read from the cache on first use.

    `arguments` are numba's types as text, or named tuples whose fields are `Annotated` with them.
    It has one signature. With more, jobs that compile at once could mix up numba's cache index.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        @functools.cache
        def load() -> Any:
            signature = tuple(kind for argument in arguments for kind in _types(argument))
            theirs = numba.config.CACHE_DIR
            numba.config.CACHE_DIR = str(cache.folder())
            try:
                return numba.jit(signature, nopython=True, cache=True, **_OPTIONS)(function)
            finally:
                numba.config.CACHE_DIR = theirs

        return functools.wraps(function)(lambda *values: load()(*values))

    return decorate


def _types(argument: str | type) -> tuple[Any, ...]:
    if isinstance(argument, str):
        return normalize_signature(f"({argument},)")[0]
    fields = ", ".join(field.__metadata__[0] for field in argument.__annotations__.values())
    return (numba.types.BaseTuple.from_types(_types(fields), argument),)
