"""The documents behind the page of one family and the page of one video."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glocal.explorer.lookup import Lookup, Row, column
from glocal.explorer.records import (
    airing_record,
    family_card,
    family_name,
    link_records,
    picture_url,
    pictured_video,
)
from glocal.explorer.results import Results, link_keys
from glocal.graph.duplicates import is_safe_to_delete

FILMSTRIP_PICTURES = 8
MAX_RELATIVES = 12


@dataclass(frozen=True)
class Limits:
    """How much of one family or video a document holds. The page says when there is more."""

    airings: int
    links: int


def family_graph(results: Results, family: Row, limits: Limits) -> Row:
    """A family's card, with a connected part of its airings and the links between those."""
    sequences, edges = results.sequences.rows(family["family"]), results.edges.rows(family["family"])
    by_id = Lookup(sequences, "sequence")
    ends = np.stack([by_id.first_places(column(edges, f"{side}_sequence")) for side in "ab"])
    start = int(by_id.places(family["sequence"])[0])
    chosen = _nearest(start, ends, len(sequences), limits.airings)

    ranks = np.full(len(sequences), len(sequences))
    ranks[chosen] = np.arange(len(chosen))
    later = ranks[ends].max(axis=0)
    inside = np.flatnonzero(later < len(chosen))
    inside = inside[np.lexsort((ranks[ends[:, inside]].min(axis=0), later[inside]))]
    # Each airing's first link comes before all the others, so that a limit never leaves an airing unconnected.
    is_first = np.diff(later[inside], prepend=-1) > 0
    kept = np.concatenate([inside[is_first], inside[~is_first]])[: limits.links]

    airings = sequences.take(chosen).to_pylist()
    pairs = [(airings[a], airings[b]) for a, b in ranks[ends[:, kept]].T]
    edges = edges.take(kept)
    links = results.links.table.take(results.links.by_key.first_places(link_keys(edges)))
    joins = edges.select(["a_sequence", "b_sequence", "implied"]).to_pylist()
    return {
        **family_card(results, family),
        "sequences": [airing_record(results, airing) for airing in airings],
        "links": [{**link, **join} for link, join in zip(link_records(results, links, pairs), joins, strict=True)],
        "link_count": ends.shape[1],
    }


def _nearest(start: int, ends: np.ndarray, nodes: int, limit: int) -> np.ndarray:
    """Up to `limit` nodes, breadth first from `start`."""
    chosen, seen = np.array([start]), np.arange(nodes) == start
    while len(chosen) < min(limit, nodes):
        reached = np.unique(ends[::-1][seen[ends] & ~seen[ends[::-1]]])
        reached = reached if len(reached) else np.flatnonzero(~seen)[:1]
        chosen, seen[reached] = np.concatenate([chosen, reached]), True
    return chosen[:limit]


def family_document(results: Results, family_id: int, limits: Limits) -> Row:
    family = results.family(family_id)
    family_id = family["family"]
    facts = ("evidence", "shape", "videos", "total_ms", "thinned", "channels", "first_aired_at", "last_aired_at")
    holders, contents = results.holders.rows(family_id), results.contents.rows(family_id)

    def relatives(rows: pa.Table, name: str, nested: bool) -> list[int]:
        counted = pc.value_counts(rows.filter(pc.equal(rows["nested"], nested))[name]).to_pylist()
        return [row["values"] for row in sorted(counted, key=lambda row: -row["counts"]) if row["values"] != family_id]

    def cards(families: list[int]) -> Row:
        shown = [family_card(results, results.family(other)) for other in families[:MAX_RELATIVES]]
        return {"total": len(families), "rows": shown}

    overlapping = relatives(holders, "outer_family", False) + relatives(contents, "inner_family", False)
    return {
        **family_graph(results, family, limits),
        **{name: family[name] for name in facts},
        "shares": {name.removesuffix("_share"): share for name, share in family.items() if name.endswith("_share")},
        "part_of": cards(relatives(holders, "outer_family", True)),
        "contains": cards(relatives(contents, "inner_family", True)),
        "overlaps": cards(list(dict.fromkeys(overlapping))),
        "days": tally(results.airings.rows(family_id), "day"),
        "by_channel": tally(results.airings.rows(family_id), "channel"),
    }


def tally(airings: pa.Table, by: str) -> list[Row]:
    """The airings of each known `channel` or `day`."""
    sums = airings.select([by, "airings"]).drop_null().group_by(by, use_threads=False).aggregate([("airings", "sum")])
    return sums.rename_columns({"airings_sum": "airings"}).sort_by(by).to_pylist()


def duplicate_record(results: Results, duplicate: Row) -> Row:
    copy, best = (pictured_video(results.video(duplicate[name])) for name in ("video_id", "best_id"))
    safe = is_safe_to_delete(results.store.root, duplicate["relation"], copy["path"], best["path"])
    facts = {name: duplicate[name] for name in ("relation", "contained", "bytes")}
    return {"copy": copy, "best": best, "safe_to_delete": safe, **facts}


def video_row(results: Results, video: Row) -> Row:
    return {**pictured_video(video), "originality": results.originality.row(video["id"])}


def video_document(results: Results, video_id: int, limits: Limits) -> Row:
    video = results.video(video_id)
    sequences = results.video_sequences.rows(video_id)
    links, stills = results.links.of_video(video_id), results.stills.of_video(video_id)
    duplicates = pa.concat_tables([results.duplicates.rows(video_id), results.lesser_copies.rows(video_id)])
    has_frames = video["serial"] is not None and not video["still"]
    moments = np.arange(0.5, FILMSTRIP_PICTURES) / FILMSTRIP_PICTURES * video["duration_ms"] if has_frames else []
    return {
        **video_row(results, video),
        "rate": video["rate_numerator"] / video["rate_denominator"] if video["rate_denominator"] else None,
        "start_timecode": video["start_timecode"],
        "catalogue": video["catalogue"] or [],
        "filmstrip": [{"picture": picture_url(video, int(time_ms))} for time_ms in moments],
        "segments": results.segments.rows(video_id).to_pylist(),
        "sequences": [
            {
                "start_ms": row["start_ms"],
                "end_ms": row["end_ms"],
                **family_name(results, results.family(row["family"])),
            }
            for row in _longest(sequences, "", limits.links).to_pylist()
        ],
        "sequence_count": len(sequences),
        "links": link_records(results, _longest(links, "a_", limits.links)),
        "link_count": len(links),
        "stills": link_records(results, stills.slice(0, limits.links)),
        "still_count": len(stills),
        "labels": [_label(results, row) for row in results.annotations.rows(video_id).to_pylist()],
        "duplicates": [duplicate_record(results, row) for row in duplicates.slice(0, limits.airings).to_pylist()],
        "duplicate_count": len(duplicates),
    }


def _longest(spans: pa.Table, side: str, limit: int) -> pa.Table:
    shortness = column(spans, f"{side}start_ms") - column(spans, f"{side}end_ms")
    return spans.take(np.argsort(shortness, kind="stable")[:limit])


def _label(results: Results, annotation: Row) -> Row:
    source = results.video(annotation["from_id"])
    return {**{name: annotation[name] for name in ("start_ms", "end_ms", "label")}, "source": source["path"]}
