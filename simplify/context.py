"""What a pass is handed: the shared analyses, and a place to say what it did."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from polyir.affine.conditions import Condition
from polyir.affine.solve.solver import Solver
from polyir.analysis.memory.aliasing import Aliasing
from polyir.analysis.memory.footprints import Footprints
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import IntegerModel
from polyir.ir.core import ISOLATED, SELECT, Block, Op
from polyir.ir.symbols import Symbols
from polyir.simplify.options import Options
from polyir.simplify.remarks import Remark, Report
from polyir.support.errors import PolyirError

Witnesses = dict[str, dict[str, int]]


class PassContext:
    """Serves one run of a pipeline. `facts` are those at the top of the current scope."""

    def __init__(self, root: Op, options: Options) -> None:
        self.options = options
        self.explain = options.explain
        self.solver = Solver(options.timeout)
        self.symbols = Symbols(root)
        self.footprints = Footprints(Aliasing(self.symbols, options.noalias))
        self.facts = Facts(IntegerModel(), self.solver, [], True)
        self.pass_name = ""
        self.rewrites: dict[str, int] = {}
        self.undecided: set[Op] = set()  # guards that have used up their time
        self.original_sizes: dict[Op, int] = {}  # in lines, if a pass may make scopes grow
        self.has_old_spellings: bool | None = None  # once a pass has looked
        self.split_steps: dict[Op, int] = {}
        self.assumed: Callable[[Op, IntegerModel], list[Condition]] = lambda scope, model: []
        if options.assume:
            from polyir.analysis.values.assumptions import Assumptions

            self.assumed = Assumptions(options.assume, root).in_terms_of
        self._remarks: list[Remark] = []
        self._warnings: list[Remark] = []
        self._misses: dict[Op, dict[str, Remark]] = {}

    def enter_scope(self, scope: Op) -> None:
        model = IntegerModel()
        self.facts = Facts(model, self.solver, self.assumed(scope, model), True)

    def count_rewrite(self) -> None:
        self.rewrites[self.pass_name] += 1

    def note_rewrite(self, op: Op, message: str, witnesses: Witnesses | None = None) -> None:
        self._remarks.append(self._remark("rewrite", op, message, witnesses))

    def note_miss(self, op: Op, message: str, witnesses: Witnesses | None = None) -> None:
        """Only a pass's last word on an op is kept, and only if the op stays."""
        remark = self._remark("missed", op, message, witnesses)
        self._misses.setdefault(op, {})[self.pass_name] = remark

    def give_up(self, guard: Op, error: PolyirError) -> None:
        self.undecided.add(guard)
        subject = "guard" if guard.definition.ranges is None else "loop"
        message = f"this {subject} stays, as the solver could not decide it: {error}"
        self._warnings.append(self._remark("warning", guard, message, None))

    def _remark(
        self,
        kind: Literal["rewrite", "missed", "warning"],
        op: Op,
        message: str,
        witnesses: Witnesses | None,
    ) -> Remark:
        line, column = op.source.place(op.start)
        filename = op.source.filename
        return Remark(kind, self.pass_name, filename, line, column, message, witnesses or {})

    def report(self) -> Report:
        misses = [m for op, found in self._misses.items() if not op.erased for m in found.values()]
        distinct = {str(remark): remark for remark in self._remarks + misses}  # copies repeat them
        remarks = sorted(distinct.values(), key=lambda remark: (remark.line, remark.column))
        return Report(self.rewrites, remarks, self._warnings)


def is_scope(op: Op) -> bool:
    """An isolated op that forwards its operands belongs to the function around it."""
    return op.has(ISOLATED) and op.definition.forwarded is None


def inner_blocks(op: Op, facts: Facts) -> list[tuple[Block, Facts]]:
    """The blocks of `op` with their facts. A scope of its own has none."""
    found: list[tuple[Block, Facts]] = []
    if not is_scope(op):
        for index, region in enumerate(op.regions):
            for block in region.blocks:
                if _may_hold_guards(block):
                    found.append((block, facts.inside(op, index)))
    return found


def _may_hold_guards(block: Block) -> bool:
    """If not, its facts need not be worked out."""
    op = block.first
    while op is not None and not op.regions and not op.has(SELECT):
        op = op.next
    return op is not None


def line_count(ops: list[Op]) -> int:
    return sum([1 + len(inner.blocks()) for op in ops for inner in op.walk()])
