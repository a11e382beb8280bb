"""The decoding process: it reads the files that its parent names, one at a time."""

import gc
import os
import resource
import signal
import sys
import threading
import time
import traceback
from multiprocessing.connection import Connection

import av
import numpy as np

from glocal.extraction.coded import code_block
from glocal.extraction.process import Request
from glocal.extraction.reading import Reading
from glocal.extraction.results import Result
from glocal.features.blocks import describe_blocks
from glocal.footage import Frame
from glocal.video.facts import Facts, Orientation
from glocal.video.playback import STILL_MS
from glocal.video.reduce import Reducer
from glocal.video.timecode import DEFAULT_RATE

IDLE_S = 30  # then it gives its memory back to the later stages
REPORT_EVERY_S = 0.25
PARENT_CHECK_S = 1


def _end_with(parent: int) -> None:
    """A hung decoder would never notice by itself that its parent is gone."""
    while os.getppid() == parent:
        time.sleep(PARENT_CHECK_S)
    os._exit(0)


def _warm_up(request: Request) -> None:
    """Load the kernels, or on a new machine compile them, before the time-out for a hang starts to run."""
    noise = np.random.default_rng(0).integers(0, 256, (18, 32), np.uint8).repeat(10, axis=0).repeat(10, axis=1)
    reducer = Reducer(Facts(True, 320, 180, Orientation(), "", DEFAULT_RATE, None, [], None))
    frame = Frame(0, STILL_MS, *reducer(av.VideoFrame.from_ndarray(noise, "gray")))
    for block in describe_blocks([frame], request.settings, request.model):
        code_block(0, block, request.settings, request.model)


def serve(connection: Connection) -> None:
    reported = time.monotonic()

    def report_progress() -> None:
        nonlocal reported
        if time.monotonic() - reported > REPORT_EVERY_S:
            reported = time.monotonic()
            connection.send(None)

    warm: set[str] = set()
    while connection.poll(IDLE_S):
        request: Request = connection.recv()
        if request.job.serial is not None and request.settings.points not in warm:
            _warm_up(request)
            warm.add(request.settings.points)
        connection.send(None)
        try:
            result = Reading(request, connection.send, report_progress).run()
        except Exception as error:  # whatever one odd file sets off, the others are still read
            summary = traceback.format_exception_only(error)[-1].strip()
            result = Result(request.job, "failed", f"an unexpected error: {summary}", retry=True)
        connection.send(result)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the driver to act on, and no fault of a file
    threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a crash is reported, and should not fill a disk too
    gc.freeze()  # collections need not visit the modules' objects
    try:
        serve(Connection(int(sys.argv[1])))
    except (EOFError, ConnectionError):
        return


if __name__ == "__main__":
    main()
