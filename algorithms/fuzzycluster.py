from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..errors import Message, Refusal
from ..methods.fcm.settings import MAX_CLUSTERS, MOST_CHOSEN, ClusterSettings, FitSettings, Scaling, Variant
from ..ui.language import tr
from . import parameters as p
from .base import Algorithm

if TYPE_CHECKING:
    import numpy as np

    from ..workflows.fuzzycluster import Clustering
    from ..workflows.fuzzycluster_pixels import Scene
    from .run import Run
    from .sinks import Table


class FuzzyCluster(Algorithm):
    identifier = "fuzzycluster"
    family = "plans"
    packages = ("numpy", "numba")
    title = Message("Cluster (improved fuzzy C-means)")
    keywords = Message("unsupervised classification, segmentation, FCM, k-means, membership, colours")
    summary = Message(
        "Groups an image's pixels into clusters, with no samples.\n\n"
        "Give any raster. You get a cluster map and, if you ask, each pixel's membership of every cluster, the centres "
        "and their areas. The number of clusters is chosen for you unless you set it, and the report shows why.\n\n"
        "The improved variant sees through noise and keeps small classes. The classic one is the textbook method."
    )

    def declare(self) -> list[Any]:
        usual = ClusterSettings()
        count_tip = tr("0 chooses a number up to {most}.", most=MOST_CHOSEN)
        variant_tip = tr("The improved variant adds cluster radii, a neighbourhood term and centre separation.")
        return [
            *p.scene(),
            p.integer("CLUSTERS", tr("Number of clusters (0 chooses)"), count_tip, usual.clusters, 0, MAX_CLUSTERS),
            p.choice("VARIANT", tr("Variant"), variant_tip, [tr("Improved"), tr("Classic")]),
            *p.advanced(*_tuning(usual)),
            *p.limits(),
            *p.seed(),
            *p.scheduler(),
            p.raster_output("OUTPUT", tr("Clusters"), tr("Each pixel's cluster, from 1."), required=True),
            p.raster_output("MEMBERSHIP", tr("Memberships"), tr("A band for each cluster. A pixel's add up to 1.")),
            p.table_output(
                "CENTRES", tr("Centres"), tr("Each cluster's area and its value in every band."), usual=True
            ),
            p.report(),
        ]

    def process(self, run: Run) -> None:
        from ..ui.styles import ramp
        from ..workflows.fuzzycluster import fuzzy_cluster, prepare
        from . import layers

        fitting = FitSettings(
            fuzziness=run.number("FUZZINESS"),
            separation=run.number("SEPARATION"),
            tolerance=run.number("TOLERANCE"),
            max_iterations=run.integer("MAX_ITERATIONS"),
        )
        settings = ClusterSettings(
            clusters=run.integer("CLUSTERS"),
            variant=run.choice("VARIANT", Variant),
            alpha=run.number("ALPHA"),
            scaling=run.choice("SCALING", Scaling),
            fit=fitting,
            seed=run.integer("SEED"),
        )
        scene = prepare(layers.scene(run), settings, run.work.part(0, 0.05))
        start = _read_start(run, scene, settings.clusters) if run.given("START") else None
        paths = run.outputs.required("OUTPUT"), run.outputs.path("MEMBERSHIP")
        with_areas = run.outputs.wanted("CENTRES") or run.outputs.wanted("REPORT")

        result = fuzzy_cluster(scene, settings, start, paths, with_areas, run.work.part(0.05, 0.97))

        run.outputs.style("MEMBERSHIP", ramp(0, 1))
        run.outputs.table("CENTRES", _centres(result))
        if run.outputs.wanted("REPORT"):
            from ..geodata.source import Source
            from ..geodata.stack import open_stack
            from ..geodata.survey import thumbnail
            from ..ui.reports.fuzzycluster import cluster_report

            cluster_map = open_stack([Source(str(paths[0]), scene.pixels.stack.name)], run.work)
            run.report(cluster_report(result, thumbnail(cluster_map, run.work.part(0.97, 0.99))[0]))


def _tuning(usual: ClusterSettings) -> list[Any]:
    tips = {
        "FUZZINESS": tr("Near 1, a pixel belongs to one cluster alone. Higher values share it out more."),
        "ALPHA": tr("The weight of a pixel's neighbours against its own, in the improved variant. 0 ignores them."),
        "SEPARATION": tr("From 0 to 1: how firmly the improved variant keeps a large cluster from drawing others in."),
        "TOLERANCE": tr("Iteration stops once no centre moves by more than this share of the image's spread."),
        "MAX_ITERATIONS": tr("Iteration stops here at the latest."),
        "SCALING": tr("In the improved variant, automatic standardises bands whose values differ over 100-fold."),
        "START": tr("A table like the centres output. Its rows set the clusters' number, order and starting values."),
    }
    scalings = [tr("Automatic"), tr("None"), tr("Standardise each band")]
    return [
        p.number("FUZZINESS", tr("Fuzziness"), tips["FUZZINESS"], usual.fit.fuzziness, 1.01, 5),
        p.number("ALPHA", tr("Neighbourhood weight"), tips["ALPHA"], usual.alpha, 0, 8),
        p.number("SEPARATION", tr("Centre separation"), tips["SEPARATION"], usual.fit.separation, 0, 1),
        p.number("TOLERANCE", tr("Tolerance"), tips["TOLERANCE"], usual.fit.tolerance, 0, 1),
        p.integer("MAX_ITERATIONS", tr("Most iterations"), tips["MAX_ITERATIONS"], usual.fit.max_iterations, 1, 10_000),
        p.choice("SCALING", tr("Band scaling"), tips["SCALING"], scalings),
        p.features("START", tr("Starting centres"), tips["START"], p.TABLE),
    ]


def _read_start(run: Run, scene: Scene, count: int) -> np.ndarray:
    """Columns match the bands by name, or else in order."""
    import numpy as np

    from .tables import column_key, read_table

    sheet = read_table(run, "START", ["cluster"])
    keys = [column_key(name) for name in scene.names]
    if len(set(keys) & set(sheet.headers)) < len(keys):
        keys = [key for key in sheet.headers if key not in ("fid", "cluster", "area_ha")]
        pairs = ", ".join(f"{sheet.headers[key]} → {name}" for key, name in zip(keys, scene.names, strict=False))
        run.work.progress.warn(Message("START's columns go with the bands by their order: {pairs}.", pairs=pairs))
    if len(keys) != len(scene.names):
        raise Refusal(
            "“{table}” needs a column for each band: {bands}. Add those columns, or choose other bands.",
            table=sheet.name,
            bands=", ".join(scene.names),
        )
    rows = sorted(sheet.rows, key=lambda row: row.number("cluster", 0, 1e6))
    start = np.array([[row.number(keys[band], -1e38, 1e38) for band in scene.used] for row in rows])
    if len(np.unique(start, axis=0)) < len(start) or len(start) > MAX_CLUSTERS or count not in (0, len(start)):
        raise Refusal(
            "“{table}” has {count} rows. They must all differ and number {limit} at most, and CLUSTERS must be 0 or "
            "their number.",
            table=sheet.name,
            count=len(start),
            limit=MAX_CLUSTERS,
        )
    return start


def _centres(result: Clustering) -> Table:
    from .sinks import Table

    columns = [("cluster", int), ("area_ha", float), *((name, float) for name in result.scene.names)]
    rows = zip(result.legend.codes, result.hectares, result.centres, strict=True)
    return Table(columns, ([code, area, *centre] for code, area, centre in rows))
