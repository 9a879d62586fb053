"""Short pairs that look equal to a careless prover, and are not."""

import re

import pytest

import polyir
from polyir.analysis.values.arith_adapter import is_partial
from polyir.dialects.registry import all_definitions

ARRAY = "%m: memref<4xi32>"
EACH = """affine.for %i = 0 to 4 {{; %z = arith.constant 0 : i32
%d = affine.load %m[%i] : memref<4xi32>; %c = arith.cmpi ne, %d, %z : i32
{}; {}; affine.store %q, %m[%i] : memref<4xi32>; }}; return"""
ASSERT, DIVIDE = 'cf.assert %c, "zero"', "%q = arith.divui %x, %d : i32"
CHECKER = f"""func.func private @check(%d: i32) {{; %z = arith.constant 0 : i32
%c = arith.cmpi ne, %d, %z : i32; {ASSERT}; return; }}"""
CHECK = "call @check(%d) : (i32) -> ()"
POISON = """%one = arith.constant 1 : index; %w = arith.addi %n, %one : index
%p = arith.addi %n, %one overflow<nuw> : index; %u = affine.apply affine_map<(d) -> (d)>(%p)"""
UNSIGNED = """%a = affine.load %m[0] : memref<4xi32>; %b = affine.load %m[1] : memref<4xi32>
%c = arith.cmpi eq, %a, %b : i32; %l = arith.constant 1 : i32; %u = arith.constant -2 : i32
%s = arith.constant 1073741824 : i32; scf.if %c {{; scf.for unsigned %i = %l to %u step %s : i32 {{
affine.store {}, %m[3] : memref<4xi32>; }}; }}; return"""
CLEAR = "%z = arith.constant 0 : i32; linalg.fill ins(%z : i32) outs(%m : memref<4xi32>); return"
COPY_OUT = """%t = memref.alloca() : memref<4xi32>; {}
memref.copy %t, %m : memref<4xi32> to memref<4xi32>; %y = affine.load %m[0] : memref<4xi32>"""
READ_GLOBAL = "%g = memref.get_global @g : memref<2xi32>; %y = affine.load %g[1] : memref<2xi32>"
SHIFT = """%x = affine.load %m[%i - 1] : memref<4xi32>
affine.store %x, %m[%i] : memref<4xi32>; }; return"""
NUMBERS_SIGNATURE = "(%n: index, %k: index, %m: memref<4xindex>) -> index"
NUMBERS = f"""%zero = arith.constant 0 : index; %one = arith.constant 1 : index
%huge = arith.constant {2**62} : index; %shifted = arith.shli %n, %k : index
%data = affine.load %m[0] : memref<4xindex>"""
LOCAL, FIRST = "%t = memref.alloca() : memref<4xi32>", "%y = affine.load %t[0] : memref<4xi32>"
BRANCH = "%b = arith.trunci %y : i32 to i1; scf.if %b {; }"
GATHER = f"""{LOCAL}; %k = affine.load %m[0] : memref<4xindex>
%y = memref.load %t[%k] : memref<4xi32>"""
BUFFER = "%t = hls.dataflow.buffer {{depth = 1 : i32{}}} : memref<4xi32>; " + FIRST
NEW_STREAM = "%s = hls.dataflow.stream {depth = 2 : i32} : <i32, 2>"
GET = "%y = hls.dataflow.stream_read %s : (!hls.stream<i32, 2>) -> i32"
TWO = """%x = affine.load %m[0] : memref<4xi32>; %y = affine.load %m[1] : memref<4xi32>
%two = arith.constant 2 : i32; %four = arith.constant 4 : i32"""
SHAPE = "%s = memref.alloca() : memref<2xindex>"
RESHAPE = """%r = memref.reshape %m(%s) : (memref<4xi32>, memref<2xindex>) -> memref<2x2xi32>
return"""
LANE_SUM = """%v = vector.broadcast %x : f32 to vector<{0}xf32>
%r = vector.reduction <add>, %v : vector<{0}xf32> into f32; return %r : f32"""
LANE = "%r = vector.extract {}[{}] : i32 from vector<4xi32>; return %r : i32"
STREAM = "!hls.stream<i32, 2>"
PUTS = [f"hls.dataflow.stream_write {each} : <i32, 2>, i32" for each in ("%s, %x", "%t, %y")]


def pair(signature, first, second, before=""):
    texts = [f"{before}; func.func @f{signature} {{; {body}; }}" for body in (first, second)]
    return [text.replace("; ", "\n") for text in texts]


def applying(expr, operands):
    """B's expression is 0 wherever it is defined."""
    applied = f"%r = affine.apply affine_map<()[a, b, c, d] -> ({expr})>()[{operands}]"
    ends = "return %zero : index", f"{applied}; return %r : index"
    return pair(NUMBERS_SIGNATURE, *[f"{NUMBERS}; {end}" for end in ends])


def chains(*programs):
    """Each step is an op with a constant, and perhaps a flag. The first works on data."""

    def body(steps):
        lines = ["%v0 = affine.load %m[0] : memref<4xi32>"]
        for k, (op, number, *flag) in enumerate(map(str.split, steps)):
            lines.append(f"%c{k} = arith.constant {number} : i32")
            lines.append(f"%v{k + 1} = arith.{op} %v{k}, %c{k} {''.join(flag)} : i32")
        return "; ".join([*lines, f"return %v{len(steps)} : i32"])

    return pair(f"({ARRAY}) -> i32", *map(body, programs))


FLAGS = "", "{fastmathFlags = #llvm.fastmath<nnan>}"
TRAPS = {
    "fastmath flags on an intrinsic": pair(
        "(%x: f32) -> f32",
        *[f"%r = llvm.intr.sqrt(%x) {each} : (f32) -> f32; return %r : f32" for each in FLAGS],
    ),
    "fastmath flags on a call": pair(
        "(%x: f32) -> f32",
        *[f"%r = llvm.call @sqrtf(%x) {each} : (f32) -> f32; return %r : f32" for each in FLAGS],
        "llvm.func @sqrtf(f32) -> f32",
    ),
    "a view of freed memory": pair(
        "()",
        "return",
        """%t = memref.alloc() : memref<4xi32>; memref.dealloc %t : memref<4xi32>
        %s = memref.subview %t[0][2][1] : memref<4xi32> to memref<2xi32, strided<[1]>>; return""",
    ),
    "a cast that asserts a stride": pair(
        "(%m: memref<?x?xi32>)",
        "return",
        "%s = memref.cast %m : memref<?x?xi32> to memref<?x?xi32, strided<[4, 1]>>; return",
    ),
    "a division before its assertion on data": pair(
        f"({ARRAY}, %x: i32)", EACH.format(ASSERT, DIVIDE), EACH.format(DIVIDE, ASSERT)
    ),
    "a division before a callee's assertion": pair(
        "(%d: i32, %x: i32)", f"{CHECK}; {DIVIDE}; return", f"{DIVIDE}; {CHECK}; return", CHECKER
    ),
    "a negative power of zero": pair(
        "(%x: i32)", "return", "%e = arith.constant -2 : i32; %p = math.ipowi %x, %e : i32; return"
    ),
    "a product that overflows one bit": pair(
        "(%x: i1) -> i1",
        "return %x : i1",
        "%e = arith.constant true; %p = arith.muli %x, %e overflow<nsw> : i1; return %p : i1",
    ),
    "a huge offset behind a sum that wraps": pair(
        "(%n: index) -> index",
        "%r = affine.apply affine_map<()[s] -> (s mod 2)>()[%n]; return %r : index",
        f"%h = arith.constant {2**63} : index; %s = arith.addi %n, %h : index; "
        "%r = affine.apply affine_map<()[s] -> ((s - 2) mod 2)>()[%s]; return %r : index",
    ),
    "poison through affine.apply": pair(
        "(%n: index) -> index", f"{POISON}; return %w : index", f"{POISON}; return %u : index"
    ),
    "a branch on poison that A only computes on": pair(
        "(%n: index)",
        f"{POISON}; return",
        f"{POISON}; %c = arith.cmpi eq, %p, %one : index; scf.if %c {{; }}; return",
    ),
    "an unsigned loop under a guard": pair(
        f"({ARRAY})", UNSIGNED.format("%l"), UNSIGNED.format("%s")
    ),
    "a branch on unwritten memory that was copied out": pair(
        f"({ARRAY})", CLEAR, f"{COPY_OUT.format('')}; {BRANCH}; {CLEAR}"
    ),
    "a branch on unwritten memory": pair("()", "return", f"{LOCAL}; {FIRST}; {BRANCH}; return"),
    "a branch on memory that is written only for some data": pair(
        "(%x: i32, %f: f32)",
        "return",
        f"""{LOCAL}; %g = arith.cmpf ord, %f, %f : f32
        scf.if %g {{; affine.store %x, %t[0] : memref<4xi32>; }}; {FIRST}; {BRANCH}; return""",
    ),
    "a branch on unwritten memory at a place that is data": pair(
        "(%m: memref<4xindex>)", f"{GATHER}; return", f"{GATHER}; {BRANCH}; return"
    ),
    "a division by unwritten memory": pair(
        "(%x: i32)", "return", f"{LOCAL}; {FIRST}; %q = arith.divui %x, %y : i32; return"
    ),
    "unwritten memory that is multiplied by 0": pair(
        "() -> i32",
        "%z = arith.constant 0 : i32; return %z : i32",
        f"{LOCAL}; {FIRST}; %z = arith.constant 0 : i32; %r = arith.muli %y, %z : i32"
        "; return %r : i32",
    ),
    "the arbitrary bits of a buffer": pair(
        "(%x: i32) -> i32", f"{BUFFER.format('')}; return %y : i32", "return %x : i32"
    ),
    "another initial value of a buffer": pair(
        "() -> i32",
        *[f"{BUFFER.format(f', init_value = {n} : i32')}; return %y : i32" for n in (1, 2)],
    ),
    "another sum of constants": chains(["addi 1", "addi 2"], ["addi 4"]),
    "a shift by the width": chains(["muli 0"], ["shli 32"]),
    "a flag on a folded sum": chains(["addi 1", "addi 2"], ["addi 3 overflow<nsw>"]),
    "a stream that is read before it is written": pair(
        "(%x: i32) -> i32",
        f"{NEW_STREAM}; {GET}; {PUTS[0]}; return %y : i32",
        "%z = arith.constant 0 : i32; return %z : i32",
    ),
    "a store to a constant of another file": pair(
        "()",
        "return",
        f"{READ_GLOBAL}; affine.store %y, %g[1] : memref<2xi32>; return",
        'memref.global "private" constant @g : memref<2xi32>',
    ),
    "a division that cancels": applying("a floordiv b - c floordiv d", "%one, %n, %one, %n"),
    "a division that is multiplied by 0": applying("(a floordiv b) * c", "%k, %n, %zero, %zero"),
    "a division by data that cancels": applying("(a mod b) * c", "%k, %data, %zero, %zero"),
    "an overflow that cancels": applying("(a * b) floordiv b - c", "%n, %huge, %n, %n"),
    "an overflow of constants": applying("(a + b) floordiv 2 - c", "%huge, %huge, %huge, %n"),
    "terms that overflow and cancel": applying("a * 4 - b * 4", "%huge, %huge, %n, %n"),
    "poison that is multiplied by 0": applying("a * b", "%shifted, %zero, %n, %n"),
    "poison that cancels in a subscript": pair(
        NUMBERS_SIGNATURE,
        f"{NUMBERS}; return %zero : index",
        f"""{NUMBERS}; %y = affine.load %m[symbol(%shifted) * symbol(%zero)] : memref<4xindex>
        return %zero : index""",
    ),
    "a shape from outside": pair(f"({ARRAY}, %s: memref<2xindex>)", "return", RESHAPE),
    "a shape that is not written": pair(f"({ARRAY})", "return", f"{SHAPE}; {RESHAPE}"),
    "a global that is also passed as noalias": pair(
        "()",
        f"{READ_GLOBAL}; affine.store %y, %g[1] : memref<2xi32>; return",
        f"{READ_GLOBAL}; call @h(%g) : (memref<2xi32>) -> (); return",
        f"""memref.global @g : memref<2xi32> = dense<1>
        func.func private @h(%p: memref<2xi32> {{llvm.noalias}}) {{; {READ_GLOBAL}
        affine.store %y, %p[1] : memref<2xi32>; return; }}""",
    ),
    "a linalg op on arrays of unequal sizes": pair(
        "(%a: memref<?xf32>, %b: memref<?xf32>)",
        """%z = arith.constant 0 : index; %n = memref.dim %a, %z : memref<?xf32>
        affine.for %i = 0 to %n {; %x = affine.load %a[%i] : memref<?xf32>
        affine.store %x, %b[%i] : memref<?xf32>; }; return""",
        """linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
        iterator_types = ["parallel"]} ins(%a : memref<?xf32>) outs(%b : memref<?xf32>) {
        ^bb0(%x: f32, %y: f32):; linalg.yield %x : f32; }; return""",
    ),
    "a load from a memref that is poison": pair(
        f"({ARRAY})",
        "return",
        """%p = ub.poison : i1; %t = arith.select %p, %m, %m : memref<4xi32>
        %y = affine.load %t[0] : memref<4xi32>; return""",
    ),
    "the size of a memref that is poison": pair(
        "(%m: memref<?xi32>)",
        "return",
        """%p = ub.poison : i1; %t = arith.select %p, %m, %m : memref<?xi32>
        %z = arith.constant 0 : index; %y = memref.dim %t, %z : memref<?xi32>; return""",
    ),
    "a scalable vector": pair("(%x: f32) -> f32", LANE_SUM.format("4"), LANE_SUM.format("[4]")),
    "another lane of an argument": pair(
        "(%v: vector<4xi32>) -> i32", LANE.format("%v", 0), LANE.format("%v", 1)
    ),
}
# The proof of each of these rests on an assumption that has these words.
CONDITIONAL = {
    "uninitialised element of @g": pair(
        "()",
        "return",
        f"{READ_GLOBAL}; return",
        'memref.global "private" @g : memref<2xi32> = uninitialized',
    ),
    "parallel loops run in order": pair(
        f"({ARRAY})",
        f"affine.for %i = 1 to 4 {{; {SHIFT}",
        f"affine.parallel (%i) = (1) to (4) {{; {SHIFT}",
    ),
    "no stream is passed twice": pair(
        f"(%s: {STREAM}, %t: {STREAM}, %x: i32, %y: i32)",
        f"{PUTS[0]}; {PUTS[1]}; return",
        f"{PUTS[1]}; {PUTS[0]}; return",
    ),
    "promises of alignment": pair(
        f"({ARRAY})", "return", "%b = memref.assume_alignment %m, 4096 : memref<4xi32>; return"
    ),
    "of alignment": pair(
        f"({ARRAY}, %i: index)",
        *[
            f"%v = vector.load %m[%i] {each} : memref<4xi32>, vector<2xi32>; return"
            for each in ("", "{alignment = 64}")
        ],
    ),
    "bounds in linearize_index": pair(
        "(%i: index)",
        "return",
        "%r = affine.linearize_index disjoint [%i, %i] by (4, 4) : index; return",
    ),
    "delinearize_index": pair(
        "(%i: index)",
        "return",
        "%r:2 = affine.delinearize_index %i into (4, 4) : index, index; return",
    ),
    "no local stream is ever full": pair(
        "(%x: i32)",
        "return",
        f"{NEW_STREAM}; affine.for %i = 0 to 9 {{; {PUTS[0]}; }}; return",
    ),
    "overflows": pair(
        "(%n: index)",
        "return",
        "%y = affine.apply affine_map<()[a] -> (a * 5 mod 7)>()[%n]; return",
    ),
    "overflows 64 bits": pair(
        "(%n: index)", "return", "%y = affine.apply affine_map<()[a] -> (a * a)>()[%n]; return"
    ),
}
FILL = "linalg.fill ins(%x : i32) outs(%t : memref<4xi32>)"
BIT = "%b = hcl.get_bit(%x : i32, %n) -> i1; return %b : i1"
EQUAL = {
    "a load of unwritten memory that was copied out": pair(
        f"({ARRAY})", CLEAR, f"{COPY_OUT.format('')}; {CLEAR}"
    ),
    "a branch on written memory": pair(
        "(%x: i32)", "return", f"{LOCAL}; {FILL}; {FIRST}; {BRANCH}; return"
    ),
    "a buffer that is written": pair(
        "(%x: i32) -> i32",
        "return %x : i32",
        f"{BUFFER.format('')}; {FILL}; %r = affine.load %t[2] : memref<4xi32>; return %r : i32",
    ),
    "the initial value of a buffer": pair(
        "() -> i32",
        "%y = arith.constant 7 : i32; return %y : i32",
        f"{BUFFER.format(', init_value = 7 : i32')}; return %y : i32",
    ),
    "a constant buffer": pair(
        "() -> i32",
        "%y = arith.constant 7 : i32; return %y : i32",
        f"""%t = hls.dataflow.const_buffer {{value = dense<[7, 8, 9, 0]> : tensor<4xi32>}}
        : memref<4xi32>; {FIRST}; return %y : i32""",
    ),
    "a sum of constants": chains(["addi 1", "addi 2"], ["addi 3"]),
    "constants that cancel": chains([], ["addi 5", "subi 5"]),
    "a shift for a product": chains(["addi 1", "muli 8"], ["shli 3", "addi 8"]),
    "constants in a sum of two numbers": pair(
        f"({ARRAY}) -> i32",
        f"""{TWO}; %p = arith.addi %x, %two : i32; %q = arith.addi %y, %two : i32
        %r = arith.addi %p, %q : i32; return %r : i32""",
        f"{TWO}; %p = arith.addi %y, %x : i32; %r = arith.addi %p, %four : i32; return %r : i32",
    ),
    "a division by 1 that cancels": applying("a floordiv b - c", "%n, %one, %n, %n"),
    "data that is multiplied by 0": applying("a * b", "%data, %zero, %n, %n"),
    "a shape that is that of the type": pair(
        f"({ARRAY})",
        "return",
        f"""{SHAPE}; %two = arith.constant 2 : index; affine.store %two, %s[0] : memref<2xindex>
        affine.store %two, %s[1] : memref<2xindex>; {RESHAPE}""",
    ),
    "the same lane of an argument": pair(
        "(%v: vector<4xi32>) -> i32",
        LANE.format("%v", 0),
        "%w = vector.shuffle %v, %v [3, 2, 1, 0] : vector<4xi32>, vector<4xi32>; "
        + LANE.format("%w", 3),
    ),
    "a bit at a position that is an argument": pair(
        "(%x: i32, %n: index) -> i1", BIT, f"%z = arith.constant 0 : i32; {BIT}"
    ),
    "an op on too many known values to list": pair(
        "(%x: i32) -> i32", "return %x : i32", "%y = arith.andi %x, %x : i32; return %y : i32"
    ),
    "a division after its assertion": pair(
        f"({ARRAY}, %x: i32)",
        EACH.format(ASSERT, DIVIDE),
        EACH.format(ASSERT, DIVIDE).replace("%d, %z", "%d, %z : i32; %e = arith.addi %z, %z"),
    ),
    "poison that both return": pair(
        "(%n: index) -> index", f"{POISON}; return %u : index", f"{POISON}; return %p : index"
    ),
    "a load of written memory that was copied out": pair(
        f"({ARRAY}, %x: i32)", CLEAR, f"{COPY_OUT.format(FILL)}; {CLEAR}"
    ),
}


@pytest.mark.parametrize("name", TRAPS)
def test_a_trap_is_not_proved(name):
    report = polyir.prove(*TRAPS[name])
    assert report.verdict != "proved"
    assert not any("isl failed" in reason for reason in report.not_proved.values())


@pytest.mark.parametrize("words", CONDITIONAL)
def test_a_proof_states_what_it_rests_on(words):
    assert any(words in each for each in polyir.prove(*CONDITIONAL[words]).assumptions)


@pytest.mark.parametrize("name", EQUAL)
def test_the_harmless_twin_of_a_trap_is_proved(name):
    assert polyir.prove(*EQUAL[name]).verdict == "proved"


def test_each_formula_that_can_make_poison_is_known_to():
    makers = re.compile(r"\b(shift_left|shift_right|truncated|within|POISON)\b")
    codes = [(each.computes, getattr(each.evaluate, "code", "")) for each in all_definitions()]
    names = [name for name, code in codes if makers.search(code)]
    assert "arith.shli" in names
    assert [name for name in names if not is_partial(name)] == []
