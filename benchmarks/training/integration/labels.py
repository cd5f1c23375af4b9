"""Model-labelled candidates of topics that no benchmark scores.

A label identifies its topic and concept by the hash of their names, so no text of the data is stored.
"""

import csv
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from gist.integration.graph import CandidateGraph
from gist.taxonomy.names import derive_concept_id

LABELS_PATH = Path(__file__).with_name("labels.tsv")


class Label(NamedTuple):
    grade: int  # 0: not a category of the topic; 1: a minor category; 2: a survey heading
    facet: str
    canonical_id: str  # shared by synonyms; that of the best name
    parent: str  # a canonical id, or empty


def read_labels() -> dict[tuple[str, str], dict[str, Label]]:
    """Return the labels by (source of the papers, topic id) and concept id."""
    labels: dict[tuple[str, str], dict[str, Label]] = defaultdict(dict)
    with LABELS_PATH.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            label = Label(int(row["grade"]), row["facet"], row["same as"] or row["concept"], row["parent"])
            labels[row["source"], row["topic"]][row["concept"]] = label
    return labels


def match_labels(graph: CandidateGraph, labels: Mapping[str, Label]) -> dict[int, tuple[str, Label]]:
    """Return the id and label of each labelled row, preferring the label of its canonical name."""
    return {
        row: (id, labels[id])
        for row, entity in enumerate(graph.entities[1:], start=1)
        for id in map(derive_concept_id, [*(n.qualified_name for n in entity.names), entity.qualified_name])
        if id in labels
    }
