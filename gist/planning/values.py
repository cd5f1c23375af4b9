"""Value types of a plan."""

from dataclasses import dataclass
from typing import Literal

from gist.emergence.values import Refinement


@dataclass(frozen=True, slots=True)
class Target:
    """A void or another query, and the papers selected for it."""

    label: str  # display text, with the concept labels at planning time
    kind: Refinement | Literal["topic", "concept", "random"]
    concept: str | None  # the void's parent, or the concept that was the query
    papers: tuple[str, ...]
    tokens: int


@dataclass(frozen=True)
class Plan:
    papers: tuple[str, ...] = ()  # in extraction order, highest gain first
    targets: tuple[Target, ...] = ()  # by descending tokens; they partition `papers`

    @property
    def tokens(self) -> int:
        return sum(target.tokens for target in self.targets)
