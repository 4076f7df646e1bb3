"""The errors that users can cause and cure. Their messages stand alone, without a traceback."""

import importlib
from types import ModuleType


class ChimeBssError(Exception):
    """The base of every expected error."""


class RecipeError(ChimeBssError, ValueError):
    """A recipe or an override is wrong."""


class InputError(ChimeBssError, ValueError):
    """Audio, a table or a folder is not what it has to be."""


class BreakdownError(ChimeBssError, ArithmeticError):
    """A method gave no sane result for some audio, even with more regularisation."""


class MissingExtraError(ChimeBssError, ImportError):
    """An optional dependency is not installed."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{error.name} is not installed. In the chime-bss checkout, run: "
            f'pip install ".[{extra}]"'
        ) from error
