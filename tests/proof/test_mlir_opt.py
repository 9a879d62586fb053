"""mlir-opt's tiling is proved where it is legal, and caught where it is not."""

import pytest

import polyir
from support.outside import mlir_opt
from support.running import ROOT

SEIDEL = (ROOT / "examples/seidel.mlir").read_text()
TILE = "--affine-loop-tile=tile-size=8"


@pytest.mark.long
def test_its_tiling_of_seidel_is_different():
    report = polyir.prove(SEIDEL, mlir_opt(SEIDEL, TILE))
    assert report.verdict == "different"
    store = SEIDEL[: SEIDEL.index("affine.store")].count("\n") + 1
    assert f"A last writes it on line {store}," in report.message


def test_its_tiling_is_proved_where_no_dependence_points_backwards():
    """One sweep that reads only along the main diagonal has the distance (1, 1) alone."""
    legal = SEIDEL.replace("%t = 0 to 4", "%t = 0 to 1")
    legal = legal.replace("%i - 1, %j + 1", "%i - 1, %j - 1")
    legal = legal.replace("%i + 1, %j - 1", "%i + 1, %j + 1")
    tiled = mlir_opt(legal, TILE)
    assert tiled.count("affine.for") == 6
    assert polyir.prove(legal, tiled).verdict == "proved"
