"""How a broadcast's pictures lie in its file.

Its time stamps may jump, so only the bytes between two pictures show that some were passed over, as where it was
spliced from captures whose tracks differ.
"""

import re
from typing import IO

from av.packet import Packet

# Sound and padding may lie between two pictures: this much, or the room of so many frames if that is more.
GAP_BYTES, GAP_FRAMES = 100_000, 50
MAX_TAIL_BYTES, MAX_TAIL_SHARE = 2_000_000, 0.02  # of anything at all, after the last picture
SEARCHED_BYTES, LEAST_PICTURES = 1 << 21, 3  # sound may look like the start of a picture once or twice
_PICTURE_START = re.compile(rb"\x00\x00\x01[\xe0-\xef]..[\x80-\xbf]", re.DOTALL)  # the header of a video PES packet


class Spacing:
    def __init__(self) -> None:
        self._frames = self._first = self._last = self._end = 0
        self._gaps: list[tuple[int, int, int]] = []  # the time, and from which byte to which

    def takes(self, packet: Packet, time_ms: int) -> bool:
        """False for the last packet of a PID that the picture has left, which comes only at the end of the file."""
        position = packet.pos or self._last
        if position < self._last:
            return False
        self.note(position, time_ms)
        self._first = self._first if self._frames else position
        self._frames, self._last, self._end = self._frames + 1, position, position + packet.size
        return True

    def note(self, position: int, time_ms: int) -> None:
        """The next picture, or the end of the file, is here."""
        if self._frames and position - self._end > max(
            GAP_BYTES, GAP_FRAMES * (self._end - self._first) / self._frames
        ):
            self._gaps.append((time_ms, self._end, position))

    def passed_over_ms(self, file: IO[bytes]) -> int | None:
        """The time of the first gap that holds pictures."""
        for time_ms, start, stop in self._gaps:
            middle = (start + stop) // 2
            file.seek(middle)
            if len(_PICTURE_START.findall(file.read(min(stop - middle, SEARCHED_BYTES)))) >= LEAST_PICTURES:
                return time_ms
        return None

    def stops_well_before(self, size: int) -> bool:
        return self._frames > 0 and size - self._end > max(MAX_TAIL_BYTES, MAX_TAIL_SHARE * size)
