"""Spreads the functions of one module over processes."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import TypeVar

from polyir.api.module import Module
from polyir.support.progress import tracked
from polyir.support.spreading import spread

R = TypeVar("R")

_SHARES = 4  # Each job gets so many shares of the functions, as they take different times.
_MODULES: dict[bytes, Module] = {}  # A worker reads a file once, and a forked one not at all.


def in_shares(
    work: Callable[[Module, list[int]], R],
    module: Module,
    groups: list[list[int]],
    jobs: int,
    scheduler: str | None = None,
) -> Iterator[tuple[list[int], R]]:
    """Yield each share of the `groups` of functions, with what a worker's `work` makes of it."""
    count = min(len(groups), _SHARES * (jobs if scheduler is None else _SHARES))
    shares = [sorted(chain.from_iterable(groups[first::count])) for first in range(count)]
    pickled = pickle.dumps(module)
    _MODULES[pickled] = module
    try:
        results = spread(partial(_on_share, work, pickled), shares, min(jobs, count), scheduler)
        yield from zip(tracked(shares, "shares"), results, strict=True)
    finally:
        _MODULES.clear()


def _on_share(work: Callable[[Module, list[int]], R], pickled: bytes, share: list[int]) -> R:
    module = _MODULES.get(pickled)
    if module is None:
        _MODULES.clear()
        module = _MODULES[pickled] = pickle.loads(pickled)
    return work(module, share)
