"""Bounds under views and overflow flags, last values, and values that vary."""

import pytest

import polyir
from polyir import hls

STRIDED = "strided<[1], offset: ?>"


def function(body, arguments="%a: memref<16xi32>", **options):
    text = f"func.func @f({arguments}, %v: i32, %n: index) {{\n{body}\nreturn\n}}"
    return polyir.analyze(text, **options)[0]


def store_through(views, type_, trips, subscript="%i", source="memref<16xi32>"):
    body = f"{views}\naffine.for %i = 0 to {trips} {{ affine.store %v, %s[{subscript}] : {type_} }}"
    return function(body, f"%a: {source}").accesses[-1]


def subview(name, source, offset, size, source_type="memref<16xi32>"):
    result = f"memref<{'?' if size == '%n' else size}xi32, {STRIDED}>"
    return f"{name} = memref.subview {source}[{offset}] [{size}] [1] : {source_type} to {result}\n"


def reinterpreted(source, offset, source_type="memref<16xi32>"):
    return (
        f"%s = memref.reinterpret_cast {source} to offset: [{offset}], sizes: [8], strides: [1]"
        f" : {source_type} to memref<8xi32, {STRIDED}>"
    )


EIGHT, SOME = f"memref<8xi32, {STRIDED}>", f"memref<?xi32, {STRIDED}>"
RECAST = "%u = memref.cast %a : memref<16xi32> to {0}\n%s = memref.cast %u : {0} to memref<20xi32>"
WIDENED = RECAST.format("memref<?xi32>").replace("%s", "%w") + "\n"
SQUARE = "memref<5x4xi32>"
EXPANDED = (
    f"{WIDENED}%e = memref.expand_shape %w [[0, 1]] output_shape [5, 4]"
    f" : memref<20xi32> into {SQUARE}\n"
)
TURNED = "memref<4x5xi32, strided<[1, 4]>>"
CHAINS = {
    "subview": (subview("%s", "%a", 11, 8), EIGHT, 5),
    "two subviews": (subview("%t", "%a", 9, 8) + subview("%s", "%t", 2, 8, EIGHT), EIGHT, 5),
    "cast": (RECAST.format("memref<?xi32>"), "memref<20xi32>", 16),
    "unranked": (RECAST.format("memref<*xi32>"), "memref<20xi32>", 16),
    "reinterpret": (reinterpreted("%a", 12), EIGHT, 4),
    "from the base": (subview("%t", "%a", 8, 8) + reinterpreted("%t", 9, EIGHT), EIGHT, 7),
    "collapse": (
        f"{EXPANDED}%s = memref.collapse_shape %e [[0, 1]] : {SQUARE} into memref<20xi32>",
        "memref<20xi32>",
        16,
    ),
    "reshape": (
        "%h = memref.alloca() : memref<1xindex>\n"
        "%s = memref.reshape %a(%h) : (memref<16xi32>, memref<1xindex>) -> memref<20xi32>",
        "memref<20xi32>",
        16,
    ),
    "bytes": (
        "%b = memref.alloc() : memref<26xi8>\n%c = arith.constant 4 : index\n"
        "%s = memref.view %b[%c][] : memref<26xi8> to memref<8xi32>",
        "memref<8xi32>",
        5,
    ),
}


@pytest.mark.parametrize("chain", CHAINS)
def test_bounds_are_those_of_the_array_under_the_views(chain):
    views, type_, safe = CHAINS[chain]
    assert store_through(views, type_, safe).in_bounds is True
    access = store_through(views, type_, safe + 1)
    assert (access.in_bounds, access.witness) == (False, {"i": safe})


def test_a_transpose_is_followed():
    views = f"{EXPANDED}%s = memref.transpose %e (i, j) -> (j, i) : {SQUARE} to {TURNED}"
    assert store_through(views, TURNED, 4, "1, %i").in_bounds is True
    assert store_through(views, TURNED, 5, "1, %i").reason == "it touches %u[17] at i=4"


def test_dynamic_views_give_preconditions():
    assert str(store_through(subview("%s", "%a", "%n", 8), EIGHT, 8).precondition) in (
        "0 <= n <= 8",
        "n >= 0 and n <= 8",
    )
    sized = subview("%s", "%a", 4, "%n") + "%c = arith.constant 0 : index\n"
    sized += f"%d = memref.dim %s, %c : {SOME}"
    assert str(store_through(sized, SOME, "%d").precondition) == "n <= 12"
    cast = "%s = memref.cast %a : memref<?xi32> to memref<8xi32>"
    access = store_through(cast, "memref<8xi32>", 8, source="memref<?xi32>")
    assert access.in_bounds is None
    assert "a_size0" in str(access.precondition)


def test_a_collapse_of_dynamic_axes_covers_its_source():
    views = (
        "%s = memref.collapse_shape %a [[0, 1]] : memref<?x?xi32> into memref<?xi32>\n"
        "%c = arith.constant 0 : index\n%d = memref.dim %s, %c : memref<?xi32>"
    )
    assert store_through(views, "memref<?xi32>", "%d", source="memref<?x?xi32>").in_bounds is True


@pytest.mark.parametrize(
    "views",
    [
        '%t = "my.base"(%a) : (memref<16xi32>) -> memref<i32>\n'
        + reinterpreted("%t", 0, "memref<i32>"),
        f'%s = "my.view"(%a) : (memref<16xi32>) -> {EIGHT}',
        subview("%t", "%a", 12, 8)
        + f"%c = arith.constant true\n%s = arith.select %c, %t, %t : {EIGHT}",
    ],
)
def test_a_view_that_cannot_be_followed_is_unknown(views):
    assert store_through(views, EIGHT, 8).in_bounds is None


@pytest.mark.parametrize(("offset", "verdict"), [(8, True), (9, None)])
def test_a_view_that_a_caller_passes_is_checked(offset, verdict):
    text = f"""
    func.func private @last(%s: {EIGHT}, %v: i32) {{
      affine.store %v, %s[7] : {EIGHT}
      return
    }}
    func.func @f(%a: memref<16xi32>, %v: i32) {{
      {subview("%s", "%a", offset, 8)}
      call @last(%s, %v) : ({EIGHT}, i32) -> ()
      return
    }}"""
    assert polyir.analyze(text)[0].accesses[0].in_bounds is verdict


@pytest.mark.parametrize(("offset", "verdict"), [(8, True), (9, None)])
def test_a_view_that_a_callee_returns_is_checked(offset, verdict):
    text = f"""
    func.func @f(%a: memref<16xi32>, %v: i32) {{
      %s = call @part(%a) : (memref<16xi32>) -> {EIGHT}
      affine.store %v, %s[7] : {EIGHT}
      return
    }}
    func.func private @part(%a: memref<16xi32>) -> {EIGHT} {{
      {subview("%s", "%a", offset, 8)}
      return %s : {EIGHT}
    }}"""
    assert polyir.analyze(text)[0].accesses[0].in_bounds is verdict


@pytest.mark.parametrize(("flag", "cast", "safe"), [("nsw", "", 28), ("nuw", "ui", 156)])
@pytest.mark.parametrize("is_guard", [False, True])
def test_overflow_flags_are_not_taken_on_trust(flag, cast, safe, is_guard):
    use = "memref.store %v, %a[%j] : memref<400xi32>"
    if is_guard:
        use = "%g = arith.cmpi sgt, %j, %i : index\n"
        use += "scf.if %g { affine.store %v, %a[0] : memref<400xi32> }"
    body = f"""%k = arith.constant 100 : i8
    affine.for %i = 0 to TRIPS {{
      %x = arith.index_cast %i : index to i8
      %y = arith.addi %x, %k overflow<{flag}> : i8
      %j = arith.index_cast{cast} %y : i8 to index
      {use}
    }}"""
    accesses = [
        function(body.replace("TRIPS", str(trips)), "%a: memref<400xi32>").accesses[0]
        for trips in (safe, safe + 1)
    ]
    assert [each.in_bounds for each in accesses] == [True, None]
    assert "may overflow" in accesses[1].reason


@pytest.mark.parametrize("name", ["divsi", "divui", "shrsi", "shrui"])
@pytest.mark.parametrize(("step", "in_bounds"), [(4, True), (1, None)])
def test_exact_is_not_taken_on_trust(name, step, in_bounds):
    body = f"""%k = arith.constant 2 : index
    affine.for %i = 0 to 16 step {step} {{
      %j = arith.{name} %i, %k exact : index
      memref.store %v, %a[%j] : memref<16xi32>
    }}"""
    assert function(body, "%a: memref<16xi32>").accesses[0].in_bounds is in_bounds


@pytest.mark.parametrize(("size", "in_bounds"), [(4, True), (8, None)])
def test_a_copy_into_a_view_is_checked(size, in_bounds):
    type_ = f"memref<{size}xi32>"
    body = f"""%s = memref.reinterpret_cast %a to offset: [0], sizes: [{size}], strides: [1]
      : memref<4xi32> to {type_}
    memref.copy %b, %s : {type_} to {type_}"""
    (access,) = function(body, f"%a: memref<4xi32>, %b: {type_}").accesses
    assert (access.array, access.in_bounds, access.relation) == ("%s", in_bounds, None)


def test_a_load_of_several_rows_is_listed():
    body = """%k = arith.constant 3 : index
    %w = vector.load %a[%k, %k] : memref<4x8xi32>, vector<2x4xi32>"""
    assert [each.in_bounds for each in function(body, "%a: memref<4x8xi32>").accesses] == [None]


def test_a_last_value_keeps_the_order():
    found = function("""
    %r = affine.for %i = 0 to 4 iter_args(%outer = %v) -> i32 {
      %q = affine.for %j = 0 to 4 iter_args(%inner = %v) -> i32 {
        %x = affine.load %a[%i + %j] : memref<16xi32>
        affine.yield %x : i32
      }
      affine.yield %q : i32
    }""")
    assert [(loop.parallel, loop.reduction) for loop in found.loops] == [(False, False)] * 2
    assert found.can_interchange("i", "j").legal is found.can_tile("i", "j").legal is False
    assert found.can_unroll_and_jam("i", 2).legal is False


@pytest.mark.parametrize(
    ("yielded", "parallel"), [("%x, %y", True), ("%v, %v", True), ("%y, %x", False)]
)
def test_values_that_are_passed_on(yielded, parallel):
    header = "%r:2 = affine.for %i = 0 to 4 iter_args(%x = %v, %y = %v) -> (i32, i32)"
    (loop,) = function(f"{header} {{ affine.yield {yielded} : i32, i32 }}").loops
    assert (loop.parallel, loop.reduction) == (parallel, False)


def test_an_assignment_is_no_reduction():
    (loop,) = function("""%r = affine.parallel (%i) = (0) to (8) reduce ("assign") -> index {
      affine.yield %i : index
    }""").loops
    assert (loop.parallel, loop.reduction) == (False, False)


def test_a_size_varies_with_its_axis():
    text = """func.func @f(%a: memref<16xi32>, %m: memref<?x?xf32>, %v: i32) {
      affine.for %i = 0 to 2 {
        %d = memref.dim %m, %i : memref<?x?xf32>
        %r = arith.addi %d, %i overflow<nsw> : index
        memref.store %v, %a[%r] : memref<16xi32>
      } {pipeline_ii = 1 : i32}
      return
    }"""
    assert polyir.analyze(text, noalias=True)[0].loops[0].parallel is None
    assert "dependence" not in hls.emit(text, noalias=True)


def test_a_value_on_a_cycle_of_branches_is_no_parameter():
    found = function("""cf.br ^again(%n : index)
    ^again(%k: index):
      %x = memref.load %a[%k] : memref<16xi32>
      %one = arith.constant 1 : index
      %next = arith.addi %k, %one overflow<nsw> : index
      memref.store %x, %a[%next] : memref<16xi32>
      %more = arith.cmpi ne, %x, %v : i32
      cf.cond_br %more, ^again(%next : index), ^done
    ^done:""")
    assert found.doubts


def test_arithmetic_that_wraps_often_gives_no_false_witness():
    found = function(
        """%k = arith.constant 1025 : i16
    affine.for %i = 128 to 132 {
      %x = arith.index_cast %i : index to i16
      %y = arith.muli %x, %k : i16
      %j = arith.index_cast %y : i16 to index
      memref.store %v, %a[%j] : memref<4000xi32>
    }
    affine.for %l = 0 to 200 step 64 {
      %x = arith.index_cast %l : index to i16
      %y = arith.muli %x, %k : i16
      %j = arith.index_cast %y : i16 to index
      memref.store %v, %a[%j] : memref<4000xi32>
    }""",
        "%a: memref<4000xi32>",
    )
    assert [loop.parallel for loop in found.loops] == [True, None]
    assert [access.in_bounds for access in found.accesses] == [True, None]
