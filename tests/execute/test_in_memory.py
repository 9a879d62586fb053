"""A module in memory and its printed text must be the same program to every consumer."""

import subprocess
from pathlib import Path

import pytest

import polyir
from polyir import hls
from polyir.testing.generator import numbered_program
from support import cases
from support.outside import need
from support.sampling import mostly_long

RECORDED = [path for path in cases.all_cases() if path.suffix == ".mlir"]
FUNCTION = """func.func @f(%a: i32, %b: i32) -> i32 {
  %c = arith.constant 3 : i32
  %d = arith.subi %a, %c : i32
  return %d : i32
}
"""


def emitted(module):
    try:
        return hls.emit(module)
    except polyir.ParseError as error:
        return str(error)


def assert_agrees_with_its_text(text):
    module = polyir.parse(text)
    polyir.optimize(module, "all")
    reread = polyir.parse(str(module))
    assert polyir.equivalent(module, reread, strict=True)
    report = polyir.check(module, reread)
    assert report == polyir.check(reread, reread)
    assert report.verdict == "same" or report.message.startswith("nothing was run")
    assert list(map(str, polyir.analyze(module))) == list(map(str, polyir.analyze(reread)))
    assert emitted(module) == emitted(reread)


@pytest.mark.parametrize("number", range(36))
def test_optimised_random_programs_agree_with_their_text(number):
    assert_agrees_with_its_text(numbered_program(14, number))


@cases.MAY_WARN
@pytest.mark.parametrize(
    "case", mostly_long(RECORDED, 3), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_optimised_cases_agree_with_their_text(case):
    assert_agrees_with_its_text(case.read_text())


def test_a_shape_that_a_pass_made_agrees_with_its_text(tmp_path):
    need("flang-22")
    source = Path(__file__).parents[1] / "fortran/transpose.f90"
    command = ["flang-22", "-fc1", "-emit-hlfir", source, "-o", "-"]
    module = polyir.parse(subprocess.check_output(command, cwd=tmp_path, text=True))
    polyir.optimize(module, "all")
    assert polyir.equivalent(module, polyir.parse(str(module)), strict=True)
    assert polyir.check(module, str(module)).message.startswith("nothing was run")


@pytest.mark.parametrize(
    ("edit", "result"),
    [
        (lambda m: m.walk("arith.constant")[0].set_attribute("value", "4 : i32"), 6),
        (
            lambda m: m.walk("arith.subi")[0].set_operand(1, m.lookup("f").regions[0].arguments[1]),
            9,
        ),
        (
            lambda m: (op := m.walk("arith.subi")[0]).results[0].replace_uses_with(op.operands[0]),
            10,
        ),
    ],
)
@pytest.mark.parametrize("is_private", [False, True])
def test_check_and_run_see_edits(edit, result, is_private):
    text = FUNCTION.replace("@f", "private @f") if is_private else FUNCTION
    module = polyir.parse(text)
    assert polyir.run(module, "f", 10, 1) == 7
    edit(module)
    assert polyir.run(module, "f", 10, 1) == result
    assert polyir.check(text, module).verdict == ("unknown" if is_private else "different")


@pytest.mark.parametrize("name", ["f", "@f", "inner::f", "@inner::@f", "@f (2)"])
def test_run_and_lookup_take_the_same_names(name):
    text = f"module @inner {{ {FUNCTION} }}\nmodule {{ {FUNCTION.replace('3 :', '4 :')} }}"
    module = polyir.parse(text)
    constant = module.lookup(name).walk("arith.constant")[0].attributes["value"]
    assert constant == ("4 : i32" if "(2)" in name else "3 : i32")
    assert polyir.run(module, name, 10, 1) == 10 - int(constant[0])


def test_check_sees_fastmath_flags_that_an_edit_set():
    template = """func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {{
      %t = arith.addf {}, %b : f32
      %s = arith.addf %t, {} : f32
      return %s : f32
    }}"""
    module, other = polyir.parse(template.format("%a", "%c")), template.format("%c", "%a")
    assert polyir.check(module, other).verdict == "different"
    for op in module.walk("arith.addf"):
        op.set_attribute("fastmath", "#arith.fastmath<reassoc>")
    assert polyir.check(module, other).verdict == "same"
