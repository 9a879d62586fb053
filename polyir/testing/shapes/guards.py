"""Guards: new ones, ones at the edge of what is known, and runs of related ones."""

from __future__ import annotations

from collections.abc import Callable

from polyir.testing.builder import ProgramText, Shape
from polyir.testing.conditions import TextCondition, TextConstraint, near_miss, related


def _new_condition(b: ProgramText) -> TextCondition:
    count = 1 + b.choose.chance(20)
    return tuple(
        TextConstraint(b.terms(), b.choose.signed(3), b.choose.chance(15)) for _ in range(count)
    )


def add_guard(b: ProgramText, condition: TextCondition, most: int = 2) -> None:
    """Add an `affine.if`, perhaps with results or an else, and up to `most` nested statements."""
    choose = b.choose
    results = [b.fresh() for _ in range(choose.pick((0, 0, 0, 0, 0, 1, 1, 2)))]
    types = ", ".join([b.element] * len(results))
    header = f"affine.if {b.applied('set', condition)}"
    b.emit(f"{', '.join(results)} = {header} -> ({types}) {{" if results else header + " {")
    b.scope.conditions.append(condition)
    for is_else in (False, True) if results or choose.chance(35) else (False,):
        if is_else:
            b.emit("} else {")
        with b.region() as scope:
            if not is_else:
                scope.facts += condition
            elif len(condition) == 1 and not condition[0].is_equality:
                scope.facts.append(condition[0].opposite())
            if not choose.chance(30 if results else 4):
                b.body(most)
            if results:
                values = [b.value(b.element) for _ in results]
                b.emit(f"affine.yield {', '.join(values)} : {types}")
    b.emit("}")
    for result in results:
        b.offer(result, b.element)


def guard(b: ProgramText) -> None:
    """Add a guard on a new condition, or on one related to an earlier guard's."""
    earlier = b.scope.conditions
    again = earlier and b.choose.chance(50)
    add_guard(b, related(b.choose.recent(earlier), b.choose) if again else _new_condition(b))


def guard_at_an_edge(b: ProgramText) -> None:
    """Add a guard that its surroundings decide, or miss deciding by one."""
    edge: TextCondition = (b.choose.pick(b.scope.facts),)
    edge = near_miss(edge, b.choose) if b.choose.chance(40) else related(edge, b.choose)
    add_guard(b, edge + (_new_condition(b) if b.choose.chance(20) else ()), 1)


def related_guards(b: ProgramText) -> None:
    """Add guards on related conditions, between statements that may stop them from merging."""
    condition = _new_condition(b)
    add_guard(b, condition, 1)
    for _ in range(1 + b.choose.chance(20)):
        b.statements(int(b.choose.chance(70)), 1 + b.choose.chance(25))
        add_guard(b, related(condition, b.choose), 0)


def symbol_from_a_guard(b: ProgramText) -> None:
    """Add a guard whose result is a valid symbol, though what it yields may not be."""
    condition, result = _new_condition(b), b.fresh("%s")
    b.emit(f"{result} = affine.if {b.applied('set', condition)} -> index {{")
    for closing in ("} else {", "}"):
        with b.region():
            if b.element[0] == "i" and b.choose.chance(50):
                loaded = b.define(f"affine.load {b.cell(b.array())}")
                wide = b.define(f"arith.index_cast {loaded} : {b.element} to index")
                value = b.define(f"arith.andi {wide}, {b.constant('index', 3)} : index")
            else:
                value = b.constant("index")
            b.emit(f"affine.yield {value} : index")
        b.emit(closing)
    b.scope.symbols.append(result)
    add_guard(b, related(condition, b.choose))


def structured_guard(b: ProgramText) -> None:
    """Add an `scf.if` on a comparison of an index with a constant."""
    predicate = b.choose.pick(("slt", "sge", "eq", "ne", "ult"))
    test = b.define(f"arith.cmpi {predicate}, {b.index()}, {b.constant('index')} : index", "i1")
    add_scf_if(b, test, lambda: b.body(1))


def add_scf_if(b: ProgramText, test: str, fill: Callable[[], None]) -> None:
    """Add an `scf.if`, sometimes with an else region. `fill` writes the body of each region."""
    b.emit(f"scf.if {test} {{")
    for closing in ("} else {", "}") if b.choose.chance(30) else ("}",):
        with b.region():
            fill()
        b.emit(closing)


SHAPES = (
    Shape(guard, 4, ("simplify-if", "merge-if"), True),
    Shape(guard_at_an_edge, 10, ("simplify-if",), True, lambda scope: bool(scope.facts)),
    Shape(related_guards, 10, ("merge-if",), True),
    Shape(symbol_from_a_guard, 1, ("simplify-if", "merge-if"), True, lambda s: s.depth == 0),
    Shape(structured_guard, 1, (), True),
)
