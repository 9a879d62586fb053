"""Random unions with a symbol, each with its points found by evaluating Python."""

import itertools

TUPLES = (("A", 1), ("B", 2), ("", 1), ("A", 2), ("C", 0))
RANGE = range(-1, 3)
N = 2  # The points are those at this value of the symbol.


def _constraint(rng, names):
    terms = [f"{rng.choice((1, 1, 1, -1, -1, 2, -3))}*{name}" for name in rng.sample(names, 2)]
    total = " + ".join([*terms[: rng.randint(1, 2)], str(rng.randint(-2, 2))])
    if rng.random() < 0.12:
        return f"({total}) % {rng.choice((2, 3))} == {rng.randint(0, 1)}"
    return f"{total} {rng.choice(('>=', '>=', '>=', '<', '==', '==', '!='))} 0"


def _piece(rng, sides):
    names = rng.sample("ijkl", sum(size for _, size in sides))
    parts = [f"{RANGE[0]} <= {name} <= {RANGE[-1]}" for name in names]
    parts += [_constraint(rng, [*names, "n", "n"]) for _ in range(rng.randint(0, 2))]
    condition, start, header = " and ".join(parts) or "0 == 0", 0, []
    for label, size in sides:
        header.append(f"{label}[{', '.join(names[start : start + size])}]")
        start += size
    test, points = eval(f"lambda n, {', '.join(names)}: {condition}"), set()
    for values in itertools.product(RANGE, repeat=len(names)):
        if test(N, *values):
            first = (sides[0][0], values[: sides[0][1]])
            points.add(first if len(sides) == 1 else (first, (sides[1][0], values[sides[0][1] :])))
    return f"{' -> '.join(header)} : {condition.replace('==', '=')}", points


def random_union(rng, arity, spaces=None):
    """Returns the text and the points: `(name, coordinates)`, or pairs of those if `arity` is 2."""
    pieces = [
        _piece(rng, rng.choice(spaces) if spaces else rng.choices(TUPLES, (4, 3, 1, 1, 1), k=arity))
        for _ in range(rng.choice((1, 1, 2) if spaces else (1, 2, 3, 4)))
    ]
    text = f"[n] -> {{ {'; '.join(text for text, _ in pieces)} }}"
    return text, set().union(*[points for _, points in pieces])


def _shaped(side, values):
    if not side.parts:
        return side.name, tuple(values)
    first, second = side.parts
    return _shaped(first, values[: first.size]), _shaped(second, values[first.size :])


def points_of(found):
    """Returns the points of any result as `random_union` does. A nested tuple is a pair."""
    points = set()
    for member in getattr(found, "members", [found]):
        sides = member._space.sides()
        flat = member.to_set() if len(sides) == 2 else member
        for values in flat.fix(n=N) if flat.symbols else flat:
            first = _shaped(sides[0], values[: sides[0].size])
            is_pair = len(sides) == 2
            points.add((first, _shaped(sides[1], values[sides[0].size :])) if is_pair else first)
    return points
