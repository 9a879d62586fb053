"""Guards that an assertion, a branch, an allocation or the callers decide, or just fail to."""

from __future__ import annotations

from polyir.testing.builder import ProgramText, Shape, is_sequential
from polyir.testing.conditions import TextConstraint
from polyir.testing.shapes.guards import add_guard, add_scf_if

_PREDICATES = ("slt", "sle", "sgt", "sge", "ne", "ne", "ult")


def _comparison(b: ProgramText, value: str, limit: int) -> str:
    bound = b.constant("index", limit)
    return b.define(f"arith.cmpi {b.choose.pick(_PREDICATES)}, {value}, {bound} : index")


def _guard_near(b: ProgramText, value: str, limit: int) -> None:
    add_scf_if(b, _comparison(b, value, limit + b.choose.signed(1)), b.update)


def asserted(b: ProgramText) -> None:
    """Add an assertion, perhaps under a guard, between guards on much the same."""
    value, limit = b.index(), b.choose.signed(3)

    def add_assertion() -> None:
        b.emit(f'cf.assert {_comparison(b, value, limit)}, "drawn"')

    if b.choose.chance(40):
        _guard_near(b, value, limit)
    if b.choose.chance(25):
        add_scf_if(b, _comparison(b, b.index(), 1), add_assertion)
    else:
        add_assertion()
    _guard_near(b, value, limit)


def branches(b: ProgramText) -> None:
    """Add blocks that branch forwards at random, with a guard in each."""
    choose, start, limit = b.choose, b.index(), b.choose.signed(3)
    labels = [(b.fresh("^bb"), b.fresh("%x")) for _ in range(choose.between(2, 4))]
    with b.block("scf.execute_region"):
        for number, (label, argument) in enumerate([("", start), *labels]):
            if label:
                b.emit(f"{label}({argument}: index):")
            with b.region():
                value = choose.pick((start, argument))
                _guard_near(b, value, limit)
                if number == len(labels):
                    b.emit("scf.yield")
                    continue
                targets = [labels[number][0], choose.pick(labels[number:])[0]]
                targets = targets[::-1] if choose.chance(50) else targets
                edges = [f"{each}({choose.pick((start, argument))} : index)" for each in targets]
                b.emit(f"cf.cond_br {_comparison(b, value, limit)}, {', '.join(edges)}")


def while_loop(b: ProgramText) -> None:
    """Add an `scf.while` that counts, with guards on its counter in both regions and after it."""
    choose, limit = b.choose, b.choose.between(1, 5)
    result, before, after = b.fresh(), b.fresh("%x"), b.fresh("%x")
    start, one = b.constant("index", choose.signed(2)), b.constant("index", 1)
    b.emit(f"{result} = scf.while ({before} = {start}) : (index) -> index {{")
    with b.region():
        if choose.chance(30):
            _guard_near(b, before, limit)
        test = b.define(f"arith.cmpi slt, {before}, {b.constant('index', limit)} : index")
        passed = b.define(f"arith.addi {before}, {one} : index") if choose.chance(30) else before
        b.emit(f"scf.condition({test}) {passed} : index")
    b.emit("} do {")
    b.emit(f"^bb0({after}: index):")
    with b.region():
        _guard_near(b, after, limit)
        b.emit(f"scf.yield {b.define(f'arith.addi {after}, {one} : index')} : index")
    b.emit("}")
    if choose.chance(30):
        _guard_near(b, result, limit)


def _size(b: ProgramText) -> str:
    size = f"({b.expression()}) mod {b.choose.between(2, 4)} + {b.choose.below(3)}"
    return b.define(f"affine.apply {b.applied('map', [size])}")


def measured(b: ProgramText) -> None:
    """Add an allocation, and a guard that compares one of its sizes with one that it was given."""
    sizes, type_ = [_size(b), _size(b)], f"memref<?x3x?x{b.element}>"
    array = b.define(f"memref.alloca({', '.join(sizes)}) : {type_}")
    if b.choose.chance(30):
        source, type_ = type_, f"memref<?x?x?x{b.element}>"
        array = b.define(f"memref.cast {array} : {source} to {type_}")
    size = b.define(f"memref.dim {array}, {b.constant('index', b.choose.below(3))} : {type_}")
    predicate = b.choose.pick(("eq", *_PREDICATES))
    add_scf_if(
        b, b.define(f"arith.cmpi {predicate}, {size}, {b.choose.pick(sizes)} : index"), b.update
    )


def specialised(b: ProgramText) -> None:
    """Add a private function with guards on its arguments, which may call itself, and its calls."""
    choose, array, callee = b.choose, b.array(), b.fresh("@callee")
    signature = f"({array.type}, index, index) -> ()"
    with b.function(f"private {callee}(%p: {array.type}, %k: index, %l: index)") as scope:
        scope.arrays, scope.symbols, scope.trips = [array._replace(name="%p")], ["%k", "%l"], 8
        for _ in range(choose.between(1, 2)):
            terms = choose.pick(("%k", "-%k", "%l", "%k - %l", "%l - %k", "%k mod 2"))
            add_guard(b, (TextConstraint(terms, choose.signed(3), choose.chance(25)),), 0)
        if choose.chance(15):
            with b.block(f"affine.if {b.applied('set', ['%k >= 0', '3 - %k >= 0'])}"):
                lower = b.define(f"affine.apply {b.applied('map', ['%k - 1'])}")
                b.emit(f"func.call {callee}(%p, {lower}, %k) : {signature}")
        b.emit("return")
    for _ in range(choose.pick((1, 1, 2, 2, 6))):
        first = b.index() if choose.chance(60) else b.constant("index", choose.signed(3))
        near = f"{first} * {choose.between(1, 2)} + {choose.below(2)}"
        second = b.define(f"affine.apply {b.applied('map', [near])}")
        operands = f"{array.name}, {first}, {second}"
        if choose.chance(8):
            function = b.define(f"func.constant {callee} : {signature}")
            b.emit(f"func.call_indirect {function}({operands}) : {signature}")
        else:
            b.emit(f"func.call {callee}({operands}) : {signature}")


_PASSES = ("simplify-if", "merge-if")
SHAPES = (
    Shape(asserted, 1, _PASSES, True, is_sequential),
    Shape(branches, 1, _PASSES, True, is_sequential),
    Shape(while_loop, 1, _PASSES, True),
    Shape(measured, 1, _PASSES, True),
    Shape(specialised, 2, _PASSES, True, is_sequential),
)
