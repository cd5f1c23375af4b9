"""Fits an ensemble of small networks that choose one of a row's candidates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from benchmarks.training.ensemble import Hyperparameters, fit_ensemble
from gist.numerics.arrays import Flags, Rows, Scores
from gist.numerics.mlp import Network

_SETTINGS = Hyperparameters(unit_count=16, weight_decay=1.2e-2, is_decay_decoupled=False)
_BATCH_SIZE, _STEP_COUNT = 256, 600
_PRIOR_ROW_COUNT = 4  # a group's rows weigh 1 / (their number + this), so that a tiny group weighs less


class Group(NamedTuple):
    inputs: Scores  # (rows, candidates, features)
    targets: Flags  # (rows, candidates); choosing any of a row's targets is right


def fit_ranker(groups: Sequence[Group], rng: np.random.Generator) -> Network:
    groups = [Group(x[y.any(axis=1)], y[y.any(axis=1)]) for x, y in groups if y.any()]
    sample = np.concatenate([x[:8].reshape(-1, x.shape[-1]) for x, _ in groups])
    sizes, width = [len(x) for x, _ in groups], max(y.shape[1] for _, y in groups)
    inputs = np.zeros((sum(sizes), width, sample.shape[1]), np.float32)
    labels = np.full(inputs.shape[:2], -1)  # -1 marks padding
    for start, (x, y) in zip(np.cumsum([0, *sizes]).tolist(), groups, strict=False):
        inputs[start : start + len(x), : y.shape[1]], labels[start : start + len(x), : y.shape[1]] = x, y

    def compute_losses(logits: torch.Tensor, rows: Rows) -> torch.Tensor:
        batch_labels = torch.from_numpy(labels[rows, :, None])
        log_probabilities = logits[..., 0].masked_fill(batch_labels < 0, -1e4).log_softmax(dim=1)
        return -log_probabilities.masked_fill(batch_labels < 1, -1e4).logsumexp(dim=1).mean(dim=0)

    weights = np.repeat([1 / (size + _PRIOR_ROW_COUNT) for size in sizes], sizes)
    batches = rng.choice(len(weights), (_STEP_COUNT, _BATCH_SIZE), p=weights / weights.sum())
    return fit_ensemble(inputs, sample, 1, batches, compute_losses, _SETTINGS)
