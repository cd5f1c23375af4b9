"""What the facade passes to the pipeline, which never accesses the store itself."""

import datetime
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from gist.budget import Budget
from gist.corpus.paper import Paper
from gist.curation.values import Decision
from gist.emergence.values import Forecast
from gist.extraction.extractor import Extraction
from gist.integration.values import Integration
from gist.pipeline.values import ExtractionKey, Step, StepPaper
from gist.progress import Progress
from gist.relevance.scope import TopicScope
from gist.settings import Settings
from gist.taxonomy.model import Taxonomy

if TYPE_CHECKING:
    from gist.relevance.filter import TopicPapers


class PaperLibrary(Protocol):
    def count_papers(self) -> int: ...

    def get_papers(self, ids: Iterable[str]) -> list[Paper]: ...

    def find_topic_papers(
        self, topic_name: str, end: datetime.date | None, progress: Progress, scope: TopicScope
    ) -> TopicPapers: ...

    def correct_topic_name(self, topic_name: str) -> str | None: ...

    def suggest_topic_names(self, topic_name: str) -> tuple[str, ...]: ...

    def has_papers_between(self, after: datetime.date, until: datetime.date) -> bool: ...

    def list_ids_changed_since(self, revision: int) -> set[str]: ...


class PreviousStep(Protocol):
    """The step that the next one starts from, with the curator's decisions applied."""

    step: Step
    log: Sequence[Decision]

    @property
    def taxonomy(self) -> Taxonomy: ...

    @property
    def papers(self) -> Sequence[StepPaper]: ...

    @property
    def forecast(self) -> Forecast | None: ...

    def build_integration(self) -> Integration: ...


@dataclass(frozen=True)
class TopicInputs:
    name: str
    settings: Settings
    library: PaperLibrary
    library_revision: int
    precomputed: Mapping[str, Extraction]  # by paper id; empty unless `settings.extractor` is "ready"
    today: datetime.date

    def find_papers(self, end: datetime.date | None, progress: Progress) -> TopicPapers:
        return self.library.find_topic_papers(self.name, end, progress, self.settings.scope)


@dataclass(frozen=True)
class ExtractionStore:
    load: Callable[[], dict[ExtractionKey, Extraction]]
    # Commits at once, with the budget's unrecorded charges. Otherwise an interrupted step would pay twice.
    save: Callable[[Mapping[ExtractionKey, Extraction], Budget], None]
    open_budget: Callable[[], AbstractContextManager[Budget]]
