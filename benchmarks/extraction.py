"""The local extractor against the development data's model-labelled partial taxonomies, and its speed.

The shipped weights never saw these sections or their topics.

    python -m benchmarks.extraction [--cache DIRECTORY]
"""

import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import typer
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from benchmarks.data import DATA
from benchmarks.training.extraction.labelled_sections import read_corpus
from gist.corpus.limits import MAX_SECTION_LENGTH
from gist.corpus.paper import Paper
from gist.embeddings.encoder import Encoder
from gist.embeddings.scoring_encoder import ScoringEncoder
from gist.evaluation.soft_f1 import compute_label_similarity, compute_matching_weight
from gist.extraction.local.section import UNMARKED_RUN_IN_LEVEL, parse_section
from gist.extraction.reader import read_paper
from gist.taxonomy.partial import Relation

TOPICS = {
    "diffusion-models": "Diffusion Models",
    "efficient-llms": "Efficient Large Language Models",
    "llm-hallucination": "Hallucination in Large Language Models",
    "rag": "Retrieval-Augmented Generation",
}
CONFIDENCE_BIN_EDGES = (0, 0.2, 0.3, 0.4, 0.6, 1.01)  # of the calibration table
_PATHOLOGICAL_FRAGMENTS = (
    *("(", "[", "[1", "(2019 ", "{#", "<a ", "$", "*", "**a ", "_a", "\\", "@", "1.", " ", "\n"),
    *("a", "a-", "A ", "a et ", "ab ", "ab, ", "ab- ", "ab\n", "Ab. ", "# Ab\n"),
    *("Ab and ", "Ab (AB) ", "graph-based and "),
)


@dataclass(frozen=True)
class Case:
    topic: str
    paper: Paper
    expected: list[Relation]


@dataclass(frozen=True)
class ScoredCase:
    """The predicted relations of one section, scored against its labels."""

    case: Case
    predicted: Sequence[Relation]
    node_scores: NDArray  # (predicted,): each child's similarity to its matched label
    edge_weight: float  # the weight of the best matching of edges


def read_cases(data_directory: Path) -> Iterator[Case]:
    papers = read_corpus(data_directory)
    for file_stem, topic in TOPICS.items():
        with (data_directory / "extractions" / f"{file_stem}.jsonl").open(encoding="utf-8") as lines:
            for row in map(json.loads, lines):
                yield Case(topic, papers[row["paper"]], [Relation(**edge) for edge in row["edges"]])


def build_pathological_sections(length: int) -> list[str]:
    """Return texts of about `length` that repeat an unclosed delimiter, or multiply the phrases."""
    return [fragment * (length // len(fragment)) for fragment in _PATHOLOGICAL_FRAGMENTS]


def measure_cpu_seconds(topic: str, paper: Paper) -> float:
    start = time.process_time()
    read_paper(topic, paper)
    return time.process_time() - start


def extract_marked_headings(topic: str, paper: Paper) -> list[Relation]:
    """Return the baseline: each marked heading as a child of the topic."""
    headings = (s for s in parse_section(paper.related_work or "") if 0 < s.level < UNMARKED_RUN_IN_LEVEL)
    return [Relation(None, " ".join(word.text for word in s.words).rstrip(" .:"), "") for s in headings]


def score_case(case: Case, predicted: Sequence[Relation], encoder: Encoder) -> ScoredCase:
    """Apply the matching of Node and Edge Soft F1 within one paper."""
    predicted_names, expected_names = (
        [relation.child for relation in relations] for relations in (predicted, case.expected)
    )
    children = compute_label_similarity(predicted_names, expected_names, case.topic, encoder)
    node_similarities = np.pad(children, (0, 1))
    node_similarities[-1, -1] = 1  # the topic
    parents = node_similarities[_get_parent_rows(predicted)[:, None], _get_parent_rows(case.expected)]
    rows, columns = linear_sum_assignment(children, maximize=True)
    node_scores = np.zeros(len(predicted))
    node_scores[rows] = children[rows, columns]
    return ScoredCase(case, predicted, node_scores, compute_matching_weight(np.sqrt(parents * children)))


def compute_pooled_scores(scored_cases: Sequence[ScoredCase]) -> tuple[float, float, float, float]:
    """Return node precision, recall and F1, and Edge F1, in percent."""
    predicted_count = sum(len(s.predicted) for s in scored_cases)
    expected_count = sum(len(s.case.expected) for s in scored_cases)
    node_total = 100 * sum(s.node_scores.sum() for s in scored_cases)
    edge_total = 100 * sum(s.edge_weight for s in scored_cases)
    return (
        node_total / predicted_count,
        node_total / expected_count,
        2 * node_total / (predicted_count + expected_count),
        2 * edge_total / (predicted_count + expected_count),
    )


def print_scores(title: str, scored_cases: Sequence[ScoredCase]) -> None:
    print(f"\n| {title} | Precision | Recall | Node F1 | Edge F1 |\n|---|---|---|---|---|")
    rows: dict[str, Sequence[float]] = {
        topic: compute_pooled_scores([s for s in scored_cases if s.case.topic == topic])
        for topic in TOPICS.values()
    }
    rows["Mean"] = np.mean(list(rows.values()), axis=0).tolist()
    for name, scores in rows.items():
        print(f"| {name} | " + " | ".join(f"{score:.1f}" for score in scores) + " |")


def print_calibration(scored_cases: Sequence[ScoredCase]) -> None:
    confidences = np.array([relation.confidence for s in scored_cases for relation in s.predicted])
    matches = np.hstack([s.node_scores for s in scored_cases])
    print("\n| Confidence | Relations | Mean confidence | Mean match |\n|---|---|---|---|")
    for bin_index, (low, high) in enumerate(pairwise(CONFIDENCE_BIN_EDGES), 1):
        if (rows := np.digitize(confidences, CONFIDENCE_BIN_EDGES) == bin_index).any():
            means = f"{confidences[rows].mean():.2f} | {matches[rows].mean():.2f}"
            print(f"| {low} to {min(high, 1)} | {rows.sum()} | {means} |")


def _get_parent_rows(relations: Sequence[Relation]) -> NDArray[np.intp]:
    rows: dict[str | None, int] = {relation.child: row for row, relation in enumerate(relations)}
    return np.array([rows.get(relation.parent, -1) for relation in relations], dtype=np.intp)


def main(
    cache: Path | None = typer.Option(None, help="A directory that caches the scorer's vectors."),
) -> None:
    cases, encoder = list(read_cases(DATA)), ScoringEncoder(cache)
    start = time.process_time()
    extractions = [read_paper(case.topic, case.paper) for case in cases]
    print(f"{1000 * (time.process_time() - start) / len(cases):.0f} ms of processor time a section")
    pathological_papers = (
        replace(cases[0].paper, related_work=text) for text in build_pathological_sections(MAX_SECTION_LENGTH)
    )
    max_seconds = max(measure_cpu_seconds(cases[0].topic, paper) for paper in pathological_papers)
    print(f"{max_seconds:.1f} s for the slowest pathological section")
    headings = [extract_marked_headings(case.topic, case.paper) for case in cases]
    relation_lists = [*extractions, *headings, *(case.expected for case in cases)]
    encoder.encode(
        [relation.child for relations in relation_lists for relation in relations]
    )  # in full batches
    local = [score_case(case, predicted, encoder) for case, predicted in zip(cases, extractions, strict=True)]
    print_scores("Local extractor", local)
    print_scores(
        "Marked headings", [score_case(*pair, encoder) for pair in zip(cases, headings, strict=True)]
    )
    print_calibration(local)


if __name__ == "__main__":
    typer.run(main)
