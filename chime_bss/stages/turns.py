"""Find where talkers take turns, from where their sound comes from."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from chime_bss.stages.directions import Directions
from chime_bss.stages.frames import band, frame_size, frame_spectra, standardise

_HERTZ = (80, 3000)
_MOST_CHANNELS = 6  # the work grows with their square
_FRAME_SECONDS = 0.064
_CELL_FRAMES = 2
_SEED_CELLS = (4, 8)
_SWITCH_CELLS = 2  # a change of talker must be worth the evidence of this many typical cells
_LONG_TURN_CELLS = 16  # a longer turn is no surer
_SURE_REST_CELLS = 24
_MOST_STILL_HEARD = 0.6
# The score that a second talker needs, by the number of cells: short audio is mostly one utterance.
_BAR_CELLS, _BAR_SCORES = (100, 160), (21.7, 20.3)


class Turn(NamedTuple):
    start: int  # in samples
    stop: int
    talker: int  # 0 for who is heard most, then 1, 2, ...


def find_turns(audio: np.ndarray, rate: int) -> list[Turn]:
    """Turns that cover (channels, samples), pauses included; a single one for a single talker."""
    channels, samples = audio.shape
    size = frame_size(_FRAME_SECONDS, rate)
    cell = _CELL_FRAMES * size
    cells = samples // cell
    if channels < 2 or cells <= max(_SEED_CELLS):
        return [Turn(0, samples, 0)]
    rows = np.linspace(0, channels - 1, min(channels, _MOST_CHANNELS)).round().astype(int)
    spectra = frame_spectra(standardise(audio[rows, : cells * cell]), size, size)
    spectra = np.ascontiguousarray(spectra[..., band(_HERTZ, size, rate)].transpose(2, 0, 1))
    spectra = spectra.reshape(-1, len(rows), cells, _CELL_FRAMES)
    directions = Directions(spectra)
    talkers = _label(spectra, directions)
    ranks = (-np.bincount(talkers, directions.loudness)).argsort(kind="stable").argsort()
    return [
        Turn(start * cell, stop * cell if stop < cells else samples, int(ranks[talkers[start]]))
        for start, stop in _runs(talkers)
    ]


def _label(spectra: np.ndarray, directions: Directions) -> np.ndarray:
    """A talker for each cell: split the cells in two, then each side again."""
    talkers = np.zeros(spectra.shape[2], int)
    bar = np.interp(len(talkers), _BAR_CELLS, _BAR_SCORES)
    other = next((g for g in _candidates(directions) if _score(directions, g) > bar), None)
    if other is not None:
        for side, is_new in (~other, False), (other, True):
            talkers[side] = talkers.max() + is_new
            if side.sum() > max(_SEED_CELLS):
                part = spectra.compress(side, axis=2)
                talkers[side] += _label(part, Directions(part))
    return talkers


def _candidates(directions: Directions) -> Iterator[np.ndarray]:
    """Groups of cells that may be a second talker's, grown from the oddest stretches."""
    cells = np.arange(len(directions.activity))
    oddness = np.concatenate([directions.oddness(length) for length in _SEED_CELLS])
    starts = np.concatenate([cells[: 1 - length] for length in _SEED_CELLS])
    stops = np.concatenate([cells[length - 1 :] + 1 for length in _SEED_CELLS])
    for _ in range(4 + len(cells) // 256):
        best = oddness.argmax()
        if oddness[best] <= 0:
            return
        oddness[(starts < stops[best]) & (stops > starts[best])] = 0
        group = _grow(directions, (cells >= starts[best]) & (cells < stops[best]))
        if group is not None:
            yield min(group, ~group, key=lambda side: directions.loudness @ side)


def _grow(directions: Directions, group: np.ndarray) -> np.ndarray | None:
    """Give each cell to the side that it is more like, until that settles or one side is gone."""
    for _ in range(4):
        evidence = directions.affinity(group) - directions.affinity(~group)
        typical = min(abs(evidence[side].mean()) for side in (group, ~group))
        before, group = group, _decode(evidence, _SWITCH_CELLS * float(typical))
        if min(group.sum(), (~group).sum()) < 2:
            return None
        if np.array_equal(before, group):
            break
    return group


def _decode(evidence: np.ndarray, cost: float) -> np.ndarray:
    """Viterbi's path through two states, with `evidence` for True and a `cost` for each change."""
    lead, leads = 0.0, []
    for value in evidence.tolist():
        lead = value + (cost if lead > cost else -cost if lead < -cost else lead)
        leads.append(lead)
    path = [leads.pop() > 0]
    for lead in reversed(leads):
        path.append(lead > 0 if abs(lead) > cost else path[-1])
    return np.array(path[::-1])


def _score(directions: Directions, group: np.ndarray) -> float:
    """How much the best stretch of a group is like another talker's turn, on a scale of decibels.

    The weights are rounded from a logistic fit to simulated rooms with one talker and with more.
    """
    # A talker who has only swayed, or who speaks on through a noise, is still heard.
    main = directions.affinity(~group)
    still_heard = max(main[group].mean(), 0) / max(main[~group].mean(), 1e-9)
    if still_heard > _MOST_STILL_HEARD:
        return -np.inf
    novelty = np.zeros(len(group))
    novelty[group] = directions.novelty(group)
    start, stop = max(_runs(group), key=lambda run: np.sqrt(novelty[slice(*run)]).sum())
    evidence = np.log1p(np.sort(novelty[start:stop])[-_LONG_TURN_CELLS:]).sum() + 0.1
    # Sharp directions and much sound give some novelty even where there is one talker.
    expected = (directions.focus(~group) * directions.activity[group].mean()) ** 0.75
    # Against a short rest, anything is new.
    trust = min((~group).sum() / _SURE_REST_CELLS, 1) ** 1.5
    # What an end of the audio cuts off has had less time to show itself.
    cut_off = start == 0 or stop == len(group)
    return float(10 * np.log10(trust * evidence / expected) - 12 * still_heard + 1.5 * cut_off)


def _runs(labels: np.ndarray) -> list[tuple[int, int]]:
    """The (start, stop) of each stretch of equal labels."""
    return list(pairwise([0, *(np.flatnonzero(np.diff(labels)) + 1).tolist(), len(labels)]))
