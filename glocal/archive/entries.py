"""What a listing of an archive holds."""

from dataclasses import dataclass, field
from datetime import datetime


@dataclass(slots=True)
class Entry:
    """A file, with what the catalogue says of it."""

    path: str  # escaped, and relative to the root unless a catalogue names a file outside it
    size: int
    modified_ns: int
    channel: str | None = None
    aired_at: datetime | None = None
    catalogue: dict[str, str] = field(default_factory=dict)


@dataclass(slots=True)
class Listing:
    root: str  # escaped
    entries: list[Entry] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)  # files and folders, with the reason
    excluded: set[str] = field(default_factory=set)  # in the catalogue, but left out by a filter
