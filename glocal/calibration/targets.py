"""The files that tune and fit write: never in the archive, and over another file only when asked."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from glocal.archive.entries import Listing
from glocal.errors import UsageError
from glocal.paths import is_remote, locate, without_file_scheme


def check_targets(targets: Iterable[Path], archive: str, listing: Listing, overwrite: bool) -> None:
    """Refuse before the work what could not be written after it."""
    for target in targets:
        real = Path(os.path.realpath(target))
        if _is_in_archive(real, archive, listing):
            raise UsageError(f"{target} is in the archive, which is only ever read: give another place as --to")
        if real.is_dir():
            raise UsageError(f"{target} is a folder, and a file is to be written there")
        if os.path.lexists(target) and not overwrite:
            raise UsageError(f"{target} exists: give another place as --to, or allow it with --overwrite")
        folder = next(parent for parent in real.parents if parent.exists())
        if not folder.is_dir() or not os.access(real if real.exists() else folder, os.W_OK):
            raise UsageError(f"{target} cannot be written: {folder} is not a folder, or the permission is lacking")


def write_target(target: Path, content: bytes, overwrite: bool) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("wb" if overwrite else "xb") as file:
        file.write(content)


def _is_in_archive(real: Path, archive: str, listing: Listing) -> bool:
    """A catalogue's archive is the catalogue and the files that it names, and not the folder that it lies in."""
    local = without_file_scheme(archive)
    if not is_remote(local) and any(place.exists() and place.samefile(local) for place in (real, *real.parents)):
        return True
    if real.is_file():
        size = real.stat().st_size
        for path in (*listing.excluded, *(entry.path for entry in listing.entries if entry.size == size)):
            with suppress(OSError):
                if real.samefile(locate(listing.root, path)):
                    return True
    return False
