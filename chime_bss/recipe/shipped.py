"""The recipes that come with the package."""

from pathlib import Path

from chime_bss.errors import RecipeError
from chime_bss.recipe.hints import suggestion

_PACKAGE = Path(__file__).resolve().parents[1]


def shipped_recipes() -> dict[str, Path]:
    """Each name with its file, in order of name."""
    # A wheel carries the folder inside the package; a checkout has it beside the package.
    folder = _PACKAGE / "configs"
    if not folder.is_dir():
        folder = _PACKAGE.parent / "configs"
    return dict(sorted((path.stem, path) for path in folder.glob("*.yaml")))


def shipped_recipe(name: str) -> Path:
    """The file of the recipe with this name, given with or without `.yaml`."""
    recipes, stem = shipped_recipes(), name.removesuffix(".yaml")
    if stem not in recipes:
        raise RecipeError(
            f"there is no recipe {name!r}.{suggestion(Path(stem).name, recipes)} "
            "`chime-bss recipes` lists the shipped ones."
        )
    return recipes[stem]
