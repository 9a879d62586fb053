"""The memory effects that the records of several dialects share."""

from __future__ import annotations

from polyir.ir.core import Effect, EffectKind, Op


def allocates(op: Op) -> list[Effect]:
    """Return the effect of an op whose result is new memory."""
    return [Effect(EffectKind.ALLOCATE, op.results[0])]


def frees(op: Op) -> list[Effect]:
    """Return the effect of an op that frees its first operand."""
    return [Effect(EffectKind.FREE, op.operands[0])]


def reads_first(op: Op) -> list[Effect]:
    """Return the effect of an op that reads any part of its first operand."""
    return [Effect(EffectKind.READ, op.operands[0])]


def reads_second(op: Op) -> list[Effect]:
    """Return the effect of an op that reads any part of its second operand."""
    return [Effect(EffectKind.READ, op.operands[1])]


def writes_second(op: Op) -> list[Effect]:
    """Return the effect of an op that writes any part of its second operand."""
    return [Effect(EffectKind.WRITE, op.operands[1])]
