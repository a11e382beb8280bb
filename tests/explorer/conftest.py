"""A small archive of real video, and a store whose links are the copies that were planted in it."""

import shutil
from datetime import datetime
from itertools import chain

import cv2
import pyarrow as pa
import pytest

from benchmarks.explorer_data import chromium, write_store
from glocal.demo.footage import footage, write_video
from glocal.extraction.coded import code_block
from glocal.features.blocks import describe_blocks
from glocal.features.model import load_model
from glocal.settings import Settings
from glocal.store.block_writer import BlockWriter
from glocal.store.files import StoreFiles
from glocal.store.notes import add_labels
from glocal.store.schemas import LINKS, REGION_SIDES, VIDEOS
from tests.video.frames import read_frames

SIZE = (192, 108)
MARKUP = '<img src=x onerror="window.hacked=1">'
IDENT, REPORT, CLIP = 1, 2, 3

# Path, channel, air time, and each piece's film, seconds and speed. A video's id is its place here.
PROGRAMMES = [
    ("news/monday.mp4", "North", datetime(2024, 3, 4, 19), [(IDENT, 2, 1), (11, 2, 1), (REPORT, 8, 1), (12, 2, 1)]),
    ("news/tuesday.mpg", "South", datetime(2024, 3, 5, 23, 59, 57), [(IDENT, 2, 1), (13, 2, 1), (REPORT, 6.4, 1.25)]),
    (f"{MARKUP}.mp4", None, None, [(CLIP, 5, 1)]),
    ("uploads/Cafe\u0301.mp4", None, None, [(CLIP, 5, 1)]),
    ("news/gone.mp4", "North", datetime(2024, 3, 8, 19), [(IDENT, 2, 1), (14, 2, 1)]),
]
WHOLE, INSET = (0, 0, 1, 1), (0.25, 0.1, 0.75, 0.6)


def link(a_id, a_ms, b_id, b_ms, b_region=WHOLE):
    row = {"score": 0.9, "speed": (a_ms[1] - a_ms[0]) / (b_ms[1] - b_ms[0]), "mirrored": False, "scale": 1}
    for side, video_id, (start_ms, end_ms), region in (("a", a_id, a_ms, WHOLE), ("b", b_id, b_ms, b_region)):
        row |= {f"{side}_id": video_id, f"{side}_start_ms": start_ms, f"{side}_end_ms": end_ms}
        row |= {f"{side}_{edge}": share for edge, share in zip(REGION_SIDES, region, strict=True)}
    return {**row, "thinned": False}


def video_row(archive, video_id, path, **others):
    row = {"id": video_id, "serial": video_id, "path": path, "state": "ok", "still": False, "fingerprint": path}
    picture = {"width": SIZE[0], "height": SIZE[1], "codec": "h264", "rate_numerator": 25, "rate_denominator": 1}
    return {**row, **picture, "size": (archive / path).stat().st_size, **others}


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    """The folder that holds `archive` and `store`. Read only."""
    folder = tmp_path_factory.mktemp("explorer")
    archive, files, videos = folder / "archive", StoreFiles.at(folder / "store"), []
    for video_id, (path, channel, aired_at, pieces) in enumerate(PROGRAMMES):
        (archive / path).parent.mkdir(parents=True, exist_ok=True)
        frames = chain(*(footage(film, seconds, SIZE, speed=speed) for film, seconds, speed in pieces))
        codec = {"codec": "mpeg2video", "options": {"b": "2M"}} if path.endswith(".mpg") else {}
        duration_ms = 40 * write_video(archive / path, frames, **codec)
        videos.append(video_row(archive, video_id, path, channel=channel, aired_at=aired_at, duration_ms=duration_ms))
    videos[0] |= {"start_timecode": "10:00:00:00", "catalogue": {"title": "Harbour special", MARKUP: MARKUP}}
    videos[3]["fingerprint"] = videos[2]["fingerprint"]

    settings = Settings().extract
    model = load_model(settings)
    writer = BlockWriter(StoreFiles.at(folder))  # the store is not there yet
    blocks = describe_blocks(read_frames(archive / "news/gone.mp4"), settings, model)
    written = writer.add_coded(code_block(4, block, settings, model) for block in blocks)
    writer.close()
    videos[4] |= {"state": "missing", "parts": [written.part]}
    (archive / "news/gone.mp4").rename(folder / "gone.mp4")

    cv2.imwrite(str(archive / "poster.png"), next(footage(12, 1, SIZE))[:, 42:150, ::-1])
    videos.append(video_row(archive, 5, "poster.png", still=True, duration_ms=40, width=108, height=108))
    videos.append({"id": 6, "path": "broken.mp4", "state": "failed", "reason": MARKUP})
    links = [
        link(0, (0, 2000), 1, (0, 2000)),
        link(0, (0, 2000), 4, (0, 2000)),
        link(1, (0, 2000), 4, (0, 2000)),
        link(0, (4000, 12000), 1, (4000, 10400), INSET),
        link(2, (0, 5000), 3, (0, 5000)),
    ]
    rows = {
        "videos": pa.Table.from_pylist(videos, VIDEOS),
        "links": pa.Table.from_pylist(links, LINKS),
        "stills": pa.Table.from_pylist([link(0, (12000, 12040), 5, (0, 40))], LINKS),
    }
    write_store(folder / "store", archive, rows)
    (folder / "footage").rename(folder / "store/footage")
    label = {"video_id": 0, "start_ms": 4000, "end_ms": 12000, "label": f"Storm {MARKUP}", "withdrawn": False}
    add_labels(files, [label])
    return folder


@pytest.fixture
def own_store(planted, tmp_path):
    """A copy that a test may change."""
    return shutil.copytree(planted / "store", tmp_path / "store")


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """A page that fails its test on a script error, a failed load, or a request to anywhere but its own source."""
    page = browser.new_page(viewport={"width": 1366, "height": 768}, timezone_id="America/Los_Angeles")
    page.faults = []
    page.on("pageerror", lambda error: page.faults.append(str(error)))
    page.on("console", lambda message: message.type == "error" and page.faults.append(message.text))
    local = ("file:", "data:", "http://127.0.0.1:")
    page.on("request", lambda request: request.url.startswith(local) or page.faults.append(request.url))
    yield page
    hacked = page.evaluate("window.hacked")
    page.close()
    assert not page.faults
    assert hacked is None
