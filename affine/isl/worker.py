"""The worker process, in which all work of isl's runs.

Requests and replies are marshalled tuples of strings and numbers: isl's objects do not
pickle, and its integer conversions fail beyond 64 bits. This file runs as a script, and
imports nothing from polyir but the module of a `job`.
"""

from __future__ import annotations

import fcntl
import importlib
import marshal
import os
import select
import signal
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any


def sample(isl: Any, text: str) -> list[int] | None:
    """Return the coordinates of one point of a set, or None if it is empty."""
    points = isl.Set(text)
    point = points.sample_point()
    if point.is_void():
        return None
    kind = isl.dim_type.set
    return [int(point.get_coordinate_val(kind, k).to_str()) for k in range(points.dim(kind))]


def _spelled(points: Any) -> str:
    """Return a set's text, in which every existential variable is a known division."""
    return str(points.compute_divs())


def project(isl: Any, text: str) -> str:
    """Return a set with its existential variables eliminated."""
    return _spelled(isl.Set(text))


def gist(isl: Any, text: str, context: str) -> str:
    """Return a simpler set that agrees with the first within `context`."""
    points = isl.Set(text).compute_divs().detect_equalities().coalesce()
    return _spelled(points.gist(isl.Set(context)).coalesce())


def lexmin(isl: Any, text: str, is_retry: bool = False) -> str | None:
    """Return the first point as a function of the parameters, or None if there is none."""
    points = isl.Set(text)
    try:
        return str(points.lexmin_pw_multi_aff().coalesce())
    except isl.Error as error:
        if "unbounded" in str(error):
            return None
        if is_retry:
            raise
    # isl trips over some strided sets in one form, and not in another.
    text = str(points.detect_equalities())
    if not isl.Set(text).is_equal(points):
        raise isl.Error("it misprinted a set")
    return lexmin(isl, text, True)


def minimum(isl: Any, text: str) -> int | None:
    """Return the minimum of the first dimension of a nonempty set, or None if it is unbounded."""
    value = isl.Set(text).dim_min_val(0)
    return int(value.to_str()) if value.is_int() else None


def read_set(isl: Any, text: str) -> Any:
    """Return a set whose parameters are `x0`, `x1` and so on. Matrices give them no names."""
    points, kind = isl.Set(text), isl.dim_type.param
    for position in range(points.dim(kind)):
        points = points.set_dim_name(kind, position, f"x{position}")
    return points


def as_map(isl: Any, points: Any, inputs: int) -> Any:
    """Return the map whose pairs are the points of a flat set."""
    return isl.Map.from_range(points).move_dims(isl.dim_type.in_, 0, isl.dim_type.out, 0, inputs)


def _union(isl: Any, members: list[Any]) -> Any:
    union = isl.UnionMap.empty(isl.Space.params_alloc(isl.DEFAULT_CONTEXT, 0))
    for text, ((source, inputs), (target, _)) in members:
        pairs = as_map(isl, read_set(isl, text), inputs).set_tuple_name(isl.dim_type.in_, source)
        union = union.add_map(pairs.set_tuple_name(isl.dim_type.out, target))
    return union


def closure(isl: Any, members: list[Any]) -> tuple[str, bool]:
    """Return a transitive union of maps that holds the given one, and whether it is the least."""
    steps = _union(isl, members).coalesce()
    paths, is_exact = steps.transitive_closure()
    if not steps.is_subset(paths) or not paths.apply_range(steps).is_subset(paths):
        raise isl.Error("its closure lacks some paths")
    return str(paths.compute_divs().coalesce()), bool(is_exact)


def loops(isl: Any, members: list[Any]) -> Any:
    """Return the loops that run a schedule's points in order, or None if they are endless."""
    schedule = _union(isl, members)
    domains = schedule.domain().get_set_list()
    if not all(domains.get_at(k).is_bounded() for k in range(len(domains))):
        return None
    build = isl.AstBuild.from_context(isl.Set.universe(schedule.get_space()))
    return _statement(isl, build.node_from_schedule_map(schedule))


def _statement(isl: Any, node: Any) -> tuple[Any, ...]:
    kind, kinds = node.get_type(), isl.ast_node_type
    if kind == kinds.block:
        children = node.block_get_children()
        return ("block", *[_statement(isl, children.get_at(k)) for k in range(len(children))])
    if kind == kinds.if_:
        other = _statement(isl, node.if_get_else_node()) if node.if_has_else_node() else None
        return (
            "if",
            _value(isl, node.if_get_cond()),
            _statement(isl, node.if_get_then_node()),
            other,
        )
    if kind == kinds.for_:
        parts = (
            node.for_get_iterator(),
            node.for_get_init(),
            node.for_get_cond(),
            node.for_get_inc(),
        )
        word = "let" if node.for_is_degenerate() else "for"
        return (word, *[_value(isl, part) for part in parts], _statement(isl, node.for_get_body()))
    call: tuple[Any, ...] = _value(isl, node.user_get_expr())
    return call


def _value(isl: Any, expr: Any) -> Any:
    """Return an integer, a name, or a tuple of an operator and its operands."""
    if expr.get_type() == isl.ast_expr_type.int:
        return int(expr.get_val().to_str())
    if expr.get_type() == isl.ast_expr_type.id:
        return expr.get_id().get_name()
    operands = [_value(isl, expr.get_op_arg(k)) for k in range(expr.get_op_n_arg())]
    return (expr.get_op_type().name.rstrip("_"), *operands)


def job(_isl: Any, name: str, *arguments: Any) -> Any:
    """Return the answer of `module:function`, which is polyir's and keeps isl's objects."""
    module, _, function = name.partition(":")
    return getattr(importlib.import_module(module), function)(*arguments)


OPERATIONS: dict[str, Callable[..., Any]] = {
    operation.__name__: operation
    for operation in (sample, project, gist, lexmin, minimum, closure, loops, job)
}


def _end_with_parent(lifeline: int) -> None:
    """Have Linux kill us when the lifeline closes: isl holds the GIL, so we cannot look."""
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    watcher = select.poll()
    watcher.register(lifeline, select.POLLIN)
    if watcher.poll(0):  # The lifeline closed while we were starting.
        sys.exit()


def _islpy() -> Any:
    """Import islpy without its version number, as looking that up takes most of the time."""
    if "islpy" not in sys.modules:
        blank = sys.modules["islpy.version"] = ModuleType("islpy.version")
        vars(blank).update(VERSION=(), VERSION_TEXT="")
        try:
            return importlib.import_module("islpy")
        except ImportError:  # Another release may want more of that module.
            del sys.modules["islpy.version"]
    return importlib.import_module("islpy")


def serve(lifeline: int) -> None:
    """Answer requests on standard input until it closes, or until the parent ends."""
    _end_with_parent(lifeline)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGIO, signal.SIGALRM])
    sys.set_int_max_str_digits(0)
    # islpy prints warnings on standard output, so the replies get a descriptor of their own.
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    while header := requests.read(8):
        search_path, operation, arguments, seconds = marshal.loads(
            requests.read(int.from_bytes(header))
        )
        # Ends a stuck call on systems where the lifeline cannot.
        signal.setitimer(signal.ITIMER_REAL, seconds + 1)
        try:
            sys.path[:] = search_path
            reply = marshal.dumps((True, OPERATIONS[operation](_islpy(), *arguments)))
        except Exception as error:  # Whatever went wrong, the parent reports it as unknown.
            reply = marshal.dumps((False, f"{type(error).__name__}: {error}"))
        signal.setitimer(signal.ITIMER_REAL, 0)
        replies.write(len(reply).to_bytes(8) + reply)
        replies.flush()


if __name__ == "__main__":
    serve(int(sys.argv[1]))
