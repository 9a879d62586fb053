"""The rewriter, the builder and structural copies."""

import pytest

import polyir
from polyir import hls
from polyir.analysis.values.integer_model import IntegerModel
from polyir.ir.attributes import affine_map
from polyir.ir.editing.cloning import clone
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.symbols import Symbols
from polyir.simplify.context import PassContext
from polyir.simplify.options import Options
from support import cases

TEXT = """\
func.func private @g(%k: index) {
  return
}
func.func @f(%n: index, %m: index) -> index {
  %dead = arith.addi %n, %n : index
  %a = affine.apply affine_map<(d0) -> (d0 + 1)>(%n)  // one more
  %b = affine.apply affine_map<(d0) -> (d0 * 2)>(%a)
  call @g(%m) : (index) -> ()
  return %b : index
}
"""


def parts():
    module = polyir.parse(TEXT)
    function = module.lookup("f")._target
    return module, function, function.entry().ops()


def test_a_sweep_erases_what_a_change_left_unused_and_nothing_else():
    module, function, (*_, end) = parts()
    rewriter = Rewriter()
    rewriter.set_operands(end, (function.entry().arguments[1],))
    assert len(module.walk("affine.apply")) == 2
    rewriter.sweep()
    assert module.walk("affine.apply") == []
    assert "%dead" in str(module)
    assert "// one more" in str(module)


def test_a_change_is_counted_even_if_its_pass_says_nothing():
    module, function, (dead, *_) = parts()
    context = PassContext(module._root, Options())
    context.enter_scope(function, False)
    assert context.run("talks", lambda scope, context: context.rewrote(dead, "no change")) == 0
    assert context.run("quiet", lambda scope, context: context.rewriter.erase(dead)) == 1


def test_a_model_forgets_what_followed_from_a_changed_op():
    _, function, (_, first, second, *_) = parts()
    model, rewriter = IntegerModel(), Rewriter()
    rewriter.observers.append(model.invalidate)
    n, m = map(model.expr_of, function.entry().arguments)
    assert model.expr_of(second.results[0]) == n.shifted(1).scaled(2)
    rewriter.replace_use(first, *function.entry().arguments)
    assert model.expr_of(second.results[0]) == m.shifted(1).scaled(2)
    rewriter.set_attribute(first, "map", affine_map(1, 0, second.attributes["map"].results))
    assert model.expr_of(second.results[0]) == m.scaled(4)


def test_symbols_follow_calls_that_come_and_go():
    module, _, (*_, call, end) = parts()
    symbols, rewriter, callee = Symbols(module._root), Rewriter(), module.lookup("g")._target
    rewriter.observers.append(symbols.update)
    assert symbols.callers(callee) == [call]
    copy = clone(call, {})[call]
    rewriter.move_before(copy, end)
    rewriter.erase(call)
    assert symbols.callers(callee) == [copy]


OPTIMISED = [case for case in cases.all_cases() if cases.command_of(case)[0] == "opt"]


def test_a_clone_reads_nothing_and_cites_the_lines_of_its_own_text(monkeypatch):
    modules = [polyir.parse(case.read_text()) for case in OPTIMISED]
    assert sum(polyir.optimize(module, "all", noalias=True).changed for module in modules) > 40
    reread = [polyir.parse(str(module)) for module in modules]
    monkeypatch.setattr(polyir.api.module, "read_source", None)
    for module, expected in zip(modules, reread, strict=True):
        copy = module.clone()
        copy.verify()
        assert str(copy) == str(module)
        # The printer also writes the terminators that generic syntax needs.
        assert {(op.name, op.line) for op in copy.walk()} <= {
            (op.name, op.line) for op in expected.walk()
        }


def test_a_clone_is_independent():
    module = polyir.parse(TEXT)
    copy = module.clone()
    copy.walk("arith.addi")[0].erase()
    assert str(module) == TEXT
    assert "%dead" not in str(copy)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda m: m.walk("func.call")[0].set_attribute("callee", "@f"), "passes"),
        (lambda m: m.lookup("g").set_attribute("sym_name", "@f"), "a second time"),
        (lambda m: m.walk("func.call")[0].move_before(m.walk("func.return")[0]), "uses %m"),
        (lambda m: m.walk("affine.apply")[1].move_before(m.walk("arith.addi")[0]), "uses %a"),
        (lambda m: m.lookup("g").set_attribute("sym_visibility", '"secret"'), "visibility"),
        (lambda m: m.walk("func.return")[1].erase(), "not followed"),
        (
            lambda m: (
                polyir.Builder(m.walk()[3])
                .add("arith.constant 1 : i32")
                .set_attribute("value", "5")
            ),
            "i64",
        ),
    ],
)
def test_a_module_that_edits_made_invalid_is_refused_everywhere(edit, message):
    module = polyir.parse(TEXT)
    edit(module)
    users = (polyir.Module.verify, polyir.Module.clone, polyir.analyze, hls.emit, hls.Schedule)
    for use in (*users, lambda m: polyir.run(m, "f", 1, 2), lambda m: polyir.check(TEXT, m)):
        with pytest.raises(polyir.ParseError, match=message):
            use(module)


def test_a_function_cannot_capture_a_value_of_its_module():
    module = polyir.parse("%c = arith.constant 1 : index\n" + TEXT)
    module.walk("func.call")[0].set_operand(0, module.walk("arith.constant")[0].results[0])
    with pytest.raises(polyir.ParseError, match=r"uses %c from outside its 'func\.func'"):
        module.verify()
