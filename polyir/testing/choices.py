"""The generators' only source of variety. A smaller draw always means a simpler result."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


class Choices:
    """A source of decisions, drawn from a seed or from Hypothesis."""

    def __init__(self, below: Callable[[int], int]) -> None:
        self.below = below  # It draws from 0 up to its argument, which is excluded.

    @staticmethod
    def seeded(seed: int, number: int) -> Choices:
        """Return the decisions for program `number` of a seed."""
        # Of Random's methods, only random() is promised to stay the same between Python versions.
        fraction = random.Random(f"{seed}/{number}").random
        return Choices(lambda limit: int(fraction() * limit))

    def between(self, least: int, most: int) -> int:
        """Return an integer from `least` to `most`, both included."""
        return least + self.below(most - least + 1)

    def signed(self, most: int) -> int:
        """Return one of 0, 1, -1, 2, ... -most."""
        half, odd = divmod(self.below(2 * most + 1), 2)
        return half + 1 if odd else -half

    def chance(self, percent: int) -> bool:
        """Return True with this probability, in percent."""
        return self.below(100) >= 100 - percent

    def pick(self, options: Sequence[T]) -> T:
        """Return one of the options, each equally likely."""
        return options[self.below(len(options))]

    def recent(self, options: Sequence[T]) -> T:
        """Return one of the options, most often the last."""
        return options[-1 - self.below(len(options))] if self.chance(45) else options[-1]

    def weighted(self, options: Sequence[T], weights: Sequence[int]) -> T:
        """Return one of the options, in proportion to its weight."""
        return self.pick([o for o, n in zip(options, weights, strict=True) for _ in range(n)])
