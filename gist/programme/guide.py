"""Assign accepted papers to a taxonomy's concepts, to guide grouping and naming."""

import re
from dataclasses import dataclass

import numpy as np

from gist.assignment.assign import assign_papers
from gist.assignment.collection import PaperCollection
from gist.assignment.values import MAX_CONCEPTS
from gist.embeddings.factory import get_reference_encoder
from gist.programme.grouping import Matrix
from gist.programme.morphology import to_title_case
from gist.programme.phrases import Phrase
from gist.programme.similarity import PaperSimilarity, encode_with_progress
from gist.progress import Progress
from gist.taxonomy.model import Taxonomy
from gist.text.search_terms import extract_terms
from gist.text.tfidf import compute_idf


@dataclass(frozen=True)
class GuideAssignment:
    weights: Matrix  # (papers, concepts in use)
    labels: list[list[Phrase]]  # each paper's concepts and their ancestors


def assign_to_guide(similarity: PaperSimilarity, taxonomy: Taxonomy, progress: Progress) -> GuideAssignment:
    encoder, vectors = get_reference_encoder(similarity.encoder), similarity.summary_embeddings
    if encoder is not similarity.encoder:
        summaries = [paper.summary for paper in similarity.papers]
        vectors = encode_with_progress(encoder, summaries, "Reading the papers", progress)
    progress("Reading the taxonomy", 0, 0)
    taxonomy = taxonomy.truncate(MAX_CONCEPTS)
    assignments = assign_papers(taxonomy, PaperCollection(similarity.papers, vectors), encoder)
    columns = np.flatnonzero(assignments.is_in_subtree.any(axis=0))[1:]
    is_member = assignments.is_in_subtree[:, columns]
    paper_counts = is_member.sum(axis=0)
    phrases = [
        _build_phrase(taxonomy.label(assignments.concept_ids[column]), int(paper_count))
        for column, paper_count in zip(columns, paper_counts, strict=True)
    ]
    labels = [list(dict.fromkeys(phrases[index] for index in np.flatnonzero(flags))) for flags in is_member]
    idf = compute_idf(len(is_member), paper_counts, frequency_smoothing=0)
    # The square root lets a paper's less likely concepts count. An unfiled paper gets no weight.
    weights = np.sqrt(assignments.subtree_probabilities[:, columns]) * is_member.any(axis=1, keepdims=True)
    return GuideAssignment(weights * idf, labels)


def _build_phrase(label: str, paper_count: int) -> Phrase:
    label = re.sub(r"(?<=\w) \([^()]*\)$", "", label)
    return Phrase(to_title_case(label), frozenset(extract_terms(label) or [label]), paper_count, paper_count)
