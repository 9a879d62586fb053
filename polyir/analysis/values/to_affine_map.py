"""From expressions over a model's variables back to maps and sets that MLIR can spell."""

from __future__ import annotations

from typing import Final

from polyir.affine.conditions import Constraint
from polyir.affine.expr import Atom, Expr, is_semi_affine
from polyir.affine.notation.mlir import positional
from polyir.analysis.values.affine_rules import is_valid_symbol
from polyir.analysis.values.integer_model import IntegerModel
from polyir.ir.attributes import affine_map, affine_set
from polyir.ir.core import Application, Value

_LARGEST: Final = (1 << 62) - 1  # leaves room for the offsets that are added later


def atoms_of(exprs: list[Expr]) -> dict[str, Atom]:
    atoms: dict[str, Atom] = {}
    for expr in exprs:
        expr.collect_atoms(atoms)
    return atoms


def is_spellable(exprs: list[Expr]) -> bool:
    """Whether they are affine, with numbers that fit an index."""
    atoms = list(atoms_of(exprs).values())
    for expr in exprs + [operand for atom in atoms for operand in atom.operands]:
        if abs(expr.constant) > _LARGEST or any(abs(c) > _LARGEST for c in expr.coefficients):
            return False
    return not any(is_semi_affine(atom) for atom in atoms)


def as_map(exprs: list[Expr], model: IntegerModel) -> Application:
    """The caller knows each variable to be a valid dimension where the map will stand."""
    dims, symbols, names = _operands(exprs, model)
    results = [expr.substitute(names) for expr in exprs]
    return Application(affine_map(len(dims), len(symbols), results), tuple(dims + symbols))


def as_set(constraints: list[Constraint], model: IntegerModel) -> Application:
    dims, symbols, names = _operands([constraint.expr for constraint in constraints], model)
    renamed = [constraint.substitute(names) for constraint in constraints]
    return Application(affine_set(len(dims), len(symbols), renamed), tuple(dims + symbols))


def _operands(
    exprs: list[Expr], model: IntegerModel
) -> tuple[list[Value], list[Value], dict[str, Expr]]:
    dims: list[Value] = []
    symbols: list[Value] = []
    names: dict[str, Expr] = {}
    for key, atom in atoms_of(exprs).items():
        if not atom.operands:
            value = model.values[key]
            is_symbol = is_valid_symbol(value)
            names[key] = positional("s", len(symbols)) if is_symbol else positional("d", len(dims))
            (symbols if is_symbol else dims).append(value)
    return dims, symbols, names
