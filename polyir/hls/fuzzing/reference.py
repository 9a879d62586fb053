"""Runs a kernel's source as plain Python on NumPy's numbers, with nothing of polyir's.

Python ignores annotations and has no fixed point, so two things are added from the manual: an
assignment converts to the annotated type, and fixed-point numbers are exact fractions.
"""

from __future__ import annotations

import ast
import math
import operator
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

_OPERATORS = {"Add": "add", "Sub": "sub", "Mult": "mul", "Div": "truediv", "FloorDiv": "floordiv"}
_OPERATORS |= {"Mod": "mod", "Pow": "pow", "LShift": "lshift", "RShift": "rshift"}
_OPERATORS |= {"BitAnd": "and_", "BitOr": "or_", "BitXor": "xor"}
_HALF = Fraction(1, 2)
_ROUNDERS: dict[str, Callable[[Fraction], int]] = {
    "AP_TRN": math.floor,
    "AP_TRN_ZERO": math.trunc,
    "AP_RND": lambda x: math.floor(x + _HALF),
    "AP_RND_MIN_INF": lambda x: math.ceil(x - _HALF),
    "AP_RND_INF": lambda x: math.floor(x + _HALF) if x > 0 else math.ceil(x - _HALF),
    "AP_RND_ZERO": lambda x: math.ceil(x - _HALF) if x > 0 else math.floor(x + _HALF),
    "AP_RND_CONV": round,
}


class _IncomparableError(ArithmeticError):
    """The documented typing rules part from NumPy on this input."""


@dataclass(frozen=True)
class PlainType:
    """A type of the family "int", "float" or "fixed". With a `size`, it is an array's."""

    family: str
    width: int
    signed: bool = True
    fraction: int = 0
    size: int = 0
    rows: int = 0
    rounding: str = "AP_TRN"
    overflow: str = "AP_WRAP"

    def __getitem__(self, size: int | tuple[int, int]) -> PlainType:
        rows, size = size if isinstance(size, tuple) else (0, size)
        return replace(self, size=size, rows=rows)

    @property
    def dtype(self) -> Any:
        """The type of the NumPy array that passes such numbers."""
        if self.family != "int":
            return np.dtype(f"f{self.width // 8}" if self.family == "float" else "f8")
        size = next(size for size in (1, 2, 4, 8) if 8 * size >= self.width)
        return np.dtype(f"{'ui'[self.signed]}{size}")

    def from_bits(self, bits: int) -> Any:
        """Return the integer or the fixed-point number that has these low bits."""
        bits %= 1 << self.width
        bits -= (self.signed and bits >> self.width - 1) << self.width
        return (
            Fraction(bits, 1 << self.fraction) if self.family == "fixed" else self.dtype.type(bits)
        )

    def __call__(self, number: Any) -> Any:
        """Convert as an assignment does. An array gets the number in each element."""
        if self.rows:
            return [self[self.size](number) for _ in range(self.rows)]
        if self.size:
            return PlainArray(self[0], number if isinstance(number, list) else [number] * self.size)
        if self.family == "float":
            return self.dtype.type(number)
        exact = Fraction(number.item() if isinstance(number, np.generic) else number)
        if self.family == "fixed":
            return self.from_bits(
                self._in_range(_ROUNDERS[self.rounding](exact * 2**self.fraction))
            )
        return self.from_bits(int(exact))

    def _in_range(self, steps: int) -> int:
        most = (1 << self.width - self.signed) - 1
        least = (self.overflow == "AP_SAT_SYM") - most - 1 if self.signed else 0
        if self.overflow == "AP_WRAP" or least <= steps <= most:
            return steps
        return 0 if self.overflow == "AP_SAT_ZERO" else most if steps > 0 else least


class _PlainStream:
    """A queue whose items convert as they are put."""

    def __init__(self, item: PlainType) -> None:
        self._item, self._items = item, deque[Any]()

    def put(self, number: Any) -> None:
        self._items.append(self._item(number))

    def get(self) -> Any:
        return self._items.popleft()


def _chosen_bits(type_: PlainType, chosen: Any) -> range:
    return range(type_.width)[
        chosen if isinstance(chosen, slice) else slice(chosen, chosen + 1 or None)
    ]


def _bits(type_: PlainType, word: Any, chosen: Any) -> Any:
    """Return `word[chosen]`, a bit at a time."""
    digits = [int(word) >> k & 1 for k in _chosen_bits(type_, chosen)]
    number = sum(digit << k for k, digit in enumerate(digits))
    return PlainType("int", len(digits), False)(number) if isinstance(chosen, slice) else number


def _with_bits(type_: PlainType, word: Any, chosen: Any, number: Any) -> int:
    """Return what `word` is after `word[chosen] = number`."""
    word, number = int(word), int(number if isinstance(chosen, slice) else bool(number))
    for k, position in enumerate(_chosen_bits(type_, chosen)):
        word += ((number >> k & 1) - (word >> position & 1)) << position
    return int(word)


class PlainArray(list[Any]):
    """An array whose elements convert as they are assigned."""

    def __init__(self, element: PlainType, numbers: list[Any]) -> None:
        super().__init__(map(element, numbers))
        self._element = element

    def __setitem__(self, position: Any, number: Any) -> None:
        super().__setitem__(position, self._element(number))


class PlainProgram:
    """The function `f` of a source. It raises ArithmeticError where NumPy is no guide.

    With `widens`, integers of fewer than 32 bits do not wrap in an operator, as in C++.
    """

    def __init__(self, source: str, widens: bool = False) -> None:
        self._widens = widens
        self.largest = 0.0  # It is the largest float that was added, which bounds rounding errors.
        names: dict[str, Any] = {"math": math, "np": np, "kernel": lambda function: function}
        for prefix, signed in (("", True), ("U", False)):
            names[f"{prefix}Int"] = lambda w, s=signed: PlainType("int", w, s)
            names[f"{prefix}Fixed"] = lambda w, f, s=signed, **k: PlainType("fixed", w, s, f, **k)
            names |= {
                f"{prefix.lower()}int{w}": PlainType("int", w, signed) for w in (8, 16, 32, 64)
            }
        names |= {f"float{width}": PlainType("float", width) for width in (32, 64)}
        tree = ast.fix_missing_locations(_Converting().visit(ast.parse(source)))
        names |= {"_apply": self._apply, "_bits": _bits, "_with_bits": _with_bits}
        names["_streams"] = lambda item, size: [_PlainStream(item) for _ in range(size)]
        exec(compile(tree, "<reference>", "exec", dont_inherit=True), names)
        self.function: Callable[..., None] = names["f"]
        self.parameters: dict[str, PlainType] = names["f"].__annotations__

    def _apply(self, name: str, left: Any, right: Any) -> Any:
        compute, pair = getattr(operator, name), (left, right)
        plain = [each.item() if isinstance(each, np.generic) else each for each in pair]
        if isinstance(left, Fraction) and name in ("lshift", "rshift"):
            return left * Fraction(2) ** (plain[1] if name == "lshift" else -plain[1])
        if any(isinstance(each, Fraction) for each in pair):
            return Fraction(compute(*map(Fraction, plain)))
        result = compute(left, right)
        if name == "truediv" or any(isinstance(each, float) for each in plain):
            if name in ("add", "sub"):
                self.largest = max([self.largest, *(abs(x) for x in plain if math.isfinite(x))])
            if any(
                math.isfinite(x) and x and not 1e-30 < abs(x) < 1e30
                for x in (*plain, float(result))
            ) or (all(x and math.isfinite(x) for x in plain) and not math.isfinite(result)):
                raise _IncomparableError("the kernel may keep a float that a float32 cannot")
            return result
        exact = compute(*plain)  # This raises at a division by zero, which is undefined.
        if isinstance(result, np.floating):
            raise _IncomparableError("NumPy has no integer type for the result")
        if isinstance(result, np.integer) and int(result) != exact:
            if result.dtype == np.int32 and name in ("add", "sub"):
                raise _IncomparableError("with an index, the kernel has 64 bits for this")
            if self._widens and result.dtype.itemsize < 4 and name != "floordiv":
                return exact
        return result


class _Converting(ast.NodeTransformer):
    """Spells out the conversions that annotations stand for, and sends operators to `_apply`."""

    def __init__(self) -> None:
        self._declared: dict[str, ast.expr] = {}

    def visit_Import(self, node: ast.stmt) -> None:
        return None

    def visit_ImportFrom(self, node: ast.stmt) -> None:
        return None

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        self._declared = {x.arg: x.annotation for x in node.args.args if x.annotation}
        scalars = [x for x, type_ in self._declared.items() if not isinstance(type_, ast.Subscript)]
        node.body[:0] = [ast.parse(f"{name} = {name}").body[0] for name in scalars]
        self._declared |= {"return": node.returns} if node.returns else {}
        return self.generic_visit(node)

    def _block(self, statements: list[ast.stmt], hidden: str = "") -> dict[str, ast.expr]:
        """Transform a block in place, and return the annotations that hold at its end."""
        outer = self._declared
        self._declared = {name: type_ for name, type_ in outer.items() if name != hidden}
        statements[:] = map(self.visit, statements)
        inner, self._declared = self._declared, outer
        return inner

    def visit_If(self, node: ast.If) -> ast.AST:
        node.test = self.visit(node.test)
        first, second = self._block(node.body), self._block(node.orelse)
        for name in first.keys() & second.keys():
            if ast.dump(first[name]) == ast.dump(second[name]):
                self._declared[name] = first[name]
        return node

    def visit_For(self, node: ast.For) -> ast.AST:
        node.iter = self.visit(node.iter)
        self._block(node.body, ast.unparse(node.target))
        return node

    def visit_While(self, node: ast.While) -> ast.AST:
        node.test = self.visit(node.test)
        self._block(node.body)
        return node

    def _word(self, node: ast.expr) -> list[ast.expr]:
        """Return the type, the word and the position if a node selects bits, or else nothing."""
        if not isinstance(node, ast.Subscript) or not isinstance(node.value, ast.Name):
            return []
        type_, chosen = self._declared.get(node.value.id), node.slice
        if type_ is None or isinstance(type_, ast.Subscript):
            return []
        if isinstance(chosen, ast.Slice):
            ends = [each or ast.Constant(None) for each in (chosen.lower, chosen.upper)]
            chosen = _call("slice", *ends)
        return [type_, node.value, chosen]

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        word = self._word(node)
        return self.generic_visit(_call("_bits", *word) if word else node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if isinstance(node.func, ast.Attribute) and node.func.attr == "view":
            node.args = [ast.Attribute(node.args[0], "dtype", ast.Load())]
        return self.generic_visit(node)

    def _converted(self, name: str, value: ast.expr) -> ast.expr:
        visited: ast.expr = self.visit(value)
        return ast.Call(self._declared[name], [visited], []) if name in self._declared else visited

    def visit_Return(self, node: ast.Return) -> ast.AST:
        return ast.Return(node.value and self._converted("return", node.value))

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        if word := self._word(node.targets[0]):
            target = ast.Name(ast.unparse(word[1]), ast.Store())
            return self.visit_Assign(ast.Assign([target], _call("_with_bits", *word, node.value)))
        value = self._converted(ast.unparse(node.targets[0]), node.value)
        return ast.Assign([self.visit(node.targets[0])], value)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        if node.value is None:
            match node.annotation:
                case ast.Subscript(value=ast.Subscript(slice=item), slice=size):
                    return ast.Assign([node.target], _call("_streams", item, size))
        assert node.value is not None
        self._declared[ast.unparse(node.target)] = node.annotation
        return self.visit_Assign(ast.Assign([node.target], node.value))

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        old = ast.parse(ast.unparse(node.target), mode="eval").body
        return self.visit_Assign(ast.Assign([node.target], ast.BinOp(old, node.op, node.value)))

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        name = ast.Constant(_OPERATORS[type(node.op).__name__])
        operands = [name, self.visit(node.left), self.visit(node.right)]
        return _call("_apply", *operands)


def _call(function: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(function, ast.Load()), list(arguments), [])
