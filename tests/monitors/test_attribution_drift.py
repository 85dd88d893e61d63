import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import ndcg_score

import driftgate
from driftgate.testing import check_monitor
from tests.monitors.loans import changed, fired, run
from tests.monitors.support import field, row

SCHEMA = [field("age")]


def explained(seed, sizes=(4, 3, 2, 1), rows=1000):
    values = np.random.default_rng(seed).laplace(size=(rows, len(sizes))) * sizes
    return pd.DataFrame(values, columns=["shap_age", "shap_income", "shap_debt", "shap_clicks"]).assign(
        age=40
    )


def compare(baseline, sample, schema=SCHEMA, **parameters):
    return run("attribution_drift", baseline, sample, schema, **parameters)


def shares(frame, weights=None):
    means = np.average(frame.filter(like="shap").abs(), axis=0, weights=weights)
    return means / means.sum()


def test_a_feature_that_takes_over_is_named_with_its_ranks():
    baseline, sample = explained(1), explained(2, (4, 3, 2, 5))
    done = compare(baseline, sample)
    assert done.verdict == "fail" and next(f.column for f in done.findings if f.column) == "clicks"
    found = row(done, "clicks")
    assert (found["baseline_rank"], found["sample_rank"], done.result["top_feature"]) == (4, 1, "clicks")
    assert found["importance_change"] == pytest.approx(shares(sample)[3] - shares(baseline)[3])
    assert done.result["attribution_ndcg"] == pytest.approx(ndcg_score([shares(baseline)], [shares(sample)]))


def test_the_same_shares_pass_at_any_scale_and_beside_a_base_value():
    assert (
        compare(
            explained(1).assign(shap_base_value=0.1), explained(2).mul(9).assign(shap_base_value=7)
        ).verdict
        == "pass"
    )


def test_the_p_value_agrees_with_a_permutation_test():
    baseline, sample = explained(1, rows=400), explained(2, (4, 3, 2, 1.15), rows=400)
    sizes = pd.concat([baseline, sample]).filter(like="shap").abs().to_numpy()
    random = np.random.default_rng(0)
    sums = np.array([random.permutation(sizes).reshape(2, 400, 4).sum(axis=1) for _ in range(2000)])
    chance = np.diff(sums[:, :, 3] / sums.sum(axis=2))
    found = row(compare(baseline, sample), "clicks")
    expected = (abs(chance) >= found["effect"]).mean()
    assert expected * 0.8 <= found["raw_importance_p_value"] <= expected * 2.5


def test_weights_count_and_special_values_do_not():
    baseline, sample = (explained(seed).assign(w=np.arange(1000.0)) for seed in (1, 2))
    schema = [field("w", role="weight"), field("shap_age", specialValues=[{"values": [-999]}])]
    done = compare(baseline, changed(sample, "shap_age", 0.01, -999), schema)
    expected = shares(changed(sample, "shap_age", 0.01, 0), sample.w)
    assert row(done, "age")["sample_importance"] == pytest.approx(expected[0])


def test_rows_that_were_not_explained_are_left_out_and_too_few_are_inconclusive():
    sample = explained(2)
    sample.iloc[200:, :4] = np.nan
    done = compare(explained(1), sample)
    assert done.verdict == "pass"
    assert row(done, "age")["sample_mean_attribution"] == pytest.approx(sample.shap_age.abs().mean())
    sample.iloc[10:, :4] = np.nan
    assert compare(explained(1), sample).verdict == "inconclusive"


def test_attributions_that_are_no_longer_logged_fail():
    assert fired(compare(explained(1), explained(2).drop(columns="shap_debt"))) == {
        ("missing_column", "debt")
    }


def test_other_names_need_a_pattern():
    baseline, sample = (
        explained(seed).rename(columns=lambda name: name.replace("shap_", "why.")) for seed in (1, 2)
    )
    done = driftgate.compare(baseline, sample, SCHEMA, "attribution_drift")
    assert done.verdict == "error" and "shap_*" in done.findings[0].reason
    assert compare(baseline, sample, attributions=["why.*"]).result["top_feature"] == "age"


def test_it_holds_up_on_awkward_data():
    check_monitor("attribution_drift", explained(1, rows=100), explained(2, rows=100), SCHEMA)
