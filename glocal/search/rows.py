"""A store's descriptors as the rows of an index."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from more_itertools import constrained_batches

from glocal.footage import Keyframes
from glocal.store.files import StoreFiles
from glocal.store.footage import StoredFootage
from glocal.zgrid.layout import Rows
from glocal.zgrid.shard import POINT

PIECE_ROWS = 1_000_000
SAMPLE_BLOCKS = 256
SAMPLE_ROWS_PER_BLOCK = 256
FOOTAGE_COLUMNS = ["id", "serial", "keyframes", "duration_ms", "parts"]


@dataclass(frozen=True)
class Part:
    """Consecutive blocks of a video: the unit in which its descriptors are shared out."""

    video: dict[str, Any]  # FOOTAGE_COLUMNS, with this one part
    blocks: range
    keyframes: float  # if they are spread evenly over the video


def keyframes_by_serial(videos: pa.Table) -> dict[int, int]:
    """The videos that can be found: those with points in the store, even if their files are gone."""
    counts = zip(videos["serial"].to_pylist(), videos["keyframes"].to_pylist(), strict=True)
    return {serial: count for serial, count in counts if serial is not None and count}


def parts_of(videos: pa.Table, serials: Iterable[int]) -> list[Part]:
    wanted, parts = set(serials), []
    for video in videos.select(FOOTAGE_COLUMNS).to_pylist():
        for part in video["parts"] if video["serial"] in wanted else []:
            share = part["blocks"] / sum(other["blocks"] for other in video["parts"])
            blocks = range(part["first_block"], part["first_block"] + part["blocks"])
            parts.append(Part(video | {"parts": [part]}, blocks, video["keyframes"] * share))
    return parts


def in_batches(parts: Sequence[Part], keyframes: float) -> list[list[Part]]:
    """Runs of parts that hold about that many keyframes."""
    batches = constrained_batches(parts, math.ceil(keyframes), get_len=lambda part: round(part.keyframes), strict=False)
    return list(map(list, batches))


def rows_of(files: StoreFiles, parts: Iterable[Part]) -> Iterator[Rows]:
    """The parts' descriptors, about PIECE_ROWS at a time."""
    descriptors, points, count = [], [], 0
    for part in parts:
        footage = StoredFootage(files, part.video)
        for keyframes in filter(None, map(footage.keyframes, part.blocks)):
            descriptors.append(keyframes.descriptors)
            points.append(_points(part.video["serial"], keyframes))
            count += len(keyframes.places)
            if count >= PIECE_ROWS:
                yield np.concatenate(descriptors), np.concatenate(points)
                descriptors, points, count = [], [], 0
    if count:
        yield np.concatenate(descriptors), np.concatenate(points)


def _points(serial: int, keyframes: Keyframes) -> np.ndarray:
    points = np.empty(len(keyframes.places), POINT)
    points["serial"], points["time_ms"] = serial, np.repeat(keyframes.times_ms, np.diff(keyframes.starts))
    points["place"] = keyframes.places.view("<u4").ravel()
    return points


def sample_of(files: StoreFiles, parts: Sequence[Part]) -> tuple[np.ndarray, float]:
    """Descriptors from evenly spaced blocks, in their order, and the mean number of points in a keyframe."""
    ends = np.cumsum([len(part.blocks) for part in parts])
    wanted = min(SAMPLE_BLOCKS, int(ends[-1]))
    taken, points, keyframe_count = [], 0, 0
    for position in np.arange(wanted) * ends[-1] // wanted:
        number = int(np.searchsorted(ends, position, "right"))
        found = StoredFootage(files, parts[number].video).keyframes(parts[number].blocks[position - ends[number]])
        if found and len(found.places):
            taken.append(found.descriptors[:: len(found.places) // SAMPLE_ROWS_PER_BLOCK + 1].copy())
            points, keyframe_count = points + len(found.places), keyframe_count + len(found.times_ms)
    if not taken:  # nearly all of the footage is blank, so its first piece is all or most of its points
        descriptors, _ = next(rows_of(files, parts))
        return descriptors, len(descriptors) / sum(part.keyframes for part in parts)
    return np.concatenate(taken), points / keyframe_count
