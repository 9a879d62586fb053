"""Streaming: the array between two tasks becomes a FIFO, if they go through it in one order."""

from __future__ import annotations

from itertools import product
from typing import Final, NamedTuple

from polyir.affine.conditions import Condition, Constraint, all_of, any_of, equal
from polyir.affine.expr import Expr, constant, variable
from polyir.affine.quantifiers import exists
from polyir.affine.simplification import simplified
from polyir.affine.solve.solver import Point, Solver
from polyir.analysis.loops.nest import Nest
from polyir.analysis.memory.accesses import Access
from polyir.analysis.memory.aliasing import Aliasing
from polyir.dialects.arith.ops import constant_value
from polyir.dialects.directives.loops import warn_unhonoured
from polyir.dialects.directives.partitions import divides, is_partition_layout, partition_of
from polyir.dialects.directives.signatures import SIGNATURE
from polyir.dialects.directives.storage import STORAGE
from polyir.dialects.func import build as func
from polyir.dialects.func.ops import argument_attributes
from polyir.dialects.hcl.marks import sign_marks_on
from polyir.dialects.streams import build as streams
from polyir.ir.attributes import string_attribute, symbol_attribute
from polyir.ir.core import Op, Value, describe_op
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.editing.cloning import uncopyable_part
from polyir.ir.nesting import root_of
from polyir.ir.symbols import (
    Symbols,
    callee_name,
    defined_name,
    is_private,
    is_replaceable,
    symbol_name,
)
from polyir.ir.traits import ALLOCATION, CALL
from polyir.support.names import NameTable
from polyir.transform.editor import LoopEditor, runs_before
from polyir.transform.errors import TransformError
from polyir.transform.memory.layouts import is_release
from polyir.transform.memory.windows import element_subscript

_MOST_ACCESSES: Final = 8
_HINT: Final = "; buffer_at or reuse_at can change that"


class _Visit(NamedTuple):
    """One instance of an access, in variables of its own."""

    access: Access
    facts: Condition
    element: list[Expr]
    counters: list[Expr]
    variables: list[str]


class _End:
    """The accesses of the task that a call runs to the array that it is passed."""

    def __init__(self, call: Op, array: Value, aliasing: Aliasing, solver: Solver) -> None:
        callee = aliasing.symbols.find(callee_name(call), call)
        if callee is None or callee.body() is None or call.operands.count(array) > 1:
            raise TransformError(f"polyir cannot tell what {describe_op(call)} does with it")
        self.call, self.callee, self.name = call, callee, "@" + symbol_name(callee)
        self.parameter = callee.entry().arguments[call.operands.index(array)]
        self._nest = nest = Nest(callee, aliasing, solver)
        users = self.parameter.users()
        self.accesses = [each for each in nest.accesses if each.op in users]
        for op in [each for each in users if element_subscript(each) is None]:
            raise TransformError(f"{describe_op(op)} is no plain access to it")
        if len(self.accesses) > _MOST_ACCESSES:
            raise TransformError(f"{self.name} has over {_MOST_ACCESSES} accesses to it")
        for each in self.accesses:
            places: list[Condition] = [Constraint(index, False) for index in each.subscripts or ()]
            is_ordered = not each.irregular and all(loop.step for loop in each.loops)
            if not is_ordered or not nest.is_affine(each.facts.conditions + places):
                raise TransformError(f"when or where {describe_op(each.op)} runs is not affine")

    def visits(self, mark: str) -> list[_Visit]:
        """Return an instance of each access, whose variables end in `mark`."""
        found = []
        for access in self.accesses:
            indices, model = access.subscripts or [], self._nest.model
            places: list[Condition] = [Constraint(index, False) for index in indices]
            whole = model.with_axioms(places + access.facts.conditions)
            keys = all_of(whole).variables()
            names = {key: self._passed(key) or variable(key + mark) for key in keys}
            own = [key + mark for key in keys if self._passed(key) is None]
            facts = all_of(whole[len(places) :]).substitute(names)
            counters = [loop.variable.substitute(names) for loop in access.loops]
            element = [index.substitute(names) for index in indices]
            found.append(_Visit(access, facts, element, counters, own))
        return found

    def _passed(self, key: str) -> Expr | None:
        """Return what the caller has for a variable, if it is a parameter."""
        value, parameters = self._nest.model.values[key], self.callee.entry().arguments
        if value not in parameters:
            if self._nest.is_parameter(key):
                return variable(f"{key}@{symbol_name(self.callee)}")
            return None
        given = self.call.operands[parameters.index(value)]
        number = constant_value(given)
        return variable(f"given{id(given)}") if number is None else constant(number)


def stream(editor: LoopEditor, array: Value, depth: int) -> Value:
    """Replace a local array that one call writes and a later one reads by a stream, and return it.

    Each element must be written once and read once, in the same order.

        t = alloca 8                            ->    t = stream
        call @f(t)   // for i { t[i] = x }            call @f(t)   // for i { write t, x }
        call @g(t)   // for j { y = t[j] }            call @g(t)   // for j { y = read t }
    """
    made, element, rewriter = array.op, array.type.element, editor.rewriter
    if made is None or not made.has(ALLOCATION) or element is None or element.shape is not None:
        raise TransformError(f"{array.name} is not a local array of numbers")
    if array.type.layout is not None and not is_partition_layout(array.type.layout):
        raise TransformError(f"{array.name} has a layout, which may give one element two names")
    users = array.users()
    calls = [op for op in editor.function.entry().ops() if op in users and op.has(CALL)]
    if len(calls) != 2 or any(op not in calls and not is_release(op) for op in users):
        raise TransformError(f"{array.name} does not just pass from one task to another")
    for call in calls:
        _give_own_callee(editor, call, Symbols(root_of(made)))
    solver = editor.top.solver
    aliasing = Aliasing(Symbols(root_of(made)), False)
    writer, reader = [_End(call, array, aliasing, solver) for call in calls]
    _require_same_order(writer, reader, solver)
    for each in (array, writer.parameter, reader.parameter):
        if any(map(divides, partition_of(each) or ())) or func.annotation(each, STORAGE):
            warn_unhonoured(made, f"{array.name} is a stream now, so its banks or memory are lost")
            break
    type_ = streams.type_for(element)
    extra = sign_marks_on(made) | streams.depth_attribute(depth)
    queue = streams.new(editor.before(made), type_, extra, array.name)
    for end in (writer, reader):
        index = end.callee.entry().arguments.index(end.parameter)
        for name in argument_attributes(end.callee, index):  # They describe an array.
            func.set_argument_attribute(rewriter, end.callee, index, name, None)
        end.parameter.type = type_
        func.set_argument_types(rewriter, end.callee)
        rewriter.replace_use(end.call, array, queue)
        for op in [each.op for each in end.accesses]:
            builder = OpBuilder.before(rewriter, op)
            if end is writer:
                streams.write(builder, end.parameter, (), op.operands[0])
                rewriter.erase(op)
            else:
                rewriter.replace_op(
                    op, streams.read(builder, end.parameter, (), sign_marks_on(op)).results
                )
    for op in [*[each for each in users if each not in calls], made]:
        rewriter.erase(op)
    rewriter.sweep()
    return queue


def _give_own_callee(editor: LoopEditor, call: Op, symbols: Symbols) -> None:
    """Let a call name a private copy of its callee, if others may call that too."""
    callee = symbols.find(callee_name(call), call)
    if callee is None or callee.parent is None or callee.body() is None:
        return
    if is_private(callee) and symbols.callers(callee) == [call]:
        return
    if is_replaceable(callee) or any(map(uncopyable_part, callee.entry().ops())):
        raise TransformError(f"@{symbol_name(callee)} may have other callers, and cannot be copied")
    name = NameTable(map(defined_name, callee.parent.ops())).fresh(symbol_name(callee) + "_task")
    copy, rewriter = editor.after(callee).clone(callee, {}, keeps_comments=False), editor.rewriter
    rewriter.set_attribute(copy, "sym_name", string_attribute(name))
    rewriter.set_attribute(copy, "sym_visibility", string_attribute("private"))
    rewriter.remove_attributes(copy, [SIGNATURE])
    rewriter.set_attribute(call, call.definition.referenced_symbol, symbol_attribute(name))


def _before(first: _Visit, second: _Visit) -> Condition:
    """Return when one instance runs before another of the same task."""
    pairs = zip(first.access.loops, second.access.loops, strict=False)
    shared = sum([one is other for one, other in pairs])
    counters = list(zip(first.counters[:shared], second.counters, strict=False))
    return runs_before(counters, first.access.position < second.access.position)


def _meet(first: _Visit, second: _Visit) -> Condition:
    return all_of([second.facts, *map(equal, first.element, second.element)])


def _require_same_order(writer: _End, reader: _End, solver: Solver) -> None:
    def example(conditions: list[Condition], *visits: _Visit) -> list[list[int]] | None:
        solver.restart_clock()
        point = solver.find_point(conditions)
        return None if point is None else [_element_at(each, point) for each in visits]

    for end, other, verb in ((writer, reader, "writes"), (reader, writer, "reads")):
        if any(each.writes != (end is writer) for each in end.accesses):
            raise TransformError(
                f"{end.name} also {'reads' if end is writer else 'writes'} it{_HINT}"
            )
        for first, second in product(end.visits("'a"), end.visits("'b")):
            if found := example([first.facts, _meet(first, second), _before(first, second)], first):
                raise TransformError(f"{end.name} {verb} its element {found[0]} twice{_HINT}")
        for visit in end.visits("'a"):
            matches = [exists(each.variables, _meet(visit, each)) for each in other.visits("'b")]
            alone = any_of(matches).negated()
            names = list(dict.fromkeys(visit.facts.variables() + alone.variables()))
            if found := example(
                [visit.facts, simplified(alone, visit.facts, names, solver)], visit
            ):
                raise TransformError(f"{end.name} {verb} {found[0]}, which {other.name} leaves out")
    for first, second in product(writer.visits("'a"), writer.visits("'b")):
        written = [first.facts, second.facts, _before(first, second)]
        for late, soon in product(reader.visits("'c"), reader.visits("'d")):
            read = [_meet(first, late), _meet(second, soon), _before(soon, late)]
            if found := example(written + read, first, second):
                raise TransformError(
                    f"{writer.name} writes {found[0]} before {found[1]}, but {reader.name} reads "
                    f"them the other way round{_HINT}"
                )


def _element_at(visit: _Visit, point: Point) -> list[int]:
    keys = all_of([Constraint(index, False) for index in visit.element]).variables()
    return [index.value_at(dict.fromkeys(keys, 0) | point) for index in visit.element]
