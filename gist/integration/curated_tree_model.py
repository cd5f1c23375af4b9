"""Two linear models: one chooses a candidate's parent in a kept tree, and one scores the resulting edge.

`python -m benchmarks.training.curated_tree` fits them.
"""

from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from scipy.special import softmax

from gist.assignment.result import build_subtree_matrix
from gist.integration.curated_tree_features import CuratedTreeFeatures
from gist.integration.networks import Features, stack_features
from gist.integration.tree_builder import MIN_PARENT_PROBABILITY, MIN_SPECIALIZATION_RATIO
from gist.numerics.arrays import Flags, Floats, Rows

WEIGHTS_PATH = Path(__file__).with_name("curated_tree.safetensors")
# A descendant replaces the ancestor that a name suggests if it reaches both values.
_MIN_DESCENDANT_PROBABILITY, _MIN_PAPER_EXCESS = 0.6, 0.2


@cache
def load_weights() -> Features:
    return load_file(WEIGHTS_PATH)


def stack_parent_features(features: CuratedTreeFeatures) -> Floats:
    """Return (candidates, concepts, features)."""
    return np.stack([values for _, values in sorted(features.parent_features.items())], axis=-1)


def choose_parents(features: CuratedTreeFeatures, weights: Floats, is_allowed: Flags) -> tuple[Rows, Floats]:
    """Return each candidate's parent, as a column of the assignments, and the inputs of the edge model.

    `is_allowed` is (candidates, concepts). The last input is the constant 1.
    """
    inputs, taxonomy = stack_parent_features(features), features.assignments.taxonomy
    logits = np.where(is_allowed, inputs @ weights, -1e9)
    ancestry = features.parent_features["ancestor"] * is_allowed
    best_ancestry = ancestry.max(axis=1, keepdims=True)
    is_ancestor = ancestry >= np.maximum(MIN_PARENT_PROBABILITY, MIN_SPECIALIZATION_RATIO * best_ancestry)
    ancestors = (is_ancestor * (np.array(list(taxonomy.depths.values())) + ancestry)).argmax(axis=1)
    is_descendant = build_subtree_matrix(taxonomy).T.tocsr()[ancestors].toarray() > 0
    probabilities, rows = softmax(np.where(is_descendant, logits, -1e9), axis=1), np.arange(len(logits))
    descendants = probabilities.argmax(axis=1)
    is_clear = (probabilities.max(axis=1) >= _MIN_DESCENDANT_PROBABILITY) & (
        features.parent_features["paper_excess"][rows, descendants] >= _MIN_PAPER_EXCESS
    )
    parents = np.where(is_clear | ~is_ancestor.any(axis=1), descendants, ancestors)
    return parents, np.column_stack(
        [
            inputs[rows, parents],
            stack_features(features.compute_candidate_features()),
            softmax(logits, axis=1)[rows, parents],
            np.ones(len(rows)),
        ]
    )
