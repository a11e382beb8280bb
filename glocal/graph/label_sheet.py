"""Reading a CSV file of labels: path, start, end, label."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa

from glocal.errors import UsageError
from glocal.paths import escape
from glocal.sheets import Row, read_sheet
from glocal.video.timecode import TimecodeTrack

COLUMNS = {
    "path": ("file", "file path", "file name", "video", "clip"),
    "start": ("start s", "start seconds", "start time", "start timecode", "in", "tc in", "from"),
    "end": ("end s", "end seconds", "end time", "end timecode", "out", "tc out", "to", "stop"),
    "label": ("annotation", "note", "tag", "description", "comment"),
}
VIDEO_COLUMNS = ["id", "path", "duration_ms", "rate_numerator", "rate_denominator", "start_timecode", "drop_frame"]

END_SLACK_MS = 1_000  # a length that was rounded up still means the end
SHOWN_ERRORS = 10

_CLOCK = re.compile(r"\d{1,2}:\d\d:\d\d")

Video = dict[str, Any]


def read_label_sheet(source: Path, videos: pa.Table, root: str) -> list[dict[str, Any]]:
    """Rows of LABELS, less `withdrawn` and `noted_at`. One error names the wrong rows, so nothing is half read."""
    finder = _Finder(videos, root)
    labels, errors = [], []
    for row in read_sheet(source, COLUMNS):
        try:
            labels.append({**_read_row(row, finder), "origin": escape(source.name)})
        except ValueError as error:
            errors.append(str(row.error(str(error))))
    if errors:
        more = [f"...and {len(errors) - SHOWN_ERRORS} more rows"] if len(errors) > SHOWN_ERRORS else []
        raise UsageError("\n".join([*errors[:SHOWN_ERRORS], *more, "No label was stored."]))
    if not labels:
        raise UsageError(f"{source} has no rows below its header")
    return labels


def _read_row(row: Row, finder: "_Finder") -> dict[str, Any]:
    video = finder.find(row["path"])
    duration_ms, track = video["duration_ms"], TimecodeTrack.of(video)
    if not duration_ms:
        raise ValueError(f"nothing could be read of {video['path']}")
    if not row["label"]:
        raise ValueError("the label is empty")
    if bool(row["start"]) != bool(row["end"]):
        raise ValueError("give both a start and an end, or neither for the whole video")
    start_ms, end_ms = 0, duration_ms
    if row["start"]:
        start_ms = _read_time(row["start"], track, duration_ms, duration_ms - 1)
        end_ms = _read_time(row["end"], track, duration_ms, duration_ms + END_SLACK_MS)
    if end_ms < start_ms:
        raise ValueError(f"the end {row['end']} is before the start {row['start']}")
    if end_ms == start_ms:  # a mark on one frame
        end_ms += max(round(1000 / track.rate), 1)
    label = unicodedata.normalize("NFC", row["label"])
    return {"video_id": video["id"], "start_ms": start_ms, "end_ms": min(end_ms, duration_ms), "label": label}


def _read_time(text: str, track: TimecodeTrack, duration_ms: int, latest_ms: int) -> int:
    readings = {track.parse(text)}
    if track.start_frame and _CLOCK.fullmatch(text) and int(text.split(":")[0]) < 24:
        # A time code without its frames. In drop-frame code, most minutes have no frame 00.
        skips = track.drop_frame and text.endswith(":00") and text[-4] != "0"
        readings.add(track.parse(f"{text}:{round(track.rate) // 15 if skips else 0:02}"))
    inside = [time_ms for time_ms in readings if time_ms <= latest_ms]
    if len(inside) > 1:
        raise ValueError(f"{text!r} could be elapsed time or time code: write seconds, or add the frames ({text}:00)")
    if not inside:
        codes = f", from {track.format(0)} to {track.format(duration_ms)}" if track.start else ""
        raise ValueError(f"{text!r} is outside the video, which lasts {duration_ms / 1000:g} s{codes}")
    return inside[0]


def _plain(path: str) -> str:
    return unicodedata.normalize("NFC", path).replace("\\", "/").removeprefix("./").casefold()


class _Finder:
    """Finds a video by its stored path, by that path as typed on another system, or by its name alone."""

    def __init__(self, videos: pa.Table, root: str) -> None:
        self._root = _plain(root).rstrip("/") + "/"
        spellings: list[Callable[[str], str]] = [str, _plain, lambda path: _plain(path).rpartition("/")[2]]
        self._indexes: list[dict[str, list[Video]]] = [defaultdict(list) for _ in spellings]
        for video in videos.select(VIDEO_COLUMNS).to_pylist():
            for spell, index in zip(spellings, self._indexes, strict=True):
                index[spell(video["path"])].append(video)

    def find(self, typed: str) -> Video:
        exact, plain, by_name = self._indexes
        loose = _plain(typed)
        found = exact.get(typed) or plain.get(loose) or plain.get(loose.removeprefix(self._root)) or by_name.get(loose)
        if not found:
            raise ValueError(f"the store has no video {typed!r}: paths are relative to the archive")
        if len(found) > 1:
            raise ValueError(f"{typed!r} could be {found[0]['path']} or {found[1]['path']}: write its whole path")
        return found[0]
