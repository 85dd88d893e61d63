"""What a drift finding says of why and where a column changed, and how findings are ordered."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import driftgate
from driftgate_monitors.causes.sketch import Sketch, gap
from tests.monitors.support import compare, field, numbers, row


def draw(seed, rows=1000):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "amount": rng.lognormal(7, 0.8, rows).round(2),
            "age": rng.normal(45, 10, rows),
            "items": rng.poisson(3, rows).astype(float),
            "city": rng.choice(["New York", "Paris", "Lagos", "Lima"], rows, p=[0.4, 0.3, 0.2, 0.1]),
            "channel": rng.choice(["web", "app", "shop"], rows, p=[0.5, 0.3, 0.2]),
        }
    )


def schema(**keys):
    kinds = {name: "categorical" if name in ("city", "channel") else "numerical" for name in draw(0, 1)}
    return [field(name, kind, **keys.get(name, {})) for name, kind in kinds.items()]


def changed(keys=None, parameters=None, **changes):
    sample = draw(2)
    sample = sample.assign(**{name: change(sample) for name, change in changes.items()})
    return driftgate.compare(draw(1), sample, schema(**keys or {}), parameters=parameters)


def fifth(column, value):
    return column.where(column.index % 5 > 0, value)


STORIES = [
    ("amount", lambda d: d.amount * 100, "rescaled", "dividing by 100 restores the baseline"),
    ("age", lambda d: d.age / 20, "rescaled", "multiplying by 20 restores"),
    ("age", lambda d: (d.age / 10).round(), "rescaled", "by 10 restores the baseline, but for rounding"),
    ("age", lambda d: -d.age, "rescaled", "dividing by -1 restores"),
    ("amount", lambda d: fifth(d.amount, d.amount * 1000), "rescaled", "for those, dividing by 1,000"),
    ("age", lambda d: fifth(d.age, -99), "sentinel", "A spike at -99: it holds 20%"),
    ("amount", lambda d: fifth(d.amount, 0), "sentinel", "A spike at 0:"),
    ("city", lambda d: fifth(d.city, "Unknown"), "sentinel", "A spike at 'Unknown'"),
    ("items", lambda d: fifth(d["items"], 24), "new_category", "A new value, 24, holds 20%"),
    ("items", lambda d: fifth(d["items"], 99), "sentinel", "A spike at 99"),
    ("city", lambda d: d.city + " City", "respelled", "4 categories are gone, 'New York' among them"),
    ("age", lambda d: 41.5, "stuck", "Stuck at 41.5"),
    ("city", lambda d: "Paris", "stuck", "Stuck at 'Paris'"),
    ("age", lambda d: fifth(d.age, None), "nulls", "from 0% to 20%"),
    ("age", lambda d: np.nan, "nulls", "from 0% to 100%"),
    ("city", lambda d: fifth(d.city, "Oslo"), "new_category", "'Oslo', holds 20%"),
    ("city", lambda d: fifth(d.city, d.city.str.upper()), "respelled", "'New York' → 'NEW YORK'"),
    ("city", lambda d: d.city.replace("New York", "NYC"), "respelled", "is gone and 'NYC'"),
    ("age", lambda d: d.age.clip(upper=50), "truncated", "Capped: no value is above 50,"),
    ("age", lambda d: np.resize(d.age[d.age > 40], len(d)), "truncated", "Cut off: no value is below 40"),
    ("age", lambda d: d.age + 6, "shifted", "Shifted up by about"),
    ("amount", lambda d: d.amount * 1.5, "shifted", "Shifted up by about"),
    ("items", lambda d: np.random.default_rng(3).poisson(4.2, len(d)), "shifted", "median 3 → 4"),
    ("city", lambda d: fifth(d.city, "Lima"), "shifted", "'Lima' went from"),
    ("age", lambda d: 45 + (d.age - 45) * 2, "spread", "times as wide"),
]


@pytest.mark.parametrize(("column", "change", "kind", "words"), STORIES, ids=[each[3] for each in STORIES])
def test_each_finding_on_a_changed_column_names_the_cause(column, change, kind, words):
    run = changed(**{column: change})
    assert {(f.column, f.cause and f.cause["kind"], f.where) for f in run.findings} == {(column, kind, None)}
    assert words in run.findings[0].cause["detail"]
    assert ("retraining" in run.findings[0].cause["next_step"]) == (
        kind in ("shifted", "spread", "new_category")
    )


@pytest.mark.parametrize("pair", [("age", "amount"), ("city", "channel"), ("items", "city")])
def test_swapped_columns_name_each_other(pair):
    first, second = pair
    run = changed(**{first: lambda d: d[second], second: lambda d: d[first]})
    assert {f.column for f in run.findings} == set(pair)
    assert all(f.cause["kind"] == "swapped" and set(f.cause["columns"]) == set(pair) for f in run.findings)


@pytest.mark.parametrize(
    "change",
    [lambda d: d.age + np.where(d.age > 45, 15, -15), lambda d: fifth(d.age, d.age * 7 + 300)],
    ids=["split in two", "a fifth garbled"],
)
def test_a_change_that_fits_no_kind_has_no_cause(change):
    run = changed(age=change)
    assert run.verdict == "fail"
    assert [f.cause for f in run.findings if f.cause] == []


@pytest.mark.parametrize("rounded", [np.rint, np.ceil])
def test_marks_out_of_100_that_became_0_to_5_are_rescaled_and_not_cut_off(rounded):
    before, now = np.random.default_rng(0).integers(0, 101, (2, 500)).astype(float)
    sides = pd.DataFrame({"mark": before}), pd.DataFrame({"mark": rounded(now / 20)})
    found = driftgate.compare(*sides, [field("mark", "numerical")]).findings[0].cause
    assert (found["kind"], found["factor"]) == ("rescaled", 0.05)


def test_a_shift_clean_out_of_the_range_points_at_the_pipeline_first():
    assert "check the pipeline" in changed(age=lambda d: d.age + 273).findings[0].cause["next_step"]


@pytest.mark.parametrize(("secret", "other"), [("city", "channel"), ("amount", "age"), ("city", "items")])
def test_private_values_stay_masked_in_the_column_that_they_were_swapped_into(secret, other):
    changes = {secret: lambda d: d[other], other: lambda d: d[secret]}
    if other == "channel":
        changes["age"] = lambda d: d.age + 30 * (d.city == "Paris")
    run = changed({secret: {"pii": True}}, **changes)
    assert "swapped" in {f.cause and f.cause["kind"] for f in run.findings}
    told = json.dumps(run.to_json())
    assert not [value for value in draw(2)[secret].sort_values().iloc[[0, -1]] if str(value) in told]


def test_healthy_columns_have_no_cause():
    assert {(each["cause"], each["where"]) for each in changed().result["columns"]} == {(None, None)}


def test_respelling_is_seen_in_a_long_tail():
    rng, shares = np.random.default_rng(0), 1 / np.arange(1, 501)
    pages = pd.Series(rng.choice(500, 1000, p=shares / shares.sum())).map("Page {}".format)
    run = compare(list(pages[:800]), list(fifth(pages, pages.str.lower())[800:]))
    assert (run.verdict, run.findings[0].cause["kind"]) == ("fail", "respelled")


def test_a_sign_is_no_spelling():
    run = compare(["A+", "B"] * 200, ["A+", "B", "A-"] * 100)
    assert row(run)["cause"]["kind"] == "new_category"


@pytest.mark.parametrize(("column", "change", "kind", "_"), STORIES, ids=[each[3] for each in STORIES])
def test_a_private_columns_cause_holds_none_of_its_values(column, change, kind, _):
    cause = row(changed({column: {"pii": True}}, **{column: change}), column)["cause"]
    assert cause["kind"] == kind
    for leak in (
        "→",
        "'",
        "-99",
        "41.5",
        "at 0",
        "above 50",
        "below 40",
        "median 4",
        "about 6",
        "about 5.",
        "NYC",
    ):
        assert leak not in cause["detail"]


def test_rare_categories_are_not_named():
    run = compare(["a", "b"] * 200, ["a", "b"] * 100 + [f"person {each}" for each in range(100)])
    assert row(run)["cause"]["detail"] == "100 new categories hold 33% of the values"
    assert "person" not in json.dumps(run.to_json())


def in_app(d):
    return d.age.where(d.channel != "app", d.age * 7 + 300)


def test_a_change_in_one_category_is_located_although_it_has_no_cause():
    finding = changed(age=in_app).findings[0]
    assert finding.cause is None
    assert (finding.where["column"], finding.where["category"]) == ("channel", "app")


def test_nulls_and_categories_are_located_too():
    run = changed(
        amount=lambda d: d.amount.where(d.channel != "shop"),
        city=lambda d: d.city.where(d.channel != "app", "?"),
    )
    assert {(f.column, f.where["category"]) for f in run.findings} == {("amount", "shop"), ("city", "app")}


def test_a_private_column_locates_nothing():
    assert {f.where for f in changed({"channel": {"pii": True}}, age=in_app).findings} == {None}


def test_a_rule_on_a_flat_key_gets_its_columns_cause_and_keeps_its_identity():
    rule = {"when": {"amount_ks_pvalue": "< 0.05"}, "reason": "Drift"}
    (finding,) = driftgate.compare(draw(1), draw(2).eval("amount = amount * 100"), thresholds=rule).findings
    assert (finding.column, finding.cause["kind"], finding.cause["columns"]) == (None, "rescaled", ["amount"])


@pytest.mark.parametrize(
    ("keys", "importances", "first"),
    [
        ({}, {}, "amount"),
        ({}, {"age": 0.9, "amount": 0.01}, "age"),
        ({"age": {"importance": 9}, "amount": {"importance": 0.1}}, {}, "age"),
        ({"age": {"importance": 9}, "amount": {"importance": 0.1}}, {"amount": -20}, "amount"),
    ],
)
def test_findings_are_ordered_by_size_and_importance(keys, importances, first):
    run = changed(
        keys, {"importances": importances}, amount=lambda d: d.amount * 100, age=lambda d: d.age + 8
    )
    assert run.findings[0].column == first


def test_a_wrong_importance_is_named():
    assert "'agee'" in changed(parameters={"importances": {"agee": 1}}).findings[0].reason
    assert "must be a number" in changed({"age": {"importance": "high"}}).findings[0].reason


@settings(max_examples=40, derandomize=True, deadline=None)
@given(*[st.lists(st.integers(-20, 20), min_size=1, max_size=60)] * 2)
def test_the_gap_between_sketches_is_scipys(first, second):
    expected = stats.ks_2samp(first, second, method="exact").statistic
    assert gap(Sketch.of(numbers(first)), Sketch.of(numbers(second))) == pytest.approx(expected)


ODD = [0.0, 1.0, -1.0, -99.0, 0.1, 1e-300, 1e300, -1e300, 2.0**60, np.inf, np.nan]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from(ODD), min_size=1, max_size=4), min_size=6, max_size=6), st.booleans()
)
def test_no_values_keep_a_run_from_its_verdict(values, weighted):
    columns = [np.resize(each, 120) for each in values]
    others = {"group": np.resize(list("aab"), 120), "w": np.resize([0.0, 1, 2, 5, 1], 120)}
    sides = [
        pd.DataFrame(dict(zip("xyz", part, strict=True)) | others) for part in (columns[:3], columns[3:])
    ]
    fields = [
        field("x"),
        field("y", specialValues=[-99]),
        field("z", "categorical"),
        field("group", "categorical"),
    ]
    run = driftgate.compare(*sides, fields + [field("w", role="weight")] * weighted, parameters={"tests": []})
    assert run.verdict != "error", run.output
    details = [each["cause"]["detail"] for each in run.result["columns"][:2] if each["cause"]]
    assert not any("nan" in detail for detail in details)


def test_a_shift_across_zero_is_not_told_as_a_change_of_sign():
    random = np.random.default_rng(3)
    baseline, sample = (pd.DataFrame({"x": random.normal(mean, 1, 2000)}) for mean in (-0.4, 0.4))
    assert driftgate.compare(baseline, sample).findings[0].cause["kind"] == "shifted"
