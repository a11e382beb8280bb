"""A run's summary and a store's status as text."""

from collections.abc import Iterator, Mapping, Sequence

from rich.cells import cell_len
from rich.filesize import decimal

from glocal.mining.status import Status
from glocal.mining.summary import Problem, Summary
from glocal.progress import counted, length_of

STATES = ("ok", "partial", "failed", "skipped", "missing")
LISTED_PROBLEMS = 20


def summary_lines(summary: Summary, store: str) -> Iterator[str]:
    if summary.first_new_links:
        yield from _link_lines(summary)
        yield ""
    yield from _problem_lines(summary.problems)
    changes = ("added", "changed", "moved", "missing", "returned", "removed")
    happened = [f"{len(paths):,} {change}" for change in changes if (paths := getattr(summary, change))]
    yield f"Videos   {_videos(summary.videos, summary.hours)}"
    yield f"Changes  {', '.join(happened) or 'none'}"
    if summary.outcome == "finished":
        new = f" ({summary.new_links:,} new)" if summary.new_links else ""
        found = (counted(summary.links, "link") + new, counted(summary.stills, "still"))
        yield f"Found    {', '.join(found)}, {counted(summary.families, 'family')}"
    if summary.missing:
        yield "Missing videos keep their data and their links, until a run with --prune."
    ending = "Finished" if summary.outcome == "finished" else "Paused before the last stage"
    yield f"{ending} after {summary.seconds:,.1f} s. Store: {store}"


def status_lines(status: Status) -> Iterator[str]:
    yield f"Store       {status.store}"
    if status.archive:
        yield f"Archive     {status.archive}" + (f" where {' and '.join(status.where)}" if status.where else "")
        yield f"Profile     {status.profile}"
    if status.finished_at:
        left_out = f"; {status.filtered_out:,} more filtered out" if status.filtered_out else ""
        pending = " (as mined: links have been rejected since)" if status.verdicts_pending else ""
        yield f"Mined       {status.finished_at.astimezone():%Y-%m-%d %H:%M:%S %Z}"
        yield f"Videos      {_videos(status.videos, status.hours)}{left_out}"
        yield f"Links       {status.links:,}, and {counted(status.stills, 'still')}"
        yield f"Families    {status.families:,}{pending}"
        yield f"Size        {decimal(sum(status.size_bytes.values()))}"
        descriptors = status.indexed_descriptors
        yield f"Index       {'none' if descriptors is None else counted(descriptors, 'descriptor')}"
    else:
        yield "Mined       no run has finished yet"
    if run := status.unfinished:
        left = f", {counted(run.files_to_extract, 'file')} to go" if run.files_to_extract else ""
        passes = f", {run.passes_done} of {counted(run.passes, 'pass')} done" if run.passes else ""
        yield f"Unfinished  a run has reached the {run.stage} stage{left}{passes}; if it has stopped, mine resumes it"
    if status.last_run and status.last_run.error:
        yield f"Last run    failed: {status.last_run.error}"
    yield from _problem_lines(status.last_run.problems if status.last_run else [])


def _videos(by_state: Mapping[str, int], hours: float) -> str:
    states = ", ".join(f"{by_state[state]:,} {state}" for state in STATES if state in by_state)
    return f"{states} ({length_of(hours)})" if states else "none"


def _problem_lines(problems: Sequence[Problem]) -> Iterator[str]:
    for problem in problems[:LISTED_PROBLEMS]:
        yield f"{problem.state}: {problem.path}: {problem.reason}"
    if len(problems) > LISTED_PROBLEMS:
        yield f"... and {len(problems) - LISTED_PROBLEMS:,} more: `glocal export STORE videos` lists them"


def _link_lines(summary: Summary) -> Iterator[str]:
    rows = [["video", "seconds", "also in", "seconds", "score"]]
    for link in summary.first_new_links:
        sides = [(link[f"{side}_path"], f"{link[f'{side}_start']:.2f}-{link[f'{side}_end']:.2f}") for side in "ab"]
        rows.append([*sides[0], *sides[1], f"{link['score']:.2f}"])
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
    if more := summary.new_links - len(summary.first_new_links):
        yield f"... and {more:,} more: `glocal export STORE links --to links.csv` writes them all"
