"""Local copies of what a loop touches of an array: plain buffers, line buffers and windows.

A copy never leaves the array's bounds. A plain buffer moves exactly the elements that the program
does. A sliding one may also move the corners that a stencil leaves out, and unset elements, since
each further guarded access would cost it a port.
"""

from __future__ import annotations

from contextlib import suppress

from polyir.affine.conditions import TRUE
from polyir.analysis.memory.aliasing import Aliasing
from polyir.analysis.values.loop_view import is_affine_for
from polyir.dialects.directives.loops import Directives, given_name
from polyir.ir.core import Op, Value, describe_op
from polyir.ir.nesting import enclosing
from polyir.transform.editor import LoopEditor, mentions, require_headroom
from polyir.transform.errors import TransformError
from polyir.transform.fusing import fuse, guard_body
from polyir.transform.memory.windows import Spot, Window

_FILL, _LINES = "_fill", "_lines"


def buffer_at(editor: LoopEditor, aliasing: Aliasing, array: Value, op: Op) -> Value:
    """Let each iteration of a loop work on a local copy of its part of `array`, and return that.

    What is read before it is written is copied in, and what is written is copied out.

        for i {                        ->    for i {
          for j = 0 to 8 {                     buf = alloca 8
            a[i, j] += b[j]                    for t = 0 to 8 { buf[t] = a[i, t] }
          }                                    for j = 0 to 8 { buf[j] += b[j] }
        }                                      for t = 0 to 8 { a[i, t] = buf[t] }
                                             }
    """
    window, body = Window(editor, aliasing, array, op), op.entry()
    needed, written = window.live_in(), window.touched([t for t in window.touches if t.writes])
    spans = {axis: range(window.sizes[axis]) for axis in window.axes}
    buffer = window.allocate(editor.before(op).at(body, body.first), window.name + "_buffer")
    assert buffer.op is not None
    head = Spot(editor.after(buffer.op), window.loop.inside, window.place)
    for at in window.scan(head, spans, needed, window.name + "_in", tight=True):
        window.copy(at.builder, window.in_array(at.place), window.in_buffer(at.place))
    tail = head._replace(builder=head.builder.at(body, body.terminator()))
    for at in window.scan(tail, spans, written, window.name + "_out", tight=True):
        window.copy(at.builder, window.in_buffer(at.place), window.in_array(at.place))
    return buffer


def pipeline_copies(editor: LoopEditor, op: Op, earlier: set[Op]) -> None:
    """Pipeline the innermost loops that are new in `op`, so that Vitis makes bursts of them."""
    loops = [each for each in op.walk() if each not in earlier and is_affine_for(each)]
    around = [op, *[each for each, _ in enclosing(op)]]
    if all(editor.attributes.directives.of(each).interval is None for each in around):
        for each in [each for each in loops if not any(map(is_affine_for, each.walk()[1:]))]:
            editor.attributes.set(each, Directives(interval=1).as_attributes())


def reuse_at(editor: LoopEditor, aliasing: Aliasing, array: Value, op: Op) -> Value:
    """Keep what a loop reads of `array` in a buffer that slides along, and return that buffer.

    The loop starts early, to fill it, and reads each element once. If `array` is itself such a
    buffer, of the loop around, its filling joins this loop: a line buffer that feeds a window.

        for x = 0 to 8 {                   ->    buf = alloca 3
          b[x] = a[x] + a[x + 2]                 for x = -2 to 8 {
        }                                          for t = 0 to 2 { buf[t] = buf[t + 1] }
                                                   buf[2] = a[x + 2]
                                                   if x >= 0 { b[x] = buf[0] + buf[2] }
                                                 }
    """
    editor.attributes.require_rules(op)
    if op.results:
        raise TransformError(f"{describe_op(op)} has results")
    window = Window(editor, aliasing, array, op)
    for touch in [each for each in window.touches if each.writes]:
        raise TransformError(f"{describe_op(touch.op)} writes {array.name} within the loop")
    loop, (axis, stride) = window.loop, _movement(window)
    kept = window.sizes[axis] - stride
    early = -(-kept // stride) * loop.step
    require_headroom(loop, early)
    longer = loop.with_bounds([each.shifted(-early) for each in loop.lower], loop.upper, loop.step)
    used, feeder = window.touched(window.touches, ever=True), _filling_loop(window, op)
    fresh = {axis: range(kept, kept + stride)}
    is_static = min(array.type.shape or (), default=0) >= 0
    is_dense = stride == 1 and loop.fixed_trips() is not None
    if is_static and (feeder or (is_dense and window.is_ragged(used, fresh, longer.inside))):
        used = window.in_bounds()
    others = {k: range(window.sizes[k]) for k in _in_order_of_use(window) if k != axis}
    suffix = _LINES if others and feeder is None else "_window"
    buffer = window.allocate(editor.before(op), window.name.removesuffix(_LINES) + suffix)
    guard_body(editor, op, loop.limits()[: len(loop.lower)], 1)
    editor.set_bounds(op, longer, longer.lower, longer.upper, longer.step)
    editor.attributes.drop_claims(op)
    head = Spot(editor.before(op).at(op.entry(), op.entry().first), longer.inside, window.place)
    name = buffer.name[1:]
    for line in window.scan(head, others, TRUE, name + _FILL, tight=False):
        for at in window.scan(line, {axis: range(kept)}, TRUE, name + "_shift", tight=False):
            ahead = [each.shifted(stride * (k == axis)) for k, each in enumerate(at.place)]
            window.copy(at.builder, window.in_buffer(ahead), window.in_buffer(at.place))
        for at in window.scan(line, fresh, used, name + "_in", tight=False):
            window.copy(at.builder, window.in_array(at.place), window.in_buffer(at.place))
    if feeder is not None:
        with suppress(TransformError):  # One pair of loops is refused before anything changes.
            fuse(editor, aliasing, [feeder], [op])
    return buffer


def _movement(window: Window) -> tuple[int, int]:
    """Return the one axis along which the window slides, and how far in each iteration."""
    loop, name = window.loop, window.array.name
    moving = [axis for axis, start in enumerate(window.corner) if mentions([start], [loop])]
    if len(moving) != 1:
        raise TransformError(f"{loop.name} moves along {len(moving)} axes of {name}, and not one")
    start = window.corner[moving[0]]
    stride = start.coefficient(loop.key) * loop.step
    if stride <= 0 or start.divides_or_multiplies(loop.key):
        raise TransformError(f"{loop.name} does not move forwards through {name} in even steps")
    if stride >= window.sizes[moving[0]]:
        raise TransformError(f"no two iterations of {loop.name} read the same element of {name}")
    return moving[0], stride


def _in_order_of_use(window: Window) -> list[int]:
    """Return the window's axes, with that of the outermost loop first, so that the two can fuse."""
    touch = window.touches[0]

    def depth(axis: int) -> int:
        uses = [mentions([touch.subscripts[axis]], [loop]) for loop in touch.loops]
        return [*uses, True].index(True)

    return sorted(window.axes, key=depth)


def _filling_loop(window: Window, op: Op) -> Op | None:
    """Return the loop just before `op`, if an earlier `reuse_at` made it to fill the array."""
    previous = op.previous
    while previous is not None and not previous.regions:
        previous = previous.previous
    if previous is None or not is_affine_for(previous):
        return None
    return previous if given_name(previous).startswith(window.name + _FILL) else None
