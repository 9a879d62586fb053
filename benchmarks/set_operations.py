"""Each operation beside islpy in process, on sets and maps as their authors typed them."""

import csv
import statistics
import time
import warnings
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import islpy

from measure import Row, shared
from polyir import PolyirError
from polyir.affine import parse

ISL_CLASSES = {
    "set": islpy.Set,
    "map": islpy.Map,
    "union_set": islpy.UnionSet,
    "union_map": islpy.UnionMap,
}
SETS, MAPS = ("set", "union_set"), ("map", "union_map")


class Operation(NamedTuple):
    """`operands` is 1 for one text, 2 for two in the same spaces, and 0 for a text twice."""

    kinds: tuple[str, ...]
    operands: int
    ours: Callable
    isls: Callable


def _explicit(result):
    return result.compute_divs().coalesce()


def _range_product(first, second):
    return first.range_product(second)


OPERATIONS = {
    "emptiness": Operation(SETS + MAPS, 1, lambda a: a.is_empty(), lambda a: a.is_empty()),
    "a sample": Operation(SETS + MAPS, 1, lambda a: a.sample(), lambda a: a.sample()),
    "subset": Operation(SETS + MAPS, 2, lambda a, b: a.implies(b), lambda a, b: a.is_subset(b)),
    "equality": Operation(SETS + MAPS, 2, lambda a, b: a.is_equal(b), lambda a, b: a.is_equal(b)),
    "simplification": Operation(SETS + MAPS, 1, lambda a: a.simplify(), _explicit),
    "intersection, simplified": Operation(
        SETS + MAPS, 2, lambda a, b: (a & b).simplify(), lambda a, b: _explicit(a.intersect(b))
    ),
    "union, simplified": Operation(
        SETS + MAPS, 2, lambda a, b: (a | b).simplify(), lambda a, b: _explicit(a.union(b))
    ),
    "difference, simplified": Operation(
        SETS + MAPS, 2, lambda a, b: (a - b).simplify(), lambda a, b: _explicit(a.subtract(b))
    ),
    "gist": Operation(SETS + MAPS, 2, lambda a, b: a.simplify(b), lambda a, b: a.gist(b)),
    "projection, simplified": Operation(
        MAPS, 1, lambda a: a.range().simplify(), lambda a: _explicit(a.range())
    ),
    "composition with the inverse, simplified": Operation(
        MAPS,
        0,
        lambda a, b: a.then(b.inverse()).simplify(),
        lambda a, b: _explicit(a.apply_range(b.reverse())),
    ),
    "restriction to the domain, simplified": Operation(
        MAPS,
        2,
        lambda a, b: a.restrict(b.domain()).simplify(),
        lambda a, b: _explicit(a.intersect_domain(b.domain())),
    ),
    "deltas after the inverse, simplified": Operation(
        MAPS,
        0,
        lambda a, b: a.then(b.inverse()).deltas().simplify(),
        lambda a, b: _explicit(a.apply_range(b.reverse()).deltas()),
    ),
    "inverse": Operation(MAPS, 1, lambda a: a.inverse(), lambda a: a.reverse()),
    "wrapping": Operation(MAPS, 1, lambda a: a.wrap(), lambda a: a.wrap()),
    "product": Operation(SETS + MAPS, 2, lambda a, b: a.product(b), lambda a, b: a.product(b)),
    "range product": Operation(MAPS, 2, _range_product, _range_product),
    "lexicographic order": Operation(
        MAPS,
        0,
        lambda a, b: a.lex_lt(b),
        lambda a, b: a.lex_lt_map(b) if isinstance(a, islpy.Map) else a.lex_lt_union_map(b),
    ),
    "lexmin": Operation(SETS + MAPS, 1, lambda a: a.lexmin(), lambda a: a.lexmin()),
    "lexmax": Operation(SETS + MAPS, 1, lambda a: a.lexmax(), lambda a: a.lexmax()),
    "transitive closure": Operation(
        ("steps",), 1, lambda a: a.transitive_closure(), lambda a: a.transitive_closure()
    ),
}


def typed_texts(path):
    """Returns the texts of each kind that are about integers, grouped by their spaces."""
    groups = defaultdict(list)
    with open(path) as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            try:
                ours = parse(row["text"])
            except PolyirError:
                continue
            spaces = frozenset(member.space.key() for member in ours._members())
            if spaces and (row["kind"] in MAPS) == ours._is_relation:
                groups[row["kind"], spaces].append(row["text"])
    return groups


def cases(groups, operation):
    """Yields islpy's class, and the texts of the operands."""
    for (kind, _), texts in groups.items():
        if kind == "map" and "steps" in operation.kinds:
            spaces = [islpy.Map(text).get_space() for text in texts[:1]]
            if spaces[0].domain().is_equal(spaces[0].range()):
                yield from ((islpy.Map, (text,)) for text in texts)
        elif kind in operation.kinds:
            operands = {0: (texts, texts), 1: (texts,), 2: (texts, texts[1:])}[operation.operands]
            yield from ((ISL_CLASSES[kind], each) for each in zip(*operands, strict=False))


def _times(read, operate, texts):
    """Returns the least times of reading, and of the operation on what was just read."""
    reading = working = float("inf")
    for _ in range(3):
        start = time.perf_counter()
        operands = [read(text) for text in texts]
        middle = time.perf_counter()
        operate(*operands)
        reading, working = min(reading, middle - start), min(working, time.perf_counter() - middle)
    return 1e6 * reading, 1e6 * working


def measure(_folder, names=tuple(OPERATIONS)):
    warnings.simplefilter("ignore")
    groups = typed_texts(shared("sets/as_typed.tsv"))
    for name in names:
        operation, found = OPERATIONS[name], []
        for read, texts in cases(groups, operation):
            try:
                isls = _times(read, operation.isls, texts)
                found.append((*_times(parse, operation.ours, texts), *isls))
            except (islpy.Error, PolyirError):  # It is unbounded, or its flat names do not agree.
                continue
        ours, isls = (statistics.median(row[k] for row in found) for k in (1, 3))
        yield Row(f"{name}, {len(found)} cases", ours, "islpy", isls, "us")
        ours, isls = (statistics.median(row[k] + row[k + 1] for row in found) for k in (0, 2))
        yield Row(f"{name}, from text", ours, "islpy", isls, "us")
