"""Functions and calls. A dataflow schedule or node becomes a function too, as Vitis wants.

A function returns its result if that is one number. Other results are its last parameters.
"""

from __future__ import annotations

from collections.abc import Sequence

from polyir.affine.solve.solver import Solver
from polyir.analysis.memory.aliasing import RootKind
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import IntegerModel
from polyir.codegen import arithmetic as emit_arithmetic
from polyir.codegen import control as emit_control
from polyir.codegen import memory as emit_memory
from polyir.codegen.arrays import Array, passed
from polyir.codegen.numbers import Scalar, UnsupportedError, cast
from polyir.codegen.unit import Unit, placed_at
from polyir.codegen.writer import Held, Rule, Writer
from polyir.dialects.func.ops import signature_of
from polyir.hls.pragmas import SOLVER_SECONDS, Pragmas
from polyir.ir.core import Op, Value
from polyir.ir.types import DYNAMIC, MEMREF, Type


def new_writer(unit: Unit, function: Op, finished: list[tuple[str, str]]) -> Writer:
    facts = Facts(IntegerModel(), Solver(SOLVER_SECONDS), [], True)
    return Writer(unit, Pragmas(unit, function), _RULES, facts, finished)


def _is_returned(outputs: Sequence[Type]) -> bool:
    return len(outputs) == 1 and outputs[0].element is None


def write_function(unit: Unit, function: Op, is_top: bool, finished: list[tuple[str, str]]) -> None:
    w, signature, body = (
        new_writer(unit, function, finished),
        signature_of(function),
        function.body(),
    )
    values = (
        body.arguments if body else [Value(f"arg{k}", t) for k, t in enumerate(signature.inputs)]
    )
    with placed_at(function):
        declarations = _parameters(w, values, [(function, "itypes", k) for k in range(len(values))])
        outputs = [] if _is_returned(signature.outputs) else _outputs(w, function, declarations)
        returned = None
        if _is_returned(signature.outputs):
            returned = unit.number(signature.outputs[0], (function, "otypes", 0))
        header = _header(f"{returned or 'void'} {unit.function_names[function]}", declarations)
        if body is None:
            finished.append((header, ""))
            return
        with w.code.block(header):
            if is_top:
                _interfaces(w, values, outputs, declarations)
            _directives(w, function, values)
            results = w.block(body)
            with placed_at(body.last or function):
                if returned is not None:
                    w.code.say(f"return {cast(w.scalar(results[0]), returned).code};")
                else:
                    _hand_back(w, function, results, outputs)
    finished.append((header, w.code.text()))


def _header(start: str, declarations: list[str]) -> str:
    line = f"{start}({', '.join(declarations)})"
    return line if len(line) < 98 else f"{start}(\n    " + ",\n    ".join(declarations) + ")"


def _parameters(w: Writer, values: Sequence[Value], holders: Sequence[object]) -> list[str]:
    declarations: list[str] = []
    for value, holder in zip(values, holders, strict=True):
        w.held[value], own = w.parameter(value.name, value.type, holder)
        declarations += own
    return declarations


def _outputs(w: Writer, function: Op, declarations: list[str]) -> list[Held]:
    outputs: list[Held] = []
    for position, type_ in enumerate(signature_of(function).outputs):
        held, own = w.parameter(f"result{position}", type_, (function, "otypes", position))
        if len(own) > 1 or not isinstance(held, Scalar | Array):
            raise UnsupportedError(f"a result must be a number or of a static shape, not {type_}")
        declarations += [f"{held.number} &{held.code}"] if isinstance(held, Scalar) else own
        outputs.append(held)
    return outputs


def _interfaces(
    w: Writer, values: Sequence[Value], outputs: list[Held], declarations: list[str]
) -> None:
    holders: list[tuple[Value | None, Held]] = [(value, w.held[value]) for value in values]
    holders += [(None, held) for held in outputs]
    known = {(h.code if isinstance(h, Scalar) else h.name): (value, h) for value, h in holders}
    names = [text.split()[-1].lstrip("*&").partition("[")[0] for text in declarations]
    ports = [(known[n][0], known[n][1], n) if n in known else (None, None, n) for n in names]
    for text in w.pragmas.of_ports(list(ports)):
        w.code.pragma(text)


def _directives(w: Writer, op: Op, values: Sequence[Value]) -> None:
    texts = w.pragmas.of_function(op)
    for value in values:
        held = w.held[value]
        texts += w.pragmas.of_array(value, held) if isinstance(held, Array) else ()
    for text in texts:
        w.code.pragma(text)


def _hand_back(w: Writer, function: Op, results: Sequence[Value], outputs: list[Held]) -> None:
    returned: set[str] = set()
    for value, output in zip(results, outputs, strict=True):
        if isinstance(output, Scalar):
            w.code.assign(output.code, cast(w.scalar(value), output.number).code)
            continue
        assert isinstance(output, Array)
        array = w.array(value)
        is_own = w.unit.aliasing.root_of(value).kind == RootKind.LOCAL
        if value.type.kind == MEMREF and function in w.unit.called:
            if not is_own or array.name in returned:
                raise UnsupportedError(f"the caller would get a copy of {value.name}, not a view")
            returned.add(array.name)
        w.copy(array, output)


def call(w: Writer, callee: Op, arguments: Sequence[Held], wishes: Sequence[str]) -> list[Held]:
    """Returns the results, named after `wishes`."""
    signature, codes = signature_of(callee), list[str]()
    for position, (held, type_) in enumerate(zip(arguments, signature.inputs, strict=True)):
        codes += w.arguments(held, type_, (callee, "itypes", position))
    name, results = w.unit.function_names[callee], list[Held]()
    for position, (wish, type_) in enumerate(zip(wishes, signature.outputs, strict=True)):
        number = w.unit.number(type_, (callee, "otypes", position))
        if _is_returned(signature.outputs):
            return [w.let(wish, number, f"{name}({', '.join(codes)})", False)]
        if DYNAMIC in (type_.shape or ()):
            raise UnsupportedError(f"a result must be a number or of a static shape, not {type_}")
        if type_.element is None:
            scalar = w.let(wish, number, "{}", False)
            results.append(scalar)
            codes.append(scalar.code)
        else:
            array = w.allocate(wish, type_, number)
            results.append(array)
            codes += passed(array, type_, w.indices)
    w.code.say(f"{name}({', '.join(codes)});")
    return results


def _call(w: Writer, op: Op) -> None:
    callee = w.unit.callee(op)
    if callee is None:
        raise UnsupportedError("the file does not declare this function")
    wishes = [result.name for result in op.results]
    results = call(w, callee, [w.get(operand) for operand in op.operands], wishes)
    w.held.update(zip(op.results, results, strict=True))


def _outline(w: Writer, op: Op) -> None:
    body, function = op.regions[0].blocks[0], w.pragmas.function
    wish = f"{w.unit.function_names[function]}_{op.definition.name.rpartition('.')[2]}"
    name = w.unit.names.fresh(wish, w.code.names)
    inner = Writer(w.unit, w.pragmas, w.rules, w.indices.facts, w.finished)
    header = _header("void " + name, _parameters(inner, body.arguments, body.arguments))
    with inner.code.block(header):
        _directives(inner, op, body.arguments)
        inner.block(body)
    w.finished.append((header, inner.code.text()))
    pairs = zip(op.operands, body.arguments, strict=True)
    codes = [code for outer, v in pairs for code in w.arguments(w.get(outer), v.type, v)]
    w.code.say(f"{name}({', '.join(codes)});")


_RULES: dict[str, Rule] = {
    **emit_arithmetic.RULES,
    **emit_control.RULES,
    **emit_memory.RULES,
    "func.call": _call,
    "hls.dataflow.schedule": _outline,
    "hls.dataflow.node": _outline,
}
