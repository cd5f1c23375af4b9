"""Training of the four scorers, in dependency order."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from benchmarks.training.extraction.fitting import (
    Hyperparameters,
    average_networks,
    compute_binary_loss,
    compute_choice_loss,
    fit_ensemble,
)
from benchmarks.training.extraction.training_examples import TrainingExample, match_labels
from gist.extraction.local.parents import MAX_PARENT_CANDIDATES, TOPIC_INDEX, ParentFeatures
from gist.extraction.local.shortlist import Mention, build_shortlist, select_mentions
from gist.extraction.reader import MIN_CONFIDENCE, Scorers
from gist.numerics.mlp import Features, Network

CATEGORY_HYPERPARAMETERS = Hyperparameters(member_count=1, unit_count=48, epoch_count=7, dropout=0.3)
RELEVANCE_HYPERPARAMETERS = Hyperparameters(
    member_count=2,
    unit_count=24,
    epoch_count=5,
    batch_size=512,
    dropout=0,
    weight_decay=0.1,
    learning_rate=0.01,
)
FINAL_HYPERPARAMETERS = Hyperparameters(member_count=6, epoch_count=4, dropout=0.05)
PARENT_HYPERPARAMETERS = Hyperparameters(
    member_count=4,
    unit_count=16,
    epoch_count=12,
    batch_size=64,
    dropout=0.05,
    weight_decay=0.1,
    learning_rate=0.01,
)
FOLD_COUNT = 3
NEGATIVE_SAMPLE_FRACTION = 0.4  # of the phrases that match no label


@dataclass(frozen=True)
class LabelledShortlist:
    example: TrainingExample
    mentions: list[Mention]
    features: Features
    matches: dict[int, tuple[int, float]]

    @property
    def targets(self) -> Features:
        return np.array([self.matches.get(i, (0, 0))[1] for i in range(len(self.mentions))], np.float32)


def train_scorers(examples: list[TrainingExample]) -> Scorers:
    category_scorer, relevance_scorer, shortlists = fit_first_stage(examples)
    final_scorer = fit_final_scorer(shortlists)
    return Scorers(
        category_scorer, relevance_scorer, final_scorer, fit_parent_scorer(shortlists, final_scorer)
    )


def fit_first_stage(examples: list[TrainingExample]) -> tuple[Network, Network, list[LabelledShortlist]]:
    """Fit the first two scorers, and build out-of-fold shortlists, which calibrate the final scorer."""
    category_scorers, relevance_scorers, shortlists = [], [], []
    for fold in range(FOLD_COUNT):
        training_examples = [example for example in examples if example.topic_index % FOLD_COUNT != fold]
        category_scorers.append(fit_category_scorer(training_examples, fold))
        relevance_scorers.append(fit_relevance_scorer(training_examples, fold))
        for example in (example for example in examples if example.topic_index % FOLD_COUNT == fold):
            category_logits = category_scorers[-1](example.section.lexical_features)[:, 0]
            mentions, features = build_shortlist(example.section, category_logits, relevance_scorers[-1])
            if mentions:
                shortlists.append(
                    LabelledShortlist(example, mentions, features, match_labels(example, mentions))
                )
    return average_networks(category_scorers), average_networks(relevance_scorers), shortlists


def fit_category_scorer(examples: list[TrainingExample], seed: int) -> Network:
    """Train on relevant paragraphs only: elsewhere, categories are not labelled."""
    rng = np.random.default_rng(seed)
    features, targets = [], []
    for example in examples:
        for lexical_features in example.lexical_variants:
            is_sampled = (example.phrase_targets > 0) | (
                rng.random(len(example.phrase_targets)) < NEGATIVE_SAMPLE_FRACTION
            )
            rows = example.is_relevant[example.section.sentence_indices] & is_sampled
            features.append(lexical_features[rows])
            targets.append(example.phrase_targets[rows, None])
    return fit_ensemble(
        np.vstack(features), np.vstack(targets), compute_binary_loss, CATEGORY_HYPERPARAMETERS, seed
    )


def fit_relevance_scorer(examples: list[TrainingExample], seed: int) -> Network:
    features = np.vstack([example.section.topicality.features for example in examples])
    targets = np.hstack([example.is_relevant for example in examples])[:, None]
    return fit_ensemble(features, targets, compute_binary_loss, RELEVANCE_HYPERPARAMETERS, seed)


def fit_final_scorer(shortlists: list[LabelledShortlist]) -> Network:
    features = np.vstack([shortlist.features for shortlist in shortlists])
    return fit_ensemble(
        features,
        np.hstack([shortlist.targets for shortlist in shortlists])[:, None],
        compute_binary_loss,
        FINAL_HYPERPARAMETERS,
    )


def fit_parent_scorer(shortlists: list[LabelledShortlist], final_scorer: Network) -> Network:
    """Train each labelled mention to choose among the others and the final scorer's false positives."""
    features, targets = [], []
    for shortlist in shortlists:
        confidences = expit(final_scorer(shortlist.features)[:, 0])
        selected = select_mentions(shortlist.mentions, confidences + shortlist.targets, MIN_CONFIDENCE)
        labels = shortlist.example.labelled.labels
        parent_features = ParentFeatures(
            shortlist.example.section, [shortlist.mentions[i] for i in selected], confidences[selected]
        )
        index_by_name = {
            labels[shortlist.matches[i][0]].name: index
            for index, i in enumerate(selected)
            if i in shortlist.matches
        }
        parent_by_name = {label.name: label.parent for label in labels}
        for name, index in index_by_name.items():
            parent = parent_by_name[name]
            for _ in labels:
                parent = parent if parent in index_by_name else parent_by_name.get(parent or "")
            candidates, rows = parent_features.get_candidates(index)
            is_correct = np.array(candidates) == index_by_name.get(parent or "", TOPIC_INDEX)
            if is_correct.any():
                padding = (0, MAX_PARENT_CANDIDATES + 1 - len(candidates))
                features.append(np.pad(rows, (padding, (0, 0))))
                targets.append(np.pad(is_correct.astype(float), padding, constant_values=-1))
    return fit_ensemble(np.array(features), np.array(targets), compute_choice_loss, PARENT_HYPERPARAMETERS)
