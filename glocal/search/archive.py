"""A store, opened for search: from a clip's keyframes to the archive's, and from those to verified matches."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from more_itertools import constrained_batches

from glocal.align.matches import Match, find_matches
from glocal.errors import GlocalError
from glocal.footage import Footage, Keyframes
from glocal.search.indexing import criteria_of
from glocal.search.layers import Say, open_layers
from glocal.search.listing import read_listing
from glocal.search.vote import NO_PAIRS, holders, keyframe_pairs, vote
from glocal.store.footage import StoredFootage
from glocal.store.reader import Store
from glocal.zgrid.lookup import Criteria, search

# Points searched together. They are sorted by shard, so each shard is read once for all: deferred real time.
BATCH_POINTS = 16_384
CROWDING = 4  # a video may take this many of a point's neighbours, with the keyframes of one shot
MOST_NEIGHBOURS = 25_600

Video = dict[str, Any]  # a row of VIDEOS


class Archive:
    def __init__(self, store: Store, say: Say = lambda message: None) -> None:
        if store.snapshot.is_of_other_extractor:
            raise GlocalError("another release's extractor made this store: run `glocal mine --reextract` first")
        self.store, self._listing = store, read_listing(store.files)
        self._criteria = criteria_of(store.settings.search, store.model.sigma)
        self._layers = open_layers(store, self._listing, self._criteria, say)
        serials, widths, heights = (store.videos[name].to_pylist() for name in ("serial", "width", "height"))
        self._rows = {serial: row for row, serial in enumerate(serials) if serial is not None}
        self._aspects = np.ones(max(self._rows, default=0) + 1)
        self._aspects[list(self._rows)] = [widths[row] / heights[row] for row in self._rows.values()]

    def is_of(self, store: Store) -> bool:
        """Whether opening that store now would give the same videos, settings and index."""
        return (store.snapshot, read_listing(store.files)) == (self.store.snapshot, self._listing)

    def video(self, serial: int) -> Video:
        return self.store.videos.slice(self._rows[serial], 1).to_pylist()[0]

    def pairs(self, blocks: Sequence[Keyframes], most_neighbours: int = MOST_NEIGHBOURS) -> list[np.ndarray]:
        """For each block, the pairs of its keyframes and the archive's whose points agree.

        Where so many videos hold a block's footage that they may crowd each other out, it gets more neighbours.
        """
        batches = constrained_batches(blocks, BATCH_POINTS, get_len=lambda block: len(block.places), strict=False)
        found = [pairs for batch in batches for pairs in self._pairs(batch, self._criteria)]
        for number, block in enumerate(blocks):
            neighbours = self._criteria.neighbours
            while neighbours < most_neighbours and CROWDING * holders(found[number]) >= neighbours:
                neighbours = min(CROWDING * neighbours, most_neighbours)
                (found[number],) = self._pairs([block], replace(self._criteria, neighbours=neighbours))
        return found

    def _pairs(self, blocks: Sequence[Keyframes], criteria: Criteria) -> list[np.ndarray]:
        hits = search(self._layers, np.concatenate([block.descriptors for block in blocks]), criteria)
        return keyframe_pairs(blocks, hits, self._aspects)

    def matches(self, clip: Footage, pairs: Sequence[np.ndarray]) -> Iterator[tuple[Video, Match]]:
        """What the vote on a clip's pairs brings forward, and the verifier confirms. Side `a` is the archive's."""
        for serial, seeds in vote(np.concatenate([NO_PAIRS, *pairs]), self.store.settings.extract.kept_points):
            if serial in self._rows:  # a monitor's pairs may be older than the store
                video = self.video(serial)
                footage = StoredFootage(self.store.files, video)
                for match in find_matches(footage, clip, seeds, self.store.settings.assemble):
                    yield video, match
