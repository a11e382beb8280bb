import json
import os
from collections import Counter

import cv2
import msgspec
import numpy as np
import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from glocal.archive.listing import list_archive
from glocal.calibration.fit import fit_model, measure_twins
from glocal.calibration.results import Collisions, Outcome, Tuning
from glocal.calibration.sample import Sampling
from glocal.calibration.tune import suggested_toml, tune_archive
from glocal.cli import main
from glocal.demo.footage import footage
from glocal.errors import GlocalError
from glocal.features.blobs import face_right
from glocal.features.model import load_model
from glocal.progress import Progress
from glocal.settings import load_settings
from glocal.settings.method import ExtractSettings
from glocal.zgrid.partition import cell_keys


def glocal(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def state(folder):
    return {path: path.stat().st_mtime_ns for path in (folder, *folder.rglob("*"))}


def assert_sound(tuning):
    assert "too small" in tuning["reason"]
    assert (tuning["videos"], len(tuning["by_rules"])) == (4, 3 * 4 * 7)
    # The two files of one film are a real repeat, and would otherwise be false links at any threshold.
    assert tuning["current"]["recall"] > 0.2 and tuning["curves"][0][-1]["unrelated"] == 0
    for curve in tuning["curves"]:
        assert (np.diff([each["recall"] for each in curve]) <= 0).all()
    for rate in ("copies", "unrelated"):
        by_rules = np.array([each[rate] for each in tuning["by_rules"]]).reshape(3, 4, 7)
        assert (np.diff(by_rules, axis=1) >= 0).all() and (np.diff(by_rules, axis=2) <= 0).all()
        assert (np.diff([each[rate] for each in tuning["by_depth"]]) <= 0).all()
    assert all(each["copies"] >= each["unrelated"] for each in tuning["by_rules"] + tuning["by_depth"])


def test_tune_measures_draws_and_writes_settings_for_config(small_archive, tmp_path):
    before, config, folder = state(small_archive), tmp_path / "own.toml", tmp_path / "new" / "results"
    config.write_text("[link]\nplanned_hours = 50\n[assemble]\nmax_gap_s = 7")
    result = glocal("tune", small_archive, "--to", folder, "--config", config)
    assert result.exit_code == 0
    assert "passed over damaged.mp4" in result.stderr
    assert state(small_archive) == before
    assert load_settings(config=folder / "settings.toml") == load_settings(config=config)
    tuning = json.loads((folder / "measurements.json").read_text())
    assert_sound(tuning)
    assert len(tuning["by_depth"]) == 13 and tuning["reason"] in result.stdout
    pictures = [cv2.imread(str(path)) for path in folder.glob("*.png")]
    assert len(pictures) == 5 and all(picture.std() > 10 for picture in pictures)


def test_tune_measures_the_papers_profile(small_archive):
    sampling = Sampling(list_archive(str(small_archive)), 40, 0, 60, workers=1)
    tuning = tune_archive(sampling, load_settings("paper"), Progress())
    assert_sound(msgspec.to_builtins(tuning))
    assert tuning.current.collisions in tuning.by_rules and not tuning.by_depth


def test_suggested_settings_replace_the_users_own_and_keep_the_rest(tmp_path):
    own = load_settings("paper", link={"word_depth": 7, "within_video": True}, extract={"model": 'a "b"\\é.json'})
    link = {"sentences": "bits", "word_depth": 9, "sentence_length": 4, "sentence_rules": (0, 1)}
    suggested = Outcome.of(Collisions(link, 30, 0.5, 0.001), 0.45, 0.5, 0)
    (tmp_path / "new.toml").write_bytes(
        suggested_toml(Tuning(2, 9, 9, {}, 20, [], [], [], suggested, suggested, "Why."), own)
    )
    assert load_settings(config=tmp_path / "new.toml") == replace(own, link=replace(own.link, **link, min_dice=0.45))


def test_fit_writes_a_model_that_suits_other_footage_of_the_kind(small_archive, tmp_path):
    before, file = state(small_archive), tmp_path / "model.json"
    file.write_text("an earlier model")
    result = glocal("fit", small_archive, "--to", file, "--overwrite")
    assert result.exit_code == 0
    assert state(small_archive) == before
    (tmp_path / "own.toml").write_text(result.stdout.partition("\n\n")[2])
    settings = load_settings(config=tmp_path / "own.toml").extract
    model = load_model(settings)
    assert model.digest != load_model(ExtractSettings()).digest

    pictures = [cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in footage(9, 24, rate=0.25)]
    twins = measure_twins([lambda _, own=own: own for own in pictures], settings, np.random.default_rng(0))
    originals, copies = (cell_keys(model.grid, model.descriptors(face_right(side)[0]), 4) for side in twins)
    assert (originals == copies).mean() > 0.6
    assert max(Counter(originals).values()) < 2.5 * len(originals) / 16


@pytest.mark.parametrize("points", ["blobs", "corners"])
def test_one_still_picture_is_too_little_to_fit_however_long_it_is_shown(points):
    measurements = np.tile(np.random.default_rng(0).normal(size=(88, 63)), (100, 1))
    with pytest.raises(GlocalError, match="too little footage to fit a model: 88 distinct points"):
        fit_model(points, measurements, measurements)


def test_a_model_for_corners_sorts_the_papers_components_and_halves_them():
    measurements = np.random.default_rng(0).uniform(-1, 1, (4000, 20)) * np.linspace(0.05, 1, 20)
    model = fit_model("corners", measurements, measurements)
    descriptors = model.descriptors(measurements)
    assert (np.diff(descriptors.std(axis=0)) < 0).all()
    assert np.bincount(cell_keys(model.grid, descriptors, 2)).min() > 900


@pytest.mark.parametrize(("command", "name"), [("tune", "results/speed-up.png"), ("fit", "results")])
def test_nothing_is_written_into_the_archive_or_over_a_file_unasked(tmp_path, command, name):
    archive, own = tmp_path / "archive", tmp_path / name
    archive.mkdir()
    (tmp_path / "link").symlink_to(archive)
    own.parent.mkdir(exist_ok=True)
    own.write_text("the user's")
    (tmp_path / "list.csv").write_text(f"path\n{name}\n")
    before = state(tmp_path)
    for source, target, flags, message in (
        (archive, archive / "new" / "results", ["--overwrite"], "is in the archive"),
        (archive.as_uri(), tmp_path / "link" / "results", [], "is in the archive"),
        (tmp_path / "list.csv", tmp_path / "results", ["--overwrite"], "is in the archive"),
        (archive, tmp_path / "results", [], "--overwrite"),
        (archive, own / "below", [], "cannot be written"),
        (archive, "s3://bucket/results", [], "a path on this machine"),
    ):
        result = glocal(command, source, "--to", target, *flags)
        assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert "no keyframe was found" in glocal(command, archive, "--to", tmp_path / "other").stderr
    assert state(tmp_path) == before


def test_one_video_alone_has_no_unrelated_keyframes(small_archive, tmp_path):
    result = glocal("tune", small_archive / "a.mp4", "--to", tmp_path)
    assert (result.exit_code, "--within-video" in result.stderr, os.listdir(tmp_path)) == (1, True, [])
