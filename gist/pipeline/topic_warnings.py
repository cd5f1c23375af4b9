"""Warnings about a topic's papers: too few of them, or outlier dates."""

import datetime

from gist.pipeline.inputs import TopicInputs
from gist.pipeline.timeline import describe_late_date, find_date_range, list_timeline_papers
from gist.progress import Progress, ignore_progress

_MIN_PAPER_COUNT = 25


def list_size_warnings(topic: TopicInputs) -> list[str]:
    """Return one warning if the topic has some papers, but fewer than `_MIN_PAPER_COUNT`."""
    if topic.precomputed:
        return []
    count = len(topic.find_papers(None, ignore_progress).papers)
    if not 0 < count < _MIN_PAPER_COUNT:
        return []
    remedy = "Import"
    if topic.settings.scope.is_defined_by_name:
        correction = topic.library.correct_topic_name(topic.name)
        remedy = f"Try {f'“{correction}”' if correction else 'a shorter or more usual name'}, or import"
    return [
        f"The library has only {count} paper{'s' * (count > 1)} on “{topic.name}”, so the "
        f"taxonomy will be thin. {remedy} or fetch more papers."
    ]


def list_date_warnings(
    topic: TopicInputs, step_ends: list[datetime.date], progress: Progress, include_early: bool = False
) -> list[str]:
    """Return a warning for each paper that has an outlier date after all of `step_ends`.

    `include_early` adds the outliers before the other papers, which the first step does extract.
    """
    timeline_end = max(step_ends, default=datetime.date.min)
    if not include_early and not topic.library.has_papers_between(timeline_end, datetime.date.max):
        return []
    papers = list_timeline_papers(topic, progress)
    min_date, max_date = find_date_range(topic, papers)
    warnings = []
    if topic.settings.end and (count := sum(not p.is_dated and p.date > timeline_end for p in papers)):
        warnings.append(
            f"`end` is {topic.settings.end}, which omits {count} undated paper{'s' * (count > 1)}. "
            "Unset `end`, or import the papers again with dates."
        )
    for paper in papers:
        if paper.date > max(max_date, timeline_end):
            effect = (
                "No step reads it before that day"
                if paper.date > topic.today
                else "No step reads it until more papers of that period arrive, or `end` is set to include it"
            )
            cause = f"{describe_late_date(paper.date, topic.today)}. {effect}"
        elif include_early and paper.date < min_date:
            cause = "long before the topic's other papers. It is read, but does not affect the timeline"
        else:
            continue
        warnings.append(
            f"“{paper.title}” ({paper.id}) is dated {paper.date}, {cause}. "
            "If the date is wrong, import the paper again with its id and the correct date."
        )
    return warnings
