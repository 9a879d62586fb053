"""What the passes promise of their output, beyond what a run can show."""

from __future__ import annotations

from polyir.dialects.directives.loops import FunctionDirectives
from polyir.ir.core import Op
from polyir.ir.symbols import defined_functions, defined_name, mentioned_symbols


def broken_promise(before: Op, after: Op) -> str | None:
    """Return the promise that the passes broke in turning one file into the other, or None."""
    if lost := sorted(_undefined_symbols(after) - _undefined_symbols(before)):
        return f"@{lost[0]} is mentioned, but no longer defined"
    if _pipelines(after) > _pipelines(before):
        return "a pipelined loop was copied, which multiplies hardware"
    return None


def _undefined_symbols(root: Op) -> set[str]:
    ops = root.walk()
    return {name for op in ops for name in mentioned_symbols(op)} - set(map(defined_name, ops))


def _pipelines(root: Op) -> int:
    total = 0
    for function in defined_functions(root):
        directives = FunctionDirectives(function)
        total += sum(directives.of(op).interval is not None for op in function.walk() if op.loop())
    return total
