"""Two small networks that score a paper's shortlisted concepts: from the texts, then with the other papers.

`python -m benchmarks.training.assignment` fits them to the vectors of the default encoder.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file
from scipy.special import softmax

from gist.assignment.context import ExampleModel, generate_context
from gist.assignment.features import Feature, PairFeatures
from gist.numerics.arrays import Scores
from gist.numerics.mlp import Network

WEIGHTS_PATH = Path(__file__).with_name("networks.safetensors")
TENSOR_KEYS = ("hidden", "hidden_bias", "output", "output_bias")
_SHORTLIST_SIZE = 28
_EXAMPLE_WEIGHT = 3  # in shortlisting, so that examples can outweigh a name that says nothing


class Networks(NamedTuple):
    text: Network
    context: Network


@cache
def load_networks() -> Networks:
    tensors = load_file(WEIGHTS_PATH)
    return Networks(*(Network.from_tensors(tensors, prefix, TENSOR_KEYS) for prefix in ("text", "context")))


class Scorer:
    """Inputs are (papers, candidates, features), where `shortlist` gives each candidate's concept column."""

    def __init__(self, pairs: PairFeatures, examples: Scores) -> None:
        """`examples` is (papers, concepts): 1 where a user has filed the paper."""
        self._pairs, self._example_model = pairs, ExampleModel(pairs.collection, examples)
        fit = pairs.estimate_fit() + _EXAMPLE_WEIGHT * self._example_model.predict(examples)
        fit[:, 0] = np.inf
        count = min(_SHORTLIST_SIZE, fit.shape[1])
        self.shortlist = np.sort(np.argpartition(-fit, count - 1, axis=1)[:, :count], axis=1)
        priors = (self.gather(np.broadcast_to(prior, fit.shape)) for prior in pairs.generate_priors())
        self._text_planes = [*self._gather_features(pairs.generate_matches()), *priors]

    def build_text_inputs(self) -> Scores:
        return _stack_planes(self._text_planes)

    def build_context_inputs(self, text_network: Network) -> Scores:
        guesses = self._compute_probabilities(text_network, self.build_text_inputs())
        context = generate_context(self._pairs, guesses, self._example_model)
        return _stack_planes([*self._text_planes, *self._gather_features(context)])

    def score_concepts(self, networks: Networks) -> Scores:
        """Return (papers, concepts) probabilities. Rows sum to 1."""
        return self._compute_probabilities(networks.context, self.build_context_inputs(networks.text))

    def gather(self, matrix: Scores) -> Scores:
        return np.take_along_axis(matrix, self.shortlist, axis=1)

    def _gather_features(self, features: Iterable[Feature]) -> Iterator[Scores]:
        """Yield each feature as it is, less the paper's best, and less the concept's mean."""
        for matrix, columns in features:
            shortlisted_columns = columns[self.shortlist]
            values = np.take_along_axis(matrix, shortlisted_columns, axis=1)
            yield values
            yield values - values[:, 1:].max(axis=1, keepdims=True)
            yield values - matrix.mean(axis=0)[shortlisted_columns]

    def _compute_probabilities(self, network: Network, inputs: Scores) -> Scores:
        logits = network(inputs.reshape(-1, inputs.shape[-1])).reshape(self.shortlist.shape)
        probabilities = np.zeros((len(inputs), len(self._pairs.own_columns)), np.float32)
        np.put_along_axis(probabilities, self.shortlist, softmax(logits, axis=1), axis=1)
        return probabilities


def _stack_planes(planes: Sequence[Scores]) -> Scores:
    """Stack along the last axis, but keep each plane contiguous in memory, which is faster to write."""
    return np.moveaxis(np.stack(planes, dtype=np.float32), 0, -1)
