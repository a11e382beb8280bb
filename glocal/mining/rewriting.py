"""Rewriting a store's files without some of their rows. Each function is the work of one task."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from glocal.store.files import StoreFiles
from glocal.store.signatures import PLAIN, ROW_GROUP_SIGNATURES
from glocal.store.tables import schema_of

# How each table is laid out, where that is not the default: as extraction writes it.
LAYOUTS: dict[str, dict] = {
    "footage": {"group_rows": 1, "compression_level": 1, **PLAIN},
    "signatures": {"group_rows": ROW_GROUP_SIGNATURES, "compression": "none", **PLAIN},
}
FOLDERS = {"new_keyframe_links": "keyframe_links"}

Keep = Callable[[pa.Table], np.ndarray]  # which rows stay


@dataclass(frozen=True)
class Withdrawal:
    """The links that have become void: all of the withdrawn videos', and those to earlier videos of the relinked."""

    withdrawn: np.ndarray  # serials
    relinked: np.ndarray  # serials
    serial_of_id: np.ndarray  # as it was when the video's links were made

    def key_columns(self, table: str) -> list[str]:
        return ["a_serial", "b_serial"] if "a_serial" in schema_of(table).names else ["a_id", "b_id"]

    def keep(self, rows: pa.Table) -> np.ndarray:
        earlier, later = self._sides(rows)
        return ~(np.isin(earlier, self.withdrawn) | np.isin(later, self.withdrawn) | np.isin(later, self.relinked))

    def bereft(self, files: StoreFiles, table: str, name: str) -> list[int]:
        """Serials that were linked to only some of their earlier airings, and are about to lose one of those."""
        found: set[int] = set()
        for rows in files.row_groups(name, [*self.key_columns(table), "thinned"]):
            earlier, later = self._sides(rows.filter(rows["thinned"]))
            found.update(np.unique(later[np.isin(earlier, self.withdrawn)]).tolist())
        return sorted(found)

    def _sides(self, rows: pa.Table) -> tuple[np.ndarray, np.ndarray]:
        if "a_serial" in rows.column_names:
            return rows["a_serial"].to_numpy(), rows["b_serial"].to_numpy()
        a, b = (self.serial_of_id[rows[name].to_numpy()] for name in ("a_id", "b_id"))
        return np.minimum(a, b), np.maximum(a, b)


def stale_share(files: StoreFiles, name: str, columns: Sequence[str], keep: Keep) -> float:
    """The share of the file's rows that would go. `keep` needs only `columns`, so nothing else is read."""
    counts = [(len(rows), int(keep(rows).sum())) for rows in files.row_groups(name, columns)]
    total, kept = sum(total for total, _ in counts), sum(kept for _, kept in counts)
    return 1 - kept / total if total else 1


def rewrite(files: StoreFiles, table: str, names: Sequence[str], keep: Keep | None = None) -> list[str]:
    """The files' rows that stay, in their order, as one new file; or as none, if no row does."""
    schema = schema_of(table)

    def batches() -> Iterator[pa.RecordBatch]:
        for name in names:
            for rows in files.row_groups(name, schema.names):
                yield from (rows.filter(keep(rows)) if keep else rows).cast(schema).to_batches()

    return files.write_batches(FOLDERS.get(table, table), schema, batches(), **LAYOUTS.get(table, {}))
