from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import driftgate
from tests.monitors.loans import fired, run
from tests.monitors.support import field

IDS = [field("id", "categorical", "identifier")]
DATED = [*IDS, field("at", "categorical", "prediction_date")]


def log(rows, days=1, hours_ago=0):
    end = pd.Timestamp.now("UTC") - pd.Timedelta(hours=hours_ago)
    return pd.DataFrame(
        {"id": np.arange(rows), "at": end - pd.to_timedelta(np.arange(rows) * days / max(rows, 1), "D")}
    )


def test_counts_have_modelops_keys_and_sign():
    done = run("volumetrics", log(800), log(200), IDS)
    keys = ("record_count", "baseline_record_count", "record_count_difference", "identifiers_match")
    assert [done.result[key] for key in keys] == [200, 800, 600, False]
    assert done.result["volume_p_value"] == pytest.approx(stats.binomtest(200, 1000).pvalue, rel=1e-6, abs=0)


def test_a_larger_baseline_of_unknown_length_only_warns():
    assert run("volumetrics", log(800), log(200), IDS).verdict == "warn"
    assert run("volumetrics", log(800), log(200), IDS, expected_rows=210).verdict == "pass"
    assert run("volumetrics", None, log(200), IDS, expected_rows=800).verdict == "fail"


@pytest.mark.parametrize(("rows", "verdict"), [(280, "pass"), (100, "fail"), (900, "warn")])
def test_with_dates_rows_per_day_are_compared(rows, verdict):
    sample = log(rows)
    sample.loc[0, "at"] = pd.Timestamp(0, tz="UTC")
    done = run("volumetrics", log(9000, days=30), sample, DATED)
    assert (done.result["expected_record_count"], done.verdict) == (300, verdict)


def test_a_halving_that_chance_explains_passes():
    assert run("volumetrics", log(6), log(3), DATED).verdict == "pass"


def test_an_empty_side_never_passes():
    done = run("volumetrics", log(50), log(0), DATED)
    assert (done.verdict, done.result["record_count"]) == ("inconclusive", 0)
    assert fired(run("volumetrics", log(0), log(50), DATED)) == {("no_baseline_rows", None)}


def test_old_rows_fail_even_beside_one_from_the_future():
    sample = log(100, hours_ago=50)
    sample.loc[99, "at"] = pd.Timestamp("2199-01-01", tz="UTC")
    done = run("volumetrics", None, sample, DATED, max_age_hours=26)
    assert fired(done) == {("stale", None)} and done.result["age_hours"] == pytest.approx(50, abs=0.2)
    assert run("volumetrics", None, sample, DATED, max_age_hours=72).verdict == "pass"


def test_freshness_that_is_asked_for_and_not_known_is_inconclusive():
    assert (
        run("volumetrics", None, log(100).assign(at=None), DATED, max_age_hours=26).verdict == "inconclusive"
    )


def test_clock_times_are_read_in_the_given_zone():
    sample = pd.DataFrame({"id": [1], "at": ["2026-01-01 09:00"]})
    done = run("volumetrics", None, sample, DATED, timezone="Asia/Tokyo")
    assert done.result["newest_prediction_date"] == "2026-01-01T00:00:00+00:00"


def test_same_rows_asks_for_the_same_identifiers_in_any_order_and_spelling():
    sample = log(100)[::-1].astype({"id": float})
    assert run("volumetrics", log(100), sample, IDS, same_rows=True).verdict == "pass"
    (finding,) = run("volumetrics", log(100), sample[:-2], IDS, same_rows=True).findings
    assert finding.severity == "fail" and finding.values["identifiers_only_in_baseline"] == 2
    assert run("volumetrics", log(100), sample[["at"]], IDS, same_rows=True).verdict == "inconclusive"


def test_a_check_that_the_schema_cannot_serve_is_an_error():
    done = driftgate.compare(log(9), log(9), IDS, "volumetrics", parameters={"max_age_hours": 1})
    assert done.verdict == "error" and "prediction_date" in done.findings[0].reason


KEYS = st.lists(
    st.tuples(st.sampled_from([1, 2, 7 * 10**17, 7 * 10**17 + 1]), st.sampled_from(["a", "b", None]))
)


@settings(max_examples=30)
@given(KEYS, KEYS)
def test_identifiers_of_two_columns_pair_off_one_to_one(first, second):
    schema = [field("n", role="identifier", type="long"), field("s", "categorical", "identifier")]
    frames = (
        pd.DataFrame(side, columns=["n", "s"]).astype({"n": int, "s": "string"}) for side in (first, second)
    )
    both = Counter(key for key in first if key[1]) & Counter(second)
    assert run("volumetrics", *frames, schema).result["identifiers_in_both"] == both.total()


def test_a_private_date_keeps_only_its_age():
    schema = [*IDS, field("at", "categorical", "prediction_date", phi=True)]
    done = run("volumetrics", None, log(100, hours_ago=50), schema, max_age_hours=24)
    assert (done.result["newest_prediction_date"], done.verdict) == ("(masked)", "fail")
