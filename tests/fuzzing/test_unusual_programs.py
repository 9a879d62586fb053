"""The programs beyond the plain ones, and the oracles that judge what comes of them."""

import re
import subprocess

import pytest

import polyir
from polyir.testing import mlir_opt
from polyir.testing.builder import Variety
from polyir.testing.choices import Choices
from polyir.testing.generator import numbered_program
from polyir.testing.records import DrawnOp, elementwise_records, typings
from polyir.testing.spellings import in_generic_form, respelled_program
from polyir.testing.trials import Subject, try_program
from support.outside import need

FEATURES = (
    "fastmath<", "overflow<nuw>", " exact", "toward_zero", "memref.transpose", "memref<*x",
    "memref<memref<", "#1)", "floordiv s", '@"\\', "llvm.linkage", "call_indirect", "pipeline",
    str(2**62), '"affine.for"', '"fuzz.', "vector.load", "math.",
)  # fmt: skip


def accepted(texts, *flags):
    command = ["mlir-opt-22", "--split-input-file", *flags]
    done = subprocess.run(command, input="\n// -----\n".join(texts), capture_output=True, text=True)
    return [bool(chunk.strip()) for chunk in done.stdout.split("// -----")]


@pytest.mark.long
def test_they_are_valid_and_vary():
    texts = [numbered_program(1, number, (), Variety.ANY) for number in range(300)]
    for text in texts:
        polyir.parse(text)
    assert [each for each in FEATURES if not any(each in text for text in texts)] == []


@pytest.mark.long
def test_mlir_opt_reads_the_portable_ones_without_flags():
    need("mlir-opt-22")
    texts = [numbered_program(2, number, (), Variety.PORTABLE) for number in range(200)]
    assert accepted(texts) == [True] * len(texts)


def test_each_record_is_drawn_with_just_the_flags_that_mlir_gives_it():
    need("mlir-opt-22")
    texts, expected = {}, {}
    for record in elementwise_records():
        op = DrawnOp(record, typings(record)[0], "ult")
        operands = [f"%x{k}" for k in range(len(op.operand_types()))]
        header = ", ".join(map("{}: {}".format, operands, op.operand_types()))
        drawn = {"", *(flag for options in op.flag_options() for flag in options)}
        others = ("fastmath<fast>", "overflow<nsw>", "exact", "upward")
        for flag in ("", *others) if "flags" in op.form.notation else ("",):
            key = f"{record.name} {flag}"
            texts[key] = f"func.func @f({header}) {{ {op.text(operands, flag)} return }}"
            expected[key] = flag in drawn
    assert dict(zip(texts, accepted(texts.values()), strict=True)) == expected


@pytest.mark.parametrize("number", range(8))
def test_another_spelling_is_the_same_program(number):
    text, choose = numbered_program(3, number), Choices.seeded(3, number)
    # A public global under another name would be a difference.
    text = re.sub(r'memref.global (?!")', 'memref.global "private" ', text)
    for other in (in_generic_form(text, choose, 100), respelled_program(text, choose)):
        assert polyir.check(text, other, trials=3).verdict != "different"


def verdict_on(before, after, monkeypatch):
    """The verdict on passes that turn one program into the other."""
    optimize = polyir.optimize

    def rewrite(module, *_, **__):
        module._root = polyir.parse(after)._root
        return optimize(module, [])

    monkeypatch.setattr("polyir.api.module.optimize", rewrite)
    return try_program(before, Subject(("slp",), (), False, 10))


ROUNDS = """func.func @f(%x: f64) -> f32 {
  %y = arith.truncf %x upward : f64 to f32
  return %y : f32
}"""
WEAK = """func.func private @g(%a: memref<2xi8>) attributes {llvm.linkage = #llvm.linkage<weak>} {
  return
}
func.func @f(%a: memref<2xi8>) {
  func.call @g(%a) : (memref<2xi8>) -> ()
  return
}"""
OPAQUE = 'func.func @f(%a: memref<2xi8>) {\n  "fuzz.dim"(%a) : (memref<2xi8>) -> ()\n  return\n}'
LOOP = "affine.for %i = 0 to 2 { } {pipeline}"


@pytest.mark.parametrize(
    ("before", "old", "new", "verdict"),
    [
        (ROUNDS, "%y", "%z", "same"),
        (ROUNDS, " upward", "", "different"),
        (ROUNDS, "upward", "downward", "different"),
        (WEAK, "  func.call", "  // func.call", "different"),
        (OPAQUE, "%a", "%b", "same"),
        (OPAQUE, '"fuzz', '// "fuzz', "different"),
        (f"func.func @f() {{ {LOOP} return }}", LOOP, f"{LOOP} {LOOP}", "different"),
        (ROUNDS, "return", '"my.op"() : () -> () return', "different"),
    ],
)
def test_what_a_plain_run_would_miss_is_compared(before, old, new, verdict, monkeypatch):
    assert verdict_on(before, before.replace(old, new), monkeypatch).verdict == verdict


def test_mlir_opt_must_accept_the_output(monkeypatch):
    need("mlir-opt-22")
    unknown_to_mlir = ROUNDS.replace("func.func", "func")
    result = verdict_on(ROUNDS, unknown_to_mlir, monkeypatch)
    assert (result.verdict, result.cause) == ("invalid", "mlir-opt")
    texts = [ROUNDS, unknown_to_mlir, f"{ROUNDS}\n// -----\n{WEAK}", f"{WEAK}\n// -----\n%"]
    assert [bool(each) for each in mlir_opt.reprinted(texts)] == [True, False, True, False]
