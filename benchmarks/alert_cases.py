"""The seeded cases of `benchmarks.alerts`: a baseline, a sample, and what was done to the sample."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import driftgate
from benchmarks import scenarios, shapes


@dataclass(frozen=True, eq=False)
class Case:
    """`kind` and `columns` are those of the change, where there is one."""

    baseline: pa.Table
    sample: pa.Table
    kind: str | None = None
    columns: tuple[str, ...] = ()

    @cached_property
    def run(self) -> driftgate.Run:
        """Under the default table. The named tests, which it does not read, are left out to save time."""
        floats = [f if f.type == pa.string() else f.with_type(pa.float64()) for f in self.baseline.schema]
        schema = shapes.schema(pa.schema(floats).empty_table())
        return driftgate.compare(self.baseline, self.sample, schema, parameters={"tests": []})


def populations() -> dict[str, scenarios.Shape]:
    """The scenarios' shapes, and the 20 mixed columns of which the speed benchmarks' table is made."""

    def rows(rng, counts, _):
        return shapes.table(counts.sum(), rng.integers(2**62), numerical=14, categorical=6)

    return scenarios.shapes() | {"mixed": scenarios.Shape(shapes.schema(shapes.table(1, 0, 14, 6)), rows)}


def healthy(shape, rng, baseline_rows, sample_rows, columns=None) -> Case:
    """More columns than the shape has are independent draws of it, side by side; fewer are picked by lot."""
    own = len(shape.schema["fields"])
    columns = columns or own
    wide = {}
    for copy in range(-(-columns // own)):
        drawn = shape.draw(rng, baseline_rows + sample_rows)
        wide |= {f"{name}_{copy}" if copy else name: drawn[name] for name in drawn.column_names}
    data = pa.table(wide).select(np.sort(rng.choice(len(wide), columns, replace=False)).tolist())
    return Case(data.slice(0, baseline_rows), data.slice(baseline_rows))


def shifted(shape, rng) -> Case:
    """One numerical column of 20 is moved up or down by half a standard deviation."""
    case = healthy(shape, rng, 800, 200, 20)
    name = str(rng.choice([field.name for field in case.sample.schema if field.type != pa.string()]))
    step = rng.choice([-0.5, 0.5]) * pc.stddev(case.baseline[name]).as_py()
    moved = pc.add(case.sample[name], step)
    sample = case.sample.set_column(case.sample.column_names.index(name), name, moved)
    return Case(case.baseline, sample, "shifted", (name,))


def broken(shape, rng, kind, baseline_rows, sample_rows) -> Case:
    case = healthy(shape, rng, baseline_rows, sample_rows)
    fault = scenarios.inject(kind, rng, case.sample)
    return Case(case.baseline, fault.table, kind, fault.columns)
