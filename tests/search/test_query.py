"""`glocal query`."""

import csv
import io
import shutil
import subprocess
import sys
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
import pytest

from glocal.demo.footage import footage, write_video
from tests.search.stores import AIRINGS, CROWD, change, new_store, read, stretches


def rows(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


def test_matches_are_printed_with_time_codes_and_written(indexed, media, tmp_path, glocal):
    lines = glocal("query", indexed, media / "clip.mp4", "--to", tmp_path / "found.csv").stdout.splitlines()
    assert lines[0] == f"{media}/clip.mp4: 1 match"
    assert lines[1].startswith("  00:00:02:00-00:00:08:00  is  short.mov  10:00:03:00-10:00:09:00")
    with (tmp_path / "found.csv").open() as file:
        (row,) = csv.DictReader(file)
    assert stretches([row]) == [("short.mov", 3, 9, 2, 8)]
    assert (row["b_path"], row["a_start_timecode"], row["still"]) == (f"{media}/clip.mp4", "10:00:03:00", "false")


def test_no_match_is_a_plain_answer_and_starts_no_jvm(indexed, media, tmp_path):
    script = "import sys; from glocal.cli import main; main(standalone_mode=False); assert 'pyspark' not in sys.modules"
    command = [sys.executable, "-c", script, "query", indexed, "stranger.mp4", "--to", tmp_path / "none.csv"]
    result = subprocess.run(command, cwd=media, capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "stranger.mp4: no match\n", "")
    assert (tmp_path / "none.csv").read_text().count("\n") == 1


def test_each_copy_in_a_long_clip_is_one_match(indexed, media, glocal):
    assert stretches(rows(glocal("query", indexed, media / "broadcast.ts", "--to", "-"))) == AIRINGS


def test_every_airing_of_frequent_footage_is_found(crowded, media, glocal):
    assert sorted(row["a_path"] for row in rows(glocal("query", crowded, media / "other.mp4", "--to", "-"))) == CROWD


def test_a_mirrored_crop_is_found(indexed, tmp_path, glocal):
    frames = (cv2.resize(frame[15:165, 293:26:-1], (320, 180)) for frame in footage(1, 5, start_s=14))
    write_video(tmp_path / "edited.mp4", frames)
    (row,) = rows(glocal("query", indexed, tmp_path / "edited.mp4", "--to", "-"))
    assert stretches([row]) == [("long.mp4", 14, 19, 0, 5)] and row["mirrored"] == "true"


def test_images_find_frames_and_images(indexed, media, tmp_path, glocal):
    cv2.imwrite(str(tmp_path / "frame.jpg"), next(footage(1, 1, start_s=21))[..., ::-1])
    cv2.imwrite(str(tmp_path / "photo.jpg"), cv2.resize(cv2.imread(str(media / "photo.png")), (480, 270)))
    *frames, photo = rows(glocal("query", indexed, tmp_path, "--to", "-"))
    assert {(row["a_path"], row["still"]) for row in frames} == {("long.mp4", "true")}
    assert all(float(row["a_start"]) == pytest.approx(21, abs=1) for row in frames)
    assert (photo["a_path"], photo["still"]) == ("photo.png", "true")
    assert "the image  is  photo.png  the image" in glocal("query", indexed, tmp_path / "photo.jpg").stdout


def test_an_image_finds_its_frame_between_the_keyframes_of_moving_footage(indexed, tmp_path, glocal):
    for number, frame in enumerate(footage(1, 24)):
        if number % 25 == 12:
            cv2.imwrite(str(tmp_path / f"{number * 40}.jpg"), frame[..., ::-1])
    found = rows(glocal("query", indexed, tmp_path, "--to", "-"))
    asked_s = [(int(Path(row["b_path"]).stem) / 1000, row) for row in found if row["a_path"] == "long.mp4"]
    assert len({at for at, row in asked_s if float(row["a_start"]) - 0.1 <= at <= float(row["a_end"]) + 0.1}) == 24


def test_a_held_picture_is_shown_as_a_still_and_written_on_request(store, tmp_path, glocal):
    slate = next(footage(30, 1))
    for seed, name, frames, quality in ((31, "tape.mp4", 125, "12"), (32, "asked.mp4", 80, "20")):
        shown = chain(footage(seed, 1), [slate] * frames, footage(seed + 10, 1))
        write_video(tmp_path / name, shown, options={"crf": quality, "g": str(seed * 9)})
    change(store, [read(store, tmp_path / "tape.mp4")])
    assert "still picture" in glocal("query", store, tmp_path / "asked.mp4").stdout
    without = glocal("query", store, tmp_path / "asked.mp4", "--to", "-")
    assert rows(without) == [] and "--stills" in without.stderr
    (row,) = rows(glocal("query", store, tmp_path / "asked.mp4", "--to", "-", "--stills"))
    assert (row["a_path"], row["still"]) == ("tape.mp4", "true")


def test_the_papers_profile_finds_a_copy(tmp_path, media, glocal):
    store = new_store(tmp_path, "paper")
    change(store, [read(store, media / name) for name in ("long.mp4", "other.mp4")])
    glocal("index", store)
    found = rows(glocal("query", store, media / "broadcast.ts", "--to", "-"))
    assert {row["a_path"] for row in found} == {"long.mp4"}
    assert all(float(row["b_start"]) - float(row["a_start"]) == pytest.approx(2, abs=0.6) for row in found)
    assert sum(float(row["a_end"]) - float(row["a_start"]) for row in found) > 28


@pytest.fixture
def clips(media, tmp_path):
    folder = tmp_path / "clips"
    (folder / "inner").mkdir(parents=True)
    shutil.copy(media / "clip.mp4", folder / "inner" / "=é [1].mp4")
    shutil.copy(media / "stranger.mp4", folder)
    write_video(folder / "black.mp4", [np.zeros((90, 160, 3), np.uint8)] * 30)
    (folder / "broken.mp4").write_bytes(bytes(range(256)) * 9)
    return folder


def test_an_unreadable_clip_is_named_and_does_not_stop_the_others(indexed, clips, glocal):
    result = glocal("query", indexed, clips)
    assert f"{clips}/inner/=é [1].mp4: 1 match" in result.stdout and result.stdout.count("no match") == 2
    assert f"{clips}/broken.mp4: not read: " in result.stderr
    assert "no clip could be read" in glocal("query", indexed, clips / "broken.mp4", status=1).stderr


def test_wrong_usage_is_refused_before_any_work(indexed, media, tmp_path, glocal):
    assert "there is no clip" in glocal("query", indexed, tmp_path / "absent.mp4", status=2).stderr
    assert "there is no file" in glocal("query", indexed, tmp_path, status=2).stderr
    assert "format" in glocal("query", indexed, media / "clip.mp4", "--to", tmp_path / "x.doc", status=2).stderr


def test_spark_gives_the_same_answers(spark, indexed, clips, glocal):
    here, there = (glocal("query", indexed, clips, "--to", "-", *more) for more in ((), ("--spark",)))
    assert [row["b_path"] for row in rows(there)] == [row["b_path"] for row in rows(here)]
    assert stretches(rows(there)) == [("short.mov", 3, 9, 2, 8)]
    assert "broken.mp4: not read" in there.stderr
