"""The time of the graph stage on Spark, in a JVM that is already up, for the links of synthetic television.

    python -m benchmarks.graph [--links N] [--small-jvm]

One week's links are copied, each time among other videos, until there are enough.
"""

import json
import math
import tempfile
import time

import click
import psutil
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.local_graph import build_graph_locally
from benchmarks.television import make_week
from benchmarks.television_links import links_of, videos_of
from glocal.settings import load_settings
from glocal.spark.graph import build_graph
from glocal.spark.session import spark_session
from glocal.store.files import StoreFiles

SEED = 100


def shifted(rows: pa.Table, names: list[str], by: int) -> pa.Table:
    for name in names:
        rows = rows.set_column(rows.schema.get_field_index(name), name, pc.add(rows[name], pa.scalar(by, pa.int32())))
    return rows


def write_links(files: StoreFiles, count: int) -> tuple[pa.Table, list[str]]:
    week = make_week(SEED)
    videos, links = videos_of(week), links_of(week, SEED)
    copies = range(math.ceil(count / len(links)))
    shares = (shifted(links[: count - copy * len(links)], ["a_id", "b_id"], copy * len(videos)) for copy in copies)
    all_videos = pa.concat_tables(shifted(videos, ["id"], copy * len(videos)) for copy in copies)
    return all_videos, [files.write("links", share) for share in shares]


def cpu_s() -> float:
    """Of this process, the JVM and its workers, which all live until the session ends."""
    return sum(sum(process.cpu_times()[:2]) for process in [psutil.Process(), *psutil.Process().children(True)])


@click.command(help=__doc__)
@click.option("--links", "count", default=1_000_000)
@click.option("--small-jvm", is_flag=True, help="Tune the JVM as a run on a small archive does.")
def main(count: int, small_jvm: bool) -> None:
    figures: dict[str, float] = {"links": count}
    with tempfile.TemporaryDirectory() as folder, spark_session(master="local[2]", small=small_jvm) as spark:
        files = StoreFiles.at(folder)
        videos, names = write_links(files, count)
        # The earlier stages have started the workers and Spark SQL by the time that this one runs.
        spark.range(2, numPartitions=2).mapInArrow(lambda batches: batches, "id long").collect()
        for name, build in {"spark": lambda *given: build_graph(spark, *given), "no_jvm": build_graph_locally}.items():
            started, used = time.perf_counter(), cpu_s()
            tables = build(files, videos, {"links": names}, load_settings())
            figures[f"{name}_seconds"] = round(time.perf_counter() - started, 1)
            figures[f"{name}_cpu_s"] = round(cpu_s() - used, 1)
        for table in ("families", "sequences", "edges"):
            figures[table] = sum(files.open(name).metadata.num_rows for name in tables[table])
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
