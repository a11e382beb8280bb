"""A run on two tiny videos, which leaves the jars, the compiled kernels and the JVM's classes in their caches."""

import tempfile
from itertools import chain
from pathlib import Path

import msgspec

from glocal.demo.footage import footage, write_video
from glocal.progress import Progress
from glocal.search.rehearsal import rehearse_search
from glocal.settings import PROFILES, load_settings
from glocal.settings.run import RunSettings
from glocal.spark.mine import Request, mine
from glocal.spark.session import spark_session

SHARED_S, OWN_S = 10, 2


def rehearse(run: RunSettings, progress: Progress) -> None:
    # One core, or each worker would compile every kernel for itself.
    with tempfile.TemporaryDirectory() as scratch, spark_session(run, "local[1]", small=True, record_classes=True):
        archive = Path(scratch, "archive")
        archive.mkdir()
        for seed in (1, 2):
            write_video(archive / f"{seed}.mp4", chain(footage(seed, seed * OWN_S), footage(0, SHARED_S)))
        for profile in PROFILES:
            with progress.stage("compile", f"the {profile} profile's kernels, which may take two minutes"):
                settings = load_settings(profile, run=msgspec.to_builtins(run))
                store = str(Path(scratch, profile))
                mine(Request(archive=str(archive), store=store, settings=settings))
                rehearse_search(store, str(archive / "1.mp4"))
