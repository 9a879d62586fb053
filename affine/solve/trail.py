"""The constraints that a search has assumed so far, and which of them share variables."""

from __future__ import annotations

from typing import Final

from polyir.affine.conditions import AllOf, AnyOf, Condition, Constraint

_FEW: Final = 16  # So few constraints are solved again faster than they are indexed.


class Trail:
    """The stacks of plain constraints and of disjunctions that a search has assumed."""

    __slots__ = ("_keys", "_names", "_positions", "_users", "choices", "constraints")

    def __init__(self, constraints: list[Constraint], choices: list[AnyOf]) -> None:
        self.constraints = constraints
        self.choices = choices
        self._names: list[list[str]] = []
        self._keys: list[str] = []
        self._users: dict[str, list[int]] = {}
        self._positions: dict[str, int] = {}

    def rewind(self, constraint_count: int, choice_count: int) -> None:
        """Pop both stacks back to these lengths."""
        del self.constraints[constraint_count:]
        del self.choices[choice_count:]
        while len(self._names) > constraint_count:
            for name in self._names.pop():
                self._users[name].pop()
            key = self._keys.pop()
            if self._positions[key] == len(self._keys):
                del self._positions[key]

    def contradicts_itself(self, start: int) -> bool:
        """Return whether a constraint from `start` on is plainly the negation of another."""
        if len(self.constraints) <= _FEW:
            return False
        self._index()
        for constraint in self.constraints[start:]:
            if not constraint.is_equality:
                opposite = constraint.expr.scaled(-1).shifted(-1)
                key = opposite.key()
                if key in self._positions or "=" + key in self._positions:
                    return True
                if "=" + opposite.scaled(-1).key() in self._positions:
                    return True
        return False

    def groups(self, start: int) -> list[list[Constraint]]:
        """Return the constraints linked to those from `start` on, in independent groups."""
        if len(self.constraints) <= _FEW:
            return [self.constraints]
        self._index()
        groups: list[list[Constraint]] = []
        taken: set[int] = set()
        visited: set[str] = set()
        for seed in range(start, len(self.constraints)):
            if seed not in taken:
                members = self._linked(seed, taken, visited)
                groups.append([self.constraints[member] for member in members])
        return groups

    def _linked(self, seed: int, taken: set[int], visited: set[str]) -> list[int]:
        members = [seed]
        taken.add(seed)
        done = 0
        while done < len(members):
            for name in self._names[members[done]]:
                if name not in visited:
                    visited.add(name)
                    for user in self._users[name]:
                        if user not in taken:
                            taken.add(user)
                            members.append(user)
            done += 1
        members.sort()
        return members

    def _index(self) -> None:
        for position in range(len(self._names), len(self.constraints)):
            constraint = self.constraints[position]
            names = [key for key, atom in constraint.expr.all_atoms().items() if not atom.divisor]
            for name in names:
                self._users.setdefault(name, []).append(position)
            self._names.append(names)
            self._keys.append(constraint.key())
            self._positions.setdefault(self._keys[-1], position)


def sort_into(condition: Condition, constraints: list[Constraint], choices: list[AnyOf]) -> None:
    """Append each conjunct of a condition to `constraints` or, if a disjunction, to `choices`."""
    if isinstance(condition, Constraint):
        constraints.append(condition)
    elif isinstance(condition, AnyOf):
        choices.append(condition)
    else:
        assert isinstance(condition, AllOf)
        for part in condition.parts:
            sort_into(part, constraints, choices)
