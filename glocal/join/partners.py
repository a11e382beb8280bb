"""What both joins share: a bucket's order, its blocks, and the count of each keyframe's partner videos.

A bucket is sorted by serial and time, and a keyframe meets only those before it, a block at a time. Once it has
matched too many videos it stops, so footage that is aired thousands of times costs time in proportion.
"""

import numpy as np

from glocal.compiled import kernel, leaf, prefetch
from glocal.join.postings import KEY, SERIAL, TIME

CACHE_LINE_BYTES = 64
Found = list[tuple[int, int, int, int]]  # the earlier row, the later row, the strength, the partner's number from 1


@kernel
def as_rows(found: Found) -> np.ndarray:
    return np.array(found, np.int64) if len(found) else np.empty((0, 4), np.int64)


@kernel
def next_bucket(keys: np.ndarray, start: int) -> tuple[int, int]:
    """The bounds of the first run of two or more equal keys from `start` on; an empty range at the end."""
    while start + 1 < len(keys) and keys[start] != keys[start + 1]:
        start += 1
    stop = start + 1
    while stop < len(keys) and keys[stop] == keys[start]:
        stop += 1
    return (start, stop) if stop - start > 1 else (len(keys), len(keys))


def bucket_order(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows' numbers in order of key, serial and time, and their keys in that order."""
    keys, stamps = _heads(rows)
    by_time = np.argsort(stamps)
    packed = keys[by_time].astype(np.uint64) << np.uint64(32) | np.arange(len(rows), dtype=np.uint64)
    packed.sort()
    return by_time[packed.astype(np.uint32)], (packed >> np.uint64(32)).astype(np.uint32)


@kernel
def _heads(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    keys, stamps = np.empty(len(rows), np.uint32), np.empty(len(rows), np.int64)
    for n in range(len(rows)):
        keys[n], stamps[n] = rows[n, KEY], np.int64(rows[n, SERIAL]) << 32 | np.int64(rows[n, TIME])
    return keys, stamps


@leaf
def fetch_row(rows: np.ndarray, row: int) -> None:
    """A bucket's rows lie all over their group, so each is asked for some time before it is read."""
    first = row * rows.strides[0]
    for byte in range(first, first + rows.strides[0] + CACHE_LINE_BYTES - 1, CACHE_LINE_BYTES):
        prefetch(rows, np.uint64(byte))


@leaf
def fetch_rows(rows: np.ndarray, order: np.ndarray, start: int, stop: int) -> None:
    for n in range(start, stop):
        fetch_row(rows, order[n])


@kernel
def eligible_counts(rows: np.ndarray, members: np.ndarray, roles: np.ndarray, new: int, gap_ms: int) -> np.ndarray:
    """For each member of a bucket, how many of the first members it is to be compared with."""
    counts = np.zeros(len(members), np.int64)
    reach = 0
    for j in range(len(members)):
        serial = rows[members[j], SERIAL]
        if j and serial != rows[members[j - 1], SERIAL]:
            reach = j
        while gap_ms >= 0 and reach < j and rows[members[reach], TIME] + gap_ms <= rows[members[j], TIME]:
            reach += 1
        if roles[serial] == new:
            counts[j] = reach
    return counts


@kernel
def block_end(rows: np.ndarray, members: np.ndarray, start: int, size: int) -> int:
    """A block takes in the rest of its last video, so that results do not hang on where blocks fall."""
    stop = min(start + size, len(members))
    while stop < len(members) and rows[members[stop], SERIAL] == rows[members[stop - 1], SERIAL]:
        stop += 1
    return stop
