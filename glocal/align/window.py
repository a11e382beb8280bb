"""A few seconds of two videos, laid side by side along a line in time, and how well they agree tick by tick."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from glocal.align.judge import Margin, judge
from glocal.align.lines import best_line, correlate
from glocal.align.signals import brightening, level, motion, outlines, products, take_ticks
from glocal.align.view import Taps, View, sample
from glocal.compiled import kernel
from glocal.footage import BLOCK_MS, THUMBNAIL_PIXELS, Footage
from glocal.video.blank import is_blank

SHORTEST_TICK_MS, LONGEST_TICK_MS = 16.0, 70.0
CONTRAST_SLACK = 1.3  # a side with more than this multiple of the other's contrast is dimmed to it
FADING = 1.15  # the change in the ratio of the two sides' contrasts within a lag
SHOWN, BLANK, ABSENT = range(3)  # what a side has at a tick


class Line(NamedTuple):
    """Moment `b_ms` of b is moment `a_ms` of a, and a's clock runs `speed` times as fast."""

    b_ms: float
    a_ms: float
    speed: float

    def a_at(self, b_ms: float) -> float:
        return self.a_ms + self.speed * (b_ms - self.b_ms)


class Lens(NamedTuple):
    """How two sides are compared."""

    view: View
    weights: np.ndarray  # float32 (points,): 0 where one side is covered, as by a caption
    contrasts: tuple[float, float]  # of each side at the seed, in grey levels
    lag_ms: float  # motion is the change over this time
    steadied: bool  # what the whole picture does is left out, since one side may shake, zoom or flicker


class Agreement(NamedTuple):
    """For each tick."""

    outlines: np.ndarray  # the correlation of the two pictures
    motion: np.ndarray  # that of their changes, towards the past or the future, whichever is higher
    sizes: np.ndarray  # (2, ticks): each side's root mean square change there, in grey levels
    states: np.ndarray  # (2, ticks)


def frame_at(footage: Footage, time_ms: float) -> tuple[int, int] | None:
    """The start and the end of the frame that is shown at this time."""
    for block in range(int(time_ms // BLOCK_MS), -1, -1):
        if (frames := footage.frames(block)) is None:
            return None
        if len(frames.thumbnails) and frames.times_ms[0] <= time_ms:
            after = int(frames.times_ms.searchsorted(int(time_ms), "right"))
            return (
                (int(frames.times_ms[after - 1]), int(frames.times_ms[after])) if after < len(frames.times_ms) else None
            )
    return None


def tick_ms(footage: Footage, time_ms: float) -> float:
    """The length of a frame around this time, or a whole part of it where frames are long."""
    frames = footage.frames(int(time_ms // BLOCK_MS))
    if frames is None or not len(frames.thumbnails):
        return LONGEST_TICK_MS
    frame_ms = int(frames.times_ms[-1] - frames.times_ms[0]) / len(frames.thumbnails)
    return max(frame_ms / math.ceil(frame_ms / LONGEST_TICK_MS), SHORTEST_TICK_MS)


def look(footage: Footage, times_ms: np.ndarray, taps: Taps) -> tuple[np.ndarray, np.ndarray]:
    """The samples (points, ticks) of the frames shown at rising times, and each tick's state."""
    shown, states = shown_at(footage, times_ms)
    return sample(cv2.transpose(shown), *taps), states


def shown_at(footage: Footage, times_ms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The thumbnails (ticks, pixels) of the frames shown at rising times, and each tick's state."""
    first, last = (max(int(time // BLOCK_MS), 0) for time in (times_ms[0], times_ms[-1]))
    blocks = [footage.frames(block) for block in range(first, last + 1)]
    while first and (not blocks[0] or blocks[0].times_ms[0] > times_ms[0] or not len(blocks[0].thumbnails)):
        first -= 1  # the frame on show began in an earlier block
        if (before := footage.frames(first)) is None:
            break
        blocks.insert(0, before)
    shown, states = np.zeros((len(times_ms), THUMBNAIL_PIXELS), np.uint8), np.full(len(times_ms), ABSENT, np.uint8)
    for frames in blocks:
        if frames and len(frames.thumbnails):
            _copy_shown(frames.times_ms, frames.thumbnails.reshape(len(frames.thumbnails), -1), times_ms, shown, states)
    return shown, states


@kernel
def _copy_shown(
    starts_ms: np.ndarray, thumbnails: np.ndarray, times_ms: np.ndarray, shown: np.ndarray, states: np.ndarray
) -> None:
    frame = 0
    for t in range(len(times_ms)):
        if starts_ms[0] <= times_ms[t] < starts_ms[-1]:
            while starts_ms[frame + 1] <= times_ms[t]:
                frame += 1
            thumbnail = thumbnails[frame]
            for pixel in range(len(thumbnail)):
                shown[t, pixel] = thumbnail[pixel]
            states[t] = BLANK if is_blank(thumbnail) else SHOWN


class Window:
    """Tick t is the moment `times_ms[t]` of b. Side a is held for `slack` ticks more on each side, to move along."""

    def __init__(
        self,
        a: Footage,
        b: Footage,
        lens: Lens,
        line: Line,
        start_ms: float,
        end_ms: float,
        slack_ms: float,
        stride: int = 1,
    ) -> None:
        self.lens, self.line = lens, line
        known_ms = min(max(line.b_ms, 0), b.duration_ms - 1)
        frame_ms, frame = tick_ms(b, known_ms), frame_at(b, known_ms)
        self.tick_ms = frame_ms * stride
        self.lag, self.slack = max(round(lens.lag_ms / self.tick_ms), 1), math.ceil(slack_ms / self.tick_ms)
        # Ticks fall in the middle of b's frames.
        centre_ms = frame[0] + ((line.b_ms - frame[0]) // frame_ms + 0.5) * frame_ms if frame else line.b_ms
        first, last = round((start_ms - centre_ms) / self.tick_ms), round((end_ms - centre_ms) / self.tick_ms)
        wide_ms = centre_ms + self.tick_ms * np.arange(first - self.slack, last + self.slack + 1)
        self.pivot, self.times_ms = -first, wide_ms[self.slack : len(wide_ms) - self.slack]
        self._a, self._a_states = look(a, line.a_ms + line.speed * (wide_ms - line.b_ms), lens.view.taps[0])
        self._b, self._b_states = look(b, self.times_ms, lens.view.taps[1])
        contrast = min(lens.contrasts)
        self._contrasts = [
            level(side, lens.weights, min(CONTRAST_SLACK * contrast / own, 1.0), contrast, lens.steadied)
            for side, own in zip((self._a, self._b), lens.contrasts, strict=True)
        ]
        self._shifted: np.ndarray | None  # the agreement of the motion at each shift, once it is asked for
        self.reweigh(lens.weights)
        self._origin, self._shift, self._slope = Line(centre_ms, line.a_at(centre_ms), line.speed), 0.0, 0.0

    def _motion(self, sampled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return motion(sampled, self.lens.view.columns, self.lens.weights, self.lag, self.lens.steadied)

    def fit(self, reach_ms: float, speeds: np.ndarray, ticks: np.ndarray | None = None, favour: float = 0.0) -> None:
        """Move to the line along which the motion agrees best, within `reach_ms` of the pivot and among `speeds`."""
        if self._shifted is None:
            self._shifted = correlate(self._motion(self._a)[0], self._b_motion[0])
        weights = np.ones(len(self.times_ms), np.float32) if ticks is None else ticks
        origin, reach = self._origin, min(round(reach_ms / self.tick_ms), self.slack)
        shift, self._slope = best_line(self._shifted, weights, self.pivot, reach, speeds / origin.speed - 1, favour)
        self._shift = shift + self._slope * self.lag / 2  # a change lies half a lag before its tick
        a_ms = origin.a_ms + origin.speed * self._shift * self.tick_ms
        self.line = Line(origin.b_ms, a_ms, origin.speed * (1 + self._slope))

    def agreement(self) -> Agreement:
        start = self.slack + self._shift - self._slope * self.pivot
        path, states = _path(start, 1 + self._slope, self._a_states, self._b_states)
        a = self._along = take_ticks(self._a, path) if self.slack else self._a
        self.outlines = outlines(a, self.lens.view.columns, self.lens.weights), self._b_outlines
        (a_motion, a_sizes), (b_motion, b_sizes) = self._motion(a), self._b_motion
        moving, sizes = _either_way(products(a_motion, b_motion), a_sizes, b_sizes, states, self.lag)
        _discount_fades(sizes, self._contrasts[0][path], self._contrasts[1], self.lag)
        return Agreement(products(*self.outlines), moving, sizes, states)

    def margin(self, run: slice) -> Margin:
        """Of a run of ticks, along the line of the last `agreement`."""
        lens, sides = self.lens, (self._along, self._b, run.start, run.stop, self.tick_ms)
        return Margin(*judge(*sides, lens.view.columns, lens.weights, lens.steadied, self.line.speed))

    def reweigh(self, weights: np.ndarray) -> None:
        self.lens = self.lens._replace(weights=weights)
        self._b_motion, self._b_outlines = self._motion(self._b), outlines(self._b, self.lens.view.columns, weights)
        self._shifted = None


@kernel
def _path(start: float, step: float, a_states: np.ndarray, b_states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Side a's tick for each of b's, and both sides' states there."""
    path, states = np.empty(len(b_states), np.int64), np.empty((2, len(b_states)), np.uint8)
    for t in range(len(path)):
        wanted = round(start + step * t)
        path[t] = min(max(wanted, 0), len(a_states) - 1)
        states[0, t], states[1, t] = a_states[path[t]] if path[t] == wanted else ABSENT, b_states[t]
    return path, states


@kernel
def _discount_fades(sizes: np.ndarray, a_contrasts: np.ndarray, b_contrasts: np.ndarray, lag: int) -> None:
    """Neither the noise of a frame that was brightened nor one side's fade is motion."""
    ratios = a_contrasts / b_contrasts
    for t in range(len(ratios)):
        before, after = ratios[max(t - lag, 0)] / ratios[t], ratios[min(t + lag, len(ratios) - 1)] / ratios[t]
        steady = 1 / FADING < before < FADING and 1 / FADING < after < FADING
        sizes[0, t] *= steady / brightening(a_contrasts[t])
        sizes[1, t] *= steady / brightening(b_contrasts[t])


@kernel
def _either_way(
    backward: np.ndarray, a_sizes: np.ndarray, b_sizes: np.ndarray, states: np.ndarray, lag: int
) -> tuple[np.ndarray, np.ndarray]:
    """Next to a copy's edge, the change across the edge differs and the change away from it agrees."""
    ticks, present = len(backward), np.maximum(states[0], states[1]) < ABSENT
    moving, sizes = np.zeros(ticks, np.float32), np.zeros((2, ticks), np.float32)
    for t in range(ticks):
        best = -2.0
        for end in (t, t + lag):
            if lag <= end < ticks and present[end] and present[end - lag]:
                # Agreeing that nothing moves is worth as much as agreeing on a change.
                worth = backward[end] + 1 / (1 + 4 * max(a_sizes[end], b_sizes[end]) ** 2)
                if worth > best:
                    best, moving[t], sizes[0, t], sizes[1, t] = worth, backward[end], a_sizes[end], b_sizes[end]
    return moving, sizes
