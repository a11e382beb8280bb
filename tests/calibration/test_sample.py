import os
from dataclasses import replace

import numpy as np
import psutil
import pytest

from glocal.archive.entries import Entry
from glocal.archive.listing import list_archive
from glocal.calibration.sample import Sampling, draw_sample
from glocal.calibration.stretch import STRETCH_MS, visit
from glocal.demo.footage import footage, write_video
from glocal.progress import Progress
from glocal.settings.method import ExtractSettings
from tests.calibration.measures import times_and_luck


def drawn(sampling):
    return draw_sample(sampling, ExtractSettings(), times_and_luck, Progress())


@pytest.mark.parametrize("name", ["a.mp4", "b.ts"])
def test_the_stretches_of_a_file_cover_it_once(small_archive, name):
    first, second = (visit(str(small_archive / name), (0, 0), n, ExtractSettings(), times_and_luck) for n in (0, 1))
    assert (first.is_last, second.is_last) == (False, True)
    assert sorted({ms // STRETCH_MS for ms in stretch.measured[0]}.pop() for stretch in (first, second)) == [0, 1]
    assert not set(first.measured[0]) & set(second.measured[0])


def test_a_recording_whose_clock_starts_over_is_sampled_to_its_end(small_archive, tmp_path):
    (tmp_path / "log.ts").write_bytes((small_archive / "b.ts").read_bytes() * 8)
    stretches = [visit(str(tmp_path / "log.ts"), (0, 0), n, ExtractSettings(), times_and_luck) for n in range(15)]
    assert [stretch.is_last for stretch in stretches] == [False] * 14 + [True]
    assert sorted(stretch.measured[0][-1] // STRETCH_MS for stretch in stretches) == list(range(15))


def test_a_blank_stretch_has_no_keyframe_and_is_no_failure(tmp_path):
    write_video(tmp_path / "black.mp4", [np.zeros((90, 160, 3), np.uint8)] * 30)
    stretch = visit(str(tmp_path / "black.mp4"), (0, 0), 0, ExtractSettings(), times_and_luck)
    assert (stretch.keyframes, stretch.failure) == (0, None)


def test_a_sample_is_bounded_spread_over_the_files_and_the_same_for_any_number_of_workers(small_archive):
    sampling = Sampling(list_archive(str(small_archive)), 65, 1, 60, workers=1)
    before = set(psutil.Process().children())
    sample = drawn(sampling)
    assert sample.keyframes - len(sample.measured[-1][0]) < 65 <= sample.keyframes
    assert sorted(sample.paths[:4]) == ["a again.mp4", "a.mp4", "b.ts", "c.h264"]
    assert list(sample.unreadable) == ["damaged.mp4"]
    assert drawn(replace(sampling, workers=2)) == sample
    assert set(psutil.Process().children()) <= before


def test_a_file_that_hangs_crashes_or_is_gone_costs_only_itself(tmp_path):
    write_video(tmp_path / "good.mp4", footage(0, 1))
    write_video(tmp_path / "crashing.mp4", footage(0, 1, (96, 96)))
    listing = list_archive(str(tmp_path))
    os.mkfifo(tmp_path / "hanging.mp4")
    listing.entries = [replace(entry, size=10**9 if "crash" in entry.path else 1) for entry in listing.entries]
    listing.entries += [Entry("hanging.mp4", 10**15, 0), Entry("gone.mp4", 1, 0)]
    sample = drawn(Sampling(listing, 100, 0, timeout_s=3, workers=1))
    assert sample.paths == ["good.mp4"]
    assert sample.unreadable == {
        "hanging.mp4": "the decoder hung for 3 s",
        "crashing.mp4": "the decoder crashed (SIGSEGV)",
        "gone.mp4": "it could not be read: No such file or directory",
    }
