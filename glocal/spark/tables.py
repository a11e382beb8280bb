"""A store's tables as DataFrames. Python workers do the I/O, so any store that pyarrow reaches will do."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import pyarrow as pa
from more_itertools import constrained_batches
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

from glocal.store.files import StoreFiles

PARTITION_BYTES = 32 << 20  # of Parquet
SIGNED = {pa.uint8(): pa.int16(), pa.uint16(): pa.int32(), pa.uint32(): pa.int64()}


class Slice(NamedTuple):
    """Every `step`th row group of a file."""

    name: str
    first: int
    step: int
    size: int


def spark_schema(schema: pa.Schema) -> StructType:
    """The schema in Spark's types. Spark has no unsigned integers, so they are widened."""

    def signed(kind: pa.DataType) -> pa.DataType:
        return pa.list_(signed(kind.value_type)) if pa.types.is_list(kind) else SIGNED.get(kind, kind)

    return from_arrow_schema(pa.schema((field.name, signed(field.type)) for field in schema), prefer_timestamp_ntz=True)


def read_table(spark: SparkSession, files: StoreFiles, names: Sequence[str], schema: pa.Schema) -> DataFrame:
    """The named files' rows. `schema` may hold only some of their columns, and then only those are read."""
    types = spark_schema(schema)
    wire = to_arrow_schema(types)
    shares = _share_out(files, names)

    def read(numbers: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for number in chain.from_iterable(batch["id"].to_pylist() for batch in numbers):
            for name, first, step, _ in shares[number]:
                for rows in files.row_groups(name, schema.names, first, step):
                    yield from rows.select(schema.names).cast(wire).to_batches()

    return spark.range(len(shares), numPartitions=max(len(shares), 1)).mapInArrow(read, types)  # type: ignore[arg-type]


def _share_out(files: StoreFiles, names: Sequence[str]) -> list[tuple[Slice, ...]]:
    """Each partition's slices: small files join, and large ones split."""
    slices = []
    for name, size in zip(names, files.sizes(names), strict=True):
        step = max(math.ceil(size / PARTITION_BYTES), 1)
        slices += [Slice(name, first, step, size // step) for first in range(step)]
    return list(constrained_batches(slices, PARTITION_BYTES, get_len=lambda piece: piece.size, strict=False))
