"""Finding an archive's files. Whether a file is a video is for its content to show, so no suffix is ruled out."""

import os
import stat
from collections.abc import Sequence
from operator import attrgetter
from urllib.parse import urlsplit

from glocal.archive.entries import Entry, Listing
from glocal.errors import UsageError
from glocal.paths import (
    check_address,
    escape,
    is_remote,
    locate,
    open_file,
    remote_file,
    unescape,
    whole_seconds,
    without_file_scheme,
)
from glocal.store.manifest import FORMAT, MANIFEST

CATALOGUE_SUFFIXES = (".csv", ".tsv", ".txt")
# Beside these, any folder whose name starts with a dot. They hold deleted files, snapshots and previews.
SYSTEM_FOLDERS = frozenset(
    ("$RECYCLE.BIN", "System Volume Information", "lost+found", "@eaDir", "#recycle", "#snapshot")
)
MANIFEST_HEAD_BYTES = 200


def list_archive(archive: str, store: str | None = None, where: Sequence[str] = ()) -> Listing:
    """The files of a folder, an S3 prefix or a CSV catalogue, or one file, in the order of their paths.

    The `store`, and any other store in the archive, is left out. `where` filters a catalogue.
    """
    archive = without_file_scheme(archive)
    listing, file = _list_remote(archive, store) if is_remote(archive) else _list_local(archive, store)
    if file and file.lower().endswith(CATALOGUE_SUFFIXES):
        from glocal.archive.catalogue import list_catalogue  # its readers are slow to import

        listing = list_catalogue(listing.root, file, where)
    elif where:
        raise UsageError("a filter needs the columns of a catalogue: give a CSV file as the archive")
    listing.entries.sort(key=attrgetter("path"))
    return listing


def _is_hidden(folder_name: str) -> bool:
    return folder_name.startswith(".") or folder_name in SYSTEM_FOLDERS


def _is_manifest(location: str) -> bool:
    try:
        with open_file(location) as file:
            return f'"{FORMAT}"'.encode() in file.read(MANIFEST_HEAD_BYTES)
    except OSError:
        return False


def _list_local(archive: str, store: str | None) -> tuple[Listing, str | None]:
    """The listing, and the file's name if the archive is one file."""
    root = os.path.abspath(archive)
    try:
        status = os.stat(root)
        if stat.S_ISREG(status.st_mode):
            folder, name = map(escape, os.path.split(root))
            return Listing(folder, [Entry(name, status.st_size, status.st_mtime_ns)]), name
        return _Walk(root, store).run(), None
    except OSError as error:
        raise UsageError(f"the archive {escape(archive)} cannot be read: {error.strerror}") from error


class _Walk:
    """Links are followed last, so that a file is listed once, and by its own name where it has one."""

    def __init__(self, root: str, store: str | None) -> None:
        self._real_root = os.path.realpath(root)
        self._listing = Listing(escape(root))
        self._store = os.path.realpath(store) if store and not is_remote(store) else None
        self._seen: set[str] = set()  # real paths
        self._links: list[tuple[str, str]] = []

    def run(self) -> Listing:
        if self._real_root == self._store or _is_manifest(os.path.join(self._real_root, MANIFEST)):
            raise UsageError(f"{self._listing.root} is a store, so it cannot be the archive too")
        os.scandir(self._real_root).close()  # a root that cannot be listed is an error, not an empty archive
        self._add(self._real_root, "")
        while self._links:
            links, self._links = sorted(self._links), []
            for path, link in links:
                target = os.path.realpath(link)
                leads_up = (self._real_root + os.sep).startswith(target.rstrip(os.sep) + os.sep)
                if not leads_up:
                    self._add(target, path)
        return self._listing

    def _add(self, real: str, path: str) -> None:
        waiting = [(real, path)]
        while waiting:
            real, path = waiting.pop()
            if real in self._seen or real == self._store:
                continue
            self._seen.add(real)
            try:
                status = os.stat(real)
                if stat.S_ISREG(status.st_mode):
                    self._listing.entries.append(Entry(path, status.st_size, status.st_mtime_ns))
                elif not stat.S_ISDIR(status.st_mode):
                    self._listing.unreadable[path] = "not a regular file"
                elif not _is_hidden(os.path.basename(path)):
                    waiting += self._children(real, f"{path}/" if path else "")
            except OSError as error:
                self._listing.unreadable[path] = f"it could not be read: {error.strerror}"

    def _children(self, folder: str, prefix: str) -> list[tuple[str, str]]:
        with os.scandir(folder) as scan:
            found = list(scan)
        if any(child.name == MANIFEST and child.is_file() and _is_manifest(child.path) for child in found):
            return []
        self._links += [(prefix + escape(child.name), child.path) for child in found if child.is_symlink()]
        return [(child.path, prefix + escape(child.name)) for child in found if not child.is_symlink()]


def _list_remote(archive: str, store: str | None) -> tuple[Listing, str | None]:
    import pyarrow.fs

    parts = urlsplit(archive)
    if parts.scheme != "s3":
        raise UsageError(f"an archive is a folder, a catalogue or an s3:// address, not {parts.scheme}://")
    check_address(archive, "an archive's")
    base, mark, options = archive.partition("?")
    base = escape(base.rstrip("/"))
    root = f"{base}{mark}{options}"
    try:
        filesystem, prefix = remote_file(locate(root, ""))
        info = filesystem.get_file_info(prefix.rstrip("/"))
        if info.is_file:
            folder, _, name = base.rpartition("/")
            return Listing(f"{folder}{mark}{options}", [Entry(name, info.size, whole_seconds(info.mtime_ns))]), name
        infos = filesystem.get_file_info(pyarrow.fs.FileSelector(prefix.rstrip("/"), recursive=True))
    except (OSError, ValueError) as error:
        raise UsageError(f"the archive {base} cannot be listed: {error}") from error
    entries = [Entry(escape(i.path[len(prefix) :]), i.size, whole_seconds(i.mtime_ns)) for i in infos if i.is_file]
    unopenable = {entry.path for entry in entries if "" in entry.path.split("/")}  # Arrow lists these, but no more
    entries = [entry for entry in entries if entry.path not in unopenable]
    manifests = [entry.path for entry in entries if entry.path.rpartition("/")[2] == MANIFEST]
    stores = [path.removesuffix(MANIFEST) for path in manifests if _is_manifest(locate(root, path))]
    if store and (own := store.partition("?")[0].rstrip("/") + "/").startswith(unescape(base) + "/"):
        stores.append(escape(own[len(unescape(base)) + 1 :]))
    if "" in stores:
        raise UsageError(f"{base} is a store, so it cannot be the archive too")
    shown = (entry for entry in entries if not any(map(_is_hidden, entry.path.split("/")[:-1])))
    kept = [entry for entry in shown if not entry.path.startswith(tuple(stores))]
    return Listing(root, kept, dict.fromkeys(unopenable, "its key has two slashes in a row")), None
