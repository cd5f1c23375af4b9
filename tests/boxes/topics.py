"""A synthetic topic: two branches of three themes each, whose papers scatter around their theme."""

import numpy as np

from gist.boxes.training import TrainingPapers, fit
from gist.numerics.vectors import normalize_rows
from gist.taxonomy.model import Concept, Edge, Taxonomy

THEMES = ("a1", "a2", "a3", "b1", "b2", "b3")
PARENTS = {"a": "root", "b": "root"} | {theme: theme[0] for theme in THEMES}
_WIDTH = 64
_DIRECTIONS = dict(zip(("root", *PARENTS), np.eye(_WIDTH, dtype=np.float32), strict=False))


def embed(concept, count, seed, noise=0.12):
    """Return `count` unit vectors near the sum of the directions of `concept`, its branch and the root."""
    center = sum(_DIRECTIONS[id] for id in sorted({concept, PARENTS.get(concept, "root"), "root"}))
    rng = np.random.default_rng([seed, list(_DIRECTIONS).index(concept)])
    return normalize_rows(center + rng.normal(0, noise, (count, _WIDTH))).astype(np.float32)


def fit_topic(parents=PARENTS, papers_per_theme=12, **options):
    """Return the taxonomy and the fit. A theme's papers have a low score under a sibling if it is absent."""
    taxonomy = Taxonomy.from_concepts(
        [Concept(id, id) for id in ("root", *parents)],
        [Edge(parent, child, "imported") for child, parent in parents.items()],
        "root",
    )
    ids = list(taxonomy.depths)
    scores = np.zeros((len(THEMES), len(ids)), np.float32)
    for row, theme in enumerate(THEMES):
        scores[row, ids.index(theme if theme in ids else f"{theme[0]}1")] = 0.9 if theme in ids else 0.3
    papers = TrainingPapers(
        tuple(f"{theme}/{index}" for theme in THEMES for index in range(papers_per_theme)),
        np.vstack([embed(theme, papers_per_theme, 0) for theme in THEMES]),
        scores.repeat(papers_per_theme, axis=0),
    )
    names = np.vstack([embed(id, 1, 1, noise=0.02) for id in ids])
    return taxonomy, fit(names, ids, dict.fromkeys(taxonomy.links, 1.0), papers=papers, **options)
