"""Copies are found to the frame, and each link says how its copy differs."""

from fractions import Fraction
from itertools import chain

import cv2
import numpy as np
import pytest

from glocal.demo.edits import caption, crop, mirror
from glocal.demo.footage import footage
from glocal.footage import BLOCK_MS, Block, Frames, Keyframes, MemoryFootage
from tests.align.scenes import FRAME_S, encoded, held, mine


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return encoded(tmp_path_factory.mktemp("original") / "original.mp4", footage(1, 40))


def around(path, copy, **options):
    """The copy from second 2 on, between other footage."""
    return encoded(path / "copy.mp4", footage(90, 2), copy, footage(91, 2), **options)


def test_a_copy_that_begins_and_ends_in_mid_shot_is_found_to_the_frame(original, tmp_path):
    (link,), stills = mine(original, around(tmp_path, footage(1, 9, start_s=7.2)))
    assert link.times == (7.2, 16.2, 2.0, 11.0)
    assert (link.speed, link.mirrored, stills) == (pytest.approx(1, abs=0.005), False, [])
    assert link.region("a") == link.region("b") == pytest.approx((0, 0, 1, 1), abs=0.02)


def test_a_link_gives_speed_mirror_scale_and_regions(original, tmp_path):
    edited = (mirror(crop(picture, 0.7)) for picture in footage(1, 10, start_s=10, speed=1.15))
    (link,), _ = mine(original, around(tmp_path, edited))
    assert link.times == pytest.approx((10, 21.5, 2, 12), abs=2 * FRAME_S)
    assert (link.speed, link.mirrored, link.scale) == (
        pytest.approx(1.15, abs=0.01),
        True,
        pytest.approx(1 / 0.7, 0.03),
    )
    assert link.region("a") == pytest.approx((0.15, 0.15, 0.85, 0.85), abs=0.04)
    assert link.region("b") == pytest.approx((0, 0, 1, 1), abs=0.04)


def test_an_inset_is_found_with_its_region(original, tmp_path):
    def laid_over(pair):
        backdrop, inset = pair
        backdrop[10:118, 118:310] = inset
        return backdrop

    pairs = zip(footage(2, 10), footage(1, 10, size=(192, 108), start_s=20), strict=True)
    (link,), _ = mine(original, around(tmp_path, map(laid_over, pairs)))
    assert link.times == pytest.approx((20, 30, 2, 12), abs=FRAME_S)
    assert link.region("b") == pytest.approx((118 / 320, 10 / 180, 310 / 320, 118 / 180), abs=0.04)


@pytest.mark.parametrize("speed", [0.5, 2.0])
def test_half_and_double_speed(original, tmp_path, speed):
    (link,), _ = mine(original, around(tmp_path, footage(1, 12, start_s=8, speed=speed)))
    assert link.times == pytest.approx((8, 8 + 12 * speed, 2, 14), abs=3 * FRAME_S)


def test_a_clean_copy_scores_above_a_battered_one(original, tmp_path):
    random = np.random.default_rng(0)

    def battered(picture):
        blotches = cv2.resize(random.normal(0, 14, (9, 16, 1)), (320, 180))[..., None]
        return np.clip(caption(crop(picture)) + blotches, 0, 255).astype(np.uint8)

    copies = encoded(tmp_path / "copies.mp4", footage(1, 8), footage(90, 2), map(battered, footage(1, 8, start_s=20)))
    (clean, worn), _ = mine(original, copies)
    assert 1 >= clean.score > worn.score >= 0.5


def test_a_dissolve_puts_the_edge_inside_it(original, tmp_path):
    shares = np.minimum(np.arange(250), np.arange(250)[::-1]).clip(0, 25) / 25
    both = zip(footage(1, 10, start_s=5), footage(3, 10), shares, strict=True)
    (link,), _ = mine(original, around(tmp_path, (cv2.addWeighted(a, share, b, 1 - share, 0) for a, b, share in both)))
    assert link.times == pytest.approx((5.5, 14.5, 2.5, 11.5), abs=0.3)
    assert link.a_start_ms - link.b_start_ms == link.a_end_ms - link.b_end_ms == 3000


def test_a_compilation_links_to_each_source_and_an_excerpt_used_twice_gives_two_links(original, tmp_path):
    other = encoded(tmp_path / "other.mp4", footage(4, 12))
    twice = [footage(1, 6, start_s=30) for _ in range(2)]
    links, _ = mine(original, other, encoded(tmp_path / "mix.mp4", twice[0], footage(4, 6, start_s=3), twice[1]))
    assert [(link.a_id, link.times) for link in links] == [
        (0, (30, 36, 0, 6)),
        (0, (30, 36, 12, 18)),
        (1, (3, 9, 6, 12)),
    ]


def test_advert_breaks_give_one_link_per_part_and_black_inside_does_not_split_one(tmp_path):
    black = np.zeros((180, 320, 3), np.uint8)
    programme = encoded(tmp_path / "a.mp4", footage(5, 8), held(black, 3), footage(5, 16, start_s=8), held(black, 2))
    parts = (footage(5, 8), held(black, 3), footage(5, 6, start_s=8), footage(6, 5), footage(5, 10, start_s=14))
    links, _ = mine(programme, encoded(tmp_path / "b.mp4", *parts, held(black, 2)))
    assert [link.times for link in links] == [(0, 17, 0, 17), (17, 27, 22, 32)]


def spliced(blocks, slowed=1.0):
    """One video from a list of whole blocks, with its clock stretched."""
    frames = [(b.frames.times_ms[:-1] + (n - b.number) * BLOCK_MS, b.frames.thumbnails) for n, b in enumerate(blocks)]
    times = np.append(np.concatenate([times for times, _ in frames]), len(blocks) * BLOCK_MS)
    times, thumbnails = np.rint(times * slowed).astype(np.int32), np.concatenate([shown for _, shown in frames])
    video = MemoryFootage()
    for number in range(times[-2] // BLOCK_MS + 1):
        first, stop = times[:-1].searchsorted([number * BLOCK_MS, (number + 1) * BLOCK_MS])
        source = blocks[min(number, len(blocks) - 1)]
        at = np.rint((source.keyframes.times_ms + (number - source.number) * BLOCK_MS) * slowed).astype(np.int32)
        kept = int((at < (number + 1) * BLOCK_MS).sum()) if number < len(blocks) else 0
        own = source.keyframes
        points = slice(own.starts[kept])
        keyframes = Keyframes(at[:kept], own.starts[: kept + 1], own.places[points], own.descriptors[points])
        video.add(Block(number, Frames(times[first : stop + 1], thumbnails[first:stop]), keyframes))
    return video


@pytest.mark.parametrize("slowed", [1.0, 1.001])
def test_a_two_hour_rebroadcast_is_one_link_even_if_its_clock_drifts(original, slowed):
    # Only the first block has keyframes. Each later one is new footage: the second block under another shuffle.
    random, body = np.random.default_rng(0), original.blocks[1]
    none = Keyframes(
        body.keyframes.times_ms[:0], body.keyframes.starts[:1], body.keyframes.places, body.keyframes.descriptors
    )
    shuffled = (body.frames.thumbnails[:, random.permutation(18)] for _ in range(449))
    blocks = [original.blocks[0], *(Block(1, Frames(body.frames.times_ms, shown), none) for shown in shuffled)]
    (link,), _ = mine(spliced(blocks), spliced(blocks, slowed))
    assert link.times == pytest.approx((0, 7200, 0, 7200 * slowed), abs=FRAME_S)


@pytest.mark.parametrize(
    ("size", "cut", "options"),
    [
        ((176, 144), np.s_[:], {}),
        ((720, 576), np.s_[:], {"pixel_aspect": Fraction(64, 45)}),
        ((640, 360), np.s_[:, 218:420], {}),
        ((640, 360), np.s_[:, 80:560], {"rate": Fraction(30000, 1001)}),
    ],
    ids=["tiny", "anamorphic", "portrait", "four by three at 29.97"],
)
def test_other_shapes_link_to_their_hd_version(hd, tmp_path, size, cut, options):
    frames = footage(7, 8, size=size, start_s=1, rate=options.get("rate", 25))
    (link,), _ = mine(hd, encoded(tmp_path / "copy.mp4", (picture[cut] for picture in frames), **options))
    assert link.times == pytest.approx((1, 9, 0, 8), abs=FRAME_S)


@pytest.fixture(scope="module")
def hd(tmp_path_factory):
    frames = (cv2.resize(picture, (1280, 720)) for picture in footage(7, 10, size=(512, 288)))
    return encoded(tmp_path_factory.mktemp("hd") / "hd.mp4", frames)


def test_dark_and_faint_footage_is_kept(tmp_path):
    def dimmed(gain, lift, start_s, seconds):
        return (cv2.convertScaleAbs(p, alpha=gain, beta=lift) for p in footage(8, seconds, start_s=start_s))

    dark, faint = (
        encoded(tmp_path / "a.mp4", dimmed(0.1, 0, 0, 12)),
        encoded(tmp_path / "b.mp4", dimmed(0.1, 200, 2, 8)),
    )
    (link,), _ = mine(dark, faint)
    assert link.times == pytest.approx((2, 10, 0, 8), abs=FRAME_S)


def test_repeats_inside_one_video_are_found_only_when_asked_and_far_enough_apart(tmp_path):
    log = encoded(
        tmp_path / "log.mp4", *chain(*([footage(9, 5), footage(20 + n, gap)] for n, gap in enumerate((2, 13, 1))))
    )
    assert mine(log) == [[], []]
    links, _ = mine(log, link={"within_video": True, "within_video_min_gap_s": 10})
    assert [link.times for link in links] == [(0, 5, 25, 30), (7, 12, 25, 30)]


def test_the_order_of_the_videos_does_not_matter(original, tmp_path):
    copy = around(tmp_path, (caption(crop(picture)) for picture in footage(1, 8, start_s=12, speed=0.9)))
    (first,), _ = mine(original, copy, names=["x", "y"])
    (second,), _ = mine(copy, original, names=["y", "x"])
    assert first == second | {"a_id": 0, "b_id": 1}


def test_footage_aired_too_often_links_to_a_few_representatives(tmp_path):
    jingle = encoded(tmp_path / "jingle.mp4", footage(10, 5))
    links, _ = mine(*[jingle] * 12, link={"max_linked_airings": 5})
    partners = {later: [link.a_id for link in links if link.b_id == later] for later in range(1, 12)}
    assert partners == {later: list(range(later if later <= 5 else 3)) for later in range(1, 12)}
    assert {link.b_id for link in links if link.thinned} == set(range(6, 12))
