"""What Polygeist leaves of C: undef, strings, intrinsics and calls of the math library."""

import subprocess

import numpy as np
import pytest
from hls.test_emit import assert_all_pass

import polyir
from polyir.dialects.libm import _ARITIES
from polyir.dialects.llvm.numbers import INTRINSICS
from polyir.hls.emitting import emit
from polyir.ir.traits import OPAQUE_OP
from support.outside import assert_interpreted_as_compiled, need
from support.running import optimized

UNDEF = """\
func.func @f(%m: memref<2xf32>, %c: i1) -> f32 {
  %t = memref.alloca() : memref<f32>
  %u = llvm.mlir.undef : f32
  affine.store %u, %t[] : memref<f32>
  %x = affine.load %m[0] : memref<2xf32>
  scf.if %c {
    affine.store %x, %t[] : memref<f32>
  }
  %y = affine.load %t[] : memref<f32>
  return %y : f32
}
"""
OLD = """\
llvm.mlir.global internal constant @digits("09\\FF\\0A")
llvm.func @cbrt(!llvm.double) -> !llvm.double
func @f(%x: f32, %y: f64) -> (f32, f64, i8) {
  %0 = llvm.mlir.cast %x : f32 to !llvm.float
  %1 = llvm.mlir.constant(3.0 : f32) : !llvm.float
  %2 = "llvm.intr.pow"(%0, %1) : (!llvm.float, !llvm.float) -> !llvm.float
  %3 = llvm.mlir.cast %2 : !llvm.float to f32
  %4 = llvm.mlir.cast %y : f64 to !llvm.double
  %5 = llvm.call @cbrt(%4) : (!llvm.double) -> !llvm.double
  %6 = llvm.mlir.cast %5 : !llvm.double to f64
  %s = llvm.mlir.addressof @digits : !llvm.ptr<array<4 x i8>>
  %k = llvm.mlir.constant(1 : index) : !llvm.i64
  %p = llvm.getelementptr %s[0, %k] : (!llvm.ptr<array<4 x i8>>, !llvm.i64) -> !llvm.ptr<i8>
  %q = llvm.getelementptr %p[%k] : (!llvm.ptr<i8>, !llvm.i64) -> !llvm.ptr<i8>
  %7 = llvm.load %q : !llvm.ptr<i8>
  return %3, %6, %7 : f32, f64, i8
}
"""
STRING = """\
llvm.mlir.global private unnamed_addr constant @hex("0123abcd") {addr_space = 0 : i32}
func.func @f(%n: i32) -> i8 {
  %s = llvm.mlir.addressof @hex : !llvm.ptr
  %p = llvm.getelementptr inbounds %s[0, %n] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.array<8 x i8>
  %c = llvm.load %p {alignment = 1 : i64} : !llvm.ptr -> i8
  %d = llvm.intr.smax(%c, %c) : (i8, i8) -> i8
  return %d : i8
}
"""


def applying(callees, type_, declarations=""):
    """A function that stores what each of `callees`, a name and an arity, gives."""
    array, lines = f"memref<{len(callees)}x{type_}>", []
    for k, (callee, arity) in enumerate(callees):
        operands, types = ", ".join(["%x", "%y", "%z"][:arity]), ", ".join([type_] * arity)
        lines.append(f"%{k} = {callee}({operands}) : ({types}) -> {type_}")
        lines.append(f"affine.store %{k}, %out[{k}] : {array}")
    header = f"func.func @f(%x: {type_}, %y: {type_}, %z: {type_}, %out: {array})"
    return "\n".join([declarations, header + " {", *lines, "return }"])


def library_calls(type_):
    names = {name + "f" * (type_ == "f32"): arity for name, arity in _ARITIES.items()}
    declared = [
        f"func.func private @{f}({', '.join([type_] * n)}) -> {type_}" for f, n in names.items()
    ]
    return applying([("func.call @" + f, n) for f, n in names.items()], type_, "\n".join(declared))


def intrinsics(type_):
    is_integer = {name: name.endswith(("pop", "max", "min")) for name in INTRINSICS}
    names = [name for name in INTRINSICS if is_integer[name] == (type_[0] == "i")]
    return applying([(name, INTRINSICS[name][1]) for name in names if "powi" not in name], type_)


@pytest.mark.parametrize("text", [UNDEF, OLD, STRING])
def test_the_records_print_what_they_read(text):
    module = polyir.parse(text)
    for op in module._root.walk():
        assert not op.has(OPAQUE_OP), op
        if op.name.startswith("llvm."):
            op.rewritten = True
            op.mark_changed()
    assert str(module) == text


def test_undef_may_be_copied_but_is_no_result():
    module, array = polyir.parse(UNDEF), np.float32([5, 6])
    assert polyir.run(module, "f", array, True) == 5
    with pytest.raises(polyir.UndefinedBehaviorError):
        polyir.run(module, "f", array, False)
    defined = UNDEF.replace("llvm.mlir.undef", "arith.constant 1.0")
    assert polyir.check(UNDEF, defined).verdict == "same"
    assert polyir.check(defined, UNDEF).verdict == "different"


def test_old_types_and_strings_run():
    assert polyir.run(polyir.parse(OLD), "f", 2, 8) == (8, 2, -1)
    assert bytes([polyir.run(polyir.parse(STRING), "f", n) for n in range(8)]) == b"0123abcd"
    with pytest.raises(polyir.UndefinedBehaviorError, match="index 8 is out of bounds"):
        polyir.run(polyir.parse(STRING), "f", 8)


@pytest.mark.parametrize("type_", ["f32", "f64"])
def test_library_calls_give_the_bits_of_a_c_program(tmp_path, type_):
    need("gcc")
    c_type, dtype = ("float", np.float32) if type_ == "f32" else ("double", np.float64)
    suffix, calls = "f" * (type_ == "f32"), []
    for name, arity in _ARITIES.items():
        calls.append(f'printf("%a\\n", {name}{suffix}({", ".join("xyz"[:arity])}));')
    start = f"volatile {c_type} x = 0.7, y = -0.3, z = 1e-3;"
    source = f"#include <math.h>\n#include <stdio.h>\nint main() {{ {start} {''.join(calls)} }}"
    build = ["gcc", "-xc", "-", "-lm", "-o", tmp_path / "a.out"]
    subprocess.run(build, input=source, text=True, check=True)
    printed = subprocess.run([tmp_path / "a.out"], capture_output=True, text=True).stdout.split()
    out = np.zeros(len(_ARITIES), dtype)
    polyir.run(polyir.parse(library_calls(type_)), "f", 0.7, -0.3, 1e-3, out)
    np.testing.assert_array_equal(out, [float.fromhex(each) for each in printed])


@pytest.mark.long
@pytest.mark.parametrize("type_", ["f32", "f64", "i32"])
def test_intrinsics_give_llvms_bits(tmp_path, type_):
    text = intrinsics(type_)
    if type_ != "i32":  # The sign of a NaN is open, so %x lies where every function is defined.
        inside = f"%c = arith.constant 0.25 : {type_}\n%w = math.absf %v : {type_}\n"
        inside += f"%x = arith.mulf %w, %c : {type_}\n%0 ="
        text = text.replace("@f(%x", "@f(%v").replace("%0 =", inside, 1)
    assert assert_interpreted_as_compiled(text, tmp_path)


GUARDS = """
func.func private @NAME(f32) -> f32
func.func @f(%n: index, %x: f32, %a: memref<2xf32>) -> f32 {
  affine.if affine_set<(d0) : (d0 >= 0)>(%n) {
    affine.store %x, %a[0] : memref<2xf32>
  }
  %y = func.call @NAME(%x) : (f32) -> f32
  affine.if affine_set<(d0) : (d0 >= 0)>(%n) {
    affine.store %x, %a[1] : memref<2xf32>
  }
  return %y : f32
}
"""


@pytest.mark.parametrize(("name", "is_known"), [("expf", True), ("exp", False), ("mine", False)])
def test_only_the_librarys_own_signatures_are_known(name, is_known):
    text = GUARDS.replace("NAME", name)
    after = optimized(text, "merge-if")
    assert after.count("affine.if") == (1 if is_known else 2)
    assert polyir.check(text, after).verdict == ("same" if is_known else "unknown")


def test_a_function_of_the_file_hides_the_librarys():
    own = "func.func @expf(%x: f32) -> f32 { return %x : f32 }"
    text = GUARDS.replace("func.func private @NAME(f32) -> f32", own).replace("NAME", "expf")
    assert polyir.run(polyir.parse(text), "f", 0, 3, np.zeros(2, np.float32)) == 3
    body = "llvm.func @cbrt(%x: !llvm.double) -> !llvm.double {\nllvm.return %x : !llvm.double\n}"
    text = OLD.replace("llvm.func @cbrt(!llvm.double) -> !llvm.double", body)
    with pytest.raises(polyir.ExecutionError, match="no body for '@cbrt'"):
        polyir.run(polyir.parse(text), "f", 2, 8)


def test_a_call_of_the_library_can_be_checked_against_a_math_op():
    call = GUARDS.replace("NAME", "expf")
    for op, verdict in (("math.exp", "same"), ("math.exp2", "different")):
        text = call.replace("func.call @expf(%x) : (f32) -> f32", f"{op} %x : f32")
        assert polyir.check(text, call).verdict == verdict


def test_unused_declarations_are_no_obstacle_and_other_calls_are_named():
    declared = (
        "llvm.mlir.global external @stderr() : !llvm.ptr\nllvm.func @puts(!llvm.ptr) -> i32\n"
    )
    assert "int8_t f(" in emit(declared + STRING)
    call = "%r = llvm.call @puts(%s) : (!llvm.ptr) -> i32\nreturn"
    with pytest.raises(polyir.ParseError, match=r"cannot emit 'llvm\.call'"):
        emit(declared + STRING.replace("return", call))


def test_the_cpp_gives_the_interpreters_bits(tmp_path):
    programs = [*map(library_calls, ("f32", "f64")), *map(intrinsics, ("f32", "f64", "i32"))]
    assert_all_pass(tmp_path, [UNDEF, OLD, STRING, *programs])
