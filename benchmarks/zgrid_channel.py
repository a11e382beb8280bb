"""What monitoring one standard-definition channel costs a core: reading it, and looking it up block by block.

The index is synthetic and has no footage behind it, so seeds are counted and not verified. `benchmarks/query.py`
times the whole of `glocal monitor` on real video.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

from glocal.demo.footage import footage, write_video
from glocal.features.blocks import describe_blocks
from glocal.features.model import load_model
from glocal.footage import BLOCK_MS, Keyframes
from glocal.search.vote import keyframe_pairs, vote
from glocal.settings import Settings
from glocal.video.decode import Video
from glocal.zgrid.lookup import Criteria, Layer, search

SD_SIZE = (720, 576)
BROADCAST_H264 = {"preset": "veryfast", "crf": "21", "g": "25"}
MOST_VIDEOS = 1 << 20


class Channel:
    def __init__(self, settings: Settings, video: Path | None) -> None:
        self._points, model = settings.extract.kept_points, load_model(settings.extract)
        with tempfile.TemporaryDirectory() as folder:
            if video is None:
                video = Path(folder, "channel.ts")
                write_video(video, footage(1, BLOCK_MS / 1000, SD_SIZE), options=BROADCAST_H264)
            for stop_ms in (3000, None):  # the first round loads the kernels
                started = time.process_time()
                with Video(video) as opened:
                    blocks = list(describe_blocks(opened.frames(0, stop_ms), settings.extract, model))
            spent_s = time.process_time() - started
        seconds = int(blocks[-1].frames.times_ms[-1]) / 1000
        self.extract_ms_per_s = 1000 * spent_s / seconds
        self.points_per_s = sum(len(block.keyframes.places) for block in blocks) / seconds

    def costs(self, layer: Layer, queries: np.ndarray, criteria: Criteria) -> dict:
        """`queries` stand in for the channel's points: they are drawn like the index's, and each has a twin there."""
        keyframes = round(self.points_per_s * BLOCK_MS / 1000 / self._points)
        size, random = keyframes * self._points, np.random.default_rng(0)
        times_ms = np.arange(keyframes, dtype=np.int32) * (BLOCK_MS // keyframes)
        starts, aspects = np.arange(0, size + 1, self._points, dtype=np.int32), np.full(MOST_VIDEOS, 16 / 9)
        spent_s, seeds = [], 0
        for first in range(0, len(queries) - size + 1, size):
            places = random.integers(256, size=(size, 4), dtype=np.uint8)
            block = Keyframes(times_ms, starts, places, queries[first : first + size])
            started = time.process_time()
            (pairs,) = keyframe_pairs([block], search([layer], block.descriptors, criteria), aspects)
            seeds += sum(len(own) for _, own in vote(pairs, self._points))
            spent_s.append(time.process_time() - started)
        lookup_ms_per_s = float(np.mean(spent_s[1:])) * 1e6 / BLOCK_MS  # the first block loads the kernels
        return {
            "chance_seeds": seeds,
            "extract_ms_per_s": round(self.extract_ms_per_s, 2),
            "lookup_ms_per_s": round(lookup_ms_per_s, 3),
            "channels_per_core": round(1000 / (self.extract_ms_per_s + lookup_ms_per_s), 1),
        }
