"""The functions of a module that its user calls."""

from __future__ import annotations

from polyir.dialects.directives.loops import is_marked_top
from polyir.ir.core import Op
from polyir.ir.symbols import Symbols, callee_name, defined_functions, is_private, symbol_name
from polyir.ir.traits import CALL
from polyir.support.errors import UnknownNameError


def entries_of(root: Op, top: str | None, symbols: Symbols) -> list[Op]:
    """Return the function called `top`; or else those that are marked so, or that none calls."""
    defined = defined_functions(root)
    if top is not None:
        found = [each for each in defined if symbol_name(each) == top.lstrip("@")]
        if len(found) != 1:
            problem = "several functions are" if found else "no function with a body is"
            raise UnknownNameError(f"{problem} called '{top}'")
        return found
    public = [each for each in defined if not is_private(each)] or defined
    called = {symbols.find(callee_name(op), op) for op in root.walk() if op.has(CALL)}
    marked = [each for each in defined if is_marked_top(each)]
    return marked or [each for each in public if each not in called] or public
