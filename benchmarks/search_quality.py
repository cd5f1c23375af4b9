"""Compare flat and routed search on the same papers, with the headings of gold/dev as queries (§7.2).

    python -m benchmarks.search_quality [--db FILE]

Topics missing from the store are built first; if all exist, it takes about a minute.
"""

import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from benchmarks.corpus_store import create_corpus_parser, open_corpus_project
from benchmarks.search_cases import HEADING_KINDS, KNOWN_ITEM_KINDS, Case, build_case, build_corpus_topic
from benchmarks.surveys import load_surveys
from gist.assignment.result import PaperAssignments
from gist.embeddings.cache import CachingEncoder
from gist.embeddings.factory import ConfiguredEncoder
from gist.embeddings.model_files import DEFAULT_ENCODER
from gist.numerics.arrays import Scores
from gist.search.ranking import select_top_rows
from gist.search.routing import TopicSearch
from gist.search.values import Method
from gist.taxonomy.model import Taxonomy

Ranker = Callable[[TopicSearch, str], Scores]
Metrics = NDArray[np.float64]  # (cases, query kinds, 2): nDCG@10 among all papers and among the survey's

_DISCOUNTS = 1 / np.log2(np.arange(2, 12))
_BOOTSTRAP_SAMPLES = 2000
_FEEDBACK_FEATURES = {
    "feedback_similarity",
    "feedback_terms",
    "refined_feedback_terms",
    "neighbour_score",
    "density",
}


def score_flat(search: TopicSearch, query: str, method: Method = "hybrid") -> Scores:
    return search.score_flat(query, method)


def score_routed(search: TopicSearch, query: str, method: Method = "hybrid") -> Scores:
    return search.score_routed(query, method)[0]


def score_without_feedback(search: TopicSearch, query: str) -> Scores:
    weights = {
        name: value for name, value in search.feature_weights.items() if name not in _FEEDBACK_FEATURES
    }
    return score_routed(replace(search, feature_weights=weights), query)


def score_with_root_only(search: TopicSearch, query: str) -> Scores:
    full = search.assignments
    taxonomy = Taxonomy.create_empty(full.taxonomy.label(full.taxonomy.root))
    probabilities = np.ones((len(full.paper_ids), 1), np.float32)
    assignments = PaperAssignments(taxonomy, full.paper_ids, probabilities, full.is_example)
    return score_routed(replace(search, assignments=assignments), query)


def score_with_hard_routing(search: TopicSearch, query: str) -> Scores:
    """Score only the papers under the routed concepts, as §6 specifies, or all if there is no route."""
    columns = [
        search.assignments.columns[route.concept] for route in search.find_routes(search.parse_query(query))
    ]
    return score_flat(search, query) * search.assignments.is_in_subtree[:, columns or [0]].any(axis=1)


def evaluate_ranker(cases: Sequence[Case], rank: Ranker, kinds: Sequence[str] = HEADING_KINDS) -> Metrics:
    def evaluate_kind(case: Case, kind: str) -> NDArray[np.float64]:
        gains = []
        for query in (query for query in case.queries if query.kind == kind):
            order = select_top_rows(rank(case.search, query.text), len(query.is_relevant))
            rankings = order[:10], order[case.is_in_survey[order]][:10]
            ideal_gain = _DISCOUNTS[: query.is_relevant.sum()].sum()
            gains.append(
                [query.is_relevant[rows] @ _DISCOUNTS[: len(rows)] / ideal_gain for rows in rankings]
            )
        return np.mean(gains, axis=0)

    return np.array([[evaluate_kind(case, kind) for kind in kinds] for case in cases])


def format_comparison(before: Metrics, after: Metrics) -> str:
    """Return table cells for both metrics, with 95% intervals from a paired bootstrap over the surveys."""
    samples = np.random.default_rng(0).integers(len(before), size=(_BOOTSTRAP_SAMPLES, len(before)))
    cells: list[str] = []
    for flat, routed in zip(before.mean(axis=1).T, after.mean(axis=1).T, strict=True):
        low, high = np.percentile(routed[samples].mean(axis=1) / flat[samples].mean(axis=1) - 1, [2.5, 97.5])
        gain = f"{routed.mean() / flat.mean() - 1:+.1%} ({low:+.0%} to {high:+.0%})"
        cells += f"{flat.mean():.3f} → {routed.mean():.3f}", gain
    return " | ".join(cells)


def measure_median_ms(cases: Sequence[Case], rank: Ranker) -> float:
    """Return the CPU time of a heading query, including its encoding."""
    encoder, durations = CachingEncoder(ConfiguredEncoder(DEFAULT_ENCODER)), []  # with an empty cache
    for case in cases:
        search = replace(case.search, encoder=encoder)
        rank(search, "warm up")
        for query in [query for query in case.queries if query.kind in HEADING_KINDS][::3]:
            start_time = time.process_time()
            rank(search, query.text)
            durations.append(1000 * (time.process_time() - start_time))
    return float(np.median(durations))


def print_report(cases: Sequence[Case]) -> None:
    sizes = [len(case.is_in_survey) for case in cases]
    query_count = sum(query.kind in HEADING_KINDS for case in cases for query in case.queries)
    print(f"{len(cases)} surveys, {query_count} heading queries, {min(sizes)} to {max(sizes)} papers each.")
    flat, routed = evaluate_ranker(cases, score_flat), evaluate_ranker(cases, score_routed)
    rows = {"Hybrid": (flat, routed)}
    for index, kind in enumerate(HEADING_KINDS):
        rows[f"Hybrid, {kind} only"] = flat[:, [index]], routed[:, [index]]
    for name, rank in {
        "Control: a bare root": score_with_root_only,
        "Without feedback and neighbours, not refitted": score_without_feedback,
        "Only the routed concepts' papers, as in §6": score_with_hard_routing,
    }.items():
        rows[name] = flat, evaluate_ranker(cases, rank)
    for method in ("bm25", "dense"):
        rows[f"`{method}`"] = (
            evaluate_ranker(cases, partial(score_flat, method=method)),
            evaluate_ranker(cases, partial(score_routed, method=method)),
        )
    print(
        "\n| nDCG@10, flat → routed | All papers | Gain | The survey's papers | Gain |\n" + "|---" * 5 + "|"
    )
    for name, pair in rows.items():
        print(f"| {name} | {format_comparison(*pair)} |")

    print("\n| nDCG@10, flat → routed | " + " | ".join(KNOWN_ITEM_KINDS) + " |\n|---|---|---|")
    methods: tuple[Method, ...] = ("hybrid", "dense")
    for method in methods:
        before, after = (
            evaluate_ranker(cases, partial(rank, method=method), KNOWN_ITEM_KINDS)[..., 0].mean(axis=0)
            for rank in (score_flat, score_routed)
        )
        print(
            f"| `{method}` | " + " | ".join(map("{:.3f} → {:.3f}".format, before, after, strict=True)) + " |"
        )


def main() -> None:
    options = create_corpus_parser(__doc__).parse_args()
    surveys = [survey for survey in load_surveys("dev") if survey.is_in_corpus]
    with tempfile.TemporaryDirectory() as directory:
        project = open_corpus_project(options, directory)
        cases = [build_case(project, survey, *build_corpus_topic(project, survey)) for survey in surveys]
    print_report(cases)
    flat_ms, routed_ms = (measure_median_ms(cases, rank) for rank in (score_flat, score_routed))
    print(f"\nMedian CPU time of a query: flat {flat_ms:.1f} ms, routed {routed_ms:.1f} ms.")


if __name__ == "__main__":
    main()
