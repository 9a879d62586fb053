"""Guards as they look after lowering: comparisons of arithmetic that may wrap or truncate."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from polyir.testing.builder import ProgramText, Shape, is_sequential
from polyir.testing.shapes.guards import add_scf_if

PREDICATES = ("slt", "sge", "eq", "ne", "ult", "uge", "sle", "ugt")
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
    test = b.define(f"arith.cmpi {choose.pick(PREDICATES)}, {left}, {right} : {type_}")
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


def _c_number(b: ProgramText, known: list[str], type_: str) -> str:
    """Add a sum, a product or an extremum as a C compiler would, with `nsw` more often than not."""
    choose, value = b.choose, b.choose.recent(known)
    for _ in range(choose.between(0, 2)):
        name = choose.pick(("addi", "addi", "subi", "subi", "muli", "minsi", "maxsi", "divsi", "?"))
        is_factor = name in ("muli", "divsi")
        other = b.constant(type_, choose.between(2, 5) if is_factor else choose.signed(4))
        other = choose.pick(known) if name != "divsi" and choose.chance(40) else other
        if name == "?":
            test = b.define(f"arith.cmpi {choose.pick(PREDICATES)}, {value}, {other} : {type_}")
            value = _choice(b, test, partial(str, value), other, type_)
            continue
        flags = " overflow<nsw>" if name in _BY_CONSTANT[:3] and choose.chance(70) else ""
        left, right = (other, value) if name == "subi" and choose.chance(50) else (value, other)
        value = b.define(f"arith.{name} {left}, {right}{flags} : {type_}")
    return value


def _choice(b: ProgramText, test: str, first: Callable[[], str], second: str, type_: str) -> str:
    if b.choose.chance(50):
        return b.define(f"arith.select {test}, {first()}, {second} : {type_}")
    result = b.fresh()
    with b.block(f"{result} = scf.if {test} -> {type_}"):
        b.emit(f"scf.yield {first()} : {type_}")
    b.lines[-1] += f" else {{ scf.yield {second} : {type_} }}"
    return result


def _c_test(b: ProgramText, known: list[str], type_: str, may_join: bool = True) -> str:
    left, right = _c_number(b, known, type_), _c_number(b, known, type_)
    test = b.define(f"arith.cmpi {b.choose.pick(PREDICATES)}, {left}, {right} : {type_}")
    way = b.choose.below(5) if may_join else 4
    if way < 2:
        other = _c_test(b, known, type_, False)
        return b.define(f"arith.{('andi', 'ori')[way]} {test}, {other} : i1")
    if way == 2:
        rest = b.constant("i1", b.choose.below(2))
        return _choice(b, test, lambda: _c_test(b, known, type_, False), rest, "i1")
    return test


def _c_update(b: ProgramText, known: list[str], type_: str) -> None:
    array, indices = b.array(), []
    for size in array.shape:
        low, high = b.constant(type_, 0), b.constant(type_, size - 1)
        index = _c_number(b, known, type_)
        if b.choose.chance(70):
            index = b.define(f"arith.remui {index}, {b.constant(type_, size)} : {type_}")
        else:
            index = b.define(f"arith.maxsi {index}, {low} : {type_}")
            index = b.define(f"arith.minsi {index}, {high} : {type_}")
        indices.append(b.define(f"arith.index_cast {index} : {type_} to index"))
    cell = f"{array.name}[{', '.join(indices)}] : {array.type}"
    b.emit(f"memref.store {b.mix(b.define(f'memref.load {cell}'), array.element)}, {cell}")


def _c_loop(b: ProgramText, known: list[str], type_: str) -> None:
    choose, iv = b.choose, b.fresh("%i")
    start = _c_number(b, known, type_) if choose.chance(40) else b.constant(type_, 0)
    start = b.define(f"arith.maxsi {start}, {b.constant(type_, -2)} : {type_}")
    end = b.define(f"arith.minsi {_c_number(b, known, type_)}, {b.constant(type_, 6)} : {type_}")
    step = b.constant(type_, choose.pick((1, 1, 2)))
    with b.block(f"scf.for {iv} = {start} to {end} step {step} : {type_}") as scope:
        scope.trips *= 8
        known = [*known, iv]
        if scope.depth < 3 and choose.chance(30):
            _c_loop(b, known, type_)
        if choose.chance(60):
            add_scf_if(b, _c_test(b, known, type_), lambda: _c_update(b, known, type_))
        _c_update(b, known, type_)


def c_loop(b: ProgramText) -> None:
    """Add a loop as a C front end would lower it: integer counters, bounds and subscripts."""
    type_ = b.choose.pick(("i32", "i32", "i8", "i64"))
    known = [b.define(f"arith.index_cast {b.index()} : index to {type_}") for _ in range(2)]
    _c_loop(b, known, type_)


def _comparison(b: ProgramText, iv: str, type_: str, symbol: str) -> str:
    """Compare an induction variable, or else a symbol, with something that the loop keeps."""
    choose, left, right = b.choose, iv if b.choose.chance(80) else symbol, b.index()
    if type_ != "index":
        right = b.define(f"arith.index_cast {right} : index to {type_}")
        left = right if left == symbol else left
    if choose.chance(40) or left == right:
        right = b.constant(type_, choose.between(0, 5))
    elif choose.chance(40):
        name, flags = choose.pick(("addi", "subi", "muli")), choose.pick(("", "", " overflow<nsw>"))
        other = choose.pick((right, b.constant(type_, choose.between(1, 2))))
        right = b.define(f"arith.{name} {right}, {other}{flags} : {type_}")
    if choose.chance(35):
        name = choose.pick(("addi", "subi", "muli", "remsi", "remsi", "remui", "divsi"))
        left = b.define(f"arith.{name} {left}, {b.constant(type_, choose.between(2, 3))} : {type_}")
        right = b.constant(type_, choose.below(2)) if "rem" in name else right
    return b.define(f"arith.cmpi {choose.pick(PREDICATES)}, {left}, {right} : {type_}")


def compared_in_loop(b: ProgramText) -> None:
    """Add a loop of either dialect, whose guard compares its induction variable or an invariant."""
    choose, iv, total, result = b.choose, b.fresh("%i"), b.fresh(), b.fresh()
    symbol, is_affine = choose.pick(b.scope.symbols), choose.chance(50)
    type_ = "index" if is_affine else choose.pick(("index", "index", "i32", "i8"))
    bounds = [choose.pick((0, 0, 0, 1, -2)), choose.pick((4, 7, 8)), choose.pick((1, 1, 1, 2, 3))]
    words = [str(each) if is_affine else b.constant(type_, each) for each in bounds]
    if choose.chance(35):
        cast = f"arith.index_cast {symbol} : index to {type_}"
        words[choose.pick((0, 1, 1))] = symbol if type_ == "index" else b.define(cast)
    dialect, carries = "affine" if is_affine else "scf", choose.chance(25)
    header = f"{dialect}.for {iv} = {words[0]} to {words[1]} step {words[2]}"
    if carries:
        header = f"{result} = {header} iter_args({total} = {b.value(b.element)}) -> ({b.element})"
    with b.block(header + ("" if type_ == "index" else f" : {type_}")) as scope:
        scope.trips *= 8
        test = _comparison(b, iv, type_, symbol)
        scope.dims += [iv] if is_affine else []
        if choose.chance(20):
            other = _comparison(b, iv, type_, symbol)
            test = b.define(f"arith.{choose.pick(('andi', 'ori'))} {test}, {other} : i1")
        if carries:
            b.offer(total, b.element)
        b.statements(0, int(choose.chance(40)))
        if choose.chance(25):
            values = f"{b.value(b.element)}, {b.constant(b.element)}"
            b.define(f"arith.select {test}, {values} : {b.element}", b.element)
            b.update()
        else:
            add_scf_if(b, test, lambda: b.body(1))
        if carries:
            b.emit(f"{dialect}.yield {b.value(b.element)} : {b.element}")
    if carries:
        b.offer(result, b.element)


LOOP_SHAPES = (
    Shape(compared_in_loop, 4, ("split-loops",), True, lambda s: s.trips <= 12 and bool(s.symbols)),
)
SHAPES = (
    Shape(c_loop, 2, ("raise-affine",), True, is_sequential),
    Shape(lowered_guard, 2, ("simplify-if", "merge-if"), True),
    Shape(lowered_loop, 2, ("simplify-if", "merge-if"), True),
)
