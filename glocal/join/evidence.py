"""How well two signatures agree in their geometry. It runs inside the bucket, so chance seeds are never shuffled."""

import math

import numpy as np

from glocal.compiled import float32, int64, kernel, leaf, popcount
from glocal.features.places import SCALE_STEPS_PER_OCTAVE
from glocal.join.sentences import MAX_WORDS
from glocal.join.signatures import FINE_PER_COARSE_SCALE

CLOSE_BITS = 6  # two cells this few bits apart propose a map
GUIDED_BITS = 10  # under a map, points in the same place count by how far inside this they are
TWIN_BITS = 8
MIN_PROPOSERS = 4
MAX_HYPOTHESES = 8
MAX_TURN = 0.3  # the tangent of the largest rotation
POINTING_SLACK = 0.4  # the tangent of the largest angle between two points' directions from their anchors
MIN_SPREAD = 1.2  # of the agreeing points across their narrowest axis, in steps: less is a line of text
_OCTAVES_PER_STEP = FINE_PER_COARSE_SCALE / SCALE_STEPS_PER_OCTAVE
_ZOOMS = 2.0 ** (_OCTAVES_PER_STEP * np.arange(-7, 8))  # by the difference of two coarse scales, from -7
_ZOOM_SLACK = 1.6

# On real footage, this share of unrelated keyframe pairs reaches this evidence, and ten times fewer for each step more.
CHANCE_EVIDENCE, CHANCE_RATE, EVIDENCE_PER_DECADE = 20, 2e-7, 15.0
KEYFRAMES_PER_HOUR = 2_870  # the 2008 paper's
CHANCE_SEEDS_PER_HOUR = 100  # what the verifier can turn down in a small share of a run
LEAST_EVIDENCE = 30
SECOND_SEED_CREDIT = 14  # a seed this much weaker will do if another lies on the same time line


def required_evidence(planned_hours: float) -> int:
    """The evidence at which an archive of this size gets no more chance seeds than it can afford."""
    pairs_per_hour = KEYFRAMES_PER_HOUR**2 * planned_hours / 2
    excess_decades = math.log10(CHANCE_RATE * pairs_per_hour / CHANCE_SEEDS_PER_HOUR)
    return max(round(CHANCE_EVIDENCE + EVIDENCE_PER_DECADE * excess_decades), LEAST_EVIDENCE)


@kernel
def workspace() -> tuple[np.ndarray, np.ndarray]:
    """The last two arguments of `evidence`, which is called too often to allocate them."""
    spare = np.zeros(5 * MAX_WORDS, np.uint32)
    first = -int64(spare.ctypes.data) % 64 // 4  # a vector that straddles two cache lines is several times slower
    return spare[first : first + 4 * MAX_WORDS].reshape(4, MAX_WORDS), np.empty((MAX_WORDS, 6), np.float32)


@kernel
def unpack(place: int) -> tuple[int, int, int, int]:
    """x, y, scale and flipped."""
    bits = int64(place)
    return bits >> 10, bits >> 4 & 63, bits >> 1 & 7, bits & 1


@leaf
def _ranked(cell: int, other: int, index: int) -> np.uint32:
    """The bits in which two cells differ, above a byte for the other's index."""
    return np.uint32(popcount(np.uint32(cell ^ other)) << np.uint32(8) | np.uint32(index))


@leaf
def _offsets(place: int, x0: int, y0: int, facing: float) -> tuple[float, float]:
    x, y = float32(np.int32(place >> 10)), float32(np.int32(place >> 4 & 63))
    return (x - float32(x0)) * facing, y - float32(y0)


@leaf
def _point_alike(x: float, y: float, u: float, v: float) -> bool:
    """Whether two offsets from the anchors have about one direction. Short ones have more slack."""
    return abs(x * v - y * u) < float32(POINTING_SLACK) * (x * u + y * v + float32(6))


@leaf
def may_be_twins(a_cell: int, a_place: int, a_anchor: int, b_cell: int, b_place: int, b_anchor: int) -> bool:
    """Whether two points are alike, and lie from their anchors' places as the change between those would have it."""
    ax, ay, a_scale, a_flip = unpack(a_anchor)
    bx, by, b_scale, b_flip = unpack(b_anchor)
    x, y = _offsets(a_place, ax, ay, float32(1 - 2 * (a_flip ^ b_flip)))
    u, v = _offsets(b_place, bx, by, float32(1))
    step = b_scale - a_scale
    growth = (u * u + v * v) / ((x * x + y * y) * _ZOOMS[step + 7] ** 2)
    return (
        (popcount(np.uint32(a_cell ^ b_cell)) <= TWIN_BITS)
        & (abs(unpack(b_place)[2] - unpack(a_place)[2] - step) <= 1)
        & _point_alike(x, y, u, v)
        & (growth < _ZOOM_SLACK**2)
        & (growth > _ZOOM_SLACK**-2)
    )


@leaf
def evidence(
    a_cells: np.ndarray,
    a_places: np.ndarray,
    a_anchor: int,
    b_cells: np.ndarray,
    b_places: np.ndarray,
    b_anchor: int,
    lanes: np.ndarray,
    work: np.ndarray,
) -> int:
    """The sum, over the points that one map brings together, of how alike they are. The anchors are one such pair."""
    ax, ay, a_scale, a_flip = unpack(a_places[a_anchor])
    bx, by, b_scale, b_flip = unpack(b_places[b_anchor])
    mirrored, step = a_flip ^ b_flip, b_scale - a_scale
    own, nearest, partner, fits = lanes[0], lanes[1], lanes[2], lanes[3]
    for i in range(len(a_cells)):
        own[i] = a_cells[i]
    for i in range(MAX_WORDS):
        nearest[i], partner[i] = 0xFFFF, b_cells[len(b_cells) - 1]
    for j in range(len(b_cells)):
        partner[j] = b_cells[j]
    for j in range(0, len(b_cells), 4):  # four at a time over a fixed length, so that it stays in vector registers
        one, two, three, four, index = partner[j], partner[j + 1], partner[j + 2], partner[j + 3], np.uint32(j)
        for i in range(MAX_WORDS):
            near = min(_ranked(own[i], one, 0), _ranked(own[i], two, 1))
            near = min(near, min(_ranked(own[i], three, 2), _ranked(own[i], four, 3)))
            nearest[i] = min(nearest[i], np.uint32(near | index))
    for i in range(len(a_cells)):
        own[i], partner[i] = a_places[i], b_places[np.uint8(nearest[i])]
    facing, count = float32(1 - 2 * mirrored), 0
    for i in range(MAX_WORDS):  # most pairs end here, so it has no branch
        x, y, u, v = _offsets(own[i], ax, ay, facing) + _offsets(partner[i], bx, by, float32(1))
        steps = np.int32(np.int32(partner[i] >> 1 & 7) - np.int32(own[i] >> 1 & 7) - np.int32(step))
        alike = (nearest[i] < np.uint32(CLOSE_BITS + 1 << 8)) & (
            np.uint32((own[i] ^ partner[i]) & 1) == np.uint32(mirrored)
        )
        fits[i] = alike & (np.uint32(steps + 1) <= 2) & _point_alike(x, y, u, v)
    fits[a_anchor] = 0
    for i in range(len(a_cells)):
        count += int64(fits[i])
    if count < MIN_PROPOSERS - 1:
        return 0
    count = 0
    for i in range(len(a_cells)):
        if fits[i]:
            work[count, 0], work[count, 1] = _offsets(own[i], ax, ay, facing)
            work[count, 2], work[count, 3] = _offsets(partner[i], bx, by, float32(1))
            count += 1
    if not _keep_agreeing(work, count, _ZOOMS[step + 7]):
        return 0
    return _guided_sum(a_cells, a_places, a_anchor, b_cells, b_places, b_anchor, nearest, work, count)


@leaf
def _keep_agreeing(pairs: np.ndarray, count: int, zoom: float) -> bool:
    """Mark, in column 4, the pairs of offsets from the anchors that the best zoom and turn explain."""
    best, tried = 0, 0
    for proposer in range(count):
        x, y, u, v = pairs[proposer, 0], pairs[proposer, 1], pairs[proposer, 2], pairs[proposer, 3]
        square = x * x + y * y
        cos, sin = (x * u + y * v) / square, (x * v - y * u) / square
        if square < 9 or not zoom / _ZOOM_SLACK < cos < zoom * _ZOOM_SLACK or abs(sin) > MAX_TURN * cos:
            continue
        agreeing = 0
        for m in range(count):
            x, y = cos * pairs[m, 0] - sin * pairs[m, 1], sin * pairs[m, 0] + cos * pairs[m, 1]
            pairs[m, 5] = (x - pairs[m, 2]) ** 2 + (y - pairs[m, 3]) ** 2 <= 2.5 + 0.03 * (x * x + y * y)
            agreeing += int(pairs[m, 5])
        if agreeing > best:
            best = agreeing
            for m in range(count):
                pairs[m, 4] = pairs[m, 5]
        tried += 1
        if tried == MAX_HYPOTHESES or 2 * best > count + 2:
            break
    return best >= MIN_PROPOSERS - 1


@leaf
def _guided_sum(
    a_cells: np.ndarray,
    a_places: np.ndarray,
    a_anchor: int,
    b_cells: np.ndarray,
    b_places: np.ndarray,
    b_anchor: int,
    nearest: np.ndarray,
    pairs: np.ndarray,
    count: int,
) -> int:
    # A zoom per axis and a turn, by least squares over the marked pairs and the anchors, which lie at the origin.
    n, mx, my, mu, mv, xx, yy, xu, yv, twist = 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    for m in range(count):
        if pairs[m, 4]:
            x, y, u, v = pairs[m, 0], pairs[m, 1], pairs[m, 2], pairs[m, 3]
            n, mx, my, mu, mv = n + 1, mx + x, my + y, mu + u, mv + v
            xx, yy, xu, yv, twist = xx + x * x, yy + y * y, xu + x * u, yv + y * v, twist + x * v - y * u
    mx, my, mu, mv = mx / n, my / n, mu / n, mv / n
    xx, yy, xu, yv = xx - n * mx * mx, yy - n * my * my, xu - n * mx * mu, yv - n * my * mv
    zoom, sin = (xu + yv) / (xx + yy), (twist - n * (mx * mv - my * mu)) / (xx + yy)
    prior = 20.0  # draws an axis along which the points barely spread to the common zoom
    wide, tall = (xu + prior * zoom) / (xx + prior), (yv + prior * zoom) / (yy + prior)

    ax, ay, _, a_flip = unpack(a_places[a_anchor])
    bx, by, _, b_flip = unpack(b_places[b_anchor])
    mirrored, reach = a_flip ^ b_flip, 1.2 + 0.8 * zoom * zoom
    total, found, taken = 0, 0, 0
    for i in range(len(a_cells)):
        x, y, scale, flip = unpack(a_places[i])
        dx, dy = (x - ax) * (1 - 2 * mirrored) - mx, y - ay - my
        to_x, to_y = bx + mu + wide * dx - sin * dy, by + mv + sin * dx + tall * dy
        for turn in range(len(b_cells) + 1 if nearest[i] >> 8 <= GUIDED_BITS else 0):
            j = turn - 1 if turn else int64(nearest[i] & 255)  # the nearest first, which is mostly the one
            likeness = GUIDED_BITS + 1 - int64(popcount(np.uint32(a_cells[i] ^ b_cells[j])))
            if likeness > 0 and not taken >> j & 1:
                u, v, other_scale, other_flip = unpack(b_places[j])
                ratio = _ZOOMS[other_scale - scale + 7] / zoom
                fits = flip ^ other_flip == mirrored and 1 / _ZOOM_SLACK < ratio < _ZOOM_SLACK
                if fits and (u - to_x) ** 2 + (v - to_y) ** 2 <= reach:
                    pairs[found, 0], pairs[found, 1] = x, y
                    total, found, taken = total + likeness, found + 1, taken | 1 << j
                    break
    return total if found > 2 and _narrowest_spread(pairs, found) * max(zoom, 1.0) >= MIN_SPREAD else 0


@leaf
def _narrowest_spread(points: np.ndarray, count: int) -> float:
    """Without whichever point adds most to it: one that agrees by chance must not vouch for a line of text."""
    sx, sy, sxx, syy, sxy, least = 0.0, 0.0, 0.0, 0.0, 0.0, np.inf
    for m in range(count):
        x, y = points[m, 0], points[m, 1]
        sx, sy, sxx, syy, sxy = sx + x, sy + y, sxx + x * x, syy + y * y, sxy + x * y
    for m in range(count):
        x, y, n = points[m, 0], points[m, 1], count - 1
        mx, my = (sx - x) / n, (sy - y) / n
        xx, yy, xy = (sxx - x * x) / n - mx * mx, (syy - y * y) / n - my * my, (sxy - x * y) / n - mx * my
        least = min(least, (xx + yy) / 2 - np.sqrt(((xx - yy) / 2) ** 2 + xy * xy))
    return np.sqrt(max(least, 0.0))
