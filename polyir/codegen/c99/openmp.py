"""OpenMP's pragma, for the loops that are marked as parallel."""

from __future__ import annotations

from polyir.codegen.pragma_hook import PragmaHook
from polyir.dialects.directives.loops import PARALLEL, warn_unhonoured
from polyir.ir.core import EffectKind, Op
from polyir.ir.nesting import enclosing
from polyir.ir.traits import CALL


class OpenMpPragmas(PragmaHook):
    """Spreads the outermost marked loop of each nest over the cores."""

    prefix = "omp "

    def before_loop(self, op: Op) -> list[str]:
        """Return `parallel for`, unless the threads might share an array that the body makes."""
        if PARALLEL not in op.attributes or any(PARALLEL in o.attributes for o, _ in enclosing(op)):
            return []
        kinds = {effect.kind for each in op.walk() for effect in each.effects() or ()}
        if op.results or EffectKind.ALLOCATE in kinds or any(each.has(CALL) for each in op.walk()):
            warn_unhonoured(op, "this loop stays serial: it has results, calls or local arrays")
            return []
        return ["parallel for"]
