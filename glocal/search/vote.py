"""From the neighbours of a clip's points to seeds: pairs of keyframes whose points agree, then a vote by offset."""

from collections.abc import Iterator, Sequence

import numpy as np

from glocal.compiled import kernel
from glocal.features.places import FLIPPED, SCALE, SCALE_STEPS_PER_OCTAVE, X, Y
from glocal.footage import Keyframes
from glocal.zgrid.lookup import Hits
from glocal.zgrid.shard import as_columns

# The columns of a pair of keyframes. The last three are a seed.
SERIAL, ARCHIVE_MS, CLIP_MS, STRENGTH = range(4)
NO_PAIRS = np.zeros((0, 4), np.int64)

MIN_STRENGTH = 3  # points that agree, in a pair
MIN_VOTES = 7  # points that agree, in all the pairs near one time offset
MAX_SCALE_STEPS = 6  # between the changes of scale of two points that agree
PLACE_TOLERANCE = 5.0  # in 256ths of the picture, and on top of it
STRETCH_TOLERANCE = 0.3  # this share of the distance between the two points
MAX_ANCHORS = 24  # of a pair's hits, tried as the one that the others agree with
OFFSET_TOLERANCE_MS = 1_000
VOTE_REACH_MS = 8_000
RIVALS_KEPT = 2  # of the archive keyframes within VOTE_REACH_MS that a clip's keyframe resembles


def keyframe_pairs(blocks: Sequence[Keyframes], hits: Hits, aspects: np.ndarray) -> list[np.ndarray]:
    """Each block's pairs, from the hits of all the blocks' descriptors. `aspects` holds the archive's, by serial."""
    sizes = np.concatenate([np.diff(block.starts) for block in blocks])
    keyframes = np.repeat(np.arange(len(sizes), dtype=np.min_scalar_type(len(sizes))), sizes)
    order = np.argsort(hits.points["serial"].astype(np.int64) << 32 | hits.points["time_ms"])
    order = order[np.argsort(keyframes[hits.queries[order]], kind="stable")]
    points, counts = hits.points.take(order), [len(block.times_ms) for block in blocks]
    pairs = _agreeing_pairs(
        hits.queries[order],
        as_columns(points),
        points["place"].copy().view(np.uint8).reshape(-1, 4),
        aspects,
        keyframes.astype(np.int32),
        np.concatenate([block.places for block in blocks]),
        np.repeat([float(block.aspect) for block in blocks], counts),
    )
    block_starts = np.searchsorted(pairs[:, CLIP_MS], np.cumsum(counts)[:-1])
    pairs[:, CLIP_MS] = np.concatenate([block.times_ms for block in blocks])[pairs[:, CLIP_MS]]
    return np.split(pairs, block_starts)


@kernel
def _agreeing_pairs(
    queries: np.ndarray,
    points: np.ndarray,
    archive_places: np.ndarray,
    archive_aspects: np.ndarray,
    keyframes: np.ndarray,
    clip_places: np.ndarray,
    clip_aspects: np.ndarray,
) -> np.ndarray:
    """Hits come grouped by pair. In the result, CLIP_MS still holds the number of the clip's keyframe."""
    pairs = np.empty((len(queries) // MIN_STRENGTH, 4), np.int64)
    counted_for = np.full(len(clip_places), -1)
    count = start = 0
    while start < len(queries):
        pair, stop = (points[start, 0], points[start, 1], keyframes[queries[start]]), start + 1
        while stop < len(queries) and (points[stop, 0], points[stop, 1], keyframes[queries[stop]]) == pair:
            stop += 1
        if stop - start >= MIN_STRENGTH:
            widths, strength = (np.sqrt(archive_aspects[pair[0]]), np.sqrt(clip_aspects[pair[2]])), 0
            for anchor in range(start, stop, (stop - start) // MAX_ANCHORS + 1):
                agreeing = _agreeing(queries, archive_places, clip_places, widths, anchor, start, stop, counted_for)
                strength = max(strength, agreeing)
            pairs[count, SERIAL], pairs[count, ARCHIVE_MS], pairs[count, CLIP_MS] = pair
            pairs[count, STRENGTH] = strength
            count += strength >= MIN_STRENGTH
        start = stop
    return pairs[:count]


@kernel
def _agreeing(
    queries: np.ndarray,
    archive: np.ndarray,
    clip: np.ndarray,
    widths: tuple[float, float],
    anchor: int,
    start: int,
    stop: int,
    counted_for: np.ndarray,
) -> int:
    """The clip's points that moved as the anchor says: with its mirroring, and by its change of scale.

    `widths` are those of the two pictures when each has an area of 1, which is the unit of a point's scale.
    """
    own = queries[anchor]
    mirrored = (archive[anchor, FLIPPED] ^ clip[own, FLIPPED]) & 1
    steps = np.int64(clip[own, SCALE]) - np.int64(archive[anchor, SCALE])
    zoom = 2.0 ** (steps / SCALE_STEPS_PER_OCTAVE)
    across, down = (-zoom if mirrored else zoom) * widths[0], zoom / widths[0]
    counted_for[own], count = anchor, 1
    for hit in range(start, stop):
        other = queries[hit]
        if counted_for[other] == anchor or (archive[hit, FLIPPED] ^ clip[other, FLIPPED]) & 1 != mirrored:
            continue
        if abs(np.int64(clip[other, SCALE]) - np.int64(archive[hit, SCALE]) - steps) > MAX_SCALE_STEPS:
            continue
        x = across * (np.float64(archive[hit, X]) - archive[anchor, X])
        y = down * (np.float64(archive[hit, Y]) - archive[anchor, Y])
        miss_x = (np.float64(clip[other, X]) - clip[own, X]) * widths[1] - x
        miss_y = (np.float64(clip[other, Y]) - clip[own, Y]) / widths[1] - y
        distance = np.sqrt(x * x + y * y)
        if distance > 0 and np.sqrt(miss_x**2 + miss_y**2) <= PLACE_TOLERANCE + STRETCH_TOLERANCE * distance:
            counted_for[other] = anchor
            count += 1
    return count


def holders(pairs: np.ndarray) -> int:
    """The videos that have a keyframe beyond doubt among these pairs."""
    return len(np.unique(pairs[pairs[:, STRENGTH] >= MIN_VOTES, SERIAL]))


def vote(pairs: np.ndarray, points: int) -> Iterator[tuple[int, np.ndarray]]:
    """The serials that one clip's pairs speak for, each with its seeds. Their strength is a percentage of `points`."""
    pairs = pairs[np.lexsort((pairs[:, ARCHIVE_MS], pairs[:, CLIP_MS], pairs[:, SERIAL]))]
    pairs = pairs[_best_among_rivals(pairs)]
    pairs = pairs[_votes(pairs) >= MIN_VOTES]
    pairs[:, STRENGTH] = np.ceil(pairs[:, STRENGTH] * 100 / points)
    for own in np.split(pairs, np.flatnonzero(np.diff(pairs[:, SERIAL])) + 1) if len(pairs) else []:
        yield int(own[0, SERIAL]), own[:, ARCHIVE_MS:].astype(np.int32)


@kernel
def _best_among_rivals(pairs: np.ndarray) -> np.ndarray:
    """Within a shot every keyframe resembles the next, and only the likest are worth verifying."""
    kept = np.empty(len(pairs), np.bool_)
    for i in range(len(pairs)):
        better = 0
        for step in (-1, 1):
            j = i + step
            while 0 <= j < len(pairs) and abs(pairs[j, ARCHIVE_MS] - pairs[i, ARCHIVE_MS]) <= VOTE_REACH_MS:
                if pairs[j, SERIAL] != pairs[i, SERIAL] or pairs[j, CLIP_MS] != pairs[i, CLIP_MS]:
                    break
                better += pairs[j, STRENGTH] > pairs[i, STRENGTH]
                j += step
        kept[i] = better < RIVALS_KEPT
    return kept


@kernel
def _votes(pairs: np.ndarray) -> np.ndarray:
    """For each pair, the strength of the pairs of its video that are near it in the clip and have its time offset."""
    votes = pairs[:, STRENGTH].copy()
    for i in range(len(pairs)):
        for j in range(i + 1, len(pairs)):
            later_ms = pairs[j, CLIP_MS] - pairs[i, CLIP_MS]
            if pairs[j, SERIAL] != pairs[i, SERIAL] or later_ms > VOTE_REACH_MS:
                break
            if later_ms and abs(pairs[j, ARCHIVE_MS] - pairs[i, ARCHIVE_MS] - later_ms) <= OFFSET_TOLERANCE_MS:
                votes[i] += pairs[j, STRENGTH]
                votes[j] += pairs[i, STRENGTH]
    return votes
