"""The explorer as static files: the documents and pictures that the server would give, up to a cap."""

import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

import msgspec
import numpy as np

from glocal.errors import UsageError
from glocal.explorer.assets import page_files
from glocal.explorer.details import Limits, family_document, video_document
from glocal.explorer.folder import replacing_report
from glocal.explorer.live import Loaded
from glocal.explorer.lookup import Row
from glocal.explorer.pictures import jpegs
from glocal.explorer.results import Results
from glocal.paths import is_remote, unescape
from glocal.store.reader import Store

# Of each family and video. A report that is short of pictures shows less of each, and so more of them.
FULL, BRIEF = Limits(airings=60, links=200), Limits(airings=4, links=4)

# Wraps the videos whose pictures are made, given their number.
Progress = Callable[[Iterable[None], int], Iterable[None]]


@dataclass(frozen=True)
class Report:
    page: Path
    pictures: int
    left_out: dict[str, int]  # how many items of each list did not fit


@dataclass
class _Contents:
    pictures: set[str]
    held: dict[str, list[int]]  # each list's items
    documents: dict[str, Row] = field(default_factory=dict)
    is_whole: bool = False


def write_report(store: Store, folder: Path, max_pictures: int, progress: Progress = lambda steps, _: steps) -> Report:
    _refuse_the_archive(store, folder)
    with replacing_report(folder) as staging:
        loaded = Loaded(store)
        contents = _contents(loaded, FULL, max_pictures)
        contents = contents if contents.is_whole else _contents(loaded, BRIEF, max_pictures)
        pictures, held = contents.pictures, contents.held
        for name, document in contents.documents.items():
            _write_document(staging, name, document)
        held["graph"] = held["families"]

        for name, items in held.items():
            _write_document(staging, name, loaded.lists[name].frozen(items))
        cap = {"pictures": max_pictures, "held": {name: len(items) for name, items in held.items()}}
        _write_document(staging, "overview", {**loaded.overview, "cap": cap})
        _write_pictures(loaded.results, staging, pictures, progress)
        for name, path in page_files("static").items():
            shutil.copyfile(path, staging / name)
    left_out = {name: len(loaded.lists[name]) - len(items) for name, items in held.items() if name != "graph"}
    return Report(folder / "index.html", len(pictures), {name: count for name, count in left_out.items() if count})


def _contents(loaded: Loaded, limits: Limits, max_pictures: int) -> _Contents:
    contents = _Contents(set(_pictures_in(loaded.overview)), {name: [] for name in loaded.lists})
    for name, item in _by_turns(loaded):
        row, documents = loaded.lists[name].record(item), _documents(loaded.results, name, item, limits)
        graph = loaded.lists["graph"].record(item) if name == "families" else None
        needed = set(_pictures_in([row, graph, documents])) - contents.pictures
        # An unreadable video has no picture, but it counts, so that the cap bounds the whole report.
        if max(len(contents.pictures) + len(needed), len(contents.held[name]) + 1) > max_pictures:
            return contents
        contents.pictures |= needed
        contents.held[name].append(item)
        contents.documents |= documents
    contents.is_whole = True
    return contents


def _refuse_the_archive(store: Store, folder: Path) -> None:
    if is_remote(store.root):
        return
    archive = Path(unescape(store.root))
    # A folder of the archive may be a link to somewhere else.
    subfolders = {os.path.dirname(path) for path in store.videos["path"].to_pylist() if not os.path.isabs(path)}
    held = {_identity(archive / unescape(name)) for name in {"", *subfolders} if not name.startswith("..")}
    place = folder.resolve()
    if held & {_identity(parent) for parent in (place, *place.parents)} - {None}:
        raise UsageError(f"{folder} is inside the archive {store.root}, which Glocal only reads: name another folder")


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for one folder under any of its names."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _by_turns(loaded: Loaded) -> Iterator[tuple[str, int]]:
    """The top of every list and of every kind of family first, so that a capped report is not all idents."""
    families = loaded.lists["families"]
    assert families.kinds is not None
    order = families.orders[""]
    queues = [("families", order[families.kinds[order] == kind]) for kind in np.unique(families.kinds)]
    queues += [(name, loaded.lists[name].orders[""]) for name in ("videos", "duplicates", "stills")]
    for turn in zip_longest(*(items for _, items in queues)):
        yield from ((name, int(item)) for (name, _), item in zip(queues, turn, strict=True) if item is not None)


def _documents(results: Results, name: str, item: int, limits: Limits) -> dict[str, Row]:
    if name == "families":
        family = results.families.at(item)["family"]
        return {f"families/{family}": family_document(results, family, limits)}
    if name == "videos":
        video_id = results.videos.at(item)["id"]
        return {f"videos/{video_id}": video_document(results, video_id, limits)}
    return {}


def _pictures_in(document: object) -> Iterator[str]:
    if isinstance(document, dict):
        if document.get("picture"):
            yield document["picture"]
        document = list(document.values())
    if isinstance(document, list):
        for part in document:
            yield from _pictures_in(part)


def _write_document(folder: Path, name: str, document: object) -> None:
    """As a script, which is the only data that a page opened from disk may load."""
    path = folder / "data" / f"{name}.js"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"source.receive(%b, %b);\n" % (msgspec.json.encode(name), msgspec.json.encode(document)))


def _write_pictures(results: Results, folder: Path, urls: set[str], progress: Progress) -> None:
    by_video: dict[int, dict[int, str]] = defaultdict(dict)
    for url in urls:
        video_id, time_ms = map(int, Path(url).stem.split("-"))
        by_video[video_id][time_ms] = url

    def write(video_id: int) -> None:
        times_ms = sorted(by_video[video_id])
        for time_ms, jpeg in zip(times_ms, jpegs(results, video_id, times_ms), strict=True):
            (folder / by_video[video_id][time_ms]).write_bytes(jpeg)

    (folder / "pictures").mkdir()
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        for _ in progress(threads.map(write, by_video), len(by_video)):
            pass
