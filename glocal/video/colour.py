"""Frames in colour, for people to look at."""

from collections.abc import Iterator, Sequence

import numpy as np
from av.video.frame import VideoFrame

from glocal.video.facts import Facts
from glocal.video.playback import Playback, Source

LEAST_RUN_UP_MS = 3_000  # the decoding that a seek is taken to cost, until one has cost more


def colour_frames(
    source: Source, times_ms: Sequence[int], width: int, duration_ms: int | None = None
) -> Iterator[np.ndarray]:
    """For each time, the frame then on screen (past the end, the last): upright RGB, `width` square pixels wide.

    Rising times are quickest. `duration_ms`, from the videos table, makes a first seek in a transport stream quick.
    """
    with Playback(source) as video:
        frames = video.play(lambda frame: frame)
        shown: tuple[int, int, VideoFrame] | None = None
        run_up_ms = LEAST_RUN_UP_MS
        for time_ms in times_ms:
            start_ms, end_ms = shown[:2] if shown else (0, 0)
            if not start_ms <= time_ms < end_ms + run_up_ms:
                video.seek(max(0, time_ms), duration_ms)
                frames, end_ms = video.play(lambda frame: frame), -1
            while end_ms <= max(0, time_ms) and (following := next(frames, None)):
                run_up_ms = max(run_up_ms, time_ms - following[0])
                shown, end_ms = following, following[1]
            if shown is None:
                return
            yield to_rgb(shown[2], video.facts, width)


def to_rgb(frame: VideoFrame, facts: Facts, width: int) -> np.ndarray:
    size = (width, max(1, round(width / facts.aspect)))
    coded_width, coded_height = size[::-1] if facts.orientation.transposed else size
    scaled = frame.reformat(coded_width, coded_height, "rgb24", interpolation="AREA", threads=1)
    return facts.orientation.apply(scaled.to_ndarray())
