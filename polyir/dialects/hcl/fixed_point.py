"""Fixed-point arithmetic, comparisons, casts and constant arrays.

Where Allo's lowering to integers and its `ap_fixed` code disagree, an op means what `ap_fixed`
does, since that becomes the hardware. So a result rounds down, and wraps.
"""

from __future__ import annotations

from math import prod
from typing import Final

from polyir.dialects.arith.ops import INTEGER_PREDICATES, constant_value
from polyir.dialects.effects import allocates
from polyir.dialects.hcl.handles import DIALECTS
from polyir.dialects.hcl.lowering import (
    Lowering,
    Recipe,
    define_lowered,
    integer_type,
    reads_unsigned,
    require_kinds,
)
from polyir.dialects.memref.ops import MEMREF_GET_GLOBAL, MEMREF_GLOBAL
from polyir.dialects.syntax.clauses import require_arity
from polyir.dialects.syntax.forms import Form, define
from polyir.dialects.syntax.type_rules import is_static
from polyir.ir.core import Op, OpDefinition, Value
from polyir.ir.encoded import FixedFormat, fixed_format
from polyir.ir.evaluation import Evaluator
from polyir.ir.floats import format_of
from polyir.ir.literals import signed, spelled_numbers
from polyir.ir.nesting import root_of
from polyir.ir.symbols import Symbols
from polyir.ir.traits import COMMUTATIVE, MAY_TRAP, VARIED_SYNTAX
from polyir.ir.types import F64, FIXED, FLOAT, INTEGER, MEMREF, Type
from polyir.ir.verify import attribute_of, require, require_type, text_of


def _source(b: Lowering) -> FixedFormat:
    return fixed_format(b.op.operands[0].type)


def _target(b: Lowering) -> FixedFormat:
    return fixed_format(b.op.results[0].type)


def _same_as(name: str) -> Recipe:
    """Return the recipe that is one op on the bits. A `?` in its name is the type's sign."""
    return lambda b, *operands: b.add(name.replace("?", "su"[_source(b).unsigned]), *operands)


def _product(b: Lowering, left: Value, right: Value) -> Value:
    width, fraction, unsigned = _source(b)
    factors = [b.resized(each, width + fraction, unsigned) for each in (left, right)]
    return b.scaled(b.add("muli", *factors), -fraction, width)


def _quotient(b: Lowering, left: Value, right: Value) -> Value:
    """It rounds towards zero. A spare bit keeps the least number over -1 from overflowing."""
    width, fraction, unsigned = _source(b)
    wide = width + fraction + (not unsigned)
    dividend, divisor = b.scaled(left, fraction, wide, unsigned), b.resized(right, wide, unsigned)
    return b.resized(b.add("divui" if unsigned else "divsi", dividend, divisor), width)


def _converted(b: Lowering, value: Value) -> Value:
    source, target = _source(b), _target(b)
    return b.scaled(value, target.fraction - source.fraction, target.width, source.unsigned)


def _shift(is_left: bool) -> Recipe:
    """A negative amount shifts the other way, and a large one shifts every bit out."""

    def recipe(b: Lowering, value: Value, amount: Value) -> Value:
        (width, _, unsigned), given = _source(b), b.op.operands[1]
        known = constant_value(given)
        if known is not None:
            known = known % (1 << given.type.width) if reads_unsigned(given) else known
            return _converted(b, b.scaled(value, known if is_left else -known, width, unsigned))
        amount = b.resized(amount, max(amount.type.width + 1, 16), reads_unsigned(given))
        negated = b.add("subi", b.constant(0, amount.type), amount)
        value = b.resized(value, width + 1, unsigned)
        steps = ("shli", "shrui" if unsigned else "shrsi")
        for name, count in zip(
            steps, (amount, negated) if is_left else (negated, amount), strict=True
        ):
            count = b.by("minsi", b.by("maxsi", count, 0), width)
            value = b.add(name, value, b.resized(count, width + 1))
        return _converted(b, b.resized(value, width))

    return recipe


def relation_of(op: Op) -> str:
    """Return a `cmp_fixed`'s relation, such as "lt". The type alone decides the sign."""
    predicate = attribute_of(op, "predicate").value
    if isinstance(predicate, int) and 0 <= predicate < len(INTEGER_PREDICATES):
        predicate = INTEGER_PREDICATES[predicate]
    names = ", ".join(INTEGER_PREDICATES)
    require(op, predicate in INTEGER_PREDICATES, f"needs one of the predicates {names}")
    return str(predicate)[-2:]


def _comparison(b: Lowering, left: Value, right: Value) -> Value:
    relation = relation_of(b.op)
    sign = "" if relation in ("eq", "ne") else "su"[_source(b).unsigned]
    return b.compared(sign + relation, left, right)


def _from_integer(b: Lowering, value: Value) -> Value:
    return b.scaled(value, _target(b).fraction, _target(b).width, reads_unsigned(b.op.operands[0]))


def _to_integer(b: Lowering, value: Value) -> Value:
    """It rounds towards zero, so a negative number first gains almost 1."""
    width, fraction, unsigned = _source(b)
    if fraction and not unsigned:
        value = b.resized(value, max(width, fraction + 1), False)
        sign = b.by("shrsi", value, value.type.width - 1)
        value = b.add("addi", value, b.by("andi", sign, (1 << fraction) - 1))
    return b.scaled(value, -fraction, b.op.results[0].type.width, unsigned)


def _from_float(b: Lowering, value: Value) -> Value:
    width, fraction, unsigned = _target(b)
    value = value if value.type == F64 else b.add("extf", value, to=F64)
    whole = b.add("floor", b.by("mulf", value, 2.0**fraction))
    return b.resized(b.add("fptosi", whole, to=integer_type(max(width + unsigned, 64))), width)


def to_float(b: Lowering, bits: Value, source: FixedFormat, type_: Type) -> Value:
    """Return a fixed-point number as a float. It goes through f64 unless f32 has the range."""
    through = type_ if type_.key == "f32" and max(source.width, source.fraction) < 127 else F64
    whole = b.add("uitofp" if source.unsigned else "sitofp", bits, to=through)
    value = b.by("mulf", whole, 2.0**-source.fraction) if source.fraction else whole
    return value if through == type_ else b.add("truncf", value, to=type_)


def _to_float(b: Lowering, value: Value) -> Value:
    return to_float(b, value, _source(b), b.op.results[0].type)


def _verify_binary(op: Op) -> None:
    require_arity(op, 2, 1)
    require_kinds(op, FIXED, FIXED, FIXED)
    for value in op.operands:
        require_type(op, value, op.results[0].type)


def _check_comparison(op: Op) -> None:
    require_kinds(op, FIXED, FIXED, INTEGER)
    relation_of(op)


def _binary(name: str, recipe: Recipe, traits: int = 0) -> list[OpDefinition]:
    """These ops have only the generic syntax."""
    return define_lowered(f"{name}_fixed", {}, _verify_binary, recipe, traits)


def _shifting(name: str, is_left: bool) -> list[OpDefinition]:
    form = Form("( %T , %N ) : {} ( T , N ) -> U", "U")
    return define_lowered(
        name, form, lambda op: require_kinds(op, FIXED, INTEGER, FIXED), _shift(is_left)
    )


def _cast(name: str, source: int, target: int, recipe: Recipe) -> list[OpDefinition]:
    def check(op: Op) -> None:
        require_kinds(op, source, target)
        for type_ in [v.type for v in op.operands + op.results if v.type.kind == FLOAT]:
            require(op, format_of(type_) is not None, f"cannot work on {type_}")

    return define_lowered(name, Form("( %T ) {} : T -> U", "U"), check, recipe)


def global_bits(op: Op, symbols: Symbols) -> list[int] | str:
    """Return the elements that a `get_global_fixed` gives, or one for a splat; or else why not.

    The op makes a new array from an integer global, whose elements are the bits.
    """
    name, wanted = text_of(op, "name"), op.results[0].type
    found = symbols.find(name, op)
    if found is None or found.definition is not MEMREF_GLOBAL:
        return f"the file does not declare the global '@{name}'"
    type_, initial = found.attributes["type"].value, found.attributes.get("initial_value")
    assert isinstance(type_, Type)
    assert wanted.element is not None
    if type_.shape != wanted.shape or type_.element is None or type_.element.kind != INTEGER:
        return f"'@{name}' is a {type_}, but must hold integers in the shape of {wanted}"
    count = prod(type_.shape or ())
    numbers = None if initial is None else spelled_numbers(initial, type_.element, count)
    if numbers is None:
        return f"polyir cannot read the initial value of '@{name}'"
    getters = [each for each in root_of(op).walk() if each.definition is MEMREF_GET_GLOBAL]
    if "constant" not in found.attributes and any(text_of(e, "name") == name for e in getters):
        return f"'@{name}' may be written through a memref.get_global; mark it constant"
    held = FixedFormat(type_.element.width, 0, fixed_format(wanted.element).unsigned)
    return [signed(held.steps(int(number)), wanted.element.width) for number in numbers]


def _check_get_global(op: Op) -> None:
    type_ = op.results[0].type
    text_of(op, "name")
    is_fixed = type_.kind == MEMREF and type_.element is not None and type_.element.kind == FIXED
    require(op, is_fixed and is_static(type_), "needs a static memref of fixed-point numbers")


def _evaluate_get_global(evaluator: Evaluator, op: Op) -> None:
    bits, type_ = global_bits(op, Symbols(root_of(op))), op.results[0].type
    if isinstance(bits, str):
        evaluator.decline(bits)
    repeats = prod(type_.shape or ()) if len(bits) == 1 else 1
    evaluator.assign(
        op.results, [f"machine.charged(allocate({evaluator.constant(type_)}, ()), 64)"]
    )
    evaluator.do(f"fill({evaluator.name(op.results[0])}, {evaluator.constant(bits)} * {repeats})")


DEFINITIONS: Final[list[OpDefinition]] = [
    *_binary("add", _same_as("addi"), COMMUTATIVE),
    *_binary("sub", _same_as("subi")),
    *_binary("mul", _product, COMMUTATIVE),
    *_binary("div", _quotient, MAY_TRAP),
    *_binary("min", _same_as("min?i"), COMMUTATIVE),
    *_binary("max", _same_as("max?i"), COMMUTATIVE),
    *_shifting("shl_fixed", True),
    *_shifting("shr_fixed", False),
    *define_lowered(
        "cmp_fixed", Form("?predicate , %T , %T {} : T", "i1"), _check_comparison, _comparison
    ),
    *_cast("fixed_to_fixed", FIXED, FIXED, _converted),
    *_cast("int_to_fixed", INTEGER, FIXED, _from_integer),
    *_cast("fixed_to_int", FIXED, INTEGER, _to_integer),
    *_cast("float_to_fixed", FLOAT, FIXED, _from_float),
    *_cast("fixed_to_float", FIXED, FLOAT, _to_float),
    *[
        define(
            f"{dialect}.get_global_fixed",
            Form("$name : T {}", "T"),
            VARIED_SYNTAX,
            _check_get_global,
            effects=allocates,
            evaluate=_evaluate_get_global,
        )
        for dialect in DIALECTS
    ],
]
