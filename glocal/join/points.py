"""The robust join. A bucket's signatures share one point, the anchor, and are compared as seen from it.

Each other point's word takes in where it lies from the anchor, so unrelated pictures share almost none, and an
inverted list counts the shared words of all pairs in far less than a step per pair.
"""

import numpy as np

from glocal.compiled import int64, kernel, leaf
from glocal.join.evidence import evidence, may_be_twins, unpack, workspace
from glocal.join.partners import Found, as_rows, block_end, eligible_counts, fetch_row, fetch_rows, next_bucket
from glocal.join.postings import (
    ANCHOR_BYTE,
    COUNTS,
    HEAD,
    MOVING_BYTE,
    NEW,
    POINTS_BYTE,
    SENTENCES_BYTE,
    SERIAL,
    Join,
    count_of,
)
from glocal.zgrid.partition import KEY_DEPTH

PLACE_BITS = 5  # the octant (3), near or far, and flipped as the anchor is or not
ROWS_AHEAD = 4
MANY_WORDS = 7  # fewer shared words are mostly chance
MIN_TWINS = 2  # of those few, the ones that must look like twins for the geometry to be worth checking
FIRST_BLOCK, LARGEST_BLOCK = 256, 1024  # members; the lists of the largest stay in a core's own cache
TOO_NEAR = 5  # squared steps within which a point has no direction to speak of
_FAR = (50 * 2 ** (0.875 * np.arange(8))).astype(np.int32)  # squared steps, by the anchor's scale
# The most links from one keyframe to one video, by its anchor. A fixed one matches every moment of a studio.
MOVING_LINKS, FIXED_LINKS = 64, 2


@kernel
def join_points(
    rows: np.ndarray, order: np.ndarray, keys: np.ndarray, roles: np.ndarray, join: Join, partners: np.ndarray
) -> tuple[np.ndarray, int]:
    """The links of all the buckets, as rows of `Found`, and the number of pairs compared."""
    found = [(0, 0, 0, 0)][:0]
    halves, work = rows.view(np.uint16), workspace()
    table = np.zeros(1 << (join.word_depth + PLACE_BITS), np.int32)
    marks, compared = np.zeros(len(table), np.uint8), 0
    start, stop = next_bucket(keys, 0)
    while start < stop:
        members = order[start:stop]
        eligible = eligible_counts(rows, members, roles, NEW, join.within_gap_ms)
        start, stop = next_bucket(keys, stop)
        fetch_rows(rows, order, start, min(stop, start + ROWS_AHEAD))
        if not eligible.any():
            continue
        words, points, sizes = anchored_words(rows, halves, members, join, marks)
        first, size = 0, FIRST_BLOCK
        while first < eligible.max():
            last = block_end(rows, members, first, size)
            compared += np.minimum(np.maximum(eligible - first, 0), last - first).sum()
            pairs = dice_pairs(words, sizes, eligible, first, last, join.min_dice, table)
            _drop_chance(rows, halves, members, words, points, sizes, pairs, join, marks)
            _link_pairs(rows, halves, members, pairs, eligible.max() > last or first > 0, join, partners, work, found)
            for j in range(first, len(members)):
                if partners[members[j]] > join.max_partners:
                    eligible[j] = 0
            first, size = last, min(4 * size, LARGEST_BLOCK)
    return as_rows(found), compared


@kernel
def anchored_words(
    rows: np.ndarray, halves: np.ndarray, members: np.ndarray, join: Join, marks: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each member's distinct words, the first point to have each, and their number. `marks` is left all zeros."""
    words, points = np.empty((len(members), join.points), np.int32), np.empty((len(members), join.points), np.uint8)
    sizes = np.zeros(len(members), np.int32)
    for m, row in enumerate(members):
        fetch_row(rows, members[min(m + ROWS_AHEAD, len(members) - 1)])
        counts = rows[row, COUNTS]
        cells, places = rows[row, HEAD : HEAD + count_of(counts, POINTS_BYTE)], halves[row, 2 * (HEAD + join.points) :]
        sizes[m] = _words_from(
            count_of(counts, ANCHOR_BYTE), cells, places, join.word_depth, marks, words[m], points[m]
        )
    return words, points, sizes


@leaf
def _words_from(
    anchor: int,
    cells: np.ndarray,
    places: np.ndarray,
    depth: int,
    marks: np.ndarray,
    words: np.ndarray,
    points: np.ndarray,
) -> int:
    x0, y0, scale, flip = unpack(places[anchor])
    far, facing, shift = _FAR[scale], np.int32(1 - 2 * flip), np.uint32(KEY_DEPTH - depth & 31)
    for p in range(len(cells)):
        x, y, _, flipped = unpack(places[p])
        dx, dy = np.int32(np.int32(x - x0) * facing), np.int32(y - y0)
        wide, tall = np.int32(dx * dx), np.int32(dy * dy)
        square = np.int32(wide + tall)
        place = (dx > 0) * 16 + (dy > 0) * 8 + (wide > tall) * 4 + (square > far) * 2 + (flipped ^ flip)
        words[p] = np.int32(np.uint32(cells[p] >> shift) << PLACE_BITS | place) | -np.int32(square < TOO_NEAR)
    size = 0
    for p in range(len(cells)):
        word = words[p]
        if word >= 0 and not marks[np.uint32(word)]:
            words[np.uint32(size)], points[np.uint32(size)], marks[np.uint32(word)] = word, p, 1
            size += 1
    for p in range(size):
        marks[np.uint32(words[p])] = 0
    return size


@kernel
def dice_pairs(
    words: np.ndarray,
    sizes: np.ndarray,
    eligible: np.ndarray,
    first: int,
    last: int,
    min_dice: float,
    table: np.ndarray,
) -> list[tuple[int, int, int]]:
    """The pairs above `min_dice` whose earlier member lies in a block: the later, the earlier and their shared words.

    They come in order of the later. `table` is all zeros, before and after.
    """
    pairs = [(0, 0, 0)][:0]
    entries = np.empty((sizes[first:last].sum() + 1, 2), np.int32)  # a member, and the word's entry before this one
    shared, alike = np.zeros(last - first, np.uint8), np.empty(last - first + 1, np.int32)
    smallest = sizes[first:last].min()
    chains = np.empty(words.shape[1] + 1, np.int32)
    listed, used = first, 1
    for j in range(first + 1, len(words)):
        if eligible[j] <= first:
            continue
        while listed < min(eligible[j], last):
            for p in range(sizes[listed]):
                word = np.uint32(words[listed, p])
                entries[used, 0], entries[used, 1], table[word] = listed - first, table[word], used
                used += 1
            listed += 1
        # All of the words' lists advance together, without a branch that hangs on their contents.
        live, count, least = 0, 0, np.uint8(min_dice * (sizes[j] + smallest) / 2 - 1e-9)
        for p in range(sizes[j]):
            chains[live] = table[np.uint32(words[j, p])]
            live += chains[live] != 0
        while live:
            advanced = 0
            for c in range(live):
                entry = np.uint32(chains[c])
                member = np.uint32(entries[entry, 0])
                alike[count] = member
                count += shared[member] == least
                shared[member] += 1
                chains[advanced] = entries[entry, 1]
                advanced += chains[advanced] != 0
            live = advanced
        for t in range(count):
            member = np.uint32(alike[t])
            if 2 * shared[member] > min_dice * (sizes[j] + sizes[first + member]):
                pairs.append((j, first + int64(member), int64(shared[member])))
        shared[: listed - first] = 0
    for m in range(first, listed):
        for p in range(sizes[m]):
            table[np.uint32(words[m, p])] = 0
    return pairs


@kernel
def _drop_chance(
    rows: np.ndarray,
    halves: np.ndarray,
    members: np.ndarray,
    words: np.ndarray,
    points: np.ndarray,
    sizes: np.ndarray,
    pairs: list[tuple[int, int, int]],
    join: Join,
    marks: np.ndarray,
) -> None:
    """Remove the pairs whose few shared words are not of twins. That costs far less than their whole geometry."""
    common, places_at = np.empty(join.points + 1, np.uint32), 2 * (HEAD + join.points)
    kept = stop = 0
    while stop < len(pairs):
        j = pairs[stop][0]
        b = members[j]
        b_anchor = halves[b, places_at + count_of(rows[b, COUNTS], ANCHOR_BYTE)]
        for w in range(sizes[j]):
            marks[np.uint32(words[j, w])] = points[j, w] + 1
        while stop < len(pairs) and pairs[stop][0] == j:
            _, i, shared = pairs[stop]
            twins, a = MIN_TWINS, members[i]
            if shared < MANY_WORDS:
                twins, count = 0, np.uint32(0)
                for w in range(np.uint32(sizes[i])):
                    common[count] = w
                    count += np.uint32(marks[np.uint32(words[np.uint32(i), w])] != 0)
                a_anchor = halves[a, places_at + count_of(rows[a, COUNTS], ANCHOR_BYTE)]
                for n in range(count):
                    p, q = int64(points[i, common[n]]), marks[np.uint32(words[i, common[n]])] - 1
                    a_cell, a_place = rows[a, HEAD + p], halves[a, places_at + p]
                    twins += may_be_twins(
                        a_cell, a_place, a_anchor, rows[b, HEAD + q], halves[b, places_at + q], b_anchor
                    )
            pairs[kept] = pairs[stop]
            kept, stop = kept + (twins >= MIN_TWINS), stop + 1
        for w in range(sizes[j]):
            marks[np.uint32(words[j, w])] = 0
    del pairs[kept:]


@kernel
def _link_pairs(
    rows: np.ndarray,
    halves: np.ndarray,
    members: np.ndarray,
    pairs: list[tuple[int, int, int]],
    more_blocks: bool,
    join: Join,
    partners: np.ndarray,
    work: tuple[np.ndarray, np.ndarray],
    found: Found,
) -> None:
    """Check the geometry of the pairs that meet here first: by later member, then by video, the most alike first."""
    stop = 0
    ranks = np.empty(len(pairs), np.int64)
    while stop < len(pairs):
        start, later = stop, members[pairs[stop][0]]
        while stop < len(pairs) and pairs[stop][0] == pairs[start][0]:
            _, i, shared = pairs[stop]
            ranks[stop] = int64(rows[members[i], SERIAL]) << 32 | (64 - shared) << 25 | i
            stop += 1
        _sort(ranks, start, stop)
        moving = count_of(rows[later, COUNTS], ANCHOR_BYTE) < count_of(rows[later, COUNTS], MOVING_BYTE)
        serial, tries, counted = -1, 0, False
        may_thin = more_blocks or stop - start > join.max_partners  # or partners need not be counted
        for n in range(start, stop):
            if ranks[n] >> 32 != serial:
                serial, tries, counted = ranks[n] >> 32, MOVING_LINKS if moving else FIXED_LINKS, False
            if partners[later] > join.max_partners:
                break
            if not tries:
                continue
            earlier, strength = members[ranks[n] & (1 << 25) - 1], -1
            if 64 - (ranks[n] >> 25 & 127) < MANY_WORDS:  # mostly chance, which the geometry ends soonest
                strength = _evidence(rows, halves, earlier, later, join.points, work)
                if strength < join.min_evidence:
                    continue
            first = _meet_first(rows, earlier, later, join)
            tries -= first
            if strength < 0 and (first or (may_thin and not counted)):
                strength = _evidence(rows, halves, earlier, later, join.points, work)
            if strength >= join.min_evidence:
                partners[later] += not counted
                counted = True
                if first:
                    found.append((earlier, later, strength, int64(partners[later])))


@kernel
def _sort(values: np.ndarray, start: int, stop: int) -> None:
    if stop - start > 32:
        values[start:stop].sort()
    for n in range(start + 1, stop):  # the library's sort allocates, which costs more than a short run does
        while n > start and values[n - 1] > values[n]:
            values[n - 1], values[n], n = values[n], values[n - 1], n - 1


@leaf
def _meet_first(rows: np.ndarray, a: int, b: int, join: Join) -> bool:
    """Of the buckets that hold both, a pair is reported by that of its steadiest shared point, and so only once."""
    a_counts, b_counts = rows[a, COUNTS], rows[b, COUNTS]
    a_anchor, b_anchor = count_of(a_counts, ANCHOR_BYTE), count_of(b_counts, ANCHOR_BYTE)
    differing = np.uint32(1 << (KEY_DEPTH - join.sentence_depth))
    anchor = rows[a, HEAD + a_anchor]
    for i in range(min(count_of(a_counts, SENTENCES_BYTE), a_anchor + b_anchor + 1)):
        cell = rows[a, HEAD + i]
        # Of two with the same sum of ranks, the lower cell comes first.
        for j in range(min(count_of(b_counts, SENTENCES_BYTE), a_anchor + b_anchor - i + (cell < anchor))):
            if np.uint32(rows[b, np.uint32(HEAD + j)] ^ cell) < differing <= np.uint32(cell ^ anchor):
                return False
    return True


@leaf
def _evidence(
    rows: np.ndarray, halves: np.ndarray, a: int, b: int, points: int, work: tuple[np.ndarray, np.ndarray]
) -> int:
    # In an order that follows from the contents, so that it does not matter which video came first.
    differs = HEAD
    while differs < rows.shape[1] - 1 and rows[a, differs] == rows[b, differs]:
        differs += 1
    if rows[a, differs] > rows[b, differs]:
        a, b = b, a
    a_counts, b_counts, places_at = rows[a, COUNTS], rows[b, COUNTS], 2 * (HEAD + points)
    return evidence(
        rows[a, HEAD : HEAD + count_of(a_counts, POINTS_BYTE)],
        halves[a, places_at:],
        count_of(a_counts, ANCHOR_BYTE),
        rows[b, HEAD : HEAD + count_of(b_counts, POINTS_BYTE)],
        halves[b, places_at:],
        count_of(b_counts, ANCHOR_BYTE),
        work[0],
        work[1],
    )
