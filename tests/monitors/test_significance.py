"""The bins and tests behind `psi` and the p-values."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from driftgate_monitors.statistics.bins import pool_rare, psi, quantile_edges
from driftgate_monitors.statistics.significance import anderson_darling, g_test, rate_rose
from driftgate_monitors.statistics.tally import Tally
from tests.monitors.support import compare, numbers, row


def test_psi_is_the_textbook_sum_over_the_baselines_deciles():
    rng = np.random.default_rng(0)
    baseline, sample = rng.normal(size=2000), rng.normal(0.3, 1.2, 700)
    edges = [-np.inf, *np.quantile(baseline, np.arange(1, 10) / 10), np.inf]
    before, now = (np.histogram(side, edges)[0] / len(side) for side in (baseline, sample))
    assert row(compare(baseline, sample))["psi"] == pytest.approx(
        ((now - before) * np.log(now / before)).sum()
    )


def test_an_empty_bin_counts_as_half_a_row_unless_it_is_empty_on_both_sides():
    expected = (1 - 0.9) * np.log(1 / 0.9) + (0.01 - 0.1) * np.log(0.01 / 0.1)
    assert psi(Tally.of([[90, 10, 0], [50, 0, 0]])) == pytest.approx(expected)


def test_a_dominant_value_has_its_own_bin_and_the_rest_share_the_others():
    edges = quantile_edges(numbers([0] * 900 + list(range(1, 92))))
    assert edges.tolist() == pytest.approx([-5e-324, 0, *range(11, 82, 10)], abs=0)


def test_pooling_keeps_every_row_and_does_not_depend_on_the_side():
    counts = Tally.of(np.random.default_rng(1).poisson(2000 / np.arange(1, 3001), (2, 3000))).occupied()
    pooled = pool_rare(counts)
    assert len(pooled) < 60
    assert (pooled.rows.sum(axis=1) == counts.rows.sum(axis=1)).all()
    assert (pool_rare(counts.swapped()).rows == pooled.rows[::-1]).all()


def test_the_g_test_is_scipys_but_for_williams_correction():
    table = np.array([[3000, 5000, 2000], [3100, 4800, 2100]])
    expected = stats.chi2_contingency(table, lambda_="log-likelihood").pvalue
    assert expected < g_test(Tally.of(table)) < expected * 1.001


def test_sparse_bins_are_pooled():
    assert g_test(Tally.of([[0, 1, 99, 100], [2, 0, 48, 50]])) == g_test(Tally.of([[100, 100], [50, 50]]))


@pytest.mark.parametrize("seed", [0, 2, 4])
def test_anderson_darling_agrees_with_scipy_where_its_table_reaches(seed):
    rng = np.random.default_rng(seed)
    baseline = rng.normal(size=3000)
    sample = baseline[:2500] + 0.075
    expected = stats.anderson_ksamp([baseline, sample], variant="midrank").pvalue
    assert 0.001 < expected < 0.06
    assert anderson_darling(numbers(baseline), numbers(sample)) == pytest.approx(expected, rel=0.2)


@given(st.lists(st.one_of(st.integers(0, 20), st.integers(0, 10**5)), min_size=4, max_size=4))
def test_fishers_test_is_scipys(cells):
    before, before_rest, now, now_rest = cells
    expected = stats.fisher_exact([[now, now_rest], [before, before_rest]], "greater").pvalue
    rose = now * before_rest > before * now_rest
    assert rate_rose(Tally.of(cells)) == pytest.approx(expected if rose else 1, rel=1e-6, abs=1e-300)
