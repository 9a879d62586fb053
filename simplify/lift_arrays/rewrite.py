"""The lift-arrays pass: a local array whose elements all hold constants becomes one constant."""

from __future__ import annotations

from itertools import islice

from polyir.ir.core import Block, Op, Value, line_of
from polyir.ir.dominance import Dominance
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.nesting import ops_with
from polyir.ir.traits import ALLOCATION, FUNCTION_LIKE, LOAD, NO_EFFECTS, OPAQUE_OP, TERMINATOR
from polyir.simplify.constant_adapter import MAX_ELEMENTS, Constant, KnownValues, build_constant
from polyir.simplify.context import PassContext
from polyir.simplify.lift_arrays.cc_adapter import cc_array, close_emptied_blocks
from polyir.simplify.lift_arrays.filling import Filling, exact
from polyir.simplify.lift_arrays.local_array import DeclinedError, LocalArray, Use
from polyir.simplify.lift_arrays.memref_adapter import memref_array

_MAX_FEEDERS = 100


def lift_arrays(scope: Op, context: PassContext) -> None:
    """Replace the stores that fill an array by a table, which its reads then use.

    An array that escapes keeps its memory, and gets the table by one copy where the stores ended.
    """
    made: dict[Op, list[Value]] = {}
    lifted = scope.has(FUNCTION_LIKE)
    while lifted:  # One table may be filled from another.
        allocations = ops_with(ALLOCATION, scope)
        order = _Order()
        outcomes = [_try(op, context, made, order) for op in allocations if not op.erased]
        lifted = any(outcomes)
        if lifted:
            with context.rewriter.cleaning_up():
                close_emptied_blocks(scope, context.rewriter)
    for declaration, names in made.items():
        if all(name.op is None or name.op.erased for name in names):
            with context.rewriter.cleaning_up():
                context.rewriter.erase(declaration)
    context.rewriter.spare_dead_ops()


class _Order:
    """Dominance that outlasts rewrites: they add and erase ops, and reorder none."""

    def __init__(self) -> None:
        self._dominance = Dominance()

    def runs_before(self, first: Op, second: Op) -> bool:
        try:
            return self._dominance.runs_before(first, second)
        except KeyError:  # An op is newer than the numbering.
            self._dominance = Dominance()
            return self._dominance.runs_before(first, second)


def _try(op: Op, context: PassContext, made: dict[Op, list[Value]], order: _Order) -> bool:
    array = cc_array(op, context) or memref_array(op, context, made)
    if array is None or not array.size or not array.ops(Use.WRITE):
        return False
    try:
        _check_uses(array, context)
        _check_last_write(array)
        filling = _find_filling(array, context, order)
        return _lift(array, filling, context)
    except DeclinedError as reason:
        context.missed(op, f"{array.value.name} is not lifted: {reason}")
        return False


def _check_uses(array: LocalArray, context: PassContext) -> None:
    if array.size > MAX_ELEMENTS:
        raise DeclinedError(f"it has more than {MAX_ELEMENTS:,} elements")
    values, home = KnownValues(context.symbols), array.allocation.parent_op()
    for op in [array.allocation, *array.ops(Use.READ, Use.WRITE, Use.FREE)]:
        if op.extra_attributes():
            name = next(iter(op.extra_attributes()))
            raise DeclinedError(f"the attribute '{name}' on line {line_of(op)} may need it")
    for op in array.ops(Use.READ, Use.WRITE, Use.FREE):
        array.position(op, values.of)
        owner = op.parent_op()
        while owner is not None and owner is not home:
            if owner.has(OPAQUE_OP):  # It may run its regions at any later time.
                array.uses[op] = Use.ESCAPE
            owner = owner.parent_op()


def _check_last_write(array: LocalArray) -> None:
    """Most local arrays end up holding data. That is cheaper to see here than by running them."""
    last = _last_in_text(array.ops(Use.WRITE))
    source = None if last is None or array.ops(Use.ESCAPE) else array.stored_by(last)
    pending = [] if source is None else [source]
    for value in islice(pending, _MAX_FEEDERS):  # The list grows as we go.
        op, owner = value.op, value.parent_op()
        if op is not None and op.has(LOAD) and op not in array.uses:
            origin = op.operands[0].op
            if origin is not None and not origin.has(ALLOCATION):
                continue
        elif op is not None or owner is None or not owner.has(FUNCTION_LIKE):
            pending += op.operands if op is not None and op not in array.uses else ()
            continue
        elif value.block is not owner.body():
            continue
        assert last is not None
        raise DeclinedError(f"its last write, on line {line_of(last)}, stores no constant")


def _last_in_text(ops: list[Op]) -> Op | None:
    """A use list is in the order of the text, unless ops have moved or the array has views."""
    return max(reversed(ops), key=lambda op: op.start, default=None)


def _homes(array: LocalArray) -> list[Block]:
    """Return where the filling may start: at the allocation, or in a block around a write."""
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
    """Return a filling that holds or precedes every use, and that no plain write follows."""
    reason, escapes = "not every element is sure to hold a constant", array.ops(Use.ESCAPE)
    if escapes:
        reason += f" before it escapes on line {line_of(escapes[0])}"
    context.work_on(array.allocation)
    for block in _homes(array):
        filling = Filling(array, block, context.symbols, context.solver.deadline)
        if filling.last is None:
            reason = "working out its contents takes too long" if filling.is_too_long else reason
            continue
        later = [op for op in array.ops(Use.READ, Use.WRITE, Use.ESCAPE) if op not in filling.ops]
        writes = [op for op in later if array.uses[op] is Use.WRITE]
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
    if escapes and writes == [last] and not array.is_single(last):
        return False  # One copy fills it already.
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

    rewriter = context.rewriter
    for read, constant in folded.items():
        value = build_constant(
            OpBuilder.before(rewriter, read), constant, array.element, read.results[0].name
        )
        rewriter.suspect_definitions((value,))
        rewriter.replace_op(read, [value])
    if escapes:
        array.initialise(table, last)
        message = f"is filled by one copy, as it escapes on line {line_of(escapes[0])}"
    else:
        rewriter.suspect_definitions((array.become_constant(table, reads, last),))
        writes += array.ops(Use.FREE)
        doomed += [array.allocation, *[read for read in reads if read.results]]
        message = "became a constant"
    for op in writes:
        rewriter.erase(op)
    for op in doomed:
        rewriter.suspect(op)
    context.rewrote(array.allocation, f"{array.value.name} {message}")
    context.sweep()
    for op, finished in filling.finished.items():
        if finished and not op.erased and _is_idle(op, filling):
            with rewriter.cleaning_up():
                rewriter.erase(op)
            context.sweep()
    return True


def _finds_table(read: Op, filling: Filling, table: list[Constant]) -> bool:
    """Return whether a read finds only final values, although it runs during the filling."""
    return all(
        count == filling.write_count
        if position is None
        else found is not None and exact(found) == exact(table[position])
        for position, found, count in filling.reads.get(read, [])
    )


def _feeders(read: Op, writes: set[Op]) -> list[Op]:
    """Return the read and the ops that depend on it, provided that they serve only the filling."""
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
        effects = op.effects()
        only_reads = effects is not None and all(effect.only_reads() for effect in effects)
        if not (only_reads or op.has(NO_EFFECTS)) or op.extra_attributes():
            return False
        if op.regions and not filling.finished.get(op):
            return False
    return not any(result.use_count for result in loop.results)
