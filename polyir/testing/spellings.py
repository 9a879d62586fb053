"""Spells a program otherwise, with the same meaning: odd names, comments, and the generic form."""

from __future__ import annotations

import re

from polyir.api.module import parse
from polyir.dialects.arith.ops import FLOAT_PREDICATES, INTEGER_PREDICATES
from polyir.ir.attributes import AffineAttribute, Attribute
from polyir.ir.core import Op
from polyir.ir.traits import ELEMENTWISE, TERMINATOR
from polyir.testing.choices import Choices
from polyir.testing.records import ROUNDING_MODES

# The names of the math library's functions have a meaning, and so they stay.
_NAME = re.compile(r"(?<![\w])(%\w+|@(?!main|(?:sin|cos|tanh)f?\b)\w+|#(?:map|set)\d+)")
# These are odd, or else what a pass might choose for something that it makes.
_ODD_NAMES = {
    "%": ("%0", "%1", "%2", "%arg0", "%cst", "%c0", "%c1", "%v", "%-", "%$", "%a.b", "%i-1"),
    "#": ("#map", "#set", "#map1", "#set1", "#map0", "#set0", "#m$"),
    "@": ("@a b", "@f.g", "@0", "@é", "@x::y", "@%v1 {", "@a // b", "@__constant", "@main_", "@@"),
}  # fmt: skip
_ENDINGS = (" // %v1 = } @main", ' // "', ' loc("a.c":1:2)', " loc(unknown)", "\n")
_ALSO_GENERIC = re.compile(
    r"affine\.(for|if|load|store|apply|min|max)|memref\.(load|store|cast|copy|get_global|dealloc)"
    r"|func\.(call|call_indirect|constant)|arith\.constant|scf\.if"
)

TextEdit = tuple[int, int, str]  # It is the start and the end of a span, and the text for it.


def edited(text: str, edits: list[TextEdit]) -> str:
    """Return a text with some spans replaced, which must not overlap."""
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    return text


def respelled_program(text: str, choose: Choices) -> str:
    """Return a generated program with some of the other spellings, or with none."""
    if choose.chance(25):
        text = in_generic_form(text, choose, choose.pick((15, 50, 100)))
    if choose.chance(35):
        text = _with_odd_names(text, choose)
    if choose.chance(15):
        lines = [_annotated(line, choose) for line in text.splitlines()]
        text = "\n".join(lines) + "\n"
    if choose.chance(15):
        start = len(re.findall(r"\A(?:#.*\n+)*", text)[0])
        text = f"{text[:start]}module {choose.pick(('', '@outer '))}{{\n{text[start:]}}}\n"
    return text


def _annotated(line: str, choose: Choices) -> str:
    is_whole_op = line.startswith(" ") and not line.endswith(("{", ":")) and "yield" not in line
    return line + choose.pick(_ENDINGS) if is_whole_op and choose.chance(20) else line


def _with_odd_names(text: str, choose: Choices) -> str:
    names = dict.fromkeys(_NAME.findall(text))
    new: dict[str, str] = {}
    for name in names:
        odd = choose.pick(_ODD_NAMES[name[0]])
        is_free = odd not in names and odd not in new.values()
        new[name] = odd if is_free and choose.chance(50) else name

    def spelled(match: re.Match[str]) -> str:
        name = new[match[0]]
        return _symbol(name[1:], choose) if name[0] == "@" else name

    return _NAME.sub(spelled, text)


def _symbol(name: str, choose: Choices) -> str:
    """Return one of the spellings of a symbol: bare, quoted, or with its first byte escaped."""
    way = choose.below(3)
    if way == 0 and re.fullmatch(r"[a-z_][a-z_0-9.]*", name):
        return "@" + name
    escaped = "".join(f"\\{byte:02X}" for byte in name[0].encode())
    return f'@"{escaped if way == 2 else name[0]}{name[1:]}"'


def in_generic_form(text: str, choose: Choices, percent: int) -> str:
    """Return a program in which this share of the common ops has the generic form."""
    edits: list[TextEdit] = []
    for op in parse(text)._root.walk():
        is_common = op.has(ELEMENTWISE) or _ALSO_GENERIC.fullmatch(op.name)
        if is_common and not op.has(TERMINATOR) and choose.chance(percent):
            edits += _generic_edits(op, text)
    return edited(text, edits)


def _generic_edits(op: Op, text: str) -> list[TextEdit]:
    """Return the spans of an op around its blocks, each with its text in the generic form."""
    extra = op.extra_attributes()
    own = [_property(op, name, value) for name, value in op.attributes.items() if name not in extra]
    if roles := op.loop():
        sizes = len(roles.lower[0].operands), len(roles.upper[0].operands), len(roles.inits)
        own.append(f"operandSegmentSizes = array<i32: {str(sizes)[1:-1]}>")
    head = f'"{op.name}"({", ".join(op.spelled_operands())})'
    head += f" <{{{', '.join(own)}}}>" if own else ""
    inputs, outputs = (", ".join(v.type.text for v in each) for each in (op.operands, op.results))
    listed = ", ".join(f"{name} = {value.text}" for name, value in extra.items())
    tail = f"{f' {{{listed}}}' if extra else ''} : ({inputs}) -> ({outputs})"
    start = text.index(op.name, op.start)
    edits, indent = [], text[text.rfind("\n", 0, op.start) + 1 : op.start]
    opening = head + " (" if op.regions else head
    for region in op.regions:
        if not region.end:
            opening += "{}"
            continue
        block = region.blocks[0]
        arguments = ", ".join(f"{value.name}: {value.type}" for value in block.arguments)
        label = f"\n{indent}^bb0({arguments}):" if arguments else ""
        edits.append((start, region.start + 1, opening + "{" + label))
        ending = "" if block.terminator() else f"  {op.name.partition('.')[0]}.yield\n{indent}"
        start, opening = region.end - 1, ending + ("}" if region is op.regions[-1] else "}, ")
    return [*edits, (start, op.stop, opening + (")" if op.regions else "") + tail)]


def _property(op: Op, name: str, attribute: Attribute) -> str:
    value = attribute.text
    if isinstance(attribute, AffineAttribute):
        value = value or attribute.key()
    elif name == "predicate":
        is_float = op.operands[0].type.scalar().text[0] == "f"
        value = f"{(FLOAT_PREDICATES if is_float else INTEGER_PREDICATES).index(value)} : i64"
    elif name == "roundingmode":
        value = f"{ROUNDING_MODES.index(value)} : i32"
    elif name == "step":
        value += " : index"
    elif value.startswith(("fastmath<", "overflow<")):
        value = "#arith." + value
    return name if value in ("exact", "nneg") else f"{name} = {value}"
