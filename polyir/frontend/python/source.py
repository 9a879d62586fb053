"""Finds a function's syntax tree, and the values of the names around it."""

from __future__ import annotations

import ast
import builtins
import inspect
import linecache
from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FunctionType
from typing import Any

from polyir.frontend.values import UnsupportedError
from polyir.support.errors import ParseError, error_at


class FunctionSource:
    """`tree` has the lines and columns of the file, or of the notebook's cell."""

    def __init__(self, function: FunctionType) -> None:
        code = function.__code__
        self.filename = code.co_filename
        linecache.checkcache(self.filename)
        self._lines = linecache.getlines(self.filename, function.__globals__)
        self.annotations = function.__annotations__
        self.names: ChainMap[str, Any] = ChainMap(
            _closure(function), *_enclosing_locals(function), function.__globals__, vars(builtins)
        )
        tree = self._definition(code.co_name, code.co_firstlineno)
        if tree is None:
            message = f"cannot read the source of '{code.co_name}': "
            message += "a kernel is a plain 'def' in a file or a notebook"
            raise ParseError(message, self.filename, code.co_firstlineno, 1, "")
        self.tree = tree

    def _definition(self, name: str, line: int) -> ast.FunctionDef | None:
        """Parses only the function, since the rest of a cell need not be Python."""
        with suppress(SyntaxError, IndexError):
            text = "".join(inspect.getblock(self._lines[line - 1 :]))
            is_indented = text[0] in " \t"
            module = ast.parse("if 1:\n" * is_indented + text)
            ast.increment_lineno(module, line - 1 - is_indented)
            first = next(
                n for n in ast.walk(module) if not isinstance(n, ast.Module | ast.If | ast.Constant)
            )
            if isinstance(first, ast.FunctionDef) and first.name == name:
                return first
        return None

    @contextmanager
    def placing(self, node: ast.stmt | ast.expr | ast.arg) -> Iterator[None]:
        """Report at `node` what cannot be translated, or what fails on constants."""
        try:
            yield
        except ParseError:
            raise
        except (
            UnsupportedError,
            ArithmeticError,
            ValueError,
            TypeError,
            LookupError,
            AttributeError,
        ) as error:
            column = len(self._lines[node.lineno - 1].encode()[: node.col_offset].decode())
            offset = sum(map(len, self._lines[: node.lineno - 1])) + column
            raise error_at("".join(self._lines), offset, str(error), self.filename) from None


def _closure(function: FunctionType) -> dict[str, Any]:
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not assigned yet
            found[name] = cell.cell_contents
    return found


def _enclosing_locals(function: FunctionType) -> list[dict[str, Any]]:
    """A postponed annotation's names are in no closure, but in the frames that define it."""
    found, code, frame = [], function.__code__, inspect.currentframe()
    while frame is not None:
        if any(constant is code for constant in frame.f_code.co_consts):
            found.append(dict(frame.f_locals))
            code = frame.f_code
        frame = frame.f_back
    return found
