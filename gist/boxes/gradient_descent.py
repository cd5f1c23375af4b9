"""Gradient descent on the layout head's gate and on the box-to-word network."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gist.boxes.coreset import ReplaySampler
from gist.numerics.adam import Adam
from gist.numerics.arrays import Floats, Rows, Vectors
from gist.numerics.mlp import Network
from gist.numerics.vectors import normalize_rows

_GATE_SHARPNESS = 20.0  # the inverse temperature of the gate's softmax
_GATE_LEARNING_RATE, _DECODER_LEARNING_RATE = 0.004, 0.004
_EVALUATION_INTERVAL, _EVALUATION_SAMPLE_SIZE = 10, 1024
_GATE_LOSS_WEIGHT = 0.1  # in the stopping rule; the cycle loss has weight 1
_MIN_IMPROVEMENT = 0.003  # of the mean loss between two evaluations


class Examples(NamedTuple):
    """A row for each concept's name, then for each paper."""

    embeddings: Vectors
    centered: Vectors
    cells: Rows  # the gate's targets; -1 for the name of a concept that has children
    features: Vectors  # of the concept's box or the paper's point
    linear_outputs: Vectors  # of `decode_linearly`

    def take(self, rows: Rows) -> Examples:
        arrays: list[NDArray] = [array[rows] for array in self]
        return Examples(*arrays)


def train_networks(
    gate: Vectors,
    decoder: Network,
    examples: Examples,
    sampler: ReplaySampler,
    max_epochs: int,
    rng: np.random.Generator,
) -> dict[str, float]:
    """Update `gate` and `decoder` in place until neither loss falls, and return the metrics."""
    gate_optimizer, decoder_optimizer = Adam({"gate": gate}), Adam(decoder._asdict())
    sample = examples.take(rng.permutation(len(examples.cells))[:_EVALUATION_SAMPLE_SIZE])
    uniform_weights = np.full(len(sample.cells), 1 / len(sample.cells), np.float32)
    previous_losses, epoch = np.full(2, np.inf), 0
    while True:
        cycle_loss = float(compute_cycle_losses(decoder, sample).mean())
        losses = np.array(
            [cycle_loss, _GATE_LOSS_WEIGHT * compute_gate_loss(gate, sample, uniform_weights)[0]]
        )
        improvement = (previous_losses - losses).clip(min=0).sum()
        has_examples = len(sampler.new_rows) or sampler.coreset_size
        # Adam's first steps can raise the losses, so the first interval does not count.
        has_converged = epoch > _EVALUATION_INTERVAL and improvement < _MIN_IMPROVEMENT
        if has_converged or epoch >= max_epochs or not has_examples:
            return {"epochs": epoch, "cycle_loss": cycle_loss}
        previous_losses = losses
        for _ in range(min(_EVALUATION_INTERVAL, max_epochs - epoch)):
            rows, weights = sampler.draw(rng)
            batch, batch_weights = examples.take(rows), (weights / weights.sum()).astype(np.float32)
            gate_gradient = compute_gate_loss(gate, batch, batch_weights)[1]
            gate_optimizer.apply_gradients({"gate": gate_gradient}, _GATE_LEARNING_RATE)
            decoder_gradients = compute_cycle_gradients(decoder, batch, batch_weights)
            decoder_optimizer.apply_gradients(decoder_gradients._asdict(), _DECODER_LEARNING_RATE)
            epoch += 1


def compute_gate_loss(gate: Vectors, examples: Examples, weights: Vectors) -> tuple[float, Vectors]:
    """Return the weighted cross-entropy of the examples' cells, and its gradient with respect to `gate`."""
    rows, weights = np.arange(len(weights)), weights * (examples.cells >= 0)
    logits = _GATE_SHARPNESS * examples.centered @ gate.T
    probabilities = np.exp((logits - logits.max(axis=1, keepdims=True)).clip(min=-30))
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    loss = -weights @ np.log(probabilities[rows, examples.cells])
    probabilities[rows, examples.cells] -= 1
    return float(loss), _GATE_SHARPNESS * (probabilities * weights[:, None]).T @ examples.centered


def compute_cycle_losses(decoder: Network, examples: Examples) -> Floats:
    """Return (1 - cosine) / 2 between each example's embedding and its decoded box (§3.2.2)."""
    decoded = normalize_rows(examples.linear_outputs + decoder(examples.features))
    return (1 - (decoded * examples.embeddings).sum(axis=1, dtype=np.float64)) / 2


def compute_cycle_gradients(decoder: Network, examples: Examples, weights: Vectors) -> Network:
    """Return the gradients of the weighted sum of `compute_cycle_losses`."""
    hidden = decoder.compute_hidden(examples.features)
    outputs = examples.linear_outputs + hidden @ decoder.output + decoder.output_bias
    norms = np.maximum(np.linalg.norm(outputs, axis=1, keepdims=True), 1e-6)
    cosines = (outputs * examples.embeddings).sum(axis=1, keepdims=True) / norms
    output_errors = (cosines / norms * outputs - examples.embeddings) * (weights[:, None] / (2 * norms))
    hidden_errors = output_errors @ decoder.output.T * (hidden > 0)
    return Network(
        examples.features.T @ hidden_errors,
        hidden_errors.sum(axis=0),
        hidden.T @ output_errors,
        output_errors.sum(axis=0),
    )
