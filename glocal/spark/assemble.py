"""assemble: group keyframe links by video pair, and build the links between their stretches."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import SparkSession

from glocal.align.pairs import link_videos
from glocal.align.seeds import COLUMNS, group_seeds
from glocal.footage import Footage
from glocal.join.buckets import gather
from glocal.join.passes import serial_roles
from glocal.settings import Settings
from glocal.spark.exchange import TASKS_PER_CORE, Grouped, exchange
from glocal.store.files import StoreFiles
from glocal.store.footage import StoredFootage
from glocal.store.schemas import LINKS

GROUP_INPUT_BYTES = {"verify": 1 << 19, "chain": 4 << 20}  # of keyframe links: under a minute's work
VIDEO_COLUMNS = ["id", "serial", "path", "fingerprint", "duration_ms", "parts"]


def assemble(
    spark: SparkSession,
    files: StoreFiles,
    videos: pa.Table,
    keyframe_link_files: Sequence[str],
    new_serials: Collection[int],
    settings: Settings,
    open_footage: Callable[[StoreFiles, dict[str, Any]], Footage] = StoredFootage,
) -> dict[str, list[str]]:
    """The files of the links and the stills between the new videos and all earlier ones."""
    extracted = videos.select(VIDEO_COLUMNS).filter(pc.is_valid(videos["serial"])).sort_by("serial").combine_chunks()
    shared = spark.sparkContext.broadcast((serial_roles(videos, new_serials), extracted))
    by_size = sum(files.sizes(keyframe_link_files)) // GROUP_INPUT_BYTES[settings.assemble.method]
    groups = max(min(max(by_size, TASKS_PER_CORE * spark.sparkContext.defaultParallelism), len(new_serials)), 1)

    def seeds(name: str) -> Iterator[Grouped]:
        with files.open(name) as file:
            for batch in file.iter_batches(1 << 20, use_threads=False):
                yield group_seeds(batch, shared.value[0], groups)

    def links(blocks: Iterator[np.ndarray]) -> dict[str, list[str]]:
        rows = gather(blocks, COLUMNS).view(np.int32)
        found = link_videos(rows, shared.value[1], partial(open_footage, files), settings)
        return {table: files.write_batches(table, LINKS, found[table]) for table in found}

    results = exchange(spark, files, keyframe_link_files, seeds, groups, links)
    shared.destroy()
    return {table: [name for result in results for name in result[table]] for table in ("links", "stills")}
