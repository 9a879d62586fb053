"""Reads MLIR text into ops, and verifies each as it goes."""

from __future__ import annotations

import re
from typing import Final

from polyir.ir.attributes import Attribute
from polyir.ir.core import ALIAS, FILE, METADATA, UNKNOWN_OP, Block, Op, Region, Value
from polyir.ir.dominance import Dominance
from polyir.ir.errors import InconsistentOpError, InvalidOpError, UncertainError
from polyir.ir.registry import Registry
from polyir.ir.resources import Resources
from polyir.ir.source import Source
from polyir.ir.syntax import Name, count
from polyir.ir.traits import (
    CALL,
    ISOLATED,
    OPAQUE_OP,
    SYMBOL_TABLE,
    TERMINATOR,
    TYPED_REFERENCE,
    VARIED_SYNTAX,
)
from polyir.ir.types import FUNCTION, UNKNOWN, Type
from polyir.ir.verify import verify_use
from polyir.support.errors import ParseError
from polyir.text.attribute_reader import AttributeReader
from polyir.text.lexical import ALIAS_NAME, LABEL, NEW_VALUE, STRING, TRAILING_COMMENT, value_end
from polyir.text.line_templates import SplitLine, Templates
from polyir.text.opaque_ops import OpaqueOpReader
from polyir.text.scope import Checkpoint, Labels, Scope

_SPLIT_MARKER: Final = re.compile(r"// -----(?!-)")
_CONTINUATION: Final = re.compile(r"[-:,(\[<=]|\{(?!-#)")  # No op starts like this.
_MAX_RESULTS: Final = 1_000_000
# These ops of `builtin` and the old `std` have no dot in their names, and stay opaque.
_BARE_TEXT: Final = """
    addcf assume_alignment atomic_yield create_complex dma_start dma_wait
    dynamic_tensor_from_elements extract_element generic_atomic_rmw im module_terminator mulcf
    prefetch re splat subcf subtensor subtensor_insert tensor_cast tensor_from_elements
    tensor_load tensor_store tensor_to_memref transpose unrealized_conversion_cast yield
"""
_BARE_NAMES: Final = frozenset(_BARE_TEXT.split())


class Reader(AttributeReader):
    """Reads one file. The ops' records call back into it, as the `OpParser` that it is."""

    def __init__(self, source: Source, registry: Registry) -> None:
        self._templates = Templates()
        super().__init__(source.text, source.filename)
        self.source = source
        self.warnings: list[tuple[int, str]] = []
        self.referrers: list[Op] = []  # These ops name a symbol or a block.
        self._registry = registry
        self._root = Op(FILE, "file")
        self._root.source = source
        self._root.regions = (Region(self._root),)
        self._scope = Scope(self)
        self._labels = Labels(self, self._root.regions[0])
        self._branching: list[Region] = []  # The uses in these regions need a dominance check.
        self._unreadable: set[int] = set()  # The ops at these offsets are opaque: none is retried.
        self._is_hopeless = False  # No other way to read the ops would avoid the error.
        self._uses: list[Name] = []
        self._item_end = 0  # The last op, label or brace ends here, with its trailing comment.

    def forget_spellings(self) -> None:
        """Empty the caches and the line templates, for an alias has changed its meaning."""
        super().forget_spellings()
        self._templates.forget()

    def read_file(self) -> Op:
        """Read the whole text, and return the root op, with a block for each `// -----` chunk."""
        region = self._root.regions[0]
        block = region.add_block()
        while self.next_character():
            if _SPLIT_MARKER.search(self.text, self.token_end, self.position) and block.first:
                self._close_scope()
                self._scope = Scope(self)
                self.resources = Resources(self.text)
                self._templates.forget()  # Their attributes may name the last chunk's blobs.
                block = region.add_block()
            if self.sees("#") or self.sees("!") or self.sees("{-#"):
                self._read_declaration(block)
            else:
                self._read_op(block)
        self._close_scope()
        self._labels.close()
        region.tail = self._item_end
        region.end = self._root.stop = self._root.end = len(self.text)
        return self._root

    def _read_declaration(self, block: Block) -> None:
        if self.sees("{-#"):
            op = self._begin(Op(METADATA, "{-#"), block)
            end = self.text.find("#-}", self.position)
            if end < 0:
                raise self.error("this '{-#' is never closed", op.start)
            self.resources.spans.append((op.start, end))
            self.advance_to(end + 3)
        else:
            op = self._begin(Op(ALIAS, ""), block)
            op.name = self.take(ALIAS_NAME, "an alias")
            self.expect("=")
            op.set_attribute("value", self.define_alias(op.name))
        op.body_end = op.stop = self.token_end
        op.end = self._end_item()

    def _begin(self, op: Op, block: Block) -> Op:
        op.source, op.lead, op.start = self.source, self._item_end, self.position
        if block.first is None:
            block.first_start = op.start
        block.link(op, None)
        return op

    def _end_item(self) -> int:
        self._item_end = self.token_end
        if self.source.has_comments:
            comment = TRAILING_COMMENT.match(self.text, self.token_end)
            if comment is not None:
                self._item_end = comment.end()
        return self._item_end

    def _read_op(self, block: Block) -> None:
        if block.last is not None and block.last.has(TERMINATOR):
            message = f"'{block.last.name}' must be the last op in its block"
            raise self.error(message, block.last.start)
        line = self._templates.line_at(self.text, self.position)
        op = None if line is None else self._repeat_earlier_line(line, block)
        if op is None:
            op = self._begin(Op(UNKNOWN_OP, ""), block)
            self._read_guarded(op) if block.parent.parent.has(SYMBOL_TABLE) else self._read_new(op)
            op.end = self._end_item()
            if line is not None:
                self._templates.learn(line, op, self._uses)
        op.record_uses()
        if op.has(CALL | TYPED_REFERENCE) or op.successors:
            self.referrers.append(op)

    def _repeat_earlier_line(self, line: SplitLine, block: Block) -> Op | None:
        template = self._templates.find(line, self._scope)
        if template is None:
            return None
        token_end = self.token_end
        self.advance_to(line.end)
        ends_here = self.sees("%") or self.sees("}") or self._sees_another_item()
        op = template.instantiate(line, self._scope, block) if ends_here else None
        after = self.position
        self.position = line.start
        if op is None:
            self.token_end = token_end
            return None
        self._begin(op, block)
        self.position, self._item_end = after, line.end
        return op

    def _sees_another_item(self) -> bool:
        following = self.next_character()
        return following in '^"' or (following.isalpha() and not self.sees("loc"))

    def _checkpoint(self) -> Checkpoint:
        counts = len(self.referrers), len(self._branching), len(self.warnings)
        return Checkpoint(self._scope, self._labels, self.depth, counts)

    def _forget_regions(self, op: Op, before: Checkpoint) -> None:
        for inner in op.walk()[1:]:
            inner.erased = True
            for value in inner.operands if inner.end else ():
                value.use_count -= 1
        self._scope, self._labels, self.depth = before.scope, before.labels, before.depth
        before.restore_scope()
        referrers, branching, warnings = before.counts
        del self.referrers[referrers:], self._branching[branching:], self.warnings[warnings:]

    def _read_guarded(self, op: Op) -> None:
        """Read a function or the like. If its meaning is uncertain, carry it as text."""
        before = self._checkpoint()
        try:
            self._read_new(op)
        except UncertainError as doubt:
            self._forget_regions(op, before)
            self.warnings.append((doubt.offset, f"{doubt}, so this '{op.name}' is left as it is"))
            self.advance_to(op.start)
            names = self._read_head(op)
            self._define_results(op, names, self._read_opaque(op, names, True))
            op.body_end = op.stop = self.token_end

    def _read_new(self, op: Op) -> None:
        self._uses = []
        names = self._read_head(op)
        after_name = self.token_end
        before = self._checkpoint() if op.has(VARIED_SYNTAX) else None
        if before is not None and op.start in self._unreadable:
            op.definition, before = UNKNOWN_OP, None
        try:
            types = self._read_rest(op, names)
        except ParseError:
            if self._is_hopeless:
                raise
            if before is not None:
                self._unreadable.add(op.start)
                self._forget_regions(op, before)
            elif op.regions or not _may_be_another_op(op):
                raise
            self.advance_to(after_name)
            op.definition, op.operands, op.results, op.successors = UNKNOWN_OP, (), (), ()
            op.regions = ()
            types = self._read_rest(op, names)
        op.body_end = self.token_end
        self.skip_location()
        op.stop = self.token_end
        self._define_results(op, names, types)

    def _read_rest(self, op: Op, names: list[Name]) -> list[Type]:
        parse = op.definition.parse
        if op.generic:
            types = self._read_generic(op)
        elif parse is None:
            types = self._read_opaque(op, names, False)
        else:
            types = parse(self, op)
            if op.has(VARIED_SYNTAX) and self.peek(_CONTINUATION):
                raise self.expected("the end of the op")
        self._verify(op, names, types)
        return types

    def _read_head(self, op: Op) -> list[Name]:
        """Read `%a, %b:2 = name`, and return a name for each result."""
        names: list[Name] = []
        while self.sees("%") and (not names or self.text[self.token_end - 1] == ","):
            start, name = self.position, self.take(NEW_VALUE, "a value's name")
            if self.accept(":"):
                size = self.integer()
                if not 0 < size <= _MAX_RESULTS:
                    raise self.error(f"a group has 1 to {_MAX_RESULTS:,} results", start)
                names += [Name(f"{name}#{index}", start) for index in range(size)]
            else:
                names.append(Name(name, start))
            if not self.accept(","):
                self.expect("=")
        op.generic = self.sees('"')
        op.name = self.take(STRING, "an op")[1:-1] if op.generic else self.word("an op")
        op.definition = self._registry.find(op.name) or UNKNOWN_OP
        if not names and op.definition.without_results is not None:
            op.definition = op.definition.without_results
        self.source.version.op_names.add(op.name)
        if op.definition is UNKNOWN_OP and "." not in op.name and not op.generic:
            self._check_bare_name(op)
        return names

    def _check_bare_name(self, op: Op) -> None:
        """Only old files, and the regions of opaque ops, have ops without a dot."""
        owner = op.parent_op()
        while owner is not None and not owner.has(OPAQUE_OP):
            owner = owner.parent_op()
        if owner is None and op.name not in _BARE_NAMES:
            start = self.token_end - len(op.name)
            raise self.error(f"expected an op, found '{op.name[:40]}'", start)

    def _verify(self, op: Op, names: list[Name], types: list[Type]) -> None:
        if names and len(names) != len(types):
            message = f"'{op.name}' has {count(len(types), 'result')}, but {len(names)} named"
            raise self.error(message, op.start)
        if op.has(TERMINATOR) and op.parent and op.parent.parent.parent.has(SYMBOL_TABLE):
            raise self.error(f"'{op.name}' cannot end a module", op.start)
        if op.definition.verify is not None:
            op.stop = self.token_end  # A record without a parser looks at the text.
            op.results = tuple([Value("its result", type_) for type_ in types])
            try:
                op.definition.verify(op)
            except InvalidOpError as error:
                is_modern = op.name == op.definition.name
                self._is_hopeless = is_modern and isinstance(error, InconsistentOpError)
                raise self.error(str(error), error.op.start) from None

    def _define_results(self, op: Op, names: list[Name], types: list[Type]) -> None:
        assert op.parent is not None
        results: list[Value] = []
        for index, type_ in enumerate(types):
            if names:
                value = self._scope.define(names[index].text, names[index].offset, type_, op.parent)
            else:
                value = Value("", type_)
            value.op = op
            results.append(value)
        op.results = tuple(results)

    def _read_opaque(self, op: Op, names: list[Name], whole: bool) -> list[Type]:
        """Read an op as text. It keeps a record without a parser if its operands are in order."""
        if whole or not op.has(OPAQUE_OP):
            op.definition = UNKNOWN_OP
        op.generic, op.attributes = False, {}
        op.operands, op.regions, op.successors = (), (), ()
        if not OpaqueOpReader(self, self._scope, self._registry, whole).read(op, bool(names)):
            op.definition = UNKNOWN_OP
        return [UNKNOWN] * len(names)

    def _read_generic(self, op: Op) -> list[Type]:
        operands = self.names_in("(", ")")
        if self.accept("["):
            while self.more("]", not op.successors):
                self.add_successor(op)
        if self.accept("<"):
            op.attributes = self._properties()
            op.properties = tuple(op.attributes)
            self.expect(">")
        if self.accept("("):
            while self.more(")", not op.regions):
                self.add_region(op, [], [])
        self.add_attributes(op)
        self.expect(":")
        start, signature = self.position, self.read_type()
        if signature.kind != FUNCTION:
            raise self.error("expected a function type, such as '(i32) -> i32'", start)
        self.add_operands(op, operands, list(signature.inputs))
        return list(signature.outputs)

    def _properties(self) -> dict[str, Attribute]:
        return self.dictionary() if self.sees("{") else {"properties": self.attribute()}

    def name(self) -> Name:
        """Read the name of a value that is used."""
        start = self.position
        end = value_end(self.text, start, len(self.text)) if self.sees("%") else -1
        if end < 0:
            raise self.expected("a value, such as '%x'")
        self.advance_to(end)
        return Name(self.text[start:end], start)

    def argument(self) -> Name:
        """Read the name that an op's header gives to a block argument, and skip its location."""
        start = self.position
        name = Name(self.take(NEW_VALUE, "an argument, such as '%x'"), start)
        self.skip_location()
        return name

    def add_operand(self, op: Op, name: Name, type_: Type) -> None:
        """Look a value up, check its type, and append it to the op's operands."""
        op.operands += (self._scope.lookup(name, type_),)
        self._uses.append(name)

    def add_successor(self, op: Op) -> None:
        """Read a block's label, and append the block to the op's successors."""
        start = self.position
        op.successors += (self._labels.lookup(self.take(LABEL, "a block, such as '^bb1'"), start),)

    def add_region(self, op: Op, names: list[Name], types: list[Type]) -> Region:
        """Read `{...}` as a new region of `op`. The names and types are its entry block's."""
        region = Region(op)
        op.regions += (region,)
        outer_scope, outer_labels = self._scope, self._labels
        if op.has(ISOLATED):
            self._scope = Scope(self)
        self._labels = Labels(self, region)
        height = len(self._scope.defined)
        region.start = self.position
        self.descend()
        self.expect("{")
        region.head_end = self._end_item()
        self._read_blocks(region, names, types)
        region.tail = self._item_end
        self.expect("}")
        region.end = self.token_end
        self.ascend()
        self._labels.close()
        self._scope.leave_region(height)
        if len(region.blocks) > 1:
            self._branching.append(region)
        if op.has(ISOLATED):
            self._close_scope()
        self._scope, self._labels = outer_scope, outer_labels
        return region

    def _read_blocks(self, region: Region, names: list[Name], types: list[Type]) -> None:
        if self.sees("}") and region.parent.generic:
            return
        block = region.add_block()
        for index, name in enumerate(names):
            block.add_argument(self._scope.define(name.text, name.offset, types[index], block))
        if self.sees("^"):
            self._read_label(block)
        while not self.sees("}"):
            if self.sees("^"):
                block = self._read_label(None)
            elif self.position < len(self.text):
                self._read_op(block)
            else:
                raise self.error("this '{' is never closed", region.start)

    def _read_label(self, entry: Block | None) -> Block:
        start = self.position
        block = self._labels.define(self.take(LABEL, "a block's name"), start, entry)
        block.label_lead = self._item_end
        if self.accept("("):
            first = True
            while self.more(")", first):
                start, name = self.position, self.take(NEW_VALUE, "an argument, such as '%x'")
                self.expect(":")
                block.add_argument(self._scope.define(name, start, self.read_type(), block))
                self.skip_location()
                first = False
        self.expect(":")
        block.label_end = self._end_item()
        return block

    def _close_scope(self) -> None:
        """Check the uses that the order of the text does not vouch for."""
        self._scope.close()
        doubtful = self._scope.used_early
        while self._branching:
            for block in self._branching.pop().blocks[1:]:
                doubtful += block.arguments
                doubtful += [value for op in block.ops() for value in op.results]
        dominance = Dominance()
        try:
            for value in doubtful:
                for user in value.users():
                    verify_use(value, user, dominance)
        except InvalidOpError as error:
            raise self.error(str(error), error.op.start) from None


def _may_be_another_op(op: Op) -> bool:
    """Return whether text that fails as a known op could be valid all the same.

    Inside an opaque op, a bare name such as `return` may belong to that op's dialect.
    """
    owner = op.parent_op()
    is_inside_opaque = owner is not None and owner.has(OPAQUE_OP)
    return is_inside_opaque and not op.has(OPAQUE_OP) and "." not in op.name
