"""simplify-affine, as IR in and IR out."""

import pytest

import polyir
from support.outside import mlir_opt
from support.running import check_by_running, mlir, optimized, remarks

PASSES = ["simplify-affine"]
NEST = """\
func.func @f(%a: memref<64xindex>, %v: index, %n: index) {{
  affine.for %i = 0 to 8 {{
    affine.for %j = 0 to 4 {{
      affine.for %s = 2 to 30 step 4 {{
        affine.for %k = -4 to 4 {{
{}        }}
      }}
    }}
  }}
  return
}}
"""


def nest(body):
    return NEST.format("".join(f"          {line}\n" for line in mlir(body).splitlines()))


def store(subscript):
    return f"affine.store %k, %a[{subscript}] : memref<64xindex>"


def apply(expr, operand="%i"):
    return f"%x = affine.apply affine_map<(d0) -> ({expr})>({operand})\n"


def assert_becomes(before, after):
    assert optimized(before, PASSES) == after
    assert optimized(after, PASSES) == after
    assert check_by_running(polyir.parse(before), polyir.parse(after)).verdict == "same"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("(%i * 4 + %j) floordiv 4", "%i"),
        ("(%i * 4 + %j) mod 4", "%j"),
        ("(%i * 4 + %j + 1) ceildiv 4", "%i + 1"),
        ("%s mod 4", "2"),
        ("(%i + 8) mod 8", "%i"),
        ("(%i + 8) mod 4", "%i mod 4"),
        ("(%i floordiv 2) floordiv 2", "%i floordiv 4"),
        ("(%s mod 6) mod 3", "%s mod 3"),
        ("(%i mod 6 + 1) mod 3", "(%i + 1) mod 3"),
        ("(%s floordiv 3) * 3 + %s mod 3", "%s"),
        ("%i + %j - %j", "%i"),
    ],
)
def test_subscripts(before, after):
    assert_becomes(nest(store(before)), nest(store(after)))


@pytest.mark.parametrize(
    "body",
    [
        store("(%k + 8) mod 8"),  # the dividend would be negative
        store("(%k mod 6 + 1) mod 3"),  # and so would this one
        store("(%i mod 5 + 1) mod 3"),
        store("(%i * 4 + %j + 1) floordiv 4"),
        store("%i+%i  +  %j"),
        apply("d0 mod 3") + store("%x") + "\n" + store("%x + 1"),  # two dividers for one
        apply("d0 mod 3") + "affine.for %l = 0 to 2 {\n  " + store("%x") + "\n}",
        apply("d0 - 5", "%n") + store("%x * 4"),  # %n * 4 could overflow
        apply("d0 * 4000000000") + store("%x * 4000000000"),
        apply("d0 + 1").replace("\n", " {keep}\n") + store("%x"),
        apply("d0 + 1") + '"other.region"() ({\n  ' + store("%x") + "\n}) : () -> ()",
    ],
)
def test_declines(body):
    assert optimized(nest(body), PASSES) == nest(body)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (apply("d0 + 1") + store("%x * 2"), store("%i * 2 + 2")),
        (apply("d0 mod 3") + store("%x"), store("%i mod 3")),
        (apply("d0 + 1", "%n") + store("%x"), store("symbol(%n) + 1")),
        ("%c = arith.constant 3 : index\n" + store("%i mod symbol(%c)"), store("%i mod 3")),
        (
            "%x = affine.min affine_map<(d0) -> (d0 + 1, 8)>(%i)\n"
            "memref.store %k, %a[%x] : memref<64xindex>",
            apply("d0 + 1") + "memref.store %k, %a[%x] : memref<64xindex>",
        ),
        (
            apply("d0 mod 8") + "memref.store %k, %a[%x] : memref<64xindex>",
            "memref.store %k, %a[%i] : memref<64xindex>",
        ),
        (
            "affine.for %l = 0 to min affine_map<(d0) -> (d0 + 4, 4)>(%i) {\n  %s\n}",
            "affine.for %l = 0 to 4 {\n  %s\n}",
        ),
        (
            "affine.parallel (%l) = (max(0, %j)) to (min(%i, 9)) {\n  %s\n}",
            "affine.parallel (%l) = (%j) to (%i) {\n  %s\n}",
        ),
        (
            "affine.if affine_set<(d0, d1) : (d0 mod 4 - 1 == 0)>(%j, %i) {\n  %s\n}",
            "affine.if affine_set<(d0) : (d0 - 1 == 0)>(%j) {\n  %s\n}",
        ),
    ],
)
def test_ops(before, after):
    before, after = (nest(text.replace("  %s\n", f"  {store('%i')}\n")) for text in (before, after))
    assert_becomes(before, after)
    mlir_opt(after)


def test_a_tile_that_starts_at_its_counter():
    loop = (
        "affine.for %l = affine_map<(d0) -> (d0 * 4)>(%i) to affine_map<(d0) -> (d0 * 4 + 4)>(%i)"
    )
    before = nest(f"{loop} {{\n  {store('%l floordiv 4')}\n}}")
    assert_becomes(before, before.replace("%l floordiv 4", "%i"))


def test_a_cycle_in_a_graph_region_ends():
    text = mlir("""
        "other.graph"() ({
          %x = affine.apply affine_map<(d0) -> (d0 + 1)>(%y)
          %y = affine.apply affine_map<(d0) -> (d0 + 1)>(%x)
        }) : () -> ()
    """)
    assert optimized(text, PASSES) == text


def test_remarks_say_what_was_saved():
    found = remarks(nest(store("(%i * 4 + %j) mod 4")), PASSES)
    assert found == ["simplified: no longer uses %i; 1 divider fewer"]
