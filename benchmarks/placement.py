"""Evaluate term placement on the taxonomy expansion data sets.

python -m benchmarks.placement                               the ranker on the test splits, and its speed
python -m benchmarks.placement --validate                    the ranker on held-out training leaves
python -m benchmarks.placement --model NAME [--address URL]  the full LORex loop on Environment
"""

import argparse
import time
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from benchmarks.data import DATA
from benchmarks.expansion import DATA_SETS, load_seed_taxonomy, load_test_terms
from benchmarks.training.placement import build_training_sets, load_sources, train_general_ranker
from gist.budget import Budget
from gist.embeddings.cache import CachingEncoder
from gist.embeddings.encoder import Encoder
from gist.embeddings.factory import get_default_encoder
from gist.embeddings.model_files import DEFAULT_ENCODER
from gist.embeddings.onnx_encoder import OnnxEncoder
from gist.llm.budgeted_client import BudgetedClient
from gist.llm.factory import open_model
from gist.llm.settings import LlmSettings
from gist.placement.candidates import CandidateParents, concept_to_term, remove_concepts
from gist.placement.choices import ParentChooser, PlacementCache
from gist.placement.features import compute_baseline_similarity, compute_features
from gist.placement.paths import compute_wu_palmer
from gist.placement.placer import MAX_LLM_CANDIDATES, Placer
from gist.placement.ranker import split_leaves_into_folds
from gist.placement.values import Suggestion, Term
from gist.taxonomy.model import Taxonomy

SEEDS = (0, 1, 2)
RankingScores = tuple[bool, bool, float]  # (Hit@1, Hit@10, Wu-Palmer similarity of the top parent)


def score_ranking(taxonomy: Taxonomy, ranking: Sequence[str], parents: Collection[str]) -> RankingScores:
    similarity = max((compute_wu_palmer(taxonomy, ranking[0], parent) for parent in parents), default=0.0)
    return ranking[0] in parents, any(concept in parents for concept in ranking[:10]), similarity


def score_rankings(
    taxonomy: Taxonomy, rankings: Sequence[Sequence[str]], labels: Sequence[str]
) -> list[RankingScores]:
    ids = {concept.label: concept.id for concept in taxonomy.concepts.values()}
    return [
        score_ranking(taxonomy, ranking, [ids[label]] if label in ids else [])
        for ranking, label in zip(rankings, labels, strict=True)
    ]


def print_scores(name: str, results: Sequence[RankingScores], suffix: str = "") -> None:
    accuracy, hits, similarity = 100 * np.mean(results, axis=0)
    print(
        f"{name:28} accuracy {accuracy:5.1f}   Hit@10 {hits:5.1f}   Wu&P {similarity:5.1f}   {suffix}",
        flush=True,
    )


def get_ranking(suggestion: Suggestion) -> list[str]:
    return [parent.id for parent in suggestion.parents]


def rank_by_similarity(taxonomy: Taxonomy, terms: Sequence[Term], encoder: Encoder) -> list[list[str]]:
    """Baseline: rank parents by the cosine to the concept plus the cosine to its nearest child."""
    candidates = CandidateParents(taxonomy, encoder)
    similarities = compute_baseline_similarity(compute_features(candidates, terms), "full")
    return [[candidates.ids[column] for column in np.argsort(-row)[:10]] for row in similarities]


def evaluate_test_splits(data_directory: Path, encoder: Encoder) -> None:
    for name in DATA_SETS:
        taxonomy = load_seed_taxonomy(data_directory, name)
        terms, labels = zip(*load_test_terms(data_directory, name), strict=True)
        print_scores(
            f"{name}, untrained",
            score_rankings(taxonomy, rank_by_similarity(taxonomy, terms, encoder), labels),
        )
        runs = [
            score_rankings(
                taxonomy,
                [*map(get_ranking, Placer(taxonomy, encoder, seed).suggest_parents(terms, 10))],
                labels,
            )
            for seed in SEEDS
        ]
        seed_accuracies = " ".join(f"{100 * np.mean(run, axis=0)[0]:.1f}" for run in runs)
        print_scores(
            f"{name}, ranker",
            [result for run in runs for result in run],
            f"{len(terms)} terms; seeds {seed_accuracies}",
        )


def cross_validate(data_directory: Path, encoder: Encoder) -> None:
    """Retrain the general weights without each source, then evaluate on its held-out leaves."""
    sets = build_training_sets(data_directory, encoder)
    for name, taxonomies in load_sources(data_directory).items():
        general_ranker = train_general_ranker(
            [examples for source, examples in sets if source != name], encoder
        )
        results = []
        for taxonomy in taxonomies:
            for fold in split_leaves_into_folds(taxonomy, seed=100)[
                : None if name in ("environment", "science") else 1
            ]:
                placer = Placer(remove_concepts(taxonomy, set(fold)), encoder, general=general_ranker)
                suggestions = placer.suggest_parents(
                    [concept_to_term(taxonomy.concepts[leaf]) for leaf in fold], 10
                )
                for leaf, suggestion in zip(fold, suggestions, strict=True):
                    results.append(score_ranking(taxonomy, get_ranking(suggestion), taxonomy.parents[leaf]))
        print_scores(name, results, f"{len(results)} leaves")


def measure_speed(data_directory: Path) -> None:
    taxonomy = load_seed_taxonomy(data_directory, "environment")
    terms = [term for term, _ in load_test_terms(data_directory, "environment")]
    while (excess := len(taxonomy.concepts) - 100) > 0:
        taxonomy = remove_concepts(taxonomy, set(split_leaves_into_folds(taxonomy, excess)[0][:excess]))
    start_time = time.process_time()
    placer = Placer(taxonomy, CachingEncoder(OnnxEncoder(DEFAULT_ENCODER)))
    fit_end_time = time.process_time()
    for term in terms:
        placer.suggest_parents([term], 5)
    term_ms = 1000 * (time.process_time() - fit_end_time) / len(terms)
    fit_seconds = fit_end_time - start_time
    print(f"100 concepts, CPU time: load and fit {fit_seconds:.1f} s, a suggestion {term_ms:.0f} ms")


def evaluate_llm_loop(data_directory: Path, encoder: Encoder, settings: LlmSettings) -> None:
    taxonomy = load_seed_taxonomy(data_directory, "environment")
    terms, labels = zip(*load_test_terms(data_directory, "environment"), strict=True)
    placer, budget = Placer(taxonomy, encoder), Budget(10**8)
    chooser = ParentChooser(
        BudgetedClient(open_model(settings), settings, budget), settings, PlacementCache()
    )
    ranked = placer.suggest_parents(terms, MAX_LLM_CANDIDATES)
    start_time, validated, llm_first_rankings = time.process_time(), [], []
    for before, label in zip(ranked, labels, strict=True):
        validated.append(after := placer.apply_llm_choice(before, chooser, settings.trust))
        llm_first_rankings.append([*dict.fromkeys(filter(None, [after.chosen, *get_ranking(before)]))])
        chosen_label = taxonomy.label(after.chosen) if after.chosen else "-"
        print(before.term.label, label, before.parents[0].label, chosen_label, sep=" | ", flush=True)
    print_scores("ranker", score_rankings(taxonomy, [*map(get_ranking, ranked)], labels))
    print_scores("the model's choice first", score_rankings(taxonomy, llm_first_rankings, labels))
    print_scores(
        f"weighed, trust {settings.trust:g}", score_rankings(taxonomy, [*map(get_ranking, validated)], labels)
    )
    print(dict(Counter(suggestion.method for suggestion in validated)))
    print(f"{10**8 - budget.remaining_tokens:,} tokens, {time.process_time() - start_time:.0f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--validate", action="store_true")
    parser.add_argument("--model")
    parser.add_argument("--address")
    options, encoder = parser.parse_args(), CachingEncoder(get_default_encoder())
    if options.model:
        backend = "endpoint" if options.address else "local"
        overrides = {"backend": backend, "model": options.model, "address": options.address}
        evaluate_llm_loop(DATA, encoder, LlmSettings.model_validate(overrides))
    elif options.validate:
        cross_validate(DATA, encoder)
    else:
        measure_speed(DATA)
        evaluate_test_splits(DATA, encoder)


if __name__ == "__main__":
    main()
