"""Word errors between a transcript and a hypothesis."""

import re
import unicodedata

from chime_bss.errors import import_extra

# Such as <NOISE> and [laughter].
_EVENT = re.compile(r"<[^<>]*>|\[[^\[\]]*\]")
_LOOSE_APOSTROPHE = re.compile(r"(?<!\w)'|'(?!\w)")


def normalise(text: str) -> str:
    """Lower case, without events and punctuation. An apostrophe inside a word stays."""
    text = _EVENT.sub(" ", unicodedata.normalize("NFKC", text).casefold().replace("’", "'"))
    text = "".join(" " if c != "'" and unicodedata.category(c)[0] == "P" else c for c in text)
    return " ".join(_LOOSE_APOSTROPHE.sub(" ", text).split())


def count_errors(transcript: str, hypothesis: str) -> tuple[int, int]:
    """Substitutions, deletions and insertions together, and the transcript's number of words."""
    found = import_extra("jiwer", "asr").process_words(normalise(transcript), normalise(hypothesis))
    wrong = found.substitutions + found.deletions
    return wrong + found.insertions, wrong + found.hits
