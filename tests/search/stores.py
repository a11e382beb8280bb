"""Stores for searching, made with no JVM: only extraction has run."""

import pyarrow as pa
import pytest

from glocal.extraction.coded import code_block
from glocal.features.model import load_model
from glocal.footage import EXTRACTOR_VERSION, THUMBNAIL_CODING_VERSION
from glocal.search.query import ClipFile, read_clip
from glocal.settings import load_settings
from glocal.store.block_writer import BlockWriter
from glocal.store.manifest import Snapshot
from glocal.store.reader import Store
from glocal.store.schemas import VIDEOS
from glocal.store.writer import open_writer

# What broadcast.ts airs: the archive's video, in and out there, and in and out in the broadcast.
AIRINGS = [("long.mp4", 3, 38, 5, 40), ("short.mov", 2, 8, 44, 50)]
CROWD = [f"{number:02}.mp4" for number in range(30)]


def stretches(rows):
    """Each row as one of AIRINGS, to within two frames."""
    times = ("a_start", "a_end", "b_start", "b_end")
    return [(row["a_path"], *(pytest.approx(float(row[name]), abs=0.09) for name in times)) for row in rows]


def new_store(folder, profile="robust", **overrides):
    settings = load_settings(profile, **overrides)
    model = load_model(settings.extract)
    with open_writer(folder, create=True) as writer:
        writer.files.write_bytes("models/test.model", model.to_bytes())
        writer.manifest.results = Snapshot(
            root="/archive",
            settings=settings,
            model="models/test.model",
            model_digest=model.digest,
            extractor_version=EXTRACTOR_VERSION,
            thumbnail_coding_version=THUMBNAIL_CODING_VERSION,
        )
        writer.commit()
    return folder


def read(folder, path):
    return read_clip(ClipFile(path.name, str(path.parent), path.name, 0), Store.open(folder))


def change(folder, add=(), remove=()):
    """Add clips as `read` gives them, and remove videos by path."""
    store = Store.open(folder)
    rows = [row for row in store.videos.to_pylist() if row["path"] not in remove]
    with open_writer(folder) as writer:
        footage, manifest = BlockWriter(writer.files), writer.manifest
        for clip in add:
            serial, manifest.next_serial = manifest.next_serial, manifest.next_serial + 1
            blocks = clip.footage.blocks.values()
            written = footage.add_coded(code_block(serial, b, store.settings.extract, store.model) for b in blocks)
            numbers = {"id": serial + 100, "serial": serial, "keyframes": written.keyframes}
            rows.append(clip.video | numbers | {"parts": [written.part], "duration_ms": written.end_ms})
        manifest.results.tables.setdefault("footage", []).extend(footage.close()["footage"])
        manifest.results.tables["videos"] = [writer.files.write("videos", pa.Table.from_pylist(rows, VIDEOS))]
        writer.commit()
    return Store.open(folder)
