"""A taxonomy's concepts as candidate parents: their embeddings, TF-IDF rows and adjacency matrices."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from gist.embeddings.encoder import Encoder
from gist.numerics.arrays import Vectors
from gist.numerics.vectors import normalize_rows
from gist.placement.lexical_features import (
    describe_term,
    extract_genus,
    find_head_word,
    list_character_ngrams,
    list_content_words,
    split_name,
)
from gist.placement.paths import verbalize_euler_path
from gist.placement.values import Term
from gist.taxonomy.model import Concept, Taxonomy
from gist.text.tfidf import TfidfVectorizer


@dataclass(frozen=True)
class TermEmbeddings:
    """(terms, width) unit vectors."""

    name: Vectors
    full: Vectors  # of the name with its definition
    genus: Vectors

    @classmethod
    def from_terms(cls, terms: Sequence[Term], encoder: Encoder) -> TermEmbeddings:
        texts = [*(term.label for term in terms), *map(describe_term, terms), *map(extract_genus, terms)]
        return cls(*np.split(encoder.encode(texts), 3))

    @property
    def combined(self) -> Vectors:
        return normalize_rows(self.name + self.full)


class CandidateParents:
    """Each array has one row, or column, per concept, in the order of `ids`."""

    def __init__(self, taxonomy: Taxonomy, encoder: Encoder) -> None:
        self.taxonomy, self.encoder = taxonomy, encoder
        self.ids = sorted(taxonomy.concepts)
        self.rows = {concept: row for row, concept in enumerate(self.ids)}
        concepts = [taxonomy.concepts[concept] for concept in self.ids]
        terms = [concept_to_term(concept) for concept in concepts]
        self.embeddings = TermEmbeddings.from_terms(terms, encoder)
        self.path_vectors = encoder.encode([verbalize_euler_path(taxonomy, concept) for concept in self.ids])

        self.children = self._build_adjacency(taxonomy.children)
        self.parents = self._build_adjacency(taxonomy.parents)
        self.descendants = self._build_adjacency(
            {concept: taxonomy.get_descendants(concept) for concept in self.ids}
        )
        self.child_counts = self.children.sum(axis=1)

        self.labels, texts = [term.label for term in terms], [describe_term(term) for term in terms]
        self.head_words = np.array([find_head_word(label) for label in self.labels])
        self.first_words = np.array([split_name(label)[0] for label in self.labels])
        self.rows_by_name: dict[str, list[int]] = defaultdict(list)  # by label or synonym
        for row, concept in enumerate(concepts):
            for name in concept.names:
                self.rows_by_name[" ".join(split_name(name))].append(row)
        self.ngram_vectorizer = TfidfVectorizer(self.labels, list_character_ngrams)
        self.word_vectorizer = TfidfVectorizer(texts, list_content_words)
        self.label_ngrams = self.ngram_vectorizer.transform(self.labels)
        self.label_words = self.word_vectorizer.transform(self.labels)
        self.text_words = self.word_vectorizer.transform(texts)

        # All names of one field are similar, so subtract their centroid to expose the differences.
        combined = self.embeddings.combined
        self.centroid = combined.mean(axis=0)
        self.centred = normalize_rows(combined - self.centroid)
        covariance = self.centred.T @ self.centred * (200 / len(self.ids))
        regularized = covariance + np.eye(len(covariance), dtype=np.float32)
        self.whitened = np.linalg.solve(regularized, self.centred.T).T

    def _build_adjacency(self, neighbours: Mapping[str, Iterable[str]]) -> csr_array:
        pairs = [(row, self.rows[other]) for id, row in self.rows.items() for other in neighbours[id]]
        rows, columns = np.array(sorted(pairs), np.intp).reshape(-1, 2).T
        return csr_array((np.ones(len(pairs), np.float32), (rows, columns)), (len(self.ids),) * 2)


def concept_to_term(concept: Concept) -> Term:
    return Term(concept.label, concept.definition)


def remove_concepts(taxonomy: Taxonomy, removed: Collection[str]) -> Taxonomy:
    """Return `taxonomy` without `removed`, which must consist of leaves or complete subtrees."""
    concepts = (concept for concept in taxonomy.concepts.values() if concept.id not in removed)
    return Taxonomy.from_concepts(
        concepts, (edge for edge in taxonomy.edges if edge.child not in removed), taxonomy.root
    )
