import pytest

from driftgate import DriftgateError, Parameter
from driftgate.plugins.parameters import resolve


@pytest.mark.parametrize(
    ("kind", "given", "expected"),
    [
        (float, 3, 3.0),
        (float, "1e-3", 0.001),
        (int, 3.0, 3),
        (int, 10**18 + 1, 10**18 + 1),
        (str, 2026, "2026"),
        (list[str], "age", ["age"]),
        (dict[str, float], {"a": 1}, {"a": 1.0}),
        (str | int, 1, 1),
        (float | None, None, None),
        (object, {"a": [1]}, {"a": [1]}),
    ],
)
def test_a_value_takes_its_declared_type(kind, given, expected):
    assert repr(resolve({"p": Parameter(kind)}, {"p": given})["p"]) == repr(expected)


@pytest.mark.parametrize(
    ("parameter", "given", "message"),
    [
        (Parameter(float), {"limit": "lots"}, "'limit' must be a number, not 'lots'"),
        (Parameter(float), {"limit": True}, "must be a number"),
        (Parameter(float), {"limit": float("nan")}, "must be a number"),
        (Parameter(float, 1), {"limit": None}, "must be a number"),
        (Parameter(int), {"limit": 1.5}, "must be a whole number"),
        (Parameter(bool), {"limit": "no"}, "must be true or false"),
        (Parameter(str), {"limit": 1.10}, "Put it in quotes"),
        (Parameter(list[int]), {"limit": [1, "x"]}, "each item of the parameter 'limit'"),
        (Parameter(list[str], choices=["a"]), {"limit": ["b"]}, "cannot be 'b'. Choose from: a"),
        (Parameter(float), {}, "'limit' is required"),
        (Parameter(float, 1), {"limt": 2}, "Did you mean 'limit'"),
    ],
)
def test_a_wrong_value_is_refused(parameter, given, message):
    with pytest.raises(DriftgateError, match=message):
        resolve({"limit": parameter}, given)


def test_defaults_are_filled_in_and_never_shared():
    declared = {"a": Parameter(list, [[1]]), "b": Parameter(int, None)}
    resolve(declared, {})["a"][0].append(2)
    assert resolve(declared, {}) == {"a": [[1]], "b": None}


def test_a_wrong_declaration_fails_at_once():
    with pytest.raises(DriftgateError, match="the default must be a number"):
        Parameter(float, "lots")
    with pytest.raises(TypeError, match="cannot be of type set"):
        Parameter(set)
