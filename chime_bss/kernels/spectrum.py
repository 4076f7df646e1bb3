"""A spectrum as the kernels hold it, with the projection and covariance that all stages share."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from chime_bss.kernels.compiler import helper, kernel
from chime_bss.kernels.lanes import (
    FRAME_LANES,
    Vectors,
    aligned,
    complex_vectors,
    conjugate,
    padded,
    squared,
    total,
    vectors,
    zero_like,
)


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
        bins, channels, frames = array.shape
        planes = aligned(bins, channels, 2, padded(frames), fill=None)
        _split(array.astype(np.complex64, copy=False), planes)
        return cls(planes, frames)

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.planes), self.planes.shape[1], self.frames

    def array(self) -> np.ndarray:
        array = np.empty(self.shape, np.complex64)
        array.real, array.imag = self.planes[..., : self.frames].transpose(2, 0, 1, 3)
        return array

    def pad(self, array: np.ndarray) -> np.ndarray:
        """A float32 array over the frames, filled up with zeros like the spectrum."""
        if array.shape[-1] == self.planes.shape[-1]:
            return np.ascontiguousarray(array, np.float32)
        result = aligned(*array.shape[:-1], self.planes.shape[-1])
        result[..., : self.frames] = array
        return result

    def project(self, matrices: np.ndarray, *, in_place: bool = False) -> Self:
        """Multiply each bin by its own matrix, (bins, rows, channels)."""
        bins, channels, _ = self.shape
        rows = channels if in_place else matrices.shape[1]
        _expect(matrices, (bins, rows, channels))
        out = self.planes if in_place else aligned(bins, rows, *self.planes.shape[2:], fill=None)
        scratch = aligned(channels, 2, FRAME_LANES, fill=None)
        _project(np.ascontiguousarray(matrices, np.complex64), self.planes, out, scratch)
        return type(self)(out, self.frames)

    def covariances(self, weights: np.ndarray) -> np.ndarray:
        """Σ_j w x xᴴ, (bins, classes, channels, channels), for weights (bins or 1, classes, frames)."""
        bins, channels, _ = self.shape
        weights = self.pad(weights)
        _expect(weights[0], (weights.shape[1], self.planes.shape[-1]))
        sums = np.zeros((bins, weights.shape[1], channels, channels), np.complex128)
        _covariances(self.planes, np.broadcast_to(weights, (bins, *weights.shape[1:])), sums)
        return sums

    def power(self, weights: np.ndarray | None = None) -> np.ndarray:
        """Σ_m w_cm |x_m|², (bins, classes, frames), for weights (bins, classes, channels).

        Without weights, each channel's own power.
        """
        bins, channels, _ = self.shape
        if weights is None:
            return np.einsum("icpj,icpj->icj", self.planes, self.planes)[..., : self.frames]
        _expect(weights, (bins, weights.shape[1], channels))
        out = aligned(bins, weights.shape[1], self.planes.shape[-1], fill=None)
        _weigh_power(self.planes, np.ascontiguousarray(weights, np.float32), out)
        return out[..., : self.frames]

    def frame_power(self) -> np.ndarray:
        """Σ_i |x|², (channels, frames)."""
        sums = aligned(self.planes.shape[1], self.planes.shape[-1])
        _add_frame_power(self.planes, sums)
        return sums[:, : self.frames]


def _expect(array: np.ndarray, shape: tuple[int, ...]) -> None:
    if array.shape != shape:
        raise ValueError(f"expected an array of shape {shape}, got {array.shape}")


@kernel("c8[:, :, :], f4[:, :, :, ::1]")
def _split(array: np.ndarray, planes: np.ndarray) -> None:
    bins, channels, frames = array.shape
    for channel in range(channels):
        # A few frames at a time, because an FFT's output has the bins adjacent.
        for start in range(0, planes.shape[3], FRAME_LANES):
            for i in range(bins):
                for frame in range(start, start + FRAME_LANES):
                    value = array[i, channel, frame] if frame < frames else np.complex64(0)
                    planes[i, channel, 0, frame] = value.real
                    planes[i, channel, 1, frame] = value.imag


@kernel("c8[:, :, ::1], f4[:, :, :, ::1], f4[:, :, :, ::1], f4[:, :, ::1]")
def _project(
    matrices: np.ndarray, planes: np.ndarray, out: np.ndarray, scratch: np.ndarray
) -> None:
    bins, rows, channels = matrices.shape
    x, y, held = complex_vectors(planes), complex_vectors(out), complex_vectors(scratch)
    for i in range(bins):
        for frame in range(0, planes.shape[3], FRAME_LANES):
            for m in range(channels):
                held[m] = x[i, m, frame]
            for row in range(rows):
                value = matrices[i, row, 0] * held[0]
                for m in range(1, channels):
                    value += matrices[i, row, m] * held[m]
                y[i, row, frame] = value


@helper
def add_covariances(x: Vectors, weights: Vectors, frames: int, sums: np.ndarray) -> None:
    """Add Σ_j weights[c, j] x[:, j] x[:, j]ᴴ of one bin to sums[c]."""
    classes, channels, _ = sums.shape
    for row in range(channels):
        for column in range(row + 1):
            # Two classes share each product.
            for one in range(0, classes, 2):
                other = min(one + 1, classes - 1)
                first = second = zero_like(x[0, 0])
                for frame in range(0, frames, FRAME_LANES):
                    product = x[row, frame] * conjugate(x[column, frame])
                    first += weights[one, frame] * product
                    second += weights[other, frame] * product
                add_hermitian(sums[one], row, column, total(first))
                if other != one:
                    add_hermitian(sums[other], row, column, total(second))


@helper
def add_hermitian(matrix: np.ndarray, row: int, column: int, value: complex) -> None:
    if row == column:
        matrix[row, row] += value.real
    else:
        matrix[row, column] += value
        matrix[column, row] += value.conjugate()


@kernel("f4[:, :, :, ::1], Array(f4, 3, 'A', readonly=True), c16[:, :, :, ::1]")
def _covariances(planes: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(planes)):
        add_covariances(complex_vectors(planes[i]), vectors(weights[i]), planes.shape[3], sums[i])


@kernel("f4[:, :, :, ::1], f4[:, :, ::1], f4[:, :, ::1]")
def _weigh_power(planes: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    bins, classes, channels = weights.shape
    x, sums = complex_vectors(planes), vectors(out)
    for i in range(bins):
        for c in range(classes):
            for frame in range(0, planes.shape[3], FRAME_LANES):
                value = weights[i, c, 0] * squared(x[i, 0, frame])
                for m in range(1, channels):
                    value += weights[i, c, m] * squared(x[i, m, frame])
                sums[i, c, frame] = value


@kernel("f4[:, :, :, ::1], f4[:, ::1]")
def _add_frame_power(planes: np.ndarray, out: np.ndarray) -> None:
    x, sums = complex_vectors(planes), vectors(out)
    for i in range(len(planes)):
        for m in range(len(out)):
            for frame in range(0, planes.shape[3], FRAME_LANES):
                sums[m, frame] += squared(x[i, m, frame])
