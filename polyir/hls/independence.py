"""Where `dependence ... inter false` is still true once Vitis has inlined and flattened.

Flattening makes the dependences of an outer loop those of the pipelined loop. Vitis does it
unasked, through calls too, as far out as each loop holds only one other.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from polyir.affine.conditions import at_least
from polyir.affine.solve.solver import Solver
from polyir.analysis.loops.nest import Nest
from polyir.analysis.loops.pairs import pairs_in
from polyir.analysis.memory.aliasing import Aliasing, Root
from polyir.analysis.values.loop_view import Loop
from polyir.codegen.unit import TranslationUnit
from polyir.codegen.writer import SOLVER_SECONDS
from polyir.dialects.directives.loops import FULLY, Directives
from polyir.hls.inlining import InlinedDesign
from polyir.hls.liveness import live_ops
from polyir.ir.core import Op
from polyir.ir.nesting import enclosing, is_loop, is_within
from polyir.ir.types import MEMREF
from polyir.support.errors import LimitError, UndecidedError


class Hazards(NamedTuple):
    """The writes in a pipelined loop, as original ops, whose arrays are not free of dependences.

    Those in `if_flattened` are free as long as flattening is switched off.
    """

    always: set[Op]
    if_flattened: set[Op]


def overlapping_parameters(function: Op, aliasing: Aliasing) -> set[Root]:
    """Return the arrays among a function's parameters that may overlap another of them."""
    roots = [aliasing.root_of(v) for v in function.entry().arguments if v.type.kind == MEMREF]
    return {
        one
        for one in roots
        if not all(one is other or aliasing.are_separate(one, other) for other in roots)
    }


def find_hazards(
    unit: TranslationUnit, entries: Sequence[Op], top: Op | None, asked: Callable[[Op], Directives]
) -> dict[Op, Hazards]:
    """Return the hazards of the pipelined loops, over all the calls that lead to each.

    Nothing is known of a loop that is left out.
    """
    asked = cache(asked)  # Each loop asks about its function, which takes a look at all its ops.
    design, found, unknown = InlinedDesign(unit, entries), dict[Op, Hazards](), set[Op]()
    for entry in design.entries:
        ops = [op for op in entry.walk() if is_loop(op)]
        pipelined = [op for op in ops if asked(design.origin[op]).interval is not None]
        if not pipelined:
            continue
        view = _InlinedEntry(design, entry, asked, design.origin[entry] is top)
        for op in pipelined:
            if op not in view.loops or design.frames[op][-1] in design.still_called:
                unknown.add(design.origin[op])
            else:
                view.add_hazards(op, found.setdefault(design.origin[op], Hazards(set(), set())))
    return {op: hazards for op, hazards in found.items() if op not in unknown}


class _InlinedEntry:
    """One entry of an inlined design, and the dependences of its loops."""

    def __init__(
        self, design: InlinedDesign, entry: Op, asked: Callable[[Op], Directives], is_top: bool
    ) -> None:
        self._design, self._asked_of_original = design, asked
        self._nest = Nest(entry, design.aliasing, Solver(SOLVER_SECONDS))
        self.loops: dict[Op, list[Loop]] = {}
        for loop in self._nest.loops:
            self.loops.setdefault(loop.op, []).append(loop)
        # The arrays of one bundle are one variable to Vitis.
        self._bundled = overlapping_parameters(entry, design.aliasing) if is_top else set()
        self._live = cache(partial(live_ops, self._nest))
        self._carried = cache(self._find_carried)

    def _asked(self, op: Op) -> Directives:
        return self._asked_of_original(self._design.origin[op])

    def add_hazards(self, op: Op, hazards: Hazards) -> None:
        """Add those of one instance of a pipelined loop."""
        *axes, loop = self.loops[op]
        writes = [access for access in self._nest.accesses_in(loop) if access.writes]
        roots = {access.root for access in writes}
        always = roots if self._overlaps_other_runs(loop) else self._bundled | self._carried(loop)
        tied, chain = set[Root](), list(self._flattened_with(op))
        for outer in chain if not roots <= always else ():
            if outer not in self.loops:
                tied |= roots
            # In hardware, an array that is new in each iteration is one and the same.
            tied |= {root for root in roots if root.value and is_within(root.value, outer)}
            axes += self.loops.get(outer, [])
        for axis in axes:
            if not roots <= always | tied:
                tied |= self._carried(axis)
        if any(self._asked(each).flatten for each in (op, *chain)):
            always = always | tied
        for found, arrays in ((hazards.always, always), (hazards.if_flattened, tied)):
            found.update([self._design.origin[each.op] for each in writes if each.root in arrays])

    def _overlaps_other_runs(self, loop: Loop) -> bool:
        """Return whether the loop rewinds, or is unrolled away and leaves its pragmas to others."""
        own, trips = self._asked(loop.op), loop.fixed_trips()
        around = [self._asked(op) for op, _ in enclosing(loop.op)]
        around += map(self._asked_of_original, self._design.frames[loop.op])
        is_unrolled = own.unroll == FULLY or (trips is not None and trips <= (own.unroll or 1))
        return own.rewind or is_unrolled or any(each.interval is not None for each in around)

    def _flattened_with(self, inner: Op) -> Iterator[Op]:
        """Yield the loops that Vitis may flatten into `inner`, from the inside out.

        Statements between two loops are no obstacle, since newer versions sink them.
        """
        frames = self._design.frames
        for outer in [op for op, _ in reversed(enclosing(inner)) if is_loop(op)]:
            crossed = map(self._asked_of_original, frames[inner][len(frames[outer]) :])
            if any(each.inline is False for each in crossed):
                return
            blocks = filter(None, dict.fromkeys([inner.parent, *outer.blocks()]))
            if any(op is not inner and self._stays(op) for block in blocks for op in block.ops()):
                return
            yield outer
            inner = outer

    def _stays(self, op: Op) -> bool:
        """Return whether `op` is a loop that Vitis neither unrolls away nor finds to be dead."""
        if op not in self.loops or self._asked(op).unroll is not None:
            return False
        loop = self.loops[op][0]
        self._nest.solver.restart_clock()
        try:
            if loop.inside.implies(at_least(loop.lower[0], loop.variable)):
                return False
        except (UndecidedError, LimitError):
            return False
        return any(each.writes and each.op in self._live() for each in self._nest.accesses_in(loop))

    def _find_carried(self, loop: Loop) -> set[Root]:
        """Return the arrays through which `loop` may carry a dependence."""
        everything, found = {each.root for each in self._nest.accesses_in(loop)}, set[Root]()
        if self._nest.blockers_in(loop):
            return everything
        self._nest.solver.restart_clock()
        try:
            for pair in pairs_in(self._nest, loop, {}):
                roots = {pair.source.root, pair.sink.root}
                if not roots <= found and pair.point([pair.later_in(loop)]) is not None:
                    found |= roots
        except (UndecidedError, LimitError):
            return everything
        return found
