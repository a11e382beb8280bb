"""link: explode each signature into its sentences, group by bucket key, and run each bucket's Dice join."""

import logging
import math
import operator
from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pyarrow as pa
from pyspark.sql import SparkSession

from glocal.join.buckets import gather, join_buckets
from glocal.join.passes import serial_roles, shuffled_keyframes
from glocal.join.postings import (
    EVERY_BUCKET,
    IGNORED,
    NEW,
    Join,
    Share,
    explode,
    mark_buckets,
    shuffle_bytes_per_keyframe,
)
from glocal.settings import Settings
from glocal.spark.exchange import Grouped, exchange, share_out
from glocal.store.files import StoreFiles
from glocal.store.schemas import KEYFRAME_LINKS
from glocal.store.signatures import read_signatures

GROUP_BYTES = 128 << 20
WANTED_BYTES = 16 << 20  # the bit table of the buckets that hold a new keyframe

log = logging.getLogger(__name__)


def link_pass(
    spark: SparkSession,
    files: StoreFiles,
    videos: pa.Table,
    signature_files: Sequence[str],
    new_serials: Collection[int],
    settings: Settings,
    number: int,
    passes: int,
) -> list[str]:
    """Link the new videos' keyframes to all earlier ones, in one pass's share of the buckets. Names the new files."""
    join, roles = Join.of(settings), serial_roles(videos, new_serials)
    keyframes, filtered = shuffled_keyframes(videos, new_serials)
    pass_bytes = keyframes * shuffle_bytes_per_keyframe(settings) / passes
    groups = max(math.ceil(pass_bytes / GROUP_BYTES), spark.sparkContext.defaultParallelism)
    wanted = _new_buckets(spark, files, signature_files, roles, join) if filtered else EVERY_BUCKET
    shared = spark.sparkContext.broadcast((roles, Share(number, passes, groups, wanted)))

    def postings(name: str) -> Iterator[Grouped]:
        roles, share = shared.value
        return (
            explode(signatures, roles, join, share) for signatures in read_signatures(files, name, roles != IGNORED)
        )

    def keyframe_links(blocks: Iterator[np.ndarray]) -> tuple[list[str], int]:
        links, compared = join_buckets(gather(blocks, join.width), shared.value[0], join)
        return files.write_batches("keyframe_links", KEYFRAME_LINKS, [links]), compared

    results = exchange(spark, files, signature_files, postings, groups, keyframe_links)
    shared.destroy()
    log.info("pass %(number)d compared %(pairs)d pairs", {"number": number, "pairs": sum(n for _, n in results)})
    return [name for names, _ in results for name in names]


def _new_buckets(
    spark: SparkSession, files: StoreFiles, signature_files: Sequence[str], roles: np.ndarray, join: Join
) -> np.ndarray:
    only_new = np.where(roles == NEW, NEW, IGNORED).astype(np.uint8)

    def mark(names: Sequence[str]) -> Iterator[np.ndarray]:
        wanted = np.zeros(WANTED_BYTES, np.uint8)
        for name in names:
            for signatures in read_signatures(files, name, only_new != IGNORED):
                mark_buckets(signatures, only_new, join, wanted)
        if wanted.any():
            yield wanted

    shares = share_out(spark, files, signature_files)
    marked = spark.sparkContext.parallelize(shares, len(shares)).flatMap(mark)
    return np.zeros(WANTED_BYTES, np.uint8) | marked.treeAggregate(0, operator.or_, operator.or_, depth=3)
