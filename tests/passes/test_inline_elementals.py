"""inline-elementals, as IR in and IR out, and on Fortran programs that flang then builds."""

import re
import subprocess
from pathlib import Path

import pytest

from support.cases import traps
from support.outside import mlir_opt, need
from support.running import check_by_running, optimized, remarks
from support.sampling import mostly_long

FORTRAN = Path(__file__).parents[1] / "fortran"
LEFT = {
    "chain": 1, "character": 6, "derived": 4, "impure": 5, "multi_use": 3, "polymorphic": 2,
    "reduce": 5, "transpose": 5, "write_between": 6, "masks": 26,
}  # fmt: skip


def inlined(text):
    return optimized(text, "inline-elementals"), "\n".join(remarks(text, "inline-elementals"))


@pytest.mark.parametrize("path", traps("inline_"), ids=lambda path: path.stem)
def test_cases(path):
    text = path.read_text()
    output, _ = inlined(text)
    assert check_by_running(text, output).verdict == "same"
    mlir_opt(output)


def snapshot(reader, body=""):
    return f"""\
func.func @f(%a: memref<8xf32>, %v: f32, %k: index) {{
  %t = tensor.generate {{
  ^bb0(%i: index):
    %x = memref.load %a[%i] : memref<8xf32>{body}
    tensor.yield %x : f32
  }} : tensor<4xf32>
  {reader}
  return
}}
"""


def copy_loop(target):
    return f"""affine.for %j = 0 to 4 {{
    %e = tensor.extract %t[%j] : tensor<4xf32>
    affine.store %e, %a[{target}] : memref<8xf32>
  }}"""


def test_a_write_outside_the_shape_does_not_block_it():
    assert inlined(snapshot(copy_loop("%j + 4")))[0] == (
        """\
func.func @f(%a: memref<8xf32>, %v: f32, %k: index) {
  affine.for %j = 0 to 4 {
    %x = memref.load %a[%j] : memref<8xf32>
    affine.store %x, %a[%j + 4] : memref<8xf32>
  }
  return
}
"""
    )


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (snapshot(copy_loop("%j + 1")), "may touch the same element of %a"),
        (snapshot('"my.use"(%t) : (tensor<4xf32>) -> ()'), "takes the whole array"),
        (
            snapshot(
                f"affine.for %r = 0 to 50 {{\n{copy_loop('7')}\n}}", "\n%y = math.exp %x : f32"
            ),
            "recomputing would cost 2200, and the temporary 482",
        ),
    ],
    ids=["later iteration", "escape", "cost"],
)
def test_a_tensor_stays(text, reason):
    output, said = inlined(text)
    assert output == text
    assert reason in said


ARRAY = "!fir.ref<!fir.array<4xi32>>"
CALL = "fir.call @g(%a) proc_attrs<pure> : (" + ARRAY + ")"


def elemental(between="", inside="", order="unordered", destroy="", read="i32"):
    return f"""\
func.func @f(%a: {ARRAY}, %p: !fir.ref<!fir.ptr<i32>>, %v: i32, %k: index) -> {read} {{
  %local = fir.alloca i32
  %shape = fir.shape %k : (index) -> !fir.shape<1>
  %t = hlfir.elemental %shape {order} : (!fir.shape<1>) -> !hlfir.expr<?xi32> {{
  ^bb0(%i: index):
    %cell = hlfir.designate %a (%i) : ({ARRAY}, index) -> !fir.ref<i32>
    %x = fir.load %cell : !fir.ref<i32>
    {inside}
    hlfir.yield_element %x : i32
  }}
  {between}
  %e = hlfir.apply %t, %k : (!hlfir.expr<?xi32>, index) -> {read}
  hlfir.destroy %t {destroy} : !hlfir.expr<?xi32>
  return %e : {read}
}}
"""


@pytest.mark.parametrize(
    "parts",
    [
        {},
        {"between": "fir.store %v to %local : !fir.ref<i32>"},
        {"between": f"%r = {CALL} -> i32"},
        {"inside": "%own = fir.alloca i32\n fir.store %x to %own : !fir.ref<i32>"},
        {"inside": "fir.store %x to %local : !fir.ref<i32>"},
    ],
    ids=str,
)
def test_an_elemental_goes(parts):
    output, _ = inlined(elemental(**parts))
    assert not re.search(r"hlfir\.(elemental|apply|destroy|yield_element)", output)
    assert "hlfir.designate %a (%k)" in output


@pytest.mark.parametrize(
    ("parts", "reason"),
    [
        ({"order": ""}, "in order"),
        ({"destroy": "finalize"}, "finalisation"),
        ({"read": "i64"}, "another type"),
        ({"inside": "fir.store %v to %cell : !fir.ref<i32>"}, "side effect"),
        ({"inside": "%y = fir.load %local : !fir.ref<i32, volatile>"}, "unknown"),
        (
            {
                "inside": "%y = fir.load %local : !fir.ref<i32>\n"
                "fir.store %x to %local : !fir.ref<i32>"
            },
            "side effect",
        ),
        ({"between": f"hlfir.assign %v to %a : i32, {ARRAY}"}, "same element"),
        ({"between": f"{CALL} -> ()"}, "unknown"),
        ({"between": f"%r = {CALL} -> !fir.boxchar<1>"}, "unknown"),
        ({"between": "hlfir.assign %v to %local realloc : i32, !fir.ref<i32>"}, "unknown"),
        ({"between": "%c = arith.constant true\nfir.if %c {\n omp.barrier\n}"}, "unknown"),
        (
            {
                "between": "%q = fir.load %p : !fir.ref<!fir.ptr<i32>>\n"
                "fir.store %v to %q : !fir.ptr<i32>"
            },
            "overlap",
        ),
    ],
    ids=str,
)
def test_an_elemental_stays(parts, reason):
    text = elemental(**parts)
    output, said = inlined(text)
    assert output == text
    assert reason in said


def printed_by(text, folder):
    need("flang-22", "fir-opt-22")
    (folder / "program.mlir").write_text(text)
    build = ["sh", FORTRAN / "hlfir2exe.sh", "program.mlir", "program"]
    subprocess.run(build, cwd=folder, check=True)
    return subprocess.check_output([folder / "program"], text=True)


@pytest.mark.parametrize("name", mostly_long(LEFT, 7))
def test_fortran_prints_the_same(name, tmp_path):
    need("flang-22")
    command = ["flang-22", "-fc1", "-emit-hlfir", FORTRAN / f"{name}.f90", "-o", "-"]
    output, _ = inlined(subprocess.check_output(command, cwd=tmp_path, text=True))
    assert output.count("= hlfir.elemental ") == LEFT[name]
    assert printed_by(output, tmp_path) == (FORTRAN / f"{name}.stdout").read_text()


def test_a_load_does_not_pass_a_store(tmp_path):
    output, _ = inlined((FORTRAN / "write_between_ops.mlir").read_text())
    assert printed_by(output, tmp_path) == (FORTRAN / "write_between_ops.stdout").read_text()
