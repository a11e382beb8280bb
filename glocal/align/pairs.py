"""Linking each new video to the earlier ones that it has seeds with, and thinning what is aired too often."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from glocal.align.matches import Match, find_matches
from glocal.align.seeds import A_MS, A_SERIAL, B_MS, B_SERIAL, STRENGTH, THINNED, convincing, in_pair_order, runs
from glocal.footage import Footage
from glocal.join.buckets import REPRESENTATIVES
from glocal.join.evidence import required_evidence
from glocal.settings import Settings
from glocal.store.schemas import LINKS

OPEN_VIDEOS = 4096
THINNED_REACH_MS = 2_000  # a seed this near a keyframe with too many partners is of the same footage
THINNED_SHARE = 0.5  # of its seeds, that makes a link thinned


@dataclass(frozen=True)
class Video:
    id: int
    order: tuple[str, str]  # the video that sorts first is side a, so that no result hangs on which came first
    footage: Footage


def link_videos(
    seeds: np.ndarray, videos: pa.Table, open_footage: Callable[[dict[str, Any]], Footage], settings: Settings
) -> dict[str, list[pa.RecordBatch]]:
    """The links and the stills, from all the seeds of some later videos. `videos` is in order of serial."""
    seeds = in_pair_order(seeds)
    if settings.link.sentences == "points":
        seeds = seeds[convincing(seeds, required_evidence(settings.link.planned_hours))]
    serials = videos["serial"].to_numpy()

    @lru_cache(OPEN_VIDEOS)
    def video(serial: int) -> Video:
        (row,) = videos.slice(serials.searchsorted(serial), 1).to_pylist()
        return Video(row["id"], (row["fingerprint"], row["path"]), open_footage(row))

    found: dict[str, list[pa.RecordBatch]] = {"links": [], "stills": []}
    for run in runs(seeds[:, B_SERIAL]):
        linked = _link_video(seeds[run], video, settings)
        for table, still in (("links", False), ("stills", True)):
            rows = [_row(link) for link in linked if link.match.still == still]
            if rows:
                found[table].append(pa.RecordBatch.from_pylist(rows, LINKS))
    return found


@dataclass
class _Link:
    a: Video
    b: Video
    match: Match
    later_span_ms: tuple[int, int]
    thinned: bool


def _link_video(seeds: np.ndarray, video: Callable[[int], Video], settings: Settings) -> list[_Link]:
    """Earlier videos come first, and a moment that has all the links that it needs takes no more."""
    later = video(int(seeds[0, B_SERIAL]))
    moments, moment_of = np.unique(seeds[:, B_MS], return_inverse=True)
    crowded = np.unique(seeds[seeds[:, THINNED] > 0, B_MS])
    thinned = crowded.searchsorted(moments + THINNED_REACH_MS, "right") > crowded.searchsorted(
        moments - THINNED_REACH_MS
    )
    partners = np.zeros((2, len(moments)), int)  # the videos that each moment is linked to: by links, and by stills
    linked: list[_Link] = []
    for run in runs(seeds[:, A_SERIAL]):
        own = moment_of[run]
        full = partners[:, own].max(axis=0) >= np.where(thinned[own], REPRESENTATIVES, settings.link.max_linked_airings)
        thinned[own[full]] = True
        if full.all():
            continue
        earlier, open_seeds = video(int(seeds[run.start, A_SERIAL])), seeds[run][~full]
        swapped = later.order < earlier.order
        a, b, columns = (later, earlier, (B_MS, A_MS)) if swapped else (earlier, later, (A_MS, B_MS))
        reached = np.zeros_like(partners)
        for match in find_matches(a.footage, b.footage, open_seeds[:, (*columns, STRENGTH)], settings.assemble):
            if earlier is later and match.b_start_ms - match.a_start_ms < settings.link.within_video_min_gap_s * 1000:
                continue
            span = (match.a_start_ms, match.a_end_ms) if swapped else (match.b_start_ms, match.b_end_ms)
            reached[int(match.still), slice(*moments.searchsorted(span))] = 1
            linked.append(_Link(a, b, match, span, False))
        partners += reached
    for link in linked:
        inside = thinned[slice(*moments.searchsorted(link.later_span_ms))]
        link.thinned = bool(inside.sum() > THINNED_SHARE * len(inside))
    return linked


def _row(link: _Link) -> dict[str, Any]:
    return {"a_id": link.a.id, "b_id": link.b.id, **link.match.columns(), "thinned": link.thinned}
