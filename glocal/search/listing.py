"""The index's own small manifest. The index is a cache: what is damaged or outdated counts as not indexed."""

import os
from contextlib import suppress

import msgspec

from glocal.store.files import StoreFiles

FOLDER = "index"
LISTING = f"{FOLDER}/listing.json"
LAYOUT_VERSION = 1  # raised when a shard's bytes or the prefixes that bound it change their meaning


class ShardEntry(msgspec.Struct, frozen=True):
    name: str
    first_cell: int
    descriptors: int
    size_bytes: int


class LayerEntry(msgspec.Struct, frozen=True):
    """An index of some videos. It is never changed: new videos get a new layer."""

    depth: int
    keyframes: dict[int, int]  # by serial
    shards: list[ShardEntry]
    sample: bytes  # descriptors, from which a search reads its threshold


class Listing(msgspec.Struct, frozen=True):
    layout_version: int = LAYOUT_VERSION
    model_digest: str = ""
    layers: list[LayerEntry] = []

    @property
    def shards(self) -> list[ShardEntry]:
        return [shard for layer in self.layers for shard in layer.shards]

    @property
    def descriptors(self) -> int:
        return sum(shard.descriptors for shard in self.shards)

    @property
    def size_bytes(self) -> int:
        return sum(shard.size_bytes for shard in self.shards)


def read_listing(files: StoreFiles) -> Listing | None:
    """None where the store has no index."""
    try:
        return msgspec.json.decode(files.read_bytes(LISTING), type=Listing)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError:
        return Listing()


def usable_layers(files: StoreFiles, listing: Listing | None, model_digest: str) -> list[LayerEntry]:
    """The layers that were built for this model, and whose files are all there and whole."""
    if listing is None or (listing.layout_version, listing.model_digest) != (LAYOUT_VERSION, model_digest):
        return []
    present = {(f"{FOLDER}/{info.base_name}", info.size) for info in files.listing(FOLDER)}
    return [layer for layer in listing.layers if all((s.name, s.size_bytes) in present for s in layer.shards)]


def publish_listing(files: StoreFiles, listing: Listing) -> None:
    """Replace the listing in one step. The last one's shards stay until the next, for readers that are opening them."""
    previous = read_listing(files) or Listing()
    if files.is_local:
        files.write_bytes(f"{LISTING}.next", msgspec.json.encode(listing))
        os.replace(files.path(f"{LISTING}.next"), files.path(LISTING))
    else:
        files.write_bytes(LISTING, msgspec.json.encode(listing))
    kept = {shard.name for shard in listing.shards + previous.shards}
    for info in files.listing(FOLDER):
        if info.base_name.endswith(".shard") and f"{FOLDER}/{info.base_name}" not in kept:
            with suppress(FileNotFoundError):
                files.filesystem.delete_file(info.path)
