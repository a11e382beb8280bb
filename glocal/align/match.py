"""Two stretches that show the same footage."""

from dataclasses import dataclass
from typing import Any

from glocal.store.schemas import LINKS, REGION_SIDES

Region = tuple[float, float, float, float]  # left, top, right and bottom, as shares of the picture

_LINK_COLUMNS = frozenset(LINKS.names)


@dataclass(frozen=True, slots=True)
class Match:
    """Ends are exclusive. What the paper's chains cannot measure is None."""

    a_start_ms: int
    a_end_ms: int
    b_start_ms: int
    b_end_ms: int
    score: float
    speed: float | None = None  # above 1 where b plays faster than a
    mirrored: bool | None = None
    scale: float | None = None  # above 1 where things fill more of b's picture than of a's
    a_region: Region | None = None
    b_region: Region | None = None
    still: bool = False  # one picture, shown for as long as each side shows it

    def columns(self) -> dict[str, Any]:
        """Its columns of LINKS."""
        own = {name: getattr(self, name) for name in self.__slots__ if name in _LINK_COLUMNS}
        for side, region in (("a", self.a_region), ("b", self.b_region)):
            own |= {f"{side}_{edge}": share for edge, share in zip(REGION_SIDES, region or (), strict=False)}
        return own
