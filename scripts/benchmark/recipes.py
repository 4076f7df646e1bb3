"""Every recipe, filter and input form, through the library and through the commands."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

import chime_bss
from chime_bss.recipe.shipped import shipped_recipes
from scripts.benchmark.inputs import RATE, SECONDS, Bench
from scripts.benchmark.iterations import peer_time
from scripts.benchmark.methods import FASTMNMF2
from scripts.benchmark.timing import CHIME_BSS, Process, best_time, run_process

# The filters and methods beyond the shipped recipes, each as a recipe and an override.
VARIANTS = [
    ("6ch_cgmm_mvdr", "filter.name=gev"),
    ("6ch_cgmm_mvdr", "filter.name=rank1_wiener"),
    ("6ch_cgmm_mvdr", "filter.floor=0.3"),
    ("6ch_cgmm_mvdr", "reference=auto"),
    ("6ch_cgmm_mvdr", "wpe.taps=5"),
    ("6ch_mnmf_full", "method.name=fastmnmf2"),
    ("6ch_ilrma", "method.name=iva"),
]


def run_enhance(
    bench: Bench,
    corpus: Path,
    config: str,
    *overrides: str,
    jobs: int = 1,
    variables: Mapping[str, str] | None = None,
) -> Process:
    settings = [f"--set={override}" for override in overrides]
    with tempfile.TemporaryDirectory(dir=bench.scratch) as output:
        arguments = ["--config", config, *settings, f"--jobs={jobs}", corpus, output]
        return run_process(*CHIME_BSS, "enhance", *arguments, variables=variables)


def time_library(audio: np.ndarray, config: str, *overrides: str, repeats: int = 2) -> float:
    recipe = chime_bss.load_recipe(config, overrides)
    numbers = None if recipe.channels == "all" else recipe.channels
    call = partial(chime_bss.enhance, rate=RATE, recipe=recipe, channels=numbers)
    call(audio[:, :RATE])
    return best_time(lambda: call(audio), repeats)


def recipes(bench: Bench) -> Iterator[list[str]]:
    """Each recipe and filter on one utterance of 7 s; the command's time includes its start"""
    yield ["Recipe", "Library s", "In fastmnmf2 iterations", "Command s", "Peak MB"]
    shipped = [(name,) for name in shipped_recipes() if not name.startswith("music_")]
    for config, *overrides in [*shipped, *VARIANTS]:
        channels = 2 if config.startswith("2ch") else 5
        seconds = time_library(bench.speech(channels), config, *overrides)
        used = "channels=[1,3]" if channels == 2 else "channels=[1,3,4,5,6]"
        process = run_enhance(bench, bench.tree(1), config, *overrides, used)
        yield [
            " ".join([config, *overrides]),
            f"{seconds:.3f}",
            f"{seconds / peer_time(bench, FASTMNMF2, channels, SECONDS):.2f}",
            *(f"{process.seconds:.2f}", f"{process.megabytes:.0f}"),
        ]


def separate(bench: Bench) -> Iterator[list[str]]:
    """The music recipes on three channels of 7 s"""
    yield ["Recipe", "Library s", "Command s", "Command / library", "Peak MB"]
    audio, mixture, output = bench.speech(3), bench.scratch / "mix.wav", bench.scratch / "sources"
    soundfile.write(mixture, audio.T, RATE, "PCM_16")
    for config in (name for name in shipped_recipes() if name.startswith("music_")):
        chime_bss.separate(audio, RATE, chime_bss.load_recipe(config, ["method.iterations=1"]))
        seconds = best_time(partial(chime_bss.separate, audio, RATE, config))
        process = run_process(*CHIME_BSS, "separate", "--config", config, mixture, output)
        shutil.rmtree(output)
        yield [
            *(config, f"{seconds:.2f}", f"{process.seconds:.2f}"),
            *(f"{process.seconds / seconds:.1f}", f"{process.megabytes:.0f}"),
        ]


def forms(bench: Bench) -> Iterator[list[str]]:
    """Twenty utterances in each input form through 6ch_cgmm_mvdr, where the reading shows"""
    yield ["Input", "Command s", "Against the tree", "Peak MB"]
    runs = {form: run_enhance(bench, path, "6ch_cgmm_mvdr") for form, path in bench.forms(20)}
    tree = next(iter(runs.values()))
    for form, (seconds, megabytes, _) in runs.items():
        yield [form, f"{seconds:.2f}", f"{seconds / tree.seconds:.2f}", f"{megabytes:.0f}"]
