"""Streams of every dialect: their records, effects, runs, checks and C++."""

import re

import numpy as np
import pytest
from hls.test_emit import assert_all_pass, build_and_run

import polyir
from polyir.dialects.streams.records import depth_of
from polyir.hls.emitting import emit
from polyir.ir.traits import OPAQUE_OP
from support.running import optimized

LANES = "tensor<2x3x!dataflow.stream<f32, 4>>"
PIPELINE = (
    "{loop_directive = #dataflow.pipeline_ii"
    "<pipeline=true, targetII=2, dataflow=false, flatten=false>}"
)
# Each tile, transposed, less the same elements in their first order.
STREAM_HLS = f"""\
#same = affine_map<(d0, d1) -> (d0, d1)>
#swap = affine_map<(d0, d1) -> (d1, d0)>
func.func @scatter(%a: memref<4x2x3xf32>, %lanes: {LANES}, %all: !dataflow.stream<f32, 24>) {{
  affine.for %t = 0 to 4 {{
    affine.for %i = 0 to 2 {{
      affine.for %j = 0 to 3 {{
        %x = affine.load %a[%t, %i, %j] : memref<4x2x3xf32>
        dataflow.aofs_write %lanes[%i, %j], %x {{map = #same}} : {LANES}, f32
        dataflow.stream_write %all, %x : <f32, 24>, f32
      }}
    }} {PIPELINE}
  }}
  return
}}
func.func @gather(%lanes: {LANES}, %all: !dataflow.stream<f32, 24>, %b: memref<4x3x2xf32>) {{
  affine.for %t = 0 to 4 {{
    affine.for %j = 0 to 3 {{
      affine.for %i = 0 to 2 {{
        %x = dataflow.aofs_read %lanes[%j, %i] {{map = #swap}} : ({LANES}) -> f32
        %y = dataflow.stream_read %all : (!dataflow.stream<f32, 24>) -> f32
        %z = arith.subf %x, %y : f32
        affine.store %z, %b[%t, %j, %i] : memref<4x3x2xf32>
      }}
    }}
  }}
  return
}}
func.func @top(%a: memref<4x2x3xf32>, %b: memref<4x3x2xf32>) {{
  %lanes = dataflow.aofs : {LANES}
  %all = dataflow.stream {{depth = 24 : i32}} : <f32, 24>
  call @scatter(%a, %lanes, %all) : (memref<4x2x3xf32>, {LANES}, !dataflow.stream<f32, 24>) -> ()
  call @gather(%lanes, %all, %b) : ({LANES}, !dataflow.stream<f32, 24>, memref<4x3x2xf32>) -> ()
  return
}}
"""
BLOCKS = "!allo.stream<memref<2x2xi7>, 3>"
PAIR = "tensor<2x!allo.stream<i7, 5>>"
ALLO = f"""\
func.func @k(%a: memref<2x2xi7>, %x: i7, %y: i7) -> (i7, i7, i7) {{
  %pair = allo.stream_construct() : {PAIR}
  %blocks = allo.stream_construct() {{name = "b"}} : {BLOCKS}
  allo.stream_put(%pair, [1], %x) : {PAIR} contains i7
  allo.stream_put(%pair, [0], %y) : {PAIR} contains i7
  allo.stream_put(%blocks, [], %a) : {BLOCKS} contains memref<2x2xi7>
  affine.store %x, %a[1, 0] : memref<2x2xi7>
  %copy = allo.stream_get(%blocks, []) : {BLOCKS} -> memref<2x2xi7>
  %0 = allo.stream_get(%pair, [0]) : {PAIR} -> i7
  %1 = allo.stream_get(%pair, [1]) : {PAIR} -> i7
  %2 = affine.load %copy[1, 0] : memref<2x2xi7>
  return %0, %1, %2 : i7, i7, i7
}}
"""
FILTER = """\
!s = !dataflow.stream<i32, 2>
func.func @f(%in: !s, %out: !s, %table: memref<4xi32>) {
  affine.for %i = 0 to 100 {
    %x = dataflow.stream_read %in : (!s) -> i32
    %y = dataflow.stream_read %in : (!s) -> i32
    %d = arith.subi %x, %y : i32
    dataflow.stream_write %out, %d : !s, i32
  }
  // more
  return
}
"""
LOOKUP = FILTER.replace(
    "%d = arith.subi %x, %y : i32",
    "%k = arith.index_cast %x : i32 to index\n%d = memref.load %table[%k] : memref<4xi32>",
)
RELAY = f"""
func.func @relay(%in: {BLOCKS}, %out: {BLOCKS}, %v: !hls.stream<vector<2xf32>, 1>) {{
  %b = allo.stream_get(%in, []) : {BLOCKS} -> memref<2x2xi7>
  allo.stream_put(%out, [], %b) : {BLOCKS} contains memref<2x2xi7>
  hls.dataflow.stream_read %v : (!hls.stream<vector<2xf32>, 1>) -> ()
  %w = hls.dataflow.stream_read %v : (!hls.stream<vector<2xf32>, 1>) -> vector<2xf32>
  hls.dataflow.stream_write %v, %w : <vector<2xf32>, 1>, vector<2xf32>
  return
}}
"""
NODES = STREAM_HLS.partition("func.func @top")[0]


def test_an_array_of_streams_is_a_queue_for_each_element():
    a, b = np.arange(24, dtype=np.float32).reshape(4, 2, 3) ** 2, np.zeros((4, 3, 2), np.float32)
    polyir.run(polyir.parse(STREAM_HLS), "top", a, b)
    assert (b == a.transpose(0, 2, 1) - a.reshape(4, 3, 2)).all()


@pytest.mark.parametrize("dialect", ["allo", "hcl"])
def test_a_block_is_copied_when_it_is_put(dialect):
    module, a = polyir.parse(ALLO.replace("allo.", dialect + ".")), np.int8([[1, 2], [3, 4]])
    assert polyir.run(module, "k", a, 10, 20) == (20, 10, 3)


@pytest.mark.parametrize("text", [STREAM_HLS, ALLO, FILTER, RELAY])
def test_the_records_print_what_they_read(text):
    module = polyir.parse(text)
    for op in module._root.walk():
        assert not op.has(OPAQUE_OP), op
        if "stream" in op.name or "aofs" in op.name:
            op.rewritten = True
            op.mark_changed()
    assert str(module) == text


def test_the_interface_tells_the_roles_and_the_depth():
    found = [op.stream_access() for op in polyir.parse(STREAM_HLS + ALLO)._root.walk()]
    told = [(a.is_write, a.stream.name, a.value.name, depth_of(a.stream)) for a in found if a]
    assert told[:5] == [
        (True, "%lanes", "%x", 4),
        (True, "%all", "%x", 24),
        (False, "%lanes", "%x", 4),
        (False, "%all", "%y", 24),
        (True, "%pair", "%x", 5),
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("%y = dataflow.stream_read %s : (!s) -> f32", "has a stream of i32, but"),
        ('"dataflow.stream_write"(%s, %i) : (!s, index) -> ()', "has a stream of i32, but %i"),
        ('%y = "dataflow.stream_read"(%t) : (!t) -> i32', "needs 2 subscripts, but has 0"),
        ("%y = dataflow.aofs_read %t[%i] {map = affine_map<(i) -> (i)>} : (!t) -> i32", "needs 2"),
        ("%u = dataflow.stream {depth = -1 : i32} : <i32, 2>", "not negative"),
        ("%y = dataflow.stream_read %s : (!dataflow.stream<i32, 2>) -> i8", "but its result is i8"),
    ],
)
def test_an_access_that_does_not_fit_its_stream_is_an_error(line, message):
    types = "!s = !dataflow.stream<i32, 2>\n!t = tensor<2x2x!s>\n"
    with pytest.raises(polyir.ParseError, match=f":4:.*{message}"):
        polyir.parse(f"{types}func.func @f(%s: !s, %t: !t, %i: index) {{\n{line}\nreturn\n}}")


def test_another_spelling_is_carried_and_named_by_the_emitter():
    text = ALLO.replace("[1], %x", "[1, 0], %x")
    assert str(polyir.parse(text)) == text
    with pytest.raises(polyir.ParseError, match=r":4:.*cannot emit 'allo\.stream_put'"):
        emit(text)


def test_a_subscript_beyond_the_array_is_undefined_and_is_found_by_analysis():
    module = polyir.parse(STREAM_HLS.replace("%lanes[%j, %i]", "%lanes[%i, %j]"))
    arrays = np.zeros((4, 2, 3), np.float32), np.zeros((4, 3, 2), np.float32)
    with pytest.raises(polyir.UndefinedBehaviorError, match=r"index \[2, 0\] is out of bounds"):
        polyir.run(module, "top", *arrays)
    assert [each.in_bounds for each in polyir.analyze(module)[1].accesses] == [False, True]


def test_a_loop_with_a_stream_is_never_parallel():
    loops = polyir.analyze(STREAM_HLS, noalias=True)[1].loops
    assert [loop.parallel for loop in loops] == [False] * 3
    lanes_only = re.sub(r"%y = dataflow.*", "%y = arith.negf %x : f32", STREAM_HLS)
    loops = polyir.analyze(lanes_only, noalias=True)[1].loops
    assert [loop.parallel for loop in loops] == [False, None, None]


STORE = "affine.store %x, {}[] : memref<i32>"
WRITE = "dataflow.stream_write {}, %x : !s, i32"


@pytest.mark.parametrize(
    ("guarded", "between", "merges"),
    [
        (STORE.format("%own"), WRITE.format("%s"), True),
        (STORE.format("%port"), WRITE.format("%s"), False),
        (STORE.format("%lent"), WRITE.format("%s"), False),
        (WRITE.format("%t"), WRITE.format("%s"), False),
        (WRITE.format("%t"), "func.call @send(%s, %x) : (!s, i32) -> ()", False),
    ],
)
def test_only_a_private_array_crosses_a_stream_access(guarded, between, merges):
    guard = f"affine.if affine_set<(d0) : (d0 >= 0)>(%n) {{\n{guarded}\n}}"
    text = f"""
    !s = !dataflow.stream<i32, 2>
    func.func private @use(memref<i32>)
    func.func @send(%s: !s, %x: i32) {{
      {WRITE.format("%s")}
      return
    }}
    func.func @f(%n: index, %x: i32, %port: memref<i32>, %s: !s) -> i32 {{
      %t = dataflow.stream {{depth = 2 : i32}} : !s
      %own = memref.alloca() : memref<i32>
      %lent = memref.alloca() : memref<i32>
      func.call @use(%lent) : (memref<i32>) -> ()
      {guard}
      {between}
      {guard}
      %y = affine.load %own[] : memref<i32>
      return %y : i32
    }}"""
    assert optimized(text, "merge-if", noalias=True).count("affine.if") == (1 if merges else 2)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("subi %x, %y", "subi %y, %x", r"\(what is written to %out\)\[\d+\] is .* %in fed with \["),
        ("// more", "dataflow.stream_read %in : (!s) -> ()", "A reads 200 numbers from %in, but B"),
        (
            "// more",
            "%c = arith.constant 0 : i32\ndataflow.stream_write %out, %c : !s, i32",
            "A writes 100 numbers to %out, but B writes 101",
        ),
    ],
)
def test_check_compares_what_is_read_and_written(old, new, message):
    report = polyir.check(FILTER, FILTER.replace(old, new))
    assert report.verdict == "different"
    assert re.search(message, report.message)


def test_check_feeds_both_programs_alike():
    rewritten = FILTER.replace("%d = arith.subi %x, %y", "%e = arith.subi %y, %x : i32\n"
        "%z = arith.constant 0 : i32\n%d = arith.subi %z, %e")  # fmt: skip
    assert polyir.check(FILTER, rewritten).verdict == "same"
    assert polyir.check(RELAY, RELAY).verdict == "same"


def test_check_tells_the_streams_of_an_array_apart():
    mirrored = NODES.replace("(d0, d1) -> (d1, d0)", "(d0, d1) -> (1 - d1, d0)")
    assert polyir.check(NODES, mirrored).verdict == "different"
    report = polyir.check(NODES, NODES.replace("-> (d0, d1)", "-> (d0, 2 - d1)"))
    assert "(what is written to %lanes[0, 0])[0]" in report.message


def test_stream_hls_asks_for_dataflow_and_for_flattened_pipelines():
    code = emit(STREAM_HLS)
    assert re.findall(r"#pragma HLS (?!interface)(.*)", code) == [
        "pipeline II=2",
        "loop_flatten",
        "dataflow",
        "stream variable=lanes depth=4",
        "stream variable=all depth=24",
    ]
    assert "stream variable=blocks depth=12" in emit(ALLO)


def test_the_cpp_gives_the_interpreters_bits(tmp_path):
    assert_all_pass(tmp_path, [STREAM_HLS, NODES, ALLO, FILTER, LOOKUP, RELAY])


@pytest.mark.long
@pytest.mark.parametrize("fault", ["out.write(7);", "in.write(7);", "out.write(out.read() + 1);"])
def test_the_testbench_notices_a_wrong_stream(tmp_path, fault):
    code = emit(FILTER, testbench=True)
    end = code.index("\n}\n", code.index("void f("))
    (tmp_path / "f.cpp").write_text(code[:end] + fault + code[end:])
    done = build_and_run(tmp_path, "f.cpp")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "FAIL")
