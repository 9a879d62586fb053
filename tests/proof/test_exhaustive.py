"""No proof of a mutant contradicts an oracle that tries every input of three bits.

The oracle shares no code with polyir. Both ways to prove are asked, as running on terms otherwise
sees only what the relational proof leaves.
"""

import operator
import random
from collections import Counter
from itertools import product
from typing import NamedTuple

import pytest

from polyir.compare.proof.job import prove_function

WIDTH = 3
SIZE = 1 << WIDTH
POISON, UNDEFINED = "poison", "undefined"
ARRAY = f"memref<{SIZE}xi{WIDTH}>"
WRAPPING = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "shli": operator.lshift,
}
SIGNED = {
    "divsi": lambda a, b: int(a / b),
    "floordivsi": operator.floordiv,
    "shrsi": operator.rshift,
    "minsi": min,
}
UNSIGNED = {
    "divui": operator.floordiv,
    "remui": operator.mod,
    "shrui": operator.rshift,
    "maxui": max,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
}


class Step(NamedTuple):
    op: str
    flag: str
    left: str
    right: str


def signed(bits):
    return (bits + SIZE // 2) % SIZE - SIZE // 2


def result_of(op, flag, a, b):
    if op in ("divsi", "floordivsi", "divui", "remui"):
        overflows = op in SIGNED and b == SIZE - 1 and a in (POISON, SIZE // 2)
        if overflows or b in (POISON, 0):
            return UNDEFINED
    if POISON in (a, b) or (op.startswith("sh") and b >= WIDTH):
        return POISON
    if op in UNSIGNED:
        return UNSIGNED[op](a, b)
    function = (WRAPPING | SIGNED)[op]
    exact = function(signed(a), signed(b))
    if "nsw" in flag and exact != signed(exact):
        return POISON
    return POISON if "nuw" in flag and not 0 <= function(a, b) < SIZE else exact % SIZE


def outcome(steps, first, second):
    values = {"%v0": first, "%v1": second} | {f"%c{n}": n for n in range(SIZE)}
    for k, step in enumerate(steps, 2):
        last = values[f"%v{k}"] = result_of(*step[:2], values[step.left], values[step.right])
        if last == UNDEFINED:
            break
    return last


def refines(first, second):
    """Where an element makes A undefined for all data, any B will do."""
    inputs = product(range(SIZE), repeat=2)
    pairs = {xy: (outcome(first, *xy), outcome(second, *xy)) for xy in inputs}
    if any(all(pairs[x, y][0] == UNDEFINED for y in range(SIZE)) for x in range(SIZE)):
        return True
    return all(a in (b, UNDEFINED) or (a == POISON and b != UNDEFINED) for a, b in pairs.values())


def text_of(steps):
    """%v0 is affine, and %v1 is data."""
    lines = [f"%c{n} = arith.constant {signed(n)} : i{WIDTH}" for n in range(SIZE)]
    for k, (op, flag, left, right) in enumerate(steps, 2):
        lines.append(f"%v{k} = arith.{op} {left}, {right} {flag} : i{WIDTH}")
    return f"""func.func @f(%m: {ARRAY}) {{
      affine.for %i = 0 to {SIZE} {{
        %v0 = arith.index_cast %i : index to i{WIDTH}
        %v1 = affine.load %m[%i] : {ARRAY}
        {" ".join(lines)}
        affine.store %v{len(steps) + 1}, %m[%i] : {ARRAY}
      }}
      return
    }}"""


def random_step(rng, position):
    op = rng.choice([*WRAPPING] * 4 + [*SIGNED, *UNSIGNED])
    flag = rng.choice(["", "", "", "overflow<nsw>", "overflow<nuw>"]) if op in WRAPPING else ""
    other = rng.choice([f"%v{rng.randrange(position + 2)}", *[f"%c{rng.randrange(SIZE)}"] * 2])
    operands = [f"%v{position + 1}", other]
    return Step(op, flag, *(operands if rng.random() < 0.8 else operands[::-1]))


def random_pair(rng):
    """B has one step of A's changed, or is another program."""
    first, other = [[random_step(rng, k) for k in range(rng.randint(1, 3))] for _ in range(2)]
    position = rng.randrange(len(first))
    step, new = first[position], random_step(rng, position)
    changed = rng.choice(
        [
            step._replace(op=new.op, flag=new.flag),
            step._replace(flag=new.flag if step.op in WRAPPING else ""),
            step._replace(right=new.right),
            step._replace(left=step.right, right=step.left),
        ]
    )
    mutant = [*first[:position], changed, *first[position + 1 :]]
    return first, other if rng.random() < 0.2 else mutant


@pytest.mark.parametrize("runs", [pytest.param(False, marks=pytest.mark.long), True])
@pytest.mark.parametrize("count", [200, pytest.param(4000, marks=pytest.mark.long)])
def test_what_is_proved_holds_for_every_input(count, runs, monkeypatch):
    monkeypatch.setattr("sys.setrecursionlimit", lambda _: None)  # The job expects its own process.
    rng, tally = random.Random(count), Counter()
    options = {"assume": (), "separate": True, "reassociate": False, "runs": runs}
    for _ in range(count):
        steps = random_pair(rng)
        texts = [(text, (text, [])) for text in map(text_of, steps)]
        is_proved, is_right = prove_function(texts, "@f", options)["proved"], refines(*steps)
        assert is_right or not is_proved, steps
        tally[is_right, is_proved] += steps[0] != steps[1]
    assert min(tally[True, True], tally[False, False]) > count // 40, tally
