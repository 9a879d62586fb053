"""`dedup-functions`: keeps one function of each class of equivalent ones.

A function goes only if it is private and every reference to it was redirected.
"""

from __future__ import annotations

from typing import Final

from polyir.compare.structure.classes import Classes
from polyir.ir import edit
from polyir.ir.attributes import Attribute
from polyir.ir.core import CALL, FUNCTION_LIKE, Block, Op, line_of
from polyir.ir.symbols import is_private, mentioned_symbols, symbol_name
from polyir.simplify.context import PassContext
from polyir.support.errors import UnknownNameError

_REFERRING: Final = ("func.constant", "arith.constant")


def dedup_functions(root: Op, context: PassContext) -> None:
    ops, top = root.walk(), context.options.top
    functions = [op for op in ops if op.has(FUNCTION_LIKE) and op.body() is not None]
    if top is not None and not any(symbol_name(function) == top for function in functions):
        raise UnknownNameError(f"no function with a body is called '{top}'")
    classes = Classes(False)
    nodes = [classes.add(function, None, False) for function in functions]
    classes.settle()
    groups: dict[tuple[Block | None, int], list[Op]] = {}
    for index, function in enumerate(functions):
        groups.setdefault((function.parent, nodes[index].group), []).append(function)
    users, pinned = _references(ops, classes)
    doomed: list[Op] = []
    for group in groups.values():
        staying = [f for f in group if symbol_name(f) in pinned or _is_public(f, top)]
        survivor, stays = (staying or group)[0], set(staying)
        for function in group:
            if function is not survivor:
                _redirect(function, survivor, users.get(function, []), function in stays, context)
                doomed += [] if function in stays else [function]
    for function in doomed:
        edit.erase(function)


def _is_public(function: Op, top: str | None) -> bool:
    return not is_private(function) if top is None else symbol_name(function) == top


def _references(ops: list[Op], classes: Classes) -> tuple[dict[Op, list[Op]], set[str]]:
    """The ops that can be made to name another function; and the names that others mention."""
    users: dict[Op, list[Op]] = {}
    pinned: set[str] = set()
    for op in ops:
        if op.attributes or op.definition.parse is None:
            names = mentioned_symbols(op)
            key = _naming_attribute(op) if names else ""
            target = classes.resolve(names[0], op) if key and len(names) == 1 else None
            if target is None:
                pinned.update(names)
            else:
                users.setdefault(target, []).append(op)
    return users, pinned


def _naming_attribute(op: Op) -> str:
    if op.definition.print is None:
        return ""
    key = "callee" if op.has(CALL) else "value" if op.definition.name in _REFERRING else ""
    return key if key in op.attributes and op.attributes[key].resolved.startswith("@") else ""


def _redirect(
    function: Op, survivor: Op, users: list[Op], stays: bool, context: PassContext
) -> None:
    name = symbol_name(survivor)
    is_plain = name.replace(".", "_").replace("$", "_").isidentifier() and name.isascii()
    reference = Attribute(f"@{name}" if is_plain else f'@"{name}"', name)
    for user in users:
        edit.set_attribute(user, _naming_attribute(user), reference)
    if users or not stays:
        context.count_rewrite()
    if context.explain:
        twin = f"it is equivalent to {reference} on line {line_of(survivor)}"
        if not stays:
            context.note_rewrite(function, f"removed: {twin}")
            return
        if users:
            context.note_rewrite(function, f"its calls were redirected: {twin}")
        is_public = _is_public(function, context.options.top)
        why = (
            "it is public; --top names the only one that is"
            if is_public
            else "a reference to it cannot be rewritten"
        )
        context.note_miss(function, f"kept, although {twin}: {why}")
