"""Facts from branches, assertions, `scf.while`, allocations and callers: where they hold or not."""

import pytest

import polyir
from support.running import check_by_running, optimized

NUMBERS = "".join(f"%c{k} = arith.constant {k} : index\n" for k in range(10))
ARRAY = "memref<8xindex>"
SIGNATURE = f"({ARRAY}, index) -> ()"


def guard(value="%n", predicate="slt", limit="%c4"):
    return f"""
        %test = arith.cmpi {predicate}, {value}, {limit} : index
        scf.if %test {{ affine.store {value}, %a[0] : {ARRAY} }}
    """


def function(body, name="@f"):
    small = "%small = arith.cmpi slt, %n, %c4 : index"
    return f"func.func {name}(%a: {ARRAY}, %n: index) {{\n{NUMBERS}{small}\n{body}\nreturn\n}}\n"


def call(value, callee="@g"):
    return f"func.call {callee}(%a, {value}) : {SIGNATURE}\n"


def is_decided(text, **options):
    output = optimized(text, "simplify-if", **options)
    assert check_by_running(text, output, **options).verdict == "same"
    return "scf.if %test" not in output


def while_loop(before, after, rest=""):
    return f"""
        %last = scf.while (%k = %c0) : (index) -> index {{
          %more = arith.cmpi slt, %k, %c4 : index
          {before}
          scf.condition(%more) %k : index
        }} do {{
        ^body(%j: index):
          {after}
          %next = arith.addi %j, %c1 : index
          scf.yield %next : index
        }}
        {rest}
    """


ASSERT = 'cf.assert %small, "n is small"\n'
FLOW = {
    "after an assertion": (ASSERT + guard(), True),
    "before an assertion": (guard() + ASSERT, False),
    "a loop that may be empty asserts": (f"affine.for %i = %n to 4 {{ {ASSERT} }}{guard()}", False),
    "unsigned says more": (ASSERT + guard(predicate="ult"), False),
    "the other side": (f"cf.cond_br %small, ^x, ^y\n^y:{guard()}cf.br ^x\n^x:", True),
    "where two paths meet": (f"cf.cond_br %small, ^x, ^y\n^y: cf.br ^x\n^x:{guard()}", False),
    "both sides are one block": (f"cf.cond_br %small, ^x, ^x\n^x:{guard()}", False),
    "a block's argument": (
        f"cf.cond_br %small, ^x(%n : index), ^y\n^x(%k: index):{guard('%k')}cf.br ^y\n^y:",
        True,
    ),
    "an argument that a cycle changes": (
        f"""cf.cond_br %small, ^x(%c0 : index), ^y
        ^x(%k: index):{guard("%k")}
        %next = arith.addi %k, %c1 : index
        %more = arith.cmpi slt, %next, %c8 : index
        cf.cond_br %more, ^x(%next : index), ^y
        ^y:""",
        False,
    ),
    "the body of a while loop": (while_loop("", guard("%j")), True),
    "the test of a while loop": (while_loop(guard("%k"), ""), False),
    "a negative size": (
        f"""%local = memref.alloc(%n, %c3) : memref<?x2x?xi8>
        %size = memref.dim %local, %c0 : memref<?x2x?xi8>{guard("%size", "sge", "%c0")}""",
        True,
    ),
    "the size of another axis": (
        f"""%local = memref.alloc(%c3, %n) : memref<?x2x?xi8>
        %size = memref.dim %local, %c2 : memref<?x2x?xi8>{guard("%size")}""",
        False,
    ),
}


@pytest.mark.parametrize("name", FLOW)
def test_facts_from_control_flow(name):
    body, expected = FLOW[name]
    assert is_decided(function(body)) == expected


def test_guards_are_not_merged_for_an_assertion_between_them():
    text = function(f"""
        %other = arith.cmpi ult, %n, %c4 : index
        scf.if %other {{ affine.store %c1, %a[0] : {ARRAY} }}
        %natural = arith.cmpi sge, %n, %c0 : index
        cf.assert %natural, "n is natural"
        scf.if %small {{ affine.store %c2, %a[1] : {ARRAY} }}
    """)
    assert optimized(text, "merge-if") == text


PRIVATE = function(guard(), "private @g")
IN_LOOP = f"affine.for %i = 0 to 4 {{ {call('%i')} }}\n"
CALLERS = {
    "every call": (PRIVATE + function(IN_LOOP + call("%c2")), True),
    "one call differs": (PRIVATE + function(IN_LOOP + call("%c4")), False),
    "a public callee": (function(guard(), "@g") + function(IN_LOOP), False),
    "a guarded call": (PRIVATE + function(f"scf.if %small {{ {call('%n')} }}"), True),
    "through another callee": (
        PRIVATE + function(call("%n"), "private @h") + function(call("%c3", "@h")),
        True,
    ),
    "a sum that may wrap": (
        function(guard(predicate="sge"), "private @g")
        + function(
            f"%x = arith.maxsi %n, %c4 : index\n%y = arith.addi %x, %c1 : index\n{call('%y')}"
        ),
        False,
    ),
    "recursion": (
        function(
            f"""{guard()}
            %more = arith.cmpi slt, %n, %c8 : index
            %next = arith.addi %n, %c1 : index
            scf.if %more {{ {call("%next")} }}""",
            "private @g",
        )
        + function(call("%c0")),
        False,
    ),
}


@pytest.mark.parametrize("name", CALLERS)
def test_facts_from_callers(name):
    text, expected = CALLERS[name]
    assert is_decided(text) == expected


def test_top_closes_every_other_function():
    text = function(guard(), "@g") + function(IN_LOOP)
    assert (is_decided(text, top="f"), is_decided(text, top="g")) == (True, False)


@pytest.mark.parametrize(
    "mention", [f"%pointer = func.constant @g : {SIGNATURE}", '"my.launch"() {f = @g} : () -> ()']
)
def test_a_function_that_is_mentioned_otherwise_has_unknown_callers(mention):
    text = PRIVATE + function(IN_LOOP + mention)
    assert optimized(text, "simplify-if") == text


@pytest.mark.parametrize(("end", "step", "in_bounds"), [(6, 2, True), (8, 1, False)])
def test_analysis_follows_calls(end, step, in_bounds):
    pair = f"affine.for %j = 0 to 2 {{ affine.store %j, %a[%j + symbol(%n)] : {ARRAY} }}"
    loop = f"affine.for %i = 0 to {end} step {step} {{ {call('%i')} }}"
    callee, caller = polyir.analyze(function(pair, "private @g") + function(loop))
    (store,) = callee.accesses
    assert (store.in_bounds, caller.loop("i").parallel) == (in_bounds, step == 2)
    assert in_bounds or store.witness == {"i": 7, "j": 1, "n": 7}


@pytest.mark.parametrize("caller", ["", f"affine.for %i = 0 to 0 {{ {call('%i')} }}"])
def test_a_function_that_only_calls_itself_gets_no_facts(caller):
    text = function(guard().replace("}", call("%n") + "}"), "private @g") + function(caller)
    assert "scf.if %test" in optimized(text, "simplify-if")


def test_a_check_of_the_top_function_says_what_it_leaves_out():
    text = function(guard()) + function(guard(), "@other")
    changed = function(guard()) + function(guard(limit="%c5"), "@other")
    report = check_by_running(text, changed, top="f")
    assert report.verdict == "same"
    assert "leaves out 1 changed function, which @f does not reach" in report.message
    assert check_by_running(text, changed).verdict == "different"
    calling = [
        each.replace("return", call("%n", "@other") + "return", 1) for each in (text, changed)
    ]
    assert check_by_running(*calling, top="f").verdict == "different"
