"""Driving generators that report progress and return a result."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from typing import Any, TypeVar

P = TypeVar("P")
Q = TypeVar("Q")
T = TypeVar("T")


def relayed(source: Generator[P, None, T], translate: Callable[[P], Iterable[Q]]) -> Generator[Q, None, T]:
    """Like `yield from source`, with each item replaced by any number of others."""
    with closing(source):
        while True:
            try:
                progress = next(source)
            except StopIteration as end:
                result: T = end.value
                return result
            yield from translate(progress)


def finish(source: Generator[Any, None, T]) -> T:
    """Runs a generator to its end, ignoring its progress, and returns its result."""
    while True:
        try:
            next(source)
        except StopIteration as end:
            result: T = end.value
            return result
