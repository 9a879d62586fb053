"""The memref ops that give another view of the same memory."""

from __future__ import annotations

from collections.abc import Callable
from math import prod
from typing import Any, Final

from polyir.affine.expr import FLOORDIV, PRODUCT, ZERO, Expr, combine, constant
from polyir.affine.notation.mlir import positional
from polyir.dialects.effects import reads_second
from polyir.dialects.memref import view_rules as rules
from polyir.dialects.memref.view_rules import SLICE_PARTS, axis_groups, kept_axes
from polyir.dialects.syntax.forms import Form, define
from polyir.dialects.syntax.subscripts import mixed_codes, mixed_exprs
from polyir.ir.attributes import RUNTIME, affine_map, identity_map
from polyir.ir.core import Addressing, Application, Op, OpDefinition, View, ViewGeometry
from polyir.ir.evaluation import Evaluator, expression, listed
from polyir.ir.traits import NO_EFFECTS, VARIED_SYNTAX
from polyir.ir.types import DYNAMIC, MEMREF
from polyir.ir.verify import affine_attribute_of, integers_of

_VARIED: Final = NO_EFFECTS | VARIED_SYNTAX


def _same_base(op: Op) -> View:
    return View(op.operands[0], None, True)


def other_base(op: Op) -> View:
    """Return a view of the first operand whose subscripts and base address are unknown."""
    return View(op.operands[0], None, False)


def cast_view(op: Op) -> View:
    """Return a view of the first operand that differs from it in its type at most."""
    source, result = op.operands[0].type.shape, op.results[0].type.shape
    if source is None or result is None or len(source) != len(result):
        view = _same_base(op)
    else:
        view = View(op.operands[0], Application(identity_map(len(result)), ()), True)
    view.is_cast = True
    return view


def slice_parts(op: Op) -> list[list[Expr]]:
    """Return the offsets, sizes and strides, over symbols for the operands after the first."""
    parts: list[list[Expr]] = []
    taken = 0
    for name in SLICE_PARTS:
        parts.append([])
        for entry in integers_of(op, name):
            parts[-1].append(positional("s", taken) if entry == RUNTIME else constant(entry))
            taken += 1 if entry == RUNTIME else 0
    return parts


def _subview(op: Op) -> View:
    kept = kept_axes(op)
    if kept is None:
        return _same_base(op)
    offsets, _, strides = slice_parts(op)
    indices: list[Expr] = []
    for axis, offset in enumerate(offsets):
        index = positional("d", kept.index(axis)) if axis in kept else ZERO
        indices.append(offset.plus(combine(PRODUCT, index, strides[axis])))
    view = View(op.operands[0], _over_operands(op, len(kept), indices), True)
    view.geometry = _subview_geometry
    return view


def _evaluate_slice(evaluator: Evaluator, op: Op) -> None:
    source, *rest = evaluator.names(op.operands)
    parts = listed([listed(part) for part in mixed_codes(op, SLICE_PARTS, rest)])
    if op.definition.view is not _subview:
        evaluator.assign(op.results, [f"reinterpreted({source}, {parts})"])
    elif kept_axes(op) is None:
        evaluator.decline("the types do not tell which axes this subview keeps")
    else:
        evaluator.assign(op.results, [f"subview({source}, {parts}, {kept_axes(op)})"])


def _evaluate_collapse(evaluator: Evaluator, op: Op) -> None:
    source = evaluator.name(op.operands[0])
    evaluator.assign(op.results, [f"collapsed({source}, {axis_groups(op)})"])


def _evaluate_expand(evaluator: Evaluator, op: Op) -> None:
    source, *rest = evaluator.names(op.operands)
    sizes = str(list(op.results[0].type.shape or ()))
    if "static_output_shape" in op.attributes:
        sizes = listed(mixed_codes(op, ("static_output_shape",), rest)[0])
    evaluator.assign(op.results, [f"reshaped({source}, {sizes})"])


def permuted_axes(op: Op) -> list[int]:
    """Return the source's axis for each axis of a `memref.transpose`."""
    results = affine_attribute_of(op, "permutation").results
    return [int(each.atoms[0].key[1:]) for each in results if each.atoms and not each.depth()]


def _evaluate_transpose(evaluator: Evaluator, op: Op) -> None:
    source = evaluator.name(op.operands[0])
    evaluator.assign(op.results, [f"permuted({source}, {permuted_axes(op)})"])


def _over_operands(op: Op, rank: int, results: list[Expr]) -> Application:
    """Return a map of `rank` dimensions, whose symbols are the operands after the first."""
    return Application(affine_map(rank, len(op.operands) - 1, results), op.operands[1:])


def _sizes(op: Op, results: list[Expr]) -> Application | None:
    source, shape = op.operands[0].type.shape, op.results[0].type.shape
    if shape is None or len(shape) != len(results):
        return None
    return _over_operands(op, len(source or ()), results)


def _subview_geometry(op: Op) -> ViewGeometry | None:
    kept, sizes = kept_axes(op), slice_parts(op)[1]
    if kept is None:
        return None
    return ViewGeometry(Addressing.SUBSCRIPT, _sizes(op, [sizes[axis] for axis in kept]))


def _reinterpreted_geometry(op: Op) -> ViewGeometry | None:
    offsets, sizes, strides = slice_parts(op)
    geometry = ViewGeometry(Addressing.BASE, _sizes(op, sizes))
    if len(offsets) != 1 or len(strides) != len(sizes) or geometry.sizes is None:
        return None
    address = offsets[0]
    for axis, stride in enumerate(strides):
        address = address.plus(combine(PRODUCT, positional("d", axis), stride))
    geometry.address = _over_operands(op, len(strides), [address])
    return geometry


def _regrouped(
    op: Op, groups: list[tuple[list[int], list[int]]], sizes: list[Expr] | None
) -> ViewGeometry | None:
    """Return the geometry of a view that keeps the order in `groups`, if those fit its types."""
    for side, value in enumerate((op.results[0], op.operands[0])):
        shape, axes = value.type.shape, sorted([k for group in groups for k in group[side]])
        if shape is None or (groups and axes != list(range(len(shape)))):
            return None
    geometry = ViewGeometry(Addressing.ORDER, None if sizes is None else _sizes(op, sizes))
    geometry.groups = groups
    return geometry


def _reshaped_geometry(op: Op) -> ViewGeometry | None:
    own, source = op.results[0].type.shape or (), op.operands[0].type.shape or ()
    return _regrouped(op, [(list(range(len(own))), list(range(len(source))))], None)


def _collapsed_geometry(op: Op) -> ViewGeometry | None:
    groups, sizes = axis_groups(op), list[Expr]()
    if not groups:
        return _reshaped_geometry(op)
    for group in groups:
        sizes.append(constant(1))
        for axis in group:
            sizes[-1] = combine(PRODUCT, sizes[-1], positional("d", axis))
    geometry = _regrouped(op, [([k], group) for k, group in enumerate(groups)], sizes)
    if geometry is not None:
        geometry.covers = True
    return geometry


def _expanded_geometry(op: Op) -> ViewGeometry | None:
    groups, shape = axis_groups(op), op.results[0].type.shape or ()
    pairs = [(group, [k]) for k, group in enumerate(groups or ())]
    if not pairs or _regrouped(op, pairs, None) is None:
        return _reshaped_geometry(op)
    if "static_output_shape" in op.attributes:
        return _regrouped(op, pairs, mixed_exprs(integers_of(op, "static_output_shape")))
    sizes = [constant(size) for size in shape]
    for group, (source,) in pairs:  # In the older form, a dynamic axis takes what is left.
        known = max(prod([shape[axis] for axis in group if shape[axis] != DYNAMIC]), 1)
        for axis in [axis for axis in group if shape[axis] == DYNAMIC]:
            sizes[axis] = combine(FLOORDIV, positional("d", source), constant(known))
    return _regrouped(op, pairs, sizes)


def _transposed_geometry(op: Op) -> ViewGeometry | None:
    axes = permuted_axes(op)
    sizes = [positional("d", axis) for axis in axes]
    return _regrouped(op, [([k], [axis]) for k, axis in enumerate(axes)], sizes) if axes else None


def _byte_geometry(op: Op) -> ViewGeometry | None:
    shape = op.results[0].type.shape
    if shape is None or len(op.operands) != 2 + shape.count(DYNAMIC):
        return None
    geometry = ViewGeometry(Addressing.BYTES, _sizes(op, mixed_exprs(list(shape), DYNAMIC, 1)))
    geometry.address = _over_operands(op, len(shape), [positional("s", 0)])
    return geometry


def _measured(
    view_of: Callable[[Op], View], geometry: Callable[[Op], ViewGeometry | None]
) -> Callable[[Op], View]:
    """Return a `view` interface whose views have a geometry."""

    def measured(op: Op) -> View:
        view = view_of(op)
        view.geometry = geometry
        return view

    return measured


def _define_view(
    name: str, items: str, view: Callable[[Op], View], traits: int = _VARIED, **rest: Any
) -> OpDefinition:
    """Return the record of an op that gives a view, of type `U`, of a memref of type `T`."""
    form = Form(items, "U", {"T": MEMREF, "U": MEMREF})
    return define("memref." + name, form, traits, view=view, **rest)


_CAST: Final = "%T {} : T to U"
_RUN_CAST: Final = expression("cast({0}, {T})")
_REGROUP: Final = "%T $reassociation << output_shape ~static_output_shape >> {} : T into U"

VIEWS: Final = [
    _define_view(
        "cast",
        _CAST,
        cast_view,
        NO_EFFECTS,
        check=rules.check_cast,
        old_names=("memref_cast",),
        evaluate=_RUN_CAST,
    ),
    _define_view(
        "memory_space_cast",
        _CAST,
        cast_view,
        NO_EFFECTS,
        check=rules.check_cast,
        evaluate=_RUN_CAST,
    ),
    _define_view(
        "subview",
        "%T ~static_offsets ~static_sizes ~static_strides {} : T to U",
        _subview,
        check=rules.check_subview,
        old_names=("subview",),
        evaluate=_evaluate_slice,
    ),
    _define_view(
        "reinterpret_cast",
        "%T to offset : ~static_offsets , sizes : ~static_sizes , strides : ~static_strides"
        " {} : T to U",
        _measured(_same_base, _reinterpreted_geometry),
        check=rules.check_reinterpret_cast,
        old_names=("memref_reinterpret_cast",),
        evaluate=_evaluate_slice,
    ),
    _define_view(
        "collapse_shape",
        _REGROUP,
        _measured(_same_base, _collapsed_geometry),
        check=rules.check_collapse,
        evaluate=_evaluate_collapse,
    ),
    _define_view(
        "expand_shape",
        _REGROUP,
        _measured(_same_base, _expanded_geometry),
        check=rules.check_expand,
        evaluate=_evaluate_expand,
    ),
    _define_view(
        "transpose",
        "%T $permutation {} : T to U",
        _measured(_same_base, _transposed_geometry),
        check=rules.check_transpose,
        evaluate=_evaluate_transpose,
    ),
    _define_view(
        "view",
        "%T [ %index ] [ %index* ] {} : T to U",
        _measured(other_base, _byte_geometry),
        check=rules.check_byte_view,
        old_names=("view",),
        evaluate=expression("byte_view({0}, {T}, {rest})"),
    ),
    _define_view(
        "reshape",
        "%T ( %V ) {} : ( T , V ) -> U",
        _measured(other_base, _reshaped_geometry),
        VARIED_SYNTAX,
        effects=reads_second,
        check=rules.check_reshape,
        old_names=("memref_reshape",),
        evaluate=expression("reshaped({0}, read_vector({1}).items)"),
    ),
]
