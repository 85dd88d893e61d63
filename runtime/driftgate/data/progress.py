"""A hook through which long work says how far it has come."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Callback = Callable[[str, int, int], None]

_callback: ContextVar[Callback | None] = ContextVar("progress", default=None)


@contextmanager
def reporting(callback: Callback) -> Iterator[None]:
    """Sends `(label, done, total)` to `callback`, possibly from several threads at once."""
    token = _callback.set(callback)
    try:
        yield
    finally:
        _callback.reset(token)


def report(label: str, done: int, total: int) -> None:
    if callback := _callback.get():
        callback(label, done, total)
