"""Holds our reading of ap_int and ap_fixed to Xilinx's own headers: in widths, and in bits."""

import os
import random
import subprocess

import numpy as np
import pytest

from support.c_files import imported, outputs
from support.outside import need

HEADERS = os.environ.get("POLYIR_AP_TYPES")  # This folder has Xilinx's ap_fixed.h.
ROUNDINGS = ["RND", "RND_ZERO", "RND_MIN_INF", "RND_INF", "RND_CONV", "TRN", "TRN_ZERO"]
OVERFLOWS = ["SAT", "SAT_ZERO", "SAT_SYM", "WRAP"]
PLAIN = ["int", "unsigned", "short", "unsigned char", "long long", "bool"]
SHOW = """
#include <ap_fixed.h>
typedef long long L;
template <class T> void show(L *out, const T &x) {
  ap_uint<T::width> bits = x.range();
  out[0] = bits.to_int64(), out[1] = T::width, out[2] = (L)(x < 0), out[3] = x.to_int();
}
template <class T> T from(L bits) { T x; x.range() = ap_int<T::width>(bits); return x; }
"""


def integer(rng):
    return f"ap_{rng.choice(['', 'u'])}int<{rng.choice([1, 2, 5, 8, 13, 31, 32, 33, 64, 70])}>"


def fixed(rng, modes=False):
    width = rng.choice([3, 8, 12, 16, 24])
    extra = f", AP_{rng.choice(ROUNDINGS)}, AP_{rng.choice(OVERFLOWS)}" * modes
    return f"ap_{rng.choice(['', 'u'])}fixed<{width}, {rng.randint(-1, width)}{extra}>"


def statement(rng):
    """Some C++ that shows a result, from `in[0]` and `in[1]`."""
    kind = rng.choice([integer, fixed])
    one, other = kind(rng), rng.choice([kind, kind, integer])(rng)
    start = f"{one} a = from<{one}>(in[0]); {other} b = from<{other}>(in[1]);"
    plain = rng.choice(PLAIN)
    right, sign = rng.choice(["b", "b", f"({plain})in[1]"]), rng.choice("+-*&|^/")
    sign = "%" if kind is integer and rng.random() < 0.15 else sign
    guard = f"if ({right} > 0 && a >= 0)" * (sign in "/%")
    if guard and "uint" not in one + other and "unsigned" not in right and "bool" not in right:
        guard = f"if ({right} != 0)"
    width = int(one.split("<")[1].rstrip(">").split(",")[0])
    high, low = rng.randrange(width), rng.randrange(width)
    relation = rng.choice(["<", "<=", ">", ">=", "==", "!="])
    forms = [f"{guard} show(out, a {sign} {right});"] * 4 + [
        f"{guard} a {sign}= {right}; show(out, a);",
        f"out[0] = a {relation} {right}, out[1] = {right} {relation} a, out[2] = a {relation} 0.5;",
        f"show(out, a {rng.choice(['<<', '>>'])} (int)(in[1] % {width + 2}));",
        f"show(out, {rng.choice('-~')}a);",
        f"show(out, a{rng.choice(['++', '--'])}); out[3] = a.to_int();",
        f"show(out, {fixed(rng, True)}({rng.choice(['a', 'in[0] % 5000 / 64.0', '(int)in[0]'])}));",
        f"show(out, {fixed(rng, True)}({rng.choice(['a', 'in[0] % 500 / 64.0f'])}));",
        f"show(out, {integer(rng)}(a));",
        f"out[0] = ({plain})a, out[1] = (L)((double)a / 1e6), out[2] = !a;",
        f"out[0] = a.range({high}, {low}).to_uint64(), out[1] = a[{high}];",
        f"a({high}, {low}) = (int)in[1]; a[{low}] = a[{width - 1}]; show(out, a);",
    ]
    if kind is integer:
        forms += [
            f"show(out, ap_uint<80>((a.range({max(high, low)}, {min(high, low)}), b)));",
            "(a, b) = in[0]; out[0] = a.to_int64(), out[1] = b.to_int64();",
            "out[0] = a.xor_reduce(), out[1] = a.and_reduce(), out[2] = a.countLeadingZeros();",
            f"a.reverse(); a.set({high}); a.invert({low}); show(out, a);",
            f"show(out, a.range({max(high, low)}, {min(high, low)}) {rng.choice('+-*')} {right});",
        ]
    return f"{start} {rng.choice(forms)}"


@pytest.mark.long
@pytest.mark.skipif(not HEADERS, reason="POLYIR_AP_TYPES does not name Xilinx's headers")
@pytest.mark.parametrize("seed", range(3))
def test_results_have_xilinxs_widths_and_bits(tmp_path, seed):
    need("g++")
    rng = random.Random(seed)
    statements = [statement(rng) for _ in range(200)]
    body = "".join(f"{{ L *out = all + {4 * k}; {text} }}\n" for k, text in enumerate(statements))
    text = f"{SHOW}void f(L *in, L *all) {{\n{body}}}\n"
    module, count = imported(tmp_path, text, "k.cpp"), 4 * len(statements)
    (tmp_path / "main.cpp").write_text(f"""{text}
        L in[2], all[{count}];
        int main(int, char **given) {{
          in[0] = atoll(given[1]), in[1] = atoll(given[2]);
          f(in, all);
          for (L each : all) printf("%lld ", each);
        }}""")
    subprocess.run(["g++", "-w", "-isystem", HEADERS, "main.cpp"], cwd=tmp_path, check=True)
    wrong = {}
    for _ in range(40):
        given = [rng.choice([rng.getrandbits(64) - 2**63, rng.randint(-40, 40)]) for _ in range(2)]
        done = subprocess.run([tmp_path / "a.out", *map(str, given)], capture_output=True)
        pairs = zip(outputs(module, count, np.array(given)), done.stdout.split(), strict=True)
        for k, (ours, theirs) in enumerate(pairs):
            if ours != int(theirs):
                wrong[statements[k // 4]] = f"out[{k % 4}] is {ours}, not {int(theirs)}, on {given}"
    assert not wrong, "\n".join(f"{text}\n    {how}" for text, how in wrong.items())
