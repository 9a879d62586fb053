"""The rules for arith and math. Where an op is poison, its C++ has some value and is defined."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from polyir.codegen.arrays import CArray
from polyir.codegen.numbers import (
    BOOL,
    DOUBLE,
    INT,
    LONG,
    SINGLE,
    CannotEmitError,
    Number,
    Scalar,
    cast,
    converted,
    literal,
)
from polyir.codegen.writer import CWriter, Rule
from polyir.dialects.arith.ops import RELATIONS, predicate_of, rounds_to_nearest_even
from polyir.dialects.index import DEFINITIONS as INDEX_OPS
from polyir.dialects.math import C_FUNCTIONS
from polyir.ir.core import Op
from polyir.ir.types import INDEX, MEMREF, VECTOR

_WRAPPING = {"addi": "+", "subi": "-", "muli": "*"}
_BITWISE = {"andi": "&", "ori": "|", "xori": "^"}
_DIVISIONS = {
    "divsi": "{0} / {1}",
    "divui": "{0} / {1}",
    "remsi": "{0} % {1}",
    "remui": "{0} % {1}",
    "floordivsi": "polyir::floor_div<{T}>({0}, {1})",
    "ceildivsi": "polyir::ceil_div<{T}>({0}, {1})",
    "ceildivui": "polyir::ceil_div<{T}>({0}, {1})",
}
_ON_FLOATS = {
    "addf": "{0} + {1}",
    "subf": "{0} - {1}",
    "mulf": "{0} * {1}",
    "divf": "{0} / {1}",
    "negf": "-({0})",
    "remf": "std::fmod({0}, {1})",
    "absf": "std::fabs({0})",
    "copysign": "std::copysign({0}, {1})",
    "maximumf": "polyir::extremum<{T}>({0}, {1}, true, false)",
    "minimumf": "polyir::extremum<{T}>({0}, {1}, false, false)",
    "maxnumf": "polyir::extremum<{T}>({0}, {1}, true, true)",
    "minnumf": "polyir::extremum<{T}>({0}, {1}, false, true)",
}
_EXACT_FUNCTIONS = ("ceil", "floor", "fma", "round", "roundeven", "sqrt", "trunc")


class ScalarOp:
    """One op on scalars, or on one lane. The methods in `_METHODS` return C++ of type `result`.

    `width` is the first operand's in the IR. An induction variable's `int` is narrower than that.
    """

    def __init__(
        self, w: CWriter, name: str, operands: Sequence[Scalar], width: int, result: Number
    ) -> None:
        self.w, self.name, self.operands, self.result = w, name, operands, result
        self.width = width
        self.predicate = ""
        self.is_natural = False  # The dividend is proved non-negative, and the divisor positive.

    def integer(self, position: int, unsigned: bool) -> Scalar:
        """Return an operand's signed or unsigned value. That of an i1 is held in a byte."""
        value = self.operands[position]
        if self.width > 1:
            return cast(value, Number(self.width, unsigned))
        byte = Number(8, unsigned)
        if value.known is not None:
            return literal(value.known if unsigned else -value.known, byte)
        return self.w.let("bit", byte, f"{value.code} ? {1 if unsigned else -1} : 0")

    def real(self, position: int) -> str:
        """Return a float operand, with one of 16 bits widened to a `float`."""
        value = self.operands[position]
        return cast(value, SINGLE if value.number.width == 16 else value.number).code

    def finish(self, code: str, number: Number) -> str:
        """Convert an expression that computes in `number`, or wider, to the result's type."""
        if number == self.result and not number.is_ap_int and number.width >= 32:
            return code
        if self.result.width == 1:
            return f"(({code}) & 1) != 0"
        return converted(code, self.result)

    def _modular(self) -> Number:
        """Return a type in which results wrap: C++ promotes a narrow one to a signed `int`."""
        if self.result.is_ap_int and not self.w.unit.is_c:
            return self.result
        return Number(max(self.width, 32), True).container()

    def wrapping(self) -> str:
        """Return a sum, a difference or a product that wraps."""
        number = self._modular()
        left, right = [cast(operand, number).code for operand in self.operands]
        if all(operand.known is not None for operand in self.operands) and not number.is_ap_int:
            left = converted(left, number)
        elif self.width == 1:
            left, right = self.integer(0, True).code, self.integer(1, True).code
        return self.finish(f"{left} {_WRAPPING[self.name]} {right}", number)

    def widening_product(self) -> str:
        """Return the whole product of two signed bytes."""
        return self.finish(f"{self.integer(0, False).code} * {self.integer(1, False).code}", INT)

    def bitwise(self) -> str:
        """Return a bitwise and, or or xor."""
        left, right = [cast(operand, self.result).code for operand in self.operands]
        if self.width == 1 and self.name == "xori":
            return "false" if left == right else f"{left} != {right}"
        if self.width == 1:
            return f"{left} {_BITWISE[self.name] * 2} {right}"
        return self.finish(f"{left} {_BITWISE[self.name]} {right}", self.result)

    def extreme(self) -> str:
        """Return the minimum or the maximum of two integers."""
        left, right = [self.integer(k, self.name.endswith("ui")) for k in (0, 1)]
        code = f"polyir::{self.name[:3]}<{left.number}>({left.code}, {right.code})"
        return cast(Scalar(code, left.number), self.result).code

    def shift(self) -> str:
        """Return a shift, with its amount masked so that C++ defines it."""
        if self.width == 1:
            return self.operands[0].code
        value, amount = self.integer(0, self.name != "shrsi"), self.integer(1, True)
        if self.name == "shli":
            value = cast(self.operands[0], self._modular())
        mask = (1 << (self.width - 1).bit_length()) - 1
        count = f"({cast(amount, INT).code} & {mask})"
        if amount.known is not None:
            count = str(int(amount.known) & mask)
        is_bare = value.known is not None and not value.number.is_ap_int
        code = converted(value.code, value.number) if is_bare else value.code
        return self.finish(f"{code} {'<<' if self.name == 'shli' else '>>'} {count}", value.number)

    def division(self) -> str:
        """Return an integer quotient or remainder."""
        left, right = [self.integer(k, self.name.endswith("ui")) for k in (0, 1)]
        if right.known == 0:  # It is undefined if it runs, and draws a warning even if it does not.
            return literal(0, self.result).code
        if left.known is not None:
            left = self.w.let("dividend", left.number, left.code)
        form = _DIVISIONS["divsi" if self.name == "floordivsi" and self.is_natural else self.name]
        may_overflow = left.number.width >= 32 and right.known in (None, -1)
        if self.name == "remsi" and may_overflow:
            form = "polyir::remainder<{T}>({0}, {1})"
        return self.finish(form.format(left.code, right.code, T=left.number), left.number)

    def compare_integers(self) -> str:
        """Return the test of an `arith.cmpi`."""
        relation, first = RELATIONS[self.predicate[-2:]], self.operands[0]
        is_equality = len(self.predicate) == 2
        unsigned = first.number.unsigned if is_equality else self.predicate[0] == "u"
        if first.code == self.operands[1].code:
            return "true" if relation in ("==", "<=", ">=") else "false"
        left, right = [self.integer(k, unsigned).code for k in (0, 1)]
        return f"{left} {relation} {right}"

    def compare_floats(self) -> str:
        """Return the test of an `arith.cmpf`."""
        left, right, predicate = self.real(0), self.real(1), self.predicate
        unordered = f"std::isnan({left}) || std::isnan({right})"
        special = {
            "true": "true",
            "false": "false",
            "uno": unordered,
            "ord": f"!({unordered})",
            "one": f"{left} < {right} || {left} > {right}",
            "une": f"{left} != {right}",
        }
        if predicate in special:
            return special[predicate]
        test = f"{left} {RELATIONS[predicate[1:]]} {right}"
        return test if predicate[0] == "o" else f"{unordered} || {test}"

    def resize(self) -> str:
        """Return an integer, extended or truncated."""
        if self.result.width <= self.width or (self.width == 1 and self.name.endswith("ui")):
            return cast(self.operands[0], self.result).code
        return cast(self.integer(0, self.name.endswith("ui")), self.result).code

    def _rounded(self, code: str) -> str:
        """Round to the result's type. A `half` is computed as a `float`, and so rounded once."""
        return converted(code, self.result) if self.result.width == 16 else code

    def on_floats(self) -> str:
        """Return the basic float arithmetic that `_ON_FLOATS` spells."""
        return self._rounded(_ON_FLOATS[self.name].format(*self._reals(), T=self._real_type()))

    def _real_type(self) -> Number:
        return DOUBLE if self.width == 64 else SINGLE

    def _reals(self) -> list[str]:
        return [self.real(position) for position in range(len(self.operands))]

    def library(self) -> str:
        """Return a call to the C library, which the compiler may fold only if it is exact."""
        operands = self._reals()
        if self.name not in _EXACT_FUNCTIONS:
            operands = [f"polyir::at_run_time<{self._real_type()}>({code})" for code in operands]
        return self._rounded(f"std::{C_FUNCTIONS.get(self.name, self.name)}({', '.join(operands)})")

    def reciprocal_root(self) -> str:
        """Return one over the rounded square root."""
        root = Scalar(self._rounded(f"std::sqrt({self.real(0)})"), self.result)
        return self._rounded(f"1 / {cast(root, SINGLE).code if self.width == 16 else root.code}")

    def classify(self) -> str:
        """Return a test of a float's class, such as `isnan`."""
        if self.name == "isnormal" and self.width == 16 and not self.operands[0].number.is_bf16:
            return f"std::isfinite({self.real(0)}) && std::fabs({self.real(0)}) >= 6.103515625e-5f"
        return f"std::{self.name}({self.real(0)})"

    def change_precision(self) -> str:
        """Return a float, extended or truncated."""
        return cast(self.operands[0], self.result).code

    def to_float(self) -> str:
        """Return an integer converted to a float."""
        value = self.integer(0, self.name == "uitofp")
        if self.result.is_bf16:
            return self._to_bf16(value)
        through = DOUBLE if self.result.width == 16 else self.result
        if self.width > 64:
            types = f"{through}, {Number(self.width, True)}, {value.number}"
            return self._rounded(f"polyir::wide_to_float<{types}>({value.code})")
        if value.number.is_ap_int:
            value = cast(value, LONG)
        return self._rounded(cast(value, through).code)

    def _to_bf16(self, value: Scalar) -> str:
        """Round an integer once: each step before the last is exact, or rounds to odd."""
        if self.width > 64:
            raise CannotEmitError("the operand is wider than 64 bits")
        if self.width <= 24:
            plain = cast(value, INT) if value.number.is_ap_int else value
            return converted(cast(plain, SINGLE).code, self.result)
        bits, is_signed = cast(value, Number(64, True)).code, str(self.name == "sitofp").lower()
        return cast(Scalar(f"polyir::odd_double({bits}, {is_signed})", DOUBLE), self.result).code

    def to_integer(self) -> str:
        """Return a float truncated to an integer."""
        code = cast(self.operands[0], DOUBLE).code
        if self.result.width > 64 and self.w.unit.is_c:
            return f"{self.result}(polyir_wide_integer({code}))"
        if self.result.width > 64:
            return f"{self.result}(std::isfinite({code}) ? std::trunc({code}) : 0.0)"
        return cast(Scalar(f"polyir::truncated({code})", Number(64, True)), self.result).code

    def bitcast(self) -> str:
        """Return the operand's bits as the result's type."""
        value, bits = self.operands[0], Number(self.width, True)
        if value.number == self.result:
            return value.code
        if value.number.is_bf16:
            value = Scalar(value.code, bits)
        elif value.number.is_float:
            value = Scalar(f"polyir::bit_cast<{bits}, {value.number}>({value.code})", bits)
        if self.result.is_float and not self.result.is_bf16:
            return f"polyir::bit_cast<{self.result}, {bits}>({cast(value, bits).code})"
        return cast(value, bits if self.result.is_bf16 else self.result).code

    def absolute(self) -> str:
        """Return the absolute value of an integer, which wraps at the least one."""
        if self.width == 1:
            return self.operands[0].code
        value, number = self.integer(0, False), self._modular()
        negated = f"{literal(0, number).code} - {converted(cast(value, number).code, number)}"
        test = f"{value.code} < {literal(0, value.number).code}"
        return f"{test} ? {converted(negated, self.result)} : {cast(value, self.result).code}"

    def count_bits(self) -> str:
        """Return the number of leading zeros, trailing zeros or set bits."""
        value = self.integer(0, True)
        code = f"polyir::{self.name}<{value.number}>({value.code}, {self.width})"
        return cast(Scalar(code, INT), self.result).code

    def float_power(self) -> str:
        """Return a float raised to an integer power."""
        exponent = self.operands[1]
        if self.result.is_bf16:
            raise CannotEmitError("polyir has no C++ for this op on bf16")
        if exponent.number.width > 64:
            raise CannotEmitError("the exponent is wider than 64 bits")
        signed = ScalarOp(self.w, "", [exponent], exponent.number.width, LONG).integer(0, False)
        operands = f"{self.operands[0].code}, {cast(signed, LONG).code}"
        return f"polyir::float_power<{self.result}>({operands})"

    def integer_power(self) -> str:
        """Return an integer raised to an integer power."""
        if self.width > 64:
            raise CannotEmitError("the operands are wider than 64 bits")
        base, exponent = [cast(self.integer(k, False), LONG).code for k in (0, 1)]
        return cast(Scalar(f"polyir::power({base}, {exponent})", LONG), self.result).code

    def select(self) -> str:
        """Return the second operand if the first holds, and else the third."""
        first, second = [cast(operand, self.result).code for operand in self.operands[1:]]
        return f"{self.operands[0].code} ? {first} : {second}"

    def upper_half(self) -> str:
        """Return the second result of an extended sum or product."""
        wide = Number(2 * max(self.width, 16), True)
        left, right = [cast(self.integer(k, "ui_" in self.name), wide) for k in (0, 1)]
        sign = "+" if self.name.startswith("add") else "*"
        whole = converted(f"{converted(left.code, wide)} {sign} {right.code}", wide)
        return cast(Scalar(converted(f"{whole} >> {self.width}", wide), wide), self.result).code


_METHODS: dict[str, Callable[[ScalarOp], str]] = {
    name: method
    for names, method in (
        (_WRAPPING, ScalarOp.wrapping),
        (_BITWISE, ScalarOp.bitwise),
        (_DIVISIONS, ScalarOp.division),
        (_ON_FLOATS, ScalarOp.on_floats),
        (C_FUNCTIONS, ScalarOp.library),
        (("maxsi", "minsi", "maxui", "minui"), ScalarOp.extreme),
        (("shli", "shrsi", "shrui"), ScalarOp.shift),
        (("cmpi",), ScalarOp.compare_integers),
        (("cmpf",), ScalarOp.compare_floats),
        (("extsi", "extui", "trunci", "index_cast", "index_castui"), ScalarOp.resize),
        (("extf", "truncf"), ScalarOp.change_precision),
        (("sitofp", "uitofp"), ScalarOp.to_float),
        (("fptosi", "fptoui"), ScalarOp.to_integer),
        (("isfinite", "isinf", "isnan", "isnormal"), ScalarOp.classify),
        (("ctlz", "cttz", "ctpop"), ScalarOp.count_bits),
        (("mulsi_extended", "mului_extended", "addui_extended"), ScalarOp.upper_half),
        (("prim.mul",), ScalarOp.widening_product),
        (("bitcast",), ScalarOp.bitcast),
        (("rsqrt",), ScalarOp.reciprocal_root),
        (("absi",), ScalarOp.absolute),
        (("fpowi",), ScalarOp.float_power),
        (("ipowi",), ScalarOp.integer_power),
        (("select",), ScalarOp.select),
    )
    for name in names
}


def scalar_code(operation: ScalarOp) -> str:
    """Return the C++ for an op of the arith or the math dialect, by its name there."""
    return _METHODS[operation.name](operation)


def combined(w: CWriter, kind: str, total: Scalar, value: Scalar) -> str:
    """Return the C++ for one step of a reduction, which folds `value` into `total`."""
    name = kind if kind in _METHODS else kind + "i"
    if kind == "assign":
        return cast(value, total.number).code
    if name not in _METHODS:
        raise CannotEmitError("polyir does not know this reduction")
    return _METHODS[name](ScalarOp(w, name, [total, value], total.number.width, total.number))


def _expression(w: CWriter, op: Op, position: int, operands: list[Scalar]) -> str:
    name = op.definition.computes.partition(".")[2]
    if name.endswith("_extended") and not position:
        name = name[:3] + "i"
    width, result = op.operands[0].type.scalar().width, w.number(op.results[position])
    operation = ScalarOp(w, name, operands, width, result)
    operation.predicate = predicate_of(op)
    if name == "floordivsi" and op.results[0].type.shape is None and 1 < width <= 64:
        left, right = [
            w.indices.of(operation.integer(k, False), op.operands[k], (-(1 << 63), 1 << 63))
            if op.operands[k].type != INDEX
            else w.index(op.operands[k])
            for k in (0, 1)
        ]
        operation.is_natural = all(map(w.indices.is_non_negative, (left, right.shifted(-1))))
    return _METHODS[name](operation)


def _elementwise(w: CWriter, op: Op) -> None:
    if not rounds_to_nearest_even(op):
        raise CannotEmitError("C++ rounds only to the nearest even")
    if op.results[0].type.kind == MEMREF:
        raise CannotEmitError("the elements of a memref cannot change their type")
    held = [w.get(operand) for operand in op.operands]
    arrays = [each for each in held if isinstance(each, CArray)]
    for position, result in enumerate(op.results):
        if not arrays:
            w.define(result, _expression(w, op, position, [w.scalar(v) for v in op.operands]))
            continue
        target = w.new_array(result, arrays[0].sizes)
        with w.each(target.sizes, result.type.kind == VECTOR) as at:
            lanes = [
                w.element(each, at) if isinstance(each, CArray) else w.scalar(value)
                for each, value in zip(held, op.operands, strict=True)
            ]
            w.store(target, at, Scalar(_expression(w, op, position, lanes), target.element))


def _select(w: CWriter, op: Op) -> None:
    result, choices = op.results[0], op.operands[-2:]
    if op.condition() is None and op.operands[0].type.shape is not None:
        _elementwise(w, op)
    elif result.type.element is None:
        operands = [Scalar(w.condition(op), BOOL), *map(w.scalar, choices)]
        w.define(result, ScalarOp(w, "select", operands, 1, w.number(result)).select())
    else:
        variable = w.variable(result)
        for header, choice in zip((f"if ({w.condition(op)})", "else"), choices, strict=True):
            with w.code.block(header):
                variable.set(w.get(choice))
        variable.bind(result)


def _index_maps(w: CWriter, op: Op) -> None:
    assert op.definition.index_maps is not None
    for result, application in zip(op.results, op.definition.index_maps(op), strict=True):
        (expr,) = w.affine(application)
        w.let_index(result, w.indices.code(expr), w.indices.span(expr))


RULES: dict[str, Rule] = {
    **{each.name: _elementwise for each in INDEX_OPS if each.computes[6:] in _METHODS},
    "index.sizeof": _index_maps,
    "affine.linearize_index": _index_maps,
    "affine.delinearize_index": _index_maps,
    "hls.prim.mul": _elementwise,
    "hls.prim.cast": _elementwise,
    **{f"{dialect}.{name}": _elementwise for name in _METHODS for dialect in ("arith", "math")},
    "vector.fma": _elementwise,
    "arith.select": _select,
    "hls.affine.select": _select,
}
