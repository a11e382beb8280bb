"""`glocal index`."""

from functools import partial

import click

from glocal.cli.options import master_option, store_argument


@click.command()
@store_argument
@click.option("--rebuild", is_flag=True, help="Build one new layer of all the videos, which searches quickest.")
@master_option
def index(store: str, rebuild: bool, master: str | None) -> None:
    """Index a store for query and monitor. From then on, mine keeps the index up to date."""
    from rich.filesize import decimal

    from glocal.progress import counted
    from glocal.spark.index import build_index

    update = build_index(store, master, rebuild=rebuild, say=partial(click.echo, err=True))
    listing = update.listing
    click.echo(f"Indexed {counted(update.videos_built, 'video')}." if update.videos_built else "Nothing new to index.")
    held = (counted(update.videos, "video"), counted(listing.descriptors, "descriptor"))
    shape = (counted(len(listing.shards), "shard"), counted(len(listing.layers), "layer"))
    click.echo(f"The index holds {' and '.join(held)}: {decimal(listing.size_bytes)} in {' of '.join(shape)}.")
