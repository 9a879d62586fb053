"""The emitter's rules, each with the checks that the interpreter makes for its op.

An op that is in no table here is not compiled: nobody has said what can go wrong with it.
"""

from __future__ import annotations

import math

from polyir.affine.expr import constant
from polyir.codegen.arrays import CStream
from polyir.codegen.numbers import CannotEmitError
from polyir.codegen.rules import arithmetic, hcl, streams
from polyir.codegen.rules.table import RULES
from polyir.codegen.writer import CWriter, Rule
from polyir.dialects.libm import library_function
from polyir.dialects.llvm.numbers import INTRINSICS
from polyir.dialects.streams.records import numbers_in
from polyir.execute.interpreter.channels import ItemQueue
from polyir.execute.interpreter.memory import MAX_ELEMENTS
from polyir.execute.interpreter.scalars import fail_assertion, undefined
from polyir.execute.native import array_checks
from polyir.execute.native.poison import check_elementwise, refuse_nan
from polyir.execute.native.writer import Checked, CheckedWriter, is_prepaid, write_plainly
from polyir.ir.core import Op
from polyir.ir.types import MEMREF
from polyir.ir.verify import integers_of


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


def _stream(w: CheckedWriter, op: Op, rule: Rule) -> None:
    w.require_no_poison(op.operands)
    access = op.stream_access()
    if access is not None:
        held, subscripts = w.get(access.stream), w.affine(access.subscript)
        assert isinstance(held, CStream)
        w.require_inside([constant(size) for size in access.stream.type.shape or ()], subscripts)
        if not access.is_write:
            queue = held.at(subscripts, w.indices).name
            count = numbers_in(streams.item_of(access.stream))
            is_dry = f"polyir_lacks({queue}, {count} * sizeof({held.element}))"
            w.stop_if(is_dry, lambda _: ItemQueue().read())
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
    write_plainly(w, op, rule)


def _intrinsic(w: CheckedWriter, op: Op, rule: Rule) -> None:
    if not all(w.scalar(operand).number.is_float for operand in op.operands):
        raise CannotEmitError("a compiled program cannot check this op")
    if op.definition.name.endswith("copysign"):
        refuse_nan(w, w.scalar(op.operands[1]).code)
    write_plainly(w, op, rule)


_PLAIN = """
    affine.apply affine.min affine.max affine.if scf.if scf.index_switch scf.execute_region
    scf.while scf.reduce affine.prefetch memref.alloc memref.alloca memref.get_global memref.rank
    memref.atomic_rmw memref.transpose tensor.empty tensor.extract tensor.insert
    tensor.from_elements vector.broadcast vector.splat
    vector.from_elements hls.dataflow.dispatch hls.dataflow.task hls.dataflow.schedule
    hls.dataflow.node hls.axi.bundle hls.axi.port hls.axi.pack hcl.create_op_handle
    hcl.create_loop_handle allo.create_op_handle allo.create_loop_handle scf.forall.in_parallel
    memref.alloca_scope memref.assume_alignment vector.reduction linalg.index
"""
_CHECKED: dict[str, Checked] = {
    name: checked
    for names, checked in (
        (_PLAIN, write_plainly),
        *array_checks.ROWS,
        (" ".join([name for name in hcl.RULES if "print" not in name]), write_plainly),
        (" ".join(arithmetic.RULES), _elementwise),
        ("index.sizeof affine.linearize_index affine.delinearize_index", write_plainly),
        (" ".join(streams.RULES), _stream),
        ("ub.poison llvm.mlir.undef", _poison),
        ("affine.for scf.for affine.parallel scf.parallel scf.forall tensor.generate", _loop),
        ("arith.constant index.constant index.bool.constant", _constant),
        ("vector.shuffle", _shuffle),
        ("cf.assert", _assert),
        ("func.call llvm.call", _call),
        ("llvm.mlir.constant llvm.mlir.cast", write_plainly),
        (" ".join(INTRINSICS), _intrinsic),
    )
    for name in names.split()
}


def _write_checked(w: CWriter, op: Op) -> None:
    assert isinstance(w, CheckedWriter)
    name = op.definition.name
    if name not in _CHECKED or op.definition.evaluate is None:
        raise CannotEmitError("a compiled program cannot check this op")
    if op.definition.view is not None and op.operands:
        array_checks.require_not_freed(w, op.operands[0])
    _CHECKED[name](w, op, RULES[name])


CHECKED_RULES: dict[str, Rule] = dict.fromkeys(RULES, _write_checked)
