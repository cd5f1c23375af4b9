"""A quick estimate of the papers that each candidate would explain, before there is a tree to assign to."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from gist.assignment.collection import centre_rows
from gist.integration.graph import ROOT_ROW, CandidateGraph
from gist.numerics.arrays import Scores, Vectors
from gist.numerics.vectors import normalize_rows

_TEXT_BONUS, _TITLE_BONUS = 0.12, 0.14  # added to the cosine where a paper uses one of the names
_THRESHOLD, _SHARPNESS = 0.26, 20
_CENTROID_WEIGHT = 0.3


@dataclass(frozen=True)
class Membership:
    cosines: Scores  # (candidates, papers), between a name without the topic and a centred paper
    probabilities: Scores  # (candidates, papers), that the paper is about the candidate
    centroids: Vectors  # (candidates, width): the mean of its centred papers, longer if they are alike


def estimate_membership(graph: CandidateGraph) -> Membership:
    occurrences = graph.occurrences
    papers = centre_rows(graph.usage.vectors.reshape(-1, graph.embeddings.shape[1]))
    cosines = graph.residual_embeddings @ papers.T
    bonuses = _TEXT_BONUS * occurrences.on_topic + _TITLE_BONUS * occurrences.in_title[:, : len(papers)]
    fit = cosines + bonuses.toarray().astype(np.float32)
    # A name that most papers use tells none apart.
    fit -= fit.sum(axis=1, keepdims=True) / (len(papers) + 1)
    weights = expit(_SHARPNESS * (fit - _THRESHOLD))
    centroids = weights @ papers / (weights.sum(axis=1, keepdims=True) + 1)
    fit += (
        _CENTROID_WEIGHT
        * (normalize_rows(centroids) @ papers.T - 0.2)
        * weights.max(axis=1, initial=0)[:, None]
    )
    probabilities = expit(_SHARPNESS * (fit - _THRESHOLD))
    probabilities[ROOT_ROW] = 0
    return Membership(cosines, probabilities * (probabilities > 0.05), centroids)
