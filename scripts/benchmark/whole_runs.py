"""The targets for whole commands: throughput, growth, start-up and memory."""

import sys
from collections.abc import Iterator
from statistics import fmean

import numpy as np

from chime_bss.corpus.audio import write_pcm
from scripts.benchmark.inputs import RATE, SECONDS, Bench
from scripts.benchmark.iterations import peer_time
from scripts.benchmark.methods import FASTMNMF2
from scripts.benchmark.recipes import run_enhance, time_library
from scripts.benchmark.timing import CHIME_BSS, run_process

HEADER = ["What", "Measured", "Against", "Figure", "Target", "Met"]
MAIN = "6ch_mnmf_div"
RECOMMENDED = MAIN, "6ch_best"
FEW, MANY = 4, 40
# What `evaluate` replaces.
_PLAIN_LOOP = """
import pathlib, sys, fast_bss_eval, pystoi, soundfile
for path in pathlib.Path(sys.argv[1]).rglob("*.wav"):
    clean, rate = soundfile.read(sys.argv[2] / path.relative_to(sys.argv[1]))
    audio, _ = soundfile.read(path)
    fast_bss_eval.numpy.sdr(clean[None], audio[None]), pystoi.stoi(clean, audio, rate, True)
"""
_PEER_MEMORY = """
import sys, numpy, pyroomacoustics, scipy.signal, soundfile
audio = numpy.array([soundfile.read(path)[0] for path in sys.argv[1:]])
spectra = scipy.signal.stft(audio, nperseg=1024, noverlap=768)[2].T.copy()
pyroomacoustics.bss.fastmnmf2(spectra, n_src=2, n_iter=1, n_components=15)
"""


def throughput(bench: Bench) -> Iterator[list[str]]:
    """Whole runs of `enhance`"""
    yield HEADER
    iteration = peer_time(bench, FASTMNMF2, 5, SECONDS)
    for config in RECOMMENDED:
        few, many = (run_enhance(bench, bench.tree(n), config).seconds for n in (FEW, MANY))
        each = (many - few) / (MANY - FEW)
        yield _ratio(f"{config}: an utterance, against a fastmnmf2 iteration", each, iteration, 3)
        yield _ratio(f"{config}: {MANY} utterances, against {FEW}", many, few, 11)
        audio = bench.speech(5, 60)
        short = fmean(time_library(part, config) for part in np.split(audio, 10, axis=1))
        long = time_library(audio, config)
        yield _ratio(f"{config}: 60 s, against a tenth of it, in the library", long, short, 11)
    corpus = bench.corpus or bench.tree(80)
    one, two = (run_enhance(bench, corpus, MAIN, jobs=jobs).seconds for jobs in (1, 2))
    yield _ratio(f"{MAIN}: --jobs 1, against --jobs 2", one, two, 1.8, at_least=True)


def startup(bench: Bench) -> Iterator[list[str]]:
    """Start-up, and compilation into an empty cache with two workers"""
    yield HEADER

    def quickest(*command: str, expected: int = 0) -> float:
        return min(run_process(*command, expected=expected).seconds for _ in range(5))

    imports = quickest(sys.executable, "-c", "import click, numpy, pydantic")
    helping = quickest(*CHIME_BSS, "--help")
    yield _ratio("--help, against importing click, pydantic and NumPy", helping, imports, 2)
    wrong = quickest(*CHIME_BSS, "enhance", "--config", MAIN, "--set", "metod.bases=1", expected=2)
    yield _ratio("A recipe error, against the same", wrong, imports, 2)

    empty = {"NUMBA_CACHE_DIR": str(bench.scratch / "kernels")}
    first, second = (
        run_enhance(bench, bench.tree(FEW), MAIN, jobs=2, variables=empty) for _ in range(2)
    )
    extra, times = (
        first.seconds - second.seconds,
        (first.messages + second.messages).count("Compil"),
    )
    measured = f"{first.seconds:.1f} s", f"{second.seconds:.1f} s"
    yield [
        "Compilation: first run less second",
        *measured,
        f"{extra:.1f} s",
        "≤ 60 s",
        _met(extra <= 60),
    ]
    yield ["Announcements in both runs", "", "", str(times), "1", _met(times == 1)]


def memory(bench: Bench) -> Iterator[list[str]]:
    """Peak memory of `enhance --jobs 1`, against pyroomacoustics' fastmnmf2 on the same audio"""
    yield HEADER
    for seconds in (1.5, SECONDS, 15, 60):
        tree = bench.tree(1, seconds)
        files = sorted(tree.glob("*/*.CH[13456].wav"))
        theirs = run_process(sys.executable, "-c", _PEER_MEMORY, *files).megabytes
        for config in RECOMMENDED:
            ours = run_enhance(bench, tree, config).megabytes
            target = ["≤ 500 MB", _met(ours <= 500)] if seconds == 15 else ["", ""]
            sizes = f"{ours:.0f} MB", f"{theirs:.0f} MB", f"{ours / theirs:.2f} ×"
            yield [f"{config}: {seconds} s", *sizes, *target]


def evaluate(bench: Bench) -> Iterator[list[str]]:
    """`evaluate --clean` on 80 utterances, against a plain loop over fast_bss_eval and pystoi"""
    yield [*HEADER[:4], "Peak MB"]
    folders = [bench.scratch / "scored", bench.scratch / "clean"]
    for folder, row in zip(folders, bench.speech(2), strict=True):
        folder.mkdir()
        for index in range(80):
            write_pcm(folder / f"u{index}.wav", [row], RATE)
    plain = run_process(
        sys.executable, "-c", _PLAIN_LOOP, *folders, variables={"OMP_NUM_THREADS": "1"}
    )
    for jobs in ("--jobs=1", "--jobs=2"):
        ours = run_process(*CHIME_BSS, "evaluate", folders[0], "--clean", folders[1], jobs)
        times = (
            f"{ours.seconds:.2f} s",
            f"{plain.seconds:.2f} s",
            f"{ours.seconds / plain.seconds:.2f} ×",
        )
        yield [jobs, *times, f"{ours.megabytes:.0f}"]


def _ratio(
    what: str, time: float, other: float, target: float, at_least: bool = False
) -> list[str]:
    ratio = time / other
    bound, met = ("≥", ratio >= target) if at_least else ("≤", ratio <= target)
    return [
        what,
        f"{time:.3f} s",
        f"{other:.3f} s",
        f"{ratio:.2f} ×",
        f"{bound} {target} ×",
        _met(met),
    ]


def _met(met: bool) -> str:
    return "yes" if met else "no"
