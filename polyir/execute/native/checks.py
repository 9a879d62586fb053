"""The emitter's rules, each with the checks that the interpreter makes for its op.

An op that is in no table here is not compiled: nobody has said what can go wrong with it.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

from polyir.affine.expr import ZERO, Expr, constant
from polyir.analysis.memory.aliasing import RootKind
from polyir.codegen import arrays
from polyir.codegen.arrays import CArray, CStream, product, times
from polyir.codegen.numbers import CannotEmitError
from polyir.codegen.rules import arithmetic, hcl, streams
from polyir.codegen.rules.memory import fill
from polyir.codegen.rules.table import RULES
from polyir.codegen.rules.views import slice_of
from polyir.codegen.writer import CWriter, Rule
from polyir.dialects.hls.ops import initial_contents
from polyir.dialects.libm import library_function
from polyir.dialects.linalg import LinalgNest
from polyir.dialects.llvm.numbers import INTRINSICS
from polyir.dialects.memref.ops import subscript_of
from polyir.dialects.memref.view_rules import axis_groups
from polyir.dialects.vector.transfers import Transfer
from polyir.execute.interpreter.channels import Stream, arbitrary_number
from polyir.execute.interpreter.memory import MAX_ELEMENTS, element_type
from polyir.execute.interpreter.packed import State
from polyir.execute.interpreter.scalars import fail_assertion, undefined
from polyir.execute.native.poison import check_elementwise, refuse_nan
from polyir.execute.native.unit import TrackedArray
from polyir.execute.native.writer import CheckedWriter, is_prepaid
from polyir.ir.core import Op
from polyir.ir.traits import ALLOCATION, CALL, LOAD
from polyir.ir.types import DYNAMIC, MEMREF, VECTOR
from polyir.ir.verify import integers_of

# It writes an op with its checks, given the emitter's rule for the op.
_Checked = Callable[[CheckedWriter, Op, Rule], None]


def _plain(w: CheckedWriter, op: Op, rule: Rule) -> None:
    """Write an op for which the writer's own checks are enough."""
    w.require_no_poison(op.operands)
    rule(w, op)


def _elementwise(w: CheckedWriter, op: Op, rule: Rule) -> None:
    check_elementwise(w, op)
    rule(w, op)


def _loop(w: CheckedWriter, op: Op, rule: Rule) -> None:
    """Spend a loop's steps before it starts, so that a huge one is refused at once."""
    w.require_no_poison(op.operands)
    roles, body, trips = op.loop(), op.entry(), "1"
    assert roles is not None
    for lower, upper, step in zip(roles.lower, roles.upper, roles.steps, strict=True):
        stride = str(step) if isinstance(step, int) else w.scalar(step).code
        if not isinstance(step, int) and (w.scalar(step).known or 0) <= 0:
            if is_prepaid(body):
                w.stop_if(
                    f"{stride} <= 0", lambda d: undefined(f"the loop's step is {d[0]}"), [stride]
                )
            else:
                signed = arithmetic.ScalarOp(
                    w, "", [w.scalar(step)], step.type.width, w.number(step)
                )
                w.give_up_if(f"{signed.integer(0, False).code} <= 0", "the step is not positive")
        if is_prepaid(body):
            start = w.indices.extreme("max", w.affine(lower))[0]
            own = f"polyir_trips({start}, {w.indices.extreme('min', w.affine(upper))[0]}, {stride})"
            trips = own if trips == "1" else f"polyir_times({trips}, {own})"
            w.spend(trips, len(body.ops()) + 1)
    rule(w, op)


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
    _plain(w, op, rule)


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
    _plain(w, op, rule)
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


def _free(w: CheckedWriter, op: Op, _: Rule) -> None:
    array, maker = w.array(op.operands[0]), op.operands[0].op
    if not isinstance(array, TrackedArray) or maker is None or not maker.has(ALLOCATION | CALL):
        w.give_up_if("true", "this frees an array that it may not own")
        return
    is_freed = f"POLYIR_STATE(*(char *){array.name}) == {State.FREED}"
    w.give_up_if(is_freed, "this memory may have been freed already")
    w.code.say(f"polyir_release({array.name});")


def _buffer(w: CheckedWriter, op: Op, rule: Rule) -> None:
    _plain(w, op, rule)
    if initial_contents(op) is None:
        fill(w, w.array(op.results[0]), arbitrary_number(element_type(op.results[0].type)))


def _constant_buffer(w: CheckedWriter, op: Op, _: Rule) -> None:
    result = op.results[0]
    w.held[result] = w.unit.datum(op, result.type, w.number(result), op.attributes["value"])


def _constant(w: CheckedWriter, op: Op, rule: Rule) -> None:
    if op.results[0].type.kind == MEMREF:
        raise CannotEmitError("a constant cannot be a memref")
    if math.prod(op.results[0].type.shape or ()) > MAX_ELEMENTS:
        raise CannotEmitError("the constant is too large")
    rule(w, op)


def _shuffle(w: CheckedWriter, op: Op, rule: Rule) -> None:
    if min(integers_of(op, "mask"), default=0) < 0:
        raise CannotEmitError("a lane is poison")
    rule(w, op)


def _poison(w: CheckedWriter, op: Op, rule: Rule) -> None:
    rule(w, op)
    if op.results[0].type.element is None:
        w.poison[op.results[0]] = "true"
    else:
        w.give_up_if("true", "this gives poison")


def _fixed_global(w: CheckedWriter, op: Op, rule: Rule) -> None:
    rule(w, op)
    table = w.array(op.results[0])
    if not isinstance(table, TrackedArray) and not all(u.has(LOAD) for u in op.results[0].users()):
        raise CannotEmitError("the table is not only loaded from")


def _stream(w: CheckedWriter, op: Op, rule: Rule) -> None:
    w.require_no_poison(op.operands)
    access = op.stream_access()
    if access is not None:
        held, subscripts = w.get(access.stream), w.affine(access.subscript)
        assert isinstance(held, CStream)
        w.require_inside([constant(size) for size in access.stream.type.shape or ()], subscripts)
        if not access.is_write:  # A block that runs dry part of the way ends the program.
            w.stop_if(held.at(subscripts, w.indices).is_empty(), lambda _: Stream().read())
    rule(w, op)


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


def _assert(w: CheckedWriter, op: Op, _: Rule) -> None:
    w.require_no_poison(op.operands)
    message = op.attributes["msg"].value
    w.stop_if(f"!{w.scalar(op.operands[0]).code}", lambda _: fail_assertion(str(message)))


def _call(w: CheckedWriter, op: Op, rule: Rule) -> None:
    callee = w.unit.callee(op)
    if library_function(callee) == "copysign":
        refuse_nan(w, w.scalar(op.operands[1]).code)
    if callee is None or not (callee.body() or library_function(callee)):
        raise CannotEmitError("the file has no body for this function")
    if callee in w.unit.reached_from(callee):
        raise CannotEmitError("a compiled program does not recurse")
    _plain(w, op, rule)


def _intrinsic(w: CheckedWriter, op: Op, rule: Rule) -> None:
    if not all(w.scalar(operand).number.is_float for operand in op.operands):
        raise CannotEmitError("a compiled program cannot check this op")
    if op.definition.name.endswith("copysign"):
        refuse_nan(w, w.scalar(op.operands[1]).code)
    _plain(w, op, rule)


_PLAIN = """
    affine.apply affine.min affine.max affine.if scf.if scf.index_switch scf.execute_region
    scf.while scf.reduce affine.prefetch memref.alloc memref.alloca memref.get_global memref.rank
    memref.atomic_rmw memref.transpose tensor.empty tensor.extract tensor.insert
    tensor.from_elements vector.extract vector.insert vector.broadcast vector.splat
    vector.from_elements hls.dataflow.dispatch hls.dataflow.task hls.dataflow.schedule
    hls.dataflow.node hls.axi.bundle hls.axi.port hls.axi.pack hcl.create_op_handle
    hcl.create_loop_handle allo.create_op_handle allo.create_loop_handle scf.forall.in_parallel
    memref.alloca_scope memref.assume_alignment vector.reduction linalg.index
"""
_CHECKED: dict[str, _Checked] = {
    name: checked
    for names, checked in (
        (_PLAIN, _plain),
        (" ".join([name for name in hcl.RULES if "print" not in name]), _plain),
        (" ".join(arithmetic.RULES), _elementwise),
        ("index.sizeof affine.linearize_index affine.delinearize_index", _plain),
        (" ".join(streams.RULES), _stream),
        ("linalg.generic linalg.fill linalg.copy", _linalg),
        ("vector.transfer_read vector.transfer_write", _transfer),
        ("ub.poison llvm.mlir.undef", _poison),
        ("hcl.get_global_fixed allo.get_global_fixed", _fixed_global),
        ("affine.for scf.for affine.parallel scf.parallel scf.forall tensor.generate", _loop),
        ("affine.load memref.load affine.vector_load vector.load", _access),
        ("affine.store memref.store affine.vector_store vector.store", _store),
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
        ("arith.constant index.constant index.bool.constant", _constant),
        ("vector.shuffle", _shuffle),
        ("cf.assert", _assert),
        ("func.call llvm.call", _call),
        ("llvm.mlir.constant llvm.mlir.cast", _plain),
        (" ".join(INTRINSICS), _intrinsic),
    )
    for name in names.split()
}


def _write_checked(w: CWriter, op: Op) -> None:
    assert isinstance(w, CheckedWriter)
    name = op.definition.name
    if name not in _CHECKED or op.definition.evaluate is None:
        raise CannotEmitError("a compiled program cannot check this op")
    _CHECKED[name](w, op, RULES[name])


CHECKED_RULES: dict[str, Rule] = dict.fromkeys(RULES, _write_checked)
