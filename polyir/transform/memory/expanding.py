"""Expansion: a local scalar or array that each iteration uses anew gets a copy for each."""

from __future__ import annotations

import math
from contextlib import suppress

from polyir.affine.conditions import TRUE
from polyir.affine.expr import FLOORDIV, Expr, combine, constant
from polyir.analysis.memory.aliasing import Aliasing
from polyir.analysis.values.loop_view import Loop
from polyir.ir.core import Op, Value
from polyir.ir.nesting import is_nested_in, is_within
from polyir.ir.traits import ALLOCATION
from polyir.transform.editor import LoopEditor, covering_trips, mentions
from polyir.transform.errors import TransformError
from polyir.transform.memory.layouts import is_release, relaid, static_shape
from polyir.transform.memory.windows import MAX_ELEMENTS, Window


def expand(editor: LoopEditor, array: Value, bands: list[list[Op]]) -> Value:
    """Give a local array an axis for each loop of a band, and return the new array.

    All its accesses lie in `bands`, which run over the same iterations. The new array stands before
    the first, and one that a loop has freed is freed after the last.

        for i {                     ->    t = alloca 8
          t = alloca                      for i { t[i] = a[i]; b[i] = t[i] }
          t[] = a[i]; b[i] = t[]
        }
    """
    shape = static_shape(array)
    views = [[editor.view(op) for op in band] for band in bands]
    spans = [_span(loop) for loop in views[0]]
    sizes = tuple([size for _, size in spans])
    if math.prod(sizes + shape) > MAX_ELEMENTS:
        raise TransformError(f"{array.name} would need over {MAX_ELEMENTS:,} elements")

    def moved(user: Op, subscripts: list[Expr]) -> list[Expr]:
        band = next(each for each in views if is_nested_in(user, each[-1].op))
        counts = [
            combine(FLOORDIV, loop.variable.minus(start), constant(loop.step))
            for loop, (start, _) in zip(band, spans, strict=True)
        ]
        return counts + subscripts

    made = relaid(editor, array, sizes + shape, moved)
    assert made.op is not None
    made.name = made.spelling = array.name.removesuffix("_slot") + "_each"
    if any(is_within(made, band[0]) for band in bands):
        editor.rewriter.move_before(made.op, bands[0][0])
        releases = [user for user in made.users() if is_release(user)]
        for release in releases[:1]:
            editor.after(bands[-1][0]).insert(release)
        for release in releases[1:]:
            editor.rewriter.erase(release)
    return made


def _span(loop: Loop) -> tuple[Expr, int]:
    """Return a start from which a constant number of steps covers the loop, and that number."""
    if loop.inside.excludes(TRUE):
        return loop.lower[0], 1
    least = loop.inside.extent(loop.variable)[0]
    starts = loop.lower + ([] if least is None else [constant(least)])
    if (found := covering_trips(loop, starts)) is None:
        raise TransformError(
            f"a scalar needs a copy for each {loop.name}, which has no constant bound"
        )
    return found


def expand_temporaries(editor: LoopEditor, aliasing: Aliasing, band: list[Op]) -> bool:
    """Expand the local arrays whose reuse ties a band to its order. Returns whether there are any.

    Such an array is used only within one loop of the band, which writes it before it reads it.
    """
    used = {value: None for op in band[0].walk() for value in op.operands}
    is_changed = False
    for array in [each for each in used if each.op is not None and each.op.has(ALLOCATION)]:
        if is_within(array, band[0]):
            continue
        for depth in reversed(range(len(band))):
            if _is_private(editor, aliasing, array, band[depth]):
                expand(editor, array, [band[: depth + 1]])
                is_changed = True
                break
    return is_changed


def _is_private(editor: LoopEditor, aliasing: Aliasing, array: Value, op: Op) -> bool:
    if not all(is_nested_in(user, op) or is_release(user) for user in array.users()):
        return False
    with suppress(TransformError):
        static_shape(array)
        window = Window(editor, aliasing, array, op)
        is_shared = not mentions(window.corner, [window.loop])
        return is_shared and not window.reads_earlier_contents()
    return False
