"""The table of passes, and how a list of them is run."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Final, NamedTuple

from polyir.ir.core import Op
from polyir.ir.nesting import holds_any, scopes_in
from polyir.ir.traits import ALLOCATION, BRANCHING
from polyir.simplify.context import PassContext
from polyir.simplify.options import Options
from polyir.simplify.remarks import Report
from polyir.support.errors import UnknownNameError
from polyir.support.interrupts import allow_interrupt
from polyir.support.progress import tracked
from polyir.support.runtime import bulk_work
from polyir.transform.validity import verify_rewritten

Pass = Callable[[Op, PassContext], None]


class PassInfo(NamedTuple):
    """A row of the table. `module` is imported on first use, and has a function named as the pass.

    A pass that `takes_file` runs once, after all others, on the whole module. Any other runs on
    each function, and again for as long as some pass finds more to do there. `all` leaves out
    a pass that is not `in_all`. One that `takes_module` stands on the public API, so `optimize`
    runs it, with the options, in its place in the list. One that `needs` an op with some trait is
    not even loaded until a function has one.
    """

    module: str
    is_default: bool = False
    may_grow: bool = False
    takes_file: bool = False
    in_all: bool = True
    takes_module: bool = False
    needs: int = 0


# `all` runs them in this order. fold comes before the guard passes, to which it shows equal
# conditions. dedup-functions comes last so that no function is optimised for the callers and the
# assumptions of its twin, and so that it sees the twins that others made.
PASSES: Final = {
    "raise-affine": PassInfo("raise_affine.rewrite", in_all=False),
    "lift-arrays": PassInfo("lift_arrays.rewrite", needs=ALLOCATION),
    "inline-elementals": PassInfo("inline_elementals.rewrite"),
    "fold": PassInfo("fold.rewrite"),
    "simplify-if": PassInfo("simplify_if.rewrite", is_default=True),
    "split-loops": PassInfo("split_loops.rewrite", may_grow=True),
    "merge-if": PassInfo("merge_if.rewrite", is_default=True),
    "simplify-affine": PassInfo("simplify_affine.rewrite"),
    "slp": PassInfo("slp.rewrite"),
    "dedup-functions": PassInfo("dedup_functions", takes_file=True),
    "schedule": PassInfo("polyir.hls.automatic.passing", in_all=False, takes_module=True),
}
DEFAULT_PASSES: Final = tuple([name for name, row in PASSES.items() if row.is_default])


def expand(names: list[str]) -> list[str]:
    """Spell out `all`. Raises UnknownNameError for a name that is no pass."""
    expanded: list[str] = []
    for name in names:
        if name != "all" and name not in PASSES:
            raise UnknownNameError(f"unknown pass '{name}'; the passes are {', '.join(PASSES)}")
        expanded += [k for k, row in PASSES.items() if row.in_all] if name == "all" else [name]
    return expanded


def _load(name: str) -> Pass:
    path = f"polyir.simplify.{PASSES[name].module}"
    module = sys.modules.get(path) or import_module(path)
    found: Pass = getattr(module, name.replace("-", "_"))
    return found


def run_verified(
    root: Op, names: list[str], options: Options, before: Op | None, scopes: list[Op] | None = None
) -> Report:
    """Run the passes, and verify the result. `before` is as for `verify_rewritten`."""
    with bulk_work():
        report = run_passes(root, names, options, scopes)
        if any(report.rewrites.values()):
            verify_rewritten(root, before)
    return report


def op_counts(owners: list[Op]) -> dict[str, int]:
    """Return how many guards and ops there are within some ops."""
    ops = [op for owner in owners for op in owner.walk()[1:] if op.name[:1] not in "#!{"]
    guards = [op for op in ops if op.has(BRANCHING) or op.definition.condition is not None]
    return {"guards": len(guards), "ops": len(ops)}


def run_passes(
    root: Op, names: list[str], options: Options, scopes: list[Op] | None = None
) -> Report:
    """Run the passes on a module, or on some of its `scopes`, until none of them changes it."""
    context, rewrites = PassContext(root, options), dict.fromkeys(names, 0)
    repeated = [name for name in names if not PASSES[name].takes_file]
    may_grow = any(PASSES[name].may_grow for name in names)
    if scopes is None:
        scopes = scopes_in(root) if repeated else []
    while scopes and repeated:
        before = context.rewriter.count
        for scope in tracked(scopes, "functions"):
            context.enter_scope(scope, may_grow)
            _run_on_scope(scope, repeated, context, rewrites)
        # A caller that has got simpler may tell more of the arguments that it passes.
        scopes = context.callers.renewed() if context.rewriter.count > before else []
    for name in rewrites:
        if PASSES[name].takes_file:
            context.enter_scope(root, False)
            rewrites[name] = context.run(name, _load(name))
    return context.report(rewrites)


def _run_on_scope(
    scope: Op, names: list[str], context: PassContext, rewrites: dict[str, int]
) -> None:
    """Give the passes turns, until each has had one since the last change."""
    idle = turn = 0
    while idle < len(names) and not scope.erased:
        name = names[turn % len(names)]
        row = PASSES[name]
        if row.needs and not holds_any(row.needs, scope):
            idle += 1
        else:
            count = context.run(name, _load(name))
            allow_interrupt()  # The IR is whole between passes.
            rewrites[name] += count
            idle = int(context.is_settled) if count else idle + 1
        turn += 1
