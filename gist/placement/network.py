"""The ranker's trainable part, and TEMPORA's loss: a dynamic margin, plus the two dual-path terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from gist.numerics.adam import Adam
from gist.numerics.mlp import Network

Array = NDArray[np.float32]
Weights = dict[str, Array]
"""By stored tensor key: linear (features,), hidden (features, units), bias (units,), output (units,),
metric (width,).
"""

PATH_WEIGHT = 10.0  # of the learned part of the dual-path distance, in the score
PADDING_MARGIN = -1e4  # marks a slot that pads a short list of candidates


class Examples(NamedTuple):
    """Held-out leaves, each with its parent in the first slot and negatives in the others."""

    features: Array  # (terms, slots, features), standardised
    path_differences: Array  # (terms, slots, width), from `compute_path_differences`
    margins: Array  # (terms, slots) one minus the Wu-Palmer similarity to the parent


@dataclass(frozen=True)
class TrainingConfig:
    step_count: int
    learning_rate: float
    weight_decay: float  # the strength of the L2 penalty on the distance from the prior weights
    margin: float = 2.0
    dual_path: float = 0.1  # both lambdas
    batch_size: int = 64


def compute_path_differences(terms: Array, paths: Array) -> Array:
    """Return the squared difference, per dimension, between a path with and without the term.

    The encoder is frozen, so the path with the term is the mean of both vectors. The sum is 1 - cosine.
    """
    return 2 * ((terms + paths) / 2 - paths) ** 2


def compute_logits(weights: Weights, features: Array, path_differences: Array) -> Array:
    nonlinear = _get_network(weights)(features, np.tanh)
    return features @ weights["linear"] + nonlinear - PATH_WEIGHT * (path_differences @ weights["metric"])


def _get_network(weights: Weights) -> Network:
    return Network(weights["hidden"], weights["bias"], weights["output"], 0)


def compute_gradients(weights: Weights, examples: Examples, training: TrainingConfig) -> Weights:
    """Return the gradients of the mean over terms of L_m + lambda (L_+ + L_-).

    L_m = log sum_j exp(s_j + margin_j) - s_0 is the smooth form of the largest margin violation.
    L_+ = d_0 minimises the distance between the parent's two paths.
    L_- = mean_j max(0, 1 - d_j) increases that of each negative, with d = path_differences . (1 + metric).
    """
    features, path_differences, margins = examples
    is_used = margins > PADDING_MARGIN
    logits = compute_logits(weights, features, path_differences) + np.where(
        is_used, training.margin * margins, PADDING_MARGIN
    )
    score_gradients = softmax(logits, axis=-1)
    score_gradients[:, 0] -= 1
    is_within_margin = is_used & (path_differences @ (1 + weights["metric"]) < 1)
    distance_gradients = -(is_within_margin / np.maximum(is_used.sum(axis=1, keepdims=True) - 1, 1)).astype(
        features.dtype
    )
    distance_gradients[:, 0] = 1

    rows, row_gradients = features.reshape(score_gradients.size, -1), score_gradients.ravel()
    hidden = _get_network(weights).compute_hidden(rows, np.tanh)
    unit_gradients = row_gradients[:, None] * weights["output"] * (1 - hidden**2)
    totals = {
        "linear": row_gradients @ rows,
        "hidden": rows.T @ unit_gradients,
        "bias": unit_gradients.sum(axis=0),
        "output": row_gradients @ hidden,
        "metric": np.tensordot(
            training.dual_path * distance_gradients - PATH_WEIGHT * score_gradients, path_differences, 2
        ),
    }
    return {name: value / len(features) for name, value in totals.items()}


def train_weights(
    initial: Weights, prior: Weights, datasets: Sequence[Examples], training: TrainingConfig, seed: int
) -> Weights:
    """Run Adam from `initial` with a linearly decaying rate. Each step samples equally from `datasets`."""
    rng = np.random.default_rng(seed)
    weights = {name: value.copy() for name, value in initial.items()}
    optimizer = Adam(weights)
    for step in range(1, training.step_count + 1):
        samples = [
            (examples, rng.permutation(len(examples.margins))[: training.batch_size]) for examples in datasets
        ]
        gradients = [
            compute_gradients(weights, Examples(*(array[rows] for array in examples)), training)
            for examples, rows in samples
        ]
        means = {name: np.mean([gradient[name] for gradient in gradients], axis=0) for name in weights}
        for name, mean in means.items():
            mean += 2 * training.weight_decay * (weights[name] - prior[name])
        optimizer.apply_gradients(means, training.learning_rate * (1 - (step - 1) / training.step_count))
    return weights
