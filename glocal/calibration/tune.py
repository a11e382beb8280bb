"""The 2008 paper's collision analysis, on a sample of an archive."""

from functools import partial
from itertools import product
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from glocal.calibration.copies import REFERENCE, describe_versions
from glocal.calibration.results import Collisions, Outcome, Tuning
from glocal.calibration.sample import Sampling, draw_sample
from glocal.calibration.suggest import shortlist, suggest
from glocal.calibration.trial import Trial, unrelated_pairs
from glocal.errors import GlocalError
from glocal.features.model import load_model
from glocal.join.postings import Join
from glocal.progress import Progress, counted
from glocal.settings import PROFILES, Settings, load_settings

PAPER_POINTS = PROFILES["paper"]["extract"]["signature_points"]
WORD_DEPTHS = (7, 8, 9)
SENTENCE_LENGTHS = range(2, 9)
RULE_SETS = ((0,), (0, 1), (0, 1, 2), (0, 1, 2, 3))
SENTENCE_DEPTHS = range(20, 33)
THRESHOLDS = {
    "bits": [percent / 100 for percent in range(25, 95, 5)],
    "points": [0.03, 0.05, 0.07, 0.1, 0.13, 0.17, 0.22, 0.3, 0.4, 0.5],  # below, one shared word would start a check
}
TUNED = {
    "bits": ("sentences", "word_depth", "sentence_length", "sentence_rules"),
    "points": ("sentences", "sentence_depth"),
}


def tune_archive(sampling: Sampling, settings: Settings, progress: Progress) -> Tuning:
    model, kind = load_model(settings.extract), settings.link.sentences
    drawn = draw_sample(
        sampling, settings.extract, partial(describe_versions, model, load_model(REFERENCE.extract)), progress
    )
    with progress.stage("measure", counted(drawn.keyframes, "keyframe")) as advance:
        unrelated = unrelated_pairs(drawn.measured, drawn.paths, settings.link.within_video)
        if not (pairs := int(np.count_nonzero(unrelated))):
            raise GlocalError(
                "the sample holds no unrelated keyframes. It takes two videos that differ, "
                "or --within-video for one long recording"
            )
        trial = rules_trial = Trial.of(drawn.measured, unrelated, model, settings.extract)
        extract = settings.extract
        if kind == "points":  # so many points would set most of the bits at the paper's depths
            extract = replace(extract, signature_points=min(extract.signature_points, PAPER_POINTS))
            rules_trial = Trial.of(drawn.measured, unrelated, model, extract)
        choices, by_rules = list(product(WORD_DEPTHS, RULE_SETS, SENTENCE_LENGTHS)), []
        for depth, rules, length in choices:
            link = dict(zip(TUNED["bits"], ("bits", depth, length, rules), strict=True))
            by_rules.append(_collisions(rules_trial, replace(settings, extract=extract), link))
            advance(len(by_rules) / len(choices) / 2)
        depths = SENTENCE_DEPTHS if kind == "points" else ()
        by_depth = [_collisions(trial, settings, {"sentences": kind, "sentence_depth": depth}) for depth in depths]

        own = _collisions(trial, settings, {name: getattr(settings.link, name) for name in TUNED[kind]})
        rivals = shortlist(by_depth or by_rules, settings.link)
        thresholds, curves = sorted({*THRESHOLDS[kind], settings.link.min_dice}), []
        for collisions in (tried := [own, *(rival for rival in rivals if rival != own)]):
            curves.append([_outcome(trial, settings, collisions, min_dice) for min_dice in thresholds])
            advance(0.5 + len(curves) / len(tried) / 2)
    current = curves[0][thresholds.index(settings.link.min_dice)]
    outcomes = [outcome for curve in curves for outcome in curve if outcome.collisions in rivals]
    suggested, reason = suggest(outcomes, current, settings.link, pairs)
    sample = (len(set(drawn.paths)), drawn.keyframes, pairs, drawn.unreadable)
    return Tuning(*sample, extract.signature_points, by_rules, by_depth, curves, current, suggested, reason)


def _join(settings: Settings, link: dict[str, Any]) -> Join:
    return Join.of(replace(settings, link=replace(settings.link, **link)))


def _collisions(trial: Trial, settings: Settings, link: dict[str, Any]) -> Collisions:
    return Collisions(link, *trial.collisions(_join(settings, link)))


def _outcome(trial: Trial, settings: Settings, collisions: Collisions, min_dice: float) -> Outcome:
    return Outcome.of(collisions, min_dice, *trial.links(_join(settings, collisions.link | {"min_dice": min_dice})))


def suggested_toml(tuning: Tuning, settings: Settings) -> bytes:
    """A file for --config. That replaces a store's settings as a whole, so it holds the user's own changes too."""
    own, defaults = (msgspec.to_builtins(each) for each in (settings, load_settings(settings.profile)))
    tables = {
        section: {key: value for key, value in values.items() if value != defaults[section][key]}
        for section, values in own.items()
        if isinstance(values, dict)
    }
    tables["link"] |= tuning.suggested.link
    header = f"# From `glocal tune`, on {counted(tuning.keyframes, 'keyframe')}. {tuning.reason}\n"
    return header.encode() + msgspec.toml.encode({"profile": settings.profile} | {k: v for k, v in tables.items() if v})
