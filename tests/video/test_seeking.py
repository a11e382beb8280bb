"""Seeking in a recording whose clock starts over, where only reading tells what time it is."""

import io

import numpy as np
import pytest

from glocal.demo.footage import footage, write_video
from glocal.video import playback
from glocal.video.colour import colour_frames

PIECE_MS, PIECES = 10_000, 200


@pytest.fixture
def recording(tmp_path):
    write_video(tmp_path / "piece.ts", footage(1, PIECE_MS / 1000, (160, 90), rate=10), rate=10, options={"g": "20"})
    (tmp_path / "log.ts").write_bytes((tmp_path / "piece.ts").read_bytes() * PIECES)
    return tmp_path / "log.ts"


def test_it_is_read_once_for_all_its_pictures_though_each_opens_it_anew(recording, monkeypatch):
    read = []

    class Counted(io.FileIO):
        def read(self, size):
            read.append(len(data := super().read(size)))
            return data

    [expected] = colour_frames(recording.with_name("piece.ts"), [4_550], 160)
    monkeypatch.setattr(playback, "open_file", Counted)
    for piece in (PIECES - 1, PIECES - 10, 0, PIECES - 5):
        read.clear()
        [picture] = colour_frames(recording, [piece * PIECE_MS + 4_550], 160, PIECES * PIECE_MS)
        assert np.array_equal(picture, expected)
        assert (sum(read) > recording.stat().st_size / 2) == (piece == PIECES - 1)


def test_what_was_learnt_of_it_is_not_used_for_another_file_of_its_name(recording):
    list(colour_frames(recording, [60_000], 160))
    write_video(recording, footage(2, 7, (160, 90), rate=10), rate=10, options={"g": "20"})
    [expected] = colour_frames(recording, [4_050], 160)
    recording.write_bytes(recording.read_bytes() * 10)
    assert np.array_equal(next(colour_frames(recording, [60_050], 160)), expected)
