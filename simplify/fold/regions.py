"""Where `fold` may look, and which values it may exchange."""

from __future__ import annotations

from polyir.analysis.values.affine_rules import may_stand_in
from polyir.analysis.values.loop_view import is_boundary
from polyir.dialects.hcl.handles import REQUESTS, directive_kind
from polyir.dialects.hcl.marks import is_unsigned
from polyir.ir.core import Op, Value
from polyir.ir.traits import CONDITIONAL, NO_EFFECTS, RUNS_ONCE, WHILE_LOOP


def is_transparent(op: Op) -> bool:
    """Return whether `op` is plain control flow, whose regions may use any earlier value."""
    is_control = op.definition.loop is not None or op.has(CONDITIONAL | RUNS_ONCE | WHILE_LOOP)
    return is_control and op.has(NO_EFFECTS) and not is_boundary(op)


def pending_step(ops: list[Op]) -> Op | None:
    """Return a schedule op that is yet to restructure the loops, and so needs them as they are."""
    return next((op for op in ops if (kind := directive_kind(op)) and kind not in REQUESTS), None)


def objection_to(new: Value, old: Value) -> str:
    """Return why `new` cannot replace `old`, though they are equal; or else nothing."""
    if new.type != old.type:
        return f"the type of {new.name} is not known"
    if is_unsigned(new) != is_unsigned(old):
        return f"only one of {new.name} and {old.name} is marked unsigned"
    return "" if may_stand_in(new, old) else f"{new.name} may not be a valid affine symbol"
