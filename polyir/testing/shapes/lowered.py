"""Guards as they look after lowering: comparisons of arithmetic that may wrap or truncate."""

from __future__ import annotations

from polyir.testing.builder import ProgramText, Shape
from polyir.testing.shapes.guards import add_scf_if

_PREDICATES = ("slt", "sge", "eq", "ne", "ult", "uge", "sle", "ugt")
_BY_CONSTANT = (
    "addi", "subi", "muli", "andi", "ori", "xori", "minsi", "maxsi", "minui", "maxui",
    "divsi", "remsi", "divui", "remui", "floordivsi", "ceildivsi", "shli", "shrsi", "shrui",
)  # fmt: skip


def _number(b: ProgramText, start: str, type_: str) -> str:
    choose, value, is_wide = b.choose, start, type_ in ("index", "i32")
    if type_ != "index":
        value = b.define(f"arith.index_cast {value} : index to {type_}")
    for _ in range(choose.between(0, 3)):
        name = choose.pick(_BY_CONSTANT)
        is_positive = name.startswith("sh") or "div" in name or "rem" in name
        other = b.constant(type_, choose.between(1, 3) if is_positive else choose.signed(7))
        may_be_flagged = name in _BY_CONSTANT[:3] and is_wide
        flags = choose.pick(("", "", " overflow<nsw>")) if may_be_flagged else ""
        value = b.define(f"arith.{name} {value}, {other}{flags} : {type_}")
    if type_ != "index" and choose.chance(30):
        narrow = b.define(f"arith.trunci {value} : {type_} to i3")
        value = b.define(f"arith.{choose.pick(('extsi', 'extui'))} {narrow} : i3 to {type_}")
    return value


def _test(b: ProgramText, start: str) -> str:
    choose, type_ = b.choose, b.choose.pick(("index", "index", "i4", "i8", "i32"))
    left = _number(b, start, type_)
    right = _number(b, start, type_) if choose.chance(25) else b.constant(type_, choose.signed(8))
    test = b.define(f"arith.cmpi {choose.pick(_PREDICATES)}, {left}, {right} : {type_}")
    if choose.chance(25):
        connective = choose.pick(("andi", "ori", "xori"))
        return b.define(f"arith.{connective} {test}, {_test(b, start)} : i1")
    return test


def _guard(b: ProgramText, start: str) -> None:
    test = _test(b, start)
    if b.choose.chance(25):
        values = f"{b.value(b.element)}, {b.constant(b.element)}"
        b.define(f"arith.select {test}, {values} : {b.element}", b.element)
        b.update()
        return
    for _ in range(1 + b.choose.chance(30)):
        add_scf_if(b, test, lambda: _branch(b, start))


def _branch(b: ProgramText, start: str) -> None:
    if b.choose.chance(25) and b.scope.depth < 3:
        _guard(b, start)
    else:
        b.update()


def lowered_guard(b: ProgramText) -> None:
    """Add an `scf.if` or an `arith.select` on integer arithmetic over an index."""
    _guard(b, b.index())


def lowered_loop(b: ProgramText) -> None:
    """Add an `scf.for` that holds a lowered guard on its induction variable."""
    choose, iv = b.choose, b.fresh("%i")
    start = b.constant("index", choose.signed(3))
    end = b.index() if choose.chance(25) else b.constant("index", choose.between(1, 9))
    step = b.constant("index", choose.between(1, 3))
    with b.block(f"scf.for {iv} = {start} to {end} step {step}"):
        _guard(b, iv)


SHAPES = (
    Shape(lowered_guard, 2, ("simplify-if", "merge-if"), True),
    Shape(lowered_loop, 2, ("simplify-if", "merge-if"), True),
)
