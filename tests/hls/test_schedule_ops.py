"""HeteroCL's and Allo's schedule ops: what `emit` makes of them, held to the interpreter."""

import random
import re
import subprocess
import warnings
from collections import Counter

import numpy as np
import pytest

import polyir
from polyir import hls
from polyir.hls.applying import with_schedules_applied
from polyir.ir.verify import verify_tree
from support.outside import need

T = "memref<12x12xi32>"


def nest(stage, loops, *statements):
    """`loops` is like "i 0 to 4; j 0 to 3". "b[%i, 0] = a[0, %i] a[1, 1]" mixes two loads."""
    heads = [each.split(maxsplit=1) for each in loops.split(";") if each]
    lines = [f"affine.for %{name} = {bounds} {{" for name, bounds in heads]
    for statement in statements:
        if "{" in statement or statement == "}":
            lines.append(statement)
            continue
        (target, at), *sources = re.findall(r"(\w+)(\[.*?\])", statement)
        last = "%three"
        for source, place in sources:
            x, y, z = (f"%v{next(NUMBERS)}" for _ in range(3))
            lines.append(f"{x} = affine.load %{source}{place} : {T}")
            lines.append(f"{y} = arith.muli {last}, %three : i32")
            lines.append(f"{z} = arith.addi {x}, {y} : i32")
            last = z
        lines.append(f"affine.store {last}, %{target}{at} : {T}")
    for depth, (name, _) in reversed(list(enumerate(heads))):
        mark = f', op_name = "{stage}"' if stage and not depth else ""
        lines.append(f'}} {{loop_name = "{name}"{mark}}}')
    return "\n".join(lines)


NUMBERS = iter(range(10**9))


def design(body, *steps):
    """In a step, `%S` is the handle of a stage, and `%S.i` that of one of its loops."""
    handles = []
    for stage, loop in dict.fromkeys(re.findall(r"%([A-Z])(?:\.([\w.]+))?", " ".join(steps))):
        handles.append(f'%{stage} = hcl.create_op_handle "{stage}"')
        handles += [f'%{stage}.{loop} = hcl.create_loop_handle %{stage}, "{loop}"'] * bool(loop)
    head = [f"func.func @f(%a: {T}, %b: {T}, %n: index) {{", "%three = arith.constant 3 : i32"]
    lines = [*head, f"%t = memref.alloc() : {T}", body, *dict.fromkeys(handles), *steps]
    return "\n".join([*lines, "return", "}", ""])


def applied(text, noalias=True):
    """The text with its steps applied, and the warnings."""
    module = polyir.parse(text)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        root = with_schedules_applied(module._root, None, noalias)
    assert str(module) == text
    verify_tree(root)
    after = str(polyir.Module._from_root(root))
    return after, [(each.lineno, str(each.message)) for each in caught]


def results(text, n):
    arrays = np.random.default_rng(0).integers(-99, 99, (2, 12, 12), dtype=np.int32)
    polyir.run(text, "f", arrays[0], arrays[1], n)
    return arrays.tolist()


def scheduled(text):
    """The text after the steps, which must all apply, and keep the results."""
    after, warned = applied(text)
    assert warned == []
    for n in (0, 3, 7):
        assert results(after, n) == results(text, n)
    return after


def loop_names(text):
    """In the order in which the loops open."""
    loops = polyir.parse(text)._root.walk()
    return [op.attributes["loop_name"].value for op in loops if "loop_name" in op.attributes]


def traffic(text, op, array, n=7):
    """How often each element of an argument is loaded or stored, counted by the program itself."""
    pattern = rf"(?m)^(.*affine\.{op} (?:\S+, )?%{array}(\[.*?\]).*)$"

    def count(found):
        k = next(NUMBERS)
        return (
            f"{found[1]}\n%k{k} = affine.load %count{found[2]} : {T}\n"
            f"%u{k} = arith.constant 1 : i32\n"
            f"%m{k} = arith.addi %k{k}, %u{k} : i32\naffine.store %m{k}, %count{found[2]} : {T}"
        )

    text = re.sub(pattern, count, text).replace("%n: index", f"%n: index, %count: {T}")
    arrays = np.zeros((3, 12, 12), np.int32)
    polyir.run(text, "f", arrays[0], arrays[1], n, arrays[2])
    return arrays[2]


GEMM = nest("S", "i 0 to 6; j 0 to 5; k 0 to 4", "b[%i, %j] = b[%i, %j] a[%i, %k] a[%k, %j]")
FILTER = nest(
    "S",
    "y 0 to 10; x 0 to 10",
    "b[%y, %x] = " + " ".join([f"a[%y + {r}, %x + {c}]" for r in range(3) for c in range(3)]),
)
PRODUCER = nest("P", "i 0 to 8; j 0 to 8", "t[%i, %j] = a[%i, %j]")
BLUR = nest("S", "y 0 to 6; x 0 to 7", "b[%y, %x] = t[%y, %x] t[%y + 2, %x + 1]")


def on(step, array, loop, result="%buf"):
    return f"{result} = hcl.{step}(%{array} : {T}, %{loop}) -> memref<1xi32>"


@pytest.mark.parametrize(
    ("steps", "names"),
    [
        (["%o, %p = hcl.split(%S.j, 2)"], "i j.outer j.inner k"),
        (["%o:4 = hcl.tile(%S.i, %S.j, 4, 2)"], "i.outer j.outer i.inner j.inner k"),
        (["hcl.reorder(%S.k, %S.i, %S.j)"], "k i j"),
        (["hcl.reorder(%S.k, %S.i)"], "k j i"),
        (["%o = hcl.fuse(%S.j, %S.k)"], "i j_k_fused"),
        (["%o, %p = hcl.split(%S.i, 4)", "hcl.reorder(%S.k, %p)"], "i.outer k j i.inner"),
        (["hcl.split(%S.i, 4)", "hcl.fuse(%S.i.inner, %S.j)"], "i.outer i.inner_j_fused k"),
        ([on("buffer_at", "b", "S.i")], "i b_in j k b_out"),
    ],
)
def test_the_loops_after_a_step(steps, names):
    text = design(GEMM, *steps)
    assert loop_names(scheduled(text)) == names.split()
    assert loop_names(scheduled(text.replace("hcl.", "allo."))) == names.split()


def test_a_generic_step():
    step = '%o:2 = "hcl.split"(%S.j) {factor = 2 : ui32} : (!H) -> (!hcl.Loop, !hcl.Loop)'
    assert "j.inner" in scheduled(design(GEMM, step.replace("!H", "!hcl.LoopHandle")))


def test_a_triangle_is_flattened():
    body = nest(
        "S", "i 1 to 7 step 2; j 0 to affine_map<(d) -> (d)>(%i)", "b[0, 0] = b[0, 0] a[%i, %j]"
    )
    assert loop_names(scheduled(design(body, "hcl.fuse(%S.i, %S.j)"))) == ["i_j_fused"]


def test_a_producer_runs_just_far_enough_ahead():
    after = scheduled(design(PRODUCER + "\n" + BLUR, "hcl.compute_at(%P, %S, %S.x)"))
    assert loop_names(after) == ["y", "x"]
    assert re.findall(r"affine.for %\w+ = (\S+) to (\d+)", after) == [("-2", "6"), ("-1", "7")]


def test_handles_follow_a_stage_that_moves():
    steps = ["hcl.compute_at(%P, %S, %S.y)", "hcl.split(%P.j, 2)", "hcl.outline(%P)"]
    after = scheduled(design(PRODUCER + "\n" + BLUR, *steps))
    assert loop_names(after) == ["y", "j.outer", "j.inner", "x"]
    assert "call @Stage_S(" in after


def test_a_buffer_copies_exactly_the_footprint():
    body = nest("S", "i 0 to 5; j 0 to affine_map<(d) -> (d)>(%i)", "b[%i, 2 * %j] = b[%i, %j + 1]")
    text = design(body, on("buffer_at", "b", "S.i"))
    after = scheduled(text)
    assert (traffic(after, "store", "b") == traffic(text, "store", "b")).all()
    assert (traffic(after, "load", "b") <= traffic(text, "load", "b")).all()


def test_what_is_written_first_is_not_copied_in():
    inner = [
        nest("", "j 0 to 5", "t[%i, %j] = a[%i, %j]"),
        nest("", "k 0 to 5", "b[%i, %k] = t[%i, 4 - %k]"),
    ]
    after = scheduled(design(nest("S", "i 0 to 4", *inner), on("buffer_at", "t", "S.i")))
    assert loop_names(after) == ["i", "j", "k", "t_out"]


def test_a_partial_tile_stays_within_bounds():
    body = nest("S", "i 0 to 12", "b[0, %i] = b[0, %i] a[0, %i]")
    after = scheduled(design(body, "%o:2 = hcl.split(%S.i, 5)", on("buffer_at", "b", "o#0")))
    assert "memref<5xi32>" in after


def test_the_classic_filter_reads_each_pixel_once():
    window = "%w = hcl.reuse_at(%buf : memref<1xi32>, %S.x) -> memref<1xi32>"
    banks = "hcl.partition(%w : memref<1xi32>, CompletePartition, 0)"
    text = design(FILTER, on("reuse_at", "a", "S.y"), window, banks, "hcl.pipeline(%S.x, 1)")
    after = scheduled(text)
    assert (traffic(after, "load", "a") == 1).all()
    assert re.findall(r"alloca\(\) : memref<(.*)xi32>", after) == ["3x12", "3x3"]
    assert re.findall(r"for %\w+ = (\S+) to (\d+)", after)[:2] == [("-2", "10"), ("-2", "10")]
    assert hls.emit(text, noalias=True).count("type=complete") == 2


def test_a_strided_window_of_unknown_length():
    body = nest(
        "S",
        "x 0 to affine_map<()[n] -> (n floordiv 2)>()[%n]",
        "b[0, %x] = a[1, 2 * %x] a[1, 2 * %x + 4]",
    )
    text = design(body, on("reuse_at", "a", "S.x"))
    after = scheduled(text)
    for n in (0, 2, 7):
        assert (traffic(after, "load", "a", n) == (traffic(text, "load", "a", n) > 0)).all()


def test_a_local_array_is_laid_out_anew():
    steps = [
        f"%r = hcl.reform(%t : {T}) {{layout = affine_map<(i, j) -> (j, i)>}} -> {T}",
        f"%s = hcl.reshape %t : {T} to memref<9x16xi32>",
    ]
    assert "t[%j, %i]" in scheduled(design(PRODUCER + "\n" + BLUR, steps[0]))
    assert "alloc() : memref<9x16xi32>" in scheduled(design(PRODUCER + "\n" + BLUR, *steps))


CUSTOMIZATION = """\
hcl.customization @fast(%m: memref<?x?x!hcl.Type>, %s: !hcl.OpHandle) {
  %l = hcl.create_loop_handle %s, "j"
  %o, %p = hcl.split(%l, 2)
  hcl.pipeline(%p, 3)
  hcl.partition(%m : memref<?x?x!hcl.Type>, "CyclicPartition", 2, 4)
  hcl.end
}
"""
APPLY = f"hcl.apply @fast(%b, %S) : ({T}, !hcl.OpHandle) -> ()"


def test_a_customization():
    text = CUSTOMIZATION + design(GEMM, APPLY)
    assert loop_names(scheduled(text)) == ["i", "j.outer", "j.inner", "k"]
    code = hls.emit(text)
    assert "pipeline II=3" in code
    assert "variable=b type=cyclic factor=4 dim=2" in code
    assert polyir.check(text, text.replace("0 to 4", "0 to 3")).verdict == "different"


def test_a_customization_that_applies_itself():
    again = "hcl.apply @fast(%m, %s) : (memref<?x?x!hcl.Type>, !hcl.OpHandle) -> ()\nhcl.end"
    _, warned = applied(CUSTOMIZATION.replace("hcl.end", again) + design(GEMM, APPLY))
    assert warned == [(6, "this hcl.apply is ignored: @fast applies itself")]


WAVE = nest("S", "i 1 to 6; j 0 to 5", "b[%i, %j] = b[%i - 1, %j + 1]")
REVERSER = nest("S", "y 0 to 8; x 0 to 8", "b[%y, %x] = t[7 - %y, %x]")
SPOILER = nest("Q", "q 0 to 4", "a[%q, %q] = b[0, 0]")


@pytest.mark.parametrize(
    ("body", "step", "cause"),
    [
        (WAVE, "hcl.reorder(%S.j, %S.i)", "reverse the flow dependence on %b"),
        (WAVE, "hcl.tile(%S.i, %S.j, 2, 2)", "reverse the flow dependence on %b"),
        (WAVE, on("reuse_at", "b", "S.i"), "writes %b within the loop"),
        (WAVE, on("buffer_at", "a", "S.i"), "does not touch %a"),
        (GEMM, on("reuse_at", "a", "S.k"), "moves along"),
        (PRODUCER + "\n" + REVERSER, "hcl.compute_at(%P, %S, %S.y)", "flow dependence on %t"),
        (f"{PRODUCER}\n{SPOILER}\n{BLUR}", "hcl.compute_at(%P, %S, %S.y)", "anti dependence on %a"),
        (f"{PRODUCER}\n{SPOILER}\n{BLUR}", "hcl.outline(%P, %S)", "anti dependence on %a"),
        (GEMM, "hcl.fuse(%S.i, %S.k)", "directly within one another"),
        (GEMM, "hcl.split(%S.z, 2)", "no loop is called 'z'"),
        (GEMM, "hcl.split(%Z.i, 2)", "no stage is called 'Z'"),
        (GEMM, "hcl.split(%S.i, 0)", "'factor' must be an integer from 1"),
        (GEMM, "hcl.split(%S, 2)", "its operands are not"),
        (GEMM, "hcl.split(%n, 2)", "cannot tell what %n stands for"),
        (GEMM, "hcl.split(%S.i, %S.j)", "cannot read it"),
        (GEMM, "hcl.parallel(%S.i)", "no threads"),
        (GEMM, 'hcl.bind(%S.i, "BlockIdxX")', "no work items"),
        (GEMM, f"hcl.inter_kernel_to(%t : {T}, %S, 4)", "stream"),
        (GEMM, f'hcl.host_xcel_to(%a : {T}, "FPGADevice", %S.i)', "whole design"),
        (GEMM, f"hcl.replace(%a : {T}, %b : {T})", "could change"),
        (GEMM, "hcl.clone(@f, %S)", "share one function"),
        (GEMM, f"%r = hcl.reshape %a : {T} to memref<144xi32>", "is not local"),
        (GEMM, f"%r = hcl.reshape %t : {T} to memref<14xi32>", "144 elements"),
        (GEMM, APPLY, "@fast is no customization"),
    ],
)
def test_a_step_that_is_not_applied_is_warned_of_at_its_line(body, step, cause):
    text = design(body, step)
    after, ((line, message),) = applied(text)
    assert text.splitlines()[line - 1] == step
    assert cause in message
    assert after.split() == design(body).split()


@pytest.mark.parametrize("step", ["hcl.reorder(%S.k, %S.i)", on("buffer_at", "b", "S.i")])
def test_arguments_may_overlap(step):
    _, ((_, message),) = applied(design(GEMM, step), noalias=False)
    assert "may overlap; --noalias rules that out" in message


def test_a_step_that_needs_an_ignored_one_is_ignored():
    _, warned = applied(design(WAVE, "%o:4 = hcl.tile(%S.i, %S.j, 2, 2)", "hcl.unroll(%o#3)"))
    assert f"it needs the hcl.tile on line {warned[0][0]}" in warned[1][1]


def test_only_schedule_ops_may_use_a_buffer():
    text = design(GEMM, on("buffer_at", "b", "S.i"), "%x = affine.load %buf[0] : memref<1xi32>")
    with pytest.raises(polyir.ParseError, match="only schedule ops may use"):
        hls.emit(text)
    with pytest.raises(polyir.PolyirError, match="only schedule ops may use"):
        results(text, 0)


def test_passes_leave_a_scheduled_loop_whole():
    guard = "affine.if affine_set<(d) : (d - 3 >= 0)>(%i) {"
    body = nest("S", "i 0 to 8; j 0 to 4", guard, "b[%i, %j] = a[%i, %j]", "}")
    assert polyir.optimize(polyir.parse(design(body)), "split-loops").changed
    module = polyir.parse(design(body, "%o, %p = hcl.split(%S.j, 2)"))
    report = polyir.optimize(module, "all", explain=True)
    assert any("hcl.split" in each.message for each in report.remarks)
    assert loop_names(scheduled(str(module))) == ["i", "j.outer", "j.inner"]


def test_the_emitted_code_computes_what_the_unscheduled_program_does(tmp_path):
    need("g++")
    window = "%w = hcl.reuse_at(%buf : memref<1xi32>, %S.x) -> memref<1xi32>"
    steps = [
        on("reuse_at", "a", "S.y"),
        window,
        on("buffer_at", "b", "S.y", "%o"),
        "hcl.outline(%S)",
    ]
    text = design(FILTER, *steps)
    inputs = np.random.default_rng(0).integers(-99, 99, (2, 12, 12), dtype=np.int32)
    data = str(inputs.tolist()).replace("[", "{").replace("]", "}")
    main = f"""#include <cstdio>
    int main() {{ int m[2][12][12] = {data}; f(m[0], m[1], 0);
      for (auto &x : m) for (auto &row : x) for (int v : row) std::printf("%d ", v); }}"""
    (tmp_path / "k.cpp").write_text(hls.emit(text, noalias=True) + main)
    subprocess.run(["g++", "-w", "k.cpp", "-o", "k"], cwd=tmp_path, check=True)
    printed = subprocess.run([tmp_path / "k"], capture_output=True, text=True, check=True).stdout
    assert list(map(int, printed.split())) == np.ravel(results(text, 0)).tolist()


def test_the_later_of_two_requests_wins():
    text = design(GEMM, "hcl.split(%S.i, 2)", "hcl.pipeline(%S.k, 2)", "hcl.pipeline(%S.k, 3)")
    after, ((line, _),) = applied(text)
    assert text.splitlines()[line - 1] == "hcl.pipeline(%S.k, 2)"
    assert "pipeline_ii = 3" in after


def test_a_stage_with_a_result():
    body = f"""%sum = affine.for %i = 0 to 9 iter_args(%s = %three) -> i32 {{
      %x = memref.load %a[%n, %i] : {T}
      %y = arith.addi %s, %x : i32
      affine.yield %y : i32
    }} {{loop_name = "i", op_name = "S"}}
    affine.store %sum, %b[0, 0] : {T}"""
    steps = ["%o, %p = hcl.split(%S.i, 4)", on("buffer_at", "a", "o"), "hcl.outline(%S)"]
    assert loop_names(scheduled(design(body, *steps))) == ["i.outer", "a_in", "i.inner"]


def test_accesses_that_depend_on_data():
    body = f"""affine.for %i = 0 to 12 {{
      %y = arith.index_cast %i : index to i32
      %early = arith.cmpi slt, %y, %three : i32
      scf.if %early {{ {nest("", "", "b[1, %i] = a[0, %i + 2] a[0, %i + 4]")} }}
    }} {{loop_name = "i", op_name = "S"}}"""
    scheduled(design(body, on("reuse_at", "a", "S.i")))
    scheduled(design(body, on("buffer_at", "a", "S.i")))
    _, ((_, message),) = applied(design(body, on("buffer_at", "b", "S.i")))
    assert re.search(r"when the affine.store on line \d+ runs is not affine", message)


def test_an_outlined_stage_knows_which_numbers_are_unsigned():
    text = """func.func @f(%u: i8, %s: i8, %out: memref<3xf32>) attributes {itypes = "us_"} {
      %sum = arith.addi %u, %s {unsigned} : i8
      affine.for %i = 0 to 1 {"""
    for k, name in enumerate(("%u", "%s", "%sum")):
        text += f"""
        %x{k} = hcl.int_to_fixed({name}) : i8 -> !hcl.Fixed<16, 2>
        %y{k} = hcl.fixed_to_float(%x{k}) : !hcl.Fixed<16, 2> -> f32
        affine.store %y{k}, %out[{k}] : memref<3xf32>"""
    text += """
      } {op_name = "S"}
      %S = hcl.create_op_handle "S"
      hcl.outline(%S)
      return
    }"""
    (after, warned), out = applied(text), np.zeros(3, np.float32)
    polyir.run(after, "f", -1, -2, out)
    assert (warned, out.tolist()) == ([], [255, -2, 253])


def in_space(text, space):
    """The design with all its arrays in a memory space."""
    return text.replace(T, f"{T[:-1]}, {space}>")


COPY = nest("S", "i 0 to 4; j 0 to 4", "b[%i, %j] = a[%i, %j]")
OTHER_HALF = nest("P", "p 0 to 4; q 0 to 4", "b[%p + 4, %q] = a[%p + 4, %q]")


@pytest.mark.parametrize("space", ['"stream:2"', '"stream:-1"'])
@pytest.mark.parametrize(
    "step",
    [
        "hcl.reorder(%S.j, %S.i)",
        "hcl.tile(%S.i, %S.j, 2, 2)",
        "hcl.compute_at(%P, %S, %S.i)",
        on("buffer_at", "a", "S.i"),
    ],
)
def test_the_accesses_to_a_stream_keep_their_order(step, space):
    text = design(f"{OTHER_HALF}\n{COPY}", step)
    scheduled(text)
    _, ((_, message),) = applied(in_space(text, space))
    assert "is a stream" in message


@pytest.mark.parametrize("step", ["%o, %p = hcl.split(%S.i, 2)", "%o = hcl.fuse(%S.i, %S.j)"])
def test_a_step_that_keeps_the_order_applies_to_streams(step):
    scheduled(in_space(design(COPY, step), '"stream:2"'))


def test_no_buffer_stands_in_for_an_access_that_may_do_more():
    text = design(COPY, on("buffer_at", "a", "S.i"))
    _, ((_, message),) = applied(in_space(text, '"device"'))
    assert "unknown memory space" in message
    _, ((_, message),) = applied(text.replace("%a[%i, %j]", "%a[%i, %j] {volatile}"))
    assert "is no plain access" in message


def random_design(rng):
    is_stencil = rng.random() < 0.35

    def stage(name, arrays):
        loops, heads = [name.lower() + str(k) for k in range(rng.randint(1, 3))], []
        for depth, loop in enumerate(loops):
            ends = ["3", "4", "5", "min affine_map<()[n] -> (n, 4)>()[%n]"]
            ends += [f"affine_map<(d) -> (d + 1)>(%{loops[0]})"] * bool(depth)
            step = rng.choice(["", "", "", " step 2"])
            heads.append(f"{loop} {rng.choice('001')} to {rng.choice(ends)}{step}")

        def statement(seen):
            forms = ["%{0}", "%{0}", "%{0}", "%{0} + %{1}", "2 * %{0}", "5 - %{0}", "1"]
            forms = forms[:5] if is_stencil else forms
            plain = [seen[0], seen[-1]] if rng.random() < 0.6 else rng.choices(seen, k=2)
            rows = [[rng.choice(forms).format(v, rng.choice(seen)) for v in plain] for _ in "ab"]

            def at(array):
                row = rows[rng.random() < 0.2]
                return f"{array}[{', '.join([f'{each} + {rng.randint(0, 2)}' for each in row])}]"

            source = "a" if is_stencil else rng.choice(arrays)
            sources = [source, source, rng.choice(arrays)][: rng.randint(1 + is_stencil, 3)]
            text = f"{at(rng.choice('bt'))} = {' '.join(map(at, sources))}"
            test = rng.choice(["d - 2 >= 0", "d mod 2 == 0", "1 - d >= 0"])
            guard = f"affine.if affine_set<(d) : ({test})>(%{rng.choice(seen)}) {{"
            return [guard, text, "}"] if rng.random() < 0.2 else [text]

        body = [line for _ in range(rng.randint(1, 2)) for line in statement(loops)]
        if len(loops) > 1 and rng.random() < 0.25:
            inner = nest("", ";".join(heads[1:]), *body)
            return nest(name, heads[0], *statement(loops[:1]), inner), loops
        return nest(name, ";".join(heads), *body), loops

    is_filled = rng.random() < 0.6
    texts = [nest("", "u 0 to 12; v 0 to 12", "t[%u, %v] = a[%v, %u]")] * is_filled
    stages = {name: stage(name, "aabt" if is_filled else "aab") for name in "PS"}
    loops = {name: [f"{name}.{loop}" for loop in each[1]] for name, each in stages.items()}
    steps, arrays = [], [f"%{each} : {T}" for each in "aabt"]
    for k in range(rng.randint(1, 4)):
        name = rng.choice("PS")
        own, other = loops[name], "PS".replace(name, "")
        one, start = rng.choice(own), rng.randrange(max(len(own) - 1, 1))
        pair = ", ".join(["%" + each for each in own[start : start + 2]])
        kind = rng.choice(
            [
                "split",
                "tile",
                "reorder",
                "fuse",
                "compute_at",
                "compute_at",
                "buffer_at",
                "buffer_at",
            ]
            + ["reuse_at"] * 3
            + ["outline", "reshape"]
        )
        if is_stencil and k < 2:
            array = f"%o0 : {T}" if k else arrays[0]
            steps.append(f"%o{k} = hcl.reuse_at({array}, %{loops['S'][-k]}) -> {T}")
        elif kind == "split":
            steps.append(f"%o{k}, %p{k} = hcl.split(%{one}, {rng.randint(1, 3)})")
            own[own.index(one) : own.index(one) + 1] = [f"o{k}", f"p{k}"]
        elif kind in ("buffer_at", "reuse_at"):
            array = arrays[-1] if rng.random() < 0.3 else rng.choice(arrays)
            steps.append(f"%o{k} = hcl.{kind}({array}, %{one}) -> {T}")
            arrays.append(f"%o{k} : {T}")
        else:
            shuffled = ", ".join(["%" + each for each in rng.sample(own, len(own))])
            operands = {
                "tile": f"({pair}, 2, 3)",
                "reorder": f"({shuffled})",
                "fuse": f"({pair})",
                "compute_at": f"(%{other}, %{name}, %{one})",
                "outline": rng.choice([f"(%{name})", "(%P, %S)"]),
                "reshape": f" %t : {T} to memref<2x8x9xi32>",
            }
            steps.append(f"hcl.{kind}{operands[kind]}")
    tail = [nest("", "u 0 to 12; v 0 to 12", "a[%u, %v] = t[%u, %v]")] * is_filled
    return design("\n".join(texts + [each[0] for each in stages.values()] + tail), *steps), steps


def try_random_designs(seeds):
    """Returns how often each kind of step was applied."""
    counts = Counter()
    for seed in seeds:
        text, steps = random_design(random.Random(seed))
        try:
            expected = [results(text, n) for n in (0, 2, 9)]
        except polyir.PolyirError:
            continue  # It leaves its arrays' bounds.
        after, warned = applied(text)
        assert not any("its own fault" in message for _, message in warned), seed
        assert [results(after, n) for n in (0, 2, 9)] == expected, seed
        counts.update(re.search(r"hcl\.(\w+)", step)[1] for step in steps)
        counts.subtract(re.search(r"hcl\.(\w+)", message)[1] for _, message in warned)
    return counts


def test_random_steps_keep_the_results():
    assert try_random_designs(range(12)).total() > 5


@pytest.mark.long
def test_many_random_steps_keep_the_results():
    counts = try_random_designs(range(12, 250))
    assert len(+counts) == 9, counts
