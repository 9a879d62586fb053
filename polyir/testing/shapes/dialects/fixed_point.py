"""HeteroCL's and Allo's fixed-point, bit, struct and logical ops."""

from __future__ import annotations

from polyir.dialects.arith.ops import INTEGER_PREDICATES
from polyir.dialects.hcl.handles import DIALECTS
from polyir.testing.builder import ProgramText, Shape, is_float

_FORMATS = ((12, 4), (8, 3), (16, 8), (7, 0), (5, 7), (32, 16), (33, 30), (64, 20), (70, 9))


def _fixed_type(b: ProgramText, dialect: str) -> str:
    width, fraction = b.choose.pick(_FORMATS)
    return f"!{dialect}.{'U' * b.choose.chance(30)}Fixed<{width}, {fraction}>"


def _integer(b: ProgramText, type_: str) -> str:
    """Return a new integer that depends on the data, but is never poison."""
    value, own = b.value(b.element), b.element
    if is_float(own):  # The bits of a NaN are not settled, so only a comparison looks at it.
        value, own = b.define(f"arith.cmpf olt, {value}, {b.constant(own)} : {own}"), "i1"
    wide = b.define(f"arith.extsi {value} : {own} to i80")
    spread = b.define(f"arith.constant {b.choose.between(1, 1 << 40) * 0x1_0001_0001} : i80")
    product = b.define(f"arith.muli {wide}, {spread} : i80")
    return b.define(f"arith.trunci {product} : i80 to {type_}")


def _offer(b: ProgramText, value: str, type_: str) -> None:
    """Let later statements use an integer, as the element type."""
    wide = b.define(f"arith.extsi {value} : {type_} to i80")
    name = "sitofp" if is_float(b.element) else "trunci"
    b.define(f"arith.{name} {wide} : i80 to {b.element}", b.element)
    b.update()


def fixed_point(b: ProgramText) -> None:
    """Add a chain of fixed-point ops, from integers and back."""
    d = b.choose.pick(DIALECTS)
    t = _fixed_type(b, d)

    def number() -> str:
        whole = b.define(f"{d}.int_to_fixed({_integer(b, 'i20')}) : i20 -> {t}")
        amount = b.define(f"arith.constant {b.choose.between(-1, 6)} : i8")
        return b.define(f"{d}.shr_fixed({whole}, {amount}) : ({t}, i8) -> {t}")

    x = number()
    for _ in range(b.choose.between(1, 3)):
        name = b.choose.pick(("mul", "add", "sub", "min", "max", "div", "cmp", "shl", "cast"))
        if name == "cast":
            old, t = t, _fixed_type(b, d)
            x = b.define(f"{d}.fixed_to_fixed({x}) : {old} -> {t}")
        elif name == "shl":
            x = b.define(f"{d}.shl_fixed({x}, {_integer(b, 'i5')}) : ({t}, i5) -> {t}")
        elif name == "cmp":
            y = number()
            test = b.define(f"{d}.cmp_fixed {b.choose.pick(INTEGER_PREDICATES)}, {x}, {y} : {t}")
            x = b.define(f"arith.select {test}, {x}, {y} : {t}")
        else:
            y = number()
            if name == "div":  # No format holds this divisor as zero.
                real = b.define("arith.constant -1.1 : f32")
                y = b.define(f"{d}.float_to_fixed({real}) : f32 -> {t}")
            x = b.define(f'"{d}.{name}_fixed"({x}, {y}) : ({t}, {t}) -> {t}')
    if is_float(b.element):
        b.define(f"{d}.fixed_to_float({x}) : {t} -> {b.element}", b.element)
        b.update()
    else:
        _offer(b, b.define(f"{d}.fixed_to_int({x}) : {t} -> i24"), "i24")


def bit_fields(b: ProgramText) -> None:
    """Add ops that take an integer apart and put it together: as slices, or as a struct."""
    d, width = b.choose.pick(DIALECTS), b.choose.pick((8, 13, 32, 64, 70))
    t, low = f"i{width}", b.choose.below(width)
    hi, lo = [
        b.define(f"arith.constant {n} : index") for n in (b.choose.between(low, width - 1), low)
    ]
    if b.choose.chance(50):  # The position is then known only at run time.
        lo = b.define(f"arith.minui {lo}, {b.index()} : index")
    x = _integer(b, t)
    part = b.define(f"{d}.get_slice({x} : {t}, {hi}, {lo}) -> i6")
    bit = b.define(f"{d}.get_bit({x} : {t}, {lo}) -> i1")
    if b.choose.chance(40):
        struct = f"!{d}.struct<i1, {t}, i6>"
        whole = b.define(f"{d}.struct_construct({bit}, {x}, {part}) : i1, {t}, i6 -> {struct}")
        x = b.define(f"{d}.struct_get {whole}[1] : {struct} -> {t}")
    if b.choose.chance(40):
        name = b.choose.pick(("logical_and", "logical_or"))
        bit = b.define(f"{d}.{name} {bit}, {part} : i1, i6 -> i1")
    x = b.define(f"{d}.bit_reverse({x} : {t})") if b.choose.chance(50) else x
    x = b.define(f"{d}.set_slice({x} : {t}, {hi}, {lo}, {part} : i6) -> {t}")
    _offer(b, b.define(f"{d}.set_bit({x} : {t}, {hi}, {bit} : i1) -> {t}"), t)


SHAPES = (Shape(fixed_point, 2), Shape(bit_fields, 1))
