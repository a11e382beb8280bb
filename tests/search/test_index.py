"""Building the index, and keeping it up to date."""

import math
import shutil

import pytest

import glocal as api
from glocal.search.indexing import layers_to_keep
from glocal.search.listing import LayerEntry, read_listing
from glocal.spark.index import refresh_index
from glocal.store.files import StoreFiles
from glocal.store.reader import Store
from glocal.store.writer import open_writer
from tests.search.stores import change, new_store


def listing(store):
    return read_listing(StoreFiles.at(store))


def shard_files(store):
    return {path.name for path in (store / "index").glob("*.shard")}


def points(*clips):
    return sum(len(block.keyframes.places) for clip in clips for block in clip.footage.blocks.values())


def test_a_new_video_is_found_at_once_and_indexed_without_a_rebuild(tmp_path, originals, media, glocal):
    store = new_store(tmp_path)
    change(store, [originals["long.mp4"]])
    glocal("index", store)
    first = listing(store).layers
    change(store, [originals["short.mov"]])
    scanned = glocal("query", store, media / "clip.mp4")
    assert "short.mov" in scanned.stdout and "scanned: 1 of the 2 videos" in scanned.stderr

    assert "Indexed 1 video." in glocal("index", store).stdout
    assert listing(store).layers[:1] == first
    assert listing(store).descriptors == points(originals["long.mp4"], originals["short.mov"])
    again = glocal("query", store, media / "clip.mp4")
    assert (again.stdout, again.stderr) == (scanned.stdout, "")
    assert "Nothing new" in glocal("index", store).stdout


def test_a_removed_video_is_not_found_though_its_rows_remain(store, media, glocal):
    before = listing(store)
    change(store, remove=["short.mov"])
    glocal("index", store)
    assert listing(store) == before
    assert "no match" in glocal("query", store, media / "clip.mp4").stdout


def test_a_layer_of_mostly_removed_videos_is_built_again(store, originals, glocal):
    change(store, remove=["long.mp4"])
    glocal("index", store)
    assert listing(store).descriptors == points(*originals.values()) - points(originals["long.mp4"])


def test_superseded_shards_outlast_one_update(store, glocal):
    old = shard_files(store)
    glocal("index", store, "--rebuild")
    assert old < shard_files(store)
    glocal("index", store)
    assert len(shard_files(store)) == 1 and not old & shard_files(store)


@pytest.mark.parametrize("damaged", ["*.shard", "listing.json"])
def test_a_damaged_index_loses_no_match_and_is_mended(store, media, glocal, damaged):
    (path,) = (store / "index").glob(damaged)
    path.write_bytes(path.read_bytes()[:200])
    result = glocal("query", store, media / "clip.mp4")
    assert "short.mov" in result.stdout and "Not indexed" in result.stderr
    assert "Indexed 4 videos" in glocal("index", store).stdout
    assert glocal("query", store, media / "clip.mp4").stderr == ""


def test_an_empty_store_has_an_empty_index(tmp_path, media, glocal):
    store = new_store(tmp_path)
    assert "0 videos" in glocal("index", store).stdout
    assert "no match" in glocal("query", store, media / "clip.mp4").stdout


def test_indexing_waits_its_turn_and_refuses_what_is_no_store(store, tmp_path, glocal):
    with open_writer(store):
        assert "another run is writing" in glocal("index", store, status=1).stderr
    assert "not a Glocal store" in glocal("index", tmp_path / "nothing", status=2).stderr
    assert not (tmp_path / "nothing").exists()


@pytest.mark.parametrize("nightly", [lambda night: 100, lambda night: 2000 - night, lambda night: 1 + night % 7 * 50])
def test_layers_and_rewriting_grow_as_a_logarithm(nightly):
    live, layers, written = {}, [], 0
    for night in range(400):
        live[night] = nightly(night)
        layers = layers_to_keep(layers, live)
        indexed = {serial for layer in layers for serial in layer.keyframes}
        layers.append(LayerEntry(1, {serial: live[serial] for serial in live.keys() - indexed}, [], b""))
        written += sum(layers[-1].keyframes.values())
        assert len(layers) <= 4 + 1.5 * math.log2(night + 1)
    assert written <= math.log2(400) * sum(live.values())


def test_spark_builds_shards_that_answer_as_one_does(spark, tmp_path, originals, indexed, media, glocal):
    store = new_store(tmp_path, search={"shard_descriptors": 2000})
    refresh_index(spark, change(store, originals.values()))
    assert listing(store) is None
    glocal("index", store)
    assert len(listing(store).shards) > 1 and listing(store).descriptors == points(*originals.values())
    sharded, whole = (glocal("query", own, media / "broadcast.ts", "--to", "-").stdout for own in (store, indexed))
    assert sharded == whole and "long.mp4" in sharded


def test_mine_refreshes_the_index(spark, tmp_path, media, glocal):
    archive, store = tmp_path / "archive", tmp_path / "store"
    archive.mkdir()
    shutil.copy(media / "other.mp4", archive)
    api.mine(archive, store, spark=spark)
    glocal("index", store)
    shutil.copy(media / "short.mov", archive)
    api.mine(archive, store, spark=spark)
    assert {serial for layer in listing(store).layers for serial in layer.keyframes} == set(
        Store.open(store).videos["serial"].to_pylist()
    )
    result = glocal("query", store, media / "clip.mp4")
    assert "short.mov" in result.stdout and result.stderr == ""
