"""The parts of the robust join."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glocal.join.evidence import LEAST_EVIDENCE, required_evidence
from glocal.join.points import FIXED_LINKS, PLACE_BITS, _meet_first, anchored_words, dice_pairs
from glocal.join.postings import KEY, SERIAL
from tests.join.brute import anchors, dice, seen_from, strength
from tests.join.making import archive, join_of, joined, pairs, picture, postings, shown

quick = settings(deadline=None, derandomize=True, max_examples=40)
seeds = st.integers(0, 10**6)


@quick
@given(seeds, st.integers(4, 12), st.sampled_from([0, 0.125, 0.5]), st.integers(0, 10), st.integers(1, 40))
def test_dice_pairs_equal_set_arithmetic_on_the_anchored_words(seed, depth, min_dice, first, size):
    keyframes, join = archive(seed, videos=8, keyframes=1, pictures=2), join_of("robust", word_depth=depth)
    rows, table = postings(keyframes, join), np.zeros(1 << depth + PLACE_BITS, np.int32)
    words, _, sizes = anchored_words(rows, rows.view(np.uint16), np.arange(len(rows)), join, table)
    sets = [set(own[:count].tolist()) for own, count in zip(words, sizes, strict=True)]
    for row, own, count in zip(rows.tolist(), sets, sizes, strict=True):
        keyframe = keyframes[row[SERIAL]]
        assert count == len(own) == len(seen_from(keyframe, anchors(keyframe, join)[row[KEY]], join))

    serials, last = rows[:, SERIAL], min(first + size, len(rows))
    eligible = serials.searchsorted(serials) * (serials % 3 != 2)  # every third video is not new
    found = dice_pairs(words, sizes, eligible, first, last, float(min_dice), table)
    assert sorted(found) == [
        (j, i, len(sets[i] & sets[j]))
        for j in range(len(rows))
        for i in range(first, min(last, eligible[j]))
        if dice(sets[i], sets[j]) > min_dice
    ]
    assert [j for j, *_ in found] == sorted(j for j, *_ in found)
    assert not table.any()


@quick
@given(
    st.lists(st.lists(st.integers(0, 23), min_size=1, max_size=12), min_size=2, max_size=2),
    st.sampled_from([8, 26, 31]),
    st.integers(1, 12),
)
def test_a_pair_meets_first_in_exactly_one_bucket_whichever_comes_first(codes, depth, sentences):
    """Two codes fall in each cell, so a keyframe often has a sentence twice."""
    random, join = np.random.default_rng(0), join_of("robust", sentence_depth=depth)
    keyframes = [
        replace(picture(random, len(own), sentences), serial=serial, cells=tuple(code << 31 - depth for code in own))
        for serial, own in enumerate(codes)
    ]
    rows = postings(keyframes, join)
    shared = [(a, b) for a, b in combinations(range(len(rows)), 2) if rows[a, KEY] == rows[b, KEY]]
    assert len(shared) == len(anchors(keyframes[0], join).keys() & anchors(keyframes[1], join).keys())
    firsts = [_meet_first(rows, a, b, join) for a, b in shared]
    assert sum(firsts) == min(len(shared), 1)
    assert firsts == [_meet_first(rows, b, a, join) for a, b in shared]


def links_in_order(keyframes, serials, join):
    """The links when the videos are given these serials, told in their own."""
    links = joined([replace(keyframe, serial=serials[keyframe.serial]) for keyframe in keyframes], join)
    return sorted((*sorted((serials.index(serial), ms) for serial, ms in ends), found) for *ends, found, _ in links)


@quick
@given(seeds, st.sampled_from(["paper", "robust"]), st.permutations(range(4)))
def test_the_keyframe_links_are_the_same_whichever_video_comes_first(seed, profile, serials):
    keyframes, join = archive(seed), join_of(profile)
    assert links_in_order(keyframes, serials, join) == links_in_order(keyframes, [0, 1, 2, 3], join)


def test_a_fixed_point_links_a_keyframe_to_a_few_moments_of_a_studio_and_a_moving_one_to_all():
    studio, join = picture(np.random.default_rng(0)), join_of("robust")
    for moving, expected in ((0, FIXED_LINKS), (studio.sentences, 30)):
        own = replace(studio, moving=moving)
        assert len(pairs(joined([*(shown(own, 0, 1000 * k) for k in range(30)), shown(own, 1)], join))) == expected


def moved(keyframe, move):
    points = (move(place >> 10, place >> 4 & 63, place >> 1 & 7, place & 1) for place in keyframe.places)
    return replace(keyframe, places=tuple(x << 10 | y << 4 | scale << 1 | flip for x, y, scale, flip in points))


@pytest.mark.parametrize(
    "move",
    [
        lambda x, y, scale, flip: (x + 5, y - 9, scale, flip),
        lambda x, y, scale, flip: (63 - x, y, scale, 1 - flip),
        lambda x, y, scale, flip: (round(0.75 * x), round(0.75 * y), max(scale - 1, 0), flip),
    ],
    ids=["shifted", "mirrored", "shrunk"],
)
def test_a_copy_links_wherever_its_picture_lies(move):
    original = picture(np.random.default_rng(1), 40)
    assert len(joined([original, shown(moved(original, move), 1)], join_of("robust", 40))) == 1


def test_the_same_cells_are_no_evidence_in_other_places_or_along_one_line():
    random = np.random.default_rng(0)
    original = picture(random, 40)
    assert strength(original, 0, original, 0) > required_evidence(1e7)
    assert strength(original, 0, replace(original, places=picture(random, 40).places), 0) < LEAST_EVIDENCE
    ticker = moved(original, lambda x, y, scale, flip: (x, 50, scale, flip))
    assert strength(ticker, 0, ticker, 0) == 0


def test_a_larger_archive_asks_for_more_evidence():
    assert LEAST_EVIDENCE == required_evidence(1) < required_evidence(1e4) < required_evidence(1e6)
