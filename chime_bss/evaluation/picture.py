"""One picture of what a recipe does to an utterance."""

from typing import TYPE_CHECKING

import numpy as np

from chime_bss.errors import import_extra
from chime_bss.evaluation.markdown import printable
from chime_bss.pipeline.results import Report, Trace

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

RANGE_DB = 65


def draw(trace: Trace, title: str) -> "Figure":
    """The spectrograms before and after, the speech mask, the microphones' health and the cost."""
    figure = import_extra("matplotlib.figure", "plot").Figure((11, 6.5), layout="constrained")
    figure.suptitle(printable(title), parse_math=False)
    left, right = figure.subfigures(1, 2, width_ratios=(2, 1))
    before, after, mask = left.subplots(3, sharex=True, sharey=True)
    health, cost = right.subplots(2)
    enhanced, report = trace.enhanced, trace.enhanced.report
    extent = (0, len(enhanced.audio) / enhanced.rate, 0, enhanced.rate / 2000)
    placing = {"origin": "lower", "aspect": "auto", "extent": extent}

    # One scale for both, so that a darker background means less noise.
    peak = float(trace.before.max()) or 1.0
    for axes, power in ((before, trace.before), (after, trace.after)):
        level = 10 * np.log10(np.maximum(power / peak, 10 ** (-RANGE_DB / 10)))
        image = axes.imshow(level, cmap="magma", vmin=-RANGE_DB, vmax=0, **placing)
    left.colorbar(image, ax=[before, after], label="dB", pad=0.02, aspect=40)
    before.set(title=f"Before: microphone {report.reference}", ylabel="kHz")
    after.set(title="After", ylabel="kHz")

    mask.set(title="Speech mask", xlabel="Seconds", ylabel="kHz")
    if trace.mask is None:
        _leave_empty(mask, "This recipe uses no mask")
    else:
        left.colorbar(mask.imshow(trace.mask, vmin=0, vmax=1, **placing), ax=mask, pad=0.02)
    _draw_health(health, trace.health, report)
    _draw_costs(cost, trace.costs)
    return figure


def _draw_health(axes: "Axes", health: dict[int, dict[str, float]], report: Report) -> None:
    axes.set(title="Microphone health (1 is typical)")
    measures = list(dict.fromkeys(measure for scores in health.values() for measure in scores))
    if not measures:
        _leave_empty(axes, "Not measured")
        return
    places, width = np.arange(len(health)), 0.8 / len(measures)
    for index, measure in enumerate(measures):
        heights = [scores.get(measure, 0) for scores in health.values()]
        axes.bar(places - 0.4 + (index + 0.5) * width, heights, width, label=measure)
    roles = {report.reference: "\nreference"} | dict.fromkeys(report.dropped, "\ndropped")
    axes.set_xticks(places, [f"{channel}{roles.get(channel, '')}" for channel in health])
    axes.margins(y=0.25)
    compact = {"handlelength": 0.8, "handletextpad": 0.3, "columnspacing": 1, "fontsize": "small"}
    axes.legend(loc="upper center", ncols=3, frameon=False, **compact)


def _draw_costs(axes: "Axes", costs: list[float]) -> None:
    axes.set(title="Cost per time-frequency point")
    if not costs:
        _leave_empty(axes, "This method has no cost")
        return
    axes.plot(range(1, len(costs) + 1), costs, marker="." if len(costs) <= 30 else "")
    axes.set(xlabel="Iteration")
    axes.locator_params("x", integer=True)


def _leave_empty(axes: "Axes", reason: str) -> None:
    axes.text(0.5, 0.5, reason, ha="center", va="center", transform=axes.transAxes, color="gray")
    axes.tick_params(left=False, labelleft=False)
