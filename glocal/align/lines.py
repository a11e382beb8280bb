"""Finding the line in time along which two sides' signals (points, ticks) agree best."""

import numpy as np

from glocal.compiled import kernel
from glocal.lanes import LANES, add_product, load, spread, store

STAYING_BONUS = 0.02  # more than noise adds to a line's sum
POINTS_AT_ONCE = 32  # their rows stay in the nearest cache for all the shifts


@kernel
def correlate(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Row k holds the product of each of b's ticks with a's tick k later. So a is longer, by the rows less one."""
    (points, ticks), length = b.shape, a.shape[1]
    shifts, width = length - ticks + 1, -(-ticks // LANES) * LANES
    sums = np.zeros((shifts + 3, width), np.float32)
    # A load runs on into the next rows, and what it takes from there is cut off. The last rows have none after them.
    followed = max(points - (LANES + 2) // ticks - 1, 0)
    for first in range(0, followed, POINTS_AT_ONCE):
        for t in range(0, ticks, LANES):
            for shift in range(0, shifts, 4):
                at = shift * width + t
                one, two = load(sums, at), load(sums, at + width)
                three, four = load(sums, at + 2 * width), load(sums, at + 3 * width)
                for p in range(first, min(first + POINTS_AT_ONCE, followed)):
                    own, later = load(b, p * ticks + t), p * length + t + shift
                    one, two = add_product(one, own, load(a, later)), add_product(two, own, load(a, later + 1))
                    three = add_product(three, own, load(a, later + 2))
                    four = add_product(four, own, load(a, later + 3))
                for n, total in enumerate((one, two, three, four)):
                    store(sums, at + n * width, total)
    result = np.empty((shifts, ticks), np.float32)
    for shift in range(shifts):
        for t in range(ticks):
            result[shift, t] = sums[shift, t]
        for p in range(followed, points):
            row = a[p, shift:]
            for t in range(ticks):
                result[shift, t] += row[t] * b[p, t]
    return result


@kernel
def best_line(
    shifted: np.ndarray, weights: np.ndarray, pivot: int, reach: int, slopes: np.ndarray, favour: float
) -> tuple[float, float]:
    """The straight line through `correlate`'s rows with the most agreement: its shift at `pivot`, and slope.

    The shift counts from the middle row, and is at most `reach`. The first slope wins unless beaten by the share
    `favour`, and the middle row unless beaten by more than noise would.
    """
    shifts, ticks = shifted.shape[0], np.flatnonzero(weights)
    gains = np.zeros((len(ticks), shifts + 2 * reach + 2 + LANES), np.float32)
    for row, t in enumerate(ticks):
        own = gains[row, reach + 1 :]
        for shift in range(shifts):
            product = max(shifted[shift, t], np.float32(0))
            own[shift] = weights[t] * product * product * product
    best, best_shift, best_slope = -1.0, 0.0, slopes[0]
    sums = np.empty(2 * reach + LANES, np.float32)
    starts, shares = np.empty(len(ticks), np.int64), np.empty((2, len(ticks)), np.float32)
    for n, slope in enumerate(slopes):
        for row in range(len(ticks)):  # the line passes between two shifts, or outside them all
            place = shifts // 2 + 1 + slope * (ticks[row] - pivot)
            below, inside = int(min(max(place, 0), shifts)), (place >= 0) & (place < shifts + 1)
            starts[row] = row * gains.shape[1] + below
            shares[0, row], shares[1, row] = inside * (1 + below - place), inside * (place - below)
        for k in range(0, 2 * reach + 1, LANES):
            low = high = spread(0)
            for row in range(len(ticks)):
                low = add_product(low, spread(shares[0, row]), load(gains, starts[row] + k))
                high = add_product(high, spread(shares[1, row]), load(gains, starts[row] + k + 1))
            store(sums, k, add_product(low, spread(1), high))
        if n == 0:
            sums[reach] += STAYING_BONUS
        k = int(sums[: 2 * reach + 1].argmax())
        value, offset = np.float64(sums[k]), 0.0
        if 0 < k < 2 * reach and 2 * sums[k] > sums[k - 1] + sums[k + 1]:
            offset = 0.5 * (sums[k + 1] - sums[k - 1]) / (2 * sums[k] - sums[k - 1] - sums[k + 1])
        if value * (1 + favour * (n == 0)) > best:
            best, best_shift, best_slope = value * (1 + favour * (n == 0)), k - reach + offset, slope
    return best_shift, best_slope
