"""`dedup-functions`: keeps one function of each class of equivalent ones.

A function goes only if it is private and nothing but calls refers to it. One whose address is
taken stays, as addresses can be compared.
"""

from __future__ import annotations

from collections import Counter

from polyir.compare.structure.adapter import only_calls
from polyir.compare.structure.classes import Classes
from polyir.ir.attributes import symbol_attribute
from polyir.ir.core import Block, Op, line_of
from polyir.ir.symbols import defined_functions, is_private, mentioned_symbols, symbol_name
from polyir.simplify.context import PassContext
from polyir.support.errors import UnknownNameError


def dedup_functions(root: Op, context: PassContext) -> None:
    """Point the users of each function at its first equivalent, and erase it if it may go."""
    functions, top = defined_functions(root), context.options.top
    if top is not None and not any(symbol_name(function) == top for function in functions):
        raise UnknownNameError(f"no function with a body is called '{top}'")
    functions = with_possible_twins(functions)
    if not functions:
        return
    classes = Classes(False, timeout=context.options.timeout, is_quick=True)
    classes.tells_addresses_apart = True
    nodes = [classes.add(function, None, False) for function in functions]
    classes.settle()
    groups: dict[tuple[Block | None, int], list[Op]] = {}
    for index, function in enumerate(functions):
        groups.setdefault((function.parent, nodes[index].group), []).append(function)
    if len(groups) == len(functions):
        return
    users, pinned = _references(root.walk(), classes)
    for group in groups.values():
        staying = [f for f in group if symbol_name(f) in pinned or _is_public(f, top)]
        survivor, stays = (staying or group)[0], set(staying)
        for function in group:
            if function is not survivor:
                _redirect(function, survivor, users.get(function, []), function in stays, context)
    context.rewriter.spare_dead_ops()


def with_possible_twins(functions: list[Op]) -> list[Op]:
    """Return the functions whose arguments have the same shapes as another's."""
    shapes = [tuple([value.type.shape for value in f.entry().arguments]) for f in functions]
    counts = Counter(shapes)
    return [function for k, function in enumerate(functions) if counts[shapes[k]] > 1]


def _is_public(function: Op, top: str | None) -> bool:
    return not is_private(function) if top is None else symbol_name(function) == top


def _references(ops: list[Op], classes: Classes) -> tuple[dict[Op, list[Op]], set[str]]:
    """Return the ops that can be made to name another function, and the names others mention."""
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
    key = op.definition.referenced_symbol if only_calls(op) and op.definition.print else ""
    return key if key in op.attributes and op.attributes[key].resolved.startswith("@") else ""


def _redirect(
    function: Op, survivor: Op, users: list[Op], stays: bool, context: PassContext
) -> None:
    reference = symbol_attribute(symbol_name(survivor))
    for user in users:
        if not user.erased:
            context.rewriter.set_attribute(user, _naming_attribute(user), reference)
    twin = f"it is equivalent to {reference} on line {line_of(survivor)}" if context.explain else ""
    if not stays:
        context.rewriter.erase(function)
        context.rewrote(function, f"removed: {twin}")
        return
    context.rewrote(function, f"its calls were redirected: {twin}")
    why = "something other than a call refers to it"
    if _is_public(function, context.options.top):
        why = "it is public; --top names the only one that is"
    context.missed(function, f"kept, although {twin}: {why}")
