"""The time of one iteration: beside the peers, and beside the machine's arithmetic limit."""

import functools
import math
from collections.abc import Iterator

import numpy as np

from scripts import peers
from scripts.benchmark.inputs import Bench
from scripts.benchmark.methods import METHODS, SAME_MODEL, Method
from scripts.benchmark.timing import best_time, per_iteration

STFT = peers.transform(1024, 256)
# (channels, seconds), cheapest first. 3 and 7 channels are sizes that no kernel was tuned on.
SIZES = [(2, 1.5), (3, 3.3), (5, 1.5), (8, 1.5), (2, 60), (8, 7), (7, 11), (5, 60), (8, 60)]


def targets(bench: Bench) -> Iterator[list[str]]:
    """One iteration on 7 s with 513 bins"""
    yield ["Method", "M", "Ours ms", "Peer", "Peer ms", "Speed-up", "Target", "Met"]
    for method in [*METHODS, SAME_MODEL]:
        for channels, target in method.targets.items():
            ours = _ours(method, bench.speech(channels, 7), patience=4)
            theirs, peer = min((peer_time(bench, p, channels, 7), p.name) for p in method.peers)
            yield [
                *(method.name, str(channels), f"{1e3 * ours:.2f}", peer, f"{1e3 * theirs:.0f}"),
                *(f"{theirs / ours:.1f}", f"{target}", "yes" if theirs >= target * ours else "no"),
            ]


def limit(bench: Bench) -> Iterator[list[str]]:
    """The limit: an iteration's arithmetic on 7 s at the float32 matrix-product rate"""
    yield ["Method", "M", "GFLOP", "GFLOP/s", "Limit ms", "Ours ms", "Times the limit"]
    matrix = np.ones((1536, 1536), np.float32)
    rate = 2 * len(matrix) ** 3 / best_time(lambda: matrix @ matrix, repeats=5)
    for method in METHODS:
        for channels in method.targets:
            audio = bench.speech(channels, 7)
            work = method.operations(channels) * STFT.f_pts * audio.shape[1] / STFT.hop
            ours = _ours(method, audio, patience=4)
            yield [
                *(method.name, str(channels), f"{work / 1e9:.3f}", f"{rate / 1e9:.0f}"),
                *(f"{1e3 * work / rate:.2f}", f"{1e3 * ours:.2f}", f"{ours * rate / work:.1f}"),
            ]


def sizes(bench: Bench) -> Iterator[list[str]]:
    """One iteration at other sizes: our ms, and the speed-up where the peers were not too slow"""
    yield ["Method", *(f"M = {channels}, {seconds} s" for channels, seconds in SIZES)]
    for method in METHODS:
        row, peer_rate = [method.name], 0.0
        for channels, seconds in SIZES:
            ours = _ours(method, bench.speech(channels, seconds), patience=0.5)
            cell, size = f"{1e3 * ours:.2f}", channels**2 * seconds
            if peer_rate * size < bench.slowest_peer:
                times = [peer_time(bench, peer, channels, seconds) for peer in method.peers]
                peer_rate = math.fsum(times) / size
                cell += f" ({min(times) / ours:.0f} ×)"
            row.append(cell)
        yield row


@functools.cache
def peer_time(bench: Bench, peer: peers.Peer, channels: int, seconds: float) -> float:
    spectra = STFT.stft(bench.speech(channels, seconds).astype(np.float64))
    peer.run(spectra[:, 100:104], 1, 0)
    return per_iteration(lambda iterations: peer.run(spectra, iterations, 0), patience=4)


def _ours(method: Method, audio: np.ndarray, patience: float) -> float:
    method.run(audio[:, :16000], 1)
    return per_iteration(lambda iterations: method.run(audio, iterations), patience)
