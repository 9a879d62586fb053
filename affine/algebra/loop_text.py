"""Writes the loops that isl makes, as C or as Python.

A value is an integer, a name, or a tuple of an operator and its operands. A statement is a tuple
that starts with `block`, `if`, `for`, `let` or `call`.
"""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterator
from typing import Any

from polyir.affine.isl.text import decimal
from polyir.affine.spaces import TupleSpace, is_made_up
from polyir.support.errors import SetError
from polyir.support.limits import fits_index
from polyir.support.names import C_KEYWORDS, NameTable

LANGUAGES = ("c", "python")
_Tuples = dict[str, tuple[TupleSpace, tuple[str, ...]]]
_ATOM, _SIGN, _PRODUCT, _SUM, _COMPARISON, _AND, _OR, _CHOICE = range(8)
# Each has its spelling in C and in Python, and how loosely it binds. isl uses C's `/` and `%`
# only where the dividend is a multiple or is not negative, or where a remainder is compared to 0.
_OPERATORS = {
    "mul": ("*", "*", _PRODUCT), "div": ("/", "//", _PRODUCT), "pdiv_q": ("/", "//", _PRODUCT),
    "fdiv_q": ("", "//", _PRODUCT), "pdiv_r": ("%", "%", _PRODUCT), "zdiv_r": ("%", "%", _PRODUCT),
    "add": ("+", "+", _SUM), "sub": ("-", "-", _SUM), "eq": ("==", "==", _COMPARISON),
    "le": ("<=", "<=", _COMPARISON), "lt": ("<", "<", _COMPARISON),
    "ge": (">=", ">=", _COMPARISON), "gt": (">", ">", _COMPARISON),
    "and": ("&&", "and", _AND), "and_then": ("&&", "and", _AND),
    "or": ("||", "or", _OR), "or_else": ("||", "or", _OR),
}  # fmt: skip
_MACROS = {
    "floord": "floord(n, d) ((n) / (d) - ((n) % (d) < 0))",
    "max": "max(a, b) ((a) > (b) ? (a) : (b))",
    "min": "min(a, b) ((a) < (b) ? (a) : (b))",
}


def write_loops(tree: Any, symbols: tuple[str, ...], tuples: _Tuples, language: str) -> str:
    """Return the text of a statement, whose symbols and calls have UnionText's names."""
    return _LoopWriter(language == "c", symbols, tuples).text(tree)


def _calls(node: Any) -> Iterator[tuple[Any, ...]]:
    if node[0] == "call":
        yield node
    children = {"block": node[1:], "if": node[2:], "call": ()}.get(node[0], node[-1:])
    for child in filter(None, children):
        yield from _calls(child)


class _LoopWriter:
    """The names and the lines of one text."""

    def __init__(self, is_c: bool, symbols: tuple[str, ...], tuples: _Tuples) -> None:
        self._is_c, self._tuples = is_c, tuples
        self._taken = NameTable([*_MACROS, *(C_KEYWORDS if is_c else [*keyword.kwlist, "range"])])
        self._lines, self._notes, self._macros = list[str](), list[str](), set[str]()
        self._names = {f"x{k}": self._spelled(name, name) for k, name in enumerate(symbols)}

    def _spelled(self, wish: str, meaning: str) -> str:
        """Return a free identifier. A comment says what it stands for, unless it is as wished."""
        name = self._taken.fresh(self._identifier(wish))
        if name != wish:
            self._notes.append(f"{'//' if self._is_c else '#'} {name} is {meaning}.")
        return name

    def _identifier(self, wish: str) -> str:
        return re.sub(r"[^A-Za-z0-9_]|^(?=\d)", "_", wish)

    def text(self, tree: Any) -> str:
        """Return the whole text."""
        used = {call[1] for call in _calls(tree)}
        for label, (side, dims) in self._tuples.items():
            if label in used:
                self._names[label] = self._spelled(side.name or "S", side.text(dims))
        self._statement(tree, "", self._taken)
        macros = [f"#ifndef {m}\n#define {_MACROS[m]}\n#endif" for m in sorted(self._macros)]
        return "".join([line + "\n" for line in self._notes + macros + self._lines])

    def _statement(self, node: Any, indent: str, scope: NameTable) -> None:
        if node[0] == "block":
            for child in node[1:]:
                self._statement(child, indent, scope)
        elif node[0] == "call":
            arguments = ", ".join([self._value(each) for each in node[2:]])
            self._lines.append(f"{indent}{self._names[node[1]]}({arguments}){';' * self._is_c}")
        elif node[0] == "if":
            self._branch(node, indent, scope)
        else:
            self._loop(node, indent, NameTable((), scope))

    def _body(self, header: str, node: Any, indent: str, scope: NameTable) -> None:
        self._lines.append(f"{indent}{header}{' {' if self._is_c else ':'}")
        self._statement(node, indent + ("  " if self._is_c else "    "), scope)
        if self._is_c:
            self._lines.append(indent + "}")

    def _branch(self, node: Any, indent: str, scope: NameTable) -> None:
        test = self._value(node[1])
        self._body(f"if ({test})" if self._is_c else f"if {test}", node[2], indent, scope)
        if node[3] is not None:
            closing = self._lines.pop().strip() + " " if self._is_c else ""
            self._body(closing + "else", node[3], indent, scope)

    def _loop(self, node: Any, indent: str, scope: NameTable) -> None:
        kind, iterator, start, test, step, body = node
        name = self._names[iterator] = scope.fresh(self._identifier(self._wish(iterator, body)))
        first = self._value(start)
        if kind == "let" and self._is_c:
            self._lines += [indent + "{", f"{indent}  long {name} = {first};"]
            self._statement(body, indent + "  ", scope)
            self._lines.append(indent + "}")
        elif kind == "let":
            self._lines.append(f"{indent}{name} = {first}")
            self._statement(body, indent, scope)
        elif self._is_c:
            advance = f"{name}++" if step == 1 else f"{name} += {self._value(step)}"
            header = f"for (long {name} = {first}; {self._value(test)}; {advance})"
            self._body(header, body, indent, scope)
        else:
            relation, subject, end = test
            assert subject == iterator
            if relation == "le":
                end = end + 1 if isinstance(end, int) else ("add", end, 1)
            parts = [start, end, step] if step != 1 else [start, end] if start != 0 else [end]
            limits = ", ".join([self._value(part) for part in parts])
            self._body(f"for {name} in range({limits})", body, indent, scope)

    def _wish(self, iterator: str, body: Any) -> str:
        """Return the name of the dimension that an iterator is in every call, or else isl's."""
        names: set[str] = set()
        for call in _calls(body):
            dims = zip(self._tuples[call[1]][1], call[2:], strict=True)
            names.add(
                next((d for d, each in dims if each == iterator and not is_made_up(d)), iterator)
            )
        return names.pop() if len(names) == 1 else iterator

    def _value(self, value: Any, loosest: int = _CHOICE) -> str:
        text, binding = self._term(value)
        return f"({text})" if binding > loosest else text

    def _term(self, value: Any) -> tuple[str, int]:
        if isinstance(value, str):
            return self._names[value], _ATOM
        if isinstance(value, int):
            if self._is_c and not fits_index(abs(value)):
                raise SetError(
                    "the loops need a number beyond 64 bits, so only Python can run them"
                )
            return decimal(value), _SIGN if value < 0 else _ATOM
        operator, *operands = value
        if operator == "minus":
            return "-" + self._value(operands[0], _ATOM), _SIGN
        if operator in ("select", "cond"):
            test, yes, no = [self._value(each, _OR) for each in operands]
            return f"{test} ? {yes} : {no}" if self._is_c else f"{yes} if {test} else {no}", _CHOICE
        if operator in ("min", "max") or (operator == "fdiv_q" and self._is_c):
            return self._call("floord" if operator == "fdiv_q" else operator, operands), _ATOM
        *spellings, binding = _OPERATORS[operator]
        assert isinstance(binding, int)
        tighter = _COMPARISON if binding >= _AND else binding - 1  # `&&` in `||` gets brackets.
        is_chain = isinstance(operands[0], tuple) and operands[0][0] == operator
        left = self._value(operands[0], binding if binding < _COMPARISON or is_chain else tighter)
        return f"{left} {spellings[not self._is_c]} {self._value(operands[1], tighter)}", binding

    def _call(self, function: str, operands: list[Any]) -> str:
        texts = [self._value(each) for each in operands]
        if self._is_c:
            self._macros.add(function)
            while len(texts) > 2:  # A macro repeats its arguments, so the calls nest evenly.
                texts = [*texts[2:], f"{function}({texts[0]}, {texts[1]})"]
        return f"{function}({', '.join(texts)})"
