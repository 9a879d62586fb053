"""What a rewritten file looks like, and what is done with ops that we do not know."""

import pytest

import polyir
from polyir.ir.editing.rewriter import Rewriter
from support.outside import mlir_opt
from support.running import mlir, optimized

ALWAYS = "affine.if affine_set<(d0) : (d0 >= 0)>(%i)"
SOMETIMES = "affine.if affine_set<(d0) : (d0 - 3 >= 0)>(%i)"
STORE = "affine.store %x, %m[%i] : memref<8xf32>"


def loop(body, name="f"):
    """A function whose loop over 0 <= %i < 8 holds `body`."""
    lines = "".join(f"    {line}\n" for line in mlir(body).rstrip().splitlines())
    header = f"func.func @{name}(%m: memref<8xf32>, %x: f32) {{\n"
    return f"{header}  affine.for %i = 0 to 8 {{\n{lines}  }}\n  return\n}}\n"


def guarded(guard, body=STORE):
    return f"{guard} {{\n  {body}\n}}\n"


def test_comments_outlive_their_guard():
    before = f"""
        // above
        {ALWAYS} {{ // head
          // inside
          {STORE} // beside
          // below
        }}"""
    after = f"""
        // above
        // head
        // inside
        {STORE} // beside
        // below"""
    assert optimized(loop(before)) == loop(after)


def test_comments_of_a_branch_that_never_runs_stay():
    before = f"{ALWAYS} {{\n  {STORE}\n}} else {{\n  // never\n  {STORE}\n}}"
    assert optimized(loop(before)) == loop(f"// never\n{STORE}")


@pytest.mark.parametrize(
    "restyle",
    [
        str,
        lambda text: text.replace("  ", "\t"),
        lambda text: text.replace("  ", "    "),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        str.rstrip,
    ],
    ids=["plain", "tabs", "wide", "crlf", "bom", "no last newline"],
)
def test_moved_ops_and_new_lines_follow_the_files_style(restyle):
    alias = "#set = affine_set<(d0) : (d0 >= 0, d0 - 3 >= 0)>\n"
    new_alias = "#set1 = affine_set<(d0) : (d0 - 3 >= 0)>\n"
    before = alias + loop(f"{ALWAYS} {{\n  // why\n  affine.if #set(%i) {{\n    {STORE}\n  }}\n}}")
    after = alias + new_alias + loop("// why\n" + guarded("affine.if #set1(%i)"))
    assert optimized(restyle(before), "") == restyle(before)
    assert optimized(restyle(before)) == restyle(after)


def test_an_alias_with_the_same_set_is_reused():
    aliases = "#a = affine_set<(d0) : (d0 >= 0, d0 - 3 >= 0)>\n#b = affine_set<(i) : (i >= 3)>\n"
    before, after = (aliases + loop(guarded(f"affine.if {name}(%i)")) for name in ("#a", "#b"))
    assert optimized(before) == after


def test_each_chunk_has_its_own_aliases():
    def chunk(constraints, new_alias="", name="#s"):
        alias = f"#s = affine_set<(d0) : ({constraints})>\n"
        return alias + new_alias + loop(guarded(f"affine.if {name}(%i)"))

    first = chunk("d0 - 3 >= 0") + "// -----\n"
    second = "d0 - 3 >= 0, d0 >= 0"
    after = first + chunk(second, "#s1 = affine_set<(d0) : (d0 - 3 >= 0)>\n", "#s1")
    assert optimized(first + chunk(second)) == after


def test_old_spellings_stay_old():
    def old(aliases, name):
        return aliases + loop(guarded(f"affine.if {name}(%i)")).replace("func.func", "func")

    alias = "#set0 = (d0) : (d0 >= 0, d0 - 3 >= 0)\n"
    assert optimized(old(alias, "#set0")) == old(alias + "#set1 = (d0) : (d0 - 3 >= 0)\n", "#set1")


def test_only_a_moved_value_that_collides_is_renamed():
    before = f"""
        {ALWAYS} {{
          %v:2 = my.pair %x // not %v
          %w = my.use %v#1, "%v"
        }}
        %v = my.other"""
    after = """
        %v_0:2 = my.pair %x // not %v
        %w = my.use %v_0#1, "%v"
        %v = my.other"""
    assert optimized(loop(before)) == loop(after)


def test_a_generic_guard_stays_generic_and_gets_its_terminators():
    before = f"""
        "affine.if"(%i) <{{condition = affine_set<(d0) : (d0 >= 0, d0 - 3 >= 0)>}}> ({{
          {STORE}
          "affine.yield"() : () -> ()
        }}, {{
        }}) : (index) -> ()
        {SOMETIMES} {{
        }} else {{
          {STORE}
        }}"""
    after = f"""
        "affine.if"(%i) <{{condition = affine_set<(d0) : (d0 - 3 >= 0)>}}> ({{
          {STORE}
          "affine.yield"() : () -> ()
        }}, {{
          {STORE}
          "affine.yield"() : () -> ()
        }}) : (index) -> ()"""
    assert optimized(loop(before)) == loop(after)
    assert "else" in mlir_opt(loop(after))


def test_one_line_regions():
    assert optimized(loop(f"{ALWAYS} {{ {STORE} }}")) == loop(STORE)
    merged = optimized(loop(f"{SOMETIMES} {{ {STORE} }} // a\n{SOMETIMES} {{ {STORE} }} // b"))
    assert merged == loop(f"{SOMETIMES} {{ {STORE}\n  // b\n  {STORE}\n}} // a")


def test_locations_stay():
    def located(body):
        return loop(body).replace("%i = 0", "%i loc(#loc) = 0") + '#loc = loc("a.c":1:2)\n'

    store = f"{STORE} loc(#loc)"
    assert optimized(located(f"{ALWAYS} {{\n  {store}\n}} loc(#loc)")) == located(store)


def test_resource_blobs_stay():
    rest = mlir("""
        memref.global @g : memref<1xi8> = dense_resource<blob>
        {-#
          dialect_resources: { builtin: { blob: "0x0100000007" } }
        #-}
        """)
    assert optimized(loop(guarded(ALWAYS)) + rest) == loop(STORE) + rest


@pytest.mark.parametrize(
    ("opener", "closer"),
    [
        ("%r = my.task(%a = %x) : f32 {", "}"),
        ("my.task\n    ins(%x : f32) {flag, size = 2} {", "} {done}"),
        ("my.forall (%a, %b) in (4, 4) {", "} then {\n  yield %a\n}"),
        ('"my.task"() ({', "}) : () -> ()"),
    ],
)
def test_guards_in_unknown_ops_are_decided_by_outer_facts(opener, closer):
    before = f"{opener}\n  {ALWAYS} {{\n    my.use %i\n  }}\n{closer}"
    assert optimized(loop(before)) == loop(f"{opener}\n  my.use %i\n{closer}")


def test_an_uncertain_function_passes_through_with_a_warning():
    uncertain = loop(guarded(ALWAYS) + guarded("my.task(%x = %i)", "my.use %x"), "g")
    text = uncertain + loop(guarded(ALWAYS))
    (warning,) = polyir.parse(text).warnings
    assert (warning.line, warning.column) == (6, 13)
    assert "may use or redefine '%x'" in warning.message
    assert optimized(text) == uncertain + loop(STORE)


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("head", ["", "// About a.\n"])
def test_an_op_can_go_before_the_first_of_a_file(mark, head):
    first, second = f"{head}func.func private @a()", "func.func private @b() // About b."
    module = polyir.parse(f"{mark}{first}\n{second}\n")
    ops = module._root.entry().ops()
    Rewriter().move_before(ops[1], ops[0])
    assert str(module).strip() == f"{second}\n{first}"
