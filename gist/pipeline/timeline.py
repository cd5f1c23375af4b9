"""The end dates of a topic's steps: those planned at creation, then one for each later import."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

from gist.corpus.paper import Paper
from gist.errors import GistError
from gist.pipeline.dates import (
    DEFAULT_STEP_COUNT,
    compute_default_step_ends,
    compute_step_ends,
    find_typical_range,
)
from gist.pipeline.eligible_papers import filter_relevant_papers
from gist.pipeline.extraction_keys import hash_request_settings, hash_section
from gist.pipeline.inputs import PreviousStep, TopicInputs
from gist.pipeline.preview import list_suggestions
from gist.pipeline.values import NoPapersError
from gist.progress import Progress
from gist.relevance.scope import TopicScope


@dataclass(frozen=True)
class PlannedTimeline:
    ends: Sequence[datetime.date]
    library_revision: int  # at which `ends` was planned
    scope: TopicScope  # for which `ends` was planned
    creation_date: datetime.date  # of the topic, in UTC


def plan_step_ends(topic: TopicInputs, progress: Progress) -> list[datetime.date]:
    """Divide the topic's dated papers into steps. Undated papers join the last step, unless `end` is set."""
    name, settings = topic.name, topic.settings
    papers = list_timeline_papers(topic, progress)
    if not papers and not topic.library.count_papers():
        raise NoPapersError("The library is empty. Import or fetch papers first.")
    if not papers:
        if not settings.scope.is_defined_by_name:
            raise NoPapersError(
                f"No paper in the library fits the definition of “{name}”. Change it, or import papers."
            )
        suggestions = list_suggestions(topic)
        hint = f"Did you mean {' or '.join(f'“{other}”' for other in suggestions)}? " if suggestions else ""
        raise NoPapersError(
            f"No paper in the library is about “{name}”. {hint}You can also define the topic by a "
            "description or by example papers, take the whole library, or import or fetch papers on it.",
            suggestions,
        )
    first_date = min(paper.date for paper in papers)
    if settings.end and first_date > settings.end:
        raise GistError(f"The first paper on “{name}” dates from {first_date}. Set `end` to a later date.")
    min_date, max_date = find_date_range(topic, papers)
    if first_date > max_date:
        raise NoPapersError(
            f"The first paper to read on “{name}” is dated {first_date}, "
            f"{describe_late_date(first_date, topic.today)}. "
            "Import it again with the correct date, or set `end` to include it."
        )
    papers = [paper for paper in papers if paper.date <= (settings.end or max_date)]
    last_date = max(paper.date for paper in papers)
    if settings.start and not settings.end and last_date < settings.start:
        raise GistError(f"The last paper on “{name}” dates from {last_date}. Set `start` to an earlier date.")
    typical_papers = [paper for paper in papers if paper.is_dated and paper.date >= min_date] or papers
    if settings.steps or settings.start:
        dates = [paper.date for paper in typical_papers]
        ends = compute_step_ends(dates, settings.steps or DEFAULT_STEP_COUNT, settings.start, settings.end)
    else:
        ends = compute_default_step_ends(typical_papers, settings.end)
    # A step may not use a later paper, so the first step contains all the examples that define the topic.
    min_end = max(
        (paper.date for paper in papers if paper.id in settings.examples), default=datetime.date.min
    )
    return [*(end for end in ends[:-1] if end >= min_end), settings.end or last_date]


def find_additional_end(
    topic: TopicInputs, head: PreviousStep, planned: PlannedTimeline, progress: Progress
) -> datetime.date | None:
    """Return the end of one step beyond `planned`, or None if it would have the same input as `head`."""
    new_papers = _find_new_papers(topic, head, planned, progress)
    stale_papers = _find_stale_papers(topic, head)
    end = head.step.end or datetime.date.min
    if later_dates := [paper.date for paper in (*new_papers, *stale_papers) if paper.date > end]:
        _, max_date = find_date_range(topic, list_timeline_papers(topic, progress))
        end = max((date for date in later_dates if date <= max_date), default=end)
    is_changed = stale_papers or (head.step.end and topic.settings.scope != head.step.settings.scope)
    is_changed = is_changed or _is_naming_due(topic, head)
    return end if is_changed or any(paper.date <= end for paper in new_papers) else None


def list_timeline_papers(topic: TopicInputs, progress: Progress) -> Sequence[Paper]:
    """Return the papers whose dates define the timeline: the precomputed ones, or else the relevant ones."""
    # Every step runs the relevance filter, so run it in both cases to reject an invalid name now.
    relevant_papers = topic.find_papers(None, progress).papers
    return topic.library.get_papers(topic.precomputed) if topic.precomputed else relevant_papers


def find_date_range(topic: TopicInputs, papers: Sequence[Paper]) -> tuple[datetime.date, datetime.date]:
    """Return the bounds of the dates that may end a step.

    They extend to `settings.end`, and to undated and included papers, which are never outliers.
    """
    min_date, max_date = find_typical_range((paper.date for paper in papers if paper.is_dated), topic.today)
    included_ids = topic.settings.scope.required_ids
    exempt_dates = (
        p.date for p in papers if not p.is_dated or (p.id in included_ids and p.date <= topic.today)
    )
    return min_date, max([max_date, topic.settings.end or max_date, *exempt_dates])


def describe_late_date(date: datetime.date, today: datetime.date) -> str:
    return "which is in the future" if date > today else "long after the topic's other papers"


def _is_naming_due(topic: TopicInputs, head: PreviousStep) -> bool:
    """Return whether naming was enabled after `head`, or was incomplete there under other settings."""
    step, settings = head.step, topic.settings
    is_incomplete = step.naming_warning or not step.settings.naming_model
    is_changed = settings.naming_key != step.settings.naming_key
    return bool(step.end and settings.naming_model and is_incomplete and is_changed)


def _find_stale_papers(topic: TopicInputs, head: PreviousStep) -> list[Paper]:
    """Return the papers whose section changed after `head`, or that failed under other settings."""
    has_new_settings = hash_request_settings(topic.settings) != hash_request_settings(head.step.settings)
    retry_ids = {
        e.paper for e in head.papers if has_new_settings and (e.outcome == "failed" or e.error_message)
    }
    hashes = {entry.paper: entry.section_hash for entry in head.papers if entry.extractor}
    papers = topic.library.get_papers(sorted({*hashes, *retry_ids}))
    return [paper for paper in papers if paper.id in retry_ids or hashes[paper.id] != hash_section(paper)]


def _find_new_papers(
    topic: TopicInputs, head: PreviousStep, planned: PlannedTimeline, progress: Progress
) -> list[Paper]:
    """Return the papers that are new on the topic since `head`, or that have gained a section."""
    is_library_unchanged = planned.library_revision == topic.library_revision or (
        head.step.number > len(planned.ends) and head.step.library_revision == topic.library_revision
    )
    has_same_scope = topic.settings.scope == planned.scope
    if topic.settings.extractor != "ready" and is_library_unchanged and has_same_scope:
        # Without an import, only a paper whose date was in the future at planning can become eligible.
        creation_date = planned.creation_date - datetime.timedelta(days=1)  # in any time zone
        checked_until = max(head.step.end or creation_date, creation_date)
        if not topic.library.has_papers_between(checked_until, topic.today):
            return []
    previous_candidate_ids = {entry.paper for entry in head.papers if entry.tokens}
    eligible = filter_relevant_papers(topic, head.papers, None, progress)
    new_papers = [paper for paper in eligible.pending if paper.id not in previous_candidate_ids]
    if topic.settings.extractor != "ready":
        # An abstract that `head` saw and rejected is not new, even if later papers raise its score.
        previous_ids = {entry.paper for entry in head.papers}
        imported_ids = topic.library.list_ids_changed_since(head.step.library_revision)
        new_papers += [
            paper
            for id, paper in eligible.papers.items()
            if id not in previous_ids
            and (id in imported_ids or paper.date > (head.step.end or datetime.date.min))
        ]
    if end := topic.settings.end:
        changed_ids = topic.library.list_ids_changed_since(planned.library_revision)
        new_papers = [paper for paper in new_papers if paper.date <= end or paper.id in changed_ids]
    return new_papers
