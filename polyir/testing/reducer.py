"""Shrinks a program for as long as it stays valid and keeps failing.

Each candidate is a small edit, which may well be invalid: reading it back decides.
"""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator

from polyir.api.module import parse
from polyir.ir.core import Op, Value
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.symbols import mentioned_symbols, symbol_name
from polyir.ir.traits import ISOLATED, TERMINATOR
from polyir.support.errors import ParseError

_SCALAR = re.compile(r"index|[if]\d+")
_MAX_SECONDS = 120


def reduce(text: str, still_fails: Callable[[str], bool]) -> str:
    """Return the smallest failing program that can be found within the time limit."""
    deadline, tried, previous = time.monotonic() + _MAX_SECONDS, {text}, ""

    def is_better(candidate: str) -> bool:
        if candidate in tried or time.monotonic() > deadline:
            return False
        tried.add(candidate)
        try:
            parse(candidate)
        except ParseError:
            return False
        return still_fails(candidate)

    while text != previous:
        previous = text
        for candidates in (_deletions, _unwrappings, _bypasses):
            position, ops = 1, _ops(text)
            while position < len(ops):
                smaller = next(filter(is_better, candidates(text, ops[position], position)), None)
                if smaller is None:
                    position += 1
                else:
                    text, ops = smaller, _ops(smaller)
    return text


def _ops(text: str) -> list[Op]:
    return parse(text)._root.walk()


def _deletions(text: str, op: Op, _position: int) -> Iterator[str]:
    """Yield the program without `op`, with constants in its place, or without its else."""
    if op.has(TERMINATOR) or _is_referenced(text, op):
        return
    if not any(result.use_count for result in op.results):
        yield text[: op.lead] + text[op.end :]
    elif op.operands and all(_SCALAR.fullmatch(str(result.type)) for result in op.results):
        indent = text[text.rfind("\n", 0, op.start) + 1 : op.start]
        constants = [_constant(result) for result in op.results if result.use_count]
        yield text[: op.start] + f"\n{indent}".join(constants) + text[op.stop :]
    if len(op.regions) == 2 and op.regions[1].end and not op.results:
        yield text[: op.regions[0].end] + text[op.regions[1].end :]


def _is_referenced(text: str, op: Op) -> bool:
    """Return whether `op` is a callee or a global in use, without which nothing could run."""
    name = symbol_name(op)
    if not name:
        return False
    others = [each for each in _ops(text) if not op.start <= each.start < op.end]
    return any(name in mentioned_symbols(each) for each in others)


def _constant(value: Value) -> str:
    type_ = str(value.type)
    return f"{value.name} = arith.constant {'1.0' if type_[0] == 'f' else 1} : {type_}"


def _unwrappings(text: str, op: Op, position: int) -> Iterator[str]:
    """Yield the program with one of its bodies in place of a guard or a loop."""
    for side in range(0 if op.has(ISOLATED) else len(op.regions)):
        module = parse(text)
        op = module._root.walk()[position]
        body = op.body(side)
        if body is None or op.parent is None:
            continue
        replacements = [_replacements(argument, op) for argument in body.arguments]
        if not all(replacements) or len(body.yielded()) != len(op.results):
            continue
        for argument, values in zip(body.arguments, replacements, strict=True):
            Rewriter().replace_all_uses(argument, values[-1])
        for result, value in zip(op.results, body.yielded(), strict=True):
            Rewriter().replace_all_uses(result, value)
        for inner in body.statements():
            Rewriter().move(inner, op.parent, op)
        Rewriter().erase(op)
        yield str(module)


def _bypasses(text: str, op: Op, position: int) -> Iterator[str]:
    """Yield the program in which an op's users take an earlier value instead."""
    if len(op.results) != 1:
        return
    for choice in range(min(3, len(_replacements(op.results[0], op)))):
        module = parse(text)
        op = module._root.walk()[position]
        Rewriter().replace_all_uses(op.results[0], _replacements(op.results[0], op)[choice])
        Rewriter().erase(op)
        yield str(module)


def _replacements(value: Value, op: Op) -> list[Value]:
    """Return the values of one type that `op` can see: its operands, and then the nearest."""
    seen = list(op.operands)
    current: Op | None = op
    while current is not None and current.parent is not None and not current.has(ISOLATED):
        earlier = current.previous
        while earlier is not None:
            seen += earlier.results
            earlier = earlier.previous
        seen += current.parent.arguments
        current = current.parent_op()
    return [each for each in dict.fromkeys(seen) if each.type == value.type]
