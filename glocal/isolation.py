"""A decoding process, from both ends. A decoder that crashes or hangs takes only this process with it."""

import gc
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe
from typing import Any

from glocal.errors import GlocalError

START_TIMEOUT_S = 600
EXIT_TIMEOUT_S = 5
LONGEST_TIMEOUT_S = 1e6  # that every system's timer takes
IDLE_S = 30  # then it gives its memory back to the later stages
PARENT_CHECK_S = 1
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}

Send = Callable[[Any], None]


@dataclass(frozen=True)
class Lost:
    """Stands for the reply of a process that has ended."""

    reason: str
    may_pass: bool


class DecodingProcess:
    """Runs a module that calls `serve`. It is kept for later requests, since its imports take long."""

    def __init__(self, module: str) -> None:
        self._module = module
        self._process: subprocess.Popen[bytes] | None = None

    def begin(self, request: object) -> None:
        """Does not wait. Then call `receive` until the last reply, or `stop`."""
        self._request, self._is_taken, self._is_new = request, False, self._process is None
        if self._is_new:
            self._start()
        with suppress(OSError):  # `receive` finds that it has died
            self._connection.send(request)

    def receive(self, timeout_s: float) -> Any:
        """The next reply, or `Lost`."""
        if not self._is_taken:
            self._wait_until_taken()
        if not self._connection.poll(min(timeout_s, LONGEST_TIMEOUT_S)):
            self.stop()
            return Lost(f"the decoder hung for {timeout_s:g} s", may_pass=True)
        try:
            return self._connection.recv()
        except (EOFError, OSError):
            status = self.stop() or 0
        how = signal.Signals(-status).name if status < 0 else f"exit status {status}"
        # A fault in the decoder would happen again; a signal from outside, as for want of memory, may not.
        is_fault = -status in (signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE, signal.SIGILL)
        return Lost(f"the decoder {'crashed' if is_fault else 'was stopped'} ({how})", may_pass=not is_fault)

    def stop(self) -> int | None:
        """Returns its exit status."""
        process, self._process = self._process, None
        if process is None:
            return None
        process.kill()
        self._connection.close()
        with suppress(subprocess.TimeoutExpired):  # one that is stuck on a dead mount cannot even be killed
            process.wait(EXIT_TIMEOUT_S)
        return process.returncode

    def _wait_until_taken(self) -> None:
        """So that no file is blamed for an earlier death, or for the time that kernels take to compile."""
        with suppress(EOFError, OSError):
            self._is_taken = self._connection.poll(START_TIMEOUT_S) and self._connection.recv() is None
        if not self._is_taken:
            status = self.stop()
            if self._is_new:
                raise GlocalError(f"the decoding process did not start (exit status {status})")
            self.begin(self._request)
            self._wait_until_taken()

    def _start(self) -> None:
        # Not a fork: a Spark worker has threads, and an S3 client does not survive one.
        self._connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", self._module, str(theirs.fileno())],
                env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )


def serve(prepare: Callable[[Any], None], answer: Callable[[Any, Send], None]) -> None:
    """The life of the process. For each request, `prepare` runs before the time-out does, and `answer` under it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the driver to act on, and no fault of a file
    threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a crash is reported, and should not fill a disk too
    gc.freeze()  # collections need not visit the modules' objects
    connection: Any = Connection(int(sys.argv[1]))
    with suppress(EOFError, ConnectionError):
        while connection.poll(IDLE_S):
            request = connection.recv()
            prepare(request)
            connection.send(None)
            answer(request, connection.send)


def _end_with(parent: int) -> None:
    """A hung decoder would never notice by itself that its parent is gone."""
    while os.getppid() == parent:
        time.sleep(PARENT_CHECK_S)
    os._exit(0)
