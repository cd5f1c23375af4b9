"""Run seven steps of one survey's topic, and score the result against the survey."""

import shutil
import tempfile
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import mean
from typing import Any

from gist import Project, Settings
from gist.embeddings.scoring_encoder import ScoringEncoder
from gist.evaluation.soft_f1 import compute_soft_f1
from gist.interchange.reading import read_taxonomy
from gist.project.snapshot import Snapshot
from gist.project.topic import Topic
from gist.taxonomy.model import Taxonomy

Metrics = dict[str, float]


@dataclass(frozen=True)
class Variant:
    settings: tuple[tuple[str, Any], ...] = ()
    seed: int = 0
    precomputed: bool = False  # use the model-labelled extractions


class SurveyRuns:
    def __init__(self, library: Path, data_directory: Path, survey: str, cache: Path | None) -> None:
        self._directory = tempfile.TemporaryDirectory()
        self._library, self.extractions = library, data_directory / "extractions" / f"{survey}.jsonl"
        self.gold = read_taxonomy(data_directory / "surveys" / f"{survey}.json")
        self.name = self.gold.label(self.gold.root)
        self.scorer = ScoringEncoder(cache)
        self._topics: dict[bool, Topic] = {}

    def get_topic(self, precomputed: bool = False) -> Topic:
        if precomputed not in self._topics:
            project = Project(
                shutil.copy(self._library, Path(self._directory.name) / f"{precomputed}.duckdb")
            )
            self._topics[precomputed] = project.create_topic(
                self.name, extractions=self.extractions if precomputed else None
            )
        return self._topics[precomputed]

    def run_variant(self, variant: Variant) -> Metrics:
        topic = self.get_topic(variant.precomputed)
        changes = {"extractor": topic.settings.extractor, "seed": variant.seed, **dict(variant.settings)}
        topic.rewind(0)
        topic.configure(Settings().apply_changes(changes).model_dump())
        start_time = time.process_time()
        with topic.store.database.read():  # keeps the file open; no other process uses it
            steps = topic.run()
        seconds = time.process_time() - start_time
        lineage = topic.snapshot().lineage
        first = self.score_taxonomy(lineage[1].taxonomy)
        return self.score_taxonomy(lineage[-1].taxonomy) | {
            "first node": first["node"],
            "first edge": first["edge"],
            "concepts": steps[-1].concept_count,
            "thousand tokens": sum(step.extracted_tokens for step in steps) / 1000,
            "training s": sum(step.metrics["training_seconds"] for step in steps),
            "update s": sum(step.metrics["training_seconds"] for step in steps[1:]),
            "run s": seconds,
            "% same parent": 100 * mean(_compute_parent_stability(*pair) for pair in pairwise(lineage[1:])),
        }

    def score_taxonomy(self, taxonomy: Taxonomy) -> Metrics:
        scores = compute_soft_f1(taxonomy, self.gold, self.scorer)
        return {"node": scores.node.f1, "edge": scores.edge.f1}


def _compute_parent_stability(before: Snapshot, after: Snapshot) -> float:
    """Return the fraction of the concepts of `before` that have the same parents in `after`."""
    old, new = before.taxonomy.parents, after.taxonomy.parents
    return (
        mean(set(old[concept]) == set(new.get(concept, ())) for concept in old if old[concept])
        if len(old) > 1
        else 1.0
    )
