"""The emitted C++ is compiled strictly, sanitised, and compared with the interpreter."""

import re
import subprocess

import pytest

import kernels
import polyir
from polyir.cli.main import main
from polyir.codegen.functions import write_functions
from polyir.codegen.pragma_hook import PragmaHook
from polyir.codegen.rules.table import RULES
from polyir.codegen.unit import TranslationUnit
from polyir.codegen.writer import CWriter
from polyir.hls.emitting import emit, write_project
from polyir.hls.fuzzing import emitter
from polyir.testing.generator import numbered_program
from support import upstream
from support.cases import traps
from support.compiling import assert_all_pass, build_and_run
from support.extremes import float_program, integer_programs, on_all_pairs
from support.outside import need
from support.running import optimized


def before_and_after(text):
    module = polyir.parse(text)
    polyir.optimize(module, passes="all")
    return [text, module]


@pytest.mark.long
def test_benchmark_kernels_give_the_interpreters_bits(tmp_path):
    assert_all_pass(tmp_path, before_and_after(kernels.module(6, 0)))


def test_fuzzed_programs_give_the_interpreters_bits(tmp_path):
    texts = [numbered_program(0, number) for number in range(15)]
    assert_all_pass(tmp_path, [each for text in texts for each in before_and_after(text)])


PRIMITIVES = """
func.func @f(%a: i8, %v: vector<2xi8>) -> (vector<2xi32>, i8) {
  %0 = "hls.prim.mul"(%a, %v) : (i8, vector<2xi8>) -> vector<2xi16>
  %1 = "hls.prim.cast"(%0) : (vector<2xi16>) -> vector<2xi32>
  %2 = "hls.prim.mul"(%a, %a) : (i8, i8) -> i16
  %3 = "hls.prim.cast"(%2) : (i16) -> i8
  return %1, %3 : vector<2xi32>, i8
}"""


def test_index_linalg_and_vector_ops_give_the_interpreters_bits(tmp_path):
    assert_all_pass(tmp_path, [*upstream.PROGRAMS, upstream.AXI, PRIMITIVES])


def test_negative_divisions_and_slp_output(tmp_path):
    paths = traps("expr_", "slp_l")
    assert_all_pass(tmp_path, [optimized(path.read_text(), "slp") for path in paths])


@pytest.mark.long
def test_each_op_on_extreme_values(tmp_path):
    programs = [each for width in (1, 7, 16, 64, 70) for each in integer_programs(width)]
    assert_all_pass(tmp_path, [*programs, float_program("f16"), float_program("f32")])


@pytest.mark.long
def test_bf16_is_rounded_once(tmp_path):
    """The values lie on and just beside ties, where rounding through a float goes wrong."""
    doubles = ["1.00390625", "1.00390625000001", "-1.01171874999999", "3.4e38", "1.0e300"]
    doubles += ["4.591774807899562e-41", "-1.0e-300", "0x7FF8000000000000"]
    tie = 2**62 + 2**54
    integers = [0, 257, tie, tie + 1, -tie - 1, -(2**63), -1, 2**30 + 2**22 + 1]
    conversions = [(f"%r = arith.{s}itofp %x : i64 to bf16", "bf16") for s in "su"]
    conversions += [
        (f"%t = arith.trunci %x : i64 to {t}\n%r = arith.{s}itofp %t : {t} to bf16", "bf16")
        for t in ("i1", "i12", "i32", "i40")
        for s in "su"
    ]
    bits = [("%r = arith.extf %x : bf16 to f64", "f64"), ("%r = math.isnormal %x : bf16", "i1")]
    bits += [("%r = arith.bitcast %x : bf16 to f16", "f16")]
    bits += [("%t = arith.negf %x : bf16\n%r = arith.bitcast %t : bf16 to i16", "i16")]
    programs = [
        float_program("bf16"),
        on_all_pairs("f64", doubles, [("%r = arith.truncf %x : f64 to bf16", "bf16")]),
        on_all_pairs("i64", integers, conversions),
        on_all_pairs("bf16", ["1.0e-6", "1.0e-39", "-2.5", "0x7F81"], bits),
        upstream.reductions("bf16", ["add", "maxnumf"]),
        upstream.RESOURCES,
    ]
    assert_all_pass(tmp_path, programs)


VECTORS = """
func.func @f(%a: memref<2x4xi16>, %s: i16) -> (vector<4xi16>, i16) {
  %v = affine.vector_load %a[1, 0] : memref<2x4xi16>, vector<4xi16>
  %b = vector.broadcast %s : i16 to vector<4xi16>
  %r:2 = affine.for %i = 0 to 3 iter_args(%x = %v, %y = %b) -> (vector<4xi16>, vector<4xi16>) {
    %m = arith.muli %x, %y : vector<4xi16>
    %t = vector.shuffle %m, %x [3, 5, 0, 1] : vector<4xi16>, vector<4xi16>
    affine.yield %t, %x : vector<4xi16>, vector<4xi16>
  }
  %c = arith.cmpi slt, %r#0, %r#1 : vector<4xi16>
  %p = arith.select %c, %r#0, %r#1 : vector<4xi1>, vector<4xi16>
  %e = vector.extract %p[2] : i16 from vector<4xi16>
  %q = vector.insert %e, %r#1[0] : i16 into vector<4xi16>
  affine.vector_store %q, %a[0, 0] : memref<2x4xi16>, vector<4xi16>
  return %p, %e : vector<4xi16>, i16
}"""
DATAFLOW = """
func.func @f(%a: memref<4xi8>, %b: memref<4xi8>) {
  hls.dataflow.schedule legal(%a, %b) : memref<4xi8>, memref<4xi8> {
  ^bb0(%in: memref<4xi8>, %out: memref<4xi8>):
    %s = hls.dataflow.stream {depth = 4 : i32} : <i8, 4>
    hls.dataflow.node(%in) -> (%s) : (memref<4xi8>) -> !hls.stream<i8, 4> {
    ^bb0(%x: memref<4xi8>, %t: !hls.stream<i8, 4>):
      affine.for %i = 0 to 4 {
        %v = affine.load %x[3 - %i] : memref<4xi8>
        hls.dataflow.stream_write %t, %v : <i8, 4>, i8
      }
    }
    hls.dataflow.node(%s) -> (%out) : (!hls.stream<i8, 4>) -> memref<4xi8> {
    ^bb0(%t: !hls.stream<i8, 4>, %y: memref<4xi8>):
      affine.for %i = 0 to 4 {
        %v = hls.dataflow.stream_read %t : (!hls.stream<i8, 4>) -> i8
        affine.store %v, %y[%i] : memref<4xi8>
      }
    }
  }
  return
}"""
VIEWS = """
!row = memref<?xf32, strided<[?], offset: ?>>
func.func private @double(%r: !row) {
  %zero = arith.constant 0 : index
  %n = memref.dim %r, %zero : !row
  affine.for %i = 0 to %n {
    %v = affine.load %r[%i] : !row
    %w = arith.addf %v, %v : f32
    affine.store %w, %r[%i] : !row
  }
  return
}
func.func @f(%a: memref<3x4xf32>, %b: memref<3x4xf32>, %d: memref<?x2xf32>, %c: i1) {
  %p = arith.select %c, %a, %b : memref<3x4xf32>
  %s = memref.subview %p[0, 1] [3, 1] [1, 1]
    : memref<3x4xf32> to memref<3xf32, strided<[4], offset: 1>>
  %r = memref.cast %s : memref<3xf32, strided<[4], offset: 1>> to !row
  call @double(%r) : (!row) -> ()
  %flat = memref.collapse_shape %d [[0, 1]] : memref<?x2xf32> into memref<?xf32>
  %all = memref.cast %flat : memref<?xf32> to !row
  call @double(%all) : (!row) -> ()
  return
}"""
CONTROL = """
func.func @f(%n: index, %k: i8) -> (i8, index) {
  %one = arith.constant 1 : i8
  %big = arith.constant 100 : i8
  %top = arith.constant 127 : i8
  %z = arith.constant 0 : index
  %u = arith.constant 1 : index
  %sum = scf.for %i = %k to %top step %big iter_args(%s = %one) -> i8 : i8 {
    %t = arith.addi %s, %i : i8
    scf.yield %t : i8
  }
  %w = scf.while (%x = %sum) : (i8) -> i8 {
    %c = arith.cmpi ult, %x, %big : i8
    scf.condition(%c) %x : i8
  } do {
  ^bb0(%y: i8):
    %t = arith.addi %y, %one : i8
    scf.yield %t : i8
  }
  %p = scf.parallel (%i) = (%z) to (%n) step (%u) init (%u) -> index {
    scf.reduce(%i : index) {
    ^bb0(%l: index, %r: index):
      %t = arith.addi %l, %r : index
      scf.reduce.return %t : index
    }
  }
  %q = scf.index_switch %n -> index
  case 1 { scf.yield %z : index }
  default { scf.yield %p : index }
  return %w, %q : i8, index
}"""
DIVISIONS = """
func.func @f(%a: memref<8x3xindex>, %n: index) {
  affine.for %i = 0 to 8 {
    %p = affine.apply affine_map<(i) -> (i floordiv 2 + i mod 3 + i ceildiv 5)>(%i)
    %q = affine.apply affine_map<(i) -> ((i - 4) floordiv 3 + (i - 5) mod 3)>(%i)
    affine.store %p, %a[%i, 0] : memref<8x3xindex>
    affine.store %q, %a[%i, 1] : memref<8x3xindex>
    affine.if affine_set<(i)[n] : (i - n >= 0)>(%i)[%n] {
      %r = affine.apply affine_map<(i)[n] -> ((i - n) mod 7 + n ceildiv 2)>(%i)[%n]
      affine.store %r, %a[%i, 2] : memref<8x3xindex>
    }
  }
  affine.for %j = 0 to %n {
  }
  return
}"""
UNSIGNED = """
func.func private @inner(%a: memref<2xi5>) { return }
func.func @f(%a: memref<2xi5>, %b: i9, %c: i8) -> i5 attributes {itypes = "usu", otypes = "u"} {
  call @inner(%a) : (memref<2xi5>) -> ()
  %v = affine.load %a[0] {unsigned} : memref<2xi5>
  return %v : i5
}"""
AWKWARD = ["main", "main_", "int", "a.b", "a_b", "a-b", "exp", "y1", "NAN", "_X", "1", "polyir"]
NAMES = "".join([
    f'func.func @"{name}"(%int: f64, %EOF: f64, %a_b: f64) -> f64 {{ return %EOF : f64 }}\n'
    f'func.func @"{name}x"(%errno: f64) -> f64 {{ return %errno : f64 }}\n'
    for name in AWKWARD
])  # fmt: skip


def test_vectors_dataflow_views_control_and_names(tmp_path):
    assert_all_pass(tmp_path, [VECTORS, DATAFLOW, VIEWS, CONTROL, DIVISIONS, UNSIGNED, NAMES])


def test_names_are_kept_or_made_safe_and_distinct():
    names = re.findall(r"^double (\w+)\(double \w+,", emit(NAMES), re.M)
    assert len(set(names)) == len(AWKWARD)
    assert (names[1], names[4]) == ("main_", "a_b")
    assert not {*names} & {"main", "int", "exp", "y1", "NAN", "_X", "polyir"}


def test_division_is_plain_and_induction_variables_are_int_only_where_proved():
    text = emit(DIVISIONS)
    for plain in ("i / 2", "i % 3", "(i + 4) / 5", "- n) % 7", "for (int i", "for (int64_t j"):
        assert plain in text
    for call in ("floor_div<int>(i - 4, 3)", "floor_mod<int>(i - 5, 3)", "ceil_div<int64_t>(n, 2)"):
        assert call in text


def test_signedness_and_the_stand_in_only_when_needed():
    assert "ap_uint<5> f(ap_uint<5> a[2], ap_int<9> b, uint8_t c)" in emit(UNSIGNED)
    assert "ap_int" not in emit(DIVISIONS)


def test_the_testbench_fails_on_a_wrong_kernel(tmp_path):
    text = emit(DIVISIONS, testbench=True)
    (tmp_path / "wrong.cpp").write_text(text.replace("i % 3", "i % 4"))
    done = build_and_run(tmp_path, "wrong.cpp")
    assert done.returncode == 1
    assert "f, run 0: a differs from the interpreter's at element 9" in done.stdout


def pragmas(text, **options):
    return re.findall(r"#pragma HLS (.*)", emit(text, **options))


def pipelined(load, store, marks="{pipeline_ii = 2 : i32}", argument=""):
    return f"""
    func.func @f(%a: memref<9x9xf32> {argument}, %b: memref<9x9xf32>) {{
      affine.for %i = 0 to 8 {{
        affine.for %j = 0 to 8 {{
          %v = affine.load {load} : memref<9x9xf32>
          affine.store %v, {store} : memref<9x9xf32>
        }} {marks}
      }}
      return
    }}"""


FALSE = "dependence variable=b type=inter false"


@pytest.mark.parametrize(
    ("load", "store", "noalias", "expected"),
    [
        ("%a[%i, %j]", "%b[%i, %j]", True, [FALSE]),
        ("%a[%i, %j]", "%b[%i, %j]", False, []),
        ("%b[%i, %j]", "%b[%i, %j + 1]", True, []),
        ("%b[%i, %j]", "%b[%i + 1, %j]", True, []),
    ],
)
def test_a_dependence_is_declared_false_only_where_proved(load, store, noalias, expected):
    found = pragmas(pipelined(load, store), noalias=noalias)
    assert found[3:] == ["pipeline II=2", *expected]


def test_directives_become_pragmas():
    marks = "{unroll = 4 : i32, loop_directive = #hls.ld<pipeline=true, targetII=3>}"
    text = pipelined("%a[%i, %j]", "%b[0, 0]", marks, '{hls.partition = "none,cyclic:4"}')
    assert pragmas(text, noalias=True) == [
        "interface mode=ap_memory port=a",
        "interface mode=m_axi port=b offset=slave bundle=gmem1 depth=81",
        "interface mode=s_axilite port=return",
        "array_partition variable=a type=cyclic factor=4 dim=2",
        "pipeline II=3",
        "unroll factor=4",
    ]
    assert pragmas(DATAFLOW)[:2] == ["dataflow", "stream variable=s depth=4"]


def test_the_default_hook_gives_the_same_code_without_pragmas():
    for text in (VECTORS, DATAFLOW, pipelined("%a[%i, %j]", "%b[0, 0]")):
        unit = TranslationUnit(polyir.parse(text)._root, False)
        write_functions([CWriter(unit, each, PragmaHook(), RULES) for each in unit.functions], None)
        assert "#pragma HLS" in emit(text)
        assert "\n".join(unit.definitions) in re.sub(r" *#pragma HLS .*\n", "", emit(text))


def test_a_directive_that_names_no_loop_is_warned_of_once(tmp_path, capsys):
    path = tmp_path / "stray.mlir"
    path.write_text("""func.func @f() {
      %nest = hcl.create_op_handle "S"
      %loop = hcl.create_loop_handle %nest, "missing"
      hcl.pipeline(%loop, 2)
      return
    }""")
    assert main(["emit", str(path)]) == 0
    out, err = capsys.readouterr()
    message = "this hcl.pipeline is ignored: polyir finds no loop that it names"
    assert err == f"{path}:4: warning: {message}\n"
    assert "pipeline" not in out
    main(["emit", str(path), "--testbench"])  # The testbench reads the directives again.
    assert capsys.readouterr().err.count(message) == 1


def test_a_project_builds_from_its_two_files(tmp_path):
    write_project(UNSIGNED, tmp_path, clock=3.3)
    assert build_and_run(tmp_path, "kernel.cpp", "testbench.cpp").stdout == "PASS\n"
    script = (tmp_path / "run.tcl").read_text()
    assert "set_top f\n" in script
    assert "create_clock -period 3.3 " in script
    with pytest.raises(polyir.PolyirError, match="not the name of a part"):
        write_project(UNSIGNED, tmp_path, part="a}; exit")
    with pytest.raises(polyir.PolyirError, match="one top function"):
        write_project(NAMES, tmp_path)


def test_the_command_places_an_op_that_it_cannot_emit(tmp_path, capsys):
    path = tmp_path / "in.mlir"
    path.write_text(UNSIGNED + '\nfunc.func @g() {\n  "some.op"() : () -> ()\n  return\n}')
    assert main(["emit", str(path)]) == 2
    assert "in.mlir:9:3: error: cannot emit 'some.op'" in capsys.readouterr().err
    assert main(["emit", str(path), "--top", "f"]) == 0
    assert capsys.readouterr().out == emit(UNSIGNED)


def test_a_project_has_settings_for_vitis_run(tmp_path):
    write_project(UNSIGNED, tmp_path, clock=3.3, part="xcu280")
    assert "vitis-run --mode hls --tcl run.tcl" in (tmp_path / "run.tcl").read_text()
    settings = set((tmp_path / "hls_config.cfg").read_text().splitlines())
    assert {"part=xcu280", "[hls]", "clock=3.3ns", "syn.top=f", "syn.file=kernel.cpp"} <= settings


GATHER = """
func.func @f(%table: memref<4xf32>, %where: memref<16xindex>, %out: memref<16xf32>) {
  affine.for %i = 0 to 16 {
    %k = affine.load %where[%i] : memref<16xindex>
    %v = memref.load %table[%k] : memref<4xf32>
    affine.store %v, %out[%i] : memref<16xf32>
  }
  return
}"""
EXTERNAL = """
memref.global @the__table : memref<2xf32>
func.func private @sqrtf(f32) -> f32
func.func private @my__helper(f32) -> f32
func.func private @delete(f32) -> f32
func.func private @abs(i32) -> i32
func.func @my_helper(%x: f32, %n: i32) -> f32 {
  %t = memref.get_global @the__table : memref<2xf32>
  %e = affine.load %t[1] : memref<2xf32>
  %m = func.call @abs(%n) : (i32) -> i32
  %f = arith.sitofp %m : i32 to f32
  %g = math.copysign %f, %x : f32
  %s = arith.addf %g, %e : f32
  %y = func.call @sqrtf(%s) : (f32) -> f32
  %z = func.call @my__helper(%y) : (f32) -> f32
  %w = func.call @delete(%z) : (f32) -> f32
  return %w : f32
}"""


def test_a_gather_gets_subscripts_that_are_in_bounds(tmp_path):
    write_project(GATHER, tmp_path)
    assert build_and_run(tmp_path, "kernel.cpp", "testbench.cpp").stdout == "PASS\n"


def test_a_project_without_inputs_leaves_its_testbench_to_the_user(tmp_path):
    text, testbench = GATHER.replace("4xf32", "0xf32"), tmp_path / "testbench.cpp"
    with pytest.warns(UserWarning, match="left for you to fill in"):
        write_project(text, tmp_path)
    assert "NOT TESTED" in build_and_run(tmp_path, "kernel.cpp", "testbench.cpp").stdout
    assert "\ncsim_design" not in (tmp_path / "run.tcl").read_text()
    testbench.write_text("int main() {}")
    with pytest.warns(UserWarning, match="left for you to fill in"):
        write_project(text, tmp_path)
    assert testbench.read_text() == "int main() {}"
    assert "\ncsim_design" in (tmp_path / "run.tcl").read_text()


def test_a_project_is_written_whole_or_not_at_all(tmp_path):
    (tmp_path / "run.tcl").mkdir()
    with pytest.raises(polyir.PolyirError, match=r"cannot write .*run\.tcl: Is a directory"):
        write_project(UNSIGNED, tmp_path)
    assert [each.name for each in tmp_path.iterdir()] == ["run.tcl"]


def test_external_names_link_with_c(tmp_path):
    need("gcc")
    (tmp_path / "other.c").write_text("""
        float the__table[2] = {0, 7};
        float my__helper(float x) { return x + 1; }
        float delete(float x) { return x * 2; }
    """)
    subprocess.run(["gcc", "-c", "other.c"], cwd=tmp_path, check=True)
    test = "int main() { return my_helper(1, -9) != 10; }"
    (tmp_path / "kernel.cpp").write_text(emit(EXTERNAL) + test)
    assert build_and_run(tmp_path, "kernel.cpp", "other.o").returncode == 0


def test_a_public_global_links_with_its_declaration_in_another_file(tmp_path):
    names, one = ["table", "fixed", "delete", "a.b", "__x", "blank"], "memref<1xi32>"
    own = f"""memref.global "private" @own : {one} = dense<64>
    func.func @NAME() -> i32 {{
      %own = memref.get_global @own : {one}
      %s0 = affine.load %own[0] : {one}
    """
    defining, declaring, body = "", "", ""
    for k, name in enumerate(names):
        start = f"memref.global {'constant ' if name == 'fixed' else ''}@{name} : {one}"
        defining += f"{start} = {'uninitialized' if name == 'blank' else f'dense<{1 << k}>'}\n"
        declaring += start + "\n"
        body += f"""%g{k} = memref.get_global @{name} : {one}
        %v{k} = affine.load %g{k}[0] : {one}
        %s{k + 1} = arith.addi %s{k}, %v{k} : i32
        """
    first = defining + own.replace("NAME", "other") + "return %s0 : i32 }"
    second = declaring + own.replace("NAME", "total") + body + "return %s6 : i32 }"
    (tmp_path / "first.cpp").write_text(emit(first))
    (tmp_path / "second.cpp").write_text(emit(second) + "int main() { return total(); }")
    assert build_and_run(tmp_path, "first.cpp", "second.cpp").returncode == 64 + 31


def test_a_global_does_not_replace_the_c_librarys_function():
    code = emit("memref.global @exp : memref<1xf32> = dense<1.0>")
    assert "float g_exp[1] = " in code


def test_an_unused_global_that_has_no_cpp_is_warned_of():
    with pytest.warns(UserWarning, match="this global is left out: .*tf32"):
        emit("memref.global @g : memref<1xtf32> = dense<1.0>")


SWAPS = """
!a = memref<4xi32>
func.func @f(%a: !a, %b: !a, %n: index, %c: i1) {
  %r:2 = affine.for %i = 0 to %n iter_args(%x = %a, %y = %b) -> (!a, !a) {
    %t = memref.alloca() : !a
    %s:2 = affine.for %j = 0 to 3 iter_args(%p = %x, %q = %y) -> (!a, !a) {
      %v = affine.load %p[%j] : !a
      affine.store %v, %q[%j + 1] : !a
      affine.yield %q, %p : !a, !a
    }
    %u = arith.select %c, %s#0, %a : !a
    affine.yield %u, %s#1 : !a, !a
  }
  memref.copy %r#0, %r#1 : !a to !a
  return
}"""


def test_pointers_may_swap_arrays_that_outlive_them(tmp_path):
    assert_all_pass(tmp_path, [SWAPS])
    with pytest.raises(polyir.ParseError, match="would outlive"):
        emit(SWAPS.replace("%q = %y", "%q = %t"))


@pytest.mark.filterwarnings("ignore:this global is left out")
def test_a_huge_splat_is_not_expanded():
    type_ = "memref<4000000000xf32>"
    text = f"""memref.global @g : {type_} = dense<1.0>
    func.func @f() {{ %g = memref.get_global @g : {type_} return }}"""
    with pytest.raises(polyir.ParseError, match=r":1:1: .* would repeat one number"):
        emit(text)
    assert len(emit(text.replace("1.0", "0.0"))) < 500
    local = "func.func @f() { %t = arith.constant dense<1> : tensor<4000000000xi8> return }"
    assert len(emit(local)) < 500


def test_a_view_without_an_operand_is_refused_at_its_place():
    with pytest.raises(polyir.ParseError, match=r"cannot emit 'fir\.address_of'"):
        emit("func.func @f() {\n %g = fir.address_of(@g) : !fir.ref<i32>\n return }")


def test_the_fuzzer_passes_the_emitter_and_reports_wrong_code(monkeypatch):
    need("g++")
    assert main(["fuzz", "--target", "emit", "--programs", "1"]) == 0
    wrong = emit(DIVISIONS, testbench=True).replace("i % 3", "i % 4")
    monkeypatch.setattr(emitter, "emit", lambda *_, **__: wrong)
    assert emitter.try_emitter(0).startswith("the testbench fails: f, run 0: a differs")
