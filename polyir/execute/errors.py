"""The errors that stop a function before its end."""

from __future__ import annotations

from polyir.support.errors import ParseError, PolyirError


class ExecutionError(PolyirError):
    """A function could not be run. `line` and `column` are 0 unless an op is at fault."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message
        self.line = self.column = 0
        self._placed: ParseError | None = None

    def __str__(self) -> str:
        return self.message if self._placed is None else str(self._placed)

    def _place(self, placed: ParseError) -> None:
        self._placed, self.line, self.column = placed, placed.line, placed.column


class UndefinedBehaviorError(ExecutionError):
    """The program has no meaning on this input: it divides by zero, say."""


class FailedAssertionError(UndefinedBehaviorError):
    """A `cf.assert` stopped the program. That is defined, so `check` takes it for a result."""


class StepLimitError(ExecutionError):
    """The program ran for more steps, or needed more memory, than is allowed."""

    @staticmethod
    def beyond(steps: int) -> StepLimitError:
        """Return the error for a run that has used up so many steps."""
        return StepLimitError(f"this runs beyond the limit of {steps:,} steps")


class NotNativeError(ExecutionError):
    """A function cannot be compiled, or its compiled form cannot finish this run."""


class NativeFaultError(NotNativeError):
    """The C compiler failed, or the program that it made crashed."""
