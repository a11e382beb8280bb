"""Stretches of video for an editor, as an OpenTimelineIO timeline: one clip a row, end to end on one track."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

import opentimelineio as otio
import pyarrow as pa
from opentimelineio.opentime import RationalTime, TimeRange

from glocal.errors import UsageError
from glocal.export import table_pieces
from glocal.paths import is_remote, locate
from glocal.store.reader import Store
from glocal.video.timecode import TimecodeTrack

MAX_CLIPS = 200_000  # editing programs slow to a halt long before

# By table: what a clip is called, and the order of the clips.
CLIPS = {
    "families": ("{kind} {family}", ["family"]),
    "sequences": ("{kind} {family}", ["family", "aired_at", "path", "start"]),
    "segments": ("{kind}", ["path", "start"]),
    "annotations": ("{label}", ["label", "path", "start"]),
}


def write_otio(store: Store, table: str, target: Path) -> None:
    if table not in CLIPS:
        raise UsageError(f"{table} is not a list of clips: export one of {', '.join(CLIPS)} as a timeline")
    name, order = CLIPS[table]
    rows = pa.concat_tables(table_pieces(store, table))
    if len(rows) > MAX_CLIPS:
        raise UsageError(f"{table} has over {MAX_CLIPS:,} rows, too many for a timeline: export it as CSV or Parquet")
    columns = ["path", "duration_ms", "rate_numerator", "rate_denominator", "start_timecode", "drop_frame"]
    videos = {video["path"]: video for video in store.videos.select(columns).to_pylist()}
    track = otio.schema.Track(name=table)
    for row in rows.sort_by([(column, "ascending") for column in order]).to_pylist():
        track.append(_clip(name.format(**row), row, videos[row["path"]], store.root))
    otio.adapters.write_to_file(otio.schema.Timeline(name=f"Glocal {table}", tracks=[track]), str(target), "otio_json")


def _clip(name: str, row: dict[str, Any], video: dict[str, Any], root: str) -> otio.schema.Clip:
    code = TimecodeTrack.of(video)
    rate = float(code.rate)

    def frames(start_s: float, end_s: float) -> TimeRange:
        first = round(start_s * rate)
        return TimeRange(
            RationalTime(code.start_frame + first, rate), RationalTime(max(round(end_s * rate) - first, 1), rate)
        )

    media = otio.schema.ExternalReference(_url(locate(root, row["path"])), frames(0, video["duration_ms"] / 1000))
    facts = {
        key: value if isinstance(value, int | float) else str(value) for key, value in row.items() if value is not None
    }
    return otio.schema.Clip(name, media, frames(row["start"], row["end"]), {"glocal": facts})


def _url(location: str) -> str:
    if not is_remote(location):
        return Path(location).as_uri()
    scheme, _, rest = location.partition("://")
    host, _, key = rest.partition("/")
    bucket = host.partition("?")[0].rpartition("@")[2]  # without options or credentials
    return f"{scheme}://{bucket}/{quote(key)}"
