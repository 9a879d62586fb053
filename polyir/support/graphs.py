"""Searches a graph that is given by a function from a node to its neighbours."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def reachable(starts: Iterable[T], neighbours: Callable[[T], Iterable[T]]) -> list[T]:
    """Return the starts and all that they lead to, each once, in breadth-first order."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for node in found:  # The list grows as we go.
        for each in neighbours(node):
            if each not in seen:
                seen.add(each)
                found.append(each)
    return found
