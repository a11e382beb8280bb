"""A first look around a seed: the line in time that fits best, the part of the picture that matches, the margin."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glocal.align.judge import Margin
from glocal.align.overlays import matching_points
from glocal.align.view import View
from glocal.align.window import ABSENT, SHOWN, Agreement, Lens, Line, Window, look
from glocal.compiled import kernel
from glocal.footage import Footage

LOOK_MS = 3_000  # on each side of the seed
BEYOND_ENDS_MS = 400  # of a video, where a look stops: in a short clip, most of one would be spent on nothing
SEED_REACH_MS = 300  # the pictures must agree this near the seed
SPEED_STEP = 0.012  # one frame at the end of a look
FAVOUR = 0.03  # another speed must agree better by this share
LEAST_CONTRAST = 2.0
MIN_OUTLINES = 0.25  # at the seed, before covered points are left out
OUTLINE_SHARE = 0.55  # of the seed's level of agreement, below which a frame is another picture


class Search(NamedTuple):
    """How widely a seed's line is looked for, and with what."""

    reach_ms: float
    fastest: float  # the speed may change by this factor either way
    lag_ms: float = 160.0
    steadied: bool = False


@dataclass(frozen=True)
class Sighting:
    window: Window
    ticks: Agreement
    pivot: int  # a tick of the copy, at or beside the seed
    run: slice  # the ticks around it whose pictures agree
    matching: np.ndarray  # by point
    margin: Margin

    @property
    def is_brief(self) -> bool:
        """Whether the pictures part along this line, while both videos go on."""
        return 2 * (self.run.stop - self.run.start) < np.count_nonzero(self.ticks.states.max(axis=0) < ABSENT)


def sight(
    a: Footage, b: Footage, view: View, seed: Line, search: Search, span_ms: tuple[float, float] | None = None
) -> Sighting | None:
    """None where the pictures do not agree at the seed. `span_ms` of b is looked at, or LOOK_MS around the seed."""
    start_ms, end_ms = span_ms or (seed.b_ms - LOOK_MS, seed.b_ms + LOOK_MS)
    start_ms, end_ms = max(start_ms, -BEYOND_ENDS_MS), min(end_ms, b.duration_ms + BEYOND_ENDS_MS)
    search = search._replace(reach_ms=min(search.reach_ms, max(seed.a_ms, a.duration_ms - seed.a_ms)))
    furthest_ms = max(seed.b_ms - start_ms, end_ms - seed.b_ms)
    step = SPEED_STEP * LOOK_MS / furthest_ms
    steps = np.arange(1, round(np.log(search.fastest) / step) + 1) * step
    speeds = seed.speed * np.exp(np.concatenate([[0], steps, -steps]))
    if seed.speed != 1 and abs(np.log(seed.speed)) < np.log(search.fastest):
        speeds = np.append(1.0, speeds)
    lens = Lens(view, view.inside, _contrasts(a, b, view, seed), search.lag_ms, search.steadied)
    window = Window(a, b, lens, seed, start_ms, end_ms, search.reach_ms + furthest_ms * (search.fastest - 1))
    window.fit(search.reach_ms, speeds, favour=FAVOUR)
    ticks, reach = window.agreement(), round(SEED_REACH_MS / window.tick_ms)
    pivot, start, stop = _run_around(ticks.outlines, ticks.states, window.pivot, reach)
    inside = np.zeros(len(window.times_ms), np.float32)
    inside[start:stop] = 1
    if start == stop or (matching := matching_points(view, *window.outlines, inside)) is None:
        return None
    line, covered = window.line, matching.sum() < 0.9 * view.inside.sum()
    if covered:
        window.reweigh(matching.astype(np.float32))
    if covered or not inside.all():
        window.fit(search.reach_ms, speeds, inside, FAVOUR)
    if covered or abs(window.line.a_ms - line.a_ms) > window.tick_ms / 4 or window.line.speed != line.speed:
        ticks = window.agreement()
        pivot, start, stop = _run_around(ticks.outlines, ticks.states, window.pivot, reach)
    run = slice(start, stop)
    return Sighting(window, ticks, pivot, run, matching, window.margin(run)) if stop > start else None


def _contrasts(a: Footage, b: Footage, view: View, seed: Line) -> tuple[float, float]:
    sides = zip((a, b), (seed.a_ms, seed.b_ms), view.taps, strict=True)
    a_levels, b_levels = (look(footage, np.array([time_ms]), taps)[0] for footage, time_ms, taps in sides)
    return _contrast(a_levels, view.inside), _contrast(b_levels, view.inside)


@kernel
def _contrast(levels: np.ndarray, inside: np.ndarray) -> float:
    return max(float(levels[:, 0][inside > 0].std()), LEAST_CONTRAST)


@kernel
def _run_around(outlines: np.ndarray, states: np.ndarray, pivot: int, reach: int) -> tuple[int, int, int]:
    likeness = outlines * (states[0] + states[1] == SHOWN)
    best = pivot
    # The nearest that agrees well: a cut may lie beside the seed.
    for t in range(max(pivot - reach, 0), min(pivot + reach + 1, len(likeness))):
        if likeness[t] - 0.03 * abs(t - pivot) > likeness[best] - 0.03 * abs(best - pivot):
            best = t
    if likeness[best] < MIN_OUTLINES:
        return best, 0, 0
    gains = likeness - OUTLINE_SHARE * likeness[best]
    return best, best - int(np.cumsum(gains[best::-1]).argmax()), best + int(np.cumsum(gains[best:]).argmax()) + 1
