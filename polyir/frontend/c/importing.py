"""Finds the top functions of a file, and translates each with its parameters as C declares them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from polyir.dialects.directives.c_types import CKind, CType
from polyir.dialects.directives.signatures import CSignature
from polyir.frontend.c.building.arithmetic import CBuilder
from polyir.frontend.c.building.memory import IndexedStruct, laid_out
from polyir.frontend.c.building.places import Address, Cells, Record, Storage
from polyir.frontend.c.calls import FunctionLowering, result_type
from polyir.frontend.c.lowering import Binding, CDesign, Unchanging, types_in
from polyir.frontend.c.pragmas import read_pragma
from polyir.frontend.c.reading.clang import Node, parse_file
from polyir.frontend.c.reading.unit import CUnit, end_of, parameters_of, start_of
from polyir.frontend.errors import TranslationError
from polyir.frontend.linking import Definition, link
from polyir.frontend.streams import StreamType
from polyir.frontend.types import ArrayType, ScalarType
from polyir.frontend.values import TypedMemref, TypedValue
from polyir.ir.core import Op
from polyir.ir.source import Source
from polyir.support.errors import ParseError, PolyirError, UnknownNameError
from polyir.support.limits import TOO_DEEP
from polyir.support.names import NameTable
from polyir.support.runtime import allow_nesting


def import_file(
    source: Source, top: str | None, include: Sequence[str], define: Sequence[str]
) -> tuple[Op, bool]:
    """Return the root of a module in scf, and whether it has subscripts that `/` and `%` split."""
    allow_nesting()
    try:
        unit = CUnit(parse_file(source, include, define))
        tops = _tops(unit, top, source.filename)
        reached = unit.reached_from(tops)
        unit.refuse_errors(reached)
        unit.refuse_early_writes(reached)
        design = CDesign(unit)
        while True:  # A use may show that a declaration needs another form. Then we start again.
            indexed, cleared = design.indexed_structs, design.cleared
            try:
                root = link(*[_translated(design, each, len(tops) > 1) for each in tops])
            except IndexedStruct as found:
                design = CDesign(unit, {*indexed, found.args[0]}, cleared)
                continue
            if patched := {id_ for id_, cells in design.unset_arrays if cells.is_patched}:
                design = CDesign(unit, indexed, cleared | patched)
                continue
            root.source.filename = source.filename
            return root, design.has_divided
    except RecursionError:
        raise PolyirError(f"{source.filename}: {TOO_DEEP}") from None


def _tops(unit: CUnit, name: str | None, filename: str) -> list[Node]:
    """Return the function of that name; or else those that only a testbench can be calling."""
    own = [each for each in unit.functions if each["kind"] == "FunctionDecl"]
    found = [each for each in own if each["name"] == name]
    if name is None:
        own = [each for each in own if unit.text.is_main(start_of(each))] or own
        others = [each for each in own if each["name"] != "main"] or own
        called = {
            callee["id"]
            for each in others
            for callee in map(unit.definition, unit.survey(each).mentioned)
            if callee is not None and callee is not each
        }
        roots = [each for each in others if each["id"] not in called] or others
        public = [f for f in roots if f.get("storageClass") != "static" and not f.get("inline")]
        marked = [each for each in others if _has_pragma(unit, each, ("top",))]
        ported = [each for each in roots if _has_pragma(unit, each, ("interface", "scop"))]
        found = marked or ported or [f for f in public if "arguments" not in f] or roots
    if not found or len({each["name"] for each in found}) < len(found):
        unit.refuse_errors([])
        names = ", ".join(dict.fromkeys([each["name"] for each in own]))
        if not own:
            raise UnknownNameError(f"{filename}: there is no function with a body")
        if found:
            counts = Counter(each["name"] for each in found)
            problem = f"several functions are called '{max(counts, key=counts.__getitem__)}'"
        else:
            problem = f"no function with a body is called '{name}'"
        raise UnknownNameError(f"{filename}: {problem}; the functions are: {names}")
    return found


def _has_pragma(unit: CUnit, function: Node, names: tuple[str, ...]) -> bool:
    pragmas = unit.survey(function).pragmas
    return any((read_pragma(each).name or each.text.strip()) in names for each in pragmas)


def _translated(design: CDesign, function: Node, is_one_of_many: bool) -> Definition:
    try:
        return _Top(design, function).translated()
    except ParseError as error:
        if not is_one_of_many:
            raise
        advice = f"; if '{function['name']}' is no part of the design, name the top with --top"
        raise ParseError(error.message + advice, *error.args[1:]) from None


class _Top:
    """A top function. Each number or array in a parameter is an argument of its own."""

    def __init__(self, design: CDesign, function: Node) -> None:
        self._design, self._function = design, function
        self._location = design.unit.text.locate(function["loc"]["offset"])
        self._arguments: dict[str, ScalarType | ArrayType] = {}
        self._names, self._may_alias = NameTable(), set[str]()

    def _lowering(self, results: list[ScalarType]) -> FunctionLowering:
        name = self._function["name"]
        out = CBuilder(name, self._arguments, results, self._location, self._may_alias)
        lowering = FunctionLowering(self._design, out)
        lowering.enter(self._function)
        return lowering

    def translated(self) -> Definition:
        """Translate the function."""
        function, parameters = self._function, parameters_of(self._function)
        trial = self._lowering([])  # It works out the constants in the sizes.
        with trial.placing_errors():
            if function.get("variadic"):
                raise TranslationError("polyir cannot hold variable arguments")
            types = [trial.at(each, partial(self._declare, trial)) for each in parameters]
            result, results = result_type(self._design.unit, function), list[ScalarType]()
            if result.kind is not CKind.VOID:
                laid_out("result", _returnable(result), partial(_note_result, results))
        lowering = self._lowering(results)
        given = iter(zip(lowering.out.body.arguments, self._arguments.values(), strict=True))
        with lowering.placing_errors():
            for parameter, type_ in zip(parameters, types, strict=True):
                lowering.at(parameter, partial(self._bind, lowering, type_, given))
            lowering.finish(lowering.run_body(result))
        names = [each.get("name", f"unused{k}") for k, each in enumerate(parameters)]
        is_extern_c = function.get("mangledName") == function["name"]
        signature = CSignature(result, list(zip(names, types, strict=True)), is_extern_c)
        op = lowering.out.definition.op
        op.attributes = op.attributes | signature.as_attributes()
        return lowering.out.definition

    def _held(self, parameter: Node, type_: CType) -> CType:
        """Return the type of the object that a parameter is, or leads to."""
        if type_.kind not in (CKind.POINTER, CKind.REFERENCE):
            return type_
        target = type_.element
        if target.kind in (CKind.POINTER, CKind.VOID):
            raise TranslationError(f"polyir cannot tell what array a '{type_}' leads to")
        if target.kind is CKind.STREAM or (
            target.kind is CKind.ARRAY and type_.kind is CKind.REFERENCE
        ):
            return target
        if target.kind is CKind.STRUCT and parameter["id"] not in self._design.indexed_structs:
            return target
        return CType(CKind.ARRAY, inner=target, size=1 if type_.kind is CKind.REFERENCE else None)

    def _declare(self, trial: FunctionLowering, parameter: Node) -> CType:
        """Add a parameter's arguments, and return its type as C declares it."""
        type_ = types_in(self._design.unit, self._function).as_written(parameter)
        if type_.kind is CKind.ARRAY and isinstance(type_.size, str):
            with suppress(TranslationError):  # Then it is not known before the call.
                type_ = replace(
                    type_,
                    size=trial.with_constant_sizes(
                        replace(type_, inner=CType(CKind.VOID)), end_of(parameter)
                    ).size,
                )
        by_value = type_.kind not in (CKind.POINTER, CKind.REFERENCE, CKind.ARRAY)

        def add(name: str, array: ArrayType) -> Storage:
            name = self._names.fresh(name)
            self._arguments[name] = array.element if by_value and not array.shape else array
            if "restrict" not in type_.qualifiers or isinstance(array, StreamType):
                self._may_alias.add(name)
            return Record({})

        laid_out(parameter.get("name", "unused"), self._held(parameter, type_), add)
        return type_

    def _bind(
        self, lowering: FunctionLowering, type_: CType, given: object, parameter: Node
    ) -> None:
        memory, held, ports = lowering.memory, self._held(parameter, type_), []
        is_interleaved = held.kind is CKind.ARRAY and held.axes()[1].kind is CKind.STRUCT

        def take(name: str, array: ArrayType) -> Storage:
            value, own = next(given)  # type: ignore[call-overload]
            ports.append(value)
            if isinstance(own, ScalarType):
                return memory.holding(name, TypedValue(value, own)).storage
            return Cells(TypedMemref(value, array), is_interleaved)

        storage = laid_out(parameter.get("name", "unused"), held, take)
        sizes = [
            lowering.size(size, end_of(parameter)) if axis or isinstance(size, int) else None
            for axis, size in enumerate(held.axes()[0])
        ]
        whole = Address(storage, tuple(sizes))
        binding: Binding = whole
        if type_.kind is CKind.NUMBER:
            binding = Unchanging(memory.number_at(whole))
        elif type_.fields:
            binding = memory.allocate(parameter.get("name", "unused"), type_)
            memory.copy(binding, whole, type_)
        elif type_.kind is CKind.REFERENCE:
            binding = whole if held is type_.element else memory.first_element(whole)
        elif held.kind is CKind.ARRAY:
            binding = Unchanging(memory.first_element(whole))
        else:
            if isinstance(storage, Record):
                storage.stands_for = parameter["id"]
            binding = Unchanging(whole)
        lowering.bind(parameter, binding, ports)


def _returnable(type_: CType) -> CType:
    if any(each.kind not in (CKind.NUMBER, CKind.STRUCT) for each in type_.parts()):
        raise TranslationError(
            f"a top function returns numbers, or a struct of them, not '{type_}'"
        )
    return type_


def _note_result(results: list[ScalarType], _: str, array: ArrayType) -> Storage:
    results.append(array.element)
    return Record({})
