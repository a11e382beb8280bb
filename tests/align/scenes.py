"""Small encoded videos, and mining them with the product's own join and verifier but no Spark."""

from itertools import chain, repeat

import cv2
import numpy as np
import pyarrow as pa

from glocal.align.pairs import link_videos
from glocal.demo.footage import footage, write_video
from glocal.features.blocks import describe_blocks
from glocal.features.model import load_model
from glocal.footage import MemoryFootage
from glocal.join.buckets import join_buckets
from glocal.join.postings import EVERY_BUCKET, NEW, Join, Share, explode
from glocal.join.signatures import sign
from glocal.settings import load_settings
from glocal.store.coding import decode_frames, encode_frames
from glocal.store.schemas import LINKS
from glocal.video.decode import Video

EXTRACT = load_settings().extract
MODEL = load_model(EXTRACT)
FRAME_S = 0.0401


def encoded(path, *parts, **options):
    write_video(path, chain(*parts), **options)
    return opened(path)


def opened(path):
    with Video(path) as video:
        kept = MemoryFootage()
        for block in describe_blocks(video.frames(), EXTRACT, MODEL):
            frames = decode_frames(np.frombuffer(encode_frames(block.frames), np.uint8))
            kept.add(type(block)(block.number, frames, block.keyframes))
    return kept


def mine(*videos, names=None, **sections):
    """The links and the stills, with times in seconds. Side a is the video whose name sorts first."""
    settings = load_settings(**sections)
    join, roles = Join.of(settings), np.full(len(videos) + 1, NEW, np.uint8)
    rows = [
        explode(sign(serial, block.keyframes, MODEL, EXTRACT), roles, join, Share(0, 1, 1, EVERY_BUCKET))[0]
        for serial, video in enumerate(videos)
        for block in video.blocks.values()
    ]
    seeds = np.stack([np.asarray(column, np.int32) for column in join_buckets(np.vstack(rows), roles, join)[0]], 1)
    numbers = range(len(videos))
    names = names or [f"{number:03}" for number in numbers]
    table = pa.table({"id": numbers, "serial": numbers, "path": names, "fingerprint": names})
    found = link_videos(seeds, table, lambda row: videos[row["id"]], settings)
    return [sorted(map(Found, pa.Table.from_batches(found[name], LINKS).to_pylist())) for name in ("links", "stills")]


class Found(dict):
    __getattr__ = dict.__getitem__

    @property
    def times(self):
        return tuple(self[f"{side}_{end}_ms"] / 1000 for side in "ab" for end in ("start", "end"))

    def region(self, side):
        return tuple(self[f"{side}_{edge}"] for edge in ("left", "top", "right", "bottom"))

    def __lt__(self, other):
        return (self.a_id, self.b_id, self.b_start_ms, self.times) < (
            other.a_id,
            other.b_id,
            other.b_start_ms,
            other.times,
        )


def held(picture, seconds):
    return repeat(picture, round(seconds * 25))


def photograph(seed):
    return next(footage(seed, 1))


def slide(seed):
    """Lines of text and a figure, on one template."""
    random = np.random.default_rng(seed)
    picture = np.full((180, 320, 3), 235, np.uint8)
    cv2.rectangle(picture, (0, 0), (320, 26), (30, 50, 110), cv2.FILLED)
    for line in range(5):
        words = " ".join("".join(random.choice(list("abcdefghkmnoprstuw"), random.integers(2, 6))) for _ in range(3))
        cv2.putText(picture, words, (10, 52 + 27 * line), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (20, 20, 20), 2)
    top = random.integers(34, 84)
    picture[top : top + 90, 185:315] = cv2.resize(photograph(seed), (130, 90))
    return picture


def colour_bars():
    colours = [(191, 191, 191), (191, 191, 0), (0, 191, 191), (0, 191, 0), (191, 0, 191), (191, 0, 0), (0, 0, 191)]
    rows = np.array(
        [colours] * 8 + [colours[::-1]] + [[(0, 33, 76), (255, 255, 255), (50, 0, 106), *[(19,) * 3] * 4]] * 3
    )
    return cv2.resize(rows.astype(np.uint8), (320, 180), interpolation=cv2.INTER_NEAREST)


def studio(seconds, start_s, set_seed=500):
    """A fixed set, in which one small part moves and never repeats itself."""
    backdrop = photograph(set_seed)
    for moving in footage(set_seed + 1, seconds, size=(80, 72), start_s=start_s, shot_s=(600, 601)):
        picture = backdrop.copy()
        picture[70:142, 120:200] = moving
        yield picture
