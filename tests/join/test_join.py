"""Both joins equal their brute force, however the work is split."""

import networkx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glocal.join.bits import LARGEST_BLOCK
from glocal.join.buckets import REPRESENTATIVES, gather, join_buckets
from glocal.join.points import FIRST_BLOCK
from glocal.join.postings import IGNORED, NEW, OLD, mark_buckets
from tests.join.brute import bit_links, point_links
from tests.join.making import all_new, archive, edited, join_of, joined, pairs, picture, postings, shown, signatures_of

quick = settings(deadline=None, derandomize=True, max_examples=40)
seeds, profiles = st.integers(0, 10**6), st.sampled_from(["paper", "robust"])
splits = st.fixed_dictionaries({name: st.integers(1, 4) for name in ("passes", "groups", "files")})
within = {"within_video": st.booleans(), "within_video_min_gap_s": st.sampled_from([1, 2.5, 3])}
bit_settings = {
    "word_depth": st.integers(4, 12),
    "sentence_length": st.integers(1, 8),
    "sentence_rules": st.lists(st.integers(0, 3), min_size=1, max_size=4),
    "min_dice": st.sampled_from([0, 0.2, 0.5, 0.55, 0.8]),
}
point_settings = {
    "word_depth": st.integers(4, 12),
    "sentence_depth": st.sampled_from([8, 14, 26, 32]),
    "min_dice": st.sampled_from([0, 0.03, 0.25, 0.5]),
}


def assert_equals_brute_force(links, keyframes, join):
    strengths = {(a, b): strength for a, b, strength, _ in links}
    assert len(strengths) == len(links), "a pair is reported twice"
    assert not any(thinned for *_, thinned in links)
    if join.by_points:
        expected = point_links(keyframes, join)
        assert {pair for pair, either in expected.items() if min(either) >= join.min_evidence} <= strengths.keys()
        assert all(strength in expected[pair] and strength >= join.min_evidence for pair, strength in strengths.items())
    else:
        expected = bit_links(keyframes, join)
        assert strengths.keys() == expected.keys()
        assert all(abs(strengths[pair] - 100 * dice) <= 0.5 for pair, dice in expected.items())


@quick
@given(seeds, st.sampled_from([5, 20, 33, 64]), st.fixed_dictionaries(bit_settings | within), splits)
def test_the_papers_join_equals_brute_force(seed, points, link, split):
    keyframes, join = archive(seed, points=points), join_of("paper", points, **link)
    assert_equals_brute_force(joined(keyframes, join, **split), keyframes, join)


@quick
@given(seeds, st.sampled_from([9, 20, 33, 64]), st.fixed_dictionaries(point_settings | within), splits)
def test_the_robust_join_equals_brute_force(seed, points, link, split):
    keyframes, join = archive(seed, points=points), join_of("robust", points, **link)
    links = joined(keyframes, join, **split)
    assert_equals_brute_force(links, keyframes, join)
    assert links == joined(keyframes, join)


@pytest.mark.parametrize("profile", ["paper", "robust"])
def test_one_video_links_to_itself_only_when_asked_and_only_far_enough_apart(profile):
    repeated = picture(np.random.default_rng(0))
    keyframes = [shown(repeated, 0, time_ms) for time_ms in (0, 59_999, 60_000)]
    assert joined(keyframes, join_of(profile)) == []
    assert pairs(joined(keyframes, join_of(profile, within_video=True))) == [((0, 0), (0, 60_000))]


@pytest.mark.parametrize("profile", ["paper", "robust"])
def test_unrelated_pictures_do_not_link(profile):
    random = np.random.default_rng(0)
    assert joined([shown(picture(random), serial) for serial in range(300)], join_of(profile)) == []


@quick
@given(seeds, profiles, st.lists(st.booleans(), min_size=6, max_size=6), st.sampled_from([2, 16]), splits)
def test_new_against_all_in_two_runs_equals_one_run_from_nothing(seed, profile, is_new, most, split):
    keyframes = archive(seed, videos=6, keyframes=4, pictures=3)
    join, links = join_of(profile, within_video=True, within_video_min_gap_s=2, max_linked_airings=most), []
    for new in (np.array([*is_new, False]), ~np.array([*is_new, True])):
        wanted = np.zeros(1024, np.uint8)
        mark_buckets(signatures_of(keyframes), np.where(new, NEW, IGNORED).astype(np.uint8), join, wanted)
        found = joined(keyframes, join, np.where(new, NEW, OLD).astype(np.uint8), wanted=wanted, **split)
        assert all(new[later] for _, (later, _) in pairs(found))
        links += found
    assert sorted(links) == joined(keyframes, join)


@pytest.mark.parametrize("profile", ["paper", "robust"])
def test_serials_that_are_no_longer_live_take_no_part(profile):
    keyframes, join = archive(1, videos=6), join_of(profile)
    links = joined(keyframes, join, np.array([NEW, IGNORED, NEW, NEW, IGNORED], np.uint8))
    assert links
    assert links == joined([keyframe for keyframe in keyframes if keyframe.serial in (0, 2, 3)], join)


@pytest.mark.parametrize("profile", ["paper", "robust"])
@pytest.mark.parametrize("max_bytes", [0, 1000, 15_000])
def test_a_group_that_is_spilled_to_a_file_gives_the_same_links(profile, max_bytes):
    keyframes, join = archive(2), join_of(profile)
    rows = postings(keyframes, join)
    spilled = gather(np.array_split(rows.ravel().view(np.uint8), 7), join.width, max_bytes)
    assert isinstance(spilled.base.base, np.memmap)
    assert (spilled == rows).all()
    assert joined(keyframes, join, files=3, max_bytes=max_bytes) == joined(keyframes, join) != []


@pytest.mark.parametrize(
    ("profile", "block"), [("paper", LARGEST_BLOCK), ("robust", FIRST_BLOCK), ("robust", 5 * FIRST_BLOCK)]
)
def test_copies_are_found_across_the_blocks_of_a_crowded_bucket(profile, block):
    """All keyframes share their first points, and so a bucket, but only the planted ones are alike."""
    random = np.random.default_rng(0)

    def crowded():
        own = picture(random)
        return type(own)(**vars(own) | {"cells": (0, 1 << 20, 2 << 20, *(cell | 1 << 22 for cell in own.cells[3:]))})

    pictures = [crowded() for _ in range(block + 50)]
    planted = [0, block - 2, block - 1, block, block + 1, block + 2, block + 3, block + 49]
    for number in planted[1:]:
        pictures[number] = pictures[0]
    keyframes = [shown(own, number // 3, 1000 * (number % 3)) for number, own in enumerate(pictures)]
    join = join_of(profile, word_depth=12, min_dice=0.5)
    links = joined(keyframes, join)
    assert len(links) > 20
    assert_equals_brute_force(links, [keyframes[number] for number in planted], join)


@pytest.mark.parametrize("profile", ["paper", "robust"])
@pytest.mark.parametrize("damage", [0, 0.04])
def test_thinning_keeps_rows_in_proportion_and_every_airing_connected(profile, damage):
    random, most, airings = np.random.default_rng(0), 16, 2000
    advert, join = picture(random), join_of(profile, max_linked_airings=most)
    links = joined([shown(edited(advert, random, damage), serial) for serial in range(airings)], join)
    graph = networkx.Graph(pairs(links))
    assert len(graph) == airings and networkx.is_connected(graph)
    per_airing = np.bincount([later for _, (later, _) in pairs(links)])
    if damage:
        _, second, _, last = per_airing.reshape(4, -1).mean(axis=1)
        assert last < min(1.3 * second, most)  # unthinned, the last quarter would have 2.3 times the second's
    else:
        assert per_airing.tolist() == [*range(most + 1), *[REPRESENTATIVES] * (airings - most - 1)]
        assert all(thinned == (later > most) for _, (later, _), _, thinned in links)


@pytest.mark.parametrize(("profile", "block"), [("paper", LARGEST_BLOCK), ("robust", FIRST_BLOCK)])
def test_an_airing_is_compared_with_one_block_of_the_earlier_ones(profile, block):
    advert, join = (
        picture(np.random.default_rng(0), 4 if profile == "paper" else 20),
        join_of(profile, max_linked_airings=4),
    )
    keyframes = [shown(advert, serial) for serial in range(3 * block)]
    rows = postings(keyframes, join)
    assert 0 < join_buckets(rows, all_new(keyframes), join)[1] < len(rows) * block
