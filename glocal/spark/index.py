"""The index stage: send each descriptor to the shard of its key's prefix, and sort and write each shard."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING

from glocal.search.indexing import Update, update_index, write_shard
from glocal.search.listing import ShardEntry, read_listing
from glocal.search.rows import Part, rows_of
from glocal.store.files import StoreFiles
from glocal.store.reader import Store
from glocal.store.writer import open_writer
from glocal.zgrid.layout import Layout, Rows

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

SMALL_LAYER_SHARDS = 50  # up to here, starting and warming the JVM is much of its work

Piece = tuple[int, tuple[tuple[int, int], Rows]]  # the shard, and the rows with their place in the archive's order


def write_shards(
    spark: "SparkSession", files: StoreFiles, layout: Layout, batches: list[list[Part]]
) -> list[ShardEntry]:
    def split(numbered: tuple[int, list[Part]]) -> Iterator[Piece]:
        batch, parts = numbered
        for number, rows in enumerate(rows_of(files, parts)):
            yield from ((shard, ((batch, number), own)) for shard, own in layout.split(*rows))

    def write(shard: int, pieces: Iterable[Piece]) -> Iterator[ShardEntry]:
        if in_order := sorted(map(itemgetter(1), pieces), key=itemgetter(0)):
            yield write_shard(files, layout, shard, map(itemgetter(1), in_order))

    pieces = spark.sparkContext.parallelize(list(enumerate(batches)), len(batches)).flatMap(split)
    return pieces.partitionBy(len(layout.first_cells), int).mapPartitionsWithIndex(write).collect()


def refresh_index(spark: "SparkSession", store: Store) -> None:
    """Bring the store's index up to date, if it has one. The caller holds the writer's lock."""
    if read_listing(store.files):
        update_index(store, partial(write_shards, spark))


def build_index(
    location: str, master: str | None = None, *, rebuild: bool = False, say: Callable[[str], None] = lambda text: None
) -> Update:
    """Give a store an index, or bring it up to date. Spark starts only for a layer of more than one shard."""
    settings = Store.open(location).settings.run

    def write_with_spark(files: StoreFiles, layout: Layout, batches: list[list[Part]]) -> list[ShardEntry]:
        from glocal.spark.session import spark_session
        from glocal.spark.watch import watched

        with spark_session(settings, master, small=len(batches) <= SMALL_LAYER_SHARDS, say=say) as spark:
            return watched(spark, "index", lambda: write_shards(spark, files, layout, batches))

    with open_writer(location, settings):
        return update_index(Store.open(location), write_with_spark, rebuild=rebuild)
