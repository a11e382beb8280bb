"""What is compared between two sides' samples (points, ticks): their outlines, and their motion.

Both are squashed, so that a caption or a bright edge counts no more than the rest of the picture.
"""

import numpy as np

from glocal.compiled import kernel

OUTLINE_FLOOR = 0.4  # grey levels between neighbouring points that coding alone gives
MOTION_FLOOR = 0.25  # grey levels between two frames, likewise
DIM, MAX_GAIN = 0.6, 4.0  # a frame below this share of the usual contrast is brought up to it, within this factor
SQUASH = 0.5  # values saturate at about this multiple of their frame's mean size


@kernel
def brightening(share: float) -> float:
    return min(max(DIM / share, 1.0), MAX_GAIN)


@kernel
def level(sampled: np.ndarray, weights: np.ndarray, gain: float, contrast: float, steadied: bool) -> np.ndarray:
    """In place, apply a side's `gain`, and more where a frame is much dimmer than `contrast`, which undoes a fade.

    With `steadied`, flicker is removed too. Returns each tick's contrast before that further gain, as a share.
    """
    points, ticks = sampled.shape
    means, gains, total = np.zeros(ticks, np.float32), np.zeros(ticks, np.float32), weights.sum()
    for p in range(points):
        share = weights[p] / total
        for t in range(ticks):
            means[t] += share * sampled[p, t]
            gains[t] += share * sampled[p, t] * sampled[p, t]
    shares = np.float32(gain / contrast) * np.sqrt(np.maximum(gains - means * means, np.float32(1e-6)))
    for t in range(ticks):
        gains[t] = brightening(shares[t])
    for p in range(points):
        for t in range(ticks):
            detail = (sampled[p, t] - means[t]) * gains[t]
            sampled[p, t] = np.float32(gain) * (detail if steadied else detail + means[t])
    return shares


@kernel
def squash(values: np.ndarray, weights: np.ndarray, floor: float) -> np.ndarray:
    """In place. Returns each tick's mean size before. A tick with nothing above the floor comes out short."""
    rows, ticks = values.shape
    size, length = np.zeros(ticks, np.float32), np.zeros(ticks, np.float32)
    total = np.float32(1e-6)
    for row in range(rows):
        weight = weights[row % len(weights)]
        total += weight
        for t in range(ticks):
            size[t] += weight * abs(values[row, t])
    size /= total
    knee = np.float32(SQUASH) * size + np.float32(floor)
    for row in range(rows):
        weight = weights[row % len(weights)]
        for t in range(ticks):
            values[row, t] = weight * values[row, t] / (abs(values[row, t]) + knee[t])
            length[t] += values[row, t] * values[row, t]
    for t in range(ticks):
        length[t] = np.float32(1) / np.sqrt(length[t] + np.float32(0.002) * total)
    for row in range(rows):
        for t in range(ticks):
            values[row, t] *= length[t]
    return size


@kernel
def _slopes(sampled: np.ndarray, columns: int, step: int) -> np.ndarray:
    """The differences across, then those down, over `step` points from the point before; zero at the borders."""
    points, ticks = sampled.shape
    slopes = np.zeros((2 * points, ticks), np.float32)
    for p in range(points):
        for axis, (stride, at, count) in enumerate(
            ((1, p % columns, columns), (columns, p // columns, points // columns))
        ):
            if 0 < at <= count - step:
                out, before, after = slopes[axis * points + p], sampled[p - stride], sampled[p + (step - 1) * stride]
                for t in range(ticks):
                    out[t] = after[t] - before[t]
    return slopes


@kernel
def outlines(sampled: np.ndarray, columns: int, weights: np.ndarray) -> np.ndarray:
    """(2 * points, ticks), each tick of length at most 1."""
    slopes = _slopes(sampled, columns, 1)
    squash(slopes, weights, OUTLINE_FLOOR)
    return slopes


@kernel
def motion(
    sampled: np.ndarray, columns: int, weights: np.ndarray, lag: int, steadied: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each tick's change since `lag` ticks before, squashed, and its root mean square in grey levels."""
    points, ticks = sampled.shape
    changes = np.zeros((points, ticks), np.float32)
    for p in range(points):
        out, now, before = changes[p, lag:], sampled[p, lag:], sampled[p]
        for t in range(ticks - lag):
            out[t] = now[t] - before[t]
    if steadied:
        remove_shift(changes, sampled - np.float32(0.5) * changes, columns, weights)
    energy = np.zeros(ticks, np.float32)
    for p in range(points):
        for t in range(ticks):
            energy[t] += weights[p] * changes[p, t] * changes[p, t]
    squash(changes, weights, MOTION_FLOOR)
    return changes, np.sqrt(energy / weights.sum())


@kernel
def remove_shift(changes: np.ndarray, pictures: np.ndarray, columns: int, weights: np.ndarray) -> None:
    """In place, take from each tick's change what a zoom and a shift of its whole picture explain."""
    points, ticks = changes.shape
    slopes = _slopes(pictures, columns, 2)
    _remove_zoom(changes, slopes, columns, weights)
    xx, yy, xy, xc, yc = np.zeros((5, ticks), np.float32)
    for p in range(points):
        for t in range(ticks):
            x, y = weights[p] * slopes[p, t], weights[p] * slopes[points + p, t]
            xx[t], yy[t], xy[t] = xx[t] + x * x, yy[t] + y * y, xy[t] + x * y
            xc[t], yc[t] = xc[t] + x * changes[p, t], yc[t] + y * changes[p, t]
    for t in range(ticks):
        determinant = (xx[t] + 1) * (yy[t] + 1) - xy[t] * xy[t]
        xc[t], yc[t] = (xc[t] * yy[t] - yc[t] * xy[t]) / determinant, (yc[t] * xx[t] - xc[t] * xy[t]) / determinant
    for p in range(points):
        whole = np.float32(0 < p % columns < columns - 1 and columns <= p < points - columns)
        for t in range(ticks):
            changes[p, t] = whole * (changes[p, t] - xc[t] * slopes[p, t] - yc[t] * slopes[points + p, t])


@kernel
def _remove_zoom(changes: np.ndarray, slopes: np.ndarray, columns: int, weights: np.ndarray) -> None:
    points, ticks = changes.shape
    zoom, along, energy = np.empty_like(changes), np.zeros(ticks, np.float32), np.ones(ticks, np.float32)
    for p in range(points):
        x, y = np.float32(p % columns - (columns - 1) / 2), np.float32(p // columns - (points // columns - 1) / 2)
        for t in range(ticks):
            zoom[p, t] = x * slopes[p, t] + y * slopes[points + p, t]
            along[t] += weights[p] * zoom[p, t] * changes[p, t]
            energy[t] += weights[p] * zoom[p, t] * zoom[p, t]
    for p in range(points):
        for t in range(ticks):
            changes[p, t] -= along[t] / energy[t] * zoom[p, t]


@kernel
def products(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Of each of a's ticks with the same tick of b."""
    sums = np.zeros(b.shape[1], np.float32)
    for p in range(len(b)):
        for t in range(len(sums)):
            sums[t] += a[p, t] * b[p, t]
    return sums


@kernel
def point_agreement(a: np.ndarray, b: np.ndarray, ticks: np.ndarray) -> np.ndarray:
    """For each point, how alike two sides' outlines are over the weighted ticks: 1 if equal or both flat."""
    points = len(a) // 2
    agreement, floor = np.empty(points, np.float32), np.float32(0.15) * ticks.sum() / points + np.float32(1e-9)
    for p in range(points):
        product = energy = floor
        for row in (p, points + p):
            for t in range(len(ticks)):
                product += ticks[t] * np.float32(2) * a[row, t] * b[row, t]
                energy += ticks[t] * (a[row, t] * a[row, t] + b[row, t] * b[row, t])
        agreement[p] = product / energy
    return agreement


@kernel
def part_agreement(a: np.ndarray, b: np.ndarray, ticks: np.ndarray, part: np.ndarray) -> float:
    """The correlation of two sides' outlines over the weighted ticks, at the points that `part` marks."""
    ab = aa = bb = np.float32(1e-9)
    for p in np.flatnonzero(part):
        for row in (p, len(part) + p):
            for t in range(len(ticks)):
                ab += ticks[t] * a[row, t] * b[row, t]
                aa += ticks[t] * a[row, t] * a[row, t]
                bb += ticks[t] * b[row, t] * b[row, t]
    return float(ab / np.sqrt(aa * bb))


@kernel
def take_ticks(values: np.ndarray, ticks: np.ndarray) -> np.ndarray:
    taken = np.empty((len(values), len(ticks)), np.float32)
    for p in range(len(values)):
        for t in range(len(ticks)):
            taken[p, t] = values[p, np.uint32(ticks[t])]
    return taken
