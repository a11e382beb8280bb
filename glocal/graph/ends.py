"""From rows of the links table to END records: each link as each of its two videos sees it."""

import numpy as np
import pyarrow as pa

from glocal.graph.groups import Array
from glocal.graph.records import BOX_STEPS, END, records
from glocal.graph.spans import Spans
from glocal.store.schemas import REGION_SIDES

# A link shows a strong edit if it is mirrored, or passes one of these.
EDITED_SCALE = 0.1
EDITED_SPEED = 0.03
EDITED_SCORE = 0.5
SPEED_NOISE_MS = 300  # in a short link, edges that are a few frames out look like another speed

WHOLE_PICTURE = dict(zip(REGION_SIDES, (0, 0, 1, 1), strict=True))


def link_ends(links: pa.Table, numbers: Array) -> Array:
    """The ends on side a, then those on side b in the same order."""

    def column(name: str, unknown: float = 0) -> Array:
        return links[name].fill_null(unknown).to_numpy()

    def box(side: str) -> Array:
        shares = np.column_stack([column(f"{side}_{edge}", whole) for edge, whole in WHOLE_PICTURE.items()])
        return np.rint(shares * BOX_STEPS)

    a, b = (Spans.at(*(column(f"{side}_{name}") for name in ("id", "start_ms", "end_ms"))) for side in "ab")
    edited = column("mirrored", False) | (column("score", 1) < EDITED_SCORE)
    edited |= np.abs(column("scale", 1) - 1) > EDITED_SCALE
    edited |= (np.abs(column("speed", 1) - 1) > EDITED_SPEED) & (np.abs(a.length - b.length) > SPEED_NOISE_MS)
    ends = [
        records(
            END,
            video=near.video,
            link=2 * numbers + side,
            **{f"near_{name}": values for name, values in near.columns().items()},
            **{f"far_{name}": values for name, values in far.columns().items()},
            score=column("score", 1),
            edited=edited,
            thinned=column("thinned", False),
            box=box("ab"[side]),
            far_box=box("ba"[side]),
        ).compress((a.length > 0) & (b.length > 0))
        for side, (near, far) in enumerate([(a, b), (b, a)])
    ]
    return np.concatenate(ends)
