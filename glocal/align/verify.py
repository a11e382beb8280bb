"""Seed and verify: check a seed's geometry, find its line in time, and follow it if the motion agrees."""

from dataclasses import dataclass, replace

import numpy as np

from glocal.align.follow import follow
from glocal.align.geometry import MIN_INLIERS, fit_map
from glocal.align.match import Match
from glocal.align.rivals import Claim
from glocal.align.sighting import LOOK_MS, Search, Sighting, sight
from glocal.align.stills import best_frame, is_cut, likeness_at, same_picture, shown_span
from glocal.align.view import View, shared_view
from glocal.align.window import Line, frame_at
from glocal.footage import BLOCK_MS, Footage

EXACT = Search(reach_ms=120, fastest=1.0)
NEAR = Search(reach_ms=400, fastest=1.3)
WIDE = Search(reach_ms=5_000, fastest=1.3)  # a fixed camera's keyframes match at any moment
FAINT = Search(reach_ms=5_000, fastest=1.25, lag_ms=640)
SHAKEN = Search(reach_ms=1_000, fastest=1.1, steadied=True)
RETIMED = Search(reach_ms=200, fastest=1.16)
OTHER_SPEEDS = (1.5, 1 / 1.5, 2.0, 0.5)
WHOLE = Search(reach_ms=300, fastest=1.05)
AT_A_CHANGE = Search(reach_ms=300, fastest=1.0)

CERTAIN, HOPELESS = 0.17, -0.2  # margins at which a first look settles the matter
FAINT_LIVELINESS = 0.5
WHOLE_MS = 8_000  # a doubtful stretch is judged again, on up to this much on each side of its seed
SHORTEST_MS = 800
# A stretch that on neither side runs from cut to cut needs this much more margin, and this over its length.
FRAGMENT_MARGIN, FRAGMENT_MS = 0.05, 300
MIN_SEED_OUTLINES = 0.2  # of the two keyframes themselves: chance seeds end here, at little cost
TWIN_INLIERS = 0.5  # with this share of their points in agreement, two keyframes are probably the same frame
TWIN_REACH_MS = 4_500  # a cell is a sentence once in a window, so a seed's twin keyframe may lie this far away
MIN_STILL_INLIERS = 0.4  # of the points of the keyframe that has fewer
SAME_FRAME_OUTLINES = 0.95
LONGEST_IMAGE_MS = 100
SAME_FRAMING, NEARLY_SAME_FRAMING = np.eye(2, 3), 0.25
SCORE_PER_MARGIN = 1.5


@dataclass(frozen=True)
class Seed:
    """Two keyframes whose geometry agrees."""

    a: Footage
    b: Footage
    keyframes_ms: tuple[int, int]
    line: Line
    matrix: np.ndarray
    view: View
    inlier_share: float
    likeness: float


def check_geometry(a: Footage, b: Footage, a_ms: int, b_ms: int, min_likeness: float = 0.0) -> Seed | None:
    a_points, b_points = _points_at(a, a_ms), _points_at(b, b_ms)
    if not a_points or not b_points:
        return None
    matrix, inliers, likeness = fit_map(*a_points, *b_points)
    if inliers < MIN_INLIERS or likeness <= min_likeness or not (view := shared_view(matrix)):
        return None
    a_frame, b_frame = frame_at(a, a_ms), frame_at(b, b_ms)
    if not a_frame or not b_frame:
        return None
    a_at, b_at = (start + min(end - start, LONGEST_IMAGE_MS) / 2 for start, end in (a_frame, b_frame))
    line = Line(b_at, a_at, 1.0)
    return Seed(a, b, (b_ms, a_ms), line, matrix, view, inliers / min(len(a_points[0]), len(b_points[0])), likeness)


def _points_at(footage: Footage, time_ms: int) -> tuple[np.ndarray, np.ndarray, float] | None:
    keyframes = footage.keyframes(time_ms // BLOCK_MS)
    if keyframes is None or (k := keyframes.times_ms.searchsorted(time_ms)) == len(keyframes.times_ms):
        return None
    own = slice(keyframes.starts[k], keyframes.starts[k + 1])
    return keyframes.places[own], keyframes.descriptors[own], keyframes.aspect


def verify(seed: Seed, thorough: bool) -> Claim | None:
    """With `thorough`, a seed that fails at its own moment and about its own speed gets wider searches."""
    if min(seed.a.duration_ms, seed.b.duration_ms) <= LONGEST_IMAGE_MS:
        return _as_image(seed)
    if likeness_at(seed.a, seed.b, seed.view, seed.line)[0] < MIN_SEED_OUTLINES:
        return None
    best = sight(seed.a, seed.b, seed.view, seed.line, EXACT) if thorough and seed.inlier_share > TWIN_INLIERS else None
    if not (best and best.margin.value >= 2 * CERTAIN):
        best = sight(seed.a, seed.b, seed.view, seed.line, NEAR)
    if thorough and not (best and _certain(best)) and (twin := _better_twin(seed)):
        other = sight(twin.a, twin.b, twin.view, twin.line, NEAR)
        if other and (not best or other.margin.value > best.margin.value):
            seed, best = twin, other
    if best is None:
        return None
    liveliness = best.margin.liveliness
    if thorough:
        faint = min(liveliness) < FAINT_LIVELINESS
        retimed = best.is_brief or abs(np.log(best.window.line.speed)) > 0.7 * np.log(NEAR.fastest)
        trials = [(seed.line, WIDE), *[(seed.line, FAINT)] * faint, (seed.line, SHAKEN)]
        trials += [(seed.line._replace(speed=speed), RETIMED) for speed in OTHER_SPEEDS if retimed]
        for line, search in trials:
            if _certain(best) or (best.margin.value >= 0 and search not in (WIDE, FAINT)):
                break
            other = sight(seed.a, seed.b, seed.view, line, search)
            best = other if other and other.margin.value > best.margin.value else best
    claim = _as_link(seed, best)
    may_be_still = max(liveliness) < FAINT_LIVELINESS and seed.inlier_share >= MIN_STILL_INLIERS
    return claim or (_as_still(seed, SHORTEST_MS) if may_be_still else None)


def _certain(sighting: Sighting) -> bool:
    """Another speed is more often a look-alike moment of the same scene, so it takes more."""
    return sighting.margin.value >= CERTAIN * (1 if sighting.window.line.speed == 1 else 2)


def _better_twin(seed: Seed) -> Seed | None:
    """The seed moved to a keyframe nearby that is more alike. When the camera moves, only twins give the right map."""
    best, (b_ms, a_ms) = seed, seed.keyframes_ms
    for block in range((a_ms - TWIN_REACH_MS) // BLOCK_MS, (a_ms + TWIN_REACH_MS) // BLOCK_MS + 1):
        keyframes = seed.a.keyframes(block)
        for time_ms in keyframes.times_ms.tolist() if keyframes else ():
            if 0 < abs(time_ms - a_ms) <= TWIN_REACH_MS:
                best = check_geometry(seed.a, seed.b, time_ms, b_ms, best.likeness) or best
    return best if best is not seed else None


def _as_image(seed: Seed) -> Claim | None:
    """An image may be any frame near the keyframe. If the camera moves, only the unshifted map finds that frame."""
    matrices = [seed.matrix, *[SAME_FRAMING] * bool(np.abs(seed.matrix - SAME_FRAMING).max() < NEARLY_SAME_FRAMING)]
    views = [(matrix, view) for matrix in matrices if (view := shared_view(matrix))]
    found = [(best_frame(seed.a, seed.b, view, seed.line), matrix, view) for matrix, view in views]
    (likeness, line), matrix, view = max(found, key=lambda each: each[0][0])
    # Points tell apart pictures of one layout. Where the footage has moved on, the keyframe's say little of this frame.
    at_keyframe = likeness_at(seed.a, seed.b, seed.view, seed.line)[0]
    is_that_frame = likeness >= max(SAME_FRAME_OUTLINES, (1 + at_keyframe) / 2)
    if seed.inlier_share < MIN_STILL_INLIERS and not is_that_frame:
        return None
    return _as_still(replace(seed, line=line, matrix=matrix, view=view), shortest_ms=0)


def _as_link(seed: Seed, sighting: Sighting) -> Claim | None:
    if sighting.margin.value < HOPELESS:
        return None
    start, end = follow(seed.a, seed.b, sighting)
    line, lens = sighting.window.line, sighting.window.lens
    span_ms = (max(start.b_ms - 500, line.b_ms - WHOLE_MS), min(end.b_ms + 500, line.b_ms + WHOLE_MS))
    if sighting.margin.value < CERTAIN and max(line.b_ms - span_ms[0], span_ms[1] - line.b_ms) > LOOK_MS + 1_000:
        search = WHOLE._replace(lag_ms=lens.lag_ms, steadied=lens.steadied)
        whole = sight(seed.a, seed.b, seed.view, line, search, (min(span_ms[0], line.b_ms), max(span_ms[1], line.b_ms)))
        if not whole:
            return None
        sighting = whole
        if whole.margin.value >= 0:
            start, end = follow(seed.a, seed.b, whole)
    margin = sighting.margin.value
    a_span, b_span = (
        (_snap(seed.a, start.a_ms), _snap(seed.a, end.a_ms)),
        (_snap(seed.b, start.b_ms), _snap(seed.b, end.b_ms)),
    )
    if margin < 0 or min(a_span[1] - a_span[0], b_span[1] - b_span[0]) < SHORTEST_MS:
        return None
    whole_sides = (all(is_cut(seed.a, edge) for edge in a_span), all(is_cut(seed.b, edge) for edge in b_span))
    margin -= 0 if any(whole_sides) else FRAGMENT_MARGIN + FRAGMENT_MS / (b_span[1] - b_span[0])
    if margin < 0:
        return None
    score = min(0.5 + SCORE_PER_MARGIN * margin, 1.0)
    speed = (end.a_ms - start.a_ms) / (end.b_ms - start.b_ms)
    return Claim(_match(seed, a_span, b_span, score, speed, sighting.matching), margin, whole_sides)


def _as_still(seed: Seed, shortest_ms: int) -> Claim | None:
    """Unless both sides change to the same picture before or after, which makes a link, as between slide shows."""
    if not (same := same_picture(seed.a, seed.b, seed.view, seed.line)):
        return None
    a_span, b_span = shown_span(seed.a, seed.line.a_ms), shown_span(seed.b, seed.line.b_ms)
    if min(a_span[1] - a_span[0], b_span[1] - b_span[0]) < shortest_ms:
        return None
    for end, inwards_ms in ((1, -20), (0, 20)) if shortest_ms else ():
        line = Line(b_span[end] + inwards_ms, a_span[end] + inwards_ms, 1.0)
        sighting = sight(seed.a, seed.b, seed.view, line, AT_A_CHANGE)
        if sighting and sighting.margin.value >= CERTAIN and (claim := _as_link(seed, sighting)):
            return claim
    return Claim(_match(seed, a_span, b_span, same[0], None, same[1]), -1.0)


def _snap(footage: Footage, time_ms: float) -> int:
    """The nearest boundary between frames."""
    time_ms = min(max(time_ms, 0), footage.duration_ms - 1)
    return min(frame_at(footage, time_ms) or (round(time_ms),), key=lambda edge: abs(edge - time_ms))


def _match(
    seed: Seed,
    a_span: tuple[int, int],
    b_span: tuple[int, int],
    score: float,
    speed: float | None,
    matching: np.ndarray,
) -> Match:
    (xx, xy, _), (yx, yy, _) = seed.matrix.tolist()
    area = xx * yy - xy * yx
    regions = seed.view.region(0, matching), seed.view.region(1, matching)
    return Match(*a_span, *b_span, score, speed, area < 0, abs(area) ** 0.5, *regions, still=speed is None)
