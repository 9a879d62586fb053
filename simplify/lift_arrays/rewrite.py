"""The lift-arrays pass: a local array whose elements all hold constants becomes one constant."""

from __future__ import annotations

from itertools import islice

from polyir.ir import edit
from polyir.ir.core import (
    FUNCTION_LIKE,
    NO_EFFECTS,
    OPAQUE_OP,
    READ,
    TERMINATOR,
    Block,
    Op,
    line_of,
)
from polyir.ir.dominance import Dominance
from polyir.simplify.context import PassContext
from polyir.simplify.dead_code import Sweeper
from polyir.simplify.lift_arrays.cc_adapter import cc_array, close_emptied_blocks
from polyir.simplify.lift_arrays.constants import MAX_ELEMENTS, Values
from polyir.simplify.lift_arrays.filling import Filling, exact
from polyir.simplify.lift_arrays.local_array import (
    Access,
    Constant,
    DeclinedError,
    LocalArray,
    Use,
    place_constant,
)
from polyir.simplify.lift_arrays.memref_adapter import memref_array

_ALLOCATIONS = ("memref.alloca", "memref.alloc", "cc.alloca")
_LOADS = ("affine.load", "memref.load")
_MAX_FEEDERS = 100


def lift_arrays(scope: Op, context: PassContext) -> None:
    """Replace the stores that fill an array by a table, which its reads then use.

    An array that escapes keeps its memory, and gets the table by one copy where the stores ended.
    """
    made: dict[Op, list[Op]] = {}
    lifted = scope.has(FUNCTION_LIKE)
    while lifted:  # one table may be filled from another
        allocations = [op for op in scope.walk() if op.definition.name in _ALLOCATIONS]
        order = _Order()
        outcomes = [_try(op, context, made, order) for op in allocations if not op.erased]
        lifted = any(outcomes)
        if lifted:
            close_emptied_blocks(scope)
    for declaration, users in made.items():
        if all(user.erased for user in users):
            assert declaration.parent is not None
            table = context.symbols.table(declaration.parent)
            del table[str(declaration.attributes["sym_name"].value)]
            edit.erase(declaration)


class _Order:
    """Dominance that outlasts rewrites: they add and erase ops, and reorder none."""

    def __init__(self) -> None:
        self._dominance = Dominance()

    def runs_before(self, first: Op, second: Op) -> bool:
        try:
            return self._dominance.runs_before(first, second)
        except KeyError:  # an op is newer than the numbering
            self._dominance = Dominance()
            return self._dominance.runs_before(first, second)


def _try(op: Op, context: PassContext, made: dict[Op, list[Op]], order: _Order) -> bool:
    array = cc_array(op) if op.name == "cc.alloca" else memref_array(op, context.symbols, made)
    if array is None or not array.size or not array.ops(Use.WRITE):
        return False
    try:
        _check_uses(array, context)
        _check_last_write(array)
        filling = _find_filling(array, context, order)
        return _lift(array, filling, context)
    except DeclinedError as reason:
        if context.explain:
            context.note_miss(op, f"{array.value.name} is not lifted: {reason}")
        return False


def _check_uses(array: LocalArray, context: PassContext) -> None:
    if array.size > MAX_ELEMENTS:
        raise DeclinedError(f"it has more than {MAX_ELEMENTS:,} elements")
    values, home = Values(context.symbols), array.allocation.parent_op()
    for op in [array.allocation, *array.ops(Use.READ, Use.WRITE, Use.FREE)]:
        if op.extra_attributes():
            name = next(iter(op.extra_attributes()))
            raise DeclinedError(f"the attribute '{name}' on line {line_of(op)} may need it")
    for op in array.ops(Use.READ, Use.WRITE, Use.FREE):
        array.position(op, values.of)
        owner = op.parent_op()
        while owner is not None and owner is not home:
            if owner.has(OPAQUE_OP):  # it may run its regions at any later time
                array.accesses[op] = Access(Use.ESCAPE)
            owner = owner.parent_op()


def _check_last_write(array: LocalArray) -> None:
    """Most local arrays end up holding data. That is cheaper to see here than by running them."""
    last = max(array.ops(Use.WRITE), key=lambda op: op.start, default=None)
    source = None if last is None or array.ops(Use.ESCAPE) else array.accesses[last].source
    pending = [] if source is None else [source]
    for value in islice(pending, _MAX_FEEDERS):  # grows as we go
        op, owner = value.op, value.parent_op()
        if op is not None and op.definition.name in _LOADS and op not in array.accesses:
            origin = op.operands[0].op
            if origin is not None and origin.definition.name not in _ALLOCATIONS:
                continue
        elif op is not None or owner is None or not owner.has(FUNCTION_LIKE):
            pending += op.operands if op is not None and op not in array.accesses else ()
            continue
        elif value.block is not owner.body():
            continue
        assert last is not None
        raise DeclinedError(f"its last write, on line {line_of(last)}, stores no constant")


def _homes(array: LocalArray) -> list[Block]:
    """Where the filling may start: at the allocation, or in a block around a write."""
    top = array.allocation.parent
    found: dict[Block, None] = {}
    assert top is not None
    for write in array.ops(Use.WRITE)[:1]:
        block = write.parent
        while block is not None and block is not top:
            found[block] = None
            block = None if block.parent is top.parent else block.parent.parent.parent
    return [top, *reversed(found)]


def _find_filling(array: LocalArray, context: PassContext, order: _Order) -> Filling:
    """One that holds, or runs before, every use of the array, and that no plain write follows."""
    reason, escapes = "not every element is sure to hold a constant", array.ops(Use.ESCAPE)
    if escapes:
        reason += f" before it escapes on line {line_of(escapes[0])}"
    for block in _homes(array):
        filling = Filling(array, block, context.symbols)
        if filling.last is None:
            reason = "working out its contents takes too long" if filling.is_too_long else reason
            continue
        later = [op for op in array.ops(Use.READ, Use.WRITE, Use.ESCAPE) if op not in filling.ops]
        writes = [op for op in later if array.accesses[op].use is Use.WRITE]
        early = [op for op in later if not order.runs_before(filling.last, op)]
        if writes and not escapes:
            reason = f"it is written again on line {line_of(writes[0])}"
        elif early:
            reason = f"line {line_of(early[0])} may use it before it is filled"
        else:
            return filling
    raise DeclinedError(reason)


def _lift(array: LocalArray, filling: Filling, context: PassContext) -> bool:
    table, escapes, last = filling.table(), array.ops(Use.ESCAPE), filling.last
    assert last is not None
    writes = [op for op in array.ops(Use.WRITE) if op in filling.ops]
    if escapes and writes == [last] and array.accesses[last].locate is None:
        return False  # one copy fills it already
    folded = {
        read: seen[0][1]
        for read, seen in filling.reads.items()
        if seen[0][1] is not None and len({exact(each[1]) for each in seen}) == 1
    }
    reads = [op for op in array.ops(Use.READ) if op not in folded]
    doomed: list[Op] = []
    for read in reads:
        if read in filling.ops and (escapes or not _finds_table(read, filling, table)):
            doomed += _feeders(read, set(writes))
    array.require_support(reads, bool(escapes))

    sweeper = Sweeper(context)
    for read, constant in folded.items():
        edit.replace_all_uses(read.results[0], place_constant(constant, array.element, read))
        assert read.previous is not None
        sweeper.suspect(read.previous)
        sweeper.erase(read)
    if escapes:
        array.initialise(table, last, last)
        message = f"is filled by one copy, as it escapes on line {line_of(escapes[0])}"
    else:
        sweeper.suspect(array.become_constant(table, reads, last))
        writes += array.ops(Use.FREE)
        doomed += [array.allocation, *[read for read in reads if read.results]]
        message = "became a constant"
    context.count_rewrite()
    if context.explain:
        context.note_rewrite(array.allocation, f"{array.value.name} {message}")
    for op in writes:
        sweeper.erase(op)
    for op in doomed:
        sweeper.suspect(op)
    sweeper.sweep()
    for op, finished in filling.finished.items():
        if finished and not op.erased and _is_idle(op, filling):
            sweeper.erase(op)
            sweeper.sweep()
    return True


def _finds_table(read: Op, filling: Filling, table: list[Constant]) -> bool:
    """Whether it finds only final values, although it runs during the filling."""
    return all(
        count == filling.write_count
        if position is None
        else found is not None and exact(found) == exact(table[position])
        for position, found, count in filling.reads.get(read, [])
    )


def _feeders(read: Op, writes: set[Op]) -> list[Op]:
    """The read and the ops that depend on it, provided that they serve only the filling."""
    found, seen = [read], {read}
    for op in found:
        is_pure = op is read or (op.has(NO_EFFECTS) and not op.has(TERMINATOR) and not op.regions)
        if not is_pure or not op.results:
            raise DeclinedError(f"line {line_of(read)} reads it before it is filled")
        for user in [user for result in op.results for user in result.users()]:
            if user not in writes and user not in seen:
                seen.add(user)
                found.append(user)
    return found


def _is_idle(loop: Op, filling: Filling) -> bool:
    """The sweeper keeps loops that might not end; these were seen to."""
    for op in loop.walk():
        effects = op.definition.effects
        only_reads = effects is not None and all(effect.kind == READ for effect in effects(op))
        if not (only_reads or op.has(NO_EFFECTS)) or op.extra_attributes():
            return False
        if op.regions and not filling.finished.get(op):
            return False
    return not any(result.use_count for result in loop.results)
