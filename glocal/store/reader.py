"""Reading a store. No lock is taken: a reader sees the last finished results, whatever a writer is doing."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import pyarrow as pa
import xxhash

from glocal.errors import GlocalError, UsageError
from glocal.settings import Settings
from glocal.store.files import StoreFiles
from glocal.store.manifest import MANIFEST, Manifest, Snapshot, decode_manifest
from glocal.store.tables import schema_of

if TYPE_CHECKING:
    from glocal.features.model import Model


def read_manifest(files: StoreFiles) -> Manifest:
    try:
        return decode_manifest(files.read_bytes(MANIFEST), files.location)
    except (FileNotFoundError, NotADirectoryError) as error:
        raise UsageError(f"{files.location} is not a Glocal store: `glocal mine` makes one") from error


class Store:
    """The tables as they were when it was opened. Open it again to see a later run's."""

    def __init__(self, files: StoreFiles, snapshot: Snapshot) -> None:
        self.files = files
        self.snapshot = snapshot

    @classmethod
    def open(cls, location: str | os.PathLike[str]) -> "Store":
        files = StoreFiles.at(location)
        results = read_manifest(files).results
        if results is None:
            raise GlocalError(f"{files.location} has no results yet: its first run has not finished")
        return cls(files, results)

    @property
    def settings(self) -> Settings:
        return self.snapshot.settings

    @property
    def root(self) -> str:
        return self.snapshot.root

    @property
    def version(self) -> str:
        """Changes when any table does, so it can key a cache."""
        return xxhash.xxh64_hexdigest("\n".join(sorted(self.snapshot.file_names())).encode())

    @cached_property
    def model(self) -> "Model":
        from glocal.features.model import Model

        return Model.from_bytes(self.files.read_bytes(self.snapshot.model))

    @cached_property
    def videos(self) -> pa.Table:
        return self.read("videos")

    def table_files(self, name: str) -> list[str]:
        return list(self.snapshot.tables.get(name, ()))

    def read(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        """A whole table as it is stored: by video id, in milliseconds, rejected links included."""
        return self.files.read(self.table_files(name), schema_of(name), columns)

    def batches(self, name: str, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """The same rows, a row group at a time. There is always one table, if only an empty one."""
        names = self.table_files(name)
        if not names:
            yield self.read(name, columns)
        for file_name in names:
            yield from self.files.row_groups(file_name, columns)
