"""Measure the CPU time of integration on a large taxonomy.

python -m benchmarks.integration_speed [--concepts 5000]

The evidence is synthetic: a tree whose names gain a word at each level. Each paper states a few groups of
siblings. The second step adds 10% more papers.
"""

import argparse
import time
from collections.abc import Sequence

import numpy as np

from gist.boxes.settings import TrainingSettings
from gist.embeddings.factory import get_default_encoder
from gist.integration.integrate import integrate
from gist.integration.settings import IntegrationSettings
from gist.integration.values import Integration, UsageCorpus
from gist.taxonomy.constraints import Constraints
from gist.taxonomy.model import Taxonomy
from gist.taxonomy.partial import PartialTaxonomy, Relation

BRANCHING_FACTOR, GROUPS_PER_PAPER, PAPERS_PER_GROUP = 9, 2, 3
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmprtvz" for vowel in "aiou"]


def generate_papers(concept_count: int, rng: np.random.Generator) -> list[PartialTaxonomy]:
    names: list[str | None] = [None]
    sibling_groups: list[list[Relation]] = []
    while len(names) <= concept_count:
        parent = names[len(sibling_groups)]
        words = ("".join(rng.choice(_SYLLABLES, 3)) for _ in range(BRANCHING_FACTOR))
        children = [f"{word} {parent or ''}".strip().capitalize() for word in words]
        sibling_groups.append([Relation(parent, child, f"One kind is {child}.") for child in children])
        names += children
    order = rng.permutation(np.repeat(np.arange(len(sibling_groups)), PAPERS_PER_GROUP))
    return [
        PartialTaxonomy(
            f"paper {index}",
            tuple(r for group in order[index : index + GROUPS_PER_PAPER] for r in sibling_groups[group]),
        )
        for index in range(0, len(order), GROUPS_PER_PAPER)
    ]


def measure_step(
    name: str, previous: Integration, papers: Sequence[PartialTaxonomy], size: int
) -> Integration:
    start_time, settings = time.process_time(), IntegrationSettings(size=size)
    result = integrate(
        previous, papers, Constraints(), UsageCorpus(), get_default_encoder(), settings, TrainingSettings(), 0
    )
    seconds, training = time.process_time() - start_time, result.metrics["training_seconds"]
    counts = f"{result.metrics['candidates']:,} | {len(result.taxonomy.concepts) - 1:,}"
    print(f"| {name} | {counts} | {seconds - training:.1f} | {training:.1f} |", flush=True)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--concepts", type=int, default=5000)
    concept_count = parser.parse_args().concepts
    papers = generate_papers(concept_count, np.random.default_rng(0))
    get_default_encoder().encode([relation.child for paper in papers for relation in paper.relations])
    print("| step | candidates | concepts | integration s | box training s |\n|---|---|---|---|---|")
    for size in (IntegrationSettings().size, 4 * concept_count):
        empty = Integration(Taxonomy.create_empty("Made-up Things"))
        first = measure_step(f"first, size {size:,}", empty, papers[: len(papers) * 10 // 11], size)
        measure_step(f"next, size {size:,}", first, papers, size)


if __name__ == "__main__":
    main()
