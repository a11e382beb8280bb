"""The one shuffle that the link and assemble stages use: arrays of rows, packed into a binary block per group.

Spark moves a block as one value, which is ten times faster than moving its rows.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeVar

import numpy as np
import pyarrow as pa
from pyspark.sql import SparkSession

from glocal.store.files import StoreFiles

TASKS_PER_CORE = 3
MIN_TASK_BYTES, MAX_TASK_BYTES = 16 << 20, 256 << 20  # of input
EXCHANGE_OPTIONS = {
    "spark.sql.execution.arrow.maxBytesPerBatch": str(1 << 20),  # stays in the processor's cache
    "spark.sql.classic.shuffleDependency.fileCleanup.enabled": "true",  # or every pass would stay on disk
    "spark.sql.adaptive.enabled": "false",  # it would make two jobs of one, and the progress would start over
}

Grouped = tuple[np.ndarray, np.ndarray]  # rows in order of group, and the row at which each group starts
Result = TypeVar("Result")


def share_out(spark: SparkSession, files: StoreFiles, names: Sequence[str]) -> list[Sequence[str]]:
    """The files of each task. A task's output is on disk twice as it ends, so not all of a large one's end at once."""
    cores, size = spark.sparkContext.defaultParallelism, sum(files.sizes(names))
    tasks = cores * max(min(size // (cores * MIN_TASK_BYTES), TASKS_PER_CORE), size // (cores * MAX_TASK_BYTES), 1)
    return [names[first::tasks] for first in range(min(tasks, len(names)))]


def exchange(
    spark: SparkSession,
    files: StoreFiles,
    names: Sequence[str],
    produce: Callable[[str], Iterable[Grouped]],
    groups: int,
    consume: Callable[[Iterator[np.ndarray]], Result],
) -> list[Result]:
    """Call `produce` on each file, then `consume` on each group's blocks of bytes. The results must be small."""
    shares = share_out(spark, files, names)

    def pack(numbers: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for number in chain.from_iterable(batch["id"].to_pylist() for batch in numbers):
            for rows, starts in chain.from_iterable(map(produce, shares[number])):
                filled = np.flatnonzero(np.diff(starts)).astype(np.int32)
                offsets = (np.append(starts[filled], len(rows)) * rows.strides[0]).astype(np.int32)
                buffers = [None, pa.py_buffer(offsets), pa.py_buffer(rows)]
                yield pa.record_batch(
                    {"group": filled, "block": pa.Array.from_buffers(pa.binary(), len(filled), buffers)}
                )

    def unpack(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        blocks = (np.frombuffer(block.as_buffer(), np.uint8) for batch in batches for block in batch["block"])
        if (first := next(blocks, None)) is not None:
            yield pa.record_batch({"result": [pickle.dumps(consume(chain([first], blocks)))]})

    if not shares:
        return []
    before = {key: spark.conf.get(key) for key in EXCHANGE_OPTIONS}
    try:
        for key, value in EXCHANGE_OPTIONS.items():
            spark.conf.set(key, value)
        packed = spark.range(len(shares), numPartitions=len(shares)).mapInArrow(pack, "group int, block binary")  # type: ignore[arg-type]
        results = packed.repartitionById(groups, "group").mapInArrow(unpack, "result binary")  # type: ignore[arg-type]
        return [pickle.loads(row.result) for row in results.collect()]
    finally:
        for key, previous in before.items():
            spark.conf.set(key, str(previous))
