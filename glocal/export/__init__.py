"""The tables as users get them, by path and in seconds, and the files that they can be written to."""

import pkgutil
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from glocal.errors import UsageError

if TYPE_CHECKING:
    import pyarrow as pa

    from glocal.store.reader import Store

# function(store) -> Iterable[pa.Table]: the table in pieces of one schema; at least one piece, if only an empty one.
TABLES = {
    "links": "glocal.export.links:links",
    "stills": "glocal.export.links:stills",
    "videos": "glocal.export.videos:videos",
    "families": "glocal.export.graph:families",
    "sequences": "glocal.export.graph:sequences",
    "edges": "glocal.export.graph:edges",
    "containment": "glocal.export.graph:containment",
    "airings": "glocal.export.graph:airings",
    "segments": "glocal.export.graph:segments",
    "originality": "glocal.export.graph:originality",
    "duplicates": "glocal.export.graph:duplicates",
    "annotations": "glocal.export.graph:annotations",
    "merges": "glocal.export.graph:merges",
}

# function(pieces, binary stream): formats that hold any table.
FORMATS = {
    ".csv": "glocal.export.formats:write_csv",
    ".jsonl": "glocal.export.formats:write_json_lines",
    ".ndjson": "glocal.export.formats:write_json_lines",
    ".parquet": "glocal.export.formats:write_parquet",
}

# function(store, table name, path): formats with a shape of their own. It refuses a table that does not fit it.
DOCUMENTS = {
    ".graphml": "glocal.export.network:write_graphml",
    ".gexf": "glocal.export.network:write_gexf",
    ".otio": "glocal.export.timeline:write_otio",
}


def table_pieces(store: "Store", table: str) -> Iterable["pa.Table"]:
    if table not in TABLES:
        raise UsageError(f"there is no table {table!r}: use one of {', '.join(TABLES)}")
    return pkgutil.resolve_name(TABLES[table])(store)


def export_table(store: "Store", table: str, target: Path) -> None:
    suffix = target.suffix.lower()
    if suffix in DOCUMENTS:
        with _replacing(target) as staged:
            pkgutil.resolve_name(DOCUMENTS[suffix])(store, table, staged)
    else:
        write_pieces(table_pieces(store, table), target)


def check_target(target: Path) -> None:
    """Refuse a file that `write_pieces` could not write, before the work whose result it is to hold."""
    if str(target) != "-" and target.suffix.lower() not in FORMATS:
        raise UsageError(f"cannot tell the format of {target}: end its name with one of {', '.join(FORMATS)}")


def write_pieces(pieces: Iterable["pa.Table"], target: Path) -> None:
    """Stream a table to a file in the format of its suffix. `-` is CSV on standard output."""
    check_target(target)
    if str(target) == "-":
        pkgutil.resolve_name(FORMATS[".csv"])(pieces, sys.stdout.buffer)
        return
    with _replacing(target) as staged, staged.open("wb") as stream:
        pkgutil.resolve_name(FORMATS[target.suffix.lower()])(pieces, stream)


@contextmanager
def _replacing(target: Path) -> Iterator[Path]:
    """A file that takes the target's place once it is complete, so that a failure leaves an older export whole."""
    real = target.resolve()
    real.parent.mkdir(parents=True, exist_ok=True)
    staged = real.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        yield staged
        staged.replace(real)
    finally:
        staged.unlink(missing_ok=True)
