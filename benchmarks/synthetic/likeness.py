"""The statistics in which synthetic signatures must match real ones.

    python -m benchmarks.synthetic.likeness STORE TRUTH.csv     # measures a mined yardstick, and updates real.json

Real keyframes are unrelated if their footage comes from different `original-*` videos. Insets, which hold two clips,
and copies under the one set of captions are left out.
"""

import csv
import json
import sys
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks.synthetic.footage import signatures
from benchmarks.synthetic.points import STYLES
from benchmarks.synthetic.schedule import FRESH, HOUR_FRAMES
from glocal.join.buckets import join_buckets
from glocal.join.evidence import CHANCE_EVIDENCE, CHANCE_RATE, EVIDENCE_PER_DECADE, required_evidence
from glocal.join.partners import bucket_order
from glocal.join.points import PLACE_BITS, anchored_words, dice_pairs
from glocal.join.postings import EVERY_BUCKET, NEW, SERIAL, Join, Share, explode
from glocal.join.signatures import Signatures
from glocal.settings import load_settings
from glocal.store.reader import Store
from glocal.store.signatures import from_batch

REAL = Path(__file__).with_name("real.json")
PAPER_DEPTH = 9  # as in the paper's own runs of thousands of hours
SAMPLE = 4_000  # keyframes, about as many as the yardstick has
SEED_SAMPLE_HOURS = 40
DICE_STEPS = {"robust": (0.15, 0.2, 0.25), "paper": (0.35, 0.45, 0.55)}


def settings_of(profile):
    return load_settings(profile, link={"word_depth": PAPER_DEPTH} if profile == "paper" else {})


def concatenated(parts):
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    sizes = np.concatenate([np.diff(part.starts) for part in parts])
    return Signatures(*columns)._replace(starts=np.concatenate([[0], sizes.cumsum()]).astype(np.int32))


def taken(whole, kept, serials):
    sizes = np.diff(whole.starts)
    points, starts = np.repeat(kept, sizes), np.concatenate([[0], sizes[kept].cumsum()]).astype(np.int32)
    rest = (column[kept] for column in (whole.times_ms, whole.sentences, whole.moving))
    return Signatures(serials[kept].astype(np.int32), *rest, starts, whole.cells[points], whole.places[points])


def postings(sample, join, share=None):
    roles = np.full(sample.serials.max() + 2, NEW, np.uint8)
    return explode(sample, roles, join, share or Share(0, 1, 1, EVERY_BUCKET))[0], roles


def buckets(rows):
    order, keys = bucket_order(rows)
    return [members for members in np.split(order, np.flatnonzero(np.diff(keys)) + 1) if len(members) > 1]


def unrelated_pairs(serials):
    return (len(serials) ** 2 - (np.bincount(serials).astype(float) ** 2).sum()) / 2


def measure(sample, settings):
    """Keyframes of different serials must be unrelated."""
    join, count = Join.of(settings), len(sample.serials)
    owners = np.repeat(np.arange(count), np.diff(sample.starts))
    words = sparse.csr_matrix((np.ones(len(owners), np.float32), (owners, sample.cells >> 32 - join.word_depth)))
    words = words.sign().toarray()
    sizes, frequencies = words.sum(axis=1), np.sort(words.sum(axis=0)) / words.sum()
    dice, apart = 2 * words @ words.T / (sizes[:, None] + sizes + 1e-9), sample.serials[:, None] < sample.serials
    rows, _ = postings(sample, join)
    every = buckets(rows)
    collisions = np.sort([unrelated_pairs(rows[members, SERIAL]) for members in every])
    figures = {
        "effective words": 1 / (frequencies**2).sum(),
        "share of the commonest tenth of the words": frequencies[-len(frequencies) // 10 :].sum(),
        "Dice of neighbouring keyframes": np.diagonal(dice, 1)[np.diff(sample.serials) == 0].mean(),
        "collisions per unrelated pair": collisions.sum() / apart.sum(),
        "share of those in the 100 fullest buckets": collisions[-100:].sum() / collisions.sum(),
        **{f"unrelated pairs with Dice > {step}": (dice[apart] > step).mean() for step in DICE_STEPS[settings.profile]},
    }
    if join.by_points:
        table, passed = np.zeros(1 << join.word_depth + PLACE_BITS, np.int32), 0
        for members in every:
            serials = rows[members, SERIAL]
            words, _, sizes = anchored_words(rows, rows.view(np.uint16), members, join, table)
            passed += len(
                dice_pairs(words, sizes, serials.searchsorted(serials), 0, len(members), join.min_dice, table)
            )
        figures["pairs above min_dice per unrelated pair"] = passed / apart.sum()
    return {name: float(f"{value:.3g}") for name, value in figures.items()}


def fresh(hours, style, frames=HOUR_FRAMES, first=0):
    pieces = (np.array([[video, 0, frames, 10**9 + video, 0, 1000, 0, FRESH]]) for video in range(first, first + hours))
    return concatenated([signatures(piece, style) for piece in pieces])


def compare(settings):
    """Rows of a name, the real figure and the synthetic one."""
    style = STYLES[settings.profile]
    synthetic = measure(fresh(SAMPLE // 100, style, HOUR_FRAMES * 100 // 2870), settings)
    rows = [(name, real, synthetic[name]) for name, real in json.loads(REAL.read_text())[settings.profile].items()]
    if (join := Join.of(settings)).by_points:
        sample = fresh(SEED_SAMPLE_HOURS, style)
        strengths = join_buckets(*postings(sample, join), join)[0]["strength"].to_numpy()
        for least in (join.min_evidence, required_evidence(settings.link.planned_hours)):
            real = CHANCE_RATE * 10 ** ((CHANCE_EVIDENCE - least) / EVIDENCE_PER_DECADE)
            rate = (strengths >= least).sum() / unrelated_pairs(sample.serials)
            rows.append((f"seeds of evidence {least} per unrelated pair (real: extrapolated)", real, rate))
    return rows


def real_sample(store, truth):
    whole = concatenated([from_batch(batch) for batch in store.read("signatures").to_batches()])
    serial_of = dict(zip(*(store.videos[column].to_pylist() for column in ("path", "serial")), strict=True))
    sources = np.full(len(whole.serials), -1)
    for row in csv.DictReader(truth.open()):
        if row["kind"].split("/")[-1] not in ("optional", "inset", "captions", "mixed"):
            source, seconds = serial_of[row["a_path"]], whole.times_ms / 1000
            during = (seconds >= float(row["b_start"])) & (seconds < float(row["b_end"]))
            sources[(whole.serials == source) | (whole.serials == serial_of[row["b_path"]]) & during] = source
    return taken(whole, sources >= 0, sources)


if __name__ == "__main__":
    opened = Store.open(sys.argv[1])
    measured = measure(real_sample(opened, Path(sys.argv[2])), settings_of(opened.settings.profile))
    REAL.write_text(json.dumps({**json.loads(REAL.read_text()), opened.settings.profile: measured}, indent=1) + "\n")
    print(json.dumps(measured))
