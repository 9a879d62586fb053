"""slp, as IR in and IR out, and against LLVM's vectoriser."""

import random

import pytest
from vectorizing import KERNELS, PEERS, assembly, instructions

import polyir
from support.cases import traps
from support.outside import assert_same_when_compiled, need
from support.running import check_by_running, mlir, optimized, remarks


def vectorized(text, **options):
    output = optimized(text, "slp", **options)
    assert check_by_running(text, output, noalias=options.get("noalias", False)).verdict == "same"
    return output


def kernel(lanes, element="i32"):
    """Lane k is a list of ops, in which `a` is a[k] and so on; the last is stored to out[k]."""
    array, lines = f"memref<8x{element}>", []
    for k, ops in enumerate(lanes):
        lines += [
            f"%{n}{k} = affine.load %{n.upper()}[{k}] : {array}"
            for n in "abc"
            if any(f"%{n}" in op for op in ops)
        ]
        for number, op in enumerate(ops):
            spelled = op.replace("%a", f"%a{k}").replace("%b", f"%b{k}").replace("%c", f"%c{k}")
            lines.append(
                f"%t{k}_{number} = arith.{spelled.replace('%t', f'%t{k}_{number - 1}')} : {element}"
            )
        lines.append(f"affine.store %t{k}_{len(ops) - 1}, %OUT[{k}] : {array}")
    arguments = ", ".join(f"%{name}: {array}" for name in ("OUT", "A", "B", "C"))
    return (
        f"func.func @f({arguments}) {{\n"
        + "".join(f"  {line}\n" for line in lines)
        + "  return\n}\n"
    )


def body(text):
    return "\n".join(line.strip() for line in text.splitlines()[1:-2]) + "\n"


def test_commuted_lanes_line_up_and_keep_the_flags_that_all_have():
    text = kernel([["mulf %a, %b fastmath<nnan,nsz>"], ["mulf %b, %a fastmath<nsz>"]], "f64")
    assert body(vectorized(text, noalias=True)) == mlir("""
        %v = affine.vector_load %A[0] : memref<8xf64>, vector<2xf64>
        %v_0 = affine.vector_load %B[0] : memref<8xf64>, vector<2xf64>
        %v_1 = arith.mulf %v, %v_0 fastmath<nsz> : vector<2xf64>
        affine.vector_store %v_1, %OUT[0] : memref<8xf64>, vector<2xf64>
    """)
    assert vectorized(text) == text
    assert "lane 0 cannot join" in remarks(text, "slp")[0]


def test_a_square_has_two_operands_and_regrouping_drops_overflow_flags():
    lanes = [
        ["muli %a, %a overflow<nsw>", "muli %t, %b overflow<nsw>"],
        ["muli %a, %b overflow<nsw>", "muli %a, %t overflow<nsw>"],
    ]
    output = vectorized(kernel(lanes * 2), noalias=True)
    assert (output.count("arith.muli"), "shuffle" in output, "nsw" in output) == (2, False, False)


@pytest.mark.parametrize("element", ["i1", "i4", "i12", "i24", "index"])
def test_odd_elements_are_never_accessed_as_vectors(element):
    text = kernel([["addi %a, %b"]] * 4, element)
    assert optimized(text, "slp", noalias=True) == text


def test_vector_bits_limit_the_width():
    output = vectorized(kernel([["addi %a, %b"]] * 8), noalias=True, vector_bits=128)
    assert (output.count("arith.addi"), "vector<8x" in output) == (2, False)


def test_a_later_user_gets_its_lane():
    text = kernel([["addi %a, %b", "muli %t, %c"]] * 4)
    text = text.replace("  return", "  affine.store %t2_0, %A[7] : memref<8xi32>\n  return")
    output = vectorized(text, noalias=True)
    assert (output.count("vector.extract"), output.count("arith.addi")) == (1, 1)


@pytest.mark.parametrize("path", traps("slp_"), ids=lambda path: path.stem)
def test_the_cases(path, tmp_path):
    text = path.read_text()
    output = vectorized(text, noalias=True)
    assert_same_when_compiled(text, output, tmp_path)


@pytest.mark.parametrize("path", KERNELS, ids=lambda path: path.stem)
def test_the_kernels_do_what_their_comments_say(path):
    text = path.read_text()
    output, comment = vectorized(text), text.splitlines()[1]
    assert comment.startswith(("// Expect:", "// Trap:"))
    if "Expect" in comment:
        assert f"vector<{comment.split()[2]}x" in output
        assert not any(
            word in output for word in ("vector.shuffle", "from_elements", "memref.store")
        )
    assert ("vector<" in output) == ("interfering" not in path.stem)


@pytest.mark.long
def test_fewer_instructions_than_llvm():
    need(*PEERS)
    texts = [path.read_text() for path in KERNELS]
    ours = [instructions(assembly(optimized(text, "slp"))) for text in texts]
    theirs = [instructions(assembly(text, llvm_slp=True)) for text in texts]
    assert all(a <= b for a, b in zip(ours, theirs, strict=True))
    assert sum(ours) <= 0.65 * sum(theirs)


@pytest.mark.parametrize("length", [3, 12, 300])
def test_chains_of_any_length_need_no_shuffle(length):
    rng, lines, array = random.Random(0), [], f"memref<{length}x4xi32>"
    for lane in range(4):
        for k, row in enumerate(rng.sample(range(length), length)):
            lines.append(f"%x{lane}_{k} = affine.load %a[{row}, {lane}] : {array}")
            last = f"%s{lane}_{k - 1}" if k > 1 else f"%x{lane}_0"
            lines += [f"%s{lane}_{k} = arith.xori {last}, %x{lane}_{k} : i32"] * bool(k)
        lines.append(f"affine.store %s{lane}_{length - 1}, %a[0, {lane}] : {array}")
    output = vectorized("\n".join([f"func.func @f(%a: {array}) {{", *lines, "return }"]))
    assert (output.count("arith.xori"), "shuffle" in output) == (length - 1, False)


def test_the_public_graph():
    module = polyir.parse(KERNELS[2].read_text())
    stores = module.walk("memref.store")
    graph = polyir.bundle_graph(stores[::-1])
    assert (graph.complete, graph.widest_bits, graph.root.kind) == (True, 128, "arith.addf")
    assert "shuffle" not in str(graph)
    assert "shuffle" in str(polyir.bundle_graph(stores, lookahead=0))
