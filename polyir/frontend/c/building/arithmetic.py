"""C's arithmetic, on a builder that folds constants.

Clang has made every conversion explicit, so the operands of an operator have one type.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import cache
from typing import Any

from polyir.affine.expr import Expr, constant
from polyir.dialects.arith.ops import RELATIONS, constant_value
from polyir.dialects.directives.c_types import CType
from polyir.dialects.hcl.lowering import NO_UNSIGNED_WRAP
from polyir.dialects.math import is_exactly_specified
from polyir.dialects.registry import REGISTRY
from polyir.execute.interpreter.formulas import on_constants
from polyir.frontend.arithmetic import FLOAT_OPS, INTEGER_OPS, WRAPPING
from polyir.frontend.builder import TypedBuilder
from polyir.frontend.functions import identifier
from polyir.frontend.promotion import BOOL
from polyir.frontend.types import Kind, ScalarType, bits_of
from polyir.frontend.values import TypedValue, is_number
from polyir.ir.attributes import Attribute
from polyir.ir.core import NO_ATTRIBUTES, Block, Op, Value
from polyir.ir.evaluation import Formula
from polyir.ir.literals import from_bits, signed, to_bits
from polyir.ir.types import Type

NO_SIGNED_WRAP = {"overflowFlags": Attribute("overflow<nsw>")}
_EXTENSIONS = ("arith.extsi", "arith.extui")
PREDICATES = {sign: word for word, sign in RELATIONS.items()}
_NEUTRAL = {"addi": 0, "subi": 0, "muli": 1, "shli": 0, "shrsi": 0, "shrui": 0, "ori": 0}
_NEUTRAL |= {"divsi": 1, "divui": 1, "xori": 0}
_MODULAR = {"arith." + name for name in INTEGER_OPS.values()}
_MAX_NARROWING = 8


class Constant(TypedValue):
    """A number that is known now. It gets an op only if one needs it.

    An integer's `number` has the sign of its type, and a fixed-point number's is its bits.
    """

    def __init__(self, out: CBuilder, number: int | float, type_: ScalarType) -> None:
        self.number = number if type_.kind == Kind.FLOAT else type_._wrap(int(number))
        self._out = out
        vars(self).update(type=type_, is_guess=False)

    @property
    def value(self) -> Value:
        """The result of its `arith.constant`."""
        is_bits = self.type.kind == Kind.FIXED
        return self._out._constant(self.number, bits_of(self.type) if is_bits else self.type)

    def viewed_as(self, type_: ScalarType) -> TypedValue:
        """Return the same bits under another type."""
        return Constant(self._out, self.number, type_)


def known(operand: object) -> Any:
    """Return the number that an operand is, or None if that is known only at run time."""
    return operand.number if isinstance(operand, Constant) else None


def is_same(first: TypedValue, second: TypedValue) -> bool:
    """Return whether two operands are one value, or constants with the same bits."""
    if isinstance(first, Constant) or isinstance(second, Constant):
        return repr(known(first)) == repr(known(second))
    return first.value is second.value


@cache
def scalar_type(type_: CType) -> ScalarType:
    """Return the builder's type for a number of C's. Raises CTypeError for any other type."""
    width, is_signed, is_float, fraction = type_.format[:4]
    if type_.name == "bool":
        return BOOL
    kind = Kind.FLOAT if is_float else Kind.INT if fraction is None else Kind.FIXED
    return ScalarType(kind, width, is_signed, fraction or 0)


@cache
def _folder(name: str, inputs: tuple[Type, ...], output: Type) -> Callable[..., Any] | None:
    definition = REGISTRY.find(name if "." in name else "arith." + name)
    assert definition is not None
    op = Op(definition, definition.name)
    if not isinstance(definition.evaluate, Formula) or (
        "." in name and not is_exactly_specified(op)
    ):
        return None
    return on_constants(definition.evaluate, op, list(inputs), output)


class CBuilder(TypedBuilder):
    """A builder that folds what is constant, and leaves it to raise-affine to find affine forms."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.checks: list[Op] = []  # These assertions are ours, and go if they cannot fail.
        function = self.definition.op
        plain = [k for k in ("itypes", "otypes") if "u" not in str(function.attributes[k].value)]
        self.builder.rewriter.remove_attributes(function, plain)

    def marks_of(self, type_: ScalarType) -> dict[str, Attribute]:
        """Return no attribute: an op's name tells its sign, and passes shun one that is marked."""
        return {}

    def splice(self, block: Block) -> None:
        """Move the ops of a detached block to the insertion point."""
        for op in block.ops():
            self.builder.insert(op)

    def name_after(self, value: TypedValue, variable: str) -> None:
        """Name a result after the variable that gets it, unless it has a name."""
        if variable and known(value) is None and value.value.name[1].isdigit():
            value.value.name = "%" + identifier(variable)

    def affine(self, operand: Any) -> Expr | None:
        """Return a constant as an affine expression."""
        return None if known(operand) is None else constant(known(operand))

    def convert(self, operand: Any, type_: ScalarType) -> TypedValue:
        """Convert as an assignment does."""
        if is_number(operand):
            is_float = type_.kind == Kind.FLOAT
            return Constant(
                self, float(type_(operand)) if is_float else type_._encode(operand), type_
            )
        if operand.type == type_:
            return operand  # type: ignore[no-any-return]
        if type_ == BOOL and (flag := self.extended(operand)) and flag.type.width == 1:
            return flag.viewed_as(BOOL)
        return super().convert(operand, type_)

    def extended(self, operand: TypedValue) -> TypedValue | None:
        """Return the narrower integer that an operand extends, if it does."""
        op = None if isinstance(operand, Constant) else operand.value.op
        if op is None or op.name not in _EXTENSIONS:
            return None
        source = ScalarType(Kind.INT, op.operands[0].type.width, op.name == _EXTENSIONS[0])
        return TypedValue(op.operands[0], source)

    def _resize(self, value: TypedValue, type_: ScalarType) -> TypedValue:
        """C promotes, and `ap_int` widens. Where the result is cut again, neither is needed."""
        source = self.extended(value)
        if source and (
            value.type.signed or not source.type.signed or type_.width <= value.type.width
        ):
            if value.type.ir_type != type_.ir_type:
                return self._resize(source, type_)
        if type_.width < value.type.width and self._narrows(value, type_.width, _MAX_NARROWING):
            op = value.value.op
            assert op is not None
            parts = [self._resize(self.typed(v, bits_of(value.type)), type_) for v in op.operands]
            return self.op(op.name.removeprefix("arith."), type_, *parts)
        return super()._resize(value, type_)

    def _narrows(self, value: TypedValue, width: int, depth: int) -> bool:
        op = None if isinstance(value, Constant) else value.value.op
        if op is None or op.name not in _MODULAR or not depth:
            return False
        for each in [self.typed(operand, value.type) for operand in op.operands]:
            source = self.extended(each)
            if known(each) is None and not (source and source.type.width <= width):
                if not self._narrows(each, width, depth - 1):
                    return False
        return True

    def typed(self, value: Value, type_: ScalarType) -> TypedValue:
        """Return an integer value as an operand, which is a Constant if an op makes it one."""
        number = constant_value(value)
        return TypedValue(value, type_) if number is None else Constant(self, number, type_)

    def _from_float(self, value: TypedValue, type_: ScalarType) -> TypedValue:
        if type_.kind == Kind.FIXED:
            return super()._from_float(value, type_)
        return self.op("fptosi" if type_.signed else "fptoui", type_, value)

    def op(
        self,
        name: str,
        type_: ScalarType,
        *operands: Any,
        flags: dict[str, Attribute] = NO_ATTRIBUTES,
    ) -> TypedValue:
        """Build an op, unless its result is a constant or one of its operands."""
        typed = [x if isinstance(x, TypedValue) else self.convert(x, type_) for x in operands]
        numbers = [known(each) for each in typed]
        if name == "select":
            if numbers[0] is not None or is_same(typed[1], typed[2]):
                return typed[1 if numbers[0] else 2]
            if (opposite := self._opposite(typed[0])) is not None:
                return self.op(name, type_, opposite, typed[2], typed[1])
            if type_ == BOOL and numbers[2] == 0 and (numbers[1] or is_same(*typed[:2])):
                return typed[0]
            if type_ == BOOL and numbers[1] == 0 and numbers[2]:
                return self.negated(typed[0])
        elif None not in numbers and numbers:
            if (folded := self._folded(name, type_, typed)) is not None:
                return Constant(self, folded, type_)
        elif name in _NEUTRAL:
            if numbers[1] == _NEUTRAL[name]:
                return typed[0].viewed_as(type_)
            if numbers[0] == _NEUTRAL[name] and name in ("addi", "muli", "ori"):
                return typed[1].viewed_as(type_)
        return super().op(name, type_, *typed, flags=flags)

    def _folded(self, name: str, type_: ScalarType, operands: list[TypedValue]) -> Any:
        types = tuple([each.type.ir_type for each in operands])
        numbers = [
            known(each) if each.type.kind == Kind.FLOAT else signed(known(each), each.type.width)
            for each in operands
        ]
        if name == "bitcast":
            found = from_bits(to_bits(numbers[0], types[0]), type_.ir_type)
            return found if found == found else None  # A NaN's payload would be lost.
        if name in ("extf", "truncf") and numbers[0] == numbers[0]:
            return float(type_(numbers[0]))
        folder = _folder(name, types, type_.ir_type)
        return folder and folder(*numbers)

    def test(self, predicate: str, left: TypedValue, right: Any) -> TypedValue:
        """Build a comparison, unless its result is a constant."""
        right = right if isinstance(right, TypedValue) else self.convert(right, left.type)
        if known(left) is None or known(right) is None:
            return super().test(predicate, left, right)
        if left.type.kind != Kind.FLOAT and len(predicate) == 3:
            read = ScalarType(Kind.INT, left.type.width, predicate[0] == "s")
            left, right = left.viewed_as(read), right.viewed_as(read)
        elif left.type.kind != Kind.FLOAT:
            right = right.viewed_as(left.type)
        return Constant(self, getattr(operator, predicate[-2:])(known(left), known(right)), BOOL)

    def negated(self, flag: TypedValue) -> TypedValue:
        """Return `!flag`."""
        return self._opposite(flag) or self.op("xori", BOOL, flag, 1)

    def _opposite(self, flag: TypedValue) -> TypedValue | None:
        """Return the flag that this one negates, if it does."""
        op = None if isinstance(flag, Constant) else flag.value.op
        is_negation = op is not None and op.name == "arith.xori" and constant_value(op.operands[1])
        return self.typed(op.operands[0], BOOL) if op is not None and is_negation else None

    def require(self, holds: TypedValue, message: str, is_ours: bool = True) -> None:
        """Stop the program, with a message, unless a flag is true."""
        if not known(holds):
            made = self.assert_that(holds, message)
            self.checks += [made] if is_ours else []

    def poison(self, type_: ScalarType) -> TypedValue:
        """Return what a variable holds before it is set."""
        return TypedValue(
            self._hoist(type_.ir_type, lambda: self.op("ub.poison", type_).value), type_
        )


def exact_flags(type_: ScalarType) -> dict[str, Attribute]:
    """Return the flags of an op whose result is known to fit its type."""
    return NO_SIGNED_WRAP if type_.signed else NO_UNSIGNED_WRAP


def binary(out: CBuilder, sign: str, left: TypedValue, right: TypedValue) -> TypedValue:
    """Return `left sign right` in the type of `left`. Signed overflow is undefined."""
    type_ = left.type
    if type_.kind == Kind.FLOAT:
        return out.op(FLOAT_OPS[sign], type_, left, right)
    if sign in WRAPPING:
        flags = NO_SIGNED_WRAP if type_.signed else NO_ATTRIBUTES
        return out.op(WRAPPING[sign], type_, left, right, flags=flags)
    ending = "si" if type_.signed else "ui"
    names = {"/": "div" + ending, "%": "rem" + ending, ">>": "shr" + ending, "<<": "shli"}
    return out.op(names.get(sign) or INTEGER_OPS[sign], type_, left, out.convert(right, type_))


def compare(out: CBuilder, sign: str, left: TypedValue, right: TypedValue) -> TypedValue:
    """Return the flag `left sign right`. Only `!=` is true of a NaN."""
    word = PREDICATES[sign]
    if left.type.kind == Kind.FLOAT:
        return out.test("une" if word == "ne" else "o" + word, left, right)
    return out.test(word if word in ("eq", "ne") else "us"[left.type.signed] + word, left, right)
