"""Compares what runs that agree have never reached: ops that cannot run, and blocks left out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Set

from polyir.affine.conditions import TRUE
from polyir.affine.solve.solver import Solver
from polyir.analysis.values.facts import Facts, is_guard
from polyir.analysis.values.integer_model import IntegerModel
from polyir.compare.check.programs import CheckedProgram
from polyir.compare.check.units import Unit, cannot_run
from polyir.ir.attributes import AffineAttribute
from polyir.ir.core import Block, Op, Value, describe_op
from polyir.ir.nesting import defined_by
from polyir.ir.symbols import symbol_name
from polyir.ir.traits import NO_EFFECTS
from polyir.ir.types import INDEX_KIND, VECTOR
from polyir.support.errors import LimitError, UndecidedError


def blind_difference(
    programs: tuple[CheckedProgram, CheckedProgram], name: str, solver: Solver
) -> str:
    """Return how two functions differ in the ops that polyir cannot run, or nothing.

    A call counts as such an op if it may lead to one.
    """
    units = [program.units[name] for program in programs]
    spots = [_spots(program, name) for program in programs]
    if _context(units[0], spots[0]) == _context(units[1], spots[1]):
        return ""
    ours, theirs = [[op for op in side if not _is_dead(op, solver)] for side in spots]
    if _context(units[0], ours) == _context(units[1], theirs):
        return ""
    side, op = ("A", ours[0]) if ours else ("B", theirs[0])
    return (
        f"A and B differ in or around what polyir cannot run, such as {describe_op(op)} of {side}"
    )


def unentered_difference(
    programs: tuple[CheckedProgram, CheckedProgram], name: str, solver: Solver
) -> str:
    """Return a reason if two functions compute otherwise only in blocks that no run has entered.

    A block that provably never runs does not count. Nor does a change of guards, loops, subscripts
    or vectors: passes make those in every block alike, and to demand a run would fail most of them.
    """
    units = [program.units[name] for program in programs]
    if any(unit.op not in program.covered for unit, program in zip(units, programs, strict=True)):
        return ""
    blocks = [[block for op in unit.op.walk() for block in op.blocks()] for unit in units]
    missed = [set(side) - p.covered for side, p in zip(blocks, programs, strict=True)]
    if not any(missed):
        return ""

    def form(side: int, skipped: Set[Block]) -> tuple[list[object], list[Op]]:
        kept = [block for block in blocks[side] if block not in skipped]
        return _slice(units[side], [op for each in kept for op in _deeds(each)], skipped)

    if form(0, missed[0])[0] != form(1, missed[1])[0]:
        return ""
    dead = [
        {each for each in side if each.last is None or _is_dead(each.last, solver)}
        for side in missed
    ]
    (ours, our_ops), (theirs, their_ops) = form(0, dead[0]), form(1, dead[1])
    if ours == theirs or _is_restructured(units, [our_ops, their_ops]):
        return ""
    side = 0 if missed[0] - dead[0] else 1
    ops = [op for each in blocks[side] if each in missed[side] - dead[side] for op in each.ops()]
    example = f", such as {describe_op(ops[0])} of {'AB'[side]}" if ops else ""
    return f"A and B differ only in code that no run reached{example}"


def _deeds(block: Block) -> list[Op]:
    """Return the ops of a block that matter in themselves, and not just for their results."""
    end = block.terminator()
    found = [op for op in block.ops() if op is not end and not (op.regions or op.has(NO_EFFECTS))]
    return [*found, end] if end is not None and (end.operands or end.successors) else found


def _is_restructured(units: list[Unit], sides: list[list[Op]]) -> bool:
    """Return whether two lists of ops differ in their guards, loops, subscripts or vectors."""
    frames, kinds, maps = list[object](), list[object](), list[object]()
    for unit, ops in zip(units, sides, strict=True):
        texts = unit.texts()
        frames.append(Counter([str(texts.get(op)) for op in ops[1:] if _is_frame(op)]))
        kinds.append(Counter([op.name for op in ops]))
        attributes = [each for op in ops for each in op.attributes.values()]
        maps.append([each for each in attributes if isinstance(each, AffineAttribute)])
    return frames[0] != frames[1] or (kinds[0] == kinds[1] and maps[0] != maps[1])


def _is_frame(op: Op) -> bool:
    types = [value.type for value in op.results]
    is_index_or_truth = any(each.kind & (INDEX_KIND | VECTOR) or each.width == 1 for each in types)
    return bool(op.regions) or is_guard(op) or is_index_or_truth


def _spots(program: CheckedProgram, name: str) -> list[Op]:
    """Return the ops of a function that cannot be run, or that name a function which has such."""
    if name not in program.blind:
        return []
    unit = program.units[name]
    leading = {symbol_name(program.units[n].op) for n in program.links[name] if n in program.blind}
    outline = unit.outline
    callers = {op for op, path in outline.references if path.rpartition("::")[2] in leading}
    ops = dict.fromkeys(outline.ops)
    return [op for op in ops if op is not unit.op and (op in callers or cannot_run(op))]


def _is_dead(op: Op, solver: Solver) -> bool:
    """Return whether the guards and loops around an op certainly keep it from running."""
    try:
        return Facts(IntegerModel(), solver, [], True).at(op).excludes(TRUE)
    except (LimitError, UndecidedError):
        return False


def _context(unit: Unit, spots: list[Op]) -> list[object]:
    return _slice(unit, spots, frozenset())[0]


def _slice(unit: Unit, spots: list[Op], skipped: Set[Block]) -> tuple[list[object], list[Op]]:
    """Return a form for these ops, what gives their operands and what guards them, and all those.

    Ops are numbered as they are found, so the place of an op without effects does not count.
    Nor does what the `skipped` blocks yield.
    """
    if not spots:
        return [], []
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
        values = defined_by(op)
        origins |= {value: (op, index) for index, value in enumerate(values)}
        places |= {inner: (op, k) for k, block in enumerate(op.blocks()) for inner in block.ops()}

    form: list[object] = [len(spots)]
    for op in found:  # The list grows as we go.
        sources = [origins.get(value, (unit.op, -1)) for value in op.operands]
        form.append([(number(source), index) for source, index in sources])
        ends = [end for block in op.blocks() if block not in skipped for end in block.ops()[-1:]]
        if op is unit.op:
            form.append([number(end) for end in ends if end.successors])
            continue
        form += [texts.get(op), [number(end) for end in ends if end.successors or op.results]]
        if cannot_run(op):
            form.append([number(inner) for block in op.blocks() for inner in block.ops()])
        if op.regions or op.successors or not op.has(NO_EFFECTS):
            form.append((number(places[op][0]), places[op][1]))
    return form, found
