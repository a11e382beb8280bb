"""Pictures and previews, from the archive's files or, where a file is gone or changed, the store's thumbnails."""

import io
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream

from glocal.errors import GlocalError
from glocal.explorer.lookup import Row
from glocal.explorer.records import time_in_b
from glocal.explorer.results import NotFound, Results
from glocal.footage import BLOCK_MS, THUMBNAIL_HEIGHT, THUMBNAIL_WIDTH
from glocal.paths import locate, size_and_time
from glocal.video.colour import colour_frames

TILE_WIDTH, TILE_HEIGHT = 512, 288  # every picture is letterboxed to this
BACKDROP_RGB = (12, 16, 24)
JPEG_QUALITY = 80

PREVIEW_MS = 6_000  # a longer link is played as several previews, each made while the one before it plays
PREVIEW_FRAME_MS = 40
PREVIEW_CODEC = "libvpx"  # VP8, which browsers play without licensed codecs
PREVIEW_OPTIONS = {"deadline": "realtime", "cpu-used": "-16", "b": "3M", "g": "25", "threads": "1"}

_reading_thumbnails = threading.Lock()  # the store's open Parquet files are shared, and not safe across threads


def jpegs(results: Results, video_id: int, times_ms: Sequence[int]) -> Iterator[bytes]:
    """A video's pictures at these times, which are quickest in rising order."""
    video = results.video(video_id)
    if video["serial"] is None or max(times_ms) > video["duration_ms"]:
        raise NotFound("The store has no such picture.")
    for tile in _tiles(results, video, times_ms):
        bgr = cv2.cvtColor(tile, cv2.COLOR_RGB2BGR)
        yield cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def preview(results: Results, link: Row, number: int) -> bytes:
    """A WebM clip of a link's sides next to each other. Side b is retimed to side a, whatever its speed or rate."""
    start_ms = link["a_start_ms"] + number * PREVIEW_MS
    # The middle of each frame's time, so that rounding never picks the frame before.
    a_times = range(start_ms + PREVIEW_FRAME_MS // 2, min(start_ms + PREVIEW_MS, link["a_end_ms"]), PREVIEW_FRAME_MS)
    if start_ms >= link["a_end_ms"]:
        raise NotFound("The link is not that long.")
    times_ms = list(a_times) or [start_ms]
    left = _tiles(results, results.video(link["a_id"]), times_ms)
    right = _tiles(results, results.video(link["b_id"]), [time_in_b(link, time_ms) for time_ms in times_ms])

    clip, reformatter = io.BytesIO(), VideoReformatter()
    with av.open(clip, "w", format="webm") as output:
        stream = output.add_stream(PREVIEW_CODEC, Fraction(1000, PREVIEW_FRAME_MS), dict(PREVIEW_OPTIONS))
        assert isinstance(stream, VideoStream)
        stream.width, stream.height, stream.pix_fmt = 2 * TILE_WIDTH, TILE_HEIGHT, "yuv420p"
        for frame_number, tiles in enumerate(zip(left, right, strict=True)):
            frame = av.VideoFrame.from_numpy_buffer(np.hstack(tiles), "rgb24")
            frame = reformatter.reformat(frame, format="yuv420p", threads=1)
            frame.pts, frame.time_base = frame_number, Fraction(PREVIEW_FRAME_MS, 1000)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return clip.getvalue()


def _tiles(results: Results, video: Row, times_ms: Sequence[int]) -> Iterator[np.ndarray]:
    aspect = video["width"] / video["height"]
    width = max(2, min(TILE_WIDTH, round(TILE_HEIGHT * aspect)))
    size = (width, max(1, min(TILE_HEIGHT, round(width / aspect))))
    location = locate(results.store.root, video["path"])
    done = 0
    with suppress(GlocalError, OSError, av.FFmpegError):
        # Another size means another video under the old name. Its time alone changes whenever an archive is copied.
        if size_and_time(location)[0] == video["size"]:
            for frame in colour_frames(location, times_ms, width, video["duration_ms"]):
                done += 1
                yield _letterboxed(frame, size)
    for time_ms in times_ms[done:]:
        yield _letterboxed(cv2.cvtColor(_thumbnail(results, video, time_ms), cv2.COLOR_GRAY2RGB), size)


def _thumbnail(results: Results, video: Row, time_ms: int) -> np.ndarray:
    from glocal.store.footage import StoredFootage  # imports numba, which only a lost file calls for

    footage = StoredFootage(results.store.files, video)
    for block in range(time_ms // BLOCK_MS, -1, -1):  # a frame may stay on screen for many blocks
        with _reading_thumbnails:
            frames = footage.frames(block)
        if frames is not None and (shown := int(np.searchsorted(frames.times_ms[:-1], time_ms, "right"))):
            return frames.thumbnails[shown - 1]
    return np.zeros((THUMBNAIL_HEIGHT, THUMBNAIL_WIDTH), np.uint8)


def _letterboxed(picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    if picture.shape[1::-1] != size:
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_CUBIC)
    left, top = (TILE_WIDTH - size[0]) // 2, (TILE_HEIGHT - size[1]) // 2
    right, bottom = TILE_WIDTH - size[0] - left, TILE_HEIGHT - size[1] - top
    return cv2.copyMakeBorder(picture, top, bottom, left, right, cv2.BORDER_CONSTANT, value=BACKDROP_RGB)
