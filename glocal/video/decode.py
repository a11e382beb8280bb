"""A video's frames as the method sees them: timed, upright, grey and small."""

from collections.abc import Iterator

from glocal.footage import Frame
from glocal.video.playback import Playback, Source
from glocal.video.reduce import Reducer

# Deblocking is a quarter of the work of decoding, and averaging the picture down hides the blocks anyway.
SHORTCUTS = {"skip_loop_filter": "all"}


class Video(Playback):
    """An open video: its `facts` are known at once, and `frames` decodes it.

    Raises `UnreadableVideo` where there is no frame to be had, and `OSError` where the file cannot be read.
    """

    def __init__(self, source: Source) -> None:
        super().__init__(source, SHORTCUTS)

    def frames(self, start_ms: int = 0, stop_ms: int | None = None) -> Iterator[Frame]:
        """The frames on screen from `start_ms` to `stop_ms`. It decodes those before them too, unless you seek."""
        for time_ms, end_ms, (thumbnail, picture) in self.play(Reducer(self.facts)):
            if stop_ms is not None and time_ms >= stop_ms:
                return
            if end_ms > start_ms:
                yield Frame(time_ms, end_ms, thumbnail, picture)
