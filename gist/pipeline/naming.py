"""A step's naming stage: an LLM names the facet headings and defines the concepts."""

from collections.abc import Mapping
from dataclasses import replace

from gist.corpus.paper import Paper
from gist.curation.decisions import ActiveOverrides
from gist.emergence.values import Forecast
from gist.integration.values import Integration
from gist.llm.protocol import ChatRequest
from gist.llm.settings import LlmSettings
from gist.naming.prompts import build_request
from gist.naming.targets import Target, apply_texts, list_targets
from gist.naming.values import TextStore
from gist.naming.writer import TextWriter
from gist.pipeline.inputs import PreviousStep
from gist.progress import Progress


def name_concepts(
    integration: Integration,
    forecast: Forecast,
    previous: PreviousStep,
    papers: Mapping[str, Paper],
    settings: LlmSettings,
    store: TextStore,
    progress: Progress,
) -> tuple[Integration, str | None]:
    """Return `integration` with the LLM's text, and a warning if a concept got none."""
    taxonomy, assignments = integration.taxonomy, integration.assignments
    constraints = ActiveOverrides(previous.log, since=len(previous.log)).build_constraints()
    previous_labels = {
        id: concept.label
        for id, concept in previous.taxonomy.concepts.items()
        if "label" in concept.generated_fields
    }

    def build_target_request(target: Target) -> ChatRequest:
        id = target.concept.id
        paper_ids = assignments.list_papers(id) if assignments and id in assignments.columns else ()
        titles = [papers[paper_id].title for paper_id in paper_ids]
        return build_request(target, taxonomy, titles, previous_labels.get(id), settings.max_reply_tokens)

    targets = list_targets(taxonomy, {concept.id for concept in constraints.retained})
    texts, warning = TextWriter(settings, store).write_texts(targets, build_target_request, progress)
    # A banned label would remove the heading, and a candidate's or hypothesis's would block its addition.
    absent_concepts = (*constraints.banned, *(item.concept for item in integration.pending_candidates))
    reserved_names = [name for concept in absent_concepts for name in concept.names]
    reserved_names += (hypothesis.name for hypothesis in forecast.hypotheses)
    return replace(integration, taxonomy=apply_texts(taxonomy, texts, reserved_names)), warning
