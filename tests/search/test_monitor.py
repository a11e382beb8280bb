"""`glocal monitor`, on real files, pipes and streams."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import av
import numpy as np
import pytest

from glocal.search.monitor import files, journal, run
from tests.search.stores import AIRINGS, CROWD, change, new_store, stretches

PATIENCE_S = 150
MONITOR = [sys.executable, "-m", "glocal", "monitor"]

# Serves the file to one client after another, by FFmpeg's own muxer and protocol.
SERVER = """
import av, sys
for path in sys.argv[2:]:
    with av.open(path) as source, av.open(sys.argv[1], "w", format="mpegts") as sent:
        stream = sent.add_stream_from_template(source.streams.video[0])
        for packet in source.demux(video=0):
            if packet.size:
                packet.stream = stream
                sent.mux(packet)
"""


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(run, "IDLE_S", 0.4)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "found.jsonl"


@pytest.fixture(scope="session")
def chunks(media, tmp_path_factory):
    """The broadcast as a recorder cuts it: c1.ts to c14.ts, of 4 s each."""
    folder = tmp_path_factory.mktemp("chunks")
    options = {"segment_time": "4", "segment_start_number": "1", "reset_timestamps": "1"}
    with av.open(media / "broadcast.ts") as source, av.open(f"{folder}/c%d.ts", "w", "segment", options) as cut:
        stream = cut.add_stream_from_template(source.streams.video[0])
        for packet in source.demux(video=0):
            if packet.size:
                packet.stream = stream
                cut.mux(packet)
    return [folder / f"c{number}.ts" for number in range(1, 15)]


def found(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def looked_up_s(out):
    state = out.with_name(f"{out.name}.state")
    return np.load(state)["frames_ms"][-1] / 1000 if state.exists() else 0


@contextmanager
def monitoring(store, source, out):
    """Yields what the monitor has said, and stops it as a signal would."""
    stop, said = threading.Event(), []
    options = {"once": False, "stills": False, "stop": stop, "say": said.append}
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run.monitor, str(store), str(source), out, None, **options)
        try:
            yield said
        finally:
            stop.set()
            running.result(PATIENCE_S)


def check_chunked(rows):
    assert stretches(rows) == [("long.mp4", 3, 38, 1, 36), ("short.mov", 2, 8, 0, 6)]
    assert [(row["b_path"], row["b_last_path"], round(row["b_last_end"], 1)) for row in rows] == [
        ("c2.ts", "c10.ts", 4),
        ("c12.ts", "c13.ts", 2),
    ]
    assert all(row["complete"] for row in rows)


def test_a_copy_longer_than_the_window_is_one_detection(indexed, media, out, glocal, monkeypatch):
    monkeypatch.setattr(run, "WINDOW_MS", 8_000)
    monkeypatch.setattr(run, "ROUND_MS", 21_000)
    glocal("monitor", indexed, media / "broadcast.ts", "--once", "--to", out)
    assert stretches(found(out)) == AIRINGS
    assert len(np.load(f"{out}.state")["thumbnails"]) <= (8 + 16) * 25
    assert "Resuming" in glocal("monitor", indexed, media / "broadcast.ts", "--once", "--to", out).stderr
    assert len(found(out)) == 2


def test_standard_input_is_read_to_its_end(indexed, media):
    piped = (media / "broadcast.ts").read_bytes()
    result = subprocess.run([*MONITOR, indexed, "-"], input=piped, capture_output=True, timeout=PATIENCE_S)
    assert (result.returncode, result.stderr) == (0, b"")
    assert stretches(map(json.loads, result.stdout.splitlines())) == AIRINGS


@pytest.mark.parametrize("piped", [False, True])
def test_every_holder_of_frequent_footage_is_named(crowded, media, piped):
    source, sent = ("-", (media / "other.ts").read_bytes()) if piped else (media / "other.ts", None)
    result = subprocess.run([*MONITOR, crowded, source, "--once"], input=sent, capture_output=True, timeout=PATIENCE_S)
    rows = sorted(map(json.loads, result.stdout.splitlines()), key=lambda row: row["a_path"])
    assert stretches(rows) == [(name, 0, 6, 0, 6) for name in CROWD]


def test_sigterm_ends_a_monitor_whose_input_has_stalled(indexed, media, out):
    with subprocess.Popen([*MONITOR, indexed, "-", "--to", out], stdin=subprocess.PIPE) as process:
        process.stdin.write((media / "broadcast.ts").read_bytes())
        process.stdin.flush()
        until(lambda: len(found(out)) == 2)
        process.send_signal(signal.SIGTERM)
        assert process.wait(PATIENCE_S) == 0
    assert stretches(found(out)) == AIRINGS


@pytest.mark.parametrize("quiet_s", [60, 0.1], ids=["kept open", "opened again"])
def test_a_growing_file(indexed, media, tmp_path, out, monkeypatch, quiet_s):
    monkeypatch.setattr(files, "QUIET_S", quiet_s)
    content, growing = (media / "broadcast.ts").read_bytes(), tmp_path / "growing.ts"
    growing.touch()
    with monitoring(indexed, growing, out), growing.open("ab", buffering=0) as recorder:
        for third in range(3):
            recorder.write(content[len(content) * third // 3 : len(content) * (third + 1) // 3])
            until(lambda third=third: looked_up_s(out) > 16.5 * (third + 1))
        until(lambda: len(found(out)) == 2)
    assert stretches(found(out)) == AIRINGS


def test_a_file_that_the_recorder_starts_over(indexed, chunks, tmp_path, out, monkeypatch):
    monkeypatch.setattr(files, "QUIET_S", 60)
    recording = tmp_path / "recording.ts"
    recording.write_bytes(chunks[0].read_bytes() + chunks[10].read_bytes())
    with monitoring(indexed, recording, out):
        until(lambda: looked_up_s(out) > 7)
        recording.write_bytes(b"")
        until(lambda: looked_up_s(out) >= 8)
        recording.write_bytes(b"".join(chunk.read_bytes() for chunk in chunks[11:]))
        until(lambda: found(out))
    assert stretches(found(out)) == [("short.mov", 2, 8, 0, 6)]


def test_a_folder_of_chunks_that_come_and_go(indexed, chunks, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "QUIET_S", 0.2)
    out = tmp_path / "found.jsonl"  # in the folder itself
    (tmp_path / "list.txt").write_text("not a video")
    with monitoring(indexed, tmp_path, out) as said:
        for chunk in chunks[:5]:
            shutil.copy(chunk, tmp_path)
        until(lambda: looked_up_s(out) >= 20)
        assert found(out) == []
        for chunk in chunks[:5]:
            (tmp_path / chunk.name).unlink()
        for chunk in chunks[5:]:
            shutil.copy(chunk, tmp_path)
        until(lambda: len(found(out)) == 2 and said)
    check_chunked(found(out))
    assert len(said) == 1 and said[0].startswith("list.txt: not read")


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_restart_in_mid_copy_loses_and_doubles_nothing(indexed, chunks, tmp_path, out, glocal, ending):
    folder = tmp_path / "recorded"
    folder.mkdir()
    for chunk in chunks[:6]:
        shutil.copy(chunk, folder)
    with subprocess.Popen([*MONITOR, indexed, folder, "--to", out]) as process:
        until(lambda: looked_up_s(out) >= 16)
        process.send_signal(ending)
        assert process.wait(PATIENCE_S) == (0 if ending == signal.SIGTERM else -ending)
    assert [row["complete"] for row in found(out)] == ([False] if ending == signal.SIGTERM else [])
    for chunk in chunks[6:]:
        shutil.copy(chunk, folder)
    glocal("monitor", indexed, folder, "--once", "--to", out)
    check_chunked(found(out))


@pytest.mark.parametrize("share_written", [0, 0.5, 1])
def test_a_crash_while_writing_a_line_is_mended(indexed, media, out, glocal, monkeypatch, share_written):
    append = journal.Journal._append

    def crash(self, lines):
        append(self, lines[: int(len(lines) * share_written)])
        if lines:
            raise OSError("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(journal.Journal, "_append", crash)
        glocal("monitor", indexed, media / "broadcast.ts", "--once", "--to", out, status=1)
    glocal("monitor", indexed, media / "broadcast.ts", "--once", "--to", out)
    assert stretches(found(out)) == AIRINGS


def test_files_are_known_by_content_and_not_by_name(indexed, media, tmp_path, out, glocal):
    folder = tmp_path / "ring"
    folder.mkdir()

    def detections():
        glocal("monitor", indexed, folder, "--once", "--to", out)
        return [(row["b_path"], row["a_path"]) for row in found(out)]

    shutil.copy(media / "clip.mp4", folder / "a.mp4")
    assert detections() == [("a.mp4", "short.mov")]
    os.utime(folder / "a.mp4", (1, 1))
    assert len(detections()) == 1
    (folder / "a.mp4").rename(folder / "b.mp4")
    assert len(detections()) == 1
    shutil.copy(media / "other.mp4", folder / "b.mp4")
    assert detections()[1:] == [("b.mp4", "other.mp4")]


def test_a_stream_is_followed_across_a_drop(indexed, media, out):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    serving = [sys.executable, "-c", SERVER, f"tcp://{address}?listen=1", *[media / "broadcast.ts"] * 2]
    with monitoring(indexed, f"tcp://user:secret@{address}/key", out) as said:
        until(lambda: said)  # nobody is listening yet
        subprocess.run(serving, check=True, timeout=PATIENCE_S)
        until(lambda: len(found(out)) == 4)
    again = [(path, a_start, a_end, b_start + 54, b_end + 54) for path, a_start, a_end, b_start, b_end in AIRINGS]
    assert stretches(found(out)) == AIRINGS + again
    assert all(row["b_path"] == f"tcp://{address}" and row["b_aired_at"] for row in found(out))
    assert "secret" not in " ".join(said) + out.read_text()


def test_videos_mined_meanwhile_are_found(originals, media, tmp_path, out, monkeypatch):
    monkeypatch.setattr(run, "STORE_CHECK_S", 0)
    store, folder = new_store(tmp_path / "store"), tmp_path / "recorded"
    folder.mkdir()
    with monitoring(store, folder, out):
        until(out.exists)
        change(store, [originals["other.mp4"]])
        shutil.copy(media / "other.mp4", folder)
        until(lambda: found(out))
    assert stretches(found(out)) == [("other.mp4", 0, 6, 0, 6)]


def test_wrong_usage_harms_nothing(indexed, media, tmp_path, out, glocal):
    clip = shutil.copy(media / "clip.mp4", tmp_path)
    assert "no file or folder" in glocal("monitor", indexed, tmp_path / "absent", status=2).stderr
    assert "not with file://" in glocal("monitor", indexed, f"file://{clip}", status=2).stderr
    assert "cannot be read again" in glocal("monitor", indexed, "-", "--state", out, status=2).stderr
    assert "both the source and the output" in glocal("monitor", indexed, clip, "--to", clip, status=2).stderr
    assert "not a monitor's state" in glocal("monitor", indexed, media / "other.mp4", "--state", clip, status=1).stderr
    glocal("monitor", indexed, clip, "--once", "--to", out)
    assert "name another file" in glocal("monitor", indexed, media / "other.mp4", "--to", out, status=2).stderr
    with monitoring(indexed, clip, out) as said:
        until(lambda: said)
        assert "another monitor" in glocal("monitor", indexed, clip, "--to", out, status=1).stderr
    assert "no video could be read" in glocal("monitor", indexed, out, "--once", status=1).stderr
    assert (tmp_path / "clip.mp4").read_bytes() == (media / "clip.mp4").read_bytes() and len(found(out)) == 1
