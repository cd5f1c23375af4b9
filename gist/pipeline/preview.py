"""The papers that a topic matches, for a user to check before a step."""

from collections.abc import Iterable

from gist.pipeline.eligible_papers import filter_relevant_papers
from gist.pipeline.inputs import TopicInputs
from gist.pipeline.values import PaperMatch, StepPaper, TopicPreview
from gist.progress import Progress


def build_preview(
    topic: TopicInputs, previous_entries: Iterable[StepPaper], progress: Progress
) -> TopicPreview:
    """Return the topic's papers of any date, after the step with `previous_entries`."""
    eligible, scope = filter_relevant_papers(topic, previous_entries, None, progress), topic.settings.scope
    matches = (
        PaperMatch(paper, eligible.relevance[id], is_included=id in scope.required_ids)
        for id, paper in eligible.papers.items()
    )
    return TopicPreview(
        tuple(sorted(matches, key=lambda match: (-match.relevance, match.paper.id))),
        tuple(
            paper for paper in topic.find_papers(None, progress).borderline if paper.id not in eligible.papers
        ),
        tuple(topic.library.get_papers(topic.settings.exclude)),
        () if eligible.papers else list_suggestions(topic),
    )


def list_suggestions(topic: TopicInputs) -> tuple[str, ...]:
    return topic.library.suggest_topic_names(topic.name) if topic.settings.scope.is_defined_by_name else ()
