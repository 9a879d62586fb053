"""Draws a function that is one small loop nest, in which the order of its stores shows."""

from __future__ import annotations

from polyir.testing.choices import Choices
from polyir.testing.oracles.views import DrawnMemref, ViewDrawer

SIZE = 160
ARRAYS = (DrawnMemref("%a", (SIZE,)), DrawnMemref("%b", (SIZE,)))

_ROW = "memref<2xi32>"
_ROWS = f"memref<4x{_ROW}>"
_HUGE = f"0 to {(1 << 62) + 1} step {1 << 61}"
_OUTER = (
    "0 to 6",
    "0 to 2",
    "1 to 9 step 2",
    "-2 to 3",
    "0 to min affine_map<()[n] -> (n, 7)>()[%n]",
    "affine_map<(n) -> (n)>(%n) to affine_map<(n) -> (n + 3)>(%n)",
)
_INNER = (
    *_OUTER,
    "0 to 0",
    "0 to %n",
    "0 to affine_map<(x) -> (x)>({0})",
    "affine_map<(x) -> (x)>({0}) to 6 step 2",
    "affine_map<(x) -> (x)>({0}) to %n",
    "0 to affine_map<(x) -> ((x + 4) floordiv 2)>({0})",
    "max affine_map<(x) -> (x - 2, 0)>({0}) to min affine_map<(x) -> (x * 2, 5)>({0})",
)
_GUARDS = ("x - y >= 0", "(x + y) mod 2 == 0", "x - 3 >= 0", "x == 0")


def random_nest(choose: Choices, is_risky: bool) -> str:
    """Return `@f(%a, %b, %n) -> i32`, with one op to a line.

    Unless it `is_risky`, it is defined for each `%n` from -3 to 9.
    """
    return _NestDrawer(choose, is_risky).function()


class _NestDrawer:
    def __init__(self, choose: Choices, is_risky: bool) -> None:
        self._choose, self._is_risky = choose, is_risky
        self._lines: list[str] = []
        self._counters: list[str] = []
        self._row = ""
        self._depth, self._is_perfect = choose.pick((1, 2, 2, 2, 3)), choose.chance(55)
        # Each nest has only a few kinds of trouble, so that most claims about it are definite.
        self._has_views, self._has_rows = choose.chance(35), choose.chance(12)
        self._stores = choose.pick((90, 90, 90, 90, 60, 0))  # So many percent of updates store.
        odd = [self._narrow_cell, self._sized_cell, self._grouped_cell, self._scaled_cell]
        self._cells = choose.weighted([[], *[[each] * 3 for each in odd]], (4, 2, 3, 1, 1))
        self._cells.append(self._affine_cell)
        self._views = ViewDrawer(choose, self._define, self._lines.append, self._index, SIZE)
        self._memrefs = [ARRAYS[0], *ARRAYS]

    def function(self) -> str:
        """Return the whole text."""
        choose = self._choose
        arrays = ", ".join([f"{each.name}: {each.type}" for each in ARRAYS])
        self._lines += [
            f"func.func @f({arrays}, %n: index) -> i32 {{",
            "%c = arith.constant 3 : i32",
            "%one = arith.constant 1 : index",
            "%two = arith.constant 2 : index",
            "%sized = memref.alloc(%two, %one) : memref<?x?xi32>",
            "%g:2 = scf.execute_region -> (index, index) { scf.yield %one, %two : index, index }",
        ]
        if self._has_rows:
            self._lines.append(f"%rows = memref.alloca() : {_ROWS}")
            for place in range(4):
                self._new_row(str(place))
            self._row = ""
        if self._has_views and choose.chance(50):
            self._memrefs += [self._viewed(ARRAYS[0])] * 3
        result = self._loop(0, "%c")
        for place in range(4 if self._has_rows else 0):
            row = self._define(f"affine.load %rows[{place}] : {_ROWS}")
            result = self._mixed(self._define(f"affine.load {row}[0] : {_ROW}"), result)
        return "\n".join([*self._lines, f"return {result} : i32", "}", ""])

    def _define(self, text: str) -> str:
        name = f"%v{len(self._lines)}"
        self._lines.append(f"{name} = {text}")
        return name

    def _mixed(self, loaded: str, value: str) -> str:
        product = self._define(f"arith.muli {value}, %c : i32")
        return self._define(f"arith.addi {loaded}, {product} : i32")

    def _loop(self, level: int, value: str) -> str:
        choose, name, counters = self._choose, "ijk"[level], self._counters
        bounds = (
            choose.pick(_INNER).format(choose.pick(counters)) if counters else choose.pick(_OUTER)
        )
        bounds = _HUGE if choose.chance(3) else bounds
        percent = 90 if not self._stores else 10 if self._is_perfect else 45
        width = choose.pick((1, 1, 2)) if choose.chance(percent) else 0
        carried = [f"%s{name}{number}" for number in range(width)]
        types, head = ", ".join(["i32"] * width), f"affine.for %{name} = {bounds}"
        if carried:
            inits = ", ".join(map("{} = {}".format, carried, (value, "%c")))
            head = f"%r{name}:{width} = {head} iter_args({inits}) -> ({types})"
        self._lines.append(head + " {")
        self._counters, row = counters if bounds == _HUGE else [*counters, f"%{name}"], self._row
        inner = self._body(level, carried[0] if carried and choose.chance(55) else value)
        if carried:  # Each is overwritten, passed on, or swapped.
            yielded = [choose.pick((inner, inner, inner, *carried, "%c")) for _ in carried]
            self._lines.append(f"affine.yield {', '.join(yielded)} : {types}")
        self._lines.append("}")
        self._counters, self._row = counters, row
        return f"%r{name}#{choose.below(width)}" if carried else value

    def _body(self, level: int, value: str) -> str:
        choose = self._choose
        if self._has_rows and level == 0:
            self._new_row(f"({self._sum()}) mod 4")
        if level + 1 == self._depth:
            return self._update(value)
        if not self._is_perfect and choose.chance(60):
            value = self._update(value)
        value = self._loop(level + 1, value)
        return self._update(value) if not self._is_perfect and choose.chance(60) else value

    def _new_row(self, place: str) -> None:
        """Write an allocation that outlives its iteration, in a table of memrefs."""
        self._row = self._define(f"memref.{self._choose.pick(('alloc', 'alloca'))}() : {_ROW}")
        self._lines.append(f"affine.store %c, {self._row}[0] : {_ROW}")
        self._lines.append(f"affine.store {self._row}, %rows[{place}] : {_ROWS}")

    def _update(self, value: str) -> str:
        choose, memrefs = self._choose, self._memrefs
        if self._has_views and choose.chance(50):
            memrefs = memrefs + [self._viewed(choose.pick(memrefs))] * 4
        if self._is_risky and self._has_views and choose.chance(15):
            self._store_as_bytes(value)
        dialect, cell = self._cell(choose.pick(memrefs))
        new = self._mixed(self._define(f"{dialect}.load {cell}"), value)
        if self._row:
            self._lines.append(f"affine.store {new}, {self._row}[0] : {_ROW}")
        if choose.chance(self._stores):
            is_guarded = bool(self._counters) and choose.chance(20)
            if is_guarded:
                operands = f"{choose.pick(self._counters)}, {self._counters[-1]}"
                guard = f"affine_set<(x, y) : ({choose.pick(_GUARDS)})>({operands})"
                self._lines.append(f"affine.if {guard} {{")
            if choose.chance(35):
                dialect, cell = self._cell(choose.pick(memrefs))
            self._lines.append(f"{dialect}.store {new}, {cell}")
            if is_guarded:
                self._lines.append("}")
        return new

    def _excess(self) -> int:
        return self._choose.between(1, 2) if self._is_risky and self._choose.chance(15) else 0

    def _viewed(self, memref: DrawnMemref) -> DrawnMemref:
        for _ in range(self._choose.between(1, 3)):
            memref = self._views.view(memref, self._excess())
            if self._is_risky:  # If the view is too large, then this access is out of bounds.
                last = [size - 1 for size in memref.shape]
                self._define(f"affine.load {memref.name}{last} : {memref.type}")
        return memref

    def _store_as_bytes(self, value: str) -> None:
        raw = self._define("memref.alloca() : memref<12xi8>")
        shift = self._index(4 + self._excess())
        view = self._define(f"memref.view {raw}[{shift}][] : memref<12xi8> to {_ROW}")
        self._lines.append(f"affine.store {value}, {view}[1] : {_ROW}")

    def _sum(self) -> str:
        terms = [f"{each} * {self._choose.pick((0, 1, 1, -1, 2))}" for each in self._counters]
        return " + ".join([*terms, str(self._choose.signed(2))])

    def _applied(self, expression: str) -> str:
        """Return the value of an expression in the induction variables."""
        operands = ", ".join(self._counters)
        text = f"({operands}) -> ({expression})".replace("%", "")
        return self._define(f"affine.apply affine_map<{text}>({operands})")

    def _index(self, most: int) -> str:
        """Return a value from 0 to `most`, which is often near that end."""
        return self._applied(
            f"{most} - ({self._sum()}) mod {min(most + 1, self._choose.pick((1, 4, 9)))}"
        )

    def _cell(self, memref: DrawnMemref) -> tuple[str, str]:
        """Return the dialect that can access some element of `memref`, and the element's text."""
        dialect, last = self._choose.pick(self._cells)(memref.shape[-1])
        leading = [self._index(size - 1) for size in memref.shape[:-1]]
        return dialect, f"{memref.name}[{', '.join([*leading, last])}] : {memref.type}"

    def _affine_cell(self, size: int) -> tuple[str, str]:
        total = self._sum()
        if self._choose.chance(20):
            total = (
                f"({total}) {self._choose.pick(('mod', 'floordiv'))} {self._choose.between(2, 3)}"
            )
        if self._excess():
            return "affine", f"{total} + {self._choose.pick((3, size - 6))}"
        return "affine", f"{total} + {size // 2}" if size >= SIZE else f"({total}) mod {size}"

    def _scaled_cell(self, size: int) -> tuple[str, str]:
        counter = self._choose.pick([*self._counters, "2"])
        return "affine", f"({self._sum()} + {counter} * symbol(%n)) mod {size}"

    def _grouped_cell(self, size: int) -> tuple[str, str]:
        gap = self._define("affine.apply affine_map<()[p, q] -> (p * 3 - q)>()[%g#0, %g#1]")
        return "affine", f"({self._sum()} + {gap}) mod {size}"

    def _sized_cell(self, size: int) -> tuple[str, str]:
        axis = self._applied(f"{self._choose.pick(self._counters or ['1'])} mod 2")
        length = self._define(f"memref.dim %sized, {axis} : memref<?x?xi32>")
        start = self._applied(f"{self._sum()} + {SIZE // 2}")
        index = self._define(f"arith.addi {length}, {start} overflow<nsw> : index")
        return "memref", index if size >= SIZE else self._wrapped(index, size)

    def _narrow_cell(self, size: int) -> tuple[str, str]:
        choose, type_ = self._choose, self._choose.pick(("i8", "i8", "i16"))
        half = 1 << int(type_[1:]) - 1
        narrow = self._define(f"arith.index_cast {self._applied(self._sum())} : index to {type_}")
        number = choose.pick((3, 60, half - 5, half // 2, -4))
        other = self._define(f"arith.constant {number} : {type_}")
        flags = choose.pick(("", " overflow<nsw>", " overflow<nuw>")) if self._is_risky else ""
        name = choose.pick(("addi", "addi", "subi", "muli"))
        narrow = self._define(f"arith.{name} {narrow}, {other}{flags} : {type_}")
        cast = choose.pick(("index_cast", "index_castui"))
        index = self._define(f"arith.{cast} {narrow} : {type_} to index")
        return "memref", index if self._is_risky and choose.chance(40) else self._wrapped(
            index, size
        )

    def _wrapped(self, index: str, size: int) -> str:
        divisor = self._define(f"arith.constant {size} : index")
        return self._define(f"arith.remui {index}, {divisor} : index")
