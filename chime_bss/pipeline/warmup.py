"""Compiling the kernels once, before any worker needs them."""

from collections.abc import Callable

import numpy as np

from chime_bss.kernels import cache
from chime_bss.recipe.rules import BASELINES
from chime_bss.recipe.schema import Cgmm, Mnmf, Recipe


def compile_once(recipe: Recipe, announce: Callable[[str], None]) -> None:
    """Run the method on a second of noise. Once that is done, not even numba is imported."""
    method = recipe.method
    # MNMF has other kernels for more than two sources.
    most = 3 if isinstance(method, Mnmf) and method.sources != 2 else 2
    if method.name in BASELINES or (marker := cache.folder() / f"{method.name}{most}").exists():
        return
    announce(f"Compiling the kernels of {method.name} for this machine; this happens once.")
    from chime_bss.pipeline.api import trace

    for count in range(2, most + 1):
        keys = {} if isinstance(method, Cgmm) else {"sources": count, "iterations": 1}
        brief = Recipe(method=method.model_copy(update=keys), reference="auto", channel_check=False)
        trace(np.random.default_rng(0).normal(size=(count, 16000)), 16000, brief)
    marker.touch()
