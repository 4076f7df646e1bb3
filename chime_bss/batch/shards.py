"""Splitting a corpus between jobs that do not talk to each other."""

import heapq

from chime_bss.corpus.recording import expected_seconds
from chime_bss.corpus.utterance import Utterance

# Stands for the length of a command's output, which is unknown until it has run.
TYPICAL_SECONDS = 7.0


def weight(utterance: Utterance) -> float:
    seconds = expected_seconds(utterance)
    return TYPICAL_SECONDS if seconds is None else seconds


def take_shard(utterances: list[Utterance], index: int, parts: int) -> list[Utterance]:
    """Part `index`, from 1: the longest utterance goes to the emptiest part, again and again."""
    # Whole milliseconds and names leave no tie for the machine to break.
    order = sorted((-round(weight(each) * 1000) - 1, each.name) for each in utterances)
    loads = [(0, part) for part in range(1, min(parts, len(order)) + 1)]
    mine = set()
    for negative, name in order:
        load, part = loads[0]
        heapq.heapreplace(loads, (load - negative, part))
        if part == index:
            mine.add(name)
    return [utterance for utterance in utterances if utterance.name in mine]
