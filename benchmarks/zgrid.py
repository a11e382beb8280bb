"""The Z-grid index on one thread, on descriptors drawn like real ones, with the queries of the paper's section 4.1.

    python benchmarks/zgrid.py              # against FAISS, on 20 million descriptors
    python benchmarks/zgrid.py growth       # 2, 20 and 200 million, and the channels that a core can monitor
    python benchmarks/zgrid.py ablation     # the plain grid, sorted components, adapted boundaries

Times are CPU seconds. Recall is the share of queries whose own descriptor is among the results. Against FAISS,
both sides try the same ranges and keep the quickest; `speedup_at_default_range` allows that to FAISS alone.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")

import argparse
import json
import sys
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.usage import cpu_s
from benchmarks.zgrid_data import Mixture
from glocal.search.indexing import criteria_of
from glocal.search.layers import passing_shard
from glocal.settings import PROFILES, load_settings
from glocal.zgrid.gaussian import perturb
from glocal.zgrid.layout import calibration_sample, choose_layout
from glocal.zgrid.lookup import Layer, search
from glocal.zgrid.partition import Grid, even_grid, fit_grid, uniformity_order
from glocal.zgrid.shard import POINT

QUERIES = 10_000
SAMPLE_ROWS = 65_536
KEYFRAMES_PER_VIDEO = 3600  # an hour
SCRAMBLER = np.uint32(0x9E3779B1)  # odd, so a row's number times it is a `place` that no other row has
RECALL_NOISE = 0.01
PAPER_HOURS = 120_000


@dataclass
class Built:
    layer: Layer
    grid: Grid
    sample: np.ndarray
    build_s: float
    twins: np.ndarray  # the rows that the queries come from
    queries: np.ndarray


class Bench:
    def __init__(self, profile: str, neighbours: int | None) -> None:
        search_settings = {"neighbours": neighbours} if neighbours else {}
        self.settings, self.mixture = load_settings(profile, search=search_settings), Mixture.load(profile)
        self.criteria = criteria_of(self.settings.search, float(self.mixture.sigma))
        self.sample = next(self.mixture.chunks(SAMPLE_ROWS))
        self.grid = fit_grid(self.sample[:, : int(self.mixture.grid_components)])
        self.build([self.sample], SAMPLE_ROWS)  # loads the kernels

    def points(self, first: int, count: int) -> np.ndarray:
        rows = np.arange(first, first + count, dtype=np.uint32)
        keyframes = rows // self.settings.extract.kept_points
        points = np.empty(count, POINT)
        points["serial"], points["time_ms"] = keyframes // KEYFRAMES_PER_VIDEO, keyframes % KEYFRAMES_PER_VIDEO * 1000
        points["place"] = rows * SCRAMBLER
        return points

    def build(self, chunks: Iterable[np.ndarray], rows: int, grid: Grid | None = None, order: object = None) -> Built:
        """The steps of `glocal index`, without Spark: choose, split, sort, write and map. Drawing is not timed."""
        random = np.random.default_rng(1)
        twins = np.sort(random.choice(rows, QUERIES, replace=False))
        sample = self.sample if order is None else self.sample.take(order, 1)
        started = time.process_time()
        layout = choose_layout(grid or self.grid, sample, rows, self.criteria, self.settings.search.shard_descriptors)
        build_s, first, originals, pieces = time.process_time() - started, 0, [], defaultdict(list)
        for chunk in chunks:
            originals.append(chunk[twins[(twins >= first) & (twins < first + len(chunk))] - first])
            descriptors, points = chunk if order is None else chunk.take(order, 1), self.points(first, len(chunk))
            started = time.process_time()
            for shard, piece in layout.split(descriptors, points):
                pieces[shard].append(piece)
            build_s, first = build_s + time.process_time() - started, first + len(chunk)
        started = time.process_time()
        shards = [passing_shard(layout, shard, pieces.pop(shard)) for shard in sorted(pieces)]
        layer = Layer.calibrated(layout.grid, layout.depth, shards, self.criteria, calibration_sample(sample))
        build_s += time.process_time() - started
        shuffled = random.permutation(QUERIES)
        queries = perturb(np.concatenate(originals), self.criteria.sigma, random)[shuffled]
        return Built(
            layer, layout.grid, sample, build_s, twins[shuffled], queries if order is None else queries.take(order, 1)
        )

    def measure(self, built: Built, range_share: float = 1.0) -> dict:
        """A shorter range is made up for by calibrating again, as it is in a store with that setting."""
        criteria = replace(self.criteria, range_sigmas=self.criteria.range_sigmas * range_share)
        sample = calibration_sample(built.sample)
        layers = [Layer.calibrated(built.grid, built.layer.depth, built.layer.shards, criteria, sample)]
        hits = search(layers, built.queries, criteria)
        found = hits.points["place"] == (built.twins.astype(np.uint32) * SCRAMBLER)[hits.queries]
        seconds = min(cpu_s(lambda: search(layers, built.queries, criteria)) for _ in range(3))
        result = {
            "descriptors": sum(len(shard.points) for shard in built.layer.shards),
            "depth": built.layer.depth,
            "range_sigmas": round(criteria.range_sigmas, 2),
            "recall": int(found.sum()) / QUERIES,
            "query_us": round(seconds / QUERIES * 1e6, 2),
            "build_s": round(built.build_s, 2),
        }
        print(result, file=sys.stderr)
        return result


def against_faiss(bench: Bench, options: argparse.Namespace) -> dict:
    from benchmarks import zgrid_faiss

    def ours(rows: int) -> tuple[np.ndarray, dict, zgrid_faiss.Task]:
        chunks, criteria = list(bench.mixture.chunks(rows)), bench.criteria
        built = bench.build(chunks, rows)
        tried = {share: bench.measure(built, share) for share in zgrid_faiss.RADIUS_SHARES}
        on_target = (own for own in tried.values() if own["recall"] >= tried[1.0]["recall"] - RECALL_NOISE)
        result = min(on_target, key=lambda own: own["query_us"]) | {"default_range_query_us": tried[1.0]["query_us"]}
        limits = criteria.neighbours, criteria.sigma * criteria.range_sigmas
        return np.concatenate(chunks), result, zgrid_faiss.Task(built.queries, built.twins, result["recall"], *limits)

    descriptors, result, task = ours(int(options.descriptors))
    components = descriptors.shape[1]
    usual = 1 << round(np.log2(len(descriptors)) / 2)
    codes = options.codes or [f"PQ{components // 2}r", f"PQ{components // 2}", f"PQ{components}", "SQ8"]
    tried = [
        found
        for lists in options.lists or (usual, 4 * usual)
        for found in zgrid_faiss.inverted_files(descriptors, lists, codes, task)
    ]
    best = min(tried, key=lambda found: found["query_us"])
    result |= {"faiss": [found for found in tried if np.isfinite(found["query_us"])], "best_faiss": best["index"]}
    speedups = [best["query_us"] / result["query_us"]]
    if options.hnsw_descriptors:  # compared with a Z-grid of its own size
        descriptors, beside, task = ours(int(options.hnsw_descriptors))
        result["hnsw"] = {**zgrid_faiss.hnsw(descriptors, task), "zgrid": beside}
        speedups.append(result["hnsw"]["query_us"] / beside["query_us"])
    result["speedup_at_default_range"] = round(best["query_us"] / result["default_range_query_us"], 2)
    build_speedup = best["build_s"] / result["build_s"]
    return result | {"speedup_vs_faiss": round(min(speedups), 2), "build_speedup_vs_faiss": round(build_speedup, 1)}


def growth(bench: Bench, options: argparse.Namespace) -> dict:
    from benchmarks.zgrid_channel import Channel

    channel, sizes = Channel(bench.settings, options.channel), []
    for rows in map(int, options.sizes):
        built = bench.build(bench.mixture.chunks(rows), rows)
        sizes.append(bench.measure(built) | channel.costs(built.layer, built.queries, bench.criteria))
        del built

    def exponent(name: str, of: list[dict]) -> float:
        return float(np.polyfit(*(np.log([size[key] for size in of]) for key in ("descriptors", name)), 1)[0])

    largest, lookup_exponent = sizes[-1], exponent("lookup_ms_per_s", sizes[-2:])
    rows = PAPER_HOURS * 3600 * channel.points_per_s
    lookup_ms = largest["lookup_ms_per_s"] * (rows / largest["descriptors"]) ** lookup_exponent
    projection = {
        "hours": PAPER_HOURS,
        "descriptors": round(rows),
        "lookup_exponent": round(lookup_exponent, 2),
        "channels_per_core_if_in_memory": round(1000 / (channel.extract_ms_per_s + lookup_ms), 1),
    }
    return {**largest, "sizes": sizes, "exponent": round(exponent("query_us", sizes), 2), "projection": projection}


def ablation(bench: Bench, options: argparse.Namespace) -> dict:
    rows, unsorted = int(options.descriptors), bench.mixture.unsorted
    by_uniformity = unsorted[uniformity_order(bench.sample[:, unsorted])]
    components = len(bench.grid.boundaries)
    variants = {
        "plain_grid": (even_grid(components), unsorted),
        "sorted_components": (even_grid(components), by_uniformity),
        "adapted_boundaries": (fit_grid(bench.sample[:, by_uniformity[:components]]), by_uniformity),
    }
    chunks = list(bench.mixture.chunks(rows))
    return {name: bench.measure(bench.build(chunks, rows, *variant)) for name, variant in variants.items()}


def main() -> None:
    parts = {"faiss": against_faiss, "growth": growth, "ablation": ablation}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", nargs="?", choices=parts, default="faiss")
    parser.add_argument("--profile", choices=PROFILES, default="paper", help="whose descriptors, and whose sigma")
    parser.add_argument("--descriptors", type=float, default=20e6)
    parser.add_argument("--neighbours", type=int, help="k, for both sides")
    parser.add_argument("--lists", type=int, nargs="+", help="IVF sizes; by default about 1 and 4 times sqrt(N)")
    parser.add_argument("--codes", nargs="+", help="IVF codes, such as SQ8, PQ10 or PQ10r")
    parser.add_argument("--hnsw-descriptors", type=float, default=500e3, help="0 leaves HNSW out")
    parser.add_argument("--sizes", type=float, nargs="+", default=[2e6, 20e6, 200e6], help="two or more, for growth")
    parser.add_argument("--channel", type=Path, help="a standard-definition video; by default a synthetic one")
    options = parser.parse_args()
    result = parts[options.part](Bench(options.profile, options.neighbours), options)
    print(json.dumps({"profile": options.profile, **result}))


if __name__ == "__main__":
    main()
