"""TEMPORA on a frozen encoder: general weights, fine-tuned on the taxonomy's held-out leaves."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import batched, islice
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from gist.embeddings.encoder import Encoder
from gist.placement.candidates import CandidateParents, concept_to_term, remove_concepts
from gist.placement.features import Features, compute_baseline_similarity, compute_features
from gist.placement.lexical_features import describe_term
from gist.placement.network import (
    PADDING_MARGIN,
    Array,
    Examples,
    TrainingConfig,
    Weights,
    compute_logits,
    compute_path_differences,
    train_weights,
)
from gist.placement.paths import compute_wu_palmer
from gist.placement.values import Term
from gist.progress import Progress, ignore_progress
from gist.taxonomy.model import Taxonomy

GENERAL_WEIGHTS = Path(__file__).with_name("general.safetensors")
_MEAN_KEY, _STD_KEY, _NAMES_KEY = "mean", "spread", "names"  # stored in the weights file
FOLD_COUNT = 5
MAX_EXAMPLES = 300
SLOT_COUNT = 40
_RANDOM_NEGATIVE_COUNT = 8
_PRIOR_STRENGTH = 40.0  # divided by the example count, so a small taxonomy stays near the general weights
_MAX_PAIRS_PER_BATCH = 100_000


@dataclass(frozen=True)
class Ranker:
    feature_names: tuple[str, ...]
    mean: Array
    standard_deviation: Array
    weights: Weights

    @classmethod
    def load(cls, path: Path) -> Ranker:
        with safe_open(path, "numpy") as file:
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            feature_names = tuple(json.loads(file.metadata()[_NAMES_KEY]))
        return cls(feature_names, arrays.pop(_MEAN_KEY), arrays.pop(_STD_KEY), arrays)

    def save(self, path: Path) -> None:
        tensors = {_MEAN_KEY: self.mean, _STD_KEY: self.standard_deviation, **self.weights}
        save_file(tensors, path, {_NAMES_KEY: json.dumps(self.feature_names)})

    def standardize_features(self, by_name: Features) -> Array:
        """Return the (terms, concepts, features) inputs of the network."""
        stacked = np.stack([by_name[name] for name in self.feature_names], axis=-1)
        return (stacked - self.mean) / self.standard_deviation

    def compute_logits(self, candidates: CandidateParents, terms: Sequence[Term], by_name: Features) -> Array:
        """Return (terms, concepts) logits."""
        width = len(self.weights["metric"])  # 0 in the general weights, which fit any width
        vectors = candidates.encoder.encode([describe_term(term) for term in terms])
        path_vectors = candidates.path_vectors[:, :width]
        rows = [
            compute_logits(self.weights, inputs, compute_path_differences(vector[:width], path_vectors))
            for inputs, vector in zip(self.standardize_features(by_name), vectors, strict=True)
        ]
        # The baseline similarity retains the parent in the top ten when the network errs.
        baseline = compute_baseline_similarity(by_name, "name") + compute_baseline_similarity(by_name, "full")
        logits = np.array(rows) + baseline / 2
        root_row = candidates.rows[candidates.taxonomy.root]
        logits[:, root_row] -= np.log1p(len(_find_unassigned_leaves(candidates.taxonomy)))
        return logits

    def fine_tune(self, examples: Examples, seed: int) -> Ranker:
        initial = self.weights | {"metric": np.zeros(examples.path_differences.shape[-1], np.float32)}
        training = TrainingConfig(
            step_count=40, learning_rate=0.01, weight_decay=_PRIOR_STRENGTH / len(examples.margins)
        )
        return replace(self, weights=train_weights(initial, initial, [examples], training, seed))


@cache
def load_general_ranker() -> Ranker:
    return Ranker.load(GENERAL_WEIGHTS)


def fit_ranker(
    taxonomy: Taxonomy,
    encoder: Encoder,
    seed: int = 0,
    progress: Progress = ignore_progress,
    initial: Ranker | None = None,
) -> Ranker:
    general = initial or load_general_ranker()
    examples = build_held_out_examples(taxonomy, encoder, general.standardize_features, seed, progress)
    return general.fine_tune(examples, seed) if examples else general


def iter_feature_batches(
    candidates: CandidateParents, terms: Sequence[Term]
) -> Iterator[tuple[Sequence[Term], Features]]:
    batch_size = max(1, _MAX_PAIRS_PER_BATCH // len(candidates.ids))
    for batch in batched(terms, batch_size, strict=False):
        yield batch, compute_features(candidates, batch)


def split_leaves_into_folds(taxonomy: Taxonomy, seed: int) -> list[list[str]]:
    """Partition the leaves by a hash of their ids, so that an edit moves no other leaf."""
    folds: list[list[str]] = [[] for _ in range(FOLD_COUNT)]
    leaves = (leaf for leaf, children in taxonomy.children.items() if not children and leaf != taxonomy.root)
    for digest, leaf in sorted((_hash_text(f"{seed} {leaf}"), leaf) for leaf in leaves):
        folds[digest % FOLD_COUNT].append(leaf)
    return [fold for fold in folds if fold]


def build_held_out_examples(
    taxonomy: Taxonomy,
    encoder: Encoder,
    stack_features: Callable[[Features], Array],
    seed: int,
    progress: Progress = ignore_progress,
) -> Examples | None:
    """Return training examples. Each fold is removed at once, so no feature leaks a leaf's parent."""
    examples = list(islice(_iter_examples(taxonomy, encoder, stack_features, seed, progress), MAX_EXAMPLES))
    return Examples(*map(np.array, zip(*examples, strict=True))) if examples else None


def _iter_examples(
    taxonomy: Taxonomy,
    encoder: Encoder,
    stack_features: Callable[[Features], Array],
    seed: int,
    progress: Progress,
) -> Iterator[tuple[Array, Array, Array]]:
    rng = np.random.default_rng(seed)
    for fold_index, fold in enumerate(split_leaves_into_folds(taxonomy, seed)):
        progress("Learning from the taxonomy", fold_index, FOLD_COUNT)
        candidates, leaves = CandidateParents(remove_concepts(taxonomy, set(fold)), encoder), iter(fold)
        fold_terms = [concept_to_term(taxonomy.concepts[leaf]) for leaf in fold]
        for terms, by_name in iter_feature_batches(candidates, fold_terms):
            vectors = encoder.encode([describe_term(term) for term in terms])
            for stacked, vector, hard_negative_scores in zip(
                stack_features(by_name), vectors, _score_hard_negatives(by_name), strict=True
            ):
                parents = sorted(candidates.rows[parent] for parent in taxonomy.parents[next(leaves)])
                slots = [
                    max(parents, key=hard_negative_scores.__getitem__),
                    *_sample_negatives(hard_negative_scores, parents, rng),
                ]
                margins = [
                    1 - compute_wu_palmer(taxonomy, candidates.ids[slots[0]], candidates.ids[slot])
                    for slot in slots
                ]
                padding = SLOT_COUNT - len(slots)
                slots += slots[:1] * padding
                yield (
                    stacked[slots],
                    compute_path_differences(vector, candidates.path_vectors[slots]),
                    np.array(margins + [PADDING_MARGIN] * padding, np.float32),
                )


def _find_unassigned_leaves(taxonomy: Taxonomy) -> list[str]:
    """Return the leaves that are under the root only by default. They would bias every term towards it."""
    edges = (taxonomy.links[taxonomy.root, child] for child in taxonomy.children[taxonomy.root])
    return [e.child for e in edges if e.origin in ("attested", "inferred") and not taxonomy.children[e.child]]


def _score_hard_negatives(by_name: Features) -> Array:
    """Return how likely each concept is to be mistaken for the parent."""
    evidence = (
        by_name["centred"] + by_name["mention"] + by_name["letters end with"] + by_name["same head"] / 2
    )
    return by_name["centred to family"] + 0.3 * evidence + 0.1 * by_name["children"]


def _sample_negatives(
    hard_negative_scores: Array, parents: Sequence[int], rng: np.random.Generator
) -> list[int]:
    order = np.argsort(-hard_negative_scores, kind="stable")
    hard, others = np.split(order[~np.isin(order, parents)], [SLOT_COUNT - 1 - _RANDOM_NEGATIVE_COUNT])
    return [*hard, *rng.permutation(others)[:_RANDOM_NEGATIVE_COUNT]]


def _hash_text(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8])
