"""Filters on a catalogue's columns, such as `channel=North,South` or `aired_at>=2024-03-01`."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from glocal.archive.dates import day_comes_first, parse_date
from glocal.errors import UsageError

_FILTER = re.compile(r"\s*([^=!<>]+?)\s*(!=|<=|>=|==?|<|>)\s*(.*?)\s*")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass(frozen=True)
class Filter:
    text: str
    column: str
    comparison: str
    value: str

    @classmethod
    def parse(cls, text: str) -> "Filter":
        found = _FILTER.fullmatch(text)
        if not found:
            raise UsageError(f"{text!r} is not a filter: write, for example, channel=North or aired_at>=2024-03-01")
        return cls(text, *found.groups())

    def accepts(self, cell: str | datetime | None) -> bool:
        """An empty cell equals only an empty value, and lies in no range."""
        try:
            if self.comparison in _ORDERS:
                return bool(cell) and _ORDERS[self.comparison](*self._comparable(cell, self.value))
            return self._equals_any(cell) != (self.comparison == "!=")
        except ValueError as error:
            raise UsageError(f"the filter {self.text!r}: {error}") from error

    def _equals_any(self, cell: str | datetime | None) -> bool:
        values = [value.strip() for value in self.value.split(",")]
        if isinstance(cell, datetime):
            return any(operator.eq(*self._comparable(cell, value)) for value in values if value)
        return (cell or "").casefold() in {value.casefold() for value in (self.value, *values)}

    @staticmethod
    def _comparable(cell: str | datetime | None, value: str) -> tuple[Any, Any]:
        if isinstance(cell, str) and _NUMBER.fullmatch(value):
            if not _NUMBER.fullmatch(cell):
                raise ValueError(f"{cell!r} is not a number")
            return float(cell), float(value)
        moment = cell if isinstance(cell, datetime) else parse_date(cell or "", day_comes_first([cell or ""]))
        bound = parse_date(value, day_comes_first([value]))
        # A date alone stands for its whole day, so that `<=` includes it.
        return (moment, bound) if ":" in value else (moment.date(), bound.date())
