"""Measure how many hypotheses come true within two steps under the predicted parent (§7.5).

python -m benchmarks.hypotheses [--db STORE] [--topic NAME ...]
"""

import tempfile
from collections import Counter

from benchmarks.corpus_store import build_topic, create_corpus_parser, open_corpus_project
from benchmarks.surveys import load_corpus_surveys
from gist import Project
from gist.boxes.geometry import find_contained_points
from gist.emergence.outcomes import evaluate_predictions
from gist.emergence.values import HORIZON
from gist.project.inspection import evaluate_hypotheses
from gist.project.topic import Topic

COLUMNS = ("came true", "under any parent", "control: best score", "control: most papers")


def count_outcomes(project: Project, topic: Topic) -> Counter[str]:
    """Count the hypotheses of the steps that have `HORIZON` successors, and the hits of each of `COLUMNS`."""
    counts: Counter[str] = Counter()
    lineage = topic.snapshot().lineage
    for index, snapshot in enumerate(lineage[:-HORIZON]):
        later = lineage[index + 1 :]
        result = evaluate_hypotheses(project, snapshot, later)
        by_paper_count = sorted(snapshot.waiting, key=lambda c: -len({e.paper for e in c.evidence}))
        controls = evaluate_predictions(
            [(c.concept.label, c.parent) for c in by_paper_count[: result.tested_count]],
            snapshot.taxonomy,
            [following.taxonomy for following in later],
            project.encoder,
        )
        counts.update(
            {
                "hypotheses": result.tested_count,
                "came true": result.hits,
                "under any parent": sum(o.status in ("hit", "misplaced") for o in result.outcomes),
                "control: best score": result.control_hits,
                "control: most papers": sum(o.status == "hit" for o in controls),
            }
        )
    return counts


def count_contained_papers(topic: Topic) -> Counter[str]:
    """Count the filed papers of the last step, and those that lie in their best concept's box."""
    snapshot, assignments = topic.snapshot(), topic.get_assignments()
    assert snapshot.boxes and snapshot.points
    is_inside = find_contained_points(
        snapshot.boxes.take(assignments.concept_ids), snapshot.points.take(assignments.paper_ids).coordinates
    )
    is_filed = assignments.is_assigned.any(axis=1)
    best_columns = (assignments.probabilities * assignments.is_assigned).argmax(axis=1)
    return Counter(
        filed=int(is_filed.sum()), contained=int(is_inside[is_filed, best_columns[is_filed]].sum())
    )


def print_row(name: str, counts: Counter[str]) -> None:
    cells = (f"{counts[column] / max(counts['hypotheses'], 1):.1%}" for column in COLUMNS)
    contained_fraction = counts["contained"] / max(counts["filed"], 1)
    print(f"| {name} | {counts['hypotheses']} | {' | '.join(cells)} | {contained_fraction:.1%} |", flush=True)


def main() -> None:
    parser = create_corpus_parser(__doc__)
    parser.add_argument("--topic", nargs="+", help="default: the in_corpus topics of gold/dev")
    options = parser.parse_args()
    print(f"| Topic | Hypotheses | {' | '.join(COLUMNS)} | papers in their box |")
    print("|---" * (len(COLUMNS) + 3) + "|")
    totals: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as directory:
        project = open_corpus_project(options, directory)
        for name in options.topic or load_corpus_surveys():
            with project.database.read():  # keeps the file open between queries
                topic = build_topic(project, name)
                counts = count_outcomes(project, topic) + count_contained_papers(topic)
            print_row(name, counts)
            totals += counts
    print_row("All", totals)


if __name__ == "__main__":
    main()
