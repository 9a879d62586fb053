"""Draws the Python source of a kernel, whose subscripts are in bounds and whose loops are short."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from polyir.dialects.directives.c_types import OVERFLOWS, ROUNDINGS
from polyir.testing.choices import Choices

SIZE = 4  # Every input array and every table has this many elements.
EXACT = "oe"  # The name of an output starts so if its floats must agree in all their digits.
HEADER = "import math\nimport numpy as np\nfrom polyir.hls import *\n"
_ON_ROWS = f"""@kernel
def h(x: int32[{SIZE}], y: int32[{SIZE}]) -> int32[{SIZE}]:
    z: int32[{SIZE}] = 0
    for i in range({SIZE}):
        y[i] ^= x[{SIZE - 1} - i] >> 1
        z[i] = x[i]
    return z
"""

_NATIVE = [f"{prefix}int{width}" for width in (32, 8, 16, 64) for prefix in ("", "u")]
_TYPES = {
    "int": [*_NATIVE, *_NATIVE, "int64", "UInt(1)", "UInt(3)", "Int(5)", "UInt(12)", "Int(40)"],
    "float": ["float32", "float64"],
    "fixed": ["Fixed(8, 4)", "UFixed(7, 3)", "Fixed(18, 15)", "Fixed(32, 16)", "Fixed(32, 16)"],
}
_TYPES["fixed"] += ["Fixed(6, 2, MODES)", "UFixed(9, 3, MODES)"]
_SMALL = ["1", "2", "3", "0", "7", "-1", "-3", "100"]
_LARGE = ["255", "300", "65536", "2654435761", "0x5851F42D4C957F2D", "0xE7037ED1A0B428DB"]
_LITERALS = {
    "int": _SMALL * 3 + _LARGE,
    "float": ["0.5", "0", "2.0", "-1.25", "0.1", "3"] * 2 + ["1e200", "1e-200"],
    "fixed": ["0.5", "0", "2", "-1.25"],
}


@dataclass
class _InReach:
    """What a statement may use. Each name maps to its family: "int", "float" or "fixed"."""

    scalars: dict[str, str] = field(default_factory=dict)
    arrays: dict[str, str] = field(default_factory=dict)
    assignable: list[str] = field(default_factory=list)
    loops: list[str] = field(default_factory=list)
    is_in_loop: bool = False


class KernelText:
    """The source of a kernel `f`, after its tables and the kernel that it may call."""

    def __init__(self, choose: Choices) -> None:
        self._choose, self._scope, self._depth = choose, _InReach(), 0
        self._lines = HEADER.splitlines()
        self._families = ["int", *choose.pick([[], [], ["float"], ["float"], ["fixed"]])]
        self._tables: dict[str, str] = {}
        self._callee: tuple[str, list[str]] | None = None
        self._outputs: list[tuple[str, str]] = []
        self._count = 0
        for family in self._families:
            self._table(family)
        if choose.chance(30):
            self._helper()
        position = len(self._lines)
        self._main()
        if any(" = h(" in line for line in self._lines):
            self._lines[position:position] = _ON_ROWS.splitlines()

    def __str__(self) -> str:
        return "\n".join(self._lines) + "\n"

    def _emit(self, line: str) -> None:
        self._lines.append("    " * self._depth + line)

    def _fresh(self, prefix: str) -> str:
        self._count += 1
        return f"{prefix}{self._count}"

    def _type(self, family: str) -> str:
        pick = self._choose.pick
        if "MODES" not in (text := pick(_TYPES[family])):
            return text
        return text.replace("MODES", f"rounding={pick(ROUNDINGS)!r}, overflow={pick(OVERFLOWS)!r}")

    def _family(self) -> str:
        return self._choose.recent(self._families)

    @contextmanager
    def _block(self, header: str) -> Iterator[_InReach]:
        """Indent meanwhile, in a scope whose new names end with it."""
        self._emit(header)
        outer = self._scope
        self._scope = _InReach(
            {**outer.scalars},
            {**outer.arrays},
            [*outer.assignable],
            [*outer.loops],
            outer.is_in_loop,
        )
        self._depth += 1
        yield self._scope
        self._depth -= 1
        self._scope = outer

    def _table(self, family: str) -> None:
        choose, name = self._choose, self._fresh("T")
        pool = choose.pick([_SMALL, _LARGE]) if family == "int" else _LITERALS["float"][:6]
        text = f"[{', '.join(choose.pick(pool) for _ in range(SIZE))}]"
        if pool is not _LARGE and choose.chance(50):
            dtypes = ["int8", "int16", "int64"] if family == "int" else _TYPES["float"]
            text = f"np.array({text}, np.{choose.pick(dtypes)})"
        self._emit(f"{name} = {text}")
        self._tables[family] = name

    def _helper(self) -> None:
        result, families = self._family(), [*self._families, "int"]
        names = {self._fresh("p"): family for family in families}
        parameters = ", ".join(f"{name}: {self._type(family)}" for name, family in names.items())
        self._emit("@kernel")
        with self._block(f"def g({parameters}) -> {self._type(result)}:") as scope:
            scope.scalars |= names
            with self._block(f"if {self._condition(1)}:"):
                self._temporary()
                self._emit(f"return {self._expression(result, 1)}")
            if self._choose.chance(40):
                with self._block(f"for {(name := self._fresh('i'))} in range({SIZE}):") as inner:
                    inner.scalars[name] = "int"
                    with self._block(f"if {self._condition(1)}:"):
                        self._emit(f"return {self._expression(result, 1)}")
            self._temporary()
            self._emit(f"return {self._expression(result, 2)}")
        self._callee = result, families

    def _main(self) -> None:
        scalars = {self._fresh("s"): family for family in ["int", *self._families]}
        arrays = {self._fresh("a"): family for family in self._families * 2}
        self._emit("@kernel")
        position = len(self._lines)
        with self._block("") as scope:
            scope.scalars |= scalars
            scope.arrays |= arrays
            for _ in range(self._choose.between(1, 2)):
                self._variable()
            self._loop()
            self._statements()
            for name in scope.assignable:
                self._output(scope.scalars[name], name)
        parameters = [f"{name}: {self._type(family)}" for name, family in scalars.items()]
        parameters += [f"{name}: {self._type(family)}[{SIZE}]" for name, family in arrays.items()]
        parameters += [f"{name}: {type_}[{SIZE}]" for name, type_ in self._outputs]
        self._lines[position] = f"def f({', '.join(parameters)}):"

    def _variable(self) -> None:
        """Add a variable that loops and branches may assign to."""
        family, name = self._family(), self._fresh("v")
        is_declared = family == "fixed" or self._choose.chance(30)
        first = (
            self._choose.pick(_LITERALS[family]) if self._choose.chance(75) else self._leaf(family)
        )
        self._emit(f"{name}{f': {self._type(family)}' if is_declared else ''} = {first}")
        self._scope.scalars[name] = family
        self._scope.assignable.append(name)

    def _statements(self) -> None:
        kinds: list[Callable[[], None]] = [self._store, self._assignment, self._temporary]
        kinds += [self._branch, self._loop, self._local_array, self._merged]
        weights = [6, 4, 2, *([2, 1, 1] if self._depth < 3 else [0, 0, 0])]
        weights.append(2 if "float" in self._families else 0)
        kinds += [self._while, self._bits, self._stream, self._rows]
        weights += [int(self._depth < 3), 1, 1, 1]
        for _ in range(self._choose.between(1, 3)):
            self._choose.weighted(kinds, weights)()

    def _output(self, family: str, value: str) -> None:
        """Store to an array of its own, so that no later store hides the value."""
        choose, name = self._choose, self._fresh("o")
        wide = {"int": "int64", "float": "float64", "fixed": "Fixed(50, 30)"}[family]
        type_ = choose.pick([wide, self._type(family), "float64" if choose.chance(30) else wide])
        self._outputs.append((name, type_))
        self._emit(f"{name}[{choose.recent(self._scope.loops or ['0'])}] = {value}")

    def _merged(self) -> None:
        """Compute with a number that may be Python's or NumPy's, and keep all its digits."""
        choose, name, output = self._choose, self._fresh("v"), self._fresh(EXACT)
        leaf, literal = self._leaf("float", True), choose.pick(["1.0", "0.5", "2", "0.0", "0.1"])
        step = f"{name} {choose.pick(['/ 3', '* 0.1', '+ 0.7'])}"
        choice = f"{leaf} if {self._condition(1)} else {literal}"
        merged = choose.pick([f"max({leaf}, {literal})", f"min({literal}, {leaf})", choice, ""])
        self._emit(f"{name} = {merged or literal}")
        if not merged:
            with self._block(f"for {self._fresh('i')} in range(2):"):
                with self._block(f"if {self._condition(1)}:"):
                    self._emit(f"{name} = {leaf}")
                self._emit(f"{name} = {step}")
        self._outputs.append((output, "float64"))
        self._emit(f"{output}[0] = {step}")

    def _store(self) -> None:
        family = self._family()
        self._output(family, self._expression(family, self._choose.between(1, 3)))

    def _assignment(self) -> None:
        name = self._choose.pick(self._scope.assignable)
        family = self._scope.scalars[name]
        sign = self._choose.pick(["", "", "+", "-", *(["*", "^"] if family == "int" else [])])
        self._emit(f"{name} {sign}= {self._expression(family, self._choose.below(2))}")

    def _temporary(self) -> None:
        """Set a name that other blocks use too, with an annotation or without."""
        family = self._family()
        annotation = f": {self._type(family)}" if self._choose.chance(40) else ""
        self._emit(f"w_{family}{annotation} = {self._expression(family, 1)}")
        self._scope.scalars[f"w_{family}"] = family

    def _branch(self) -> None:
        with self._block(f"if {self._condition(2)}:") as scope:
            self._statements()
            if scope.is_in_loop and self._choose.chance(45):
                self._emit(self._choose.pick(["continue", "continue", "break", "break", "return"]))
        if self._choose.chance(50):
            with self._block("else:"):
                self._statements()

    def _loop(self) -> None:
        choose, name = self._choose, self._fresh("i")
        ranges = [f"{SIZE}", f"{SIZE}", f"{SIZE - 1}, -1, -1", f"1, {SIZE}, 2"]
        ranges += [f"{outer} + 1" for outer in self._scope.loops]
        ranges += [f"int({self._leaf('int')}) % {SIZE}, {SIZE}"]
        step = f"int({self._leaf('int')}) % 3"
        ranges += [choose.pick([f"0, {SIZE}, {step} + 1", f"{SIZE - 1}, -1, {step} - 3"])]
        parameters = [x for x, kind in self._scope.scalars.items() if (x[0], kind) == ("s", "int")]
        if self._depth == 1 and len(parameters) > 1 and choose.chance(10):
            name = parameters[0]  # A loop's variable may have the name of a parameter.
            del self._scope.scalars[name]
        with self._block(f"for {name} in range({choose.pick(ranges)}):") as scope:
            scope.scalars[name] = "int"
            scope.loops.append(name)
            scope.is_in_loop = True
            self._statements()
            if choose.chance(15):
                self._emit(f"{name} += {choose.pick(_LITERALS['int'][:-2])}")
                scope.loops.clear()
                self._output("int", name)

    def _while(self) -> None:
        """Count the iterations first, so that the loop ends whatever its test and body are."""
        name = self._fresh("n")
        self._emit(f"{name} = 0")
        test = self._choose.pick(["True", self._condition(1), self._condition(2)])
        with self._block(f"while {test}:") as scope:
            scope.is_in_loop = True
            self._emit(f"{name} += 1")
            with self._block(f"if {name} > 3:"):
                self._emit("break")
            self._statements()
        self._output("int", name)

    def _bits(self) -> None:
        """Set some bits of a word and read some, at constant positions or at computed ones."""
        choose, name = self._choose, self._fresh("w_bits")
        type_ = choose.pick(["uint32", "int16", "UInt(12)", "Int(40)"])
        self._emit(f"{name}: {type_} = {self._expression('int', 1)}")

        def bracket() -> str:
            low = choose.pick([str(choose.below(4)), f"(int({self._leaf('int')}) & 3)"])
            return choose.pick([low, f"{low} : {low} + {choose.between(1, 8)}", "-3:", ":5", "-1"])

        self._emit(f"{name}[{bracket()}] {choose.pick(['', '', '^'])}= {self._leaf('int')}")
        self._output("int", f"{name}[{bracket()}]")
        views = {"uint32": "int32", "int16": "uint16"}
        self._output("int", f"{name}.view({views[type_]})" if type_ in views else name)

    def _stream(self) -> None:
        """Pass two numbers through a stream, which converts them and keeps their order."""
        family, name = self._family(), self._fresh("q")
        self._emit(f"{name}: Stream[{self._type(family)}][{SIZE}]")
        stream = f"{name}[{self._subscript()}]"
        for _ in range(2):
            item = self._fresh("v")
            self._emit(f"{item} = {self._expression(family, 1)}")
            self._emit(f"{stream}.put({item})")
        for _ in range(2):
            self._output(family, f"{stream}.get()")

    def _rows(self) -> None:
        """Pass two rows of one array, which may be the same row, and get an array back."""
        name, result = self._fresh("m"), self._fresh("r")
        self._emit(f"{name}: int32[{SIZE}, {SIZE}] = 1")
        self._emit(f"{name}[{self._subscript()}][{self._subscript()}] = {self._leaf('int')}")
        self._emit(
            f"{result} = h({name}[{self._subscript()}], {name}[int({self._leaf('int')}) & 1])"
        )
        self._output("int", f"{result}[{self._subscript()}]")
        self._output("int", f"{name}[{self._subscript()}][{self._subscript()}]")

    def _local_array(self) -> None:
        family, name = self._family(), self._fresh("t")
        self._emit(f"{name}: {self._type(family)}[{SIZE}] = {self._choose.pick(['0', '1'])}")
        self._emit(f"{name}[{self._subscript()}] += {self._expression(family, 1)}")
        self._scope.arrays[name] = family
        self._output(family, f"{name}[{self._subscript()}]")

    def _subscript(self) -> str:
        choose, loops = self._choose, self._scope.loops
        options = [str(choose.between(-1, SIZE - 1)), *loops * 3]
        options += [f"({loop} + {choose.between(1, 5)}) % {SIZE}" for loop in loops]
        integers = [name for name, family in self._scope.scalars.items() if family == "int"]
        return choose.pick([*options, f"{choose.pick(integers)} & {SIZE - 1}"])

    def _leaf(self, family: str, is_input: bool = False) -> str:
        """Return a name or an element. An input has no rounding error, so it is safe to compare."""
        choose, scope = self._choose, self._scope
        names = [name for name, each in (scope.scalars | scope.arrays).items() if each == family]
        if is_input:
            names = [name for name in names if name[0] in "sap"]
        elif choose.chance(12):
            element = f"{self._tables[family]}[{self._subscript()}]"
            return f"{self._type(family)}({element})" if family == "fixed" else element
        name = choose.pick(names)
        return f"{name}[{self._subscript()}]" if name in scope.arrays else name

    def _condition(self, depth: int) -> str:
        choose = self._choose
        if depth > 1 and choose.chance(25):
            joiner = choose.pick(["and", "or", "and not"])
            return f"{self._condition(depth - 1)} {joiner} {self._condition(depth - 1)}"
        family, relation = self._family(), choose.pick(["<", ">", "<=", ">=", "==", "!="])
        if family == "int":
            return f"{self._integer(choose.below(depth + 1))} {relation} {self._operand('int', 0)}"
        if family == "float" and choose.chance(35):
            return f" {relation} ".join(self._near_tie()[:: choose.pick([1, -1])])
        right = choose.pick([self._leaf(family, True), *_LITERALS[family][:2]])
        return f"{self._leaf(family, True)} {relation} {right}"

    def _near_tie(self) -> tuple[str, str]:
        """Return two numbers that only rounding tells apart."""
        choose, whole, real = self._choose, self._leaf("int", True), self._leaf("float", True)
        rounded = f"{choose.pick(['float', 'float32', 'float64'])}({whole})"
        shifted = f"({whole} + {choose.pick(self._scope.loops or ['0'])})"
        root = f"math.sqrt(abs({real}))", f"float64(np.sqrt(abs({real})))"
        size = f"math.fabs({real})", choose.pick(["0.1", "0.7", "7.3"])
        return choose.pick([(f"int({whole})", rounded), (shifted, rounded), root, size])

    def _operand(self, family: str, depth: int) -> str:
        if self._choose.chance(35):
            return f"({text})" if (text := self._choose.pick(_LITERALS[family]))[0] == "-" else text
        return self._expression(family, depth)

    def _expression(self, family: str, depth: int) -> str:
        choose = self._choose
        if depth and choose.chance(20):
            first, second = self._expression(family, depth - 1), self._operand(family, depth - 1)
            if family == "fixed":
                second = self._leaf(family)
            elif choose.chance(20):
                first = self._operand(family, 0)
            choice = f"({first} if {self._condition(1)} else {second})"
            return choose.pick([f"min({first}, {second})", f"max({second}, {first})", choice])
        if depth and self._callee and self._callee[0] == family and choose.chance(15):
            return f"g({', '.join(self._leaf(each, each == 'float') for each in self._callee[1])})"
        return {"int": self._integer, "float": self._float, "fixed": self._fixed}[family](depth)

    def _integer(self, depth: int) -> str:
        choose = self._choose
        if not depth:
            return self._leaf("int")
        left, right = self._expression("int", depth - 1), self._operand("int", depth - 1)
        form = choose.weighted(range(7), [8, 3, 3, 2, 3, 1, 3 * (len(self._families) - 1)])
        if form == 0:
            left, right = (right, left) if choose.chance(20) else (left, right)
            return f"({left} {choose.pick('+-*+-*&|^')} {right})"
        if form == 1:
            divisor = choose.pick(["2", "3", "16", "-1", "-4", right, self._leaf("int")])
            return f"({left} {choose.pick(['//', '%'])} {divisor})"
        if form == 2:
            count = choose.pick(
                ["1", "2", "4", "9", "31", "56", *self._scope.loops, f"({right} & 15)"]
            )
            return f"({left} {choose.pick(['>>', '<<'])} {count})"
        if form == 3:
            return choose.pick([f"(-{left})", f"(~{left})", f"abs({left})", f"({left} ** 2)"])
        if form == 4:
            return f"{choose.pick(['int', 'int64', self._type('int')])}({left})"
        if form == 5:
            return f"(({self._condition(1)}) + {choose.pick([right, f'({self._condition(1)})'])})"
        other = self._families[-1]
        operand = self._fixed(2) if other == "fixed" else self._leaf(other, True)
        rounding = choose.pick(["int", "round", "math.floor", "math.ceil", "math.trunc"])
        whole = f"{rounding}({operand})"
        return f"({whole} * {whole} // 7)" if choose.chance(25) else whole

    def _float(self, depth: int) -> str:
        choose = self._choose
        if not depth:
            return self._leaf("float")
        first, second = self._leaf("float", True), self._leaf("float", True)
        left = self._expression("float", depth - 1)
        right = self._integer(choose.below(2)) if choose.chance(25) else self._operand("float", 0)
        options = [f"({left} {sign} {right})" for sign in "+-*"]
        options += [f"({first} {sign} {second})" for sign in ("/", "//", "%")]
        options += [f"({self._integer(choose.below(2))} / {choose.pick(['2', '-3', second])})"]
        options += [f"(-{left})", f"math.sqrt(abs({first}))", f"{self._type('float')}({left})"]
        power = f"math.exp({first})"
        beyond = [f"float32(math.log({power}))", f"float32(math.sqrt({power}))"]
        return choose.pick([*options, choose.pick(beyond)])

    def _fixed(self, depth: int) -> str:
        choose = self._choose
        if not depth:
            return self._leaf("fixed")
        left = self._fixed(depth - 1)
        right = self._leaf("int") if choose.chance(15) else self._operand("fixed", depth - 1)
        options = [f"({left} {sign} {right})" for sign in "+-*+-*"]
        options += [f"({left} {choose.pick(['//', '%'])} {choose.pick(['3', '0.75', '-2'])})"]
        count = choose.pick(["1", *self._scope.loops, f"({self._leaf('int')} & 15)"])
        options += [f"Fixed(12, 4)(Fixed(12, 4)({left}) {choose.pick(['>>', '<<'])} {count})"]
        options += [choose.pick([f"(-{left})", f"abs({left})"]), f"{self._type('fixed')}({left})"]
        return choose.pick(options)
