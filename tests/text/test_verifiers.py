"""What later stages assume of an op, the reader checks. mlir-opt refuses each of these too."""

import subprocess

import pytest

import polyir
import polyir.hls
from support.outside import mlir_opt, need

ARGUMENTS = (
    "%a: memref<32xf32>, %m: memref<4x8xf32>, %b: memref<64xi8>, %s: memref<2xi32>, "
    "%v: vector<4xf32>, %t: tensor<4xf32>, %x: f32, %k: i32, %n: index, %c: i1, "
    "%p: memref<4x8xf32, strided<[16, 1], offset: ?>>, %e: memref<64xi8, strided<[2]>>"
)
SYMBOLS = "memref.global @g : memref<2xi32> = dense<1>\nfunc.func private @h(i32)\n"
ROW, GRID = "memref<32xf32>", "memref<4x8xf32>"
EXPAND = f"memref.expand_shape %a {{}} output_shape {{}} : {ROW} into {GRID}"
REINTERPRET = (
    f"memref.reinterpret_cast %a to offset: {{}}, sizes: {{}}, strides: {{}} : {ROW} to {GRID}"
)
PADDED = "memref<4x8xf32, strided<[16, 1], offset: ?>>"
TARGETS = "\n^one(%y: i32):\nreturn\n^two(%z: i32):"
PARALLEL = "%r = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x) -> f32"

INVALID_OPS = [
    (EXPAND.format("[[64, 1]]", "[4, 8]"), "axes 0 to 1 in order"),
    (EXPAND.format("[[1, 0]]", "[4, 8]"), "axes 0 to 1 in order"),
    (EXPAND.format("[[0], [1]]", "[4, 8]"), "in 1 group"),
    (EXPAND.format("[[0, 1]]", "[4]"), "sizes that are not those"),
    (f"memref.collapse_shape %m [[0, 1]] : {GRID} into memref<31xf32>", "multiply to 31"),
    (f"memref.collapse_shape %m [] : {GRID} into memref<f32>", "sizes of 1"),
    (f"memref.collapse_shape %m [[0, 1]] : {GRID} into memref<32xi32>", "one element type"),
    (REINTERPRET.format("[0]", "[4, 8]", "[8]"), "a stride for each axis"),
    (REINTERPRET.format("[]", "[4, 8]", "[8, 1]"), "one offset"),
    (REINTERPRET.format("[0]", "[4, 9]", "[8, 1]"), "sizes that are not those"),
    (f"memref.subview %a[0] [4] [1] : {ROW} to memref<5xf32>", "sizes that are not those"),
    (f"memref.subview %a[0] [-4] [1] : {ROW} to memref<?xf32>", "negative size"),
    (f"memref.subview %a[0, 0] [4] [1] : {ROW} to memref<4xf32>", "a stride for each axis"),
    (f"memref.transpose %m (i, j) -> (i, i) : {GRID} to memref<4x4xf32>", "a permutation"),
    (f"memref.transpose %m (i, j) -> (j, i) : {GRID} to {GRID}", "does not give the shape"),
    (f"memref.subview %a[2] [4] [1] : {ROW} to memref<4xf32>", "another offset"),
    (f"memref.subview %a[%n] [4] [1] : {ROW} to memref<4xf32>", "another offset"),
    (f"memref.subview %m[0, 0] [4, 1] [1, 1] : {GRID} to memref<4xf32>", "other strides"),
    (f"memref.transpose %m (i, j) -> (j, i) : {GRID} to memref<8x4xf32>", "other strides"),
    (f"memref.cast %a : {ROW} to memref<32xf32, strided<[2]>>", "other strides"),
    ("memref.view %b[%n][] : memref<64xi8> to memref<?xf32>", "each dynamic size"),
    (f"memref.view %a[%n][] : {ROW} to memref<2xf32>", "one axis of i8"),
    (f"memref.reshape %m(%s) : ({GRID}, memref<2xi32>) -> {ROW}", "a size for each axis"),
    (f"memref.cast %a : {ROW} to {GRID}", "to agree"),
    (f"memref.copy %a, %m : {ROW} to {GRID}", "to agree"),
    (f"memref.atomic_rmw addi %x, %a[%n] : (f32, {ROW}) -> f32", "cannot do 'addi'"),
    ("memref.get_global @g : memref<3xi32>", "to be memref<2xi32>"),
    ("memref.get_global @h : memref<2xi32>", "not a global"),
    ("memref.alloc() : memref<4xf32, strided<[1, 1]>>", "needs 1 stride"),
    ("memref.alloc() : memref<4xf32, affine_map<(i, j) -> (j, i)>>", "1 dimension"),
    (f"memref.alloc() : memref<{2**63}xf32>", "64 bits"),
    ("tensor.cast %t : tensor<4xf32> to tensor<5xf32>", "to agree"),
    ("tensor.from_elements %x : tensor<2xf32>", "each element"),
    (f"vector.load %a[%n] : {ROW}, vector<4xi32>", "cannot access"),
    ("arith.constant dense<1> : vector<?xi32>", "positive numbers"),
    ("memref.alloc(%n) : memref<[4]xf32>", "only a vector"),
    ("arith.constant 1 : complex<f32>", "cannot give"),
    ("vector.broadcast %v : vector<4xf32> to vector<8xf32>", "cannot turn"),
    ("vector.extract %v[4] : f32 from vector<4xf32>", "outside"),
    ("vector.extract %v[0, 0] : f32 from vector<4xf32>", "more indices"),
    ("vector.insert %k, %v[0] : i32 into vector<4xf32>", "one element type"),
    ("vector.shuffle %v, %v [8] : vector<4xf32>, vector<4xf32>", "out of range"),
    ("arith.extsi %k : i32 to i8", "cannot turn"),
    ("arith.index_cast %k : i32 to i64", "cannot turn"),
    ("arith.bitcast %x : f32 to i64", "cannot turn"),
    ("arith.fptosi %v : vector<4xf32> to i32", "one shape"),
    ("arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<3x2xi32>", "of the shape"),
    ("arith.constant dense<[1]> : tensor<2xi32>", "of the shape"),
    ("arith.constant dense<1.5> : tensor<2xi32>", "needs integers"),
    ("arith.constant 1 : vector<2xi32>", "needs 'dense"),
    ("func.constant @h : (f32) -> ()", "to be (i32) -> ()"),
    ('"func.call_indirect"(%k) : (i32) -> ()', "a function to call"),
    ("scf.for %i = %x to %x step %x : f32 {}", "count in integers"),
    (PARALLEL + " { scf.reduce }", "reduces ()"),
    ("scf.reduce", "must be in an 'scf.parallel'"),
    ("%r = scf.execute_region -> f32 { %y = arith.negf %x : f32 }", "end with 'scf.yield'"),
    ("scf.index_switch %n case 1 { scf.yield } case 1 { scf.yield } default {}", "twice"),
    (f"cf.cond_br %c, ^one(%k, %k : i32, i32), ^two{TARGETS}", "groups of [1, 2, 0]"),
    (f"cf.switch %k : i32, [default: ^one(%k, %k : i32, i32), 1: ^two]{TARGETS}", "groups of"),
    (
        '"cf.cond_br"(%c, %k, %k)[^one, ^two] <{operandSegmentSizes = array<i32: 1, 0, 2>}>'
        f" : (i1, i32, i32) -> (){TARGETS}",
        "groups of [1, 0, 2]",
    ),
    (
        '"memref.alloc"(%n) <{operandSegmentSizes = array<i32: 0, 1>}> : (index) -> memref<?xf32>',
        "but needs [1, 0]",
    ),
    (
        '"scf.parallel"(%n, %n, %n) <{operandSegmentSizes = array<i32: 2, 1, 0, 0>}>'
        " ({ ^body(%i: index): scf.reduce }) : (index, index, index) -> ()",
        "but needs [1, 1, 1, 0]",
    ),
    ("arith.constant dense<[256, 1]> : tensor<2xi8>", "does not fit in i8"),
    ("arith.constant dense<-129> : vector<2xi8>", "does not fit in i8"),
    ("arith.constant dense<[2, 1]> : vector<2xi1>", "does not fit in i1"),
    ("arith.constant dense<0x1FF> : vector<2xi8>", "does not fit in i8"),
    ("arith.constant dense<0x1FFFFFFFF> : vector<2xf32>", "does not fit in f32"),
    ("arith.constant 0x1FFFFFFFF : f32", "does not fit in f32"),
    ("arith.constant dense<[[1], [2, 3, 4]]> : vector<2x2xi8>", "of the shape"),
    ("arith.constant dense<[1 2, 3]> : vector<2xi8>", "a number for each"),
    ("arith.constant dense<[x, 3]> : vector<2xi8>", "a number for each"),
    (f"affine.apply affine_map<(i) -> (i + {2**63})>(%n)", "64 bits"),
    (f"affine.load %a[%n - {2**64}] : {ROW}", "64 bits"),
    (f"affine.for %i = 0 to {2**63} {{}}", "64 bits"),
    (f"affine.for %i = 0 to 5 step {2**64} {{}}", "64 bits"),
    (f"affine.parallel (%i) = (0) to (5) step ({2**64}) {{}}", "64 bits"),
    (f"memref.alloc() : memref<4xf32, strided<[{2**64}]>>", "64 bits"),
    (f"memref.collapse_shape %m [[0, 1]] : {GRID} into memref<32xf32, strided<[2]>>", "strides"),
    (
        f"memref.collapse_shape %p [[0, 1]] : {PADDED}"
        " into memref<32xf32, strided<[1], offset: ?>>",
        "to be contiguous",
    ),
    (EXPAND.format("[[0, 1]]", "[4, 8]")[:-1] + ", strided<[1, 4]>>", "other strides"),
    (f"memref.cast %p : {PADDED} to {GRID}", "other strides"),
    (f"memref.cast %a : {ROW} to memref<32xf32, strided<[2], offset: ?>>", "other strides"),
    (f"memref.cast %a : {ROW} to memref<32xf32, affine_map<(i)[s] -> (i * 2 + s)>>", "strides"),
    (f"memref.cast %a : {ROW} to memref<32xf32, affine_map<(i) -> (i mod 2)>>", "only the strides"),
    (
        f"memref.subview %p[0, 0] [4, 8] [1, 1] : {PADDED} to memref<4x8xf32, strided<[16, 1]>>",
        "another offset",
    ),
    ("memref.view %e[%n][] : memref<64xi8, strided<[2]>> to memref<2xf32>", "contiguous"),
]
VALID_OPS = [
    "arith.constant dense<[[255, -128], [0xFF, - 1]]> : vector<2x2xi8>",
    "arith.constant dense<[true, false]> : vector<2xi1>",
    "arith.constant dense<[0xFF800000, 1.0e+30, -2.]> : vector<3xf32>",
    f"affine.for %i = {-(2**63)} to {2**63 - 1} {{}}",
    f"cf.cond_br %c, ^one(%k : i32), ^two(%k : i32){TARGETS}",
    f"cf.switch %k : i32, [default: ^one(%k : i32), 1: ^two(%k : i32)]{TARGETS}",
    f"memref.cast %p : {PADDED} to memref<4x8xf32, strided<[?, 1], offset: 3>>",
    f"memref.cast %m : {GRID} to memref<4x8xf32, affine_map<(i, j)[s, t] -> (i * s + j + t)>>",
    f"memref.subview %p[1, %n] [2, 1] [2, 1] : {PADDED} to memref<2xf32, strided<[32], offset: ?>>",
    f"memref.expand_shape %p [[0], [1, 2]] output_shape [4, 2, 4] : {PADDED}"
    " into memref<4x2x4xf32, strided<[16, 4, 1], offset: ?>>",
    f"%w = memref.subview %m[0, 0] [4, 1] [1, 1] : {GRID} to memref<4x1xf32, strided<[8, 1]>>\n"
    "memref.collapse_shape %w [[0, 1]] : memref<4x1xf32, strided<[8, 1]>>"
    " into memref<4xf32, strided<[8]>>",
]
INVALID = [
    *[(f"{SYMBOLS}func.func @f({ARGUMENTS}) {{\n{op}\nreturn\n}}", why) for op, why in INVALID_OPS],
    ("memref.global @g : memref<?x2xi32> = dense<[[1, 2], [3, 4]]>", "static shape"),
    ("memref.global @g : memref<3xi32> = dense<[1, 2]>", "of the shape"),
    ("memref.global @g : memref<3xi32> = 7", "needs 'dense"),
    ("affine.yield", "cannot end a module"),
    ("func.func @f() {\n^top:\ncf.br ^top\n}", "entry block"),
]


@pytest.mark.parametrize(("text", "cause"), INVALID, ids=range(len(INVALID)))
def test_an_invalid_op_is_refused_with_its_place(text, cause):
    with pytest.raises(polyir.ParseError) as caught:
        polyir.parse(text)
    assert cause in caught.value.message
    assert caught.value.line == (4 if text.startswith(SYMBOLS) else text.count("\n") or 1)


def test_mlir_opt_refuses_them_too():
    need("mlir-opt-22")
    text = "\n// -----\n".join([text for text, _ in INVALID])
    command = ["mlir-opt-22", "--split-input-file"]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert "module" not in done.stdout


def test_what_is_just_within_the_rules_is_read_in_both_syntaxes():
    functions = [
        f"func.func @f{k}({ARGUMENTS}) {{\n{op}\nreturn\n}}" for k, op in enumerate(VALID_OPS)
    ]
    custom = "\n".join(functions)
    for text in custom, mlir_opt(custom, "--mlir-print-op-generic"):
        assert "unknown" not in [op.definition.name for op in polyir.parse(text)._root.walk()]


def test_a_parallel_loop_without_variables_is_read_in_generic_syntax():
    loop = "func.func @f() {\naffine.parallel () = () to () {\n}\nreturn\n}"
    text = mlir_opt(loop, "--mlir-print-op-generic")
    assert str(polyir.parse(text)) == text


def test_a_view_whose_type_misplaces_it_is_only_carried():
    view = REINTERPRET.format("[0]", "[4, 8]", "[1, 4]")
    module = polyir.parse(f"func.func @f(%a: {ROW}) {{\n%r = {view}\nreturn\n}}")
    assert module._root.walk()[2].definition.name == "unknown"


def test_a_use_cannot_make_a_handle_an_array():
    with pytest.raises(polyir.ParseError, match="is used as memref<f32>"):
        polyir.parse('%s = hcl.create_op_handle "s"\n%x = affine.load %s[] : memref<f32>')


def test_a_scalable_vector_is_read_but_not_emitted():
    text = "func.func @f(%x: f32) {\n%v = vector.broadcast %x : f32 to vector<[4]xf32>\nreturn\n}"
    with pytest.raises(polyir.PolyirError, match="scalable"):
        polyir.hls.emit(polyir.parse(text))


USE = "{\n  my.use %p\n}"
HEADERS = [
    f"llvm.func @k(%p: !llvm.ptr {{llvm.noalias}}) {USE}",
    f"llvm.func @k(%p: i32, %q: i32 {{}}) -> (i32 {{llvm.noundef}}) attributes {{a.b}} {USE}",
    f"gpu.func @k(%q: f32) workgroup(%p: memref<4xf32, 3>) kernel attributes {{}} {USE}",
    f"transform.named_sequence @k(%p: !transform.any_op {{transform.readonly}}) {USE}",
    f"air.herd tile (%p, %q) in (%r=%n, %s=%n) attributes {{ }} {USE}",
    f"my.loop %p {{flag}} {USE}",
    f"my.while(%p = %n) cond {{ my.end }} do {USE}",
    "my.loop %p {\n  my.first : i32\n  my.use %p\n}",
]


@pytest.mark.parametrize("header", HEADERS)
def test_the_header_of_an_opaque_op_binds_names(header):
    text = f"%n = arith.constant 2 : index\n{header}\n"
    module = polyir.parse(text)
    (use,) = [op for op in module._root.walk() if op.name == "my.use"]
    assert use.operands[0] in use.parent.arguments
    assert (str(module), list(module.warnings)) == (text, [])


@pytest.mark.parametrize(
    "text",
    [
        "func.func @f() {\n my.loop %p { my.end }\n return\n}",
        "func.func @f() {\n my.loop %p { my.op 3 }\n return\n}",
        "gpu.module @m {\n my.declare @a(%p: i32)\n my.func @b(%p: i32 {a.b}) {\n my.use %p\n}\n}",
    ],
)
def test_a_bound_name_needs_no_use(text):
    module = polyir.parse(text)
    assert (str(module), list(module.warnings)) == (text, [])


def test_attributes_do_not_hide_an_undefined_name():
    with pytest.raises(polyir.ParseError, match="'%p' is not defined"):
        polyir.parse("func.func @f() {\n my.use %p attributes {flag}\n return\n}")


def test_what_may_be_a_use_of_a_later_value_is_left_alone():
    text = "my.graph {\n my.use %p {flag}\n %p = arith.constant 0 : i32\n}"
    (warning,) = polyir.parse(text).warnings
    assert "may be bound or used" in warning.message
