"""Programs that grow in one way each, on which a careless algorithm takes more than linear time.

    slow_shapes.py SHAPE SIZE > program.mlir

A shape returns the text for a size. Its entry point is called `f`.
"""

import sys

SMALL = "memref<8xf32>"


def function(arguments, lines, name="@f"):
    return "\n".join([f"func.func {name}({arguments}) {{", *lines, "return", "}\n"])


def squared(k, source, target, array):
    return (
        f"%x{k} = affine.load {source} : {array}\n"
        f"%y{k} = arith.mulf %x{k}, %x{k} : f32\n"
        f"affine.store %y{k}, {target} : {array}"
    )


def guarded_loop(condition, body):
    return ["affine.for %i = 0 to 8 {", f"affine.if {condition}(%i) {{", body, "}", "}"]


def unrolled(size):
    """A loop that was unrolled fully."""
    array = f"memref<{size}xf32>"
    lines = [squared(k, f"%a[{k}]", f"%b[{k}]", array) for k in range(size)]
    return function(f"%a: {array}, %b: {array}", lines)


def accesses(size):
    """A loop that was unrolled `size` times."""
    array = f"memref<{8 * size}xf32>"
    lines = [squared(k, f"%a[%i + {k}]", f"%a[%i + {k}]", array) for k in range(size)]
    return function(
        f"%a: {array}", [f"affine.for %i = 0 to {8 * size} step {size} {{", *lines, "}"]
    )


def tiled_sum(headers, subscripts):
    array, place = f"memref<{'10x' * len(subscripts)}f32>", ", ".join(subscripts)
    body = [
        f"%x = affine.load %a[{place}] : {array}",
        f"%y = affine.load %b[{place}] : {array}",
        "%z = arith.addf %x, %y : f32",
        f"affine.store %z, %b[{place}] : {array}",
    ]
    opened = [header + " {" for header in headers]
    return function(f"%a: {array}, %b: {array}", [*opened, *body, *["}"] * len(headers)])


def tiled(size):
    """An array of `size` axes, each tiled by 4, with a guard for its last tile."""
    axes, inside = range(size), "affine_set<(d0, d1) : (9 - d0 * 4 - d1 >= 0)>"
    headers = [f"affine.for %t{k} = 0 to 3" for k in axes]
    headers += [f"affine.for %p{k} = 0 to 4" for k in axes]
    headers += [f"affine.if {inside}(%t{k}, %p{k})" for k in axes]
    return tiled_sum(headers, [f"%t{k} * 4 + %p{k}" for k in axes])


def tiledmin(size):
    """The same tiles with `min` bounds, as mlir-opt writes them."""
    axes, first, last = range(size), "affine_map<(d0) -> (d0)>", "affine_map<(d0) -> (d0 + 4, 10)>"
    headers = [f"affine.for %t{k} = 0 to 10 step 4" for k in axes]
    headers += [f"affine.for %p{k} = {first}(%t{k}) to min {last}(%t{k})" for k in axes]
    return tiled_sum(headers, [f"%p{k}" for k in axes])


def chain(size, result):
    lines = [
        "affine.for %x0 = 0 to 64 {",
        *[f"%x{k + 1} = affine.apply affine_map<(d0) -> ({result})>(%x{k})" for k in range(size)],
        f"affine.if affine_set<(d0) : (40 - d0 >= 0)>(%x{size}) {{",
        f"affine.store %v, %a[%x{size}] : memref<64xf32>",
        "}\n}",
    ]
    return function("%a: memref<64xf32>, %v: f32", lines)


def applies(size):
    """A chain of linear maps."""
    return chain(size, "d0 + 1")


def modchain(size):
    """A chain of maps that step round a ring buffer."""
    return chain(size, "(d0 + 1) mod 64")


def shuffle(size):
    """A chain of transposes, each of which uses its operand twice."""
    return chain(size, "(d0 mod 8) * 8 + d0 floordiv 8")


def elseif(size):
    """A switch, as guards that nest in each other's `else`."""
    array = f"memref<{size}xf32>"
    cases = [
        f"affine.if affine_set<(d0) : (d0 - {k} == 0)>(%i) {{\n"
        f"affine.store %v, %a[{size - 1 - k}] : {array}\n}} else {{"
        for k in range(size)
    ]
    lines = [f"affine.for %i = 0 to {size} {{", *cases, *["}"] * (size + 1)]
    return function(f"%a: {array}, %v: f32", lines)


def arrays(size):
    """Many arguments, and a pipelined loop that copies each to the next."""
    loops = [
        "affine.for %i = 0 to 16 {\n"
        f"%x = affine.load %a{k}[%i] : memref<16xf32>\n"
        f"affine.store %x, %a{k + 1}[%i] : memref<16xf32>\n"
        "} {pipeline_ii = 1 : i32}"
        for k in range(size)
    ]
    return function(", ".join(f"%a{k}: memref<16xf32>" for k in range(size + 1)), loops)


def weights(size, literal):
    array = f"memref<{size}xf32>"
    copy = f"%x = affine.load %w[%i] : {array}\naffine.store %x, %a[%i] : {SMALL}"
    lines = guarded_loop("affine_set<(d0) : (d0 >= 0)>", copy)
    table = f'memref.global "private" constant @w : {array} = dense<{literal}>\n'
    return table + function(f"%a: {SMALL}", [f"%w = memref.get_global @w : {array}", *lines])


def scattered(size):
    return [k * 2654435761 % 2**24 for k in range(size)]


def hexw(size):
    """A table of weights in hexadecimal."""
    return weights(size, '"0x' + "".join(f"{bits:06X}3F" for bits in scattered(size)) + '"')


def decw(size):
    """A table of weights in decimal."""
    return weights(size, "[" + ", ".join(f"{bits / 2**24:.6e}" for bits in scattered(size)) + "]")


def splat(size):
    """A large tensor of one number, which takes few bytes to write."""
    tensor = f"tensor<{size}x1024xf32>"
    return (
        f"func.func @f() -> {tensor} {{\n"
        f"%z = arith.constant dense<0.0> : {tensor}\n"
        f"return %z : {tensor}\n}}\n"
    )


def calls(size):
    """A chain of functions, each of which calls the next."""
    functions = []
    for k in range(size):
        store = f"affine.store %v, %a[{k % 8}] : {SMALL}"
        lines = ["affine.if affine_set<() : (1 >= 0)>() {", store, "}"]
        if k + 1 < size:
            lines.append(f"func.call @f{k + 1}(%a, %v) : ({SMALL}, f32) -> ()")
        functions.append(function(f"%a: {SMALL}, %v: f32", lines, f"private @f{k}" if k else "@f"))
    return "".join(functions)


def chunks(size):
    """A test file of many chunks, whose functions all have one name."""
    text = function(
        f"%a: {SMALL}, %v: f32", guarded_loop("#s", f"affine.store %v, %a[%i] : {SMALL}")
    )
    return "// -----\n".join(
        f"#s = affine_set<(d0) : (d0 + {k} >= 0)>\n{text}" for k in range(size)
    )


def adds(size):
    """A reduction that was unrolled fully."""
    array = f"memref<{size}xi32>"
    lines = [
        f"%x{k} = affine.load %a[{k}] : {array}\n%s{k + 1} = arith.addi %s{k}, %x{k} : i32"
        for k in range(size)
    ]
    header = f"func.func @f(%a: {array}, %s0: i32) -> i32 {{"
    return "\n".join([header, *lines, f"return %s{size} : i32", "}\n"])


def idxchain(size):
    """An index that is bumped over and over, as after unrolling and lowering."""
    lines = [
        "%c1 = arith.constant 1 : index",
        "affine.for %x0 = 0 to 64 {",
        *[f"%x{k + 1} = arith.addi %x{k}, %c1 : index" for k in range(size)],
        f"memref.store %v, %a[%x{size}] : memref<?xf32>",
        "}",
    ]
    return function("%a: memref<?xf32>, %v: f32", lines)


def nestedmod(size):
    """One guard, whose remainders nest."""
    nested = "(" * size + "d0" + "".join(f" * 3 + 1) mod {1000 - k}" for k in range(size))
    condition = f"affine_set<(d0) : ({nested} - 5 >= 0)>"
    lines = guarded_loop(condition, f"affine.store %v, %a[0] : {SMALL}")
    return function(f"%a: {SMALL}, %v: f32", lines)


# Each shape has the size at which its growth is measured.
SHAPES = {
    shape.__name__: (shape, size)
    for shape, size in (
        (unrolled, 1000),
        (accesses, 500),
        (tiled, 10),
        (tiledmin, 10),
        (applies, 2000),
        (modchain, 1000),
        (shuffle, 1000),
        (elseif, 150),
        (arrays, 300),
        (hexw, 200_000),
        (decw, 200_000),
        (splat, 1000),
        (calls, 500),
        (chunks, 300),
        (adds, 2000),
        (idxchain, 2000),
        (nestedmod, 100),
    )
}

if __name__ == "__main__":
    print(SHAPES[sys.argv[1]][0](int(sys.argv[2])), end="")
