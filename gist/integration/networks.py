"""Four small networks that classify names, candidates and pairs of candidates.

`python -m benchmarks.training.integration` fits them to the vectors of the default encoder.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file
from scipy.special import expit, logit

from gist.integration.facets import FACET_HEADINGS
from gist.numerics.arrays import Floats, Scores, Vectors
from gist.numerics.mlp import Network

Features = Mapping[str, Floats]
WEIGHTS_PATH = Path(__file__).with_name("networks.safetensors")
TENSOR_KEYS = ("hidden", "hidden_bias", "output", "output_bias")
NAME_OUTPUTS = ("heading", *FACET_HEADINGS)  # authors use it as a heading; it belongs to each facet
CONCEPT_OUTPUTS = (
    "category",  # it is a well-named category of the topic
    "major",  # it is a category that a survey would probably have as a heading
    "expert",  # an expert's tree of the topic has a label like it
)
PRIOR_OUTPUTS = ("category_prior", "expert_prior")
PAIR_OUTPUTS = ("ancestor", "synonym")
_PRIOR_WEIGHT = 0.4


class Networks(NamedTuple):
    name: Network  # reads a name's embedding alone
    concept: Network  # reads no embedding, or it would favour the same names in every topic
    prior: Network  # "category" and "expert" from the embedding alone; a weaker, independent estimate
    pair: Network


@cache
def load_networks() -> Networks:
    tensors = load_file(WEIGHTS_PATH)
    return Networks(*(Network.from_tensors(tensors, name, TENSOR_KEYS) for name in Networks._fields))


def stack_features(features: Features) -> Scores:
    return np.column_stack([features[name] for name in sorted(features)]).astype(np.float32)


def classify_candidates(features: Features, embeddings: Vectors, networks: Networks) -> dict[str, Floats]:
    """Return the outputs of the name, concept and prior networks, with their "category" logits combined."""
    outputs = predict(networks.name, embeddings, NAME_OUTPUTS)
    outputs |= predict(networks.concept, stack_features({**features, **outputs}), CONCEPT_OUTPUTS)
    outputs |= predict(networks.prior, embeddings, PRIOR_OUTPUTS)
    log_odds = logit(outputs["category"]) + _PRIOR_WEIGHT * logit(outputs["category_prior"])
    return outputs | {"category": expit(log_odds).round(3)}


def predict(network: Network, inputs: Scores, output_names: tuple[str, ...]) -> dict[str, Floats]:
    """Return probabilities, rounded so that machine-dependent float error cannot change a decision."""
    return dict(zip(output_names, expit(network(inputs).astype(float).clip(-6, 6)).round(3).T, strict=True))
