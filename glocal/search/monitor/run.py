"""The monitor: describe a source block by block, look each up, and write a detection once its copy has ended."""

import stat
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from glocal.errors import GlocalError, UsageError
from glocal.features.blocks import describe_blocks
from glocal.footage import BLOCK_MS, Block, Frame
from glocal.paths import escape, is_remote
from glocal.search.archive import MOST_NEIGHBOURS, Archive
from glocal.search.layers import Say
from glocal.search.monitor.detections import Detection, join
from glocal.search.monitor.events import Feed, Reading
from glocal.search.monitor.files import Files
from glocal.search.monitor.journal import Journal, staged_path
from glocal.search.monitor.streams import pipe_events, shown_address, url_events
from glocal.search.monitor.timeline import Timeline
from glocal.search.monitor.window import Window, shifted
from glocal.search.query import Answer, is_held_picture
from glocal.search.results import match_table
from glocal.search.vote import CLIP_MS, SERIAL
from glocal.store.reader import Store

WINDOW_MS = 3 * BLOCK_MS  # kept before each new block: how far back a copy's start can be traced
IDLE_S = 2.0  # after this long without a frame, the frames so far are looked up
ROUND_MS = 24 * 3_600_000  # blocks count time in 32 bits, so the count starts over this often
FRAME_ALIGNED_SETTLE_MS = 1_500  # in a pause, a copy that ended this long before it has ended for good
STORE_CHECK_S = 300.0
MOST_STREAM_NEIGHBOURS = 1_600  # a stream does not wait: about so many videos can be verified while a block plays

_ENCODER = msgspec.msgpack.Encoder(enc_hook=lambda number: number.item())  # a match may hold NumPy's numbers


class Progress(msgspec.Struct):
    """With the window, all that a restart needs."""

    model_digest: str
    timeline: Timeline
    detections: list[Detection]


def monitor(
    store: str,
    source: str,
    to: Path | None,
    state: Path | None,
    *,
    once: bool,
    stills: bool,
    stop: threading.Event,
    say: Say,
) -> None:
    reading, path = Reading(once, stop, say), Path(source)
    if is_remote(source):
        shown_address(source)
    elif source != "-" and not path.exists():
        raise UsageError(f"there is no file or folder {escape(source)}")
    of_files = not is_remote(source) and source != "-" and not stat.S_ISFIFO(path.stat().st_mode)
    if state and not of_files:
        raise UsageError("--state needs a file or a folder as the source: a stream cannot be read again")
    if of_files and to and not state and (to.is_file() or not to.exists()):
        state = to.with_name(f"{to.name}.state")
    own_files = {file for file in (to, state, state and staged_path(state)) if file}
    if of_files and any(file.exists() and file.samefile(path) for file in own_files):
        raise UsageError(f"{escape(source)} cannot be both the source and the output")

    archive = Archive(Store.open(store), say)
    with ExitStack() as resources:
        journal = Journal(to, state, escape(str(path.resolve())) if of_files else "", resources)
        watch = Monitor(archive, journal, stills, say, MOST_NEIGHBOURS if of_files else MOST_STREAM_NEIGHBOURS)
        if of_files:
            events = Files(path, watch.timeline.marks, reading, own_files).events()
        elif is_remote(source):
            events = url_events(source, reading)
        else:
            events = pipe_events(0 if source == "-" else source, escape(source), reading)
        resources.callback(stop.set)
        watch.follow(Feed(events, stop), stop)


class Monitor:
    def __init__(self, archive: Archive, journal: Journal, stills: bool, say: Say, most_neighbours: int) -> None:
        self._archive, self._journal, self._stills, self._say = archive, journal, stills, say
        self._most_neighbours = most_neighbours
        self._store_checked = time.monotonic()
        self._window = Window.empty(len(archive.store.model.offsets))
        self.timeline = Timeline()
        self._detections: list[Detection] = []
        if restored := journal.restore():
            progress, self._window = msgspec.msgpack.decode(restored[0], type=Progress), restored[1]
            self.timeline, self._detections = progress.timeline, progress.detections
            self.timeline.cut_at(self._window.end_ms)
            if progress.model_digest != archive.store.snapshot.model_digest:
                self._window = Window.empty(len(archive.store.model.offsets), self._window.end_ms)
            say(f"Resuming after {self._window.end_ms / 1000:,.1f} s of video. Delete the state file to start over.")

    def follow(self, feed: Feed, stop: threading.Event) -> None:
        store = self._archive.store
        gap_ms = round(store.settings.assemble.max_gap_s * 1000) + FRAME_ALIGNED_SETTLE_MS
        pause_ms = FRAME_ALIGNED_SETTLE_MS if store.settings.assemble.method == "verify" else gap_ms
        while not feed.over:
            origin_ms, marks = self._window.end_ms, dict(self.timeline.marks)
            for block in describe_blocks(self._frames(feed, origin_ms), store.settings.extract, store.model):
                if len(block.frames.thumbnails):
                    self._look_up(block, origin_ms)
                    self._write(self._window.end_ms - gap_ms)
            self.timeline.mark_up_to(self._window.end_ms)
            if self._window.end_ms > origin_ms or self.timeline.marks != marks:
                self._write(self._window.end_ms - pause_ms)
        if self._journal.resumes and (stop.is_set() or feed.error):
            self._write(self._window.end_ms - pause_ms, running_too=True)
        else:
            self._write(self._window.end_ms)
        if feed.error:
            raise feed.error

    def _frames(self, feed: Feed, origin_ms: int) -> Iterator[Frame]:
        """Until the source pauses or ends."""
        while self.timeline.end_ms < origin_ms + ROUND_MS and (event := feed.next(IDLE_S)):
            if isinstance(event, Frame):
                yield self.timeline.place(event, origin_ms)
            else:
                self.timeline.note(event)

    def _look_up(self, block: Block, origin_ms: int) -> None:
        self._follow_store()
        window, new_ms = self._window, origin_ms + int(block.frames.times_ms[0])
        window.forget_before(new_ms - WINDOW_MS)
        window.add(block, self._archive.pairs([block.keyframes], self._most_neighbours)[0], origin_ms)
        # The last block's seeds get a second turn, now that what follows them is known; a running copy's, every turn.
        running = [detection.serial for detection in self._detections if not detection.written]
        tried = (window.pairs[:, CLIP_MS] >= new_ms - BLOCK_MS) | np.isin(window.pairs[:, SERIAL], running)
        clip, by_ms = window.footage(block.keyframes.aspect), window.start_ms
        for video, match in self._archive.matches(clip, [shifted(window.pairs[tried], -by_ms)]):
            moved = replace(match, b_start_ms=match.b_start_ms + by_ms, b_end_ms=match.b_end_ms + by_ms)
            if self._stills or not is_held_picture(self.timeline.pieces[-1].columns, video, match):
                join(self._detections, video, moved)

    def _write(self, ended_by_ms: int, running_too: bool = False) -> None:
        """Write the detections that end by then, or at the end of their archive video, and save the state."""
        self._detections.sort(key=lambda detection: (detection.match.b_start_ms, detection.serial))
        lines, passing_lines = b"", b""
        for detection in self._detections:
            if not detection.written and (detection.match.b_end_ms <= ended_by_ms or detection.is_exhausted):
                lines, detection.written = lines + self._line(detection, complete=True), True
            elif not detection.written and running_too:
                passing_lines += self._line(detection, complete=False)
        window = self._window
        self._detections = [
            kept for kept in self._detections if not kept.written or kept.match.b_end_ms > window.start_ms
        ]
        self.timeline.mark_up_to(window.end_ms)
        self.timeline.forget_before(min([window.start_ms, *(kept.match.b_start_ms for kept in self._detections)]))
        progress = Progress(self._archive.store.snapshot.model_digest, self.timeline, self._detections)
        self._journal.commit(_ENCODER.encode(progress), window, lines, passing_lines)
        if passing_lines and not self._journal.is_file:
            self._say("A copy is still running. It is kept in the state, and is written when it has ended.")

    def _line(self, detection: Detection, complete: bool) -> bytes:
        match = detection.match
        first, last = self.timeline.piece_at(match.b_start_ms), self.timeline.piece_at(match.b_end_ms - 1)
        own = replace(match, b_start_ms=match.b_start_ms - first.origin_ms, b_end_ms=match.b_end_ms - first.origin_ms)
        clip = first.columns | {"path": first.name, "aired_at": first.aired_at}
        (row,) = match_table([Answer(clip, [(detection.video | {"aired_at": detection.aired_at}, own)])]).to_pylist()
        ending = {"b_last_path": last.name, "b_last_end": (match.b_end_ms - last.origin_ms) / 1000}
        return msgspec.json.encode(row | ending | {"complete": complete}) + b"\n"

    def _follow_store(self) -> None:
        """Take up what `mine` and `index` have added. The files that they supersede do not last for ever."""
        if time.monotonic() - self._store_checked < STORE_CHECK_S:
            return
        self._store_checked, current = time.monotonic(), self._archive.store
        try:
            latest = Store.open(current.files.location)
            reopened = None if self._archive.is_of(latest) else Archive(latest, self._say)
        except (GlocalError, OSError) as error:
            self._say(f"Going on with the store as it was: {error}")
            return
        if (latest.snapshot.model_digest, latest.settings.extract) != (
            current.snapshot.model_digest,
            current.settings.extract,
        ):
            raise GlocalError("the store has been extracted again with other settings: start the monitor again")
        self._archive = reopened or self._archive
