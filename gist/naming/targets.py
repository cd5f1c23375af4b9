"""Which concepts get LLM text, and how it is applied to a taxonomy and removed again."""

import hashlib
import json
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, replace

from gist.integration.facets import FACET_HEADINGS
from gist.naming.values import ConceptText
from gist.taxonomy.model import Concept, Taxonomy
from gist.text.keys import make_name_key


@dataclass(frozen=True)
class Target:
    """A concept that needs a definition and, if `is_heading`, a name."""

    concept: Concept
    is_heading: bool
    hash: str  # omits quotes and papers, which grow at every step without changing the concept


def list_targets(taxonomy: Taxonomy, curated_ids: Container[str]) -> list[Target]:
    """Return the inferred headings outside `curated_ids`, then the undefined concepts in order of depth."""
    targets = []
    for id in list(taxonomy.depths)[1:]:
        concept, children = taxonomy.concepts[id], sorted(taxonomy.children[id])
        is_heading = (
            concept.label in FACET_HEADINGS.values()
            and id not in curated_ids
            and bool(children)
            and all(taxonomy.links[parent, id].origin == "inferred" for parent in taxonomy.parents[id])
        )
        if is_heading or not concept.definition:
            identity = json.dumps([id, children if is_heading else []])
            targets.append(Target(concept, is_heading, hashlib.sha256(identity.encode()).hexdigest()))
    return sorted(targets, key=lambda target: not target.is_heading)


def apply_texts(
    taxonomy: Taxonomy, texts: Mapping[str, ConceptText], reserved_names: Iterable[str]
) -> Taxonomy:
    """Apply `texts`, by concept id. A label that is in `reserved_names` or in the taxonomy is skipped."""
    concepts = dict(taxonomy.concepts)
    names = (name for concept in concepts.values() for name in concept.names)
    used_keys = set(map(make_name_key, (*names, *reserved_names)))
    for id, text in texts.items():
        concept = concepts[id]
        if text.label and make_name_key(text.label) not in used_keys:
            used_keys.add(make_name_key(text.label))
            concept = replace(concept, label=text.label, synonyms=concept.names).mark_generated("label")
        if not concept.definition:
            concept = replace(concept, definition=text.definition).mark_generated("definition")
        concepts[id] = concept
    return replace(taxonomy, concepts=concepts)


def remove_generated_text(taxonomy: Taxonomy) -> Taxonomy:
    """Return `taxonomy` as integration built it, so that LLM text does not steer the next integration."""
    concepts = {
        id: _restore_heading(concept.remove_generated_definition())
        for id, concept in taxonomy.concepts.items()
        if concept.generated_fields and id != taxonomy.root
    }
    return replace(taxonomy, concepts={**taxonomy.concepts, **concepts}) if concepts else taxonomy


def _restore_heading(concept: Concept) -> Concept:
    heading = next((name for name in concept.synonyms if name in FACET_HEADINGS.values()), None)
    if heading is None or "label" not in concept.generated_fields:
        return concept
    synonyms = tuple(name for name in concept.synonyms if name != heading)
    return replace(concept, label=heading, synonyms=synonyms).unmark_generated("label")
