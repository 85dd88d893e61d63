"""Seeded populations, healthy histories of them, and faults to put into a sample.

shape = shapes()["payments"]
baseline, sample = shape.draw(rng, 800), shape.draw(rng, 200)   # nothing drifts between them
fault = inject("rescaled", rng, sample)                         # fault.table, fault.columns
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
from scipy import special, stats

from benchmarks.shapes import schema as predictors

GERMAN_CREDIT = Path(__file__).parents[2] / "shared" / "data" / "german_credit"
FAULTY_SHARE = 0.2
WOBBLE = 0.12


@dataclass(frozen=True)
class Shape:
    """`rows` takes a generator, each day's number of rows, and each day's push on each column.

    A push is in standard deviations. `week` is its size from Monday to Sunday, `volume` the relative number
    of rows on those days, and `memory` the correlation of one day's wobble with the next's.
    """

    schema: dict[str, Any]
    rows: Callable[[np.random.Generator, Any, Any], pa.Table]
    week: tuple[float, ...] = (0, 0, 0, 0, 0, 0.5, 0.5)
    volume: tuple[float, ...] = (1,) * 7
    memory: float = 0.0

    def draw(self, rng: np.random.Generator, rows: int) -> pa.Table:
        """Independent rows, with no pattern and no wobble."""
        return self.rows(rng, np.array([rows]), np.zeros((1, len(self.schema["fields"]))))

    def history(
        self, rng: np.random.Generator, first: date, days: int, rows: int, wobble: float = WOBBLE
    ) -> pa.Table:
        """Healthy days of at least `rows` rows, dated in the column `day`.

        Every column wobbles from day to day, and three of them follow the week.
        """
        columns, weekdays = len(self.schema["fields"]), (first.weekday() + np.arange(days)) % 7
        pushes = rng.normal(0, wobble, (days, columns))
        for day in range(1, days):
            pushes[day] = self.memory * pushes[day - 1] + np.sqrt(1 - self.memory**2) * pushes[day]
        weekly = rng.choice(columns, 3, replace=False)
        pushes[:, weekly] += np.outer(np.take(self.week, weekdays), rng.choice([-1, 1], 3))
        counts = (rows * np.take(self.volume, weekdays) * rng.uniform(1, 1.2, days)).astype(int)
        dates = np.repeat(np.datetime64(first) + np.arange(days), counts)
        return self.rows(rng, counts, pushes).append_column("day", pa.array(dates))

    @property
    def dated_schema(self) -> dict[str, Any]:
        """The schema of a `history`."""
        day = {"name": "day", "type": {"type": "int", "logicalType": "date"}, "role": "prediction_date"}
        return self.schema | {"fields": [*self.schema["fields"], day]}


def shapes() -> dict[str, Shape]:
    """The German credit rows, where they are at hand, and three generated shapes."""
    generated = {
        "sensors": _generated(_SENSORS, correlation=0.5, memory=0.5),
        "payments": _generated(_PAYMENTS, correlation=0.2, volume=(2, 2, 2, 2, 2.5, 1, 1)),
        "clicks": _generated(_CLICKS, correlation=0.0, week=(0.6, 0.1, 0, 0, 0, -0.2, -0.2)),
    }
    return ({"german_credit": _german_credit()} if GERMAN_CREDIT.is_dir() else {}) | generated


def german_credit() -> pa.Table:
    """The 1,000 rows of Hans Hofmann's German credit data, as their 20 predictors."""
    fields = json.loads((GERMAN_CREDIT / "input_schema.avsc").read_text())["fields"]
    files = (GERMAN_CREDIT / f"df_{name}_scored.json" for name in ("baseline", "sample"))
    names = [field["name"] for field in fields if field["role"] == "predictor"]
    return pa.concat_tables(pyarrow.json.read_json(file).select(names) for file in files).combine_chunks()


def _german_credit() -> Shape:
    """Rows are drawn with replacement, and a push favours those that rank high in its column."""
    pool = german_credit()
    ranks = np.array(
        [stats.zscore(stats.rankdata(pc.rank(each, tiebreaker="dense"))) for each in pool.columns]
    )
    ranks = ranks.clip(-2, 2)

    def rows(rng, counts, pushes):
        chances = special.softmax(pushes @ ranks, axis=1)
        days = [rng.choice(len(pool), count, p=p) for count, p in zip(counts, chances, strict=True)]
        return pool.take(np.concatenate(days))

    return Shape(_schema(pool), rows)


def _generated(columns: dict[str, Callable[[Any], Any]], correlation: float, **days: Any) -> Shape:
    """Each column is a function of a standard normal number, to which a push is added."""

    def rows(rng, counts, pushes):
        shared, own = rng.normal(size=(counts.sum(), 1)), rng.normal(size=(counts.sum(), len(columns)))
        z = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own + np.repeat(pushes, counts, axis=0)
        return pa.table({name: column(z[:, index]) for index, (name, column) in enumerate(columns.items())})

    return Shape(_schema(rows(np.random.default_rng(0), np.array([9]), np.zeros((1, 1)))), rows, **days)


def _schema(table: pa.Table) -> dict[str, Any]:
    """All numbers are declared as floats, which a rescaled or swapped column may hold."""
    floats = [field if field.type == pa.string() else field.with_type(pa.float64()) for field in table.schema]
    return predictors(pa.schema(floats).empty_table())


def _levels(name: str, shares: Any, z: Any) -> pa.Array:
    cuts = np.cumsum(shares)[:-1] / np.sum(shares)
    return pa.array([f"{name} {code}" for code in range(len(shares))]).take(
        cuts.searchsorted(special.ndtr(z))
    )


_SENSORS = {  # Continuous and correlated.
    "temperature": lambda z: 20 + 4 * z,
    "humidity": lambda z: 100 * special.ndtr(z),
    "vibration": lambda z: np.sinh(1.2 * z),
    "pressure": lambda z: 1000 + 3 * z + 15 * (z > 0.5),
    "state": partial(_levels, "State", [6, 3, 1]),
}
_PAYMENTS = {  # Skewed, with zeros, ties and nulls.
    "amount": lambda z: np.exp(4 + z).round(2),
    "fee": lambda z: (np.expm1(np.maximum(z - 0.85, 0)) * 30).round(2),
    "items": lambda z: 1 + stats.poisson.cdf(np.arange(30), 2).searchsorted(special.ndtr(z)),
    "income": lambda z: pa.array(np.exp(10.5 + 0.5 * z).round(-2), mask=z < -1.4),
    "method": partial(_levels, "Method", [10, 5, 3, 1, 1]),
}
_CLICKS = {  # Mostly categories, from a rare flag to a long tail.
    "page": partial(_levels, "Page", 1 / np.arange(1, 501)),
    "country": partial(_levels, "Country", 1 / np.arange(1, 31)),
    "is_bot": partial(_levels, "Bot", [95, 5]),
    "seconds": lambda z: np.ceil(np.exp(3 + 1.2 * z)),
    "scrolled": lambda z: special.ndtr(z - 0.5).round(2),
}


class Fault(NamedTuple):
    """`columns` are those that were changed: two for a swap, and else one."""

    kind: str
    columns: tuple[str, ...]
    table: pa.Table


def inject(kind: str, rng: np.random.Generator, sample: pa.Table) -> Fault:
    """Puts a fault of one of `KINDS` into a column, picked at random from those that can have it."""
    names = [field.name for field in sample.schema if not pa.types.is_temporal(field.type)]
    for name in rng.permutation(names).tolist():
        if changed := _FAULTS[kind](rng, sample, name):
            for each, values in changed.items():
                sample = sample.set_column(sample.column_names.index(each), each, values)
            return Fault(kind, tuple(changed), sample)
    raise ValueError(f"no column can be {kind}")


def _numbers(sample: pa.Table, name: str) -> Any:
    """The column's numbers that are not null; none for text or dates."""
    numerical = pa.types.is_floating(sample[name].type) or pa.types.is_integer(sample[name].type)
    return sample[name].drop_null().to_numpy() if numerical else np.empty(0)


def _in_some_rows(rng: np.random.Generator, column: Any, other: Any) -> Any:
    """The column, with `other` in a fifth of all rows. Those are rows that had a value."""
    filled = np.flatnonzero(column.is_valid().to_numpy())
    chosen = np.zeros(len(column), bool)
    chosen[rng.choice(filled, int(np.ceil(FAULTY_SHARE * len(column))), replace=False)] = True
    return pc.if_else(chosen, other, column)


def _rescaled(rng, sample, name):
    factor = rng.choice([10, 100, 1000, 0.1, 0.01])
    return len(_numbers(sample, name)) and {name: pc.multiply(sample[name], float(factor))}


def _swapped(rng, sample, name):
    """Unlike columns: their distribution functions are at least a half apart somewhere."""
    own = _numbers(sample, name)
    for other in rng.permutation(sample.column_names).tolist() if len(own) else ():
        theirs = _numbers(sample, other)
        if len(theirs) and stats.ks_2samp(own, theirs, method="asymp").statistic >= 0.5:
            return {name: sample[other], other: sample[name]}
    return None


def _sentinel(rng, sample, name):
    numbers = _numbers(sample, name)
    unused = [value for value in (-99, 0, 9999) if value not in numbers]
    return len(numbers) and {name: _in_some_rows(rng, sample[name], int(rng.choice(unused)))}


def _stuck(rng, sample, name):
    """At any row's value, if that changes at least a fifth of the rows."""
    filled = sample[name].drop_null()
    value = filled[int(rng.integers(len(filled)))]
    same = pc.sum(pc.equal(filled, value)).as_py() / len(filled)
    return same <= 1 - FAULTY_SHARE and {name: pa.repeat(value, len(sample))}


def _nulls(rng, sample, name):
    return {name: _in_some_rows(rng, sample[name], pa.scalar(None, sample[name].type))}


def _new_category(rng, sample, name):
    return sample[name].type == pa.string() and {name: _in_some_rows(rng, sample[name], "Other channel")}


def _respelled(rng, sample, name):
    """Another letter case, or a mark added to each name."""
    if sample[name].type != pa.string():
        return None
    column = sample[name]
    spellings = pc.utf8_swapcase(column), pc.binary_join_element_wise(column, "_", "")
    return {name: _in_some_rows(rng, column, spellings[rng.integers(2)])}


_FAULTS = {
    "rescaled": _rescaled,
    "swapped": _swapped,
    "sentinel": _sentinel,
    "stuck": _stuck,
    "nulls": _nulls,
    "new_category": _new_category,
    "respelled": _respelled,
}
KINDS = tuple(_FAULTS)
