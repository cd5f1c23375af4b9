"""The input of every export writer."""

import datetime
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import quote

from gist.corpus.paper import Paper
from gist.errors import GistError
from gist.interchange.vocabulary import escape_uri
from gist.taxonomy.model import Concept, Edge, Taxonomy, find_reachable


@dataclass(frozen=True, slots=True)
class Retirement:
    concept: Concept
    merge_target: str | None  # the id of the concept that it was merged into


@dataclass(frozen=True)
class ExportData:
    taxonomy: Taxonomy
    step: int | None = None
    date: datetime.date | None = None  # the end date of the step
    # Paper ids by concept, excluding the papers of its descendants.
    assigned_papers: Mapping[str, Sequence[str]] = field(default_factory=dict)
    papers: Mapping[str, Paper] = field(default_factory=dict)  # the assigned and quoted papers, by id
    retired: Sequence[Retirement] = ()
    base_uri: str | None = None  # for concepts that were not imported with a URI

    @property
    def title(self) -> str:
        return self.taxonomy.label(self.taxonomy.root)

    @property
    def caption(self) -> str:
        count = len(self.taxonomy.concepts) - 1
        parts = [f"{count:,} concept{'s' * (count != 1)}"]
        parts += [f"step {self.step}"] if self.step is not None else []
        parts += [f"papers up to {self.date}"] if self.date else []
        return ", ".join(parts)

    def list_edges(self) -> list[Edge]:
        """Return the edges in outline order."""
        links = self.taxonomy.links
        return [links[parent, child] for _, parent, child in self.taxonomy.outline() if parent is not None]

    def list_concepts(self) -> list[Concept]:
        """Return the concepts in outline order, starting with the root."""
        order = dict.fromkeys(concept for _, _, concept in self.taxonomy.outline())
        return [self.taxonomy.concepts[concept] for concept in order]

    def get_papers(self, concept: str) -> list[Paper]:
        return [self.papers[paper] for paper in self.assigned_papers.get(concept, ()) if paper in self.papers]

    def get_paper_url(self, paper: str) -> str | None:
        """Return the URL of `paper` only if it is HTTP(S), since it may be a `javascript:` URL."""
        url = self.papers[paper].url if paper in self.papers else None
        return url if url and url.lower().startswith(("http://", "https://")) else None

    def get_paper_title(self, paper: str) -> str:
        return self.papers[paper].title if paper in self.papers else paper


def round_score(edge: Edge) -> float | None:
    return None if edge.score is None else round(float(edge.score), 4)


def build_default_base_uri(topic: str) -> str:
    return f"urn:gist:{quote('-'.join(topic.casefold().split()), safe='')}:"


def validate_base_uri(base: str) -> str:
    if not re.match(r"[A-Za-z][A-Za-z0-9+.-]*:.", base) or escape_uri(base) != base:
        raise GistError(f"“{base}” is not a base URI. Give one such as https://example.org/taxonomy/.")
    return base if base.endswith(("/", "#", ":")) else base + "/"


def extract_accepted_taxonomy(taxonomy: Taxonomy) -> Taxonomy:
    """Return the accepted edges of `taxonomy` and their concepts.

    A concept whose parent is not accepted gets an inferred edge from its nearest accepted ancestors, so the
    result is rooted and contains every accepted concept.
    """
    accepted = [edge for edge in taxonomy.edges if edge.status == "accepted"]
    retained = {taxonomy.root, *(edge.child for edge in accepted)}
    edges = [edge for edge in accepted if edge.parent in retained]
    unaccepted_parents = {key: parents for key, parents in taxonomy.parents.items() if key not in retained}
    attached = {edge.child for edge in edges}
    inferred_parents: defaultdict[str, set[str]] = defaultdict(set)
    for edge in accepted:
        if edge.child not in attached:
            inferred_parents[edge.child] |= find_reachable(unaccepted_parents, edge.parent) & retained
    for child, parents in inferred_parents.items():
        implied = {ancestor for parent in parents for ancestor in taxonomy.get_ancestors(parent)}
        edges += [Edge(parent, child, "inferred", "accepted") for parent in sorted(parents - implied)]
    concepts = {key: concept for key, concept in taxonomy.concepts.items() if key in retained}
    return replace(taxonomy, concepts=concepts, edges=tuple(edges))
