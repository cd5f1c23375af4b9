"""A step's extraction stage: reuse saved extractions, pay for the others, record each paper's outcome."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from gist.budget import Budget
from gist.errors import Cancelled, GistError
from gist.extraction.extractor import PREVIOUS_NAMES, Extraction, Extractor
from gist.pipeline.eligible_papers import EligiblePapers
from gist.pipeline.extraction_keys import hash_request_settings, hash_section
from gist.pipeline.inputs import ExtractionStore, TopicInputs
from gist.pipeline.values import COMPLETE, OUTDATED, ExtractionKey, Outcome, StepPaper
from gist.progress import Progress


def extract_papers(
    topic: TopicInputs,
    eligible: EligiblePapers,
    token_costs: Mapping[str, int],
    selected_ids: Sequence[str],
    extractor: Extractor,
    store: ExtractionStore,
    progress: Progress,
) -> list[StepPaper]:
    """Return an entry for every eligible paper; first those with an extraction, in extraction order."""
    with store.open_budget() as budget:
        stage = _ExtractionStage(topic, eligible, token_costs, extractor, store, budget, store.load())
        stage.extract_selected(selected_ids, progress)
        return stage.build_entries(selected_ids)


@dataclass
class _ExtractionStage:
    topic: TopicInputs
    eligible: EligiblePapers
    token_costs: Mapping[str, int]
    extractor: Extractor
    store: ExtractionStore
    budget: Budget
    saved: dict[ExtractionKey, Extraction]
    keys: dict[str, ExtractionKey] = field(default_factory=dict)  # of the selected papers, by paper id

    def extract_selected(self, selected_ids: Sequence[str], progress: Progress) -> None:
        names = (*PREVIOUS_NAMES.get(self.extractor.name, ()), self.extractor.name)
        # The key of a complete result comes last, so it takes precedence over an unusable response.
        candidate_keys = (
            self._build_key(id, is_usable)._replace(extractor=name)
            for id in selected_ids
            for is_usable in (False, True)
            for name in names
        )
        self.keys = {key.paper: key for key in candidate_keys if key in self.saved}
        papers = [self.eligible.papers[id] for id in selected_ids if id not in self.keys]
        batches = self.extractor.extract(self.topic.name, papers, self.budget)
        for batch in batches:
            self._save_batch(batch)
            try:
                progress("Reading papers", len(self.keys), len(selected_ids))
            except (Cancelled, KeyboardInterrupt) as interruption:
                # The extractor yields the responses in flight, which are paid for, then re-raises.
                for remaining_batch in chain([batches.throw(interruption)], batches):
                    self._save_batch(remaining_batch)
                raise
        if selected_ids and not self.keys:
            refusal = next(reversed(self.budget.rejections.values()), None)
            cause = (
                f"a call first reserves the most it can cost. {refusal} Raise the budget or the cap"
                if refusal
                else "the model did not answer. Check the model"
            )
            raise GistError(
                f"None of the {len(papers)} chosen papers could be read: {cause}, and advance again."
            )

    def build_entries(self, selected_ids: Sequence[str]) -> list[StepPaper]:
        eligible, keys, selected = self.eligible, self.keys, set(selected_ids)
        entries = {id: self._carry_forward(e) for id, e in eligible.extracted.items() if id not in keys}
        entries |= {id: self._build_entry(keys[id]) for id in selected_ids if id in keys}
        entries |= {
            id: StepPaper(
                id, eligible.relevance[id], self._get_skip_reason(id, selected), self.token_costs.get(id, 0)
            )
            for id in eligible.papers
            if id not in entries
        }
        stale_quotes = self._find_stale_quotes()
        return [replace(entry, stale_quotes=tuple(sorted(stale_quotes[id]))) for id, entry in entries.items()]

    def _save_batch(self, batch: Sequence[Extraction]) -> None:
        extractions = {self._build_key(item.paper, not item.error_message): item for item in batch}
        self._save_extractions(extractions)
        self.keys.update((key.paper, key) for key in extractions)

    def _save_extractions(self, extractions: Mapping[ExtractionKey, Extraction]) -> None:
        self.store.save(extractions, self.budget)
        self.saved |= extractions

    def _build_key(self, paper_id: str, is_usable: bool) -> ExtractionKey:
        variant = COMPLETE if is_usable else hash_request_settings(self.topic.settings)
        section_hash = hash_section(self.eligible.papers[paper_id])
        return ExtractionKey(self.extractor.name, paper_id, section_hash, variant)

    def _build_entry(self, key: ExtractionKey) -> StepPaper:
        error_message = self.saved[key].error_message
        return StepPaper(
            key.paper,
            self.eligible.relevance[key.paper],
            "failed" if error_message else "read",
            self.token_costs[key.paper],
            key.extractor,
            error_message,
            key.section_hash,
            key.variant,
        )

    def _carry_forward(self, entry: StepPaper) -> StepPaper:
        """Update the previous step's `entry`. A changed section retains the relations it still quotes."""
        entry = replace(entry, relevance=self.eligible.relevance.get(entry.paper, 0.0))
        paper = self.eligible.papers.get(entry.paper)
        if paper and (section_hash := hash_section(paper)) != entry.section_hash:
            key = entry.extraction_key._replace(section_hash=section_hash, variant=OUTDATED)
            if key not in self.saved:
                section, relations = paper.related_work or "", self.saved[entry.extraction_key].relations
                retained = tuple(relation for relation in relations if relation.quote in section)
                self._save_extractions({key: Extraction(paper.id, retained)})
            entry = replace(entry, section_hash=section_hash, variant=OUTDATED, error_message=None)
        if entry.variant == OUTDATED:
            return replace(entry, outcome="outdated")
        return replace(entry, outcome="failed" if entry.error_message else "read earlier")

    def _get_skip_reason(self, paper_id: str, selected_ids: set[str]) -> Outcome:
        if paper_id not in self.token_costs:
            return "not in the file" if self.topic.settings.extractor == "ready" else "no section"
        if paper_id not in selected_ids:
            return "over budget"
        if refusal := self.budget.rejections.get(paper_id):
            return "cap reached" if refusal.is_money_cap else "budget reached"
        return "failed"

    def _find_stale_quotes(self) -> Mapping[str, set[str]]:
        stale_quotes: dict[str, set[str]] = defaultdict(set)
        for extraction in self.saved.values():
            if paper := self.eligible.papers.get(extraction.paper):
                section = paper.related_work or ""
                stale_quotes[paper.id] |= {r.quote for r in extraction.relations if r.quote not in section}
        return stale_quotes
