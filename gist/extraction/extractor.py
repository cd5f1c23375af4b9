"""The interface between the pipeline and the extractors."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from gist.budget import Budget, BudgetExhausted, Charge
from gist.corpus.paper import Paper
from gist.taxonomy.partial import Relation

PREVIOUS_NAMES = {"local-5": ("local-4",)}
"""By extractor name, the earlier names whose saved extractions it reuses, oldest first."""


@dataclass(frozen=True)
class Extraction:
    """The result for one paper. With an `error_message` (a refusal, a truncation) it has no relations."""

    paper: str
    relations: tuple[Relation, ...] = ()
    error_message: str | None = None


ExtractionBatches = Generator[Sequence[Extraction]]


class Extractor(Protocol):
    name: str  # part of the key of a saved extraction

    def estimate_tokens(self, topic: str, paper: Paper) -> int:
        """Return the planned token cost of `paper`. It is called for every unread paper, so must be fast."""

    def extract(self, topic: str, papers: Sequence[Paper], budget: Budget) -> ExtractionBatches:
        """Yield batches of extractions for the caller to save. Skip papers that `budget` cannot cover.

        A cancellation is thrown into the generator, which may first yield the results already charged.
        """


def charge_papers(
    extractor: Extractor, topic: str, papers: Sequence[Paper], budget: Budget
) -> Iterator[Paper]:
    """Charge the estimated tokens of each of `papers`, and yield those that `budget` covers."""
    for paper in papers:
        try:
            budget.add_charge(Charge(paper.id, extractor.estimate_tokens(topic, paper)))
        except BudgetExhausted:
            continue
        yield paper
