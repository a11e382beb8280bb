import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glocal.archive.listing import list_archive
from glocal.errors import UsageError
from glocal.paths import escape, locate, open_file, unescape
from glocal.store.manifest import MANIFEST, Manifest

ODD_NAMES = [
    *(b"CLIP.MP4", b"no suffix", b"a, b: [c] (d) 100%25.mp4", b"_first.mp4", b"-dash.mp4", b".dot.mp4", b"what?#*.ts"),
    *("нов/ニュース/أخبار.mkv".encode(), b"caf\xe9/\xff\xfe.mp4", b"line\nbreak.mp4", b"back\\xe9slash.mp4"),
]


def make(folder, *names):
    for name in names:
        path = folder / os.fsdecode(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(os.fsencode(name))


def paths(listing):
    return [entry.path for entry in listing.entries]


@settings(deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([b"\\", b"x", b"5c", b"e9", b"\xe9", b"\xc3\xa9", b"\n"]) | st.binary()).map(b"".join))
def test_any_name_is_escaped_reversibly_as_utf8(name):
    assert os.fsencode(unescape(escape(name).encode().decode())) == name


def test_ordinary_names_are_their_own_escape():
    assert [escape(name) for name in ("100% é.mp4", "a\\b", b"caf\xe9")] == ["100% é.mp4", "a\\b", "caf\\xe9"]


def test_every_name_is_listed_and_can_be_opened(tmp_path):
    root = tmp_path / os.fsdecode(b"r\xf6\xf6t")
    make(root, *ODD_NAMES)
    listing = list_archive(str(root))
    assert paths(listing) == sorted(map(escape, ODD_NAMES))
    for entry in listing.entries:
        with open_file(locate(listing.root, entry.path)) as file:
            content = file.read()
        assert (escape(content), len(content)) == (entry.path, entry.size)


def test_links_are_followed_once_and_loops_end(tmp_path):
    make(tmp_path, "archive/z/real.mp4", "elsewhere/other.mp4", "beside.mp4")
    links = {"a": "z", "alias.mp4": "z/real.mp4", "z/loop": "..", "up": "..", "more": "../elsewhere"}
    for name, target in (links | {"self": "self", "dangling.mp4": "nothing"}).items():
        (tmp_path / "archive" / name).symlink_to(target)
    os.mkfifo(tmp_path / "archive/pipe.mp4")
    listing = list_archive(str(tmp_path / "archive"))
    assert paths(listing) == ["more/other.mp4", "z/real.mp4"]
    assert set(listing.unreadable) == {"self", "dangling.mp4", "pipe.mp4"}


def test_stores_and_hidden_folders_are_left_out(tmp_path):
    make(tmp_path, "a.mp4", ".Trash/b.mp4", "@eaDir/c.jpg", "new/lock", "old/footage/x.parquet", f"app/{MANIFEST}")
    (tmp_path / "old" / MANIFEST).write_bytes(Manifest().encode())
    assert paths(list_archive(str(tmp_path), store=str(tmp_path / "new"))) == ["a.mp4", f"app/{MANIFEST}"]
    with pytest.raises(UsageError, match="is a store"):
        list_archive(str(tmp_path / "old"))


def test_one_file_is_an_archive(tmp_path):
    make(tmp_path, "a.mp4", "b.mp4")
    listing = list_archive(str(tmp_path / "a.mp4"))
    assert (listing.root, paths(listing)) == (str(tmp_path), ["a.mp4"])


@pytest.mark.parametrize(
    ("archive", "cause"),
    [("absent", "No such file"), ("ftp://127.0.0.1/a", "not ftp://"), ("s3://key:word@bucket/a", "no credentials")],
)
def test_a_wrong_archive_is_refused(archive, cause):
    with pytest.raises(UsageError, match=cause):
        list_archive(archive)


def test_an_object_key_is_literal():
    assert locate("s3://bucket/tv?region=x", "what? 100%.mp4") == "s3://bucket?region=x/tv/what? 100%.mp4"


def test_listing_imports_nothing_heavy(tmp_path):
    code = f"import sys, glocal.archive.listing as m; m.list_archive({str(tmp_path)!r}); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"av", "cv2", "numba", "pandas", "pyspark"} & set(modules)
