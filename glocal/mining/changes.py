"""What has happened to the archive since the last run: files added, changed, moved and gone."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

from glocal.archive.entries import Entry, Listing
from glocal.errors import GlocalError, UsageError
from glocal.mining.work import Row, Work
from glocal.store.schemas import VIDEOS

BLANK: Row = dict.fromkeys(VIDEOS.names)
CATALOGUE_COLUMNS = ("channel", "aired_at", "catalogue")


def awaiting_extraction(video: int, path: str) -> Row:
    return _without_data(video, path, "not extracted yet")


def entries_to_fingerprint(work: Work, listing: Listing) -> list[Entry]:
    """Files that may be a known video under another name, or with another date. Only their bytes can tell."""
    sizes = {row["size"] for row in _displaced(work, listing)}
    known = {row["path"]: row for row in (work.rows | work.aside).values()}
    return [entry for entry in listing.entries if entry.size in sizes and not _same_file(known.get(entry.path), entry)]


def apply_listing(work: Work, listing: Listing, fingerprints: Mapping[str, str], *, prune: bool) -> None:
    """Bring the rows up to date with the listing, and name on the backlog the videos that have to be decoded."""
    recognised = _recognise(_displaced(work, listing), fingerprints)
    if listing.root != work.snapshot.root and not recognised and not prune:
        _check_same_archive(work, listing)
    claimed = {row["id"] for row in recognised.values()}
    known = {row["path"]: row for row in (work.rows | work.aside).values() if row["id"] not in claimed}
    rows: dict[int, Row] = {}
    to_extract = []
    for entry in listing.entries:
        row = known.pop(entry.path, None)
        if entry.path in recognised:
            row = recognised[entry.path] | {"path": entry.path, "modified_ns": entry.modified_ns}
        row = _as_listed(row or awaiting_extraction(work.new_id(), entry.path), entry)
        rows[row["id"]] = row
        if row["retry"] or not _same_file(row, entry):
            to_extract.append(row["id"])

    absent = [row for row in known.values() if row["serial"] is not None]
    if prune:
        absent = _after_pruning(absent, listing)
    aside: dict[int, Row] = {}
    for row in absent:
        excluded = row["path"] in listing.excluded
        place = aside if excluded or row["id"] in work.aside else rows
        place[row["id"]] = row if excluded else row | {"state": "missing"}
    for path in sorted(listing.unreadable.keys() - {row["path"] for row in absent}):
        video = known[path]["id"] if path in known else work.new_id()
        rows[video] = _without_data(video, path, listing.unreadable[path])

    moved = [row for path, row in recognised.items() if row["path"] != path]
    work.rows, work.aside, work.backlog.to_extract = rows, aside, to_extract
    work.snapshot.root = listing.root
    work.relink(_with_twins(moved, rows.values()))


def with_extraction(row: Row, extracted: Row) -> Row:
    """The row after an attempt to decode its file. A failure that may pass costs none of the data that it had."""
    if extracted["serial"] is None and extracted["retry"] and row["serial"] is not None:
        reason = f"kept from an earlier run, since reading it again failed: {extracted['reason']}"
        return row | {"state": "partial", "reason": reason, "retry": True}
    return BLANK | extracted | {name: row[name] for name in ("id", *CATALOGUE_COLUMNS)}


def _without_data(video: int, path: str, reason: str) -> Row:
    return BLANK | {"id": video, "path": path, "state": "failed", "reason": reason, "retry": True}


def _same_file(row: Row | None, entry: Entry | None) -> bool:
    return bool(row and entry and (row["size"], row["modified_ns"]) == (entry.size, entry.modified_ns))


def _displaced(work: Work, listing: Listing) -> list[Row]:
    """The extracted videos whose file is not where and as it was."""
    listed = {entry.path: entry for entry in listing.entries}
    return [
        row
        for row in (work.rows | work.aside).values()
        if row["serial"] is not None
        and row["path"] not in listing.excluded
        and not _same_file(row, listed.get(row["path"]))
    ]


def _check_same_archive(work: Work, listing: Listing) -> None:
    """Another archive whose files have the same names would replace the data of this one's."""
    known = {row["path"]: row for row in (work.rows | work.aside).values() if row["serial"] is not None}
    namesakes = [entry for entry in listing.entries if entry.path in known]
    if namesakes and not any(_same_file(known[entry.path], entry) for entry in namesakes):
        raise UsageError(
            f"{listing.root} holds none of the videos of {work.snapshot.root}, and its {namesakes[0].path} would "
            "replace the one in the store. Name a new store, or add --prune to replace them all"
        )


def _recognise(displaced: list[Row], fingerprints: Mapping[str, str]) -> dict[str, Row]:
    """The row of each path whose bytes are known. A video stays at its own path before it is said to have moved."""
    found = {row["path"]: row for row in displaced if fingerprints.get(row["path"]) == row["fingerprint"]}
    unclaimed = defaultdict(list)
    for row in reversed(displaced):
        if row["path"] not in found:
            unclaimed[row["fingerprint"]].append(row)
    for path, fingerprint in sorted(fingerprints.items()):
        if path not in found and unclaimed[fingerprint]:
            found[path] = unclaimed[fingerprint].pop()
    return found


def _as_listed(row: Row, entry: Entry) -> Row:
    aired_at = entry.aired_at and entry.aired_at.replace(microsecond=entry.aired_at.microsecond // 1000 * 1000)
    listed: Row = {"channel": entry.channel, "aired_at": aired_at, "catalogue": list(entry.catalogue.items()) or None}
    if row["state"] == "missing":  # it has kept its reason, which only a partial video has
        listed["state"] = "partial" if row["reason"] else "ok"
    return row | listed


def _after_pruning(absent: list[Row], listing: Listing) -> list[Row]:
    """A video stays if the filter only hides it, or if its folder could not be read."""
    if not listing.entries and not listing.excluded and any(row["state"] != "missing" for row in absent):
        raise GlocalError(
            f"{listing.root} holds no file at all, as if its disk were not mounted, so nothing was pruned. "
            "To empty the store, mine once without --prune, and then with it"
        )
    return [
        row
        for row in absent
        if row["path"] in listing.excluded
        or any(str(folder) in listing.unreadable for folder in PurePosixPath(row["path"]).parents)
    ]


def _with_twins(moved: list[Row], rows: Iterable[Row]) -> list[int]:
    """Between byte-identical videos the paths decide which is a link's side `a`, so a move can turn it round."""
    fingerprints = {row["fingerprint"] for row in moved}
    alike = [row for row in rows if row["serial"] is not None and row["fingerprint"] in fingerprints]
    copies = Counter(row["fingerprint"] for row in alike)
    return [row["serial"] for row in alike if copies[row["fingerprint"]] > 1]
