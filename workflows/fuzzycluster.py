"""Cluster a scene with fuzzy C-means, and map the clusters."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ..errors import Message
from ..geodata.blocks import Work
from ..geodata.grid import Window
from ..geodata.ground import Ground
from ..geodata.legend import Legend
from ..geodata.stack import Stack
from ..geodata.writer import Layout, write_blocks
from ..methods.fcm.choice import Choice, choose, start_for
from ..methods.fcm.clusters import Clusters, gaps
from ..methods.fcm.fitting import fit
from ..methods.fcm.neighbourhood import Neighbourhood, Noise
from ..methods.fcm.points import Points
from ..methods.fcm.settings import MOST_CHOSEN, ClusterSettings, FitSettings, Scaling, Variant
from ..methods.fcm.start import thumbnail
from ..progress import Progress
from .fuzzycluster_pixels import Pixels, Scene, gather_points, open_scene, scene_noise

_UNSETTLED = 1e-3  # of the spread; a centre that moves less changes hardly a pixel
_COLLAPSED = 1e-4  # of the variance


@dataclass(frozen=True)
class Clustering:
    scene: Scene
    sample: Points  # weighted by area
    colours: int  # how many distinct ones the fit iterated over
    clusters: Clusters
    choice: Choice | None  # where the count was chosen
    legend: Legend
    pixels: np.ndarray  # by cluster; these two are empty unless asked for
    hectares: np.ndarray  # NaN where the scene has no CRS

    @property
    def centres(self) -> np.ndarray:
        return self.scene.stored(self.clusters.centres)


def prepare(stack: Stack, settings: ClusterSettings, work: Work) -> Scene:
    as_they_are = settings.variant is Variant.CLASSIC and settings.scaling is Scaling.AUTOMATIC
    return open_scene(stack, Scaling.NONE if as_they_are else settings.scaling, work)


def fuzzy_cluster(
    scene: Scene,
    settings: ClusterSettings,
    start: np.ndarray | None,
    paths: tuple[Path, Path | None],
    with_areas: bool,
    work: Work,
) -> Clustering:
    """`start` is in the bands' own units, for the bands in use. `paths` are the cluster map's and the memberships'."""
    improved = settings.variant is Variant.IMPROVED
    noise = scene_noise(scene, work.part(0, 0.02))
    if improved and settings.alpha > 0:
        scene = _with_neighbourhood(scene, settings.alpha, noise, work.progress)
    near = scene.pixels.neighbourhood
    sample, points = gather_points(scene, settings.seed, work.part(0.02, 0.4))
    points = points.distinct(near.steps if near else None)

    fitting, choice = settings.fit if improved else settings.fit.classic(), None
    if start is None:
        left = near or noise
        variance = float(left.variances.sum()) if left else None
        start, choice = _start(scene, points, settings, fitting, variance, work.progress.part(0.4, 0.5))
    elif scene.pixels.gains is not None:
        start = start * scene.pixels.gains
    clusters = fit(points, start, fitting, work.threads, work.progress.part(0.5, 0.6))
    _name_faults(clusters, points, work.progress)

    legend = _legend(scene, clusters)
    totals = _write_maps(scene.pixels, clusters, legend, paths, with_areas, work.part(0.6, 1))
    counts = totals.get("pixels", np.empty(0))
    hectares = totals.get("m2", counts * np.nan) / 1e4
    return Clustering(scene, sample, len(points), clusters, choice, legend, counts, hectares)


def _with_neighbourhood(scene: Scene, alpha: float, noise: Noise | None, progress: Progress) -> Scene:
    if noise is None:
        progress.note(Message("Adjacent pixels are no more alike than distant ones, so neighbours get no say."))
        return scene
    return replace(scene, pixels=replace(scene.pixels, neighbourhood=Neighbourhood(alpha, noise)))


def _start(
    scene: Scene,
    points: Points,
    settings: ClusterSettings,
    fitting: FitSettings,
    noise: float | None,
    progress: Progress,
) -> tuple[np.ndarray, Choice | None]:
    """Centres that fit the thumbnail, from dark to bright."""
    small = thumbnail(points, max(settings.clusters, MOST_CHOSEN), settings.seed, progress.part(0, 0.2))
    grain, progress = _grain(scene), progress.part(0.2, 1)
    if settings.clusters:
        start, choice = start_for(small, settings.clusters, fitting, noise, grain, progress), None
    else:
        choice = choose(small, MOST_CHOSEN, FitSettings(), noise, progress, grain)
        start = fit(small.points, choice.clusters.centres, fitting, progress=progress).centres
        progress.note(Message("Clusters chosen: {count}.", count=len(start)))
    if len(start) < settings.clusters:
        progress.warn(
            Message(
                "CLUSTERS is {asked}, but “{name}” has only {count} distinct colours, so there are {count} clusters.",
                asked=settings.clusters,
                name=scene.pixels.stack.name,
                count=len(start),
            )
        )
    return start[np.argsort(start.sum(axis=1), kind="stable")], choice


def _grain(scene: Scene) -> float:
    """The step between stored values, in the clustering's units."""
    steps = [np.diff(np.unique(band[:20_000])) for band in scene.glance.values]
    return float(np.median([step.min() for step in steps if len(step)] or [0]))


def _name_faults(clusters: Clusters, points: Points, progress: Progress) -> None:
    if not clusters.converged and clusters.moves[-1] > _UNSETTLED:
        progress.warn(
            Message(
                "After {count} iterations, a centre still moved by {move:.1g} of the image's spread. Raise "
                "MAX_ITERATIONS if that matters.",
                count=len(clusters.moves),
                move=clusters.moves[-1],
            )
        )
    if gaps(clusters.centres).min() < _COLLAPSED * min(points.variance, np.median(gaps(clusters.centres))):
        progress.warn(Message("Some centres have run together. Ask for fewer clusters, or lower FUZZINESS."))


def _legend(scene: Scene, clusters: Clusters) -> Legend:
    """A picture's clusters keep their own colours."""
    codes = range(1, len(clusters) + 1)
    legend, bands = Legend.of(codes, map(str, codes)), scene.pixels.stack.bands
    picture = [(band.role, band.dtype) for band in bands] == [(role, np.uint8) for role in ("Red", "Green", "Blue")]
    if not picture and scene.pixels.palette is None:
        return legend
    colours = np.rint(scene.stored(clusters.centres)[:, scene.used]).clip(0, 255).astype(int).tolist()
    return replace(legend, colours=tuple(map(tuple, colours)))


def _write_maps(
    pixels: Pixels, clusters: Clusters, legend: Legend, paths: tuple[Path, Path | None], with_areas: bool, work: Work
) -> dict[str, np.ndarray]:
    grid, (cluster_path, membership_path) = pixels.stack.grid, paths
    outputs = {"clusters": (cluster_path, Layout.of_classes("cluster", legend))}
    if membership_path:
        outputs["memberships"] = membership_path, Layout([f"cluster {code}" for code in legend.codes])
    ground = Ground.of(grid) if with_areas else None
    job = partial(_map_block, pixels, clusters, bool(membership_path), with_areas, ground)
    return write_blocks(job, pixels.windows(len(clusters) if membership_path else 0), grid, outputs, work)


def _map_block(
    pixels: Pixels, clusters: Clusters, memberships: bool, counted: bool, ground: Ground | None, window: Window
) -> dict[str, np.ndarray]:
    values = pixels.read(window)[0].reshape(pixels.bands, -1)
    found, missing = clusters.assign(values, memberships=memberships), np.isnan(values[0])
    codes = found.labels.astype(np.uint8) + np.uint8(1)
    codes[missing] = 0
    arrays: dict[str, np.ndarray] = {"clusters": codes}
    if memberships:
        np.copyto(found.memberships, np.nan, where=missing)
        arrays["memberships"] = found.memberships
    if counted:
        arrays["pixels"] = np.bincount(codes, minlength=len(clusters) + 1)[1:]
    if ground:
        arrays["m2"] = np.bincount(codes, ground.areas(window).ravel(), len(clusters) + 1)[1:]
    return arrays
