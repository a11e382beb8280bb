"""The 2008 paper's sentences: a few of a signature's set bits, chosen by rule."""

from math import comb

import numpy as np

from glocal.compiled import kernel, leaf
from glocal.zgrid.partition import KEY_DEPTH

MAX_WORDS = 64
MAX_SENTENCES = 4 * MAX_WORDS


def sentence_count(words: int, length: int, rules: tuple[int, ...]) -> int:
    return sum(max(words - (length - 1) * (rule + 1), 0) for rule in set(rules))


def speedup(depth: int, words: int, length: int) -> float:
    """The paper's equation 3: comparisons saved when every set of `length` bits is a sentence."""
    return comb(2**depth, length) / comb(words, length) ** 2


@kernel
def set_bits(cells: np.ndarray, depth: int, words: np.ndarray) -> int:
    """Put the distinct cells at `depth` into `words`, in order, and count them."""
    count = 0
    for cell in cells:
        word, at = cell >> (KEY_DEPTH - depth), count
        while at and words[at - 1] > word:
            at -= 1
        if not at or words[at - 1] != word:
            for later in range(count, at, -1):
                words[later] = words[later - 1]
            words[at] = word
            count += 1
    return count


@leaf
def sentence_key(words: np.ndarray, first: int, rule: int, depth: int, length: int) -> np.uint64:
    """A key is the sentence's words side by side. Where they take more than 32 bits, the first wrap around and mix."""
    key = np.uint64(0)
    for taken in range(length):
        key = key << np.uint64(depth) | np.uint64(words[first + taken * (rule + 1)])
        key = (key ^ (key >> np.uint64(32)) * np.uint64(0x9E3779B1)) & np.uint64(0xFFFFFFFF)
    return key


@leaf
def sentence_keys(words: np.ndarray, depth: int, length: int, rules: np.ndarray, keys: np.ndarray) -> int:
    """Put a key for each sentence of the sorted `words` into `keys`, and count them."""
    count = 0
    for rule in rules:
        for first in range(len(words) - (length - 1) * (rule + 1)):
            keys[count] = sentence_key(words, first, rule, depth, length)
            count += 1
    return count
