"""Files of C in the commands and the API: their names, lines, pragmas and signatures."""

import json
import os
import pickle
import runpy
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

import polyir
from polyir import hls
from polyir.support.errors import DirectiveWarning
from support.c_files import imported, refusal, saved
from support.compiling import build_and_run
from support.outside import need

EXAMPLES = Path(__file__).parents[2] / "examples"
SHIFT = """\
#include "sizes.h"
void shift(float a[N], int n) {
  again: for (int i = 1; i < n; i++)
    if (i > 0)
      a[i] = a[i - BY] * 2;
}
"""


def cli(folder, *arguments, **options):
    command = [sys.executable, "-m", "polyir", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)


@pytest.fixture
def shift(tmp_path):
    (tmp_path / "headers").mkdir()
    (tmp_path / "headers/sizes.h").write_text("#define N (2 * 8)\n")
    saved(tmp_path, SHIFT)
    return "-I", "headers", "-DBY=1"


def test_each_command_takes_c_and_cites_it(tmp_path, shift):
    made = cli(tmp_path, "import", "k.c", *shift).stdout
    assert "@shift(%a: memref<16xf32>, %n: i32)" in made
    (tmp_path / "k.mlir").write_text(made)
    done = cli(tmp_path, "opt", "k.c", "--explain", "--prove", *shift)
    assert "k.c:4:5:" in done.stderr
    assert "affine.if" not in done.stdout
    report = json.loads(cli(tmp_path, "analyze", "k.c", "--json", *shift).stdout)
    assert '"line": 3' in json.dumps(report)
    assert "again" in json.dumps(report)
    for command, word in (("equiv", "equivalent"), ("check", "same"), ("prove", "proved")):
        assert cli(tmp_path, command, "k.c", "k.mlir", *shift).stdout.split()[0] == word
    np.save(tmp_path / "a.npy", np.zeros(16, np.float32))
    assert (
        "k.c:5:14:"
        in cli(tmp_path, "run", "k.c", "shift", "a.npy", 18, *shift[:2], "-DBY=2").stderr
    )
    assert (
        'extern "C" void shift(float a[16], int n)' in cli(tmp_path, "emit", "k.c", *shift).stdout
    )


def test_bad_commands_are_told_what_to_do(tmp_path, shift):
    for arguments, words in (
        (["import", "k.c"], "k.c:1:10: error: 'sizes.h' file not found"),
        (["import", "k.c", *shift, "--top", "f"], "the functions are: shift"),
        (["import", "k.c", "-I", "nowhere"], "no such folder"),
        (["import", "k.c", "-D", "1"], "defines no macro"),
        (["opt", "k.c", *shift, "-o", "k.c"], "must not replace"),
        (["prove", "-", "-"], "standard input"),
    ):
        done = cli(tmp_path, *arguments)
        assert (done.returncode, words in done.stderr) == (2, True), done.stderr
    assert (tmp_path / "k.c").read_text() == SHIFT
    done = cli(tmp_path, "import", "k.c", env=os.environ | {"PATH": ""})
    assert "apt install clang" in done.stderr


def test_the_api_takes_paths_and_keeps_the_lines(tmp_path, shift):
    module = polyir.load(tmp_path / "k.c", include=[tmp_path / "headers"], define={"BY": 1})
    for each in (module, module.clone(), pickle.loads(pickle.dumps(module))):
        polyir.optimize(each)
        assert [loop.line for loop in polyir.analyze(each)[0].loops] == [3]
        assert [s.line for s in polyir.polyhedral_model(each).statements] == [5, 5]
    path = saved(tmp_path, "int twice(int x) { return 2 * x; }", "twice.cpp")
    assert polyir.run(path, "twice", 4) == polyir.run(str(path), "twice", 4) == 8
    assert hls.Schedule(module).unroll("again", 2).prove().verdict == "proved"


@pytest.mark.parametrize("change", [("\n", "\r\n"), ("#inc", "\ufeff#inc"), ("  ", "\t/* é */")])
def test_a_file_as_editors_save_it_is_the_same(tmp_path, change):
    text = "#include <math.h>\nvoid f(float *a) {\n#pragma HLS pipeline II=2\n  a[0] = 1;\n}\n"
    assert str(imported(tmp_path, text.replace(*change))) == str(imported(tmp_path, text))
    assert refusal(tmp_path, text.replace("1;", "x;").replace(*change))[0] == 4


def test_only_what_the_top_reaches_is_read(tmp_path):
    text = """#include <iostream>
        #include <vector>
        static int half_of(int x) { return x / 2; }
        int kernel(int x) { return half_of(x); }
        int main() { std::vector<int> v(3); std::cout << kernel(v.size()) << std::flush; }
    """
    assert [op.name for op in imported(tmp_path, text, "k.cpp").walk("func.func")] == ["func.func"]
    assert refusal(tmp_path, text, "k.cpp", top="main")[0] == 5
    line, message = refusal(tmp_path, text + 'void debug() { printf("x"); }', "k.cpp")
    assert (line, "--top" in message) == (6, True)


def test_pragmas_come_back_out(tmp_path):
    text = """#include <hls_stream.h>
        #define II 2
        const int BANKS = 4;
        template <int U> static void give(float a[8][8], hls::stream<float> &s) {
          #pragma HLS INLINE off
          rows: for (int i = 0; i < 8; i++) {
            #pragma HLS pipeline off
            for (int j = 0; j < 8; j++) {
              #pragma HLS PIPELINE II = II rewind
              #pragma HLS unroll factor=U
              s << a[i][j];
        } } }
        void top(float a[8][8], float *b, int n) {
          #pragma HLS INTERFACE m_axi port=b offset=slave bundle=out depth=BANKS*16
          #pragma HLS interface mode=s_axilite port=return
          #pragma HLS array_partition variable=a cyclic factor=BANKS/2 dim=2
          #pragma HLS dataflow
          hls::stream<float> s;
          #pragma HLS stream variable=s depth=64
          static float kept[64];
          #pragma HLS bind_storage variable=kept type=RAM_2P impl=uram
          give<4>(a, s);
          for (int i = 0; i < n; i++) {
            #pragma HLS loop_tripcount min=1 max=64
            #pragma HLS latency max=3
            b[i] = kept[i] += s.read();
        } }
    """
    with pytest.warns(DirectiveWarning, match="no directive") as caught:
        module = imported(tmp_path, text, "k.cpp")
    assert [each.lineno for each in caught] == [25]
    with warnings.catch_warnings(action="error"):
        code = hls.emit(str(module))
    assert "rows: for (int i" in code
    assert {line.split("HLS ")[1] for line in code.splitlines() if "#pragma HLS" in line} == {
        "inline off",
        "pipeline off",
        "pipeline II=2 rewind",
        "unroll factor=4",
        "interface mode=m_axi offset=slave bundle=out depth=64 port=b",
        "interface mode=s_axilite port=return",
        "array_partition variable=a type=cyclic factor=2 dim=2",
        "dataflow",
        "stream variable=s depth=64",
        "bind_storage variable=g_kept type=ram_2p impl=uram",
        "loop_tripcount min=1 max=64",
    }


DROP_IN = """
struct Pair { char tag; long long v[2]; };
Pair mix(const char text[4], unsigned long long &sum, const Pair *one, Pair many[3], Pair own,
         const float (&grid)[2][2], volatile short *__restrict raw, bool flag)"""


def test_the_emitted_function_links_in_place_of_the_original(tmp_path):
    body = """ {
      sum += total(text) + grid[1][0] + flag;
      for (int k = 0; k < 3; k++) many[k].v[1] = one->v[0] + k, raw[k] = many[k].tag;
      own.v[0] = one->tag;
      many[0] = own;
      return {own.tag, {0, 0}};
    }"""
    declaration = DROP_IN.replace("Pair mix", "struct Two { char c; int n; };\nTwo mix")
    helper = "static int total(const char *t) { int s = 0; for (int k = 0;"
    helper += " k < 4; k++) s += t[k]; return s; }"
    text = helper + declaration + body.replace("{0, 0}", "7")
    (tmp_path / "main.cpp").write_text(
        f"""#include <cstdio>\n{declaration};
        int main() {{
          unsigned long long sum = 1; Pair one = {{2, {{3, 4}}}}, many[3] = {{{{5}}, {{6}}, {{7}}}};
          float grid[2][2] = {{{{0, 0}}, {{8, 0}}}}; short raw[3];
          Two got = mix("abc", sum, &one, many, {{9, {{10, 11}}}}, grid, raw, true);
          std::printf("%d %d %llu %lld %lld %d",
                      got.c, got.n, sum, many[0].v[0], many[2].v[1], raw[1]);
        }}"""
    )
    with warnings.catch_warnings(action="error"):
        (tmp_path / "ours.cpp").write_text(hls.emit(str(imported(tmp_path, text, "k.cpp"))))
    assert build_and_run(tmp_path, "main.cpp", "ours.cpp").stdout == "9 7 304 2 5 6"


@pytest.mark.parametrize("target", ["c", "hls"])
def test_variable_length_arrays_keep_their_callers(tmp_path, target):
    need("gcc")
    header = "double trace(int n, int m, const double a[n][m + 1])"
    body = "{ double s = 0; for (int i = 0; i < n; i++) s += a[i][i]; return s; }"
    name = "ours.c" if target == "c" else "ours.cpp"
    (tmp_path / name).write_text(hls.emit(str(imported(tmp_path, header + body)), target=target))
    main = "int main() { const double a[2][3] = {{1, 2, 3}, {4, 5, 6}}; return trace(2, 2, a); }"
    (tmp_path / "main.c").write_text(f"{header};{main}")
    subprocess.run(["gcc", "main.c", name], cwd=tmp_path, check=True)
    assert subprocess.run(tmp_path / "a.out").returncode == 6


@pytest.mark.parametrize("target", ["c", "hls"])
def test_an_unsigned_length_wraps_in_the_emitted_file(tmp_path, target):
    need("gcc")
    header = "int pick(unsigned m, unsigned k, const int a[][m + k])"
    name = "ours.c" if target == "c" else "ours.cpp"
    module = imported(tmp_path, header + "{ return a[1][1]; }")
    (tmp_path / name).write_text(hls.emit(str(module), target=target))
    main = "int main() { const int a[2][3] = {{1, 2, 3}, {4, 5, 6}}; return pick(-1, 4, a); }"
    (tmp_path / "main.c").write_text(f"{header};{main}")
    subprocess.run(["gcc", "main.c", name], cwd=tmp_path, check=True)
    assert subprocess.run(tmp_path / "a.out").returncode == 5
    mixed = imported(tmp_path, "int f(unsigned m, long k, int a[][m + 2 + k]) { return a[1][1]; }")
    with pytest.warns(DirectiveWarning, match="may wrap around"):
        hls.emit(mixed, target=target)


def test_streams_between_calls_ask_for_no_dataflow(tmp_path):
    text = """#include <hls_stream.h>
        void put(hls::stream<int> &s) { for (int i = 0; i < 2; i++) s << i; }
        void get(hls::stream<int> &s, int *a) { for (int i = 0; i < 2; i++) s >> a[i]; }
        void both(int *a) { hls::stream<int> s; put(s); get(s, a); for (int i = 0; i < 2; i++); }
        void f(int *a) { hls::stream<int> s; put(s); get(s, a); both(a + 2); }"""
    assert "dataflow" not in hls.emit(str(imported(tmp_path, text, "k.cpp")))


def test_the_testbench_calls_it_by_that_signature(tmp_path):
    text = """#include <ap_int.h>
        #include <hls_stream.h>
        void f(const ap_uint<8> a[4], ap_int<32> &sum, hls::stream<ap_uint<16>> &s, char *c) {
          for (int i = 0; i < 4; i++) sum += a[i], s << a[i] * 3, c[i] = i;
        }"""
    (tmp_path / "all.cpp").write_text(hls.emit(imported(tmp_path, text, "k.cpp"), testbench=True))
    assert build_and_run(tmp_path, "all.cpp").stdout == "PASS\n"


@pytest.mark.parametrize("parameter", ["int n); evil(", "int n[1] /* x */", "float n", "T n"])
def test_a_stored_signature_stays_text(parameter):
    text = (
        f'func.func @f(%n: i32) attributes {{hls.signature = ["void", "{parameter}"]}} {{ return }}'
    )
    with pytest.warns(DirectiveWarning, match="loses its C signature"):
        assert "void f(int32_t n)" in hls.emit(text)


@pytest.mark.parametrize(
    "path", sorted([*EXAMPLES.glob("*.py"), *EXAMPLES.glob("*.mlir")]), ids=lambda p: p.name
)
def test_the_cpp_of_an_example_is_read_back_and_proved(tmp_path, path):
    is_text = path.suffix == ".mlir"
    module = polyir.load(path) if is_text else runpy.run_path(path)["design"]().module
    with warnings.catch_warnings(action="ignore", category=DirectiveWarning):
        back = imported(tmp_path, hls.emit(module), "k.cpp")
    if "!dataflow.stream" in str(module):  # The prover cannot match streams across this trip.
        example = runpy.run_path(path)
        arrays, expected = (example["inputs"](np.random.default_rng(0)) for _ in range(2))
        polyir.run(back, path.stem, *arrays)
        example["reference"](*expected)
        np.testing.assert_array_equal(arrays[-1], expected[-1])
    else:
        assert polyir.prove(module, back).verdict == "proved"


@pytest.mark.long
def test_a_tiled_design_is_proved_against_its_reference_and_a_slip_is_found(tmp_path):
    text = (EXAMPLES / "matmul_tiled.cpp").read_text()
    reference, tiled = EXAMPLES / "matmul.c", saved(tmp_path, text, "tiled.cpp")
    assert polyir.prove(reference, tiled, noalias=True).verdict == "proved"
    tiled.write_text(text.replace("row * N,", "row * (N - 1),"))
    report = polyir.prove(reference, tiled, noalias=True)
    assert report.verdict == "different"
    assert "A last writes it on line 10, and B last writes it on line 34" in report.message
    assert "that line 9 of B reads" in report.message


def test_a_static_variable_may_have_another_name(tmp_path):
    text = "int f(int x) { static int r[2]; int old = r[1]; r[1] = r[0]; r[0] = x; return old; }"
    renamed = imported(tmp_path, text.replace("r[", "delay["))
    assert polyir.prove(imported(tmp_path, text), renamed).verdict == "proved"
    shorter = imported(tmp_path, text.replace("old = r[1]", "old = r[0]"))
    assert polyir.prove(shorter, renamed).verdict == "different"


def test_a_static_buffer_that_no_caller_sees_makes_no_difference(tmp_path):
    text = "int f(int x) { static int t[2]; t[%d] = x; t[%d] = 1; return t[0] ^ t[1]; }"
    pair = [imported(tmp_path, text % order) for order in ((0, 1), (1, 0))]
    assert polyir.check(*pair).verdict == "same"
    assert polyir.prove(*pair).verdict != "different"


def test_a_copy_of_xilinxs_header_beside_the_file_is_not_read(tmp_path):
    saved(tmp_path, "#include <ap_common.h>", "ap_int.h")
    text = '#include "ap_int.h"\nint f(int x) { return ap_uint<2>(x); }'
    assert polyir.run(imported(tmp_path, text, "k.cpp"), "f", 7) == 3


@pytest.mark.long
def test_the_oldest_clang_reads_the_same(monkeypatch):
    if shutil.which("clang-14") is None:
        need("clang-14")
    newest = str(polyir.load(EXAMPLES / "matmul_tiled.cpp"))
    monkeypatch.setenv("POLYIR_CLANG", "clang-14")
    assert str(polyir.load(EXAMPLES / "matmul_tiled.cpp")) == newest
