"""How the name of a per-channel file or table entry says which microphone it is."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from chime_bss.corpus.wording import count, some
from chime_bss.errors import InputError, RecipeError

CHIME = ".CH{channel}"


class Pattern:
    """The part of a name that marks the channel, such as `.CH{channel}`.

    `?` is any one character and case is ignored. The mark ends the name or stands before `_` or
    `-`. What is left when it is cut out names the utterance.
    """

    def __init__(self, text: str | None = None) -> None:
        self.explicit = text is not None
        self.text = CHIME if text is None else text
        parts = self.text.split("{channel}")
        if len(parts) != 2 or re.search(r"[{}*/]|\.(wav|flac)$", "".join(parts), re.IGNORECASE):
            raise RecipeError(
                f"pattern: {text!r} is not a channel mark. Give only the part of the name that "
                "holds the number, without the extension, such as '_ch{channel}'."
            )
        before, after = (".".join(map(re.escape, part.split("?"))) for part in parts)
        self._expression = re.compile(
            rf"(.*){before}(?<![0-9])([0-9]{{1,4}}){after}([_-].*)?", re.IGNORECASE | re.DOTALL
        )

    def split(self, name: str) -> tuple[str, int] | None:
        """The utterance and the number as written, or None for a name without the mark."""
        match = self._expression.fullmatch(name)
        if not match or not (match[1] or match[3]):
            return None
        return match[1] + (match[3] or ""), int(match[2])

    def gather(self, names: Iterable[tuple[str, str]]) -> dict[str, dict[int, str]]:
        """From (name, item) pairs to {utterance: {microphone: item}}, less the unmarked."""
        found: dict[str, dict[int, str]] = defaultdict(dict)
        for name, item in names:
            if parts := self.split(name):
                utterance, number = parts
                if (other := found[utterance].setdefault(number, item)) != item:
                    raise InputError(
                        f"{other} and {item} are both channel {number} of one utterance. "
                        "Remove or rename one."
                    )
        # CHiME's CH0 is the headset. Elsewhere a 0 means that the names count from 0.
        headset = self.text.lower() == CHIME.lower()
        shift = int(not headset and any(0 in items for items in found.values()))
        return {
            utterance: {number + shift: items[number] for number in sorted(items) if number + shift}
            for utterance, items in found.items()
        }


def only_headset(names: Sequence[str]) -> list[str]:
    """The warning, if any, for the utterances that `Pattern.gather` left with no microphone."""
    warning = f"skipped {count(len(names), 'utterance')} with only CH0, the headset: {some(names)}"
    return [warning] if names else []
