"""Assign papers to the concepts that they are about."""

from collections.abc import Collection, Mapping
from types import MappingProxyType

import numpy as np

from gist.assignment.collection import PaperCollection
from gist.assignment.features import PairFeatures
from gist.assignment.model import Scorer, load_networks
from gist.assignment.result import PaperAssignments
from gist.assignment.values import MAX_CONCEPTS, MAX_PAPERS
from gist.embeddings.encoder import Encoder
from gist.errors import GistError
from gist.taxonomy.model import Taxonomy

Examples = Mapping[str, Collection[str]]
"""By paper id, the ids of the concepts that a user chose. An empty collection means that none fits."""


def assign_papers(
    taxonomy: Taxonomy,
    collection: PaperCollection,
    encoder: Encoder,
    examples: Examples = MappingProxyType({}),
) -> PaperAssignments:
    """Score each paper against the concepts. `encoder` must be the reference encoder.

    A paper in `examples` gets exactly those concepts, and informs the scores of the other papers. Ids that
    `taxonomy` or `collection` lacks are ignored.
    """
    columns = {concept: column for column, concept in enumerate(taxonomy.depths)}
    probabilities = np.zeros((len(collection), len(columns)), np.float32)
    for paper in examples.keys() & collection.rows.keys():
        concepts = [id for id in examples[paper] or [taxonomy.root] if id in columns]
        probabilities[collection.rows[paper], [columns[id] for id in concepts]] = 1
    is_example = probabilities.any(axis=1)
    if len(collection) and taxonomy.edges:
        scorer = Scorer(PairFeatures(taxonomy, collection, encoder), probabilities)
        scores = scorer.score_concepts(load_networks())
        probabilities[~is_example] = scores[~is_example]
    else:
        probabilities[:, 0] = 1
    return PaperAssignments(taxonomy, collection.ids, probabilities, is_example)


def require_supported_size(taxonomy: Taxonomy, paper_count: int) -> None:
    if paper_count > MAX_PAPERS:
        raise GistError(
            f"Cannot assign {paper_count:,} papers; the limit is {MAX_PAPERS:,}. Split the input."
        )
    if (concept_count := len(taxonomy.concepts) - 1) > MAX_CONCEPTS:
        raise GistError(
            f"The taxonomy has {concept_count:,} concepts; the limit is {MAX_CONCEPTS:,}. Use a branch of it."
        )
