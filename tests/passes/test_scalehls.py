"""ScaleHLS's and hcl's ops: reading, running and optimising them."""

import pytest

import polyir
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.traits import OPAQUE_OP
from support.running import check_by_running, mlir, optimized

DESIGN = mlir("""
    #first = affine_set<(d0) : (d0 == 0)>
    func.func @f(%out: memref<4xi8>) {
      %s = hcl.create_op_handle "s"
      %l = hcl.create_loop_handle %s, "i"
      hls.dataflow.schedule legal(%out) : memref<4xi8> {
      ^bb0(%o: memref<4xi8>):
        %sum = hls.dataflow.buffer {depth = 1 : i32, init_value = 5 : i8} : memref<4xi8>
        %table = hls.dataflow.const_buffer {value = dense<[1, 2, 3, 4]> : tensor<4xi8>} : memref<4xi8>
        %q = hls.dataflow.stream {depth = 4 : i32} : <i8, 4>
        hls.dataflow.node(%table, %sum) -> (%q) {inputTaps = [0 : i32, 0 : i32]} : (memref<4xi8>, memref<4xi8>) -> !hls.stream<i8, 4> {
        ^bb0(%t: memref<4xi8>, %u: memref<4xi8>, %w: !hls.stream<i8, 4>):
          affine.for %i = 0 to 4 {
            %x = affine.load %t[%i] : memref<4xi8>
            %y = affine.load %u[%i] : memref<4xi8>
            %z = hls.affine.select #first(%i) %y, %x : i8
            hls.dataflow.stream_write %w, %z : <i8, 4>, i8
          }
        }
        hls.dataflow.node(%q) -> (%o) {inputTaps = [0 : i32]} : (!hls.stream<i8, 4>) -> memref<4xi8> {
        ^bb0(%r: !hls.stream<i8, 4>, %p: memref<4xi8>):
          affine.for %i = 0 to 4 {
            %x = hls.dataflow.stream_read %r : (!hls.stream<i8, 4>) -> i8
            affine.store %x, %p[%i] : memref<4xi8>
          }
        }
      }
      return
    }
""")  # noqa: E501


def storing(values):
    lines = [
        f"%c{k} = arith.constant {n} : i8\naffine.store %c{k}, %out[{k}] : memref<4xi8>\n"
        for k, n in enumerate(values)
    ]
    return "func.func @f(%out: memref<4xi8>) {\n" + "".join(lines) + "return\n}\n"


def verdict(first, second):
    return check_by_running(polyir.parse(first), polyir.parse(second)).verdict


def unknown_ops(text):
    return [op.name for op in polyir.parse(text)._root.walk() if op.has(OPAQUE_OP)]


def test_nodes_run_in_order_with_streams_as_queues():
    assert verdict(DESIGN, storing([5, 2, 3, 4])) == "same"
    assert verdict(DESIGN, storing([1, 2, 3, 4])) == "different"


def test_an_empty_stream_gives_no_verdict():
    assert verdict(DESIGN.replace("0 to 4", "0 to 3", 1), DESIGN) == "unknown"


def test_the_records_print_what_they_read():
    module = polyir.parse(DESIGN)
    for op in module._root.walk():
        if op.name.startswith(("hls.", "hcl.")):
            op.rewritten = True
            op.mark_changed()
    assert unknown_ops(DESIGN) == []
    assert str(module) == DESIGN


def test_tasks_yield_their_results():
    text = mlir("""
        func.func @f(%x: i8) -> i8 {
          %0 = hls.dataflow.dispatch : i8 {
            %1 = hls.dataflow.task : i8 {
              hls.dataflow.yield %x : i8
            }
            hls.dataflow.yield %1 : i8
          }
          return %0 : i8
        }
    """)
    assert verdict(text, "func.func @f(%x: i8) -> i8 {\n  return %x : i8\n}\n") == "same"


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ('%h = hcl.create_loop_handle "i" : !hcl.LoopHandle', "hcl.create_loop_handle"),
        ('%h = allo.create_op_handle "s" : !allo.OpHandle', "allo.create_op_handle"),
        ("%b = hls.dataflow.buffer %x : tensor<4xi8>", "hls.dataflow.buffer"),
        ("hls.dataflow.schedule {\n%y = arith.addi %x, %x : i8\n}", "hls.dataflow.schedule"),
    ],
)
def test_other_ages_are_carried(line, name):
    text = f"func.func @f(%x: i8) {{\n{line}\nreturn\n}}\n"
    assert unknown_ops(text) == [name]
    assert optimized(text) == text


def test_an_error_deep_in_tasks_is_reported():
    text = "func.func @f() {\n" + "hls.dataflow.task {\n" * 40 + "%y = arith.addi\n" + "}\n" * 41
    with pytest.raises(polyir.ParseError, match="expected a value"):
        polyir.parse(text)


@pytest.mark.parametrize(("second", "guards"), [("%b", 1), ("%a", 2)])
def test_buffers_are_told_apart_within_a_node(second, guards):
    text = mlir(f"""
        #big = affine_set<()[s0] : (s0 - 4 >= 0)>
        func.func @f(%n: index, %v: i8) {{
          %a = hls.dataflow.buffer {{depth = 1 : i32}} : memref<i8>
          %b = hls.dataflow.buffer {{depth = 1 : i32}} : memref<i8>
          hls.dataflow.node() -> (%a, {second}) [%n, %v] : () -> (memref<i8>, memref<i8>)[index, i8] {{
          ^bb0(%p: memref<i8>, %q: memref<i8>, %m: index, %w: i8):
            affine.if #big()[%m] {{
              affine.store %w, %p[] : memref<i8>
            }}
            affine.store %w, %q[] : memref<i8>
            affine.if #big()[%m] {{
              affine.store %w, %p[] : memref<i8>
            }}
          }}
          return
        }}
    """)  # noqa: E501
    assert optimized(text, ["merge-if"]).count("affine.if") == guards


def test_a_node_hides_no_name_that_moves_in_front_of_it():
    text = mlir("""
        func.func @f(%a: memref<i8>) {
          hls.dataflow.schedule(%a) : memref<i8> {
          ^bb0(%x: memref<i8>):
          }
          %x = arith.constant 1 : i8
          return
        }
    """)
    module = polyir.parse(text)
    schedule, constant = module._root.walk()[2:4]
    OpBuilder(Rewriter(), schedule.parent, schedule, constant).clone(constant, {})
    assert "%x_0 = arith.constant 1 : i8\n  hls.dataflow.schedule" in str(module)
