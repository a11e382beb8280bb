"""The rows that the steps send each other. A row goes to the partition that its first field hashes to."""

from typing import Any

import numpy as np

from glocal.graph.groups import Array

SPAN = [("video", "i4"), ("start_ms", "i4"), ("end_ms", "i4")]
LINK = [
    ("link", "i8"),  # twice the link's number, plus one where the row is seen from side b
    ("near_video", "i4"),
    ("near_start_ms", "i4"),
    ("near_end_ms", "i4"),
    ("far_video", "i4"),
    ("far_start_ms", "i4"),
    ("far_end_ms", "i4"),
    ("score", "f4"),
    ("edited", "?"),
    ("thinned", "?"),
]

# A link as one of its two videos, the near one, sees it. The boxes are the parts of the pictures that match.
END = np.dtype([("video", "i4"), *LINK, ("box", "u1", (4,)), ("far_box", "u1", (4,))])
BOX_STEPS = 255  # across the picture

# "Is this stretch of yours linked to the far one?" `link` and `witness` are the two ends that make the asker wonder.
QUERY_FIELDS = [("link", "i8"), ("witness", "i8"), ("sure", "?")]
QUESTION = np.dtype([*SPAN, *((f"far_{name}", kind) for name, kind in SPAN), ("asker", "i4"), *QUERY_FIELDS])
ANSWER = np.dtype([("video", "i4"), *QUERY_FIELDS, ("linked", "?")])

# "A sequence of mine lies here in your video." `splits` where the sender sees the whole link as a run of such parts.
CLAIM = np.dtype([*SPAN, ("link", "i8"), ("splits", "?")])

SEQUENCE_FIELDS = [*SPAN, ("sequence", "i8"), ("support", "i4")]  # the number of links that end in it
SEQUENCE = np.dtype([*SEQUENCE_FIELDS, ("track", "i8")])
OWNER = np.dtype([("video", "i4"), ("link", "i8"), ("track", "i8"), ("sequence", "i8")])  # the end's sequence, or -1

# A claim that names its sequence, and is answered with an edge.
OFFER = np.dtype([*SPAN, ("near", "i8"), ("implied", "?"), *LINK])
EDGE_FIELDS = [("near", "i8"), ("far", "i8"), ("implied", "?"), *LINK]
EDGE = np.dtype([("video", "i4"), ("far_label", "i8"), *EDGE_FIELDS])
COMPONENT_EDGE = np.dtype([("component", "i8"), *EDGE_FIELDS])

# A label is the lowest id among a sequence and its neighbours, and a bridge joins two labels.
LABELLED = np.dtype([*SEQUENCE_FIELDS, ("label", "i8"), ("answered", "?")])
BY_LABEL = np.dtype([("label", "i8"), *SEQUENCE_FIELDS])
BRIDGE = np.dtype([("src", "i8"), ("dst", "i8")])
COMPONENT = np.dtype([("label", "i8"), ("component", "i8")])

MEMBER = np.dtype([*SEQUENCE_FIELDS, ("component", "i8")])
SIZED_MEMBER = np.dtype([*MEMBER.descr, ("component_size", "i8")])
BY_COMPONENT = np.dtype([("component", "i8"), *SEQUENCE_FIELDS])
NESTING = np.dtype(
    [
        ("component", "i8"),
        ("outer_component", "i8"),
        ("sequence", "i8"),
        ("outer", "i8"),
        ("head", "?"),  # the start of a short repeat
        ("tail", "?"),
    ]
)
ALIAS = np.dtype([("component", "i8"), ("sequence", "i8"), ("airing", "i8")])  # the sequence that it became part of

PLACE_SIGNS = ("whole", "opens", "closes", "follows", "precedes", "part")
AIRING = np.dtype([("component", "i8"), *SEQUENCE_FIELDS, *((sign, "?") for sign in PLACE_SIGNS)])

OLD_SEQUENCE = np.dtype([*SPAN, ("family", "i8")])
VOTE = np.dtype([("family", "i8"), ("component", "i8")])
HEIR = np.dtype([("component", "i8"), ("family", "i8")])

FAMILY_MEMBER = np.dtype([*SPAN, ("sequence", "i8"), ("family", "i8"), ("kind", "i1"), ("first", "?")])

CONTAINER = np.dtype([("video", "i4"), ("container", "i4")])


def records(dtype: np.dtype, like: Array | None = None, /, **fields: Any) -> Array:
    """Rows from the given fields. The others are taken, by name, from the records `like`."""
    rows = np.empty(len(next(iter(fields.values())) if like is None else like), dtype)
    for name in dtype.names or ():
        rows[name] = fields[name] if name in fields or like is None else like[name]
    return rows


def partition_of(keys: Array, partitions: int) -> Array:
    mixed = keys.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
    return (mixed % np.uint64(partitions)).astype(np.int64)


def route(rows: Array, partitions: int) -> list[Array]:
    """The rows for each partition."""
    if partitions == 1:
        return [rows]
    target = partition_of(rows[(rows.dtype.names or ())[0]], partitions)
    bounds = np.cumsum(np.bincount(target, minlength=partitions))[:-1]
    return np.split(rows.take(np.argsort(target.astype(np.min_scalar_type(partitions)), kind="stable")), bounds)
