"""The linear model that ranks a topic's papers: its features and their weights."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from gist.numerics.arrays import Scores, Vectors
from gist.search.topic_index import KERNEL_SHARPNESS, TopicIndex

# `python -m benchmarks.training.search` fits these to gold/train.
FEATURE_WEIGHTS = {
    "cosine": 0.071,
    "bm25": 0.253,
    "bm25_fraction": 4.422,
    "title_match": 4.265,
    "summary_coverage": 1.002,
    "title_coverage": 0.809,
    "route_probability": 0.287,
    "feedback_similarity": 0.382,
    "feedback_terms": 7.975,
    "refined_feedback_terms": 7.809,
    "neighbour_score": 0.233,
    "density": -1.89,
}
_FEEDBACK_PAPER_COUNT = 30


@dataclass(frozen=True)
class ParsedQuery:
    """A query whose phrases are weighted by how distinctive they are."""

    text: str
    vector: Vectors
    term_weights: Mapping[str, float]
    bm25_scores: Scores


def compute_features(query: ParsedQuery, index: TopicIndex, route_probabilities: Scores) -> dict[str, Scores]:
    """Return the (papers,) values of each of `FEATURE_WEIGHTS`."""
    summary_coverage, title_coverage = index.compute_coverages(query.term_weights)
    initial_scores = _standardize_scores(
        index.compute_centred_cosines(query.vector)
        + 0.1 * query.bm25_scores / np.maximum(query.bm25_scores.max(), 1e-6)
        + 0.2 * summary_coverage
        + 0.1 * title_coverage
    )
    top_rows = np.argsort(-initial_scores, kind="stable")[:_FEEDBACK_PAPER_COUNT]
    feedback_weights = np.zeros_like(initial_scores)
    feedback_weights[top_rows] = softmax(initial_scores[top_rows])
    kernel = np.exp(KERNEL_SHARPNESS * index.compute_similarities(top_rows))
    feedback_terms = index.compute_term_feedback(feedback_weights)
    neighbour_scores = index.average_neighbours(initial_scores)
    refined_scores = _standardize_scores(initial_scores + neighbour_scores + 30 * feedback_terms)
    bm25_total = np.maximum(query.bm25_scores.sum(), 1e-6)
    return {
        "cosine": _standardize_scores(index.vectors @ query.vector),
        "bm25": np.log1p(query.bm25_scores),
        "bm25_fraction": query.bm25_scores / bm25_total,  # high for a rare term
        "title_match": index.compute_title_cosines(query.text) ** 4,  # high for nearly the full title
        "summary_coverage": summary_coverage,
        "title_coverage": title_coverage,
        "route_probability": route_probabilities,
        "feedback_similarity": np.log(kernel @ feedback_weights[top_rows]),
        "feedback_terms": feedback_terms,
        "refined_feedback_terms": index.compute_term_feedback(softmax(refined_scores)),
        "neighbour_score": neighbour_scores,
        "density": index.densities,  # corrects `feedback_similarity` for papers that resemble many others
    }


def _standardize_scores(scores: Scores) -> Scores:
    return (scores - scores.mean()) / np.maximum(scores.std(), 1e-6)
