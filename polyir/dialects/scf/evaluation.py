"""How the interpreter runs the scf ops, and the ops of other dialects that are like them."""

from __future__ import annotations

from contextlib import ExitStack

from polyir.dialects.syntax.structured import evaluate_branches, evaluate_loop
from polyir.ir.core import Op, Value
from polyir.ir.evaluation import Evaluator
from polyir.ir.verify import integers_of


def evaluate_if(evaluator: Evaluator, op: Op) -> None:
    """Run the region that the first operand selects."""
    evaluate_branches(evaluator, op, evaluator.name(op.operands[0]))


def evaluate_for(evaluator: Evaluator, op: Op) -> None:
    """Run an `scf.for`. An unsigned one counts over the unsigned values of its bounds."""
    variable, bounds = op.entry().arguments[0], evaluator.names(op.operands[:3])
    if "unsignedCmp" not in op.attributes:
        evaluate_loop(evaluator, op, variable, bounds, "")
        return
    half, raw = 1 << variable.type.width >> 1, Value("", variable.type)
    raw.block = variable.block
    bounds = [f"{bound} & {2 * half - 1}" for bound in bounds]
    evaluate_loop(evaluator, op, raw, bounds, f"({evaluator.name(raw)} ^ {half}) - {half}")


def evaluate_while(evaluator: Evaluator, op: Op) -> None:
    """Run a test region and a body in turn. A `cc.loop` has a third region, its step."""
    before, after, step = op.entry(), op.regions[1].blocks[0], op.body(2)
    evaluator.assign(before.arguments, evaluator.names(op.operands))
    with evaluator.under("while True"):
        evaluator.do(f"machine.spend({len(before.ops()) + len(after.ops())})")
        condition, *forwarded = evaluator.block(before)
        evaluator.assign(after.arguments, forwarded)
        evaluator.do(f"if not {condition}: break")
        evaluator.region(op.regions[1], (step or before).arguments)
        if step is not None:
            evaluator.region(op.regions[2], before.arguments)
    evaluator.assign(op.results, evaluator.names(after.arguments))


def evaluate_region(evaluator: Evaluator, op: Op) -> None:
    """Run the op's one region once, and take what it yields as the results."""
    evaluator.region(op.regions[0], op.results)


def switch_regions(switch: Op) -> list[int]:
    """Return the region index of each case, then the default's, which generic syntax puts first."""
    indices = list(range(len(switch.regions)))
    return indices[1:] + indices[:1] if switch.generic else indices


def evaluate_switch(evaluator: Evaluator, op: Op) -> None:
    """Run the region of the case that the operand equals, or else the default."""
    cases, flag = integers_of(op, "cases"), evaluator.name(op.operands[0])
    *regions, default = [op.regions[index] for index in switch_regions(op)]
    for case, region in zip(cases, regions, strict=True):
        with evaluator.under(f"if {flag} == {case}"):
            evaluator.region(region, op.results)
    with evaluator.under(f"if {flag} not in {cases}"):
        evaluator.region(default, op.results)


def evaluate_parallel(evaluator: Evaluator, op: Op) -> None:
    """Run the iterations in the order of a nest of sequential loops."""
    body, names = op.entry(), evaluator.names(op.operands)
    rank = len(body.arguments)
    evaluator.assign(op.results, names[3 * rank :])
    with ExitStack() as nest:
        for axis, variable in enumerate(body.arguments):
            nest.enter_context(evaluator.loop(variable, *names[axis : 3 * rank : rank]))
        evaluator.block(body)


def evaluate_reduce(evaluator: Evaluator, op: Op) -> None:
    """Fold the operands into the loop's results. Older files have one such op for each."""
    assert op.parent is not None
    ops = op.parent.ops()
    earlier = [each for each in ops[: ops.index(op)] if each.definition is op.definition]
    totals = op.parent.parent.parent.results[sum([len(each.operands) for each in earlier]) :]
    if len(totals) < len(op.operands):
        evaluator.decline("the loop has no result for this reduction")
    for total, value, region in zip(totals, op.operands, op.regions, strict=False):
        evaluator.assign(region.blocks[0].arguments, evaluator.names([total, value]))
        evaluator.region(region, [total])
