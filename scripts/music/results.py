"""The experiment's table and plot.

A system's curve is (3, checkpoints, seeds): the SDR improvements, the iterations and the seconds.
"""

from pathlib import Path

import numpy as np

from chime_bss.errors import import_extra
from chime_bss.evaluation import markdown

_HEADER = ["System", "Seeds", "Iterations", "SDR improvement dB", "Deviation", "Worst", "Best"]


def table(curves: dict[str, np.ndarray]) -> str:
    """Each system at its last checkpoint."""
    rows = []
    for system, curve in curves.items():
        gains, iterations, seconds = curve[:, -1]
        reached = " to ".join(
            f"{count:.0f}" for count in sorted({min(iterations), max(iterations)})
        )
        values = (gains.mean(), gains.std(), gains.min(), gains.max(), seconds.mean())
        rows.append([system, str(len(gains)), reached, *(f"{value:.2f}" for value in values)])
    return markdown.table([*_HEADER, "CPU seconds"], rows)


def draw(curves: dict[str, np.ndarray], path: Path) -> None:
    figure = import_extra("matplotlib.figure", "benchmark").Figure((8, 4), layout="constrained")
    axes = figure.subplots()
    last = max(iterations.max() for _, iterations, _ in curves.values())
    for place, (system, (gains, iterations, _)) in enumerate(curves.items()):
        axes.errorbar(
            # Side by side, or the bars would hide each other.
            iterations.mean(axis=1) + 0.006 * last * (place - (len(curves) - 1) / 2),
            gains.mean(axis=1),
            gains.std(axis=1),
            fmt="o-" if len(gains) > 1 else "s",
            markersize=4,
            elinewidth=0.8,
            label=f"{system} ({gains.shape[1]})",
        )
    axes.set(xlabel="Iteration", ylabel="SDR improvement (dB), mean and deviation", xlim=0)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", title="System (seeds)", frameon=False)
    figure.savefig(path)
