"""A taxonomy: a rooted DAG of concepts whose edges record their provenance."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, get_args

from gist.errors import GistError
from gist.taxonomy.names import ROOT
from gist.text.keys import make_name_key

Origin = Literal["attested", "inferred", "imported", "curated"]
Status = Literal["proposed", "accepted", "deferred"]
GeneratedField = Literal["label", "definition"]
Link = tuple[str, str]  # parent id, child id

MAX_LABEL_LENGTH = 200
SYNTHETIC_ROOT_URI = "urn:gist:synthetic-root"


@dataclass(frozen=True, slots=True)
class Evidence:
    paper: str
    quote: str  # verbatim, from the paper's Related Work section


@dataclass(frozen=True, slots=True)
class Concept:
    id: str
    label: str
    synonyms: tuple[str, ...] = ()
    definition: str = ""
    uri: str | None = None  # preserved from an imported taxonomy
    annotations: tuple[tuple[str, str, str], ...] = ()  # imported (property, value, kind), exported to SKOS
    generated_fields: tuple[GeneratedField, ...] = ()  # those that an LLM wrote

    @property
    def names(self) -> tuple[str, ...]:
        return (self.label, *self.synonyms)

    @property
    def generation_note(self) -> str:
        """A sentence for display on what an LLM wrote, or "" if it wrote nothing."""
        fields = " and ".join(self.generated_fields).replace("label", "name").capitalize()
        return fields and f"{fields} written by a language model."

    def mark_generated(self, field: GeneratedField) -> Concept:
        return replace(self, generated_fields=parse_generated_fields((*self.generated_fields, field)))

    def unmark_generated(self, field: GeneratedField) -> Concept:
        return replace(self, generated_fields=tuple(f for f in self.generated_fields if f != field))

    def remove_generated_definition(self) -> Concept:
        if "definition" not in self.generated_fields:
            return self
        return replace(self, definition="").unmark_generated("definition")


@dataclass(frozen=True, slots=True)
class Edge:
    """An attested edge quotes papers that assert it; an inferred one may quote papers naming its child."""

    parent: str
    child: str
    origin: Origin
    status: Status = "proposed"
    evidence: tuple[Evidence, ...] = ()
    score: float | None = None  # containment of the child's papers, or a placement score

    @property
    def link(self) -> Link:
        return self.parent, self.child

    @property
    def support(self) -> int:
        """The number of distinct papers in `evidence`."""
        return len({evidence.paper for evidence in self.evidence})


@dataclass(frozen=True)
class Taxonomy:
    root: str
    concepts: Mapping[str, Concept]
    edges: tuple[Edge, ...]

    @classmethod
    def from_concepts(cls, concepts: Iterable[Concept], edges: Iterable[Edge], root: str = ROOT) -> Taxonomy:
        return cls(root, {concept.id: concept for concept in concepts}, tuple(edges))

    @classmethod
    def create_empty(cls, topic: str) -> Taxonomy:
        return cls.from_concepts([Concept(ROOT, topic)], [])

    @cached_property
    def links(self) -> Mapping[Link, Edge]:
        return {edge.link: edge for edge in self.edges}

    @cached_property
    def children(self) -> Mapping[str, Sequence[str]]:
        return self._build_adjacency(self.links)

    @cached_property
    def parents(self) -> Mapping[str, Sequence[str]]:
        return self._build_adjacency((child, parent) for parent, child in self.links)

    @cached_property
    def depths(self) -> Mapping[str, int]:
        """The length of each concept's shortest path from the root, in breadth-first order."""
        depths, queue = {self.root: 0}, [self.root]
        for concept in queue:
            for child in self.children[concept]:
                if child not in depths:
                    depths[child] = depths[concept] + 1
                    queue.append(child)
        return depths

    def label(self, concept: str) -> str:
        return self.concepts[concept].label

    def find_concept_id(self, name: str) -> str:
        """Return the id of the concept whose id, label or synonym is `name`."""
        if name in self.concepts:
            return name
        key, concepts = make_name_key(name), self.concepts.values()
        matches = [c.id for c in concepts if make_name_key(c.label) == key]
        matches = matches or [c.id for c in concepts if key in map(make_name_key, c.synonyms)]
        if len(matches) > 1:
            raise GistError(
                f"The name “{name}” is ambiguous. Use one of these concept ids: {', '.join(matches)}."
            )
        if not matches:
            raise GistError(f"The taxonomy has no concept “{name}”. It may have been merged or retired.")
        return matches[0]

    def get_descendants(self, concept: str) -> set[str]:
        return find_reachable(self.children, concept)

    def get_ancestors(self, concept: str) -> set[str]:
        return find_reachable(self.parents, concept)

    def get_root_path(self, concept: str) -> list[str]:
        """Return a shortest path from the root to `concept`, inclusive."""
        path = [concept]
        while path[-1] != self.root:
            path.append(min(self.parents[path[-1]], key=self.depths.__getitem__))
        return path[::-1]

    def truncate(self, max_concepts: int) -> Taxonomy:
        """Return the root and the `max_concepts` concepts nearest to it."""
        concepts = {id: self.concepts[id] for id in list(self.depths)[: max_concepts + 1]}
        edges = tuple(edge for edge in self.edges if edge.parent in concepts and edge.child in concepts)
        return Taxonomy(self.root, concepts, edges)

    def outline(self) -> Iterator[tuple[int, str | None, str]]:
        """Yield (depth, parent, concept) in pre-order. A shared subtree is expanded only once."""
        expanded: set[str] = set()
        stack: list[tuple[int, str | None, str]] = [(0, None, self.root)]
        while stack:
            depth, _, concept = entry = stack.pop()
            yield entry
            if concept not in expanded:
                expanded.add(concept)
                children = sorted(self.children[concept], key=lambda child: self.label(child).casefold())
                stack.extend((depth + 1, concept, child) for child in reversed(children))

    def _build_adjacency(self, pairs: Iterable[Link]) -> dict[str, list[str]]:
        adjacency: dict[str, list[str]] = {concept: [] for concept in self.concepts}
        for source, target in pairs:
            adjacency[source].append(target)
        return adjacency


def parse_generated_fields(values: Iterable[object]) -> tuple[GeneratedField, ...]:
    """Return the valid field names among `values`, in canonical order."""
    names = {str(value).strip() for value in values}
    return tuple(field for field in get_args(GeneratedField) if field in names)


def has_synthetic_root(taxonomy: Taxonomy) -> bool:
    """Return whether the root was added on import to join the trees of a forest."""
    return taxonomy.concepts[taxonomy.root].uri == SYNTHETIC_ROOT_URI


def find_reachable[Node](adjacency: Mapping[Node, Iterable[Node]], start: Node) -> set[Node]:
    """Return the nodes that are reachable from `start` by one or more edges."""
    visited: set[Node] = set()
    frontier = [start]
    while frontier:
        for neighbour in adjacency.get(frontier.pop(), ()):
            if neighbour not in visited:
                visited.add(neighbour)
                frontier.append(neighbour)
    return visited
