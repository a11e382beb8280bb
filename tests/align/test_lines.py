"""The kernels that search for a line in time, beside the same sums written plainly."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glocal.align.lines import STAYING_BONUS, best_line, correlate

quick = settings(deadline=None, derandomize=True, max_examples=60)
seeds = st.integers(0, 10**6)


@quick
@given(seeds, st.integers(1, 80), st.integers(1, 50), st.integers(0, 21))
def test_correlate_is_the_product_at_each_shift(seed, points, ticks, more):
    random = np.random.default_rng(seed)
    a, b = (random.standard_normal((points, length), np.float32) for length in (ticks + more, ticks))
    expected = [(a[:, shift : shift + ticks] * b).sum(axis=0) for shift in range(more + 1)]
    assert correlate(a, b) == pytest.approx(np.array(expected), abs=1e-4)


@quick
@given(seeds, st.integers(20, 60), st.integers(0, 20), st.integers(0, 9))
def test_the_best_line_has_the_greatest_sum(seed, ticks, reach, slack):
    random, middle = np.random.default_rng(seed), reach + slack
    shifted, weights = random.uniform(-1, 1, (2 * middle + 1, ticks)), random.uniform(size=ticks) < 0.8
    pivot, slopes = int(random.integers(ticks)), np.append(0, random.uniform(-0.3, 0.3, 6))
    gains, rows = np.pad(weights * shifted.clip(0) ** 3, ((1, 1), (0, 0))), np.arange(-middle - 1, middle + 2)

    def total(shift, slope):
        places = shift + slope * (np.arange(ticks) - pivot)
        held = np.abs(places - shift) <= middle + 1
        return sum(np.interp(place, rows, gains[:, t]) for t, place in enumerate(places) if held[t])

    shift, slope = best_line(shifted.astype(np.float32), weights.astype(np.float32), pivot, reach, slopes, 0.0)
    greatest = max(total(k, each) for k in range(-reach, reach + 1) for each in slopes)
    assert total(round(shift), slope) >= greatest - STAYING_BONUS - 1e-4
