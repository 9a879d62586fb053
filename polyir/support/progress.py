"""Counts how far long work has come, for whoever shows it. Unwatched, it costs one test a loop."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


class Tally:
    """How many things of one kind are done, and how many there are if that is known."""

    def __init__(self, noun: str, total: int | None) -> None:
        self.noun = noun
        self.total = total
        self.done = 0

    def advance(self, amount: int) -> None:
        """Count so many more as done."""
        self.done += amount


# Each watcher's list holds the tallies of the work under way, the outermost first.
_WATCHERS: list[list[Tally]] = []


@contextmanager
def watching() -> Iterator[list[Tally]]:
    """Yield a list that holds the tallies of whatever is under way during the block."""
    _WATCHERS.append([])
    try:
        yield _WATCHERS[-1]
    finally:
        _WATCHERS.pop()


@contextmanager
def counting(noun: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Keep a tally during the block, and yield the function that advances it."""
    tally, tallies = Tally(noun, total), _WATCHERS[-1] if _WATCHERS else []
    tallies.append(tally)
    try:
        yield tally.advance
    finally:
        tallies.remove(tally)


def tracked(items: Collection[T], noun: str) -> Iterable[T]:
    """Return `items` for one loop, which counts each as done when it asks for the next."""
    return _counted(items, noun) if _WATCHERS else items


def _counted(items: Collection[T], noun: str) -> Iterator[T]:
    with counting(noun, len(items)) as advance:
        for item in items:
            yield item
            advance(1)
