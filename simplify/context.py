"""What a pass is handed: the rewriter, the shared analyses, and a place to say what it did."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Final, Literal

from polyir.affine.conditions import Condition
from polyir.affine.solve.solver import Solver
from polyir.analysis.callers import Callers, Given
from polyir.analysis.memory.aliasing import Aliasing
from polyir.analysis.memory.footprints import Footprints
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import IntegerModel
from polyir.ir.core import Block, Op
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.nesting import is_scope, line_count, own_ops
from polyir.ir.symbols import Symbols, defines_function
from polyir.ir.traits import SELECT
from polyir.simplify.options import Options
from polyir.simplify.remarks import Remark, Report, in_text_order
from polyir.support.errors import PolyirError
from polyir.transform.signs import ReadSigns

_NOTABLE_SECONDS: Final = 0.002  # Keeping account of less would cost more than it bounds.

Witnesses = dict[str, dict[str, int]]


class Growth:
    """What limits the passes that may lengthen a scope: its first size, and their steps."""

    def __init__(self, lines: int) -> None:
        self.lines = lines
        self.steps = 0


class PassContext:
    """Serves one run of a pipeline. `facts` are those at the top of the current scope.

    The analyses observe `rewriter`, so a pass never invalidates one by hand.
    """

    def __init__(self, root: Op, options: Options) -> None:
        self.options = options
        self.explain = options.explain
        top = options.top if options.top and defines_function(root, options.top) else None
        self.solver = Solver(options.timeout)
        self.symbols = Symbols(root, top)
        self.footprints = Footprints(Aliasing(self.symbols, options.noalias))
        self.facts = Facts(IntegerModel(), self.solver, [], True)
        self.rewriter = Rewriter()
        self.growth = Growth(0)
        self.undecided: set[Op] = set()  # These ops have used up the solver's time.
        self.is_settled = False  # A pass sets this if a second run of it would find nothing.
        self._scope = root
        self._signs: ReadSigns | None = None
        self._pass_name = ""
        self._timed: Op | None = None
        self._since = 0.0
        self._spent: dict[Op, float] = {}
        assumed: Given = _nothing_assumed
        if options.assume:
            from polyir.analysis.values.assumptions import Assumptions

            assumed = Assumptions(options.assume, root).in_terms_of
        self.callers = Callers(self.symbols, self.solver, assumed)
        self._growths: dict[Op, Growth] = {}
        self._remarks: list[Remark] = []
        self._warnings: list[Remark] = []
        self._misses: dict[Op, dict[str, Remark]] = {}

    def enter_scope(self, scope: Op, may_grow: bool) -> None:
        """Prepare for the passes to run on a function or the like."""
        if scope not in self._growths:
            self._growths[scope] = Growth(line_count([scope]) if may_grow else 0)
        self._scope, self.growth = scope, self._growths[scope]
        self.facts.model.forget()  # It is part of a cycle, and the collector may be off.
        self.facts, self._signs = self.top_facts(IntegerModel()), ReadSigns(scope, own_ops(scope))

    def top_facts(self, model: IntegerModel) -> Facts:
        """Return the facts at the top of the scope, and keep `model` current for this pass."""
        self.rewriter.observers.append(model.invalidate)
        return Facts(model, self.solver, self.callers.in_terms_of(self._scope, model), True)

    def run(self, name: str, function: Callable[[Op, PassContext], None]) -> int:
        """Run a pass on the scope, sweep up after it, and return how many rewrites it made."""
        self._pass_name, before, self.is_settled = name, self.rewriter.count, False
        self.rewriter.observers = [self._invalidate]
        function(self._scope, self)
        self.work_on(None)
        self.rewriter.commit()
        self.sweep()
        count = self.rewriter.count - before
        if count and self._signs is not None:
            self._signs.restore(self.rewriter)
            self.is_settled &= not self.rewriter.commit()
        return count

    def work_on(self, op: Op | None) -> None:
        """Give the solver the time that is left for an op. All passes draw on one allowance."""
        now = monotonic()
        if self._timed is not None and now - self._since > _NOTABLE_SECONDS:
            self._spent[self._timed] = self._spent.get(self._timed, 0.0) + now - self._since
        spent = self._spent.get(op, 0.0) if self._spent and op is not None else 0.0
        self._timed, self._since = op, now
        self.solver.deadline = now + self.solver.timeout - spent

    def _invalidate(self, op: Op) -> None:
        self.facts.model.invalidate(op)
        self.symbols.update(op)
        self.footprints.forget(self._scope)
        self.callers.forget(self._scope)

    def sweep(self) -> None:
        """Erase the ops that rewrites have left unused."""
        for guard in self.rewriter.sweep():
            self._note(guard, "removed: nothing in it has an effect or a use")

    def rewrote(self, op: Op, message: str) -> None:
        """End a rewrite. `message` becomes a remark on `op`, and is used only under `explain`."""
        if self.rewriter.commit():
            self._note(op, message)

    @contextmanager
    def one_rewrite(self, op: Op, message: str) -> Iterator[None]:
        """Count and explain as one rewrite all that happens meanwhile, in any pass's code."""
        explain, self.explain, before = self.explain, False, self.rewriter.count
        try:
            yield
        finally:
            self.rewriter.commit()
            self.explain, self.rewriter.count = explain, min(self.rewriter.count, before + 1)
        self._note(op, message)

    def missed(self, op: Op, message: str, witnesses: Witnesses | None = None) -> None:
        """Say why `op` stays. Only a pass's last word is kept, and only if the op does stay."""
        if self.explain:
            remark = self._remark("missed", op, message, witnesses)
            self._misses.setdefault(op, {})[self._pass_name] = remark

    def give_up(self, op: Op, error: PolyirError) -> None:
        """Warn that a guard or a loop stays for want of an answer, and spend no more time on it."""
        self.undecided.add(op)
        subject = "guard" if op.definition.loop is None else "loop"
        message = f"this {subject} stays, as the solver could not decide it: {error}"
        self._warnings.append(self._remark("warning", op, message, None))

    def _note(self, op: Op, message: str) -> None:
        if self.explain:
            self._remarks.append(self._remark("rewrite", op, message, None))

    def _remark(
        self,
        kind: Literal["rewrite", "missed", "warning"],
        op: Op,
        message: str,
        witnesses: Witnesses | None,
    ) -> Remark:
        filename, line, column = op.location().place()
        return Remark(kind, self._pass_name, filename, line, column, message, witnesses or {})

    def report(self, rewrites: dict[str, int]) -> Report:
        """Return the remarks, in the order of the text, with the counts of rewrites."""
        misses = [m for op, found in self._misses.items() if not op.erased for m in found.values()]
        distinct = {str(remark): remark for remark in self._remarks + misses}  # Copies repeat them.
        return Report(rewrites, in_text_order(distinct.values()), in_text_order(self._warnings))


def _nothing_assumed(_scope: Op, _model: IntegerModel) -> list[Condition]:
    return []


def inner_blocks(op: Op, facts: Facts, only_with_guards: bool = True) -> list[tuple[Block, Facts]]:
    """Return the blocks of `op` with their facts. A scope of its own has none.

    Leaving out the blocks that can hold no guard saves working out their facts.
    """
    found: list[tuple[Block, Facts]] = []
    if op.regions and not is_scope(op):
        for index, region in enumerate(op.regions):
            if len(region.blocks) > 1:
                found += facts.inside(op, index).in_blocks(region)
            elif region.blocks and (not only_with_guards or _may_hold_guards(region.blocks[0])):
                found.append((region.blocks[0], facts.inside(op, index)))
    return found


def top_blocks(scope: Op, facts: Facts) -> list[tuple[Block, Facts]]:
    """Return the blocks of a function or the like with their facts, given those at its top."""
    return [each for region in scope.regions for each in facts.in_blocks(region)]


def _may_hold_guards(block: Block) -> bool:
    op = block.first
    while op is not None and not op.regions and not op.has(SELECT):
        op = op.next
    return op is not None
