"""The passes by name, and the order in which they run."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Final

from polyir.ir.core import Op
from polyir.simplify.context import PassContext, is_scope, line_count
from polyir.support.errors import UnknownNameError

Pass = Callable[[Op, PassContext], None]

# In the order of `all`. Each is the function of its name in the module of its name.
PASSES: Final = (
    "lift-arrays",
    "inline-elementals",
    "simplify-if",
    "split-loops",
    "merge-if",
    "simplify-affine",
    "slp",
    "dedup-functions",
)
DEFAULT_PASSES: Final = ("simplify-if", "merge-if")
# It takes the whole file, once. It comes last, so that no function is optimised for the callers
# and the assumptions of its twin, and so that it sees the twins which the other passes made.
_LAST: Final = "dedup-functions"


def expand(names: list[str]) -> list[str]:
    """Spell out `all`. Raises UnknownNameError for a name that is no pass."""
    expanded: list[str] = []
    for name in names:
        if name != "all" and name not in PASSES:
            raise UnknownNameError(f"unknown pass '{name}'; the passes are {', '.join(PASSES)}")
        expanded += PASSES if name == "all" else [name]
    return expanded


def load(name: str) -> Pass:
    identifier = name.replace("-", "_")
    module = identifier if name == _LAST else f"{identifier}.rewrite"
    found: Pass = getattr(import_module(f"polyir.simplify.{module}"), identifier)
    return found


def run_passes(root: Op, names: list[str], context: PassContext) -> None:
    """Run the passes on each function in turn, over and over, until none changes it."""
    context.rewrites.update(dict.fromkeys(names, 0))
    _run_on_scopes(root, [name for name in names if name != _LAST], context)
    if _LAST in names:
        context.pass_name = _LAST
        load(_LAST)(root, context)


def _run_on_scopes(root: Op, names: list[str], context: PassContext) -> None:
    passes = [load(name) for name in names]
    for scope in _scopes(root) if names else ():
        context.enter_scope(scope)
        if "split-loops" in names:
            context.original_sizes[scope] = line_count([scope])
        idle = turn = 0
        while idle < len(names) and not scope.erased:
            name = context.pass_name = names[turn % len(names)]
            before = context.rewrites[name]
            passes[turn % len(names)](scope, context)
            idle = idle + 1 if context.rewrites[name] == before else 0
            turn += 1


def _scopes(root: Op) -> list[Op]:
    return [op for op in root.walk() if is_scope(op)]
