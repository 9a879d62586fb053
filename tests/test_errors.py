"""Every deliberate error is a PolyirError, and still the built-in type that callers catch."""

import ast
import builtins

import pytest
import sympy

import polyir
from polyir import hls, testing
from polyir.affine import AffineMap, Expression, IntegerSet, Relation, dims
from support.running import ROOT, source_files

TEXT = """func.func @f() -> i32 {
  %c = arith.constant 1 : i32
  return %c : i32
}
"""
i, j = dims("i j")
LINE = IntegerSet([i], i >= 0)
SHIFT = AffineMap([i], [i + 1])


def module():
    return polyir.parse(TEXT)


def constant():
    return next(iter(module().walk("arith.constant")))


def add_before_constant(text):
    return polyir.Builder(constant()).add(text)


def clear(a: hls.int32[4]):
    for k in range(4):
        a[k] = 0


BAD_CALLS = {
    TypeError: {
        "a float as an expression": lambda: i + 1.5,
        "true division": lambda: i / 2,
        "the truth of an expression": lambda: bool(i),
        "a chained comparison": lambda: 0 <= i < 4,
        "a bool as a constraint": lambda: IntegerSet([i], i == 1),
        "a number as a set": lambda: LINE & 3,
        "bytes as a set": lambda: IntegerSet.parse(b"i > 0"),
        "a float in a row": lambda: IntegerSet.from_rows([[1.5, 0]]),
        "text from sympy": lambda: IntegerSet.from_sympy("i > 0"),
        "text from islpy": lambda: IntegerSet.from_islpy("{ [i] }"),
        "a map after a set": lambda: SHIFT.compose(LINE),
        "a relation after a map": lambda: SHIFT.to_relation().compose(SHIFT),
        "parsing a path": lambda: polyir.parse(ROOT),
        "optimising text": lambda: polyir.optimize(TEXT),
        "the fingerprint of a number": lambda: polyir.fingerprint(3),
        "building in a number": lambda: polyir.Builder(3),
        "a float as a width": lambda: hls.Int(1.5),
        "a number as a kernel": lambda: hls.kernel(3),
        "scheduling a number": lambda: hls.Schedule(3),
        "emitting a number": lambda: hls.emit(3),
        "a kernel without its argument": lambda: hls.kernel(clear)(),
    },
    ValueError: {
        "a malformed set": lambda: IntegerSet.parse("i >"),
        "a malformed map": lambda: AffineMap.parse("(i) -> (j)"),
        "a set as a relation": lambda: Relation.parse("{ [i] }"),
        "a repeated name": lambda: dims("i i"),
        "an undeclared name in a set": lambda: IntegerSet([i], j >= 0),
        "an undeclared name in a map": lambda: AffineMap([i], [j]),
        "a product in a set": lambda: i * j >= 0,
        "a variable without a value": lambda: i.evaluate(j=1),
        "a map without its argument": lambda: SHIFT(),
        "fixing an unknown name": lambda: LINE.fix(k=1),
        "ragged rows": lambda: IntegerSet.from_rows([[1, 0], [1]]),
        "a sympy fraction": lambda: Expression.from_sympy(sympy.Symbol("i") / 2),
        "an unknown notation": lambda: LINE.to_text("latex"),
        "an unknown solver": lambda: LINE.is_empty(solver="z3"),
        "no time for a set": lambda: LINE.is_empty(timeout=0),
        "an infinite count": lambda: LINE.count(),
        "malformed MLIR": lambda: polyir.parse("func.func @f( {"),
        "an unknown pass": lambda: polyir.optimize(module(), "nothing"),
        "no time for a pass": lambda: polyir.optimize(module(), timeout=0),
        "negative growth": lambda: polyir.optimize(module(), max_growth=-1),
        "an unknown symbol": lambda: module().lookup("g"),
        "an unknown top function": lambda: polyir.check(TEXT, TEXT, top="g"),
        "bundling no stores": lambda: polyir.bundle_graph([]),
        "erasing an op that is used": lambda: constant().erase(),
        "a placeholder without a value": lambda: add_before_constant("arith.addi $0, $0 : i32"),
        "a width of zero": lambda: hls.Int(0),
        "an empty array": lambda: hls.int32[0],
        "emitting an unknown function": lambda: hls.emit(TEXT, top="g"),
        "fuzzing no programs": lambda: testing.fuzz(programs=0),
        "fuzzing an unknown pass": lambda: testing.fuzz("nothing"),
        "a strategy over a keyword": lambda: testing.sets("and"),
    },
    ZeroDivisionError: {
        "dividing by zero": lambda: i // 0,
        "evaluating at a zero divisor": lambda: (i % j).evaluate(i=1, j=0),
        "calling a map at a zero divisor": lambda: AffineMap([i, j], [i // j])(1, 0),
    },
    AssertionError: {
        "different programs": lambda: testing.assert_equivalent(TEXT, TEXT.replace(" 1 ", " 2 ")),
    },
}
CASES = [
    pytest.param(call, builtin, id=name)
    for builtin, calls in BAD_CALLS.items()
    for name, call in calls.items()
]


@pytest.mark.parametrize(("call", "builtin"), CASES)
def test_a_bad_call_raises_a_polyir_error_of_its_builtin_type(call, builtin):
    with pytest.raises(builtin) as caught:
        call()
    assert isinstance(caught.value, polyir.PolyirError)


def raised_builtins(path):
    """Yield the line and the name of each `raise Name` or `raise Name(...)` of a built-in."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Raise):
            raised = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
            if isinstance(raised, ast.Name) and hasattr(builtins, raised.id):
                yield node.lineno, raised.id


def test_the_source_raises_no_builtin_error():
    # Abstract methods and `__getattr__` raise these because Python's protocols ask for them.
    allowed = ("NotImplementedError", "AttributeError")
    found = [
        f"{path.relative_to(ROOT)}:{line}: {name}"
        for path in source_files()
        for line, name in raised_builtins(path)
        if name not in allowed
    ]
    assert found == []
