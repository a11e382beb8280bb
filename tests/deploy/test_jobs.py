"""The jobs under spark-submit on one machine. test_cluster.py submits `mine` and `query`."""

import os
import shutil
import subprocess

import pytest

import glocal
from glocal.search.listing import read_listing
from glocal.store.files import StoreFiles
from tests.deploy.conftest import NAMES
from tests.deploy.servers import PROJECT, QUICK_JVM, driver_environment
from tests.mining.results import families, links, manifest

pytestmark = pytest.mark.slow


def submit(job, *arguments):
    command = ["spark-submit", "--properties-file", PROJECT / "conf/spark/workstation.conf", "--master", "local[1]"]
    command += ["--driver-java-options", QUICK_JVM, PROJECT / f"jobs/{job}.py", *arguments]
    return subprocess.run(command, env=driver_environment(), capture_output=True, text=True)


def test_a_job_for_each_stage_gives_the_results_of_mine(videos, local_store, tmp_path):
    store, config = tmp_path / "store", tmp_path / "shards.toml"
    config.write_text("[search]\nshard_descriptors = 1000\n")  # an index of one shard starts no Spark job
    jobs = {
        "extract": ([videos, "--config", config], "link"),
        "link": ([], "assemble"),
        "assemble": ([], "graph"),
        "graph": ([], None),
    }
    for job, (arguments, next_stage) in jobs.items():
        result = submit(job, *arguments, "--store", store)
        assert result.returncode == 0, result.stdout + result.stderr
        unfinished = manifest(store).unfinished
        assert (unfinished and unfinished.backlog.stage) == next_stage
    assert (links(store), families(store)) == (links(local_store), families(local_store))

    result = submit("index", store)
    assert result.returncode == 0, result.stdout + result.stderr
    listing = read_listing(StoreFiles.at(store))
    assert len(listing.shards) > 1 and len(listing.layers[0].keyframes) == len(NAMES)


def test_spark_submit_passes_on_the_exit_status(tmp_path):
    result = submit("mine", tmp_path / "absent", "--store", tmp_path / "store")
    assert (result.returncode, "cannot be read" in result.stdout) == (2, True)


@pytest.mark.skipif(not os.path.isdir("/proc/self/cwd"), reason="needs Linux's /proc")
@pytest.mark.parametrize("private", ["archive", "store"])
def test_a_folder_that_only_the_driver_has_is_named(spark, videos, tmp_path, monkeypatch, private):
    shutil.copytree(videos, tmp_path / "archive")
    monkeypatch.chdir(tmp_path)  # the workers stay where they are, so this path leads elsewhere for them
    places = {name: tmp_path / name for name in ("archive", "store")} | {private: f"/proc/self/cwd/{private}"}
    with pytest.raises(glocal.GlocalError, match=f"has no folder /proc/self/cwd/{private}"):
        glocal.mine(**places, spark=spark)
