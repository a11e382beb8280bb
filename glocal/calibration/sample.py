"""A seeded sample of keyframes from all over an archive, at a cost that does not grow with it."""

import os
from collections import deque
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from glocal.archive.entries import Listing
from glocal.calibration.stretch import Measure, Stretch, visit
from glocal.errors import GlocalError
from glocal.isolation import DecodingProcess, Lost
from glocal.paths import locate
from glocal.progress import Progress, counted
from glocal.settings.method import ExtractSettings

MAX_WORKERS = 8  # each takes a second to start, and 250 MB
VISITS_PER_KEYFRAME = 3  # bounds the search in an archive of sidecars or of blank footage
MAX_EMPTY_STRETCHES = 8  # in a row; then a file is taken to be blank, or shorter than its header says
NAMED_FAILURES = 5


@dataclass(frozen=True)
class Sampling:
    listing: Listing
    keyframes: int  # the sample ends with the stretch that reaches this many
    seed: int
    timeout_s: float
    workers: int = min(os.cpu_count() or 1, MAX_WORKERS)  # the sample is the same for any number


@dataclass
class Drawn:
    """For each stretch that has a keyframe, its file and what was measured."""

    paths: list[str] = field(default_factory=list)
    measured: list[Any] = field(default_factory=list)
    keyframes: int = 0
    unreadable: dict[str, str] = field(default_factory=dict)


class _Turn(NamedTuple):
    file: int
    number: int = 0
    empty: int = 0


def draw_sample(sampling: Sampling, settings: ExtractSettings, measure: Measure, progress: Progress) -> Drawn:
    """The files take turns to give one stretch each, and a larger file is more likely to have an early turn."""
    listing, drawn = sampling.listing, Drawn(unreadable=dict(sampling.listing.unreadable))
    visits_left = VISITS_PER_KEYFRAME * sampling.keyframes
    sizes = np.array([entry.size + 1 for entry in listing.entries])
    order = np.argsort(np.random.default_rng(sampling.seed).exponential(size=len(sizes)) / sizes)
    turns = deque(map(_Turn, order[:visits_left].tolist()))
    idle = [DecodingProcess("glocal.calibration.worker") for _ in range(sampling.workers)]
    busy: deque[tuple[DecodingProcess, _Turn]] = deque()
    with ExitStack() as stops, progress.stage("sample", f"up to {counted(sampling.keyframes, 'keyframe')}") as advance:
        for worker in idle:
            stops.callback(worker.stop)
        while (turns or busy) and visits_left and drawn.keyframes < sampling.keyframes:
            while turns and idle:
                worker, turn = idle.pop(), turns.popleft()
                location = locate(listing.root, listing.entries[turn.file].path)
                seed = (sampling.seed, turn.file)
                worker.begin(partial(visit, location, seed, turn.number, settings=settings, measure=measure))
                busy.append((worker, turn))
            worker, turn = busy.popleft()
            stretch = _add(drawn, listing.entries[turn.file].path, worker.receive(sampling.timeout_s))
            idle.append(worker)
            empty = 0 if stretch.keyframes else turn.empty + 1
            if not stretch.is_last and empty < MAX_EMPTY_STRETCHES:
                turns.append(_Turn(turn.file, turn.number + 1, empty))
            visits_left -= 1
            advance(drawn.keyframes / sampling.keyframes)
    _report(drawn, progress)
    return drawn


def _add(drawn: Drawn, path: str, result: Stretch | Lost) -> Stretch:
    stretch = Stretch(failure=result.reason) if isinstance(result, Lost) else result
    if stretch.failure:
        drawn.unreadable[path] = stretch.failure
    if stretch.keyframes:
        drawn.paths.append(path)
        drawn.measured.append(stretch.measured)
        drawn.keyframes += stretch.keyframes
    return stretch


def _report(drawn: Drawn, progress: Progress) -> None:
    for path, reason in list(drawn.unreadable.items())[:NAMED_FAILURES]:
        progress.say(f"passed over {path}: {reason}")
    if len(drawn.unreadable) > NAMED_FAILURES:
        progress.say(f"passed over {counted(len(drawn.unreadable) - NAMED_FAILURES, 'more unreadable file')}")
    if not drawn.keyframes:
        raise GlocalError("no keyframe was found: the archive holds no readable video, or only blank pictures")
