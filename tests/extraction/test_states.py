"""Each file gets the right state, and a bad one costs no other."""

import io
import os
import signal
import subprocess
import sys
import threading

import av
import cv2
import numpy as np
import pyarrow as pa
import pytest
import xxhash
from hypothesis import given, settings
from hypothesis import strategies as st

from glocal.demo.footage import write_video
from glocal.extraction.fingerprint import HashedFile
from glocal.extraction.plan import MAX_TASK_WORK, Job, Task, plan_tasks
from glocal.extraction.task import run_task
from glocal.paths import escape
from glocal.store.schemas import SIGNATURES, VIDEOS
from tests.video.encode import MPEG2, film, write


def write_sound(path, container, codec, seconds=1, pictures=(), cover=False):
    with av.open(str(path), "w", format=container) as output:
        sound = output.add_stream(codec, 8000, layout="mono")
        if pictures:
            video = output.add_stream("png" if cover else "libx264", 25, {"preset": "ultrafast"})
            video.width, video.height, video.pix_fmt = 320, 180, "rgb24" if cover else "yuv420p"
            video.disposition = av.stream.Disposition.attached_pic.value if cover else 0
            for picture in (*(av.VideoFrame.from_ndarray(picture, "rgb24") for picture in pictures), None):
                output.mux(video.encode(picture))
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * seconds), np.int16), "s16", "mono")
        silence.sample_rate, silence.pts = 8000, 0
        output.mux(sound.encode(silence) + sound.encode())


def states(rows):
    return {path: (row["state"], row["reason"], row["retry"]) for path, row in rows.items()}


def test_a_row_describes_its_file(bench):
    name = os.fsdecode(b"-caf\xe9: 100%")
    write_sound(bench.archive / "a", "matroska", "flac", seconds=5, pictures=film()[:50])  # the sound lasts longer
    content = (bench.archive / "a").read_bytes()
    status = (bench.archive / "a").rename(bench.archive / name).stat()
    jobs = (Job(escape(name), status.st_size, 7), Job(escape(name), status.st_size, None))
    extracted, hashed = run_task(Task(jobs, 1), bench.context()).results
    row = pa.Table.from_pylist([extracted.columns], VIDEOS).to_pylist()[0]
    assert (extracted.state, row["duration_ms"], row["width"], row["height"]) == ("ok", 2000, 320, 180)
    assert (row["size"], row["modified_ns"]) == (status.st_size, status.st_mtime_ns)
    assert row["fingerprint"] == hashed.columns["fingerprint"] == xxhash.xxh3_128_hexdigest(content)
    assert [track["codec"] for track in row["tracks"]] == ["flac", "h264"]
    assert "parts" not in hashed.columns


def test_what_is_not_video_is_skipped_with_its_reason(bench):
    write_sound(bench.archive / "sound.mp4", "mp4", "aac")
    write_sound(bench.archive / "song.flac", "flac", "flac", pictures=film()[:1], cover=True)
    cv2.imwrite(str(bench.archive / "photo.JPG"), film()[0])
    texts = {
        "film.srt": "1\n00:00:01,000 --> 00:00:02,000\nHello\n\n",
        "film.nfo": "A film.\n" * 500,
        "._film.mp4": "\0\5\26\7",
        "list.mp4": "ffconcat version 1.0\nfile sound.mp4\n",
        "empty.mp4": "",
        "broken.MP4": "not what it says\n" * 99,
    }
    for name, text in texts.items():
        (bench.archive / name).write_text(text)
    rows = bench.extract(*os.listdir(bench.archive))
    assert {path: (row["state"], row["reason"]) for path, row in rows.items()} == {
        "sound.mp4": ("skipped", "audio only"),
        "song.flac": ("skipped", "audio with cover art"),
        "film.srt": ("skipped", "subtitles only"),
        "film.nfo": ("skipped", "not a video or an image"),
        "._film.mp4": ("skipped", "not a video or an image"),
        "list.mp4": ("skipped", "a playlist or another format that is not read"),
        "empty.mp4": ("skipped", "an empty file"),
        "broken.MP4": ("failed", "not a known video format, or its header is damaged or not yet written"),
        "photo.JPG": ("ok", None),
    }
    assert [path for path, row in rows.items() if row["serial"] is not None or row["retry"]] == ["photo.JPG"]
    assert [rows["photo.JPG"][name] for name in ("still", "duration_ms", "keyframes")] == [True, 40, 1]


@pytest.mark.parametrize("container", ["mp4", "matroska", "avi", "flv", "mxf", "mpegts"])
def test_a_truncated_video_gives_what_is_there(bench, container):
    path = bench.archive / "cut"
    coding = {"codec": "mpeg2video", "options": MPEG2} if container == "mxf" else {}
    write(path, container, film()[:100], **coding, **({"movflags": "faststart"} if container == "mp4" else {}))
    with av.open(str(path)) as whole:
        packet = [packet for packet in whole.demux() if packet.size > 1000 and packet.pts * packet.time_base < 2.5][-1]
        os.truncate(path, packet.pos + packet.size // 2)
    row = bench.extract("cut")["cut"]
    assert (row["state"], row["retry"]) == ("partial", False)
    assert row["reason"].startswith("damaged" if container == "mpegts" else "truncated")
    assert 900 < row["duration_ms"] < 2800
    assert row["keyframes"] > 0


@pytest.mark.parametrize("container", ["mp4", "mpegts"])
def test_a_damaged_video_is_read_past_the_damage(bench, container):
    write(bench.archive / "a", container, film())
    content = bytearray((bench.archive / "a").read_bytes())
    content[len(content) // 2 : len(content) // 2 + 6000] = np.random.default_rng(1).bytes(6000)
    (bench.archive / "a").write_bytes(content)
    row = bench.extract("a")["a"]
    assert (row["state"], row["duration_ms"]) == ("partial", 6000)


def test_a_capture_that_gains_a_track_is_read_to_its_end(bench):
    write(bench.archive / "silent", "mpegts", film()[:100])
    dubbing = ["-f", "lavfi", "-t", "4", "-i", "anullsrc", "-c:v", "copy", "-f", "mpegts", "dubbed"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", "silent", *dubbing], cwd=bench.archive, check=True)
    padding = (b"\x47\x1f\xff\x10" + b"\xff" * 184) * 30_000  # more than is probed at the opening
    parts = [(bench.archive / name).read_bytes() for name in ("silent", "dubbed", "silent")]
    (bench.archive / "a.ts").write_bytes(padding.join(parts))
    row = bench.extract("a.ts")["a.ts"]
    assert (row["state"], row["duration_ms"]) == ("ok", pytest.approx(12_000, abs=100))


@pytest.mark.parametrize("order", ["own other own", "own other"])
def test_a_capture_says_where_its_picture_moves_to_another_service(bench, order):
    service = {"mpegts_service_id": "7", "mpegts_pmt_start_pid": "99", "mpegts_start_pid": "900"}
    write(bench.archive / "own", "mpegts", film()[:100] * 2, codec="mpeg2video", options=MPEG2)
    write(bench.archive / "other", "mpegts", film()[:100], codec="mpeg2video", options=MPEG2, **service)
    (bench.archive / "a.ts").write_bytes(b"".join((bench.archive / name).read_bytes() for name in order.split()))
    row = bench.extract("a.ts")["a.ts"]
    assert row["state"] == "partial" and row["reason"].startswith("near 8 s its picture moves")


def test_a_multiplex_says_that_only_one_programme_is_read(bench):
    with av.open(str(bench.archive / "a.ts"), "w") as output:
        tracks = [output.add_stream("mpeg2video", 25, width=width, height=180) for width in (240, 320)]
        for picture in (*film()[:25], None):
            for track in tracks:
                output.mux(track.encode(None if picture is None else av.VideoFrame.from_ndarray(picture, "rgb24")))
    row = bench.extract("a.ts")["a.ts"]
    assert (row["state"], row["width"]) == ("partial", 320) and "largest of its 2 pictures" in row["reason"]


def test_a_capture_whose_rest_is_zeros_is_partial(bench):
    write(bench.archive / "a", "mpegts", film()[:50])
    os.truncate(bench.archive / "a", 5_000_000)
    assert states(bench.extract("a"))["a"] == (
        "partial",
        "its picture stops at 2.0 s, well before the file does",
        False,
    )


@pytest.fixture
def trap(bench, decoding_process, monkeypatch):
    """Runs a task whose middle file blocks the decoder for ever, and returns the results."""
    write_video(bench.archive / "good.mp4", film()[:50])
    os.mkfifo(bench.archive / "trap.mp4")

    def run(timeout_s, kill_with=None):
        wait = decoding_process._wait_until_taken

        def wait_and_kill():
            wait()
            if kill_with and decoding_process._request.job.path == "trap.mp4":
                decoding_process._process.send_signal(kill_with)

        monkeypatch.setattr(decoding_process, "_wait_until_taken", wait_and_kill)
        jobs = (Job("good.mp4", 1, 1), Job("trap.mp4", 1, 2), Job("good.mp4", 1, 3))
        outcome = run_task(Task(jobs, 1), bench.context(timeout_s=timeout_s))
        assert set(bench.files.read(outcome.files["signatures"], SIGNATURES)["serial"].to_pylist()) == {1, 3}
        return [(result.state, result.reason, result.retry) for result in outcome.results]

    return run


def test_a_hang_costs_one_file(trap):
    assert trap(timeout_s=2) == [("ok", None, False), ("failed", "the decoder hung for 2 s", True), ("ok", None, False)]


def test_a_crash_costs_one_file(trap):
    assert trap(60, signal.SIGSEGV)[1] == ("failed", "the decoder crashed (SIGSEGV)", False)


def test_a_decoder_that_ended_between_files_is_nobodys_fault(bench, decoding_process):
    write_video(bench.archive / "a.mp4", film()[:25])
    bench.extract("a.mp4")
    decoding_process._process.kill()
    assert states(bench.extract("a.mp4")) == {"a.mp4": ("ok", None, False)}


def test_only_the_decoding_process_loads_the_decoder_and_only_its_parent_the_writer():
    for module, unwanted in (("task", {"av", "cv2", "numba"}), ("child", {"pyarrow", "pandas"})):
        command = [sys.executable, "-c", f"import sys, glocal.extraction.{module}; print(*sys.modules)"]
        assert not unwanted & set(subprocess.check_output(command, text=True).split())


def test_a_file_that_cannot_be_read_is_tried_again(bench):
    (result,) = run_task(Task((Job("gone.mp4", 5, 1),), 1), bench.context()).results
    assert (result.state, result.reason, result.retry) == (
        "failed",
        "it could not be read: No such file or directory",
        True,
    )


def test_a_growing_file_waits_until_it_is_complete(bench):
    write_video(bench.archive / "a.ts", film())
    stop = threading.Event()

    def grow():
        with open(bench.archive / "a.ts", "ab", buffering=0) as file:
            while not stop.wait(0.0002):
                file.write(b"\x47\x1f\xff\x10" + bytes(184))  # a packet of padding

    writer = threading.Thread(target=grow)
    writer.start()
    row = bench.extract("a.ts")["a.ts"]
    stop.set()
    writer.join()
    assert (row["state"], row["retry"], row["serial"], bench.tables["signatures"]) == ("failed", True, None, [])
    assert bench.extract("a.ts")["a.ts"]["state"] == "ok"


@settings(deadline=None, derandomize=True)
@given(st.binary(max_size=200), st.lists(st.tuples(st.integers(0, 220), st.integers(0, 50))))
def test_the_fingerprint_does_not_depend_on_how_the_file_was_read(content, reads):
    file = HashedFile(io.BytesIO(content))
    for position, size in reads:
        file.seek(position)
        assert file.read(size) == content[position : position + size]
    assert file.fingerprint() == xxhash.xxh3_128_hexdigest(content)


@settings(deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 10**10)), st.integers(1, 64))
def test_a_plan_has_every_job_once_in_tasks_of_bounded_size(sizes, cores):
    tasks = plan_tasks([Job(str(number), size, number) for number, size in enumerate(sizes)], cores)
    assert sorted(job.serial for task in tasks for job in task.jobs) == list(range(len(sizes)))
    assert all(task.work <= MAX_TASK_WORK or len(task.jobs) == 1 for task in tasks)


def test_tiny_clips_are_batched_and_only_a_large_file_may_be_split():
    tasks = plan_tasks([Job("log", 10**9, 0), *(Job(str(number), 50_000, number) for number in range(1, 10_000))], 2)
    assert len(tasks) < 20
    assert [job.path for task in tasks for job in task.jobs if job.may_split] == ["log"]
