"""One extraction task: a child process decodes, describes and codes, and this one writes."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass

from glocal.extraction.plan import Request, Task, job_work
from glocal.extraction.results import Outcome, Result
from glocal.features.model import Model
from glocal.isolation import DecodingProcess, Lost
from glocal.paths import locate
from glocal.settings.method import ExtractSettings
from glocal.store.block_writer import BlockWriter
from glocal.store.files import StoreFiles
from glocal.store.records import CodedBlock

decoder = DecodingProcess("glocal.extraction.child")  # one for each Spark worker, which runs one task at a time


@dataclass(frozen=True)
class Context:
    """What all the tasks of a run have in common."""

    root: str
    files: StoreFiles
    settings: ExtractSettings
    model: Model
    timeout_s: float = 120.0
    chunk_s: float = 900.0


class _Unread(Exception):
    """Tells the writer to drop the blocks that it has had so far."""


def run_task(task: Task, context: Context) -> Outcome:
    """Whatever is wrong with a file is in its result. Only a fault of the store, such as a full disk, is raised."""
    writer = BlockWriter(context.files)
    results = []
    for job in task.jobs:
        request = Request(job, locate(context.root, job.path), context.settings, context.model, context.chunk_s)
        results.append(_write(request, context.timeout_s, writer))
    files = writer.close()
    if not any(result.columns.get("parts") for result in results):
        files = {table: [] for table in files}
    return Outcome(results, files, task.work - sum(job_work(result.job) for result in results if result.chunks))


def _read(request: Request, timeout_s: float) -> Generator[CodedBlock | Result, None, None]:
    """The job's blocks, then its result."""
    decoder.begin(request)
    message = None
    try:
        while not isinstance(message, Result):
            message = decoder.receive(timeout_s)
            if isinstance(message, Lost):
                message = Result(request.job, "failed", message.reason, retry=message.may_pass)
            if message is not None:
                yield message
    finally:
        if not isinstance(message, Result):
            decoder.stop()  # or the rest of this job would be taken for the next


def _write(request: Request, timeout_s: float, writer: BlockWriter) -> Result:
    messages = _read(request, timeout_s)
    message = next(messages)

    def blocks() -> Iterator[CodedBlock]:
        nonlocal message
        while isinstance(message, CodedBlock):
            yield message
            message = next(messages)
        if not message.is_read:
            raise _Unread

    try:
        written = None
        if isinstance(message, CodedBlock) or request.job.chunk:
            written = writer.add_coded(blocks())
    except _Unread:
        pass
    finally:
        messages.close()
    assert isinstance(message, Result)
    if written:
        message.columns |= {"parts": [written.part], "keyframes": written.keyframes, "duration_ms": written.end_ms}
    return message
