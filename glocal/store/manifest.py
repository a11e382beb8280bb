"""The manifest: the one file of a store that changes. It names the current files, and is replaced in one step."""

from datetime import datetime
from typing import Literal

import msgspec

from glocal.errors import GlocalError, UsageError
from glocal.footage import EXTRACTOR_VERSION, THUMBNAIL_CODING_VERSION
from glocal.settings import Settings

MANIFEST = "manifest.json"
FORMAT = "glocal-store"
FORMAT_VERSION = 1

Stage = Literal["extract", "link", "assemble", "graph"]
STAGES: tuple[Stage, ...] = ("extract", "link", "assemble", "graph")


class Snapshot(msgspec.Struct, kw_only=True):
    """Tables that belong together, and what made them."""

    root: str  # the archive, to which the videos' paths are relative
    where: list[str] = []  # the filter on the catalogue
    settings: Settings
    model: str  # the store's own copy of the fitted model
    model_digest: str
    extractor_version: int
    thumbnail_coding_version: int
    tables: dict[str, list[str]] = {}  # each table's files

    @property
    def is_of_other_extractor(self) -> bool:
        """Whether this release would describe its videos otherwise."""
        return (self.extractor_version, self.thumbnail_coding_version) != (EXTRACTOR_VERSION, THUMBNAIL_CODING_VERSION)

    def file_names(self) -> set[str]:
        return {self.model, *(name for names in self.tables.values() for name in names)}


class Passes(msgspec.Struct, kw_only=True):
    """A link stage that is under way."""

    serials: list[int]
    count: int
    done: int = 0


class Backlog(msgspec.Struct, kw_only=True):
    """What an unfinished run has left to do, in the order in which it is done."""

    to_extract: list[int] = []  # ids
    passes: Passes | None = None
    withdrawn: list[tuple[int, int]] = []  # id and serial of the videos whose links are to be dropped
    to_relink: list[int] = []  # serials whose links to earlier videos are to be dropped, and then made again
    to_link: list[int] = []
    to_assemble: list[int] = []
    to_compact: bool = False  # some footage and signatures belong to no video any more
    to_graph: bool = False

    @property
    def stage(self) -> Stage | None:
        """The first stage that has work left."""
        linking = self.passes or self.withdrawn or self.to_relink or self.to_link
        waiting = (self.to_extract, linking, self.to_assemble or self.to_compact, self.to_graph)
        return next((stage for stage, work in zip(STAGES, waiting, strict=True) if work), None)


class Unfinished(msgspec.Struct, kw_only=True):
    snapshot: Snapshot
    backlog: Backlog


class Manifest(msgspec.Struct, kw_only=True):
    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    generation: int = 0  # counts the commits
    writer: str = ""  # new for each run, so that no two write the same bytes
    next_id: int = 0
    next_serial: int = 0
    results: Snapshot | None = None  # of the last finished run: what readers see
    finished_at: datetime | None = None
    summary: str | None = None  # that run's summary file
    unfinished: Unfinished | None = None  # what the next run resumes from
    superseded: dict[str, datetime] = {}  # files that earlier results named, and when they ceased to be current
    folders: list[str] = []  # every folder that has held a table: the only ones that are ever cleaned

    @property
    def latest(self) -> Snapshot | None:
        return self.unfinished.snapshot if self.unfinished else self.results

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self), indent=1)


class _Header(msgspec.Struct):
    """What every format's manifest has."""

    format: str = ""
    format_version: int = 0


def decode_manifest(content: bytes, location: str) -> Manifest:
    try:
        header = msgspec.json.decode(content, type=_Header)
        if header.format != FORMAT:
            raise UsageError(f"{location} is not a Glocal store: its {MANIFEST} is something else")
        if header.format_version > FORMAT_VERSION:
            raise GlocalError(f"{location} has format {header.format_version}, which needs a later release of Glocal")
        return msgspec.json.decode(content, type=Manifest)
    except msgspec.DecodeError as error:
        raise GlocalError(f"{location} is damaged, or is not a Glocal store: {MANIFEST}: {error}") from error
