"""The exports of the graph's tables."""

from collections.abc import Callable, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from glocal.export.links import MAX_SORTED_BYTES
from glocal.export.stretches import Column, Stretches, rounded, seconds
from glocal.graph.annotations import store_annotations
from glocal.graph.current import CurrentGraph
from glocal.graph.duplicates import is_safe_to_delete
from glocal.store.reader import Store

Columns = dict[str, Column]
Pieces = Iterator[pa.Table]

STRETCH = ("video_id", "start_ms", "end_ms")


def families(store: Store) -> Pieces:
    def present(rows: pa.Table, videos: Stretches) -> Columns:
        first = ("family", "kind", "airings", "videos", "length_ms", "total_ms", "shape", "thinned", "evidence")
        return {
            **_plain(rows, first),
            "channels": pc.binary_join(rows["channels"], "; "),
            **_plain(rows, ("first_aired_at", "last_aired_at", "days")),
            **_stretch(rows, videos, {}),
            **_plain(rows, [name for name in rows.column_names if name.endswith("_share")]),
        }

    return _pieces(store, "families", present, ["family"])


def sequences(store: Store) -> Pieces:
    others = ("family", "kind", "sequence", "parent", "first")
    return _pieces(store, "sequences", lambda rows, videos: _stretch(rows, videos, _plain(rows, others)))


def edges(store: Store) -> Pieces:
    def present(rows: pa.Table, videos: Stretches) -> Columns:
        columns = _plain(rows, ("family", "a_sequence", "b_sequence", "implied", "score"))
        for side in "ab":
            ids, start_ms, end_ms = (rows[f"{side}_{name}"] for name in ("id", "start_ms", "end_ms"))
            columns |= videos.places(ids, start_ms, end_ms, prefix=f"link_{side}_")
        return columns

    return _pieces(store, "edges", present, ["family", "a_sequence", "b_sequence"])


def containment(store: Store) -> Pieces:
    others = ("inner_family", "outer_family", "nested", "inner_sequence", "outer_sequence")
    return _pieces(store, "containment", lambda rows, videos: _stretch(rows, videos, _plain(rows, others)))


def airings(store: Store) -> Pieces:
    return _pieces(store, "airings", lambda rows, _: _plain(rows, rows.column_names), ["family", "day", "channel"])


def segments(store: Store) -> Pieces:
    return _pieces(store, "segments", lambda rows, videos: _stretch(rows, videos, _plain(rows, ("kind", "adverts"))))


def originality(store: Store) -> Pieces:
    def present(rows: pa.Table, videos: Stretches) -> Columns:
        ids = rows["video_id"]
        return {
            "path": videos.column("path", ids),
            "duration": seconds(videos.column("duration_ms", ids)),
            **_plain(rows, rows.column_names[1:]),
            **{name: videos.column(name, ids) for name in ("channel", "aired_at")},
        }

    return _pieces(store, "originality", present, ["path"])


def merges(store: Store) -> Pieces:
    return _pieces(store, "merges", lambda rows, _: _plain(rows, rows.column_names), ["merged_at", "family"])


def duplicates(store: Store) -> Pieces:
    def present(rows: pa.Table, videos: Stretches) -> Columns:
        sides = {"": rows["video_id"], "best_": rows["best_id"]}
        paths: list[pa.Array] = [videos.column("path", ids) for ids in sides.values()]
        pairs = zip(*(column.to_pylist() for column in (rows["relation"], *paths)), strict=True)
        safe = [is_safe_to_delete(store.root, *pair) for pair in pairs]
        columns = {"path": paths[0], "best_path": paths[1], "relation": rows["relation"]}
        columns |= {"safe_to_delete": pa.array(safe, pa.bool_()), **_plain(rows, ("contained", "bytes"))}
        for prefix, ids in sides.items():
            columns[f"{prefix}duration"] = seconds(videos.column("duration_ms", ids))
            columns |= {prefix + name: videos.column(name, ids) for name in ("width", "height", "codec")}
            tracks = videos.column("tracks", ids)
            columns |= {f"{prefix}{kind}_tracks": _tracks(tracks, kind) for kind in ("audio", "subtitle")}
        return columns

    return _pieces(store, "duplicates", present, ["best_path", "path"])


def annotations(store: Store) -> Pieces:
    yield present_annotations(store, store_annotations(store))


def present_annotations(store: Store, rows: pa.Table) -> pa.Table:
    videos = Stretches(store.videos)
    source = videos.places(rows["from_id"], rows["from_start_ms"], rows["from_end_ms"], prefix="from_")
    middle = {"label": rows["label"], **source, **_plain(rows, ("share", "hops", "origin"))}
    return pa.table(_stretch(rows, videos, middle)).sort_by(_rising(["path", "start", "end", "label"]))


def _pieces(
    store: Store,
    table: str,
    present: Callable[[pa.Table, Stretches], Columns],
    order: Sequence[str] = ("path", "start", "end"),
) -> Pieces:
    graph, videos = CurrentGraph(store), Stretches(store.videos)
    if sum(store.files.sizes(store.table_files(table))) <= MAX_SORTED_BYTES:
        yield pa.table(present(graph.read(table), videos)).sort_by(_rising(order))
    else:
        yield from (pa.table(present(rows, videos)) for rows in graph.batches(table))


def _rising(names: Sequence[str]) -> list[tuple[str, str]]:
    return [(name, "ascending") for name in names]


def _plain(rows: pa.Table, names: Sequence[str]) -> Columns:
    """The columns as they are, but with seconds for milliseconds."""
    return {name.removesuffix("_ms"): (seconds if name.endswith("_ms") else rounded)(rows[name]) for name in names}


def _stretch(rows: pa.Table, videos: Stretches, middle: Columns) -> Columns:
    stretch = [rows[name] for name in STRETCH]
    return {**videos.places(*stretch), **middle, **videos.source_times(*stretch)}


def _tracks(tracks: Column, kind: str) -> Column:
    """Such as "aac eng; ac3 fra"."""
    described = (
        [
            f"{track['codec'] or 'unknown'} {track['language'] or ''}".strip()
            for track in row or ()
            if track["kind"] == kind
        ]
        for row in tracks.to_pylist()
    )
    return pa.array(["; ".join(names) for names in described], pa.string())
