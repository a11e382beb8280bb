"""The files of conf/ and docker/, each checked by its own tool. None needs a daemon or the network."""

import json
import os
import re
import subprocess
import zipfile
from pathlib import Path

import kubernetes_validate
import pyspark
import pytest
import yaml

from tests.deploy.servers import BIN, PROJECT, tool

pytestmark = pytest.mark.slow

NIGHTLY = PROJECT / "conf/kubernetes/nightly.yaml"
COMPOSE = PROJECT / "docker/compose.yaml"


def test_spark_knows_every_setting():
    """Spark ignores a key that it does not know, so each is sought among the constants of its own classes."""
    constants = b""
    for module in ("core", "catalyst", "yarn", "kubernetes"):
        with zipfile.ZipFile(next(Path(pyspark.__file__).with_name("jars").glob(f"spark-{module}_*.jar"))) as jar:
            constants += b"".join(map(jar.read, filter(re.compile("(?i)conf|yarn/Client").search, jar.namelist())))
    texts = [path.read_text() for path in (*PROJECT.glob("conf/spark/*.conf"), NIGHTLY, COMPOSE)]
    keys = {key for text in texts for key in re.findall(r"(?:^|--conf.|-D)(spark\.[\w.]+)", text, re.MULTILINE)}
    keys = {re.sub(r"\.([A-Z_]+|serviceAccountName)$", "", key) for key in keys}  # Spark adds these to a prefix
    assert len(keys) > 20 and [key for key in keys if key.encode() not in constants] == []


def test_kubernetes_accepts_the_nightly_run():
    resources = list(yaml.safe_load_all(NIGHTLY.read_text()))
    assert resources[0]["kind"] == "CronJob"
    for resource in resources:
        kubernetes_validate.validate(resource, "1.32", strict=True)


def test_compose_publishes_on_loopback_only_and_never_writes_the_archive(tmp_path):
    command = [tool("docker-compose"), "-f", COMPOSE, "--profile", "run", "config", "--format", "json"]
    printed = subprocess.check_output(command, env=os.environ | {"ARCHIVE": str(tmp_path)})
    services = json.loads(printed)["services"].values()
    assert {port["host_ip"] for service in services for port in service.get("ports", ())} == {"127.0.0.1"}
    mounts = [mount for service in services for mount in service.get("volumes", ())]
    assert [mount["read_only"] for mount in mounts if mount["source"] == str(tmp_path)] == [True, True]


def test_systemd_accepts_the_service_and_its_timer(tmp_path):
    for unit in PROJECT.glob("conf/systemd/*"):  # it also looks for the command
        (tmp_path / unit.name).write_text(unit.read_text().replace("/opt/glocal/bin", str(BIN)))
    command = [tool("systemd-analyze"), "verify", tmp_path / "glocal.service", tmp_path / "glocal.timer"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, "glocal" in result.stderr) == (0, False), result.stderr
