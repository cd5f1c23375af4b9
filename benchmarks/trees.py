"""Scores whole runs against the expert taxonomies of gold/dev, which are not training data.

python -m benchmarks.trees [--part abstracts corpus hidden accepted] [--bertopic] [--trees DIRECTORY]
"""

import argparse
import io
import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

from benchmarks.bertopic_baseline import build_bertopic_taxonomy
from benchmarks.corpus_store import create_corpus_parser, open_corpus_project
from benchmarks.surveys import Survey, hide_leaves, load_surveys
from gist import Project
from gist.assignment.result import PaperAssignments
from gist.embeddings.cache import CachingEncoder
from gist.embeddings.encoder import Encoder
from gist.embeddings.factory import get_default_encoder
from gist.embeddings.scoring_encoder import ScoringEncoder
from gist.evaluation.soft_f1 import compute_label_similarity, compute_soft_f1
from gist.project.topic import Topic
from gist.taxonomy.model import Taxonomy

PARTS = ("abstracts", "corpus", "hidden", "accepted")
MIN_LABEL_SIMILARITY = MIN_PAPER_OVERLAP = 0.5  # for a proposal to be a hidden leaf again
Metrics = Iterator[tuple[str, float]]


class TreeBenchmark:
    def __init__(self, options: argparse.Namespace, directory: Path, encoder: Encoder) -> None:
        self._options, self._directory, self._encoder = options, directory, encoder
        self._scorer = ScoringEncoder(options.cache)

    def measure_abstracts(self, survey: Survey) -> Metrics:
        """Build the topic from the survey's own titles and abstracts."""
        topic = self._create_own_topic(survey)
        topic.run()
        yield from self._score_topic("abstracts", topic, survey)
        yield "ARI", _compute_grouping_score(topic.get_assignments(), survey)

    def measure_corpus(self, survey: Survey) -> Metrics:
        """Build the topic from the corpus."""
        topic = self._create_corpus_topic(survey)
        topic.run()
        yield from self._score_topic("corpus", topic, survey)
        for before, after in pairwise(snapshot.taxonomy for snapshot in topic.snapshot().lineage[1:]):
            yield "% of edges kept by a step", 100 * np.mean([link in after.links for link in before.links])

    def measure_accepted(self, survey: Survey) -> Metrics:
        """Accept every proposal at every step of the corpus topic."""
        topic = self._create_corpus_topic(survey)
        while topic.advance():
            if proposals := topic.review.queue():
                topic.review.accept(proposals)
        yield from self._score_topic("accepted", topic, survey)

    def measure_hidden(self, survey: Survey) -> Metrics:
        """Import the survey's tree less a quarter of its leaves, with all its papers."""
        expert, retained = survey.taxonomy, hide_leaves(survey, 0.25, np.random.default_rng(0)).taxonomy
        topic = self._create_own_topic(survey, retained)
        imported = topic.snapshot().taxonomy
        topic.run()
        tree, assignments = topic.snapshot().taxonomy, topic.get_assignments()
        proposals = [id for id in tree.concepts if id not in imported.concepts]
        self._save_tree("hidden", tree, proposals)
        yield "proposals", len(proposals)
        yield "main branches added", len(tree.children[tree.root]) - len(retained.children[retained.root])
        for leaf in sorted(expert.concepts.keys() - retained.concepts.keys()):
            parent = expert.label(expert.parents[leaf][0])
            rivals = [id for id in proposals if parent in map(tree.label, tree.parents[id])]
            similarities = compute_label_similarity(
                [expert.label(leaf)], list(map(tree.label, rivals)), topic.name, self._scorer
            )
            papers = {paper for paper, ids in survey.concepts_by_paper.items() if leaf in ids}
            overlaps = [
                2 * len(papers.intersection(found)) / (len(papers) + len(found))
                for found in map(assignments.list_papers, rivals)
            ]
            has_name = similarities.max(initial=0) >= MIN_LABEL_SIMILARITY
            yield "% of leaves found by name", 100 * has_name
            yield (
                "% found by name or papers",
                100 * (has_name or max(overlaps, default=0) >= MIN_PAPER_OVERLAP),
            )

    def _create_own_topic(self, survey: Survey, start_from: Taxonomy | None = None) -> Topic:
        project = Project(Path(tempfile.mkdtemp(dir=self._directory), "gist.duckdb"), encoder=self._encoder)
        rows = (
            {
                "id": p.id,
                "title": p.title,
                "abstract": p.abstract,
                "date": (p.is_dated and p.formatted_year) or None,
            }
            for p in survey.papers
        )
        project.library.add([("papers.jsonl", io.BytesIO("\n".join(map(json.dumps, rows)).encode()))])
        return project.create_topic(survey.topic, {"all_papers": True}, start_from=start_from, warn=print)

    def _create_corpus_topic(self, survey: Survey) -> Topic:
        project = open_corpus_project(self._options, self._directory)
        if previous := project.find_topic(survey.topic):
            previous.delete()
        return project.create_topic(survey.topic, warn=print)

    def _score_topic(self, part: str, topic: Topic, survey: Survey) -> Metrics:
        tree, assignments = topic.snapshot().taxonomy, topic.get_assignments()
        self._save_tree(part, tree)
        trees = {"": tree}
        if self._options.bertopic:
            papers = topic.library.get_papers(assignments.paper_ids)
            texts, vectors = [paper.summary for paper in papers], topic.library.vectors(papers)
            (topic_vector,) = topic.encoder.encode([topic.name])
            trees["BERTopic's "] = build_bertopic_taxonomy(topic.name, texts, vectors, topic_vector, seed=0)
        for owner, taxonomy in trees.items():
            scores = compute_soft_f1(taxonomy, survey.taxonomy, self._scorer)
            yield from ((f"{owner}Node", scores.node.f1), (f"{owner}Edge", scores.edge.f1))
        yield "concepts", len(tree.concepts) - 1
        yield "most children", max(map(len, tree.children.values()))
        yield (
            "% at the root",
            100 * len(assignments.list_direct_papers(tree.root)) / len(assignments.paper_ids),
        )

    def _save_tree(self, part: str, tree: Taxonomy, marked: Sequence[str] = ()) -> None:
        if directory := self._options.trees:
            directory.mkdir(parents=True, exist_ok=True)
            with (directory / f"{part}.txt").open("a", encoding="utf-8") as file:
                for depth, _, id in tree.outline():
                    print("  " * depth + tree.label(id) + " (new)" * (id in marked), file=file)


def _compute_grouping_score(assignments: PaperAssignments, survey: Survey) -> float:
    """Return the adjusted Rand index of each paper's deepest concept and its first leaf in the survey."""
    tree, leaves = assignments.taxonomy, [id for *_, id in survey.taxonomy.outline()]
    predicted = [
        max(assignments.concepts(p.id) or [tree.root], key=tree.depths.__getitem__) for p in survey.papers
    ]
    expected = [min(survey.concepts_by_paper[paper.id], key=leaves.index) for paper in survey.papers]
    return 100 * adjusted_rand_score(expected, predicted)


def print_table(part: str, values_by_name: Mapping[str, Sequence[float]]) -> None:
    print(f"\n| {part} | Mean | Greatest |\n|---|---|---|")
    for name, values in values_by_name.items():
        print(f"| {name} | {np.mean(values):.1f} | {max(values):.1f} |", flush=True)


def main() -> None:
    parser = create_corpus_parser(__doc__)
    parser.add_argument("--part", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--every", type=int, default=1, help="score every Nth survey")
    parser.add_argument("--bertopic", action="store_true", help="also score BERTopic on the same papers")
    parser.add_argument("--trees", type=Path, help="directory to which the trees are appended, for reading")
    parser.add_argument("--cache", type=Path, help="cache directory for the scorer's vectors")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        benchmark = TreeBenchmark(options, Path(directory), CachingEncoder(get_default_encoder()))
        for part in options.part:
            surveys = [s for s in load_surveys("dev") if s.is_in_corpus or part in ("abstracts", "hidden")]
            values_by_name = defaultdict(list)
            for survey in surveys[:: options.every]:
                for name, value in getattr(benchmark, f"measure_{part}")(survey):
                    values_by_name[name].append(value)
            print_table(part, values_by_name)


if __name__ == "__main__":
    main()
