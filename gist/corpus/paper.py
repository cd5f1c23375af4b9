"""A paper of the library."""

import datetime
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `gist --help` imports this module and must not load NumPy
    from gist.numerics.arrays import Vectors


@dataclass(frozen=True, slots=True)
class Paper:
    id: str
    title: str
    date: datetime.date
    abstract: str = ""
    authors: tuple[str, ...] = ()
    related_work: str | None = None  # Markdown
    url: str | None = None
    is_dated: bool = field(default=True, compare=False, repr=False)  # if False, `date` is the import date

    @property
    def formatted_year(self) -> str:
        return str(self.date.year) if self.is_dated else "n.d."

    @property
    def summary(self) -> str:
        """The text that is encoded and searched."""
        return f"{self.title}. {self.abstract}"


type PaperVectors = Callable[[Sequence[Paper]], Vectors]
"""Returns the embeddings of the papers' summaries, which are encoded on first use and then stored."""
