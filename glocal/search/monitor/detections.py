"""Joining the matches that overlapping windows give into one detection for each airing."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from glocal.align.matches import Match
from glocal.search.archive import Video

SAME_ALIGNMENT_MS = 1_000  # two matches whose archive times differ by less, at one moment of the stream, are one
TOUCHING_MS = 200
MIN_SEQUEL_MS = 2_000  # what a copy has to run on past its written end for the rest to be written too
NAMING_COLUMNS = (
    *("id", "serial", "path", "duration_ms", "channel"),
    *("rate_numerator", "rate_denominator", "start_timecode", "drop_frame"),
)


@dataclass
class Detection:
    video: Video  # NAMING_COLUMNS: kept here, since the store may drop the video before the copy ends
    aired_at: datetime | None  # the video's; apart, so that it is read back as a time
    match: Match  # side `b` is the stream, on its own time line
    written: bool = False

    @property
    def serial(self) -> int:
        return self.video["serial"]

    @property
    def is_exhausted(self) -> bool:
        """Whether the copy has played to the archive video's end, and so cannot go on."""
        return not self.match.still and self.match.a_end_ms >= self.video["duration_ms"]


def join(detections: list[Detection], video: Video, match: Match) -> None:
    """Add a match to the detections that it continues or repeats, or else as a new one."""
    same = [known for known in detections if known.serial == video["serial"] and _one_airing(known.match, match)]
    if written := [known.match.b_end_ms for known in same if known.written]:
        if match.b_end_ms < max(written) + MIN_SEQUEL_MS:
            return
        match = replace(match, a_start_ms=round(_archive_ms(match, max(written))), b_start_ms=max(written))
    parts = [known.match for known in same if not known.written] + [match]
    joined = {id(known) for known in same if not known.written}
    detections[:] = [known for known in detections if id(known) not in joined]
    detections.append(Detection({name: video[name] for name in NAMING_COLUMNS}, video["aired_at"], _spanning(parts)))


def _archive_ms(match: Match, stream_ms: float) -> float:
    share = (stream_ms - match.b_start_ms) / max(match.b_end_ms - match.b_start_ms, 1)
    return match.a_start_ms + share * (match.a_end_ms - match.a_start_ms)


def _one_airing(one: Match, other: Match) -> bool:
    start_ms, end_ms = max(one.b_start_ms, other.b_start_ms), min(one.b_end_ms, other.b_end_ms)
    if start_ms > end_ms + TOUCHING_MS or one.still != other.still:
        return False
    if one.still:  # a held picture has no alignment
        return max(one.a_start_ms, other.a_start_ms) <= min(one.a_end_ms, other.a_end_ms)
    middle_ms = (start_ms + end_ms) / 2
    return abs(_archive_ms(one, middle_ms) - _archive_ms(other, middle_ms)) <= SAME_ALIGNMENT_MS


def _spanning(parts: Iterable[Match]) -> Match:
    """From the earliest start to the latest end, with the measures of the longest part."""
    latest_first = list(parts)[::-1]  # on a tie, the match that saw more of the stream
    first = min(latest_first, key=lambda part: part.b_start_ms)
    last = max(latest_first, key=lambda part: part.b_end_ms)
    longest = max(latest_first, key=lambda part: part.b_end_ms - part.b_start_ms)
    started = replace(longest, a_start_ms=first.a_start_ms, b_start_ms=first.b_start_ms)
    return replace(started, a_end_ms=last.a_end_ms, b_end_ms=last.b_end_ms)
