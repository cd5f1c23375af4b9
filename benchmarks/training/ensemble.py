"""Fits an ensemble of small networks, and returns it as one network that takes raw inputs."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch

from gist.numerics.arrays import Rows, Scores
from gist.numerics.mlp import Network

MEMBER_COUNT = 4
_LEARNING_RATE = 5e-3


class Hyperparameters(NamedTuple):
    unit_count: int  # of each member
    weight_decay: float
    is_decay_decoupled: bool = True  # as in AdamW
    dropout: float = 0.0  # of the inputs
    min_deviation: float = 1e-3  # added to each input's, so that a rare feature is not amplified


def fit_ensemble(
    inputs: Scores,
    sample: Scores,
    output_count: int,
    batches: Rows,
    compute_losses: Callable[[torch.Tensor, Rows], torch.Tensor],
    settings: Hyperparameters,
) -> Network:
    """Take a step for each of `batches`, which list rows of `inputs`. `sample` gives the standardisation.

    `compute_losses` maps (rows, ..., members, outputs) logits and their rows to each member's loss.
    """
    mean, deviation = sample.mean(axis=0), sample.std(axis=0) + settings.min_deviation
    torch.manual_seed(0)
    unit_count, rng = MEMBER_COUNT * settings.unit_count, np.random.default_rng(0)
    initial = Network.create_random(len(mean), unit_count, output_count, 0.05, rng)
    network = Network(*(torch.tensor(array, requires_grad=True) for array in initial))
    optimizer = torch.optim.Adam(
        network,
        _LEARNING_RATE,
        weight_decay=settings.weight_decay,
        decoupled_weight_decay=settings.is_decay_decoupled,
    )
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.01, len(batches))
    for rows in batches:
        batch = torch.dropout(torch.from_numpy((inputs[rows] - mean) / deviation), settings.dropout, True)
        units = network.compute_hidden(batch, torch.relu).unflatten(-1, (MEMBER_COUNT, -1))
        logits = torch.einsum("...mu,muo->...mo", units, network.output.unflatten(0, (MEMBER_COUNT, -1)))
        optimizer.zero_grad()
        compute_losses(logits + network.output_bias, rows).sum().backward()
        optimizer.step()
        schedule.step()
    hidden, hidden_bias, output, output_bias = (tensor.detach().numpy() for tensor in network)
    hidden = hidden / deviation[:, None]
    return Network(hidden, hidden_bias - mean @ hidden, output / MEMBER_COUNT, output_bias)
