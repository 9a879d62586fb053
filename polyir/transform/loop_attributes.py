"""The one policy for the attributes and directives of a loop that is restructured.

| Attribute | When the loop is bounded, split or copied | When it is reordered | When it goes |
|---|---|---|---|
| A name | A copy gets a fresh one. | It follows its loop. | It goes. |
| An estimate | It is dropped. | It is dropped. | It goes. |
| A claim, such as `parallel` | It stays. | It is dropped. | It goes. |
| A request, such as a pipeline | Each part gets it. | It follows its loop. | There is a warning. |
| Any other | The rewrite is refused. | The rewrite is refused. | The rewrite is refused. |
"""

from __future__ import annotations

from functools import cached_property

from polyir.analysis.values.loop_view import loop_name, user_name
from polyir.dialects.directives.loops import (
    AttributeRole,
    FunctionDirectives,
    attributes_in_role,
    given_name,
    name_attribute,
    warn_unhonoured,
)
from polyir.ir.attributes import Attribute, string_attribute
from polyir.ir.core import Op, describe_op
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.nesting import loops_in, strings_in
from polyir.support.names import NameTable
from polyir.transform.errors import TransformError


class LoopAttributes:
    """Applies the policy to the loops of one function."""

    def __init__(self, function: Op, rewriter: Rewriter) -> None:
        self._function, self._rewriter = function, rewriter

    @cached_property
    def directives(self) -> FunctionDirectives:
        """The directives of the function's loops."""
        return FunctionDirectives(self._function)

    @cached_property
    def _names(self) -> NameTable:
        names = strings_in(self._function)
        return NameTable(names + [name.removesuffix("_outer") for name in names])

    def note_names(self) -> NameTable:
        """Return the names that are taken. Call it before ops come in from another function."""
        return self._names

    def fresh_name(self, wish: str) -> str:
        """Return a name that no loop of the function has."""
        return self._names.fresh(wish)

    def make_names_unique(self) -> None:
        """Give a new name to each loop that has an earlier one's, or only a number."""
        names = {op: name for op in self._function.walk() if op.regions and (name := loop_name(op))}
        table, seen = NameTable(names.values()), set[str]()
        for op, name in names.items():
            is_parallel = (roles := op.loop()) is not None and roles.is_parallel
            if (name in seen or name.startswith("%")) and not is_parallel:
                self.detach(op)
                self.set(op, name_attribute(table.fresh(name.replace("%", "loop"))))
            seen.add(name)

    def objection(self, loop: Op) -> str:
        """Return what keeps a pass from restructuring `loop`, as the rest of a sentence."""
        step = self.directives.pending_step(loop)
        return _unknown(loop) if step is None else f"is yet to be scheduled by {describe_op(step)}"

    def require_rules(self, loop: Op) -> None:
        """Raise TransformError if `loop` has an attribute for which there is no rule."""
        if _unknown(loop):
            raise TransformError(f"{describe_op(loop)} {_unknown(loop)}")

    def is_pipelined(self, loop: Op) -> bool:
        """Return whether `loop` is to be pipelined, or flattened into a pipeline."""
        if not loop.has_extra_attributes():  # Even a handle finds a loop by an attribute.
            return False
        directives = self.directives.of(loop)
        return directives.interval is not None or directives.flatten

    def is_anonymous(self, loop: Op) -> bool:
        """Return whether `loop` has no name and no request, so that nothing is lost if it goes."""
        roles = AttributeRole.PROPERTY, AttributeRole.ORDER_CLAIM, AttributeRole.ESTIMATE
        return len(attributes_in_role(loop, *roles)) == len(loop.extra_attributes())

    def drop(self, loop: Op, *roles: AttributeRole) -> None:
        """Drop the estimates of a loop that has changed, and its attributes in these roles."""
        stale = attributes_in_role(loop, AttributeRole.ESTIMATE, *roles)
        self._rewriter.remove_attributes(loop, list(stale))

    def drop_claims(self, loop: Op) -> None:
        """Drop what may be untrue of a loop whose accesses have been reordered or added to."""
        self.drop(loop, AttributeRole.ORDER_CLAIM, AttributeRole.DISTANCE_CLAIM)

    def detach(self, loop: Op) -> None:
        """Turn the schedule ops that name `loop` into attributes, as it is to lose its name."""
        self._copy_requests(loop, loop)
        for op in self.directives.schedule_ops(loop):
            if not any(result.use_count for result in op.results):
                self._rewriter.erase(op)

    def retire(self, loop: Op) -> None:
        """Prepare for `loop` to be unrolled away, and warn of the requests that go with it."""
        for op in loop.walk() if attributes_in_role(loop, AttributeRole.NEST_NAME) else [loop]:
            self.detach(op)
        directives = self.directives.of(loop)
        if directives.interval is not None or directives.dataflow:
            request = "dataflow" if directives.interval is None else "pipeline"
            warn_unhonoured(
                loop, f"this loop is unrolled fully, so its {request} directive is lost"
            )

    def adapt_copy(self, original: Op, copy: Op, names_all: bool) -> None:
        """Give the loops in a copy fresh names; with `names_all`, also those that had none."""
        models = loops_in(original)
        if models and (step := self.directives.pending_step(original)) is not None:
            warn_unhonoured(step, f"this {step.name} reaches only the first copy of a loop")
        for model, op in zip(models, loops_in(copy), strict=True):
            roles = op.loop()
            if roles is None or not (names_all or op.has_extra_attributes()):
                continue
            self._copy_requests(model, op)
            named = attributes_in_role(op, AttributeRole.NAME, AttributeRole.NEST_NAME)
            for name, attribute in named.items():
                if isinstance(attribute.value, str):
                    self._rewriter.set_attribute(
                        op, name, string_attribute(self._names.fresh(attribute.value))
                    )
            if (
                names_all
                and not given_name(op)
                and not roles.is_parallel
                and len(op.results) == len(roles.inits)
            ):
                fresh = self._names.numbered(user_name(roles.variables[0].name) + "_", 1)
                self.set(op, name_attribute(fresh))

    def set(self, loop: Op, attributes: dict[str, Attribute]) -> None:
        """Add attributes to a loop."""
        for name, attribute in attributes.items():
            self._rewriter.set_attribute(loop, name, attribute)

    def _copy_requests(self, model: Op, loop: Op) -> None:
        self.set(loop, self.directives.by_handle(model).as_attributes())


def _unknown(loop: Op) -> str:
    name = next(iter(attributes_in_role(loop, AttributeRole.UNKNOWN)), "")
    return name and f"has the attribute '{name}', whose meaning is unknown"
