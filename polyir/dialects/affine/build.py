"""Typed constructors for the affine ops, and ways to change their maps."""

from __future__ import annotations

from polyir.dialects.affine.loops import AFFINE_FOR, AFFINE_PARALLEL, AFFINE_YIELD
from polyir.dialects.affine.ops import (
    AFFINE_APPLY,
    AFFINE_IF,
    AFFINE_LOAD,
    AFFINE_MAX,
    AFFINE_MIN,
    AFFINE_STORE,
)
from polyir.ir.attributes import (
    SYMBOL_MAP,
    AffineAttribute,
    Attribute,
    array_attribute,
    integer_array,
    integer_attribute,
)
from polyir.ir.core import Application, Block, LoopRoles, Op, Value
from polyir.ir.editing.applications import MapOperands
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.syntax import types_of
from polyir.ir.types import INDEX, Type
from polyir.ir.verify import affine_attribute_of


def loop(builder: OpBuilder, roles: LoopRoles) -> Op:
    """Insert an `affine.for` or, if `roles` say so, an `affine.parallel`, with an empty body."""
    definition = AFFINE_PARALLEL if roles.is_parallel else AFFINE_FOR
    attributes = {"reductions": array_attribute([])} if roles.is_parallel else {}
    arguments = roles.variables + [Value("%carried", value.type) for value in roles.inits]
    made = builder.create(definition, (), types_of(roles.inits), attributes, regions=(arguments,))
    set_loop_roles(builder.rewriter, made, roles)
    return made


def bare_guard(builder: OpBuilder, condition: Application, types: tuple[Type, ...]) -> Op:
    """Insert an `affine.if` with an empty first branch, and no second."""
    attributes: dict[str, Attribute] = {"condition": condition.attribute}
    return builder.create(AFFINE_IF, condition.operands, types, attributes, regions=([], None))


def guard(builder: OpBuilder, condition: Application, otherwise: tuple[Value, ...] = ()) -> Op:
    """Insert an `affine.if` whose first branch is empty, and whose second yields `otherwise`."""
    made = bare_guard(builder, condition, types_of(otherwise))
    if otherwise:
        end_with_yield(builder.rewriter, builder.rewriter.ensure_body(made, 1), otherwise)
    return made


def end_with_yield(rewriter: Rewriter, block: Block, values: tuple[Value, ...]) -> None:
    """Append an `affine.yield`, unless it would have no operands and so is implicit."""
    if values:
        OpBuilder(rewriter, block, None, block.parent.parent).create(AFFINE_YIELD, values)


def apply(builder: OpBuilder, application: Application, name: str) -> Value:
    """Insert an `affine.apply`, or an `affine.max` if the map has several results."""
    definition = AFFINE_APPLY if len(application.attribute.results) == 1 else AFFINE_MAX
    return builder.value(
        definition, application.operands, INDEX, {"map": application.attribute}, name
    )


def minimum(builder: OpBuilder, application: Application, name: str) -> Value:
    """Insert an `affine.min`."""
    attributes: dict[str, Attribute] = {"map": application.attribute}
    return builder.value(AFFINE_MIN, application.operands, INDEX, attributes, name)


def load(
    builder: OpBuilder,
    memref: Value,
    subscript: Application,
    extra: dict[str, Attribute],
    name: str,
) -> Value:
    """Insert an `affine.load` with the `extra` attributes."""
    assert memref.type.element is not None
    operands, attributes = (memref, *subscript.operands), extra | {"map": subscript.attribute}
    return builder.value(AFFINE_LOAD, operands, memref.type.element, attributes, name)


def store(
    builder: OpBuilder,
    value: Value,
    memref: Value,
    subscript: Application,
    extra: dict[str, Attribute],
) -> Op:
    """Insert an `affine.store` with the `extra` attributes."""
    operands = (value, memref, *subscript.operands)
    return builder.create(AFFINE_STORE, operands, (), extra | {"map": subscript.attribute})


def applications(op: Op) -> list[Application]:
    """Return every map or set that an op with AFFINE_OPERANDS applies to its operands."""
    roles, condition = op.loop(), op.condition()
    if roles is not None:
        return roles.bounds()
    if condition is not None:
        return [condition]
    attribute = affine_attribute_of(op, "map")
    return [Application(attribute, op.operands[len(op.operands) - len(attribute.names) :])]


def set_applications(rewriter: Rewriter, op: Op, new: list[Application]) -> None:
    """Replace what `applications` returns."""
    roles = op.loop()
    if roles is not None:
        roles.lower, roles.upper = new[::2], new[1::2]
        set_loop_roles(rewriter, op, roles)
    elif op.definition.condition is not None:
        old_count = len(affine_attribute_of(op, "condition").names)
        op.set_attribute("condition", new[0].attribute)
        rewriter.set_operands(op, new[0].operands + op.operands[old_count:])
    else:
        old_count = len(affine_attribute_of(op, "map").names)
        op.set_attribute("map", new[0].attribute)
        rewriter.set_operands(op, op.operands[: len(op.operands) - old_count] + new[0].operands)


def set_loop_roles(rewriter: Rewriter, op: Op, roles: LoopRoles) -> None:
    """Give an `affine.for` or an `affine.parallel` these bounds, steps and inits."""
    steps = [step for step in roles.steps if isinstance(step, int)]
    if roles.is_parallel:
        lower, upper = _set_groups(op, "lower", roles.lower), _set_groups(op, "upper", roles.upper)
        op.set_attribute("steps", integer_array(steps))
    else:
        (lower, upper), is_old = roles.bounds(), "lower_bound" in op.attributes
        _set_bound(op, "lower_bound" if is_old else "lowerBoundMap", lower.attribute)
        _set_bound(op, "upper_bound" if is_old else "upperBoundMap", upper.attribute)
        op.set_attribute("step", integer_attribute(steps[0], INDEX))
        if "operandSegmentSizes" in op.attributes:
            sizes = [len(lower.operands), len(upper.operands), len(roles.inits)]
            text = f"array<i32: {str(sizes)[1:-1]}>"
            op.set_attribute("operandSegmentSizes", Attribute(text, integer_array(sizes).value))
    rewriter.set_operands(op, lower.operands + upper.operands + roles.inits)


def _set_bound(op: Op, name: str, bound: AffineAttribute) -> None:
    old = op.attributes.get(name)
    if not bound.text and bound == SYMBOL_MAP:
        bound = SYMBOL_MAP
    elif not bound.text and bound.model is None and isinstance(old, AffineAttribute):
        bound.styled_like(old)
    op.set_attribute(name, bound)


def _set_groups(op: Op, side: str, groups: list[Application]) -> Application:
    """One map holds all the bounds of a side."""
    operands = MapOperands()
    joint = operands.map([result for group in groups for result in operands.absorb(group)])
    sizes = [len(group.attribute.results) for group in groups]
    text = f"dense<{sizes}> : tensor<{len(sizes)}xi32>"
    op.set_attribute(side + "BoundsMap", joint.attribute)
    op.set_attribute(side + "BoundsGroups", Attribute(text, integer_array(sizes).value))
    return joint
