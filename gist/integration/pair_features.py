"""Features of concept pairs for the ancestor and synonym classifiers."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from scipy import sparse

from gist.integration.facets import FACET_HEADINGS
from gist.integration.graph import ROOT_ROW, CandidateGraph, Pair, to_sparse_matrix
from gist.integration.membership import Membership
from gist.integration.name_parsing import is_contrasting
from gist.integration.name_relations import NameRelations
from gist.integration.networks import CONCEPT_OUTPUTS, NAME_OUTPUTS
from gist.numerics.arrays import Floats, Rows
from gist.numerics.neighbours import find_nearest_neighbours
from gist.numerics.vectors import normalize_rows
from gist.text.tfidf import compute_idf

_MAX_NEIGHBORS, _MIN_COSINE = 14, 0.2
_MAX_SIBLING_LIST_LENGTH = 12
_PAIRS_PER_BATCH = 20_000
_ENDPOINT_FEATURES = (
    "mention_weight",
    "subtree_support",
    "explicit_descendants",
    "lexical_children",
    "non_topic_stem_count",
    "has_topic",
    "has_topic_head",
    "lift",
    "topic_frequency",
    "task_fraction",
    "is_relative",
    "has_based_suffix",
    "top_level_fraction",
    "is_conjunction",
    "is_single_word",
    "is_generic",
    "member_fraction",
    "coherence",
    "phrase_frequency",
    "left_closure",
    "right_closure",
    "narrower_frequency",
    "library_size",
    "total_mention_weight",
    *NAME_OUTPUTS,
    *CONCEPT_OUTPUTS,
)


class PairFeatures:
    """Considers only pairs linked by papers, stems or embeddings, so the cost is near linear."""

    def __init__(
        self,
        graph: CandidateGraph,
        relations: NameRelations,
        reliable_edges: Mapping[Pair, float],
        concept_features: Mapping[str, Floats],
        membership: Membership,
    ) -> None:
        """`concept_features` include the concept network's outputs."""
        self._membership = membership
        self._graph, self._relations, self._concept_features = graph, relations, concept_features
        shape = (len(graph), len(graph))
        self._edge_support = to_sparse_matrix(
            {pair: weight for pair, weight in reliable_edges.items() if pair[0] != ROOT_ROW}, shape
        )
        self._support_fractions = (
            self._edge_support + 0.5 * (relations.ancestor_support - self._edge_support).maximum(0)
        ) / (graph.mention_weights + 0.5)
        self._sibling_weights = siblings = _compute_sibling_weights(graph)
        known_edges = (self._support_fractions + relations.subsumption).minimum(1).tocsr()
        squared_similarity = relations.similarity.power(2)
        child_sums = known_edges @ graph.residual_embeddings
        self._child_centroids = normalize_rows(child_sums)
        self._known_edges = known_edges
        self._pooled_support = {
            "parent_of_similar": known_edges @ squared_similarity / (squared_similarity.sum(axis=0) + 0.5),
            "similar_is_parent": squared_similarity @ self._support_fractions,
            "parent_of_sibling": known_edges @ siblings / (siblings.sum(axis=0) + 0.5),
            "parent_of_broader": self._support_fractions @ relations.subsumption,
            "narrower_is_parent": relations.subsumption @ self._support_fractions,
        }
        self._pooled_support = {name: matrix.tocsr() for name, matrix in self._pooled_support.items()}
        self._quote_stems = _compute_quote_stems(graph)

    def find_candidate_pairs(self, rows: Rows) -> tuple[Rows, Rows]:
        """Return the (parents, children) among `rows` that the classifiers should score."""
        neighbors = find_nearest_neighbours(
            self._graph.residual_embeddings[rows], _MIN_COSINE, _MAX_NEIGHBORS
        )
        neighbors += find_nearest_neighbours(
            normalize_rows(self._membership.centroids[rows]), _MIN_COSINE, _MAX_NEIGHBORS
        )
        link_scores = sum(self._pooled_support.values(), self._known_edges + self._relations.subsumption.T)
        linked = link_scores[rows][:, rows] >= 0.1
        parents, children = (rows[indexes] for indexes in (linked + neighbors + neighbors.T).tocoo().coords)
        return parents[parents != children], children[parents != children]

    def __call__(self, parents: Rows, children: Rows) -> dict[str, Floats]:
        if not len(parents):
            return {}
        starts = range(0, len(parents), _PAIRS_PER_BATCH)
        batches = [
            self._compute_batch(
                parents[start : start + _PAIRS_PER_BATCH], children[start : start + _PAIRS_PER_BATCH]
            )
            for start in starts
        ]
        return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}

    def _compute_batch(self, parents: Rows, children: Rows) -> dict[str, Floats]:
        endpoint_features = {
            f"{endpoint}_{name}": self._concept_features[name][rows]
            for endpoint, rows in (("parent", parents), ("child", children))
            for name in _ENDPOINT_FEATURES
        }
        return (
            self._compute_support_features(parents, children)
            | self._compute_lexical_features(parents, children)
            | self._compute_cooccurrence_features(parents, children)
            | self._compute_paper_features(parents, children)
            | endpoint_features
        )

    def _compute_paper_features(self, parents: Rows, children: Rows) -> dict[str, Floats]:
        probabilities = sparse.csr_array(self._membership.probabilities)
        sizes = probabilities.sum(axis=1)
        shared = (probabilities[parents] * probabilities[children]).sum(axis=1)
        centroids, names = normalize_rows(self._membership.centroids), self._graph.residual_embeddings
        facets = np.column_stack([self._concept_features[facet] for facet in FACET_HEADINGS])
        return {
            "child_papers_in_parent": shared / (sizes[children] + 0.5),
            "parent_papers_in_child": shared / (sizes[parents] + 0.5),
            "centroid_cosine": np.vecdot(centroids[parents], centroids[children]),
            "parent_name_to_child_papers": np.vecdot(names[parents], centroids[children]),
            "child_name_to_parent_papers": np.vecdot(names[children], centroids[parents]),
            "same_facet": np.vecdot(facets[parents], facets[children]),
        }

    def _compute_support_features(self, parents: Rows, children: Rows) -> dict[str, Floats]:
        graph, ancestor_support = self._graph, self._relations.ancestor_support
        unrelated = (
            graph.count_co_mentions(parents, children)
            - ancestor_support[parents, children]
            - ancestor_support[children, parents]
        )
        fractions = self._support_fractions.tocsr()
        pooled = {
            name: matrix[parents, children].clip(max=1) for name, matrix in self._pooled_support.items()
        }
        return pooled | {
            "co_mention_fraction": graph.count_co_mentions(parents, children)
            / np.minimum(graph.mention_weights[parents], graph.mention_weights[children]).clip(min=1),
            "is_explicit": ancestor_support[parents, children] > 0,
            "edge_support": np.log1p(self._edge_support[parents, children]),
            "support_fraction": fractions[parents, children],
            "reverse_support_fraction": fractions[children, parents],
            "unrelated_co_mentions": unrelated.clip(min=0) / (graph.mention_weights[children] + 0.5),
            "sibling_weight": np.log1p(self._sibling_weights[parents, children]),
            "competing_support": fractions.sum(axis=0)[children] - fractions[parents, children],
        }

    def _compute_lexical_features(self, parents: Rows, children: Rows) -> dict[str, Floats]:
        graph, stem_matrix = self._graph, self._graph.non_topic_stem_matrix
        idf = compute_idf(len(graph), stem_matrix.sum(axis=0))
        shared_stems = stem_matrix[parents] * stem_matrix[children]
        covered_stems = stem_matrix[parents] * graph.stem_matrix[children]
        shared_idf, total_idf = shared_stems @ idf, stem_matrix @ idf
        # Low for common stems: "learning".
        stem_weights = -np.log(graph.stem_occurrences.background_fraction + 0.01)
        common_weight = covered_stems @ stem_weights
        parent_only = (stem_matrix[parents] - covered_stems) @ stem_weights
        child_only = (stem_matrix[children] - shared_stems) @ stem_weights
        subsumption = self._relations.subsumption[parents, children]
        reverse_subsumption = self._relations.subsumption[children, parents]
        has_topic_head = self._concept_features["has_topic_head"]
        contrast_mask = np.array(list(map(is_contrasting, graph.stem_columns)))
        lexical_children = self._concept_features["lexical_children"]
        heads = np.array([graph.stem_columns[parsed.head] for parsed in graph.parsed_names])
        same_head = (heads[parents] == heads[children]) * stem_matrix[parents, heads[parents]]
        is_supported = (self._relations.ancestor_support[parents, children] > 0) | (parent_only == 0)
        cosines = np.vecdot(graph.residual_embeddings[parents], graph.residual_embeddings[children])
        return {
            "subsumption": subsumption,
            "reverse_subsumption": reverse_subsumption,
            "is_lexical_child": subsumption >= 0.8,
            "lexical_fan_out": subsumption * lexical_children[parents]
            + reverse_subsumption * lexical_children[children],
            "parent_only_weight": np.log1p(parent_only),
            "child_only_weight": np.log1p(child_only),
            "weighted_jaccard": common_weight / (common_weight + parent_only + child_only),
            "contrast_weight": (common_weight > 0) * np.log1p(np.minimum(parent_only, child_only)),
            "both_qualify_topic": has_topic_head[parents] * has_topic_head[children] * (subsumption == 0),
            "parent_coverage": covered_stems @ idf / total_idf[parents],
            "child_coverage": shared_idf / total_idf[children],
            "same_non_topic_stems": np.isclose(
                shared_idf, np.maximum(total_idf[parents], total_idf[children])
            ),
            "has_contrast_stem": abs(stem_matrix[parents] - stem_matrix[children]) @ contrast_mask > 0,
            "same_head": same_head,
            "is_supported": is_supported,
            "unsupported_same_head": same_head * ~is_supported,
            "unsupported_overlap": (common_weight > 0) * ~is_supported,
            "child_has_parent_head": graph.stem_matrix[children, heads[parents]],
            "residual_cosine": cosines,
            "excess_cosine": (cosines - 0.6).clip(min=0),
            "raw_cosine": np.vecdot(graph.embeddings[parents], graph.embeddings[children]),
            "children_cosine": np.vecdot(self._child_centroids[parents], graph.residual_embeddings[children]),
        }

    def _compute_cooccurrence_features(self, parents: Rows, children: Rows) -> dict[str, Floats]:
        occurrences, stem_matrix = self._graph.occurrences, self._graph.non_topic_stem_matrix
        frequency = occurrences.topic_frequency
        observed = (occurrences.on_topic[parents] * occurrences.on_topic[children]).sum(axis=1)
        expected = frequency[parents] * frequency[children] / max(occurrences.topic_text_count, 1)
        return {
            "cooccurrence_given_child": (observed - expected) / (frequency[children] + 2),
            "cooccurrence_given_parent": (observed - expected) / (frequency[parents] + 2),
            "parent_in_quotes": (stem_matrix[parents] * self._quote_stems[children]).sum(axis=1)
            / stem_matrix.sum(axis=1)[parents],
        }


def _compute_sibling_weights(graph: CandidateGraph) -> sparse.csr_array:
    """Return how often papers list two concepts as siblings, shape (n, n), normalised by list length."""
    sibling_lists: dict[tuple[str, int, str], set[int]] = defaultdict(set)
    for statement in graph.statements:
        quote = statement.relation.quote if statement.parent == ROOT_ROW else ""
        sibling_lists[statement.paper, statement.parent, quote].add(statement.child)
    weights: dict[Pair, float] = defaultdict(float)
    for members in (
        members for members in sibling_lists.values() if len(members) <= _MAX_SIBLING_LIST_LENGTH
    ):
        for row in members:
            for other in members - {row}:
                weights[other, row] += 1 / (len(members) - 1)
    return to_sparse_matrix(weights, (len(graph), len(graph)))


def _compute_quote_stems(graph: CandidateGraph) -> sparse.csr_array:
    """Return the fraction of each concept's quotes with each stem not in its name, shape (n, stems)."""
    counts: dict[Pair, float] = defaultdict(float)
    quote_counts = np.full(len(graph), 0.5)
    for statement in graph.statements:
        quote_counts[statement.child] += 1
        stems = (
            graph.parser.extract_stems(statement.relation.quote) - graph.parsed_names[statement.child].stems
        )
        for stem in stems & graph.stem_columns.keys():
            counts[statement.child, graph.stem_columns[stem]] += 1
    return (to_sparse_matrix(counts, graph.non_topic_stem_matrix.shape) / quote_counts[:, None]).tocsr()
