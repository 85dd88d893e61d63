"""Each kind of source gives the same rows, and says what it read."""

import os
import socket
import sys
from datetime import UTC, datetime, timedelta

import boto3
import deltalake
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import sqlalchemy as sa
from moto.server import ThreadedMotoServer

from driftgate.errors import DriftgateError
from tests.data.support import DATED, opened, rows, schema

FIELDS = schema(at=DATED, amount="double", visits="int", code="string", active="boolean")
FRAME = pd.DataFrame(
    {
        "at": pd.date_range("2026-03-07", periods=16, freq="6h").as_unit("us"),
        "amount": [None, *np.linspace(-1.5, 1e6, 15).round(3)],
        "visits": range(16),
        "code": ["007", "NA", None, "b"] * 4,
        "active": [True, False] * 8,
    }
).astype({"amount": float})
WRITERS = {
    "a.csv": lambda path: FRAME.to_csv(path, index=False),
    "a.tsv": lambda path: FRAME.to_csv(path, index=False, sep="\t"),
    **{f"a.csv.{end}": lambda path: FRAME.to_csv(path, index=False) for end in ("gz", "bz2", "xz", "zip")},
    "a.json": lambda path: FRAME.to_json(path, orient="records", date_format="iso"),
    "a.jsonl.gz": lambda path: FRAME.to_json(path, orient="records", lines=True, date_format="iso"),
    "a.parquet": lambda path: FRAME.to_parquet(path, row_group_size=3),
    "a.xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=2, startcol=1),
}


def assert_same_rows(spec):
    """As a whole, in a window, under a filter, and with no schema."""
    for fields in (FIELDS, None):
        found = rows(spec, fields)
        order = np.argsort(found["visits"])
        assert {name: [found[name][i] for i in order] for name in FRAME} == rows(FRAME, fields)
    assert sorted(rows(spec | {"window": "1d"}, FIELDS)["visits"]) == [8, 9, 10, 11]
    assert sorted(rows(spec | {"where": "code = '007' AND amount > 0"}, FIELDS)["visits"]) == [4, 8, 12]


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_same_rows(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert_same_rows({"path": tmp_path / name})


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.jsonl.gz", "a.parquet"])
def test_large_files_give_the_same_rows(tmp_path, as_if_large, name):
    WRITERS[name](tmp_path / name)
    assert_same_rows({"path": tmp_path / name})


def test_frames_give_the_same_rows():
    assert rows(pl.from_pandas(FRAME)) == rows(pa.table(FRAME)) == rows(FRAME)
    with pytest.raises(DriftgateError, match="a list is not a table"):
        rows([1, 2])


def test_a_folder_has_its_partitions_as_columns_and_skips_markers(tmp_path, write):
    FRAME.to_parquet(tmp_path, partition_cols=["code"])
    write("_SUCCESS", "")
    write("_temporary/0/part.parquet", "unfinished")
    assert_same_rows({"path": tmp_path})
    assert rows(tmp_path / "code=0*/*.parquet")["code"] == ["007"] * 4
    assert len(rows(tmp_path / "**/*.parquet")["code"]) == 16


def test_files_may_differ_in_types_columns_and_their_order(tmp_path, write):
    pq.write_table(pa.table({"x": pa.array([1], pa.int8()), "c": [1]}), tmp_path / "1.parquet")
    pq.write_table(pa.table({"C": ["1.0"], "x": [2.5]}), tmp_path / "2.parquet")
    write("3.jsonl", '{"x": "3"}')
    assert rows(tmp_path, schema(x="double", c="string")) == {"x": [1, 2.5, 3], "c": ["1", "1.0", None]}


def test_a_missing_file_names_its_origin_and_a_neighbour(write, tmp_path):
    write("sample.csv", "x\n1\n")
    with pytest.raises(DriftgateError, match=r"no such file.*Did you mean 'sample.csv'") as caught:
        rows(tmp_path / "sampel.csv")
    assert caught.value.origin == str(tmp_path / "sampel.csv")


def test_a_replaced_file_keeps_its_content_and_an_overwritten_one_is_refused(tmp_path, as_if_large):
    path, other = tmp_path / "a.parquet", tmp_path / "b.parquet"
    pq.write_table(pa.table({"x": [1, 2]}), path)
    pq.write_table(pa.table({"x": [3, 4]}), other)
    with opened(path) as assets:
        other.replace(path)
        assert assets.datasets["sample"]["x"].tolist() == [1, 2]
    with opened(path) as assets, pytest.raises(DriftgateError, match="overwritten during the run"):
        pq.write_table(pa.table({"x": [5, 6, 7]}), path)
        assets.datasets["sample"]["x"]


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_a_fingerprint_follows_the_content_and_not_the_clock(tmp_path, as_if_large, name):
    def marks(values, **options):
        frame, path = pd.DataFrame({"x": values}), tmp_path / name
        frame.to_csv(path, index=False) if name == "a.csv" else frame.to_parquet(path)
        with opened({"path": path, **options}, baseline={"path": path, **options}) as assets:
            return assets.lineage["sample"]["fingerprint"], assets.baseline_digest()

    assert marks([1, 2, 5]) == marks([1, 2, 5])
    assert not set(marks([1, 2, 5])) & set(marks([1, 3, 5]))
    assert marks([1, 2, 5], where="x < 4") == marks([2, 9, 1], where="x < 4") != marks([1, 3], where="x < 4")


def test_a_workbook_with_several_tables_asks_which(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        FRAME[:2].to_excel(book, sheet_name="one", index=False)
        FRAME[2:5].to_excel(book, sheet_name="two", index=False)
    with pytest.raises(DriftgateError, match=r"one, two.*`sheet`"):
        rows(tmp_path / "a.xlsx", FIELDS)
    assert rows({"path": tmp_path / "a.xlsx", "sheet": "two"}, FIELDS)["visits"] == [2, 3, 4]


def test_a_missing_extra_gives_its_install_command(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(DriftgateError, match=r"pip install '\.\[excel\]'"):
        rows(write("a.xlsx", "x"))


def test_a_delta_table_is_read_at_a_version_or_a_time(tmp_path):
    deltalake.write_deltalake(tmp_path, FRAME, partition_by=["active"])
    assert_same_rows({"path": tmp_path})
    an_hour_ago = datetime.now(UTC) - timedelta(hours=1)
    os.utime(next(tmp_path.glob("_delta_log/*0.json")), (an_hour_ago.timestamp(),) * 2)
    between = datetime.now(UTC)
    deltalake.DeltaTable(tmp_path).delete("visits > 1")
    os.utime(next(tmp_path.glob("_delta_log/*1.json")), (between.timestamp() + 60,) * 2)
    for options, version, count in (({}, 1, 2), ({"version": 0}, 0, 16), ({"as_of": between}, 0, 16)):
        with opened({"path": tmp_path, **options}, FIELDS) as assets:
            assert assets.lineage["sample"].items() >= {"version": version, "rows": count}.items()
    for options in ({"version": 7}, {"as_of": "2001-01-01"}):
        with pytest.raises(DriftgateError, match=r"Delta table cannot be read|did not exist"):
            rows({"path": tmp_path, **options})


def test_a_query_gives_the_same_rows_and_takes_the_window_as_parameters(store_url):
    FRAME.to_sql("logs", sa.create_engine(store_url, poolclass=sa.NullPool), index=False)
    everything = {"url": store_url, "query": "SELECT * FROM logs"}
    assert rows(everything, FIELDS) == rows(FRAME, FIELDS)
    assert rows(everything | {"window": "1d"}, FIELDS)["visits"] == [8, 9, 10, 11]
    query = "SELECT visits FROM logs WHERE at >= :start AND at < :end AND ':start 5%' <> '' -- :other"
    bound = {"url": store_url, "query": query, "window": "1d"}
    assert rows(bound, FIELDS) == {"visits": [8, 9, 10, 11]}
    assert rows(bound | {"timezone": "Asia/Tokyo"}, FIELDS) == {"visits": [10, 11, 12, 13]}
    for query in ("DELETE FROM logs RETURNING visits", "SELECT nothing FROM logs"):
        with pytest.raises(DriftgateError, match="the query failed") as caught:
            rows({"url": store_url, "query": query})
        assert caught.value.origin is None
    assert len(rows(everything)["visits"]) == 16


def test_postgres_types_and_casts_are_read(postgres_url):
    query = "SELECT 1.50::numeric AS x, :end::date AS day, '00000000-0000-0000-0000-000000000001'::uuid AS u"
    found = rows({"url": postgres_url, "query": query + ", :start AS at", "window": "1d"})
    assert (found["x"], found["day"][0].day, found["u"][0][-2:]) == ([1.5], 10, "01")


def test_a_database_that_is_down_names_its_server_and_no_password():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = f"127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(DriftgateError, match="cannot be reached") as caught:
            rows({"url": f"postgresql://me:opensesame@{server}/logs", "query": "SELECT 1"})
    assert caught.value.origin == f"postgresql://{server}"
    assert "opensesame" not in str(caught.value)


def test_s3_serves_files_folders_and_delta_tables(tmp_path, monkeypatch, as_if_large):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("S3_SECRET", "dummy-secret")
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
        keys = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy-secret"}
        client = boto3.client("s3", "us-east-1", endpoint_url=url, **keys)
        client.create_bucket(Bucket="logs")
        FRAME.to_parquet(tmp_path / "folder", partition_cols=["active"])
        FRAME.to_csv(tmp_path / "a.csv.gz", index=False)
        deltalake.write_deltalake(tmp_path / "table", FRAME)
        for path in filter(os.path.isfile, tmp_path.rglob("*")):
            client.put_object(
                Bucket="logs", Key=path.relative_to(tmp_path).as_posix(), Body=path.read_bytes()
            )
        options = {"endpoint_override": url, "region": "us-east-1", "access_key": "dummy"}
        store = {"storage_options": options | {"secret_key": "${S3_SECRET}"}}
        for path in ("folder/", "*.csv.gz", "table"):
            assert_same_rows({"path": f"s3://logs/{path}", **store})
        with pytest.raises(DriftgateError, match="no such file") as caught:
            rows({"path": "s3://logs/absent.csv", **store})
        assert caught.value.origin == "s3://logs"
    finally:
        server.stop()
