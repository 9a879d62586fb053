"""Turns `#pragma HLS` into directives. One that polyir has none for gets a warning."""

from __future__ import annotations

import re
from typing import NamedTuple

from polyir.dialects.directives.loops import (
    ANY_INTERVAL,
    FULLY,
    Directives,
    off_attribute,
    trips_attribute,
    warn_at,
)
from polyir.dialects.directives.partitions import Split, combined, partition_of, set_partition
from polyir.dialects.directives.storage import (
    INTERFACE,
    INTERFACE_MODES,
    STORAGE,
    interface_attribute,
    storage_attribute,
)
from polyir.dialects.func.build import annotate
from polyir.dialects.streams.build import DEFAULT_DEPTH, depth_attribute
from polyir.frontend.c.building.arithmetic import known
from polyir.frontend.c.building.places import Address, Cells, leaves_of
from polyir.frontend.c.lowering import CLowering
from polyir.frontend.c.reading.clang import Node
from polyir.frontend.c.reading.preprocessed import Pragma
from polyir.frontend.c.reading.unit import CUnit, end_of, start_of
from polyir.frontend.errors import TranslationError
from polyir.frontend.streams import StreamType
from polyir.ir.attributes import Attribute
from polyir.ir.core import Op, Value

_HARMLESS = re.compile(
    r"(end)?scop\b|once\b|(GCC|clang) diagnostic|STDC FP_CONTRACT OFF|(end)?region"
)
_OPTION = re.compile(r"([\w.]+)\s*(?:=\s*(\S+))?|\S+")
_ON_VARIABLES = ("array_partition", "stream", "bind_storage", "resource", "interface")
_KINDS = ("complete", "cyclic", "block")


class HlsPragma(NamedTuple):
    """A pragma's name and options. Names and keys are in lower case; a bare word has no value."""

    offset: int
    name: str
    options: dict[str, str]


def read_pragma(pragma: Pragma) -> HlsPragma:
    """Split a pragma into its words. One that is not Vitis's has no name."""
    if re.fullmatch(r"unroll\s*(\(?\s*\d+\s*\)?)?\s*", pragma.text):
        count = re.sub(r"\D", "", pragma.text)
        return HlsPragma(pragma.offset, "unroll", {"factor": count} if count else {})
    words = [
        ((each[1] or each[0]).lower(), each[2] or "") for each in _OPTION.finditer(pragma.text)
    ]
    if len(words) < 2 or words[0][0] != "hls":
        return HlsPragma(pragma.offset, "", {})
    return HlsPragma(pragma.offset, words[1][0], dict(words[2:]))


def pragmas_by_owner(unit: CUnit, function: Node) -> dict[str, list[HlsPragma]]:
    """Return a function's pragmas, by the id of the variable, loop or function that each is for."""
    if "pragmas" not in function:
        survey, function["pragmas"] = unit.survey(function), {}
        for given in [each for each in survey.pragmas if not _HARMLESS.match(each.text)]:
            pragma, owner = read_pragma(given), function
            name = pragma.options.get("port" if pragma.name == "interface" else "variable", "")
            if pragma.name in _ON_VARIABLES and name != "return":
                local = survey.variables_named(name, pragma.offset)
                owner = (local or unit.constants.get(name, [function]))[-1]
            elif not given.text.startswith("unroll"):
                around = [op for op in survey.loops if start_of(op) < given.offset < end_of(op)]
                owner = around[-1] if around and name != "return" else function
            else:  # Clang's own pragma stands before its loop.
                owner = next((op for op in survey.loops if start_of(op) > given.offset), function)
            function["pragmas"].setdefault(owner["id"], []).append(pragma)
    found: dict[str, list[HlsPragma]] = function["pragmas"]
    return found


class _PragmaReader:
    """Takes the options of one pragma, and then warns of those that were left."""

    def __init__(self, lowering: CLowering, pragma: HlsPragma) -> None:
        self._lowering, self._offset = lowering, pragma.offset
        self.name, self.left = pragma.name, dict(pragma.options)

    def word(self, *keys: str) -> str:
        """Return the first of these bare words that the pragma has, or nothing."""
        found = [key for key in keys if self.left.get(key, "false").lower() in ("", "true")]
        for key in keys:
            self.left.pop(key, None)
        return found[0] if found else ""

    def number(self, key: str, default: int, least: int = 1) -> int:
        """Return the constant that an option has."""
        if key not in self.left:
            return default
        text = self.left.pop(key)
        found: int | None = known(self._lowering.spelled_integer(text, self._offset))
        if found is None or not least <= found < 1 << 31:
            raise TranslationError(f"'{key}' needs a constant of at least {least}, not '{text}'")
        return found

    def warn(self, message: str) -> None:
        """Warn at the pragma's line."""
        warn_at(self._lowering.unit.text.locate(self._offset), message)

    def ignore(self, reason: str) -> None:
        """Warn that the whole pragma has no effect."""
        self.left = {}
        self.warn(f"this pragma is ignored: {reason}")

    def finish(self) -> None:
        """Warn of each option that nothing took."""
        for key in self.left:
            self.warn(f"the option '{key}' is ignored: polyir has no directive for it")


def _readers(lowering: CLowering, id_: str) -> list[_PragmaReader]:
    found = pragmas_by_owner(lowering.unit, lowering.scope.function).get(id_, [])
    return [_PragmaReader(lowering, each) for each in found]


def direct(lowering: CLowering, node: Node, op: Op | None) -> None:
    """Give a loop or a function its directives. Without an `op`, nothing is left to have them."""
    is_function = node is lowering.scope.function
    for reader in _readers(lowering, node["id"]):
        try:
            found = _directives(reader, is_function)
            if op is not None:
                op.attributes = op.attributes | found
            elif reader.name != "inline":
                raise TranslationError(
                    "the function is inlined" if is_function else "this is no loop"
                )
        except TranslationError as error:
            reader.ignore(str(error))
        reader.finish()


def _directives(reader: _PragmaReader, is_function: bool) -> dict[str, Attribute]:
    name = reader.name
    if name in ("pipeline", "loop_flatten", "inline", "unroll") and reader.word("off"):
        if name == "unroll":
            return Directives(unroll=1).as_attributes()
        return off_attribute(name.removeprefix("loop_"))
    if name == "pipeline":
        interval, rewind = reader.number("ii", ANY_INTERVAL), bool(reader.word("rewind"))
        return Directives(interval, rewind=rewind).as_attributes()
    if name == "dataflow":
        return Directives(dataflow=True).as_attributes()
    if is_function and name in ("inline", "top"):
        return Directives(inline=True).as_attributes() if name == "inline" else {}
    if is_function and name == "interface" and reader.left.get("port") == "return":
        return {INTERFACE: _interface(reader)}
    if not is_function and name == "unroll":
        return Directives(unroll=reader.number("factor", FULLY)).as_attributes()
    if not is_function and name == "loop_flatten":
        return Directives(flatten=True).as_attributes()
    if not is_function and name == "loop_tripcount":
        least, most = reader.number("min", 0, 0), reader.number("max", 0, 0)
        reader.left.pop("avg", None)
        return trips_attribute(least, max(least, most))
    if name in _ON_VARIABLES:
        raise TranslationError("it names no variable that is declared here")
    if name == "dependence":
        raise TranslationError("polyir works out the dependences itself")
    raise TranslationError("polyir has no directive for it here")


def _interface(reader: _PragmaReader) -> Attribute:
    reader.left.pop("port")
    mode = reader.word(*[key for key in reader.left if re.fullmatch(INTERFACE_MODES, key)])
    options = {"mode": mode} if mode else {}
    for key, text in list(reader.left.items()):
        is_count = key in ("depth", "latency") or key.startswith(("num_", "max_"))
        options[key] = str(reader.number(key, 0, 0)) if is_count else text.strip('"')
    reader.left = {}
    found = interface_attribute(options)
    if found is None:
        raise TranslationError("polyir cannot read its options")
    return found


def direct_variable(
    lowering: CLowering, id_: str, address: Address | None, ports: list[Value]
) -> None:
    """Give a variable its directives. `ports` are its arguments, if it is the top's parameter."""
    for reader in _readers(lowering, id_):
        try:
            if reader.name == "interface":
                if not ports:
                    raise TranslationError("it names no parameter of the top function")
                annotate(lowering.out.builder.rewriter, ports[0], INTERFACE, _interface(reader))
            else:
                reader.left.pop("variable")
                _direct_array(lowering, reader, address)
        except TranslationError as error:
            reader.ignore(str(error))
        reader.finish()


def _direct_array(lowering: CLowering, reader: _PragmaReader, address: Address | None) -> None:
    rewriter = lowering.out.builder.rewriter
    leaves = [] if address is None else leaves_of(address.storage)
    arrays = [each.array for each in leaves if isinstance(each, Cells)]
    streams = [each for each in arrays if isinstance(each.type, StreamType)]
    if address is None or not arrays or (reader.name == "stream") != bool(streams):
        if streams and reader.name == "array_partition":  # Each is a FIFO of its own anyway.
            reader.left = {}
            return
        raise TranslationError(
            f"its variable is no {'stream' if reader.name == 'stream' else 'array'}"
        )
    if reader.name == "stream":
        depth = depth_attribute(reader.number("depth", DEFAULT_DEPTH))
        for op in [each.value.op for each in streams]:
            if op is None:
                raise TranslationError("a stream gets its depth where it is declared")
            op.attributes = op.attributes | depth
    elif reader.name == "array_partition":
        kind = reader.left.pop("type", "").lower() or reader.word(*_KINDS) or "complete"
        axis, factor = reader.number("dim", 1, 0), reader.number("factor", 1)
        skipped = len(address.outer) + max(len(address.subscripts) - 1, 0)
        if kind not in _KINDS or address.is_flat or skipped + axis > len(arrays[0].type.shape):
            raise TranslationError("its array has no such axis, or there is no such type")
        for array in arrays:
            axes = range(1 - skipped, len(array.type.shape) + 1 - skipped)
            split = Split(kind, 1 if kind == "complete" else factor)
            asked = tuple([split if k > 0 and axis in (0, k) else Split() for k in axes])
            if whole := combined([asked, partition_of(array.value) or asked]):
                set_partition(rewriter, array.value, whole)
    else:
        words = [reader.left.pop(key, "").lower() for key in ("core", "type", "impl")]
        found = storage_attribute("_".join(filter(None, words)))
        if found is None:
            raise TranslationError("polyir does not know this kind of memory")
        for array in arrays:
            annotate(rewriter, array.value, STORAGE, found)
