"""Decisions, their overrides, review proposals and integrity findings."""

import datetime
from dataclasses import dataclass
from typing import Literal

from gist.taxonomy.diff import ChangeKind
from gist.taxonomy.model import Concept, Edge
from gist.taxonomy.partial import Candidate

OverrideKey = tuple[str | None, ...]
SuggestionKind = Literal["synonym", "regrouping"]


@dataclass(frozen=True, slots=True)
class ConceptOverride:
    concept: Concept
    status: Literal["kept", "rejected", "retired", "merged", "open", "absent"]
    merge_target: str | None = None

    @property
    def key(self) -> OverrideKey:
        return ("concept", self.concept.id)


@dataclass(frozen=True, slots=True)
class EdgeOverride:
    edge: Edge
    status: Literal["kept", "rejected", "deferred", "open", "absent"]

    @property
    def key(self) -> OverrideKey:
        return ("edge", *self.edge.link)


@dataclass(frozen=True, slots=True)
class RelationOverride:
    paper: str
    parent: str | None
    child: str
    quote: str
    supports: str | None  # the concept whose edge quotes it
    status: Literal["discarded", "open"]

    @property
    def key(self) -> OverrideKey:
        return ("relation", self.paper, self.parent, self.child)


@dataclass(frozen=True, slots=True)
class PaperOverride:
    """Status "filed" gives the paper exactly `concepts`, which may be empty. "open" lets the model decide."""

    paper: str
    concepts: tuple[str, ...]
    status: Literal["filed", "open"]

    @property
    def key(self) -> OverrideKey:
        return ("paper", self.paper)


@dataclass(frozen=True, slots=True)
class SuggestionOverride:
    """Status "dismissed" stops each of `names` from being suggested as a `kind` for the concept `target`."""

    kind: SuggestionKind
    names: tuple[str, ...]
    target: str
    status: Literal["dismissed", "open"]

    @property
    def key(self) -> OverrideKey:
        return ("suggestion", self.kind, self.target, *self.names)


Override = ConceptOverride | EdgeOverride | RelationOverride | PaperOverride | SuggestionOverride


@dataclass(frozen=True)
class Decision:
    number: int  # 1-based position in the log
    time: datetime.datetime
    step: int
    action: str
    summary: str
    overrides: tuple[Override, ...]
    reversal: tuple[Override, ...]  # the overrides that undo it
    undoes: int | None = None


@dataclass(frozen=True)
class Proposal:
    """An unreviewed edge, or a concept that the last step merged or retired, with its previous `edge`."""

    kind: ChangeKind
    concept: Concept
    edge: Edge
    summary: str
    path: tuple[str, ...]  # labels from the root down to the parent
    step: int | None  # the step that proposed it; None if a curator or a placement did
    affected_count: int  # the number of concepts that it affects
    previous_parents: tuple[str, ...] = ()
    merge_target: str | None = None

    @property
    def key(self) -> str:
        return f"{self.edge.parent}>{self.edge.child}"

    @property
    def is_removal(self) -> bool:
        return self.kind in ("merge", "retirement")

    @property
    def confidence(self) -> float:
        """The edge score, with a discount that each attesting paper halves. A rank, not a probability."""
        if self.is_removal:
            return 0.0
        paper_count = self.edge.support if self.edge.origin == "attested" else 0
        return (1.0 if self.edge.score is None else self.edge.score) * (1 - 0.5 ** (paper_count + 0.5))


@dataclass(frozen=True)
class CandidateSuggestion:
    """A pending candidate as a synonym of `target`, or as a new parent of some children of `target`.

    Unlike a proposal, it is not part of the working taxonomy until it is accepted.
    """

    kind: SuggestionKind
    candidate: Candidate
    target: str  # a concept id
    summary: str


@dataclass(frozen=True)
class Finding:
    check: str
    concept: str
    message: str
