"""The proof for one function, which runs in isl's worker. Its answer is plain data."""

from __future__ import annotations

import sys
from contextlib import suppress
from typing import Any, Final

from polyir.affine.conditions import all_of, equal
from polyir.affine.expr import constant, variable
from polyir.analysis.values.assumptions import Assumptions
from polyir.compare.proof.execution import NotExecutedError, compare_by_running
from polyir.compare.proof.goals import Matcher, Mismatch
from polyir.compare.proof.hazards import Definedness
from polyir.compare.proof.pairing import ModelPair
from polyir.compare.proof.sides import Side, Site
from polyir.ir.core import describe_op, line_of
from polyir.ir.traits import LOAD
from polyir.polyhedral.dataflow import OUT, PARAMETERS, IslSpaces
from polyir.polyhedral.errors import NotModelledError
from polyir.polyhedral.extraction import STATUS
from polyir.polyhedral.modules import members_of, module_in_worker
from polyir.polyhedral.terms import Initial, Loaded, Term
from polyir.support.errors import LimitError, UndecidedError

Answer = dict[str, Any]
_DEPTH: Final = 200_000  # The search recurses along the dataflow, in frames that need no C stack.


def prove_function(
    texts: list[tuple[str, Any]], name: str, options: dict[str, Any]
) -> Answer | None:
    """Return whether a function of two modules is `proved`; or None, to ask for their texts."""
    first, second = [module_in_worker(*each) for each in texts]
    if first is None or second is None:
        return None
    sys.setrecursionlimit(_DEPTH)
    functions = members_of(first)[name], members_of(second)[name]
    try:
        assumptions = Assumptions(options["assume"], first)
        pair = ModelPair((first, second), functions, assumptions, options["separate"])
        proof = _Proof(pair, options["reassociate"])
        answer = proof.by_running() if options["runs"] else proof.by_relations()
        has_streams = any(program.has_local_streams for program in pair.programs)
        if has_streams and not answer["proved"] and not options["runs"]:
            with suppress(NotModelledError, LimitError, UndecidedError):
                other = ModelPair(
                    (first, second), functions, assumptions, options["separate"], True
                )
                if (found := _Proof(other, options["reassociate"]).by_relations())["proved"]:
                    pair, answer = other, found
    except NotModelledError as error:
        return {"proved": False, "reason": error._cause, "is_modelled": False}
    except (LimitError, UndecidedError) as error:
        return {"proved": False, "reason": str(error), "is_modelled": False}
    assumed = [each for program in pair.programs for each in program.assumptions]
    assumed += [f"B keeps its promises of {each}" for each in pair.programs[1].promises]
    return {**answer, "assumptions": assumed, "may_overlap": pair.may_overlap, "is_modelled": True}


class _Proof:
    """The attempts on one pair of models."""

    def __init__(self, pair: ModelPair, reassociates: bool) -> None:
        self._pair, self._reassociates = pair, reassociates
        self._spaces = IslSpaces(pair.integers)
        self._sides = Side(pair.programs[0], self._spaces), Side(pair.programs[1], self._spaces)
        self._context = self._spaces.points(all_of(pair.context), ()).params()

    def by_relations(self) -> Answer:
        """Try the proof that holds for all sizes: first widening at once, and then patiently."""
        hazards = Definedness(self._sides, self._context)
        if (found := hazards.unmodelled()) is not None:
            return self._failure(f"{describe_op(found[0].op)} {found[0].cause}", found[1])
        answers: list[Answer] = []
        for is_patient in (False, True):
            matcher = Matcher(
                self._sides, self._context, hazards.is_excused, self._reassociates, is_patient
            )
            answers.append(self._attempt(matcher, hazards))
            if answers[-1]["proved"] or not matcher.has_widened:
                break
        return answers[-1]

    def _attempt(self, matcher: Matcher, hazards: Definedness) -> Answer:
        owners = [hazard.owner for hazard in self._pair.programs[1].hazards]
        matcher.watched = {owner: [] for owner in owners if owner is not None}
        for name, terms, places in self._pair.outputs:
            cells = self._spaces.domain(places[0]).intersect_params(self._context)
            if name != STATUS and self._pair.programs[0].failures:
                cells = cells.intersect_params(self._context.subtract(hazards.failing))
            first, second = map(Site, terms, places)
            if not matcher.prove(first, second, cells.identity()):
                assert matcher.mismatch is not None
                return self._unmatched(name, matcher.mismatch, hazards)
        if (found := hazards.unmatched(matcher)) is not None:
            hazard, symbols = found
            cause = hazard.cause.partition(" (")[0]
            return self._failure(f"{describe_op(hazard.op)} of B {cause}, where A may not", symbols)
        if hazards.is_vacuous():
            return {"proved": False, "reason": "A is undefined for every input"}
        return {"proved": True, "regrouped": matcher.has_regrouped_floats}

    def _unmatched(self, name: str, mismatch: Mismatch, hazards: Definedness) -> Answer:
        ours, theirs = map(_described, (mismatch.first, mismatch.second), mismatch.loads, "AB")
        reason = f"on the way to {name}, {ours} could not be matched with {theirs}"
        return self._failure(reason, mismatch.symbols.subtract(hazards.undefined))

    def _failure(self, reason: str, symbols: Any) -> Answer:
        """The values of the symbols are the least that are not negative, if there are any."""
        count, values = len(self._spaces.symbols), dict[str, int]()
        points = (
            symbols.intersect(self._context).from_params().move_dims(OUT, 0, PARAMETERS, 0, count)
        )
        positive = points
        for axis in range(count):
            positive = positive.lower_bound_val(OUT, axis, 0)
        point = (points if positive.is_empty() else positive.lexmin()).sample_point()
        meanings = self._pair.integers.symbols
        for axis, meaning in enumerate(() if point.is_void() else meanings):
            values[meaning] = int(point.get_coordinate_val(OUT, axis).to_str())
        return {"proved": False, "reason": reason, "symbols": values}

    def by_running(self) -> Answer:
        """Try the proof that holds for fixed sizes."""
        fixed: dict[str, int] = {}
        point = self._context.sample_point()
        for axis, key in enumerate(() if point.is_void() else self._spaces.symbols):
            value = int(point.get_coordinate_val(PARAMETERS, axis).to_str())
            if self._context.is_subset(
                self._spaces.points(equal(variable(key), constant(value)), ()).params()
            ):
                fixed[key] = value
        try:
            return {
                "proved": True,
                "regrouped": compare_by_running(self._pair, fixed, self._reassociates),
            }
        except NotExecutedError:
            return {"proved": False, "reason": "running them on terms does not show it"}


def _described(term: Term, load: Loaded | None, side: str) -> str:
    if isinstance(term, Initial):
        if load and load.op and load.access.array is term.array and load.op.has(LOAD):
            return f"the element of {term.array.name} that line {line_of(load.op)} of {side} reads"
        return f"an element of {term.array.name} in {side}"
    if term.op is None:
        return f"memory that {side} has not written"
    return f"the {term.op.name} on line {line_of(term.op)} of {side}"
