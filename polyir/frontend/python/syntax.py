"""Questions about a kernel's syntax tree: what it assigns, and where control leaves a block."""

from __future__ import annotations

import ast


def assigned(statements: list[ast.stmt]) -> list[str]:
    """Return the names that statements assign to."""
    return list(dict.fromkeys(_stores(statements)))


def _stores(statements: list[ast.stmt]) -> list[str]:
    nodes = [node for statement in statements for node in ast.walk(statement)]
    return [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]


def subscripts_assigned(statement: ast.stmt) -> list[str]:
    """Return the names of which a statement assigns to elements or to bits."""
    names = []
    for node in ast.walk(statement):
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            owner = node.value
            while isinstance(owner, ast.Subscript):
                owner = owner.value
            names += [owner.id] if isinstance(owner, ast.Name) else []
    return names


def is_dotted_name(node: ast.expr) -> bool:
    """Return whether an expression is like `np.zeros`, and so builds nothing."""
    return is_dotted_name(node.value) if isinstance(node, ast.Attribute) else type(node) is ast.Name


def leaves(node: ast.stmt) -> bool:
    """Return whether a statement may skip those after it."""
    if isinstance(node, ast.If):
        return any(map(leaves, node.body + node.orelse))
    if isinstance(node, ast.For | ast.While):
        return any(isinstance(each, ast.Return) for each in ast.walk(node))
    return isinstance(node, ast.Return | ast.Continue | ast.Break)


def breaks(loop: ast.For | ast.While) -> bool:
    """Return whether a loop has a `break` of its own."""

    def has_break(node: ast.stmt) -> bool:
        if isinstance(node, ast.If):
            return any(map(has_break, node.body + node.orelse))
        return isinstance(node, ast.Break)

    return any(map(has_break, loop.body))


def ends_early(loop: ast.For | ast.While) -> bool:
    """Return whether a `break` or a `return` may end a loop."""
    return breaks(loop) or leaves(loop)


def always_returned(function: ast.FunctionDef, position: int) -> str | None:
    """Return the local that every `return` gives at `position` and nowhere else, if it is set once.

    One that is set in a loop is new in each iteration, so it does not count.
    """
    names = set[str | None]()
    for node in ast.walk(function):
        if isinstance(node, ast.Return):
            parts = node.value.elts if isinstance(node.value, ast.Tuple) else [node.value]
            given = [getattr(each, "id", None) for each in parts]
            name = given[position] if position < len(given) else None
            names.add(name if given.count(name) == 1 else None)
    name = names.pop() if len(names) == 1 else None
    direct = [each for each in function.body if isinstance(each, ast.Assign | ast.AnnAssign)]
    is_set_once = _stores(function.body).count(name or "") == 1
    return name if is_set_once and name in _stores(list(direct)) else None
