"""Progress on standard error: bars in a terminal, and plain lines in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import click
import rich.progress
from rich.console import Console

from glocal.progress import Advance, Progress

LOG_INTERVAL_S = 60
MIN_TELLING_SHARE = 0.02  # less may be one small file that ended beside a large one


class ShownProgress(Progress):
    def __init__(self) -> None:
        super().__init__()
        self._console = Console(stderr=True)

    def say(self, message: str) -> None:
        click.echo(message, err=True)

    @contextmanager
    def show(self, name: str, detail: str) -> Iterator[Advance]:
        with (self._bar if self._console.is_interactive else self._lines)(name, detail) as advance:
            yield advance

    @contextmanager
    def _bar(self, name: str, detail: str) -> Iterator[Advance]:
        columns = (
            f"{name:<9}",
            rich.progress.BarColumn(),
            rich.progress.TaskProgressColumn(),
            rich.progress.TimeElapsedColumn(),
            "{task.fields[left]}",
            rich.progress.TextColumn("{task.description}", style="dim", markup=False),
        )
        started = time.monotonic()
        with rich.progress.Progress(*columns, console=self._console, refresh_per_second=4) as bars:
            bar = bars.add_task(detail, total=None, left="")
            yield lambda share: bars.update(bar, total=1, completed=min(share, 0.99), left=_left(started, share))
            bars.update(bar, total=1, completed=1, left="")

    @contextmanager
    def _lines(self, name: str, detail: str) -> Iterator[Advance]:
        started = last_line = time.monotonic()

        def advance(share: float) -> None:
            nonlocal last_line
            if time.monotonic() - last_line >= LOG_INTERVAL_S:
                last_line = time.monotonic()
                self.say(f"{name}: {share:.0%} {_left(started, share)}")

        self.say(f"{name}: {detail or 'started'}")
        yield advance
        self.say(f"{name}: done in {time.monotonic() - started:.1f} s")


def _left(started: float, share: float) -> str:
    """At the stage's mean pace so far: tasks end too unevenly for the recent pace to mean much."""
    if not MIN_TELLING_SHARE <= share < 1:
        return ""
    return f"about {timedelta(seconds=round((time.monotonic() - started) * (1 - share) / share))} left"
