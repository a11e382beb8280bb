"""Where a point lies in its picture, in four bytes."""

import numpy as np

X, Y, SCALE, FLIPPED = range(4)
OVERLAY_FREE_Y = (46, 200)  # in 256ths of the height: logos and tickers lie outside
SCALE_STEPS_PER_OCTAVE = 16
SMALLEST_SCALE = 1 / 256  # as a share of the side of a square with the picture's area


def is_overlaid(y: np.ndarray) -> np.ndarray:
    """Of heights in 256ths."""
    return (y < OVERLAY_FREE_Y[0]) | (y > OVERLAY_FREE_Y[1])


def to_places(points: np.ndarray, flipped: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """`points` holds x, y and scale in pixels, with the first pixel's centre at (0, 0)."""
    height, width = shape
    places = np.empty((len(points), 4), np.uint8)
    places[:, :SCALE] = np.clip((points[:, :SCALE] + 0.5) * (256 / width, 256 / height), 0, 255)
    octaves = np.log2(points[:, SCALE] / (SMALLEST_SCALE * np.sqrt(width * height)))
    places[:, SCALE] = np.clip(np.rint(octaves * SCALE_STEPS_PER_OCTAVE), 0, 255)
    places[:, FLIPPED] = flipped
    return places
