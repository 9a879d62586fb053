"""The error that a front end raises within itself, and reports as a ParseError."""


class TranslationError(Exception):
    """A construct cannot be translated. The innermost statement or expression adds the place."""
