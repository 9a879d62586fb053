"""The error that a front end reports as a ParseError, and its warning."""


class TranslationError(Exception):
    """A construct cannot be translated. The innermost statement or expression adds the place."""


class KernelWarning(UserWarning):
    """A kernel loses bits that matter, or may not give what its function gives on NumPy."""
