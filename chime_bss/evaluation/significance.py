"""How far a word error rate can be trusted. The unit is the utterance: errors come in runs."""

import numpy as np

DRAWS = 9999


def bootstrap_interval(errors: np.ndarray, words: np.ndarray) -> tuple[float, float]:
    """The central 95 % of the error rate, in per cent, over utterances drawn with replacement."""
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(words), size=len(words)) for _ in range(DRAWS))
    rates = [100 * errors[draw].sum() / max(words[draw].sum(), 1) for draw in draws]
    low, high = np.percentile(rates, [2.5, 97.5])
    return float(low), float(high)


def paired_p_value(errors: np.ndarray, other_errors: np.ndarray) -> float:
    """The chance of so large a difference, either way, if the two systems were interchangeable."""
    rng = np.random.default_rng(0)
    gaps = errors - other_errors
    swapped = np.array([rng.choice([-1, 1], len(gaps)) @ gaps for _ in range(DRAWS)])
    return float(1 + np.sum(abs(swapped) >= abs(gaps.sum()))) / (1 + DRAWS)
