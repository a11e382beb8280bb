"""Keeping the tables true and compact from night to night: dropping void links, stale rows and small files."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pyarrow as pa
from more_itertools import constrained_batches
from pyspark.sql import SparkSession

from glocal.mining.resume import KEYFRAME_LINK_TABLES, LINK_TABLES
from glocal.mining.rewriting import Withdrawal, rewrite, stale_share
from glocal.mining.work import Row, Work

Item = TypeVar("Item")
Result = TypeVar("Result")

TASKS_PER_CORE = 4
MAX_STALE_SHARE = 0.25  # of a footage or signature file's rows: below it, a rewrite costs more than it frees
SMALL_FILE_BYTES = 8 << 20
MAX_SMALL_FILES = 64  # in one table
MERGED_FILE_BYTES = 32 << 20
MERGED_TABLES = ("signatures", "keyframe_links", *LINK_TABLES)  # read whole, unlike the footage


def drop_void_links(spark: SparkSession, work: Work) -> None:
    """Drop the links of withdrawn videos, and queue for linking the videos whose own links go with them."""
    backlog, files = work.backlog, work.files
    serial_of_id = np.full(work.writer.manifest.next_id, -1)
    current = [(video, row["serial"]) for video, row in work.rows.items() if row["serial"] is not None]
    for video, serial in (*current, *reversed(backlog.withdrawn)):
        serial_of_id[video] = serial
    withdrawn = np.array([serial for _, serial in backlog.withdrawn], int)
    found = Withdrawal(withdrawn, np.array([], int), serial_of_id)
    parts = [(table, name) for table in (*KEYFRAME_LINK_TABLES, *LINK_TABLES) for name in work.table(table)]

    bereft = _map(spark, lambda part: found.bereft(files, *part), parts if backlog.withdrawn else [])
    relinked = set(backlog.to_relink).union(*bereft)
    void = replace(found, relinked=np.array(sorted(relinked), int))

    def purge(part: tuple[str, str]) -> list[str]:
        table, name = part
        stale = stale_share(files, name, void.key_columns(table), void.keep)
        return rewrite(files, table, [name], void.keep) if stale else [name]

    _replace(work, [(table, [name]) for table, name in parts], _map(spark, purge, parts))
    backlog.to_link = sorted(relinked.union(backlog.to_link) & work.serials())
    backlog.withdrawn, backlog.to_relink, backlog.to_graph = [], [], True


def drop_stale_rows(spark: SparkSession, work: Work) -> None:
    """Rewrite the footage and signature files in which many rows belong to no video any more."""
    files = work.files
    kept = [row for row in (work.rows | work.aside).values() if row["serial"] is not None]
    serials = np.array([row["serial"] for row in kept], int)
    held = defaultdict(list)  # per footage file, the first row and the length of each part in it
    for row in kept:
        for part in row["parts"]:
            held[part["file"]].append((part["first_row"], part["blocks"]))

    def is_kept(rows: pa.Table) -> np.ndarray:
        return np.isin(rows["serial"].to_numpy(), serials)

    def compact_signatures(name: str) -> list[str]:
        stale = stale_share(files, name, ["serial"], is_kept)
        return rewrite(files, "signatures", [name], is_kept) if stale > MAX_STALE_SHARE else [name]

    def compact_footage(holding: tuple[str, list[tuple[int, int]]]) -> list[str]:
        name, parts = holding
        stays = np.zeros(files.open(name).metadata.num_rows, bool)
        for first_row, blocks in parts:
            stays[first_row : first_row + blocks] = True
        if stays.mean() >= 1 - MAX_STALE_SHARE:
            return [name]
        flags = iter(stays)  # a row group of footage is one row
        return rewrite(files, "footage", [name], lambda rows: np.array([next(flags)]))

    names = list(work.table("signatures"))
    _replace(work, [("signatures", [name]) for name in names], _map(spark, compact_signatures, names))
    successors = dict(zip(held, _map(spark, compact_footage, list(held.items())), strict=True))
    work.snapshot.tables["footage"] = [name for names in successors.values() for name in names]

    def moved(part: Row) -> Row:
        if successors[part["file"]] == [part["file"]]:
            return part
        rows_before = sum(blocks for first_row, blocks in held[part["file"]] if first_row < part["first_row"])
        return part | {"file": next(iter(successors[part["file"]]), ""), "first_row": rows_before}

    for row in kept:
        place = work.rows if row["id"] in work.rows else work.aside
        place[row["id"]] = row | {"parts": [moved(part) for part in row["parts"] if part["blocks"]]}
    work.backlog.to_compact = False


def merge_small_files(spark: SparkSession, work: Work) -> None:
    """Each night adds a few small files to each table, and every later night would have to open them all."""
    files = work.files
    groups: list[tuple[str, list[str]]] = []
    for table in MERGED_TABLES:
        sizes = dict(zip(work.table(table), files.sizes(work.table(table)), strict=True))
        small = [name for name, size in sizes.items() if size < SMALL_FILE_BYTES]
        if len(small) > MAX_SMALL_FILES:
            batches = constrained_batches(small, MERGED_FILE_BYTES, get_len=sizes.__getitem__)
            groups += [(table, list(names)) for names in batches]
    _replace(work, groups, _map(spark, lambda group: rewrite(files, *group), groups))


def _replace(work: Work, groups: Sequence[tuple[str, list[str]]], successors: Sequence[list[str]]) -> None:
    """Put each group's successors in the place of its first file."""
    instead: dict[str, list[str]] = {name: [] for _, names in groups for name in names}
    instead |= {names[0]: new for (_, names), new in zip(groups, successors, strict=True)}
    for table in {table for table, _ in groups}:
        work.snapshot.tables[table] = [new for name in work.table(table) for new in instead.get(name, [name])]


def _map(spark: SparkSession, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    context = spark.sparkContext
    tasks = min(len(items), context.defaultParallelism * TASKS_PER_CORE)
    return context.parallelize(items, tasks).map(function).collect() if items else []
