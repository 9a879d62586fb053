"""`polyir import` on a design of 1,000 lines, against clang compiling it."""

from measure import POLYIR, Row, need, race

STAGE = """\
void stage{k}(float in[32][32], float weights[32][32], float out[32][32]) {{
  float sums[32];
#pragma HLS array_partition variable=sums type=cyclic factor=4
  for (int i = 0; i < 32; i++) {{
    for (int j = 0; j < 32; j++)
      sums[j] = {k};
    for (int k = 0; k < 32; k += 2) {{
      for (int j = 0; j < 32; j++) {{
#pragma HLS pipeline II=1
        float left = in[i][k] * weights[k][j];
        float right = in[i][k + 1] * weights[k + 1][j];
        if (j >= k)
          sums[j] += left + right;
      }}
    }}
    for (int j = 31; j >= 0; j--)
      out[i][j] = sums[j] > 0 ? sums[j] : 0;
  }}
}}
"""


def measure(folder):
    need("clang-22")
    calls = "".join(f"  stage{k}({'ab'[k % 2]}, weights, {'ba'[k % 2]});\n" for k in range(50))
    top = f"void top(float a[32][32], float b[32][32], float weights[32][32]) {{\n{calls}}}\n"
    design = folder / "design.cpp"
    design.write_text("".join(STAGE.format(k=k) for k in range(50)) + top)
    ours, theirs = race(
        [*POLYIR, "import", design], ["clang-22", "-w", "-O2", "-c", design, "-o", folder / "o"]
    )
    yield Row("Importing 1,000 lines of C++", ours.seconds, "clang -O2", theirs.seconds)
