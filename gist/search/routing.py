"""Search within a topic, flat or routed through its taxonomy (§6).

The paper ranks only the papers of the routed concepts. A query is often narrower than any concept, or lies
between two, so here a route raises the scores of its concept's papers and excludes no paper.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.special import softmax

from gist.assignment.result import PaperAssignments
from gist.embeddings.encoder import Encoder
from gist.numerics.arrays import Rows, Scores, Vectors
from gist.numerics.vectors import normalize_rows
from gist.search.features import FEATURE_WEIGHTS, ParsedQuery, compute_features
from gist.search.ranking import combine_scores, select_top_rows
from gist.search.topic_index import TopicIndex
from gist.search.values import Method, Route
from gist.text.acronyms import join_initials
from gist.text.phrases import split_query_phrases
from gist.text.search_terms import extract_terms
from gist.text.tokens import tokenize_search_text

_MAX_ROUTES = 3
_MAX_NAMES_PER_CONCEPT = 6
_MIN_ROUTE_COSINE = 0.5
_NO_ROUTE_COSINE = 0.7  # a concept at this cosine is as likely as "no concept"
_ROUTE_SHARPNESS = 20
_PHRASE_SHARPNESS = 10
_MIN_EXAMPLE_PROBABILITY = 0.5


@dataclass(frozen=True)
class TopicSearch:
    """`assignments` and `index` have the papers in the same order."""

    assignments: PaperAssignments
    index: TopicIndex
    encoder: Encoder
    feature_weights: Mapping[str, float] = field(default_factory=FEATURE_WEIGHTS.copy)

    def score_flat(self, query: str, method: Method) -> Scores:
        lexical = None if method == "dense" else self.index.bm25.score_query(query)
        cosines = None if method == "bm25" else self.index.vectors @ self.encoder.encode([query])[0]
        return combine_scores(lexical, cosines)

    def score_routed(self, text: str, method: Method) -> tuple[Scores, tuple[Route, ...]]:
        """Return (papers,) scores, 0 for a paper that does not match, and the routes of the query."""
        query = self.parse_query(text)
        if method == "bm25":
            return query.bm25_scores, self.find_routes(query)
        if method == "dense":
            query = replace(query, bm25_scores=np.zeros_like(query.bm25_scores))
        features = self.compute_features(query)
        logits = np.sum([weight * features[name] for name, weight in self.feature_weights.items()], axis=0)
        is_match = combine_scores(query.bm25_scores, self.index.vectors @ query.vector) > 0
        scores = np.logaddexp(0, logits - logits.mean()) * is_match
        # A paper that a curator filed under the query's concept precedes the others, whatever its text.
        is_filed = self.assignments.is_example & (features["route_probability"] > _MIN_EXAMPLE_PROBABILITY)
        return scores + is_filed * (1 + scores.max()), self.find_routes(query)

    def parse_query(self, text: str) -> ParsedQuery:
        """Split `text` into phrases, and downweight the generic ones and the topic's name."""
        phrases = split_query_phrases(text)
        vectors = self.encoder.encode([*phrases, text])
        distinctiveness = np.array(list(map(self._compute_distinctiveness, phrases, vectors, strict=False)))
        weights = np.minimum(1, 2 * np.exp(_PHRASE_SHARPNESS * (distinctiveness - distinctiveness.max())))
        weights = weights.astype(np.float32)
        # If every phrase has a high weight, the vector of the full query is used.
        vector = weights.min() * vectors[-1] + (1 - weights.min()) * normalize_rows(weights @ vectors[:-1])
        term_weights = {
            term: weight
            for weight, phrase in sorted(zip(weights.tolist(), phrases, strict=True))
            for term in extract_terms(phrase)
        }
        bm25_scores = weights @ np.array([self.index.bm25.score_query(phrase) for phrase in phrases])
        return ParsedQuery(text, normalize_rows(vector), term_weights, bm25_scores)

    def compute_features(self, query: ParsedQuery) -> dict[str, Scores]:
        cosines = self._compute_name_cosines(query.vector)
        cosines[0] = _NO_ROUTE_COSINE
        concept_probabilities = softmax(_ROUTE_SHARPNESS * cosines)[1:]
        route_probabilities = self.assignments.subtree_probabilities[:, 1:] @ concept_probabilities
        return compute_features(query, self.index, route_probabilities)

    def find_routes(self, query: ParsedQuery) -> tuple[Route, ...]:
        assignments, cosines = self.assignments, self._compute_name_cosines(query.vector)
        cosines[0] = 0
        columns = select_top_rows(cosines - _MIN_ROUTE_COSINE, _MAX_ROUTES)
        weights = {assignments.concept_ids[column]: min(float(cosines[column]), 1) for column in columns}
        return tuple(
            Route(concept, assignments.taxonomy.label(concept), weight, assignments.paper_counts[concept])
            for concept, weight in weights.items()
        )

    def _compute_name_cosines(self, vector: Vectors) -> Scores:
        """Return the (concepts,) cosines between `vector` and each concept's nearest name. 0 is the root."""
        vectors, offsets = self._name_vectors
        return np.maximum.reduceat(vectors @ vector, offsets)

    def _compute_distinctiveness(self, phrase: str, vector: Vectors) -> float:
        """Return the mean cosine to the nearest concept and the nearest paper, or 0 for the topic's name."""
        if set(extract_terms(phrase)) <= self._topic_terms:
            return 0
        return (self._compute_name_cosines(vector).max() + (self.index.vectors @ vector).max()) / 2

    @cached_property
    def _name_vectors(self) -> tuple[Vectors, Rows]:
        """The vectors of the concepts' names, and the row of each concept's first name."""
        concepts = self.assignments.taxonomy.concepts
        groups = [concepts[id].names[:_MAX_NAMES_PER_CONCEPT] for id in self.assignments.concept_ids]
        vectors = self.encoder.encode([name for group in groups for name in group])
        return vectors, np.cumsum([0, *map(len, groups[:-1])])

    @cached_property
    def _topic_terms(self) -> set[str]:
        taxonomy = self.assignments.taxonomy
        initials = join_initials(tokenize_search_text(taxonomy.label(taxonomy.root)))
        return set(extract_terms(" ".join([*taxonomy.concepts[taxonomy.root].names, initials])))
