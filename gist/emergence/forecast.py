"""Select the hypotheses of a step among its named voids (§4)."""

import datetime
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import expit

from gist.assignment.collection import PaperCollection
from gist.embeddings.encoder import Encoder
from gist.emergence.options import SYNONYM_COSINE, Options, build_options
from gist.emergence.values import Forecast, Hypothesis
from gist.integration.values import Integration
from gist.taxonomy.model import Concept

WEIGHTS_PATH = Path(__file__).with_name("weights.json")  # written by benchmarks.training.hypotheses
_MIN_HYPOTHESES, _MAX_HYPOTHESES = 3, 8
_MIN_PROBABILITY = 0.15  # for a hypothesis beyond the minimum count
_MAX_SHARED_FRACTION = 0.5  # of a hypothesis's papers, those that better hypotheses also have


def compute_forecast(
    integration: Integration,
    collection: PaperCollection,
    dates: Sequence[datetime.date],
    encoder: Encoder,
    banned: Collection[Concept] = (),
) -> Forecast:
    """Return the step's hypotheses. None has a name of the `banned` concepts."""
    options = build_options(integration, collection, dates, encoder, banned)
    return select_hypotheses(options, json.loads(WEIGHTS_PATH.read_bytes())) if options else Forecast()


def select_hypotheses(options: Options, weights: Mapping[str, float]) -> Forecast:
    """Return the most probable `options`, skipping those that repeat a better one's name or papers."""
    scores = expit(weights["bias"] + sum(weights[name] * values for name, values in options.features.items()))
    hypotheses: list[Hypothesis] = []
    is_synonym = np.zeros(len(scores), dtype=bool)
    used_papers: set[str] = set()
    for index in np.argsort(-scores, kind="stable"):
        if len(hypotheses) >= (_MAX_HYPOTHESES if scores[index] >= _MIN_PROBABILITY else _MIN_HYPOTHESES):
            break
        option = options.hypotheses[index]
        shared_fraction = len(used_papers.intersection(option.papers)) / len(option.papers)
        is_repeated = is_synonym[index] or any(h.name == option.name for h in hypotheses)
        if is_repeated or shared_fraction > _MAX_SHARED_FRACTION:
            continue
        hypotheses.append(replace(option, context=replace(option.context, prior=float(scores[index]))))
        is_synonym |= options.name_vectors @ options.name_vectors[index] > SYNONYM_COSINE
        used_papers.update(option.papers)
    return Forecast(tuple(hypotheses))
