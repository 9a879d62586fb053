"""The C++ expressions that the rules write, as trees with types.

It reads only what it is sure of. Any other text has no tree, and is left as it was written.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from enum import Enum
from typing import NamedTuple

BUILT_IN = r"(?:u?int(?:8|16|32|64)_t|int|bool|float|double|half)"
NUMBER_TYPE = rf"(?:{BUILT_IN}|ap_u?(?:int|fixed)<[\w, -]+>)"

_MAX_LENGTH = 300  # This bounds the recursion too.
_TOKEN = re.compile(
    rf"\s*(?:(?P<cast>\({NUMBER_TYPE}\))"
    r"|(?P<number>0x[\da-fA-F]+u?\b|\d+(?:\.\d*)?(?:[eE][-+]?\d+)?[uf]?(?![\w.]))"
    r"|(?P<name>[A-Za-z_][\w]*(?:::\w+)*(?:<(?:[\w, -]|<[\w, -]+>)+>(?=\())?)"
    r"|(?P<sign>\+\+|--|<<|>>|[<>=!]=|&&|\|\||[-+*/%&|^!~<>?:()\[\],.]))"
)
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {sign: level for level, signs in enumerate(_LEVELS, 1) for sign in signs.split()}
_PREFIX, _POSTFIX = 11, 12
RELATIONS = ("==", "!=", "<", "<=", ">", ">=")
_SHIFTS, _BITWISE, _LOGICAL = ("<<", ">>"), ("&", "|", "^"), ("&&", "||")
_INTEGERS = {f"{'u' * u}int{n}_t": (n, bool(u)) for n in (8, 16, 32, 64) for u in (0, 1)}
_RANKED = ("int32_t", "uint32_t", "int64_t", "uint64_t", "float", "double")
_CONSTANTS = {"true": "bool", "false": "bool", "INFINITY": "float", "INT64_MIN": "int64_t"}
_RETURNS_ITS_PARAMETER = re.compile(
    rf"polyir::(?:min|max|remainder|floor_div|ceil_div|floor_mod|bit_cast)<({NUMBER_TYPE})[,>].*"
)
_RETURNS_ITS_OPERAND = re.compile(
    r"polyir::(?:at_run_time|extremum|float_power)|std::(?:a?(?:sin|cos|tan)h?|atan2|exp(?:2|m1)?"
    r"|log(?:2|10|1p)?|pow|sqrt|cbrt|erfc?|ceil|floor|trunc|round|nearbyint|fabs|fma|fmod|copysign)"
)


class Syntax(Enum):
    """The kinds of C++ expression."""

    LITERAL = "1.5f"
    NAME = "x"
    ELEMENT = "a[i]"
    CALL = "f(x)"
    METHOD = "s.read()"
    CAST = "(float)x"
    PREFIX = "-x"
    INFIX = "x + y"
    CHOICE = "c ? x : y"


class Tree(NamedTuple):
    """An expression. `text` is its name, sign or type, and `type` is empty if it is unknown."""

    syntax: Syntax
    text: str
    parts: tuple[Tree, ...] = ()
    type: str = ""

    def walk(self) -> Iterator[Tree]:
        """Yield the expression and all those within it."""
        yield self
        for part in self.parts:
            yield from part.walk()

    def root(self) -> Tree:
        """Return the array of an element, or any other expression as it is."""
        return self.parts[0].root() if self.syntax is Syntax.ELEMENT else self

    def __str__(self) -> str:
        syntax, text, parts = self.syntax, self.text, self.parts
        if syntax is Syntax.ELEMENT:
            return f"{_at_least(parts[0], _POSTFIX)}[{parts[1]}]"
        if syntax is Syntax.CALL or (syntax is Syntax.CAST and text.startswith("ap_")):
            return f"{text}({', '.join(map(str, parts))})"
        if syntax is Syntax.METHOD:
            return f"{_at_least(parts[0], _POSTFIX)}.{text}({', '.join(map(str, parts[1:]))})"
        if syntax is Syntax.CAST:
            return f"({text}){_at_least(parts[0], _PREFIX)}"
        if syntax is Syntax.PREFIX:
            is_doubled = parts[0].syntax is Syntax.PREFIX  # `--x` would be a decrement.
            return text + _at_least(parts[0], _POSTFIX if is_doubled else _PREFIX)
        if syntax is Syntax.INFIX:
            return f"{_operand(text, parts[0], False)} {text} {_operand(text, parts[1], True)}"
        if syntax is Syntax.CHOICE:
            is_mixed = parts[0].syntax is Syntax.INFIX and parts[0].type != "bool"
            test = _at_least(parts[0], _PREFIX if is_mixed else 1)
            return f"{test} ? {_at_least(parts[1], 1)} : {_at_least(parts[2], 1)}"
        return text


def _precedence(tree: Tree) -> int:
    if tree.syntax is Syntax.INFIX:
        return _PRECEDENCE[tree.text]
    if tree.syntax is Syntax.CAST and not tree.text.startswith("ap_"):
        return _PREFIX
    return {Syntax.CHOICE: 0, Syntax.PREFIX: _PREFIX}.get(tree.syntax, _POSTFIX)


def _at_least(tree: Tree, precedence: int) -> str:
    return str(tree) if _precedence(tree) >= precedence else f"({tree})"


def _operand(sign: str, tree: Tree, is_right: bool) -> str:
    """Return an operand, in parentheses if C++ needs them or a compiler would ask for them."""
    inner = tree.text if tree.syntax in (Syntax.INFIX, Syntax.PREFIX) else ""
    if tree.syntax is Syntax.INFIX:
        is_unclear = (
            (sign in (*_BITWISE, *_SHIFTS) and inner != sign)
            or (sign in RELATIONS and inner in (*RELATIONS, *_SHIFTS))
            or (sign, inner) == ("||", "&&")
        )
    else:
        is_unclear = inner == "!" and sign not in _LOGICAL
    return f"({tree})" if is_unclear else _at_least(tree, _PRECEDENCE[sign] + is_right)


def type_named(text: str) -> str:
    """Return the one spelling that trees use for a type."""
    return "int32_t" if text == "int" else text


def _promoted(type_: str) -> str:
    is_narrow = type_ == "bool" or _INTEGERS.get(type_, (32,))[0] < 32
    return "int32_t" if is_narrow else type_ if type_ in _RANKED else ""


def _common(left: str, right: str) -> str:
    """Return the type in which C++ computes on two operands. Vitis's own types have none."""
    both = _promoted(left), _promoted(right)
    return max(both, key=_RANKED.index) if all(both) else ""


def _literal_type(text: str) -> str:
    if text.startswith("0x"):
        return ""
    if not text.removesuffix("u").isdigit():
        return "float" if text.endswith("f") else "double"
    if text.endswith("u"):
        return "uint32_t" if int(text[:-1]) < 1 << 32 else "uint64_t"
    return "int32_t" if int(text) < 1 << 31 else "int64_t"


def _call_type(name: str, parts: tuple[Tree, ...]) -> str:
    if found := _RETURNS_ITS_PARAMETER.fullmatch(name):
        return type_named(found[1])
    if _RETURNS_ITS_OPERAND.fullmatch(name) and parts and parts[0].type in ("float", "double"):
        is_alike = name.startswith("polyir") or all(p.type == parts[0].type for p in parts)
        return parts[0].type if is_alike else ""
    return "uint64_t" if name == "polyir::truncated" else ""


def _holds(outer: str, inner: str) -> bool:
    """Return whether the integer type `outer` has every value of `inner`."""
    (width, unsigned), (own, is_natural) = _INTEGERS[outer], _INTEGERS.get(inner, (1, True))
    return width >= own if unsigned == is_natural else is_natural and width > own


def _is_integer(tree: Tree) -> bool:
    return tree.type in _INTEGERS or tree.type == "bool"


def _is_integer_cast(tree: Tree) -> bool:
    return tree.syntax is Syntax.CAST and tree.type in _INTEGERS and _is_integer(tree.parts[0])


def _unwidened(tree: Tree) -> Tree:
    """Return an integer without the cast that changes only its type."""
    inner = tree.parts[0] if _is_integer_cast(tree) else tree
    return inner if inner.type in _INTEGERS and _holds(tree.type, inner.type) else tree


def converted_to(type_: str, tree: Tree) -> Tree:
    """Return an expression as a `type_`, without the casts that this makes needless."""
    wanted = type_named(type_)
    if wanted in _INTEGERS and _is_integer_cast(tree):
        keeps_bits = _INTEGERS[wanted][0] <= _INTEGERS[tree.type][0]
        if keeps_bits or _holds(tree.type, tree.parts[0].type):
            return converted_to(type_, tree.parts[0])
    return tree if tree.type == wanted else Tree(Syntax.CAST, type_, (tree,), wanted)


def combine(syntax: Syntax, text: str, parts: tuple[Tree, ...], known: str = "") -> Tree:
    """Return an expression with its type. Only an element's and a call's can be `known`."""
    if syntax is Syntax.CAST:
        return converted_to(text, parts[0])
    if syntax is Syntax.ELEMENT:
        parts = parts[0], _unwidened(parts[1])
    elif syntax is Syntax.CALL:
        known = known or _call_type(text, parts)
    elif syntax is Syntax.PREFIX:
        known = "bool" if text == "!" else _promoted(parts[0].type)
    elif syntax is Syntax.CHOICE:
        first, second = parts[1].type, parts[2].type
        known = first if first == second else _common(first, second)
    elif syntax is Syntax.INFIX and text in (*RELATIONS, *_LOGICAL):
        known = "bool"
    elif syntax is Syntax.INFIX:
        known = _common(parts[0].type, parts[1].type)
        known = known and _promoted(parts[0].type) if text in _SHIFTS else known
    return Tree(syntax, text, parts, known)


class _UnreadError(Exception):
    """The text is not an expression of the kinds that are read here."""


class _TreeReader:
    def __init__(self, text: str, types: Mapping[str, str]) -> None:
        self._types, self._tokens, end = types, list[tuple[str, str]](), 0
        while end < len(text):
            found = _TOKEN.match(text, end)
            if found is None or found.lastgroup is None:
                raise _UnreadError
            self._tokens.append((found.lastgroup, found[found.lastgroup]))
            end = found.end()
        self._tokens = [("end", ""), *reversed(self._tokens)]

    def _takes(self, sign: str) -> bool:
        return self._tokens[-1][1] == sign and bool(self._tokens.pop())

    def until(self, sign: str) -> Tree:
        tree = self._choice()
        if not self._takes(sign):
            raise _UnreadError
        return tree

    def _choice(self) -> Tree:
        test = self._infix(1)
        if not self._takes("?"):
            return test
        return combine(Syntax.CHOICE, "?", (test, self.until(":"), self._choice()))

    def _infix(self, least: int) -> Tree:
        tree = self._prefix()
        while _PRECEDENCE.get(self._tokens[-1][1], 0) >= least:
            sign = self._tokens.pop()[1]
            tree = combine(Syntax.INFIX, sign, (tree, self._infix(_PRECEDENCE[sign] + 1)))
        return tree

    def _prefix(self) -> Tree:
        kind, text = self._tokens.pop()
        if kind == "cast":
            return converted_to(text[1:-1], self._prefix())
        if text in ("-", "!", "~"):
            return combine(Syntax.PREFIX, text, (self._prefix(),))
        tree = self._primary(kind, text)
        while self._tokens[-1][1] in ("[", "."):
            if self._takes("["):
                element = self._types.get(tree.root().text + "[]", "")
                tree = combine(Syntax.ELEMENT, "", (tree, self.until("]")), element)
                continue
            self._tokens.pop()
            kind, name = self._tokens.pop()
            if kind != "name" or not self._takes("("):
                raise _UnreadError
            tree = Tree(Syntax.METHOD, name, (tree, *self._arguments()))
        return tree

    def _primary(self, kind: str, text: str) -> Tree:
        if kind == "number":
            return Tree(Syntax.LITERAL, text, (), _literal_type(text))
        if text == "(":
            tree = self.until(")")
            if tree.syntax is Syntax.NAME and not tree.type:  # It may be a cast to another type.
                raise _UnreadError
            return tree
        if kind != "name":
            raise _UnreadError
        if text in _CONSTANTS:
            return Tree(Syntax.LITERAL, text, (), _CONSTANTS[text])
        if not self._takes("("):
            return Tree(Syntax.NAME, text, (), self._types.get(text, ""))
        parts = self._arguments()
        is_cast = len(parts) == 1 and re.fullmatch(NUMBER_TYPE, text)
        return combine(Syntax.CAST if is_cast else Syntax.CALL, text, parts)

    def _arguments(self) -> tuple[Tree, ...]:
        parts: list[Tree] = []
        while not self._takes(")"):
            if parts and not self._takes(","):
                raise _UnreadError
            parts.append(self._choice())
        return tuple(parts)


def read_tree(text: str, types: Mapping[str, str]) -> Tree | None:
    """Return the tree for an expression. `types` has each scalar `x`, and each array as `a[]`."""
    try:
        return _TreeReader(text, types).until("") if len(text) <= _MAX_LENGTH else None
    except _UnreadError:
        return None
