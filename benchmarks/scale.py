"""Link, assemble and graph a synthetic store of any size, with the product's own stages on local[2].

    scale.py --hours N [--profile robust|paper] [--add SHARE] [--folder DIR]

Signatures are stored. Descriptors and thumbnails are made when the verifier asks; `seconds` includes that, and
`on_demand_s` says how much of it that was. With --add, that share of new hours is then added, as on a later night.
"""

import argparse
import json
import logging
import os
import shutil
import sys
import tempfile
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

ROOT = str(Path(__file__).resolve().parents[1])
sys.path.insert(0, ROOT)
os.environ["PYTHONPATH"] = ROOT  # for Spark's workers

import numpy as np  # noqa: E402
import psutil  # noqa: E402

from benchmarks.synthetic import likeness  # noqa: E402
from benchmarks.synthetic.schedule import FILM, schedule, score  # noqa: E402
from benchmarks.synthetic.store import open_footage, spent_s, video_row, write_hours  # noqa: E402
from glocal.mining.resume import resume  # noqa: E402
from glocal.progress import Progress  # noqa: E402
from glocal.spark import steps  # noqa: E402
from glocal.spark.assemble import assemble  # noqa: E402
from glocal.spark.session import spark_session  # noqa: E402
from glocal.store.writer import open_writer  # noqa: E402

CORES = 2
HOURS_PER_FILE = 20


class Peaks(threading.Thread):
    """The most memory that this process and its descendants hold, and the most scratch disk."""

    def __init__(self, scratch):
        super().__init__(daemon=True)
        self.scratch, self.rss, self.disk = scratch, 0, 0
        self.start()

    def run(self):
        me = psutil.Process()
        while True:
            with suppress(psutil.Error, OSError):
                self.rss = max(self.rss, sum(p.memory_info().rss for p in [me, *me.children(recursive=True)]))
                self.disk = max(self.disk, sum(file.stat().st_size for file in self.scratch.rglob("*")))
            time.sleep(2)


class Compared(logging.Handler):
    pairs = 0

    def emit(self, record):
        self.pairs += record.args["pairs"]


def add_videos(spark, work, folder, videos):
    """Stand in for extraction."""
    chunks = [videos[first : first + HOURS_PER_FILE] for first in range(0, len(videos), HOURS_PER_FILE)]
    write = partial(write_hours, folder, work.settings.profile, work.files)
    for name, keyframes in spark.sparkContext.parallelize(chunks, 4 * CORES).map(write).collect():
        work.table("signatures").append(name)
        for video, count in keyframes.items():
            work.rows[video] = video_row(video, count)
            assert (work.new_id(), work.new_serial()) == (video, video)
    work.save()


def run_stages(spark, work):
    seconds = {}
    for name, step in steps.STEPS.items():
        started = time.perf_counter()
        step(spark, work, Progress())
        seconds[name] = round(time.perf_counter() - started, 1)
        print(name, seconds[name], "s", flush=True)
    return seconds


def benchmark(hours, profile, added, folder):
    settings = likeness.settings_of(profile)
    print(f"{'':64}{'real':>10}{'synthetic':>10}")
    for name, real, synthetic in likeness.compare(settings):
        print(f"{name:64}{real:10.3g}{synthetic:10.3g}", flush=True)
    pieces = schedule(hours + added)
    np.save(folder / "pieces.npy", pieces)
    pieces = pieces[pieces[:, 0] < hours]
    steps.assemble = partial(assemble, open_footage=partial(open_footage, folder, profile))
    compared = Compared()
    logging.getLogger("glocal.spark.link").addHandler(compared)
    logging.getLogger("glocal.spark.link").setLevel(logging.INFO)

    started, options = time.perf_counter(), {"spark.local.dir": str(folder / "scratch")}
    with (
        spark_session(settings.run, f"local[{CORES}]", options=options) as spark,
        open_writer(folder / "store", create=True) as writer,
    ):
        start_up_s, work = (
            time.perf_counter() - started,
            resume(writer, settings, "/synthetic", reextract=False, say=print),
        )
        add_videos(spark, work, folder, range(hours))
        peaks = Peaks(folder / "scratch")
        stage_s = run_stages(spark, work)
        seconds, spent, store = start_up_s + sum(stage_s.values()), spent_s(folder), work.store
        links, families = store.read("links"), store.read("families", ["airings"])
        recall, false_links = score(pieces, links)
        figures = {
            "hours": hours,
            "profile": profile,
            "keyframes": sum(row["keyframes"] for row in work.rows.values()),
            "seconds": round(seconds, 1),
            "stage_s": stage_s,
            "on_demand_s": round(spent["on_demand"] / CORES, 1),
            "chance_share": round(spent["chance"] / CORES / seconds, 3),
            "comparisons": compared.pairs,
            "keyframe_links": sum(work.files.open(name).metadata.num_rows for name in work.table("keyframe_links")),
            "links": len(links),
            "planted_recall": round(recall, 4),
            "false_links": false_links,
            "jingle_airings": int((pieces[:, FILM] == 0).sum()),
            "largest_family": max(families["airings"].to_pylist(), default=0),
            "peak_rss_gb": round(peaks.rss / 1e9, 2),
            "peak_disk_gb": round(peaks.disk / 1e9, 2),
        }
        if added:
            print(json.dumps(figures), flush=True)
            add_videos(spark, work, folder, range(hours, hours + added))
            figures["added_stage_s"] = run_stages(spark, work)
            figures["added_share"] = round(sum(figures["added_stage_s"].values()) / sum(stage_s.values()), 3)
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--hours", type=int, required=True)
    parser.add_argument("--profile", choices=["robust", "paper"], default="robust")
    parser.add_argument("--add", type=float, default=0.0)
    parser.add_argument("--folder", help="where the store and the scratch files go, and are removed afterwards")
    arguments = parser.parse_args()
    own = Path(tempfile.mkdtemp(prefix="glocal-scale-", dir=arguments.folder))
    try:
        print(json.dumps(benchmark(arguments.hours, arguments.profile, round(arguments.add * arguments.hours), own)))
    finally:
        shutil.rmtree(own, ignore_errors=True)
