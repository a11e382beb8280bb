"""The join's slow twins, on sets."""

import math
from fractions import Fraction
from itertools import combinations

import numpy as np

from glocal.join.evidence import evidence, workspace


def allowed_pairs(keyframes, join):
    for a, b in combinations(sorted(keyframes, key=lambda keyframe: keyframe.stamp), 2):
        if a.serial != b.serial or 0 <= join.within_gap_ms <= b.time_ms - a.time_ms:
            yield a, b


def dice(a, b):
    return Fraction(2 * len(a & b), max(len(a) + len(b), 1))


def rule_sentences(bits, length, rules):
    taken = (sorted(bits)[first :: rule + 1][:length] for rule in rules for first in range(len(bits)))
    return {tuple(sentence) for sentence in taken if len(sentence) == length}


def bit_links(keyframes, join):
    """The Dice coefficient of each pair that shares a sentence and is above the threshold."""
    bits = {keyframe.stamp: {cell >> 32 - join.word_depth for cell in keyframe.cells} for keyframe in keyframes}
    sentences = {stamp: rule_sentences(own, join.sentence_length, join.rules.tolist()) for stamp, own in bits.items()}
    stamps = ((a.stamp, b.stamp) for a, b in allowed_pairs(keyframes, join))
    met = {(a, b): dice(bits[a], bits[b]) for a, b in stamps if sentences[a] & sentences[b]}
    return {pair: likeness for pair, likeness in met.items() if likeness > Fraction(str(join.min_dice))}


def anchors(keyframe, join):
    """The rank of the point behind each of its sentences."""
    return {keyframe.cells[rank] >> 32 - join.sentence_depth: rank for rank in reversed(range(keyframe.sentences))}


def offsets_from(keyframe, anchor):
    """Each point's x, y, scale and flip, as the anchor sees them."""
    points = [(place >> 10, place >> 4 & 63, place >> 1 & 7, place & 1) for place in keyframe.places]
    x0, y0, _, flip = points[anchor]
    return [((x0 - x if flip else x - x0), y - y0, scale, flipped != flip) for x, y, scale, flipped in points]


def seen_from(keyframe, anchor, join):
    """The first point to have each word: its shallow cell, with its octant, its distance and its flip."""
    offsets, words = offsets_from(keyframe, anchor), {}
    for rank, (cell, (dx, dy, _, turned)) in enumerate(zip(keyframe.cells, offsets, strict=True)):
        far = dx**2 + dy**2 > 50 * 2 ** (0.875 * offsets[anchor][2])
        if dx**2 + dy**2 >= 5:
            words.setdefault((cell >> 32 - join.word_depth, dx > 0, dy > 0, abs(dx) > abs(dy), far, turned), rank)
    return words


def is_worth_checking(a, i, b, j, join):
    a_words, b_words = seen_from(a, i, join), seen_from(b, j, join)
    a_offsets, b_offsets = offsets_from(a, i), offsets_from(b, j)
    step, twins = b_offsets[j][2] - a_offsets[i][2], 0
    for word in (shared := a_words.keys() & b_words.keys()):
        (x, y, a_scale, _), (u, v, b_scale, _) = a_offsets[a_words[word]], b_offsets[b_words[word]]
        growth = math.hypot(u, v) / math.hypot(x, y) / 2 ** (step * 7 / 16)
        alike = (a.cells[a_words[word]] ^ b.cells[b_words[word]]).bit_count() <= 8 and abs(
            b_scale - a_scale - step
        ) <= 1
        twins += alike and 1 / 1.6 < growth < 1.6 and abs(x * v - y * u) < 0.4 * (x * u + y * v + 6)
    return dice(a_words.keys(), b_words.keys()) > Fraction(str(join.min_dice)) and (len(shared) >= 7 or twins >= 2)


def strength(a, a_anchor, b, b_anchor):
    sides = [
        (np.array(k.cells, np.uint32), np.array(k.places, np.uint16), at) for k, at in ((a, a_anchor), (b, b_anchor))
    ]
    return evidence(*sides[0], *sides[1], *workspace())


def point_links(keyframes, join):
    """The evidence, read from either side, of each pair that is alike as seen from its steadiest shared point."""
    found = {}
    for a, b in allowed_pairs(keyframes, join):
        a_ranks, b_ranks = anchors(a, join), anchors(b, join)
        if shared := a_ranks.keys() & b_ranks.keys():
            key = min(shared, key=lambda key: (a_ranks[key] + b_ranks[key], key))
            i, j = a_ranks[key], b_ranks[key]
            if is_worth_checking(a, i, b, j, join):
                found[a.stamp, b.stamp] = {strength(a, i, b, j), strength(b, j, a, i)}
    return found
