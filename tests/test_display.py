"""What a notebook shows of modules, schedules, sets and reports."""

from xml.etree import ElementTree

import pytest

import polyir
from polyir import hls
from polyir.affine import AffineMap, IntegerSet, parse
from polyir.support.display import Display
from polyir.testing import FuzzFailure, FuzzReport
from support.running import CASES, ROOT

formatters = pytest.importorskip("IPython.core.formatters")

BLUR = (ROOT / "examples" / "blur.mlir").read_text()
SLIP = BLUR.replace("addf %a", "subf %a")


@hls.kernel
def double(a: hls.float32[8]):
    for i in range(8):
        a[i] *= 2.0


def shown(value):
    """Return the plain text, and the text of the HTML, which must be well formed."""
    bundle, _ = formatters.DisplayFormatter().format(value)
    html = ElementTree.fromstring(bundle["text/html"])
    return bundle["text/plain"], " ".join(html.itertext())


def bundles():
    module = polyir.load(CASES / "slp" / "plain_f32x4.mlir")
    return polyir.bundle_graph([op for op in module.walk() if op.name.endswith(".store")])


SAMPLES = {
    "%in: memref<64xf32>": lambda: polyir.parse(BLUR),
    '.unroll("i", 2)': lambda: hls.Schedule(double).unroll("i", 2),
    "kernel double(a: float32[8])": lambda: double,
    "[n] -> { [i] :": lambda: parse("0 <= i < n", symbols="n"),
    "{ S[i] -> A[i + 1] }": lambda: parse("{ S[i] -> A[i + 1] }"),
    "{ S[i];\n  T[j] }": lambda: parse("{ S[i]; T[j] }"),
    "UnionRelation": lambda: parse("{ S[i] -> A[i]; T[j] -> A[j] }"),
    "affine_map<(i) -> (i + 1)>": lambda: AffineMap.parse("affine_map<(i) -> (i + 1)>"),
    "[n] -> { [n - 1]": lambda: IntegerSet.parse("[n] -> { [i] : 0 <= i < n }").lexmax_map(),
    "simplified to %x <= 61": lambda: polyir.optimize(polyir.parse(BLUR), explain=True),
    "No rewrites": lambda: polyir.optimize(polyir.parse("")),
    "@blur differs": lambda: polyir.check(BLUR, SLIP, prove=False),
    "1 function proved equal": lambda: polyir.prove(BLUR, BLUR),
    "arith.subf %a": lambda: polyir.equivalent(polyir.parse(BLUR), polyir.parse(SLIP)),
    "To lift it: partition in": lambda: polyir.estimate(BLUR),
    "with --noalias it is parallel": lambda: polyir.analyze(BLUR),
    "Loop x": lambda: polyir.analyze(BLUR)[0].loops[0],
    "load %in": lambda: polyir.analyze(BLUR)[0].accesses[0],
    "No function has a body": lambda: polyir.analyze(""),
    "S1[i] -> a[i]": lambda: polyir.polyhedral_model(double.module),
    "load": bundles,
    "program 3, crash": lambda: FuzzReport(
        0, 4, 1, {"slp": 1}, {2: "why"}, FuzzFailure(3, "crash", "it broke", "<a>", "<b>")
    ),
}


@pytest.mark.parametrize("expected", SAMPLES)
def test_the_text_and_the_html_say_the_same(expected):
    text, html = shown(SAMPLES[expected]())
    assert expected in text
    assert text.split() == html.split()


def test_the_text_of_a_file_is_never_markup():
    module = polyir.parse(b"// </pre><b>&amp; \xff\n", filename="<i>.mlir")
    assert shown(module)[1] == "Module from <i>.mlir // </pre><b>&amp; ?"
    cell = Display("<p>").table({"<th>": str}, ["</td>&"]).html()
    assert [*ElementTree.fromstring(cell).itertext()] == ["<p>", "<th>", "</td>&"]


def test_large_things_are_cut_with_a_note():
    many = "".join([f"func.func @f{k}() {{\n  return\n}}\n" for k in range(100)])
    for value, note in (
        (polyir.parse(many), "more lines, not shown: 100"),
        (polyir.parse("//" + "x" * 30_000), "more characters, not shown: 10,002"),
        (polyir.analyze(many), "more functions, not shown: 90"),
    ):
        assert [each.endswith(note) for each in shown(value)] == [True, True]


def test_only_the_rows_that_are_shown_are_computed():
    asked = []
    text = Display("rows").table({"k": asked.append}, range(1000)).text()
    assert (len(asked), text.splitlines()[-1]) == (50, "... more rows, not shown: 950")


def test_an_object_inside_another_stays_short():
    bundle, _ = formatters.DisplayFormatter().format([polyir.parse(BLUR), parse("{ S[i] }")])
    assert bundle == {"text/plain": "[<polyir.Module from <text>>, IntegerSet.parse('{ S[i] }')]"}
