"""Times every command, the Python API and spark-submit on archives of awkward shapes. It needs FFmpeg with libx264.

    python -m benchmarks.workloads FOLDER ARCHIVE... [--shape NAME]... [--through cli|api|submit]...

The archives are made in FOLDER from the videos of the ARCHIVEs, such as builds of the yardstick, and are kept for the
next run. Their footage repeats far more often than television's does. Times are by the clock, start-up included.

  clips    2,000 clips of five seconds
  long     one recording of six hours
  4k       four files of 4K, with 15 s each, two of which overlap
  copies   300 copies of one clip of eight seconds
  tenfold  ten ARCHIVEs side by side, taken in turn
"""

import csv
import json
import os
import shutil
import subprocess
import sys
from itertools import cycle, islice
from pathlib import Path

import click

from benchmarks.extract import FFMPEG, enlarge, rounded, videos_in
from benchmarks.usage import GLOCAL, measure
from glocal.mining.status import read_status
from glocal.spark.java import spark_home
from glocal.store.reader import Store

CLIPS, CLIP_S, LONG_S, COPIES = 2_000, 5, 6 * 3600, 300
SAMPLE_KEYFRAMES = 500
QUICK_H264 = ["-an", "-c:v", "libx264", "-preset", "ultrafast", "-crf", "27"]
SUBMIT, JOBS = spark_home() / "bin/spark-submit", Path(__file__).parents[1] / "jobs"
MINE = {
    "cli": [*GLOCAL, "mine"],
    "api": [sys.executable, "-c", "import glocal, sys; glocal.mine(sys.argv[1], sys.argv[3])"],
    "submit": [SUBMIT, JOBS / "mine.py"],
}


def ffmpeg(*arguments):
    return subprocess.run([*FFMPEG, *map(str, arguments)], check=True, stdout=subprocess.PIPE).stdout


def every_video(archives):
    return [video for archive in archives for video in videos_in(archive)]


def clips(archives, folder):
    cutting = ["-force_key_frames", f"expr:gte(t,n_forced*{CLIP_S})", "-f", "segment", "-segment_time", CLIP_S]
    for number, video in enumerate(cycle(every_video(archives))):
        ffmpeg("-i", video, *QUICK_H264, *cutting, "-reset_timestamps", 1, folder / f"{number:03}-%03d.mp4")
        if len(made := videos_in(folder)) >= CLIPS:
            break
    for path in made[CLIPS:]:
        path.unlink()


def long(archives, folder):
    """A transport stream whose clock starts over, and whose picture may change its size, with each piece."""
    pieces = cycle(video for video in every_video(archives) if video.suffix in (".mp4", ".mkv"))
    probe = ["ffprobe", "-v", "error", "-show_entries", "format=duration", "-of", "csv=p=0"]
    with open(folder / "recording.ts", "wb") as recording:
        left_s = LONG_S
        while left_s > 0:
            piece = next(pieces)
            recording.write(ffmpeg("-i", piece, "-t", left_s, "-an", "-c", "copy", "-f", "mpegts", "-"))
            left_s = round(left_s - float(subprocess.check_output([*probe, piece])))


def large(archives, folder):
    videos = every_video(archives)
    for number, video in enumerate([*videos[:3], videos[0]]):
        enlarge(video, folder / f"{number}.mp4", 15 - (number == 3), "3840:2160", "superfast")


def copies(archives, folder):
    ffmpeg("-i", every_video(archives)[0], "-t", 8, *QUICK_H264, folder / "000.mp4")
    for number in range(1, COPIES):
        shutil.copy(folder / "000.mp4", folder / f"{number:03}.mp4")


def tenfold(archives, folder):
    for number, archive in enumerate(islice(cycle(archives), 10)):
        shutil.copytree(archive, folder / str(number), copy_function=os.link)


SHAPES = {"clips": clips, "long": long, "4k": large, "copies": copies, "tenfold": tenfold}


def made(shape, archives, folder):
    archive = folder / shape
    if not archive.exists():
        unfinished = folder / f"{shape}.unfinished"
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        SHAPES[shape](archives, unfinished)
        unfinished.rename(archive)
    return archive


def seconds_to_first_page(store):
    script = (
        "import sys; from glocal.explorer.server import create_app; from glocal.store.reader import Store;"
        "assert create_app(Store.open(sys.argv[1])).test_client().get('/data/overview').status_code == 200"
    )
    return measure([sys.executable, "-c", script, store]).wall_s


def other_commands(shape, archive, store, clip, work):
    with open(work / "labels.csv", "w", newline="") as file:
        first = Store.open(store).videos["path"][0].as_py()
        csv.writer(file).writerows([("path", "start", "end", "label"), (first, 0, 4, "A label")])
    commands = {
        "mine again": ["mine", archive, "--store", store],
        "status": ["status", store],
        "plan": ["plan", store],
        "export links": ["export", store, "links", "--to", work / "links.csv"],
        "export graph": ["export", store, "sequences", "--to", work / "graph.gexf"],
        "annotate": ["annotate", store, work / "labels.csv"],
        "index": ["index", store],
        "query": ["query", store, clip],
        "monitor": ["monitor", store, clip, "--once"],
        "report": ["report", store, "--to", work / "report", "--pictures", 1_000],
    }
    if shape != "copies":  # which holds nothing unrelated to tune on, and too few points to fit
        sample = [archive, "--keyframes", SAMPLE_KEYFRAMES, "--to"]
        commands |= {
            "tune": ["tune", *sample, work / "tuning", "--within-video"],
            "fit": ["fit", *sample, work / "model"],
        }
    seconds = {name: measure([*GLOCAL, *arguments]).wall_s for name, arguments in commands.items()}
    seconds["submit index"] = measure([SUBMIT, JOBS / "index.py", store, "--rebuild"]).wall_s
    seconds["submit query"] = measure([SUBMIT, JOBS / "query.py", store, clip]).wall_s
    return seconds | {"serve": seconds_to_first_page(store)}


@click.command(help="\b\n" + __doc__.replace("\n\n", "\n\n\b\n"))
@click.argument("folder", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.argument("archives", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--shape", "shapes", multiple=True, type=click.Choice(list(SHAPES)), default=list(SHAPES))
@click.option("--through", "interfaces", multiple=True, type=click.Choice(list(MINE)), default=list(MINE))
def main(folder, archives, shapes, interfaces):
    os.environ["PYSPARK_PYTHON"] = sys.executable
    results = {}
    for shape in shapes:
        archive, work, figures = made(shape, archives, folder), folder / f"{shape}-work", {}
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir()
        for interface in interfaces:
            store = work / interface
            usage, status = measure([*MINE[interface], archive, "--store", store]), read_status(store)
            figures[interface] = {"wall_s": usage.wall_s, "cpu_s": usage.cpu_s, "peak_mb": usage.peak_mb}
            figures[interface] |= status.last_run.stage_seconds | {"links": status.links}
        ffmpeg("-i", every_video(archives)[0], "-t", 10, *QUICK_H264, work / "clip.mp4")
        figures |= {"hours": status.hours, "videos": status.videos, "families": status.families}
        results[shape] = rounded(figures | other_commands(shape, archive, store, work / "clip.mp4", work))
        click.echo(f"{shape}: {results[shape]}", err=True)
    click.echo(json.dumps(results))


if __name__ == "__main__":
    main()
