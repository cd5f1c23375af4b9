"""Fit and save the models that extend a kept tree: python -m benchmarks.training.curated_tree.

An episode is a tree of gold/train less a quarter of its leaves, from which the parent model learns.
The edge model learns from model-labelled edges, which the hashes of their names identify.
"""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from benchmarks.surveys import Survey, hide_leaves, load_surveys
from gist.assignment.assign import assign_papers
from gist.assignment.collection import PaperCollection
from gist.embeddings.cache import CachingEncoder
from gist.embeddings.encoder import Encoder
from gist.embeddings.factory import get_default_encoder
from gist.evaluation.soft_f1 import compute_label_similarity
from gist.integration.curated_tree_features import CuratedTreeFeatures
from gist.integration.curated_tree_model import WEIGHTS_PATH, choose_parents, stack_parent_features
from gist.integration.graph import build_candidate_graph
from gist.integration.scoring import score_candidates
from gist.integration.settings import IntegrationSettings
from gist.integration.values import UsageCorpus
from gist.numerics.arrays import Floats
from gist.taxonomy.constraints import Constraints
from gist.taxonomy.names import derive_concept_id

LABELS_PATH = Path(__file__).with_name("curated_tree_labels.tsv")  # of the episodes with seed 0
Episode = tuple[Survey, CuratedTreeFeatures]


def build_episode(survey: Survey, seed: int, encoder: Encoder) -> Episode:
    kept = hide_leaves(survey, 0.25, np.random.default_rng(seed)).taxonomy
    summaries = [paper.summary for paper in survey.papers]
    vectors = encoder.encode(summaries)
    constraints = Constraints(tuple(kept.concepts.values()), pinned=frozenset(kept.links))
    graph = build_candidate_graph(kept, (), constraints, UsageCorpus(summaries, (), vectors), encoder)
    assignments = assign_papers(kept, PaperCollection(survey.papers, vectors), encoder)
    return survey, CuratedTreeFeatures(graph, score_candidates(graph, IntegrationSettings()), assignments)


def list_candidate_labels(features: CuratedTreeFeatures) -> list[str]:
    return [features.graph.entities[row].concept.label for row in features.scores.eligible_rows]


def generate_parent_examples(episodes: Sequence[Episode], encoder: Encoder) -> Iterator[tuple[Floats, int]]:
    """For each hidden leaf, yield its most similar candidate's features and its parent's column."""
    for survey, features in episodes:
        tree, columns, labels = survey.taxonomy, features.assignments.columns, list_candidate_labels(features)
        for leaf in sorted(tree.concepts.keys() - columns.keys()):
            (similarities,) = compute_label_similarity([tree.label(leaf)], labels, survey.topic, encoder)
            if similarities.max() >= 0.5:
                yield stack_parent_features(features)[similarities.argmax()], columns[tree.parents[leaf][0]]


def fit_parent_model(examples: Sequence[tuple[Floats, int]]) -> Floats:
    def compute_loss(weights: Floats) -> float:
        return 0.15 * weights @ weights - sum(log_softmax(x @ weights)[parent] for x, parent in examples)

    return minimize(compute_loss, np.zeros(examples[0][0].shape[1])).x


def fit_edge_model(episodes: Sequence[Episode], parent_weights: Floats) -> Floats:
    with LABELS_PATH.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        labels = {(row["topic"], row["parent"], row["concept"]): int(row["keep"]) for row in rows}
    examples, targets = [], []
    for survey, features in episodes:
        tree, ids = features.assignments.taxonomy, features.assignments.concept_ids
        names = list_candidate_labels(features)
        columns, inputs = choose_parents(features, parent_weights, np.ones((len(names), len(ids)), bool))
        for name, column, example in zip(names, columns, inputs, strict=True):
            topic, parent, concept = map(derive_concept_id, (survey.topic, tree.label(ids[column]), name))
            if (topic, parent, concept) in labels:
                examples.append(example[:-1])
                targets.append(labels[topic, parent, concept])
    mean, deviation = np.mean(examples, axis=0), np.std(examples, axis=0) + 0.02
    model = LogisticRegression(alpha=8).fit((np.array(examples) - mean) / deviation, targets)
    weights = model.coef_[0] / deviation
    print(f"Fitted the edge model to {len(targets)} of {len(labels)} labels.")
    return np.append(weights, model.intercept_[0] - mean @ weights)


def main() -> None:
    encoder, surveys = CachingEncoder(get_default_encoder()), load_surveys("train")
    episodes = [build_episode(survey, seed, encoder) for seed in (0, 1) for survey in surveys]
    parent_weights = fit_parent_model(list(generate_parent_examples(episodes, encoder)))
    edge_weights = fit_edge_model(episodes[: len(surveys)], parent_weights)
    save_file({"parent": parent_weights, "edge": edge_weights}, WEIGHTS_PATH)


if __name__ == "__main__":
    main()
