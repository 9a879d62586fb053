"""Structural equivalence, fingerprints and dedup-functions."""

import itertools
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import polyir
from polyir.testing import programs
from support.cases import traps
from support.outside import mlir_opt
from support.running import CASES, ROOT, cli, mlir, optimized, remarks

PAIRS = ROOT / "tests/analysis/pairs"
DIFFERENT = ("noncommutative_swapped", "callee_different_bodies", "callee_names_swapped")
some = settings(max_examples=settings().max_examples // 3)


def same(first, second, **options):
    """Also holds the fingerprints to the answer."""
    answer = polyir.equivalent(first, second, **options)
    assert bool(answer) == bool(polyir.equivalent(second, first, **options))
    assert not answer or polyir.fingerprint(first, **options) == polyir.fingerprint(
        second, **options
    )
    return bool(answer)


@pytest.mark.parametrize("path", sorted(PAIRS.glob("*.mlir")), ids=lambda path: path.stem)
def test_the_pairs(path):
    module = polyir.parse(path.read_text())
    names = ("ex", "ey") if "flow.executable" in str(module) else ("x", "y")
    assert same(*map(module.lookup, names)) == (path.stem not in DIFFERENT)


def twins(template, first, second, preamble=""):
    header = "func.func private @NAME(%a: index, %b: index, %m: memref<9xindex>, %f: f32) {\n"
    texts = [
        header.replace("NAME", n) + template.replace("HOLE", h) + "\nreturn\n}\n"
        for n, h in (("x", first), ("y", second))
    ]
    module = polyir.parse(preamble + "\n" + "".join(texts))
    return module.lookup("x"), module.lookup("y")


GUARD = "affine.if affine_set<(i, j) : HOLE { affine.store %a, %m[0] : memref<9xindex> }"
GLOBALS = """
    memref.global "private" @v : memref<i8> = dense<0>
    memref.global "private" @w : memref<i8> = dense<0>
    memref.global "private" constant @c : memref<i8> = dense<1>
    memref.global "private" constant @d : memref<i8> = dense<1>
    func.func private @p()
    func.func private @q()
    #one = 1 : i32
"""


@pytest.mark.parametrize(
    ("template", "first", "second", "loosely", "strictly"),
    [
        ("%r = arith.addi HOLE : index", "%a, %b", "%b, %a", True, False),
        ("%r = arith.cmpi HOLE : index", "slt, %a, %b", "sgt, %b, %a", True, False),
        ("%r = arith.cmpi HOLE : index", "slt, %a, %b", "slt, %b, %a", False, False),
        ("%r = arith.addi %a, %b HOLE : index", "overflow<nsw>", "", False, False),
        ("%r = arith.negf %f HOLE : f32", "fastmath<none>", "", True, True),
        ("%r = arith.constant HOLE : f32", "1.0", "0x3F800000", True, True),
        ("%r = arith.constant HOLE : f32", "0.0", "-0.0", False, False),
        ("%r = arith.negf %f HOLE : f32", "{u, v = 1}", "{v = 1 : i64, u}", True, True),
        (
            "%r = affine.load %m[HOLE] : memref<9xindex>",
            "%a mod 2 + %b",
            "%b + %a - %a floordiv 2 * 2",
            True,
            False,
        ),
        (
            "%r = affine.load %m[HOLE] : memref<9xindex>",
            "%a floordiv 2 floordiv 3",
            "%a floordiv 6",
            True,
            False,
        ),
        (GUARD, "(i - j >= 0, j - i >= 0)>(%a, %b)", "(2 * i == 2 * j)>(%b, %a)", True, False),
        (GUARD, "(i floordiv 2 >= 1, j mod 2 >= 0)>(%a, %b)", "(j >= 2)>(%b, %a)", True, False),
        (GUARD, "(i - j >= 0)>(%a, %b)", "(i - j >= 0)>(%b, %a)", False, False),
        (GUARD, "(i >= 100000)>(%a, %b)", "(i >= 100001)>(%a, %b)", False, False),
        ("%r = memref.get_global HOLE : memref<i8>", "@v", "@w", False, False),
        ("%r = memref.get_global HOLE : memref<i8>", "@c", "@d", True, True),
        ("func.call HOLE() : () -> ()", "@p", "@q", False, False),
        (
            "HOLE",
            '%r = my.op  %a [#one] @c loc("f":1:1)',
            "%s = my.op %a [1 : i32] @d // x",
            True,
            True,
        ),
        ("my.op HOLE", "%a, %b", "%b, %a", False, False),
        ("my.loop HOLE\n }", "%i = %a { my.use %i", "%j = %a { my.use %j", True, True),
        ("my.loop %i, %j = %a { my.use HOLE\n }", "%i", "%j", False, False),
    ],
)
def test_what_counts(template, first, second, loosely, strictly):
    pair = twins(template, first, second, GLOBALS)
    assert (same(*pair), same(*pair, strict=True)) == (loosely, strictly)


def test_outer_values_must_be_the_same_or_paired():
    function, _ = twins("%r = arith.subi %a, %b : index\n%s = arith.subi %b, %a : index", "", "")
    (first, second), (a, b) = function.walk("arith.subi"), function.regions[0].arguments[:2]
    assert not polyir.equivalent(first, second)
    assert polyir.equivalent(first, second, mapping={a: b, b: a})
    assert not polyir.equivalent(first, first, mapping={a: b, b: a})
    assert polyir.equivalent(function.regions[0], _.regions[0])


def test_no_answer_survives_a_change():
    text = (CASES / "simplify-if/if_integer_gap.mlir").read_text()
    module, copy = polyir.parse(text), polyir.parse(text)
    assert same(module, copy)
    polyir.optimize(module)
    assert not same(module, copy)
    assert same(module, module.clone())


def disguised(text, rng):
    text = re.sub(r"%(\w+)", r"%\1_", text)
    swap = lambda m: f"{m[1]} {m[3]}, {m[2]}" if rng.random() < 0.5 else m[0]  # noqa: E731
    return re.sub(r"(arith\.(?:add|mul)[if]) (%\w+), (%\w+)", swap, text)


@some
@given(programs(), st.randoms(use_true_random=False))
def test_disguises_keep_equivalence_and_equivalents_run_the_same(text, rng):
    text = str(text)
    numbers = list(re.finditer(r"(?<=[ (\[<])\d(?=[ ,)\]x])", text))
    spot = rng.choice(numbers)
    texts = [text, disguised(text, rng), text[: spot.start()] + "1" + text[spot.end() :]]
    try:
        modules = [polyir.parse(each) for each in texts]
    except polyir.ParseError:
        modules = [polyir.parse(each) for each in texts[:2]]
    assert same(*modules[:2])
    assert same(modules[0], modules[-1]) == same(modules[1], modules[-1])
    if same(modules[0], modules[-1]):
        assert polyir.check(modules[0], modules[-1], trials=10).verdict != "different"


def test_the_order_of_blocks_does_not_count():
    blocks = [
        "^a(%x: i1):\ncf.cond_br %x, ^b, ^c",
        "^b:\ncf.br ^a(%p : i1)",
        "^c:\nreturn",
        "^dead:\ncf.br ^c",
    ]
    start = "func.func @f(%p: i1) {\ncf.br ^a(%p : i1)\n"
    first, *others = (
        polyir.parse(start + "\n".join(order) + "\n}") for order in itertools.permutations(blocks)
    )
    assert all(same(first, other) for other in others)


@pytest.mark.parametrize("path", traps()[::3], ids=lambda path: path.stem)
def test_generic_syntax_is_equivalent(path):
    text = path.read_text()
    assert polyir.equivalent(
        polyir.parse(text), polyir.parse(mlir_opt(text, "--mlir-print-op-generic"))
    )


@pytest.mark.parametrize("path", traps("equiv_"), ids=lambda path: path.stem)
def test_the_cases(path):
    text = path.read_text()
    assert polyir.check(text, optimized(text, "dedup-functions")).verdict == "same"


def test_public_duplicates_stay_unless_a_top_is_named():
    text = mlir("""
        func.func @f() { return }
        func.func @g() { return }
        func.func private @h() { return }
        func.func @top() {
          call @g() : () -> ()
          my.launch @h
          return
        }
    """)
    assert optimized(text, "dedup-functions") == text.replace("call @g", "call @f")
    assert "other than a call" in remarks(text, "dedup-functions")[-1]
    rest = text.partition("@g() { return }\n")[2]
    assert (
        optimized(text, "dedup-functions", top="top").strip()
        == rest.replace("call @g", "call @h").strip()
    )


def test_long_chains_of_calls_and_mutual_recursion():
    def chain(stem, end):
        calls = [f"call @{stem}{k + 1}() : () -> ()" for k in range(1500)] + [end]
        return "".join(
            f"func.func private @{stem}{k}() {{ {c}\n return }}\n" for k, c in enumerate(calls)
        )

    assert optimized(chain("a", "") + chain("b", ""), "dedup-functions").count("func.func") == 1501
    assert optimized(chain("a", "call @a0() : () -> ()"), "dedup-functions").count("func.func") == 1


def test_the_command_shows_both_places():
    path = PAIRS / "callee_names_swapped.mlir"
    done = cli("equiv", f"{path}:@ex", f"{path}:@ey")
    assert (done.returncode, done.stdout.split()[0]) == (1, "different")
    assert [line.split(":")[1] for line in done.stdout.splitlines()[1:]] == ["5", "26"]
    assert [cli("equiv", path, other).returncode for other in (path, f"{path}:@none")] == [0, 2]


@pytest.mark.parametrize(
    "template",
    [
        """fir.global internal @k constant : i32 {
          %c = arith.constant HOLE : i32
          fir.has_value %c : i32
        }
        func.func @f() { %p = fir.address_of(@k) : !fir.ref<i32>
        return }""",
        """ml_program.global private @k(HOLE : i32) : i32
        func.func @f() { %x = ml_program.global_load_const @k : i32
        return }""",
        """my.module @m { my.kernel @k { my.op HOLE
        } }
        func.func @f() { my.launch @m::@k
        return }""",
        """memref.global constant @k : memref<i8> = dense_resource<w>
        func.func @f() { %p = memref.get_global @k : memref<i8>
        return }
        {-# dialect_resources: {builtin: {w: "0x010000000HOLE"}} #-}""",
        """func.func @f() { %c = arith.constant dense_resource<w> : tensor<9999999xi8>
        return }
        {-# dialect_resources: {builtin: {w: "0x010000000HOLE"}} #-}""",
        "func.func @f() attributes {x = " + "[" * 60 + "HOLE" + "]" * 60 + "} { return }",
        "func.func @f() attributes {x = dense<HOLE> : tensor<4000000000xi8>} { return }",
    ],
    ids=["fir", "ml_program", "nested", "resource", "large resource", "brackets", "splat"],
)
def test_all_that_a_function_uses_counts(template):
    one, again, two = (polyir.parse(template.replace("HOLE", n)).lookup("f") for n in "112")
    assert (same(one, again), same(one, two)) == (True, False)


@pytest.mark.parametrize("kind", ["func.func", "my.func"])
def test_visibility_counts_in_a_module(kind):
    first, second = (polyir.parse(f"{kind} {word} @f() {{ return }}") for word in ("", "private"))
    assert not same(first, second)
