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
    """What a record's `evaluate` may ask of the interpreter, which writes one function's code."""

    def name(self, value: Value) -> str:
        """Return the variable that holds `value`."""
        raise NotImplementedError

    def names(self, values: Sequence[Value]) -> list[str]:
        """Return the variable of each value."""
        return [self.name(value) for value in values]

    def constant(self, value: object) -> str:
        """Return a name under which the code sees a Python object."""
        raise NotImplementedError

    def do(self, statement: str) -> None:
        """Write one statement."""
        raise NotImplementedError

    def assign(self, values: Sequence[Value], codes: Sequence[str]) -> None:
        """Assign all the values at once. A single code for several must give a tuple."""
        raise NotImplementedError

    def temporary(self, code: str) -> str:
        """Evaluate `code` once, and return the variable that holds its value."""
        raise NotImplementedError

    def decline(self, reason: str) -> NoReturn:
        """Say that the op cannot be run, which is an error only if it is reached."""
        raise NotImplementedError

    def affine(self, application: Application) -> list[str]:
        """Return code for the results of a map, or the left sides of a set's constraints."""
        raise NotImplementedError

    def extreme(self, function: str, codes: list[str]) -> str:
        """Return code for the `min` or the `max`, as `function` says, of several numbers."""
        raise NotImplementedError

    def elementwise(self, op: Op, formula: Formula, result: int = 0) -> None:
        """Assign one result of `op`, by applying a formula to each element."""
        raise NotImplementedError

    def combined(self, kind: str, like: Value, left: str, right: str) -> str:
        """Return code for a step of a reduction such as "addf", on scalars typed like `like`."""
        raise NotImplementedError

    def load(self, op: Op, memref: Value, indices: list[str], result: Value) -> None:
        """Load an element, or a vector of them, into `result`."""
        raise NotImplementedError

    def store(self, op: Op, memref: Value, indices: list[str], value: Value) -> None:
        """Store an element, or a vector of them."""
        raise NotImplementedError

    def under(self, header: str) -> AbstractContextManager[None]:
        """Put what is written meanwhile under `if ...`, `else` or `while ...`."""
        raise NotImplementedError

    def loop(
        self, variable: Value, start: str, stop: str, step: str
    ) -> AbstractContextManager[None]:
        """Put what is written meanwhile in a counted loop."""
        raise NotImplementedError

    def block(self, block: Block) -> list[str]:
        """Run a block's ops, and return code for the operands of its terminator."""
        raise NotImplementedError

    def region(self, region: Region, results: Sequence[Value]) -> None:
        """Run a region's blocks, and assign what it yields."""
        raise NotImplementedError

    def jump(self, target: Block, arguments: Sequence[Value]) -> None:
        """Go to another block of the region."""
        raise NotImplementedError


class Formula:
    """The meaning of an op that works on each element.

    `{0}` is an operand, and `{u0}` the same as an unsigned integer. `{W}` and `{F}` are the width
    and the FloatFormat of the result, and `{w}` and `{f}` those of the first operand. The result
    is wrapped or rounded to its type, unless it `is_exact`. `lost` is code for the bits that the op
    discards: under MLIR's `exact` flag, the result is poison unless they are zero.
    """

    def __init__(
        self, code: str, is_exact: bool = False, is_sum: bool = False, lost: str = ""
    ) -> None:
        self.code = code
        self.lost = lost
        self.is_exact = is_exact
        self.is_sum = is_sum  # Under fastmath, a sum's error is relative to its operands.

    def __call__(self, evaluator: Evaluator, op: Op) -> None:
        evaluator.elementwise(op, self)


def expression(code: str) -> Callable[[Evaluator, Op], None]:
    """Return the meaning that one expression gives.

    In it, `{0}` is an operand, `{all}` a list of them, `{rest}` that list without the first, and
    `{T}` the type of the result.
    """

    def evaluate(evaluator: Evaluator, op: Op) -> None:
        names = evaluator.names(op.operands)
        type_ = evaluator.constant(op.results[0].type) if op.results else ""
        text = code.format(*names, all=listed(names), rest=listed(names[1:]), T=type_)
        evaluator.assign(op.results, [text]) if op.results else evaluator.do(text)

    return evaluate


def listed(codes: Sequence[str]) -> str:
    """Return code for a list."""
    return f"[{', '.join(codes)}]"
