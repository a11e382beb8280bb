"""The one reader of CSV files that people made, in a spreadsheet or by hand."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer

from glocal.errors import UsageError
from glocal.paths import open_file

MAX_BYTES = 512_000_000  # a catalogue of a million videos takes about a quarter of this
HEADER_WITHIN_ROWS = 50
SEPARATORS = ",;\t|"
ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what spreadsheets write

Columns = Mapping[str, Sequence[str]]  # each column's name, and the other headings that mean it


@dataclass(frozen=True, slots=True)
class Row:
    source: str
    line: int
    cells: dict[str, str]  # by the name of a column that was asked for
    others: dict[str, str]  # by heading, as written

    def __getitem__(self, name: str) -> str:
        """The cell's text without the spaces around it. It is empty where an optional column is absent."""
        return self.cells.get(name, "")

    def error(self, message: str) -> UsageError:
        return UsageError(f"{self.source}, line {self.line}: {message}")


def heading_key(heading: str) -> str:
    """Headings are equal whatever their case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", heading).casefold())


def read_sheet(source: Path | str, required: Columns, optional: Columns | None = None) -> list[Row]:
    """The rows below the header, which is the first row that has every required column."""
    name = str(source)
    text = _read_text(name)
    columns = {**required, **(optional or {})}
    separator, header_line, headings = _find_header(name, text, required)
    places = _place_columns(name, headings, columns)
    others = {place: heading for place, heading in enumerate(headings) if heading and place not in places.values()}
    rows = []
    for line, cells in _records(name, text, separator, strict=True):
        if line <= header_line or cells == headings or (cells[0].startswith("# ") and not any(cells[1:])):
            continue
        cells += [""] * (len(headings) - len(cells))
        named = {column: cells[place] for column, place in places.items()}
        row = Row(name, line, named, {heading: cells[place] for place, heading in others.items() if cells[place]})
        if any(cells[len(headings) :]):
            raise row.error(f"more cells than headings: put quotes round a value that holds {separator!r}")
        rows.append(row)
    return rows


def _read_text(name: str) -> str:
    try:
        with open_file(name) as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{name} cannot be read: {error.strerror or error}") from error
    if len(content) > MAX_BYTES:
        raise UsageError(f"{name} is past the limit of {MAX_BYTES // 10**6} MB")
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UsageError(f"{name} is a workbook: save it as CSV")
    decoded = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, preemptive_behaviour=False).best()
    if decoded is None:
        raise UsageError(f"{name} is not text in a known encoding: save it as CSV in UTF-8")
    return str(decoded)


def _records(name: str, text: str, separator: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, with the line that it starts on."""
    lines = io.StringIO(text + "\n\0", newline=None)  # the last line shows whether a quote was left open
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if cells == ["\0"]:
                return
            if strict and cells and cells[-1].endswith("\n\0"):
                raise csv.Error("a quote is never closed")
            if any(stripped := [cell.strip().strip("\ufeff\u200b\x1a") for cell in cells]):
                yield line, stripped
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise UsageError(f"{name}, line {line}: {error}") from error


def _find_header(name: str, text: str, required: Columns) -> tuple[str, int, list[str]]:
    """The separator, and the line and headings of the header."""
    wanted = {column: {heading_key(alias) for alias in (column, *aliases)} for column, aliases in required.items()}
    candidates = []
    for separator in SEPARATORS:
        for line, cells in islice(_records(name, text, separator), HEADER_WITHIN_ROWS):
            keys = {heading_key(cell) for cell in cells}
            absent = [column for column, aliases in wanted.items() if not keys & aliases]
            # A title may read like a heading, but it has no other headings beside it.
            candidates.append((len(absent), len(keys - {""}) == 1, line, -len(cells), absent, separator, cells))
    if not candidates:
        raise UsageError(f"{name} is empty")
    _, _, line, _, absent, separator, cells = min(candidates, key=lambda candidate: candidate[:4])
    if absent:
        needed = ", ".join(required)
        raise UsageError(f"{name} has no column named {' or '.join(absent)}: it needs a header row with {needed}")
    return separator, line, cells


def _place_columns(name: str, headings: list[str], columns: Columns) -> dict[str, int]:
    """Where each column is. Its own name comes before its aliases, and those count in their order."""
    keys = [heading_key(heading) for heading in headings]
    if twice := [heading for heading, key in zip(headings, keys, strict=True) if key and keys.count(key) > 1]:
        raise UsageError(f"{name} has two columns named {twice[0]!r}: rename one")
    places: dict[str, int] = {}
    for column, aliases in columns.items():
        found = [keys.index(key) for key in map(heading_key, (column, *aliases)) if key in keys]
        if free := [place for place in found if place not in places.values()]:
            places[column] = free[0]
    return places
