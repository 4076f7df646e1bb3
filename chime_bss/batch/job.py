"""What a run is asked to do."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from chime_bss.errors import InputError
from chime_bss.recipe.schema import Recipe


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    input: str | Path | None = None  # None takes the recipe's
    output: str | Path | None = None
    include: Sequence[str] = ()
    shard: tuple[int, int] | None = None  # part K of N, from 1
    force: bool = False

    def input_path(self) -> Path:
        return _locate("input", self.input, self.recipe.input)

    def output_path(self) -> Path:
        return _locate("output", self.output, self.recipe.output)

    def resolved_recipe(self) -> str:
        """The recipe as a file, with every key and with this job's paths."""
        paths = {"input": str(self.input_path()), "output": str(self.output_path())}
        keys = self.recipe.model_dump(mode="json")
        keys |= {key: path.replace("$", "$$") for key, path in paths.items()}
        return yaml.safe_dump(keys, sort_keys=False, default_flow_style=None)


def _locate(key: str, given: str | Path | None, in_recipe: str | None) -> Path:
    def variable(match: re.Match[str]) -> str:
        if not (name := match[1] or match[2]):
            return "$"
        if not os.environ.get(name):
            raise InputError(
                f"no {key.upper()} was given, and {name} is not set for the recipe's {in_recipe}\n"
                f"Add INPUT OUTPUT to the command, or run: export {name}=/path/to/it. "
                "To try it without a corpus: chime-bss demo"
            )
        return os.environ[name]

    if given is None and in_recipe:
        given = os.path.expanduser(re.sub(r"\$\{(\w+)\}|\$(\w+)|\$\$", variable, in_recipe))
    if not given:  # also an empty shell variable, which must not mean the working directory
        raise InputError(
            f"no {key.upper()} was given. Add INPUT OUTPUT to the command, or `{key}:` to the "
            "recipe. To try it without a corpus: chime-bss demo"
        )
    return Path(os.path.abspath(given))
