"""An archive that is given as a CSV file of paths, with a channel, an air time and any other columns."""

import os
import stat
import unicodedata
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, time
from urllib.parse import urlsplit

from glocal.archive.dates import day_comes_first, parse_date, parse_time_of_day
from glocal.archive.entries import Entry, Listing
from glocal.archive.filters import Filter
from glocal.errors import UsageError
from glocal.paths import escape, is_remote, locate, size_and_time, unescape, without_file_scheme
from glocal.sheets import Row, heading_key, read_sheet

REQUIRED = {"path": ("file path", "file", "file name", "video")}
OPTIONAL = {
    "channel": ("station",),
    "aired_at": ("aired", "air date", "broadcast date", "tx date", "date", "date time"),
    "air_time": ("broadcast time", "tx time", "time"),
}
NO_VALUE = ("", "-", "n/a", "na", "null", "none", "#n/a", "unknown")
REMOTE_LOOKUPS_AT_ONCE = 32


def list_catalogue(root: str, name: str, where: Sequence[str]) -> Listing:
    """The files that the catalogue `name` lists. Relative paths start from its own folder, `root`."""
    rows = read_sheet(locate(root, name), REQUIRED, OPTIONAL)
    filters = [(condition, _column_of(condition, rows)) for condition in map(Filter.parse, where)]
    day_first = day_comes_first(row["aired_at"] or row["air_time"] for row in rows)
    listing = Listing(root)
    listed: dict[str, tuple[Row, Entry]] = {}
    channels: dict[str, str] = {}  # one channel has one spelling, the first
    for row in rows:
        channel = channels.setdefault(unicodedata.normalize("NFKC", row["channel"]).casefold(), row["channel"])
        entry = Entry(_path(root, row), 0, 0, channel or None, _aired_at(row, day_first), row.others)
        earlier_row, earlier = listed.setdefault(entry.path, (row, entry))
        if earlier != entry:
            raise row.error(f"{entry.path} is also on line {earlier_row.line}, with other values: list a file once")
    kept = []
    for _, entry in listed.values():
        cells = {"path": entry.path, "channel": entry.channel, "aired_at": entry.aired_at}
        if all(test.accepts(cells.get(column, entry.catalogue.get(column))) for test, column in filters):
            kept.append(entry)
        else:
            listing.excluded.add(entry.path)
    if listed and not kept:
        raise UsageError(f"no row of {name} passes the filter {' and '.join(where)}")
    _look_up(listing, kept)
    return listing


def _column_of(condition: Filter, rows: list[Row]) -> str:
    """The name under which entries hold the column that a filter means."""
    own = {"path": REQUIRED["path"], "channel": OPTIONAL["channel"], "aired_at": (*OPTIONAL["aired_at"], "air time")}
    others = sorted({heading for row in rows for heading in row.others})
    names = {heading_key(alias): column for column, aliases in own.items() for alias in (column, *aliases)}
    names |= {heading_key(heading): heading for heading in others}
    if heading_key(condition.column) not in names:
        raise UsageError(f"the filter {condition.text!r} names no column: there are {', '.join([*own, *others])}")
    return names[heading_key(condition.column)]


def _aired_at(row: Row, day_first: bool | None) -> datetime | None:
    day, clock = ("" if row[name].lower() in NO_VALUE else row[name] for name in ("aired_at", "air_time"))
    try:
        if not day:  # a lone "air time" column holds the date too
            return parse_date(clock, day_first) if clock and "aired_at" not in row.cells else None
        moment = parse_date(day, day_first)
        return datetime.combine(moment.date(), time()) + parse_time_of_day(clock) if clock else moment
    except ValueError as error:
        raise row.error(str(error)) from error


def _path(root: str, row: Row) -> str:
    """The row's path as the store keeps it. An escaped path, as in an export, names the same file as it did there."""
    written = row["path"]
    if not written or "\0" in unescape(written):
        raise row.error("there is no path")
    written = without_file_scheme(written)
    if is_remote(written):
        parts = urlsplit(written)
        if parts.scheme != "s3" or not written.startswith(f"s3://{parts.hostname}/"):
            raise row.error("a path must name a file or an object such as s3://bucket/key")
        return escape(unescape(written)).removeprefix(root.partition("?")[0] + "/")
    if is_remote(root):
        return escape(unescape(written.removeprefix("./")))
    folder = unescape(root)
    # It may have been typed on Windows, or with its accents composed otherwise than on the disk.
    slashed = written.replace("\\", "/")
    literal = (written, slashed, *(unicodedata.normalize(form, slashed) for form in ("NFC", "NFD")))
    spellings = [unescape(written), *(os.fsdecode(text.encode()) for text in literal)]
    locations = [os.path.join(folder, spelling) for spelling in dict.fromkeys(spellings)]
    location = os.path.normpath(next(filter(os.path.lexists, locations), locations[0]))
    return escape(location.removeprefix(folder.rstrip("/") + "/"))


def _look_up(listing: Listing, entries: list[Entry]) -> None:
    def problem(entry: Entry) -> str | None:
        location = locate(listing.root, entry.path)
        try:
            entry.size, entry.modified_ns = size_and_time(location)
            return None if is_remote(location) or stat.S_ISREG(os.stat(location).st_mode) else "not a regular file"
        except OSError as error:
            return f"it could not be read: {error.strerror or error}"

    with ThreadPoolExecutor(REMOTE_LOOKUPS_AT_ONCE) as pool:
        is_slow = is_remote(listing.root) or any(is_remote(entry.path) for entry in entries)
        problems = list(pool.map(problem, entries) if is_slow else map(problem, entries))
    for entry, reason in zip(entries, problems, strict=True):
        if reason:
            listing.unreadable[entry.path] = reason
        else:
            listing.entries.append(entry)
