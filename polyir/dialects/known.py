"""The registry of every known op."""

from __future__ import annotations

from typing import Final

from polyir.dialects import builtin, cf, complex, fir, flow, hcl, hlfir, math, tensor
from polyir.dialects.affine import ops as affine
from polyir.dialects.arith import ops as arith
from polyir.dialects.cc import ops as cc
from polyir.dialects.func import ops as func
from polyir.dialects.hls import ops as hls
from polyir.dialects.memref import ops as memref
from polyir.dialects.scf import ops as scf
from polyir.dialects.vector import ops as vector
from polyir.ir.core import OpDefinition
from polyir.ir.registry import Registry

_DIALECTS: Final = (
    builtin, func, arith, math, memref, affine, scf, cf, tensor, vector, hls, hcl, cc, complex,
    flow, fir, hlfir,
)  # fmt: skip

DEFINITIONS: Final[list[OpDefinition]] = [
    each for dialect in _DIALECTS for each in dialect.DEFINITIONS
]
REGISTRY: Final = Registry(DEFINITIONS)
