"""Scale-selected blobs: maxima of the Hessian's determinant in a pyramid, each measured on a patch of its own size."""

import cv2
import numpy as np

from glocal.compiled import float32, kernel
from glocal.features.places import is_overlaid

OCTAVES = 3
LEVELS = 3  # scales searched per octave; one more on each side serves as their neighbours
FIRST_SIGMA_PX = 1.0  # of each octave's lowest level, in that octave's pixels; the first octave is half size
MIN_CONTRAST = 0.25  # in grey levels: fainter blobs are rounding noise
OVERLAY_WEIGHT = 0.5  # on the rank of a blob near the top or the bottom, so that captions leave room for the footage
SCALE_PREFERENCE = 0.7  # rank is contrast times scale to this power, which favours scenery over caption text
PATCH_SIDE = 12
PATCH_RADIUS_SIGMAS = 4.5
WINDOW_SIGMA = 0.6  # of the Gaussian weight on a patch, in radii
DCT_SIDE = 8
MEASUREMENTS = DCT_SIDE * DCT_SIDE - 1
# The measurements that change sign in a mirror: the DCT terms of odd horizontal frequency.
ODD = np.arange(1, DCT_SIDE * DCT_SIDE) % 2 == 1

_SIGMAS = FIRST_SIGMA_PX * 2 ** (np.arange(LEVELS + 2) / LEVELS)
_SOURCE_SIGMA_PX = 0.5


def _patch_transform() -> np.ndarray:
    """From a patch's pixels to its low DCT terms, once its mean is removed and the window applied."""
    centres = (np.arange(PATCH_SIDE) + 0.5) / PATCH_SIDE
    bell = np.exp(-((2 * centres - 1) ** 2) / (2 * WINDOW_SIGMA**2))
    window = np.outer(bell, bell).ravel()
    waves = np.cos(np.pi * np.outer(centres, np.arange(DCT_SIDE)))
    waves /= np.linalg.norm(waves, axis=0)
    centred = np.eye(len(window)) - (window / window.sum())[:, None]
    return ((centred * window) @ np.kron(waves, waves)[:, 1:]).astype(np.float32)


_TRANSFORM = _patch_transform()


def measure_blobs(picture: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The strongest blobs (x, y, scale), strongest first, and a unit vector of DCT terms for each."""
    pyramid = _pyramid(picture)
    found = [_find_maxima(levels, _SIGMAS, MIN_CONTRAST) for levels in pyramid]
    octaves = np.repeat(np.arange(len(found)), [len(blobs) for blobs in found])
    blobs = np.concatenate(found)
    step = (2.0 ** (octaves + 1))[:, None]
    points = np.hstack([(blobs[:, :2] + 0.5) * step - 0.5, blobs[:, 2:3] * step]).astype(np.float32)
    overlaid = is_overlaid(points[:, 1] * (256 / len(picture)))
    ranks = blobs[:, 3] * points[:, 2] ** SCALE_PREFERENCE * np.where(overlaid, OVERLAY_WEIGHT, 1)
    kept = np.argsort(-ranks, kind="stable")[:most]
    blobs, octaves = blobs[kept], octaves[kept]
    patches = np.empty((len(blobs), PATCH_SIDE * PATCH_SIDE), np.float32)
    for octave, levels in enumerate(pyramid):
        _sample_patches(levels, _SIGMAS, blobs, np.flatnonzero(octaves == octave), PATCH_RADIUS_SIGMAS, patches)
    terms = patches @ _TRANSFORM
    terms /= np.sqrt(np.einsum("ij,ij->i", terms, terms))[:, None]
    return points[kept], terms


def face_right(terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mirror the patches that are brighter on the right, so that a mirrored copy gives the same descriptors."""
    flipped = terms[:, 0] < 0
    return np.where(flipped[:, None] & ODD, -terms, terms), flipped


def _pyramid(picture: np.ndarray) -> list[np.ndarray]:
    pyramid = []
    source: np.ndarray = picture.astype(np.float32)
    sigma = _SOURCE_SIGMA_PX
    for _ in range(OCTAVES):
        height, width = (max(side // 2, 1) for side in source.shape)
        source = cv2.resize(source[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
        levels = np.empty((len(_SIGMAS), height, width), np.float32)
        for level, wanted in zip(levels, _SIGMAS, strict=True):
            blur = max(wanted**2 - sigma**2, 0.01) ** 0.5
            size = 2 * round(3 * blur) + 1
            source, sigma = cv2.GaussianBlur(source, (size, size), blur, level, blur, cv2.BORDER_REPLICATE), wanted
        pyramid.append(levels)
        source, sigma = levels[LEVELS], _SIGMAS[0]
    return pyramid


@kernel
def _hessians(levels: np.ndarray, sigmas: np.ndarray) -> np.ndarray:
    count, height, width = levels.shape
    response = np.zeros(levels.shape, np.float32)
    for level in range(count):
        gain = np.float32(sigmas[level] ** 4)
        for y in range(1, height - 1):
            up, row, down, out = levels[level, y - 1], levels[level, y], levels[level, y + 1], response[level, y, 1:]
            for x in range(width - 2):
                xx = row[x] + row[x + 2] - np.float32(2) * row[x + 1]
                yy = up[x + 1] + down[x + 1] - np.float32(2) * row[x + 1]
                xy = np.float32(0.25) * (up[x] + down[x + 2] - up[x + 2] - down[x])
                out[x] = gain * (xx * yy - xy * xy)
    return response


@kernel
def _peak_offset(before: float, peak: float, after: float) -> float:
    return 0.5 * (after - before) / (2 * peak - before - after)


@kernel
def _find_maxima(levels: np.ndarray, sigmas: np.ndarray, min_contrast: float) -> np.ndarray:
    """Rows of x, y, sigma and contrast."""
    r = _hessians(levels, sigmas)
    count, height, width = r.shape
    found = np.empty((count * height * width // 4 + 1, 4), np.float32)
    peaks = np.zeros(width, np.bool_)
    floor = np.float32(min_contrast**2)
    n = 0
    for s in range(1, count - 1):
        for y in range(2, height - 2):
            up, row, down = r[s, y - 1], r[s, y], r[s, y + 1]
            for x in range(width - 2):
                v = row[x + 1]
                above = (v > up[x]) & (v > up[x + 1]) & (v > up[x + 2]) & (v > row[x]) & (v > floor)
                peaks[x] = above & (v >= row[x + 2]) & (v >= down[x]) & (v >= down[x + 1]) & (v >= down[x + 2])
            for x in range(2, width - 2):
                if not peaks[x - 1]:
                    continue
                v = row[x]
                if v <= r[s - 1, y, x] or v < r[s + 1, y, x]:
                    continue
                finer = coarser = float32(0)
                for j in range(y - 1, y + 2):
                    for i in range(x - 1, x + 2):
                        finer, coarser = max(finer, r[s - 1, j, i]), max(coarser, r[s + 1, j, i])
                if v > finer and v >= coarser:
                    found[n, 0] = x + _peak_offset(row[x - 1], v, row[x + 1])
                    found[n, 1] = y + _peak_offset(up[x], v, down[x])
                    found[n, 2] = sigmas[s] * (sigmas[1] / sigmas[0]) ** _peak_offset(finer, v, coarser)
                    found[n, 3] = np.sqrt(v)
                    n += 1
    return found[:n]


@kernel
def _sample_patches(
    levels: np.ndarray, sigmas: np.ndarray, blobs: np.ndarray, rows: np.ndarray, radius: float, patches: np.ndarray
) -> None:
    """Fill the given rows of `patches`. Beyond the picture, its edge repeats."""
    _, height, width = levels.shape
    side = int(np.sqrt(patches.shape[1]))
    lefts, across = np.empty(side, np.uint32), np.empty(side, np.float32)
    for row in rows:
        x, y, sigma = blobs[row, 0], blobs[row, 1], blobs[row, 2]
        level = levels[max(np.abs(sigmas - sigma).argmin() - 1, 0)]
        step = 2 * radius * sigma / side
        for i in range(side):
            u = min(max(x + (i - (side - 1) / 2) * step, 0), width - 1.001)
            lefts[i], across[i] = int(u), u - int(u)
        for j in range(side):
            v = min(max(y + (j - (side - 1) / 2) * step, 0), height - 1.001)
            upper, lower, down = level[int(v)], level[int(v) + 1], np.float32(v - int(v))
            for i in range(side):
                left, right = lefts[i], lefts[i] + np.uint32(1)
                top = upper[left] + across[i] * (upper[right] - upper[left])
                bottom = lower[left] + across[i] * (lower[right] - lower[left])
                patches[row, j * side + i] = top + down * (bottom - top)
