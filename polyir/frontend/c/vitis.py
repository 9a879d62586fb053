"""The operators and the methods of `ap_int`, `ap_fixed` and `hls::stream`."""

from __future__ import annotations

from polyir.dialects.directives.c_types import CFormat, CType
from polyir.frontend.c.building import bits
from polyir.frontend.c.building.arithmetic import PREDICATES, known, scalar_type
from polyir.frontend.c.building.linear import LinearReader
from polyir.frontend.c.building.places import Address, BitSlice, Joined, Place
from polyir.frontend.c.lowering import CLowering, Unchanging
from polyir.frontend.c.reading.clang import Node
from polyir.frontend.c.reading.unit import children
from polyir.frontend.c.variables import unwrapped
from polyir.frontend.errors import TranslationError
from polyir.frontend.promotion import BOOL
from polyir.frontend.types import Kind, UInt, int32
from polyir.frontend.values import TypedValue
from polyir.ir.literals import signed

_RANGES = ("range", "()")
_BITS = ("[]", "bit", "test", "get_bit")
_SETTERS = {"set": 1, "set_bit": 1, "clear": 0, "invert": None}
_BINARY = ("+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>")


def receiver(node: Node) -> Node:
    """Return the object of a method as it was written, and not as its base class."""
    while (node := unwrapped(node)).get("path"):
        node = children(node)[0]
    return node


def call_on_stream(
    lowering: CLowering, name: str, stream: Address, type_: CType, given: list[Node]
) -> Unchanging | Place:
    """Return the result of a method of a stream, whose items have the type `type_`."""
    memory = lowering.memory
    if name not in ("read", "write", "<<", ">>"):
        raise TranslationError(f"polyir cannot hold '{name}', whose result depends on timing")
    if name in ("write", "<<"):
        lowering.put(stream, lowering.value(given[0]), type_)
        return Unchanging(memory.index(0))
    item = lowering.address(given[0]) if given else memory.allocate("item", type_)
    lowering.put(item, memory.load(stream, type_), type_)
    return item


def call_on_number(
    lowering: CLowering, name: str, node: Node, given: list[Node]
) -> Unchanging | Place:
    """Return the result of an operator or a method. `given` starts with its object."""
    given = [receiver(each) for each in given]
    if name in (",", "concat"):
        return Joined(lowering.place(given[0]), lowering.place(given[1]))
    if name in _RANGES + _BITS:
        return _slice(lowering, name, lowering.place(given[0]), given[1:])
    if name in ("++", "--", "reverse", "lrotate", "rrotate", *_SETTERS) or (
        name.endswith("=") and name not in PREDICATES
    ):
        return _update(lowering, name, given)
    out, values = lowering.out, [lowering.number(each) for each in given]
    if not name[0].isalpha():  # A range has the width of its whole in arithmetic.
        types = [scalar_type(lowering.type_of(each)) for each in given]
        values = [*map(out.convert, values, types)]
    return Unchanging(lowering.converted(_computed(lowering, name, values), lowering.type_of(node)))


def _computed(lowering: CLowering, name: str, values: list[TypedValue]) -> TypedValue:
    out, first = lowering.out, values[0]
    if len(values) == 2:
        return (bits.compare if name in PREDICATES else bits.binary)(out, name, *values)
    if name == "-":
        return bits.binary(out, "-", out.convert(0, BOOL), first)
    if name == "~":
        return out.op("xori", first.type, first, out.convert(-1, UInt(first.type.width)))
    if name in ("!", "iszero", "is_zero"):
        return out.negated(out.convert(first, BOOL))
    if name in ("sign", "is_neg"):
        return out.test("slt", first, 0) if first.type.signed else out.convert(0, BOOL)
    if name.endswith("_reduce"):
        return bits.reduced(out, name.removesuffix("_reduce"), first)
    if name == "length":
        return out.convert(first.type.width, int32)
    if name == "countLeadingZeros":
        return out.op("math.ctlz", UInt(first.type.width), first)
    if name in ("+", "get") or name.startswith(("to_", " ")):  # The last is a conversion.
        return first
    raise TranslationError(f"polyir cannot hold a call to '{name}'")


def _slice(lowering: CLowering, name: str, whole: Place, given: list[Node]) -> BitSlice:
    out, width = lowering.out, lowering.memory.type_at(whole).width
    ends = [lowering.number(each) for each in given] or [
        out.convert(n, int32) for n in (width - 1, 0)
    ]
    if name == "get_bit" and lowering.memory.type_at(whole).kind == Kind.FIXED:
        ends = [out.op("addi", int32, ends[0], lowering.memory.type_at(whole).fraction)]
    for end in [known(each) for each in ends]:
        if end is not None and not 0 <= end < width:
            raise TranslationError(f"a number of {width} bits has no bit {end}")
    high, low = [LinearReader({}).modular(each.value, int32.width) for each in (ends[0], ends[-1])]
    terms, distance = high.plus(low, -1)
    distance = signed(distance, int32.width)
    if terms or abs(distance) >= width:
        raise TranslationError("polyir needs a range of bits to have a constant length")
    return BitSlice(whole, ends[0] if distance < 0 else ends[-1], abs(distance) + 1, distance < 0)


def _update(lowering: CLowering, name: str, given: list[Node]) -> Unchanging | Place:
    out, memory, type_ = lowering.out, lowering.memory, lowering.type_of(given[0])
    if name in _SETTERS:
        place: Place = _slice(lowering, name, lowering.place(given[0]), given[1:2])
        if name == "invert":
            memory.store(place, out.negated(memory.number_at(place).viewed_as(BOOL)))
        else:
            memory.store(
                place, lowering.truth(given[2]) if given[2:] else out.convert(_SETTERS[name], BOOL)
            )
        return Unchanging(memory.index(0))
    change = (
        lowering.number(given[1])
        if given[1:] and name not in ("++", "--")
        else out.convert(1, BOOL)
    )
    place, old = lowering.place(given[0]), None
    new = change
    if name != "=":
        loaded = memory.load(place, type_)
        assert isinstance(loaded, TypedValue)
        old = out.convert(loaded, scalar_type(type_))
        new = _changed(lowering, name, old, change)
    new = lowering.converted(new, type_)
    is_part = isinstance(place, BitSlice | Joined)
    memory.store(place, out.convert(new, memory.type_at(place)) if is_part else new)
    return Unchanging(old) if old and name in ("++", "--") and given[1:] else place


def _changed(lowering: CLowering, name: str, old: TypedValue, change: TypedValue) -> TypedValue:
    out, width = lowering.out, old.type.width
    if name == "reverse":
        return bits.reversed_bits(out, old).viewed_as(old.type)
    if name in ("lrotate", "rrotate"):
        plain, rest = old.viewed_as(UInt(width)), out.op("subi", int32, width, change)
        left, right = (change, rest) if name == "lrotate" else (rest, change)
        parts = bits.binary(out, "<<", plain, left), bits.binary(out, ">>", plain, right)
        return out.op("ori", plain.type, *parts)
    if old.type.kind != Kind.FIXED and change.type.kind == Kind.FIXED:
        change = bits.assigned(out, change, bits.whole_part(change.type), CFormat(0))
    if change.type.kind == Kind.FLOAT:
        raise TranslationError(f"'{name}' needs the float to be converted first")
    return bits.binary(out, name[0] if name in ("++", "--") else name[:-1], old, change)
