"""Enhance the example corpus, and measure the gain with the base dependencies alone."""

from pathlib import Path

import numpy as np

from chime_bss.batch.job import Job
from chime_bss.batch.report import Summary
from chime_bss.batch.run import Progress, Say, enhance_corpus
from chime_bss.corpus.audio import read_audio
from chime_bss.corpus.files import cannot_write
from chime_bss.errors import InputError
from chime_bss.example.corpus import REFERENCE, load_examples, unpack
from chime_bss.recipe.loading import load_recipe
from chime_bss.recipe.shipped import shipped_recipe

RECIPE = "6ch_best"


def enhance_examples(folder: Path, say: Say, progress: Progress) -> Summary:
    try:
        unpack(folder)
    except OSError as error:
        raise InputError(cannot_write(folder, error)) from error
    job = Job(load_recipe(shipped_recipe(RECIPE)), folder / "noisy", folder / "enhanced")
    try:
        # Starting workers would take longer than the work.
        return enhance_corpus(job, jobs=1, say=say, progress=progress)
    except InputError as error:
        # The cure on its second line is an option of `enhance`.
        problem = str(error).partition("\n")[0]
        raise InputError(f"{problem}\nName another folder for the demo.") from error


def measure_snr(folder: Path) -> dict[str, tuple[float, float]]:
    """For each utterance the SNR in dB at the reference microphone, and after enhancement."""
    return {
        name: (
            _snr(clean, noisy[REFERENCE - 1]),
            _snr(clean, read_audio(folder / "enhanced" / f"{name}.wav")[0][0]),
        )
        for name, noisy, clean, _ in load_examples()
    }


def _snr(clean: np.ndarray, audio: np.ndarray) -> float:
    """Distortion of the speech counts as noise too."""
    return float(10 * np.log10(np.sum(clean**2) / np.sum((audio - clean) ** 2)))
