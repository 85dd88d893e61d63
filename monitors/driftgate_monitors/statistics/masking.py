"""What a result may say about values. Results are stored, and quoted in reports and tickets."""

from typing import Any

from driftgate import Field

from .pairs import CategoricalPair

MASKED = "(masked)"
FEWEST_ROWS = 10


def category_name(pair: CategoricalPair, index: int) -> str:
    """The category, if the baseline or the sample has enough rows of it that it points at nobody."""
    return str(pair.names[index].as_py()) if pair.counts.rows[:, index].max() >= FEWEST_ROWS else MASKED


def unless_private(field: Field, value: Any) -> Any:
    """A value of the column, masked if the schema marks it pii or phi."""
    return MASKED if field.private and value is not None else value
