"""Decoding one video track from any point, on the time line that a player shows."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from typing import IO, Self, cast

import av
import av.format
from av.container import InputContainer
from av.packet import Packet
from av.stream import Discard
from av.video.frame import VideoFrame

from glocal.footage import MAX_DURATION_MS
from glocal.paths import open_file, size_and_time
from glocal.video.clock import PacketClock, Payload, in_order, may_jump
from glocal.video.container import (
    MAX_PIXELS,
    UnreadableVideo,
    main_video,
    open_container,
    open_url,
    packets_of,
    picture_tracks,
    reaches,
)
from glocal.video.facts import read_facts
from glocal.video.landmark import START, KnownLandmarks, Landmark
from glocal.video.spacing import Spacing

STILL_MS = 40
MAX_IMAGES_IN_A_STILL = 3  # a photograph may carry a preview and a depth or gain map
BYTE_SEEK_MARGIN = 1 << 17  # lets the demuxer find its feet before the packet that is wanted
SEEK_MARGINS_MS = (0, 2_000, 12_000, 60_000)  # some formats seek to any packet, and the key frame is before it
MAX_READ_ERRORS = 100
REMEMBERED_FILES = 128
DURATION_TOLERANCE_MS = 500
BROADCAST_FORMATS = ("mpegts", "mpeg")


@dataclass(frozen=True)
class StreamUrl:
    """An address that the user named, as opposed to a file's location."""

    url: str


Source = str | os.PathLike[str] | IO[bytes] | StreamUrl


@lru_cache(REMEMBERED_FILES)
def _known_landmarks(_location: str, _size_and_time: tuple[int, int]) -> KnownLandmarks:
    return KnownLandmarks()


class Playback:
    """An open video. A `source` that is text is a file's location, never an address."""

    def __init__(self, source: Source, decoder_options: dict[str, str] | None = None) -> None:
        self.errors = 0  # packets and frames found damaged so far
        self.end_ms = 0  # of the last frame given
        self.too_long = False
        self._spacing = Spacing()
        self._decoded: Iterator[VideoFrame] = iter(())
        self._decoder_options = {"max_pixels": str(MAX_PIXELS), **(decoder_options or {})}
        self._location: str | None = None
        with ExitStack() as resources:
            if isinstance(source, str | os.PathLike):
                self._location = os.fspath(source)
                source = resources.enter_context(open_file(self._location))
            self._source = source
            self._open()
            resources.callback(lambda: self._container.close())
            self._start()
            self._resources = resources.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._decoded = iter(())
        self._resources.close()

    def _open(self) -> None:
        source = self._source
        self._container: InputContainer = (
            open_url(source.url) if isinstance(source, StreamUrl) else open_container(source)
        )

    def _reopen(self) -> None:
        assert not isinstance(self._source, StreamUrl), "a stream cannot be rewound"
        self._container.close()
        self._source.seek(0)
        self._open()

    def _select(self) -> None:
        self._stream = main_video(self._container)
        for other in self._container.streams:
            if other.index != self._stream.index:
                other.discard = Discard.all
        self._stream.codec_context.thread_count = 1  # the cores are shared out between videos
        self._stream.codec_context.options = dict(self._decoder_options)
        self._clock = PacketClock(self._container, self._stream)

    def _start(self) -> None:
        self._select()
        decoded = self._decode(self._clock.repaired(self._demux()))
        most = MAX_IMAGES_IN_A_STILL if self._container.format.name.endswith("_pipe") else 1
        head = list(islice(decoded, most + 1))
        if not head:
            sized = self._stream.width > 0
            why = "" if sized else f": it is damaged, or its picture is past {MAX_PIXELS // 10**6} megapixels"
            raise UnreadableVideo(f"no frame could be decoded{why}")
        self.facts = read_facts(self._container, self._stream, head[0], still=len(head) <= most)
        self._origin = head[0].pts or 0
        self._decoded = chain(iter(head), decoded)  # which lets go of the list
        self._first = head[0] if self.facts.still else None

    def _demux(self) -> Iterator[Packet]:
        errors_in_a_row, self._spacing = 0, Spacing()
        is_broadcast = self._container.format.name in BROADCAST_FORMATS
        while errors_in_a_row < (1 if isinstance(self._source, StreamUrl) else MAX_READ_ERRORS):
            try:
                for packet in packets_of(self._container, self._stream):
                    if packet.size and (not is_broadcast or self._spacing.takes(packet, self.end_ms)):
                        errors_in_a_row = 0
                        yield packet
                return
            except av.FFmpegError:
                self.errors += 1
                errors_in_a_row += 1

    def _decode(self, packets: Iterator[Packet]) -> Iterator[VideoFrame]:
        decode = self._stream.codec_context.decode
        started = False  # a capture that starts between key frames is not damaged
        for packet in chain(packets, [None]):
            try:
                frames = decode(packet)
            except av.FFmpegError:
                self.errors += started
                continue
            for frame in frames:
                self.errors += started and frame.is_corrupt
                started = True
                yield frame

    @property
    def clock_may_jump(self) -> bool:
        """If so, the header's duration may be far from the truth."""
        return may_jump(self._container)

    @property
    def size_bytes(self) -> int:
        return self._container.size or 0

    def play(self, convert: Callable[[VideoFrame], Payload]) -> Iterator[tuple[int, int, Payload]]:
        """Each frame's start, end and converted picture, from the start or from where the last seek arrived."""
        if self._first is not None:
            self.end_ms = STILL_MS
            yield 0, STILL_MS, convert(self._first)
            return
        usual = self._clock.frame_ticks
        stamped = ((frame.pts, frame.duration or usual, convert(frame)) for frame in self._decoded)
        for timed in in_order(stamped, self._origin, self._clock.tick_s):
            if timed[1] > MAX_DURATION_MS and not isinstance(self._source, StreamUrl):
                self.too_long = True
                return
            self.end_ms = timed[1]
            yield timed

    def landmarks(self, first: Landmark = START) -> Iterator[Landmark]:
        """Every place that decoding can start from. This reads the file but decodes nothing. Then seek or rewind."""
        for number, packet in enumerate(self._packets_at(first), first.number):
            if packet.is_keyframe and packet.pts is not None and not packet.is_discard:
                offset = self._clock.offset
                yield Landmark(self._to_ms(packet.pts), number, packet.pos, packet.pts - offset, offset)

    def last_landmark(self, time_ms: int) -> Landmark:
        """At or before `time_ms`. Then seek or rewind."""
        known = _known_landmarks(self._location, size_and_time(self._location)) if self._location else KnownLandmarks()
        return known.last_before(time_ms, self.landmarks)

    def seek_landmark(self, landmark: Landmark) -> None:
        """Go to a place that `landmarks` gave. From there on, times are exactly those of reading from the start."""
        self._decoded = self._decode(self._packets_at(landmark))

    def seek(self, time_ms: int, duration_ms: int | None = None) -> None:
        """Go to `time_ms` or somewhat before it.

        A format whose clock may jump is read up to there, once and without decoding, unless `duration_ms`, the length
        that an earlier reading found, agrees with the header and so shows that it does not.
        """
        if self.facts.still:
            return
        declared_ms = self.facts.declared_ms
        steady = bool(duration_ms and declared_ms and abs(duration_ms - declared_ms) < DURATION_TOLERANCE_MS)
        if self._has_stamps() and (steady or not self.clock_may_jump):
            for margin_ms in SEEK_MARGINS_MS:
                packets = self._packets_from(self._origin + int((time_ms - margin_ms) / self._clock.tick_s / 1000))
                key = next((packet for packet in packets if packet.is_keyframe), None)
                if key is not None and key.pts is not None and self._to_ms(key.pts) <= time_ms:
                    self._clock = PacketClock(self._container, self._stream)
                    self._decoded = self._decode(self._clock.repaired(chain([key], packets)))
                    return
                if margin_ms > time_ms:
                    break
        self.seek_landmark(self.last_landmark(time_ms))

    def shortfall(self, at_end: bool = True) -> str | None:
        """What could not be read, in words. Ask after the last frame wanted, and say whether that was the file's."""
        end_s, declared_s = self.end_ms / 1000, (self.facts.declared_ms or 0) / 1000
        if self.too_long:
            return f"only its first {MAX_DURATION_MS // 3_600_000} hours are read"
        if at_end and self._is_cut_short():
            return f"truncated: it ends at {end_s:.1f} s of {declared_s:.1f} s"
        if self._container.format.name in BROADCAST_FORMATS and (unread := self._unread_pictures(at_end)):
            return unread
        return "damaged: some frames could not be decoded in full" if self.errors else None

    def _unread_pictures(self, at_end: bool) -> str | None:
        if at_end and self._spacing.stops_well_before(self.size_bytes):
            return f"its picture stops at {self.end_ms / 1000:.1f} s, well before the file does"
        programmes = sum(bool(track.codec_context and track.width) for track in picture_tracks(self._container))
        if programmes > 1:
            return f"a multiplex: only the largest of its {programmes} pictures is read, so split it by programme"
        if at_end:
            self._spacing.note(self.size_bytes, self.end_ms)
        if isinstance(self._source, StreamUrl) or (time_ms := self._spacing.passed_over_ms(self._source)) is None:
            return None
        return f"near {time_ms / 1000:.0f} s its picture moves to a track that is not read, so split it there"

    def _is_cut_short(self) -> bool:
        """Whether the file ends before its header says."""
        declared_ms, container = self.facts.declared_ms, self._container.format.name
        if self.facts.still or declared_ms is None or self.end_ms > declared_ms - DURATION_TOLERANCE_MS:
            return False
        if self.clock_may_jump and container != "flv":
            return False  # its duration is only an estimate from the last stamp
        self._reopen()  # the sound may simply outlast the picture
        return not reaches(self._container, declared_ms - DURATION_TOLERANCE_MS)

    def rewind(self) -> None:
        self.seek_landmark(START)

    def _packets_at(self, landmark: Landmark) -> Iterator[Packet]:
        if (packets := self._jump_to(landmark)) is not None:
            self._clock = PacketClock(self._container, self._stream, landmark.offset)
            return self._clock.repaired(packets)
        self._reopen()
        self._select()
        return islice(self._clock.repaired(self._demux()), landmark.number, None)

    def _to_ms(self, stamp: int) -> int:
        return round((stamp - self._origin) * self._clock.tick_s * 1000)

    def _has_stamps(self) -> bool:
        return not self._container.format.flags & cast(int, av.format.Flags.no_timestamps.value)

    def _packets_from(self, place: int, by_bytes: bool = False) -> Iterator[Packet]:
        try:
            self._container.seek(place, stream=self._stream, unsupported_byte_offset=by_bytes)
        except av.FFmpegError:
            return iter(())
        return self._demux()

    def _jump_to(self, landmark: Landmark) -> Iterator[Packet] | None:
        """The packets from a landmark on, or None where the format cannot seek to it."""
        if landmark.position is None or not self._has_stamps():
            return None
        if self._container.format.name in BROADCAST_FORMATS:
            packets = self._packets_from(max(0, landmark.position - BYTE_SEEK_MARGIN), by_bytes=True)
        else:
            packets = self._packets_from(landmark.stamp)
        for packet in packets:
            if packet.pos == landmark.position and packet.pts == landmark.stamp and packet.is_keyframe:
                return chain([packet], packets)
            if (packet.pos or 0) > landmark.position:
                break
        return None
