"""Times extraction and the whole of `glocal mine` against decoding alone. It needs FFmpeg with libx264.

    python -m benchmarks.extract ARCHIVE [--part NAME]... [--hd-minutes N] [--long-hours N]

The floor is `ffmpeg -threads 1 -f null` on the same files in the same run. Times are the CPU seconds of all processes,
start-up included. Kernels are compiled and jars fetched beforehand, as they are on any run but a machine's first.

  tasks  the extraction tasks on ARCHIVE, one after another, with no JVM; and the bytes that they store
  stage  `glocal extract` on ARCHIVE: the same tasks on Spark
  mine   `glocal mine` on ARCHIVE
  hd     the tasks on the start of ARCHIVE's videos, encoded again as 1080p H.264
  large  the memory of a task on 4K and 8K video
  long   one long recording and an advert that it airs twice, mined split and unsplit
  demo   `glocal mine` on the demo archive
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import asdict
from functools import cache
from pathlib import Path

import click
import pyarrow.parquet as pq

from benchmarks.usage import GLOCAL, measure
from glocal.demo.archive import CATALOGUE, make_archive
from glocal.demo.footage import footage, write_video
from glocal.store.reader import Store

FFMPEG = ["ffmpeg", "-v", "error", "-nostdin", "-y"]
HD_PIECE_S = 30
FILLER_S, ADVERT_S = 89, 20  # after ten fillers, the advert lies across the first boundary between chunks
LONG_SIZE = (160, 90)

RUN_TASKS = """
import json, sys
from glocal.extraction.plan import Job, plan_tasks
from glocal.extraction.task import Context, decoder, run_task
from glocal.features.model import load_model
from glocal.settings.method import ExtractSettings
from glocal.store.files import StoreFiles
from glocal.archive.listing import list_archive

listing, settings = list_archive(sys.argv[1]), ExtractSettings()
context = Context(listing.root, StoreFiles.at(sys.argv[2]), settings, load_model(settings), chunk_s=1e6)
tasks = plan_tasks([Job(entry.path, entry.size, serial) for serial, entry in enumerate(listing.entries)], 2)
results = [result for task in tasks for result in run_task(task, context).results]
decoder.stop()
assert all(result.is_read for result in results), [result for result in results if not result.is_read]
context.files.write_bytes("video/ms.json", json.dumps(sum(r.columns["duration_ms"] for r in results)).encode())
"""


def videos_in(archive):
    return sorted(path for path in archive.rglob("*") if path.is_file())


@cache
def floor_s(archive):
    decode = [*FFMPEG, "-threads", "1", "-i"]
    return sum(measure([*decode, path, "-an", "-f", "null", "-"]).cpu_s for path in videos_in(archive))


def against_floor(archive, usage):
    return asdict(usage) | {"floor_s": floor_s(archive), "times_floor": usage.cpu_s / floor_s(archive)}


def run_tasks(archive, store):
    return measure([sys.executable, "-c", RUN_TASKS, archive, store])


def stored_mb_per_hour(store, hours):
    """By table and column; `other` is Parquet's own metadata and every file that is not a table."""
    sizes = Counter()
    for path in store.glob("*/*.parquet"):
        metadata = pq.read_metadata(path)
        for group in map(metadata.row_group, range(metadata.num_row_groups)):
            for column in map(group.column, range(group.num_columns)):
                name = column.path_in_schema.split(".")[0] if path.parent.name in ("footage", "signatures") else "all"
                sizes[f"{path.parent.name}.{name}"] += column.total_compressed_size
    total = sum(path.stat().st_size for path in store.rglob("*") if path.is_file())
    sizes["other"] = total - sizes.total()
    return {name: size / 1e6 / hours for name, size in [("total", total), *sizes.most_common()]}


def tasks(archive, work, **_):
    result = against_floor(archive, run_tasks(archive, work / "store"))
    hours = json.loads((work / "store/video/ms.json").read_text()) / 3.6e6
    return result | {"hours": hours, "stored_mb_per_hour": stored_mb_per_hour(work / "store", hours)}


def stage(archive, work, **_):
    return against_floor(archive, measure([*GLOCAL, "extract", archive, "--store", work / "store"]))


def mine(archive, work, **_):
    usage = measure([*GLOCAL, "mine", archive, "--store", work / "store"])
    hours = sum(filter(None, Store.open(work / "store").videos["duration_ms"].to_pylist())) / 3.6e6
    sizes = stored_mb_per_hour(work / "store", hours)
    return against_floor(archive, usage) | {"busy_cores": usage.cpu_s / usage.wall_s, "stored_mb_per_hour": sizes}


def enlarge(source, target, seconds, size, preset):
    target.parent.mkdir(exist_ok=True)
    coding = ["-vf", f"scale={size},setsar=1", "-an", "-c:v", "libx264", "-preset", preset, "-crf", "20"]
    subprocess.run([*FFMPEG, "-i", source, "-t", str(seconds), *coding, target], check=True)


def hd(archive, work, hd_minutes, **_):
    for number, source in enumerate(videos_in(archive)[: max(1, round(hd_minutes * 60 / HD_PIECE_S))]):
        enlarge(source, work / "hd" / f"{number}.mp4", HD_PIECE_S, "1920:1080", "veryfast")
    return against_floor(work / "hd", run_tasks(work / "hd", work / "store"))


def large(archive, work, **_):
    peaks = {}
    for name, size in (("4k", "3840:2160"), ("8k", "7680:4320")):
        enlarge(videos_in(archive)[0], work / name / "a.mp4", 3, size, "superfast")
        peaks[f"{name}_peak_task_mb"] = run_tasks(work / name, work / f"{name}-store").peak_task_mb
    return peaks


def long(work, long_hours, **_):
    (work / "archive").mkdir()
    write_video(work / "filler.ts", footage(1, FILLER_S, LONG_SIZE))
    write_video(work / "archive/advert.ts", footage(2, ADVERT_S, LONG_SIZE))
    filler, advert = (work / "filler.ts").read_bytes(), (work / "archive/advert.ts").read_bytes()
    with open(work / "archive/log.ts", "wb") as log:  # its clock jumps at every join
        log.writelines([filler] * 10 + [advert] + [filler] * (round(long_hours * 3600 / FILLER_S) - 10) + [advert])
    result, links = {"hours": long_hours}, {}
    for name, settings in (("split", ""), ("unsplit", "[run]\nchunk_s = 1e6\n")):
        (work / "settings.toml").write_text(settings)
        usage = measure([*GLOCAL, "mine", work / "archive", "--store", work / name, "--config", work / "settings.toml"])
        store = Store.open(work / name)
        links[name] = sorted(map(str, store.read("links").to_pylist()))
        chunks = max(map(len, store.videos["parts"].to_pylist()))
        result[name] = asdict(usage) | {"chunks": chunks, "links": len(links[name])}
    return result | {"same_links": links["split"] == links["unsplit"]}


def demo(work, **_):
    make_archive(work / "archive")
    return asdict(measure([*GLOCAL, "mine", work / "archive" / CATALOGUE, "--store", work / "store"]))


PARTS = {part.__name__: part for part in (tasks, stage, mine, hd, large, long, demo)}


def rounded(value):
    if isinstance(value, dict):
        return {name: rounded(inner) for name, inner in value.items()}
    return round(value, 3) if isinstance(value, float) else value


@click.command(help="\b\n" + __doc__.replace("\n\n", "\n\n\b\n"))
@click.argument("archive", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.option("--part", "parts", multiple=True, type=click.Choice(list(PARTS)), default=list(PARTS))
@click.option("--hd-minutes", default=5.0)
@click.option("--long-hours", default=2.0)
def main(archive, parts, **sizes):
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        warm = Path(folder, "warm")
        warm.mkdir()
        for name in ("a.mp4", "b.mp4"):
            write_video(warm / name, footage(1, 6))
        if {"stage", "mine", "long", "demo"} & set(parts):
            measure([*GLOCAL, "mine", warm, "--store", Path(folder, "warm-store")])
        else:
            run_tasks(warm, Path(folder, "warm-store"))
    for part in parts:
        with tempfile.TemporaryDirectory() as folder:
            results[part] = rounded(PARTS[part](archive=archive, work=Path(folder), **sizes))
        click.echo(f"{part}: {results[part]}", err=True)
    click.echo(json.dumps(results))


if __name__ == "__main__":
    main()
