"""Every form of one film shows the right frame at the right time, and links to the original there."""

from itertools import chain, pairwise

import cv2
import numpy as np
import pytest

from glocal.align.matches import find_matches
from glocal.demo.footage import footage, write_video
from glocal.features.blocks import describe_blocks
from glocal.features.model import load_model
from glocal.footage import MemoryFootage
from glocal.settings import Settings
from glocal.video.colour import colour_frames
from glocal.video.decode import Video
from glocal.zgrid.partition import cell_keys
from tests.video.encode import FORMS, film
from tests.video.frames import read_frames


@pytest.fixture(scope="module", params=FORMS)
def form(request, tmp_path_factory):
    """The file, which has no suffix to go by, and the numbers of the film's frames that it shows."""
    path = tmp_path_factory.mktemp("form") / "video"
    return path, list(FORMS[request.param](path))


def standardised(pictures):
    small = np.array(
        [cv2.resize(picture, (32, 18), interpolation=cv2.INTER_AREA).ravel() for picture in pictures], float
    )
    small -= small.mean(axis=1, keepdims=True)
    return small / np.linalg.norm(small, axis=1, keepdims=True)


@pytest.fixture(scope="module")
def reference():
    return standardised(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in film())


def assert_shows(pictures, numbers, reference):
    likeness = standardised(pictures) @ reference.T
    own = likeness[np.arange(len(numbers)), numbers]
    assert own.min() > 0.97
    assert np.mean(likeness.argmax(axis=1) == numbers) > 0.9  # in a lull, neighbouring frames look the same


def test_frames_are_upright_and_on_time(form, reference):
    path, numbers = form
    with Video(path) as video:
        frames = list(video.frames())
        assert (video.shortfall(), video.facts.still) == (None, False)
    assert [frame.time_ms for frame in frames] == [40 * (number - numbers[0]) for number in numbers]
    assert [frame.end_ms for frame in frames] == [*(frame.time_ms for frame in frames[1:]), frames[-1].time_ms + 40]
    assert_shows([frame.thumbnail for frame in frames], numbers, reference)
    assert_shows([frame.picture() for frame in frames], numbers, reference)
    assert len({frame.picture().shape for frame in frames}) == 1


def test_a_range_is_the_same_frames(form):
    path, _ = form
    whole = [frame for frame in read_frames(path) if frame.end_ms > 4130 and frame.time_ms < 4800]
    ranged = list(read_frames(path, 4130, 4800))
    assert [frame.time_ms for frame in ranged] == [frame.time_ms for frame in whole]
    assert np.array_equal([frame.thumbnail for frame in ranged], [frame.thumbnail for frame in whole])


def test_decoding_from_a_landmark_gives_the_same_frames(form):
    path, _ = form
    whole = {frame.time_ms: frame.thumbnail for frame in read_frames(path)}
    with Video(path) as video:
        landmark = [landmark for landmark in video.landmarks() if landmark.time_ms < 4500][-1]
    with Video(path) as video:
        video.seek_landmark(landmark)
        resumed = {frame.time_ms: frame.thumbnail for frame in video.frames(4500)}
    assert list(resumed) == [time_ms for time_ms in whole if time_ms > 4460]
    assert all(np.array_equal(thumbnail, whole[time_ms]) for time_ms, thumbnail in resumed.items())


def test_colour_frames_are_those_on_screen(form, reference):
    path, numbers = form
    wanted = [4400, 4439, 200, 0, 99_000]
    pictures = list(colour_frames(path, wanted, 128, duration_ms=40 * (numbers[-1] + 1 - numbers[0])))
    shown = [min(numbers[0] + time_ms // 40, numbers[-1]) for time_ms in wanted]
    grey = standardised(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in pictures)
    assert np.abs((grey @ reference.T).argmax(axis=1) - shown).max() <= 1
    assert np.array_equal(pictures[0], pictures[1])
    assert pictures[0].shape[1:] == (128, 3)


def described(path):
    """A short video's footage, and its keyframes' words by time."""
    settings = Settings().extract
    model = load_model(settings)
    with Video(path) as video:
        kept = MemoryFootage()
        (block,) = describe_blocks(video.frames(), settings, model)
    kept.add(block)
    words = cell_keys(model.grid, block.keyframes.descriptors, 14)
    spans = zip(block.keyframes.times_ms, pairwise(block.keyframes.starts), strict=True)
    return kept, {time_ms: set(words[start:stop]) for time_ms, (start, stop) in spans}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """It shows the film from 2 s to 8 s, between other footage."""
    path = tmp_path_factory.mktemp("original") / "original.mp4"
    write_video(path, chain(footage(12, 2), film(), footage(13, 2)))
    return described(path)


def test_it_links_to_its_original_at_the_right_times(form, original):
    path, numbers = form
    (a, a_words), (b, b_words) = original, described(path)
    pairs = [(a_ms, b_ms, len(a_words[a_ms] & b_words[b_ms])) for a_ms in a_words for b_ms in b_words]
    seeds = np.array([pair for pair in pairs if pair[2] >= 12], np.int32)
    (match,) = find_matches(a, b, seeds, Settings().assemble)
    start_ms = 2000 + 40 * numbers[0]
    times = (match.a_start_ms, match.a_end_ms, match.b_start_ms, match.b_end_ms)
    assert times == pytest.approx((start_ms, 8000, 0, 8000 - start_ms), abs=40)
    assert not match.mirrored
    assert not match.still
