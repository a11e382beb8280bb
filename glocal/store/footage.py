"""Reading one video's blocks from the footage table."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from glocal.footage import Frames, Keyframes
from glocal.store.coding import decode_frames, decode_keyframes
from glocal.store.files import StoreFiles
from glocal.store.schemas import FOOTAGE

OPEN_FILES = 64
CACHED_BLOCKS = 256  # of each kind, in a process: about 80 MB

Decoded = TypeVar("Decoded")


class StoredFootage:
    """The footage of one row of the videos table."""

    def __init__(self, files: StoreFiles, video: dict[str, Any]) -> None:
        self._files, self._parts = files, video["parts"] or []
        self.duration_ms: int = video["duration_ms"]

    def frames(self, block: int) -> Frames | None:
        return self._read(block, _read_frames)

    def keyframes(self, block: int) -> Keyframes | None:
        return self._read(block, _read_keyframes)

    def _read(self, block: int, read: Callable[[StoreFiles, str, int], Decoded]) -> Decoded | None:
        for part in self._parts:
            if 0 <= block - part["first_block"] < part["blocks"]:
                return read(self._files, part["file"], part["first_row"] + block - part["first_block"])
        return None


# Files never change, so what was read of them stays true.
_open = lru_cache(OPEN_FILES)(StoreFiles.open)


def _read_cell(files: StoreFiles, name: str, row: int, column: str) -> np.ndarray:
    cell = _open(files, name).reader.read_row_group(row, [FOOTAGE.get_field_index(column)], use_threads=False)[0][0]
    return np.frombuffer(cell.as_buffer(), np.uint8)


@lru_cache(CACHED_BLOCKS)
def _read_frames(files: StoreFiles, name: str, row: int) -> Frames:
    return decode_frames(_read_cell(files, name, row, "frames"))


@lru_cache(CACHED_BLOCKS)
def _read_keyframes(files: StoreFiles, name: str, row: int) -> Keyframes:
    return decode_keyframes(_read_cell(files, name, row, "points"))
