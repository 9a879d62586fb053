"""Which ops stand around an op or a value, and which within an op."""

from __future__ import annotations

from polyir.ir.core import Op, Value
from polyir.ir.traits import FUNCTION_LIKE, ISOLATED, WHILE_LOOP


def is_within(value: Value, op: Op) -> bool:
    """Return whether `value` is defined in a region of `op`, at any depth."""
    owner = value.parent_op()
    return owner is not None and (owner is op or is_nested_in(owner, op))


def as_parameter(value: Value) -> tuple[Op, int] | None:
    """Return the function whose parameter `value` is, and its position; None if it is none."""
    block = value.block
    if block is None:
        return None
    owner = block.parent.parent
    if not owner.has(FUNCTION_LIKE) or block is not owner.body():
        return None
    position, arguments = value.position, block.arguments
    is_current = position < len(arguments) and arguments[position] is value
    return owner, position if is_current else arguments.index(value)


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


def own_ops(scope: Op) -> list[Op]:
    """Return the ops in `scope` in the order of the text, but none within a nested scope."""
    found: list[Op] = []
    _collect_own(scope, found)
    return found


def scopes_in(root: Op) -> list[Op]:
    """Return the scopes among `root` and the ops in it, in the order of the text."""
    return [op for op in ops_with(ISOLATED, root) if is_scope(op)]


def _collect_own(owner: Op, found: list[Op]) -> None:
    for region in owner.regions:
        for block in region.blocks:
            op = block.first
            while op is not None:
                found.append(op)
                if op.regions and not is_scope(op):
                    _collect_own(op, found)
                op = op.next


def ops_named(prefixes: tuple[str, ...], owner: Op) -> list[Op]:
    """Return the ops whose names start in one of these ways, among `owner` and the ops in it."""
    return [op for op in owner.walk() if op.name.startswith(prefixes)]


def ops_with(traits: int, owner: Op) -> list[Op]:
    """Return the ops with any of these traits, among `owner` and the ops in it."""
    found: list[Op] = []
    _collect_with(traits, owner, found)
    return found


def holds_any(traits: int, owner: Op) -> bool:
    """Return whether some op in the regions of `owner` has any of these traits."""
    for region in owner.regions:
        for block in region.blocks:
            op = block.first
            while op is not None:
                if op.has(traits) or (op.regions and holds_any(traits, op)):
                    return True
                op = op.next
    return False


def _collect_with(traits: int, owner: Op, found: list[Op]) -> None:
    if owner.has(traits):
        found.append(owner)
    for region in owner.regions:
        for block in region.blocks:
            op = block.first
            while op is not None:
                if op.regions or op.has(traits):
                    _collect_with(traits, op, found)
                op = op.next


def inner_first(owner: Op) -> list[Op]:
    """Return the ops with regions: inner ones first, and otherwise in the order of the text."""
    found: list[Op] = []
    for block in owner.blocks():
        for op in block.ops():
            if op.regions and not is_scope(op):
                found += [*inner_first(op), op]
    return found


def loops_in(owner: Op) -> list[Op]:
    """Return the counted loops among `owner` and the ops in it, in the order of the text."""
    return [op for op in owner.walk() if is_loop(op)]


def strings_in(owner: Op) -> list[str]:
    """Return the strings and symbols that are attributes of `owner` or of an op in it."""
    values = [each.value for op in owner.walk() for each in op.attributes.values()]
    return [value for value in values if isinstance(value, str)]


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
    return sum(_lines_of(op) for op in ops)


def _lines_of(owner: Op) -> int:
    total = 1
    for region in owner.regions:
        for block in region.blocks:
            total, op = total + 1, block.first
            while op is not None:
                total, op = total + (_lines_of(op) if op.regions else 1), op.next
    return total
