"""Draws C programs that mix types, control flow and pointers, and whose behaviour is defined.

Signed arithmetic only ever gets narrow operands, subscripts are taken modulo their sizes, and each
statement has at most one effect. The text is valid C++ too.
"""

from __future__ import annotations

import random
from collections.abc import Callable
from typing import NamedTuple

# These are the codes that NumPy has for C's types.
CODES = {
    "char": "i1", "unsigned char": "u1", "short": "i2", "unsigned short": "u2", "int": "i4",
    "unsigned": "u4", "long": "i8", "unsigned long long": "u8", "float": "f4", "double": "f8",
}  # fmt: skip
_INTEGERS = [name for name, code in CODES.items() if code[0] != "f"]
_NARROW = _INTEGERS[:3]
_LITERALS = ["0", "1", "2", "3", "7", "(-1)", "(-5)", "100", "255", "65535", "4000000000u", "(-9L)"]
LENGTH, ROWS = 12, 3  # Each array has so many elements; `m` has them in so many rows.
_COLUMNS = LENGTH // ROWS
_DEEPEST = 3


class CProgram(NamedTuple):
    """The text of `long kernel(int n, A a[], B *b, M m[][], struct item s[])`, and its types."""

    text: str
    types: dict[str, str]  # The keys are a, b, m, and the members x and y of `struct item`.


def draw_c(seed: int) -> CProgram:
    """Return the program of a seed. `n` may be from 0 to LENGTH."""
    rng = random.Random(seed)
    types = {name: rng.choice([*CODES]) for name in ("a", "m", "x", "y")}
    types["b"] = types["a"] if rng.random() < 0.5 else rng.choice([*CODES])
    table = ", ".join([str(rng.randint(-99, 99)) for _ in range(rng.randint(1, LENGTH))])
    head = f"""\
#include <math.h>
#include <string.h>
struct item {{ {types["x"]} x; {types["y"]} y[2]; }};
static const short table[{LENGTH}] = {{{table}}};
static unsigned calls = {rng.randint(0, 9)};
"""
    helpers = [_Drawer(rng, types, k).helper() for k in range(rng.randint(0, 3))]
    return CProgram(head + "".join(helpers) + _Drawer(rng, types, len(helpers)).kernel(), types)


def signature(types: dict[str, str]) -> str:
    """Return the kernel's declaration."""
    arrays = f"{types['a']} a[{LENGTH}], {types['b']} *b, {types['m']} m[{ROWS}][{_COLUMNS}]"
    return f"long kernel(int n, {arrays}, struct item s[{LENGTH}])"


class _Drawer:
    """Draws one function, which may call the first `helpers` others."""

    def __init__(self, rng: random.Random, types: dict[str, str], helpers: int) -> None:
        self._rng, self._types, self._helpers = rng, types, helpers
        self._variables: dict[str, str] = {}  # Statements may set these.
        self._counters: list[str] = []  # These are from 0 to below LENGTH.
        self._elements: list[Callable[[], tuple[str, str]]] = []
        self._jumps, self._count, self._is_kernel = ["return"], 0, False

    def _name(self, stem: str) -> str:
        self._count += 1
        return f"{stem}{self._count}"

    def helper(self) -> str:
        """Return a function that takes a pointer to four elements, and one to a variable."""
        own = self._types["a"]
        self._variables = {"v": self._rng.choice([*CODES]), "(*r)": "int"}
        self._elements = [lambda: (f"p[{self._below(4)}]", own)]
        header = (
            f"static int help{self._helpers}(int n, {own} *p, int *r, {self._variables['v']} v)"
        )
        body = self._block(self._rng.choice((0, 1, 2)))
        return f"{header} {{\n{body}return {self._integer(2)};\n}}\n"

    def kernel(self) -> str:
        """Return the kernel, whose result depends on all its variables."""
        types, self._is_kernel = self._types, True
        self._variables = {"q.x": types["x"], "w": "int", "calls": "unsigned"}
        self._elements = [
            lambda: (f"a[{self._below(LENGTH)}]", types["a"]),
            lambda: (f"(*(b + {self._below(LENGTH)}))", types["b"]),
            lambda: (f"m[{self._below(ROWS)}][{self._below(_COLUMNS)}]", types["m"]),
            lambda: (f"(&m[0][0])[{self._below(LENGTH)}]", types["m"]),
            lambda: (f"s[{self._below(LENGTH)}].x", types["x"]),
            lambda: (f"(s + {self._below(LENGTH)})->y[{self._below(2)}]", types["y"]),
            lambda: (f"q.y[{self._below(2)}]", types["y"]),
            lambda: (f"t[{self._below(LENGTH)}]", types["a"]),
        ]
        start = f"struct item q = s[0];\n{types['a']} t[{LENGTH}] = {{1, 2}};\nint w = n;\n"
        body = "".join([self._declaration() for _ in range(3)])
        total = " ^ ".join([self._as_integer(*each) for each in self._variables.items()])
        return f"{signature(types)} {{\n{start}{body}{self._block(_DEEPEST)}return {total};\n}}\n"

    def _below(self, size: int) -> str:
        rng = self._rng
        if self._counters and rng.random() < 0.7:
            counter = rng.choice(self._counters)
            forms = [counter, f"{LENGTH - 1} - {counter}"] if size == LENGTH else []
            return (
                f"({rng.choice([*forms, f'{counter} % {size}', f'{counter} / {LENGTH // size}'])})"
            )
        return (
            str(rng.randrange(size))
            if rng.random() < 0.6
            else f"(unsigned){self._integer(0)} % {size}"
        )

    def _place(self) -> tuple[str, str]:
        rng = self._rng
        return (
            rng.choice([*self._variables.items()])
            if rng.random() < 0.5
            else rng.choice(self._elements)()
        )

    def _as_integer(self, text: str, type_: str) -> str:
        return text if type_ in _INTEGERS else f"({text} > -1e4 && {text} < 1e4 ? (int){text} : 5)"

    def _integer(self, depth: int) -> str:
        """Return an expression of any integer type."""
        rng = self._rng
        if depth <= 0:
            leaves = [
                rng.choice(_LITERALS),
                "n",
                f"table[{rng.randrange(LENGTH)}]",
                *self._counters,
            ]
            return self._as_integer(*self._place()) if rng.random() < 0.6 else rng.choice(leaves)
        one, other = self._integer(depth - 1), self._integer(depth - rng.randint(1, 2))
        sign, narrow, wide = rng.choice("+-*"), rng.choice(_NARROW), rng.choice(_INTEGERS[5::2])
        return rng.choice(
            [
                f"(({narrow}){one} {sign} ({rng.choice(_NARROW)}){other})",
                f"(({wide}){one} {sign} (int){other})",
                f"((long)(int){one} {sign} (int){other})",
                f"({one} {rng.choice('&|^')} {other})",
                f"(({narrow}){one} {rng.choice('/%')} ({other} | 1))",
                f"({one} {rng.choice('/%')} {rng.choice(('3', '8', '(-4)', '5u'))})",
                f"({one} >> ({other} & 15))",
                f"(({wide}){one} << ({other} & 31))",
                f"({rng.choice(('~', '!', '-(short)'))}{one})",
                f"(({rng.choice(_INTEGERS)}){one})",
                f"({self._condition(depth - 1)} ? {one} : {other})",
                self._condition(depth - 1),
            ]
        )

    def _float(self, depth: int) -> str:
        rng = self._rng
        if depth <= 0:
            return rng.choice([f"(float){self._place()[0]}", f"(1.0 * {self._place()[0]})", "0.1f"])
        one = self._float(depth - 1)
        other = self._float(depth - 1) if rng.random() < 0.6 else self._integer(depth - 1)
        function = rng.choice(("fabs", "floor", "sqrt"))
        forms = [f"({one} {rng.choice('+-*/')} {other})"] * 3
        return rng.choice([*forms, f"(-{one})", f"{function}((double){one})", f"(float){one}"])

    def _condition(self, depth: int) -> str:
        rng, sign = self._rng, self._rng.choice(("<", "<=", ">", ">=", "==", "!="))
        if depth > 0 and rng.random() < 0.3:
            parts = self._condition(depth - 1), self._condition(depth - 1)
            return f"({parts[0]} {rng.choice(('&&', '||'))} {parts[1]})"
        if self._counters and rng.random() < 0.4:
            return (
                f"({rng.choice(self._counters)} {sign} {rng.choice(['n', '3', *self._counters])})"
            )
        draw = self._float if rng.random() < 0.2 else self._integer
        return f"({draw(depth)} {sign} {self._integer(0)})"

    def _value(self, type_: str) -> str:
        return (
            self._integer(2) if type_ in _INTEGERS or self._rng.random() < 0.2 else self._float(2)
        )

    def _declaration(self) -> str:
        name, type_ = self._name("v"), self._rng.choice([*CODES])
        text = f"{type_} {name} = {self._value(type_)};\n"
        self._variables[name] = type_
        return text

    def _block(self, depth: int, jumps: tuple[str, ...] = ()) -> str:
        variables, outer = dict(self._variables), self._jumps
        self._jumps = [*outer, *jumps]
        text = "".join([self._statement(depth) for _ in range(self._rng.randint(1, 2 + depth))])
        self._variables, self._jumps = variables, outer
        return "{\n" + text + "}\n"

    def _statement(self, depth: int) -> str:
        simple = [self._assignment] * 4 + [self._declaration, self._jump, self._on_arrays]
        nested = [self._if, self._loop, self._loop, self._switch, self._walk]
        if depth <= 0 or self._rng.random() < 0.45:
            return self._rng.choice(simple)()
        return self._rng.choice(nested)(depth - 1)

    def _assignment(self) -> str:
        rng, (place, type_) = self._rng, self._place()
        forms = [f"= {self._value(type_)}"] * 2
        if type_ in _INTEGERS:
            forms += [f"{rng.choice('&|^')}= {self._integer(1)}", ">>= 1", "/= 3", "%= -7"]
            forms += [f"{rng.choice('+-*')}= (unsigned long){self._integer(1)}"]
        else:
            forms += [f"{rng.choice('+-*/')}= {self._value(type_)}"] * 2
        if type_ not in ("int", "long"):
            forms += [rng.choice(("++", "--"))]
        return f"{place} {rng.choice(forms)};\n"

    def _jump(self) -> str:
        jump = self._rng.choice(self._jumps[-2:])
        if jump == "return" and self._is_kernel and self._rng.random() < 0.7:
            return self._assignment()  # Too many would leave most of the kernel unreached.
        value = " " + self._integer(1) if jump == "return" else ""
        test, before = self._condition(1), self._assignment() * self._rng.randint(0, 1)
        return f"if {test} {{ {before}{jump}{value}; }}\n"

    def _on_arrays(self) -> str:
        rng, start = self._rng, self._rng.randrange(LENGTH - 3)
        if not self._is_kernel:
            call = f"help{rng.randrange(self._helpers or 1)}(n, p, r, {self._integer(1)})"
            return f"v = {call};\n" if self._helpers else self._assignment()
        count = rng.choice(("3", "(n & 3)", "1"))
        forms = [
            f"memcpy(t + {start}, a, {count} * sizeof(t[0]));\n",
            "memcpy(a, t, sizeof t);\n",
            f"memset(&m[1][1], {rng.choice((0, 1))}, sizeof(m[0][0]) * {count} * 2);\n",
            f"q = s[{self._below(LENGTH)}];\n",
            f"s[{self._below(LENGTH)}] = q;\n",
        ]
        for k in range(self._helpers):
            array = rng.choice(("a", "t", f"&a[{start}]", f"t + {start}"))
            forms += [f"calls = help{k}(n, {array}, &w, {self._integer(1)});\n"] * 3
        return rng.choice(forms)

    def _if(self, depth: int) -> str:
        otherwise = "else " + self._block(depth) if self._rng.random() < 0.5 else ""
        return f"if {self._condition(1)} {self._block(depth)}{otherwise}"

    def _switch(self, depth: int) -> str:
        rng, labels = self._rng, [*[f"case {k}:" for k in range(-1, 3)], "default:"]
        sections = [
            f"{label} {self._block(depth - 1, ('break',)) * (rng.random() < 0.8) or ';'}"
            + "break;\n" * rng.randint(0, 1)
            for label in rng.sample(labels, rng.randint(1, 4))
        ]
        return f"switch ((int){self._integer(1)} % 4) {{\n{''.join(sections)}}}\n"

    def _loop(self, depth: int) -> str:
        rng, i, k = self._rng, self._name("i"), self._name("k")
        type_, step = rng.choice(_INTEGERS), rng.choice((1, 1, 2, 3))
        low = rng.choice(["0", "1", *self._counters[-1:]])
        high = rng.choice(["n", str(LENGTH), "5"])
        top = rng.choice([str(LENGTH - 1), "n - 1", *self._counters[-1:]])
        signed = rng.choice(("char", "int", "long"))
        shapes = [
            (type_, f"for ({i} = {low}; {i} < {high}; {i} += {step})"),
            (type_, f"for ({i} = {low}; {high} > {i} && {i} + 2 <= 9; ++{i}, {k} += 2)"),
            (signed, f"for ({i} = {low}; {i} <= {top}; {i} = {i} + {step}, {k}--)"),
            (signed, f"for ({i} = {top}; {i} >= (int){low}; {i} -= {step})"),
            (type_, f"for ({i} = 0; {i} != {high}; {i}++)"),
            (type_, f"{i} = {high}; while ({i}--)"),
            (signed, f"{i} = {high}; while (--{i} > 0)"),
            (type_, f"for ({i} = 1; {i} < {high}; {i} *= 2)"),
            (
                "int",
                f"for ({i} = 0; {i} < (w & 7); {i}++)"
                if self._is_kernel
                else f"for ({i} = 0; {i} < (*r & 7); {i}++)",
            ),
            (type_, f"{i} = 0; do"),
        ]
        type_, header = rng.choice(shapes)
        self._counters.append(i)
        body = self._block(depth, ("break", "continue") if rng.random() < 0.4 else ())
        self._counters.pop()
        end = f"while (++{i} < {high});\n" if header.endswith("do") else ""
        after = f"calls += (unsigned){i} * 3 + {k};\n" if rng.random() < 0.4 else ""
        return f"{{ {type_} {i}; int {k} = 3;\n{header} {body}{end}{after}}}\n"

    def _walk(self, depth: int) -> str:
        """Return a loop that moves a pointer through an array."""
        rng, p = self._rng, self._name("p")
        starts = (
            [("a", "a"), ("a", "t"), ("b", "b"), ("m", "&m[0][0]")]
            if self._is_kernel
            else [("a", "p")]
        )
        (key, start), count = rng.choice(starts), rng.choice(("n", "7")) if self._is_kernel else "4"
        type_ = self._types[key]
        self._elements.append(lambda: (f"(*{p})", type_))
        body = self._block(depth, ("continue",))
        self._elements.pop()
        header = rng.choice(
            [
                f"for ({p} = {start}; {p} < {start} + {count}; {p}++)",
                f"for ({p} = {start}; {p} - {start} != {count}; {p} += 1)",
                f"{p} = {start} + {count}; while ({p} != {start} && (--{p}, 1))",
            ]
        )
        return f"{{ {type_} *{p};\n{header} {body}}}\n"
