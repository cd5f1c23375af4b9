"""Compare the strategies that select papers, by Node F1 at 15% of a topic's tokens (§7.3).

python -m benchmarks.retrieval [--db STORE] [--variant NAME ...] [--seeds 1] [--cache DIRECTORY]
"""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from benchmarks.corpus_store import create_corpus_parser, open_corpus_project
from benchmarks.surveys import load_corpus_surveys
from gist import Project, Settings
from gist.budget import count_tokens
from gist.embeddings.scoring_encoder import ScoringEncoder
from gist.evaluation.soft_f1 import compute_soft_f1
from gist.project.topic import Topic
from gist.taxonomy.model import Taxonomy

STEP_COUNT = 3
BUDGET_FRACTION = 0.15
FIRST_STEP_FRACTION = 0.4  # of the budget, as with the default settings
BASELINE = "concepts"
VARIANTS: dict[str, dict[str, Any]] = {
    **{name: {"strategy": name} for name in ("hypotheses", BASELINE, "keywords", "random")},
    **{f"no-{term}": {f"use_{term}": False} for term in ("utility", "prior", "cost")},
}


def run_variants(topic: Topic, variants: Sequence[str], seed: int) -> Iterator[Taxonomy]:
    """Yield the last taxonomy of each of `variants`. All start from the same first step."""
    papers = topic.library.find_topic_papers(topic.name).papers
    budget = BUDGET_FRACTION * sum(count_tokens(paper.related_work or "") for paper in papers)
    topic.rewind(0)
    settings = Settings(
        steps=STEP_COUNT,
        first_budget=round(FIRST_STEP_FRACTION * budget),
        step_budget=round((1 - FIRST_STEP_FRACTION) * budget / (STEP_COUNT - 1)),
        seed=seed,
    )
    topic.configure(settings.model_dump())
    topic.advance()
    for variant in variants:
        topic.rewind(1)
        topic.configure({"planning": settings.planning.model_dump() | VARIANTS[variant]})
        topic.run()
        yield topic.snapshot().taxonomy


def main() -> None:
    parser = create_corpus_parser(__doc__)
    parser.add_argument("--variant", nargs="+", choices=VARIANTS, default=["hypotheses"])
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--cache", type=Path, help="cache directory for the scorer's vectors")
    options = parser.parse_args()
    variants, scorer = list(dict.fromkeys([BASELINE, *options.variant])), ScoringEncoder(options.cache)
    print(f"| Topic | {' | '.join(variants)} |\n" + "|---" * (len(variants) + 1) + "|")
    rows = []
    with tempfile.TemporaryDirectory() as directory:
        # The runs rewind and reconfigure topics, so they use a copy, which has the store's extractions.
        project = Project(open_corpus_project(options, directory).backup(Path(directory) / "copy.duckdb"))
        for name, survey in load_corpus_surveys().items():
            with project.database.read():  # keeps the file open between queries
                topic = project.find_topic(name) or project.create_topic(name)
                runs = [list(run_variants(topic, variants, seed)) for seed in range(options.seeds)]
            row = [
                mean(compute_soft_f1(taxonomy, survey.taxonomy, scorer).node.f1 for taxonomy in taxonomies)
                for taxonomies in zip(*runs, strict=True)
            ]
            rows.append(row)
            print(f"| {name} | {' | '.join(f'{score:.1f}' for score in row)} |", flush=True)
    columns = list(zip(*rows, strict=True))
    print(f"| Mean | {' | '.join(f'{mean(column):.1f}' for column in columns)} |")
    gains = [
        [(score - baseline) / mean(columns[0]) for score, baseline in zip(column, columns[0], strict=True)]
        for column in columns
    ]
    cells = (f"{mean(gain):+.1%} ± {stdev(gain) / len(gain) ** 0.5:.1%}" for gain in gains)
    print(f"| Gain, with its standard error | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
