"""The keyframes and points of a synthetic film, as a pure function of its number. So nothing has to be kept.

A shot favours a few topics, and a topic's points have cells near one centre: that skews the buckets and gives chance
its heavy tail. Points live for a few keyframes. Some keyframes share a small constellation with a few unrelated ones,
which makes chance seeds. A copy loses points, flips bits, moves keyframes, and is cropped, mirrored and retimed.
"""

from typing import NamedTuple

import numpy as np

from benchmarks.synthetic.schedule import EDIT, FILM, FIRST, FRAMES, RATE, SPEED, START, VIDEO
from glocal.compiled import kernel

KEYFRAME_FRAMES = 3600 * RATE / 2870
SHOT_KEYFRAMES = 6
LOOKALIKE_SHARE, LOOKALIKES = 0.6, 1_000_000
GENRES = 12
TWIN_SHARE = 0.7  # of a copy's keyframes fall on the same frame as the original's


class Style(NamedTuple):
    points: int
    sentences: int
    moving: int
    topics: int
    topical: float  # the mean share of a shot's points that belong to its topics
    shot_topics: int
    lasting: float  # the share of points, other than sentences, that outlive a keyframe
    broad: float  # the mean share of the rest that loosely resemble the shot's genre
    biased_bits: int  # so many leading bits are set less often than not
    lookalikes: bool


STYLES = {
    "robust": Style(64, 23, 17, 240, 0.53, 3, 1.0, 0.53, 3, True),
    "paper": Style(20, 0, 0, 10, 0.62, 5, 0.6, 0.0, 9, False),
}


@kernel
def mix(a, b):
    """A non-negative 63-bit hash."""
    value = (np.uint64(a) + np.uint64(0x9E3779B97F4A7C15)) * np.uint64(0xBF58476D1CE4E5B9) + np.uint64(b)
    value = (value ^ value >> np.uint64(31)) * np.uint64(0x94D049BB133111EB)
    value = (value ^ value >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    return np.int64((value ^ value >> np.uint64(32)) >> np.uint64(1))


@kernel
def unit(a, b):
    return mix(a, b) / 2.0**63


@kernel
def flips(seed, halvings):
    """32 bits, each set with chance 1 in 2 to the power `halvings`."""
    bits = 0xFFFFFFFF
    for n in range(halvings):
        bits &= mix(seed, 100 + n)
    return bits


@kernel
def framing(edit):
    """The signed zoom across, the zoom down, and the shifts: a point at x from the centre goes to zoom * x + shift."""
    if edit == 0:
        return 1.0, 1.0, 0.0, 0.0
    zoom = 1.5 ** ((2 * unit(edit, 1) - 0.8) * unit(edit, 2))
    room = abs(zoom - 1)
    return zoom * (1 - 2 * (unit(edit, 3) < 0.1)), zoom, (unit(edit, 4) - 0.5) * room, (unit(edit, 5) - 0.5) * room


@kernel
def shot_of(frame):
    return int(frame / (SHOT_KEYFRAMES * KEYFRAME_FRAMES))


@kernel
def keyframes(pieces, first_frame, stop_frame, style):
    """Of one video's pieces: times, and by keyframe and point its identity, cell and place (x, y, scale, flipped)."""
    most = int((stop_frame - first_frame) / KEYFRAME_FRAMES * 1.3) + 2 * len(pieces) + 2
    times_ms, identities = np.empty(most, np.int32), np.empty((most, style.points), np.int64)
    cells, places = np.empty((most, style.points), np.uint32), np.empty((most, style.points, 4), np.uint8)
    count = 0
    for piece in pieces:
        low, high = max(first_frame, piece[START]), min(stop_frame, piece[START] + piece[FRAMES])
        speed, airing = piece[SPEED] / 1000, mix(piece[VIDEO], piece[START])
        first_k = int((piece[FIRST] + (low - piece[START]) * speed) / KEYFRAME_FRAMES)
        for k in range(first_k, int((piece[FIRST] + (high - piece[START]) * speed) / KEYFRAME_FRAMES) + 1):
            moment = mix(piece[FILM], k)
            moment = moment if unit(airing, k) < TWIN_SHARE**0.5 else mix(moment, airing)
            frame = piece[START] + int(((k + 0.15 + 0.7 * unit(moment, 0)) * KEYFRAME_FRAMES - piece[FIRST]) / speed)
            if low <= frame < high:
                times_ms[count] = frame * 1000 // RATE
                _points(
                    piece[FILM], k, moment, airing, piece[EDIT], style, identities[count], cells[count], places[count]
                )
                count += 1
    return times_ms[:count], identities[:count], cells[:count], places[:count]


@kernel
def _points(film, k, moment, airing, edit, style, identities, cells, places):
    shot = mix(film, -1 - k // SHOT_KEYFRAMES)
    across, down, right, lower = framing(edit)
    lost = 0.05 + 0.6 * unit(edit, 6) ** 2 * (edit != 0)
    topical = min(3 * style.topical * unit(shot, 1) ** 2, 1.0)
    broad = 2 * style.broad * unit(shot, 2)
    shared, constellation = 0, 0
    if style.lookalikes and unit(mix(film, k), 7) < LOOKALIKE_SHARE:
        constellation = mix(-2, mix(mix(film, k), 8) % LOOKALIKES)
        shared = 3 + int(-np.log(unit(constellation, 9)) * 1.05)
    for slot in range(style.points):
        drawn, noise = mix(shot, 1000 + slot), mix(mix(airing, k), slot)
        lasts = slot >= style.moving and (drawn & 0xFFFF) < style.lasting * 0x10000
        identity = mix(drawn, k // 2 if lasts and slot < style.sentences else -1 if lasts else k)
        lookalike = slot % 7 == 3 and slot // 7 < shared
        if lookalike:
            identity = mix(constellation, slot)
        spot = mix(identity, 1)
        x = ((spot & 0xFFF) / 0x1000 - 0.5) * across + right
        y = ((spot >> 12 & 0xFFF) / 0x1000 - 0.5) * down + lower
        if max(abs(x), abs(y)) >= 0.5 or (noise & 0xFFFF) < lost * 0x10000:
            identity = noise
            spot = mix(identity, 1)
            x, y = (spot & 0xFFF) / 0x1000 - 0.5, (spot >> 12 & 0xFFF) / 0x1000 - 0.5
        cell = identity & 0xFFFFFFFF
        if not lookalike and (spot >> 24 & 0xFFF) < topical * 0x1000:
            topic = int(style.topics * unit(shot, 10 + (spot >> 36) % style.shot_topics) ** 1.5)
            cell = (mix(-3, topic) ^ flips(identity, 3)) & 0xFFFFFFFF
        elif not lookalike and identity >> 51 < broad * 0x1000:
            cell = (mix(-4, shot % GENRES) ^ flips(identity, 2)) & 0xFFFFFFFF
        cell &= ~(flips(identity + 1, 2) >> 32 - style.biased_bits << 32 - style.biased_bits)
        steadiness = 6 if slot < max(style.sentences, style.points // 3) else 5
        flipped = flips(mix(moment, slot), steadiness) ^ flips(noise, steadiness - (edit != 0))
        identities[slot], cells[slot] = identity, cell ^ flipped & (noise >> 20 | 0x3FFFFF)  # leading bits are steadier
        places[slot, 0], places[slot, 1] = int((x + 0.5) * 256), int((y + 0.5) * 256)
        places[slot, 2] = 28 + int(36 * ((spot >> 48 & 0xFF) / 256) ** 2 + 16 * np.log2(down))
        places[slot, 3] = (spot >> 56 & 1) ^ (across < 0)
