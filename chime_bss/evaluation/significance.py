"""How far a word error rate can be trusted. The unit is the utterance: errors come in runs."""

from collections.abc import Iterator

import numpy as np

# In batches, which keep a large corpus's draws small in memory.
_BATCHES, _BATCH = 99, 101


def bootstrap_interval(errors: np.ndarray, words: np.ndarray) -> tuple[float, float]:
    """The central 95 % of the error rate, in per cent, over utterances drawn with replacement."""
    rates = [
        100 * errors[draws].sum(axis=1) / np.maximum(words[draws].sum(axis=1), 1)
        for draws in _draws(len(words), len(words))
    ]
    low, high = np.percentile(rates, [2.5, 97.5])
    return float(low), float(high)


def paired_p_value(errors: np.ndarray, other_errors: np.ndarray) -> float:
    """The chance of so large a difference, either way, if the two systems were interchangeable."""
    gaps = errors - other_errors
    swapped = np.array([(2 * draws - 1) @ gaps for draws in _draws(2, len(gaps))])
    return float(1 + np.sum(abs(swapped) >= abs(gaps.sum()))) / (1 + swapped.size)


def _draws(choices: int, utterances: int) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(0)
    return (rng.integers(choices, size=(_BATCH, utterances)) for _ in range(_BATCHES))
