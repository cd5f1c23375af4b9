"""Fits `FEATURE_WEIGHTS` of gist/search/features.py to surveys of gold/train, and prints them.

python -m benchmarks.training.search [--db FILE]
"""

import tempfile
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from benchmarks.corpus_store import create_corpus_parser, open_corpus_project
from benchmarks.search_cases import HEADING_KINDS, Case, build_case, build_corpus_topic
from benchmarks.surveys import load_surveys
from gist.search.features import FEATURE_WEIGHTS

TOPICS = (  # large surveys on subjects that the corpus has papers on
    "Autoregressive Models in Vision",
    "Data Augmentation with Large Models",
    "Data Synthesis for Large Language Models",
    "Generative Information Retrieval",
    "Knowledge Distillation of Large Language Models",
    "Knowledge Graph Embedding",
    "Knowledge in Language Models",
    "Large Language Models for Graphs",
    "Mathematical Language Models",
    "Small Language Models",
    "Text Summarization",
    "Transformer Variants",
    "Video-Language Understanding",
)
KNOWN_ITEM_WEIGHT = 0.05  # of each kind of known-item query, relative to each kind of heading query
WEIGHT_DECAY = 1e-3


def fit_weights(cases: Sequence[Case]) -> dict[str, float]:
    """Minimise the cross-entropy between the softmax of the scores and the relevant papers.

    A heading ranks only its survey's papers. With the others as negatives, the model would learn to tell a
    survey's papers from those of the corpus.
    """
    batches = []
    for case in cases:
        for kind in dict.fromkeys(query.kind for query in case.queries):
            queries = [query for query in case.queries if query.kind == kind]
            features = [case.search.compute_features(case.search.parse_query(q.text)) for q in queries]
            inputs = np.array([[values[name] for name in FEATURE_WEIGHTS] for values in features], float)
            targets = np.array([query.is_relevant / query.is_relevant.sum() for query in queries])
            if kind in HEADING_KINDS:
                batches.append((inputs[..., case.is_in_survey], targets[:, case.is_in_survey], 1.0))
            else:
                batches.append((inputs, targets, KNOWN_ITEM_WEIGHT))
    deviations = np.mean([inputs.std(axis=2).mean(axis=0) for inputs, _, _ in batches], axis=0)

    def compute_loss(standardized: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient = WEIGHT_DECAY * standardized @ standardized, 2 * WEIGHT_DECAY * standardized
        for inputs, targets, batch_weight in batches:
            log_probabilities = log_softmax((standardized / deviations) @ inputs, axis=1)
            scale = batch_weight / len(targets) / len(cases)
            loss -= scale * (targets * log_probabilities).sum()
            gradient += (
                scale * np.einsum("qfp,qp->f", inputs, np.exp(log_probabilities) - targets) / deviations
            )
        return loss, gradient

    weights = minimize(compute_loss, np.zeros(len(deviations)), jac=True, method="L-BFGS-B").x / deviations
    return dict(zip(FEATURE_WEIGHTS, weights.round(3).tolist(), strict=True))


def main() -> None:
    options = create_corpus_parser(__doc__).parse_args()
    surveys = [s for s in load_surveys("train") if s.taxonomy.label(s.taxonomy.root) in TOPICS]
    with tempfile.TemporaryDirectory() as directory:
        project = open_corpus_project(options, directory)
        print(fit_weights([build_case(project, s, *build_corpus_topic(project, s)) for s in surveys]))


if __name__ == "__main__":
    main()
