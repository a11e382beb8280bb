"""A mining run: bring a store up to date with its archive. Spark starts only if a stage has work to do."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from glocal.archive.entries import Listing
from glocal.archive.listing import list_archive
from glocal.errors import UsageError
from glocal.graph.current import verdicts_applied
from glocal.mining.changes import apply_listing, entries_to_fingerprint
from glocal.mining.resume import resume
from glocal.mining.summary import Summary, count_videos, describe_changes
from glocal.mining.work import Work
from glocal.progress import Progress, counted
from glocal.settings import Settings, load_settings
from glocal.store.files import StoreFiles
from glocal.store.manifest import STAGES, Snapshot, Stage
from glocal.store.reader import Store
from glocal.store.writer import StoreWriter, is_vacant, open_writer

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

# Up to about 200 hours of video, starting and warming the JVM is much of its work.
SMALL_ARCHIVE_BYTES = 100 << 30
SMALL_STORE_KEYFRAMES = 600_000

GetSpark = Callable[[], "SparkSession"]


@dataclass(frozen=True, kw_only=True)
class Request:
    """What a run is asked to do. Whatever is None stays as the store has it."""

    store: str
    archive: str | None = None  # None: finish what is left to do, without looking at the archive
    profile: str | None = None
    config: Path | None = None
    settings: Settings | None = None  # instead of a profile and a file
    within_video: bool | None = None
    where: Sequence[str] | None = None
    prune: bool = False
    reextract: bool = False
    until: Stage = "graph"
    master: str | None = None


def mine(request: Request, progress: Progress | None = None, spark: "SparkSession | None" = None) -> Summary:
    progress = progress or Progress()
    summary = Summary(started_at=datetime.now(UTC), stage_seconds=progress.seconds)
    with ExitStack() as stack:
        writer, settings, where, listing = _open(request, stack)
        previous = Store(writer.files, writer.manifest.results) if writer.manifest.results else None
        work = resume(writer, settings, listing.root if listing else "", reextract=request.reextract, say=progress.say)
        work.snapshot.where = where
        get_spark = cache(lambda: _start_spark(request, work, listing, spark, stack, progress))
        try:
            if listing:
                _extract(get_spark, work, listing, request.prune, progress)
            run_stages(get_spark, work, progress, request.until)
            summary.outcome = "paused" if work.backlog.stage else "finished"
            describe_changes(summary, work, previous)
            _conclude(work, summary)
        except BaseException as error:
            summary.outcome, summary.error = "failed", str(error) or "interrupted"
            with suppress(OSError):
                writer.free_space()
                summary.write(writer.files)
            raise
        if summary.outcome == "finished" and get_spark.cache_info().currsize:
            from glocal.spark.steps import index_step

            index_step(get_spark(), work, progress)
    return summary


def run_stages(get_spark: GetSpark, work: Work, progress: Progress, until: Stage = "graph") -> None:
    """Work off the backlog that follows extraction."""
    work.write_videos()
    if work.backlog.to_extract:
        raise UsageError(f"{counted(len(work.backlog.to_extract), 'file')} still to extract: name the archive too")
    if work.backlog.to_link:
        _mention_outgrown_plan(work, progress)
    work.backlog.to_graph = work.backlog.to_graph or not verdicts_applied(work.files, work.snapshot.tables)
    while (stage := work.backlog.stage) and STAGES.index(stage) <= STAGES.index(until):
        spark = get_spark()
        from glocal.spark.steps import STEPS

        STEPS[stage](spark, work, progress)


def _mention_outgrown_plan(work: Work, progress: Progress) -> None:
    _, hours = count_videos(list(work.rows.values()))
    if hours > (planned := work.settings.link.planned_hours):
        progress.say(
            f"The archive's {hours:,.6g} hours exceed link.planned_hours ({planned:,.6g}), so chance seeds take more "
            "of the time. Accuracy is the same. Raising the setting links everything again, once."
        )


def _open(request: Request, stack: ExitStack) -> tuple[StoreWriter, Settings, list[str], Listing | None]:
    """Lock the store and list the archive. A new store is made only once the arguments have proved good."""
    settings = _settings(request, None)
    writer = kept = None
    if request.archive is None or not is_vacant(StoreFiles.at(request.store)):
        named = request.settings or request.profile or request.config
        writer = stack.enter_context(open_writer(request.store, settings.run if named else None))
        kept = writer.manifest.latest
        settings = _settings(request, kept)
    where = list(request.where) if request.where is not None else kept.where if kept else []
    if request.archive is None:
        if not writer or not kept:
            raise UsageError(f"nothing has been extracted into {request.store}: name the archive too")
        if where != kept.where or request.prune:
            raise UsageError("to filter or to prune, name the archive too")
        return writer, settings, where, None
    try:
        listing = list_archive(request.archive, request.store, where)
    except UsageError as error:
        if where and request.where is None:
            raise UsageError(f"{error} (the store's filter is {' '.join(where)}; --no-filter lifts it)") from error
        raise
    writer = writer or stack.enter_context(open_writer(request.store, settings.run, create=True))
    return writer, settings, where, listing


def _settings(request: Request, kept: Snapshot | None) -> Settings:
    if request.settings and (request.profile or request.config):
        raise UsageError("give either settings, or a profile and a config file")
    link = {} if request.within_video is None else {"within_video": request.within_video}
    whole = request.settings or (kept.settings if kept else None)
    return load_settings(request.profile, request.config, whole, link=link)


def _start_spark(
    request: Request,
    work: Work,
    listing: Listing | None,
    given: "SparkSession | None",
    stack: ExitStack,
    progress: Progress,
) -> "SparkSession":
    from glocal.spark.session import prepare_session, spark_session

    if given:
        return prepare_session(given, work.settings.run)
    size = sum(entry.size for entry in listing.entries) if listing else 0
    keyframes = sum(row["keyframes"] or 0 for row in work.rows.values())
    small = size < SMALL_ARCHIVE_BYTES and keyframes < SMALL_STORE_KEYFRAMES
    return stack.enter_context(spark_session(work.settings.run, request.master, small=small, say=progress.say))


def _extract(get_spark: GetSpark, work: Work, listing: Listing, prune: bool, progress: Progress) -> None:
    if work.snapshot.root != listing.root:
        progress.say(f"The archive is now {listing.root}; it was {work.snapshot.root}.")
    fingerprints = {}
    if entries := entries_to_fingerprint(work, listing):
        from glocal.spark.extract import fingerprint

        spark = get_spark()
        with progress.stage("compare", f"{counted(len(entries), 'file')} that may have moved") as advance:
            fingerprints = fingerprint(spark, work, listing.root, entries, advance)
    apply_listing(work, listing, fingerprints, prune=prune)
    if work.backlog.to_extract:
        from glocal.spark.extract import extract

        spark = get_spark()
        with progress.stage("extract", counted(len(work.backlog.to_extract), "file")) as advance:
            extract(spark, work, listing, advance)


def _conclude(work: Work, summary: Summary) -> None:
    name = summary.write(work.files)
    if summary.outcome == "finished":
        work.writer.publish(work.snapshot, name)
    else:
        work.save()
