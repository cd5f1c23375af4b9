"""Fit a network with one logistic output for each column of the targets."""

from collections.abc import Iterable

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from benchmarks.training.ensemble import Hyperparameters, fit_ensemble
from gist.numerics.arrays import Rows, Scores
from gist.numerics.mlp import Network

_BATCH_SIZE, _STEP_COUNT = 384, 2000


def fit_network(examples: Iterable[tuple[Scores, Scores]], unit_count: int, weight_decay: float) -> Network:
    """Fit to (inputs, targets) pairs. A target of NaN is skipped."""
    inputs, targets = map(np.concatenate, zip(*examples, strict=True))
    is_known = ~np.isnan(targets)
    usable_rows = np.flatnonzero(is_known.any(axis=1))
    weights = torch.from_numpy(is_known / np.sqrt(is_known[usable_rows].mean(axis=0), dtype=np.float32))

    def compute_losses(logits: torch.Tensor, rows: Rows) -> torch.Tensor:
        expected = torch.from_numpy(targets[rows, None]).nan_to_num().expand_as(logits)
        losses = binary_cross_entropy_with_logits(logits, expected, reduction="none")
        return (losses * weights[torch.from_numpy(rows), None]).mean(dim=(0, 2))

    batches = np.random.default_rng(0).choice(usable_rows, (_STEP_COUNT, _BATCH_SIZE))
    settings = Hyperparameters(unit_count, weight_decay, dropout=0.12, min_deviation=0.05)
    return fit_ensemble(inputs, inputs[usable_rows], targets.shape[1], batches, compute_losses, settings)
