"""Clears the way for a change of order, where only temporaries and integer sums forbid it."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from polyir.analysis.loops import parallelism
from polyir.analysis.loops.nest import Nest
from polyir.analysis.loops.parallelism import Legality
from polyir.analysis.memory.aliasing import Aliasing
from polyir.analysis.values.loop_view import Loop
from polyir.ir.core import Op, Value
from polyir.ir.nesting import enclosing
from polyir.ir.traits import ALLOCATION
from polyir.transform.editor import LoopEditor
from polyir.transform.errors import require_legal
from polyir.transform.memory.expanding import expand, expand_temporaries
from polyir.transform.perfecting import make_perfect, steady_loads
from polyir.transform.sums import allow_overflow

OrderTest = Callable[[Nest, Sequence[Loop]], Legality]


def arrays_between(ops: list[Op]) -> list[tuple[int, Value]]:
    """Return the local arrays that are made between a band's loops, each with its depth."""
    bodies = [op.entry().ops() for op in ops[:-1]]
    return [
        (k, op.results[0]) for k, body in enumerate(bodies) for op in body if op.has(ALLOCATION)
    ]


def make_legal(editor: LoopEditor, aliasing: Aliasing, ops: list[Op], test: OrderTest) -> list[Op]:
    """Change a band until it passes `test`, and return its loops. Raises TransformError otherwise.

    `iter_args` go to memory, temporaries are expanded, and integer sums may wrap on the way.

        for j {                                   ->    s = alloca 8
          s = for k iter(p = 0) { p + x(j, k) }         for j { for k {
          c[j] = s                                        if k == 0 { s[j] = 0 }
        }                                                 s[j] += x(j, k)
                                                          if k == last { c[j] = s[j] }
                                                        } }
    """
    for depth, array in arrays_between(ops):
        expand(editor, array, [ops[: depth + 1]])
    if len(ops) > 1 and any(op.results for op in ops):
        depth, nest = len(enclosing(ops[0])), editor.nest(aliasing)
        innermost = make_perfect(editor, ops[0], steady_loads(nest, nest.loop_of(ops[0])))
        chain = [*[op for op, _ in enclosing(innermost)[depth:]], innermost]
        ops = [op for op in chain if op.loop() is not None][: len(ops)]

    def judged(regroups: bool) -> Legality:
        nest = editor.nest(aliasing)
        band = [nest.loop_of(op) for op in ops]
        if not regroups:
            return test(nest, band)
        nest.regrouped = parallelism.integer_updates(nest.accesses_in(band[0]))
        legality = test(nest, band)
        for load in [each for each in nest.regrouped if legality and not each.writes]:
            allow_overflow(editor, load.op.results[0])
        return legality

    if not judged(False):
        expand_temporaries(editor, aliasing, ops)
        require_legal(judged(False) or judged(True))
    return ops
