"""The rules that write streams."""

from __future__ import annotations

from polyir.codegen import arrays
from polyir.codegen.arrays import CStream
from polyir.codegen.numbers import CannotEmitError, Scalar, cast
from polyir.codegen.writer import CWriter, Rule, by_name
from polyir.ir.core import Op


def _new_stream(w: CWriter, op: Op) -> None:
    found = arrays.stream_of(op.results[0].type)
    if found is None:
        raise CannotEmitError(f"HLS C++ has no type for {op.results[0].type}")
    name, depth = w.code.names.fresh(op.results[0].name), op.attributes.get("depth")
    w.code.declare(name, f"hls::stream<{found[0]}> {name}")
    w.code.pragmas(w.pragmas.of_stream(name, depth.value if depth else found[1]))
    w.held[op.results[0]] = CStream(name, found[0])


def _stream(w: CWriter, op: Op) -> CStream:
    found = w.get(op.operands[0])
    if not isinstance(found, CStream):
        raise CannotEmitError(f"{op.operands[0].name} is not a stream")
    return found


def _read_stream(w: CWriter, op: Op) -> None:
    stream = _stream(w, op)
    item = Scalar(f"{stream.name}.read()", stream.element)
    if op.results:
        w.define(op.results[0], cast(item, w.number(op.results[0])).code, is_pure=False)
    else:
        w.code.say(item.code + ";")


def _write_stream(w: CWriter, op: Op) -> None:
    stream = _stream(w, op)
    w.code.say(f"{stream.name}.write({cast(w.scalar(op.operands[1]), stream.element).code});")


RULES: dict[str, Rule] = by_name(
    ("hls.dataflow.stream", _new_stream),
    ("hls.dataflow.stream_read", _read_stream),
    ("hls.dataflow.stream_write", _write_stream),
)
