"""Features of (paper, concept) pairs that depend on the texts and the tree alone."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from gist.assignment.collection import PaperCollection, centre_rows
from gist.assignment.result import build_subtree_matrix
from gist.embeddings.encoder import Encoder
from gist.numerics.arrays import Rows, Scores, Vectors
from gist.numerics.vectors import normalize_rows
from gist.taxonomy.model import Taxonomy
from gist.text.stems import stem_content_words
from gist.text.tfidf import build_count_matrix, compute_idf, compute_tfidf

_MAX_NAMES_PER_CONCEPT = 6
_PATH_LENGTH = 3
_CONTRAST_PENALTY = 2

Feature = tuple[Scores, Rows]
"""A (papers, concepts) matrix, and the column of it that describes each concept: its own or an ancestor's."""


def describe_paths(taxonomy: Taxonomy) -> list[str]:
    """Return for each concept the labels from it upwards without the root's, then its definition."""
    descriptions = []
    for id in taxonomy.depths:
        labels = map(taxonomy.label, (taxonomy.get_root_path(id)[:0:-1] or [id])[:_PATH_LENGTH])
        definition = taxonomy.concepts[id].remove_generated_definition().definition
        descriptions.append("; ".join(filter(None, [*labels, definition])))
    return descriptions


class PairFeatures:
    """Columns follow `taxonomy.depths`. Column 0 is the root, which stands for "fits no concept"."""

    def __init__(self, taxonomy: Taxonomy, collection: PaperCollection, encoder: Encoder) -> None:
        self.taxonomy, self.collection = taxonomy, collection
        concepts = [taxonomy.concepts[id] for id in taxonomy.depths]
        columns = {concept.id: column for column, concept in enumerate(concepts)}
        paths = [[columns[id] for id in taxonomy.get_root_path(concept.id)] for concept in concepts]
        self.own_columns = np.arange(len(concepts))
        self.parent_columns = np.array([path[max(len(path) - 2, 0)] for path in paths])
        self.branch_columns = np.array([path[min(1, len(path) - 1)] for path in paths])
        self.subtrees = build_subtree_matrix(taxonomy)
        self._label_vectors = encoder.encode([concept.label for concept in concepts])
        self._path_vectors = encoder.encode(describe_paths(taxonomy))
        names = [concept.names[:_MAX_NAMES_PER_CONCEPT] for concept in concepts]
        self._first_names = np.cumsum([0, *map(len, names[:-1])])
        self._name_stems = [stem_content_words(name) for group in names for name in group]
        self._path_cosines = collection.vectors @ self._path_vectors.T
        self._centred_path_cosines = collection.centred_vectors @ centre_rows(self._path_vectors).T
        self._label_matches = self._match_labels()

    def estimate_fit(self) -> Scores:
        """Return rough (papers, concepts) scores, by which each paper's concepts are shortlisted."""
        centred_cosines, _, summary_coverage, *_ = self._label_matches
        return self._path_cosines + self._centred_path_cosines + centred_cosines + 0.5 * summary_coverage

    def generate_matches(self) -> Iterator[Feature]:
        """Yield measures of how well the texts match: of the concept, of its parent and of its branch."""
        yield self._path_cosines, self.own_columns
        yield self._centred_path_cosines, self.own_columns
        yield self.collection.centred_vectors @ self._compute_contrasts().T, self.own_columns
        parent_columns = np.where(self.parent_columns, self.parent_columns, self.branch_columns)
        for matches in self._label_matches:
            for columns in (self.own_columns, parent_columns, self.branch_columns):
                yield matches, columns
        for field in (self.collection.titles, self.collection.summaries):
            counts = field.count_phrases(self._name_stems)
            yield self._reduce_names(counts / (counts + 1)), self.own_columns

    def generate_priors(self) -> Iterator[ArrayLike]:
        """Yield properties of concepts, papers and the tree, which broadcast to (papers, concepts)."""
        vectors, tree_vector = self.collection.vectors, self._path_vectors.mean(axis=0)
        child_counts = np.array([len(self.taxonomy.children[id]) for id in self.taxonomy.depths])
        yield self.own_columns == 0
        yield child_counts == 0
        yield np.log1p(child_counts.clip(max=12))
        yield np.log1p([min(len(self._name_stems[row]), 8) for row in self._first_names])
        yield vectors @ self._label_vectors[0][:, None]  # how close the paper is to the topic
        yield vectors @ normalize_rows(tree_vector)[:, None]
        yield np.linalg.norm(tree_vector)  # how narrow the tree is
        yield np.log1p(min(len(child_counts), 600))
        yield np.log(min(len(vectors), 100))
        yield np.log(min(len(vectors) / len(child_counts), 5))
        yield np.log1p(self.collection.summaries.lengths.clip(max=150))[:, None]

    def _compute_contrasts(self) -> Vectors:
        """Return for each concept the direction that tells it from the others: their whitened vectors."""
        lineages = self.subtrees[:, 1:] @ centre_rows(self._label_vectors)[1:]
        vectors = normalize_rows(centre_rows(self._path_vectors) + centre_rows(normalize_rows(lineages)))
        covariance = vectors.T @ vectors + _CONTRAST_PENALTY * np.eye(vectors.shape[1], dtype=np.float32)
        return normalize_rows(np.linalg.solve(covariance, vectors.T).T)

    def _match_labels(self) -> Sequence[Scores]:
        collection, terms = self.collection, {"": 0}
        name_counts = build_count_matrix(self._name_stems, terms)[:, :-1]
        stems, term_columns = list(terms), collection.find_term_columns(list(terms))
        idf = collection.idf[term_columns]
        # Each name's weights sum to 1. Terms that are rare among papers and names weigh more.
        name_idf = compute_idf(len(self._name_stems), name_counts.sign().sum(axis=0))
        weights = compute_tfidf(name_counts.sign(), (0.3 + idf.clip(max=3)) * name_idf)
        weights = weights.multiply(1 / (weights.sum(axis=1) + 1e-9)[:, None]).astype(np.float32)
        counts = collection.summaries.counts[:, term_columns].toarray()
        term_matches = (
            collection.titles.counts[:, term_columns].sign().toarray(),
            counts / (counts + 1),
            collection.titles.match_stems(stems),
            collection.summaries.match_stems(stems),
        )
        tfidf_products = collection.tfidf_vectors[:, term_columns] @ compute_tfidf(name_counts, idf).T
        return [
            collection.centred_vectors @ centre_rows(self._label_vectors).T,
            *(self._reduce_names(matches @ weights.T) for matches in term_matches),
            self._reduce_names(tfidf_products.toarray()),
            collection.vectors @ self._label_vectors.T,
            collection.vectors @ normalize_rows(self.subtrees.T @ self._path_vectors).T,
        ]

    def _reduce_names(self, name_scores: Scores) -> Scores:
        """Map (papers, names) scores to each concept's best."""
        scores, name_counts = (
            name_scores.T[self._first_names],
            np.diff([*self._first_names, len(name_scores.T)]),
        )
        for rank in range(1, name_counts.max()):
            rows = np.flatnonzero(name_counts > rank)
            scores[rows] = np.maximum(scores[rows], name_scores.T[self._first_names[rows] + rank])
        return scores.T.astype(np.float32, copy=False)
