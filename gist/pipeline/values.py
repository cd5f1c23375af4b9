"""The values that describe a step, its papers and its cost."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from gist.corpus.paper import Paper
from gist.errors import GistError
from gist.settings import Settings
from gist.taxonomy.diff import Change

COMPLETE, OUTDATED = "", "outdated"  # values of `variant`; any other is from `hash_request_settings`
PRECOMPUTED_EXTRACTOR = "file"  # the extractor name under which precomputed extractions are stored

Purpose = Literal["reading", "naming", "placement"]
Outcome = Literal[
    "read",
    "read earlier",
    "over budget",
    "no section",
    "not in the file",
    "failed",
    "cap reached",
    "budget reached",
    "outdated",
]
OUTCOME_DESCRIPTIONS: Mapping[Outcome, str] = {
    "read": "Read in this step",
    "read earlier": "Read in an earlier step",
    "over budget": "The budget went to more promising papers",
    "no section": "Its title and abstract are used; it has no Related Work section",
    "not in the file": "The file of extractions does not have it",
    "failed": "The language model gave no reply; a later step may try again",
    "cap reached": "The money cap was reached",
    "budget reached": "The step's token budget was reached",
    "outdated": "Its section has changed; a later step may read it again",
}


class NoPapersError(GistError):
    def __init__(self, message: str, suggestions: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.suggestions = suggestions  # topic names


class PaperMatch(NamedTuple):
    paper: Paper
    relevance: float
    is_included: bool  # by the user, or as an example


@dataclass(frozen=True)
class TopicPreview:
    matches: tuple[PaperMatch, ...]  # most relevant first
    borderline: tuple[Paper, ...]  # the best of the papers that do not match
    excluded: tuple[Paper, ...]
    suggestions: tuple[str, ...]  # other names, if nothing matches


class ExtractionKey(NamedTuple):
    extractor: str
    paper: str
    section_hash: str
    variant: str = COMPLETE


@dataclass(frozen=True)
class Step:
    """The summary of a step. Step 0 is the topic before any extraction."""

    id: str
    parent: str | None
    number: int
    end: datetime.date | None
    settings: Settings
    encoder: str
    library_revision: int
    log_position: int
    created: datetime.datetime
    budget: int = 0
    concept_count: int = 0  # excluding the root
    topic_paper_count: int = 0
    extracted_paper_count: int = 0
    extracted_tokens: int = 0  # planned cost, whether paid in this attempt or a previous one
    changes: tuple[Change, ...] = ()
    metrics: Mapping[str, float] = field(default_factory=dict)
    tokens_paid: int = 0
    dollars: float = 0.0
    naming_warning: str | None = None  # why some concepts got no name or definition from the LLM


@dataclass(frozen=True, slots=True)
class StepPaper:
    """A paper on the topic, and its outcome in a step."""

    paper: str
    relevance: float
    outcome: Outcome
    tokens: int = 0
    extractor: str | None = None  # None until it has been extracted
    error_message: str | None = None
    section_hash: str = ""  # with `extractor`, `paper` and `variant`, the key of its extraction
    variant: str = ""
    stale_quotes: tuple[str, ...] = ()  # extracted from a previous section, and absent from this step's

    @property
    def extraction_key(self) -> ExtractionKey:
        return ExtractionKey(self.extractor or "", self.paper, self.section_hash, self.variant)

    @property
    def reason(self) -> str:
        return self.error_message or OUTCOME_DESCRIPTIONS[self.outcome]


@dataclass(frozen=True)
class Estimate:
    step: int
    end: datetime.date
    topic_paper_count: int
    pending_paper_count: int
    pending_tokens: int
    budget: int
    paper_count: int  # the approximate number that fits the budget
    tokens: int  # for extraction and naming
    dollars: float | None  # None if the model's prices are unknown
    naming_concept_count: int = 0  # the approximate number that the LLM names or defines
    naming_tokens: int = 0  # included in `tokens`


@dataclass(frozen=True)
class LedgerEntry:
    time: datetime.datetime
    step: int | None  # None if it counts against the next step
    purpose: Purpose
    subject: str  # a paper, a concept or a term
    tokens: int
    dollars: float
    price_known: bool  # if False, `dollars` is a lower bound


def describe_spending(entries: Sequence[LedgerEntry]) -> str:
    text = f"{sum(e.tokens for e in entries):,} tokens and ${sum(e.dollars for e in entries):,.4f}"
    unpriced_tokens = sum(entry.tokens for entry in entries if not entry.price_known)
    return (
        f"{text}, plus the unknown price of {unpriced_tokens:,} of those tokens" if unpriced_tokens else text
    )
