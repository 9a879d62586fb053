"""Other people's benchmarks. POLYIR_SOURCES names a folder with a checkout of each."""

import csv
import os
from pathlib import Path

import pytest

import polyir
from polyir import hls
from support.outside import mlir_opt, shared

SOURCES = Path(os.environ.get("POLYIR_SOURCES", "none"))
pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(not SOURCES.is_dir(), reason="POLYIR_SOURCES does not name the benchmarks"),
    pytest.mark.filterwarnings("ignore::polyir.support.errors.DirectiveWarning"),
]


@pytest.mark.parametrize("define", [[], ["POLYBENCH_USE_C99_PROTO"]])
def test_polybench_is_affine_and_analysed(define):
    root = SOURCES / "PolyBenchC-4.2.1"
    names = (root / "utilities/benchmark_list").read_text().split()
    assert len(names) == 30
    for name in names:
        module = polyir.load(root / name, include=root / "utilities", define=define)
        assert not [word for word in ("scf.for", "scf.while", "memref.load") if word in str(module)]
        (function,) = polyir.analyze(module, noalias=True)
        assert function.name.lstrip("@").startswith("kernel_")
        assert all(loop.parallel is not None for loop in function.loops), name
        mlir_opt(str(module))


def test_machsuite_is_imported_and_emitted():
    root = SOURCES / "MachSuite"
    kernels = [each.with_suffix(".c") for each in root.glob("*/*/*.h")]
    kernels = [each for each in kernels if each.exists() and "common" not in each.parts]
    assert len(kernels) == 19
    for path in kernels:
        module = polyir.load(path, include=root / "common")
        mlir_opt(str(module))
        assert 'extern "C"' in hls.emit(module)


def test_the_designs_with_vitis_reports_are_imported():
    with open(shared("vitis/designs.tsv")) as file:
        paths = [row[4] for row in csv.reader(file, delimiter="\t") if row[4].endswith(".cpp")]
    assert len(paths) == 76
    for path in paths:
        assert polyir.load(SOURCES / "Stream-HLS" / path).walk("affine.for")
