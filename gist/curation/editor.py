"""Validating edits of a working taxonomy, and converting them to overrides."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from gist.curation.decisions import ActiveOverrides, Edit
from gist.curation.values import ConceptOverride, EdgeOverride, Override
from gist.errors import GistError
from gist.taxonomy.model import MAX_LABEL_LENGTH, Concept, Edge, Evidence, Taxonomy
from gist.taxonomy.names import derive_concept_id
from gist.taxonomy.partial import Candidate
from gist.text.cleaning import to_single_line
from gist.text.keys import make_name_key


@dataclass(frozen=True)
class Editor:
    """Builds an `Edit` for each review action. Concept arguments accept an id, a label or a synonym."""

    taxonomy: Taxonomy
    active_overrides: ActiveOverrides

    def add(self, label: str, parent: str, definition: str = "") -> Edit:
        concept, parent_concept = self._create_concept(label, definition), self.find_concept(parent)
        overrides = self.pin_edge(Edge(parent_concept.id, concept.id, "curated", "accepted"), concept)
        return Edit("add", f"Added “{concept.label}” under “{parent_concept.label}”", overrides)

    def propose(self, label: str, parent: str, score: float | None, definition: str = "") -> Edit:
        concept, parent_concept = self._create_concept(label, definition), self.find_concept(parent)
        overrides = self.pin_edge(
            Edge(parent_concept.id, concept.id, "inferred", "proposed", score=score), concept
        )
        return Edit("propose", f"Sent “{concept.label}” under “{parent_concept.label}” to review", overrides)

    def promote(self, candidate: Candidate, parent: str | None = None) -> Edit:
        concept = candidate.concept
        if concept.id in self.taxonomy.concepts:
            raise GistError(f"“{concept.label}” is already in the taxonomy.")
        self._validate_label(concept.label)
        suggested_parent = (
            candidate.parent if candidate.parent in self.taxonomy.concepts else self.taxonomy.root
        )
        parent_concept = self.find_concept(parent or suggested_parent)
        overrides = self.pin_edge(
            Edge(parent_concept.id, concept.id, "curated", "accepted", candidate.evidence), concept
        )
        return Edit("promote", f"Promoted “{concept.label}” under “{parent_concept.label}”", overrides)

    def rename(self, name: str, label: str) -> Edit:
        concept = self._find_non_root(name, "renamed")
        label = self._validate_label(label, concept.id)
        synonyms = tuple(other for other in concept.names if make_name_key(other) != make_name_key(label))
        renamed = replace(concept, label=label, synonyms=synonyms).unmark_generated("label")
        override = ConceptOverride(renamed, "kept")
        return Edit("rename", f"Renamed “{concept.label}” to “{label}”", (override,))

    def define(self, name: str, definition: str) -> Edit:
        concept = self._find_non_root(name, "defined")
        if not (definition := to_single_line(definition)):
            raise GistError(f"The definition of “{concept.label}” is empty. Give its text.")
        defined = replace(concept, definition=definition).unmark_generated("definition")
        return Edit("define", f"Defined “{concept.label}”", (ConceptOverride(defined, "kept"),))

    def move(self, name: str, parent: str, keep_parents: bool = False) -> Edit:
        concept, parent_concept = self._find_non_root(name, "moved"), self.find_concept(parent)
        self._require_acyclic(parent_concept, concept)
        previous_edges = self.get_parent_edges(concept.id)
        evidence = tuple(dict.fromkeys(evidence for edge in previous_edges for evidence in edge.evidence))
        new_edge = Edge(parent_concept.id, concept.id, "curated", evidence=evidence)
        overrides = self.accept_edge(self.taxonomy.links.get(new_edge.link, new_edge))
        other_edges = [edge for edge in previous_edges if edge.parent != parent_concept.id]
        if keep_parents:
            overrides += tuple(override for edge in other_edges for override in self.accept_edge(edge))
            return Edit("link", f"Placed “{concept.label}” also under “{parent_concept.label}”", overrides)
        overrides += tuple(EdgeOverride(edge, "rejected") for edge in other_edges)
        return Edit("move", f"Moved “{concept.label}” under “{parent_concept.label}”", overrides)

    def merge(self, name: str, into: str) -> Edit:
        concept, merge_target = self._find_non_root(name, "merged"), self._find_non_root(into, "merged")
        if concept.id == merge_target.id:
            raise GistError(f"“{concept.label}” cannot be merged into itself. Choose another concept.")
        old_edges = [edge for edge in self.get_child_edges(concept.id) if edge.child != merge_target.id]
        for edge in old_edges:
            self._require_acyclic(merge_target, self.taxonomy.concepts[edge.child])
        new_edges = [replace(edge, parent=merge_target.id) for edge in old_edges]
        if (concept.id, merge_target.id) in self.taxonomy.links:
            old_edges += (parent_edges := self.get_parent_edges(concept.id))
            new_edges += (replace(edge, child=merge_target.id) for edge in parent_edges)
        overrides = [*self._detach_concept(concept.id)]
        for old_edge, new_edge in zip(old_edges, new_edges, strict=True):
            overrides += self._replace_edge(old_edge, new_edge)
        names = {make_name_key(name): name for name in (*concept.names, *merge_target.names)}
        synonyms = tuple(name for key, name in names.items() if key != make_name_key(merge_target.label))
        overrides += (
            ConceptOverride(concept, "merged", merge_target.id),
            ConceptOverride(replace(merge_target, synonyms=synonyms), "kept"),
        )
        return Edit("merge", f"Merged “{concept.label}” into “{merge_target.label}”", tuple(overrides))

    def split(self, name: str, synonym: str, parent: str | None = None) -> Edit:
        concept = self._find_non_root(name, "split")
        matches = [other for other in concept.synonyms if make_name_key(other) == make_name_key(synonym)]
        if not matches:
            raise GistError(f"“{synonym}” is not a synonym of “{concept.label}”.")
        new_concept = Concept(derive_concept_id(matches[0], self.taxonomy.concepts), matches[0])
        parent_concept = self.find_concept(parent or self.taxonomy.parents[concept.id][0])
        all_evidence = (evidence for edge in self.get_parent_edges(concept.id) for evidence in edge.evidence)
        evidence = tuple(e for e in all_evidence if make_name_key(synonym) in make_name_key(e.quote))
        remainder = replace(
            concept, synonyms=tuple(other for other in concept.synonyms if other not in matches)
        )
        overrides = self.pin_edge(
            Edge(parent_concept.id, new_concept.id, "curated", "accepted", evidence), new_concept
        )
        summary = f"Split “{new_concept.label}” off “{concept.label}”"
        return Edit("split", summary, (*overrides, ConceptOverride(remainder, "kept")))

    def retire(self, name: str) -> Edit:
        concept = self._find_non_root(name, "retired")
        return Edit(
            "retire", f"Retired “{concept.label}”", self.remove_concept(ConceptOverride(concept, "retired"))
        )

    def insert_parent(self, label: str, children: Sequence[str]) -> Edit:
        members = [self._find_non_root(child, "grouped") for child in children]
        if not members:
            raise GistError("Choose the concepts to group.")
        shared_parents = set.intersection(*(set(self.taxonomy.parents[member.id]) for member in members))
        if not shared_parents:
            raise GistError("Only concepts with the same parent can be grouped. Move them together first.")
        return self.group_children(self._create_concept(label), min(shared_parents), [m.id for m in members])

    def group_children(
        self, group: Concept, parent: str, members: Sequence[str], evidence: tuple[Evidence, ...] = ()
    ) -> Edit:
        """Insert the new concept `group` between the concept id `parent` and its children `members`."""
        overrides = [*self.pin_edge(Edge(parent, group.id, "curated", "accepted", evidence), group)]
        for member in members:
            previous_edge = self.taxonomy.links[parent, member]
            overrides.append(EdgeOverride(previous_edge, "absent"))
            overrides += self.pin_edge(
                Edge(group.id, member, "curated", "accepted", previous_edge.evidence), group
            )
        return Edit("group", f"Grouped {len(members)} concepts under “{group.label}”", tuple(overrides))

    def find_concept(self, name: str) -> Concept:
        return self.taxonomy.concepts[self.taxonomy.find_concept_id(name)]

    def get_parent_edges(self, concept: str) -> list[Edge]:
        return [self.taxonomy.links[parent, concept] for parent in self.taxonomy.parents[concept]]

    def get_child_edges(self, concept: str) -> list[Edge]:
        return [self.taxonomy.links[concept, child] for child in self.taxonomy.children[concept]]

    def accept_edge(self, edge: Edge) -> tuple[Override, ...]:
        return self.pin_edge(replace(edge, status="accepted"))

    def pin_edge(self, edge: Edge, new_concept: Concept | None = None) -> tuple[Override, ...]:
        """Retain `edge` and both endpoints. `new_concept` is an endpoint that is not yet in the taxonomy."""
        endpoints = (
            new_concept if new_concept and new_concept.id == endpoint else self.taxonomy.concepts[endpoint]
            for endpoint in edge.link
        )
        retained = (
            ConceptOverride(endpoint, "kept") for endpoint in endpoints if endpoint.id != self.taxonomy.root
        )
        return (*retained, EdgeOverride(edge, "kept"))

    def remove_concept(self, override: ConceptOverride) -> tuple[Override, ...]:
        """Remove `override.concept`, and move the children that have no other parent to its first parent."""
        removed = override.concept
        overrides = [*self._detach_concept(removed.id)]
        for edge in self.get_child_edges(removed.id):
            if len(self.taxonomy.parents[edge.child]) == 1:
                reparented = replace(
                    edge, parent=self.taxonomy.parents[removed.id][0], origin="inferred", score=None
                )
                overrides += self._replace_edge(edge, reparented)
        # The removed concept's names become banned, so retain other concepts with one of them as label.
        names = set(map(make_name_key, removed.names))
        homonyms = (c for c in self.taxonomy.concepts.values() if make_name_key(c.label) in names)
        overrides += (
            ConceptOverride(c, "kept") for c in homonyms if c.id not in (removed.id, self.taxonomy.root)
        )
        if any(removed.id in concepts for concepts in self.active_overrides.examples.values()):
            # Its filed papers fall back to a parent, which no later step may remove.
            parents = (id for id in self.taxonomy.parents[removed.id] if id != self.taxonomy.root)
            overrides += (ConceptOverride(self.taxonomy.concepts[id], "kept") for id in parents)
        return (*overrides, override)

    def _detach_concept(self, concept: str) -> Iterator[Override]:
        return (
            EdgeOverride(edge, "absent")
            for edge in self.get_parent_edges(concept) + self.get_child_edges(concept)
        )

    def _replace_edge(self, old_edge: Edge, new_edge: Edge) -> tuple[Override, ...]:
        """Return the overrides that add `new_edge`, which is pinned if `old_edge` was pinned."""
        existing = self.taxonomy.links.get(new_edge.link)
        was_pinned = self.active_overrides.is_pinned(old_edge)
        if existing and (self.active_overrides.is_pinned(existing) or not was_pinned):
            return ()
        if was_pinned:
            return self.pin_edge(
                replace(new_edge, origin="curated") if new_edge.status == "accepted" else new_edge
            )
        return (EdgeOverride(new_edge, "open"),)

    def _find_non_root(self, name: str, verb: str) -> Concept:
        concept = self.find_concept(name)
        if concept.id == self.taxonomy.root:
            raise GistError(f"“{concept.label}” is the topic itself and cannot be {verb}.")
        return concept

    def _require_acyclic(self, parent: Concept, child: Concept) -> None:
        if parent.id == child.id:
            raise GistError(f"“{child.label}” cannot be its own parent.")
        if child.id in self.taxonomy.get_ancestors(parent.id):
            raise GistError(
                f"That would make a cycle: “{parent.label}” is a descendant of “{child.label}”. "
                f"Move “{parent.label}” first."
            )

    def _create_concept(self, label: str, definition: str = "") -> Concept:
        label = self._validate_label(label)
        return Concept(derive_concept_id(label, self.taxonomy.concepts), label, definition=definition.strip())

    def _validate_label(self, label: str, owner_id: str | None = None) -> str:
        label = " ".join("".join(c if c.isprintable() else " " for c in label).split())
        if not 0 < len(label) <= MAX_LABEL_LENGTH:
            raise GistError(f"A concept needs a name of 1 to {MAX_LABEL_LENGTH} characters.")
        for concept in self.taxonomy.concepts.values():
            if concept.id != owner_id and make_name_key(label) in map(make_name_key, concept.names):
                raise GistError(
                    f"“{label}” already names “{concept.label}”. Use that concept, or another name."
                )
        return label
