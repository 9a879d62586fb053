"""What C and C++ mean, on programs whose results are worked out by hand."""

import numpy as np
import pytest

import polyir
from polyir.hls.fuzzing.c_trial import try_c
from polyir.support.errors import DirectiveWarning
from support.c_files import imported, outputs, refusal
from support.outside import mlir_opt, need

VITIS = "#include <ap_fixed.h>\n#include <hls_math.h>\n#include <hls_stream.h>\n"
# Each row has declarations, the body of `void f(int n, long *out)`, and `out` for n = 5.
IN_C = {
    "conversions": (
        "",
        "unsigned char c = 250; c += n * 2; out[0] = c; out[1] = -n / 2; out[2] = -n % 2;"
        " out[3] = -1 < (unsigned)n; out[4] = (unsigned)-n / 2; out[5] = (int)(n * -0.7);"
        " _Bool b = n; b++; out[6] = b + sizeof(long) + 'a';",
        [4, -2, -1, 0, 2147483645, -3, 106],
    ),
    "jumps": (
        "static int find(int n) { for (int i = 0;; i++) for (int j = 0; j < 3; j++) {"
        " if (j == 1) continue; if (i * j > n) return 10 * i + j; } }",
        "out[0] = find(n); int k = 0; do { if (++k == 2) continue; if (k > 3) break; out[1] += k; }"
        " while (1); switch (n) { case 4: out[2] = 1; case 5: out[2] += 2; default: out[2] += 4;"
        " break; case 6 ... 9: out[2] = 8; } out[3] = ({ int t = n; t * t; });",
        [32, 4, 6, 25],
    ),
    "counters after their loops": (
        "",
        "int i, k = 0; for (i = 0; i < n; i += 2) k += 3; out[0] = i, out[1] = k;"
        " for (i = n; i < 2; i++); out[2] = i; unsigned u = n; while (u--); out[3] = u;"
        " unsigned char c; for (c = 250; c != 3; c++) out[4]++;",
        [6, 9, 5, 4294967295, 9],
    ),
    "a bound that the loop changes": (
        "static void cut(long *p) { --*p; }",
        "out[0] = out[2] = n; for (int i = 0; i < out[0]; i++) out[0]--, out[1]++;"
        " for (int i = 0; i < out[2]; i++) cut(out + 2);",
        [2, 3, 2],
    ),
    "pointers": (
        "static long sum(const int *p, int n) { long s = 0; while (n--) s += *p++; return s; }"
        " static void swap(int *p, int *q) { for (int k = 0; k < 1; k++) { int t = *p;"
        " *p = *q; *q = t; } }",
        "int m[3][4] = {{1, 2, 3, 4}, {5, 6}, [2] = {9}}; int (*row)[4] = m + 1;"
        " out[0] = sum(&m[0][2], n); out[1] = sum(row[1], 4); int *e = &m[2][1];"
        " out[2] = e - (int *)m; int x = 1, y = 2; swap(&x, &y); swap(&y, &y); out[3] = 10 * x + y;"
        " int flat[6] = {0, 1, 2, 3, 4, 5}; out[4] = ((int (*)[2])flat)[2][1];",
        [18, 9, 9, 21, 5],
    ),
    "structs": (
        "typedef struct { int x, y[2]; } P; struct L { P ends[2]; char tag; };"
        " static P moved(P p, int by) { p.x += by; for (int k = 0; k < 2; k++) p.y[k] -= by;"
        " return p; }",
        "struct L l = {{{1, {2, 3}}}, 't'}, all[3]; all[n - 4] = l; P *p = &all[1].ends[0];"
        " P q = moved(*p, n); out[0] = q.x, out[1] = q.y[1], out[2] = p->x + (p + 1)->x;"
        " out[3] = sizeof l; union { float f; unsigned u; } b = {1.0f}; out[4] = b.u;",
        [6, -2, 1, 28, 0x3F800000],
    ),
    "tables": (
        "enum { LOW = -1, NEXT }; static const char name[] = \"a\\n\\xff\"; int seen[2][2] = {{7}};"
        " static const struct { float f; short s; } pairs[] = {{1.0 / 4, 2}, {-0.5, 3}};"
        " static int tick(void) { static int count = 10; return count++; }",
        "out[0] = name[n - 3] + NEXT; out[1] = pairs[n - 4].s * pairs[0].f * 4; tick();"
        " out[2] = tick(); const int local[] = {4, 5, 6}; out[3] = local[n - 3] + seen[0][0]++;",
        [-1, 3, 11, 13],
    ),
    "the library": (
        "#include <math.h>\n#include <stdlib.h>\n#include <string.h>\n#include <assert.h>\n",
        "long t[6] = {1, 2, 3, 4, 5, 6}; memcpy(out, t + 1, (n - 3) * sizeof *t); assert(n);"
        " memset(out + 2, 255, sizeof(long)); out[3] = pow(n, 2) + fmaxf(-n, 1) + abs(-n);"
        " out[4] = hypot(3, 4) + fmod(n, 3) + lround(2.5) + isinf(INFINITY);"
        " float f = n; unsigned u; memcpy(&u, &f, 4); out[5] = u;",
        [2, 3, -1, 31, 11, 0x40A00000],
    ),
    "variable lengths and recursion": (
        "static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }"
        " static void fill(int r, int c, int a[r][c]) { for (int k = 0; k < r * c;"
        " k++) (&a[0][0])[k] = k; }",
        "int a[n][n - 2]; fill(n, n - 2, a); out[0] = a[3][1]; out[1] = sizeof a;"
        " out[2] = fib(2 * n);",
        [10, 60, 55],
    ),
    "unsigned lengths wrap": (
        "enum { TWO = 2 };",
        "const unsigned big = -n; const unsigned char small = 250; const long wide = n;"
        " char a[big + 8], b[(n - 6) % 7u], c[(big + TWO) / 0x40000000], d[small + n];"
        " char e[(big + wide) >> 30], g[(n - 6) % 7 + 3], h[big * 2 + 0xFFFFFFFF + 20];"
        " out[0] = sizeof a; out[1] = sizeof b; out[2] = sizeof c; out[3] = sizeof d;"
        " out[4] = sizeof e; out[5] = sizeof g; out[6] = sizeof h;",
        [3, 3, 3, 255, 4, 2, 9],
    ),
    "things of one name": (
        "int c = 7; static int a(void) { static int c = 1; return c++; }"
        " static int b(void) { static int c = 10; return c++; }"
        " typedef char S; struct S { int x; };",
        "out[0] = a(); out[1] = b(); out[2] = a(); { static int c = 20; out[3] = c; } out[4] = c;"
        " struct S s[1] = {{300}}; S t[2] = {1}; out[5] = s[0].x + sizeof t;"
        " int r[3] = {[0 ... 2] = n++}; out[6] = r[2] + n;",
        [1, 10, 2, 20, 7, 302, 11],
    ),
}  # fmt: skip
IN_CPP = {
    "references and templates": (
        "template <int N, class T> T total(T (&a)[N], T start = 100) {"
        " for (T x : a) start += x; return start; }"
        " void twice(const int &by, int &x) { for (int k = 0; k < 2; k++) x += by; }"
        " namespace geo { template <class T> struct Box { T v[2]; T &at(int k) { return v[k];"
        " } }; }"
        " constexpr int log2i(int x) { return x > 1 ? 1 + log2i(x / 2) : 0; }",
        "int a[3] = {1, 2, n}; int &r = a[1]; r = 4; out[0] = total(a); int x = 1; twice(x, x);"
        " out[1] = x; twice(n, x); out[2] = std::max(x, std::min(n, 2)); geo::Box<short> b = {};"
        " b.at(1) = n; out[3] = b.v[1]; ap_uint<log2i(64)> w[2] = {-1}; out[4] = w[0];"
        " std::swap(x, r); out[5] = a[1];",
        [110, 4, 14, 5, 63, 14],
    ),
    "ap_int": (
        "",
        "ap_int<4> a = n + 2; ap_uint<4> b = -n; out[0] = a + b; out[1] = a * b; a++; out[2] = a;"
        " out[3] = b << 2; out[4] = b.range(3, 1); ap_uint<16> w; for (int i = 0; i < 4; i++)"
        " w(4 * i + 3, 4 * i) = i + n; out[5] = w; out[6] = (b, a); out[7] = (a - b).length();",
        [18, 77, -8, 12, 5, 0x8765, 0xB8, 6],
    ),
    "ap_fixed": (
        "",
        "ap_fixed<8, 4> a = n * -0.55; out[0] = a.range(); out[1] = (int)a;"
        " out[2] = (a * a).range();"
        " out[3] = ap_fixed<4, 3, AP_RND_CONV, AP_SAT>(a).to_double() * 2;"
        " out[4] = ap_ufixed<4, 2, AP_RND, AP_SAT>(n).to_float() * 4;"
        " out[5] = (a / 2).to_double() * 16;",
        [212, -2, 1936, -6, 15, -22],
    ),
    "streams": (
        "struct Pair { int a; ap_uint<3> b[2]; };"
        " void put(hls::stream<int> s[2], int n) { for (int i = 0; i < 4;"
        " i++) s[i % 2] << i * n; }",
        "hls::stream<int, 8> s[2]; put(s, n); int x; s[1] >> x; out[0] = x; out[1] = s[1].read();"
        ' hls::stream<Pair> p("p"); p.write({n, {1, 9}}); Pair got = p.read();'
        " out[2] = got.a + got.b[1];"
        " out[3] = hls::sqrt(n * 5.0f);",
        [5, 15, 6, 5],
    ),
    "calls that refer to objects": (
        "struct A { int x; void operator+=(int k) { x += k; } }; typedef A &R; R id(A &a)"
        " { return a; } const int &at(const int *a) { return a[1]; } typedef char T;"
        " int size(int k = sizeof(T[3])) { return k; } template <int K> struct M { enum { V = K };"
        " };",
        "int a[2] = {1, 2}; const int &r = at(a); a[1] = n; out[0] = r; A s[2] = {{1}, {2}};"
        " id(s[0]).x = 3; int i = 0; s[i] += (i = 1); out[1] = s[0].x; out[2] = s[1].x;"
        " typedef int T; T z = 0; out[3] = size() + z; out[4] = M<3>::V + M<4>::V;",
        [5, 3, 3, 3, 7],
    ),
    "ranges of bits": (
        "void fill(ap_uint<8> *w) { for (int i = 0; i < 2; i++) w->range(4 * i + 3, 4 * i) = 3; }",
        "ap_uint<8> x = 0, one, all[2], own[2]; auto low = x.range(3, 0); auto bit = x[2]; low = n;"
        " out[0] = x + bit; out[1] = n ? x(2, 1) : x(7, 6); out[2] = ~x(3, 0); fill(&one);"
        " fill(all + 1); own[1](3, 0) = 1; own[1](7, 4) = 2; out[3] = one + all[1] + own[1];",
        [6, 2, -6, 0x87],
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", [*IN_C, *IN_CPP])
def test_what_a_program_computes(tmp_path, name):
    before, body, expected = (IN_C | IN_CPP)[name]
    text = f"{VITIS * (name in IN_CPP)}{before}\nvoid f(int n, long *out) {{ {body} }}"
    module = imported(tmp_path, text, "k.c" if name in IN_C else "k.cpp", top="f")
    assert outputs(polyir.parse(str(module)), len(expected), 5) == expected
    if name in IN_C:
        mlir_opt(str(module))


AFFINE = [
    "int i; for (i = n - 1; i >= 0; i--) a[i] = 0;",
    "for (int i = 1; i <= n; ++i) for (int j = i; j > 0; j -= 2) a[i * 64 + j] = 0;",
    "for (unsigned i = 0; i < 8; i++) for (unsigned char j = 0; j <= i; j++) a[8 * i + j] = 0;",
    "for (size_t i = 0; i < 64; i += 4) a[i + 3] = 0;",
    "for (int i = 0; i < n; i += 8) for (int j = i; j < std::min(i + 8, n); j++) a[j] = 0;",
    "for (int i = 0; i < n; i += 8) for (int j = 0; j < 8 && i + j < n; j++) a[i + j] = 0;",
    "int i = 0; while (i < n) { a[i] = 0; i++; }",
    "int k = 0; for (int i = 0; i < 4; i++) for (int j = 0; j < 6; j++) a[k++] = 0;",
    "for (float *p = a; p != a + 16; ++p) *p = 0;",
    "for (ap_uint<5> i = 0; i < 16; i++) a[2 * i + 1] = 0;",
    "for (int i = 0; i < n; i++) { if (i % 2 || i > 9) continue; a[i / 2] = 0; }",
    "for (int i = 0; i < 16; i++) a[(i << 2) + (i >> 1) + (i & 3)] = 0;",
]


@pytest.mark.parametrize("body", AFFINE)
def test_loops_and_subscripts_come_out_affine(tmp_path, body):
    text = f"#include <ap_int.h>\nvoid f(int n, float *a) {{ {body} }}"
    made = str(imported(tmp_path, text, "k.cpp"))
    assert "affine.store" in made
    assert not [word for word in ("scf.", "memref.", "iter_args", "assert") if word in made], made


def test_a_counter_that_wraps_is_not_made_to_stop(tmp_path):
    text = "void f(int n, long *out) { for (unsigned char i = 0; i < n; i++) ++*out; }"
    module = imported(tmp_path, text)
    assert outputs(module, 1, 255) == [255]
    with pytest.raises(polyir.ExecutionError, match=r"k\.c:1:.* does not end"):
        outputs(module, 1, 256)
    assert "scf.while" in str(imported(tmp_path, text.replace("i < n", "i < 256")))


def test_a_variable_that_was_never_set_is_not_taken_for_zero(tmp_path):
    text = "#include <ap_int.h>\nint f(int a[4]) { ap_int<32> s%s;"
    text += " for (int i = 0; i < 4; i++) s += a[i]; return s; }"
    good, bad = [imported(tmp_path, text % start, "k.cpp") for start in (" = 0", "")]
    assert polyir.run(good, "f", np.arange(4, dtype=np.int32)) == 6
    assert polyir.prove(good, bad).verdict == "different"


REFUSED = {
    "goto end; end:;": "cannot hold goto",
    'printf("%d", n);': "#ifndef __SYNTHESIS__",
    "int *p = malloc(4);": "declare an array",
    "other(n);": "'other' has no body",
    "int (*g)(int) = other;": "function",
    "int b[2], *p = n ? a : b; *p = 0;": "several arrays",
    "if (a) n++;": "null",
    "*(char *)a = 0;": "as 'char'",
    "memcpy(a, a + 4, n);": "multiple of sizeof",
    "long double x = n; *a = x;": "'long double'",
    "struct { int bits : 3; } s; s.bits = n;": "bit-field",
    "int *rows[2];": "cannot keep",
    "int *p; { int t[2]; p = t; } *p = 0;": "has ended",
    "switch (n) { case 0: if (*a) { case 1: n++; } }": "case within",
    "struct { int x, y; } p = {0}; struct { int y, x; } q; memcpy(&q, &p, 8);": "same members",
    "typedef char size_t; size_t t[2];": "rename one",
    "int t[n]; { int n = 2; *a = sizeof t; }": "rename one",
    "enum __attribute__((packed)) E { A } e = n;": "packed",
    "*a = missing;": "undeclared identifier",
    '__asm__("nop");': "assembly",
}


@pytest.mark.parametrize("statement", REFUSED)
def test_what_polyir_cannot_hold_is_an_error_at_its_line(tmp_path, statement):
    head = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\nint other(int);\n"
    line, message = refusal(tmp_path, f"{head}void f(int n, int *a) {{\n{statement}\n}}")
    assert line == 6
    assert REFUSED[statement] in message


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("while (!s.empty()) s.read();", "timing"),
        ("x = x.range(n, 0);", "constant length"),
        ("x[8] = 1;", "no bit 8"),
        ("ap_fixed<8, 4, AP_TRN, AP_WRAP_SM> y = x;", "cannot hold the type"),
        ("int *p = new int;", "new"),
        ("std::cout << n;", "#ifndef __SYNTHESIS__"),
    ],
)
def test_so_is_such_a_part_of_vitis(tmp_path, statement, words):
    text = f"{VITIS}void f(hls::stream<int> &s, ap_uint<8> x, int n) {{\n{statement}\n}}"
    line, message = refusal(tmp_path, text, "k.cpp")
    assert (line, words in message) == (5, True), message


# Each row has declarations on line 1, statements on line 2, and the line and words of the error.
REFUSED_IN_CPP = [
    ("struct S { int x; };", "S a = {1}, b = {2}; (n ? a : b).x = 9;", 2, "a choice"),
    ("void g(int &r) { while (r) r--; }", "int a = 1; g(n ? a : n);", 2, "a choice"),
    ("#include <algorithm>", "int a = 1; const int &r = std::max(a, n);", 2, "a choice"),
    ("int g(int k) { static const int c = k; return c; }", "n = g(1) + g(2);", 1, "a constant"),
    ("int c; int g() { return c++, 1; }", "static int k = g();", 2, "starts as"),
    ("int t[2]; int g() { return t[0] = 1; } int early = g();", "n = t[0];", 1, "before main"),
    ("struct A { int x; template <class T> A(T v) { x = v + 1; } };", "A a(n);", 2, "constructor"),
    ("struct A { int x; void operator=(A &) {} }; struct B { A a; };", "B p, q; p = q;", 2, "own"),
    ("unknown g(int x) { return x; }", "n = g(n);", 1, "unknown type name"),
    ("unknown t; decltype(t) u;", "n = u;", 1, "unknown type name"),
]


@pytest.mark.parametrize(("before", "body", "line", "words"), REFUSED_IN_CPP)
def test_what_would_be_misread_is_refused(tmp_path, before, body, line, words):
    found = refusal(tmp_path, f"{before}\nvoid f(int n) {{ {body} }}", "k.cpp", top="f")
    assert (found[0], words in found[1]) == (line, True), found


def test_the_users_names_are_not_taken_for_the_librarys(tmp_path):
    text = """#include <cmath>
        typedef unsigned char half; template <class T> struct stream { T v; }; unknown n;
        void f(int n, long *out) { half h[1]; h[0] = 100 * n; stream<int> s = {n}; out[0] = h[0];
          out[1] = s.v + s.v; out[2] = 10 * abs(n * -0.5); out[3] = 10 * std::abs(n * -0.5); }"""
    assert outputs(imported(tmp_path, text, "k.cpp"), 4, 5) == [244, 10, 20, 25]


def test_a_static_stream_of_the_top_is_a_local_one(tmp_path):
    text = "#include <hls_stream.h>\nvoid f(int n, long *out) {"
    text += ' static hls::stream<int> s("s"); s << n; *out = s.read(); }'
    with pytest.warns(DirectiveWarning, match="start each call empty"):
        assert outputs(imported(tmp_path, text, "k.cpp"), 1, 5) == [5]
    assert "outlasts" in refusal(tmp_path, text + "void g(long *p) { f(1, p); }", "k.cpp")[1]


@pytest.mark.parametrize(
    "seed", [*range(3), *[pytest.param(k, marks=pytest.mark.long) for k in range(3, 60)]]
)
def test_random_programs_give_gccs_bits(seed):
    need("gcc", "clang-22")
    assert try_c(seed) is None


@pytest.mark.parametrize("name", ["K.CPP", "k.C", "k.c++"])
def test_other_endings_mean_cpp(tmp_path, name):
    text = "void f(long out[1]) { long &first = out[0]; first = 7; }"
    assert outputs(imported(tmp_path, text, name), 1) == [7]
