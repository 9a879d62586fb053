"""Programs that apply each elementwise op to all pairs of extreme values."""


def on_all_pairs(type_, values, lines):
    """A function that keeps the result `%r` of each line, for each pair `%x`, `%y` of values."""
    size, table = len(values), f"tensor<{len(values)}x{type_}>"
    outputs = [f"memref<{size}x{size}x{result}>" for _, result in lines]
    body = [
        line.replace("%r", f"%r{k}").replace("%t", f"%t{k}")
        + f"\naffine.store %r{k}, %o{k}[%i, %j] : {outputs[k]}"
        for k, (line, _) in enumerate(lines)
    ]
    return "\n".join([
        "func.func @f() -> (" + ", ".join(outputs) + ") {",
        *[f"%o{k} = memref.alloc() : {each}" for k, each in enumerate(outputs)],
        f"%v = arith.constant dense<[{', '.join(map(str, values))}]> : {table}",
        f"affine.for %i = 0 to {size} {{ affine.for %j = 0 to {size} {{",
        f"%x = tensor.extract %v[%i] : {table}\n%y = tensor.extract %v[%j] : {table}",
        *body,
        "}}\nreturn " + ", ".join([f"%o{k}" for k in range(len(lines))]),
        ": " + ", ".join(outputs) + "}",
    ])  # fmt: skip


def integer_programs(width, widest=140):
    t, half = f"i{width}", 1 << width - 1
    values = sorted({v for v in (-half, -half // 3, -1, 0, 1, 5, half - 1) if -half <= v < half})
    binary = "addi subi muli andi ori xori maxsi minui shli shrsi shrui"
    lines = [(f"%r = arith.{name} %x, %y : {t}", t) for name in binary.split()]
    lines += [(f"%r = math.{name} %x : {t}", t) for name in ("absi", "ctlz", "cttz", "ctpop")]
    lines += [(f"%t, %r = arith.mul{s}i_extended %x, %y : {t}", t) for s in "su"]
    lines += [(f"%t, %r = arith.addui_extended %x, %y : {t}, i1", "i1")]
    lines += [(f"%r = arith.cmpi {name}, %x, %y : {t}", "i1") for name in ("eq", "slt", "uge")]
    lines += [(f"%r = arith.{s}itofp %x : {t} to f32", "f32") for s in "su"]
    wide = f"i{widest}"
    lines += [(f"%r = arith.ext{s}i %x : {t} to {wide}", wide) for s in "su" if width < widest]
    divisions = "divsi divui remsi remui floordivsi ceildivsi ceildivui"
    quotients = [(f"%r = arith.{name} %x, %y : {t}", t) for name in divisions.split()]
    divisors = [value for value in values if value not in (0, -1)]
    remainders = on_all_pairs(t, [min(values), -1], [(f"%r = arith.remsi %x, %y : {t}", t)])
    dividing = [on_all_pairs(t, divisors, quotients), remainders] if width > 1 else []
    return [on_all_pairs(t, values, lines), *dividing]


def float_program(t, widest=70, shows_bits=True):
    nan, infinity = {"f16": ("0x7E00", "0x7C00"), "f32": ("0x7FC00000", "0x7F800000")}.get(
        t, ("0x7FC0", "0x7F80")
    )
    below = infinity.replace("0x7", "0xF")
    binary = "addf mulf divf remf maximumf minimumf maxnumf minnumf"
    lines = [(f"%r = arith.{name} %x, %y : {t}", t) for name in binary.split()]
    lines += [(f"%r = math.{name} %x : {t}", t) for name in ("tanh", "rsqrt", "roundeven")]
    lines += [(f"%r = arith.cmpf {name}, %x, %y : {t}", "i1") for name in ("one", "ueq", "ole")]
    for name in ("isinf", "isnan"):
        lines += [(f"%t = math.{name} %x : {t}\n%r = arith.extui %t : i1 to i8", "i8")]
    lines += [(f"%r = arith.fptosi %x : {t} to {to}", to) for to in ("i7", "i32", f"i{widest}")]
    if shows_bits:
        lines += [(f"%r = arith.bitcast %x : {t} to i{t[-2:]}", f"i{t[-2:]}")]
    return on_all_pairs(t, ["0.0", "-0.0", "2.5", "-0.1", "60000.0", nan, infinity, below], lines)
