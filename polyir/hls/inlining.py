"""A copy of a design with its calls inlined, as Vitis may inline them, for analysis alone."""

from __future__ import annotations

from collections.abc import Sequence

from polyir.analysis.memory.aliasing import Aliasing
from polyir.codegen.unit import TranslationUnit
from polyir.ir.core import Op, Value
from polyir.ir.editing.cloning import clone
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.nesting import root_of
from polyir.ir.symbols import Symbols
from polyir.ir.traits import CALL

_MAX_OPS = 100_000  # Inlining adds at most about this many.


class InlinedDesign:
    """The copies of `entries`, with every call inlined that is not recursive.

    `origin` has the original of each op. `frames` has the functions whose bodies an op lies in,
    its entry first. `still_called` are the functions that run from a call that has stayed.
    """

    def __init__(self, unit: TranslationUnit, entries: Sequence[Op]) -> None:
        copies = clone(root_of(entries[0]), {})
        self.origin = {copy: op for op, copy in copies.items()}
        self.frames: dict[Op, tuple[Op, ...]] = {
            copies[op]: (entry,) for entry in entries for op in entry.walk()
        }
        self.entries = [copies[entry] for entry in entries]
        self.still_called: set[Op] = set()
        self._rewriter = Rewriter()
        calls, limit = [op for op in self.frames if op.has(CALL)], len(self.frames) + _MAX_OPS
        for call in calls:  # The list grows by the calls in the inlined bodies.
            callee = unit.callee(self.origin[call])
            if callee is None or callee.body() is None:
                continue
            if callee in self.frames[call] or len(callee.blocks()) > 1 or len(self.frames) > limit:
                self.still_called |= {callee, *unit.reached_from(callee)}
            else:
                calls += [op for op in self._inline(call, callee) if op.has(CALL)]
        self.aliasing = Aliasing(Symbols(root_of(self.entries[0])), unit.noalias)

    def _inline(self, call: Op, callee: Op) -> list[Op]:
        """Replace a call by a copy of the callee's body, and return the new ops."""
        body, made = callee.entry(), list[Op]()
        values: dict[Value, Value] = dict(zip(body.arguments, call.operands, strict=True))
        assert call.parent is not None
        for statement in body.statements():
            copies = clone(statement, values)
            call.parent.link(copies[statement], call)
            self.origin.update({copy: op for op, copy in copies.items()})
            made += copies.values()
        self.frames.update(dict.fromkeys(made, (*self.frames[call], callee)))
        self._rewriter.replace_op(call, [values[value] for value in body.yielded()])
        return made
