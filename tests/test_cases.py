"""Runs the cases in tests/cases, which support/cases.py describes.

After changing an output on purpose, run `pytest tests/test_cases.py --record`, and read the diff.
"""

import subprocess

import pytest

import polyir
from support import cases
from support.outside import need
from support.running import CASES, check_by_running


@cases.MAY_WARN
@pytest.mark.parametrize("case", cases.all_cases(), ids=lambda p: f"{p.parent.name}/{p.stem}")
def test_case(case, request):
    output, expected = cases.run_case(case), cases.expected_path(case)
    is_refused = output.startswith(cases.REFUSAL)
    assert is_refused == case.name.startswith("refused_"), output
    if not is_refused:
        assert_is_sound(case, output)
    if request.config.getoption("--record"):
        expected.write_text(output)
    assert expected.exists(), "nothing is recorded yet; run with --record"
    assert output == expected.read_text()


def assert_is_sound(case, output):
    """These checks come first, so that a wrong output cannot be recorded."""
    text, module = case.read_text(), polyir.parse(output)
    assert cases.unmet_expectations(text, output) == []
    if case.suffix == ".mlir":
        report = check_by_running(text, module, trials=20, **cases.promises_of(case))
        assert report.verdict != "different", report.message


@pytest.mark.long
@pytest.mark.parametrize("folder", sorted({case.parent.name for case in cases.all_cases()}))
def test_mlir_opt_accepts_each_output_whose_input_it_accepts(folder):
    need("mlir-opt-22")
    command = ["mlir-opt-22", "--allow-unregistered-dialect", "--split-input-file"]
    for case in [each for each in cases.all_cases() if each.parent.name == folder]:
        done = subprocess.run([*command, cases.expected_path(case)], capture_output=True, text=True)
        has_streams = "Dialect `dataflow' not found" in done.stderr  # They are Stream-HLS's.
        if done.returncode and not (folder == "stream" and has_streams):
            assert case.suffix == ".mlir", done.stderr
            assert subprocess.run([*command, case], capture_output=True).returncode, done.stderr


def test_every_expected_file_has_its_case():
    wanted = {cases.expected_path(case) for case in cases.all_cases()}
    assert set(CASES.rglob(f"*{cases.EXPECTED}")) - wanted == set()


@pytest.mark.parametrize(
    ("line", "holds"),
    [
        ("affine.if == 1", True),
        ("affine.if <= 0", False),
        ("affine.if >= 2", False),
        ("vector_ops >= 1", False),
    ],
)
def test_expectations_count_code_and_not_comments(line, holds):
    output = "affine.if #set(%i) {  // affine.if, vector<4xf32>\n}\n"
    assert (cases.unmet_expectations(f"// EXPECT: {line}", output) == []) == holds
