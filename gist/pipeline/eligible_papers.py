"""The papers that a step may extract."""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from gist.corpus.paper import Paper
from gist.pipeline.extraction_keys import hash_request_settings, hash_section
from gist.pipeline.inputs import TopicInputs
from gist.pipeline.values import COMPLETE, StepPaper
from gist.progress import Progress


@dataclass(frozen=True)
class EligiblePapers:
    """All mappings are keyed by paper id."""

    papers: Mapping[str, Paper]
    relevance: Mapping[str, float]
    extracted: Mapping[str, StepPaper]  # the previous step's entries that have an extraction
    pending: list[Paper]  # never extracted, changed since, or failed under other settings
    background: tuple[str, ...]  # the summaries of a fixed sample of the other papers


def filter_relevant_papers(
    topic: TopicInputs, previous_entries: Iterable[StepPaper], end: datetime.date | None, progress: Progress
) -> EligiblePapers:
    """Return the topic's papers up to `end`, for the step after the one with `previous_entries`."""
    selection = topic.find_papers(end, progress)
    papers = {paper.id: paper for paper in selection.papers}
    relevance = dict(zip(papers, map(float, selection.relevance), strict=True))
    excluded_ids = topic.settings.scope.excluded_ids
    extracted = {e.paper: e for e in previous_entries if e.extractor and e.paper not in excluded_ids}
    # Papers with a previous or precomputed extraction bypass the relevance filter.
    for paper in topic.library.get_papers(
        sorted({*extracted, *topic.precomputed} - papers.keys() - excluded_ids)
    ):
        if end is None or paper.date <= end or paper.id in extracted:
            papers[paper.id] = paper
            relevance[paper.id] = min(relevance.values(), default=1.0)
    valid_variants = (COMPLETE, hash_request_settings(topic.settings))

    def is_pending(paper: Paper) -> bool:
        if not (paper.id in topic.precomputed if topic.settings.extractor == "ready" else paper.related_work):
            return False
        if (entry := extracted.get(paper.id)) is None:
            return True
        if end and paper.date > end:
            return False
        return entry.section_hash != hash_section(paper) or entry.variant not in valid_variants

    background = tuple(paper.summary for paper in selection.background)
    return EligiblePapers(papers, relevance, extracted, list(filter(is_pending, papers.values())), background)
