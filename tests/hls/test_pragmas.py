"""Pragmas are true of the design that Vitis builds, and no directive is lost in silence."""

import re
import warnings

import pytest

import polyir
from polyir.hls import emit

FALSE, OFF = "dependence variable=b type=inter false", "loop_flatten off"
GRID = "memref<8x8xf32>"


def pragmas_and_warnings(text, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        code = emit(text, noalias=True, **options)
    found = [each for each in re.findall(r"#pragma HLS (.*)", code) if "s_axilite" not in each]
    return found, [f"{each.lineno}: {each.message}" for each in caught]


def pragmas(text, **options):
    found, warned = pragmas_and_warnings(text, **options)
    assert warned == []
    return found


def claims(text):
    return [each for each in pragmas(text) if each.startswith(("dependence", OFF))]


def row_loop(row, marks="{pipeline_ii = 1}", end=8):
    return f"""affine.for %j = 0 to {end} {{
      %v = affine.load %b[{row}, %j] : {GRID}
      %twice = arith.addf %v, %v : f32
      affine.store %twice, %b[{row}, %j] : {GRID}
    }} {marks}
    """


def calling(body, marks="", attributes=""):
    return f"""
    func.func private @row(%b: {GRID}, %r: index) attributes {{{attributes}}} {{
      {row_loop("symbol(%r)")} return
    }}
    func.func private @through(%b: {GRID}, %r: index) {{
      func.call @row(%b, %r) : ({GRID}, index) -> ()
      return
    }}
    func.func @top(%b: {GRID}) attributes {{top}} {{
      %zero = arith.constant 0 : index
      affine.for %i = 0 to 8 {{ {body} }} {marks}
      return
    }}"""


def call(row, callee="through", array="%b"):
    return f"func.call @{callee}({array}, {row}) : ({GRID}, index) -> ()\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (calling(call("%zero")), [FALSE, OFF]),
        (calling(call("%i")), [FALSE]),
        (calling(call("%zero") + call("%zero", "row")), [FALSE]),
        (calling(call("%zero"), attributes="no_inline"), [FALSE]),
        (calling(call("%zero"), "{flatten}"), []),
        (calling(call("%i"), "{pipeline_ii = 1}"), []),
        (calling(f"%t = memref.alloca() : {GRID}\n" + call("%zero", array="%t")), [FALSE, OFF]),
    ],
    ids=["carried", "rows", "two_calls", "not_inlined", "flatten", "in_a_pipeline", "new_array"],
)
def test_a_dependence_pragma_holds_across_calls(text, expected):
    assert claims(text) == expected


ROW = "memref<8xf32>"
LOCAL = f"%l = memref.alloca() : {ROW}\n"
USE = f"%u = affine.load %l[3] : {ROW}\n"
KEEP = f"affine.store %u, %b[0, 0] : {GRID}\n"
NEVER = "affine.if affine_set<(d0) : (d0 - 9 >= 0)>(%k)"


def copying(source, target):
    load, store = (f"{x} : {GRID if x.startswith('%b') else ROW}" for x in (source, target))
    return f"affine.for %k = 0 to 8 {{ %x = affine.load {load}\n affine.store %x, {store} }}\n"


FILL = copying("%b[0, %k]", "%l[%k]")
ZERO = "%z = arith.constant 0.0 : f32\n"
EITHER = """%r:2 = affine.if affine_set<(d0) : (d0 - 2 >= 0)>(%t) -> (f32, f32) {
  affine.yield %u, %z : f32, f32 } else { affine.yield %z, %z : f32, f32 }\n"""
SUMS = """%r:2 = affine.for %m = 0 to 2 iter_args(%p = %u, %q = %z) -> (f32, f32) {
  %x = arith.addf %p, %p : f32\n %y = arith.addf %q, %q : f32\n affine.yield %x, %y : f32, f32
} {unroll = 0}\n"""


@pytest.mark.parametrize(
    ("beside", "expected"),
    [
        ("", []),
        (row_loop("1", ""), [FALSE]),
        (row_loop("1", "{unroll = 0}"), []),
        (row_loop("1", "", 1), []),
        ("affine.for %k = 0 to 8 {}", []),
        (LOCAL + FILL + USE + KEEP, [FALSE]),
        (LOCAL + FILL + USE, []),
        (LOCAL + FILL + USE + ZERO + EITHER + KEEP.replace("%u", "%r#0"), [FALSE]),
        (LOCAL + FILL + USE + ZERO + EITHER + KEEP.replace("%u", "%r#1"), []),
        (LOCAL + FILL + USE + ZERO + SUMS + KEEP.replace("%u", "%r#0"), [FALSE]),
        (LOCAL + FILL + USE + ZERO + SUMS + KEEP.replace("%u", "%r#1"), []),
        (LOCAL + USE + KEEP + FILL, []),
        (LOCAL + copying("%l[7 - %k]", "%l[%k]"), []),
        (f"%l = memref.get_global @unread : {ROW}\n" + FILL, []),
        (copying("%b[1, %k]", "%b[1, %k]"), []),
        (f"affine.for %k = 0 to 8 {{ {NEVER} {{ {row_loop('1', '')} }} }}", []),
    ],
    ids=[
        "alone",
        "beside_a_loop",
        "unrolled",
        "one_trip",
        "empty",
        "read_later",
        "unused_load",
        "yielded",
        "yielded_in_vain",
        "summed",
        "summed_in_vain",
        "read_earlier",
        "feeds_itself",
        "unread_global",
        "stores_back",
        "never_runs",
    ],
)
def test_a_claim_is_dropped_only_where_flattening_could_undo_it(beside, expected):
    nest = f"affine.for %t = 0 to 4 {{ {beside} affine.for %i = 0 to 8 {{ {row_loop('%i')} }} }}"
    unread = f'memref.global "private" @unread : {ROW} = uninitialized\n'
    assert claims(unread + f"func.func @f(%b: {GRID}) {{ {nest} return }}") == expected


@pytest.mark.parametrize(
    ("marks", "end", "expected"),
    [
        ("{pipeline_ii = 1}", 8, []),
        ("{pipeline_ii = 1, hls.no_flatten}", 8, [OFF, FALSE]),
        ("{pipeline_ii = 1}", "affine_map<(i) -> (i)>(%i)", [FALSE, OFF]),
    ],
)
def test_flattening_is_off_only_where_none_is_expected(marks, end, expected):
    nest = f"affine.for %i = 0 to 8 {{ {row_loop('0', marks, end)} }}"
    assert claims(f"func.func @f(%b: {GRID}) {{ {nest} return }}") == expected


def test_nothing_is_claimed_under_recursion_or_rewinding():
    assert claims(calling(call("%i") + f"func.call @top(%b) : ({GRID}) -> ()")) == []
    text = f"func.func @f(%b: {GRID}) {{ {row_loop('0', '{pipeline_ii = 1, rewind}')} return }}"
    assert pragmas(text)[1:] == ["pipeline II=1 rewind"]


def passing(own, callee, body=None):
    mark = lambda text: text and f'{{hls.partition = "{text}"}}'  # noqa: E731
    return f"""func.func private @stage(%w: {GRID} {mark(callee)}, %r: index) {{
      {row_loop("0", "").replace("%b", "%w")} return
    }}
    func.func @top(%a: {GRID} {mark(own)}, %c: {GRID}, %r: index) {{
      {body or call("%r", "stage", "%a")} return
    }}"""


@pytest.mark.parametrize(
    ("options", "added"),
    [
        ("mode=m_axi", " offset=slave depth=8"),
        ("m_axi depth=4", " offset=slave"),
        ("mode=M_AXI offset=off", " depth=8"),
        ("mode=s_axilite bundle=m_axi_control", ""),
    ],
)
def test_only_its_mode_makes_a_port_a_bus(options, added):
    text = f'func.func @f(%a: {ROW} {{hls.interface = "{options}"}}) {{ return }}'
    assert f"#pragma HLS interface {options}{added} port=a\n" in emit(text)


def test_partitions_agree_across_calls():
    found = pragmas(passing("block:2,none", "none,cyclic:4"))
    assert "interface mode=ap_memory port=a" in found
    for name in "aw":
        assert [each for each in found if f"variable={name} " in each] == [
            f"array_partition variable={name} type=block factor=2 dim=1",
            f"array_partition variable={name} type=cyclic factor=4 dim=2",
        ]
    alone = pragmas(passing("block:2,none", ""), top="stage")
    assert not any("partition" in each for each in alone)


def test_the_declarations_partition_overrules_a_callees():
    found, warned = pragmas_and_warnings(passing("cyclic:2", "cyclic:4"))
    assert not any("factor=4" in each for each in found)
    assert warned == [
        "1: the partition none,cyclic:4 of %w is not honoured: another one overrules it, so %a is"
        " none,cyclic:2"
    ]


def test_a_partition_does_not_reach_through_a_part_of_an_m_axi():
    body = "%s = memref.reinterpret_cast %a to offset: [0], sizes: [8, 8], strides: [8, 1]"
    text = passing("", "complete", f"{body} : {GRID} to {GRID}\n" + call("%r", "stage", "%s"))
    found, warned = pragmas_and_warnings(text)
    assert not any("partition" in each for each in found)
    assert "only a whole array can be partitioned" in warned[0]


def test_banks_follow_the_callers_if_those_agree():
    def banks(text):
        (report,) = polyir.analyze(polyir.parse(text))[0].banks(unroll=4)
        return report.partition, report.conflict

    assert banks(passing("cyclic:4", "")) == ("none,cyclic:4", False)
    both = call("%r", "stage", "%a") + call("%r", "stage", "%c")
    assert banks(passing("cyclic:4", "", both)) == ("unknown", None)


def test_a_globals_partition_is_one_for_all_functions():
    text = """memref.global @g : memref<8xf32> = dense<0.0> {hls.partition = "cyclic:2"}
    func.func @f() { %g = memref.get_global @g : memref<8xf32>  return }
    func.func @h() { %g = memref.get_global @g : memref<8xf32>  return }"""
    assert pragmas(text) == ["array_partition variable=g type=cyclic factor=2 dim=1"] * 2


@pytest.mark.parametrize(
    ("space", "local", "port"),
    [
        ("#hls.mem<uram_t2p>", "bind_storage variable=t type=ram_t2p impl=uram", "=ram_t2p"),
        ("34", "bind_storage variable=t type=ram_2p impl=uram", "ap_memory port=t storage_type"),
        ("6 : i32", "bind_storage variable=t type=ram_s2p impl=bram", "=ram_s2p"),
        ('"stream:4;S"', "stream variable=t depth=4", "ap_fifo port=t depth=4"),
    ],
)
def test_a_memory_space_chooses_the_storage(space, local, port):
    type_ = f"memref<8xi8, affine_map<(i) -> (0, i)>, {space}>"
    text = f"func.func @f() attributes {{top_func}} {{ %t = memref.alloc() : {type_} return }}"
    assert pragmas(text) == [local]
    text = f"func.func @f(%t: {type_}) attributes {{top_func}} {{ return }}"
    assert port in pragmas_and_warnings(text)[0][0]


HANDLES = """func.func @f(%a: memref<8xf32>, %d: memref<?xf32>) {
  %s = allo.create_op_handle "S"
  %l = allo.create_loop_handle %s, "i"
  affine.for %i = 0 to 8 {} {loop_name = "i", op_name = "S"}
  LINE
  return
}"""


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("%p = allo.pipeline(%l)", ["pipeline II=1"]),
        ("%p = allo.pipeline(%l, 2) {rewind}", ["pipeline II=2 rewind"]),
        ("%p = allo.pipeline(%l)  allo.unroll(%p, 2)", ["pipeline II=1", "unroll factor=2"]),
        ('"allo.unroll"(%l) <{factor = 2 : ui32}> : (!allo.LoopHandle) -> ()', ["unroll factor=2"]),
        (
            '"allo.partition"(%a) <{partition_kind = #allo<kind BlockPartition>, dim = 1,'
            " factor = 4}> : (memref<8xf32>) -> ()",
            ["array_partition variable=a type=block factor=4 dim=1"],
        ),
    ],
)
def test_allos_schedule_ops(line, expected):
    assert pragmas(HANDLES.replace("LINE", line))[2:] == expected


@pytest.mark.parametrize(
    "line",
    [
        "allo.unroll(%l, 2)  allo.unroll(%l, 4)",
        'allo.unroll(%l, "two")',
        "allo.partition(%a : memref<8xf32>, CyclicPartition, 1)",
        "allo.partition(%d : memref<?xf32>, CyclicPartition, 1, 2)",
        "allo.partition(%l, CyclicPartition, 1, 2)",
        "affine.for %j = 0 to 8 {} {rewind}",
        "affine.for %j = 0 to 8 {} {unroll_factor = 2}",
        "affine.for %j = 0 to 8 {} {dependence = 2}",
        "affine.for %j = 0 to 8 {} {pipeline_ii = -1}",
        "affine.for %j = 0 to 8 {} {loop_directive = #hls.loop<merge = true>}",
        "affine.if affine_set<() : (0 == 0)>() {} {pipeline_ii = 1}",
        "%t = memref.alloc() {hls.reshape = 2} : memref<8xf32>",
        "%t = memref.alloc() : memref<8xf32, 3>",
        "%t = memref.alloc() : memref<8xf32, #hls.mem<dram>>",
        '%t = memref.alloc() {hls.partition = "complete"} : memref<8xf32, #hls.mem<bram_1p>>',
        "%t = memref.memory_space_cast %a : memref<8xf32> to memref<8xf32, 34>",
        "%t = hls.dataflow.buffer {depth = 2 : i32} : memref<8xf32>",
    ],
)
def test_a_directive_that_gives_no_pragma_is_warned_of_at_its_line(line):
    _, warned = pragmas_and_warnings(HANDLES.replace("LINE", line))
    assert {each.partition(":")[0] for each in warned} == {"5"}


def test_the_directives_of_functions_and_arguments():
    assert pragmas("func.func @f() attributes {inline} { return }") == ["inline"]
    text = 'func.func @f(%x: f32 {hls.interface = "ap_none"}) attributes {unroll} { return }'
    found, warned = pragmas_and_warnings(text)
    assert (found, len(warned)) == (["interface ap_none port=x"], 1)


def test_a_partition_of_an_external_functions_parameter_is_warned_of():
    text = 'func.func private @f(memref<8xf32> {hls.partition = "cyclic:2"})'
    assert "'hls.partition' of argument 0 is ignored" in pragmas_and_warnings(text)[1][0]


def test_an_axi_port_keeps_its_bundle():
    text = """func.func @f(%p: !hls.axi<memref<8xi8>, 0 : i32>) {
      %b = hls.axi.bundle "weights" : <0 : i32>
      %a = hls.axi.port %b, %p : <0 : i32>, (!hls.axi<memref<8xi8>, 0 : i32>) -> memref<8xi8>
      return
    }"""
    assert pragmas(text) == ["interface mode=m_axi port=p offset=slave bundle=weights depth=8"]
