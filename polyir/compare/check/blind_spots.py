"""Compares the ops that polyir cannot run, which runs that agree have therefore never reached."""

from __future__ import annotations

from polyir.affine.conditions import TRUE
from polyir.affine.solve.solver import Solver
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import IntegerModel
from polyir.compare.check.programs import CheckedProgram
from polyir.compare.check.units import Unit, cannot_run
from polyir.ir.core import Op, Value, describe_op
from polyir.ir.symbols import symbol_name
from polyir.ir.traits import FUNCTION_LIKE, NO_EFFECTS
from polyir.support.errors import LimitError, UndecidedError


def blind_difference(programs: tuple[CheckedProgram, CheckedProgram], name: str) -> str:
    """Return how two functions differ in the ops that polyir cannot run, or nothing.

    A call counts as such an op if it may lead to one.
    """
    units = [program.units[name] for program in programs]
    spots = [_spots(program, name) for program in programs]
    if _context(units[0], spots[0]) == _context(units[1], spots[1]):
        return ""
    ours, theirs = [[op for op in side if not _is_dead(op)] for side in spots]
    if _context(units[0], ours) == _context(units[1], theirs):
        return ""
    side, op = ("A", ours[0]) if ours else ("B", theirs[0])
    return (
        f"A and B differ in or around what polyir cannot run, such as {describe_op(op)} of {side}"
    )


def _spots(program: CheckedProgram, name: str) -> list[Op]:
    """Return the ops of a function that cannot be run, or that name a function which has such."""
    unit, reached = program.units[name], program.reachable([name])
    blind = {each for each in reached if _is_blind(program.units[each])}
    if not blind:
        return []
    leading = {
        symbol_name(program.units[each].op)
        for each in reached
        if not blind.isdisjoint(program.reachable([each]))
    }
    outline = unit.outline
    callers = {op for op, path in outline.references if path.rpartition("::")[2] in leading}
    ops = dict.fromkeys(outline.ops)
    return [op for op in ops if op is not unit.op and (op in callers or cannot_run(op))]


def _is_blind(unit: Unit) -> bool:
    return bool(unit.unrunnable) or (unit.op.has(FUNCTION_LIKE) and not unit.is_function)


def _is_dead(op: Op) -> bool:
    """Return whether the guards and loops around an op certainly keep it from running."""
    try:
        return Facts(IntegerModel(), Solver(), [], True).at(op).excludes(TRUE)
    except (LimitError, UndecidedError):
        return False


def _context(unit: Unit, spots: list[Op]) -> list[object]:
    """Return a form for these ops, for what gives their operands, and for what guards them.

    Ops are numbered as they are found, so the place of an op without effects does not count.
    """
    if not spots:
        return []
    texts, found = unit.texts(), [unit.op, *spots]
    numbers = {op: number for number, op in enumerate(found)}

    def number(op: Op) -> int:
        if op not in numbers:
            numbers[op] = len(found)
            found.append(op)
        return numbers[op]

    origins: dict[Value, tuple[Op, int]] = {}
    places: dict[Op, tuple[Op, int]] = {}
    for op in unit.op.walk():
        values = [*op.results, *[value for block in op.blocks() for value in block.arguments]]
        origins |= {value: (op, index) for index, value in enumerate(values)}
        places |= {inner: (op, k) for k, block in enumerate(op.blocks()) for inner in block.ops()}

    form: list[object] = [len(spots)]
    for op in found:  # The list grows as we go.
        sources = [origins.get(value, (unit.op, -1)) for value in op.operands]
        form.append([(number(source), index) for source, index in sources])
        ends = [inner for block in op.blocks() for inner in block.ops()[-1:]]
        if op is unit.op:
            form.append([number(end) for end in ends if end.successors])
            continue
        form += [texts.get(op), [number(end) for end in ends if end.successors or op.results]]
        if cannot_run(op):
            form.append([number(inner) for block in op.blocks() for inner in block.ops()])
        if op.regions or op.successors or not op.has(NO_EFFECTS):
            form.append((number(places[op][0]), places[op][1]))
    return form
