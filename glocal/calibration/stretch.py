"""Reading and measuring one short stretch of a file. This is what runs in a worker."""

import io
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np

from glocal.footage import MAX_DURATION_MS
from glocal.settings.method import ExtractSettings
from glocal.video.blank import is_blank
from glocal.video.container import UnreadableVideo
from glocal.video.decode import Video
from glocal.video.keyframes import PictureAt, mark_keyframes
from glocal.video.playback import Source

STRETCH_MS = 8_000  # long enough for a keyframe to have neighbours, which its signature hangs on
OPENING_MS, BIT_RATE_SLACK = 30_000, 4  # a file's bit rate is within this factor of that of its opening


class Keyframe(NamedTuple):
    time_ms: int
    picture_at: PictureAt


Measure = Callable[[Iterable[Keyframe], ExtractSettings, np.random.Generator], Any]


@dataclass(frozen=True)
class Stretch:
    keyframes: int = 0
    measured: Any = None  # where there is a keyframe
    is_last: bool = True
    failure: str | None = None


def visit(location: str, seed: tuple[int, int], number: int, settings: ExtractSettings, measure: Measure) -> Stretch:
    """The stretch that comes at `number` when the file's stretches are shuffled by `seed`."""
    try:
        return _read(location, seed, number, settings, measure)
    except OSError as error:
        return Stretch(failure=f"it could not be read: {error.strerror or error}")
    except UnreadableVideo as error:
        state, reason = error.verdict_on(location)
        return Stretch(failure=reason if state == "failed" else None)
    except Exception as error:  # whatever one odd file sets off, the others are still read
        return Stretch(failure=f"an unexpected error: {error!r}")


def warm_up(settings: ExtractSettings, measure: Measure) -> None:
    """Load the kernels, or on a new machine compile them."""
    noise = np.random.default_rng(0).integers(0, 256, (18, 32), np.uint8).repeat(10, axis=0).repeat(10, axis=1)
    _read(io.BytesIO(cv2.imencode(".png", noise)[1].tobytes()), (0, 0), 0, settings, measure)


def _read(source: Source, seed: tuple[int, int], number: int, settings: ExtractSettings, measure: Measure) -> Stretch:
    with Video(source) as video:
        duration_ms = _duration_ms(video)
        order = np.random.default_rng(seed).permutation(max(math.ceil(duration_ms / STRETCH_MS), 1))
        start_ms, count = int(order[number % len(order)]) * STRETCH_MS, 0
        if start_ms:
            video.seek(start_ms, duration_ms)  # any place will do for a sample, so a likely header is trusted
        marked = mark_keyframes(video.frames(start_ms, start_ms + STRETCH_MS), settings.motion_smoothing_s)
        keyframes = (
            Keyframe(frame.time_ms, at) for frame, at in marked if at and not is_blank(frame.thumbnail.ravel())
        )

        def counted(keyframe: Keyframe | None) -> Iterator[Keyframe]:
            nonlocal count
            while keyframe:
                count += 1
                yield keyframe
                keyframe = next(keyframes, None)

        first, random = next(keyframes, None), np.random.default_rng([*seed, number + 1])
        measured = measure(counted(first), settings, random) if first else None
    return Stretch(count, measured, number + 1 >= len(order))


def _duration_ms(video: Video) -> int:
    duration_ms = video.facts.declared_ms
    if video.facts.still:
        return 0
    if duration_ms is None or video.clock_may_jump:
        if duration_ms is None or not _fits_the_size(video, duration_ms):
            duration_ms = video.last_landmark(MAX_DURATION_MS).time_ms
        video.rewind()
    return min(duration_ms, MAX_DURATION_MS)


def _fits_the_size(video: Video, declared_ms: int) -> bool:
    """Where the clock has started over, the header of a day's recording may claim a few minutes."""
    opening = video.last_landmark(OPENING_MS)
    if not opening.position or not opening.time_ms:
        return True
    return 1 / BIT_RATE_SLACK < video.size_bytes / opening.position * opening.time_ms / declared_ms < BIT_RATE_SLACK
