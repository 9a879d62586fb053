"""How an op's record states its meaning: as Python code, which the interpreter strings together.

In that code an integer is a signed `int`, a float a `float`, a memref a `Memref`, and a tensor
or a vector a `Tensor`. It may use the public names of the interpreter's `scalars` and `memory`, and
`machine`. It never holds text from the user's file: `constant` passes objects in.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import NoReturn

from polyir.ir.core import Application, Block, Op, Region, Value


class Evaluator:
    def name(self, value: Value) -> str:
        raise NotImplementedError

    def names(self, values: Sequence[Value]) -> list[str]:
        return [self.name(value) for value in values]

    def constant(self, value: object) -> str:
        raise NotImplementedError

    def do(self, statement: str) -> None:
        raise NotImplementedError

    def assign(self, values: Sequence[Value], codes: Sequence[str]) -> None:
        """All at once. A single code for several values must give a tuple."""
        raise NotImplementedError

    def temporary(self, code: str) -> str:
        raise NotImplementedError

    def decline(self, reason: str) -> NoReturn:
        """The op cannot be run. That is an error only if it is reached."""
        raise NotImplementedError

    def affine(self, application: Application) -> list[str]:
        """The results of a map, or the left sides of a set's constraints."""
        raise NotImplementedError

    def extreme(self, function: str, codes: list[str]) -> str:
        """`min` or `max`."""
        raise NotImplementedError

    def elementwise(self, op: Op, formula: Formula, result: int = 0) -> None:
        raise NotImplementedError

    def combined(self, kind: str, like: Value, left: str, right: str) -> str:
        """A step of a reduction such as "addf", on scalars of the type of `like`."""
        raise NotImplementedError

    def load(self, op: Op, memref: Value, indices: list[str], result: Value) -> None:
        """Of an element, or of a vector of them."""
        raise NotImplementedError

    def store(self, op: Op, memref: Value, indices: list[str], value: Value) -> None:
        raise NotImplementedError

    def under(self, header: str) -> AbstractContextManager[None]:
        """What is written meanwhile goes under `if ...`, `else` or `while ...`."""
        raise NotImplementedError

    def loop(
        self, counter: Value, start: str, stop: str, step: str
    ) -> AbstractContextManager[None]:
        raise NotImplementedError

    def block(self, block: Block) -> list[str]:
        """Run its ops, and give the operands of its terminator."""
        raise NotImplementedError

    def region(self, region: Region, results: Sequence[Value]) -> None:
        """Run its blocks, and assign what it yields."""
        raise NotImplementedError

    def jump(self, target: Block, arguments: Sequence[Value]) -> None:
        raise NotImplementedError


class Formula:
    """The meaning of an op that works on each element.

    `{0}` is an operand, and `{u0}` the same as an unsigned integer. `{W}` and `{F}` are the width
    and the FloatFormat of the result, and `{w}` and `{f}` those of the first operand. The result
    is wrapped or rounded to its type, unless it `is_exact`.
    """

    def __init__(self, code: str, is_exact: bool = False, is_sum: bool = False) -> None:
        self.code = code
        self.is_exact = is_exact
        self.is_sum = is_sum  # so its error under fastmath is relative to its operands

    def __call__(self, evaluator: Evaluator, op: Op) -> None:
        evaluator.elementwise(op, self)


def expression(code: str) -> Callable[[Evaluator, Op], None]:
    """`{0}` is an operand, `{all}` a list of them, `{rest}` that but the first, `{T}` a type."""

    def evaluate(evaluator: Evaluator, op: Op) -> None:
        names = evaluator.names(op.operands)
        type_ = evaluator.constant(op.results[0].type) if op.results else ""
        text = code.format(*names, all=listed(names), rest=listed(names[1:]), T=type_)
        evaluator.assign(op.results, [text]) if op.results else evaluator.do(text)

    return evaluate


def listed(codes: Sequence[str]) -> str:
    return f"[{', '.join(codes)}]"
