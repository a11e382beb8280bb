"""The settings of the Z-grid index and its search."""

from typing import Annotated

from msgspec import Meta

from glocal.settings.section import Section


class SearchSettings(Section, frozen=True, kw_only=True):
    """How `query` and `monitor` look up descriptors. No change here needs a new index."""

    probability: Annotated[
        float, Meta(ge=0.05, le=0.99, description="Chance that a search finds a point's twin. More reads more cells.")
    ] = 0.8
    range_sigmas: Annotated[
        float, Meta(ge=3, le=12, description="Farthest neighbour kept, in units of the model's noise between copies.")
    ] = 6.7
    neighbours: Annotated[
        int, Meta(ge=1, le=2000, description="Neighbours kept of a point. Frequent footage gets more.")
    ] = 100
    shard_descriptors: Annotated[
        int, Meta(ge=1000, le=10**8, description="Descriptors in a shard. Building one takes 150 bytes for each.")
    ] = 4_000_000
