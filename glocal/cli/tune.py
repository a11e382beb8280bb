"""`glocal tune`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click
import msgspec

from glocal.cli.options import config_option, json_option, profile_option
from glocal.errors import UsageError
from glocal.progress import counted
from glocal.settings import load_settings

if TYPE_CHECKING:
    from glocal.calibration.results import Tuning

SETTINGS_FILE, MEASUREMENTS_FILE = "settings.toml", "measurements.json"
MIN_KEYFRAMES, MAX_KEYFRAMES = 20, 10_000  # tune holds a table of all pairs
ARCHIVE = "ARCHIVE is a folder, an s3:// address or a CSV catalogue. It is only ever read."

Command = TypeVar("Command", bound=Callable[..., Any])


def sample_options(command: Command) -> Command:
    """What tune and fit have in common."""
    options = (
        click.argument("archive"),
        click.option("--overwrite", is_flag=True, help="Replace what an earlier run wrote."),
        profile_option,
        config_option,
        click.option("--where", multiple=True, metavar="TEST", help="Only the catalogue's rows that pass, as in mine."),
        click.option(
            "--keyframes",
            type=click.IntRange(MIN_KEYFRAMES, MAX_KEYFRAMES),
            default=2_000,
            show_default=True,
            help="The size of the sample.",
        ),
        click.option(
            "--seed", type=click.IntRange(0), default=0, show_default=True, help="Picks the sample and edits."
        ),
    )
    for option in reversed(options):
        command = option(command)
    return command


def local_path(_context: click.Context, _option: click.Parameter, value: str) -> Path:
    if "://" in value:
        raise UsageError(f"--to takes a path on this machine, not the address {value}")
    return Path(value)


@click.command(epilog=ARCHIVE)
@click.option(
    "--to",
    "folder",
    metavar="FOLDER",
    default="tuning",
    show_default=True,
    callback=local_path,
    help="For the results.",
)
@sample_options
@click.option("--within-video", is_flag=True, help="Compare the stretches of one video too, as mine would.")
@json_option
def tune(
    archive: str,
    folder: Path,
    overwrite: bool,
    profile: str | None,
    config: Path | None,
    where: tuple[str, ...],
    keyframes: int,
    seed: int,
    within_video: bool,
    as_json: bool,
) -> None:
    """Measure the link settings on edited copies of your own footage, and suggest some."""
    from glocal.archive.listing import list_archive
    from glocal.calibration.figures import figures_for, to_png
    from glocal.calibration.sample import Sampling
    from glocal.calibration.targets import check_targets, write_target
    from glocal.calibration.tune import suggested_toml, tune_archive
    from glocal.cli.display import ShownProgress

    settings = load_settings(profile, config, link={"within_video": True} if within_video else {})
    listing, figures = list_archive(archive, where=where), figures_for(settings)
    check_targets([folder / name for name in (SETTINGS_FILE, MEASUREMENTS_FILE, *figures)], archive, listing, overwrite)
    tuning = tune_archive(Sampling(listing, keyframes, seed, settings.run.decode_timeout_s), settings, ShownProgress())
    measurements = msgspec.json.encode(tuning)
    write_target(folder / SETTINGS_FILE, suggested_toml(tuning, settings), overwrite)
    write_target(folder / MEASUREMENTS_FILE, measurements, overwrite)
    for name, draw in figures.items():
        write_target(folder / name, to_png(draw(tuning)), overwrite)
    click.echo(measurements if as_json else "\n".join(_summary(tuning, folder)))


def _summary(tuning: "Tuning", folder: Path) -> list[str]:
    from glocal.calibration.results import describe

    lines = [
        f"Sampled {counted(tuning.keyframes, 'keyframe')} of {counted(tuning.videos, 'video')}, "
        f"with {counted(tuning.unrelated_pairs, 'unrelated pair')}.",
        "",
        f"{'':<10}{'copies':>9}{'unrelated':>11}",
        f"{'':<10}{'collide':>9}{'collide':>11}{'recall':>8}{'precision':>11}",
    ]
    for name, outcome in (("current", tuning.current), ("suggested", tuning.suggested)):
        lines.append(
            f"{name:<10}{outcome.collisions.copies:>9.3f}{outcome.collisions.unrelated:>11.1e}{outcome.recall:>8.3f}"
            f"{outcome.precision:>11.3f}   {describe(outcome.link)}, min_dice {outcome.min_dice:g}"
        )
    return [*lines, "", tuning.reason, f"The figures are in {folder}. For mine's --config: {folder / SETTINGS_FILE}"]
