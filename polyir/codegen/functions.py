"""Functions and calls. A dataflow schedule or node becomes a function too, as Vitis wants.

A function returns its result if that is one number. Other results are its last parameters.
"""

from __future__ import annotations

from collections.abc import Sequence

from polyir.analysis.memory.aliasing import RootKind
from polyir.codegen import c_parameters
from polyir.codegen.arrays import CArray, Held, passed
from polyir.codegen.c_parameters import struct_definitions
from polyir.codegen.c_signatures import DropIn
from polyir.codegen.numbers import CannotEmitError, Scalar, cast
from polyir.codegen.pragma_hook import Port
from polyir.codegen.unit import placed_at
from polyir.codegen.writer import CWriter, Rule
from polyir.dialects.func.ops import signature_of
from polyir.ir.core import Op, Value
from polyir.ir.types import DYNAMIC, MEMREF, Type


def is_returned(outputs: Sequence[Type]) -> bool:
    """Return whether a function with these results returns one, and needs no parameter for it."""
    return len(outputs) == 1 and outputs[0].element is None


def write_functions(writers: Sequence[CWriter], top: Op | None) -> str:
    """Return the globals, the declarations that are needed, and the writers' functions."""
    unit, early = writers[0].unit, set[Op]()  # The early ones are called before they are defined.
    for w in writers:
        early.update([each for each in unit.callees[w.function] if each not in unit.headers])
        unit.headers[w.function] = _write_function(w, w.function is top)
    declared = [each for each in unit.headers if each in early or each.body() is None]
    declarations = "".join([unit.headers[each] + ";\n" for each in declared])
    parts = [struct_definitions(unit), "".join(unit.global_lines), declarations, *unit.definitions]
    return "\n".join([part for part in parts if part])


def _write_function(w: CWriter, is_top: bool) -> str:
    """Add the function, if it has a body, to the unit's definitions, and return its header."""
    unit, function, signature = w.unit, w.function, signature_of(w.function)
    body, inputs = function.body(), enumerate(signature.inputs)
    values = body.arguments if body else [Value(f"arg{k}", type_) for k, type_ in inputs]
    with placed_at(function):
        if function in unit.drop_ins:
            return _write_drop_in(w, unit.drop_ins[function])
        declarations = _parameters(w, values, [(function, "itypes", k) for k in range(len(values))])
        outputs, returned = list[Held](), None
        if is_returned(signature.outputs):
            returned = unit.number(signature.outputs[0], (function, "otypes", 0))
        else:
            outputs = _outputs(w, declarations)
        start = f"{returned or 'void'} {unit.function_names[function]}"
        is_static = body is not None and unit.is_static(function)
        header = _header(w, "static " + start if is_static else start, declarations)
        if body is None:
            return unit.external(function, header)
        with w.code.block(header):
            if is_top:
                w.code.pragmas(w.pragmas.of_ports(_ports(w, values, outputs, declarations)))
            _write_pragmas(w, function, values)
            results = w.block(body)
            with placed_at(body.last or function):
                if returned is not None:
                    w.code.leave(f"return {cast(w.scalar(results[0]), returned).code};")
                else:
                    _write_results(w, results, outputs)
    unit.definitions.append(w.code.text())
    return header


def _write_drop_in(w: CWriter, drop_in: DropIn) -> str:
    """Add a function that keeps its C signature, and only the interfaces that it was given."""
    unit, body, named = w.unit, w.function.entry(), c_parameters.declarations(w, drop_in)
    start = drop_in.signature.result.declare(unit.function_names[w.function], unit.is_c)
    linkage = 'extern "C" ' if drop_in.signature.is_extern_c and not unit.is_c else ""
    texts = [
        w.qualified(text, body.arguments[each.members[0].position])
        if len(each.members) == 1
        else text
        for text, each in zip(named.values(), drop_in.parameters, strict=True)
    ]
    header = _header(w, linkage + start, texts)
    with w.code.block(header):
        ports = [
            Port(name, body.arguments[each.members[0].position])
            for name, each in zip(named, drop_in.parameters, strict=True)
        ]
        w.code.pragmas(w.pragmas.of_stated_ports(w.function, ports))
        c_parameters.bind(w, drop_in, list(named), body.arguments)
        _write_pragmas(w, w.function, body.arguments)
        results = w.block(body)
        with placed_at(body.last or w.function):
            c_parameters.return_results(w, drop_in, results)
    unit.definitions.append(w.code.text())
    return header


def _header(w: CWriter, start: str, declarations: list[str]) -> str:
    line = f"{start}({', '.join(declarations) or ('void' if w.unit.is_c else '')})"
    return line if len(line) < 98 else f"{start}(\n    " + ",\n    ".join(declarations) + ")"


def _parameters(w: CWriter, values: Sequence[Value], holders: Sequence[object]) -> list[str]:
    declarations: list[str] = []
    for value, holder in zip(values, holders, strict=True):
        w.held[value], own = w.parameter(value.name, value.type, holder)
        declarations += own
    return declarations


def _outputs(w: CWriter, declarations: list[str]) -> list[Held]:
    """Return the parameters that take the results, and append their declarations."""
    outputs: list[Held] = []
    for position, type_ in enumerate(signature_of(w.function).outputs):
        held, own = w.parameter(f"result{position}", type_, (w.function, "otypes", position))
        if len(own) > 1 or not isinstance(held, Scalar | CArray):
            raise CannotEmitError(f"a result must be a number or of a static shape, not {type_}")
        mark = "*" if w.unit.is_c else "&"
        declarations += [f"{held.number} {mark}{held.code}"] if isinstance(held, Scalar) else own
        outputs.append(held)
    return outputs


def _ports(w: CWriter, values: list[Value], outputs: list[Held], texts: list[str]) -> list[Port]:
    """Return a port for each parameter that `texts` declare."""
    pairs = [*[(value, w.held[value]) for value in values], *[(None, held) for held in outputs]]
    known = {(h.code if isinstance(h, Scalar) else h.name): (value, h) for value, h in pairs}
    names = [text.split()[-1].lstrip("*&").partition("[")[0] for text in texts]
    return [Port(name, *known.get(name, ())) for name in names]


def _write_pragmas(w: CWriter, op: Op, values: Sequence[Value]) -> None:
    w.code.pragmas(w.pragmas.of_function(op))
    for value in values:
        if isinstance(w.held[value], CArray):
            w.code.pragmas(w.pragmas.of_array(value, w.array(value)))


def _write_results(w: CWriter, results: Sequence[Value], outputs: list[Held]) -> None:
    returned: set[str] = set()
    for value, output in zip(results, outputs, strict=True):
        if isinstance(output, Scalar):
            w.code.assign(
                "*" * w.unit.is_c + output.code, cast(w.scalar(value), output.number).code
            )
            continue
        assert isinstance(output, CArray)
        array = w.array(value)
        is_own = w.unit.aliasing.root_of(value).kind == RootKind.LOCAL
        if value.type.kind == MEMREF and w.function in w.unit.called:
            if not is_own or array.name in returned:
                raise CannotEmitError(f"the caller would get a copy of {value.name}, not a view")
            returned.add(array.name)
        w.copy(array, output)


def call(w: CWriter, callee: Op, arguments: Sequence[Held], wishes: Sequence[str]) -> list[Held]:
    """Write a call, and return its results, which are named after `wishes`."""
    signature, codes = signature_of(callee), list[str]()
    if callee in w.unit.drop_ins:
        codes = c_parameters.call_arguments(w, w.unit.drop_ins[callee], arguments)
    else:
        for position, (held, type_) in enumerate(zip(arguments, signature.inputs, strict=True)):
            codes += w.arguments(held, type_, (callee, "itypes", position))
    name, results = w.unit.function_names[callee], list[Held]()
    for position, (wish, type_) in enumerate(zip(wishes, signature.outputs, strict=True)):
        number = w.unit.number(type_, (callee, "otypes", position))
        if is_returned(signature.outputs):
            return [w.let(wish, number, f"{name}({', '.join(codes)})", False)]
        if DYNAMIC in (type_.shape or ()):
            raise CannotEmitError(f"a result must be a number or of a static shape, not {type_}")
        if type_.element is None:
            scalar = w.let(wish, number, "0" if w.unit.is_c else "{}", False)
            results.append(scalar)
            codes.append("&" * w.unit.is_c + scalar.code)
        else:
            array = w.allocate(wish, type_, number)
            results.append(array)
            codes += passed(array, type_, w.indices)
    w.code.say(f"{name}({', '.join(codes)});")
    return results


def _call(w: CWriter, op: Op) -> None:
    callee = w.unit.callee(op)
    if callee is None:
        raise CannotEmitError("the file does not declare this function")
    wishes = [result.name for result in op.results]
    results = call(w, callee, [w.get(operand) for operand in op.operands], wishes)
    w.held.update(zip(op.results, results, strict=True))
    for result in [result for result in op.results if result.type.kind == MEMREF]:
        w.code.pragmas(w.pragmas.of_array(result, w.array(result)))


def _outline(w: CWriter, op: Op) -> None:
    body, function = op.entry(), w.function
    wish = f"{w.unit.function_names[function]}_{op.definition.name.rpartition('.')[2]}"
    name = w.unit.names.fresh(wish, w.code.names)
    inner = w.sibling()
    start = "static void " if w.unit.is_c else "void "
    header = _header(w, start + name, _parameters(inner, body.arguments, body.arguments))
    with inner.code.block(header):
        _write_pragmas(inner, op, body.arguments)
        inner.block(body)
    w.unit.definitions.append(inner.code.text())
    pairs = zip(op.operands, body.arguments, strict=True)
    codes = [code for outer, v in pairs for code in w.arguments(w.get(outer), v.type, v)]
    w.code.say(f"{name}({', '.join(codes)});")


RULES: dict[str, Rule] = {
    "func.call": _call,
    "hls.dataflow.schedule": _outline,
    "hls.dataflow.node": _outline,
}
