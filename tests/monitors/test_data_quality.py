import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.monitors.loans import SCHEMA, changed, fired, loans, marked, run
from tests.monitors.support import field, row

BASELINE, SAMPLE = loans(1), loans(2)


def check(sample, baseline=BASELINE, schema=SCHEMA, **parameters):
    return run("data_quality", baseline, sample, schema, **parameters)


@pytest.mark.parametrize(
    ("column", "share", "value", "rule"),
    [
        ("income", 1, None, "nulls"),
        ("id", 0.2, None, "nulls"),
        ("age", 0.3, -99, "special_values"),
        ("spend", 0.04, 9999, "outliers"),
        ("spend", 0.04, np.inf, "outliers"),
        ("rating", 0.1, 101, "out_of_range"),
        ("region", 0.2, "east", "new_category"),
    ],
)
def test_each_fault_fires_its_own_rule_alone(column, share, value, rule):
    assert fired(check(changed(SAMPLE, column, share, value))) == {(rule, column)}


def test_a_few_odd_cells_pass():
    sample = changed(changed(SAMPLE, "spend", 0.001, 9e9), "region", 0.001, "east")
    done = check(sample)
    assert done.verdict == "pass"
    assert (row(done, "region")["new_category_count"], row(done, "region")["new_category"]) == (1, "(masked)")


def test_outliers_lie_beyond_tukeys_far_fences():
    sample = SAMPLE.assign(spend=500 + (SAMPLE.spend - 500) * 3)
    low, high = BASELINE.spend.quantile([0.25, 0.75])
    inside = sample.spend.between(low - 3 * (high - low), high + 3 * (high - low))
    found = row(check(sample), "spend")
    assert found["sample_outlier_share"] == pytest.approx(1 - inside.mean())
    within = sample.spend.between(BASELINE.spend.min(), BASELINE.spend.max())
    assert found["out_of_range_share"] == pytest.approx(1 - within.mean())


def test_a_vanished_category_is_named_unless_private():
    sample = SAMPLE.replace({"region": {"west": "north"}})
    (finding,) = check(sample).findings
    assert finding.values["vanished_category"] == "west"
    assert finding.values["vanished_category_share"] == pytest.approx((BASELINE.region == "west").mean())
    private = check(sample, schema=marked("region", pii=True))
    assert private.verdict == "fail" and "west" not in json.dumps(private.to_json())


def test_unreadable_cells_are_counted_from_their_first_row():
    sample = SAMPLE.astype({"income": str})
    sample.loc[500:519, "income"] = "?"
    for schema in (SCHEMA, marked("income", role="non_predictor")):
        done = check(sample, schema=schema)
        assert fired(done) == {("unreadable", "income")}
        assert [row(done, "income")[key] for key in ("unreadable_count", "first_unreadable_row")] == [20, 501]


def test_missing_columns_fail_and_extra_ones_are_listed():
    done = check(SAMPLE.rename(columns={"spend": "outlay"}))
    assert fired(done) == {("missing_column", "spend")}
    assert (done.result["missing_columns"], done.result["extra_columns"]) == (["spend"], ["outlay"])
    assert check(SAMPLE.assign(note="x")).verdict == "pass"


def test_new_dates_and_late_labels_are_no_fault():
    schema = [*SCHEMA, field("at", "categorical", "prediction_date"), field("label", "categorical", "label")]
    baseline, sample = (
        BASELINE.assign(at="2026-01-01", label="bad"),
        SAMPLE.assign(at="2026-02-01", label=None),
    )
    assert check(sample, baseline, schema).verdict == "pass"


def test_a_batch_that_was_loaded_twice_fails():
    done = check(pd.concat([SAMPLE, SAMPLE[:100]]))
    assert fired(done) == {("repeated_rows", None), ("repeated_identifiers", None)}
    assert done.result["repeated_row_count"] == done.result["repeated_identifier_count"] == 100
    assert fired(check(pd.concat([SAMPLE, SAMPLE]), schema=SCHEMA[1:])) == {("repeated_rows", None)}
    assert fired(check(SAMPLE.assign(id=SAMPLE.id // 2))) == {("repeated_identifiers", None)}


def test_chance_repeats_in_a_larger_sample_pass():
    random = np.random.default_rng(0)
    baseline, sample = (pd.DataFrame({"x": random.integers(0, 20_000, rows)}) for rows in (1000, 50_000))
    done = check(sample, baseline, [field()])
    assert done.result["repeated_row_share"] > 0.6 and done.verdict == "pass"


def test_a_faulty_row_counts_whatever_it_weighs():
    schema = [*SCHEMA, field("w", role="weight")]
    sample = changed(SAMPLE, "income", 0.3, None).assign(w=np.where(np.arange(1000) < 300, 0, 5))
    assert row(check(sample, BASELINE.assign(w=1), schema), "income")["sample_null_share"] == 0.3


ROWS = st.tuples(
    st.sampled_from([0.0, -0.0, 1.5, np.nan]),
    st.sampled_from(["a", "b", None]),
    st.sampled_from([7, 8, None]),
)


@settings(max_examples=30)
@given(st.lists(ROWS, min_size=1, max_size=40))
def test_repeated_rows_are_those_that_pandas_finds(rows):
    frame = pd.DataFrame(rows, columns=["x", "y", "z"]).astype({"y": "string", "z": "Int64"})
    done = check(frame, frame, [field("x"), field("y", "categorical"), field("z", role="identifier")])
    assert done.result["repeated_row_count"] == frame.duplicated().sum()
    assert done.result["repeated_identifier_count"] == frame.z.dropna().duplicated().sum()
