"""The identity of a saved extraction, and the detection of extractions that no longer apply."""

import hashlib
from collections.abc import Collection, Iterable
from dataclasses import replace

from gist.corpus.paper import Paper
from gist.pipeline.values import StepPaper
from gist.settings import Settings
from gist.taxonomy.model import Edge, Taxonomy


def hash_section(paper: Paper) -> str:
    return hashlib.sha256((paper.related_work or "").encode()).hexdigest()


def hash_request_settings(settings: Settings) -> str:
    """Hash the settings that can change an LLM response. An unusable one is reused only while they match.

    The migration to format 2 computes the same hash in SQL.
    """
    if settings.extractor != "llm" or (llm := settings.language) is None:
        return settings.extractor
    values = (llm.address, llm.model, llm.max_passage_tokens, llm.max_reply_tokens, llm.reasoning_effort)
    return hashlib.sha256(" ".join(str(value) for value in values if value).encode()).hexdigest()


def remove_stale_evidence(
    taxonomy: Taxonomy, entries: Iterable[StepPaper], excluded_ids: Collection[str]
) -> Taxonomy:
    """Remove stale quotes and those of `excluded_ids`, which a curator's decision would keep on its edge."""
    stale = {(entry.paper, quote) for entry in entries for quote in entry.stale_quotes}

    def filter_evidence(edge: Edge) -> Edge:
        evidence = tuple(
            item
            for item in edge.evidence
            if (item.paper, item.quote) not in stale and item.paper not in excluded_ids
        )
        origin = "inferred" if edge.origin == "attested" and edge.evidence and not evidence else edge.origin
        return replace(edge, evidence=evidence, origin=origin)

    return (
        replace(taxonomy, edges=tuple(map(filter_evidence, taxonomy.edges)))
        if stale or excluded_ids
        else taxonomy
    )
