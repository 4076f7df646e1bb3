"""Blind multi-microphone speech enhancement for speech recognition corpora."""

import importlib
from typing import TYPE_CHECKING, Any

from chime_bss.errors import (
    BreakdownError,
    ChimeBssError,
    InputError,
    MissingExtraError,
    RecipeError,
)

if TYPE_CHECKING:
    from chime_bss.pipeline.api import enhance, separate
    from chime_bss.pipeline.results import Enhanced, Report, Separated
    from chime_bss.recipe.loading import load_recipe
    from chime_bss.recipe.schema import Recipe

__all__ = [
    "BreakdownError",
    "ChimeBssError",
    "Enhanced",
    "InputError",
    "MissingExtraError",
    "Recipe",
    "RecipeError",
    "Report",
    "Separated",
    "enhance",
    "load_recipe",
    "separate",
]

# Imported on first use, so that `chime-bss --help` does not wait for numba.
_HOMES = {
    "enhance": "pipeline.api",
    "separate": "pipeline.api",
    "Enhanced": "pipeline.results",
    "Report": "pipeline.results",
    "Separated": "pipeline.results",
    "load_recipe": "recipe.loading",
    "Recipe": "recipe.schema",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
