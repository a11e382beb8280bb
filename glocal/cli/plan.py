"""`glocal plan`."""

import os
from datetime import timedelta
from pathlib import Path

import click
import msgspec

from glocal.cli.options import config_option, json_option, profile_option
from glocal.progress import length_of
from glocal.settings import load_settings


@click.command()
@click.argument("store", required=False)
@click.option("--hours", type=click.FloatRange(0, 1e7, min_open=True), help="The archive's size, in place of a store.")
@click.option("--keyframes-per-hour", type=click.IntRange(1), help="[default: that of ordinary footage]")
@click.option("--cores", type=click.IntRange(1), default=os.cpu_count(), help="[default: this machine's]")
@profile_option
@config_option
@json_option
def plan(
    store: str | None,
    hours: float | None,
    keyframes_per_hour: int | None,
    cores: int,
    profile: str | None,
    config: Path | None,
    as_json: bool,
) -> None:
    """Predict the comparisons, shuffle, disk and time of mining a store's videos, or so many hours, from nothing."""
    from glocal.join.plan import COSTS, predict
    from glocal.store.reader import Store

    if (store is None) == (hours is None):
        raise click.UsageError("give either a STORE or --hours")
    settings = load_settings(profile, config)
    keyframes = round((hours or 0) * (keyframes_per_hour or COSTS[settings.link.sentences].keyframes_per_hour))
    if store:
        opened = Store.open(store)
        videos = opened.videos.select(["serial", "duration_ms", "keyframes"]).drop_null()
        duration_ms, keyframes = (int(videos[column].to_numpy().sum()) for column in ("duration_ms", "keyframes"))
        hours, settings = duration_ms / 3_600_000, settings if profile or config else opened.settings
    made = predict(hours or 0, keyframes, cores, settings)
    if as_json:
        click.echo(msgspec.json.encode(made))
        return
    extraction, linking = (timedelta(seconds=round(seconds)) for seconds in (made.extraction_s, made.linking_s))
    click.echo(
        f"Archive      {length_of(made.hours)}, {made.keyframes:,} keyframes, {settings.profile} profile\n"
        f"Comparisons  {made.comparisons:.2g}\n"
        f"Shuffle      {made.shuffle_gb:,.1f} GB (passes: {made.passes:,})\n"
        f"Disk         {made.store_gb:,.1f} GB for the store, {made.scratch_gb:,.1f} GB of scratch\n"
        f"Extraction   {extraction} on {cores:,} cores, for standard definition\n"
        f"Linking      {linking} with assembly and the graph, if a tenth of the hours are repeats"
    )
