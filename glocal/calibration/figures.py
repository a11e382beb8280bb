"""The 2008 paper's Figures 5 to 7 for a sample, and precision and recall against the threshold."""

import io
from collections.abc import Callable, Sequence
from itertools import groupby

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from glocal.calibration.results import Collisions, Tuning, describe, rule_set_name
from glocal.join.sentences import speedup
from glocal.progress import counted
from glocal.settings import Settings

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9")  # told apart by colour-blind readers
GREY = "#555555"
DOTS_PER_INCH = 130
LEAST_NAMED_RATE = 0.03  # nearer to a linear axis, the labels would run into each other
MIN_COLLISIONS = 10  # a speed-up that rests on fewer pairs is mostly noise
SPEEDUP_DEPTHS, SPEEDUP_LENGTHS = range(8, 21), range(1, 7)

Draw = Callable[[Tuning], Figure]


def figures_for(settings: Settings) -> dict[str, Draw]:
    """By file name."""
    by_depth = {"sentence-depth.png": _sentence_depths} if settings.link.sentences == "points" else {}
    return {
        "copy-collisions.png": _copy_collisions,
        "unrelated-collisions.png": _unrelated_collisions,
        "speed-up.png": _speedups,
        **by_depth,
        "precision-recall.png": _precision_and_recall,
    }


def to_png(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=DOTS_PER_INCH)
    return file.getvalue()


def _panels(count: int, title: str, note: str, sharey: bool = False) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(3.2 + 3.3 * count, 4.6), layout="constrained")
    figure.suptitle(title, fontweight="bold")
    figure.supxlabel(note, fontsize="small", color=GREY)
    panels = list(figure.subplots(1, count, sharey=sharey, squeeze=False)[0])
    for axes in panels:
        axes.set_prop_cycle(color=COLOURS)
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def _sample(tuning: Tuning) -> str:
    return f"{counted(tuning.keyframes, 'keyframe')} of {counted(tuning.videos, 'video')}."


def _rare_rates(axes: Axes, tuning: Tuning, rates: Sequence[float]) -> None:
    """A log scale down to one pair of the sample. A rate of zero is left out."""
    floor = max(1 / tuning.unrelated_pairs, min((rate for rate in rates if rate), default=0))
    axes.set_ylim(floor / 2, min(2 * max(floor, *rates), 1))
    axes.set_yscale("log", nonpositive="mask")


def _by_rules(
    tuning: Tuning, title: str, rate: Callable[[Collisions], float], least_named: float = 0
) -> tuple[Figure, Axes]:
    depths = [list(own) for _, own in groupby(tuning.by_rules, lambda each: each.link["word_depth"])]
    note = f"{_sample(tuning)} Signatures of up to {tuning.signature_bits} bits. The numbers are sentence lengths."
    figure, panels = _panels(len(depths), title, note, sharey=True)
    for axes, own in zip(panels, depths, strict=True):
        for rules, curve in groupby(own, lambda each: each.link["sentence_rules"]):
            points = {each.link["sentence_length"]: (each.sentences_per_keyframe, rate(each)) for each in curve}
            (line,) = axes.plot(*zip(*points.values(), strict=True), "o-", markersize=4, label=rule_set_name(rules))
        for length, point in points.items():
            if point[1] > least_named:
                axes.annotate(length, point, (7, -4), textcoords="offset points", color=line.get_color(), size="small")
        axes.set(title=f"depth {own[0].link['word_depth']}", xlabel="sentences per keyframe")
        axes.set_xmargin(0.08)
    figure.legend(handles=panels[0].lines, title="rules", loc="outside right center", frameon=False)
    panels[0].set_ylabel("probability of collision")
    return figure, panels[0]


def _copy_collisions(tuning: Tuning) -> Figure:
    figure, axes = _by_rules(
        tuning, "A keyframe and its copy share a bucket (Figure 5)", lambda each: each.copies, LEAST_NAMED_RATE
    )
    axes.set_ylim(0, 1.02)
    return figure


def _unrelated_collisions(tuning: Tuning) -> Figure:
    figure, axes = _by_rules(tuning, "Two unrelated keyframes share a bucket (Figure 6)", lambda each: each.unrelated)
    _rare_rates(axes, tuning, [each.unrelated for each in tuning.by_rules])
    return figure


def _speedups(tuning: Tuning) -> Figure:
    bits = tuning.signature_bits
    note = f"Left: equation 3 with L = {bits}. Right: all pairs over those that collide. {_sample(tuning)}"
    figure, (formula, measured) = _panels(2, "Comparisons saved by the buckets (Figure 7)", note)
    for length, colour in zip(SPEEDUP_LENGTHS[:bits], COLOURS, strict=False):
        ideal = [speedup(depth, bits, length) for depth in SPEEDUP_DEPTHS]
        formula.plot(SPEEDUP_DEPTHS, ideal, "o-", markersize=3, color=colour, label=str(length))
        rates = {
            each.link["word_depth"]: each.unrelated
            for each in tuning.by_rules
            if (each.link["sentence_length"], each.link["sentence_rules"]) == (length, (0, 1, 2))
            and each.unrelated * tuning.unrelated_pairs >= MIN_COLLISIONS
        }
        measured.plot(list(rates), [1 / rate for rate in rates.values()], "o-", markersize=4, color=colour)
    measured.set_ylim(1, max(2 * tuning.unrelated_pairs / MIN_COLLISIONS, 10))
    for axes, title in ((formula, "in theory, with every sentence"), (measured, "measured, with rules 0_1_2")):
        axes.set(title=title, xlabel="depth", ylabel="speed-up", yscale="log")
        axes.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    figure.legend(title="length", loc="outside right center", frameon=False)
    return figure


def _mark_choices(axes: Axes, current: tuple[float, float], suggested: tuple[float, float]) -> None:
    axes.plot(*current, "o", markersize=13, markerfacecolor="none", color=GREY, label="current", clip_on=False)
    axes.plot(*suggested, "*", markersize=10, color="black", label="suggested", clip_on=False)


def _sentence_depths(tuning: Tuning) -> Figure:
    figure, (copies, unrelated) = _panels(
        2, "Two keyframes share a bucket, where sentences are points", _sample(tuning)
    )
    chosen = (tuning.current.collisions, tuning.suggested.collisions)
    for axes, rate, title in ((copies, "copies", "a keyframe and its copy"), (unrelated, "unrelated", "unrelated")):
        *curve, current, suggested = (
            (each.link["sentence_depth"], getattr(each, rate)) for each in (*tuning.by_depth, *chosen)
        )
        axes.plot(*zip(*curve, strict=True), "o-", markersize=4)
        _mark_choices(axes, current, suggested)
        axes.set(title=title, xlabel="sentence depth", ylabel="probability of collision")
        axes.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    copies.set_ylim(0, 1.02)
    _rare_rates(unrelated, tuning, [each.unrelated for each in (*tuning.by_depth, *chosen)])
    copies.legend(loc="lower left", frameon=False, labelspacing=0.9)
    return figure


def _precision_and_recall(tuning: Tuning) -> Figure:
    note = f"{_sample(tuning)} Precision is for a keyframe with one copy in an hour of unrelated footage."
    figure, panels = _panels(2, "Keyframe links against the threshold", note, sharey=True)
    for axes, rate in zip(panels, ("recall", "precision"), strict=True):
        for curve in tuning.curves:
            points = [(outcome.min_dice, getattr(outcome, rate)) for outcome in curve]
            axes.plot(*zip(*points, strict=True), "o-", markersize=4, label=describe(curve[0].link))
        _mark_choices(axes, *((each.min_dice, getattr(each, rate)) for each in (tuning.current, tuning.suggested)))
        axes.set(title=rate, xlabel="θ (link.min_dice)", ylim=(0, 1.04))
    panels[1].legend(loc="lower right", frameon=False, fontsize="small", labelspacing=0.9)
    return figure
