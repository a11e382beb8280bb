"""Reading one file, or one chunk of it, and judging its state. This is what runs in the decoding process."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, cast

from glocal.extraction.coded import code_block
from glocal.extraction.fingerprint import HashedFile
from glocal.extraction.plan import Chunk, Job, Request
from glocal.extraction.results import Result
from glocal.features.blocks import LEAD_MS, describe_blocks
from glocal.footage import BLOCK_MS, MAX_DURATION_MS, Frame
from glocal.paths import open_file, size_and_time
from glocal.store.records import CodedBlock
from glocal.video.container import UnreadableVideo
from glocal.video.decode import Video
from glocal.video.landmark import Landmark

SETTLING_MS = 2_000  # after a key frame, a stream with an open GOP or gradual refresh needs time to come right
MIN_CHUNKS_TO_SPLIT = 1.5
FRAMES_PER_REPORT = 8
MAX_READINGS = 16  # a demuxer that has read a file this many times over is going round in circles

CHANGED = "it changed while it was read, so it may still be being written"


def _first_block_from(landmark: Landmark) -> int:
    """The first block that comes out right when decoding starts there."""
    return (landmark.time_ms + LEAD_MS + SETTLING_MS) // BLOCK_MS + 1


class _WatchedFile:
    """Reading counts as progress, so that a slow disk is not taken for a hang."""

    def __init__(self, file: IO[bytes], size: int, on_progress: Callable[[], None]) -> None:
        self._file, self._bytes_left, self._on_progress = file, MAX_READINGS * size, on_progress
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, size: int) -> bytes:
        data = self._file.read(size)
        self._bytes_left -= len(data)
        if data and self._bytes_left > 0:
            self._on_progress()
        return data


@dataclass
class Reading:
    """One job. Blocks go to `on_block` as they are made; `on_progress` shows that the decoder has not hung."""

    request: Request
    on_block: Callable[[CodedBlock], None]
    on_progress: Callable[[], None]

    def run(self) -> Result:
        job, location = self.request.job, self.request.location
        try:
            before = (job.size, job.chunk.modified_ns) if job.chunk else size_and_time(location)
            with open_file(location) as file:
                result = self._judged(job, cast(IO[bytes], _WatchedFile(file, before[0], self.on_progress)), before[0])
            if size_and_time(location) != before:
                result = Result(job, "failed", CHANGED, retry=True)
        except OSError as error:
            return Result(job, "failed", f"it could not be read: {error.strerror or error}", retry=True)
        result.columns |= {"size": before[0], "modified_ns": before[1]}
        return result

    def _judged(self, job: Job, file: IO[bytes], size: int) -> Result:
        hashed = HashedFile(file)
        if job.serial is None:
            return Result(job, "ok", columns={"fingerprint": hashed.fingerprint()})
        if size == 0:
            return Result(job, "skipped", "an empty file")
        try:
            with Video(file if job.chunk else cast(IO[bytes], hashed)) as video:
                chunks = self._survey(video) if job.may_split and not job.chunk else []
                result = Result(job, "ok", chunks=chunks) if chunks else self._extract(job, video)
        except UnreadableVideo as error:
            return Result(job, *error.verdict_on(job.path))
        if not job.chunk:
            result.columns |= video.facts.columns() | {"fingerprint": hashed.fingerprint()}
        return result

    def _survey(self, video: Video) -> list[Chunk]:
        """The chunks of a long recording, or none, in which case the video is back at its start."""
        step = max(1, round(self.request.chunk_s * 1000 / BLOCK_MS))
        declared_ms = video.facts.declared_ms
        seems_short = declared_ms is not None and declared_ms < MIN_CHUNKS_TO_SPLIT * step * BLOCK_MS
        if video.facts.still or (seems_short and not video.clock_may_jump):
            return []
        starts: list[tuple[int, Landmark | None]] = [(0, None)]
        previous = None
        for landmark in video.landmarks():
            if previous:  # it starts the next chunk if it is early enough, and this one is not
                block = max(starts[-1][0] + step, _first_block_from(previous))
                if block < _first_block_from(landmark) and block * BLOCK_MS < MAX_DURATION_MS:
                    starts.append((block, previous))
            previous = landmark
        if previous and len(starts) > 1 and starts[-1][0] * BLOCK_MS > previous.time_ms:
            starts.pop()  # the video may end before it
        if len(starts) == 1:
            video.rewind()
            return []
        modified_ns = size_and_time(self.request.location)[1]
        stops = [*(block for block, _ in starts[1:]), None]
        return [Chunk(block, stop, start, modified_ns) for (block, start), stop in zip(starts, stops, strict=True)]

    def _extract(self, job: Job, video: Video) -> Result:
        first_block, stop_block = (job.chunk.first_block, job.chunk.stop_block) if job.chunk else (0, None)
        if job.chunk and job.chunk.landmark:
            video.seek_landmark(job.chunk.landmark)
        stop_ms = None if stop_block is None else stop_block * BLOCK_MS + LEAD_MS
        frames = self._watched(video, first_block * BLOCK_MS - LEAD_MS, stop_ms)
        settings, model = self.request.settings, self.request.model
        assert job.serial is not None
        for block in describe_blocks(frames, settings, model, first_block, stop_block):
            self.on_block(code_block(job.serial, block, settings, model))
        shortfall = video.shortfall(at_end=stop_block is None)
        return Result(job, "partial" if shortfall else "ok", shortfall)

    def _watched(self, video: Video, start_ms: int, stop_ms: int | None) -> Iterator[Frame]:
        for number, frame in enumerate(video.frames(0, stop_ms)):
            if number % FRAMES_PER_REPORT == 0:
                self.on_progress()
            if frame.end_ms > start_ms:
                yield frame
            else:
                video.errors = 0  # from before the chunk, or only from having started there
