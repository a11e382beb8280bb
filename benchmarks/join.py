"""The Dice kernels beside FAISS and SciPy, on the same buckets and one thread.

    join.py [--hours N] [--share S]

The buckets are a share of those of a synthetic archive of N hours, so they have that archive's sizes. The peers
compute each pair twice, and FAISS is credited with both.
"""

import argparse
import json
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import faiss
import numpy as np
from scipy import sparse

from benchmarks.synthetic.likeness import buckets, fresh, postings
from benchmarks.synthetic.points import STYLES
from glocal.join.bits import join_bits
from glocal.join.partners import bucket_order
from glocal.join.points import PLACE_BITS, anchored_words, dice_pairs
from glocal.join.postings import COUNTS, EVERY_BUCKET, HEAD, NEW, SERIAL, TIME, Join, Share
from glocal.settings import load_settings

ROUNDS = 3


def fastest(work):
    seconds = []
    for _ in range(ROUNDS):
        started = time.process_time()
        result = work()
        seconds.append(time.process_time() - started)
    return min(seconds), result


def sampled(settings, hours, share):
    join = Join.of(settings)._replace(max_partners=1 << 30)
    own, style = Share(0, round(1 / share), 1, EVERY_BUCKET), STYLES[settings.profile]
    rows = [postings(fresh(1, style, first=hour), join, own)[0] for hour in range(hours)]
    return join, np.vstack(rows), np.full(hours + 1, NEW, np.uint8)


def paper(hours, share):
    join, rows, roles = sampled(load_settings("paper", link={"word_depth": 9}), hours, share)
    every, bits = buckets(rows), np.zeros((len(rows), 513), np.uint8)
    listed = np.arange(join.points) < (rows[:, COUNTS] & 255)[:, None]
    np.put_along_axis(bits, np.where(listed, rows[:, HEAD:].view(np.uint16), 512), 1, axis=1)
    codes = [np.packbits(bits[members, :512], axis=1) for members in every]
    radius = int(np.ceil((1 - join.min_dice) * 2 * join.points))

    def with_faiss():
        for own in codes:
            index = faiss.IndexBinaryFlat(512)
            index.add(own)
            index.range_search(own, radius)

    order, keys = bucket_order(rows)
    ours_s, (_, pairs) = fastest(lambda: join_bits(rows, order, keys, roles, join, np.zeros(len(rows), np.int32)))
    faiss_rate = sum(len(own) ** 2 for own in codes) / fastest(with_faiss)[0]
    return {
        "pairs": int(pairs),
        "million_pairs_per_s": round(pairs / ours_s / 1e6),
        "faiss_million_pairs_per_s": round(faiss_rate / 1e6),
        "speedup_vs_faiss": round(pairs / ours_s / faiss_rate, 2),
        "lost": lost_by_paper(join),
    }


def lost_by_paper(join):
    """A pair is reported by one of its buckets, so this takes all the buckets of a smaller archive."""
    rows, roles = postings(fresh(3, STYLES["paper"]), join._replace(min_dice=0.4))
    found, _ = join_bits(rows, *bucket_order(rows), roles, join._replace(min_dice=0.4), np.zeros(len(rows), np.int32))
    names, wanted = rows[:, SERIAL].astype(np.int64) << 32 | rows[:, TIME], set()
    words = [frozenset(row[HEAD:].view(np.uint16)[: row[COUNTS] & 255].tolist()) for row in rows]
    for members in buckets(rows):
        for n, b in enumerate(members.tolist()):
            for a in members[: rows[members, SERIAL].searchsorted(rows[b, SERIAL])][:n].tolist():
                if 2 * len(words[a] & words[b]) / (len(words[a]) + len(words[b])) > 0.4:
                    wanted.add((names[a], names[b]))
    assert wanted
    return len(wanted - set(map(tuple, names[found[:, :2]])))


def robust(hours, share):
    join, rows, _ = sampled(load_settings("robust"), hours, share)
    table = np.zeros(1 << join.word_depth + PLACE_BITS, np.int32)
    every = [anchored_words(rows, rows.view(np.uint16), members, join, table)[::2] for members in buckets(rows)]
    matrices = []
    for words, sizes in every:
        columns, starts = words[np.arange(join.points) < sizes[:, None]], np.append(0, sizes.cumsum())
        matrices.append(sparse.csr_matrix((np.ones(len(columns), np.int8), columns, starts), (len(sizes), len(table))))

    def with_scipy():
        found = []
        for matrix, (_, sizes) in zip(matrices, every, strict=True):
            shared = (matrix @ matrix.T).tocoo()
            kept = (shared.row > shared.col) & (
                2 * shared.data > join.min_dice * (sizes[shared.row] + sizes[shared.col])
            )
            found.append((shared.row[kept], shared.col[kept]))
        return found

    def with_ours():
        return [
            dice_pairs(words, sizes, np.arange(len(sizes)), 0, len(sizes), join.min_dice, table)
            for words, sizes in every
        ]

    (ours_s, ours), (scipy_s, theirs) = fastest(with_ours), fastest(with_scipy)
    pairs = sum(len(sizes) * (len(sizes) - 1) // 2 for _, sizes in every)
    wanted = [set(zip(later.tolist(), earlier.tolist(), strict=True)) for later, earlier in theirs]
    return {
        "pairs": pairs,
        "million_pairs_per_s": round(pairs / ours_s / 1e6),
        "scipy_million_pairs_per_s": round(pairs / scipy_s / 1e6),
        "speedup_vs_scipy": round(scipy_s / ours_s, 2),
        "lost": sum(len(exact - {(j, i) for j, i, _ in own}) for exact, own in zip(wanted, ours, strict=True)),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--hours", type=int, default=2000)
    parser.add_argument("--share", type=float, default=0.002)
    arguments = parser.parse_args()
    faiss.omp_set_num_threads(1)
    print(json.dumps({run.__name__: run(arguments.hours, arguments.share) for run in (paper, robust)}))
