"""The net under the passes: what is invalid is reported as polyir's own fault, and not written."""

from importlib import import_module

import pytest

import polyir
from polyir.affine.notation.mlir import positional
from polyir.cli.main import main
from polyir.hls import Schedule, ScheduleError
from polyir.ir.attributes import affine_map, integer_attribute
from polyir.transform import unrolling
from support.running import mlir

PROGRAM = mlir("""
    func.func @f(%a: memref<?xindex>, %n: index, %x: f32) {
      affine.for %i = 0 to 8 {
        %v = affine.load %a[%i + symbol(%n)] : memref<?xindex>
        affine.store %v, %a[%i + symbol(%n)] : memref<?xindex>
      }
      return
    }
""")


def parts(function):
    loop = function.entry().first
    return (loop, *loop.entry().ops())


def load_as_dimension(function, rewriter):
    loop, load, store = parts(function)
    rewriter.replace_use(store, loop.entry().arguments[0], load.results[0])


def variable_as_symbol(function, rewriter):
    loop, _, store = parts(function)
    rewriter.replace_use(store, function.entry().arguments[1], loop.entry().arguments[0])


def use_before_definition(function, rewriter):
    _, load, store = parts(function)
    rewriter.move(load, store.parent, None)


def use_of_erased(function, rewriter):
    rewriter.erase(parts(function)[1])


def wrong_type(function, rewriter):
    _, load, store = parts(function)
    rewriter.replace_use(store, load.results[0], function.entry().arguments[2])


def huge_step(function, rewriter):
    rewriter.set_attribute(parts(function)[0], "step", integer_attribute(1 << 63))


def huge_constant(function, rewriter):
    subscript = affine_map(1, 1, [positional("d", 0).shifted(1 << 63)])
    rewriter.set_attribute(parts(function)[1], "map", subscript)


FAULTS = {
    load_as_dimension: "%v, which is not a valid dimension",
    variable_as_symbol: "%i, which is not a valid symbol",
    use_before_definition: "uses %v where it is not yet",
    use_of_erased: "uses %v where it is not yet, or no longer",
    wrong_type: "needs %x to be index",
    huge_step: "step",
    huge_constant: "beyond 64 bits",
}


def plant(monkeypatch, fault):
    """Replace every pass by one that commits the fault, once."""
    pending = [fault]

    def faulty(scope, context):
        if pending and scope.name == "func.func":
            pending.pop()(scope, context.rewriter)

    # Compiled code calls its own functions directly, but it imports each pass by name.
    module = import_module("polyir.simplify.simplify_if.rewrite")
    monkeypatch.setattr(module, "simplify_if", faulty)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_pass_is_caught(fault, monkeypatch):
    plant(monkeypatch, fault)
    with pytest.raises(polyir.InternalError, match=f"its own fault.*{FAULTS[fault]}"):
        polyir.optimize(polyir.parse(PROGRAM), "simplify-if")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_step_changes_nothing(fault, monkeypatch):
    monkeypatch.setattr(
        unrolling, "unroll_by", lambda editor, *_: fault(editor.function, editor.rewriter)
    )
    schedule = Schedule(PROGRAM)
    with pytest.raises(polyir.InternalError, match=FAULTS[fault]) as caught:
        schedule.unroll("i", 2)
    assert isinstance(caught.value, ScheduleError)
    assert str(schedule) == PROGRAM


def run_out_of_memory(*_):
    raise MemoryError


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (use_of_erased, "its own fault"),
        (lambda *_: [][0], "polyir's own fault"),
        (run_out_of_memory, "out of memory"),
    ],
)
def test_the_command_exits_4_and_writes_nothing(fault, message, monkeypatch, tmp_path, capfd):
    plant(monkeypatch, fault)
    path = tmp_path / "f.mlir"
    path.write_text(PROGRAM)
    assert main(["opt", str(path), "-o", str(path), "--passes", "simplify-if"]) == 4
    output, errors = capfd.readouterr()
    assert message in errors
    assert "Traceback" not in errors
    assert (output, path.read_text()) == ("", PROGRAM)


def test_a_failure_spares_the_other_files(monkeypatch, tmp_path):
    plant(monkeypatch, use_of_erased)
    paths, folder = [tmp_path / "a.mlir", tmp_path / "b.mlir"], tmp_path / "out"
    folder.mkdir()
    for path in paths:
        path.write_text(PROGRAM)
    assert main(["opt", *map(str, paths), "-o", str(folder)]) == 4
    assert [path.name for path in folder.iterdir()] == ["b.mlir"]


def test_a_rule_that_the_input_broke_is_no_fault_of_ours():
    """Older versions of MLIR took an iter_arg as a dimension."""
    module = polyir.parse("""
        func.func @f(%a: memref<8xindex>, %n: index) {
          affine.for %i = 0 to 8 iter_args(%at = %n) -> index {
            affine.if affine_set<(d0) : (d0 >= 0)>(%i) {
              affine.store %i, %a[%at] : memref<8xindex>
            }
            affine.yield %i : index
          }
          return
        }
    """)
    polyir.optimize(module)
    assert not module.walk("affine.if")
