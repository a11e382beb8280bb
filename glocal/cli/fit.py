"""`glocal fit`."""

from pathlib import Path

import click
import msgspec

from glocal.cli.tune import ARCHIVE, local_path, sample_options
from glocal.progress import counted
from glocal.settings import load_settings


@click.command(epilog=ARCHIVE)
@click.option(
    "--to", "file", metavar="FILE", default="model.json", show_default=True, callback=local_path, help="For the model."
)
@sample_options
def fit(
    archive: str,
    file: Path,
    overwrite: bool,
    profile: str | None,
    config: Path | None,
    where: tuple[str, ...],
    keyframes: int,
    seed: int,
) -> None:
    """Fit the descriptors and the Z-grid to unusual footage, as a model file for extract.model."""
    from glocal.archive.listing import list_archive
    from glocal.calibration.fit import fit_archive
    from glocal.calibration.sample import Sampling
    from glocal.calibration.targets import check_targets, write_target
    from glocal.cli.display import ShownProgress

    settings, listing = load_settings(profile, config), list_archive(archive, where=where)
    check_targets([file], archive, listing, overwrite)
    sampling = Sampling(listing, keyframes, seed, settings.run.decode_timeout_s)
    model, drawn = fit_archive(sampling, settings.extract, ShownProgress())
    write_target(file, model.to_bytes(), overwrite)
    sample = f"{counted(drawn.keyframes, 'keyframe')} of {counted(len(set(drawn.paths)), 'video')}"
    click.echo(f"Fitted a model for {model.points} to {sample}. To use it, put this in the file for --config:\n")
    click.echo(msgspec.toml.encode({"profile": settings.profile, "extract": {"model": str(file.absolute())}}), nl=False)
