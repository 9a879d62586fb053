"""Makes a sympy formula for a count exact under `lambdify`, and lets `subs` go by name.

sympy prints `floor((n + 2)/3)` as floating-point code, which is wrong at n = 7, and to it `"n"` is
not our integer symbol. So the root of the formula becomes an instance of a subclass, which equals
the plain formula and prints as it does, except as Python code.
"""

from __future__ import annotations

from functools import cache, reduce
from math import lcm, prod
from typing import Any

from polyir.affine.count.nodes import put_together, taken_apart
from polyir.support.interrupts import uninterrupted

with uninterrupted():
    import sympy

# With a larger denominator, NumPy's 64 bits would overflow long before the count does.
_MAX_NATIVE_DENOMINATOR = 24
_LONGEST_SUM = 200  # Python's compiler recurses on each term.


def as_count(formula: Any) -> Any:
    """Return a formula, which must be an integer wherever its symbols are, as a count."""
    if not isinstance(formula, sympy.Expr) or formula.is_Atom:
        return formula
    count = _retyped(formula, _count_class(formula.func))
    count._is_integral = True
    return count


def _loaded(tree: Any, is_integral: bool) -> Any:
    """Return a pickled count. Pickles name this function, and older ones name `as_count`."""
    return as_count(put_together(tree)) if is_integral else put_together(tree)


def _retyped(formula: Any, kind: type) -> Any:
    """Copy a node without its constructor, which would evaluate it again."""
    copy: Any = object.__new__(kind)
    for base in formula.func.__mro__:
        for slot in base.__dict__.get("__slots__", ()):
            if slot != "_mhash" and hasattr(formula, slot):
                setattr(copy, slot, getattr(formula, slot))
    for name, value in getattr(formula, "__dict__", {}).items():
        if name != "_is_integral":
            setattr(copy, name, value)
    copy._mhash = None
    return copy


@cache
def _count_class(base: Any) -> type:
    # sympy sorts and prints by the name of a class, so the name stays.
    members = {"func": property(lambda _: base), "__module__": base.__module__}
    made: type = type(base)(base.__name__, (_Count, base), members)
    return made


class _Count:
    """What a count adds to the class of its root."""

    func: Any
    _is_integral = False  # sympy also makes parts of a formula with the class of the whole.

    def _plain(self) -> Any:
        return _retyped(self, self.func)

    def _like(self, formula: Any) -> Any:
        return as_count(formula) if self._is_integral else formula

    def __eq__(self, other: object) -> bool:
        return bool(self._plain() == (other._plain() if isinstance(other, _Count) else other))

    def __hash__(self) -> int:
        return hash(self._plain())

    def __reduce_ex__(self, protocol: Any) -> Any:
        return _loaded, (taken_apart(self._plain()), self._is_integral)

    def subs(self, *args: Any, **options: Any) -> Any:
        """Substitute as sympy does. Integers for all the symbols go in at once, which is quick."""
        if len(args) == 1 and isinstance(args[0], dict):
            values = {
                str(old): sympy.Integer(new)
                for old, new in args[0].items()
                if type(old) in (str, sympy.Symbol) and isinstance(new, (int, sympy.Integer))
            }
            plain = self._plain()
            rule = {symbol: values.get(str(symbol)) for symbol in plain.free_symbols}
            if len(values) == len(args[0]) and None not in rule.values():
                return plain.xreplace(rule)
        return sympy.Basic.subs(self, *args, **options)

    def _eval_subs(self, old: Any, new: Any) -> Any:
        plain = self._plain()
        if type(old) is sympy.Symbol and old not in plain.free_symbols:
            old = next((each for each in plain.free_symbols if str(each) == old.name), old)
        return self._like(plain._subs(old, new))

    def _xreplace(self, rule: Any) -> tuple[Any, bool]:
        formula, changed = self._plain()._xreplace(rule)
        return self._like(formula), changed

    def _pythoncode(self, printer: Any) -> str:
        try:
            if self._is_integral:
                return _IntegerCode(printer).whole(self._plain())
        except NotImplementedError:
            pass  # The user has substituted something that is no integer formula.
        return str(printer._print(self._plain()))

    _numpycode = _mpmathcode = _pythoncode


def _quotient(numerator: str, denominator: int) -> str:
    return numerator if denominator == 1 else f"({numerator} // {denominator})"


class _IntegerCode:
    """Writes Python or NumPy code that computes in integers alone."""

    def __init__(self, printer: Any) -> None:
        self._printer = printer
        self._is_numpy = printer.printmethod == "_numpycode"
        self._is_wide = False

    def whole(self, value: Any) -> str:
        """Return the code of a value that is an integer."""
        numerator, denominator = self.fraction(value)
        if not self._is_numpy or denominator <= _MAX_NATIVE_DENOMINATOR:
            return _quotient(numerator, denominator)
        self._is_wide = True
        exact = self._widened(_quotient(*self.fraction(value)))
        return self._call("numpy.array", f"{exact}.tolist()")

    def _widened(self, code: str) -> str:
        """Return the code of an array of Python's own integers, if those are needed."""
        return f"{self._call('numpy.asarray', code)}.astype(object)" if self._is_wide else code

    def _call(self, function: str, *arguments: str) -> str:
        return f"{self._printer._module_format(function)}({', '.join(arguments)})"

    def _common(self, values: Any) -> tuple[list[str], int]:
        """Return the numerators of some values over one denominator."""
        fractions = [self.fraction(value) for value in values]
        common = lcm(*[below for _, below in fractions])
        return [a if b == common else f"({common // b} * {a})" for a, b in fractions], common

    def fraction(self, value: Any) -> tuple[str, int]:
        """Return the code of a numerator, and a positive denominator."""
        if value.is_Symbol:
            return self._widened(self._printer._print(value)), 1
        if value.is_Rational:
            return f"({value.p})", int(value.q)
        if value.is_Mul:
            factors, denominators = zip(*map(self.fraction, value.args), strict=True)
            return f"({' * '.join(factors)})", prod(denominators)
        if value.is_Pow and value.exp.is_Integer and value.exp > 0:
            base, below = self.fraction(value.base)
            return f"({base} ** {value.exp})", below ** int(value.exp)
        if isinstance(value, sympy.floor):
            return _quotient(*self.fraction(value.args[0])), 1
        if isinstance(value, sympy.ceiling):
            return f"(-{_quotient(*self.fraction(-value.args[0]))})", 1
        if isinstance(value, sympy.Piecewise) and value.args[-1].cond is sympy.true:
            return self._cases(value.args)
        if isinstance(value, (sympy.Add, sympy.Mod)):
            operands, common = self._common(value.args)
            while len(operands) > _LONGEST_SUM:
                operands = [*operands[_LONGEST_SUM:], f"({' + '.join(operands[:_LONGEST_SUM])})"]
            return f"({(' + ' if value.is_Add else ' % ').join(operands)})", common
        if isinstance(value, (sympy.Min, sympy.Max)):
            operands, common = self._common(value.args)
            name = "min" if isinstance(value, sympy.Min) else "max"
            name = f"numpy.{name}imum" if self._is_numpy else name
            return reduce(lambda a, b: self._call(name, a, b), operands), common
        raise NotImplementedError

    def _cases(self, cases: Any) -> tuple[str, int]:
        (*values, code), common = self._common([case.expr for case in cases])
        for value, case in reversed(list(zip(values, cases, strict=False))):
            test = self._condition(case.cond)
            if self._is_numpy:
                code = self._call("numpy.where", test, self._widened(value), self._widened(code))
            else:
                code = f"({value} if {test} else {code})"
        return code, common

    def _condition(self, value: Any) -> str:
        if value.is_Relational:
            (left, right), _ = self._common(value.args)
            return f"({left} {value.rel_op} {right})"
        if isinstance(value, (sympy.And, sympy.Or)):
            sign = " & " if isinstance(value, sympy.And) else " | "
            return f"({sign.join(map(self._condition, value.args))})"
        if isinstance(value, sympy.Not):
            return f"({self._condition(value.args[0])} ^ True)"
        raise NotImplementedError
