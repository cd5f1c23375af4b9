"""Fit the relevance filter's weights, and evaluate the filter on held-out topics and papers.

    python -m benchmarks.relevance_filter [--db FILE]

labels/relevance.tsv is model-labelled: per topic, a sample of papers with some of its words.
`sample_weight` is the number of papers that a sampled paper represents.
"""

import csv
import datetime
import io
import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from benchmarks.corpus_store import create_corpus_parser, open_corpus_project
from benchmarks.data import DATA
from gist import Project
from gist.numerics.arrays import Floats
from gist.relevance.classifier import FEATURES

LABELS = Path(__file__).parent / "labels" / "relevance.tsv"
TRACKS = (
    "Machine Translation",
    "Question Answering",
    "Summarization",
    "Information Extraction",
    "Dialogue and Interactive Systems",
    "Sentiment Analysis, Stylistic Analysis, and Argument Mining",
    "Syntax: Tagging, Chunking and Parsing",
)


@dataclass(frozen=True)
class Sample:
    features: Floats  # (papers, SIGNS); all zero (always rejected) for a paper outside the shortlist
    on_topic: NDArray[np.bool_]
    sample_weights: Floats


def load_labels() -> dict[str, dict[str, tuple[int, float]]]:
    """Return (on_topic, sample_weight) by topic and paper id."""
    labels: dict[str, dict[str, tuple[int, float]]] = defaultdict(dict)
    for row in csv.DictReader(LABELS.read_text().splitlines(), delimiter="\t"):
        labels[row["topic"]][row["paper"]] = int(row["on_topic"]), float(row["sample_weight"])
    return labels


def load_samples(project: Project) -> dict[str, Sample]:
    samples = {}
    for topic, papers in load_labels().items():
        features_by_paper = dict(
            zip(*project.library.get_relevance_filter(topic).compute_features(None, only=papers), strict=True)
        )
        on_topic, sample_weights = np.array(list(papers.values())).T
        features = np.array([features_by_paper.get(paper, np.zeros(len(FEATURES))) for paper in papers])
        features[:, FEATURES.index("focus")] = 0  # not identifiable from a general library
        samples[topic] = Sample(features, on_topic > 0, sample_weights)
    return samples


def fit_classifier(samples: Sequence[Sample]) -> LogisticRegression:
    """Fit a logistic regression with sample weights normalised to a mean of 1 within each topic."""
    return LogisticRegression(alpha=0.01, max_iter=1000).fit(
        np.vstack([sample.features for sample in samples]),
        np.concatenate([sample.on_topic for sample in samples]),
        np.concatenate([sample.sample_weights / sample.sample_weights.mean() for sample in samples]),
    )


def compute_precision_recall(accepted: NDArray[np.bool_], sample: Sample) -> list[float]:
    true_positives, predicted, positives = (
        float(sample.sample_weights[rows].sum())
        for rows in (accepted & sample.on_topic, accepted, sample.on_topic)
    )
    return [true_positives / max(predicted, 1), true_positives / positives]


def print_row(name: str, fractions: Iterable[float]) -> None:
    print(f"| {name} | {' | '.join(f'{100 * fraction:.0f}' for fraction in fractions)} |", flush=True)


def score_leave_one_out(samples: dict[str, Sample]) -> None:
    print("| Topic left out | Precision | Recall | Phrase alone: precision | Recall |\n" + "|---" * 5 + "|")
    rows = []
    for topic, sample in samples.items():
        model = fit_classifier([other for other in samples.values() if other is not sample])
        accepted = model.predict(sample.features)
        phrase = sample.features[:, FEATURES.index("phrase")] > 0
        rows.append(compute_precision_recall(accepted, sample) + compute_precision_recall(phrase, sample))
        print_row(topic, rows[-1])
    print_row("Mean", np.mean(rows, axis=0))


def score_tracks(project: Project, papers: Path) -> None:
    """Score the shipped filter against the tracks that a conference's authors and chairs assigned."""
    project.library.add(papers, date=datetime.date(2020, 7, 1))
    tracks = {row["id"]: row["track"] for row in map(json.loads, papers.read_bytes().splitlines())}
    print("\n| ACL 2020 track | Passed that are in it | In it that passed |\n|---|---|---|")
    for track in TRACKS:
        accepted = Counter(tracks[paper.id] for paper in project.library.find_topic_papers(track).papers)
        hit_count, track_size = accepted[track], Counter(tracks.values())[track]
        print_row(track, (hit_count / max(accepted.total(), 1), hit_count / track_size))


def score_single_topic_libraries(directory: Path, surveys: Path) -> None:
    """Print the recall on libraries that contain only one survey's papers, all of which are relevant."""
    print("\n| Library of a survey's papers | Passed |\n|---|---|")
    for file in sorted(surveys.iterdir()):
        survey, project = json.loads(file.read_bytes()), Project(directory / f"{file.stem}.duckdb")
        rows = "\n".join(json.dumps(paper) for paper in survey["papers"].values() if paper["abstract"])
        project.library.add([("papers.jsonl", io.BytesIO(rows.encode()))], date=datetime.date(2020, 1, 1))
        accepted = project.library.find_topic_papers(survey["topic"]).papers
        print_row(survey["topic"], [len(accepted) / project.library.count_papers()])


def main() -> None:
    options = create_corpus_parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as directory:
        project = open_corpus_project(options, directory)
        samples = load_samples(project)
        model = fit_classifier(list(samples.values()))
        print(
            dict(zip(FEATURES, model.coef_[0].round(1).tolist(), strict=True)),
            model.intercept_.round(1),
            "\n",
        )
        score_leave_one_out(samples)
        score_tracks(Project(Path(directory) / "acl.duckdb"), DATA / "conference" / "acl-2020.jsonl")
        score_single_topic_libraries(Path(directory), DATA / "surveys")


if __name__ == "__main__":
    main()
