"""Fitting a model to keyframes and their edited copies."""

from collections.abc import Iterable

import numpy as np

from glocal.calibration.edits import COPIES_PER_KEYFRAME, STRENGTHS, draw_edit, twins
from glocal.calibration.sample import Drawn, Sampling, draw_sample
from glocal.calibration.stretch import Keyframe
from glocal.errors import GlocalError
from glocal.features.blobs import face_right
from glocal.features.model import COMMON_DEPTH, Model
from glocal.features.points import measure_points
from glocal.progress import Progress
from glocal.settings.method import ExtractSettings
from glocal.video.keyframes import PictureAt
from glocal.zgrid.partition import Grid, cell_keys, fit_grid, uniformity_order

MIN_POINTS = 2_000
DISTINCT_STEPS = 4  # measurements that agree to a quarter of their unit length count as one point
BLOB_COMPONENTS = 28
GRID_COMPONENTS = 22  # a second cut of a leading component is steadier than a first cut of a later one
BLOB_SIGMA = 3.0  # the descriptors' bytes are scaled to this spread between twins
COMMON_FACTOR, COMMON_MIN_COUNT = 3.0, 10  # a cell is common at this multiple of the mean count, and this many more
CORNER_SIGMA = 20.0  # the 2007 paper's


def fit_archive(sampling: Sampling, settings: ExtractSettings, progress: Progress) -> tuple[Model, Drawn]:
    drawn = draw_sample(sampling, settings, _measure_stretch, progress)
    originals, copies = (np.concatenate(side) for side in zip(*drawn.measured, strict=True))
    return fit_model(settings.points, originals, copies), drawn


def _measure_stretch(
    keyframes: Iterable[Keyframe], settings: ExtractSettings, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    return measure_twins((keyframe.picture_at for keyframe in keyframes), settings, random)


def measure_twins(
    keyframes: Iterable[PictureAt], settings: ExtractSettings, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The measurements of points, and row for row those of their twins in edited copies. It needs one keyframe."""
    originals, copies = [], []
    for picture_at in keyframes:
        original = measure_points(picture_at, settings.points, settings.kept_points)
        for _ in range(COPIES_PER_KEYFRAME):
            edit = draw_edit(original.shape, STRENGTHS[settings.points], random)
            copied = measure_points(edit.apply(picture_at), settings.points, settings.kept_points)
            first, second = twins(original, copied, edit.matrix)
            originals.append(original.measurements[first])
            copies.append(copied.measurements[second])
    return np.concatenate(originals), np.concatenate(copies)


def fit_model(points: str, originals: np.ndarray, copies: np.ndarray) -> Model:
    # A still picture gives the same points again and again, and they teach nothing new.
    if (found := len(np.unique(np.rint(originals * DISTINCT_STEPS), axis=0))) < MIN_POINTS:
        raise GlocalError(
            f"too little footage to fit a model: {found:,} distinct points, and {MIN_POINTS:,} are needed"
        )
    return _fit_blobs(originals, copies) if points == "blobs" else _fit_corners(originals)


def _fit_corners(measurements: np.ndarray) -> Model:
    """The papers' bytes, with the components sorted."""
    count = measurements.shape[1]
    offsets = np.full(count, 127.5, np.float32)
    plain = Model("corners", np.diag(offsets), offsets, Grid(np.empty((0, 3))), CORNER_SIGMA)
    descriptors = plain.descriptors(measurements)
    order = uniformity_order(descriptors)
    return Model("corners", plain.projection[:, order], offsets, fit_grid(descriptors[:, order]), CORNER_SIGMA)


def _fit_blobs(originals: np.ndarray, copies: np.ndarray) -> Model:
    """The directions in which points differ most from each other and least from their twins, steadiest first.

    The noise then has one spread in every component, so the steadiest are the widest, and so the most uniform.
    """
    (originals, flipped), (copies, flipped_too) = face_right(originals), face_right(copies)
    noise = (originals - copies)[flipped == flipped_too].astype(float)
    sizes = np.linalg.norm(noise, axis=1)
    noise = noise[sizes < np.quantile(sizes, 0.9)]  # the rest are not really twins, or are lost anyway
    whitening = np.linalg.inv(np.linalg.cholesky(np.cov(noise.T))).T
    _, directions = np.linalg.eigh(np.cov((originals @ whitening).T))
    projection = (whitening @ directions[:, ::-1][:, :BLOB_COMPONENTS] * BLOB_SIGMA).astype(np.float32)
    offsets = (127.5 - originals.mean(axis=0) @ projection).astype(np.float32)
    descriptors = Model("blobs", projection, offsets, Grid(np.empty((0, 3))), BLOB_SIGMA).descriptors(originals)
    grid = fit_grid(descriptors[:, :GRID_COMPONENTS])
    counts = np.bincount(cell_keys(grid, descriptors, COMMON_DEPTH), minlength=2**COMMON_DEPTH)
    common = np.flatnonzero(counts > COMMON_FACTOR * counts.mean() + COMMON_MIN_COUNT)
    return Model("blobs", projection, offsets, grid, BLOB_SIGMA, tuple(common.tolist()))
