"""Small archives given as links, and their graphs."""

from datetime import datetime

import pyarrow as pa

from benchmarks.local_graph import build_graph_locally
from glocal.graph.local import graph_in_memory
from glocal.graph.pipeline import plan_task
from glocal.settings import load_settings
from glocal.store.files import StoreFiles
from glocal.store.graph_schemas import LINK_KEY
from glocal.store.manifest import Snapshot
from glocal.store.schemas import LINKS, VIDEOS
from glocal.store.writer import open_writer


def video(id, seconds=600, **columns):
    row = {"id": id, "path": f"{id}.mp4", "state": "ok", "duration_ms": round(seconds * 1000), "size": 1000}
    row |= {"fingerprint": f"print {id}", "width": 640, "height": 360, "rate_numerator": 25, "rate_denominator": 1}
    if "aired_at" in columns:
        columns["aired_at"] = datetime.fromisoformat(columns["aired_at"])
    return {**row, **columns}


def link(a, a_start, b, b_start, seconds, speed=1, **columns):
    times = (a_start, a_start + seconds), (b_start, b_start + seconds / speed)
    a_ms, b_ms = ([round(time * 1000) for time in side] for side in times)
    return {**dict(zip(LINK_KEY, (a, *a_ms, b, *b_ms), strict=True)), "score": 0.9, "speed": speed, **columns}


def clique(seconds, *places):
    """Links between all the (video, start) places."""
    return [link(*a, *b, seconds) for number, a in enumerate(places) for b in places[number + 1 :]]


def inputs(folder, links, videos=None, profile="robust", previous=None):
    """The arguments of build_graph, but for the session. Videos that are not given are ten minutes long."""
    files = StoreFiles.at(folder)
    rows = {row[side]: video(row[side]) for row in links for side in ("a_id", "b_id")}
    rows |= {row["id"]: row for row in videos or ()}
    shares = [links[first::3] for first in range(3)]
    tables = {name: [files.write(name, table)] for name, table in (previous or {}).items()}
    tables["links"] = [files.write("links", pa.Table.from_pylist(share, LINKS)) for share in shares if share]
    return files, pa.Table.from_pylist(list(rows.values()), VIDEOS), tables, load_settings(profile)


def graph_of(folder, links, videos=None, **options):
    return graph_in_memory(plan_task(*inputs(folder, links, videos, **options)))


def families_of(graph):
    """By id, each family's airings as (video, start, end) in seconds."""
    found = {}
    for row in graph["sequences"].to_pylist():
        found.setdefault(row["family"], set()).add((row["video_id"], row["start_ms"] / 1000, row["end_ms"] / 1000))
    return found


def footage_of(graph):
    return sorted(sorted(airings) for airings in families_of(graph).values())


def publish(folder, links, videos=None, root="/archive"):
    """Make or update a store as a mining run would have."""
    with open_writer(folder, create=True) as writer:
        files, video_table, tables, settings = inputs(folder, links, videos)
        if writer.manifest.results:
            tables = {**writer.manifest.results.tables, **tables}
        tables |= build_graph_locally(files, video_table, tables, settings)
        tables["videos"] = [files.write("videos", video_table)]
        versions = {"extractor_version": 1, "thumbnail_coding_version": 1}
        writer.manifest.results = Snapshot(
            root=root, settings=settings, model="", model_digest="", tables=tables, **versions
        )
        writer.commit()
    return folder
