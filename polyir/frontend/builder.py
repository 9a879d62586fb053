"""Builds from typed operands: affine forms, constants, conversions and accesses to memory."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from polyir.affine.conditions import Constraint
from polyir.affine.expr import MOD, Atom, Expr, constant
from polyir.affine.intervals import Interval
from polyir.analysis.values.integer_model import AffineModel
from polyir.analysis.values.to_affine_map import LARGEST_INDEX, MapSpeller, has_small_numbers
from polyir.dialects.affine import build as affine
from polyir.dialects.arith import build as arith
from polyir.dialects.memref import build as memref
from polyir.frontend.errors import TranslationError
from polyir.frontend.functions import FunctionBuilder, identifier, sign_marks, values_of
from polyir.frontend.linking import Definition
from polyir.frontend.promotion import BOOL, common_type, settled, type_of
from polyir.frontend.quantizing import quantized
from polyir.frontend.ranges import MODERATE, Ranges, magnitude
from polyir.frontend.types import ArrayType, Int, Kind, ScalarType, bits_of, float64, index, int32
from polyir.frontend.values import (
    AffineForm,
    Extremum,
    Lookup,
    TypedMemref,
    TypedValue,
    is_number,
    parts_of,
)
from polyir.ir.attributes import Attribute
from polyir.ir.core import Application, Value
from polyir.ir.literals import number_attribute, signed


class TypedBuilder(FunctionBuilder):
    """Builds one function from operands of every kind: numbers, affine forms, tables and values."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._model = AffineModel()
        self.ranges = Ranges()

    def variable(self, value: Value, span: Interval) -> Expr:
        """Return the expression for a symbol, or for the induction variable of an affine.for."""
        expr = self._model.variable(value)
        self.ranges.variables.setdefault(expr.atoms[0].key, span)
        return expr

    def affine(self, operand: Any) -> Expr | None:
        """Return the operand as an affine expression, if it is one."""
        if isinstance(operand, Expr):
            return operand
        if isinstance(operand, int | np.integer):
            return constant(int(operand)) if abs(int(operand)) <= LARGEST_INDEX else None
        if isinstance(operand, TypedValue) and operand.value in self.outermost:
            type_ = operand.type
            if type_.kind in (Kind.INT, Kind.INDEX) and type_.width + (not type_.signed) <= 64:
                return self.variable(self.convert(operand, index).value, self.ranges.span(operand))
        return None

    def clamped(self, form: AffineForm) -> AffineForm:
        """Return a lone symbol cut to a range in which it can be subtracted, or else the form."""
        values = self._model.values_in(list(parts_of(form)))
        if len(values) != 1 or values[0] not in self.outermost:
            return form
        if form != self._model.variable(values[0]) or magnitude(self.ranges.span(form)) <= MODERATE:
            return form
        value = self.op("minsi", index, self.op("maxsi", index, form, -MODERATE), MODERATE)
        return self.variable(value.value, (-MODERATE, MODERATE))

    def form(self, operand: Any) -> AffineForm | None:
        """Return the operand as an affine expression or an extremum of some, if it is one."""
        return operand if isinstance(operand, Extremum) else self.affine(operand)

    def map(self, exprs: list[Expr]) -> Application:
        """Return the map with these results, and its operands."""
        return MapSpeller(self._model).map(exprs, self._operands(exprs))

    def set(self, constraints: list[Constraint]) -> Application:
        """Return the set with these constraints, and its operands."""
        operands = self._operands([each.expr for each in constraints])
        return MapSpeller(self._model).set(constraints, operands)

    def _operands(self, exprs: list[Expr]) -> list[Value]:
        """List the values of each expression in turn, with those of outer loops first."""
        if not has_small_numbers(exprs, LARGEST_INDEX):
            raise TranslationError("a constant does not fit in an index")
        age = list(self._model.values.values()).index
        return [v for expr in exprs for v in sorted(self._model.values_in([expr]), key=age)]

    def convert(self, operand: Any, type_: ScalarType) -> TypedValue:
        """Convert as an assignment does."""
        type_of(operand)
        if is_number(operand):
            return TypedValue(self._constant(operand, type_), type_)
        if isinstance(operand, Lookup):
            return self._look_up(operand, type_)
        value = operand if isinstance(operand, TypedValue) else self._index(operand)
        if type_ == BOOL and value.type != BOOL:
            return self.test("une" if value.type.kind == Kind.FLOAT else "ne", value, 0)
        if type_.kind == Kind.FLOAT:
            return self._to_float(value, type_)
        if type_._has_modes():
            return quantized(self, value, type_)
        if value.type.kind == Kind.FLOAT:
            return self._from_float(value, type_)
        return self._rescale(value, type_)

    def materialize(self, operand: Any) -> TypedValue:
        """Return the operand as a value of its own type."""
        type_ = type_of(operand)
        return self.convert(
            operand, type_ if type_.kind == Kind.FIXED else settled(common_type(operand, operand))
        )

    def _look_up(self, lookup: Lookup, type_: ScalarType) -> TypedValue:
        """Load from a table that is converted now, unless it would only be extended."""
        own, stored = lookup.element, type_
        if own is not None:
            is_alike = (own.kind == Kind.FLOAT) == (type_.kind == Kind.FLOAT)
            if (is_alike and own.width <= type_.width) or not np.isfinite(lookup.table).all():
                stored = own
        value = self.load(self.table(lookup.name, lookup.table, stored), lookup.subscripts)
        return self.convert(value, type_)

    def _constant(self, number: Any, type_: ScalarType) -> Value:
        literal = _literal(number, type_)
        hint = f"c{literal.value}" if type_ == index and literal.text[0] != "-" else "cst"
        return self._hoist(literal, lambda: arith.constant(self.builder, literal, self.fresh(hint)))

    def _index(self, operand: AffineForm) -> TypedValue:
        if isinstance(operand, Extremum):
            if operand.origin and self.ranges.may_overflow(operand):
                base, factor, offset = operand.origin
                return self.op("addi", index, self.op("muli", index, base, factor), offset)
            result = self.convert(operand.parts[0], index)
            for part in operand.parts[1:]:
                result = self.op(f"{operand.kind}si", index, result, part)
            return result
        if operand.atoms and self.ranges.may_overflow(operand):
            return self._wrapping(operand)
        applied = self.map([operand])
        if not applied.operands:
            return self.convert(operand.constant, index)
        if operand == self._model.variable(applied.operands[0]):
            return TypedValue(applied.operands[0], index)
        return self._typed(affine.apply(self.builder, applied, self.fresh()), index)

    def _wrapping(self, expr: Expr) -> TypedValue:
        """Compute an expression with arith's ops, which wrap where affine.apply is undefined."""
        total = self.convert(expr.constant, index) if expr.constant else None
        for atom, factor in zip(expr.atoms, expr.coefficients, strict=True):
            term = self._atom(atom)
            term = term if factor == 1 else self.op("muli", index, term, factor)
            total = self.op("addi", index, term, total) if total else term
        assert total is not None
        return total

    def _atom(self, atom: Atom) -> TypedValue:
        if not atom.operands:
            return TypedValue(self._model.values[atom.key], index)
        dividend = self._index(atom.operands[0])
        quotient = self.op("floordivsi", index, dividend, atom.divisor)
        if atom.kind != MOD:
            return quotient
        return self.op("subi", index, dividend, self.op("muli", index, quotient, atom.divisor))

    def _resize(self, value: TypedValue, type_: ScalarType) -> TypedValue:
        """Extend or wrap an integer, whatever its fraction."""
        source = value.type
        if source.ir_type == type_.ir_type:
            return value.viewed_as(type_)
        if Kind.INDEX in (source.kind, type_.kind):
            return self.op("index_cast" if source.signed else "index_castui", type_, value)
        extension = "extsi" if source.signed else "extui"
        return self.op("trunci" if type_.width < source.width else extension, type_, value)

    def _rescale(self, value: TypedValue, type_: ScalarType) -> TypedValue:
        source, shift = value.type, type_.fraction - value.type.fraction
        if shift >= type_.width:
            return self.convert(0, type_)
        if shift > 0:
            shifted = self.op("shli", bits_of(type_), self._resize(value, type_), shift)
            return shifted.viewed_as(type_)
        if shift < 0:
            wide = ScalarType(Kind.INT, max(source.width, 2 - shift), source.signed)
            value = self._resize(value, wide)
            if source.signed and type_.kind != Kind.FIXED:
                value = self.op("divsi", wide, value, 1 << -shift)
            else:
                value = self.op("shrsi" if source.signed else "shrui", wide, value, -shift)
        return self._resize(value, type_)

    def _to_float(self, value: TypedValue, type_: ScalarType) -> TypedValue:
        source = value.type
        if source.kind == Kind.FLOAT:
            if source.width == type_.width:
                return value.viewed_as(type_)
            return self.op("extf" if source.width < type_.width else "truncf", type_, value)
        name = "sitofp" if source.signed else "uitofp"
        if not source.fraction:
            return self.op(name, type_, self._resize(value, bits_of(source)))
        wide = type_ if type_.width > 16 and max(source.width, source.fraction) < 100 else float64
        scaled = self.op("mulf", wide, self.op(name, wide, value), 2.0**-source.fraction)
        return self._to_float(scaled, type_)

    def _from_float(self, value: TypedValue, type_: ScalarType) -> TypedValue:
        if type_.kind == Kind.FIXED:
            scaled = self.op("mulf", float64, self._to_float(value, float64), 2.0**type_.fraction)
            value = self.op("math.floor", float64, scaled)
        wide = int32 if type_ == int32 else Int(max(64, type_.width + (not type_.signed)))
        return self._resize(self.op("fptosi", wide, value), type_)

    def table(self, name: str, numbers: Any, element: ScalarType) -> TypedMemref:
        """Return a constant global that holds a NumPy array's numbers. Equal tables are shared."""

        def nested(part: Any) -> str:
            if isinstance(part, list):
                return f"[{', '.join(map(nested, part))}]"
            return _literal(part, element).text.partition(" ")[0]

        type_, marks = ArrayType(element, numbers.shape), sign_marks(element)
        contents = Attribute(f"dense<{nested(numbers.tolist())}>")

        def build() -> Value:
            attributes = memref.table_attributes(type_.ir_type, contents) | marks
            table = self.define_global(f"{self.name}_{name}", attributes)
            return self.global_array(name, table, type_).value

        return TypedMemref(self._hoist((contents, type_.ir_type, *marks), build), type_)

    def define_global(self, name: str, attributes: dict[str, Attribute]) -> Definition:
        """Return a new `memref.global`, which is linked if a function refers to it."""
        with self.block():
            return Definition(memref.global_(self.builder, identifier(name), attributes))

    def global_array(self, name: str, definition: Definition, type_: ArrayType) -> TypedMemref:
        """Return the array of a global."""

        def build() -> Value:
            symbol = self.reference(definition)
            value = memref.get_global(self.builder, symbol, type_.ir_type, self.fresh(name))
            self._mark_last_op(type_.element)
            return value

        return TypedMemref(self._hoist(definition, build), type_)

    def allocate(
        self, name: str, type_: ArrayType, is_in_loop: bool, sizes: tuple[Value, ...] = ()
    ) -> TypedMemref:
        """Return a new array on the stack. One in a loop is new in each iteration."""
        builder = self.builder if is_in_loop or sizes else self.builder.at(self.body)
        marks = sign_marks(type_.element)
        made = memref.alloca(builder, type_.ir_type, marks, self.fresh(name), sizes)
        return TypedMemref(made, type_)

    def allocate_result(self, name: str, type_: ArrayType) -> TypedMemref:
        """Return a new array that outlives the function."""
        builder, marks = self.builder.at(self.body), sign_marks(type_.element)
        return TypedMemref(memref.alloc(builder, type_.ir_type, marks, self.fresh(name)), type_)

    def load(self, array: TypedMemref, subscripts: list[Any]) -> TypedValue:
        """Build an affine.load or, if a subscript is not affine, a memref.load."""
        place = self._place([*array.leading, *subscripts])
        if isinstance(place, Application):
            value = affine.load(self.builder, array.value, place, {}, self.fresh())
        else:
            value = memref.load(self.builder, array.value, place, self.fresh())
        self._mark_last_op(array.type.element)
        return self._typed(value, array.type.element)

    def store(self, operand: Any, array: TypedMemref, subscripts: list[Any]) -> None:
        """Build an affine.store or, if a subscript is not affine, a memref.store."""
        value = self.convert(operand, array.type.element).value
        place = self._place([*array.leading, *subscripts])
        if isinstance(place, Application):
            affine.store(self.builder, value, array.value, place, {})
        else:
            memref.store(self.builder, value, array.value, place)
        self._mark_last_op(array.type.element)

    def _place(self, subscripts: list[Any]) -> Application | tuple[Value, ...]:
        exprs = [expr for each in subscripts if (expr := self.affine(each))]
        if len(exprs) == len(subscripts):
            return self.map(exprs)
        return values_of(self.convert(each, index) for each in subscripts)

    def _mark_last_op(self, type_: ScalarType) -> None:
        op = self.builder.block.last
        assert op is not None
        op.attributes = op.attributes | sign_marks(type_)


def _literal(number: Any, type_: ScalarType) -> Attribute:
    if type_.kind != Kind.FLOAT:
        return number_attribute(signed(type_._encode(number), type_.width), type_.ir_type)
    rounded, ir_type = type_(number), type_.ir_type
    if not math.isfinite(rounded):
        bits = int(rounded.view(f"u{type_.width // 8}"))
        return Attribute(f"0x{bits:X} : {ir_type}", bits, ir_type)
    short = np.format_float_scientific(rounded, trim="0")
    text = short if type_(float(short)) == rounded else f"{float(rounded):.17e}"
    return Attribute(f"{text} : {ir_type}", None, ir_type)
