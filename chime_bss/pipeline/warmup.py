"""Compiling the kernels once, before any worker needs them."""

from collections.abc import Callable

from chime_bss.kernels import cache
from chime_bss.recipe.schema import Noisy, Recipe


def compile_once(recipe: Recipe, announce: Callable[[str], None]) -> None:
    """Returns at once, without importing numba, when the kernels are cached."""
    if isinstance(recipe.method, Noisy) or (marker := cache.folder() / "complete").exists():
        return
    announce("Compiling the kernels for this machine; this happens once.")
    from chime_bss.kernels.compiler import compile_all

    compile_all()
    marker.touch()
