"""Train the placement ranker's general weights. All test terms are first removed from every source.

python -m benchmarks.training.placement
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.data import DATA
from benchmarks.expansion import DATA_SETS, load_seed_taxonomy, remove_test_terms
from gist.embeddings.cache import CachingEncoder
from gist.embeddings.encoder import Encoder
from gist.embeddings.factory import get_default_encoder
from gist.interchange.reading import read_taxonomy
from gist.placement.candidates import CandidateParents
from gist.placement.features import Features, compute_features
from gist.placement.network import Array, Examples, TrainingConfig, Weights, train_weights
from gist.placement.ranker import GENERAL_WEIGHTS, Ranker, build_held_out_examples
from gist.placement.values import Term
from gist.taxonomy.model import Taxonomy

ENSEMBLE_SIZE = 6
HIDDEN_UNITS = 12
TRAINING = TrainingConfig(step_count=120, learning_rate=0.04, weight_decay=0.02, dual_path=0.0, batch_size=48)


def load_sources(data_directory: Path) -> dict[str, list[Taxonomy]]:
    sources = {name: [load_seed_taxonomy(data_directory, name)] for name in DATA_SETS}
    sources["aio"] = [read_taxonomy(data_directory / "taxonomies" / "aio.obo")]
    sources["acm"] = list(
        _iter_branches(read_taxonomy(data_directory / "taxonomies" / "acm-ccs-2012.skos.xml"))
    )
    return {
        name: [remove_test_terms(taxonomy, data_directory) for taxonomy in group]
        for name, group in sources.items()
    }


def _iter_branches(taxonomy: Taxonomy) -> Iterator[Taxonomy]:
    """Yield the top-level branches of about the size of a topic's taxonomy (40 to 170 concepts)."""
    for branch_root in sorted(taxonomy.children[taxonomy.root]):
        if 40 <= len(concept_ids := {branch_root} | taxonomy.get_descendants(branch_root)) <= 170:
            concepts = (concept for concept in taxonomy.concepts.values() if concept.id in concept_ids)
            yield Taxonomy.from_concepts(
                concepts, (edge for edge in taxonomy.edges if edge.parent in concept_ids), branch_root
            )


def remove_definitions(taxonomy: Taxonomy) -> Taxonomy:
    concepts = (replace(concept, definition="") for concept in taxonomy.concepts.values())
    return Taxonomy.from_concepts(concepts, taxonomy.edges, taxonomy.root)


def iter_definition_variants(taxonomy: Taxonomy) -> Iterator[list[Taxonomy]]:
    """Yield `taxonomy` with all definitions; then, as is typical of topics, with none or only the leaves'."""
    yield [taxonomy]
    undefined = remove_definitions(taxonomy)
    concepts = (
        (undefined if children else taxonomy).concepts[id] for id, children in taxonomy.children.items()
    )
    yield [undefined, Taxonomy.from_concepts(concepts, taxonomy.edges, taxonomy.root)]


def build_training_sets(data_directory: Path, encoder: Encoder) -> list[tuple[str, Examples]]:
    """Return (source name, unstandardised examples) pairs."""
    groups = [
        (name, group)
        for name, taxonomies in load_sources(data_directory).items()
        for group in (
            [taxonomies] if name == "acm" else iter_definition_variants(*taxonomies)
        )  # no definitions in ACM
    ]
    sets = []
    for name, group in groups:
        parts = [build_held_out_examples(taxonomy, encoder, _stack_features, seed=0) for taxonomy in group]
        inputs, gaps, margins = map(np.concatenate, zip(*filter(None, parts), strict=True))
        sets.append((name, Examples(inputs, gaps[..., :0].copy(), margins)))
    return sets


def train_general_ranker(sets: Sequence[Examples], encoder: Encoder) -> Ranker:
    """Train an ensemble of `ENSEMBLE_SIZE` networks, and merge it into one wider network."""
    rows = np.concatenate([examples.features.reshape(-1, examples.features.shape[-1]) for examples in sets])
    mean, deviation = rows.mean(axis=0), rows.std(axis=0) + 1e-3
    scaled = [examples._replace(features=(examples.features - mean) / deviation) for examples in sets]
    members = [_train_member(scaled, len(mean), seed) for seed in range(ENSEMBLE_SIZE)]
    weights = {name: np.concatenate([member[name] for member in members], axis=-1) for name in members[0]}
    weights["linear"] = np.mean([member["linear"] for member in members], axis=0)
    weights["output"] /= ENSEMBLE_SIZE
    names = tuple(compute_features(CandidateParents(Taxonomy.create_empty("root"), encoder), [Term("term")]))
    return Ranker(names, mean, deviation, weights)


def _train_member(sets: Sequence[Examples], width: int, seed: int) -> Weights:
    shapes = {
        "linear": (width,),
        "hidden": (width, HIDDEN_UNITS),
        "bias": (HIDDEN_UNITS,),
        "output": (HIDDEN_UNITS,),
        "metric": (0,),
    }
    rng = np.random.default_rng(seed)
    initial_weights = {name: rng.normal(0, 0.1, shape).astype(np.float32) for name, shape in shapes.items()}
    return train_weights(
        initial_weights, {name: 0 * value for name, value in initial_weights.items()}, sets, TRAINING, seed
    )


def _stack_features(features_by_name: Features) -> Array:
    return np.stack(list(features_by_name.values()), axis=-1)


def main() -> None:
    encoder = CachingEncoder(get_default_encoder())
    sets = build_training_sets(DATA, encoder)
    train_general_ranker([examples for _, examples in sets], encoder).save(GENERAL_WEIGHTS)
    print(f"Trained on {sum(len(examples.margins) for _, examples in sets):,} examples: {GENERAL_WEIGHTS}")


if __name__ == "__main__":
    main()
