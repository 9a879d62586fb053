"""Proving two programs equal."""

from __future__ import annotations

from collections.abc import Iterable

from polyir.affine.arguments import new_solver
from polyir.api.module import Module, Program, _as_pair, _jobs, _texts
from polyir.compare.proof.prover import PROOF_SECONDS, ProofOptions, ProofReport, Prover


def prove(
    before: Program,
    after: Program,
    *,
    noalias: bool = False,
    assume: Iterable[str] | str = (),
    top: str | None = None,
    timeout: float = PROOF_SECONDS,
    reassociate: bool = False,
    jobs: int = 1,
) -> ProofReport:
    """Show that `after` is defined wherever `before` is, and gives the same bits.

    That is for all data and all sizes. The `verdict` is "proved", "different" or "unknown".
    `timeout` is for one function, and `jobs` of them are proved at once. With `reassociate`, sums
    and products of floats may be regrouped. The other options are as for `check`.
    """
    seconds, name = new_solver(timeout).timeout, top and top.removeprefix("@")
    options = ProofOptions(
        bool(noalias), _texts(assume), name, seconds, bool(reassociate), _jobs(jobs)
    )
    return prover_of(*_as_pair(before, after, name, options.noalias), options).report()


def prover_of(before: Module, after: Module, options: ProofOptions) -> Prover:
    """Return the prover for two modules as they are now."""
    roots = before._printed_root(), after._printed_root()
    return Prover(roots, [before._cited_text(), after._cited_text()], options)
