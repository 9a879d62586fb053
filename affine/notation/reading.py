"""Tells the three notations apart by their form, and reads them."""

from __future__ import annotations

import re
from typing import Final

from polyir.affine.algebra.members import Member
from polyir.affine.conditions import FALSE, Condition, conjunction
from polyir.affine.expr import Expr
from polyir.affine.notation.arithmetic_reader import ArithmeticReader
from polyir.affine.notation.formula_reader import FormulaReader
from polyir.affine.notation.isl_reader import IslReader
from polyir.affine.notation.mlir import ExprReader
from polyir.affine.spaces import BARE, BUILT, MLIR, Space
from polyir.support.errors import LimitError, error_at
from polyir.support.limits import MAX_TEXT_SIZE, TOO_LARGE
from polyir.support.scanner import Scanner

_BLANK: Final = r"\ufeff?(?:\s|(?:#(?![\w$.]+\s*=\s*affine_)|//)[^\n]*)*+"
_ISL_START: Final = re.compile(rf"{_BLANK}[\[{{]")
_MLIR_START: Final = re.compile(
    rf"{_BLANK}(?:#[\w$.]+\s*=\s*)?(?=affine_(?:set|map)\s*<|\([\w\s,]*\)\s*(?:\[|:|->))"
)


def read_set(text: str, filename: str) -> tuple[Space, Condition]:
    """Return the space and the condition of a set or a relation in any notation."""
    symbols, members = read_members(text, filename, True)
    return (
        (members[0].space, members[0].condition) if members else (Space((), symbols, BUILT), FALSE)
    )


def read_members(
    text: str, filename: str, wants_one: bool = False
) -> tuple[tuple[str, ...], list[Member]]:
    """Return the symbols of a text in any notation, and what it holds in each space."""
    if len(text) > MAX_TEXT_SIZE:
        raise error_at("", 0, TOO_LARGE, filename)
    is_isl = text.startswith(("{", "[")) or _ISL_START.match(text) is not None
    if not is_isl and _MLIR_START.match(text):
        member = _read_mlir_set(text, filename)
        return member.space.symbols, [member]
    reader = IslReader(text, filename) if is_isl else FormulaReader(text, filename, False)
    try:
        if isinstance(reader, IslReader):
            return reader.read(wants_one)
        condition = reader.formula()
    except LimitError as error:
        raise reader.error(str(error), reader.start) from None
    reader.expect_end()
    return (), [Member(Space(tuple(reader.free), (), BARE), condition)]


def read_expression(text: str, filename: str) -> tuple[Space, Expr]:
    """Return the names and the value of an expression in the bare notation."""
    reader = ArithmeticReader(text, filename, False)
    expr = reader.expression()
    reader.expect_end()
    if reader.denominator != 1:
        raise reader.error("this is a fraction; '//' rounds it down", text.find("/"))
    if reader.extrema is not None:
        raise reader.error("min and max can stand only in a comparison", 0)
    return Space(tuple(reader.free), (), BARE), expr


def read_mlir_map(text: str, filename: str) -> tuple[Space, list[Expr]]:
    """Return the space and the results of an `affine_map`."""
    reader, wrapped = _begin_mlir(text, filename, "affine_map")
    reader.scanner.expect("->")
    reader.scanner.expect("(")
    results = reader.expressions(")")
    return _end_mlir(reader, wrapped), results


def _read_mlir_set(text: str, filename: str) -> Member:
    spelled = text.replace("\u2264", "<=").replace("\u2265", ">=").replace("\u2212", "-")
    reader, wrapped = _begin_mlir(spelled, filename, "affine_set")
    reader.allows_semi_affine = False
    reader.scanner.expect(":")
    constraints = reader.constraints()
    return Member(_end_mlir(reader, wrapped), conjunction(constraints))


def _begin_mlir(text: str, filename: str, keyword: str) -> tuple[ExprReader, bool]:
    scanner, start = Scanner(text, filename), _MLIR_START.match(text)
    if start is not None:
        scanner.advance_to(start.end())
    wrapped = not scanner.sees("(")
    if wrapped:
        scanner.expect_word(keyword)
        scanner.expect("<")
    reader = ExprReader(scanner, False)
    reader.header()
    return reader, wrapped


def _end_mlir(reader: ExprReader, wrapped: bool) -> Space:
    if wrapped:
        reader.scanner.expect(">")
    if reader.scanner.next_character():
        raise reader.scanner.expected("the end of the text")
    return Space(tuple(reader.dims), tuple(reader.symbols), MLIR)
