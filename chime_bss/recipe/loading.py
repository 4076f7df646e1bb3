"""Find a recipe, apply overrides to it and check it."""

import os
from collections.abc import Sequence
from pathlib import Path

from chime_bss.recipe.building import build_recipe
from chime_bss.recipe.entries import read_file, read_override
from chime_bss.recipe.rules import check
from chime_bss.recipe.schema import Recipe
from chime_bss.recipe.shipped import shipped_recipe


def load_recipe(config: str | Path, overrides: Sequence[str] = ()) -> Recipe:
    """Read a recipe. Variables in its `input` and `output` stay as written.

    Args:
        config: A file, else the name of a shipped recipe, with or without `.yaml`.
        overrides: Such as "method.iterations=50"; the last one for a key counts. A new `name`
            keeps those keys of its section that the new choice also has.

    Raises:
        RecipeError: It names the file, the line or override, the key and what is valid.
    """
    # Not `isfile`, which would refuse a pipe such as the shell's <(...).
    is_file = os.path.exists(config) and not os.path.isdir(config)
    path = Path(config) if is_file else shipped_recipe(str(config))
    recipe, places = build_recipe(
        read_file(path), [read_override(override, path) for override in overrides]
    )
    check(recipe, lambda key: places.get(key, str(path)))
    return recipe
