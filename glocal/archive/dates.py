"""Air times as people write them."""

import re
from collections.abc import Iterable
from datetime import datetime, time, timedelta

from dateutil import parser

SPREADSHEET_EPOCH = datetime(1899, 12, 30)

_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d{1,2})([./-])\s?(\d{1,2})\2\s?(\d{4}|\d\d)(?!\d)")
_SERIAL_NUMBER = re.compile(r"\d{5}([.,]\d+)?")  # what a spreadsheet shows of a date that has lost its format
_CLOCK = re.compile(r"(\d{1,2})[:.h]?(\d\d)(?:[:.]?(\d\d))?")
_TWO_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 2))


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """What a column of dates shows of its order; None where no date shows it, or they disagree."""
    orders = set()
    for found in filter(None, map(_DAY_AND_MONTH.search, texts)):
        if int(found[1]) > 12 or found[2] == ".":  # nobody writes the month first with dots
            orders.add(True)
        elif int(found[3]) > 12:
            orders.add(False)
    return orders.pop() if len(orders) == 1 else None


def parse_date(text: str, day_first: bool | None = None) -> datetime:
    """The wall-clock time that `text` names; a time zone is dropped. Raises ValueError rather than guess."""
    if _SERIAL_NUMBER.fullmatch(text):
        return SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
    try:
        return datetime.fromisoformat(text).replace(tzinfo=None)
    except ValueError:
        pass
    found = _DAY_AND_MONTH.search(text)
    if found and day_first is None and int(found[1]) != int(found[3]):
        raise ValueError(f"{text!r} could have the day or the month first: write dates as 2024-03-31")
    try:
        readings = {
            parser.parse(text, default=d, dayfirst=bool(found and day_first), ignoretz=True) for d in _TWO_DEFAULTS
        }
    except (ValueError, OverflowError):
        readings = set()
    if len(readings) != 1:  # two mean that the parser made up a missing year, month or day
        raise ValueError(f"{text!r} is not a date: write it as 2024-03-31 19:30")
    moment = readings.pop()
    has_century = str(moment.year) in text
    return moment.replace(year=moment.year - 100) if not has_century and moment > datetime.now() else moment


def parse_time_of_day(text: str) -> timedelta:
    """From midnight. A broadcast day may run past 24:00."""
    if (found := _CLOCK.fullmatch(text)) and int(found[1]) < 48 and int(found[2]) < 60 and int(found[3] or 0) < 60:
        return timedelta(hours=int(found[1]), minutes=int(found[2]), seconds=int(found[3] or 0))
    try:
        if re.search(r":|[ap]\.?m", text, re.IGNORECASE):
            moment = parser.parse(text, ignoretz=True)
            return moment - datetime.combine(moment.date(), time())
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"{text!r} is not a time of day: write it as 19:30")
