"""Following standard input, a named pipe or a URL. What passes while nobody reads them is gone."""

import io
import select
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from urllib.parse import urlsplit

from glocal.errors import GlocalError, UsageError
from glocal.search.monitor.events import POLL_S, Event, Opened, Reading
from glocal.video.container import UnreadableVideo
from glocal.video.decode import Video
from glocal.video.playback import StreamUrl

SCHEMES = ("http", "https", "rtmp", "rtmps", "rtp", "rtsp", "rtsps", "tcp", "udp")
RECONNECT_S = (0.25, 0.5, 1, 2, 5)  # the waits after one failure in a row, two, and so on
WHOLE_MS = 1_000  # a recording that was read to within this of its stated length has ended, and has not dropped


class Pipe(io.FileIO):
    """Reads end when the monitor is told to stop."""

    def __init__(self, file: int | str, reading: Reading) -> None:
        super().__init__(file, closefd=isinstance(file, str))
        self._stop = reading.stop

    def read(self, size: int | None = -1, /) -> bytes:
        while not select.select([self], [], [], POLL_S)[0]:
            if self._stop.is_set():
                return b""
        return super().read(size)


def pipe_events(file: int | str, name: str, reading: Reading) -> Iterator[Event]:
    with Pipe(file, reading) as pipe:
        start_ms = 0
        while True:
            try:
                video = Video(pipe)
            except UnreadableVideo as error:
                if reading.stop.is_set():
                    return
                raise GlocalError(f"{'standard input' if file == 0 else name}: {error}") from error
            with video:
                yield from _continued(video, name, start_ms, live=False)
            if not video.too_long or pipe.seekable():
                return
            start_ms += video.end_ms  # one opening counts only so far


def shown_address(url: str) -> str:
    """The scheme, host and port. Any other part of an address may hold a password or a stream's key."""
    try:
        parts = urlsplit(url)
    except ValueError:
        raise UsageError("the source is not a well-formed address") from None
    if parts.scheme not in SCHEMES:
        raise UsageError(f"a stream's address starts with one of {', '.join(SCHEMES)}, not with {parts.scheme}://")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def url_events(url: str, reading: Reading) -> Iterator[Event]:
    """Times run on across reconnections, as if nothing had been missed."""
    name, start_ms, failures = shown_address(url), 0, 0
    while not reading.stop.is_set():
        try:
            with Video(StreamUrl(url)) as video:
                reading.say(f"{name}: connected")
                declared_ms, failures = video.facts.declared_ms, 0
                if declared_ms is None:
                    yield from _continued(video, name, start_ms, live=True)
                    start_ms += video.end_ms
                else:  # a recording starts over at each connection
                    yield Opened(name, video.facts.columns())
                    yield from video.frames(start_ms)
                    start_ms = max(start_ms, video.end_ms)
            if reading.once or video.facts.still or (declared_ms and start_ms >= declared_ms - WHOLE_MS):
                return
            reading.say(f"{name}: the stream has dropped; reconnecting")
        except UnreadableVideo as error:
            if reading.once:
                raise GlocalError(f"{name}: {error}") from error
            if not failures:
                reading.say(f"{name}: {error}; trying again until it can")
            failures += 1
        reading.stop.wait(RECONNECT_S[min(failures, len(RECONNECT_S) - 1)])


def _continued(video: Video, name: str, start_ms: int, live: bool) -> Iterator[Event]:
    aired_at = datetime.now() - timedelta(milliseconds=start_ms) if live else None
    columns = video.facts.columns() | ({"start_timecode": None} if start_ms else {})
    yield Opened(name, columns, aired_at=aired_at)
    for frame in video.frames():
        yield replace(frame, time_ms=frame.time_ms + start_ms, end_ms=frame.end_ms + start_ms)
