import cv2
import numpy as np
from click.testing import CliRunner

from glocal.demo.__main__ import main
from glocal.demo.archive import planted_copies
from glocal.demo.footage import footage
from tests.video.frames import read_frames


def likeness(a, b):
    return np.corrcoef(*(cv2.resize(x, (32, 18), interpolation=cv2.INTER_AREA).ravel() for x in (a, b)))[0, 1]


def test_a_moment_of_a_film_is_the_same_at_any_size_and_rate():
    *_, from_the_start = footage(3, 8, (64, 36), rate=5)
    assert likeness(from_the_start, next(footage(3, 1, (352, 288), start_s=7.8))) > 0.97


def test_films_of_different_seeds_are_unrelated():
    grey = [cv2.cvtColor(next(footage(seed, 1)), cv2.COLOR_RGB2GRAY) for seed in range(6)]
    assert max(abs(likeness(a, b)) for number, a in enumerate(grey) for b in grey[:number]) < 0.6


def test_the_planted_copies_are_where_the_list_says(demo_archive):
    plain = [copy for copy in planted_copies() if not copy.edited]
    assert len(plain) >= 8
    for copy in plain:
        for a_s, b_s in ((copy.a_start, copy.b_start), (copy.a_end - 0.04, copy.b_end - 0.04)):
            a = next(read_frames(demo_archive / copy.a_path, round(1000 * a_s)))
            b = next(read_frames(demo_archive / copy.b_path, round(1000 * b_s)))
            assert likeness(a.thumbnail, b.thumbnail) > 0.99


def test_the_demo_is_not_written_among_other_files(tmp_path):
    (tmp_path / "catalogue.csv").write_text("someone's own")
    assert CliRunner().invoke(main, [str(tmp_path)]).exit_code == 2
    assert (tmp_path / "catalogue.csv").read_text() == "someone's own"
