"""Categories that are known ones in another spelling."""

import re

import numpy as np

from .numbers import Indices
from .pairs import CategoricalPair

# A column with more is one of identifiers or free text.
_MOST_CATEGORIES = 20_000
# Signs that carry meaning stay: "-1", "1.5", "A+" and "A-" are not respellings of "1", "15" and "A".
_INCIDENTAL = re.compile(r"[\s_'\"]+|(?<=[^\W\d_])(-(?=\w)|\.)")


def respellings(pair: CategoricalPair) -> Indices:
    """For each category, the index of a commoner one of the baseline that differs only in letter case,
    spaces or punctuation; -1 where there is none."""
    known = np.full(len(pair.counts), -1)
    if len(known) > _MOST_CATEGORIES:
        return known
    names, rows = pair.names.to_pylist(), pair.counts.rows[0]
    first: dict[str, int] = {}
    for index in np.argsort(-rows, kind="stable").tolist():
        bare = _INCIDENTAL.sub("", names[index].casefold())
        if bare in first:
            known[index] = first[bare]
        elif rows[index]:
            first[bare] = index
    return known
