"""The link, assemble and graph stages as steps of a run. Each does what the backlog asks of it, and saves."""

from pyspark.sql import SparkSession

from glocal.join.passes import count_passes
from glocal.mining.work import Work
from glocal.progress import Progress, counted
from glocal.search.listing import read_listing
from glocal.spark.assemble import assemble
from glocal.spark.graph import build_graph
from glocal.spark.index import refresh_index
from glocal.spark.link import link_pass
from glocal.spark.upkeep import drop_stale_rows, drop_void_links, merge_small_files
from glocal.spark.watch import watched
from glocal.store.manifest import Passes


def link_step(spark: SparkSession, work: Work, progress: Progress) -> None:
    backlog = work.backlog
    if backlog.passes:  # an earlier run's, which stay good whatever has come or gone since
        _run_passes(spark, work, backlog.passes, progress)
    if backlog.withdrawn or backlog.to_relink:
        with progress.stage("unlink", "links of videos that changed or went") as advance:
            watched(spark, "unlink", lambda: drop_void_links(spark, work), advance)
    serials = sorted(work.serials().intersection(backlog.to_link))
    count = count_passes(work.store.videos, serials, work.settings) if serials else 0
    backlog.to_link, backlog.passes = [], Passes(serials=serials, count=count) if count else None
    work.save()
    if backlog.passes:
        _run_passes(spark, work, backlog.passes, progress)


def _run_passes(spark: SparkSession, work: Work, passes: Passes, progress: Progress) -> None:
    videos, signatures, first = work.store.videos, work.table("signatures"), passes.done
    serials = sorted(work.serials().intersection(passes.serials))
    with progress.stage(
        "link", f"{counted(len(serials), 'video')}, {counted(passes.count - first, 'pass')}"
    ) as advance:
        while serials and passes.done < passes.count:
            names = watched(
                spark,
                "link",
                lambda: link_pass(
                    spark, work.files, videos, signatures, serials, work.settings, passes.done, passes.count
                ),
                lambda share: advance((passes.done - first + share) / (passes.count - first)),
            )
            work.table("new_keyframe_links").extend(names)
            passes.done += 1
            work.save()
    work.backlog.passes = None
    work.backlog.to_assemble = sorted({*work.backlog.to_assemble, *serials})
    work.save()


def assemble_step(spark: SparkSession, work: Work, progress: Progress) -> None:
    serials, names = sorted(work.serials().intersection(work.backlog.to_assemble)), work.table("new_keyframe_links")
    if serials and names:
        with progress.stage("assemble") as advance:
            videos = work.store.videos
            made = watched(
                spark,
                "assemble",
                lambda: assemble(spark, work.files, videos, names, serials, work.settings),
                lambda share: advance(max(2 * share - 1, 0)),  # its first half, the shuffle, takes no time
            )
        for table, new_names in made.items():
            work.table(table).extend(new_names)
    work.table("keyframe_links").extend(work.snapshot.tables.pop("new_keyframe_links"))
    work.backlog.to_assemble, work.backlog.to_graph = [], True
    work.save()
    if work.backlog.to_compact:
        with progress.stage("compact") as advance:
            watched(spark, "compact", lambda: drop_stale_rows(spark, work), advance)
    watched(spark, "compact", lambda: merge_small_files(spark, work))
    work.save()


def graph_step(spark: SparkSession, work: Work, progress: Progress) -> None:
    with progress.stage("graph"):
        videos, tables = work.store.videos, work.snapshot.tables
        tables |= watched(spark, "graph", lambda: build_graph(spark, work.files, videos, tables, work.settings))
    work.backlog.to_graph = False
    work.save()


def index_step(spark: SparkSession, work: Work, progress: Progress) -> None:
    """Only a store that has an index keeps one. The results are already published, and do not depend on it."""
    if read_listing(work.files):
        with progress.stage("index") as advance:
            watched(spark, "index", lambda: refresh_index(spark, work.store), advance)


STEPS = {"link": link_step, "assemble": assemble_step, "graph": graph_step}
