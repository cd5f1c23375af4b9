"""The result of assigning a paper, and the limits of one call."""

from dataclasses import dataclass
from typing import Protocol

MAX_PAPERS = 20_000
MAX_CONCEPTS = 5_000


class PaperText(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def title(self) -> str: ...

    @property
    def summary(self) -> str: ...


@dataclass(frozen=True, slots=True)
class Assignment:
    concept: str
    path: tuple[str, ...]  # labels, from the root's down to the concept's
    score: float  # the probability that a survey's author would file the paper here
    reason: str

    def as_json(self) -> dict[str, object]:
        return {"path": list(self.path), "score": self.score, "reason": self.reason}
