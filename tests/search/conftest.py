"""A small archive, and a broadcast that airs some of it."""

import shutil
from dataclasses import replace
from itertools import chain

import cv2
import pytest
from click.testing import CliRunner

from glocal.cli import main
from glocal.demo.footage import footage, write_video
from glocal.spark.index import build_index
from tests.search.stores import CROWD, change, new_store, read


@pytest.fixture(scope="session")
def media(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search-media")
    write_video(folder / "long.mp4", footage(1, 40))
    write_video(folder / "short.mov", footage(2, 10), metadata={"timecode": "10:00:00:00"})
    write_video(folder / "other.mp4", footage(3, 6))
    write_video(folder / "other.ts", footage(3, 6))
    cv2.imwrite(str(folder / "photo.png"), next(footage(4, 1))[..., ::-1])
    write_video(folder / "clip.mp4", chain(footage(20, 2), footage(2, 6, start_s=3)))
    write_video(folder / "stranger.mp4", footage(21, 4))
    aired = (footage(10, 5), footage(1, 35, start_s=3), footage(11, 4), footage(2, 6, start_s=2), footage(12, 4))
    write_video(folder / "broadcast.ts", chain(*aired))  # as stores.AIRINGS
    return folder


@pytest.fixture(scope="session")
def originals(media, tmp_path_factory):
    """The archive's videos, described for the robust profile."""
    store = new_store(tmp_path_factory.mktemp("search-settings"))
    return {name: read(store, media / name) for name in ("long.mp4", "short.mov", "other.mp4", "photo.png")}


@pytest.fixture(scope="session")
def indexed(originals, tmp_path_factory):
    """Read only."""
    store = new_store(tmp_path_factory.mktemp("search-store"))
    change(store, originals.values())
    build_index(str(store))
    return store


@pytest.fixture(scope="session")
def crowded(originals, tmp_path_factory):
    """Read only. Each of CROWD is other.mp4, and they are more than the neighbours that a point gets at first."""
    store, clip = new_store(tmp_path_factory.mktemp("search-crowd"), search={"neighbours": 8}), originals["other.mp4"]
    change(store, [replace(clip, video=clip.video | {"path": name}) for name in CROWD])
    return store


@pytest.fixture
def store(indexed, tmp_path):
    return shutil.copytree(indexed, tmp_path / "store")


@pytest.fixture
def glocal():
    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
