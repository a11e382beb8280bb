"""The catalogue, and through it the reader of users' CSV files."""

from datetime import datetime

import pytest

from glocal.archive.listing import list_archive
from glocal.errors import UsageError

CLEAN = """path,channel,aired_at,genre
news/é.mp4,North,2024-03-04 19:00,news
"b, c.mp4",South,2024-03-25 07:30,sport
d.mp4,,,film
"""
ENTRIES = [
    ("b, c.mp4", "South", datetime(2024, 3, 25, 7, 30), {"genre": "sport"}),
    ("d.mp4", None, None, {"genre": "film"}),
    ("news/é.mp4", "North", datetime(2024, 3, 4, 19), {"genre": "news"}),
]


@pytest.fixture
def listed(tmp_path):
    (tmp_path / "news").mkdir()
    for path, *_ in ENTRIES:
        (tmp_path / path).write_bytes(b"video")

    def listed(content, *where):
        (tmp_path / "list.CSV").write_bytes(content if isinstance(content, bytes) else content.encode())
        return list_archive(str(tmp_path / "list.CSV"), where=where)

    return listed


def described(listing):
    return [(entry.path, entry.channel, entry.aired_at, entry.catalogue) for entry in listing.entries]


def separated(separator):
    return CLEAN.replace(",", separator).replace(f'"b{separator} c.mp4"', "b, c.mp4")


def dated(first, second):
    return CLEAN.replace("2024-03-04 19:00", first).replace("2024-03-25 07:30", second)


SAME = {
    "clean": CLEAN,
    "excel": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "windows": separated(";").encode("cp1252"),
    "unicode text": separated("\t").encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title and empty rows": "sep=,\nVideo\nMarch, as aired\n\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "headings": CLEAN.replace("path,channel,aired_at", " File Name ,CHANNEL,Air date"),
    "spaces": CLEAN.replace(",North,", " , North , ").replace("film", "film,,"),
    "joined exports": CLEAN + CLEAN,
    "backslashes": CLEAN.replace("news/", ".\\news\\"),
    "decomposed accent": CLEAN.replace("é", "e\u0301"),
    "day first": dated("04/03/2024 19:00", "25/03/2024 07:30"),
    "month first": dated("3/4/24 7:00 PM", "3/25/24 7:30 AM"),
    "dots": dated("4.3.2024 19:00:00", "25.3.2024 7:30:00"),
    "month names": dated("4 March 2024 19:00", "25-Mar-24 07:30"),
    "zones": dated("2024-03-04T19:00:00+01:00", "2024-03-25T07:30:00Z"),
    "serial numbers": dated("45355.7916667", "45376.3125"),
    "two columns": dated("2024-03-04,19:00", "2024-03-24,31:30")
    .replace("aired_at", "date,time")
    .replace(",,,", ",,,,"),
}


@pytest.mark.parametrize("name", SAME)
def test_a_catalogue_as_people_save_it(listed, name):
    assert described(listed(SAME[name])) == ENTRIES


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (dated("04/03/2024", "05/03/2024"), "line 2: '04/03/2024' could have the day or the month first"),
        (dated("March 2024", ""), "line 2: 'March 2024' is not a date"),
        (CLEAN.replace('"', ""), "line 3: more cells than headings"),
        (CLEAN.replace('mp4",', "mp4,"), "line 3: a quote is never closed"),
        (CLEAN + "d.mp4,North,,\n", "line 5: d.mp4 is also on line 4"),
        (CLEAN + ",North,,\n", "line 5: there is no path"),
        (CLEAN + "http://127.0.0.1/a.mp4\n", "line 5: a path must name a file"),
        (CLEAN + "s3://bucket?endpoint_override=127.0.0.1/a.mp4\n", "line 5: a path must name a file"),
        (CLEAN.replace("path", "where"), "no column named path"),
        (CLEAN.replace("genre", "Channel"), "two columns named"),
        (b"PK\x03\x04", "is a workbook"),
        ("\n", "is empty"),
    ],
)
def test_a_doubtful_catalogue_is_refused_with_its_cause(listed, content, cause):
    with pytest.raises(UsageError, match=cause):
        listed(content)


def test_a_channel_has_one_spelling(listed):
    assert {entry.channel for entry in listed("path,channel\nd.mp4,North\nnews/é.mp4,NORTH\n").entries} == {"North"}


def test_paths_may_be_absolute_or_absent(listed, tmp_path):
    listing = listed(f"path\n{tmp_path}/d.mp4\n{__file__}\ngone.mp4\nnews\n")
    assert [entry.path for entry in listing.entries] == [__file__, "d.mp4"]
    assert set(listing.unreadable) == {"gone.mp4", "news"}


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        (["channel=north"], ["news/é.mp4"]),
        (["Channel = North, South"], ["b, c.mp4", "news/é.mp4"]),
        (["genre!=news"], ["b, c.mp4", "d.mp4"]),
        (["aired_at>=2024-03-01", "date<=2024-03-04"], ["news/é.mp4"]),
        (["aired_at>2024-03-04 18:00"], ["b, c.mp4", "news/é.mp4"]),
        (["aired_at=2024-03-25"], ["b, c.mp4"]),
        (["channel="], ["d.mp4"]),
    ],
)
def test_filters(listed, where, kept):
    listing = listed(CLEAN, *where)
    assert [entry.path for entry in listing.entries] == kept
    assert listing.excluded == {path for path, *_ in ENTRIES} - set(kept)


def test_numbers_are_compared_as_numbers(listed):
    assert [entry.path for entry in listed("path,episode\nd.mp4,10\nnews/é.mp4,2\n", "episode>9").entries] == ["d.mp4"]


@pytest.mark.parametrize(
    ("where", "cause"),
    [("news", "not a filter"), ("kind=news", "there are .*genre"), ("date>soon", "not a date"), ("genre=x", "no row")],
)
def test_a_wrong_filter_is_refused(listed, where, cause):
    with pytest.raises(UsageError, match=cause):
        listed(CLEAN, where)
