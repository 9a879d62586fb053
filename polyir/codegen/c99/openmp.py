"""OpenMP's pragma, for the loops that are marked as parallel."""

from __future__ import annotations

from polyir.affine.arguments import new_solver
from polyir.affine.solve.solver import DEFAULT_TIMEOUT
from polyir.analysis.loops.carried import Carried
from polyir.analysis.loops.nest import Nest
from polyir.analysis.memory.aliasing import Aliasing
from polyir.codegen.pragma_hook import PragmaHook
from polyir.dialects.directives.loops import PARALLEL, warn_unhonoured
from polyir.ir.core import EffectKind, Op
from polyir.ir.nesting import enclosing, scope_of
from polyir.ir.symbols import Symbols
from polyir.ir.traits import CALL


class OpenMpPragmas(PragmaHook):
    """Spreads the outermost marked loop of each nest over the cores."""

    prefix = "omp "

    def __init__(self, symbols: Symbols) -> None:
        self._aliasing = Aliasing(symbols, True)  # A mark promises that the arrays are separate.
        self._spread: set[Op] = set()

    def before_loop(self, op: Op) -> list[str]:
        """Return `parallel for`, unless the mark is untrue, or the threads might share an array."""
        mark = op.attributes.get(PARALLEL)
        if mark is None or mark.value == 0 or any(o in self._spread for o, _ in enclosing(op)):
            return []
        kinds = {effect.kind for each in op.walk() for effect in each.effects() or ()}
        if op.results or EffectKind.ALLOCATE in kinds or any(each.has(CALL) for each in op.walk()):
            warn_unhonoured(op, "this loop stays serial: it has results, calls or local arrays")
            return []
        nest = Nest(scope_of(op), self._aliasing, new_solver(DEFAULT_TIMEOUT))
        if any(Carried(nest, each).nearest for each in nest.loops if each.op is op):
            warn_unhonoured(op, "this loop stays serial: one iteration depends on another")
            return []
        self._spread.add(op)
        return ["parallel for"]
