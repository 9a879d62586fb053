"""What `slp` needs to know of the arith, math and vector dialects."""

from __future__ import annotations

from polyir.dialects.arith import build as arith
from polyir.dialects.arith.ops import predicate_of
from polyir.dialects.vector.ops import VECTOR_EXTRACT
from polyir.ir.attributes import FAST_MATH, Attribute, flags_of
from polyir.ir.core import Op, Value
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.literals import Number, dense_text, number_of, write_number
from polyir.ir.traits import COMMUTATIVE, CONSTANT, ELEMENTWISE, MAY_TRAP
from polyir.ir.types import FLOAT, Type

_ONE_INSTRUCTION = (
    "absf",
    "absi",
    "ceil",
    "copysign",
    "floor",
    "fma",
    "roundeven",
    "sqrt",
    "trunc",
)
_FLAG_SETS = {"fastmath": "fastmath", "overflowFlags": "overflow"}
_SWITCHES = {"isExact": "exact", "nonNeg": "nneg"}


def is_commutative(op: Op) -> bool:
    """Return whether the two operands of `op` may change places."""
    return op.has(COMMUTATIVE) or predicate_of(op) in ("eq", "ne", "oeq", "one", "ueq", "une")


def may_regroup(op: Op) -> bool:
    """Return whether a chain of ops like `op` may be bracketed in another way."""
    if op.results[0].type.kind == FLOAT:
        return "reassoc" in flags_of(op.attributes.get("fastmath"))
    return op.has(COMMUTATIVE)


def is_done_by_lane(op: Op) -> bool:
    """Return whether targets have no vector instruction for `op`."""
    dialect, _, name = op.definition.name.partition(".")
    return (
        op.has(MAY_TRAP) or name == "remf" or (dialect == "math" and name not in _ONE_INSTRUCTION)
    )


def has_vector_form(op: Op) -> bool:
    """Return whether `op` can work on vectors. LLVM takes one exponent for all lanes of a fpowi."""
    return op.has(ELEMENTWISE) and op.definition.name != "math.fpowi"


def fixed_attributes(op: Op) -> dict[str, Attribute]:
    """Return the attributes that all lanes of one vector op must share, and that it keeps."""
    fixed = {k: v for k, v in op.attributes.items() if k not in _FLAG_SETS and k not in _SWITCHES}
    predicate = predicate_of(op)
    if predicate:
        fixed["predicate"] = Attribute(predicate, predicate)
    return fixed


def shared_attributes(ops: list[Op], is_regrouped: bool) -> dict[str, Attribute]:
    """Return the vector op's attributes, with only the flags that every lane has.

    Regrouping integers can make a new sum overflow, so then the overflow flags go.
    """
    shared = fixed_attributes(ops[0])
    for name, word in _FLAG_SETS.items():
        flags = set.intersection(*[flags_of(op.attributes.get(name)) for op in ops])
        if flags and not (is_regrouped and word == "overflow"):
            shared[name] = Attribute(
                f"{word}<{'fast' if flags == FAST_MATH else ','.join(sorted(flags))}>"
            )
    for name, word in _SWITCHES.items():
        if all(name in op.attributes for op in ops):
            shared[name] = Attribute(word)
    return shared


def lane_number(value: Value) -> Number | None:
    """Return the number that a constant is."""
    op = value.op
    return number_of(op.attributes["value"], value.type) if op and op.has(CONSTANT) else None


def are_like_constants(lanes: tuple[Value, ...]) -> bool:
    """Return whether the lanes are numbers, whose ops have the same further attributes."""
    marks = [each.op.extra_attributes() for each in lanes if each.op is not None]
    return None not in map(lane_number, lanes) and all(each == marks[0] for each in marks)


def build_constants(builder: OpBuilder, lanes: tuple[Value, ...], type_: Type) -> Value:
    """Insert one vector constant that holds the constants `lanes`."""
    assert lanes[0].op is not None
    items = [write_number(n, type_.scalar()) for n in map(lane_number, lanes) if n is not None]
    value = Attribute(f"{dense_text(items, (len(items),))} : {type_}", None, type_)
    return arith.constant(builder, value, "%v", lanes[0].op.extra_attributes())


def extracted_lane(value: Value, width: int) -> tuple[Value, int] | None:
    """Return the vector of this width that `value` was taken out of, and the lane."""
    op = value.op
    if op is None or op.definition is not VECTOR_EXTRACT or op.operands[0].type.shape != (width,):
        return None
    position = op.attributes["static_position"].integers() or [-1]
    return (op.operands[0], position[0]) if 0 <= position[0] < width else None
