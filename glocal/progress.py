"""How a run tells of its progress."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[float], None]  # takes the share of the stage that is done


class Progress:
    """Times the stages and shows nothing. The command line's subclasses draw bars or print lines."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    def say(self, message: str) -> None:
        """Something that the user should know before the run goes on."""

    @contextmanager
    def stage(self, name: str, detail: str = "") -> Iterator[Advance]:
        started = time.monotonic()
        with self.show(name, detail) as advance:
            yield advance
        self.seconds[name] = round(self.seconds.get(name, 0) + time.monotonic() - started, 2)

    @contextmanager
    def show(self, name: str, detail: str) -> Iterator[Advance]:
        yield lambda share: None


def length_of(hours: float) -> str:
    return f"{hours:,.1f} hours" if hours >= 1 else f"{hours * 60:.1f} minutes"


def counted(number: int, noun: str) -> str:
    """`1 video`, `1,200 videos`, `2 families`."""
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun + ("es" if noun.endswith("s") else "s")
    return f"{number:,} {noun if number == 1 else plural}"
