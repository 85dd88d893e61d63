"""A monitor's typed parameters, and the check of what a user gives for them."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from enum import Enum
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

from driftgate.errors import DriftgateError, suggest

_WORDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    list: "a list",
    dict: "a mapping",
    NoneType: "null",
}


class _Unset(Enum):
    REQUIRED = "required"


@dataclass(frozen=True)
class Parameter:
    """One entry of a monitor's `PARAMETERS`. Without a default, the user must give it.

    `type` is bool, int, float, str, object (anything), or a list, dict or union of those, such as
    `list[str]`. `choices` limits the value, or each item of a list.
    """

    type: Any
    default: Any = _Unset.REQUIRED
    help: str = ""
    choices: Sequence[Any] | None = None

    def __post_init__(self) -> None:
        if not _is_supported(self.type):
            raise TypeError(f"a Parameter cannot be of type {self.type_name}: YAML could not give one")
        if not self.required:
            self.accept(self.default, "the default")

    @property
    def required(self) -> bool:
        return self.default is _Unset.REQUIRED

    @property
    def type_name(self) -> str:
        return self.type.__name__ if isinstance(self.type, type) else str(self.type)

    def accept(self, value: Any, name: str) -> Any:
        """The value in this parameter's type."""
        if value is None and self.default is None:
            return None
        value = _convert(value, self.type, name)
        for item in value if isinstance(value, list) else [value]:
            if self.choices is not None and item not in self.choices:
                listed = ", ".join(map(str, self.choices))
                raise DriftgateError(f"{name} cannot be {item!r}", fix=f"Choose from: {listed}.")
        return value


def resolve(declared: Mapping[str, Parameter] | None, given: Mapping[str, Any]) -> dict[str, Any]:
    """The given values and the defaults of the rest. A monitor that declares nothing takes anything."""
    if declared is None:
        return deepcopy(dict(given))
    for name in given:
        if name not in declared:
            known = f"It takes: {', '.join(declared)}." if declared else "It takes none."
            raise DriftgateError(f"there is no parameter '{name}'", fix=suggest(str(name), declared) or known)
    values = {}
    for name, parameter in declared.items():
        if parameter.required and name not in given:
            raise DriftgateError(f"the parameter '{name}' is required", fix=parameter.help or None)
        values[name] = parameter.accept(given.get(name, parameter.default), f"the parameter '{name}'")
    return deepcopy(values)


def _outer(kind: Any) -> Any:
    return get_origin(kind) or kind


def _is_supported(kind: Any) -> bool:
    return _outer(kind) in (*_WORDS, UnionType, Union, object, Any) and all(
        map(_is_supported, get_args(kind))
    )


def _convert(value: Any, kind: Any, name: str) -> Any:
    outer, inner = _outer(kind), get_args(kind)
    if outer in (object, Any):
        return value
    if outer in (UnionType, Union):
        # The value's own type goes first, so that `str | int` leaves 1 a number.
        for option in sorted(inner, key=lambda option: _outer(option) is not type(value)):
            with suppress(DriftgateError):
                return _convert(value, option, name)
        wanted = " or ".join(_WORDS[_outer(option)] for option in inner)
        raise DriftgateError(f"{name} must be {wanted}, not {value!r}")
    if outer is list and value is not None and not isinstance(value, Mapping):
        items = value if isinstance(value, list | tuple) else [value]
        return [_convert(item, inner[0] if inner else object, f"each item of {name}") for item in items]
    if outer is dict and isinstance(value, Mapping):
        keys, values = inner or (object, object)
        return {
            _convert(key, keys, f"each key of {name}"): _convert(item, values, f"'{key}' in {name}")
            for key, item in value.items()
        }
    if outer in (int, float) and (number := _number(value, outer)) is not None:
        return number
    if outer is str and type(value) is int:
        return str(value)
    if outer in (bool, str, NoneType) and isinstance(value, outer):
        return value
    fix = "Put it in quotes." if outer is str and not isinstance(value, list | Mapping | None) else None
    raise DriftgateError(f"{name} must be {_WORDS[outer]}, not {value!r}", fix=fix)


def _number(value: Any, kind: type) -> int | float | None:
    # Text counts, since YAML reads 1e-3 as text.
    if isinstance(value, bool) or not isinstance(value, Real | str):
        return None
    if kind is int and isinstance(value, Integral):
        return int(value)
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    if not math.isfinite(number):
        return None
    return number if kind is float else int(number) if number.is_integer() else None
