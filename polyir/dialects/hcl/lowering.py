"""An op's meaning as `arith` ops on plain bits, which the interpreter and the emitter share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Final

from polyir.dialects import math
from polyir.dialects.arith import ops as arith
from polyir.dialects.hcl.handles import DIALECTS
from polyir.dialects.hcl.marks import is_unsigned
from polyir.dialects.syntax.forms import Form, define
from polyir.ir.attributes import UNIT, Attribute
from polyir.ir.core import NO_ATTRIBUTES, Op, OpDefinition, Value
from polyir.ir.errors import InvalidOpError
from polyir.ir.evaluation import Evaluator
from polyir.ir.literals import number_attribute, signed
from polyir.ir.traits import NO_EFFECTS, VARIED_SYNTAX
from polyir.ir.types import FIXED, FLOAT, I1, INTEGER, STRUCT, Type

_RECORDS: Final = {
    record.name.partition(".")[2]: record for record in (*math.DEFINITIONS, *arith.DEFINITIONS)
}
EXACT: Final = {"isExact": UNIT}
NO_UNSIGNED_WRAP: Final = {"overflowFlags": Attribute("overflow<nuw>")}


def integer_type(width: int) -> Type:
    """Return `iN`."""
    return Type(INTEGER, f"i{width}", width)


def plain_type(type_: Type) -> Type:
    """Return the integer type that holds a fixed-point number or a struct, or else `type_`."""
    return integer_type(type_.width) if type_.kind & (FIXED | STRUCT) else type_


def reads_unsigned(value: Value) -> bool:
    """Return whether an integer counts as unsigned: by a mark, by its type, or as an i1."""
    return value.type.width == 1 or value.type.key.startswith("u") or is_unsigned(value)


class Lowering:
    """The `ops` that compute what `op` does, from `inputs` that stand for `operands`.

    They are in no module and no block, so making them changes no IR.
    """

    def __init__(self, op: Op, operands: Sequence[Value]) -> None:
        self.op = op
        self.inputs = [Value(value.name, plain_type(value.type)) for value in operands]
        self.ops: list[Op] = []

    def add(
        self,
        name: str,
        *operands: Value,
        to: Type | None = None,
        attributes: dict[str, Attribute] = NO_ATTRIBUTES,
    ) -> Value:
        """Add an op of `arith` or `math`. Its result has the last operand's type, or else `to`."""
        made = Op(_RECORDS[name], self.op.name)
        made.source, made.cited = self.op.source, self.op.location()
        made.operands, made.attributes = operands, attributes
        made.results = (Value(f"%{name}", to or operands[-1].type),)
        made.results[0].op = made
        made.record_uses()
        self.ops.append(made)
        return made.results[0]

    def constant(self, number: int | float, type_: Type) -> Value:
        """Add a constant. An integer is wrapped to the type's width."""
        number = float(number) if type_.kind == FLOAT else signed(int(number), type_.width)
        return self.add("constant", to=type_, attributes={"value": number_attribute(number, type_)})

    def by(self, name: str, value: Value, number: int | float) -> Value:
        """Add a binary op whose second operand is a constant."""
        return self.add(name, value, self.constant(number, value.type))

    def compared(self, predicate: str, left: Value, right: Value) -> Value:
        """Add a comparison of integers or of floats."""
        name = "cmpf" if left.type.kind == FLOAT else "cmpi"
        attributes = {"predicate": Attribute(predicate, predicate)}
        return self.add(name, left, right, to=I1, attributes=attributes)

    def resized(self, value: Value, width: int, unsigned: bool = True) -> Value:
        """Return an integer, extended or truncated to a width."""
        if width == value.type.width:
            return value
        name = "trunci" if width < value.type.width else "extui" if unsigned else "extsi"
        return self.add(name, value, to=integer_type(width))

    def scaled(self, value: Value, places: int, width: int, unsigned: bool = True) -> Value:
        """Return the low `width` bits of an integer times 2 to the `places`, rounded down."""
        if places >= width or (unsigned and -places >= value.type.width):
            return self.by("andi", self.resized(value, width), 0)  # Poison stays poison.
        if count := min(max(-places, 0), value.type.width - 1):
            value = self.by("shrui" if unsigned else "shrsi", value, count)
        value = self.resized(value, width, unsigned)
        return self.by("shli", value, places) if places > 0 else value


Recipe = Callable[..., Value]  # It takes a Lowering and its inputs, and returns the result.
RECIPES: Final[dict[str, Recipe]] = {}  # It has the recipe of each op that has one, by name.


def lowered(op: Op, recipe: Recipe, operands: Sequence[Value]) -> tuple[Lowering, Value]:
    """Return what a recipe makes of an op, and the value that it gives."""
    lowering = Lowering(op, operands)
    return lowering, recipe(lowering, *lowering.inputs)


def run_recipe(evaluator: Evaluator, op: Op, recipe: Recipe, operands: Sequence[Value]) -> str:
    """Run a recipe for an op on some operands, and return the variable that holds what it gives."""
    lowering, result = lowered(op, recipe, operands)
    evaluator.assign(lowering.inputs, evaluator.names(operands))
    for step in lowering.ops:
        assert step.definition.evaluate is not None
        step.definition.evaluate(evaluator, step)
    return evaluator.name(result)


def _evaluate(evaluator: Evaluator, op: Op) -> None:
    evaluator.assign(
        op.results, [run_recipe(evaluator, op, RECIPES[op.definition.name], op.operands)]
    )


def require_kinds(op: Op, *kinds: int) -> None:
    """Require the operands and then the results to be scalars of these kinds."""
    for value, kind in zip(op.operands + op.results, kinds, strict=True):
        if not value.type.kind & kind or not value.type.width:
            raise InvalidOpError(op, f"cannot work on {value.type}")


def define_lowered(
    name: str,
    syntax: Form | dict[str, Any],
    check: Callable[[Op], None],
    recipe: Recipe,
    traits: int = 0,
) -> list[OpDefinition]:
    """Return an op's record in each dialect. `syntax` is a form, or else fields of the record."""
    names, traits = [f"{each}.{name}" for each in DIALECTS], traits | NO_EFFECTS | VARIED_SYNTAX
    RECIPES.update(dict.fromkeys(names, recipe))
    if isinstance(syntax, Form):
        return [define(each, syntax, traits, check, evaluate=_evaluate) for each in names]
    return [OpDefinition(n, traits, verify=check, evaluate=_evaluate, **syntax) for n in names]
