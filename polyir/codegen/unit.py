"""The translation unit: what the functions of one C++ file share."""

from __future__ import annotations

import math
import re
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager

from polyir.affine.expr import ZERO
from polyir.analysis.memory.aliasing import Aliasing
from polyir.codegen.arrays import CArray, brackets, laid_out, shape_of
from polyir.codegen.c_signatures import DropIn, drop_in
from polyir.codegen.names import Names, is_library_symbol
from polyir.codegen.numbers import (
    MAX_C_WIDTH,
    CannotEmitError,
    Number,
    literal_codes,
    number_of_type,
)
from polyir.dialects.directives.c_types import CTypeError
from polyir.dialects.directives.fractions import fractions_of
from polyir.dialects.directives.loops import warn_unhonoured
from polyir.dialects.func.ops import signature_of
from polyir.dialects.hcl.marks import is_marked_unsigned
from polyir.dialects.libm import library_function
from polyir.dialects.memref.ops import MEMREF_GET_GLOBAL, MEMREF_GLOBAL
from polyir.ir.attributes import UNIT, Attribute
from polyir.ir.core import Op, Value
from polyir.ir.literals import number_of, spelled_numbers
from polyir.ir.resources import ResourceAttribute
from polyir.ir.symbols import Symbols, callee_name, is_private, symbol_name
from polyir.ir.traits import CALL, FUNCTION_LIKE, LOAD, SELECT, STORE
from polyir.ir.types import INTEGER, MEMREF, Type, stream_in, unwrapped
from polyir.ir.verify import text_of
from polyir.support.errors import LimitError, ParseError
from polyir.support.graphs import reachable

MAX_SPLAT = 1 << 22  # C++ has no short initialiser for this many equal elements, but for zeros.
_LINKER_NAME = re.compile(r"[A-Za-z_][\w.$]*", re.ASCII)


def refusal(op: Op, reason: str) -> ParseError:
    """Return the error that says why `op` cannot be emitted, at its place."""
    return op.location().error(f"cannot emit '{op.name}': {reason}")


@contextmanager
def placed_at(op: Op) -> Iterator[None]:
    """Report a refusal or an exceeded limit within the block as an error at `op`."""
    try:
        yield
    except (CannotEmitError, LimitError) as error:
        raise refusal(op, str(error)) from None


def contents_of(attribute: Attribute, type_: Type) -> list[int | float]:
    """Return the elements of a shaped constant in row-major order, or only one for a splat."""
    assert type_.element is not None
    scalar = number_of(attribute, type_.element)
    size = math.prod(shape_of(type_))
    values = spelled_numbers(attribute, type_.element, size) if scalar is None else [scalar]
    if values is None and isinstance(attribute, ResourceAttribute):
        raise CannotEmitError(f"the file's resources do not hold the elements of this {type_}")
    if values is None:
        raise CannotEmitError(f"polyir cannot read this constant of type {type_}")
    return values


def initialiser(values: Sequence[int | float], element: Number, dims: Sequence[int]) -> str:
    """Return the nested braces that initialise an array of these `dims`. One value fills it."""
    if not any(value or math.copysign(1, value) < 0 for value in values):
        return "{}"
    parts = literal_codes(values, element)
    if len(parts) == 1:
        if math.prod(dims) > MAX_SPLAT:
            raise CannotEmitError(
                f"its initialiser would repeat one number {math.prod(dims):,} times, and the limit"
                f" is {MAX_SPLAT:,}; fill the array in a loop"
            )
        parts *= math.prod(dims)
    for size in reversed(dims):
        rows = [parts[start : start + size] for start in range(0, len(parts), size)]
        parts = ["{" + _wrapped(row) + "}" for row in rows]
    return parts[0]


def _wrapped(items: list[str]) -> str:
    count = max(90 // (max(map(len, items)) + 2), 1)
    lines = [", ".join(items[start : start + count]) for start in range(0, len(items), count)]
    return lines[0] if len(lines) == 1 else "\n    " + ",\n    ".join(lines)


class TranslationUnit:
    """One C++ file: its functions and their names, its globals, and the signedness of its arrays.

    A holder is what has a type: a value, a global, or a function's parameter or result, given as
    `(function, "itypes" or "otypes", position)`.
    """

    def __init__(self, root: Op, noalias: bool, is_c: bool = False) -> None:
        self.is_c = is_c
        self.symbols = Symbols(root)
        self.noalias = noalias
        self.aliasing = Aliasing(self.symbols, noalias)
        self.names = Names(is_c=is_c)
        self.functions = [op for op in root.walk() if op.has(FUNCTION_LIKE)]
        self.callees = {function: self._callees(function) for function in self.functions}
        self.called = {callee for callees in self.callees.values() for callee in callees}
        globals_ = [op for op in root.walk() if op.definition is MEMREF_GLOBAL]
        names = self._name_symbols(self.functions, globals_)
        self.function_names = {op: names[op] for op in self.functions}
        self._global_names = {op: names[op] for op in globals_}
        self.globals: dict[Op, CArray] = {}
        self.global_lines: list[str] = []
        self.definitions: list[str] = []  # These are the functions that have been written.
        self.headers: dict[Op, str] = {}
        self.overwritten: set[Hashable] = set()  # These parameters are set before they are read.
        self._leaders: dict[Hashable, Hashable] = {}
        self._unsigned: set[Hashable] = set()
        self._fractions: dict[Hashable, int] = {}
        self._passed: set[Hashable] = set()
        self._sized: set[Hashable] = set()
        self._declared: dict[Hashable, Number] = {}
        self.drop_ins: dict[Op, DropIn] = {}  # These functions keep their C signatures.
        self._group_memrefs(root)

    def keep_signatures(self, functions: Sequence[Op]) -> None:
        """Let each of these functions that came from C be written as C declared it."""
        for function in functions:
            try:
                found = drop_in(function, self.is_c) if function.body() else None
            except CTypeError as error:
                warn_unhonoured(function, f"this function loses its C signature: {error}")
                continue
            if found is None:
                continue
            self.drop_ins[function] = found
            if self.function_names[function] != symbol_name(function):
                warn_unhonoured(
                    function, f"this function is written as {self.function_names[function]}"
                )
            for name in [each.name for each in found.signature.structs()]:
                self.names.claim(name)
            members = [("itypes", m) for each in found.parameters for m in each.members]
            for side, member in members + [("otypes", each) for each in found.results]:
                leader = self._leader((function, side, member.position))
                if self._declared.setdefault(leader, member.number) != member.number:
                    raise refusal(function, "it passes arrays of two C types to one parameter")

    def declared_number(self, holder: Hashable) -> Number | None:
        """Return the type that a C signature gives a holder's numbers, if one does."""
        return self._declared.get(self._leader(holder))

    def require_no_size(self, pointer: Value) -> None:
        """Raise CannotEmitError if an op may ask for the length of a pointer's array."""
        if self._leader(pointer) in self._sized:
            raise CannotEmitError(f"its C signature does not tell how long {pointer.name} is")

    def _name_symbols(self, functions: list[Op], globals_: list[Op]) -> dict[Op, str]:
        """Return a name for each. External symbols choose first, then those that keep theirs."""
        external = [op for op in functions if op.body() is None]
        external += [op for op in globals_ if "initial_value" not in op.attributes]
        names = {
            op: symbol_name(op)
            for op in external
            if self.names.claim(symbol_name(op), bool(library_function(op)))
        }
        for op in globals_:
            if op not in names and not is_private(op) and self.names.claim(symbol_name(op)):
                names[op] = symbol_name(op)
        for op in sorted(functions, key=is_private):
            if op not in names and symbol_name(op)[:1].isalpha():
                if self.names.claim(symbol_name(op)):
                    names[op] = symbol_name(op)
        for prefix, ops in (("", functions), ("g_", globals_)):
            for op in [op for op in ops if op not in names]:
                names[op] = self.names.fresh(prefix + symbol_name(op))
        return names

    def external(self, symbol: Op, declarator: str) -> str:
        """Return the declaration of a function or a global that another file defines.

        It has C linkage, as in MLIR. A label gives the linker a name that C++ cannot use.
        """
        name, linkage = symbol_name(symbol), "extern" if self.is_c else 'extern "C"'
        if name == (self.function_names.get(symbol) or self._global_names[symbol]):
            return f"{linkage} {declarator}"
        if not _LINKER_NAME.fullmatch(name):
            raise refusal(symbol, f"C++ cannot refer to an external symbol called '{name}'")
        return f'{linkage} {declarator} __asm__("{name}")'

    def is_static(self, function: Op) -> bool:
        """Return whether a function that the file defines is hidden from the linker."""
        is_hidden = self.is_c or bool(self.drop_ins)  # The user's other files may have its name.
        return is_hidden and is_private(function) and function in self.called

    def callee(self, call: Op) -> Op | None:
        """Return the function that a call names, or None if the file does not declare it."""
        found = self.symbols.find(callee_name(call), call)
        return found if found is not None and found.has(FUNCTION_LIKE) else None

    def _callees(self, function: Op) -> list[Op]:
        found = [self.callee(op) for op in function.walk() if op.has(CALL)]
        return [callee for callee in dict.fromkeys(found) if callee is not None]

    def reached_from(self, function: Op) -> set[Op]:
        """Return the functions that `function` calls at any depth, itself only if it recurses."""
        return set(reachable(self.callees[function], self.callees.__getitem__))

    def _leader(self, member: Hashable) -> Hashable:
        while member in self._leaders:
            parent = self._leaders[member]
            self._leaders[member] = self._leaders.get(parent, parent)
            member = parent
        return member

    def _group_memrefs(self, root: Op) -> None:
        """Group the holders of each array, which must agree on its signedness and constness."""
        marked: list[Hashable] = []
        passed: list[Hashable] = []
        sized: list[Hashable] = []
        fractions: dict[Hashable, int] = {}
        for op in root.walk():
            for first, second in self._same_memory(op):
                if unwrapped(first.type).kind == MEMREF or stream_in(first.type):
                    if self._leader(first) != self._leader(second):
                        self._leaders[self._leader(first)] = self._leader(second)
                    if op.definition.view is None:
                        passed.append(first)
            if not op.has(LOAD | STORE | CALL):
                sized += op.operands
            if op.has(FUNCTION_LIKE):
                signature = signature_of(op)
                for side, types in (("itypes", signature.inputs), ("otypes", signature.outputs)):
                    positions = [k for k in range(len(types)) if is_marked_unsigned(op, side, k)]
                    marked += [(op, side, k) for k in positions]
                    fractions |= {
                        (op, side, k): n for k, n in fractions_of(op, side, types).items()
                    }
            elif "unsigned" in op.attributes:
                marked += op.results or [op]
        self._unsigned = {self._leader(member) for member in marked}
        self._fractions = {self._leader(member): n for member, n in fractions.items()}
        self._sized = {self._leader(member) for member in sized}
        self._passed = {self._leader(member) for member in passed}

    def _same_memory(self, op: Op) -> Sequence[tuple[Value, Hashable]]:
        """Return the pairs of holders that `op` makes names of the same data."""
        name, body = op.definition.name, op.body()
        if op.has(FUNCTION_LIKE):
            return [(v, (op, "itypes", k)) for k, v in enumerate(body.arguments if body else [])]
        if op.has(CALL):
            sides = (("itypes", op.operands), ("otypes", op.results))
            callee = self.callee(op)
            return [(v, (callee, side, k)) for side, values in sides for k, v in enumerate(values)]
        if op.definition is MEMREF_GET_GLOBAL:
            return [(op.results[0], self.symbols.find(text_of(op, "name"), op))]
        if op.definition.view is not None:
            return list(zip(op.results[:1], op.operands[:1], strict=False))
        if op.has(SELECT) or name in ("hls.axi.port", "hls.axi.pack"):
            return [(operand, op.results[0]) for operand in op.operands[-2:]]
        if op.definition.forwarded is not None and not op.results:
            return op.definition.forwarded(op)
        lists = [op.operands, op.results]
        lists += [each for b in op.blocks() for each in (tuple(b.arguments), b.yielded())]
        memrefs = [v for values in lists for v in values if v.type.kind == MEMREF]
        return [(value, memrefs[0]) for value in memrefs] if op.regions and not op.effects() else []

    def number(self, type_: Type, holder: Hashable) -> Number:
        """Return the C++ type of a holder's scalar, or of its array's elements."""
        leader, element = self._leader(holder), type_.element or type_
        if leader in self._declared:
            return self._declared[leader]
        number = number_of_type(element, leader in self._unsigned)
        if leader in self._fractions and element.kind == INTEGER:
            number = Number(element.width, leader in self._unsigned, False, self._fractions[leader])
        if self.is_c and number.width > MAX_C_WIDTH:
            raise CannotEmitError(f"C has no type for {type_}")
        return number.plain if self.is_c else number

    def argument_of(self, holder: Hashable) -> Value | None:
        """Return the block argument that a parameter's holder stands for, if it has one."""
        if isinstance(holder, tuple) and holder[1] == "itypes" and holder[0].body() is not None:
            holder = holder[0].entry().arguments[holder[2]]
        return holder if isinstance(holder, Value) else None

    def is_passed(self, holder: Hashable) -> bool:
        """Return whether the holder's array is passed on as a pointer, and so cannot be const."""
        return self._leader(holder) in self._passed

    def global_array(self, user: Op) -> CArray:
        """Return the global that a `memref.get_global` names, and define it at its first use."""
        declaration = self.symbols.find(text_of(user, "name"), user)
        if declaration is None or declaration not in self._global_names:
            raise CannotEmitError("the file does not declare this global")
        return self.defined(declaration)

    def public_globals(self) -> list[Op]:
        """Return the globals that this file defines for others to use."""
        defined = [op for op in self._global_names if "initial_value" in op.attributes]
        return [op for op in defined if not is_private(op)]

    def defined(self, declaration: Op) -> CArray:
        """Return the array of a `memref.global`, which is written to the file once."""
        if declaration not in self.globals:
            with placed_at(declaration):
                self.globals[declaration] = self._define(declaration)
        return self.globals[declaration]

    def _label(self, definition: Op) -> str:
        """Return what gives the linker the name of a public global, where C++ has another."""
        name = symbol_name(definition)
        if is_private(definition) or name == self._global_names[definition]:
            return ""
        is_shared = [symbol_name(op) for op in (*self.functions, *self._global_names)].count(
            name
        ) > 1
        if is_shared or is_library_symbol(name) or not _LINKER_NAME.fullmatch(name):
            return ""
        return f' __asm__("{name}")'

    def _define(self, declaration: Op) -> CArray:
        type_ = declaration.attributes["type"].value
        assert isinstance(type_, Type)
        name, element = self._global_names[declaration], self.number(type_, declaration)
        array = laid_out(name, element, type_, lambda _: ZERO)
        if not array.dims:
            raise CannotEmitError("a global needs a static shape, and no strides")
        text = f"{element} {name}{brackets(array.dims)}"
        initial = declaration.attributes.get("initial_value")
        if initial is None:
            text = self.external(declaration, text)
        else:
            is_const = "constant" in declaration.attributes and not self.is_passed(declaration)
            text += self._label(declaration)
            if initial is not UNIT:
                contents = initialiser(contents_of(initial, type_), element, array.dims)
                text = f"{'const ' if is_const else ''}{text} = {contents}"
            is_hidden = text.startswith("const ") and not self.is_c  # C++ hides it from the linker.
            if is_private(declaration) and not is_hidden:
                text = "static " + text
            elif is_hidden and not is_private(declaration):
                text = "extern " + text
        self.global_lines.append(text + ";\n")
        return array
