"""A synthetic broadcast's signatures, and its descriptors and thumbnails, which are made when the verifier asks."""

import time
from collections import Counter
from functools import cache, lru_cache

import cv2
import numpy as np

from benchmarks.synthetic.points import framing, keyframes, mix, shot_of, unit
from benchmarks.synthetic.schedule import EDIT, FILM, FIRST, FRAMES, HOUR_FRAMES, RATE, SPEED, START, VIDEO
from glocal.compiled import kernel
from glocal.footage import BLOCK_MS, THUMBNAIL_HEIGHT, THUMBNAIL_PIXELS, THUMBNAIL_WIDTH, Frames, Keyframes
from glocal.join.signatures import Signatures, coarse_places
from glocal.store.footage import CACHED_BLOCKS

BLOCK_FRAMES = BLOCK_MS * RATE // 1000
COMPONENTS = 28
TEXTURES, TEXTURE_SHAPE = 1024, (72, 128)  # twice as wide and as high as a picture, at twice a thumbnail's detail
LAYERS = 4  # the scenery, and three that fade in and out at an uneven pace
KNOT_FRAMES = 6
SPENT_S = Counter()


def signatures(pieces, style):
    times_ms, _, cells, places = keyframes(pieces, 0, HOUR_FRAMES, style)
    count = len(times_ms)
    return Signatures(
        np.full(count, pieces[0, VIDEO], np.int32),
        times_ms,
        np.full(count, style.sentences, np.uint8),
        np.full(count, style.moving, np.uint8),
        np.arange(count + 1, dtype=np.int32) * style.points,
        cells.ravel(),
        coarse_places(places.reshape(-1, 4), 16 / 9),
    )


class SyntheticFootage:
    duration_ms = HOUR_FRAMES * 1000 // RATE

    def __init__(self, pieces, style):
        self.pieces, self.style = pieces, style

    def frames(self, block):
        return _made(_frames, self, block) if 0 <= block < HOUR_FRAMES // BLOCK_FRAMES else None

    def keyframes(self, block):
        return _made(_keyframes, self, block) if 0 <= block < HOUR_FRAMES // BLOCK_FRAMES else None


@lru_cache(2 * CACHED_BLOCKS)
def _made(make, footage, block):
    started = time.perf_counter()
    made = make(footage, block * BLOCK_FRAMES)
    SPENT_S["on_demand"] += time.perf_counter() - started
    return made


def _frames(footage, first):
    times_ms = np.arange(first, first + BLOCK_FRAMES + 1, dtype=np.int32) * (1000 // RATE)
    thumbnails = _thumbnails(footage.pieces, first, *_textures())
    return Frames(times_ms, thumbnails.reshape(-1, THUMBNAIL_HEIGHT, THUMBNAIL_WIDTH))


def _keyframes(footage, first):
    times_ms, identities, cells, places = keyframes(footage.pieces, first, first + BLOCK_FRAMES, footage.style)
    starts = np.arange(len(times_ms) + 1, dtype=np.int32) * footage.style.points
    return Keyframes(times_ms, starts, places.reshape(-1, 4), _descriptors(identities.ravel(), cells.ravel()))


@kernel
def _descriptors(identities, cells):
    """Each component lies on the side of the middle that the cell's bit says."""
    descriptors = np.empty((len(cells), COMPONENTS), np.uint8)
    for p in range(len(cells)):
        sizes = mix(identities[p], 2)
        for c in range(COMPONENTS):
            descriptors[p, c] = 128 + (2 * (np.int64(cells[p]) >> 31 - c & 1) - 1) * (4 + 8 * (sizes >> 2 * c & 3))
    return descriptors


@cache
def _textures():
    random = np.random.default_rng(0)
    textures = np.stack(
        [cv2.GaussianBlur(random.standard_normal(TEXTURE_SHAPE, np.float32), (0, 0), 2) for _ in range(TEXTURES)]
    )
    return textures / textures.std(), random.normal(0, 0.6, 1 << 16).astype(np.float32)


@kernel
def _thumbnails(pieces, first, textures, grain):
    thumbnails = np.empty((BLOCK_FRAMES, THUMBNAIL_PIXELS), np.uint8)
    layers, gains = np.empty((LAYERS, THUMBNAIL_PIXELS), np.float32), np.empty(LAYERS, np.float32)
    for piece in pieces:
        shown = -1
        for frame in range(max(first, piece[START]), min(first + BLOCK_FRAMES, piece[START] + piece[FRAMES])):
            moment = piece[FIRST] + (frame - piece[START]) * piece[SPEED] // 1000
            shot = mix(piece[FILM], -1 - shot_of(moment))
            if shot != shown:
                shown = shot
                _lay_out(shot, piece[EDIT], textures, layers)
            knot, between = moment // KNOT_FRAMES, moment % KNOT_FRAMES / KNOT_FRAMES
            for layer in range(1, LAYERS):
                level = (1 - between) * unit(shot + layer, knot) + between * unit(shot + layer, knot + 1)
                gains[layer] = (level - 0.5) * (1 + 20 * unit(shot, 30) ** 2)
            noise, out = grain[mix(piece[VIDEO], frame) % (len(grain) - THUMBNAIL_PIXELS) :], thumbnails[frame - first]
            one, two, three = gains[1], gains[2], gains[3]
            for p in range(THUMBNAIL_PIXELS):
                grey = np.float32(128) + np.float32(30) * layers[0, p] + noise[p]
                grey += one * layers[1, p] + two * layers[2, p] + three * layers[3, p]
                out[p] = np.int32(min(max(grey, np.float32(0)), np.float32(255)))
    return thumbnails


@kernel
def _lay_out(shot, edit, textures, layers):
    across, down, right, lower = framing(edit)
    for layer in range(LAYERS):
        texture, slid = textures[mix(shot, 20 + layer) % len(textures)], mix(shot, 40 + layer) % 16 - 8
        for p in range(THUMBNAIL_PIXELS):
            x = ((p % THUMBNAIL_WIDTH + 0.5) / THUMBNAIL_WIDTH - 0.5 - right) / across
            y = ((p // THUMBNAIL_WIDTH + 0.5) / THUMBNAIL_HEIGHT - 0.5 - lower) / down
            u, v = (x + 1) * TEXTURE_SHAPE[1] / 2 + slid, (y + 1) * TEXTURE_SHAPE[0] / 2
            i, j = int(u), int(v)
            top = texture[j, i] + (u - i) * (texture[j, i + 1] - texture[j, i])
            bottom = texture[j + 1, i] + (u - i) * (texture[j + 1, i + 1] - texture[j + 1, i])
            layers[layer, p] = top + (v - j) * (bottom - top) if max(abs(x), abs(y)) < 0.5 else 0.0
