"""Sharing the files out between tasks, knowing only their sizes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from more_itertools import constrained_batches

from glocal.features.model import Model
from glocal.settings.method import ExtractSettings
from glocal.video.landmark import Landmark

FILE_WORK = 100_000  # opening a file costs about as much as decoding this many bytes
TASKS_PER_CORE = 8  # size is a poor guide to time, so there are enough tasks for the cores to finish together
MIN_TASK_WORK = 2_000_000  # below this, starting the task costs more than it gains
MAX_TASK_WORK = 200_000_000  # bounds what an interrupted run loses, and the signatures that a task holds
SPLIT_SHARE = 0.25  # of a core's work: a file larger than this could keep the other cores waiting


@dataclass(frozen=True, slots=True)
class Chunk:
    """Some blocks of a long recording."""

    first_block: int
    stop_block: int | None  # None for the last chunk
    landmark: Landmark | None  # where decoding starts; None for the first chunk
    modified_ns: int  # of the file when it was surveyed


@dataclass(frozen=True, slots=True)
class Job:
    """One file to extract under a serial, or, with no serial, only to fingerprint."""

    path: str
    size: int
    serial: int | None
    may_split: bool = False
    chunk: Chunk | None = None


@dataclass(frozen=True)
class Request:
    """A job, as the decoding process gets it."""

    job: Job
    location: str
    settings: ExtractSettings
    model: Model
    chunk_s: float


@dataclass(frozen=True, slots=True)
class Task:
    jobs: tuple[Job, ...]
    work: int  # about the bytes to decode


def job_work(job: Job) -> int:
    return job.size + FILE_WORK


def plan_tasks(jobs: Iterable[Job], cores: int) -> list[Task]:
    """Tasks, largest first: a large file alone, small ones together."""
    ordered = sorted(jobs, key=lambda job: (-job.size, job.path))
    core_work = sum(map(job_work, ordered)) / max(1, cores)
    task_work = min(max(round(core_work / TASKS_PER_CORE), MIN_TASK_WORK), MAX_TASK_WORK)
    marked = (replace(job, may_split=job_work(job) > SPLIT_SHARE * core_work) for job in ordered)
    batches = constrained_batches(marked, task_work, get_len=job_work, strict=False)
    return [Task(batch, sum(map(job_work, batch))) for batch in batches]
