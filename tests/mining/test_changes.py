"""What a run decides to do about an archive's changes. A file here is only its content, and nothing is decoded."""

import itertools
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glocal.archive.entries import Entry, Listing
from glocal.errors import GlocalError
from glocal.mining.changes import apply_listing, entries_to_fingerprint, with_extraction
from glocal.mining.resume import resume
from glocal.settings import Settings
from glocal.store.writer import open_writer


class Nights:
    def __init__(self, writer):
        self.work = resume(writer, Settings(), "/archive", reextract=False, say=print)
        self.dates, self.clock = {}, itertools.count()

    def run(self, contents, *, root="/archive", prune=False, excluded=(), unreadable=(), failing=()):
        """Returns the paths that were decoded."""
        work = self.work
        self.dates = {file: self.dates.get(file, next(self.clock)) for file in contents.items()}
        entries = [Entry(path, len(text), date) for (path, text), date in sorted(self.dates.items())]
        entries = {entry.path: entry for entry in entries if entry.path not in excluded}
        listing = Listing(root, list(entries.values()), dict.fromkeys(unreadable, "denied"), set(excluded))
        hashed = {entry.path: contents[entry.path] for entry in entries_to_fingerprint(work, listing)}
        apply_listing(work, listing, hashed, prune=prune)
        decoded = [work.rows[video]["path"] for video in work.backlog.to_extract]
        for video, path in zip(work.backlog.to_extract, decoded, strict=True):
            row = {"path": path, "size": entries[path].size, "modified_ns": entries[path].modified_ns}
            if path in failing:
                row |= {"serial": None, "state": "failed", "reason": "timed out", "retry": True}
            else:
                row |= {"serial": work.new_serial(), "state": "ok", "retry": False, "fingerprint": contents[path]}
            work.rows[video] = with_extraction(work.rows[video], row)
        work.write_videos()
        return decoded

    def column(self, name):
        return {row["path"]: row[name] for row in self.work.rows.values()}


@pytest.fixture
def nights(tmp_path):
    with open_writer(tmp_path, create=True) as writer:
        yield Nights(writer)


archives = st.dictionaries(st.sampled_from("abcde"), st.sampled_from(["x", "y", "z", "long"]), min_size=1)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(archives, st.booleans()), min_size=2, max_size=5))
def test_rows_follow_any_history_and_only_new_bytes_are_decoded(history):
    with tempfile.TemporaryDirectory() as folder, open_writer(folder, create=True) as writer:
        nights = Nights(writer)
        for contents, prune in history:
            held = list(nights.column("fingerprint").values())
            decoded = [contents[path] for path in nights.run(contents, prune=prune)]
            present = list(contents.values())
            assert all(decoded.count(text) == max(present.count(text) - held.count(text), 0) for text in present)
            states, fingerprints = nights.column("state"), nights.column("fingerprint")
            assert len(states) == len(nights.work.rows)
            assert {path: fingerprints[path] for path in states if states[path] == "ok"} == contents
            assert not prune or states.keys() == contents.keys()
            assert nights.run(contents) == []


def test_a_video_keeps_its_id_when_it_moves_swaps_or_changes(nights):
    nights.run({"a": "x", "b": "y", "c": "z"})
    ids = nights.column("id")
    assert nights.run({"a": "y", "b": "x", "c": "grown"}) == ["c"]
    assert nights.column("id") == {"a": ids["b"], "b": ids["a"], "c": ids["c"]}


def test_an_archive_can_move_but_not_be_mistaken_for_another(nights):
    nights.run({"a": "x"})
    assert nights.run({"a": "x"}, root="/moved") == []
    with pytest.raises(GlocalError, match="would replace"):
        nights.run({"a": "y"}, root="/another")
    assert nights.run({"a": "y"}, root="/another", prune=True) == ["a"]


def test_an_unmounted_archive_loses_nothing_even_with_prune(nights):
    nights.run({"a": "x"})
    with pytest.raises(GlocalError, match="not mounted"):
        nights.run({}, prune=True)
    nights.run({})
    assert nights.column("state") == {"a": "missing"}
    assert nights.run({"a": "x"}) == []
    assert nights.column("state") == {"a": "ok"}
    nights.run({})
    nights.run({}, prune=True)
    assert nights.work.rows == {}


def test_videos_in_a_folder_that_cannot_be_read_are_not_pruned(nights):
    nights.run({"a": "x", "locked/b": "y", "gone": "z"})
    nights.run({"a": "x"}, prune=True, unreadable=["locked"])
    assert nights.column("state") == {"a": "ok", "locked/b": "missing", "locked": "failed"}


def test_a_failure_that_may_pass_is_retried_and_costs_no_data(nights):
    nights.run({"a": "x", "b": "y"}, failing=["b"])
    serial = nights.column("serial")["a"]
    assert nights.run({"a": "grown", "b": "y"}, failing=["a"]) == ["a", "b"]
    assert (nights.column("serial")["a"], nights.column("state")) == (serial, {"a": "partial", "b": "ok"})
    assert nights.run({"a": "grown", "b": "y"}) == ["a"]


def test_a_filter_sets_videos_aside_without_losing_them(nights):
    contents = {"a": "x", "b": "y"}
    nights.run(contents)
    assert nights.run(contents, excluded=["a"], prune=True) == []
    assert nights.column("state") == {"b": "ok"}
    assert not nights.work.backlog.to_compact
    assert nights.run(contents) == []
    assert nights.column("state") == {"a": "ok", "b": "ok"}
