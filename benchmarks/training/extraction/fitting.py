"""Training of an ensemble of small networks, merged into one network."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from gist.numerics.mlp import Network

Loss = Callable[[Tensor, Tensor], Tensor]  # logits (members, batch, ..., outputs) and targets (batch, ...)


@dataclass(frozen=True)
class Hyperparameters:
    output_count: int = 1
    member_count: int = 4
    unit_count: int = 32
    epoch_count: int = 12
    batch_size: int = 256
    dropout: float = 0.2
    weight_decay: float = 0.3
    learning_rate: float = 0.004


def compute_binary_loss(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, targets.expand_as(logits))


def compute_choice_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Return the cross entropy. A target is 1 for the correct choice, 0 for another and -1 for padding."""
    log_probabilities = logits[..., 0].masked_fill(targets < 0, -1e4).log_softmax(-1)
    return -(log_probabilities * targets.clamp(min=0)).sum(-1).mean()


def average_networks(networks: Sequence[Network]) -> Network:
    """Return one network whose logits are the mean of those of `networks`."""
    return Network(
        np.hstack([network.hidden for network in networks]),
        np.hstack([network.hidden_bias for network in networks]),
        np.vstack([network.output for network in networks]) / np.float32(len(networks)),
        np.vstack([network.output_bias for network in networks]).mean(axis=0),
    )


def fit_ensemble(
    features: NDArray, targets: NDArray, loss: Loss, hyperparameters: Hyperparameters, seed: int = 0
) -> Network:
    """Train on (examples, ..., features) `features`, whose values are of the order of 1."""
    torch.manual_seed(seed)
    feature_count = features.shape[-1]
    member_count = hyperparameters.member_count
    unit_count = hyperparameters.unit_count
    feature_means = torch.from_numpy(
        features.reshape(-1, feature_count).mean(axis=0, dtype=np.float64)
    ).float()
    inputs, target_tensor = torch.from_numpy(features), torch.from_numpy(targets).float()
    hidden = (
        torch.randn(feature_count, member_count * unit_count) * 0.5 / feature_count**0.5
    ).requires_grad_()
    output = (torch.randn(member_count, unit_count, hyperparameters.output_count) * 0.1).requires_grad_()
    hidden_bias = torch.zeros(member_count * unit_count, requires_grad=True)
    output_bias = torch.full((member_count, 1, hyperparameters.output_count), -2.0, requires_grad=True)
    optimiser = torch.optim.AdamW([hidden, output], weight_decay=hyperparameters.weight_decay)
    optimiser.add_param_group({"params": [hidden_bias, output_bias], "weight_decay": 0})
    step_count = hyperparameters.epoch_count * -(-len(inputs) // hyperparameters.batch_size)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, hyperparameters.learning_rate, total_steps=step_count, pct_start=0.1
    )
    dropout_masks = (
        torch.rand(8 * hyperparameters.batch_size, *inputs.shape[1:]) > hyperparameters.dropout
    ) / (1 - hyperparameters.dropout)
    for _ in range(hyperparameters.epoch_count):
        for rows in torch.randperm(len(inputs)).split(hyperparameters.batch_size):
            # Drawing a new mask would cost more than the step.
            start = int(torch.randint(7 * hyperparameters.batch_size, ()))
            batch = (inputs[rows].float() - feature_means) * dropout_masks[start : start + len(rows)]
            units_by_member = (
                (batch @ hidden + hidden_bias).relu().view(-1, member_count, unit_count).transpose(0, 1)
            )
            logits = (units_by_member @ output + output_bias).view(member_count, *batch.shape[:-1], -1)
            optimiser.zero_grad()
            loss(logits, target_tensor[rows]).backward()
            optimiser.step()
            schedule.step()
    parts = (
        hidden,
        hidden_bias - feature_means @ hidden,
        output.flatten(0, 1) / member_count,
        output_bias.mean((0, 1)),
    )
    return Network(*(part.detach().numpy() for part in parts))
