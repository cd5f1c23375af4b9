"""Fit the logistic regression that ranks hypotheses, on topics that no hypothesis benchmark scores.

python -m benchmarks.training.hypotheses [--db STORE]
"""

import json
import tempfile
from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.corpus_store import build_topic, create_corpus_parser, open_corpus_project
from gist.assignment.collection import PaperCollection
from gist.emergence.forecast import WEIGHTS_PATH
from gist.emergence.options import Options, build_options
from gist.emergence.outcomes import evaluate_predictions
from gist.emergence.values import HORIZON
from gist.project.topic import Topic

TOPICS = (
    "Retrieval-Augmented Generation",
    "Hallucination in Large Language Models",
    "Graph Neural Networks",
    "Machine Translation",
    "Semantic Segmentation",
    "Diffusion Models",
    "Object Detection",
)
RIDGE_PENALTY = 10.0

Examples = tuple[Options, Sequence[bool]]  # a step's named voids, and whether each came true


def collect_examples(topic: Topic) -> Iterator[Examples]:
    lineage, encoder = topic.snapshot().lineage, topic.encoder
    for index, snapshot in enumerate(lineage[1:-HORIZON], 1):
        papers = topic.library.get_papers(entry.paper for entry in snapshot.papers)
        collection, dates = PaperCollection(papers, topic.library.vectors(papers)), [p.date for p in papers]
        if options := build_options(snapshot.build_integration(), collection, dates, encoder, ()):
            later = [following.taxonomy for following in lineage[index + 1 :]]
            outcomes = (
                evaluate_predictions([(h.name, h.context.anchor)], snapshot.taxonomy, later, encoder)[0]
                for h in options.hypotheses
            )
            yield options, [outcome.status == "hit" for outcome in outcomes]


def fit_weights(examples: Sequence[Examples]) -> dict[str, float]:
    names = list(examples[0][0].features)
    features = np.vstack([np.column_stack(list(options.features.values())) for options, _ in examples])
    mean, scale = features.mean(axis=0), features.std(axis=0).clip(min=0.1)
    model = LogisticRegression(alpha=RIDGE_PENALTY, solver="newton-cholesky")
    model.fit((features - mean) / scale, np.concatenate([targets for _, targets in examples]))
    weights = model.coef_[0] / scale
    values = np.append(model.intercept_[0] - mean @ weights, weights).round(3).tolist()
    return dict(zip(["bias", *names], values, strict=True))


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        project = open_corpus_project(create_corpus_parser(__doc__).parse_args(), directory)
        with project.database.read():  # keeps the file open between queries
            examples = [step for name in TOPICS for step in collect_examples(build_topic(project, name))]
    WEIGHTS_PATH.write_text(json.dumps(fit_weights(examples), indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
