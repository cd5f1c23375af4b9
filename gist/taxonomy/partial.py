"""The relations extracted from one paper, and their outcomes in integration."""

from dataclasses import dataclass
from typing import Literal

from gist.taxonomy.model import Concept, Evidence


@dataclass(frozen=True, slots=True)
class Relation:
    parent: str | None  # the surface form in the paper; None denotes the topic
    child: str
    quote: str  # verbatim; empty only for a precomputed relation whose quote is not in the section
    confidence: float = 1.0


@dataclass(frozen=True, slots=True)
class PartialTaxonomy:
    paper: str
    relations: tuple[Relation, ...]


@dataclass(frozen=True, slots=True)
class Candidate:
    """A pending concept that needs more support, or room, or the curator's consent."""

    concept: Concept
    parent: str  # the id of its suggested parent
    evidence: tuple[Evidence, ...]
    score: float
    papers: tuple[str, ...] = ()  # the ids of the papers that are most clearly about it
    members: tuple[str, ...] = ()  # the children of a crowded `parent` that it could group
    synonym_of: str | None = None  # the concept of the taxonomy of which it is probably another name

    @property
    def is_addition(self) -> bool:
        """Whether it would be a new concept of its own, and neither a grouping nor a synonym."""
        return not (self.members or self.synonym_of)


@dataclass(frozen=True, slots=True)
class RelationOutcome:
    """The outcome of an extracted relation. "merged" means that it is included under another name."""

    paper: str
    parent: str | None
    child: str
    outcome: Literal["kept", "merged", "waiting", "dropped"]
    concept: str | None  # the id that the child's name resolved to
    reason: str = ""
