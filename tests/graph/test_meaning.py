"""Shapes, airings, segments, originality and duplicates."""

from datetime import date

import pytest

from tests.graph.archives import clique, graph_of, link, video


@pytest.mark.parametrize(
    ("pairs", "shape"),
    [
        ("12", "pair"),
        ("12 13 23", "clique"),
        ("12 13 14 15 23 24 25 34 35", "clique"),  # one link was missed
        ("12 13 14 15", "star"),
        ("12 23 34 45", "chain"),
        ("12 13 23 34 45", "mixed"),
    ],
)
def test_shapes(tmp_path, pairs, shape):
    links = [link(int(a), 50, int(b), 50, 20) for a, b in pairs.split()]
    assert graph_of(tmp_path, links)["families"]["shape"].to_pylist() == [shape]


@pytest.mark.parametrize(
    ("look", "kind"),
    [({}, "ident"), ({"speed": 1.05}, "ident"), ({"speed": 1.2}, "excerpt"), ({"mirrored": True}, "excerpt")],
)
def test_a_strong_edit_tells_an_excerpt_from_an_ident(tmp_path, look, kind):
    links = [link(1, 50, 2, 50, 4), link(1, 50, 3, 50, 4, **look), link(2, 50, 3, 50, 4, **look)]
    assert graph_of(tmp_path, links)["families"]["kind"].to_pylist() == [kind]


@pytest.mark.parametrize(("seconds", "kind"), [(5, "ident"), (20, "advert")])
def test_a_few_airings_must_be_whole_and_unedited(tmp_path, seconds, kind):
    def kinds(links):
        return {row["kind"] for row in graph_of(tmp_path, links)["families"].to_pylist() if row["airings"] > 2}

    def one_mirrored(airings):
        links = clique(seconds, *((number, 100) for number in range(airings)))
        return [{**row, "mirrored": row["a_id"] == 0} for row in links]

    whole = clique(seconds, *((number, 100) for number in range(5)))
    assert kinds(whole) == {kind}
    assert kinds(one_mirrored(5)) == {"excerpt"}
    assert kinds(one_mirrored(12)) == {kind}
    assert kinds([*whole, link(0, 100 + seconds - 2, 1, 100 + seconds - 2, 12)]) == {"excerpt"}  # the footage goes on


@pytest.mark.parametrize(("seconds", "kind"), [(20, "advert"), (17, "excerpt")])
def test_a_pair_in_two_compilations_is_no_advert_unless_its_length_is_sold(tmp_path, seconds, kind):
    links = [link(1, 100, 2, 100, seconds)]
    links += [link(host, start, host + start * 10, 100, 12) for host in (1, 2) for start in (88, 100 + seconds)]
    rows = graph_of(tmp_path, links)["families"].to_pylist()
    assert [row["kind"] for row in rows if row["length_ms"] == seconds * 1000] == [kind]


def test_airings_are_counted_by_channel_and_day(tmp_path):
    videos = [
        video(1, channel="North", aired_at="2024-03-01 23:55"),
        video(2, channel="South", aired_at="2024-03-01 12:00"),
        video(3),
    ]
    graph = graph_of(tmp_path, clique(20, (1, 100), (1, 400), (1, 500), (2, 100), (3, 100)), videos)
    assert [(row["channel"], row["day"], row["airings"], row["total_ms"]) for row in graph["airings"].to_pylist()] == [
        (None, None, 1, 20_000),
        ("North", date(2024, 3, 1), 1, 20_000),
        ("North", date(2024, 3, 2), 2, 40_000),
        ("South", date(2024, 3, 1), 1, 20_000),
    ]
    (family,) = graph["families"].to_pylist()
    assert (family["channels"], family["videos"], str(family["first_aired_at"])) == (
        ["North", "South"],
        3,
        "2024-03-01 12:01:40",
    )
    assert family["evidence"] == "5 airings of 20 s on 2 channels over 2 days: frequent, and the same each time"


def test_a_broadcast_is_cut_at_its_idents_and_breaks(tmp_path):
    links = clique(4, (1, 0.2), (1, 200), (1, 450), (2, 50), (3, 50))
    links += clique(20, (1, 204), (4, 90), (5, 90)) + clique(30, (1, 244), (6, 90), (7, 90))  # an unknown one between
    rows = [row for row in graph_of(tmp_path, links)["segments"].to_pylist() if row["video_id"] == 1]
    assert [(row["start_ms"] / 1000, row["end_ms"] / 1000, row["kind"], row["adverts"]) for row in rows] == [
        (0, 4.2, "ident", 0),
        (4.2, 200, "programme", 0),
        (200, 274, "break", 2),
        (274, 450, "programme", 0),
        (450, 454, "ident", 0),
        (454, 600, "programme", 0),
    ]


def test_footage_is_original_where_it_is_known_to_have_aired_first(tmp_path):
    videos = [video(1, aired_at="2024-03-02"), video(2, aired_at="2024-03-01"), video(3), video(4), video(5)]
    rows = graph_of(tmp_path, [link(1, 0, 2, 0, 300), link(3, 0, 4, 0, 150)], videos)["originality"]
    assert rows["original_share"].to_pylist() == [0.5, 1, 0.75, 0.75, 1]
    assert rows["repeated_ms"].to_pylist() == [300_000, 300_000, 150_000, 150_000, 0]


def test_a_compilation_is_a_hub(tmp_path):
    links = [link(source, 100, 9, 42 * source, 42) for source in range(4)]
    rows = graph_of(tmp_path, links, [video(9, 200)])["originality"].to_pylist()
    assert [row["video_id"] for row in rows if row["hub"]] == [9]


def duplicates(folder, links, videos):
    rows = graph_of(folder, links, videos)["duplicates"].to_pylist()
    return {row["video_id"]: (row["best_id"], row["relation"], row["contained"]) for row in rows}


def test_duplicates_name_the_best_copy(tmp_path):
    videos = [
        video(1, 100),
        video(2, 100, width=1920, height=1080),
        video(3, 100, fingerprint="print 1", path="1 (copy).mp4"),
        video(4, 40),
        video(5, 100),
    ]
    links = clique(100, (1, 0), (2, 0), (3, 0)) + [link(whole, 30, 4, 0, 40) for whole in (1, 2, 3)]
    links.append(link(1, 0, 5, 0, 90))  # it has ten seconds of its own
    assert duplicates(tmp_path, links, videos) == {
        1: (2, "same picture", False),
        3: (1, "identical", False),
        4: (2, "same picture", True),
    }


def test_an_inset_and_its_source_are_not_the_same_picture(tmp_path):
    corner = {"a_left": 0.5, "a_top": 0.0, "a_right": 1.0, "a_bottom": 0.5}
    for longer in (1, 2):
        videos = [video(number, 100 + 50 * (number == longer)) for number in (1, 2)]
        assert duplicates(tmp_path, [link(1, 0, 2, 0, 100, **corner)], videos) == {}


def test_the_best_copy_is_found_through_a_thinned_family(tmp_path):
    videos = [video(number, 30, size=1000 + (number == 40)) for number in range(50)]
    links = [link(early, 0, late, 0, 30) for early in range(3) for late in range(early + 1, 50)]
    assert duplicates(tmp_path, links, videos) == {n: (40, "same picture", False) for n in range(50) if n != 40}


def test_a_missing_file_is_never_the_copy_to_keep(tmp_path):
    videos = [video(1, 100, state="missing", width=1920), video(2, 100, fingerprint="print 1"), video(3, 50)]
    links = [link(1, 0, 2, 0, 100), link(1, 0, 3, 0, 50), link(2, 0, 3, 0, 50)]
    assert duplicates(tmp_path, links, videos) == {3: (2, "same picture", True)}


def test_files_without_a_fingerprint_are_not_identical(tmp_path):
    assert duplicates(tmp_path, [], [video(1, fingerprint=None), video(2, fingerprint=None)]) == {}
