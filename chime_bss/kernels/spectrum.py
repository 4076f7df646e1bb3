"""A spectrum as the kernels hold it, with the projection and covariance that all stages share."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from chime_bss.kernels.compiler import helper, kernel, routine
from chime_bss.kernels.lanes import (
    FRAME_LANES,
    aligned,
    complex_vectors,
    conjugate,
    padded,
    total,
    vectors,
    zero_like,
)

# This many frames of one bin fit in the first-level cache.
_STRETCH = 512


@dataclass(frozen=True)
class Spectrum:
    """A complex (bins, channels, frames) array.

    `planes` is float32 (bins, channels, 2, frames): real and imaginary parts apart, and the frames
    filled up with zeros to a whole number of lanes.
    """

    planes: np.ndarray
    frames: int

    @classmethod
    def of(cls, array: np.ndarray) -> Self:
        return cls.of_channels(array.swapaxes(0, 1), array.shape)

    @classmethod
    def of_channels(cls, arrays: Iterable[np.ndarray], shape: tuple[int, ...]) -> Self:
        """From each channel's (bins, frames)."""
        bins, channels, frames = shape
        planes = aligned(bins, channels, 2, padded(frames), fill=None)
        for array, out in zip(arrays, planes.swapaxes(0, 1), strict=True):
            _expect(array, (bins, frames))
            _split(array.astype(np.complex64, copy=False), out)
        return cls(planes, frames)

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.planes), self.planes.shape[1], self.frames

    def array(self) -> np.ndarray:
        array = np.empty(self.shape, np.complex64)
        array.real, array.imag = self.planes[..., : self.frames].transpose(2, 0, 1, 3)
        return array

    def channel(self, index: int) -> np.ndarray:
        """Complex (bins, frames)."""
        return type(self)(self.planes[:, index : index + 1], self.frames).array()[:, 0]

    def project(self, matrices: np.ndarray) -> Self:
        """Multiply each bin by its own matrix, (bins, rows, channels)."""
        bins, channels, _ = self.shape
        _expect(matrices, (bins, matrices.shape[1], channels))
        out = aligned(*matrices.shape[:2], *self.planes.shape[2:], fill=None)
        held = aligned(channels, 2, FRAME_LANES, fill=None)
        _project(np.array(matrices, np.complex64, order="C"), self.planes, out, held)
        return type(self)(out, self.frames)

    def covariances(self, weights: np.ndarray, frames: slice = slice(None)) -> np.ndarray:
        """Σ_j w x xᴴ over some frames, (bins, classes, channels, channels).

        The weights are (bins or 1, classes, those frames).
        """
        bins, channels, _ = self.shape
        start, stop, _ = frames.indices(self.frames)
        _expect(weights, (bins if len(weights) > 1 else 1, weights.shape[1], stop - start))
        first = start - start % FRAME_LANES
        filled = aligned(*weights.shape[:2], padded(stop) - first)
        filled[..., start - first : stop - first] = weights
        sums = np.zeros((bins, weights.shape[1], channels, channels, 2))
        _covariances(self.planes[..., first : padded(stop)], filled, sums)
        return sums.view(np.complex128)[..., 0]

    @cached_property
    def bin_power(self) -> np.ndarray:
        """The mean of |x|² in each bin."""
        flat = self.planes.reshape(len(self.planes), -1)
        return np.vecdot(flat, flat).astype(float) / (self.planes.shape[1] * self.frames)

    def power(self) -> np.ndarray:
        """|x|², (bins, channels, frames)."""
        return np.einsum("icpj,icpj->icj", self.planes, self.planes)[..., : self.frames]

    def total_power(self, bins: slice) -> np.ndarray:
        """Σ_m |x_m|² in some bins, (bins, frames)."""
        return np.einsum("icpj,icpj->ij", self.planes[bins], self.planes[bins])[:, : self.frames]


def _expect(array: np.ndarray, shape: tuple[int, ...]) -> None:
    if array.shape != shape:
        raise ValueError(f"expected an array of shape {shape}, got {array.shape}")


@kernel("c8[:, :], f4[:, :, :]")
def _split(array: np.ndarray, planes: np.ndarray) -> None:
    bins, frames = array.shape
    # A stretch of frames at a time, because an FFT's output has the bins adjacent.
    for start in range(0, planes.shape[2], _STRETCH):
        for i in range(bins):
            for frame in range(start, min(start + _STRETCH, planes.shape[2])):
                value = array[i, frame] if frame < frames else np.complex64(0)
                planes[i, 0, frame], planes[i, 1, frame] = value.real, value.imag


@kernel("c8[:, :, ::1], f4[:, :, :, ::1], f4[:, :, :, ::1], f4[:, :, ::1]")
def _project(matrices: np.ndarray, planes: np.ndarray, out: np.ndarray, held: np.ndarray) -> None:
    for i in range(len(planes)):
        project_bin(matrices[i], planes[i], out[i], held)


@routine
def project_bin(matrix: np.ndarray, planes: np.ndarray, out: np.ndarray, held: np.ndarray) -> None:
    """out = matrix @ planes for one bin. With the copy in `held`, `out` may be `planes`."""
    rows, channels = matrix.shape
    x, y, copied = complex_vectors(planes), complex_vectors(out), complex_vectors(held)
    for frame in range(0, planes.shape[2], FRAME_LANES):
        for m in range(channels):
            copied[m] = x[m, frame]
        # Two rows share each load.
        for one in range(0, rows, 2):
            other = min(one + 1, rows - 1)
            first = second = zero_like(copied[0])
            for m in range(channels):
                first += matrix[one, m] * copied[m]
                second += matrix[other, m] * copied[m]
            y[one, frame], y[other, frame] = first, second


@kernel("f4[:, :, :, :], f4[:, :, ::1], f8[:, :, :, :, ::1]")
def _covariances(planes: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(planes)):
        add_covariances(planes[i], weights[i % len(weights)], sums[i])


@routine
def add_covariances(planes: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    """Add Σ_j weights[c, j] x[:, j] x[:, j]ᴴ of one bin to sums[c], which is (n, n, 2)."""
    (channels, _, frames), classes = planes.shape, len(weights)
    x, w = complex_vectors(planes), vectors(weights)
    for start in range(0, frames, _STRETCH):
        stop = min(start + _STRETCH, frames)
        for row in range(channels):
            for column in range(row + 1):
                # Two classes share each product.
                for one in range(0, classes, 2):
                    other = min(one + 1, classes - 1)
                    first = second = zero_like(x[0, 0])
                    for frame in range(start, stop, FRAME_LANES):
                        product = x[row, frame] * conjugate(x[column, frame])
                        first += w[one, frame] * product
                        second += w[other, frame] * product
                    add_hermitian(sums[one], row, column, total(first))
                    if other != one:
                        add_hermitian(sums[other], row, column, total(second))


@helper
def add_hermitian(matrix: np.ndarray, row: int, column: int, value: complex) -> None:
    matrix[row, column, 0] += value.real
    if row != column:
        matrix[column, row, 0] += value.real
        matrix[row, column, 1] += value.imag
        matrix[column, row, 1] -= value.imag
