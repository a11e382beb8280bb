"""FAISS, tuned for the most queries a second at a given recall, on one thread.

Each index is tried with each coarse quantizer, as a search for k neighbours and as a range search at several radii.
Its time is interpolated between the two efforts (nprobe or efSearch) around the recall, so it never pays for more.
"""

import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import faiss
import numpy as np

from benchmarks.usage import cpu_s

EFFORTS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32, 48, 64, 96, 128)
RADIUS_SHARES = (0.8, 0.9, 1.0, 1.2)  # of the default range: less spares results, and coarse codes need more
SWEEP_QUERIES = 1000
FINALISTS = 3  # of each index's settings, timed again on all the queries
HOPELESS = 3  # times the best so far
TRAINING_ROWS_PER_LIST = 39  # the fewest that FAISS advises
CHUNK_ROWS = 500_000

Search = Callable[[np.ndarray, int], tuple[np.ndarray, np.ndarray]]  # queries, effort -> results per query, ids


@dataclass(frozen=True)
class Task:
    queries: np.ndarray
    twins: np.ndarray
    recall: float
    neighbours: int
    max_distance: float


def _time_at_recall(search: Search, task: Task, count: int, repeats: int, give_up_s: float) -> tuple[float, float]:
    """Seconds per query, and the effort; infinite where the recall is not reached in time."""
    queries, twins = task.queries[:count].astype(np.float32), task.twins[:count]

    def measure(effort: int) -> tuple[float, float, int]:
        started = time.process_time()
        sizes, ids = search(queries, effort)
        seconds = (time.process_time() - started) / len(queries)
        return np.count_nonzero(ids == np.repeat(twins, sizes)) / len(queries), seconds, effort

    tried = []
    for effort in EFFORTS:
        tried.append(measure(effort))
        if tried[-1][0] >= task.recall:
            best = [min([run, *(measure(run[2]) for _ in range(repeats - 1))]) for run in tried[-2:]]
            recalls, seconds, efforts = zip(*best, strict=True)
            return float(np.interp(task.recall, recalls, seconds)), float(np.interp(task.recall, recalls, efforts))
        if tried[-1][1] > give_up_s:
            break
    return np.inf, 0


def _tuned(name: str, build_s: float, searches: dict[str, Search], task: Task, repeats: int) -> dict:
    swept: dict[str, float] = {}
    for setting, search in searches.items():
        swept[setting], _ = _time_at_recall(search, task, SWEEP_QUERIES, 1, min(swept.values(), default=1) * HOPELESS)
    finalists = sorted(swept, key=swept.get)[:FINALISTS]
    timed = {setting: _time_at_recall(searches[setting], task, len(task.twins), repeats, 1) for setting in finalists}
    setting = min(timed, key=timed.get)
    seconds, effort = timed[setting]
    result = {"index": name, "setting": setting, "effort": round(effort, 1), "query_us": round(seconds * 1e6, 2)}
    result["build_s"] = round(build_s, 1)
    print(result, file=sys.stderr)
    return result


def _searches(index: faiss.Index, task: Task, prepare: Callable[[int], None]) -> dict[str, Search]:
    def nearest(queries: np.ndarray, effort: int) -> tuple[np.ndarray, np.ndarray]:
        prepare(effort)
        return task.neighbours, index.search(queries, task.neighbours)[1].ravel()

    def within(radius: float, queries: np.ndarray, effort: int) -> tuple[np.ndarray, np.ndarray]:
        prepare(effort)
        limits, _, ids = index.range_search(queries, radius**2)
        return np.diff(limits).astype(int), ids

    ranges = {f"range x{share}": partial(within, share * task.max_distance) for share in RADIUS_SHARES}
    return {f"k={task.neighbours}": nearest, **ranges}


def _quantizers(centroids: np.ndarray) -> dict[str, faiss.Index]:
    components = centroids.shape[1]
    names = (f"PQ{components}x4fs,RFlat", f"PQ{components // 2}x4fs,RFlat", f"PQ{components}x4fs", "HNSW16", "Flat")
    quantizers = {name: faiss.index_factory(components, name) for name in names}
    for name, quantizer in quantizers.items():
        quantizer.train(centroids)
        quantizer.add(centroids)
        if name.endswith("RFlat"):
            quantizer.k_factor = 4
    return quantizers


def _chunks(descriptors: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    for first in range(0, len(descriptors), CHUNK_ROWS):
        rows = slice(first, first + CHUNK_ROWS)
        yield rows, descriptors[rows].astype(np.float32)


def inverted_files(descriptors: np.ndarray, lists: int, codes: list[str], task: Task) -> Iterator[dict]:
    """IVF with each of `codes`: SQ8, or PQ<m> for 4-bit fast scan, with an r to code residuals.

    The descriptors are assigned to their lists once, by the quickest accurate quantizer, and each index is charged
    for that once.
    """
    faiss.omp_set_num_threads(1)
    components = descriptors.shape[1]
    training = descriptors[: TRAINING_ROWS_PER_LIST * lists].astype(np.float32)
    started = time.process_time()
    centroids = training[:lists].copy()
    trial = _quantizers(centroids)
    accurate = (next(iter(trial)), "HNSW16", "Flat")
    quickest = min(accurate, key=lambda name: cpu_s(partial(trial[name].search, training[:5000], 1)))
    choosing_s = time.process_time() - started
    clustering = faiss.Clustering(components, lists)  # ten rounds, as FAISS's own IVF training
    clustering.niter = 10
    clustering.train(training, faiss.index_factory(components, quickest))
    quantizers = _quantizers(faiss.vector_to_array(clustering.centroids).reshape(lists, components))
    assigned = np.concatenate([quantizers[quickest].search(chunk, 1)[1].ravel() for _, chunk in _chunks(descriptors)])
    shared_s = time.process_time() - started - choosing_s

    for code in codes:
        started = time.process_time()
        if code == "SQ8":
            plain = faiss.IndexIVFScalarQuantizer(quantizers["Flat"], components, lists, faiss.ScalarQuantizer.QT_8bit)
        else:
            plain = faiss.IndexIVFPQ(quantizers["Flat"], components, lists, int(code.strip("PQr")), 4)
        plain.by_residual = code.endswith("r")
        plain.train(training)
        for rows, chunk in _chunks(descriptors):
            plain.add_core(len(chunk), faiss.swig_ptr(chunk), None, faiss.swig_ptr(assigned[rows]))
        index = plain if code == "SQ8" else faiss.IndexIVFPQFastScan(plain)
        build_s = shared_s + time.process_time() - started

        def prepare(quantizer: faiss.Index, effort: int, index: faiss.Index = index) -> None:
            index.quantizer, index.nprobe = quantizer, effort

        searches = {
            f"{name}, {kind}": search
            for name, quantizer in quantizers.items()
            if code != "SQ8" or name == quickest  # its lists take nearly all of its time
            for kind, search in _searches(index, task, partial(prepare, quantizer)).items()
        }
        if code == "SQ8":  # it takes one query at a time, so fewer of them time it as well
            yield _tuned(f"IVF{lists},SQ8", build_s, searches, _first(task, SWEEP_QUERIES), 1)
        else:
            yield _tuned(f"IVF{lists},{code} fast scan", build_s, searches, task, 3)


def _first(task: Task, count: int) -> Task:
    return Task(task.queries[:count], task.twins[:count], task.recall, task.neighbours, task.max_distance)


def hnsw(descriptors: np.ndarray, task: Task) -> dict:
    faiss.omp_set_num_threads(1)
    index = faiss.IndexHNSWFlat(descriptors.shape[1], 16)
    build_s = cpu_s(lambda: [index.add(chunk) for _, chunk in _chunks(descriptors)])
    return _tuned("HNSW16", build_s, _searches(index, task, partial(setattr, index.hnsw, "efSearch")), task, 2)
