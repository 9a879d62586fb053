"""Writes the two sides of a function that keeps its C signature: its parameters, and a call."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from polyir.affine.expr import ZERO, Expr, constant
from polyir.codegen.arrays import CArray, CStream, Held, pointer_declarator, row_major
from polyir.codegen.c_signatures import CMember, CParameter, DropIn, is_size, size_expression
from polyir.codegen.numbers import LONG, CannotEmitError, Scalar, cast
from polyir.codegen.unit import TranslationUnit
from polyir.codegen.writer import CWriter
from polyir.dialects.directives.c_types import CKind, CType
from polyir.ir.core import Value


def _steps(member: CMember) -> list[str | int | None]:
    return [step for step in member.way if not str(step).startswith(".")]


def _has_variable_rows(parameter: CParameter) -> bool:
    return any(is_size(step) for each in parameter.members for step in each.way[1:])


def declarations(w: CWriter, drop_in: DropIn) -> dict[str, str]:
    """Return the declaration of each parameter, by its name in C++."""
    found: dict[str, str] = {}
    for parameter in drop_in.parameters:
        type_, name = parameter.type, w.code.names.fresh(parameter.name)
        is_renamed = [*found] != [each.name for each in drop_in.parameters[: len(found)]]
        if _has_variable_rows(parameter) and (is_renamed or not w.unit.is_c):
            # C++ has no variable-length arrays, and a plain pointer is passed alike.
            element = type_.element.axes()[1]
            type_ = CType(CKind.POINTER, inner=element, qualifiers=type_.qualifiers)
        elif type_.kind is CKind.ARRAY and (type_.qualifiers or not isinstance(type_.size, int)):
            size = None if isinstance(type_.size, str) else type_.size
            kind = CKind.POINTER if type_.qualifiers else CKind.ARRAY
            type_ = replace(type_, kind=kind, size=size)
        found[name] = type_.declare(name, w.unit.is_c)
    return found


def bind(w: CWriter, drop_in: DropIn, names: Sequence[str], values: Sequence[Value]) -> None:
    """Let the parameters, or names for their parts, stand for the arguments."""
    integers: dict[str, Expr] = {}

    def size(text: str) -> Expr:
        return size_expression(text, drop_in.parameters).substitute(integers)

    for parameter, name in zip(drop_in.parameters, names, strict=True):
        for member in parameter.members:
            value = values[member.position]
            w.held[value] = _held(w, parameter, member, name, value, size)
            if parameter.type.kind is CKind.NUMBER:
                w.code.note_scalars(f"{member.number} {name}")
                if not member.number.is_float and member.number.width <= LONG.width:
                    plain = cast(w.scalar(value), LONG)
                    integers[parameter.name] = w.indices.of(plain)


def _held(
    w: CWriter,
    parameter: CParameter,
    member: CMember,
    name: str,
    value: Value,
    size: Callable[[str], Expr],
) -> Held:
    number, steps, kind = member.number, _steps(member), parameter.type.kind
    path = "".join([str(step) if str(step).startswith(".") else "[{}]" for step in member.way])
    dims = tuple([n for n in steps if isinstance(n, int)])
    if value.type.element is None or value.type.element.item is not None:
        if value.type.item is None and value.type.element is None:
            return w.let(value.name, number, name + path) if path else Scalar(name, number)
        return CStream(f"(*{name})" if kind is CKind.POINTER else name, number, dims)
    # C never says how long the first axis is, unless it is constant.
    sizes = [
        constant(n) if isinstance(n, int) else size(str(n)) if axis else ZERO
        for axis, n in enumerate(steps)
    ]
    if steps and not isinstance(steps[0], int):
        w.unit.require_no_size(value)
    array = CArray(
        name, number, (), sizes, ZERO, row_major(sizes), is_qualified=member.is_qualified
    )
    if _has_variable_rows(parameter):
        if "." in path:
            raise CannotEmitError("it has a variable-length array of structs")
        return _alias(w, array, value, name) if w.unit.is_c else array
    # The first size does not matter to a subscript.
    dims = tuple([n if isinstance(n, int) else 1 for n in steps]) or (1,)
    array = replace(array, dims=dims, axes=list if steps else None)
    if "]." in path:
        w.code.folds = False  # It takes an element to be a name with subscripts.
        return replace(array, pattern=name + path)
    if "." in path:
        whole = (f"(*{name})" if kind is CKind.POINTER else name) + path.partition("[")[0]
        return _alias(w, array, value, whole if steps else "&" + whole)
    is_number = kind is CKind.REFERENCE and parameter.type.element.kind is CKind.NUMBER
    return _alias(w, array, value, "&" + name) if is_number else array


def _alias(w: CWriter, array: CArray, value: Value, address: str) -> CArray:
    """Declare a pointer to a part of a parameter."""
    named = replace(array, name=w.code.names.fresh(value.name + "_at"), is_qualified=False)
    declarator = pointer_declarator(named)
    type_ = f"{array.element} {declarator.replace(named.name, '')}"
    is_cast = array.is_qualified or not array.dims
    text = f"{array.element} {declarator} = {f'({type_})' * is_cast}{address}"
    if value.use_count:
        w.code.declare(named.name, text)
    return named


def return_results(w: CWriter, drop_in: DropIn, results: Sequence[Value]) -> None:
    """Write the statement that returns a number, or a struct of them."""
    codes = [
        cast(w.scalar(v), m.number).code for v, m in zip(results, drop_in.results, strict=True)
    ]
    result = drop_in.signature.result
    if result.kind is CKind.STRUCT:
        name = w.code.names.fresh("result")
        w.code.folds = False
        w.code.declare(name, replace(result, qualifiers=()).declare(name, w.unit.is_c))
        for member, code in zip(drop_in.results, codes, strict=True):
            w.code.assign(name + "".join(map(str, member.way)), code)
        codes = [name]
    if codes:
        w.code.leave(f"return {codes[0]};")


def call_arguments(w: CWriter, drop_in: DropIn, arguments: Sequence[Held]) -> list[str]:
    """Return the arguments of a call to such a function."""
    if drop_in.signature.structs():
        raise CannotEmitError("polyir writes no call that passes a struct")
    codes: list[str] = []
    for parameter, held in zip(drop_in.parameters, arguments, strict=True):
        (member,), kind = parameter.members, parameter.type.kind
        if isinstance(held, CStream):
            codes.append("&" * (kind is CKind.POINTER) + held.name)
        elif isinstance(held, Scalar):
            codes.append(cast(held, member.number).code)
        elif kind is CKind.REFERENCE:
            whole = replace(parameter.type, kind=CKind.POINTER).declare()
            codes.append(f"*({whole})({held.pointer((), held.offset, w.indices)})")
        else:
            rows = () if _has_variable_rows(parameter) else _steps(member)[1:]
            code = held.pointer(
                (1, *[n for n in rows if isinstance(n, int)]), held.offset, w.indices
            )
            codes.append(
                f"(void *){code}" if w.unit.is_c and _has_variable_rows(parameter) else code
            )
    return codes


def struct_definitions(unit: TranslationUnit) -> str:
    """Return the definition of each struct that a signature names."""
    structs = {s.name: s for each in unit.drop_ins.values() for s in each.signature.structs()}
    lines: list[str] = []
    for name, struct in structs.items():
        members = [f"  {own.declare(field, unit.is_c)};\n" for field, own in struct.fields]
        lines += [f"struct {name} {{\n", *members, "};\n"]
    return "".join(lines)
