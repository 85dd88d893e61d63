import pandas as pd
import pytest

from driftgate.errors import DriftgateError
from tests.data.support import DATED, opened, rows, schema

ID = {"type": "long", "role": "identifier"}
LABEL = {"type": "int", "dataClass": "categorical", "role": "label"}
FIELDS = schema(id=ID, day=DATED, label=LABEL)


def test_repeated_identifiers_never_multiply_rows(write):
    labels = write("labels.csv", "ID,label\n1,1\n1.0,1\n2,0\n2,\n3,0\n3,1\n9,1\n,1\n")
    with opened(pd.DataFrame({"id": [2, 1, 1, 3, 4, None]}), FIELDS, labels=labels) as assets:
        assert assets.datasets["sample"].arrow("label").to_pylist() == [0, 1, 1, None, None, None]
        assert assets.labelled_share == 0.5
        assert "1 identifier(s) have labels that disagree" in assets.notes[0]


def test_the_latest_label_wins_where_labels_are_dated(write):
    path = write("labels.csv", "id,label,known\n1,1,2026-03-02\n1,0,2026-03-01\n")
    found = rows(pd.DataFrame({"id": [1]}), FIELDS, labels={"path": path, "date_column": "known"})
    assert found["label"] == [1]


def test_a_row_keeps_its_own_label_until_another_arrives(write):
    sample = pd.DataFrame({"id": [1, 2, 3], "label": [0, 0, None]})
    assert rows(sample, FIELDS, labels=write("a.csv", "id,label\n1,1\n"))["label"] == [1, 0, None]


def test_all_shared_identifiers_must_match(write):
    sample, fields = pd.DataFrame({"id": [1, 1, 2], "part": [1, 2, 1]}), schema(id=ID, part=ID, label=LABEL)
    labels = write("a.csv", "id,part,label\n1,2,1\n2,1,0\n2,2,1\n")
    assert rows(sample, fields, labels=labels)["label"] == [None, 1, 0]


@pytest.mark.parametrize("fields", [FIELDS, None])
def test_a_slot_judges_the_window_that_has_just_matured(write, fields):
    log = write("log.csv", "id,day\n" + "".join(f"{n},2026-03-{n:02}\n" for n in range(1, 10)))
    labels = {"path": write("labels.csv", "id,label\n2,1\n3,1\n4,0\n"), "matures_after": "5d"}
    with opened({"path": log, "window": "1d"}, fields, labels=labels, baseline={"window": "2d"}) as assets:
        found = {name: d.to_arrow(["id", "label"]).to_pydict() for name, d in assets.datasets.items()}
    assert found == {"sample": {"id": [4], "label": [0]}, "baseline": {"id": [2, 3], "label": [1, 1]}}


def test_training_data_keeps_its_own_labels(write):
    training = pd.DataFrame({"id": [1], "label": [0]})
    with opened(
        training[["id"]], FIELDS, labels=write("a.csv", "id,label\n1,1\n"), baseline=training
    ) as assets:
        assert [d["label"].tolist() for d in assets.datasets.values()] == [[0], [1]]


def test_no_labels_yet_is_a_share_of_zero(write):
    with opened(pd.DataFrame({"id": [1]}), FIELDS, labels=write("a.csv", "id,label\n")) as assets:
        assert assets.labelled_share == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [("key,label\n1,1\n", "role identifier"), ("id,truth\n1,1\n", "no column 'label'")],
)
def test_labels_that_cannot_be_joined_say_why(write, content, message):
    with pytest.raises(DriftgateError, match=message):
        rows(pd.DataFrame({"id": [1]}), FIELDS, labels=write("a.csv", content))


def test_labels_filed_by_day_cover_a_window_that_ends_within_one(write, tmp_path):
    log = write("log.csv", "id,day\n1,2026-03-08 23:00\n2,2026-03-09 01:00\n")
    write("labels/2026-03-08.csv", "id,label\n1,1\n")
    write("labels/2026-03-09.csv", "id,label\n2,0\n")
    labels = {"path": tmp_path / "labels/{date}.csv", "matures_after": "2h"}
    assert rows({"path": log, "window": "1d"}, FIELDS, labels=labels)["label"] == [1, 0]
