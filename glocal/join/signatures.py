"""A keyframe's Glocal signature, as stored: the Z-grid cells of its strongest points, and roughly where they lie."""

import math

import numpy as np

from glocal.compiled import int64, kernel
from glocal.features.model import COMMON_DEPTH, Model
from glocal.features.places import FLIPPED, SCALE, X, Y, is_overlaid
from glocal.footage import Keyframes
from glocal.settings.method import ExtractSettings
from glocal.store.records import Signatures
from glocal.zgrid.partition import KEY_DEPTH, cell_keys, level_margins

# A coarse place is 16 bits: x (6), y (6), scale (3) and flipped (1), from the top.
STEPS_PER_SIDE = 42  # of a square with the picture's area, so that x and y have one unit whatever the aspect
FINE_PER_COARSE_SCALE = 7
FIRST_FINE_SCALE = 18

STEADY_DEPTH = 26  # a point is steady if a copy is likely to put it in the same cell at this depth
RANK_WEIGHT, RANK_OFFSET = 0.75, 4  # a weak point is less likely to be in a copy's signature at all
REPEAT_WINDOW_MS = 4_000  # a cell is a sentence once in each such window, so a still scene spreads its chances
FIXED_TOLERANCE = (1, 2, 3)  # in x, y and scale: a point this near one of a neighbouring keyframe is fixed
OVERLAY_PENALTY = 1.5  # on the merit of a point where overlays lie; a fixed one would crowd its bucket, and is out

_MARGIN_STEPS = 8
_LOG_KEEPS_SIDE = np.log([0.5 + 0.5 * math.erf(step / _MARGIN_STEPS / 2**0.5) for step in range(4 * _MARGIN_STEPS)])


def sign(serial: int, keyframes: Keyframes, model: Model, settings: ExtractSettings) -> Signatures:
    """The signatures of one block's keyframes."""
    count = len(keyframes.times_ms)
    cells = cell_keys(model.grid, keyframes.descriptors)
    common = np.isin(cells >> (KEY_DEPTH - COMMON_DEPTH), np.array(model.common_cells, np.uint32))
    telling = np.flatnonzero(~common)
    owners = keyframes.starts.searchsorted(telling, "right") - 1
    ranks = np.arange(len(telling)) - owners.searchsorted(owners)
    strong = ranks < settings.signature_points
    points, owners, ranks = telling[strong], owners[strong], ranks[strong]
    starts = owners.searchsorted(np.arange(count + 1)).astype(np.int32)

    merit = _steadiness(keyframes.descriptors[points], model) - RANK_WEIGHT * np.log(ranks + RANK_OFFSET)
    merit -= OVERLAY_PENALTY * is_overlaid(keyframes.places[points, Y])
    points = points[np.lexsort((-merit, owners))]
    windows = keyframes.times_ms // REPEAT_WINDOW_MS
    places = keyframes.places[points]
    roles = _roles(windows, starts, cells[points], places, is_overlaid(places[:, Y]), settings.sentence_points)
    points = points[np.lexsort((roles, owners))]
    moving, sentences = (np.bincount(owners[roles <= last], minlength=count) for last in (_MOVING, _FIXED))
    return Signatures(
        np.full(count, serial, np.int32),
        keyframes.times_ms,
        sentences.astype(np.uint8),
        moving.astype(np.uint8),
        starts,
        cells[points],
        coarse_places(keyframes.places[points], keyframes.aspect),
    )


def _steadiness(descriptors: np.ndarray, model: Model) -> np.ndarray:
    """The log of the chance that each point's twin falls in the same cell."""
    margins = np.abs(level_margins(model.grid, descriptors, STEADY_DEPTH))
    steps = np.minimum(margins * (_MARGIN_STEPS / model.sigma), len(_LOG_KEEPS_SIDE) - 1).astype(np.intp)
    return _LOG_KEEPS_SIDE[steps].sum(axis=1)


def coarse_places(places: np.ndarray, aspect: float) -> np.ndarray:
    x, y = (
        np.clip((places[:, axis] - 127.5) * (side * STEPS_PER_SIDE / 256) + 32, 0, 63).astype(np.uint16)
        for axis, side in ((X, aspect**0.5), (Y, aspect**-0.5))
    )
    scale = np.clip((places[:, SCALE].astype(int) - FIRST_FINE_SCALE) // FINE_PER_COARSE_SCALE, 0, 7)
    return (x << 10 | y << 4 | scale << 1 | places[:, FLIPPED]).astype(np.uint16)


_MOVING, _FIXED, _NO_SENTENCE = range(3)


@kernel
def _roles(
    windows: np.ndarray, starts: np.ndarray, cells: np.ndarray, places: np.ndarray, overlaid: np.ndarray, most: int
) -> np.ndarray:
    """Which points, taken in order, become sentences."""
    roles = np.full(len(cells), _NO_SENTENCE, np.uint8)
    used, uses = np.empty(len(cells), np.uint32), 0
    for k in range(len(windows)):
        if k and windows[k] != windows[k - 1]:
            uses = 0
        taken = 0
        for p in range(starts[k], starts[k + 1]):
            if taken == most:
                break
            cell, repeated, fixed = np.uint32(cells[p] >> (KEY_DEPTH - STEADY_DEPTH)), False, False
            for u in range(uses):
                repeated |= used[u] == cell
            if repeated:
                continue
            for q in range(starts[max(k - 1, 0)], starts[min(k + 2, len(windows))]):
                near = not starts[k] <= q < starts[k + 1]
                for axis in (X, Y, SCALE):
                    near = near and abs(int64(places[p, axis]) - int64(places[q, axis])) <= FIXED_TOLERANCE[axis]
                fixed |= near
            if not (fixed and overlaid[p]):
                roles[p], used[uses] = _FIXED if fixed else _MOVING, cell
                uses, taken = uses + 1, taken + 1
    return roles
