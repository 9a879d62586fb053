"""Translates calls. A function is made once for each way in which its pointers lead into arrays.

A pointer is passed as its array and its subscripts. A small function is inlined, so that a bound
such as `min(i + 8, n)` stays affine; and so is one whose arguments or result MLIR cannot pass.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial

from polyir.dialects.directives.c_types import VOID, CKind, CType, closing
from polyir.dialects.directives.loops import NO_DATAFLOW
from polyir.dialects.func import build as func
from polyir.frontend.c.building.arithmetic import PREDICATES, CBuilder, known, scalar_type
from polyir.frontend.c.building.memory import Operand
from polyir.frontend.c.building.places import (
    Address,
    Cells,
    Place,
    Record,
    Register,
    Storage,
    as_choice,
    leaves_of,
    rebuilt,
    refuse_choice,
)
from polyir.frontend.c.building.pruning import prune
from polyir.frontend.c.library import call_library
from polyir.frontend.c.lowering import Binding, Unchanging, types_in
from polyir.frontend.c.pragmas import direct, pragmas_by_owner
from polyir.frontend.c.reading.clang import Node
from polyir.frontend.c.reading.declared import refers_to_bits
from polyir.frontend.c.reading.unit import CUnit, body_of, children, initialiser_of, parameters_of
from polyir.frontend.c.statements import RETURN, CStatements
from polyir.frontend.c.vitis import call_on_number, call_on_stream, receiver
from polyir.frontend.errors import TranslationError
from polyir.frontend.functions import ir_types, values_of
from polyir.frontend.streams import StreamType
from polyir.frontend.types import ArrayType, ScalarType
from polyir.frontend.values import TypedMemref, TypedValue
from polyir.ir.attributes import string_attribute
from polyir.ir.core import Op
from polyir.ir.traits import CALL
from polyir.ir.types import stream_in
from polyir.support.names import NameTable

Passed = TypedValue | TypedMemref
_SMALL = 400  # A function of so few nodes of clang's is inlined, if it has no loop and no pragma,
_MOST_INLINED = 200_000  # until so many have been.


def result_type(unit: CUnit, function: Node) -> CType:
    """Return the type that a function returns. Clang spells it out only where it is returned."""
    types = types_in(unit, function)
    text = function["type"]["qualType"]
    for returned in unit.survey(function).returns[:1]:
        if re.match(r"void \((?![*&])", text):
            return VOID
        own = types.of(returned)
        return own if returned["valueCategory"] == "prvalue" else CType(CKind.REFERENCE, inner=own)
    start = 0
    while text[start] != "(":
        start = closing(text, start) if text[start] == "<" else start + 1
    if text.startswith(("(*", "(&"), start) or text[:start].strip() in ("auto", "decltype"):
        return VOID
    return types.read(text[:start].strip())


class FunctionLowering(CStatements):
    """Translates a function, with all that is inlined into it."""

    def call(self, node: Node) -> Unchanging | Place:
        """Make a call, and return the object that it refers to, or else its value."""
        callee, *given = children(node)
        while callee["kind"] in ("ParenExpr", "ImplicitCastExpr"):
            callee = children(callee)[0]
        is_method = callee["kind"] == "MemberExpr"
        named = callee.get("referencedDecl") or {**callee, "id": callee.get("referencedMemberDecl")}
        if not is_method and named["kind"] not in ("FunctionDecl", "CXXMethodDecl"):
            raise TranslationError("polyir cannot hold a call through a pointer")
        declared = self.unit.declarations.get(named["id"], {})
        function = self.unit.definition(named["id"]) or {}
        name, is_arrow = named["name"].removeprefix("operator"), callee.get("isArrow", False)
        has_object = is_method or (
            node["kind"] == "CXXOperatorCallExpr" and named["kind"] != "FunctionDecl"
        )
        given = children(callee) + given if is_method else given
        if body_of(function) is not None and not function.get("isImplicit"):
            is_assignment = node["kind"] == "CXXOperatorCallExpr" and name.endswith("=")
            steps = self._argument_steps(declared, function, given[has_object:])
            if has_object:
                steps.insert(0, partial(self.pointer if is_arrow else self.address, given[0]))
            order = -1 if is_assignment and name not in PREDICATES else 1
            arguments = [step() for step in steps[::order]][::order]
            this = arguments.pop(0) if has_object else None
            assert not isinstance(this, Unchanging)
            return self._call_own(function, arguments, this)
        if not self.unit.is_library(function) and not function.get("isImplicit"):
            raise TranslationError(f"'{name}' has no body in this file; #include the one that has")
        if node["kind"] == "CallExpr" and not is_method:
            return Unchanging(call_library(self, name, node, given))
        if is_arrow:  # It is read as `(*p).f()`.
            pointer = receiver(given[0])
            own = {"qualType": str(self.type_of(pointer).element)}
            given[0] = {**pointer, "kind": "UnaryOperator", "opcode": "*", "inner": [pointer]}
            given[0] |= {"type": own, "valueCategory": "lvalue", "castKind": ""}
            type_ = self.type_of(pointer).element
        else:
            type_ = self.type_of(receiver(given[0]))
        if type_.kind is CKind.STREAM:
            return call_on_stream(self, name, self.address(given[0]), type_.element, given[1:])
        if type_.fields and name == "=":
            if any(each in self.unit.functions for each in self.unit.reached_from([function])):
                raise TranslationError(
                    f"polyir cannot assign a whole '{type_}', as a member has its own operator="
                )
            source, target = self.pointer(given[1]), self.address(given[0])
            self.memory.copy(target, source, type_)
            return target
        return call_on_number(self, name, node, given)

    def _argument_steps(
        self, declared: Node, function: Node, given: list[Node]
    ) -> list[Callable[[], Binding]]:
        """Return what evaluates each argument. An assignment takes them from right to left."""
        if function.get("variadic") or len(given) != len(parameters_of(function)):
            raise TranslationError("polyir needs an argument for each parameter, and no more")
        steps: list[Callable[[], Binding]] = []
        for position, (parameter, node) in enumerate(
            zip(parameters_of(function), given, strict=True)
        ):
            if refers_to_bits(parameter):
                raise TranslationError(
                    "polyir cannot pass a range of bits; convert it to an ap_uint"
                )
            type_ = types_in(self.unit, function).of(parameter)
            passing = partial(self._argument, parameter.get("name", "copy"), type_)
            if node["kind"] == "CXXDefaultArgExpr":
                owners = [f for f in (declared, function) if "init" in parameters_of(f)[position]]
                steps.append(partial(self._default, owners, position, passing))
            else:
                steps.append(partial(passing, node))
        return steps

    def _default(
        self, owners: list[Node], position: int, passing: Callable[[Node], Binding]
    ) -> Binding:
        """A default argument is read with the names of the declaration that has it."""
        start = initialiser_of(parameters_of(owners[0])[position]) if owners else None
        if start is None:
            raise TranslationError("polyir cannot find this default argument; write it out")
        self.enter(owners[0])
        found = passing(start)
        self.scopes.pop()
        return found

    def _argument(self, name: str, type_: CType, node: Node) -> Binding:
        if type_.kind is CKind.REFERENCE:
            found = self.address(node)
            if "const" not in type_.element.axes()[1].qualifiers:
                refuse_choice(found)
            return found
        if type_.fields:
            copy = self.memory.allocate(name, type_)
            self.put(copy, self.value(node), type_)
            return copy
        if type_.kind is CKind.NUMBER:  # An old definition has no prototype to convert it.
            return Unchanging(self.out.convert(self.number(node), scalar_type(type_)))
        return Unchanging(self.pointer(node))

    def _call_own(
        self, function: Node, arguments: list[Binding], this: Address | None
    ) -> Unchanging | Place:
        survey, result = self.unit.survey(function), result_type(self.unit, function)
        addresses = [_value_of(each) for each in arguments]
        leaves = [
            leaf for a in addresses if isinstance(a, Address) for leaf in leaves_of(a.storage)
        ]
        cannot_pass = this is not None or result.kind not in (CKind.NUMBER, CKind.VOID)
        cannot_pass |= any(e.is_interleaved if isinstance(e, Cells) else not e.type for e in leaves)
        has_streams = any(
            isinstance(e, Cells) and isinstance(e.array.type, StreamType) for e in leaves
        )
        pragmas = [p for own in pragmas_by_owner(self.unit, function).values() for p in own]
        is_small = survey.size <= _SMALL and not survey.loops and not has_streams
        is_small &= all(p.name == "inline" and not p.options for p in pragmas)
        is_recursive = any(
            self.unit.definition(id_) is function
            for each in self.unit.reached_from([function])
            for id_ in self.unit.survey(each).mentioned
        )
        is_within_limit = self.design.inlined_nodes < _MOST_INLINED
        if cannot_pass and (is_recursive or self.design.inlined_nodes > 5 * _MOST_INLINED):
            raise TranslationError(f"'{function['name']}' must be inlined, but that would not end")
        if cannot_pass or (is_small and is_within_limit and not is_recursive):
            self.design.inlined_nodes += survey.size
            return self._inlined(function, arguments, this, result)
        return self._called(function, arguments, result)

    def _inlined(
        self, function: Node, arguments: list[Binding], this: Address | None, result: CType
    ) -> Unchanging | Place:
        scope = self.enter(function)
        if this is not None:
            scope.bindings["this"] = Unchanging(this)
        for parameter, argument in zip(parameters_of(function), arguments, strict=True):
            self.bind(parameter, argument)
        # Several returns may name several objects, which no address can hold. A copy can.
        last = children(body_of(function) or {})[-1:]
        is_direct = len(scope.survey.returns) == 1 and last[0]["kind"] == RETURN
        is_choice = result.kind is CKind.REFERENCE and not is_direct
        is_choice = is_choice and result.element.kind is CKind.NUMBER
        is_choice = is_choice and "const" in result.element.qualifiers
        returned = self.run_body(result.element if is_choice else result)
        direct(self, function, None)
        self.scopes.pop()
        if returned is None:
            return Unchanging(self.memory.index(0))
        if is_choice:
            return as_choice(returned)
        if result.kind is CKind.REFERENCE:
            referred = self.memory.load(returned, CType(CKind.POINTER))
            assert isinstance(referred, Address)
            return referred
        return Unchanging(self.memory.load(returned, result))

    def run_body(self, result: CType) -> Address | None:
        """Translate the body of the current function, and return where its result is."""
        scope, is_reference = self.scope, result.kind is CKind.REFERENCE
        scope.result_type = result
        if result.kind is not CKind.VOID:
            scope.result = self.memory.allocate(
                "result", CType(CKind.POINTER) if is_reference else result
            )
        with self.construct(RETURN):
            self.run([body_of(scope.function) or {}])
        return scope.result

    def finish(self, returned: Address | None) -> None:
        """End the MLIR function, which returns the numbers of an object."""
        out = self.out
        leaves = [] if returned is None else leaves_of(returned.storage)
        out.finish([self.memory.number_at(Address(each)) for each in leaves])
        direct(self, self.scope.function, out.definition.op)
        prune(out)
        out.make_loop_names_unique()
        _keep_calls_in_turn(out.definition.op)
        self.design.has_divided |= self.memory.has_divided

    def _called(self, function: Node, arguments: list[Binding], result: CType) -> Unchanging:
        out, parameters = self.out, parameters_of(function)
        types = [types_in(self.unit, function).of(each) for each in parameters]
        spilled: dict[Register, Cells] = {}
        arguments = self._in_memory(arguments, types, spilled)
        names, passed = NameTable(), dict[str, Passed]()
        for parameter, argument in zip(parameters, arguments, strict=True):
            for name, each in _operands(parameter.get("name", "unused"), argument):
                passed[names.fresh(name)] = each
        key = (function["id"], *map(_form, arguments))
        results = [scalar_type(result)] if result.kind is CKind.NUMBER else []
        if key not in self.design.definitions:
            own: dict[str, ScalarType | ArrayType] = {k: each.type for k, each in passed.items()}
            location = self.unit.text.locate(function["loc"]["offset"])
            name = function["name"].replace("operator", "operator_")
            callee = FunctionLowering(self.design, CBuilder(name, own, results, location, own))
            self.design.definitions[key] = callee.out.definition
            callee.out.definition.op.set_attribute("sym_visibility", string_attribute("private"))
            with callee.placing_errors():
                callee._define(function, arguments, list(own.values()), result, key)
        self._hand_over(arguments, self.design.array_parameters[key], spilled)
        symbol = out.reference(self.design.definitions[key])
        made = func.call(out.builder, symbol, values_of(passed.values()), ir_types(results))
        returned = out.results(made, results)
        for register, cells in spilled.items():
            if not register.is_copy and not register.is_choice:
                self.memory.store(Address(register), self.memory.number_at(Address(cells)))
        return Unchanging(returned[0] if returned else self.memory.index(0))

    def _hand_over(
        self, arguments: list[Binding], parameters: list[Cells], spilled: dict[Register, Cells]
    ) -> None:
        """Note how a callee sets its arrays, and put the registers that it gets in their memory."""
        addresses = [each for each in map(_value_of, arguments) if isinstance(each, Address)]
        ours = [leaf for each in addresses for leaf in leaves_of(each.storage)]
        for own, parameter in zip(ours, parameters, strict=True):
            assert isinstance(own, Cells)
            if parameter.is_patched:
                self.memory.patch(own)
            own.is_set |= parameter.is_set
        for register, cells in spilled.items():
            if cells.is_patched:
                self.memory.patch(register)
            self.memory.store(Address(cells), self.memory.number_at(Address(register)))

    def _in_memory(
        self, arguments: list[Binding], types: list[CType], spilled: dict[Register, Cells]
    ) -> list[Binding]:
        """Lend memory to each register that is passed by address. A mere constant goes by value."""

        def lent(leaf: Register | Cells) -> Storage:
            if isinstance(leaf, Register) and leaf.type is not None and leaf not in spilled:
                array = self.out.allocate(
                    leaf.name, ArrayType(leaf.type, ()), self.flow.loop_depth > 0
                )
                spilled[leaf] = Cells(array)
            return spilled[leaf] if isinstance(leaf, Register) else leaf

        def moved(argument: Binding) -> Binding:
            address = _value_of(argument)
            if not isinstance(address, Address):
                return argument
            address = replace(address, storage=rebuilt(address.storage, lent))
            return Unchanging(address) if isinstance(argument, Unchanging) else address

        constants = {
            position: argument.storage
            for position, (argument, type_) in enumerate(zip(arguments, types, strict=True))
            if isinstance(argument, Address) and isinstance(argument.storage, Register)
            if type_.kind is CKind.REFERENCE and "const" in type_.element.qualifiers
        }
        found = [each if k in constants else moved(each) for k, each in enumerate(arguments)]
        for position, register in constants.items():
            is_lent = register in spilled
            value = self.memory.load(Address(register), types[position].element)
            found[position] = moved(found[position]) if is_lent else Unchanging(value)
        return found

    def _define(
        self,
        function: Node,
        arguments: list[Binding],
        types: list[ScalarType | ArrayType],
        result: CType,
        key: Hashable,
    ) -> None:
        """Translate a function, whose parameters are shaped as the arguments of a call."""
        self.enter(function)
        given = zip(self.out.body.arguments, types, strict=True)
        arrays = self.design.array_parameters[key] = []

        def number(model: TypedValue, is_kept: bool) -> TypedValue:
            if is_kept:
                return self.out.convert(known(model), model.type)
            return TypedValue(next(given)[0], model.type)

        def cells(model: Register | Cells) -> Storage:
            assert isinstance(model, Cells)
            arrays.append(Cells(TypedMemref(next(given)[0], model.array.type)))
            return arrays[-1]

        for parameter, argument in zip(parameters_of(function), arguments, strict=True):
            model = _value_of(argument)
            if isinstance(model, TypedValue):
                self.bind(parameter, Unchanging(number(model, False)))
                continue
            own = replace(model, storage=rebuilt(model.storage, cells))
            own = own.with_parts([number(each, known(each) == 0) for each in model.parts()])
            sizes = [each and number(each, known(each) is not None) for each in _inner_sizes(model)]
            own = replace(own, sizes=tuple(sizes))
            self.bind(parameter, Unchanging(own) if isinstance(argument, Unchanging) else own)
        self.finish(self.run_body(result))


def _keep_calls_in_turn(function: Op) -> None:
    """Say that a function with streams and calls is no dataflow region, unless it asks to be."""
    ops = function.walk()
    has_streams = any(stream_in(value.type) is not None for op in ops for value in op.results)
    if has_streams and any(op.has(CALL) for op in ops) and "dataflow" not in function.attributes:
        function.attributes = function.attributes | NO_DATAFLOW


def _value_of(argument: Binding) -> Operand:
    return argument.value if isinstance(argument, Unchanging) else argument


def _inner_sizes(address: Address) -> list[TypedValue | None]:
    """Return the sizes that a callee needs. It has no use for a first one that varies."""
    return [size if axis or known(size) else None for axis, size in enumerate(address.sizes)]


def _operands(name: str, argument: Binding) -> Iterator[tuple[str, Passed]]:
    value = _value_of(argument)
    if isinstance(value, TypedValue):
        yield name, value
        return
    yield from _arrays(name, value.storage)
    yield from [(name + "_at", each) for each in value.parts() if known(each) != 0]
    yield from [
        (name + "_size", each) for each in _inner_sizes(value) if each and known(each) is None
    ]


def _arrays(name: str, storage: Storage) -> Iterator[tuple[str, Passed]]:
    if isinstance(storage, Cells):
        if storage.has_ended:
            raise TranslationError("this points to an array whose block has ended")
        yield name, storage.array
    for member, own in storage.members.items() if isinstance(storage, Record) else ():
        yield from _arrays(f"{name}_{member}", own)


def _form(argument: Binding) -> Hashable:
    """Return what two arguments must share for one function to serve both."""
    value = _value_of(argument)
    if isinstance(value, TypedValue):
        return value.type
    arrays = tuple([(name, each.type) for name, each in _arrays("", value.storage)])
    zeros = tuple([known(each) == 0 for each in value.parts()])
    return arrays, zeros, len(value.outer), value.is_flat, tuple(map(known, value.sizes))
