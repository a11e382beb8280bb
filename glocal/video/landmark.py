"""Places in a video file. They are apart from the decoder, since the driver passes them on and decodes nothing."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass

KEPT_EVERY_MS = 20_000


@dataclass(frozen=True, slots=True)
class Landmark:
    """A packet that decoding can start from, and the state of the clock there."""

    time_ms: int
    number: int
    position: int | None
    stamp: int  # as the file has it
    offset: int


START = Landmark(0, 0, None, 0, 0)


class KnownLandmarks:
    """Some of those passed so far in one file, so that no stretch of it is searched twice."""

    def __init__(self) -> None:
        self._kept, self._lock = [START], threading.Lock()

    def last_before(self, time_ms: int, landmarks_from: Callable[[Landmark], Iterator[Landmark]]) -> Landmark:
        with self._lock:  # a thread that waits here would otherwise read the same stretch
            last = next(kept for kept in reversed(self._kept) if kept.time_ms <= max(time_ms, 0))
            for landmark in landmarks_from(last):
                if landmark.time_ms > time_ms:
                    break
                if landmark.time_ms >= self._kept[-1].time_ms + KEPT_EVERY_MS:
                    self._kept.append(landmark)
                last = landmark
            return last
