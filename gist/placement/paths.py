"""Paths of a taxonomy, as text for the encoder and as a similarity measure."""

from itertools import pairwise

from gist.taxonomy.model import Taxonomy, has_synthetic_root

MAX_TOUR_SIBLINGS = 2
MAX_TOUR_CHILDREN = 6


def verbalize_euler_path(taxonomy: Taxonomy, concept: str) -> str:
    """Return TEMPORA's Euler tour as text: from the root to the parent, the siblings, then the children.

    The encoder truncates its input, so the tour visits only the first few siblings and children of `concept`.
    """
    *ancestors, _ = taxonomy.get_root_path(concept)
    tour = list(ancestors)
    if ancestors:
        siblings = (child for child in taxonomy.children[ancestors[-1]] if child != concept)
        for sibling in sorted(siblings, key=taxonomy.label)[:MAX_TOUR_SIBLINGS]:
            tour += [sibling, ancestors[-1]]
    tour.append(concept)
    for child in sorted(taxonomy.children[concept], key=taxonomy.label)[:MAX_TOUR_CHILDREN]:
        tour += [child, concept]
    words = [taxonomy.label(tour[0])]
    for source, target in pairwise(tour):
        relation = "is parent of" if (source, target) in taxonomy.links else "is child of"
        words += [relation, taxonomy.label(target)]
    return " ".join(words)


def get_label_path(taxonomy: Taxonomy, concept: str) -> tuple[str, ...]:
    """Return the labels from the root to `concept`, without a synthetic root."""
    return tuple(map(taxonomy.label, taxonomy.get_root_path(concept)[has_synthetic_root(taxonomy) :]))


def compute_wu_palmer(taxonomy: Taxonomy, first: str, second: str) -> float:
    """Return the Wu-Palmer similarity: twice the shared length of two root paths over their total length."""
    first_path, second_path = taxonomy.get_root_path(first), taxonomy.get_root_path(second)
    return 2 * len(set(first_path) & set(second_path)) / (len(first_path) + len(second_path))
