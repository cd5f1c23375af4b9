"""The named voids of a step, each with the features that rank it."""

import datetime
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gist.assignment.collection import PaperCollection, centre_rows
from gist.boxes.networks import BoxModel
from gist.embeddings.encoder import Encoder
from gist.embeddings.factory import get_reference_encoder
from gist.emergence.named_voids import find_named_voids
from gist.emergence.naming import find_modified_labels, select_candidates
from gist.emergence.values import Context, Hypothesis
from gist.integration.values import Integration
from gist.numerics.arrays import Floats, Vectors
from gist.numerics.neighbours import project_out_directions
from gist.numerics.vectors import normalize_rows
from gist.taxonomy.model import Concept

SYNONYM_COSINE = 0.7  # between two names, without the topic's direction
_DUPLICATE_COSINE = 0.85  # the same, between a name and a concept; a narrower name is also very similar
_MIN_PARENT_COSINE = 0.45
_RECENT_FRACTION = 0.3  # of the papers


@dataclass(frozen=True, eq=False)
class Options:
    hypotheses: Sequence[Hypothesis]  # without scores
    name_vectors: Vectors  # one for each hypothesis, without the topic's direction
    features: Mapping[str, Floats]  # one value for each hypothesis


def build_options(
    integration: Integration,
    collection: PaperCollection,
    dates: Sequence[datetime.date],
    encoder: Encoder,
    banned: Collection[Concept],
) -> Options | None:
    """Return the named voids, or None if there are none. `dates` are aligned with `collection`."""
    taxonomy, boxes, points = integration.taxonomy, integration.boxes, integration.points
    candidates = select_candidates(integration, banned)
    if not (boxes and points and integration.weights and candidates):
        return None
    boxes = boxes.take([concept for concept in taxonomy.depths if concept in boxes.rows])
    labels, concept_labels = [c.concept.label for c in candidates], list(map(taxonomy.label, boxes.ids))
    topic, reference_encoder = concept_labels[0], get_reference_encoder(encoder)
    vectors, concept_vectors = map(reference_encoder.encode, (labels, concept_labels))
    residuals, concept_residuals = (
        project_out_directions(rows, concept_vectors[:1]) for rows in (vectors, concept_vectors)
    )
    cosines = residuals @ concept_residuals.T
    is_suggested = np.array([[c.parent == id for id in boxes.ids] for c in candidates])
    is_modified = find_modified_labels(labels, concept_labels, topic)
    is_plausible = is_suggested | is_modified | (cosines >= _MIN_PARENT_COSINE)
    is_plausible[:, 0] = True
    is_plausible[cosines.max(axis=1) >= _DUPLICATE_COSINE] = False
    points = points.take(collection.ids)
    matches = np.zeros((len(points.ids), len(candidates)), np.float32)
    for column, candidate in enumerate(candidates):
        matches[[points.rows[id] for id in candidate.papers], column] = range(len(candidate.papers), 0, -1)
    voids = list(find_named_voids(taxonomy, boxes, points, matches, is_plausible))
    if not voids:
        return None

    name_rows = np.array([void.name_index for void in voids])
    parent_rows = np.array([boxes.rows[void.parent] for void in voids])
    model, name_vectors = BoxModel.from_bytes(integration.weights), encoder.encode(labels)
    decoded = model.decode(np.array([v.center for v in voids]), np.array([v.offset for v in voids]))
    # All decoded boxes resemble the topic, so only the difference from the root's box informs.
    decoded_differences = normalize_rows(decoded - model.decode(boxes.centers[:1], boxes.offsets[:1]))
    days = np.array([date.toordinal() for date in dates])
    is_recent = days >= np.quantile(days, 1 - _RECENT_FRACTION)
    rank_weights = 1 / (1 + np.arange(len(candidates)) / 20)
    features = {
        # Of the name and its synonyms, by rank, so the scale of the candidates' scores does not matter.
        "support": np.log1p((residuals @ residuals.T > SYNONYM_COSINE) @ rank_weights)[name_rows],
        "is_top_level": parent_rows == 0,
        "max_concept_cosine": cosines.max(axis=1)[name_rows],
        "is_suggested_parent": is_suggested[name_rows, parent_rows],
        "log_sibling_count": np.log1p([len(taxonomy.children[void.parent]) for void in voids]),
        "log_recent_paper_count": np.log1p([is_recent[void.rows].sum() for void in voids]),
        "decoder_cosine": (decoded_differences * centre_rows(name_vectors)[name_rows]).sum(axis=1),
    }
    hypotheses = [
        Hypothesis(
            labels[void.name_index],
            Context.create_under(void.parent, taxonomy, 0.0),
            tuple(void.center.tolist()),
            tuple(void.offset.tolist()),
            float(vector @ name_vectors[void.name_index]),
            tuple(collection.ids[row] for row in void.rows),
            candidates[void.name_index].concept.id,
        )
        for void, vector in zip(voids, decoded, strict=True)
    ]
    return Options(hypotheses, residuals[name_rows], features)
