"""Making affine ops, and changing the bounds of loops."""

from __future__ import annotations

from polyir.affine.expr import Expr
from polyir.affine.notation.mlir import positional
from polyir.dialects.affine.loops import AFFINE_FOR, AFFINE_YIELD, SYMBOL_BOUND
from polyir.dialects.affine.ops import AFFINE_IF
from polyir.dialects.known import REGISTRY
from polyir.ir import edit
from polyir.ir.attributes import AffineAttribute, Attribute, affine_map, integer_array
from polyir.ir.building import add_region, create
from polyir.ir.core import Application, Block, Op, OpDefinition, Range, Value
from polyir.ir.syntax import types_of
from polyir.ir.types import INDEX, Type


def carried_operands(loop: Op) -> tuple[Value, ...]:
    """What an `affine.for` starts its `iter_args` with."""
    return (
        loop.operands[len(loop.operands) - len(loop.results) :]
        if loop.definition is AFFINE_FOR
        else ()
    )


def set_carried(loop: Op, values: tuple[Value, ...]) -> None:
    if values:
        edit.set_operands(loop, loop.operands[: -len(values)] + values)


def set_ranges(op: Op, ranges: list[Range]) -> None:
    """Of an `affine.for` or an `affine.parallel`."""
    carried = carried_operands(op)
    if op.definition is AFFINE_FOR:
        lower, upper, step = ranges[0].lower, ranges[0].upper, ranges[0].step
        is_old = "lower_bound" in op.attributes
        _set_bound(op, "lower_bound" if is_old else "lowerBoundMap", lower.attribute)
        _set_bound(op, "upper_bound" if is_old else "upperBoundMap", upper.attribute)
        op.set_attribute("step", Attribute(f"{step} : index", step))
        if "operandSegmentSizes" in op.attributes:
            sizes = [len(lower.operands), len(upper.operands), len(carried)]
            text = f"array<i32: {str(sizes)[1:-1]}>"
            op.set_attribute("operandSegmentSizes", Attribute(text, integer_array(sizes).value))
    else:
        lower = _set_groups(op, "lower", [each.lower for each in ranges])
        upper = _set_groups(op, "upper", [each.upper for each in ranges])
        op.set_attribute("steps", integer_array([each.step for each in ranges]))
    edit.set_operands(op, lower.operands + upper.operands + carried)


def _set_bound(op: Op, name: str, bound: AffineAttribute) -> None:
    old = op.attributes.get(name)
    if not bound.text and bound.names == ["s0"] and bound.results == SYMBOL_BOUND.results:
        bound = SYMBOL_BOUND
    elif not bound.text and bound.model is None and isinstance(old, AffineAttribute):
        bound.model = old if old.text else old.model
    op.set_attribute(name, bound)


def _set_groups(op: Op, side: str, groups: list[Application]) -> Application:
    """One map holds all the bounds of a side."""
    dims: list[Value] = []
    symbols: list[Value] = []
    results: list[Expr] = []
    for group in groups:
        arguments: list[Expr] = []
        for index, value in enumerate(group.operands):
            is_dim = index < group.attribute.dim_count
            known = dims if is_dim else symbols
            known += [value] * (value not in known)
            arguments.append(positional("d" if is_dim else "s", known.index(value)))
        results += [r.substitute(group.attribute.bind(arguments)) for r in group.attribute.results]
    sizes = [len(group.attribute.results) for group in groups]
    text = f"dense<{sizes}> : tensor<{len(sizes)}xi32>"
    joint = affine_map(len(dims), len(symbols), results)
    op.set_attribute(side + "BoundsMap", joint)
    op.set_attribute(side + "BoundsGroups", Attribute(text, integer_array(sizes).value))
    return Application(joint, tuple(dims + symbols))


def new_loop(definition: OpDefinition, origin: Op, bounds: Range, carried: tuple[Value, ...]) -> Op:
    """Its counter is that of `bounds`, and its body is empty."""
    attributes = {} if definition is AFFINE_FOR else {"reductions": Attribute("[]", [])}
    loop = create(definition, origin, carried, types_of(carried), attributes)
    add_region(loop, [bounds.counter, *[Value("%carried", value.type) for value in carried]])
    set_ranges(loop, [bounds])
    return loop


def new_guard(origin: Op, condition: Application, types: tuple[Type, ...]) -> Op:
    """With an empty first branch, and no second."""
    guard = create(AFFINE_IF, origin, condition.operands, types, {"condition": condition.attribute})
    add_region(guard, [])
    add_region(guard, None)
    return guard


def new_apply(origin: Op, application: Application, name: str) -> Op:
    definition = REGISTRY.find("affine.apply")
    assert definition is not None
    attributes: dict[str, Attribute] = {"map": application.attribute}
    return create(definition, origin, application.operands, (INDEX,), attributes, name)


def end_with_yield(block: Block, values: tuple[Value, ...]) -> None:
    if values:
        edit.move(create(AFFINE_YIELD, block.parent.parent, values, (), {}), block, None)
