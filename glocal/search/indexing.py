"""Bringing a store's index up to date: which layers stay, and the one new layer that holds all other videos."""

import os
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from glocal.search.listing import (
    FOLDER,
    LayerEntry,
    Listing,
    ShardEntry,
    publish_listing,
    read_listing,
    usable_layers,
)
from glocal.search.rows import Part, in_batches, keyframes_by_serial, parts_of, rows_of, sample_of
from glocal.settings.search import SearchSettings
from glocal.store.files import StoreFiles
from glocal.store.reader import Store
from glocal.zgrid.layout import Layout, Rows, calibration_sample, choose_layout
from glocal.zgrid.lookup import Criteria

MAX_DEAD_SHARE = 0.25  # a layer with more rows of removed or changed videos is built again
# A new layer takes in those that are at most MERGE_RATIO times what it holds so far, if there are MIN_MERGED of them.
# So both the number of layers and the times that a video is rewritten grow as the logarithm of the archive.
MERGE_RATIO = 2
MIN_MERGED = 3

WriteShards = Callable[[StoreFiles, Layout, list[list[Part]]], list[ShardEntry]]


@dataclass(frozen=True)
class Update:
    listing: Listing
    videos: int
    videos_built: int


def criteria_of(settings: SearchSettings, sigma: float) -> Criteria:
    return Criteria(sigma, settings.probability, settings.range_sigmas, settings.neighbours)


def update_index(store: Store, write_many: WriteShards, *, rebuild: bool = False) -> Update:
    """Index the videos that are not yet. The caller holds the writer's lock.

    `write_many` is given a layer of several shards. A layer of one shard is one task, and is written right here.
    """
    files, live, digest = store.files, keyframes_by_serial(store.videos), store.snapshot.model_digest
    layers = layers_to_keep([] if rebuild else usable_layers(files, read_listing(files), digest), live)
    indexed = {serial for layer in layers for serial in layer.keyframes}
    new = {serial: count for serial, count in live.items() if serial not in indexed}
    if new:
        settings, parts = store.settings.search, parts_of(store.videos, new)
        sample, points_per_keyframe = sample_of(files, parts)
        rows = round(sum(new.values()) * points_per_keyframe)
        criteria = criteria_of(settings, store.model.sigma)
        layout = choose_layout(store.model.grid, sample, rows, criteria, settings.shard_descriptors)
        if len(layout.first_cells) == 1:
            shards = [write_shard(files, layout, 0, rows_of(files, parts))]
        else:
            shards = write_many(files, layout, in_batches(parts, settings.shard_descriptors / points_per_keyframe))
        layers.append(LayerEntry(layout.depth, new, shards, calibration_sample(sample).tobytes()))
    listing = Listing(model_digest=digest, layers=layers)
    publish_listing(files, listing)
    return Update(listing, len(live), len(new))


def layers_to_keep(layers: Sequence[LayerEntry], live: dict[int, int]) -> list[LayerEntry]:
    """`live` holds the keyframes of each serial that is to be found. The largest layer comes first."""

    def size(layer: LayerEntry) -> int:
        return sum(live.get(serial, 0) for serial in layer.keyframes)

    sound = [layer for layer in layers if size(layer) >= (1 - MAX_DEAD_SHARE) * sum(layer.keyframes.values())]
    sound.sort(key=size, reverse=True)
    kept, building = list(sound), sum(live.values()) - sum(map(size, sound))
    while kept and size(kept[-1]) <= MERGE_RATIO * building:
        building += size(kept.pop())
    return kept if len(sound) - len(kept) >= MIN_MERGED else sound


def write_shard(files: StoreFiles, layout: Layout, number: int, pieces: Iterable[Rows]) -> ShardEntry:
    shard, name = layout.build(number, list(pieces)), f"{FOLDER}/{uuid.uuid4().hex}.shard"
    files.make_folder(FOLDER)
    with files.filesystem.open_output_stream(files.path(name), compression=None) as stream:
        shard.write(stream)
        entry = ShardEntry(name, shard.first_cell, len(shard.points), stream.tell())
    if files.is_local:  # or a power cut could leave a listed shard of the right size and the wrong bytes
        with open(files.path(name), "rb") as written:
            os.fsync(written.fileno())
    return entry
