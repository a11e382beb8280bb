"""What a run will cost, as measured by `benchmarks/scale.py`, whose chance collisions exceed real footage's."""

from dataclasses import dataclass

import msgspec

from glocal.join.passes import passes_for
from glocal.join.postings import shuffle_bytes_per_keyframe
from glocal.settings import Settings

START_UP_S = 14.0  # Spark's start, and the jobs that any run has
POINT_BYTES, SIGNATURE_HEAD_BYTES = 6, 18
SCRATCH_PER_SHUFFLE = 4 / 3  # a task keeps its spills until it has merged them
EXTRACTION_CPU_S_PER_HOUR = 55.0  # of standard definition; it follows the cost of decoding


@dataclass(frozen=True)
class Costs:
    """Of one kind of sentence, for an archive of which a tenth is repeats."""

    depth: int  # of the sentences, or of the words that they are made of, at which the collisions were counted
    collisions: float  # per pair of unrelated keyframes
    per_level: float  # the share of them that each further level leaves
    comparison_ns: float  # with its share of assembling the links that chance gives
    shuffle_s_per_gb: float  # core seconds to explode, move and sort the postings
    read_s_per_gb: float  # to read the signatures, once in each pass
    keyframe_us: float  # to assemble and to build the graph
    store_mb_per_hour: float
    keyframes_per_hour: int  # of real footage, in the profile that has such sentences


COSTS = {
    "points": Costs(26, 2.8e-4, 0.68, 23.0, 8.8, 1.2, 26.0, 24.8, 5_600),
    "bits": Costs(9, 7.8e-3, 0.29, 1.2, 13.0, 2.0, 3.0, 14.0, 4_400),
}


class Plan(msgspec.Struct, frozen=True):
    hours: float
    keyframes: int
    cores: int
    comparisons: float
    shuffle_gb: float
    passes: int
    scratch_gb: float
    store_gb: float
    extraction_s: float
    linking_s: float  # link, assemble and graph


def predict(hours: float, keyframes: int, cores: int, settings: Settings) -> Plan:
    link = settings.link
    costs = COSTS[link.sentences]
    depth = link.sentence_depth if link.sentences == "points" else link.word_depth * link.sentence_length / 3
    comparisons = costs.collisions * costs.per_level ** (depth - costs.depth) * keyframes**2 / 2
    shuffle_gb, passes = keyframes * shuffle_bytes_per_keyframe(settings) / 1e9, passes_for(keyframes, settings)
    signatures_gb = keyframes * (SIGNATURE_HEAD_BYTES + POINT_BYTES * settings.extract.signature_points) / 1e9
    core_s = comparisons * costs.comparison_ns / 1e9 + keyframes * costs.keyframe_us / 1e6
    core_s += shuffle_gb * costs.shuffle_s_per_gb + passes * signatures_gb * costs.read_s_per_gb
    return Plan(
        hours=hours,
        keyframes=keyframes,
        cores=cores,
        comparisons=comparisons,
        shuffle_gb=shuffle_gb,
        passes=passes,
        scratch_gb=shuffle_gb / passes * SCRATCH_PER_SHUFFLE,
        store_gb=hours * costs.store_mb_per_hour / 1e3,
        extraction_s=hours * EXTRACTION_CPU_S_PER_HOUR / cores,
        linking_s=START_UP_S + core_s / cores,
    )
