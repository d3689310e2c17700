"""How far one picture of the ground lies from another, in pixels. Pictures are grey, with NaN where missing."""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from ...kernel import kernel

LEAST_SIDE = 8
# A peak is tried from the first height and believed from the second, in standard deviations of the correlation:
# changed fields and shores raise false ones up to 15. A small patch needs only this share of a perfect peak.
_TRIED, _BELIEVED, _COHERENCE = 6.0, 16.0, 0.35
_CUT_OFF = 0.15  # cycles a pixel; finer detail is aliased or altered by resampling
_SLIGHT = 0.025  # of a patch; under a larger shift, the two windows would weigh different ground


class Shift(NamedTuple):
    """Where the second picture shows what the first has at (0, 0)."""

    x: float
    y: float


class _Frame(NamedTuple):
    window: np.ndarray
    low_pass: np.ndarray
    perfect: float  # the correlation of a picture with itself
    noise: float  # the standard deviation of that of unrelated pictures


def phase_correlate(first: np.ndarray, second: np.ndarray) -> Shift | None:
    """None where the two have too little in common."""
    spectrum = _cross_power(first, second)
    if spectrum is None:
        return None
    shape = _even(first.shape)
    surface = fft.irfft2(spectrum, shape)
    peak = divmod(int(surface.argmax()), shape[1])
    if surface[peak] * surface.size < 2 * _TRIED * _frame(shape).noise:
        return None
    y, x = (int((place + size // 2) % size - size // 2) for place, size in zip(peak, shape, strict=True))
    if max(abs(x), abs(y)) <= _SLIGHT * min(shape):
        return _fraction(spectrum, shape, x, y)
    rest = refine(*aligned(first, second, x, y))
    return rest and Shift(x + rest.x, y + rest.y)


def refine(first: np.ndarray, second: np.ndarray) -> Shift | None:
    """A shift of less than a pixel."""
    spectrum = _cross_power(first, second)
    return None if spectrum is None else _fraction(spectrum, _even(first.shape), 0, 0)


def aligned(first: np.ndarray, second: np.ndarray, x: int, y: int) -> tuple[np.ndarray, np.ndarray]:
    """The parts that show the same ground under a whole-pixel shift."""
    height, width = first.shape[-2:]
    return (
        first[..., max(0, -y) : height - max(0, y), max(0, -x) : width - max(0, x)],
        second[..., max(0, y) : height - max(0, -y), max(0, x) : width - max(0, -x)],
    )


def _even(shape: tuple[int, ...]) -> tuple[int, int]:
    """A little smaller, and quick to transform."""
    return shape[0] - shape[0] % LEAST_SIDE, shape[1] - shape[1] % LEAST_SIDE


@functools.lru_cache(64)
def _frame(shape: tuple[int, int]) -> _Frame:
    window = np.outer(*(np.hanning(size + 2)[1:-1] for size in shape)).astype(np.float32)
    across, down = fft.rfftfreq(shape[1]), fft.fftfreq(shape[0])
    low_pass = np.exp(-(across**2 + down[:, None] ** 2) / (2 * _CUT_OFF**2)).astype(np.float32)
    return _Frame(window, low_pass, float(low_pass.sum()), float(np.sqrt((low_pass**2).sum() / 2)))


def _cross_power(first: np.ndarray, second: np.ndarray) -> np.ndarray | None:
    """Whitened, so that neither tone nor contrast matters, and then low-passed."""
    height, width = shape = _even(first.shape)
    if not height * width:
        return None
    pair, frame = np.array([first[:height, :width], second[:height, :width]], np.float32), _frame(shape)
    if not _taper(pair, frame.window):
        known = ~np.isnan(pair).any(axis=0)
        if known.mean() < 0.5:
            return None
        # The edge of the data lies alike in both, and would match itself.
        fading = np.maximum(0, 2 * ndimage.uniform_filter(known.astype(np.float32), 15) - 1) * known
        pair[:, ~known] = 0
        _taper(pair, frame.window * fading)
    return _whitened(fft.rfft2(pair), frame.low_pass)


def _fraction(spectrum: np.ndarray, shape: tuple[int, int], x: int, y: int) -> Shift | None:
    frame = _frame(shape)
    height, *shift = _climb(spectrum, float(x), float(y))
    believed = height >= min(_BELIEVED * frame.noise, _COHERENCE * frame.perfect)
    return Shift(*shift) if believed and max(abs(shift[0] - x), abs(shift[1] - y)) <= 1.5 else None


@kernel(fastmath=True)
def _taper(pair: np.ndarray, window: np.ndarray) -> bool:
    """Take away the mean and apply the window. Does nothing, and says so, if a pixel is missing."""
    pixels, weights = pair.reshape(2, -1), window.reshape(-1)
    first, second, total = 0.0, 0.0, 0.0
    for i in range(len(weights)):
        first += pixels[0, i] * weights[i]
        second += pixels[1, i] * weights[i]
        total += weights[i]
    if np.isnan(first + second):
        return False
    first_mean, second_mean = np.float32(first / total), np.float32(second / total)
    for i in range(len(weights)):
        pixels[0, i] = (pixels[0, i] - first_mean) * weights[i]
        pixels[1, i] = (pixels[1, i] - second_mean) * weights[i]
    return True


@kernel(fastmath=True)
def _whitened(spectra: np.ndarray, low_pass: np.ndarray) -> np.ndarray:
    power = np.empty(low_pass.shape, np.complex64)
    for y in range(len(power)):
        for x in range(power.shape[1]):
            product = np.complex128(spectra[1, y, x]) * np.complex128(spectra[0, y, x]).conjugate()
            gain = low_pass[y, x] / np.sqrt(product.real**2 + product.imag**2 + 1e-60)
            power[y, x] = complex(product.real * gain, product.imag * gain)
    return power


@kernel(fastmath=True)
def _climb(spectrum: np.ndarray, x: float, y: float) -> tuple[float, float, float]:
    """Newton's method on the correlation between the pixels. Returns the peak's height and its place."""
    rows, columns = spectrum.shape
    pitch, turns, height = np.pi / (columns - 1), np.empty(columns, np.complex128), 0.0
    for _ in range(3):
        for column in range(columns):
            turns[column] = complex(np.cos(pitch * column * x), np.sin(pitch * column * x))
        height = slope_x = slope_y = bend_xx = bend_xy = bend_yy = 0.0
        for row in range(rows):
            down = 2 * np.pi * (row if 2 * row < rows else row - rows) / rows
            plain = once = twice = 0j
            for column in range(columns):
                term, across = spectrum[row, column] * turns[column], pitch * column
                plain += term
                once += complex(term.real * across, term.imag * across)
                twice += complex(term.real * across * across, term.imag * across * across)
            turn = complex(np.cos(down * y), np.sin(down * y))
            plain, once, twice = plain * turn, once * turn, twice * turn
            height += plain.real
            slope_x, slope_y = slope_x + once.imag, slope_y + down * plain.imag
            bend_xx, bend_xy, bend_yy = bend_xx + twice.real, bend_xy + down * once.real, bend_yy + down**2 * plain.real
        determinant = bend_xx * bend_yy - bend_xy**2
        if not (bend_xx > 0 and determinant > 0):
            return 0.0, x, y
        x -= min(0.6, max(-0.6, (bend_yy * slope_x - bend_xy * slope_y) / determinant))
        y -= min(0.6, max(-0.6, (bend_xx * slope_y - bend_xy * slope_x) / determinant))
    return height, x, y
