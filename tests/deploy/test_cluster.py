"""A standalone master and two workers, driven as docs/cluster.md says: spark-submit and the packed environment."""

import csv
import shutil
import subprocess
from contextlib import contextmanager

import pytest

import glocal
from glocal.store.files import StoreFiles
from glocal.store.notes import add_verdict
from glocal.store.reader import Store
from glocal.store.writer import open_writer
from tests.deploy.conftest import NAMES
from tests.deploy.servers import (
    ACCESS_KEY,
    BIN,
    PATIENCE_S,
    PROJECT,
    SECRET_KEY,
    driver_environment,
    running,
    spark_cluster,
    wait_for,
)
from tests.mining.results import families, links

pytestmark = pytest.mark.slow

TWO_SMALL_WORKERS = {
    "spark.executor.cores": 1,
    "spark.executor.memory": "1g",
    "spark.cores.max": 2,
    "spark.sql.shuffle.partitions": 2,
    "spark.ui.enabled": "false",
    "spark.log.level": "INFO",  # so that there are logs to search
}


@pytest.fixture
def cluster(aws_variables, local_store, tmp_path):
    """It is packed after the local run, and so with the kernels that the run compiled."""
    subprocess.run([BIN / "glocal", "pack"], cwd=tmp_path, check=True)
    with spark_cluster(tmp_path, aws_variables) as started:
        yield started
    gigabytes = [tmp_path / "glocal-env.tar.gz", *tmp_path.glob("*/scratch"), *tmp_path.glob("*/work/*/*/glocal-env")]
    subprocess.run(["rm", "-rf", *gigabytes], check=True)  # pytest keeps the folders of its last runs


@contextmanager
def submitted(url, folder, job, *arguments, **options):
    command = ["spark-submit", "--properties-file", PROJECT / "conf/spark/standalone.conf", "--master", url]
    command += [f"--conf={key}={value}" for key, value in (TWO_SMALL_WORKERS | options).items()]
    command += [PROJECT / f"jobs/{job}.py", *arguments]
    with running(command, folder / f"{job}.log", env=driver_environment(), cwd=folder) as driver:
        yield driver
        assert driver.wait(PATIENCE_S) == 0, driver.log.read_text()[-5000:]


def reject_all_but_a_chain(files, rows):
    """A family in which each airing is linked to all others would need no connected components."""
    for link in rows:
        if abs(link["a_id"] - link["b_id"]) > 1:
            add_verdict(files, link, "rejected")


def executor_with_a_shuffle(workers):
    for worker in workers:
        if any(worker.log.parent.glob("scratch/*/*/blockmgr-*/*/shuffle_*.index")):
            return next(child for child in worker.children() if child.name() == "java")
    return None


def test_a_cluster_that_loses_an_executor_gives_the_local_results(
    spark, bucket, cluster, videos, local_store, tmp_path
):
    url, workers = cluster
    archive, store, local = f"{bucket.url}/tv", f"{bucket.url}/store", shutil.copytree(local_store, tmp_path / "local")
    for name in NAMES:
        bucket.put(f"tv/{name}", (videos / name).read_bytes())
    found_locally = Store.open(local).read("links").to_pylist()
    reject_all_but_a_chain(StoreFiles.at(local), found_locally)
    glocal.mine(videos, local, spark=spark)
    with open_writer(store, create=True) as writer:
        reject_all_but_a_chain(writer.files, found_locally)

    with submitted(url, tmp_path, "mine", archive, "--store", store) as driver:
        wait_for(lambda: executor_with_a_shuffle(workers), driver).kill()
    printed = driver.log.read_text()
    assert "Lost executor" in printed.partition("link: done")[0] and "TwoPhase" in printed
    assert sorted(map(str, Store.open(store).read("links").to_pylist())) == sorted(map(str, found_locally))
    assert (links(store), families(store)) == (links(local), families(local))

    subprocess.run([BIN / "glocal", "index", store], check=True)
    one_executor = {"spark.cores.max": 1}
    with submitted(url, tmp_path, "query", store, f"{archive}/{NAMES[2]}", "--to", "found.csv", **one_executor):
        pass
    with (tmp_path / "found.csv").open(encoding="utf-8-sig") as found:
        assert sorted(row["a_path"] for row in csv.DictReader(found)) == sorted(NAMES)

    executor_logs = list(tmp_path.glob("*/work/*/*/stderr"))
    assert {log.parents[3].name for log in executor_logs if "Finished task" in log.read_text()} == {"one", "two"}
    assert not list(tmp_path.glob("*/work/*/*/.numba-cache")), "the executors did not use the packed kernels"
    texts = [log.read_bytes() for log in (*executor_logs, *tmp_path.glob("*.log"), *tmp_path.glob("*/log"))]
    texts += map(bucket.get, bucket.keys("store/"))
    assert not any(key.encode() in text for text in texts for key in (ACCESS_KEY, SECRET_KEY))


@pytest.mark.parametrize("job", ["mine", "query"])
def test_a_run_that_no_worker_has_room_for_says_so(job, videos, local_store, tmp_path):
    arguments = {"mine": [videos, "--store", tmp_path / "store"], "query": [local_store, videos]}[job]
    with spark_cluster(tmp_path, {}) as (url, _):
        command = ["spark-submit", "--master", url, "--executor-memory", "2g", PROJECT / f"jobs/{job}.py", *arguments]
        with running(command, tmp_path / "log", env=driver_environment(), cwd=tmp_path) as driver:
            wait_for(lambda: "room for one" in driver.log.read_text(), driver)
    assert "spark.executor.memory = 2g" in driver.log.read_text()
