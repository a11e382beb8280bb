"""What is kept of a video, as arrays: the records that pass between extraction, the store and the verifier."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

EXTRACTOR_VERSION = 1  # raised when the same video would give other keyframes, points or descriptors
THUMBNAIL_CODING_VERSION = 1
BLOCK_MS = 16_000  # block n holds the frames that start in [n * BLOCK_MS, (n + 1) * BLOCK_MS)
THUMBNAIL_WIDTH, THUMBNAIL_HEIGHT = 32, 18
THUMBNAIL_PIXELS = THUMBNAIL_WIDTH * THUMBNAIL_HEIGHT
MAX_DURATION_MS = 500 * 3_600_000  # times fit in 32 bits


@dataclass(frozen=True, slots=True)
class Frame:
    """A decoded frame, upright and grey. A still image is one frame."""

    time_ms: int
    end_ms: int
    thumbnail: np.ndarray  # uint8 (THUMBNAIL_HEIGHT, THUMBNAIL_WIDTH): the whole picture, whatever its shape
    picture: Callable[[], np.ndarray]  # uint8, at the working size; made only for the few frames that need it


@dataclass(frozen=True, slots=True)
class Frames:
    """Consecutive frames."""

    times_ms: np.ndarray  # int32 (n + 1,): each frame's start, then the last one's end
    thumbnails: np.ndarray  # uint8 (n, THUMBNAIL_HEIGHT, THUMBNAIL_WIDTH)


@dataclass(frozen=True, slots=True)
class Keyframes:
    """Keyframes and their points. Keyframe k owns the points from `starts[k]` up to `starts[k + 1]`."""

    times_ms: np.ndarray  # int32 (k,)
    starts: np.ndarray  # int32 (k + 1,)
    places: np.ndarray  # uint8 (points, 4): x and y in 256ths of the picture, log scale, flipped or not
    descriptors: np.ndarray  # uint8 (points, components), in the Z-grid's order of components
    aspect: float = 16 / 9  # width over height of the pictures in which the points were found


@dataclass(frozen=True, slots=True)
class Block:
    """BLOCK_MS of one video. It may hold no frame, where the video pauses."""

    number: int
    frames: Frames
    keyframes: Keyframes


class Footage(Protocol):
    """One video's blocks, wherever they are kept."""

    @property
    def duration_ms(self) -> int: ...

    def frames(self, block: int) -> Frames | None:
        """None for a block that is not there."""

    def keyframes(self, block: int) -> Keyframes | None: ...


@dataclass
class MemoryFootage:
    """Footage that is not in a store: a query clip, or the recent part of a stream."""

    duration_ms: int = 0
    blocks: dict[int, Block] = field(default_factory=dict)

    def add(self, block: Block) -> None:
        self.blocks[block.number] = block
        if len(block.frames.thumbnails):
            self.duration_ms = max(self.duration_ms, int(block.frames.times_ms[-1]))

    def forget_before(self, block: int) -> None:
        self.blocks = {number: kept for number, kept in self.blocks.items() if number >= block}

    def frames(self, block: int) -> Frames | None:
        return self.blocks[block].frames if block in self.blocks else None

    def keyframes(self, block: int) -> Keyframes | None:
        return self.blocks[block].keyframes if block in self.blocks else None
