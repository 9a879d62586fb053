"""Constraints over a program's values, and ways to respell, negate and just miss them."""

from __future__ import annotations

from typing import NamedTuple

from polyir.testing.choices import Choices


def plus(expression: str, constant: int) -> str:
    """Return the text of `expression + constant`."""
    return f"{expression} {'-+'[constant > 0]} {abs(constant)}" if constant else expression


class TextConstraint(NamedTuple):
    """The constraint `terms + constant >= 0`, or `== 0`, with terms such as `%i * 2 - %n`."""

    terms: str
    constant: int
    is_equality: bool = False

    def __str__(self) -> str:
        return f"{plus(self.terms, self.constant)} {'==' if self.is_equality else '>='} 0"

    def shifted(self, amount: int) -> TextConstraint:
        """Return the constraint with `amount` added to its constant."""
        return self._replace(constant=self.constant + amount)

    def opposite(self) -> TextConstraint:
        """Return an inequality's complement, or the half of an equality's that lies below."""
        return TextConstraint(f"-({self.terms})", -self.constant - 1)


TextCondition = tuple[TextConstraint, ...]


def respelled(condition: TextCondition, choose: Choices) -> TextCondition:
    """Return a condition with the same points, written differently."""
    first, rest = condition[0], condition[1:]
    way, factor = choose.below(3), choose.between(2, 3)
    if way == 0:
        slack = 0 if first.is_equality else choose.below(factor)
        scaled = f"({first.terms}) * {factor}"
        return (*rest, TextConstraint(scaled, first.constant * factor + slack, first.is_equality))
    if first.is_equality:
        return (first._replace(is_equality=False), *rest, first.opposite().shifted(1))
    if way == 1:
        return (
            TextConstraint(f"({plus(first.terms, first.constant)}) floordiv {factor}", 0),
            *rest,
        )
    return (first.shifted(factor), *rest, first)


def near_miss(condition: TextCondition, choose: Choices) -> TextCondition:
    """Return a condition with almost the same points, or almost the other ones."""
    first, rest = condition[0], condition[1:]
    variants = [
        first.shifted(1),
        first.shifted(-1),
        first.opposite().shifted(1),
        first._replace(is_equality=not first.is_equality),
    ]
    return (choose.pick(variants), *rest)


def related(condition: TextCondition, choose: Choices) -> TextCondition:
    """Return the same condition, a respelling, one with a constraint negated, or a near miss."""
    way = choose.below(10)
    if way < 4:
        return condition
    if way < 6:
        return respelled(condition, choose)
    if way < 8:
        return (condition[0].opposite(), *condition[1:])
    return near_miss(condition, choose)
