"""Writing a store: taking its lock, committing its manifest, and deleting the files that nobody needs."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime, timedelta

from glocal.errors import UsageError
from glocal.settings.run import RunSettings
from glocal.store.files import StoreFiles
from glocal.store.lock import LOCK, NEXT_MANIFEST, Lock, folder_lock
from glocal.store.manifest import MANIFEST, Manifest, Snapshot, decode_manifest
from glocal.store.reader import read_manifest

OUR_FILE = re.compile(r"[0-9a-f]{32}\.(parquet|model)")
# What a new store's place may already hold: the traces of a first run that died at once, and of a new disk.
HARMLESS = {LOCK, NEXT_MANIFEST, "lost+found", ".DS_Store"}
FIRST_FOLDERS = ("models", "videos", "footage", "signatures", "keyframe_links", "links", "stills")


class StoreWriter:
    """Changes to `manifest` take effect, all together, at `commit`."""

    def __init__(self, files: StoreFiles, lock: Lock) -> None:
        self.files = files
        self._lock = lock
        content = lock.read_manifest()
        self.manifest = decode_manifest(content, files.location) if content else Manifest(folders=list(FIRST_FOLDERS))
        self._stored = self._named_files()

    def commit(self) -> None:
        named = self._named_files()
        self.manifest.generation += 1
        folders = {name.partition("/")[0] for name in named if name != self.manifest.summary}
        self.manifest.folders = sorted(folders.union(self.manifest.folders))
        self._lock.replace_manifest(self.manifest.encode(), named - self._stored)
        self._stored = named

    def publish(self, results: Snapshot, summary: str) -> None:
        """Make a finished run's tables the ones that readers see."""
        manifest, now = self.manifest, datetime.now(UTC)
        if manifest.results:
            manifest.superseded |= dict.fromkeys(manifest.results.file_names() - results.file_names(), now)
        manifest.results, manifest.finished_at, manifest.summary, manifest.unfinished = results, now, summary, None
        self.commit_and_clean(results.settings.run)

    def commit_and_clean(self, settings: RunSettings) -> None:
        """Also delete what failed tasks and runs left behind, and superseded files that have outlived their readers."""
        oldest = datetime.now(UTC) - timedelta(hours=settings.keep_superseded_hours)
        self.manifest.superseded = {name: since for name, since in self.manifest.superseded.items() if since > oldest}
        # Listed first: the commit then proves that no later writer had begun, whose new files these might be.
        present = self._present_files()
        self.commit()
        self._delete(present - self._stored)

    def free_space(self) -> None:
        """Delete a failed run's leftovers without a commit, which a full disk would refuse."""
        if self.files.is_local:  # where the lock cannot have been lost
            named = StoreWriter(self.files, self._lock)._stored
            self._delete(self._present_files() - named)

    def _named_files(self) -> set[str]:
        manifest = self.manifest
        snapshots = (manifest.results, manifest.unfinished.snapshot if manifest.unfinished else None)
        names = set(manifest.superseded).union(*(snapshot.file_names() for snapshot in snapshots if snapshot))
        return names | {manifest.summary} if manifest.summary else names

    def _present_files(self) -> set[str]:
        return {
            f"{folder}/{info.base_name}"
            for folder in self.manifest.folders
            for info in self.files.listing(folder)
            if OUR_FILE.fullmatch(info.base_name)
        }

    def _delete(self, names: set[str]) -> None:
        for name in names:
            with suppress(FileNotFoundError):
                self.files.filesystem.delete_file(self.files.path(name))


@contextmanager
def open_writer(
    location: str | os.PathLike[str], settings: RunSettings | None = None, *, create: bool = False
) -> Iterator[StoreWriter]:
    """Hold the store's lock. With `create`, a place that is absent or empty becomes a store."""
    files = StoreFiles.at(location)
    # Whatever is not a store is refused before the lock is written into it.
    kept = None if create and is_vacant(files) else read_manifest(files).latest
    with _lock(files, settings or (kept.settings.run if kept else RunSettings())) as lock:
        writer = StoreWriter(files, lock)
        writer.manifest.writer = uuid.uuid4().hex
        writer.free_space()
        writer.commit()  # from here on, a writer that has lost its lease can commit nothing
        yield writer


def is_vacant(files: StoreFiles) -> bool:
    """Whether a store could be made here. A place that holds something else is refused."""
    if files.is_local and os.path.exists(files.location) and not os.path.isdir(files.location):
        raise UsageError(f"{files.location} is a file, and a store is a folder")
    names = {info.base_name for info in files.listing("")}
    if MANIFEST not in names and names - HARMLESS:
        raise UsageError(f"{files.location} is not a Glocal store, and is not empty: name a new or empty folder")
    return MANIFEST not in names


def _lock(files: StoreFiles, settings: RunSettings) -> AbstractContextManager[Lock]:
    if files.is_local:
        return folder_lock(files.location)
    from glocal.store.lease import lease_lock  # boto3 takes a while to import

    return lease_lock(files, settings.lease_s)
