"""What ILRMA and IVA share: the start, microphones beyond the sources, and projection back."""

from collections.abc import Callable
from typing import Any

import numpy as np

from chime_bss.errors import InputError
from chime_bss.kernels.algebra import eigh
from chime_bss.kernels.basis import Basis
from chime_bss.stages.clustering import cluster
from chime_bss.stages.covariance import mean_covariance
from chime_bss.stages.methods.iteration import Model, fit
from chime_bss.stages.scene import Scene, Separation


def demix(
    scene: Scene,
    make_model: Callable[[Basis], Model],
    level_bins: bool,
    sources: int,
    reduction: str,
    clustering: dict[str, Any],
    iterations: int,
    tolerance: float,
) -> Separation:
    spectrum, microphone = scene.spectrum, scene.microphone
    channels = spectrum.shape[1]
    if sources > channels:
        raise InputError(
            f"ILRMA and IVA cannot separate more sources ({sources}) than there are working "
            f"channels ({channels}); lower method.sources, or use mnmf or fastmnmf2"
        )
    if sources < channels and reduction == "pca":
        components = eigh(mean_covariance(spectrum))[1][..., :sources]
        spectrum = spectrum.project(components.conj().swapaxes(1, 2))
        microphone = components[:, scene.reference]

    start = scene.find_start(scene, spectrum)
    assert start.mixing is not None
    basis = Basis.of(spectrum, (np.linalg.inv(start.mixing), start.mixing), level_bins=level_bins)
    done = fit(make_model(basis), scene, iterations, tolerance)

    outputs = spectrum.shape[1]
    images = basis.outputs.project(basis.heard_at(microphone)[:, None] * np.eye(outputs))
    groups = [
        list(range(start.speech_outputs)),
        *([m] for m in range(start.speech_outputs, outputs)),
    ]
    if reduction == "pca":
        return Separation(images, done, groups)
    groups = cluster(
        images.power(), groups, sources, clustering["max_lag"], clustering["normalise"]
    )
    pick = clustering["pick"]
    return Separation(images, done, groups, None if pick == "blind" else pick - 1)
