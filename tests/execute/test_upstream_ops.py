"""The index, linalg and vector ops and their like: what they mean, and what stays opaque."""

import numpy as np
import pytest

import polyir
from polyir.hls.emitting import emit
from polyir.ir.traits import OPAQUE_OP
from support import judge
from support.outside import assert_interpreted_as_compiled, mlir_opt
from support.upstream import AXI, PROGRAMS, RESOURCES

ALL = "\n".join(PROGRAMS)
ARGUMENTS = (
    "%m: memref<4xf32>, %w: memref<5xf32>, %t: tensor<4xf32>, %x: f32, %n: index, %d: f64,"
    " %v: vector<4xf32>, %p: vector<4xi1>"
)
ROW = "affine_map<(i) -> (i)>"


def function(body):
    return f"func.func @f({ARGUMENTS}) {{\n{body}\nreturn\n}}\n"


def opaque_ops(text):
    module = polyir.parse(text)
    assert str(module) == text
    return [op.name for op in module._root.walk() if op.has(OPAQUE_OP)]


def test_the_interpreter_gives_the_bits_of_compiled_code(tmp_path):
    assert assert_interpreted_as_compiled(ALL, tmp_path) == 2 + 2 + 32 + 2 + 32 + 2 + 2


def test_the_generic_syntax_means_the_same():
    generic = mlir_opt(ALL, "--mlir-print-op-generic")
    assert opaque_ops(generic) == opaque_ops(ALL) == []
    assert polyir.check(polyir.parse(ALL), polyir.parse(generic), trials=3).verdict == "same"


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("linalg.fill", "%0 = linalg.fill ins(%x : f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>"),
        ("linalg.fill", "linalg.fill(%x, %m) : f32, memref<4xf32>"),
        ("linalg.fill", "linalg.fill ins(%d : f64) outs(%m : memref<4xf32>)"),
        ("linalg.copy", "linalg.copy(%m, %m) : memref<4xf32>, memref<4xf32>"),
        (
            "linalg.generic",
            f"linalg.generic {{args_in = 0, args_out = 1, indexing_maps = [{ROW}]}} %m {{\n"
            "^bb0(%e: f32):\nlinalg.yield %x : f32\n} : memref<4xf32>",
        ),
        (
            "scf.forall",
            "%0 = scf.forall (%i) in (4) shared_outs(%o = %t) -> (tensor<4xf32>) {\n"
            "scf.forall.in_parallel {\n}\n}",
        ),
        ("vector.reduction", '%0 = vector.reduction "add", %v : vector<4xf32> into f32'),
        ("vector.reduction", "%0 = vector.reduction <maxf>, %v : vector<4xf32> into f32"),
        (
            "vector.transfer_read",
            "%0 = vector.transfer_read %t[%n], %x : tensor<4xf32>, vector<4xf32>",
        ),
        (
            "vector.transfer_write",
            "vector.transfer_write %v, %m[%n] {masked = [false]} : vector<4xf32>, memref<4xf32>",
        ),
        (
            "vector.transfer_write",
            "vector.mask %p { vector.transfer_write %v, %m[%n] : vector<4xf32>, memref<4xf32> }"
            " : vector<4xi1>",
        ),
        (
            "affine.delinearize_index",
            '%0 = "affine.delinearize_index"(%n, %n) : (index, index) -> index',
        ),
        ("index.constant", "%0 = index.constant 18446744073709551616"),
        ("ub.poison", "%0 = ub.poison <#my.partly> : f32"),
    ],
)
def test_a_spelling_that_its_record_cannot_read_is_carried(name, body):
    assert name in opaque_ops(function(body))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("linalg.copy ins(%m : memref<4xf32>) outs(%w : memref<5xf32>)", "do not fit memref<5x"),
        ("%0 = index.casts %x : f32 to index", "cannot turn f32 into index"),
        ("memref.assume_alignment %m, 3 : memref<4xf32>", "power of 2"),
        ("%0 = affine.linearize_index [%n] by (2, 3) : index", "a size for each subscript"),
        ("%0 = vector.reduction <xor>, %v : vector<4xf32> into f32", "cannot do 'xori'"),
    ],
)
def test_what_no_version_allows_is_an_error(body, cause):
    with pytest.raises(polyir.ParseError, match=cause):
        polyir.parse(function(body))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("%0 = ub.poison : i1\nscf.if %0 { }", "depends on poison"),
        ("%0:2 = affine.delinearize_index %n into (%n) : index, index", "positive divisor"),
        ("%0 = vector.transfer_read %m[%n], %x : memref<4xf32>, vector<2xf32>", "out of bounds"),
        (
            "%0 = index.constant 3\n%1 = vector.transfer_read %m[%0], %x {in_bounds = [true]}"
            " : memref<4xf32>, vector<2xf32>",
            "out of bounds",
        ),
    ],
)
def test_undefined_behaviour_is_reported(body, cause):
    text = f"func.func @f(%m: memref<4xf32>, %x: f32, %n: index) {{\n{body}\nreturn\n}}"
    with pytest.raises(polyir.UndefinedBehaviorError, match=cause):
        polyir.run(polyir.parse(text), "f", np.zeros(4, np.float32), 1.0, -1)


def test_the_older_alignment_has_no_result():
    text = """func.func @f(%m: memref<1xi8>) -> i8 {
      memref.assume_alignment %m, 64 : memref<1xi8>
      "memref.assume_alignment"(%m) {alignment = 64 : i32} : (memref<1xi8>) -> ()
      %0 = affine.load %m[0] : memref<1xi8>
      return %0 : i8
    }"""
    assert polyir.run(polyir.parse(text), "f", np.array([7], np.int8)) == 7


def test_scalehls_multiplies_and_casts_signed_numbers():
    text = """func.func @f(%a: i8, %v: vector<2xi8>) -> (vector<2xi32>, vector<2xi8>) {
      %0 = "hls.prim.mul"(%a, %v) : (i8, vector<2xi8>) -> vector<2xi16>
      %1 = "hls.prim.cast"(%0) : (vector<2xi16>) -> vector<2xi32>
      %2 = "hls.prim.cast"(%0) : (vector<2xi16>) -> vector<2xi8>
      return %1, %2 : vector<2xi32>, vector<2xi8>
    }"""
    wide, narrow = polyir.run(polyir.parse(text), "f", -127, np.array([127, -128], np.int8))
    assert (wide.tolist(), narrow.tolist()) == ([-16129, 16256], [-1, -128])


def test_resources_hold_the_numbers_that_llvm_finds_in_them(tmp_path, monkeypatch):
    # The judge's own normal form leaves the resources out.
    monkeypatch.setattr(judge, "normal_form", lambda path: mlir_opt(path.read_text()))
    assert assert_interpreted_as_compiled(RESOURCES, tmp_path) == 2


def with_blob(digits):
    blob = f'{{-# dialect_resources: {{ builtin: {{ w: "0x01000000{digits}" }} }} #-}}'
    return f"""func.func @f() -> i8 {{
      %0 = arith.constant dense_resource<w> : memref<2xi8>
      %1 = affine.load %0[1] : memref<2xi8>
      return %1 : i8
    }}\n{blob if digits else ""}\n"""


def test_each_chunk_has_its_own_resources():
    module = polyir.parse(with_blob("0102") + "// -----\n" + with_blob("03FC"))
    assert [polyir.run(module, name) for name in ("f", "f (2)")] == [2, -4]
    first, second = [polyir.parse(with_blob(digits)) for digits in ("0102", "0103")]
    assert polyir.check(first, second).verdict == "different"


@pytest.mark.parametrize("digits", ["", "01", "010203", "01zz"])
def test_a_resource_that_is_missing_or_does_not_fit_has_no_value(digits):
    with pytest.raises(polyir.ExecutionError, match="cannot read"):
        polyir.run(polyir.parse(with_blob(digits)), "f")
    with pytest.raises(polyir.ParseError, match="resources do not hold"):
        emit(with_blob(digits))


def test_an_axi_port_is_the_array_that_it_carries():
    array = np.array([1, 2], np.int8)
    polyir.run(polyir.parse(AXI), "f", array)
    assert array.tolist() == [1, 1]
    assert polyir.check(AXI, AXI.replace("%a[1]", "%a[2 - 1 * 1]")).verdict == "same"
    assert polyir.check(AXI, AXI.replace("%a[1]", "%a[0]")).verdict == "different"


def generic(subscript, source):
    return f"""linalg.generic {{indexing_maps = [affine_map<(i) -> ({subscript})>, {ROW}],
        iterator_types = ["parallel"]}} ins({source}) outs(%m : memref<4xf32>) {{
      ^bb0(%e: f32, %o: f32):
        linalg.yield %e : f32
      }}"""


@pytest.mark.parametrize(
    ("body", "answers"),
    [
        ("%0 = vector.transfer_read %m[%n], %x : memref<4xf32>, vector<2xf32>", [None]),
        (
            "%0 = index.constant 3\n%1 = vector.transfer_read %m[%0], %x {in_bounds = [true]}"
            " : memref<4xf32>, vector<2xf32>",
            [False],
        ),
        (generic("i + 1", "%w : memref<5xf32>"), []),
        (generic("i mod 2 + 3", "%m : memref<4xf32>"), [None]),
        (
            "%0 = memref.cast %w : memref<5xf32> to memref<?xf32>\n"
            + generic("i + 2", "%0 : memref<?xf32>"),
            [None],
        ),
    ],
)
def test_what_may_leave_its_array_is_not_taken_to_be_in_bounds(body, answers):
    found = [access.in_bounds for access in polyir.analyze(function(body))[0].accesses]
    assert [answer for answer in found if answer is not True] == answers
