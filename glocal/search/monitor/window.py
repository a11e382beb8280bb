"""The last minute of a stream. Its times count from the stream's start and have 64 bits, so it may run for years."""

from dataclasses import dataclass, field, fields

import numpy as np

from glocal.footage import BLOCK_MS, THUMBNAIL_HEIGHT, THUMBNAIL_WIDTH, Block, Frames, Keyframes, MemoryFootage
from glocal.search.vote import CLIP_MS, NO_PAIRS


@dataclass
class Window:
    frames_ms: np.ndarray  # each frame's start, then the last one's end
    thumbnails: np.ndarray
    points_ms: np.ndarray  # of each point's keyframe
    places: np.ndarray
    descriptors: np.ndarray
    pairs: np.ndarray = field(default_factory=NO_PAIRS.copy)

    @classmethod
    def empty(cls, components: int, at_ms: int = 0) -> "Window":
        thumbnails = np.zeros((0, THUMBNAIL_HEIGHT, THUMBNAIL_WIDTH), np.uint8)
        points = np.zeros(0, np.int64), np.zeros((0, 4), np.uint8), np.zeros((0, components), np.uint8)
        return cls(np.array([at_ms], np.int64), thumbnails, *points)

    @property
    def start_ms(self) -> int:
        return int(self.frames_ms[0])

    @property
    def end_ms(self) -> int:
        return int(self.frames_ms[-1])

    def arrays(self) -> dict[str, np.ndarray]:
        return {column.name: getattr(self, column.name) for column in fields(self)}

    def add(self, block: Block, pairs: np.ndarray, origin_ms: int) -> None:
        """Append a block that has frames, and its pairs. Their times count from `origin_ms`."""
        keyframes, origin = block.keyframes, np.int64(origin_ms)
        self.frames_ms = np.concatenate([self.frames_ms[:-1], block.frames.times_ms + origin])
        self.thumbnails = np.concatenate([self.thumbnails, block.frames.thumbnails])
        self.points_ms = np.concatenate(
            [self.points_ms, (keyframes.times_ms + origin).repeat(np.diff(keyframes.starts))]
        )
        self.places = np.concatenate([self.places, keyframes.places])
        self.descriptors = np.concatenate([self.descriptors, keyframes.descriptors])
        self.pairs = np.concatenate([self.pairs, shifted(pairs, origin_ms)])

    def forget_before(self, time_ms: int) -> None:
        frame = np.searchsorted(self.frames_ms[:-1], time_ms)
        self.frames_ms, self.thumbnails = self.frames_ms[frame:], self.thumbnails[frame:]
        kept = slice(np.searchsorted(self.points_ms, time_ms), None)
        self.points_ms, self.places, self.descriptors = self.points_ms[kept], self.places[kept], self.descriptors[kept]
        self.pairs = self.pairs[self.pairs[:, CLIP_MS] >= time_ms]

    def footage(self, aspect: float) -> MemoryFootage:
        """The window as a clip whose first frame is at 0."""
        frames_ms, points_ms = ((times - self.start_ms).astype(np.int32) for times in (self.frames_ms, self.points_ms))
        footage = MemoryFootage()
        for number in range(int(frames_ms[-1]) // BLOCK_MS + 1):
            edges = number * BLOCK_MS, (number + 1) * BLOCK_MS
            first, stop = np.searchsorted(frames_ms[:-1], edges)
            own = slice(*np.searchsorted(points_ms, edges))
            times_ms, starts = np.unique(points_ms[own], return_index=True)
            starts = np.append(starts, own.stop - own.start).astype(np.int32)
            keyframes = Keyframes(times_ms, starts, self.places[own], self.descriptors[own], aspect)
            footage.add(Block(number, Frames(frames_ms[first : stop + 1], self.thumbnails[first:stop]), keyframes))
        return footage


def shifted(pairs: np.ndarray, by_ms: int) -> np.ndarray:
    moved = pairs.copy()
    moved[:, CLIP_MS] += by_ms
    return moved
