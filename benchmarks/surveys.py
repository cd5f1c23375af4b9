"""Expert taxonomies with the papers that their authors filed under each heading."""

import datetime
import gzip
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.data import DATA
from gist.corpus.paper import Paper
from gist.numerics.arrays import Scores
from gist.taxonomy.model import Concept, Edge, Taxonomy


@dataclass(frozen=True)
class Survey:
    taxonomy: Taxonomy
    papers: list[Paper]
    concepts_by_paper: Mapping[str, set[str]]
    is_in_corpus: bool = False  # the corpus has enough papers to build the topic

    @property
    def topic(self) -> str:
        return self.taxonomy.label(self.taxonomy.root)

    def build_target_matrix(self) -> Scores:
        """Return (papers, concepts): 1 where the survey files the paper. Columns follow `taxonomy.depths`."""
        rows = [[id in self.concepts_by_paper[p.id] for id in self.taxonomy.depths] for p in self.papers]
        return np.array(rows, np.float32)


def load_surveys(split: str) -> list[Survey]:
    """Read `split`, which is "train", "dev" or "outlines" (trees without papers)."""
    with gzip.open(DATA / "gold" / f"{split}.jsonl.gz") as lines:
        return [_parse_survey(json.loads(line)) for line in lines]


def load_corpus_surveys() -> dict[str, Survey]:
    """Read the surveys of "dev" whose topic the corpus covers, by topic name."""
    return {survey.topic: survey for survey in load_surveys("dev") if survey.is_in_corpus}


def embed_in_broad_taxonomy(survey: Survey, others: Sequence[Survey]) -> Survey:
    """Put the trees of `survey` and `others` under one root, as in the classification of a whole field."""
    concepts = [Concept("field", "Research"), *survey.taxonomy.concepts.values()]
    edges = [Edge("field", survey.taxonomy.root, "imported"), *survey.taxonomy.edges]
    for index, other in enumerate(others):
        concepts += (replace(c, id=f"{index}:{c.id}") for c in other.taxonomy.concepts.values())
        edges.append(Edge("field", f"{index}:{other.taxonomy.root}", "imported"))
        edges += (Edge(f"{index}:{e.parent}", f"{index}:{e.child}", "imported") for e in other.taxonomy.edges)
    return replace(survey, taxonomy=Taxonomy.from_concepts(concepts, edges, "field"))


def hide_leaves(survey: Survey, fraction: float, rng: np.random.Generator) -> Survey:
    """Remove `fraction` of the leaves. A paper that loses all its concepts belongs to their parents."""
    taxonomy = survey.taxonomy
    leaves = [concept for concept, children in taxonomy.children.items() if not children]
    hidden = set(rng.choice(leaves, int(fraction * len(leaves)), replace=False).tolist())
    concepts = (concept for concept in taxonomy.concepts.values() if concept.id not in hidden)
    return Survey(
        Taxonomy.from_concepts(
            concepts, (edge for edge in taxonomy.edges if edge.child not in hidden), taxonomy.root
        ),
        survey.papers,
        {
            paper: ids - hidden or {taxonomy.parents[id][0] for id in ids}
            for paper, ids in survey.concepts_by_paper.items()
        },
    )


def _parse_paper(record: dict) -> Paper:
    date = datetime.date(int(record["date"][:4]), 1, 1) if record["date"] else datetime.date.min
    return Paper(record["id"], record["title"], date, record["abstract"] or "", is_dated=bool(record["date"]))


def _parse_survey(record: dict) -> Survey:
    papers = list(map(_parse_paper, record.get("papers", ())))
    concepts_by_paper: dict[str, set[str]] = {paper.id: set() for paper in papers}
    nodes, edges = [record["tree"]], []
    for index, node in enumerate(nodes):
        for paper in node.get("papers", ()):
            concepts_by_paper[paper].add(str(index))
        for child in node["children"]:
            edges.append(Edge(str(index), str(len(nodes)), "imported"))
            nodes.append(child)
    concepts = [Concept(str(index), node["name"]) for index, node in enumerate(nodes)]
    taxonomy = Taxonomy.from_concepts(concepts, edges, "0")
    return Survey(taxonomy, papers, concepts_by_paper, record.get("in_corpus", False))
