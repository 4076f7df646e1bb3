"""The rules that tie a recipe's keys to one another."""

from collections.abc import Callable, Iterator

from chime_bss import limits
from chime_bss.errors import RecipeError
from chime_bss.recipe.hints import either
from chime_bss.recipe.schema import Recipe

# A method that is not listed starts from nothing, and takes only the default.
INITIALIZERS = {
    "mnmf": ("identity", "full_rank", "rank1", "division", "direct_path"),
    "fastmnmf2": ("identity", "full_rank", "direct_path"),
    "ilrma": ("identity", "steering", "inflated"),
    "iva": ("identity", "steering", "inflated"),
}
# These have no model of the speech to filter with or to choose a reference by.
BASELINES = ("noisy", "delay_sum")


def check(recipe: Recipe, place: Callable[[str], str] = lambda key: "recipe") -> None:
    """Raise a RecipeError for the first broken rule; `place` says where a dotted key was set."""
    for key, problem in _problems(recipe):
        raise RecipeError(f"{place(key)}: {key} {problem}.")


def _problems(recipe: Recipe) -> Iterator[tuple[str, str]]:
    stft, blocks, method = recipe.stft, recipe.blocks, recipe.method.name
    if 2 * stft.hop > stft.size:
        yield "stft.hop", f"must be at most half of stft.size, {stft.size // 2}, not {stft.hop}"
    if blocks.overlap > (most := blocks.seconds / 4):
        yield (
            "blocks.overlap",
            f"must be at most a quarter of blocks.seconds, {most:g}, not {blocks.overlap:g}",
        )

    if recipe.channels != "all":
        count = len(recipe.channels)
        if not 1 <= count <= limits.MAX_CHANNELS:
            yield "channels", f"must list from 1 to at most {limits.MAX_CHANNELS}, not {count}"
        for channel in recipe.channels:
            if recipe.channels.count(channel) > 1:
                yield "channels", f"lists {channel} more than once"

    fitting = INITIALIZERS.get(method, (Recipe.model_fields["initializer"].default.name,))
    if recipe.initializer.name not in fitting:
        yield (
            "initializer.name",
            f"must be {either(fitting)} for method {method}, not {recipe.initializer.name}",
        )

    if method in BASELINES:
        for key in ("filter", "wpe"):
            if getattr(recipe, key) != Recipe.model_fields[key].default:
                yield key, f"does not apply to method {method}. Leave it out"
        if recipe.reference == "auto":
            yield "reference", f"must be a channel's number for method {method}, not auto"
