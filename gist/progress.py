"""How long work reports back."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with (activity, done, total); total is 0 when unknown. It may raise Cancelled."""


def ignore_progress(activity: str, done: int, total: int) -> None:
    """The progress callback of a caller who does not watch."""
