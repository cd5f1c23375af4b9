"""Result types of the forecast. Imports no model code, so a saved step loads quickly."""

from dataclasses import dataclass
from typing import Literal, get_args

from gist.errors import GistError
from gist.taxonomy.model import Taxonomy
from gist.text.keys import make_name_key

Refinement = Literal["expansion", "specialization", "abstraction"]  # abstraction: only in steps of 0.1.0
REFINEMENTS: tuple[Refinement, ...] = get_args(Refinement)
HORIZON = 2  # the number of steps within which a hypothesis can come true

OutcomeStatus = Literal[
    "hit",  # a step added the concept under the predicted parent
    "misplaced",  # a step added it under another parent
    "miss",
    "pending",  # no hit yet, and fewer than HORIZON steps have run
    "curated",  # the curator added it, so it does not test the forecast
]


@dataclass(frozen=True, slots=True)
class Context:
    """A position in the taxonomy at which a concept may appear (§4.1)."""

    kind: Refinement
    anchor: str  # the concept that would be its parent
    members: tuple[str, ...] = ()  # abstraction: the children that it would group; expansion: its siblings
    prior: float = 0.0  # of a hypothesis, the estimated probability that it comes true

    @classmethod
    def create_under(cls, parent: str, taxonomy: Taxonomy, prior: float) -> Context:
        siblings = tuple(taxonomy.children[parent])
        return cls("expansion" if siblings else "specialization", parent, siblings, prior)

    def describe(self, taxonomy: Taxonomy) -> str:
        anchor = taxonomy.label(self.anchor)
        if self.kind == "abstraction":
            return f"A parent for {', '.join(map(taxonomy.label, self.members))}"
        return f"A new branch of {anchor}" if self.kind == "expansion" else f"A kind of {anchor}"

    def exists_in(self, taxonomy: Taxonomy) -> bool:
        """Return whether the anchor, and the members of an abstraction, exist in `taxonomy`."""
        required = self.members if self.kind == "abstraction" else ()
        return all(concept in taxonomy.concepts for concept in (self.anchor, *required))


@dataclass(frozen=True, slots=True)
class Hypothesis:
    """A named void: a box inside the anchor's box, around papers that no child of the anchor holds."""

    name: str
    context: Context
    center: tuple[float, ...]
    offset: tuple[float, ...]
    similarity: float  # the cosine similarity between the name and the decoded box
    papers: tuple[str, ...] = ()  # by descending match to the name
    candidate: str | None = None  # the id of the pending candidate with this name

    def is_named_in(self, taxonomy: Taxonomy) -> bool:
        """Return whether `taxonomy` has a concept with this name, or this candidate under any name."""
        keys = (make_name_key(name) for concept in taxonomy.concepts.values() for name in concept.names)
        return self.candidate in taxonomy.concepts or make_name_key(self.name) in keys


@dataclass(frozen=True, slots=True)
class BoxPrior:
    """The distribution from which a step of store format 1 sampled boxes, as the moments of Alg. 3."""

    context: Context  # its `prior` is the probability that the next concept appears there
    weight: float
    squared_weight: float
    mean: tuple[float, ...]  # of the d unit sizes, then the d unit positions
    squared_deviations: tuple[float, ...]


@dataclass(frozen=True)
class Forecast:
    hypotheses: tuple[Hypothesis, ...] = ()  # by descending score

    def get_hypotheses_under(self, concept: str, taxonomy: Taxonomy) -> list[Hypothesis]:
        """Return the hypotheses in the subtree of `concept`, except those that edits made obsolete."""
        anchors = {concept, *taxonomy.get_descendants(concept)}
        return [
            h
            for h in self.hypotheses
            if h.context.anchor in anchors and h.context.exists_in(taxonomy) and not h.is_named_in(taxonomy)
        ]

    def find_hypothesis(self, name: str) -> Hypothesis:
        for hypothesis in self.hypotheses:
            if make_name_key(hypothesis.name) == make_name_key(name):
                return hypothesis
        raise GistError(f"The latest step has no hypothesis “{name}”. `gist hypotheses` lists them.")


@dataclass(frozen=True, slots=True)
class Outcome:
    name: str
    anchor: str  # the predicted parent
    status: OutcomeStatus
    concept: str | None = None  # the id of the added concept that matches the name
    delay: int = 0  # the number of steps after which `concept` was found


@dataclass(frozen=True)
class Outcomes:
    """The outcomes of one forecast."""

    outcomes: tuple[Outcome, ...]  # one for each hypothesis, in order
    controls: tuple[Outcome, ...]  # as many of the best pending candidates, each under its suggested parent
    is_final: bool  # whether HORIZON steps have run

    @property
    def tested_count(self) -> int:
        return sum(outcome.status != "curated" for outcome in self.outcomes)

    @property
    def hits(self) -> int:
        return sum(outcome.status == "hit" for outcome in self.outcomes)

    @property
    def control_hits(self) -> int:
        return sum(outcome.status == "hit" for outcome in self.controls)
