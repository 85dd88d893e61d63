import pytest

from driftgate.errors import DriftgateError
from driftgate.secrets import hide
from driftgate.store.connection import Store
from tests.data.support import rows, source


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("postgresql://me:open@ses/ame@db/logs", "postgresql://db/logs"),
        ("postgresql://me:open?se=same@db:5432/logs", "postgresql://db:5432/logs"),
        ("postgresql://db:5432/logs?password=open@sesame", "postgresql://db:5432/logs"),
        ("mssql://db/logs;PWD=sesame", "mssql://db/logs"),
        ("https://token@host/a.csv?signature=sesame", "https://host/a.csv"),
        ("abfss://logs@account/a.csv", "abfss://logs@account/a.csv"),
    ],
)
def test_a_definition_keeps_the_place_and_no_credentials(written, kept):
    assert source(written).definition == {"path": kept}


def test_a_definition_does_not_depend_on_what_else_was_read():
    hide("some-bucket", "${BUCKET}")
    assert source("s3://some-bucket/logs").definition == {"path": "s3://some-bucket/logs"}


@pytest.mark.parametrize("url", ["postgresql://me:${PASSWORD}@127.0.0.1/logs", "host=db password=sesame"])
def test_a_url_that_would_show_its_password_is_refused(url, monkeypatch):
    monkeypatch.setenv("PASSWORD", "open@sesame")
    with pytest.raises(DriftgateError, match="`url`") as caught:
        rows({"url": url, "query": "SELECT 1"})
    assert "sesame" not in f"{caught.value} {caught.value.origin}"


def test_so_is_such_a_store():
    with pytest.raises(DriftgateError, match="%40") as caught:
        Store("postgresql://me:open@sesame@127.0.0.1/runs")
    assert "sesame" not in str(caught.value)
