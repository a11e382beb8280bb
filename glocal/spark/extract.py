"""The extract stage: a task per video, batch of clips or chunk of a recording. Videos are saved as they finish."""

import time
from collections.abc import Callable, Sequence

from pyspark import AccumulatorParam
from pyspark.sql import SparkSession

from glocal import footage
from glocal.archive.entries import Entry, Listing
from glocal.errors import GlocalError
from glocal.extraction.merge import Finished, Merger
from glocal.extraction.plan import Job, Task, plan_tasks
from glocal.extraction.results import Outcome
from glocal.extraction.task import Context, run_task
from glocal.mining.changes import with_extraction
from glocal.mining.resume import check_extractor
from glocal.mining.work import Work
from glocal.progress import Advance
from glocal.spark.reach import check_reach
from glocal.spark.watch import watched

MAX_SAVING_SHARE = 0.02  # of the stage's time: a save rewrites the list of videos, so a long list is saved less often

Report = tuple[int, Outcome]  # a task's number in its round, and what it did


class _Reports(AccumulatorParam[list[Report]]):
    """Spark adds a task's share to an accumulator when the task ends, long before the job returns its results."""

    def zero(self, value: list[Report]) -> list[Report]:
        return []

    def addInPlace(self, value1: list[Report], value2: list[Report]) -> list[Report]:
        value1.extend(value2)
        return value1


def fingerprint(
    spark: SparkSession, work: Work, root: str, entries: Sequence[Entry], advance: Advance
) -> dict[str, str]:
    """The fingerprint of each file that could be read, by path."""
    found: dict[str, str] = {}

    def keep(finished: Sequence[Finished]) -> None:
        found.update({row["path"]: row["fingerprint"] for one in finished for row in one.rows if row["state"] == "ok"})

    _run_jobs(spark, _context(work, root), [Job(entry.path, entry.size, None) for entry in entries], keep, advance)
    return found


def extract(spark: SparkSession, work: Work, listing: Listing, advance: Advance) -> None:
    check_extractor(work.snapshot)
    sizes = {entry.path: entry.size for entry in listing.entries}
    waiting = {work.rows[video]["path"]: video for video in work.backlog.to_extract}
    jobs = [Job(path, sizes[path], work.new_serial()) for path in waiting]
    work.save()
    next_save = 0.0

    def keep(finished: Sequence[Finished]) -> None:
        nonlocal next_save
        for one in finished:
            for table, names in one.files.items():
                work.table(table).extend(names)
            for row in one.rows:
                video = waiting.pop(row["path"])
                work.rows[video] = with_extraction(work.rows[video], row)
        work.backlog.to_extract = list(waiting.values())
        if finished and (started := time.monotonic()) >= next_save:
            work.save()
            next_save = started + (time.monotonic() - started) / MAX_SAVING_SHARE

    try:
        _run_jobs(spark, _context(work, listing.root), jobs, keep, advance)
    finally:
        work.save()


def _context(work: Work, root: str) -> Context:
    run = work.settings.run
    return Context(root, work.files, work.settings.extract, work.store.model, run.decode_timeout_s, run.chunk_s)


def _run_jobs(
    spark: SparkSession, context: Context, jobs: list[Job], keep: Callable[[Sequence[Finished]], None], advance: Advance
) -> None:
    """The first round finds out which recordings are long, and the next runs their chunks."""
    tasks = plan_tasks(jobs, spark.sparkContext.defaultParallelism)
    merger, total, done = Merger(), sum(task.work for task in tasks), 0.0

    def receive(outcomes: list[Outcome]) -> None:
        nonlocal done
        done += sum(outcome.work for outcome in outcomes)
        keep([merger.add(outcome) for outcome in outcomes])
        advance(done / total if total else 1)

    while tasks:
        _run_round(spark, context, tasks, receive)
        tasks = merger.take_tasks()


def _run_round(
    spark: SparkSession, context: Context, tasks: list[Task], receive: Callable[[list[Outcome]], None]
) -> None:
    reports = spark.sparkContext.accumulator([], _Reports())
    version = footage.EXTRACTOR_VERSION
    received: set[int] = set()

    def run(numbered: tuple[int, Task]) -> Report:
        if version != footage.EXTRACTOR_VERSION:
            raise GlocalError("an executor has another release of Glocal than the driver")
        check_reach(context.root, context.files)
        report = numbered[0], run_task(numbered[1], context)
        reports.add([report])
        return report

    def deliver(arrived: list[Report]) -> None:
        new = {number: outcome for number, outcome in arrived if number not in received}
        received.update(new)
        receive(list(new.values()))

    job = spark.sparkContext.parallelize(list(enumerate(tasks)), len(tasks)).map(run)
    try:
        deliver(watched(spark, "extract", job.collect, lambda share: deliver(reports.value[len(received) :])))
    except (GlocalError, KeyboardInterrupt):
        deliver(reports.value[:])
        raise
