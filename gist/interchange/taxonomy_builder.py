"""Collecting the concepts and edges that a reader parses, and validating them as a rooted DAG."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from gist.errors import GistError
from gist.taxonomy.model import SYNTHETIC_ROOT_URI, Concept, Edge, Taxonomy
from gist.taxonomy.names import ROOT, derive_concept_id
from gist.text.cleaning import to_single_line
from gist.text.keys import make_name_key

MAX_DEPTH = 64
MAX_LABEL_LENGTH = 1_000
_EXPORTED_ID_SUFFIX = re.compile(r"(?<![0-9A-Za-z])c[0-9a-f]{10}$")


@dataclass
class TaxonomyBuilder:
    """Concepts and edges, keyed as in the file: by URI, id, position or label."""

    title: str  # the label of the synthetic root, if the file contains a forest
    concepts: dict[str, Concept] = field(default_factory=dict)
    links: dict[tuple[str, str], str] = field(default_factory=dict)  # (parent, child): location in the file

    def add_concept(self, concept: Concept) -> None:
        label = to_single_line(concept.label)
        if not label:
            raise GistError(f"the concept {concept.id} has no label. Give it one.")
        if len(label) > MAX_LABEL_LENGTH:
            raise GistError(f"the label “{label[:40]}…” is over {MAX_LABEL_LENGTH:,} characters. Shorten it.")
        names = dict.fromkeys(map(to_single_line, concept.synonyms))
        synonyms = tuple(name for name in names if name not in ("", label))
        definition = to_single_line(concept.definition)
        self.concepts[concept.id] = replace(concept, label=label, synonyms=synonyms, definition=definition)

    def add_edge(self, parent: str, child: str, location: str = "") -> None:
        self.links.setdefault((parent, child), location)

    def build_taxonomy(self) -> Taxonomy:
        if not self.concepts:
            raise GistError("the file contains no concepts.")
        parents: dict[str, list[str]] = {key: [] for key in self.concepts}
        for (parent, child), location in self.links.items():
            if unknown := [key for key in (parent, child) if key not in parents]:
                raise GistError(
                    f"{location or 'an edge'} names {unknown[0]}, which is not a concept in the file."
                )
            parents[child].append(parent)
        self._check_shape(parents)

        roots = [key for key in self.concepts if not parents[key]]
        ids = self._assign_ids(roots[0] if len(roots) == 1 else None)
        concepts = [replace(concept, id=ids[key]) for key, concept in self.concepts.items()]
        links = [(ids[parent], ids[child]) for parent, child in self.links]
        if len(roots) > 1:
            concepts.append(Concept(ROOT, to_single_line(self.title) or "Taxonomy", uri=SYNTHETIC_ROOT_URI))
            links = [(ROOT, ids[root_key]) for root_key in roots] + links
        concepts.sort(key=lambda concept: concept.id != ROOT)
        return Taxonomy.from_concepts(concepts, (Edge(*link, "imported", "accepted") for link in links))

    def _check_shape(self, parents: dict[str, list[str]]) -> None:
        depths: dict[str, int] = {}
        try:
            for key in TopologicalSorter(parents).static_order():
                depths[key] = 1 + max((depths[parent] for parent in parents[key]), default=-1)
        except CycleError as error:
            cycle = error.args[1]
            path = " → ".join(self.concepts[key].label for key in cycle[:12]) + " → …" * (len(cycle) > 12)
            locations = ", ".join(filter(None, (self.links[link] for link in pairwise(cycle[:12]))))
            location = f" ({locations})" if locations else ""
            raise GistError(f"the edges form a cycle: {path}{location}. Remove one of these edges.") from None
        if max(depths.values()) > MAX_DEPTH:
            raise GistError(f"the taxonomy is more than {MAX_DEPTH} levels deep.")

    def _assign_ids(self, root: str | None) -> dict[str, str]:
        """Map each key to a concept id. An id exported by GIST is preserved; others derive from the label."""
        ids = {} if root is None else {root: ROOT}
        used_ids: set[str] = set()
        for key in self.concepts:
            exported_id = _EXPORTED_ID_SUFFIX.search(key)
            if key not in ids and exported_id and exported_id[0] not in used_ids:
                ids[key] = exported_id[0]
                used_ids.add(exported_id[0])
        label_counts: Counter[str] = Counter()
        for key, concept in self.concepts.items():
            if key not in ids:
                # Number duplicate labels, so that id collisions do not take quadratic time.
                previous_count = label_counts[name := make_name_key(concept.label)]
                label = f"{concept.label} ({previous_count})" if previous_count else concept.label
                ids[key] = derive_concept_id(label, used_ids)
                used_ids.add(ids[key])
                label_counts[name] += 1
        return ids
