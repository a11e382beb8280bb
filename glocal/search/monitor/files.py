"""Following one growing file, or a folder that fills with chunks, from where an earlier run left off."""

import io
import os
import re
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
import xxhash

from glocal.errors import GlocalError
from glocal.paths import escape
from glocal.search.monitor.events import POLL_S, Ended, Event, Mark, Opened, Reading
from glocal.video.decode import Video

QUIET_S = 10.0  # a file that has not grown for this long is read to its end; if it grows again, so does the reading
LISTING_SHARE = 0.01  # of a core, at most, goes on looking for new files, however many the folder holds
CHECKED_BYTES = 1 << 16
UNFINISHED_SUFFIXES = (".part", ".partial", ".tmp", ".temp", ".crdownload", ".filepart")  # about to be renamed


class Follower(io.FileIO):
    """A file whose reads wait at its end, for as long as `expects_more` holds."""

    expects_more: Callable[[], bool] = staticmethod(lambda: False)
    stamp = (0, 0)  # the size and the time of change, when the end was last reached
    emptied = False  # the recorder has started it over

    def read(self, size: int | None = -1, /) -> bytes:
        waiting = True
        while not (data := super().read(size)) and waiting:
            status = os.fstat(self.fileno())
            self.emptied |= status.st_size < self.stamp[0]
            if status.st_size <= self.tell():
                self.stamp = status.st_size, status.st_mtime_ns
                waiting = not self.emptied and self.expects_more()  # if not, one more read: it may just have grown
                time.sleep(POLL_S * waiting)
        return b"" if self.emptied else data

    def mark(self) -> Mark:
        """Recorders rewrite a header as they close a file, so it is known by bytes from its middle."""
        size = os.fstat(self.fileno()).st_size
        checked = (size // 2, min(size - size // 2, CHECKED_BYTES))
        return Mark(checked, self._digest(*checked))

    def has(self, mark: Mark) -> bool:
        return self._digest(*mark.checked) == mark.digest

    def _digest(self, position: int, size: int) -> str:
        return xxhash.xxh64_hexdigest(os.pread(self.fileno(), size, position))


class Files:
    """Gives each file's frames once, in the order of the names, where numbers count as numbers."""

    def __init__(self, source: Path, marks: dict[str, Mark], reading: Reading, ignored: set[Path]) -> None:
        self._source, self._reading, self._ignored = source, reading, {path.resolve() for path in ignored}
        self._marks = dict(marks)
        self._is_folder = source.is_dir()
        self._refused: dict[str, tuple[tuple[int, int], str]] = {}  # as it was when it could not be read, and why
        self._reported: set[str] = set()
        self._next_listing = 0.0

    def events(self) -> Iterator[Event]:
        while not self._reading.stop.is_set():
            waiting = self._waiting()
            for name, path in waiting.items():
                if not self._reading.stop.is_set():
                    yield from self._read(name, path, is_last=name == next(reversed(waiting)))
            if self._reading.once:
                self._report_refused(0)
                if self._refused and not self._marks:
                    raise GlocalError(f"no video could be read in {escape(str(self._source))}")
                return
            self._report_refused(QUIET_S)
            self._reading.stop.wait(max(self._next_listing - time.monotonic(), 0 if waiting else POLL_S))

    def present(self) -> dict[str, Path]:
        if not self._is_folder:
            return {escape(self._source.name): self._source}
        found, real_source = {}, self._source.resolve()
        for folder, folders, names in os.walk(real_source):
            folders[:] = [name for name in folders if not name.startswith(".")]
            for name in names:
                path = Path(folder, name)
                if not (name.startswith(".") or name.lower().endswith(UNFINISHED_SUFFIXES) or path in self._ignored):
                    found[escape(str(path.relative_to(real_source)))] = path
        return found

    def _waiting(self) -> dict[str, Path]:
        """The files that are new, or have changed since they were read."""
        started, present, waiting = time.thread_time(), self.present(), {}
        self._refused = {name: refusal for name, refusal in self._refused.items() if name in present}
        self._reported &= self._refused.keys()
        for name, path in present.items():
            with suppress(FileNotFoundError):
                status = path.stat()
                seen = (self._marks.get(name, Mark()).finished, self._refused.get(name, (None,))[0])
                if stat.S_ISREG(status.st_mode) and (status.st_size, status.st_mtime_ns) not in seen:
                    waiting[name] = path
        self._next_listing = time.monotonic() + (time.thread_time() - started) / LISTING_SHARE
        return dict(sorted(waiting.items(), key=lambda item: _natural(item[0])))

    def _read(self, name: str, path: Path, is_last: bool) -> Iterator[Event]:
        stamp = (0, 0)
        try:
            status = path.stat()
            stamp = status.st_size, status.st_mtime_ns
            with Follower(path) as file, Video(file) as video:
                self._refused.pop(name, None)
                if video.facts.still and self._is_folder:
                    raise GlocalError("a still image")
                yield from self._frames(name, file, video, stamp, is_last)
        except FileNotFoundError:
            return  # a recorder has deleted it
        except (GlocalError, OSError) as error:  # some formats cannot be read until they are complete
            self._refused[name] = stamp, getattr(error, "strerror", None) or str(error)

    def _frames(self, name: str, file: Follower, video: Video, stamp: tuple[int, int], last: bool) -> Iterator[Event]:
        start_ms = self._start_ms(name, file)
        if start_ms:
            video.seek(start_ms)
        reached = msgspec.structs.replace(file.mark(), end_ms=start_ms)
        yield Opened(name, video.facts.columns(), reached)

        def expects_more() -> bool:
            quiet = time.time() - file.stamp[1] / 1e9 > QUIET_S or time.monotonic() - last_frame > 6 * QUIET_S
            if quiet or self._reading.once or self._reading.stop.is_set():
                return False
            return not self._is_folder or time.monotonic() < self._next_listing or self._waiting().keys() <= {name}

        last_frame, end_ms, file.stamp = time.monotonic(), start_ms, stamp
        if last:
            file.expects_more = expects_more
        try:
            for frame in video.frames(start_ms):
                if self._reading.stop.is_set():  # which may have cut the last packet short
                    return
                if frame.time_ms >= start_ms - 1:  # a frame's end is the next one's start, but for rounding
                    last_frame, end_ms = time.monotonic(), frame.end_ms
                    yield frame
        finally:  # after a read error too, so that the next try does not give these frames again
            self._marks[name] = msgspec.structs.replace(reached, end_ms=end_ms)
        whole = msgspec.structs.replace(file.mark(), end_ms=end_ms, finished=file.stamp)
        self._marks[name] = Mark(finished=(0, 0)) if file.emptied else whole
        ended = Ended(self._marks[name], set(self.present()) if last else set())
        self._marks = ended.remaining(self._marks)
        yield ended

    def _start_ms(self, name: str, file: Follower) -> int:
        """How far this content has been read, under this name or one that it had before. Names get used again."""
        if name in self._marks:
            return self._marks[name].end_ms if file.has(self._marks[name]) else 0
        status = os.fstat(file.fileno())
        alike = (mark for mark in self._marks.values() if mark.finished == (status.st_size, status.st_mtime_ns))
        return next((mark.end_ms for mark in alike if file.has(mark)), 0)

    def _report_refused(self, after_s: float) -> None:
        for name, ((_, changed_ns), reason) in self._refused.items():
            if name not in self._reported and (not after_s or time.time() - changed_ns / 1e9 >= after_s):
                self._reported.add(name)
                self._reading.say(f"{name}: not read, unless it changes: {reason}")


def _natural(name: str) -> list[str | int]:
    return [int(part) if number % 2 else part for number, part in enumerate(re.split(r"([0-9]+)", name))]
