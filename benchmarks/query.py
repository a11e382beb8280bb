"""`glocal query` and `glocal monitor` on real video: their accuracy beside mining's, and their time.

    python -m benchmarks.query YARDSTICK SCORER [--mined LINKS.csv] [--profile NAME] [--part NAME]...

YARDSTICK holds truth.csv and an archive of original-* and reuse-* videos. SCORER is the program that, given the truth
and links, prints their figures as JSON. Only the originals are mined and indexed, and only pairs of an original and a
reuse are scored, for mining too.

  accuracy  query the reuse-* videos; and mine the whole archive, unless --mined gives the links of such a run
  latency   the whole process that answers a 10 s clip, by the clock
  monitor   monitor the reuse-* videos as the chunks of one channel: its accuracy, and its CPU time
"""

import csv
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

import click
import numpy as np

from benchmarks.usage import GLOCAL, measure
from glocal.settings import PROFILES

COLUMNS = ["a_path", "a_start", "a_end", "b_path", "b_start", "b_end", "kind"]
PARTS = ("accuracy", "latency", "monitor")
CLIP_S = 10
LATENCY_RUNS = 5


def run(*words):
    return subprocess.run(list(map(str, words)), check=True, stdout=subprocess.PIPE, text=True).stdout


def read_rows(path):
    with path.open(newline="") as file:
        return list(map(json.loads, file) if path.suffix == ".jsonl" else csv.DictReader(file))


def is_original(path):
    return Path(path).name.startswith("original-")


def write_across(rows, path):
    """Keep the rows that pair an original with a reuse."""
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(row for row in rows if is_original(row["a_path"]) != is_original(row["b_path"]))
    return path


def by_chunk(detections):
    """A detection that runs on into the next chunk is scored by its part in the one that holds most of it."""
    for row in detections:
        if row["b_last_path"] != row["b_path"] and 2 * row["b_last_end"] > row["b_end"] - row["b_start"]:
            shift_s = row["b_last_end"] - row["b_end"]
            row |= {"b_path": row["b_last_path"], "b_start": row["b_start"] + shift_s, "b_end": row["b_last_end"]}
        yield row


@click.command(help=__doc__)
@click.argument("yardstick", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("scorer", type=click.Path(exists=True, resolve_path=True))
@click.option("--mined", type=click.Path(exists=True, path_type=Path))
@click.option("--profile", type=click.Choice(list(PROFILES)), default="robust")
@click.option("--part", "parts", type=click.Choice(PARTS), multiple=True, default=PARTS)
def main(yardstick, scorer, mined, profile, parts):
    with tempfile.TemporaryDirectory() as folder:
        scratch, result = Path(folder), {"profile": profile}
        for kind in ("original", "reuse"):
            (scratch / kind).mkdir()
            for video in (yardstick / "archive").glob(f"{kind}-*"):
                (scratch / kind / video.name).symlink_to(video)
        store, reuses, truth = scratch / "store", scratch / "reuse", read_rows(yardstick / "truth.csv")
        run(*GLOCAL, "mine", scratch / "original", "--store", store, "--profile", profile)
        run(*GLOCAL, "index", store)

        def scored(rows):
            files = write_across(truth, scratch / "truth.csv"), write_across(rows, scratch / "links.csv")
            figures = json.loads(run(scorer, *files, "--json"))
            return figures | {
                "recall": {group: share for group, share in figures["recall"].items() if "/" not in group}
            }

        if "accuracy" in parts:
            run(*GLOCAL, "query", store, reuses, "--to", scratch / "query.csv")
            if mined is None:
                mined = scratch / "mined.csv"
                run(*GLOCAL, "mine", yardstick / "archive", "--store", scratch / "whole", "--profile", profile)
                run(*GLOCAL, "export", scratch / "whole", "links", "--to", mined)
            result |= {"query": scored(read_rows(scratch / "query.csv")), "mining": scored(read_rows(mined))}
        if "latency" in parts:
            copy, clip = next(row for row in truth if row["kind"] == "classic/plain"), scratch / "clip.mp4"
            cut = ("-ss", copy["b_start"], "-i", reuses / copy["b_path"], "-t", CLIP_S)
            run("ffmpeg", "-v", "error", "-nostdin", *cut, clip)
            assert copy["a_path"] in run(*GLOCAL, "query", store, clip)
            runs = [measure([*GLOCAL, "query", store, clip]) for _ in range(LATENCY_RUNS)]
            result["clip_s"] = round(statistics.median(usage.wall_s for usage in runs), 2)
            result["clip_cpu_s"] = round(statistics.median(usage.cpu_s for usage in runs), 2)
        if "monitor" in parts:
            usage = measure([*GLOCAL, "monitor", store, reuses, "--once", "--to", scratch / "aired.jsonl"])
            with np.load(scratch / "aired.jsonl.state") as state:
                seconds = int(state["frames_ms"][-1]) / 1000
            result["monitor"] = scored(by_chunk(read_rows(scratch / "aired.jsonl")))
            result["monitor"] |= {"channels_per_core": round(seconds / usage.cpu_s, 1), "peak_mb": round(usage.peak_mb)}
    print(json.dumps(result))


if __name__ == "__main__":
    main()
