import pytest

import driftgate
from tests.support import rows


@pytest.fixture
def padded():
    sample = rows(2)
    return sample.assign(region=sample["region"].where(sample.index % 3 > 0, sample["region"] + " "))


def test_spaces_that_a_pipeline_adds_to_a_category_are_a_break(padded):
    finding = driftgate.compare(rows(1), padded).findings[0]
    assert (finding.severity, finding.column, finding.cause["kind"]) == ("fail", "region", "respelled")


def test_the_padding_of_a_csv_file_is_trimmed_on_both_sides(padded, tmp_path):
    padded.to_csv(tmp_path / "padded.csv", index=False)
    for other in (rows(1), padded):
        assert driftgate.compare(other, tmp_path / "padded.csv").verdict == "pass"


def test_the_row_numbers_that_pandas_saves_are_no_column(tmp_path):
    rows(1).sample(frac=0.9, random_state=0).to_parquet(tmp_path / "shuffled.parquet")
    assert driftgate.compare(tmp_path / "shuffled.parquet", rows(2), monitor="data_quality").verdict == "pass"
