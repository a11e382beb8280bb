"""A store's data files. Each gets a new name and is never changed; only the manifest makes it current."""

import os
import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any
from urllib.parse import urlsplit

import pyarrow as pa
import pyarrow.fs
import pyarrow.parquet as pq

from glocal.errors import GlocalError, UsageError
from glocal.paths import check_address, escape, locate, remote_file, without_file_scheme

ROW_GROUP_ROWS = 1 << 18
ROW_GROUP_BYTES = 32 << 20


@dataclass(frozen=True)
class StoreFiles:
    """Reads and writes by names relative to the store. It pickles as its location, so no credential travels."""

    location: str  # an absolute path or a URI

    @classmethod
    def at(cls, location: str | os.PathLike[str]) -> "StoreFiles":
        text = without_file_scheme(os.fspath(location))
        if "://" not in text:
            return cls(os.path.abspath(text))
        if (scheme := urlsplit(text).scheme) != "s3":
            raise UsageError(f"a store is a folder or an s3:// address, not {scheme}://")
        check_address(text, "a store's")
        return cls(text)

    @property
    def is_local(self) -> bool:
        return "://" not in self.location

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return StoreFiles, (self.location,)

    @cached_property
    def _resolved(self) -> tuple[pyarrow.fs.FileSystem, str]:
        if self.is_local:
            return pyarrow.fs.LocalFileSystem(), self.location
        try:
            return remote_file(locate(escape(self.location), ""))  # one client a process, not one a task
        except pa.ArrowInvalid as error:
            raise UsageError(f"{self.location} is not a store's address: {error}") from error

    @property
    def filesystem(self) -> pyarrow.fs.FileSystem:
        return self._resolved[0]

    def path(self, name: str) -> str:
        return f"{self._resolved[1].rstrip('/')}/{name}"

    def writer(self, table: str, schema: pa.Schema, **options: Any) -> tuple[str, pq.ParquetWriter]:
        """The name of a new file of `table`, and its writer, which the caller closes."""
        name = f"{table}/{uuid.uuid4().hex}.parquet"
        self.make_folder(table)
        options = {"compression": "zstd", **options}
        return name, pq.ParquetWriter(self.path(name), schema, filesystem=self.filesystem, **options)

    def write(self, table: str, rows: pa.Table, **options: Any) -> str:
        name, writer = self.writer(table, rows.schema, **options)
        with writer:
            writer.write_table(rows)
        return name

    def write_batches(
        self,
        table: str,
        schema: pa.Schema,
        batches: Iterable[pa.RecordBatch],
        group_rows: int = ROW_GROUP_ROWS,
        **options: Any,
    ) -> list[str]:
        """Stream rows into a new file, in full row groups. The list names it, or is empty if no row came."""
        groups = _grouped(batches, group_rows)
        first = next(groups, None)
        if first is None:
            return []
        name, writer = self.writer(table, schema, **options)
        with writer:
            for group in chain([first], groups):
                writer.write_table(group)
        return [name]

    def write_bytes(self, name: str, content: bytes) -> None:
        self.make_folder(name.rpartition("/")[0])
        with self.filesystem.open_output_stream(self.path(name), compression=None) as stream:
            stream.write(content)

    def read_bytes(self, name: str) -> bytes:
        """One version of the file, whole, even if it is being replaced."""
        path = self.path(name)
        if self.is_local:
            with self.filesystem.open_input_stream(path, compression=None) as stream:
                return stream.read()
        while True:  # one request asks an object's size and another reads that much, perhaps of its successor
            with self.filesystem.open_input_file(path) as file:
                content, tag = file.read_at(file.size(), 0), file.metadata().get("ETag")
            with self.filesystem.open_input_file(path) as file:
                if file.metadata().get("ETag") == tag:
                    return content

    def listing(self, folder: str) -> list[pyarrow.fs.FileInfo]:
        """What lies directly in `folder`; nothing where there is no such folder."""
        return self.filesystem.get_file_info(pyarrow.fs.FileSelector(self.path(folder), allow_not_found=True))

    def make_folder(self, folder: str) -> None:
        if self.is_local:  # an object store has none
            self.filesystem.create_dir(self.path(folder))

    def sizes(self, names: Sequence[str]) -> list[int]:
        """In bytes."""
        paths = [self.path(name) for name in names]
        if self.is_local:
            infos = self.filesystem.get_file_info(paths)
        else:  # a request for each thousand files, instead of one for each
            infos = chain.from_iterable(map(self.listing, {name.rpartition("/")[0] for name in names}))
        sizes = {info.path: info.size for info in infos}
        if absent := [path for path in paths if sizes.get(path) is None]:
            raise FileNotFoundError(f"the store lacks its file {absent[0]}")
        return [sizes[path] for path in paths]

    def open(self, name: str) -> pq.ParquetFile:
        try:
            # Joining small reads into large ones costs a local file more than it saves.
            return pq.ParquetFile(self.path(name), filesystem=self.filesystem, pre_buffer=not self.is_local)
        except pa.ArrowInvalid as error:
            raise GlocalError(f"the store's file {self.path(name)} is damaged: {error}") from error

    def row_groups(
        self, name: str, columns: Sequence[str] | None = None, first: int = 0, step: int = 1
    ) -> Iterator[pa.Table]:
        with self.open(name) as file:
            for group in range(first, file.num_row_groups, step):
                yield file.read_row_group(group, columns, use_threads=False)

    def read(self, names: Sequence[str], schema: pa.Schema, columns: Sequence[str] | None = None) -> pa.Table:
        """The rows of the named files; an empty table where there are none."""
        wanted = list(columns or schema.names)
        tables = [self.open(name).read(wanted, use_threads=False) for name in names]
        return pa.concat_tables(tables) if tables else schema.empty_table().select(wanted)


def _grouped(batches: Iterable[pa.RecordBatch], group_rows: int) -> Iterator[pa.Table]:
    held: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in batches:
        held.append(batch)
        rows, size = rows + batch.num_rows, size + batch.nbytes
        if rows >= group_rows or size >= ROW_GROUP_BYTES:
            yield pa.Table.from_batches(held)
            held, rows, size = [], 0, 0
    if rows:
        yield pa.Table.from_batches(held)
