import cv2
import numpy as np
import pytest

from glocal.demo.edits import brighten, crop
from glocal.demo.footage import write_video
from glocal.features.blocks import LEAD_MS
from glocal.footage import BLOCK_MS
from tests.features.frames import blocks_of, frames_of, keyframe_times
from tests.video.frames import read_frames

SHAPE = (180, 320)
BARS = [(1, 1, 1), (1, 1, 0), (0, 1, 1), (0, 1, 0), (1, 0, 1), (1, 0, 0), (0, 0, 1)]


@pytest.fixture(scope="module")
def times_ms(film):
    return keyframe_times(frames_of(film))


def share_near(found_ms, expected_ms):
    return (np.abs(found_ms[:, None] - expected_ms).min(axis=0) <= 100).mean()


def test_there_is_about_one_keyframe_a_second(times_ms):
    assert 0.6 <= len(times_ms) / 20 <= 1.6
    assert 0 < np.diff(times_ms).min() <= np.diff(times_ms).max() < 4000


def test_an_edited_and_encoded_excerpt_has_its_keyframes_on_the_same_moments(film, times_ms, tmp_path):
    excerpt = (cv2.cvtColor(brighten(crop(picture, 0.9)), cv2.COLOR_GRAY2RGB) for picture in film[83:])
    write_video(tmp_path / "copy.mp4", excerpt, options={"crf": "32"})
    found_ms = keyframe_times(read_frames(tmp_path / "copy.mp4")) + 83 * 40
    assert share_near(found_ms, times_ms[times_ms > 83 * 40 + 1000]) >= 0.7  # a fixed rate would give 0.2


def test_half_the_frame_rate_has_its_keyframes_on_the_same_moments(film, times_ms):
    assert share_near(keyframe_times(frames_of(film[::2], 12.5)), times_ms) >= 0.7


def test_a_chunk_has_the_block_that_the_whole_video_has(film):
    frames = list(frames_of(film))
    (chunk,) = blocks_of([frame for frame in frames if frame.time_ms >= BLOCK_MS - LEAD_MS], first_block=1)
    whole = blocks_of(frames)[1]
    assert chunk.keyframes.times_ms.tolist() == whole.keyframes.times_ms.tolist() != []
    assert (chunk.keyframes.descriptors == whole.keyframes.descriptors).all()


@pytest.mark.parametrize("profile", ["robust", "paper"])
def test_still_footage_has_keyframes(film, profile):
    found_ms = keyframe_times(frames_of([film[0]] * 250), profile)
    assert np.diff([0, *found_ms, 10_000]).max() <= 2500


@pytest.mark.parametrize("count", [1, 2, 5])
def test_the_shortest_video_has_a_keyframe(film, count):
    assert len(keyframe_times(frames_of(film[:count]))) >= 1


def test_each_slide_of_a_slide_show_is_a_keyframe(film):
    assert keyframe_times(frames_of(film[::100], rate=0.2)).tolist() == [0, 5000, 10_000, 15_000, 20_000]


@pytest.mark.parametrize("profile", ["robust", "paper"])
def test_dark_footage_has_keyframes(film, profile):
    assert len(keyframe_times(frames_of(16 + picture // 12 for picture in film[:150]), profile)) >= 3


def colour_bars(level, lower_part):
    picture = cv2.resize(np.array([BARS], np.uint8) * level, SHAPE[::-1], interpolation=cv2.INTER_NEAREST)
    if lower_part:  # as SMPTE's pattern has
        picture[120:135], picture[135:] = picture[120:135, ::-1].copy(), 16
        picture[135:, 57:114] = 255
    return picture


@pytest.mark.parametrize(
    "picture",
    [
        np.zeros((*SHAPE, 3), np.uint8),
        np.full((*SHAPE, 3), (0, 0, 200), np.uint8),
        colour_bars(255, False),
        colour_bars(191, True),
    ],
    ids=["black", "blue", "full bars", "SMPTE bars"],
)
def test_blank_pictures_have_no_keyframes_even_with_noise(picture, tmp_path):
    noise = np.random.default_rng(0).integers(0, 6, (7, *SHAPE, 3), np.uint8)
    write_video(tmp_path / "blank.mp4", (cv2.add(picture, noise[number % 7]) for number in range(60)))
    assert len(keyframe_times(read_frames(tmp_path / "blank.mp4"))) == 0
