"""The checks of the ops that access, view, copy and free arrays."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from polyir.affine.expr import ZERO, Expr, constant
from polyir.analysis.memory.aliasing import RootKind
from polyir.codegen import arrays
from polyir.codegen.arrays import CArray, product, times
from polyir.codegen.numbers import CannotEmitError
from polyir.codegen.rules.memory import fill
from polyir.codegen.rules.vectors import position_of
from polyir.codegen.rules.views import slice_of
from polyir.codegen.writer import Rule
from polyir.dialects.hls.ops import initial_contents
from polyir.dialects.linalg import LinalgNest
from polyir.dialects.memref.ops import subscript_of
from polyir.dialects.memref.view_rules import axis_groups
from polyir.dialects.vector.transfers import Transfer
from polyir.execute.interpreter.channels import arbitrary_number
from polyir.execute.interpreter.memory import element_type
from polyir.execute.interpreter.packed import State
from polyir.execute.interpreter.scalars import undefined
from polyir.execute.native.unit import TrackedArray
from polyir.execute.native.writer import Checked, CheckedWriter, write_plainly
from polyir.ir.core import Op, Value
from polyir.ir.traits import ALLOCATION, CALL, LOAD
from polyir.ir.types import DYNAMIC, MEMREF, VECTOR


def _store(w: CheckedWriter, op: Op, rule: Rule) -> None:
    (effect,) = op.effects() or []
    if effect.value not in w.poison or effect.value is None:
        _access(w, op, rule)
        return
    w.require_no_poison(op.operands[1:])
    subscripts = w.affine(subscript_of(op, op.operands.index(effect.memref)))
    state = f"({w.poison[effect.value]} ? {State.POISON} : 0)"
    w.store(w.array(effect.memref), subscripts, w.scalar(effect.value), state)


def _access(w: CheckedWriter, op: Op, rule: Rule) -> None:
    (effect,) = op.effects() or []
    assert effect.value is not None
    if effect.value.type.kind == VECTOR:
        if effect.value.type.scalar().width not in (8, 16, 32, 64):
            raise CannotEmitError("the vector is not laid out like the elements of a memref")
        w.require_no_poison(op.operands)
        corner = w.affine(subscript_of(op, op.operands.index(effect.memref)))
        lanes = [constant(size) for size in effect.value.type.shape or ()]
        _require_slice(w, w.array(effect.memref), corner, lanes, [arrays.ONE] * len(corner))
    write_plainly(w, op, rule)


def _row(w: CheckedWriter, op: Op, rule: Rule) -> None:
    """Check the position of a row, as the view that reaches it knows only its own sizes."""
    first = int(op.definition.name == "vector.insert")
    w.require_no_poison(op.operands)
    if (op.operands if first else op.results)[0].type.kind == VECTOR:
        position = position_of(w, op, op.operands[first + 1 :])
        w.require_inside(w.array(op.operands[first]).sizes, position)
    rule(w, op)


def _require_slice(
    w: CheckedWriter, array: CArray, corner: Sequence[Expr], sizes: list[Expr], steps: list[Expr]
) -> None:
    """Stop unless a slice lies inside its array, or is empty."""
    sizes = [arrays.ONE] * (len(corner) - len(sizes)) + sizes
    _require_moderate(w, [*corner, *sizes, *steps])
    if negative := _tests(w, sizes, 0):
        w.give_up_if(" || ".join(negative), "a size is negative")
    last = [c.plus(times(n.shifted(-1), s)) for c, n, s in zip(corner, sizes, steps, strict=False)]
    with w.code.block(f"if (!({' || '.join(_tests(w, sizes, 1)) or 'false'}))"):
        w.require_inside(array.sizes, corner)
        w.require_inside(array.sizes, last)


def _tests(w: CheckedWriter, exprs: Sequence[Expr], least: int) -> list[str]:
    """Return a test for each of the numbers that may be below `least`."""
    return [f"{w.indices.code(e)} < {least}" for e in exprs if w.indices.span(e)[0] < least]


def _require_moderate(w: CheckedWriter, exprs: Sequence[Expr]) -> None:
    """Give up on numbers so large that the checks of a view could overflow."""
    limit = 1 << 28
    if tests := _tests(w, [*exprs, *[ZERO.minus(each) for each in exprs]], -limit):
        lowest = [f"{w.indices.code(each)} == INT64_MIN" for each in exprs if each.atoms]
        w.give_up_if(" || ".join(lowest + tests), "a number of this view is huge")


def _subview(w: CheckedWriter, op: Op, rule: Rule) -> None:
    w.require_no_poison(op.operands)
    _require_slice(w, w.array(op.operands[0]), *slice_of(w, op))
    rule(w, op)


def _hull(w: CheckedWriter, array: CArray) -> tuple[str, str]:
    """Return the least and the greatest offset of an element of an array that has one."""
    ends = [times(size.shifted(-1), s) for size, s in zip(array.sizes, array.strides, strict=True)]
    parts = [[w.indices.extreme(which, [end, ZERO])[0] for end in ends] for which in ("min", "max")]
    low, high = [
        " + ".join([f"(int64_t)({w.indices.code(array.offset)})", *each]) for each in parts
    ]
    return low, high


def _reinterpret(w: CheckedWriter, op: Op, rule: Rule) -> None:
    w.require_no_poison(op.operands)
    _require_moderate(w, [each for part in slice_of(w, op) for each in part])
    rule(w, op)
    source, view = w.array(op.operands[0]), w.array(op.results[0])
    (low, high), (first, last) = _hull(w, source), _hull(w, view)
    tests = [*_tests(w, [*source.sizes, *view.sizes], 1), f"{first} < {low}", f"{last} > {high}"]
    w.give_up_if(" || ".join(tests), "this view reaches beyond its operand")


def _cast(w: CheckedWriter, op: Op, rule: Rule) -> None:
    source, type_ = w.array(op.operands[0]), op.results[0].type
    if type_.shape is not None:
        if len(type_.shape) != len(source.sizes):
            raise CannotEmitError("the ranks differ")
        known = arrays.named_parts(source.offset, source.sizes, source.strides)
        wanted = arrays.laid_out("", source.element, type_, known.__getitem__)
        pairs = zip([*source.sizes, *source.strides], [*wanted.sizes, *wanted.strides], strict=True)
        if tests := [test for pair in pairs for test in w.unequal(*pair)]:
            w.give_up_if(" || ".join(tests), "the array may not have this type")
    rule(w, op)


def _collapse(w: CheckedWriter, op: Op, rule: Rule) -> None:
    rule(w, op)
    source, tests = w.array(op.operands[0]), list[str]()
    for group in axis_groups(op) or []:
        moving = [axis for axis in group if source.sizes[axis] != arrays.ONE]
        for outer, inner in pairwise(moving):
            whole = times(source.strides[inner], source.sizes[inner])
            tests += w.unequal(source.strides[outer], whole)
    if tests:
        w.give_up_if(" || ".join(tests), "the axes may not be contiguous")


def _expand(w: CheckedWriter, op: Op, rule: Rule) -> None:
    write_plainly(w, op, rule)
    source, sizes = w.array(op.operands[0]), w.array(op.results[0]).sizes
    tests = _tests(w, sizes, 0)
    for size, group in zip(source.sizes, axis_groups(op) or [], strict=False):
        if size != product([sizes[axis] for axis in group]):
            total = " * ".join([f"(double)({w.indices.code(sizes[axis])})" for axis in group])
            tests.append(f"{total} != {w.indices.code(size)}")
    if tests:
        w.give_up_if(" || ".join(tests), "the sizes may not fit")


def _copy(w: CheckedWriter, op: Op, rule: Rule) -> None:
    source, target = w.array(op.operands[0]), w.array(op.operands[1])
    pairs = zip(source.sizes, target.sizes, strict=True)
    if tests := [test for pair in pairs for test in w.unequal(*pair)]:
        w.give_up_if(" || ".join(tests), "the sizes differ")
    _require_apart(w, op)
    w.spend(f"{w.indices.grouped(product(source.sizes))} / 2", 1)
    rule(w, op)


def _require_apart(w: CheckedWriter, op: Op) -> None:
    """Give up if the source and the target of a copy may overlap, unless they are the same."""
    source, target = w.array(op.operands[0]), w.array(op.operands[1])
    first_root, second_root = map(w.unit.aliasing.root_of, op.operands[:2])
    kinds = (first_root.kind, second_root.kind)
    if first_root is second_root or RootKind.ANYTHING in kinds or RootKind.LOCAL not in kinds:
        (low, high), (first, last) = [
            [f"({each.element} *){each.name} + ({end})" for end in _hull(w, each)]
            for each in (source, target)
        ]
        moved = [
            t for pair in zip(source.strides, target.strides, strict=True) for t in w.unequal(*pair)
        ]
        moved_test = " || ".join([f"{low} != {first}", *moved])
        w.give_up_if(f"{low} <= {last} && {first} <= {high} && ({moved_test})", "they may overlap")


def _size(w: CheckedWriter, op: Op, rule: Rule) -> None:
    w.require_no_poison(op.operands)
    axis, rank = w.long(op.operands[1]), len(w.array(op.operands[0]).sizes)
    w.stop_if(
        f"(uint64_t){axis} >= {rank}", lambda d: undefined(f"there is no axis {d[0]}"), [axis]
    )
    rule(w, op)


def require_not_freed(w: CheckedWriter, memref: Value) -> None:
    """Give up if an array was freed."""
    array = w.get(memref)
    if isinstance(array, TrackedArray) and w.unit.frees:
        is_freed = f"POLYIR_STATE(*(char *){array.name}) == {State.FREED}"
        w.give_up_if(is_freed, "this memory may have been freed")


def _free(w: CheckedWriter, op: Op, _: Rule) -> None:
    array, maker = w.array(op.operands[0]), op.operands[0].op
    if not isinstance(array, TrackedArray) or maker is None or not maker.has(ALLOCATION | CALL):
        w.give_up_if("true", "this frees an array that it may not own")
        return
    require_not_freed(w, op.operands[0])
    w.code.say(f"polyir_release({array.name});")


def _buffer(w: CheckedWriter, op: Op, rule: Rule) -> None:
    write_plainly(w, op, rule)
    if initial_contents(op) is None:
        fill(w, w.array(op.results[0]), arbitrary_number(element_type(op.results[0].type)))


def _constant_buffer(w: CheckedWriter, op: Op, _: Rule) -> None:
    result = op.results[0]
    w.held[result] = w.unit.datum(op, result.type, w.number(result), op.attributes["value"])


def _fixed_global(w: CheckedWriter, op: Op, rule: Rule) -> None:
    rule(w, op)
    table = w.array(op.results[0])
    if not isinstance(table, TrackedArray) and not all(u.has(LOAD) for u in op.results[0].users()):
        raise CannotEmitError("the table is not only loaded from")


def _linalg(w: CheckedWriter, op: Op, rule: Rule) -> None:
    w.require_no_poison(op.operands)
    shaped = [each for each in op.operands if each.type.kind == MEMREF]
    if any(DYNAMIC in (each.type.shape or ()) for each in shaped):
        nest = LinalgNest(op)
        loops = [w.array(value).sizes[axis] for value, axis in nest.extents()]
        tests: list[str] = []
        for operand in [each for each in nest.operands if each.value.type.kind == MEMREF]:
            last = operand.map.bind([size.shifted(-1) for size in loops])
            for result, size in zip(operand.map.results, w.array(operand.value).sizes, strict=True):
                tests += w.unequal(result.substitute(last).shifted(1), size)
        if tests:
            w.give_up_if(" || ".join(tests), "the operands' sizes may not agree")
    if op.definition.name == "linalg.copy":
        _require_apart(w, op)
    if not op.regions:
        w.spend(w.indices.grouped(product(w.array(shaped[-1]).sizes)), 1)
    rule(w, op)


def _transfer(w: CheckedWriter, op: Op, rule: Rule) -> None:
    w.require_no_poison(op.operands)
    transfer = Transfer(op)
    if transfer.vector.type.scalar().width not in (8, 16, 32, 64):
        raise CannotEmitError("the vector is not laid out like the elements of a memref")
    corner, sizes = [w.index(each) for each in transfer.corner], w.array(transfer.memref).sizes
    _require_moderate(w, corner)
    fixed = [size.minus(corner[k]) for k, size in enumerate(sizes) if k not in transfer.checked]
    if tests := _tests(w, corner, 0) + _tests(w, fixed, 1):
        w.give_up_if(" || ".join(tests), "the transfer starts outside its array")
    rule(w, op)


ROWS: tuple[tuple[str, Checked], ...] = (
    ("linalg.generic linalg.fill linalg.copy", _linalg),
    ("vector.transfer_read vector.transfer_write", _transfer),
    ("hcl.get_global_fixed allo.get_global_fixed", _fixed_global),
    ("affine.load memref.load affine.vector_load vector.load", _access),
    ("affine.store memref.store affine.vector_store vector.store", _store),
    ("vector.extract vector.insert", _row),
    ("memref.subview", _subview),
    ("memref.reinterpret_cast", _reinterpret),
    ("memref.cast memref.memory_space_cast tensor.cast", _cast),
    ("memref.collapse_shape", _collapse),
    ("memref.expand_shape", _expand),
    ("memref.copy", _copy),
    ("memref.dim tensor.dim", _size),
    ("memref.dealloc", _free),
    ("hls.dataflow.buffer", _buffer),
    ("hls.dataflow.const_buffer", _constant_buffer),
)
