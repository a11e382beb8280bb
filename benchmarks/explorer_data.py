"""Stores with given links, written without mining, and the browser and server that look at them."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
from playwright.sync_api import Browser, sync_playwright

from benchmarks.local_graph import build_graph_locally
from glocal.demo.footage import footage, write_video
from glocal.footage import EXTRACTOR_VERSION, THUMBNAIL_CODING_VERSION
from glocal.settings import Settings
from glocal.store.manifest import Snapshot
from glocal.store.schemas import LINKS, VIDEOS
from glocal.store.writer import open_writer

QUIET_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
SLOT_MS, SLOTS = 10_000, 6  # each video of the large store is this many slots, and an airing starts each
CHANNELS, DAYS = 12, 365
THINNED_LINKS = 4


@contextmanager
def chromium() -> Iterator[Browser]:
    path = shutil.which("chromium")
    if path is None:
        raise RuntimeError("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET_CHROMIUM)


@contextmanager
def serving(store: Path) -> Iterator[str]:
    """The address of a `glocal serve` of its own."""
    command = [sys.executable, "-m", "glocal", "serve", str(store), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            found = re.search(r"http://\S+", server.stdout.readline())
            if found is None:
                raise RuntimeError("glocal serve did not start")
            yield found[0]
        finally:
            server.terminate()


def write_store(location: Path, root: Path, rows: dict[str, pa.Table]) -> None:
    """A store of these `videos`, `links` and `stills`, with the graph that they give."""
    settings = Settings()
    with open_writer(location, create=True) as writer:
        tables = {name: [writer.files.write(name, table)] for name, table in rows.items()}
        tables |= build_graph_locally(writer.files, rows["videos"], tables, settings)
        writer.manifest.results = Snapshot(
            root=str(root),
            settings=settings,
            model="",
            model_digest="",
            tables=tables,
            extractor_version=EXTRACTOR_VERSION,
            thumbnail_coding_version=THUMBNAIL_CODING_VERSION,
        )
        writer.commit()


def write_large_store(folder: Path, links: int, picture_size: tuple[int, int]) -> Path:
    """About this many links: pairs, cliques, and a few families of a thousand airings. Every file is one real clip."""
    rng = np.random.default_rng(0)
    a_airings, b_airings, lengths_ms, thinned = [], [], [], []
    airings = 0
    for size, share in ((2, 0.2), (3, 0.15), (5, 0.25), (8, 0.2), (1_000, 0.2)):
        a, b = np.triu_indices(size, 1)
        kept = (b - a <= THINNED_LINKS) | (size < 1_000)
        families = int(np.ceil(share * links / kept.sum()))
        firsts = airings + size * np.arange(families)[:, None]
        a_airings.append((firsts + a[kept]).ravel())
        b_airings.append((firsts + b[kept]).ravel())
        lengths_ms.append(np.repeat(40 * rng.integers(50, 240, families), kept.sum()))
        thinned.append(np.full(families * kept.sum(), not kept.all()))
        airings += size * families

    videos, slots = np.divmod(rng.permutation(airings), SLOTS)
    length_ms = np.concatenate(lengths_ms)
    columns = {"score": rng.uniform(0.7, 1, len(length_ms)), "thinned": np.concatenate(thinned)}
    for side, placed in (("a", np.concatenate(a_airings)), ("b", np.concatenate(b_airings))):
        start_ms = slots[placed] * SLOT_MS
        columns |= {f"{side}_id": videos[placed], f"{side}_start_ms": start_ms, f"{side}_end_ms": start_ms + length_ms}
    nulls = {field.name: pa.nulls(len(length_ms), field.type) for field in LINKS}
    rows = {"videos": _videos(folder, videos.max() + 1, picture_size), "links": pa.table(nulls | columns).cast(LINKS)}
    write_store(folder / "store", folder / "archive", rows)
    return folder / "store"


def _videos(folder: Path, count: int, picture_size: tuple[int, int]) -> pa.Table:
    (folder / "archive").mkdir(parents=True)
    clip = folder / "clip.mp4"
    write_video(clip, footage(1, SLOTS * SLOT_MS / 1000, picture_size), options={"g": "50"})
    alike = {
        "state": "ok",
        "size": clip.stat().st_size,
        "still": False,
        "duration_ms": SLOTS * SLOT_MS,
        "width": picture_size[0],
        "height": picture_size[1],
        "codec": "h264",
    }
    rows = []
    for number in range(count):
        channel = f"Channel {number % CHANNELS + 1}"
        path = f"{channel} recording {number:06}.mp4"
        (folder / "archive" / path).symlink_to(clip)
        aired_at = (np.datetime64("2024-01-01", "s") + number * DAYS * 86_400 // count).item()
        own = {"id": number, "serial": number, "path": path, "fingerprint": f"{number:032x}"}
        rows.append({**alike, **own, "channel": channel, "aired_at": aired_at})
    return pa.Table.from_pylist(rows, VIDEOS)
