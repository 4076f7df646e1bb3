"""The loop that fits a model, and its stopping rule."""

import math
from typing import Protocol

from chime_bss.stages.scene import Scene

# The cost takes about a third of an iteration to compute.
_CHECK_EVERY = 10


class Model(Protocol):
    def step(self) -> None: ...

    def cost(self) -> float: ...


def fit(model: Model, scene: Scene, iterations: int, tolerance: float) -> int:
    """Iterate until the cost per point falls by less than `tolerance` a step; return the steps."""
    points = math.prod(scene.spectrum.shape)

    def cost() -> float:
        return model.cost() / points

    previous = math.inf
    for done in range(1, iterations + 1):
        model.step()
        scene.watch(done, iterations, cost)
        if tolerance and done % _CHECK_EVERY == 0:
            current = cost()
            if previous - current < tolerance * _CHECK_EVERY:
                return done
            previous = current
    return iterations
