"""`glocal query` and `glocal monitor`."""

import atexit
import gc
import os
import signal
import threading
from collections.abc import Iterable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import click

from glocal.cli.options import master_option, store_argument
from glocal.errors import GlocalError

if TYPE_CHECKING:
    from glocal.search.query import Answer, ClipFile
    from glocal.store.reader import Store

OBJECTS_BETWEEN_COLLECTIONS = 200_000

say = partial(click.echo, err=True)
a_file = click.Path(dir_okay=False, allow_dash=True, path_type=Path)
stills_option = click.option(
    "--stills", is_flag=True, help="Also write pictures that two videos both hold on screen, such as colour bars."
)


def _start_quickly() -> None:
    """Most of a short query is loading libraries, and much of that is looking for garbage where there is none."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are tiny, and its idle threads spin
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


@click.command()
@store_argument
@click.argument("clips", metavar="CLIP...", nargs=-1, required=True)
@click.option("--to", type=a_file, help="Also write the matches as .csv, .jsonl or .parquet. With -, print only CSV.")
@stills_option
@click.option("--spark", is_flag=True, help="Share the clips out over Spark, as --master does.")
@master_option
def query(store: str, clips: tuple[str, ...], to: Path | None, stills: bool, spark: bool, master: str | None) -> None:
    """Find where clips come from. A CLIP is a video, a still image, or a folder of them."""
    _start_quickly()

    from glocal.export import check_target, write_pieces
    from glocal.store.reader import Store

    if to:
        check_target(to)
    opened = Store.open(store)

    from glocal.search.query import list_clips
    from glocal.search.results import answer_lines, match_table

    files, unopened = list_clips(clips, store)
    answers = []
    for answer in chain(unopened, _on_spark(opened, files, master) if spark or master else _here(opened, files)):
        answers.append(answer)
        if str(to) != "-" or not answer.is_read:
            click.echo("\n".join(answer_lines(answer)), err=not answer.is_read)
    if not any(answer.is_read for answer in answers):
        raise GlocalError("no clip could be read")
    if to:
        table = match_table(answers if stills else [answer.without_held_pictures() for answer in answers])
        write_pieces([table], to)
        if left_out := sum(len(answer.matches) for answer in answers) - len(table):
            say(f"Still pictures not written: {left_out:,}. --stills adds them.")


def _here(store: "Store", files: "list[ClipFile]") -> "Iterable[Answer]":
    from glocal.search.archive import Archive
    from glocal.search.query import answer_clips, read_clips

    return answer_clips(Archive(store, say), read_clips(files, store))


def _on_spark(store: "Store", files: "list[ClipFile]", master: str | None) -> "Iterable[Answer]":
    from glocal.spark.query import query_clips
    from glocal.spark.session import spark_session
    from glocal.spark.watch import watched

    with spark_session(store.settings.run, master, small=True, say=say) as spark:
        return watched(spark, "query", lambda: query_clips(spark, store, files))


@click.command()
@store_argument
@click.argument("source")
@click.option("--to", type=a_file, help="Append the detections to this file, as JSON Lines.  [default: print them]")
@click.option("--state", type=a_file, help="Where to keep the place reached in files.  [default: TO.state]")
@click.option("--once", is_flag=True, help="End at the end of the source, instead of waiting for more.")
@stills_option
def monitor(store: str, source: str, to: Path | None, state: Path | None, once: bool, stills: bool) -> None:
    """Report each airing of the archive's footage in SOURCE.

    SOURCE is a growing file, a folder that fills with recorded chunks, a stream's URL, or - for standard input.
    """
    _start_quickly()
    stop = threading.Event()
    earlier = {number: signal.signal(number, lambda *_: stop.set()) for number in (signal.SIGTERM, signal.SIGINT)}
    try:
        from glocal.search.monitor.run import monitor as run

        run(store, source, None if str(to) == "-" else to, state, once=once, stills=stills, stop=stop, say=say)
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
