"""How far one picture of the ground lies from another, in pixels. Pictures are grey, with NaN where missing."""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

LEAST_SIDE = 8
# A peak is tried from the first height and believed from the second, in standard deviations of the correlation:
# changed fields and shores raise false ones up to 13. A small patch needs only this share of a perfect peak.
_TRIED, _BELIEVED, _COHERENCE = 6.0, 14.0, 0.35
_CUT_OFF = 0.15  # cycles a pixel; finer detail is aliased or altered by resampling
_CHANCE = 5.5  # over the root of their length: a correlation that unrelated lines do not reach
_CONTINUES = 0.7  # lines on either side of a join correlate at least this much of what neighbouring lines do
_REPEATS = 0.6  # a repeated line differs by less than this share of what neighbouring lines do
_LINE_REACH = 16


class Shift(NamedTuple):
    """Where the second picture shows what the first has at (0, 0)."""

    x: float
    y: float


def phase_correlate(first: np.ndarray, second: np.ndarray) -> Shift | None:
    """None where the two have too little in common."""
    spectrum = _cross_power(first, second)
    if spectrum is None:
        return None
    shape = _even(first.shape)
    surface = fft.irfft2(spectrum, shape)
    peak = np.unravel_index(surface.argmax(), shape)
    if surface[peak] < _TRIED * surface.std():
        return None
    y, x = (int((place + size // 2) % size - size // 2) for place, size in zip(peak, shape, strict=True))
    rest = _fraction(spectrum, shape) if x == y == 0 else refine(*aligned(first, second, x, y))
    return rest and Shift(x + rest.x, y + rest.y)


def refine(first: np.ndarray, second: np.ndarray) -> Shift | None:
    """A shift of less than a pixel."""
    spectrum = _cross_power(first, second)
    return None if spectrum is None else _fraction(spectrum, _even(first.shape))


def aligned(first: np.ndarray, second: np.ndarray, x: int, y: int) -> tuple[np.ndarray, np.ndarray]:
    """The parts that show the same ground under a whole-pixel shift."""
    height, width = first.shape[-2:]
    return (
        first[..., max(0, -y) : height - max(0, y), max(0, -x) : width - max(0, x)],
        second[..., max(0, y) : height - max(0, -y), max(0, x) : width - max(0, -x)],
    )


def join(first: np.ndarray, second: np.ndarray) -> tuple[float, float] | None:
    """For pictures that meet at the last row of the first and the first row of the second: how many rows they have in
    common, and the shift along the join. None where one does not continue the other."""
    last = first[-1]
    likeness, lags = np.array([_line_match(last, line) for line in second]).T
    row = int(likeness.argmax())
    beside, slant = np.mean([_line_match(first[-2], last), _line_match(second[0], second[1])], axis=0)
    chance = _CHANCE / np.sqrt(max(1, np.count_nonzero(~np.isnan(last + second[0]))))
    if likeness[row] < chance or 1 - likeness[row] >= _REPEATS * (1 - beside):
        # An oblique road moves along the join from any row to the next, which is no shift.
        continues = min(beside, likeness[0]) > chance and likeness[0] > _CONTINUES * beside
        return (0, lags[0] - slant) if continues else None
    common = row + 1
    if LEAST_SIDE <= common <= len(first):
        lag = round(lags[row])
        if rest := refine(*aligned(first[-common:], second[:common], lag, 0)):
            return common + rest.y, lag + rest.x
    return common + (_vertex(*likeness[row - 1 : row + 2]) if 0 < row < len(second) - 1 else 0), lags[row]


def _line_match(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """The best correlation of two lines' slopes, and the lag at which it is reached."""
    one, other = (np.nan_to_num(line[2:] - line[:-2]).astype(float) for line in (first, second))
    one, other = (np.sign(slope) * np.sqrt(np.abs(slope)) for slope in (one, other))  # lest one bright edge decide
    reach = min(_LINE_REACH, len(one) // 4)
    one = one[reach:-reach]
    energy = (one @ one) * np.convolve(other**2, np.ones(len(one)), "valid")
    likeness = np.correlate(other, one, "valid") / np.sqrt(np.maximum(energy, np.finfo(float).tiny))
    best = int(likeness.argmax())
    if not 0 < best < 2 * reach:
        return 0.0, 0.0
    return float(likeness[best]), best - reach + _vertex(*likeness[best - 1 : best + 2])


def _vertex(before: float, peak: float, after: float) -> float:
    return (before - after) / (2 * (before - 2 * peak + after) or 1)


def _even(shape: tuple[int, ...]) -> tuple[int, int]:
    """A little smaller, and quick to transform."""
    return shape[0] - shape[0] % LEAST_SIDE, shape[1] - shape[1] % LEAST_SIDE


def _cross_power(first: np.ndarray, second: np.ndarray) -> np.ndarray | None:
    """Whitened, so that neither tone nor contrast matters, and then low-passed."""
    height, width = shape = _even(first.shape)
    pair = np.array([first[:height, :width], second[:height, :width]], np.float32)
    known = ~np.isnan(pair).any(axis=0)
    if not known.size or known.mean() < 0.5:
        return None
    window, _, low_pass = _frame(shape)
    if not known.all():
        window = window * np.maximum(0, 2 * ndimage.uniform_filter(known.astype(np.float32), 15) - 1) * known
        pair[:, ~known] = 0
    pair -= (pair * window).sum(axis=(1, 2), keepdims=True) / max(window.sum(), 1)
    scale = np.abs(pair).max(axis=(1, 2), keepdims=True)
    if not scale.all():
        return None
    one, other = fft.rfft2(pair * (window / scale))
    power = other * one.conj()
    return np.asarray(power * (low_pass / (np.abs(power) + np.float32(1e-12))))


def _fraction(spectrum: np.ndarray, shape: tuple[int, int]) -> Shift | None:
    """Newton's method on the correlation between the pixels, starting from no shift."""
    _, (across, down), low_pass = _frame(shape)
    shift = np.zeros(2)
    for _ in range(3):
        turned = spectrum * np.exp(1j * down * shift[1]).astype(np.complex64)[:, None]
        turned *= np.exp(1j * across * shift[0]).astype(np.complex64)
        columns, rows = turned.sum(axis=0), turned.sum(axis=1)
        mixed = down @ (turned.real * across).sum(axis=1)
        curvature = np.array([[columns.real @ across**2, mixed], [mixed, rows.real @ down**2]])
        if curvature[0, 0] <= 0 or np.linalg.det(curvature) <= 0:
            return None
        shift -= np.clip(np.linalg.solve(curvature, [columns.imag @ across, rows.imag @ down]), -0.6, 0.6)
    needed = min(_BELIEVED * np.sqrt((low_pass**2).sum() / 2), _COHERENCE * low_pass.sum())
    return Shift(*shift.tolist()) if columns.real.sum() >= needed and np.abs(shift).max() <= 1.5 else None


@functools.lru_cache(64)
def _frame(shape: tuple[int, int]) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray], np.ndarray]:
    """For pictures of this shape: the window, the angular frequencies, and the low-pass filter."""
    window = np.outer(*(np.hanning(size + 2)[1:-1] for size in shape)).astype(np.float32)
    across, down = fft.rfftfreq(shape[1]), fft.fftfreq(shape[0])
    low_pass = np.exp(-(across**2 + down[:, None] ** 2) / (2 * _CUT_OFF**2)).astype(np.float32)
    return window, (2 * np.pi * across, 2 * np.pi * down), low_pass
