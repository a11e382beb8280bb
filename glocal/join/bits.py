"""The paper's join: the Dice coefficient of every pair of signatures in a bucket.

A signature is folded by exclusive or, which can only shorten distances, onto 512 bits and then onto 256. The short
fold is compared with a whole block at once, the long one with what is left, and the words only with what is left then.
"""

import numpy as np

from glocal.compiled import int64, kernel, leaf, popcount
from glocal.join.partners import as_rows, eligible_counts, fetch_rows, next_bucket
from glocal.join.postings import COUNTS, HEAD, NEW, POINTS_BYTE, SERIAL, Join, count_of
from glocal.join.sentences import MAX_WORDS, sentence_key

SHORT, LONG = 4, 8  # the 64-bit words of the two folds
CHANCE_DISCOUNT = 16  # a video that barely matches is mostly chance, so it takes this many to count as one partner
LARGEST_BLOCK = 4096
ROWS_AHEAD = 64
LANES = 32  # members are compared this many at a time
SLOTS = LARGEST_BLOCK + LANES


@kernel
def join_bits(
    rows: np.ndarray, order: np.ndarray, keys: np.ndarray, roles: np.ndarray, join: Join, partners: np.ndarray
) -> tuple[np.ndarray, int]:
    """The links of all the buckets, as rows of `Found`, and the number of pairs compared."""
    found = [(0, 0, 0, 0)][:0]
    words, twins = rows.view(np.uint16), np.empty(MAX_WORDS, np.int64)
    short, long = np.empty((SHORT + 1, SLOTS), np.int64), np.empty((SLOTS, LONG), np.int64)
    marks, near = np.zeros(SLOTS, np.uint8), np.empty(SLOTS, np.int64)
    eights, compared = marks.view(np.uint64), 0
    start, stop = next_bucket(keys, 0)
    while start < stop:
        members, key = order[start:stop], keys[start]
        eligible = eligible_counts(rows, members, roles, NEW, join.within_gap_ms)
        start, stop = next_bucket(keys, stop)
        fetch_rows(rows, order, start, min(stop, start + ROWS_AHEAD))
        weights, last_partners = np.zeros(len(members), np.int64), np.full(len(members), -1)
        for first in range(0, eligible.max(), LARGEST_BLOCK):
            j = first - 1
            while True:
                j, pairs = _next_near(rows, words, members, eligible, partners, join, first, j + 1, short, long, marks)
                compared += pairs
                if j == len(members):
                    break
                later, count, slot = members[j], min(eligible[j] - first, LARGEST_BLOCK), min(j - first, LARGEST_BLOCK)
                for n in range(_list_near(short, long, slot, count, eights, near)):
                    earlier = members[first + near[n]]
                    dice = _dice(rows, words, later, earlier, twins)
                    if dice <= join.min_dice or partners[later] > join.max_partners:
                        continue
                    if rows[earlier, SERIAL] != last_partners[j]:
                        weights[j] += CHANCE_DISCOUNT if 2 * dice > 1 + join.min_dice else 1
                        last_partners[j], partners[later] = rows[earlier, SERIAL], -(-weights[j] // CHANCE_DISCOUNT)
                    if _first_shared_key(rows, words, later, twins, join) == key:
                        found.append((earlier, later, round(100 * dice), int64(partners[later])))
    return as_rows(found), compared


@leaf
def _next_near(
    rows: np.ndarray,
    words: np.ndarray,
    members: np.ndarray,
    eligible: np.ndarray,
    partners: np.ndarray,
    join: Join,
    first: int,
    start: int,
    short: np.ndarray,
    long: np.ndarray,
    marks: np.ndarray,
) -> tuple[int, int]:
    """The next member that may be near one of the block from `first`, and the pairs compared on the way to it."""
    compared = 0
    if start == first:
        for slot in range(min(len(members) - first, LARGEST_BLOCK)):
            _fold(rows, words, members[first + slot], join, short, long, slot)
    for j in range(start, len(members)):
        count, slot = min(eligible[j] - first, LARGEST_BLOCK), min(j - first, LARGEST_BLOCK)
        if count <= 0 or (first > 0 and partners[members[j]] > join.max_partners):
            continue
        if slot == LARGEST_BLOCK:
            _fold(rows, words, members[j], join, short, long, slot)
        compared += count
        if _mark_near(short, slot, count, marks):
            return j, compared
    return len(members), compared


@leaf
def _fold(
    rows: np.ndarray, words: np.ndarray, row: int, join: Join, short: np.ndarray, long: np.ndarray, slot: int
) -> None:
    """Dice > t exactly where the Hamming distance is below (1 - t) times the two sizes: each side's slack, in 16ths."""
    size, at = count_of(rows[row, COUNTS], POINTS_BYTE), np.uint32(slot)
    for part in range(LONG):
        long[at, part] = 0
    bits = previous = 0
    for n in range(size):  # the words are sorted, so each part's come together, and none is read back from memory
        word = int64(words[np.uint32(row), np.uint32(2 * HEAD + n)])
        part = word >> (join.word_depth - 3 & 63)
        bits, previous = (bits if part == previous else 0) ^ 1 << (word & 63), part
        long[at, np.uint32(part)] = bits
    for part in range(SHORT):  # turned, or the words of neighbouring cells would fall on each other
        other = np.uint64(long[at, LONG - 1 - part])
        short[part, at] = long[at, part] ^ int64(other << np.uint64(27) | other >> np.uint64(37))
    short[SHORT, at] = int((1 - join.min_dice) * size * 16) + 1


@leaf
def _mark_near(short: np.ndarray, slot: int, count: int, marks: np.ndarray) -> bool:
    """Mark which of the first `count` slots, and of a few more, may be near enough to `slot`. True if any is."""
    one, two, three, four, slack = short[0, slot], short[1, slot], short[2, slot], short[3, slot], short[SHORT, slot]
    any_near = False
    for i in range(-(-count // LANES) * LANES):
        distance = popcount(short[0, i] ^ one) + popcount(short[1, i] ^ two)
        distance += popcount(short[2, i] ^ three) + popcount(short[3, i] ^ four)
        is_near = ((distance << 4) - short[SHORT, i] < slack) & (i < count)
        marks[i] = is_near
        any_near |= is_near
    return any_near


@leaf
def _list_near(short: np.ndarray, long: np.ndarray, slot: int, count: int, eights: np.ndarray, near: np.ndarray) -> int:
    """Put the marked slots that the long fold leaves into `near`, and count them. `eights` are the marks."""
    listed, at = 0, np.uint32(slot)
    for eight in range(-(-count // 8)):
        left = eights[eight]
        while left:
            below = left - np.uint64(1)
            i = np.uint32(8 * eight + (int64(popcount(~left & below)) >> 3))
            left &= below
            distance = 0
            for part in range(LONG):
                distance += popcount(long[i, part] ^ long[at, part])
            near[listed] = i
            listed += distance << 4 < short[SHORT, i] + short[SHORT, at]
    return listed


@leaf
def _dice(rows: np.ndarray, words: np.ndarray, a: int, b: int, twins: np.ndarray) -> float:
    """`twins` gets the rank that each of a's words has in b, or -1."""
    a_size, b_size = count_of(rows[a, COUNTS], POINTS_BYTE), count_of(rows[b, COUNTS], POINTS_BYTE)
    i = j = shared = 0
    twins[:a_size] = -1
    while i < a_size and j < b_size:
        left, right = words[a, np.uint32(2 * HEAD + i)], words[b, np.uint32(2 * HEAD + j)]
        twins[np.uint32(i)] = j if left == right else -1
        shared, i, j = shared + (left == right), i + (left <= right), j + (left >= right)
    return 2 * shared / (a_size + b_size)


@leaf
def _first_shared_key(rows: np.ndarray, words: np.ndarray, row: int, twins: np.ndarray, join: Join) -> int:
    """A pair is reported by the bucket of the first of the later one's sentences that both have, and so only once."""
    size, length = count_of(rows[row, COUNTS], POINTS_BYTE), join.sentence_length
    for first in range(size):
        for rule in join.rules:
            if twins[first] < 0 or first + (length - 1) * (rule + 1) >= size:
                break
            for other_rule in join.rules:
                shared = True
                for taken in range(1, length):
                    shared &= twins[first + taken * (rule + 1)] == twins[first] + taken * (other_rule + 1)
                if shared:
                    return int64(sentence_key(words[row, 2 * HEAD :], first, rule, join.word_depth, length))
    return -1
