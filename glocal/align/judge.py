"""Is it the same footage, or the same scene at another moment? Only the footage itself shares every change of pace."""

from typing import NamedTuple

import numpy as np

from glocal.align.signals import products, remove_shift, squash
from glocal.compiled import kernel

BEAT_MS = 160  # frames are averaged over this time, which hides dropped and repeated ones
SLOW_BEATS = 3
FLOOR = 0.1  # grey levels of change that averaging leaves of the coding's noise
LIVELY = 0.5  # the change per beat, in grey levels, at which footage counts as half lively

# The agreement that is asked for. Lively footage drowns the noise, so a copy of it agrees better.
BASE, PER_LIVELINESS = 0.29, 0.33
BREVITY_S = 0.12  # divided by the length: a short stretch agrees more easily by chance
OTHER_SPEED_S = 0.3  # and so does the best of many speeds
NOISY_RATIO, MAX_NOISE_CREDIT, NOISE_SHRINKS = 1.6, 3.0, 0.9
QUIET = 0.25  # liveliness
LEAST_RANGE = 1.2  # grey levels: below it nothing moves, and only an encoder settles, alike in any two encodes
LOUD = 4.0  # grey levels of change beyond which a beat has no more say
MAX_GAIN = 2.2  # by which a change of tone may scale the motion


class Margin(NamedTuple):
    value: float  # above zero for a copy
    liveliness: tuple[float, float]  # of each side, 0 to 1


@kernel
def _beats(sampled: np.ndarray, start: int, stop: int, ticks: int) -> np.ndarray:
    beats = np.zeros((len(sampled), (stop - start) // ticks), np.float32)
    for p in range(len(sampled)):
        row = sampled[p, start:]
        for tick in range(ticks):
            for beat in range(beats.shape[1]):
                beats[p, beat] += row[beat * ticks + tick] / np.float32(ticks)
    return beats


@kernel
def _filtered(beats: np.ndarray, taps: np.ndarray) -> np.ndarray:
    count = beats.shape[1] - len(taps) + 1
    filtered = np.zeros((len(beats), count), np.float32)
    for p in range(len(beats)):
        for k in range(len(taps)):
            row, tap = beats[p, k:], np.float32(taps[k])
            for t in range(count):
                filtered[p, t] += tap * row[t]
    return filtered


@kernel
def _signal(beats: np.ndarray, width: int, columns: int, weights: np.ndarray, steadied: bool) -> np.ndarray:
    """The acceleration over `width` beats; for width 0, the departure from the mean picture."""
    if width:
        signal = _filtered(beats, np.repeat(np.array([1.0, -2.0, 1.0]) / width, width))
    else:
        signal = beats.copy()
        for p in range(len(beats)):
            signal[p] -= beats[p].mean()
    if steadied:
        remove_shift(signal, _filtered(beats, np.full(max(3 * width, 1), 1 / max(3 * width, 1))), columns, weights)
    return signal


@kernel
def _liveliness(beats: np.ndarray, weights: np.ndarray) -> float:
    sizes = squash(_filtered(beats, np.array([1.0, -1.0])), weights, FLOOR) ** 2
    return float((sizes / (sizes + LIVELY**2)).mean())


@kernel
def _moves(beats: np.ndarray, weights: np.ndarray) -> bool:
    for p in range(len(beats)):  # noqa: SIM110 (Numba has no generator expressions)
        if weights[p] * (beats[p].max() - beats[p].min()) >= LEAST_RANGE:
            return True
    return False


@kernel
def _agreement(alike: np.ndarray, sizes: np.ndarray, quiet: bool) -> float:
    """The mean over the three signals of their correlation, where each beat has a say by how much happens in it."""
    larger, smaller = np.maximum(sizes[0], sizes[1]), np.minimum(sizes[0], sizes[1])
    # Averaging shrinks noise and not motion. Noise on one side of a quiet scene hides the agreement in proportion.
    fast, slow = larger[0][larger[0] > 0], larger[1][larger[1] > 0]
    noisy = quiet and len(fast) > len(slow) > 0 and slow.mean() < NOISE_SHRINKS * fast.mean()
    total = 0.0
    for n in range(3):
        say = larger[n] ** 2 / (larger[n] ** 2 + 4 * FLOOR**2) * np.sqrt(np.minimum(larger[n], LOUD) + LIVELY)
        if noisy:
            credit = np.full(len(say), min(larger[n].sum() / (NOISY_RATIO * smaller[n].sum() + 1e-6), MAX_NOISE_CREDIT))
            credit = np.maximum(credit, 1.0)
        else:  # a change that one side barely has is not the same change, whatever its shape
            credit = np.minimum(MAX_GAIN * (smaller[n] + FLOOR) / (larger[n] + FLOOR), 1.0)
        total += min((say * credit * alike[n]).sum() / (say.sum() + 1e-6), 1.0)
    return total / 3


@kernel
def judge(
    a: np.ndarray,
    b: np.ndarray,
    start: int,
    stop: int,
    tick_ms: float,
    columns: int,
    weights: np.ndarray,
    steadied: bool,
    speed: float,
) -> tuple[float, tuple[float, float]]:
    """The `Margin` of the ticks from `start` to `stop` of two sides' samples, which lie along one line."""
    ticks = max(round(BEAT_MS / tick_ms), 1)
    a, b = _beats(a, start, stop, ticks), _beats(b, start, stop, ticks)
    if a.shape[1] < 4:
        return -1.0, (1.0, 1.0)
    liveliness = (_liveliness(a, weights), _liveliness(b, weights))
    if not (_moves(a, weights) or _moves(b, weights)):
        return -1.0, liveliness
    alike, sizes = np.zeros((3, a.shape[1])), np.zeros((2, 3, a.shape[1]))
    for n, width in enumerate((1, min(SLOW_BEATS, (a.shape[1] - 1) // 3), 0)):
        a_signal = _signal(a, width, columns, weights, steadied)
        b_signal = _signal(b, width, columns, weights, steadied)
        count = a_signal.shape[1]
        sizes[0, n, :count], sizes[1, n, :count] = squash(a_signal, weights, FLOOR), squash(b_signal, weights, FLOOR)
        alike[n, :count] = products(a_signal, b_signal)
    agreement = _agreement(alike, sizes, min(liveliness) < QUIET)
    seconds = a.shape[1] * ticks * tick_ms / 1000
    asked = BASE + PER_LIVELINESS * min(liveliness) + (BREVITY_S + OTHER_SPEED_S * (abs(speed - 1) > 0.02)) / seconds
    return agreement - asked, liveliness
