"""Videos whose every frame is also in another, and the copy to keep. This only reports."""

import os

import numpy as np
import pyarrow as pa

from glocal.graph.describe import named, table
from glocal.graph.groups import Array, best_rows, number_groups, totals
from glocal.graph.panes import is_small
from glocal.graph.records import CONTAINER, records
from glocal.graph.spans import Spans, union
from glocal.graph.task import Task
from glocal.paths import is_remote, locate
from glocal.store.graph_schemas import DUPLICATES

RELATIONS = ("same picture", "identical")


def find_containers(task: Task, ends: Array) -> Array:
    """For each video that has one, the best file with other bytes that holds all of it, as rows of the videos."""
    videos = task.videos
    ends = ends.compress(~is_small(ends["box"]) & ~is_small(ends["far_box"]))  # an inset or a crop is another picture
    pair, first = number_groups(ends["video"], ends["far_video"])
    joined, _ = union(Spans.at(pair, ends["near_start_ms"], ends["near_end_ms"]))
    video, other = videos.rows(ends["video"][first]), videos.rows(ends["far_video"][first])
    duration_ms = videos.duration_ms[video]
    held = duration_ms - totals(joined.video, joined.length, len(first)) <= task.slack_ms(duration_ms)
    held &= videos.present[video] & videos.present[other] & (videos.content[video] != videos.content[other])
    return _best(task, records(CONTAINER, video=videos.content[video[held]], container=videos.content[other[held]]))


def list_duplicates(task: Task, containers: Array) -> pa.Table:
    """From every partition's containers, at most one row per video."""
    videos = task.videos
    itself = np.arange(len(videos.id))
    containers = _best(task, containers)
    step = itself.copy()
    step[containers["video"]] = containers["container"]
    # Following containers ends at a video that nothing holds, or in a ring of copies of each other, where the best
    # one is wanted. Frequent footage is linked to its first copies only, so the best may be several steps away.
    best = itself
    for _ in range(len(step).bit_length()):
        best = np.where(videos.quality[best[step]] < videos.quality[best], best[step], best)
        step = step[step]
    identical = videos.content != itself
    keep = np.where(identical, videos.content, best[step])
    rows = np.flatnonzero(videos.present & (keep != itself))
    columns = {
        "video_id": videos.id[rows],
        "best_id": videos.id[keep[rows]],
        "relation": named(RELATIONS, identical[rows].astype(np.int64)),
        "contained": _is_longer(task, keep[rows], rows),
        "bytes": videos.size[rows],
    }
    return table(DUPLICATES, columns)


def is_safe_to_delete(root: str, relation: str, path: str, best: str) -> bool:
    """A catalogue may name a file and a symbolic link to it, and the best copy may have gone since it was mined."""
    if relation != "identical":
        return False
    copy, kept = locate(root, path), locate(root, best)
    if is_remote(copy) or is_remote(kept):
        return copy != kept
    return os.path.isfile(kept) and os.path.realpath(copy) != os.path.realpath(kept)


def _is_longer(task: Task, container: Array, video: Array) -> Array:
    duration_ms = task.videos.duration_ms
    return duration_ms[container] - duration_ms[video] > task.slack_ms(duration_ms[container])


def _best(task: Task, containers: Array) -> Array:
    video, container = containers["video"], containers["container"]
    return containers.take(best_rows(video, ~_is_longer(task, container, video), task.videos.quality[container]))
