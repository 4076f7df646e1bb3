"""Words that steer a user to a valid choice."""

import difflib
from collections.abc import Iterable


def either(choices: Iterable[object]) -> str:
    """The choices as in "a, b or c"."""
    *others, last = map(str, choices)
    return f"{', '.join(others)} or {last}" if others else last


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A question to append that names the nearest choice; empty when none is near."""
    nearest = difflib.get_close_matches(word.lower(), list(choices), n=1, cutoff=0.5)
    return f" Did you mean {nearest[0]}?" if nearest else ""
