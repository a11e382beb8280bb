"""Pictures that show two pieces of footage at once: an inset over a backdrop, or a split screen.

Each pane gets a time line of its own, its track, so that nothing passes from one piece of footage to the other.
A link to a small box may just as well come from a cropped copy, and its geometry is the same. So the videos that match
the picture around the box are called as witnesses. They are linked to a cropped copy too, but not to an inset's source.
"""

from dataclasses import dataclass

import numpy as np

from glocal.graph.groups import Array, find, firsts, lowest_connected, number_groups
from glocal.graph.records import ANSWER, BOX_STEPS, QUESTION, records
from glocal.graph.spans import Spans, Tolerance, overlapping

PANE_MAX_AREA = 0.65  # of the picture; boxes are found a little too large
WITNESS_MIN_AREA_RATIO = 1.5  # to the small box
SAME_PANE_MIN_SHARE = 0.5  # of the smaller of two boxes, that lies in the other
MAX_WITNESSES = 8  # for one link

# A witness that matches this well, for this long, would not have missed a cropped copy.
SURE_SCORE = 0.8
SURE_MS = 4_000


@dataclass(frozen=True)
class Tracks:
    """A video's main picture has the video's id as its track. Panes have negative ones."""

    of_end: Array
    pane_video: Array  # of track -1, -2 and so on

    @classmethod
    def plain(cls, ends: Array) -> "Tracks":
        return cls(ends["video"], np.empty(0, np.int64))

    def near(self, ends: Array) -> Spans:
        return Spans.at(self.of_end, ends["near_start_ms"], ends["near_end_ms"])

    def video(self, track: Array) -> Array:
        video = track.copy()
        video[track < 0] = self.pane_video[~track[track < 0]]
        return video

    def in_videos(self, spans: Spans) -> Spans:
        return Spans.at(self.video(spans.video), spans.start_ms, spans.end_ms)


def ask_witnesses(ends: Array, tolerance: Tolerance) -> Array:
    """For each link to a small box, ask the videos that match a larger one whether they are linked to its far side."""
    small = ends.compress(is_small(ends["box"]))
    ends = ends.compress(~is_small(ends["box"]) & np.isin(ends["video"], small["video"]))
    u, v, shared = _at_once(small, ends, tolerance)
    around = _area(ends["box"][v]) >= WITNESS_MIN_AREA_RATIO * _area(small["box"][u])
    asked = np.flatnonzero(around & _same_place(small["box"][u], ends["box"][v]))
    asked = asked[np.lexsort((ends["far_video"][v[asked]], -ends["score"][v[asked]], u[asked]))]
    rank = np.arange(len(asked))
    asked = asked[rank - np.maximum.accumulate(rank * firsts(u[asked])) < MAX_WITNESSES]
    small, witness, shared = small.take(u[asked]), ends.take(v[asked]), shared[asked]

    # Links are not sought inside one video, nor between all the airings of frequent footage.
    sought = (small["far_video"] != witness["far_video"]) & ~small["thinned"] & ~witness["thinned"]
    source = shared.carried(Spans.of(small, "near_"), Spans.of(small, "far_"))
    return records(
        QUESTION,
        **shared.carried(Spans.of(witness, "near_"), Spans.of(witness, "far_")).columns(),
        **{f"far_{name}": values for name, values in source.columns().items()},
        asker=small["video"],
        link=small["link"],
        witness=witness["link"],
        sure=sought & ~witness["edited"] & (witness["score"] >= SURE_SCORE) & (shared.length >= SURE_MS),
    )


def answer_questions(ends: Array, questions: Array) -> Array:
    ends = ends.compress(np.isin(ends["video"], questions["video"]))
    pair, _ = number_groups(*(np.concatenate([questions[name], ends[name]]) for name in ("video", "far_video")))
    asked = Spans.at(pair[: len(questions)], questions["start_ms"], questions["end_ms"])
    known = Spans.at(pair[len(questions) :], ends["near_start_ms"], ends["near_end_ms"])
    u, v = overlapping(asked, known)
    enough = 2 * asked[u].clipped(known[v]).length > np.minimum(asked.length[u], known.length[v])
    enough &= Spans.of(questions, "far_")[u].clipped(Spans.of(ends, "far_")[v]).length > 0
    return records(ANSWER, questions, video=questions["asker"], linked=_any(u, enough, len(questions)))


def find_tracks(ends: Array, answers: Array, tolerance: Tolerance) -> Tracks:
    """Small boxes in one place are a pane if the witnesses deny them, or if another such box lies beside them."""
    rows = np.flatnonzero(is_small(ends["box"]))
    small = ends.take(rows)
    u, v, _ = _at_once(small, small, tolerance)
    together = _same_place(small["box"][u], small["box"][v])
    _, first, place = np.unique(
        lowest_connected(len(small), u[together], v[together]), return_index=True, return_inverse=True
    )
    count = len(first)
    beside = _any(place[u], place[u] != place[v], count)

    about = place[find(small["link"], answers["link"])]
    testimony, opening = number_groups(about, answers["witness"])
    confirms, sure = (_any(testimony, answers[name], len(opening)) for name in ("linked", "sure"))
    about = about[opening]
    denied = _any(about, sure & ~confirms, count) | _any(about, ~confirms, count) & ~_any(about, confirms, count)

    track = ends["video"].astype(np.int64)
    in_pane = (beside | denied)[place]
    track[rows[in_pane]] = ~place[in_pane]
    return Tracks(track, small["video"][first])


def _any(group: Array, holds: Array, groups: int) -> Array:
    return np.bincount(group[holds], minlength=groups) > 0


def _at_once(a: Array, b: Array, tolerance: Tolerance) -> tuple[Array, Array, Spans]:
    """The pairs of ends that share more time than imprecise edges explain, and that time."""
    a_spans, b_spans = Spans.of(a, "near_"), Spans.of(b, "near_")
    u, v = overlapping(a_spans, b_spans)
    shared = a_spans[u].clipped(b_spans[v])
    enough = shared.length > tolerance.edge_ms
    return u[enough], v[enough], shared[enough]


def is_small(boxes: Array) -> Array:
    return _area(boxes) <= PANE_MAX_AREA


def _area(boxes: Array) -> Array:
    width, height = (np.maximum(boxes[:, edge + 2].astype(np.int32) - boxes[:, edge], 0) for edge in range(2))
    return width * height / BOX_STEPS**2


def _same_place(a: Array, b: Array) -> Array:
    shared = np.hstack([np.maximum(a[:, :2], b[:, :2]), np.minimum(a[:, 2:], b[:, 2:])])
    return _area(shared) >= SAME_PANE_MIN_SHARE * np.minimum(_area(a), _area(b))
