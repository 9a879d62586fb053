"""The checks of arithmetic: where an op is undefined, and where its result is poison."""

from __future__ import annotations

from collections.abc import Sequence

from polyir.codegen.arrays import CArray
from polyir.codegen.numbers import (
    BOOL,
    DOUBLE,
    CannotEmitError,
    Number,
    Scalar,
    cast,
    converted,
    literal,
)
from polyir.codegen.rules.arithmetic import ScalarOp
from polyir.execute.native.writer import CheckedWriter
from polyir.ir.attributes import flags_of
from polyir.ir.core import Op
from polyir.ir.traits import MAY_TRAP, SELECT

_SIGNS = {"addi": "+", "subi": "-", "muli": "*", "shli": "<<"}
_SHIFTS = ("shli", "shrsi", "shrui")
_SIGNED_QUOTIENTS = ("divsi", "ceildivsi", "floordivsi")
_DIVISIONS = (*_SIGNED_QUOTIENTS, "divui", "ceildivui", "remsi", "remui")


def check_elementwise(w: CheckedWriter, op: Op) -> None:
    """Write the checks before an op of arith or math. Poison in an array ends the run."""
    held = [w.get(operand) for operand in op.operands]
    arrays = [each for each in held if isinstance(each, CArray)]
    if op.has(SELECT) and (op.condition() is not None or not op.operands[0].type.shape):
        _check_select(w, op)
    elif arrays:
        w.require_no_poison(op.operands)
        pairs = [pair for each in arrays for pair in zip(each.sizes, arrays[0].sizes, strict=True)]
        if tests := [test for pair in pairs for test in w.unequal(*pair)]:
            w.fail_if(" || ".join(tests), "the operands' sizes differ")
        with w.each(arrays[0].sizes) as at:
            lanes = [
                w.element(each, at) if isinstance(each, CArray) else w.scalar(value)
                for each, value in zip(held, op.operands, strict=True)
            ]
            if tests := _Lane(w, op, lanes).check():
                w.give_up_if(" || ".join(tests), "this gives poison")
    else:
        if op.has(MAY_TRAP):
            w.require_no_poison(op.operands)
        tests = [w.poison[operand] for operand in op.operands if operand in w.poison]
        _note_poison(w, op, tests + _Lane(w, op, [*map(w.scalar, op.operands)]).check())


def refuse_nan(w: CheckedWriter, code: str) -> None:
    """Give up if a float whose bits matter is a NaN, as a compiler may compute another NaN."""
    w.give_up_if(f"{code} != {code}", "this shows the bits of a NaN")


def _note_poison(w: CheckedWriter, op: Op, tests: list[str]) -> None:
    if tests:
        flag = w.let("is_poison", BOOL, " || ".join([f"({test})" for test in tests])).code
        w.poison.update(dict.fromkeys(op.results, flag))


def _check_select(w: CheckedWriter, op: Op) -> None:
    deciding, choices = op.operands[:-2], op.operands[-2:]
    if op.condition() is not None or op.results[0].type.element is not None:
        w.require_no_poison(deciding)
    if op.results[0].type.element is None:
        tests = [w.poison[value] for value in deciding if value in w.poison]
        if any(choice in w.poison for choice in choices):
            first, second = [w.poison.get(choice, "false") for choice in choices]
            tests.append(f"({w.condition(op)}) ? {first} : {second}")
        _note_poison(w, op, tests)


class _Lane:
    """An op on scalars, or on one lane."""

    def __init__(self, w: CheckedWriter, op: Op, operands: Sequence[Scalar]) -> None:
        self.w, self.op, self.operands = w, op, operands
        self.name, self.width = (
            op.definition.computes.partition(".")[2],
            op.operands[0].type.scalar().width,
        )
        self.result = w.number(op.results[0])
        self._scalars = ScalarOp(w, self.name, operands, self.width, self.result)

    def check(self) -> list[str]:
        """Write the stops for undefined behaviour, and return the tests for a poison result."""
        self._stop_where_undefined()
        attributes, tests = self.op.attributes, list[str]()
        if self.name in _SHIFTS:
            amount = self._scalars.integer(1, True)
            if amount.known is None or amount.known >= self.width:
                tests.append(f"{amount.code} >= {self.width}")
        if self.name in ("fptosi", "fptoui"):
            tests.append(self._leaves_range())
        if "nonNeg" in attributes:
            tests.append(f"{self._integer(0, False)} < 0")
        if "isExact" in attributes:
            tests.append(self._loses_bits())
        flags = flags_of(attributes.get("overflowFlags"))
        return tests + [self._overflows(flag == "nuw") for flag in ("nsw", "nuw") if flag in flags]

    def _integer(self, position: int, unsigned: bool) -> str:
        value = self._scalars.integer(position, unsigned)
        return converted(value.code, value.number)

    def _stop_where_undefined(self) -> None:
        w, name = self.w, self.name
        if name in _DIVISIONS:
            divisor = self._scalars.integer(1, False)
            if not divisor.known:
                w.fail_if(f"{divisor.code} == 0", "division by zero")
            if name in _SIGNED_QUOTIENTS and divisor.known in (None, -1):
                least = literal(-(1 << self.width >> 1), divisor.number).code
                test = f"{divisor.code} == -1 && {self._integer(0, False)} == {least}"
                w.fail_if(test, "the quotient overflows")
        elif name == "ipowi":
            test = f"{self._integer(0, False)} == 0 && {self._integer(1, False)} < 0"
            w.give_up_if(test, "this may divide by zero")
        elif name in ("bitcast", "copysign") and self.operands[-1].number.is_float:
            refuse_nan(w, self._scalars.real(len(self.operands) - 1))

    def _leaves_range(self) -> str:
        whole, width = f"std::trunc({cast(self.operands[0], DOUBLE).code})", self.result.width
        low, high = (0, width) if self.name == "fptoui" else (f"-0x1p{width - 1}", width - 1)
        return f"!({whole} >= {low} && {whole} < 0x1p{high})"

    def _loses_bits(self) -> str:
        if self.name in ("divsi", "divui"):
            left, right = [self._integer(k, self.name == "divui") for k in (0, 1)]
            return f"{left} % {right} != 0"
        if self.name == "index_castui":
            is_narrower = self.result.width < self.width
            return f"{self._integer(0, True)} >> {self.result.width} != 0" if is_narrower else "0"
        if self.name not in ("shrsi", "shrui"):
            raise CannotEmitError("a compiled program does not check 'exact' on this op")
        one = converted("1", self._wide())
        return f"({self._integer(0, True)} & (({one} << {self._integer(1, True)}) - 1)) != 0"

    def _wide(self) -> Number:
        """Return a type that holds the exact result, but for its sign."""
        if self.width > 64:
            raise CannotEmitError("a compiled program checks flags only up to 64 bits")
        return Number(64 if self.width <= 32 else 128, True)

    def _overflows(self, unsigned: bool) -> str:
        wide, width = self._wide(), self.result.width
        exact = converted(self._integer(0, unsigned), wide)
        if self.name in _SIGNS:
            right = converted(self._integer(1, unsigned or self.name == "shli"), wide)
            exact = f"{exact} {_SIGNS[self.name]} {right}"
        elif self.name != "trunci":
            raise CannotEmitError("a compiled program does not check the flags of this op")
        half = 0 if unsigned else 1 << width >> 1
        return f"(({exact}) + {half}u) >> {width} != 0"
