"""The store's commit, lease and reads on a real S3 server. No JVM starts."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import boto3
import psutil
import pytest
from botocore.exceptions import ConnectionClosedError
from click.testing import CliRunner

from glocal.archive.listing import list_archive
from glocal.cli import main
from glocal.errors import GlocalError, UsageError
from glocal.settings.run import RunSettings
from glocal.store.files import StoreFiles
from glocal.store.lease import GuardedObject
from glocal.store.lock import StoreBusyError
from glocal.store.notes import add_labels, read_labels
from glocal.store.reader import read_manifest
from glocal.store.writer import open_writer
from tests.deploy.servers import ACCESS_KEY, SECRET_KEY

pytestmark = pytest.mark.slow

BRIEF = RunSettings(lease_s=2)
HOLDER = """
import sys
from glocal.settings.run import RunSettings
from glocal.store.writer import open_writer
with open_writer(sys.argv[1], RunSettings(lease_s=2), create=True) as writer:
    print("holding", flush=True)
    line = input()
    writer.manifest.next_id = int(line or 0)
    writer.commit()
"""


@contextmanager
def other_writer(store):
    """A process that holds the lease, and commits the number that it is sent, or no change at all."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with psutil.Popen([sys.executable, "-c", HOLDER, store], text=True, **pipes) as process:
        try:
            assert process.stdout.readline(), process.stderr.read()
            yield process
        finally:
            if process.poll() is None:
                process.kill()


def test_a_write_succeeds_only_on_the_version_that_it_saw(bucket):
    first, second = (GuardedObject(StoreFiles.at(bucket.url), "object") for _ in range(2))
    assert (first.read(), second.read()) == (None, None)
    assert (first.replace(b"1"), second.replace(b"2")) == (True, False)
    assert second.read() == b"1"
    assert (second.replace(b"3"), first.replace(b"4"), bucket.get("object")) == (True, False, b"3")


def test_a_write_whose_reply_was_lost_has_succeeded(bucket):
    guarded = GuardedObject(StoreFiles.at(bucket.url), "object")
    bucket.put("object", b"1")  # the first attempt
    assert (guarded.replace(b"1"), guarded.replace(b"2"), bucket.get("object")) == (True, True, b"2")


def test_a_write_goes_on_after_one_that_was_stored_but_never_confirmed(bucket, monkeypatch):
    """Simulated: the reply is dropped after the server has answered."""
    session, losses = boto3.Session(), [ConnectionClosedError(endpoint_url="")]

    def lose_a_reply(**_):
        if losses:
            raise losses.pop()

    session.events.register("after-call.s3.PutObject", lose_a_reply)
    monkeypatch.setattr(boto3, "Session", lambda: session)
    guarded = GuardedObject(StoreFiles.at(bucket.url), "object")
    with pytest.raises(ConnectionClosedError):
        guarded.replace(b"1")
    assert (bucket.get("object"), guarded.replace(b"2"), bucket.get("object")) == (b"1", True, b"2")


def test_a_note_is_one_object_inside_the_store(bucket):
    files = StoreFiles.at(f"{bucket.url}/team/store")
    add_labels(files, [{"video_id": 1, "start_ms": 0, "end_ms": 40, "label": "Flood", "withdrawn": False}])
    (written,) = bucket.client.list_objects_v2(Bucket=bucket.name)["Contents"]
    assert written["Key"].startswith("team/store/notes/labels/")
    assert read_labels(files)["label"].to_pylist() == ["Flood"]


def test_a_second_writer_is_refused_until_the_first_has_ended(bucket):
    store = f"{bucket.url}/store"
    with other_writer(store) as first:
        with pytest.raises(StoreBusyError, match=f"process {first.pid} "), open_writer(store, BRIEF):
            pass
        first.communicate("1\n")
    with open_writer(store, BRIEF) as second:
        assert (first.returncode, second.manifest.next_id) == (0, 1)


def test_a_silent_writer_loses_its_lease_and_can_commit_nothing_when_it_wakes(bucket):
    store = f"{bucket.url}/store"
    with other_writer(store) as first:
        first.send_signal(signal.SIGSTOP)
        with open_writer(store, BRIEF) as second:
            first.send_signal(signal.SIGCONT)
            assert "another run has taken over" in first.communicate("\n")[1]
            with pytest.raises(StoreBusyError), open_writer(store, BRIEF):  # the first did not release this lease
                pass
            second.commit()
    assert read_manifest(StoreFiles.at(store)).next_id == 0


@pytest.mark.parametrize("condition", ["IfMatch", "IfNoneMatch"])
def test_a_server_that_ignores_a_condition_is_refused(bucket, monkeypatch, condition):
    """Simulated: the condition is dropped before the request is sent."""
    session = boto3.Session()
    session.events.register("before-parameter-build.s3.PutObject", lambda params, **_: params.pop(condition, None))
    monkeypatch.setattr(boto3, "Session", lambda: session)
    with pytest.raises(GlocalError, match="ignores conditional writes"), open_writer(bucket.url, create=True):
        pass
    assert bucket.keys() == ["writer.lock"]


def test_a_reader_never_meets_part_of_a_manifest(bucket):
    with open_writer(bucket.url, create=True) as writer, ThreadPoolExecutor() as pool:

        def grow():
            for number in range(40):
                writer.manifest.folders.append(f"table{number}")
                writer.commit()

        growing, seen = pool.submit(grow), []
        while not growing.done():
            seen.append(read_manifest(writer.files).generation)
        growing.result()
    assert seen and seen == sorted(seen)


def test_listings_go_past_a_page(bucket):
    files, names = StoreFiles.at(bucket.url), [f"table/{number:04}" for number in range(1010)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(files.write_bytes, names, [b""] * 1009 + [b"last"]))
    assert [entry.path for entry in list_archive(bucket.url).entries] == names
    assert files.sizes(names[::-1]) == [4] + [0] * 1009
    with pytest.raises(FileNotFoundError, match="table/absent"):
        files.sizes(["table/absent"])


def test_an_address_may_name_its_server_and_its_key_is_literal(bucket, aws_variables):
    server = aws_variables["AWS_ENDPOINT_URL"].removeprefix("http://")
    with open_writer(f"{bucket.url}/my 100%é/?endpoint_override={server}&scheme=http&region=us-east-1", create=True):
        assert bucket.keys() == ["my 100%é/manifest.json", "my 100%é/writer.lock"]


def test_a_prefix_that_is_not_a_store_is_not_written_into(bucket):
    bucket.put("films/deep/a.mp4", b"film")
    with pytest.raises(UsageError, match="not a Glocal store"), open_writer(f"{bucket.url}/films", create=True):
        pass
    assert bucket.keys() == ["films/deep/a.mp4"]


def test_an_absent_bucket_or_a_wrong_key_is_one_line(bucket, monkeypatch, tmp_path):
    def mine(archive, store):
        result = CliRunner().invoke(main, ["mine", str(archive), "--store", str(store)], catch_exceptions=False)
        assert result.exit_code and result.stderr.count("\n") == 1, result.output
        return result.stderr

    assert "absent" in mine(tmp_path, "s3://absent/store")
    assert "absent" in mine("s3://absent/films", tmp_path / "store")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "mistyped-secret")
    refusal = mine(tmp_path, f"{bucket.url}/store")
    assert "signature" in refusal.lower() and "mistyped-secret" not in refusal


@pytest.mark.parametrize(
    "address",
    [
        f"s3://{ACCESS_KEY}:{SECRET_KEY}@bucket/x",
        f"s3://bucket/x?access_key={ACCESS_KEY}&secret_key={SECRET_KEY}",
        f"s3://bucket/x?session_token={SECRET_KEY}",
        f"s3://bucket/x?endpoint_override=http://{ACCESS_KEY}:{SECRET_KEY}@127.0.0.1",
    ],
)
@pytest.mark.usefixtures("bucket")
def test_keys_in_an_address_are_refused_and_not_repeated(address):
    for use in (StoreFiles.at, list_archive):
        with pytest.raises(UsageError, match="no credentials") as refusal:
            use(address)
        assert "made-up" not in str(refusal.value)
