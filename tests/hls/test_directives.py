"""Every spelling of a directive means the same to every reader."""

from contextlib import nullcontext

import pytest

import polyir
from polyir import hls

NEST = """\
func.func @f(%a: memref<8xf32>, %x: f32) {{
  %s = hcl.create_op_handle "S"
  %h = hcl.create_loop_handle %s, "i"
  affine.for %i = 0 to 8 {{
    affine.if affine_set<(d0) : (d0 - 3 >= 0)>(%i) {{
      affine.store %x, %a[%i] : memref<8xf32>
    }}
  }} {{loop_name = "i", op_name = "S"{attribute}}}
  {op}
  return
}}
"""
PIPELINED = [
    NEST.format(attribute=attribute, op=op)
    for attribute, op in [
        (", pipeline_ii = 2 : i32", ""),
        (", hls.pipeline, hls.target_ii = 2", ""),
        (", loop_directive = #hls.loop<pipeline = true, targetII = 2, dataflow = false>", ""),
        (", loop_directive = #hlscpp.ld<pipeline=1, targetII=2, flatten=0>", ""),
        ("", "hcl.pipeline(%h, 2)"),
        ("", "%p = allo.pipeline (%h, 2)"),
        ("", '%p = "hcl.pipeline"(%h) {ii = 2 : ui32} : (!hcl.LoopHandle) -> !hcl.LoopHandle'),
    ]
]


@pytest.mark.parametrize("text", PIPELINED)
def test_a_pipeline_in_any_spelling(text):
    assert not polyir.optimize(polyir.parse(text), "split-loops").changed
    assert polyir.optimize(polyir.parse(text), "split-loops", split_pipelined=True).changed
    assert hls.emit(text).count("pipeline II=2") == 1
    assert hls.emit(hls.Schedule(text).tile("i", 4)).count("pipeline II=2") == 1
    is_op = ".pipeline(" in text.replace(" ", "").replace('"', "")
    with pytest.warns(UserWarning, match="overrules it") if is_op else nullcontext():
        assert hls.emit(hls.Schedule(text).pipeline("i", 3)).count("pipeline II=3") == 1
    with pytest.warns(UserWarning, match="pipeline directive is lost") as caught:
        hls.Schedule(text).unroll("i")
    assert [each.lineno for each in caught] == [4]


@pytest.mark.parametrize(
    "attribute", ["pipeline = false", "loop_directive = #hls.loop<pipeline=0>"]
)
def test_a_pipeline_that_is_switched_off(attribute):
    text = NEST.format(attribute=", " + attribute, op="")
    assert polyir.optimize(polyir.parse(text), "split-loops").changed
    assert "pipeline" not in hls.emit(text)


def test_every_copy_of_an_inner_loop_keeps_its_directive():
    text = """
    func.func @f(%a: memref<2x8xf32>, %x: f32) {
      %s = hcl.create_op_handle "S"
      %h = hcl.create_loop_handle %s, "j"
      affine.for %i = 0 to 2 {
        affine.for %j = 0 to 8 {
          affine.store %x, %a[%i, %j] : memref<2x8xf32>
        } {loop_name = "j"}
      } {loop_name = "i", op_name = "S"}
      hcl.pipeline(%h, 2)
      return
    }
    """
    for factor in (None, 2):
        assert hls.emit(hls.Schedule(text).unroll("i", factor)).count("pipeline II=2") == 2


def test_an_unknown_attribute_stops_passes_and_steps_alike():
    text, objection = (
        NEST.format(attribute=", my.note", op=""),
        "'my.note', whose meaning is unknown",
    )
    report = polyir.optimize(polyir.parse(text), "split-loops", explain=True)
    assert [objection in remark.message for remark in report.remarks] == [True]
    with pytest.raises(hls.ScheduleError, match=objection):
        hls.Schedule(text).unroll("i")


def test_assumptions_come_in_any_iterable():
    text = """
    func.func @f(%n: index, %a: memref<8xf32>, %x: f32) {
      affine.if affine_set<(d0) : (d0 >= 0, 7 - d0 >= 0)>(%n) {
        affine.store %x, %a[%n] : memref<8xf32>
      }
      return
    }
    """
    both = ["n >= 0", "n < 8"]
    one_set = polyir.affine.IntegerSet.parse("0 <= n < 8")
    for assume in (iter(both), dict.fromkeys(both), frozenset(both), (t for t in both), one_set):
        module = polyir.parse(text)
        polyir.optimize(module, assume=assume)
        assert module.walk("affine.if") == []


@pytest.mark.parametrize(
    ("on_module", "on_loop", "ignored", "pragmas"),
    [
        ("", "unroll = -2", "'unroll' is ignored", []),
        ("", 'unroll = "2"', "'unroll' is ignored", []),
        ("", "unroll = 2.0 : f32", "'unroll' is ignored", []),
        ("", "unroll = 2, hls.unroll = 4", "overrules", ["#pragma HLS unroll factor=4"]),
        ("hls.dataflow", "", "'hls.dataflow' is ignored", []),
    ],
)
def test_an_ignored_directive_warns_and_gives_no_pragma(on_module, on_loop, ignored, pragmas):
    text = f"""module attributes {{{on_module}}} {{ func.func @f(%a: memref<8xf32>, %x: f32) {{
      affine.for %i = 0 to 8 {{ affine.store %x, %a[%i] : memref<8xf32> }} {{{on_loop}}}
      return
    }} }}"""
    with pytest.warns(UserWarning, match=ignored):
        code = polyir.hls.emit(polyir.parse(text))
    assert [line.strip() for line in code.splitlines() if "HLS unroll" in line] == pragmas
