"""What people enter: verdicts on links, and labels on footage.

Each entry is a new file under `notes/`, which no manifest names and nothing removes, so it needs no lock. Notes speak
of video ids and intervals, never of rows, so they hold when mining finds a link again with slightly different edges.
"""

import uuid
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import xxhash

from glocal.store.files import StoreFiles
from glocal.store.graph_schemas import LINK_KEY
from glocal.store.schemas import LINKS

NOTES_FOLDER = "notes"

Verdict = Literal["confirmed", "rejected", "cleared"]

NOTED_AT = pa.field("noted_at", pa.timestamp("us", "UTC"))
VERDICTS = pa.schema([*(LINKS.field(name) for name in LINK_KEY), ("verdict", pa.string()), NOTED_AT])
LABELS = pa.schema(
    [
        ("video_id", pa.int32()),
        ("start_ms", pa.int64()),
        ("end_ms", pa.int64()),
        ("label", pa.string()),
        ("origin", pa.string()),  # the name of the file that it was read from
        ("withdrawn", pa.bool_()),
        NOTED_AT,
    ]
)
LABEL_KEY = ["video_id", "start_ms", "end_ms", "label"]

# A verdict is about a link if it covers this share of the link on both sides, and pairs the same moments.
MIN_JUDGED_SHARE = 0.5
MAX_JUDGED_SHIFT_MS = 2_000


def add_verdict(files: StoreFiles, link: Mapping[str, Any], verdict: Verdict) -> None:
    """Record a verdict on a row of `links` or `stills`. It replaces earlier ones, and `cleared` takes them back."""
    row = {**{name: link[name] for name in LINK_KEY}, "verdict": verdict}
    _append(files, "verdicts", [row], VERDICTS)


def read_verdicts(files: StoreFiles) -> pa.Table:
    """Every verdict ever given, oldest first."""
    return _read(files, "verdicts", VERDICTS)


def verdicts_digest(verdicts: pa.Table) -> str:
    """Changes when the rejected links may have. Confirming a link that was never rejected leaves it as it is."""
    rejected_pairs: set[frozenset[int]] = set()
    digest = xxhash.xxh3_128()
    for row in verdicts.select([*LINK_KEY, "verdict"]).to_pylist():
        pair = frozenset((row["a_id"], row["b_id"]))
        if row["verdict"] == "rejected":
            rejected_pairs.add(pair)
        if pair in rejected_pairs:
            digest.update(repr(list(row.values())).encode())
    return digest.hexdigest()


def link_verdicts(links: pa.Table, verdicts: pa.Table) -> pa.Array:
    """For each link, `confirmed`, `rejected` or null. `links` needs the columns of LINK_KEY."""
    latest = np.full(len(links), -1)
    if len(verdicts):
        rows = links.select(LINK_KEY).append_column("row", pa.array(np.arange(len(links))))
        given = verdicts.select(LINK_KEY).append_column("number", pa.array(np.arange(len(verdicts))))
        swapped = given.rename_columns([*LINK_KEY[3:], *LINK_KEY[:3], "number"]).select(given.column_names)
        both_ways = pa.concat_tables([given, swapped])
        met = rows.join(both_ways, ["a_id", "b_id"], join_type="inner", right_suffix="_judged", use_threads=False)
        met = met.filter(_is_judged(met))
        np.maximum.at(latest, met["row"].to_numpy(), met["number"].to_numpy())
    found = verdicts["verdict"].combine_chunks().take(pa.array(latest, mask=latest < 0))
    return pc.if_else(pc.equal(found, "cleared"), None, found)


def without_rejected(links: pa.Table, verdicts: pa.Table) -> pa.Table:
    """The links, or stills, that nobody has rejected."""
    if not len(verdicts):
        return links
    return links.filter(pc.not_equal(link_verdicts(links, verdicts), "rejected").fill_null(True))


def add_labels(files: StoreFiles, labels: Sequence[Mapping[str, Any]]) -> None:
    """Record rows of LABELS, all or none. `noted_at` is filled in."""
    _append(files, "labels", labels, LABELS)


def read_labels(files: StoreFiles) -> pa.Table:
    """The labels in force: each once, however often it was entered, and none that was last withdrawn."""
    entered = _read(files, "labels", LABELS)
    numbered = entered.select(LABEL_KEY).append_column("row", pa.array(np.arange(len(entered))))
    last_rows = numbered.group_by(LABEL_KEY, use_threads=False).aggregate([("row", "max")])["row_max"]
    latest = entered.take(np.sort(last_rows.to_numpy()))
    return latest.filter(pc.invert(latest["withdrawn"]))


def _is_judged(met: pa.Table) -> np.ndarray:
    covered = np.ones(len(met), bool)
    moments = []  # where the link's middle falls in the judged interval, as a share of it
    for side in "ab":
        start, end, judged_start, judged_end = (
            met[f"{side}_{edge}_ms{suffix}"].to_numpy() for suffix in ("", "_judged") for edge in ("start", "end")
        )
        covered &= np.minimum(end, judged_end) - np.maximum(start, judged_start) >= MIN_JUDGED_SHARE * (end - start)
        judged_ms = np.maximum(judged_end - judged_start, 1)
        moments.append(((start + end) / 2 - judged_start) / judged_ms)
    return covered & (np.abs(moments[0] - moments[1]) * judged_ms <= MAX_JUDGED_SHIFT_MS)


def _append(files: StoreFiles, kind: str, rows: Sequence[Mapping[str, Any]], schema: pa.Schema) -> None:
    now = datetime.now(UTC)
    table = pa.Table.from_pylist([{**row, "noted_at": now} for row in rows], schema)
    folder = f"{NOTES_FOLDER}/{kind}"
    path = files.path(f"{folder}/{now:%Y%m%dT%H%M%S%f}-{uuid.uuid4().hex}.parquet")
    files.make_folder(folder)
    # An object appears whole. A file does so by its suffix, which readers go by.
    staged = f"{path}.partial" if files.is_local else path
    pq.write_table(table, staged, filesystem=files.filesystem)
    if staged != path:
        files.filesystem.move(staged, path)


def _read(files: StoreFiles, kind: str, schema: pa.Schema) -> pa.Table:
    folder = f"{NOTES_FOLDER}/{kind}"
    names = (f"{folder}/{info.base_name}" for info in files.listing(folder) if info.extension == "parquet")
    return files.read(sorted(names), schema)
