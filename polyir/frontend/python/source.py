"""Finds a function's syntax tree, its signature, and the values of the names around it."""

from __future__ import annotations

import ast
import builtins
import inspect
import linecache
from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate
from types import FunctionType
from typing import Any, get_args, get_origin

from polyir.frontend.errors import TranslationError
from polyir.frontend.promotion import named_type
from polyir.frontend.streams import StreamType
from polyir.frontend.types import ArrayType, ScalarType
from polyir.ir.source import Location, Source
from polyir.support.errors import ParseError

# Python raises these where an expression over constants is wrong.
_CONSTANT_ERRORS = (ArithmeticError, ValueError, TypeError, LookupError, AttributeError)


class FunctionSource:
    """A Python function's source. `tree` has the lines of the file, or of the notebook's cell."""

    def __init__(self, function: FunctionType) -> None:
        code = function.__code__
        linecache.checkcache(code.co_filename)
        self._lines = linecache.getlines(code.co_filename, function.__globals__)
        self._line_starts = [0, *accumulate(map(len, self._lines))]
        self._source = Source("".join(self._lines), code.co_filename)
        self._annotations = function.__annotations__
        self.names: ChainMap[str, Any] = ChainMap(
            _closure(function), *_enclosing_locals(function), function.__globals__, vars(builtins)
        )
        tree = self._definition(code.co_name, code.co_firstlineno)
        if tree is None:
            message = f"cannot read the source of '{code.co_name}': "
            message += "a kernel is a plain 'def' in a file or a notebook"
            raise ParseError(message, code.co_filename, code.co_firstlineno, 1, "")
        self.tree = tree

    def _definition(self, name: str, line: int) -> ast.FunctionDef | None:
        """Parse only the function, since the rest of a cell need not be Python."""
        with suppress(SyntaxError, IndexError):
            text = "".join(inspect.getblock(self._lines[line - 1 :]))
            is_indented = text[0] in " \t"
            module = ast.parse("if 1:\n" + text if is_indented else text)
            ast.increment_lineno(module, line - 1 - is_indented)
            outer = module.body[0]
            first = outer.body[0] if isinstance(outer, ast.If) else outer
            if isinstance(first, ast.FunctionDef) and first.name == name:
                return first
        return None

    @contextmanager
    def placing(self, node: ast.stmt | ast.expr | ast.arg) -> Iterator[Location]:
        """Give the location of `node`, and report there what cannot be translated meanwhile."""
        column = len(self._lines[node.lineno - 1].encode()[: node.col_offset].decode())
        location = Location(self._source, self._line_starts[node.lineno - 1] + column)
        try:
            yield location
        except ParseError:
            raise
        except (TranslationError, *_CONSTANT_ERRORS) as error:
            raise location.error(str(error)) from None

    def parameters(self) -> dict[str, ScalarType | ArrayType]:
        """Return the type of each parameter."""
        arguments, types = self.tree.args, {}
        if arguments.vararg or arguments.kwarg or arguments.kwonlyargs:
            raise TranslationError("a kernel has no *, ** or keyword-only parameters")
        for node in arguments.posonlyargs + arguments.args:
            with self.placing(node):
                if node.annotation is None:
                    raise TranslationError(f"'{node.arg}' needs a type, such as float32[4, 8]")
                types[node.arg] = as_type(self._annotation(node.arg, node.annotation))
        return types

    def result_types(self) -> list[ScalarType | ArrayType]:
        """Return the types that follow `->`."""
        if self.tree.returns is None:
            return []
        with self.placing(self.tree.returns):
            given = self._annotation("return", self.tree.returns)
            several = unpacked(get_args(given) if get_origin(given) is tuple else given)
            if any(isinstance(each, StreamType) for each in several):
                raise TranslationError("a kernel cannot return a stream: make it a parameter")
            return [as_type(each) for each in several]

    def _annotation(self, name: str, node: ast.expr) -> Any:
        """Evaluate an annotation as Python does, so that it may be any expression."""
        given = self._annotations.get(name, ast.unparse(node))
        for _ in range(2):  # It may be quoted as well as postponed.
            if isinstance(given, str):
                try:
                    given = eval(given, dict(self.names))
                except (NameError, SyntaxError) as error:
                    raise TranslationError(str(error)) from None
        return given


def as_type(annotation: Any) -> ScalarType | ArrayType:
    """Return the type that the value of an annotation stands for."""
    type_ = annotation if isinstance(annotation, ArrayType) else named_type(annotation)
    if type_ is None:
        raise TranslationError(f"expected a type such as float32[4, 8], not {annotation!r:.60}")
    return type_


def unpacked(results: Any) -> tuple[Any, ...]:
    """Return a function's results, which are None, a tuple or one item, as a tuple."""
    return () if results is None else results if isinstance(results, tuple) else (results,)


def _closure(function: FunctionType) -> dict[str, Any]:
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The variable is not assigned yet.
            found[name] = cell.cell_contents
    return found


def _enclosing_locals(function: FunctionType) -> list[dict[str, Any]]:
    """Return the locals of the defining frames, which a postponed annotation may name."""
    found, code, frame = [], function.__code__, inspect.currentframe()
    while frame is not None:
        if any(constant is code for constant in frame.f_code.co_consts):
            found.append(dict(frame.f_locals))
            code = frame.f_code
        frame = frame.f_back
    return found
