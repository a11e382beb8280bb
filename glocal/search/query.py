"""Where do these clips come from?"""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from multiprocessing.pool import AsyncResult, ThreadPool

from glocal.align.matches import Match
from glocal.archive.listing import list_archive
from glocal.errors import UsageError
from glocal.features.blocks import describe_blocks
from glocal.footage import BLOCK_MS, Footage, Keyframes, MemoryFootage
from glocal.paths import escape, is_remote, locate
from glocal.search.archive import BATCH_POINTS, Archive, Video
from glocal.store.reader import Store
from glocal.video.container import UnreadableVideo
from glocal.video.decode import Video as OpenVideo

BATCH_CLIPS = 256
MAX_READERS = 4  # more threads would only wait for the interpreter


@dataclass(frozen=True)
class ClipFile:
    name: str  # as it is shown: escaped, and under the folder as the user wrote it
    root: str
    path: str
    size: int


@dataclass(frozen=True)
class Clip:
    video: Video  # some of the columns of VIDEOS; `path` is its name
    footage: Footage | None = None  # None where it could not be read


@dataclass
class Answer:
    clip: Video
    matches: list[tuple[Video, Match]] = field(default_factory=list)  # side `a` is the archive's

    @property
    def is_read(self) -> bool:
        return self.clip["state"] in ("ok", "partial")

    def without_held_pictures(self) -> "Answer":
        return Answer(self.clip, [found for found in self.matches if not is_held_picture(self.clip, *found)])


def is_held_picture(clip: Video, video: Video, match: Match) -> bool:
    """A picture that two videos both hold on screen, such as colour bars or a slate. Mining keeps these apart too."""
    return match.still and not clip["still"] and not video["still"]


def list_clips(arguments: Sequence[str], store: str) -> tuple[list[ClipFile], list[Answer]]:
    """The files that the arguments name, singly or by folder, and an answer for each that cannot be opened."""
    files, unopened = {}, []
    for argument in arguments:
        if not is_remote(argument) and not os.path.exists(argument):
            raise UsageError(f"there is no clip {escape(argument)}")
        listing = list_archive(argument, store)
        typed = escape(argument.partition("?")[0] if is_remote(argument) else argument)
        is_folder = os.path.isdir(argument) or (is_remote(argument) and listing.root.startswith(typed.rstrip("/")))
        folder = typed if is_folder else os.path.dirname(typed)
        for entry in listing.entries:
            name = entry.path if is_remote(entry.path) else os.path.join(folder, entry.path)
            files[name] = ClipFile(name, listing.root, entry.path, entry.size)
        for path, reason in listing.unreadable.items():
            unopened.append(Answer({"path": os.path.join(folder, path), "state": "failed", "reason": reason}))
    if not files and not unopened:
        raise UsageError(f"there is no file in {', '.join(map(escape, arguments))}")
    return list(files.values()), unopened


def read_clip(file: ClipFile, store: Store) -> Clip:
    try:
        with OpenVideo(locate(file.root, file.path)) as video:
            footage = MemoryFootage()
            for block in describe_blocks(video.frames(), store.settings.extract, store.model):
                footage.add(block)
            shortfall = video.shortfall()
            read = {"state": "partial" if shortfall else "ok", "reason": shortfall, "duration_ms": footage.duration_ms}
            return Clip({"path": file.name, **video.facts.columns(), **read}, footage)
    except UnreadableVideo as error:
        state, reason = error.verdict_on(file.path)
    except OSError as error:
        state, reason = "failed", error.strerror or str(error)
    return Clip({"path": file.name, "state": state, "reason": reason})


def read_clips(files: Sequence[ClipFile], store: Store) -> Iterator[Clip]:
    """In their order, on several cores. Only a few are read ahead, since each is held in memory."""
    threads = min(os.cpu_count() or 1, MAX_READERS)
    with ThreadPool(threads) as pool:
        ahead: deque[AsyncResult[Clip]] = deque()
        for file in files:
            ahead.append(pool.apply_async(read_clip, (file, store)))
            if len(ahead) > 2 * threads:
                yield ahead.popleft().get()
        while ahead:
            yield ahead.popleft().get()


def answer_clips(archive: Archive, clips: Iterable[Clip]) -> Iterator[Answer]:
    """An answer for each clip, in their order. Short clips wait for each other, to be searched as one batch."""
    waiting: list[tuple[Clip, list[Keyframes]]] = []
    points = 0
    for clip in clips:
        footage = clip.footage
        found = map(footage.keyframes, range(footage.duration_ms // BLOCK_MS + 1)) if footage else ()
        waiting.append((clip, list(filter(None, found))))
        points += sum(len(block.places) for block in waiting[-1][1])
        if points >= BATCH_POINTS or len(waiting) == BATCH_CLIPS:
            yield from _answer_batch(archive, waiting)
            waiting, points = [], 0
    yield from _answer_batch(archive, waiting)


def _answer_batch(archive: Archive, clips: Sequence[tuple[Clip, list[Keyframes]]]) -> Iterator[Answer]:
    pairs = iter(archive.pairs([block for _, blocks in clips for block in blocks]))
    for clip, blocks in clips:
        matches = archive.matches(clip.footage, [next(pairs) for _ in blocks]) if clip.footage else ()
        yield Answer(clip.video, sorted(matches, key=lambda found: (found[1].b_start_ms, found[0]["path"])))
