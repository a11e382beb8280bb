"""The decoding process: it reads the files that its parent names, one at a time."""

import time
import traceback

import av
import numpy as np

from glocal.extraction.coded import code_block
from glocal.extraction.plan import Request
from glocal.extraction.reading import Reading
from glocal.extraction.results import Result
from glocal.features.blocks import describe_blocks
from glocal.footage import Frame
from glocal.isolation import Send, serve
from glocal.video.facts import Facts, Orientation
from glocal.video.playback import STILL_MS
from glocal.video.reduce import Reducer
from glocal.video.timecode import DEFAULT_RATE

REPORT_EVERY_S = 0.25

_warm: set[str] = set()  # the kinds of point whose kernels are loaded


def _warm_up(request: Request) -> None:
    """Load the kernels, or on a new machine compile them, before the time-out for a hang starts to run."""
    if request.job.serial is None or request.settings.points in _warm:
        return
    _warm.add(request.settings.points)
    noise = np.random.default_rng(0).integers(0, 256, (18, 32), np.uint8).repeat(10, axis=0).repeat(10, axis=1)
    reducer = Reducer(Facts(True, 320, 180, Orientation(), "", DEFAULT_RATE, None, [], None))
    frame = Frame(0, STILL_MS, *reducer(av.VideoFrame.from_ndarray(noise, "gray")))
    for block in describe_blocks([frame], request.settings, request.model):
        code_block(0, block, request.settings, request.model)


def _answer(request: Request, send: Send) -> None:
    """The job's blocks and then its result, with None between them as a sign of life."""
    reported = time.monotonic()

    def report_progress() -> None:
        nonlocal reported
        if time.monotonic() - reported > REPORT_EVERY_S:
            reported = time.monotonic()
            send(None)

    try:
        result = Reading(request, send, report_progress).run()
    except Exception as error:  # whatever one odd file sets off, the others are still read
        summary = traceback.format_exception_only(error)[-1].strip()
        result = Result(request.job, "failed", f"an unexpected error: {summary}", retry=True)
    send(result)


if __name__ == "__main__":
    serve(_warm_up, _answer)
