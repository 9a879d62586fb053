"""`check` and testbenches on the user's own inputs, and the files that hold large test data."""

import re
import subprocess

import numpy as np
import pytest

import polyir
from polyir.cli.main import main
from polyir.hls import emit, write_project
from support.compiling import build_and_run

ADDED = """
func.func @f(%a: memref<600xi32>, %n: i32, %out: memref<600xi32>) {
  affine.for %i = 0 to 600 {
    %x = affine.load %a[%i] : memref<600xi32>
    %y = arith.addi %x, %n : i32
    affine.store %y, %out[%i] : memref<600xi32>
  }
  return
}"""
ORED = ADDED.replace("addi", "ori")
A, OUT = np.arange(600, dtype=np.int32) * 2, np.zeros(600, np.int32)


def test_check_runs_only_the_given_inputs_and_leaves_them_alone():
    report = polyir.check(ADDED, ORED, inputs=[A, 1, OUT])
    assert (report.verdict, report.runs) == ("same", 1)
    report = polyir.check(ADDED, ORED, inputs={"out": OUT, "%a": A, "arg1": 2})
    assert report.verdict == "different"
    assert "%out[1] is 4 in A but 2 in B, given your inputs" in report.message
    assert not OUT.any()


def test_an_input_that_the_original_is_undefined_on_gives_no_verdict():
    divided = ADDED.replace("addi", "divsi")
    report = polyir.check(divided, ORED, inputs=[A, 0, OUT])
    assert report.verdict == "unknown"
    with pytest.raises(polyir.PolyirError, match="zero"):
        emit(divided, inputs=[A, 0, OUT])


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([A, 1], "takes 3 arguments, not 2"),
        ([A[:5], 1, OUT], r"argument 1, a memref<600xi32>: the array has the shape \(5,\)"),
        ([A, 1, OUT.astype(float)], "argument 3.*holds float64, not int32"),
        ([A, 0.5, OUT], "expected an integer"),
        ({"a": A, "n": 1}, "nothing is given for out"),
        ({"a": A, "arr_0": A}, "'a' is given twice"),
        ({"b": A}, "no parameter is called 'b'; there are: a, n, out"),
        (A, "must be a list, a tuple or a mapping"),
        ([A, 1, A], "%a and %out overlap"),
    ],
)
def test_inputs_that_do_not_fit_are_refused(inputs, message, tmp_path):
    with pytest.raises(polyir.PolyirError, match=message):
        polyir.check(ADDED, ORED, inputs=inputs, noalias=True)
    with pytest.raises(polyir.PolyirError, match=message):
        write_project(ADDED, tmp_path / "project", inputs=inputs)
    assert not any(tmp_path.iterdir())


def test_inputs_need_one_function_and_must_meet_the_assumptions():
    both = ADDED + ADDED.replace("@f", "@g")
    with pytest.raises(polyir.PolyirError, match=r"name one \(there are: f, g\)"):
        polyir.check(both, both, inputs=[A, 1, OUT])
    with pytest.raises(polyir.PolyirError, match="name one"):
        emit(both, inputs=[A, 1, OUT])
    assert polyir.check(both, both, inputs=[A, 1, OUT], top="g").verdict == "same"
    with pytest.raises(polyir.PolyirError, match="assumptions"):
        polyir.check(ADDED, ORED, inputs=[A, 1, OUT], assume="n >= 2")


def test_a_stream_is_fed_an_array():
    text = """func.func @f(%s: !hls.stream<i8, 2>) -> i8 {
      %x = hls.dataflow.stream_read %s : (!hls.stream<i8, 2>) -> i8
      %y = hls.dataflow.stream_read %s : (!hls.stream<i8, 2>) -> i8
      return %x : i8
    }"""
    other = text.replace("return %x", "return %y")
    verdicts = [polyir.check(text, other, inputs=[np.int8(each)]) for each in ([3, 3], [3, 4], [3])]
    assert [each.verdict for each in verdicts] == ["same", "different", "unknown"]
    assert "more items than the inputs give" in verdicts[2].message
    assert "{3, 4}" in emit(text, inputs=[np.int8([3, 4])])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.mlir").write_text(ADDED)
    (tmp_path / "b.mlir").write_text(ORED)
    np.save("a.npy", A)
    np.save("out.npy", OUT)
    np.savez_compressed("all.npz", a=A, n=2, out=OUT)
    return tmp_path


def test_the_commands_read_numbers_arrays_and_archives(folder, capsys):
    assert main(["check", "a.mlir", "b.mlir", "--inputs", "a.npy", "1", "out.npy"]) == 0
    assert main(["check", "a.mlir", "b.mlir", "--inputs", "all.npz"]) == 1
    assert main(["run", "a.mlir", "f", "all.npz", "-o", "saved"]) == 0
    assert np.array_equal(np.load("saved/arg2.npy"), A + 2)
    (folder / "cut.npz").write_bytes((folder / "all.npz").read_bytes()[:99])
    np.savez("objects.npz", a=np.array([None]))
    for given in (["all.npz", "1"], ["cut.npz"], ["objects.npz"], ["absent.npy"], []):
        assert main(["emit", "a.mlir", "--inputs", *given]) == 2
    assert "cut.npz is not an .npz archive" in capsys.readouterr().err


def test_a_project_lists_its_data_and_fails_without_it(folder):
    assert main(["emit", "a.mlir", "--project", "p", "--inputs", "all.npz"]) == 0
    project = folder / "p"
    names = sorted(path.name for path in project.glob("*.bin"))
    assert re.findall(r"tb.file=(.*bin)", (project / "hls_config.cfg").read_text()) == names
    assert re.findall(r"add_files -tb (.*bin)", (project / "run.tcl").read_text()) == names
    assert np.array_equal(np.fromfile(project / names[0], "<i4"), A)
    assert np.array_equal(np.fromfile(project / names[-1], "<i4"), A + 2)
    assert (project / "testbench.cpp").stat().st_size < 4000
    assert build_and_run(folder, "p/kernel.cpp", "p/testbench.cpp").stdout == "PASS\n"
    for contents, message in [
        (A.tobytes(), "out differs"),
        (A[1:].tobytes(), f"{names[-1]} is too short: it has 2396 bytes of 2400"),
        (A.tobytes() * 2, "too long"),
        (None, f"cannot open {names[-1]}"),
    ]:
        (project / names[-1]).unlink()
        if contents is not None:
            (project / names[-1]).write_bytes(contents)
        done = subprocess.run([folder / "a.out"], capture_output=True, text=True)
        assert (done.returncode, message in done.stdout) == (1, True)


@pytest.mark.long
def test_files_keep_the_bits_of_every_type(folder):
    types = ["i1", "i8", "ui16", "i5", "i64", "i70", "i130", "f16", "bf16", "f32", "f64"]
    types += ["!hcl.Fixed<12, 4>", "!hcl.UFixed<70, 9>"]
    arrays = [f"memref<300x{each}>" for each in types]
    copies = [f"memref.copy %a{k}, %b{k} : {t} to {t}" for k, t in enumerate(arrays)]
    (folder / "all.mlir").write_text(f"""
        func.func @f({", ".join([f"%a{k}: {t}, %b{k}: {t}" for k, t in enumerate(arrays)])})
            -> memref<300xi8> {{
          {" ".join(copies)}
          %half_set = memref.alloc() : memref<300xi8>
          %x = affine.load %a1[0] : memref<300xi8>
          affine.store %x, %half_set[7] : memref<300xi8>
          return %half_set : memref<300xi8>
        }}""")
    assert main(["emit", "all.mlir", "--noalias", "--testbench", "-o", 'my "test".cpp']) == 0
    assert "static const" not in (folder / 'my "test".cpp').read_text()
    # The tables in the source are the reference for those in files.
    files, inline = [
        re.sub(r"return polyir_failures;", "return 0;", text).replace(
            "polyir_failures += polyir::differs(", "show("
        )
        for text in (
            (folder / 'my "test".cpp').read_text(),
            emit((folder / "all.mlir").read_text(), noalias=True, testbench=True),
        )
    ]
    assert build_and_run(folder, 'my "test".cpp').stdout == "PASS\n"
    shown = []
    for text in (files, inline):
        (folder / "shown.cpp").write_text(SHOW + text)
        shown.append(build_and_run(folder, "shown.cpp", flags=["-w"]).stdout)
    assert shown[0] == shown[1]
    assert len(set(shown[0].split())) > 1000


SHOW = """#include <cstdio>
template <class T, class S> void show(const char *, const T *array, long count, S &, const char *) {
  for (long k = 0; k < count * (long)sizeof(T); k += 2)
    std::printf("%x ", ((const unsigned short *)array)[k / 2]);
}
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [(b"}", b" "), (b"'<i4'", b"'(,i'"), (b"(600,)", b"(6,{})"), (b"NUMPY", b"JUMPY")],
)
def test_a_damaged_header_is_bad_input(folder, capsys, old, new):
    (folder / "bad.npy").write_bytes((folder / "a.npy").read_bytes().replace(old, new, 1))
    assert main(["check", "a.mlir", "b.mlir", "--inputs", "bad.npy", "1", "out.npy"]) == 2
    assert "bad.npy is not a .npy array" in capsys.readouterr().err


def test_a_file_may_have_either_byte_order(folder):
    (folder / "f.mlir").write_text(ADDED.replace("i32", "f32").replace("addi", "addf"))
    np.save("big.npy", A.astype(">f4"))
    assert main(["run", "f.mlir", "f", "big.npy", "0.5", "big.npy", "-o", "saved"]) == 0
    assert np.array_equal(np.load("saved/arg2.npy"), A + 0.5)


def test_wide_elements_come_from_plain_arrays():
    added, ored = ADDED.replace("i32", "i100"), ORED.replace("i32", "i100")
    report = polyir.check(added, ored, inputs=[A, 2, OUT])
    assert "%out[1] is 4 in A but 2 in B" in report.message
    with pytest.raises(polyir.PolyirError, match="holds int32"):  # Copies would not overlap.
        polyir.check(added, ored, inputs=[A, 2, A])


def test_an_empty_array_of_any_type_stands_for_an_output_stream():
    text = """func.func @f(%s: !hls.stream<i8, 2>, %x: i8) {
      hls.dataflow.stream_write %s, %x : !hls.stream<i8, 2>, i8
      return
    }"""
    assert polyir.check(text, text, inputs=[np.array([]), 3]).verdict == "same"
