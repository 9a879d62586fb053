"""The affine nests of a function, each of which can be cut out, proved alone and put back."""

from __future__ import annotations

from itertools import combinations
from typing import Final, NamedTuple

from polyir.analysis.memory.aliasing import Aliasing, RootKind
from polyir.analysis.values.loop_view import is_affine_for
from polyir.api.module import Module
from polyir.api.proving import prover_of
from polyir.compare.proof.prover import ProofOptions
from polyir.hls.steps.drafts import StepDraft, scheduled_function
from polyir.ir.core import Block, Op
from polyir.ir.nesting import is_loop
from polyir.ir.source import Location
from polyir.ir.symbols import Symbols, is_defined_function, reached_functions, symbol_name
from polyir.ir.traits import OPAQUE_OP
from polyir.ir.types import MEMREF
from polyir.transform.calls.outlining import outline
from polyir.transform.errors import TransformError

ALONE: Final = "scheduled_region"


class AffineRegion(NamedTuple):
    """The ops of a block but its first `before` and its last `behind`: at first, one nest.

    `path` has the number of an op and of one of its blocks, for each level from the function down.
    """

    function: str
    path: tuple[tuple[int, int], ...]
    before: int
    behind: int
    location: Location

    def ops(self, module: Module) -> list[Op]:
        """Return what the region holds in a module in which nothing around it has moved."""
        block = scheduled_function(module._root, self.function).entry()
        for position, number in self.path:
            block = block.ops()[position].blocks()[number]
        ops = block.ops()
        return ops[self.before : len(ops) - self.behind]

    def cut_out(self, module: Module, noalias: bool) -> tuple[Module, bool]:
        """Return a copy of a module in which the region is the function ALONE.

        Also return whether its arrays are separate. Raises TransformError if it cannot be cut out.
        """
        copy = module._copy()[0]
        draft, ops = StepDraft(copy._root, self.function, noalias), self.ops(copy)
        if not ops:
            raise TransformError("its schedule has moved the ops around it")
        made = outline(draft.editor, draft.aliasing, ops, ALONE, in_order_of_definition=True)
        if symbol_name(made) != ALONE:
            raise TransformError(f"a function is called {ALONE} already")
        (call,) = Symbols(copy._root).callers(made) or []
        aliasing = Aliasing(Symbols(copy._root), noalias)
        roots = [aliasing.root_of(each) for each in call.operands if each.type.kind == MEMREF]
        used = [
            aliasing.root_of(v) for op in made.walk() for v in op.results if v.type.kind == MEMREF
        ]
        shared = roots + [each for each in dict.fromkeys(used) if each.kind == RootKind.GLOBAL]
        return copy, all(aliasing.are_separate(*pair) for pair in combinations(shared, 2))


def regions_of(function: Op) -> list[AffineRegion]:
    """Return the largest nests of a function that hold affine loops only, and no unknown op."""
    found: list[AffineRegion] = []

    def visit(block: Block, path: tuple[tuple[int, int], ...]) -> None:
        ops = block.ops()
        for position, op in enumerate(ops):
            if is_affine_for(op) and all(map(_is_regular, op.walk())):
                place = position, len(ops) - position - 1, op.location()
                found.append(AffineRegion(symbol_name(function), path, *place))
            elif not op.has(OPAQUE_OP):
                for number, inner in enumerate(op.blocks()):
                    visit(inner, (*path, (position, number)))

    if len(function.blocks()) == 1:
        visit(function.entry(), ())
    return found


def _is_regular(op: Op) -> bool:
    return not op.has(OPAQUE_OP) and (is_affine_for(op) or not is_loop(op))


def alone(module: Module) -> Module:
    """Return a copy of a module that has only the function ALONE and those that it calls."""
    copy = module._copy()[0]
    draft = StepDraft(copy._root, ALONE, False)
    kept = reached_functions([draft.top], Symbols(copy._root))
    for op in [
        each for each in copy._root.walk() if is_defined_function(each) and each not in kept
    ]:
        draft.editor.rewriter.erase(op)
    draft.editor.rewriter.remove_attributes(draft.top, ["sym_visibility"])
    return copy


def doubt_of(before: Module, later: Module, noalias: bool, seconds: float) -> str:
    """Return why two modules' functions ALONE are not proved equal, or nothing if they are."""
    options = ProofOptions(noalias, (), ALONE, seconds, False, 1)
    report = prover_of(alone(before), alone(later), options).report(refutes=False)
    return "" if report.verdict == "proved" else str(report).splitlines()[0]
