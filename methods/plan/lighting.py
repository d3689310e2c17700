"""Evening out the lamp and the paper's tone, so that a fill has one colour all over the sheet and paper is white."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy import ndimage

from .colours import peaks
from .filters import highest, roughness

_DEGREE = 6
_SAMPLES = 8000
_STIFFNESS = 1e-5  # keeps the field level where no flat patch holds it
_PAPER_SHARE = 0.01
_RIM = 0.03  # of the sheet's side


@dataclass(frozen=True)
class Lighting:
    terms: np.ndarray  # Legendre coefficients of the light's logarithm, by degree down and across
    paper: np.ndarray  # its colour under even light

    def evened(self, picture: np.ndarray, left: int, top: int, width: int, height: int) -> np.ndarray:
        """Of a part that starts at `left` and `top` in a sheet of that width and height."""
        down = _basis(np.arange(picture.shape[1]) + top, height) @ self.terms
        across = _basis(np.arange(picture.shape[2]) + left, width)
        gain = np.exp(-np.einsum("yk,kx->yx", down.astype(np.float32), across.T.astype(np.float32, order="C")))
        result = np.empty_like(picture)
        for channel, paper in enumerate(self.paper):
            plane = picture[channel] * gain
            plane *= np.float32(255 / paper)
            plane += 0.5
            result[channel] = np.minimum(plane, 255, out=plane)
        return result


def flat_pixels(overview: np.ndarray, grain: float = 0) -> np.ndarray:
    """Where an overview shows plain fill or paper, away from edges and lettering."""
    rough = roughness(overview)
    return highest(rough, 1) <= 5 + grain + 2.5 * np.quantile(rough[::3, ::3], 0.4)


def measure_lighting(overview: np.ndarray, flat: np.ndarray) -> Lighting:
    patches = ndimage.label(flat)[0]
    rows, columns = (each[:: max(1, int(flat.sum()) // _SAMPLES)] for each in np.nonzero(flat))
    lighting = Lighting(np.zeros((_DEGREE + 1, _DEGREE + 1)), np.full(3, 255.0))
    if len(rows) < 100:
        return lighting
    colours = overview[:, rows, columns].astype(float)
    design = (_basis(rows, flat.shape[0])[:, :, None] * _basis(columns, flat.shape[1])[:, None]).reshape(len(rows), -1)
    terms = _light_terms(design, colours.mean(0), patches[rows, columns])
    light = (design * terms).sum(1)
    # The best-lit part keeps its colours: where there is no paper, that is the nearest to the truth.
    best = np.quantile(light, 0.9)
    terms[0] -= best
    evened = colours / np.exp(light - best)
    # Relief under the fills also shades them, but no smooth field undoes that, and it scatters their colours more.
    if _scatter(evened) < _scatter(colours):
        colours, lighting = evened, replace(lighting, terms=terms.reshape(_DEGREE + 1, -1))
    inset = np.minimum(
        np.minimum(rows, flat.shape[0] - rows) / flat.shape[0],
        np.minimum(columns, flat.shape[1] - columns) / flat.shape[1],
    )
    return replace(lighting, paper=_paper(colours, inset < _RIM))


def _scatter(colours: np.ndarray) -> float:
    """The entropy of their histogram. It is smoothed, since a fill may lie on the edge between bins."""
    counts = np.histogramdd(colours.T, 48, [(0, 384)] * 3)[0]
    shares = ndimage.gaussian_filter(counts / counts.sum(), 0.7)
    return float(-np.sum(shares * np.log(shares + 1e-12)))


def _basis(places: np.ndarray, size: int) -> np.ndarray:
    return legvander((2 * places + 1) / size - 1, _DEGREE)


def _light_terms(design: np.ndarray, brightness: np.ndarray, patches: np.ndarray) -> np.ndarray:
    """Within one flat patch only the light changes, so each patch gets a level of its own and all share the field."""
    patches = np.unique(patches, return_inverse=True)[1]
    table = np.column_stack([design, np.log(brightness + 1)])
    degrees = np.add.outer(np.arange(_DEGREE + 1), np.arange(_DEGREE + 1)).ravel()
    trust = weights = (brightness / 255) ** 2 + 1e-6
    for _ in range(3):
        means = np.array([np.bincount(patches, weights * column) for column in table.T]) / np.bincount(patches, weights)
        within = table - means.T[patches]
        products = np.einsum("ni,nj->ij", within, within * weights[:, None]) / weights.sum()  # BLAS stalls when busy
        terms = np.linalg.solve(products[:-1, :-1] + np.diag(_STIFFNESS * (1 + degrees**2)), products[:-1, -1])
        misfit = np.abs(within[:, -1] - (within[:, :-1] * terms).sum(1))
        weights = trust / (1 + (misfit / (2 * np.median(misfit) + 1e-4)) ** 2)
    return terms


def _paper(colours: np.ndarray, on_rim: np.ndarray) -> np.ndarray:
    """The lightest common colour that is neutral, or that is only tinted and makes the sheet's margin."""
    found = peaks(colours, np.ones(colours.shape[1]), _PAPER_SHARE * colours.shape[1])
    for peak in sorted(found, key=lambda each: -each.min()):
        near = np.abs(colours - peak[:, None]).max(0) < 10
        tint = 1 - peak.min() / max(peak.max(), 1)
        margin = (near & on_rim).sum() > 0.4 * on_rim.sum()
        if near.any() and peak.max() > 128 and ((tint < 0.06 and peak.max() > 235) or (tint < 0.35 and margin)):
            return np.median(colours[:, near], axis=1)
    return np.full(3, 255.0)
