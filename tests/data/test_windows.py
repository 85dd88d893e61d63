from datetime import datetime

import pandas as pd
import pytest

from driftgate.data.parquet_files import ParquetPart
from driftgate.errors import DriftgateError
from tests.data.support import DATED, opened, rows, schema

FIELDS = schema(scored=DATED, n="int")
HOURS = pd.DataFrame({"scored": pd.date_range("2026-02-01", "2026-04-01", freq="h", tz="UTC")})
HOURS["n"] = range(len(HOURS))


def at(text):
    return datetime.fromisoformat(f"2026-{text}Z")


def hours(start, end):
    return HOURS.n[(HOURS.scored >= at(start)) & (HOURS.scored < at(end))].tolist()


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    path = tmp_path_factory.mktemp("log") / "log.parquet"
    HOURS.to_parquet(path, row_group_size=24)
    return path


def partitioned(folder, name, zone="UTC", days=0):
    frame = HOURS[(HOURS.scored >= at("03-05T00")) & (HOURS.scored < at("03-15T00"))]
    named = (frame.scored.dt.tz_convert(zone) + pd.Timedelta(days=days)).dt.strftime(name)
    for path, part in frame.groupby(named):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        part.to_csv(folder / path, index=False) if path.endswith("csv") else part.to_parquet(folder / path)
    return folder


def test_a_window_is_half_open_and_may_be_delayed(log):
    assert rows({"path": log, "window": "1d"}, FIELDS)["n"] == hours("03-09T00", "03-10T00")
    with opened({"path": log, "window": "6h", "delay": "2h"}) as assets:
        assert assets.datasets["sample"]["n"].tolist() == hours("03-09T16", "03-09T22")
        assert assets.window == (at("03-09T16"), at("03-09T22"))


def test_a_day_follows_the_schedules_clocks(log):
    found = rows({"path": log, "window": "1d"}, FIELDS, at=at("03-29T22"), zone="Europe/Berlin")
    assert found["n"] == hours("03-28T23", "03-29T22")


def test_times_without_an_offset_are_in_the_schedules_zone_or_the_sources(tmp_path):
    HOURS.assign(scored=HOURS.scored.dt.tz_localize(None)).to_parquet(
        tmp_path / "a.parquet", row_group_size=5
    )
    spec, tokyo = {"path": tmp_path, "window": "1d"}, {"zone": "Asia/Tokyo", "at": at("03-09T15")}
    assert rows(spec, FIELDS, **tokyo)["n"] == hours("03-09T00", "03-10T00")
    assert rows(spec | {"timezone": "UTC"}, FIELDS, **tokyo)["n"] == hours("03-08T15", "03-09T15")


def test_rows_with_a_date_alone_are_judged_once_their_day_is_over(write, tmp_path):
    text = write("a.csv", "scored,n\n2026-03-08,8\n2026-03-09,9\n2026-03-10,10\n")
    pd.read_csv(text, parse_dates=["scored"]).to_parquet(tmp_path / "a.parquet", row_group_size=1)
    for path in (text, tmp_path / "a.parquet"):
        assert rows({"path": path, "window": "1d"}, FIELDS, at=at("03-10T02"))["n"] == [9]


@pytest.mark.parametrize(
    "name",
    ["date=%Y-%m-%d/a.csv", "year=%Y/month=%m/day=%d/a.parquet", "%Y/%m/%d/a.csv", "log_%Y%m%d.parquet"],
)
def test_only_the_partitions_of_the_window_are_read(tmp_path, name):
    with opened({"path": partitioned(tmp_path, name), "window": "1d"}, FIELDS) as assets:
        assert assets.datasets["sample"]["n"].tolist() == hours("03-09T00", "03-10T00")
        assert assets.lineage["sample"]["files"] == [str(tmp_path / at("03-09T00").strftime(name))]


@pytest.mark.parametrize(
    ("name", "zone", "days"),
    [
        ("date=%Y-%m-%d/a.csv", "America/New_York", 0),
        ("date=%Y-%m-%d/a.parquet", "Asia/Tokyo", 0),
        ("export-%Y-%m-%d.csv", "UTC", 1),
        ("export-%Y-%m-%d.parquet", "UTC", 20),
        ("%Y-%m-01.csv", "UTC", 0),
        ("signup_date=%Y-%m-%d/a.csv", "UTC", -300),
    ],
)
def test_no_row_is_lost_where_paths_are_dated_otherwise(tmp_path, name, zone, days):
    found = rows({"path": partitioned(tmp_path, name, zone, days), "window": "1d"}, FIELDS)
    assert found["n"] == hours("03-09T00", "03-10T00")


def test_only_the_row_groups_of_the_window_are_read(log, as_if_large, monkeypatch):
    sizes, read = [], ParquetPart.read
    monkeypatch.setattr(ParquetPart, "read", lambda part, *args: sizes.append(part.rows) or read(part, *args))
    assert rows({"path": log, "window": "1d"}, FIELDS)["n"] == hours("03-09T00", "03-10T00")
    assert set(sizes) == {24}


def test_a_path_may_hold_the_windows_dates(tmp_path):
    partitioned(tmp_path, "%Y-%m-%d.csv")
    by_start, by_day = (
        {"path": tmp_path / name, "window": "1d"} for name in ("{start}.csv", "{date:%F}.csv")
    )
    assert rows(by_start, FIELDS, at=at("03-10T02"))["n"] == hours("03-09T00", "03-10T00")
    assert rows(by_day, FIELDS, at=at("03-10T02"))["n"] == hours("03-09T02", "03-10T02")
    assert rows(by_start, FIELDS, at=at("06-01T00")) == {"scored": [], "n": []}


def test_files_without_dates_in_them_are_judged_a_whole_day_at_a_time(write, tmp_path):
    for day in (8, 9, 10):
        write(f"2026-03-{day:02}.csv", f"n\n{day}\n")
    spec = {"path": tmp_path / "{date}.csv", "window": "1d"}
    assert rows(spec, schema(n="int"), at=at("03-10T02")) == {"n": [9]}


@pytest.mark.parametrize(
    ("baseline", "start", "end"),
    [
        ({"window": "28d"}, "02-09T00", "03-09T00"),
        ({"seasonal": "1w"}, "03-02T00", "03-03T00"),
        ({"start": "2026-02-01", "end": "2026-02-08"}, "02-01T00", "02-08T00"),
        ({"end": "2026-02-03"}, "02-01T00", "02-03T00"),
    ],
)
def test_a_baseline_is_placed_by_the_sample_or_by_dates(log, baseline, start, end):
    with opened({"path": log, "window": "1d"}, FIELDS, baseline=baseline) as assets:
        assert assets.datasets["baseline"]["n"].tolist() == hours(start, end)
        assert (assets.baseline_digest() is None) == ("end" not in baseline)


def test_a_moving_baseline_can_stand_still(log):
    with opened(
        {"path": log, "window": "1d"}, baseline={"window": "2d"}, baseline_at=at("03-05T00")
    ) as assets:
        assert assets.datasets["baseline"]["n"].tolist() == hours("03-02T00", "03-04T00")
        assert assets.lineage["baseline"]["window"]["start"] == "2026-03-02T00:00:00+00:00"


def test_a_date_range_keeps_its_digest_while_the_log_grows(tmp_path):
    digests = set()
    for length in (200, 300):
        HOURS.assign(n=HOURS.n.astype(object).where(HOURS.n < 250, 0.5))[:length].to_csv(
            tmp_path / "a.csv", index=False
        )
        with opened(tmp_path / "a.csv", FIELDS, baseline={"end": "2026-02-03"}) as assets:
            digests.add(assets.baseline_digest())
    assert len(digests) == 1


def test_rows_without_a_date_are_noted_and_many_are_refused(write):
    spec = {"path": write("a.csv", "scored,n\n" + "2026-03-09,1\n" * 50 + "soon,2\n"), "window": "1d"}
    with opened(spec, FIELDS) as assets:
        assert "1 of 51 rows have no readable date in 'scored', such as 'soon' in row 51" in assets.notes[0]
    write("a.csv", "scored,n\n2026-03-09,1\nsoon,2\n,3\n")
    with pytest.raises(DriftgateError, match="2 of 3 rows"):
        rows(spec, FIELDS)
    with pytest.raises(DriftgateError, match="needs a column that dates each row"):
        rows(spec, schema(n="int"))
