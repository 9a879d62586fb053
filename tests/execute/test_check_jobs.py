"""`check` and `prove` spread the functions of one file, and report what one job does."""

import pytest

import polyir
from polyir.compare.check.runs import PairedRuns
from support.running import cli

GOOD = """func.func @NAME(%a: memref<8xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.if affine_set<(i) : (BOUND)>(%i) {
      %y = arith.addf %x, %x FLAGS : f32
      affine.store %y, %a[%i] : memref<8xf32>
      EXTRA
    }
  }
  return
}
"""
HELPER = """func.func private @helper(%x: f32) -> f32 {
  %y = arith.mulf %x, %x : f32
  %z = arith.addf OPERANDS : f32
  return %z : f32
}
memref.global "private" @state : memref<f32> = dense<0.0>
"""
CALL = "%z = func.call @helper(%x) : (f32) -> f32"
STATE = "%s = memref.get_global @state : memref<f32>\naffine.store %y, %s[] : memref<f32>"
# Each is what the third function has in A and in B, and the verdict.
CASES = {
    "same": ({}, {}, "same"),
    "different": ({}, {"BOUND": "6 - i >= 0"}, "different"),
    "a place in a message": ({}, {"BOUND": "8 - i >= 0"}, "different"),
    "not run": ({"EXTRA": '"odd.op"() : () -> ()'},) * 2 + ("unknown",),
    "fastmath in B": ({}, {"FLAGS": "fastmath<fast>"}, "unknown"),
    "a callee": ({"EXTRA": CALL},) * 2 + ("same",),
    "state": ({"EXTRA": STATE},) * 2 + ("same",),
}


def program(bound, operands, third):
    texts = [HELPER.replace("OPERANDS", operands)]
    for number in range(5):
        text, parts = GOOD, {"NAME": f"f{number}", "BOUND": bound, "FLAGS": "", "EXTRA": ""}
        for hole, part in (parts | third if number == 2 else parts).items():
            text = text.replace(hole, part)
        texts.append(text)
    return "".join(texts)


def pair(name):
    ours, theirs, _ = CASES[name]
    return program("7 - i >= 0", "%x, %y", ours), program("14 - i * 2 >= 0", "%y, %x", theirs)


@pytest.mark.parametrize("name", CASES)
def test_two_jobs_report_what_one_does(name, monkeypatch):
    accepted, accept = [], PairedRuns.accept
    monkeypatch.setattr(PairedRuns, "accept", lambda *given: accepted.append(1) or accept(*given))
    alone = polyir.check(*pair(name), prove=False, trials=40)
    assert (alone.verdict, accepted) == (CASES[name][2], [])
    assert polyir.check(*pair(name), prove=False, trials=40, jobs=2) == alone
    assert len(accepted) >= 3


def test_a_module_that_was_changed_in_memory_is_spread_too():
    text = pair("same")[0].replace("7 - i >= 0", "7 - i >= 0, i >= 0")
    module = polyir.parse(text)
    polyir.optimize(module)
    reports = [polyir.check(text, module, prove=False, trials=20, jobs=jobs) for jobs in (1, 2)]
    assert reports[0] == reports[1]
    assert reports[0].verdict == "same"


@pytest.mark.parametrize("name", ["same", "different"])
def test_proofs_are_spread_with_the_same_report(name):
    assert polyir.prove(*pair(name), jobs=2) == polyir.prove(*pair(name))


def test_the_commands_take_jobs(tmp_path):
    paths = [tmp_path / "a.mlir", tmp_path / "b.mlir"]
    for path, text in zip(paths, pair("different"), strict=True):
        path.write_text(text)
    alone, spread = [cli("check", *paths, "--jobs", jobs) for jobs in (1, 2)]
    assert (spread.returncode, spread.stdout) == (1, alone.stdout)
    paths[0].write_text(pair("same")[0].replace("7 - i >= 0", "7 - i >= 0, i >= 0"))
    assert "checked" in cli("opt", paths[0], "--check", "--jobs", 2).stderr


def test_no_jobs_is_an_error():
    with pytest.raises(ValueError, match="at least 1"):
        polyir.check(*pair("same"), jobs=0)
