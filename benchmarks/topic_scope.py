"""Evaluate topics that a description or examples define, and the effect of included and excluded papers.

python -m benchmarks.topic_scope [--db FILE]
"""

import datetime
import json
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.corpus_store import create_corpus_parser, open_corpus_project
from benchmarks.data import DATA
from benchmarks.relevance_filter import (
    TRACKS,
    Sample,
    compute_precision_recall,
    fit_classifier,
    load_labels,
    print_row,
)
from gist import Project
from gist.relevance.scope import DEFAULT_SCOPE, TopicScope
from gist.relevance.similarity_classifier import FEATURES

EXAMPLE_COUNT, FEEDBACK_COUNT, DRAW_COUNT = 3, 5, 6


def load_samples(
    project: Project, topic: str, labels: dict[str, tuple[int, float]], scope: TopicScope
) -> tuple[Sample, Sample]:
    """Return the whole library with the name's papers as positives, and the model-labelled papers.

    The labelled papers all have some of the topic's words, so weights fitted to them would pass too many.
    """
    relevance_filter = project.library.get_relevance_filter(topic)
    library_ids = {paper.id for paper in relevance_filter.sample_papers(project.library.count_papers())}
    ids, features = relevance_filter.compute_similarity_features(None, scope, only=library_ids)
    features_by_paper = dict(zip(ids, features, strict=True))
    positive_ids = {paper.id for paper in project.library.find_topic_papers(topic).papers}

    def build_sample(targets: dict[str, tuple[int, float]]) -> Sample:
        on_topic, sample_weights = np.array(list(targets.values())).T
        matrix = np.array([features_by_paper.get(id, np.zeros(len(FEATURES))) for id in targets])
        return Sample(matrix, on_topic > 0, sample_weights)

    return build_sample({id: (id in positive_ids, 1) for id in sorted({*ids, *positive_ids})}), build_sample(
        labels
    )


def score_definitions(project: Project) -> None:
    rng = np.random.default_rng(0)
    groups: dict[str, list[tuple[Sample, Sample]]] = {"The name as a description": [], "Three examples": []}
    for topic, labels in load_labels().items():
        selection = project.library.find_topic_papers(topic)
        clear_ids = {selection.papers[row].id for row in np.flatnonzero(selection.relevance > 0.95)}
        example_ids = frozenset(rng.permutation(sorted(clear_ids - labels.keys()))[:EXAMPLE_COUNT].tolist())
        scopes = TopicScope(description=topic), TopicScope(example_ids=example_ids)
        for group, scope in zip(groups.values(), scopes, strict=True):
            group.append(load_samples(project, topic, labels, scope))
    model = fit_classifier([training for group in groups.values() for training, _ in group])
    print(dict(zip(FEATURES, model.coef_[0].round(1).tolist(), strict=True)), model.intercept_.round(1))
    print(
        "\n| Topic defined by | Precision | Recall | Against the name: precision | Recall |\n"
        + "|---" * 5
        + "|"
    )
    for name, group in groups.items():
        rows = []
        for index, samples in enumerate(group):
            model = fit_classifier(
                [pair[0] for pairs in groups.values() for pair in pairs[:index] + pairs[index + 1 :]]
            )
            rows.append(
                [
                    value
                    for s in samples[::-1]
                    for value in compute_precision_recall(model.predict(s.features), s)
                ]
            )
        print_row(name, np.mean(rows, axis=0))


def score_feedback(project: Project, path: Path) -> None:
    """Correct up to `FEEDBACK_COUNT` errors of each kind per track, and score the other papers."""
    project.library.add(path, date=datetime.date(2020, 7, 1))
    tracks = {row["id"]: row["track"] for row in map(json.loads, path.read_bytes().splitlines())}
    rng, rows = np.random.default_rng(0), []

    def select_ids(track: str, scope: TopicScope) -> set[str]:
        return {paper.id for paper in project.library.find_topic_papers(track, scope=scope).papers}

    for track in TRACKS * DRAW_COUNT:
        expected, before = {id for id in tracks if tracks[id] == track}, select_ids(track, DEFAULT_SCOPE)
        included, excluded = (
            frozenset(rng.permutation(sorted(errors))[:FEEDBACK_COUNT].tolist())
            for errors in (expected - before, before - expected)
        )
        after, row = select_ids(track, TopicScope(included_ids=included, excluded_ids=excluded)), []
        for accepted in (before - excluded, after - included):
            hit_count = len(accepted & expected)
            row += [hit_count / max(len(accepted), 1), hit_count / len(expected - included)]
        rows.append(row)
    print("\n| ACL 2020 tracks | Precision | Recall |\n|---|---|---|")
    print_row("Without feedback", np.mean(rows, axis=0)[:2])
    print_row("With feedback", np.mean(rows, axis=0)[2:])


def main() -> None:
    options = create_corpus_parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as directory:
        score_definitions(open_corpus_project(options, directory))
        score_feedback(Project(Path(directory) / "acl.duckdb"), DATA / "conference" / "acl-2020.jsonl")


if __name__ == "__main__":
    main()
