"""The command line and the Python API."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import glocal
from glocal.cli import main
from glocal.spark.java import spark_home
from tests.mining.results import linked_pairs, links

ROOT = Path(__file__).parents[2]
HEAVY = ("pyspark", "numba", "cv2", "av")


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def run_process(*arguments, **environment):
    command = [sys.executable, "-X", "importtime", "-m", "glocal", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    lines = done.stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines if line.startswith("import time:")}
    return done.returncode, [line for line in lines if not line.startswith("import time:")], imported


def test_commands_with_no_work_for_spark_import_nothing_heavy(archive, store):
    for arguments in (["--help"], ["status", store], ["export", store, "links"], ["mine", archive, "--store", store]):
        status, _, imported = run_process(*arguments)
        assert (status, imported.intersection(HEAVY)) == (0, set()), arguments


def test_missing_or_old_java_is_one_line(programmes, tmp_path):
    arguments = ("mine", programmes["a"], "--store", tmp_path / "store")
    status, (line,), _ = run_process(*arguments, JAVA_HOME=str(tmp_path))
    assert status == 1 and "not found: install Java 17" in line

    java = tmp_path / "bin" / "java"
    java.parent.mkdir()
    java.write_text("#!/bin/sh\necho 'openjdk version \"1.8.0_402\"' >&2\n")
    java.chmod(0o755)
    status, (line,), _ = run_process(*arguments, JAVA_HOME=str(tmp_path))
    assert status == 1 and "Java 8 is too old" in line


@pytest.mark.slow
def test_a_garbage_collector_of_the_users_own_is_kept(programmes, tmp_path):
    (tmp_path / "spark-defaults.conf").write_text("spark.driver.extraJavaOptions -XX:+UseG1GC\n")
    arguments = ("mine", programmes["a"], "--store", tmp_path / "store")
    status, lines, _ = run_process(*arguments, SPARK_CONF_DIR=str(tmp_path))
    assert status == 0, lines


def test_jars_that_cannot_be_had_stop_the_run_before_any_work(programmes, tmp_path):
    (tmp_path / "cache").write_text("not a folder")
    arguments = ("mine", programmes["a"], "--store", tmp_path / "store")
    status, (line,), _ = run_process(*arguments, GLOCAL_CACHE=str(tmp_path / "cache"))
    assert status == 1 and "run.jars" in line


def test_wrong_usage_is_status_2_and_makes_no_store(archive, tmp_path):
    new = tmp_path / "new"
    for arguments, named in [
        (["mine", tmp_path / "typo", "--store", new], "typo"),
        (["mine", archive, "--store", new, "--where", "channel=North"], "catalogue"),
        (["mine", archive, "--store", archive], "not a Glocal store"),
        (["mine", archive, "--store", archive / "a.mp4"], "is a file"),
        (["link", "--store", new], "not a Glocal store"),
        (["status", archive], "not a Glocal store"),
        (["export", new, "links"], "not a Glocal store"),
    ]:
        result = run(*arguments)
        assert (result.exit_code, named in result.stderr) == (2, True), result.output
    assert not new.exists()
    assert sorted(path.name for path in archive.iterdir()) == ["a.mp4", "b.mp4", "c.mp4"]


def test_stages_run_one_by_one_and_readers_see_only_the_end(spark, programmes, archive, store):
    shutil.copy(programmes["d"], archive)
    for stage, following in [("extract", "link"), ("link", "assemble"), ("assemble", "graph")]:
        assert run(stage, *([archive] if stage == "extract" else []), "--store", store).exit_code == 0
        status = json.loads(run("status", store, "--json").stdout)
        assert (status["unfinished"]["stage"], status["links"], status["videos"]) == (following, 2, {"ok": 3})
        assert following in run("status", store).stdout

    printed = run("graph", "--store", store).stdout
    assert "1 added" in printed and "3 links (1 new)" in printed and "d.mp4" in printed
    assert linked_pairs(store) == ["ab", "bc", "cd"]
    status = json.loads(run("status", store, "--json").stdout)
    assert (status["unfinished"], status["last_run"]["added"]) == (None, ["d.mp4"])


def test_an_archive_that_has_outgrown_its_plan_is_told_before_linking(store, archive, tmp_path):
    config = tmp_path / "plan.toml"
    for planned_hours, outgrown in ((1, False), (0.01, True)):
        config.write_text(f"[link]\nplanned_hours = {planned_hours}")
        printed = run("extract", archive, "--store", store, "--config", config).stderr
        assert ("exceed link.planned_hours" in printed) == outgrown


def test_the_examples_of_the_api_page_run(spark, demo_archive, demo_store, tmp_path, monkeypatch):
    shutil.copytree(demo_archive, tmp_path / "demo" / "archive")
    shutil.copytree(demo_store, tmp_path / "demo" / "store")
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "api.md").read_text(), re.DOTALL):
        exec(example, names)
    results = glocal.open_store(demo_store)
    assert len(names["links"]) == names["stored_links"].count() == names["summary"].links == len(links(demo_store)) > 0
    assert names["graph"].vertices.count() == len(results.table("sequences"))


@pytest.mark.slow
def test_spark_submit_gives_the_same_links(mined, tmp_path):
    submit = [spark_home() / "bin" / "spark-submit", "--master", "local[2]", ROOT / "jobs" / "mine.py"]
    environment = os.environ | {"PYSPARK_PYTHON": sys.executable, "SPARK_HOME": str(spark_home())}
    done = subprocess.run(
        [*submit, mined / "archive", "--store", tmp_path / "store"],
        env=environment | {"SPARK_LOCAL_IP": "127.0.0.1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert links(tmp_path / "store") == links(mined / "store")
