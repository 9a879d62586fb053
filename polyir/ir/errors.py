"""The errors that the reader catches. Never compiled: mypyc's exceptions crash the collector."""

from __future__ import annotations

from polyir.ir.core import Op
from polyir.support.errors import PolyirError


class InvalidOpError(PolyirError):
    """An op breaks a rule. The reader turns this into an error with a place."""

    def __init__(self, op: Op, message: str) -> None:
        super().__init__(f"'{op.name}' {message}")
        self.op = op


class InconsistentOpError(InvalidOpError):
    """An op's parts contradict each other, so it is not just the syntax of another version."""


class UncertainError(Exception):
    """The text may be valid, but we cannot tell what it means."""

    def __init__(self, offset: int, reason: str) -> None:
        super().__init__(reason)
        self.offset = offset
