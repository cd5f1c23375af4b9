"""Errors that a user can act on."""


class GistError(Exception):
    """Its message names the cause and what to do, and is shown without a traceback."""


class Cancelled(GistError):
    """Raised from a progress callback to stop work; whatever was paid for is kept."""
