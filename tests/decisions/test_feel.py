import math

import pytest

from driftgate.errors import DriftgateError
from tests.decisions.tables import decision, feel, file_of, judged, matches, table, tagged

ABOVE, BELOW = math.nextafter(0.1, 1), math.nextafter(0.1, 0)


@pytest.mark.parametrize(
    ("cell", "inside", "outside"),
    [
        (">= 0.1", [0.1, ABOVE, math.inf], [BELOW]),
        ("<=.1", [0.1, BELOW], [ABOVE]),
        ("< 3.2e-05", [3.1e-05, 0], [3.2e-05, 1]),
        ("> 1e-300", [2e-300], [1e-300, 5e-324, 0]),
        ("= 700000000000000001", [700000000000000001], [700000000000000000]),
        ("!= 1", [2], [1, 1.0]),
        ("-99", [-99, -99.0], [99]),
        ("[1..2]", [1, 2], [0.9, 2.1]),
        ("(1..2)", [1.5], [1, 2]),
        ("]1..2[", [1.5], [1, 2]),
        ("[1..2[", [1], [2]),
        ("[1..2)", [1], [2]),
        ("]-2 .. -1]", [-1], [-2]),
        ("(.5...7]", [0.7], [0.5]),
        ("[1..2[, ]3..4[", [1, 3.5], [2, 3]),
        (">=3,]-99..1]", [3, 1], [2, -99]),
        ("1,2,3", [2], [4]),
        ('"a", "b,c"', ["a", "b,c"], ["b", "ab"]),
        ("'a'", ["a"], ["b"]),
        ('["a", "b"]', ["a"], ["c"]),
        ('not("a", "b")', ["c"], ["a"]),
        ("not(< 1, [2..3[)", [1, 3], [0, 2]),
        ("null", [None, math.nan], [0, "", False]),
        ("not(null)", [0, ""], [None]),
        ("null, < 1", [None, 0], [1]),
        ("? != null and ? > 1", [2], [None, 1]),
        ("false", [False], [True]),
        ("abs(? - 1) > 0.2", [1.3, 0.7], [1.2, 0.8]),
        ("? between 1 and 2 or ? in (5, > 9)", [1, 5, 10], [3, 9]),
        ("x > 1 and x < 3", [2], [3]),
        ("< limit * 2", [9], [10]),
        ("[1..limit]", [5], [6]),
        ("allowed", ["a"], ["z"]),
        ('starts with(?, "a") // a comment', ["ab"], ["ba"]),
        ('< date("2026-03-01")', ["2026-02-28", "2026-03-01T00:30:00+01:00"], ["2026-03-01"]),
        ('>= date and time("2026-03-01T12:00:00Z")', ["2026-03-01T12:00:00"], ["2026-03-01T12:59:00+01:00"]),
        ('[time("09:00:00")..@"17:00:00"]', ["09:00:00"], ["17:00:01"]),
        ('> duration("P1DT12H")', ["PT37H"], ["PT36H"]),
        ('> @"P1Y"', ["P13M"], ["P12M"]),
    ],
)
def test_a_cell_matches_just_what_it_says(cell, inside, outside):
    states = [matches(cell, value, limit=5, allowed=["a", "b"]) for value in inside + outside]
    assert states == [True] * len(inside) + [False] * len(outside)


@pytest.mark.parametrize("cell", ["< 1", "1", "not(1)", "!= 1", "[0..2]", "? + 1 > 0", "abs(?) > 0"])
@pytest.mark.parametrize("value", [None, math.nan, "1", True, [1], {"a": 1}])
def test_a_null_or_a_value_of_another_type_is_undecided(cell, value):
    assert matches(cell, value) is None


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("0.1 + 0.2 = 0.3", True),
        ("0.85 - 0.8", 0.05),
        ("-2 ** 2", 4),
        ("1 / 0", None),
        ('number("sNaN")', None),
        ("10 ** 1000000000", None),
        ('if 1 < 2 then "a" else "b"', "a"),
        ('if nothing < 2 then "a" else "b"', None),
        ("nothing > 1 and false", False),
        ("nothing > 1 or true", True),
        ("nothing > 1 or false", None),
        ("outer.inner value + `odd-key`", 5),
        ("outer.a.b", 7),
        ("rows.psi", [0.1, 0.3]),
        ("rows[-1].psi", 0.3),
        ("count(rows[psi > 0.2])", 1),
        ("count(rows[nothing > 0.2])", None),
        ("some row in rows satisfies row.psi > 0.2", True),
        ("every row in rows satisfies row.psi > 0.2", False),
        ("for n in [1, 2] return n * 2", [2, 4]),
        ('{a: 1, "b": a + 1}.b', 2),
        ("[decimal(2.5, 0), floor(-1.5), ceiling(1.01, 1), round half up(2.5, 0)]", [2, -2, 1.1, 3]),
        ("[modulo(-12, 5), sqrt(16), exp(0), log(1), odd(-3), even(3)]", [3, 4, 1, 0, True, False]),
        ("[min(3, 1), max([1, 3]), sum([0.1, 0.2]), mean(1, 2), median(1, 9, 2)]", [1, 3, 0.3, 1.5, 2]),
        ("[stddev(2, 4, 6), product(2, 3), max([1, null]), sum([]), count([])]", [2, 6, None, None, 0]),
        ('substring("foobar", 3, 2) + substring("foobar", -1) + upper case("a")', "obrA"),
        ('substring before("a-b", "-") + substring after("a-b", "-") + string(1.5)', "ab1.5"),
        ('[contains("abc", "b"), ends with("abc", "b"), matches("ABC", "^a", "i")]', [True, False, True]),
        (r'replace("abcd", "(ab)|(a)", "[$1]") + string join(split("a b", "\s"), ",")', "[ab]cda,b"),
        (r'"\"\u00e9\n"', '"é\n'),
        ('[string length("横綱"), number("1.5"), number("x"), string length(1)]', [2, 1.5, None, None]),
        ("distinct values(flatten([1, [1, [2]]]))", [1, 2]),
        ("reverse(concatenate(sublist([1, 2, 3], 2), append([], 4)))", [4, 3, 2]),
        ("[list contains([1], 1), all([true, null]), any(true, null)]", [True, None, True]),
        ("[index of([1, 2, 1], 1), union([1], [1, 2])]", [[1, 3], [1, 2]]),
        ("[get or else(nothing, 1), is defined(nothing)]", [1, False]),
        ('date("2026-03-01") - date(2026, 2, 1)', "P28D"),
        ('date("2024-01-31") + duration("P1M")', "2024-02-29"),
        ('@"2026-01-01T00:00:00Z" - @"PT90M"', "2025-12-31T22:30:00+00:00"),
        ('[@"PT1H" * 2.5, @"P1D" / @"PT6H", @"23:00:00" + @"PT2H"]', ["PT2H30M", 4, "01:00:00+00:00"]),
        ('years and months duration(date("2011-12-22"), date("2013-08-24"))', "P1Y8M"),
        ('[date("2026-03-01").month, @"-P2DT3H".hours, day of week("2026-03-01")]', [3, -3, "Sunday"]),
        ('@"P1M" > @"P1D"', None),
    ],
)
def test_an_expression_gives_its_value(expression, expected):
    names = {"outer": {"inner value": 2, "a.b": 7}, "odd-key": 3, "rows": [{"psi": 0.1}, {"psi": 0.3}]}
    assert feel(expression, **names) == expected


@pytest.mark.parametrize(
    "key",
    ["a-b", "a.b_psi", "loan amount_psi", "Gini (test)", "5%_é", "in", "age_>=40_parity", "it's", "2026_psi"],
)
def test_an_input_is_first_looked_up_as_a_key(key):
    thresholds = table([key], [["> 1", "false"]])
    assert judged(thresholds, {key: 2, "a": 0, "b": 0}).findings[0].values == {key: 2}
    assert f"{key} is not in the result" in judged(thresholds, {}).findings[0].reason


def test_a_declared_name_may_hold_keywords_and_signs():
    logic = tagged("literalExpression", 'string(Years in Job + Profit/Loss) + " Years in Job"')
    model = file_of('<inputData name="Years in Job"/><inputData name="Profit/Loss"/>', decision("d", logic))
    assert judged(model, {"Years in Job": 1, "Profit/Loss": 2}).decisions == {"d": "3 Years in Job"}


@pytest.mark.parametrize(
    ("cell", "language", "expected"),
    [
        ('!kind.equalsIgnoreCase("regression") && auc >=0.7', "groovy", True),
        ("kind == 'binary' || auc ==-99", "groovy", False),
        ("Math.abs(cellInput - 3) > 1 && kind.toLowerCase().startsWith('bin')", "groovy", True),
        ("return kind in ['a', 'Binary'];", "groovy", True),
        ("(auc > 1 ? 1 : deep['k'][0]) == 5", "groovy", True),
        ("absent != null && absent < 1", "groovy", False),
        ("absent < 1 && auc > 0", "groovy", None),
        ("auc", "groovy", None),
        ("${auc ge 0.7 and not (kind eq 'x') and empty absent}", "juel", True),
        ("${auc lt 0.7}", "", False),
    ],
)
def test_one_line_groovy_and_juel_conditions(cell, language, expected):
    assert matches(cell, 1, language, kind="Binary", auc=0.7, deep={"k": [5]}) is expected


@pytest.mark.parametrize(
    ("cell", "language", "message"),
    [
        ("def a = 1\nreturn a > 0", "groovy", "not a script"),
        ("if (auc > 1) { true } else { false }", "groovy", "not a script"),
        ("auc.round() > 1", "groovy", "'round' is not supported"),
        ("0.7", "groovy", "must be a condition"),
        ("auc > 1", "javascript", "'javascript' is not supported"),
        ("=> 0.7", "", "was not expected"),
        ("[1..", "", "ends too early"),
        ("> 20%", "", "'%' was not expected"),
        ("≥ 0.2", "", "was not expected"),
        ("0.1 < ? < 0.2", "", "was not expected"),
        ("< 0,7", "", "comma could be part of a number"),
        ("> 1,000", "", "comma could be part of a number"),
        ("TRUE", "", "lower case"),
        ("not a", "", "needs brackets"),
        ("absolute(?) > 1", "", "'absolute' is not supported"),
        ("abs(?, 1) > 1", "", "does not take 2"),
        ("? instance of number", "", "was not expected"),
        ('matches(?, "(")', "", "pattern is not valid"),
        ('< date("01/02/2026")', "", "no ISO 8601 date"),
        ("< 1e-400", "", "beyond the range"),
        ("? = [1..2]", "", "where a value is needed"),
        ("-" * 100 + "a", "", "nested more than 64"),
        ("1, " * 4000 + "1", "", "longer than 10,000"),
        ("some a in l satisfies " * 4 + "true", "", "more than 1,000,000 steps"),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_unsupported_is_refused_on_loading_with_its_rule_and_cell(cell, language, message):
    with pytest.raises(DriftgateError, match=r"^test\.dmn, rule 2, input 'x': cannot read") as refusal:
        table(["x"], [["", "true"], [cell, "false"]], language=language)
    assert message in str(refusal.value)
