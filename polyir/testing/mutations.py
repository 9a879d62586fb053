"""Makes odd programs out of existing ones, by mutating and splicing their text.

It works on tokens and lines, so it knows no more of MLIR than a careless user does, and shares no
assumption with the reader. Most mutations swap like for like, so that many mutants still parse.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from polyir.testing.choices import Choices
from polyir.text.lexical import NEW_VALUE, STRING, SYMBOL, VALUE

_COMMENT = re.compile(r"^[ \t]*//(?! -----).*\n?", re.MULTILINE)
_TOKEN = re.compile(rf"{STRING.pattern}|[%#^@!]?[\w$.]+|->|\S")
_INTEGER = re.compile(r"(?<![\w%#^@.$])-?[0-9]+(?![\w.])")
_FLOAT = re.compile(r"(?<![\w%#^@.$])-?[0-9]+\.[0-9]*(?:e[-+]?[0-9]+)?")
_SCALAR = re.compile(r"(?:\b|(?<=x))(?<!array<)(?:[su]?i[0-9]+|b?f[0-9]+|index)\b")
_SHAPED = re.compile(r"\b(?:memref|tensor|vector)<(?:[^<>\n]|<[^<>\n]*>)*>")
_SIZE = re.compile(r"(?<=[<x])(?:[0-9]+|\?)x")
_LIST = re.compile(r"(?<=[\[(])[^\[\]()\n]*(?=[\])])|(?<=i(?:32|64):)[^<>\n]*(?=>)")
_ENTRY = re.compile(r"(?<=[{ ])[A-Za-z_][\w.]* = (?:[^,{}<>\[\]\n]|<[^\n]*?[^-]>|\[[^{}\n]*\])+")
_OP_NAME = re.compile(r"\b[a-z]+\.[a-z_.]+\b")
_OPERATOR = re.compile(r"(?<= )(?:[-+*]|mod|floordiv|ceildiv|[<>=]=)(?= )")
_DEFINED = re.compile(rf"{NEW_VALUE.pattern}(?= =|: )")

_INTEGERS = (0, 0, 1, 1, -1, -1, 2, 3, 7, 64, -8, 2**31, 2**32, 2**63 - 1, 2**63, -(2**63), 2**64)
_FLOATS = ("0.0", "-0.0", "1.0e308", "1.0e-320", "1.0e999", "-1.5", "0x7FC00000", "1", "65520.0")
_SIZES = ("0x", "1x", "?x", "?x", "3x", "", "", "2x2x", "1x?x", "[4]x", f"{2**31}x", f"{2**62}x")
_SCALARS = (
    "i1", "i8", "i32", "i64", "index", "f16", "bf16", "f32", "f64", "i0", "i7", "i128", "ui8",
    "si32", "f80", "f8E5M2", "complex<f32>", "vector<2xf32>", "vector<i32>", "tensor<2xi32>",
    "memref<2xf32>", "!my.type", "none",
)  # fmt: skip
_LAYOUTS = (
    ", 1", ", strided<[?], offset: ?>", ", strided<[2, 1]>", ", strided<[]>", ", strided<[-1]>",
    ", affine_map<(d0) -> (d0 mod 2, d0 floordiv 2)>", ", affine_map<(d0)[s0] -> (d0 + s0)>",
    ", affine_map<(d0, d1) -> (d1, d0)>", ", #my.space",
)  # fmt: skip
_ATTRIBUTES = (
    "0", "-1", "true", "unit", "1.5", '""', '"text"', "@missing", "[]", "[1, 2]", "[[0], [1]]",
    "{}", "i32", "array<i64>", "array<i32: 1, 0>", "dense<0> : tensor<2xi32>", "#my.thing<1>",
    "affine_map<() -> ()>", "affine_map<(d0) -> (d0)>", "affine_set<() : (1 == 0)>",
)  # fmt: skip
_OPERATORS = ("+", "-", "*", "mod", "floordiv", "ceildiv", ">=", "==", "<=")
_VALUE_NAMES = ("%0", "%007", "%-", "%a.b", "%$", "%int", "%lambda", "%_", "%d0", "%s0", "%c0")
_SYMBOL_NAMES = ('@"a b"', '@"\\67"', '@""', "@main", "@int", "@a.b$c", '@"é\\0A"', '@"1"', "@exp")


def mutated(texts: Sequence[str], seed: int) -> str:
    """Return one of the MLIR texts with a few changes, some of them taken from another text.

    The same texts and seed give the same mutant. It need not be valid.
    """
    choices = Choices.seeded(seed, 0)
    original = _COMMENT.sub("", choices.pick(texts))
    mutant = _Mutant(original, _COMMENT.sub("", choices.pick(texts)), choices)
    wanted = choices.weighted((1, 2, 3), (7, 2, 1))
    for _ in range(20):  # A mutation may find nothing to change.
        before = mutant.text
        choices.weighted(tuple(_MUTATIONS), tuple(_MUTATIONS.values()))(mutant)
        wanted -= mutant.text != before
        if not wanted:
            break
    return mutant.text


def with_slip(text: str, seed: int) -> str:
    """Return MLIR text with one small change, of a kind that mostly alters what it computes."""
    choices = Choices.seeded(seed, 0)
    mutant = _Mutant(_COMMENT.sub("", text), "", choices)
    choices.pick(_SLIPS)(mutant)
    return mutant.text


class _Mutant:
    """A text that is being changed, and the donor that it takes parts from."""

    def __init__(self, text: str, donor: str, choices: Choices) -> None:
        self.text = text
        self.donor = donor
        self.choices = choices

    def _find(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        matches = list(pattern.finditer(self.text))
        return self.choices.pick(matches) if matches else None

    def _replace(self, pattern: re.Pattern[str], change: Callable[[re.Match[str]], str]) -> None:
        found = self._find(pattern)
        if found is not None:
            self.text = self.text[: found.start()] + change(found) + self.text[found.end() :]

    def _replace_all(self, pattern: re.Pattern[str], change: Callable[[str], str]) -> None:
        """Change every mention of one token alike, so that they still agree."""
        found = self._find(pattern)
        if found is not None:
            old, new = found[0], change(found[0])
            self.text = pattern.sub(lambda each: new if each[0] == old else each[0], self.text)

    def _borrow(self, pattern: re.Pattern[str]) -> str:
        return str(self.choices.pick(pattern.findall(self.text + self.donor) or [""]))

    def change_integer(self) -> None:
        """Make a number extreme, or move it by one."""
        pick = self.choices.pick
        nearby = self.choices.chance(35)
        self._replace(
            _INTEGER,
            lambda old: str(int(old[0][:30]) + pick((1, -1)) if nearby else pick(_INTEGERS)),
        )

    def change_float(self) -> None:
        """Make a float extreme."""
        self._replace(_FLOAT, lambda _: self.choices.pick(_FLOATS))

    def change_operator(self) -> None:
        """Change an operator of an affine expression."""
        self._replace(_OPERATOR, lambda _: self.choices.pick(_OPERATORS))

    def change_scalar_type(self) -> None:
        """Change a scalar type, mostly wherever it is mentioned."""
        new = self.choices.pick(_SCALARS)
        change = self._replace_all if self.choices.chance(80) else self._replace
        change(_SCALAR, lambda _: new)

    def change_shaped_type(self) -> None:
        """Change the sizes, the rank, the element or the layout of a type."""
        if self.choices.chance(80):
            self._replace_all(_SHAPED, self._reshaped)
        else:
            self._replace(_SHAPED, lambda old: self._reshaped(old[0]))

    def _reshaped(self, type_: str) -> str:
        part, pick = _Mutant(type_, "", self.choices), self.choices.pick
        how = self.choices.below(10)
        if how < 5:
            part._replace(_SIZE, lambda _: pick(_SIZES))
        elif how < 7:
            part._replace(_SCALAR, lambda _: pick(_SCALARS))
        elif how < 8:
            return _SIZE.sub("", type_).replace("<", pick(("<*x", "<", "<4x")), 1)
        else:
            return type_[:-1] + pick(_LAYOUTS) + ">" if how < 9 else self._borrow(_SHAPED)
        return part.text

    def change_list(self) -> None:
        """Drop, repeat or move an entry of a list in brackets."""
        self._replace(_LIST, lambda old: ",".join(self._rearranged(old[0].split(","), "0")))

    def _rearranged(self, entries: list[str], filler: str) -> list[str]:
        entry = entries.pop(self.choices.below(len(entries))) or filler
        for _ in range(self.choices.below(3)):
            entries.insert(self.choices.below(len(entries) + 1), entry)
        return entries

    def change_attribute(self) -> None:
        """Give an attribute a value of another kind, or another name."""
        value = self.choices.pick(_ATTRIBUTES)
        if self.choices.chance(70):
            self._replace(_ENTRY, lambda old: f"{old[0].partition(' ')[0]} = {value}")
        else:
            self._replace(_ENTRY, lambda _: self._borrow(_ENTRY))

    def add_attribute(self) -> None:
        """Put an attribute on an op: before its types, or after its region."""
        entry = self._borrow(_ENTRY) or "note = " + self.choices.pick(_ATTRIBUTES)
        self._replace(re.compile(r"(?= : )|(?<= \})$", re.MULTILINE), lambda _: f" {{{entry}}}")

    def change_operand(self) -> None:
        """Use another of the values that were mentioned just before."""

        def earlier(old: re.Match[str]) -> str:
            names = VALUE.findall(self.text, max(old.start() - 300, 0), old.start())
            alike = [name for name in names if name[:2] == old[0][:2] and name != old[0]]
            return str(self.choices.pick(alike * 4 + names or [old[0]]))

        self._replace(re.compile(rf"(?>{VALUE.pattern})(?! =|:)"), earlier)

    def change_op(self) -> None:
        """Make an op another of its dialect, or an unknown one."""

        def sibling(old: re.Match[str]) -> str:
            names = _OP_NAME.findall(self.text + self.donor)
            alike = [name for name in names if name[:5] == old[0][:5]]
            return "my.op" if self.choices.chance(15) else str(self.choices.pick(alike))

        self._replace(_OP_NAME, sibling)

    def rename(self) -> None:
        """Give a value or a symbol an odd name."""
        is_value = self.choices.chance(50)
        new = self.choices.pick(_VALUE_NAMES if is_value else _SYMBOL_NAMES)
        self._replace_all(NEW_VALUE if is_value else SYMBOL, lambda _: new)

    def change_token(self) -> None:
        """Drop a token, or put any other in its place."""
        self._replace(_TOKEN, lambda _: self._borrow(_TOKEN) if self.choices.chance(60) else "")

    def move_op(self) -> None:
        """Drop an op with its regions, or put it or a copy of it somewhere near."""
        lines = self.text.split("\n")
        start, end = self._some_op(lines)
        taken, how = lines[start:end], self.choices.below(3)
        if how < 2:
            del lines[start:end]
        if how > 0:
            place = max(start + self.choices.signed(4), 0)
            lines[place:place] = taken if how == 1 else [self._fitted(taken, lines[:place])]
        self.text = "\n".join(lines)

    def splice_op(self) -> None:
        """Put in an op of the donor with its regions, which may be a whole function."""
        lines, others = self.text.split("\n"), self.donor.split("\n")
        start, end = self._some_op(others)
        is_outermost = not others[start].startswith(" ") and "@" in others[start]
        place = len(lines) if is_outermost else self.choices.below(len(lines))
        lines.insert(place, self._fitted(others[start:end], lines[:place]))
        self.text = "\n".join(lines)

    def _some_op(self, lines: list[str]) -> tuple[int, int]:
        """Return a range of lines whose braces balance."""
        starts = [k for k, line in enumerate(lines) if line.strip()[:1] not in ("", "}")]
        start = self.choices.pick(starts or [0])
        depth = 0
        for end in range(start, len(lines)):
            depth += lines[end].count("{") - lines[end].count("}")
            if depth <= 0:
                return start, end + 1
        return start, start + 1

    def _fitted(self, piece: list[str], before: list[str]) -> str:
        """Return the lines with new names for what they define, using values from `before`."""
        text, suffix = "\n".join(piece), self.choices.below(1000)
        known = _DEFINED.findall("\n".join(before[-12:]))
        names = {name: f"%v{suffix}_{name[1:]}" for name in _DEFINED.findall(text)}
        for name in NEW_VALUE.findall(text):
            if known and name not in known:
                names.setdefault(name, self.choices.pick(known))
        return NEW_VALUE.sub(lambda old: names.get(old[0], old[0]), text)


_MUTATIONS: dict[Callable[[_Mutant], None], int] = {
    _Mutant.change_integer: 8,
    _Mutant.change_float: 1,
    _Mutant.change_operator: 2,
    _Mutant.change_scalar_type: 4,
    _Mutant.change_shaped_type: 6,
    _Mutant.change_list: 3,
    _Mutant.change_attribute: 3,
    _Mutant.add_attribute: 1,
    _Mutant.change_operand: 4,
    _Mutant.change_op: 2,
    _Mutant.rename: 2,
    _Mutant.change_token: 1,
    _Mutant.move_op: 3,
    _Mutant.splice_op: 2,
}
_SLIPS: tuple[Callable[[_Mutant], None], ...] = (
    _Mutant.change_integer,
    _Mutant.change_integer,
    _Mutant.change_float,
    _Mutant.change_operator,
    _Mutant.change_operand,
    _Mutant.change_op,
    _Mutant.move_op,
)
