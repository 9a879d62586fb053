"""Which ops stand around an op or a value."""

from __future__ import annotations

from polyir.ir.core import Op, Value
from polyir.ir.traits import ISOLATED, WHILE_LOOP


def is_within(value: Value, op: Op) -> bool:
    """Return whether `value` is defined in a region of `op`, at any depth."""
    owner = value.parent_op()
    return owner is not None and (owner is op or is_nested_in(owner, op))


def is_nested_in(inner: Op, outer: Op) -> bool:
    """Return whether `inner` stands in a region of `outer`, at any depth."""
    owner = inner.parent_op()
    while owner is not None and owner is not outer:
        owner = owner.parent_op()
    return owner is not None


def is_scope(op: Op) -> bool:
    """Return whether `op` is a function or the like.

    An isolated op that forwards its operands is none: it belongs to the function around it.
    """
    return op.has(ISOLATED) and op.definition.forwarded is None


def is_loop(op: Op) -> bool:
    """Return whether `op` is a loop, counted or not."""
    return op.definition.loop is not None or op.has(WHILE_LOOP)


def defined_by(op: Op) -> list[Value]:
    """Return the results of `op`, and then the arguments of its blocks."""
    return [*op.results, *[value for block in op.blocks() for value in block.arguments]]


def scope_of(op: Op) -> Op:
    """Return the nearest function or the like around `op`."""
    owner = op.parent_op()
    while owner is not None and not is_scope(owner):
        owner = owner.parent_op()
    assert owner is not None
    return owner


def root_of(op: Op) -> Op:
    """Return the op that stands for the whole file that holds `op`."""
    while (owner := op.parent_op()) is not None:
        op = owner
    return op


def enclosing(op: Op) -> list[tuple[Op, int]]:
    """Return the ops around `op` within its function, outermost first, with the region's index."""
    path: list[tuple[Op, int]] = []
    block = op.parent
    while block is not None and not is_scope(block.parent.parent):
        owner = block.parent.parent
        path.append((owner, owner.regions.index(block.parent)))
        block = owner.parent
    return path[::-1]


def line_count(ops: list[Op]) -> int:
    """Return about how many lines the ops take, with all that is nested in them."""
    return sum([1 + len(inner.blocks()) for op in ops for inner in op.walk()])
