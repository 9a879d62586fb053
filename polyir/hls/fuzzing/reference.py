"""Runs a kernel's source as plain Python on NumPy's numbers, with nothing of polyir's.

Python ignores annotations and has no fixed point, so two things are added from the manual: an
assignment converts to the annotated type, and fixed-point numbers are exact fractions.
"""

from __future__ import annotations

import ast
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

_OPERATORS = {"Add": "add", "Sub": "sub", "Mult": "mul", "Div": "truediv", "FloorDiv": "floordiv"}
_OPERATORS |= {"Mod": "mod", "Pow": "pow", "LShift": "lshift", "RShift": "rshift"}
_OPERATORS |= {"BitAnd": "and_", "BitOr": "or_", "BitXor": "xor"}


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

    def __getitem__(self, size: int) -> PlainType:
        return PlainType(self.family, self.width, self.signed, self.fraction, size)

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
        if self.size:
            return PlainArray(self[0], [number] * self.size)
        if self.family == "float":
            return self.dtype.type(number)
        exact = Fraction(number.item() if isinstance(number, np.generic) else number)
        if self.family == "fixed":
            return self.from_bits(math.floor(exact * (1 << self.fraction)))
        return self.from_bits(int(exact))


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
            names[f"{prefix}Fixed"] = lambda w, f, s=signed: PlainType("fixed", w, s, f)
            names |= {
                f"{prefix.lower()}int{w}": PlainType("int", w, signed) for w in (8, 16, 32, 64)
            }
        names |= {f"float{width}": PlainType("float", width) for width in (32, 64)}
        tree = ast.fix_missing_locations(_Converting().visit(ast.parse(source)))
        names["_apply"] = self._apply
        exec(compile(tree, "<reference>", "exec", dont_inherit=True), names)
        self.function: Callable[..., None] = names["f"]
        self.parameters: dict[str, PlainType] = names["f"].__annotations__

    def _apply(self, name: str, left: Any, right: Any) -> Any:
        compute, pair = getattr(operator, name), (left, right)
        plain = [each.item() if isinstance(each, np.generic) else each for each in pair]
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

    def _converted(self, name: str, value: ast.expr) -> ast.expr:
        visited: ast.expr = self.visit(value)
        return ast.Call(self._declared[name], [visited], []) if name in self._declared else visited

    def visit_Return(self, node: ast.Return) -> ast.AST:
        return ast.Return(node.value and self._converted("return", node.value))

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        value = self._converted(ast.unparse(node.targets[0]), node.value)
        return ast.Assign([self.visit(node.targets[0])], value)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        assert node.value is not None
        self._declared[ast.unparse(node.target)] = node.annotation
        return self.visit_Assign(ast.Assign([node.target], node.value))

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        old = ast.parse(ast.unparse(node.target), mode="eval").body
        return self.visit_Assign(ast.Assign([node.target], ast.BinOp(old, node.op, node.value)))

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        name = ast.Constant(_OPERATORS[type(node.op).__name__])
        operands = [name, self.visit(node.left), self.visit(node.right)]
        return ast.Call(ast.Name("_apply", ast.Load()), operands, [])
