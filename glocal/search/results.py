"""Matches as users get them: as lines to read, and as rows like those of the links export."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from glocal.export.links import present_links
from glocal.export.stretches import Stretches
from glocal.search.archive import Video
from glocal.search.query import Answer
from glocal.store.schemas import LINKS, VIDEOS
from glocal.video.timecode import TimecodeTrack

NOTABLE_SPEED = 0.02  # a smaller change of speed is not mentioned


def answer_lines(answer: Answer) -> Iterator[str]:
    clip = answer.clip
    if not answer.is_read:
        yield f"{clip['path']}: not read: {clip['reason']}"
        return
    count, remark = len(answer.matches), f" ({clip['reason']})" if clip["reason"] else ""
    yield f"{clip['path']}: {f'{count} matches' if count > 1 else '1 match' if count else 'no match'}{remark}"
    for video, match in answer.matches:
        notes = [f"score {match.score:.2f}"]
        notes += ["still picture"] if match.still else []
        notes += ["mirrored"] if match.mirrored else []
        notes += [f"speed {match.speed:.2f}"] if match.speed and abs(match.speed - 1) >= NOTABLE_SPEED else []
        notes += ["file missing"] if video["state"] == "missing" else []
        there = "the image" if video["still"] else _timecodes(video, match.a_start_ms, match.a_end_ms)
        here = "the image" if clip["still"] else _timecodes(clip, match.b_start_ms, match.b_end_ms)
        yield f"  {here}  is  {video['path']}  {there}  ({', '.join(notes)})"


def _timecodes(video: Video, start_ms: int, end_ms: int) -> str:
    track = TimecodeTrack.of(video)
    return f"{track.format(start_ms)}-{track.format(end_ms)}"


def match_table(answers: Sequence[Answer]) -> pa.Table:
    """The columns of the links export, with the archive as `a` and the clip as `b`, and `still`."""
    rows, videos, stills = [], {}, []
    for number, answer in enumerate(answers):
        for video, match in answer.matches:
            rows.append({"a_id": video["id"], "b_id": number, **match.columns()})
            videos[video["id"]] = video
            stills.append(match.still)
    clips = [answer.clip | {"id": number} for number, answer in enumerate(answers)]
    sides = (Stretches(pa.Table.from_pylist(side, VIDEOS)) for side in (list(videos.values()), clips))
    table = present_links(pa.Table.from_pylist(rows, LINKS), *sides)
    return table.drop_columns(["thinned"]).append_column("still", pa.array(stills, pa.bool_()))
