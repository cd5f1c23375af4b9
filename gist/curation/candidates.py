"""The curator's decisions on a step's pending candidates and extracted relations."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from gist.curation.decisions import ActiveOverrides, Edit
from gist.curation.values import RelationOverride
from gist.errors import GistError
from gist.taxonomy.diff import resolve_merge_target
from gist.taxonomy.model import Taxonomy
from gist.taxonomy.partial import Candidate, Relation, RelationOutcome
from gist.text.keys import make_name_key

RelationOutcomes = Mapping[tuple[str, str | None, str], RelationOutcome]  # by (paper, parent, child)
_MIN_GROUP_SIZE = 2


def filter_candidates(
    candidates: Iterable[Candidate],
    taxonomy: Taxonomy,
    overrides: ActiveOverrides,
    merge_targets: Mapping[str, str],
) -> tuple[Candidate, ...]:
    """Drop `candidates` that the curator added or removed, and update the others' references to concepts."""
    removed = overrides.get_concepts_with_status("rejected", "retired", "merged")
    excluded_ids = {*taxonomy.concepts, *(concept.id for concept in removed)}
    used_keys = collect_name_keys(taxonomy)
    return tuple(
        _update_references(candidate, taxonomy, merge_targets)
        for candidate in candidates
        if candidate.concept.id not in excluded_ids
        and make_name_key(candidate.concept.label) not in used_keys
    )


def collect_name_keys(taxonomy: Taxonomy) -> set[str]:
    return {make_name_key(name) for concept in taxonomy.concepts.values() for name in concept.names}


def _update_references(
    candidate: Candidate, taxonomy: Taxonomy, merge_targets: Mapping[str, str]
) -> Candidate:
    """Follow merges. A removed parent becomes the root, and a member that left the parent is dropped."""

    def resolve_id(id: str) -> str:
        return id if id in taxonomy.concepts else resolve_merge_target(id, merge_targets)

    parent, synonym_of = resolve_id(candidate.parent), resolve_id(candidate.synonym_of or "")
    siblings = taxonomy.children.get(parent, ())
    members = tuple(id for id in dict.fromkeys(map(resolve_id, candidate.members)) if id in siblings)
    return replace(
        candidate,
        parent=parent if parent in taxonomy.concepts else taxonomy.root,
        members=members if _MIN_GROUP_SIZE <= len(members) < len(siblings) else (),
        synonym_of=synonym_of if synonym_of in taxonomy.concepts and synonym_of != taxonomy.root else None,
    )


def find_candidate(candidates: Iterable[Candidate], id_or_label: str) -> Candidate:
    key = make_name_key(id_or_label)
    for candidate in candidates:
        if id_or_label == candidate.concept.id or key == make_name_key(candidate.concept.label):
            return candidate
    raise GistError(f"No candidate “{id_or_label}” is waiting.")


def discard_relations(paper_id: str, relations: Sequence[Relation], outcomes: RelationOutcomes) -> Edit:
    overrides = []
    for relation in relations:
        outcome = outcomes.get((paper_id, relation.parent, relation.child))
        concept_id = outcome.concept if outcome else None
        overrides.append(
            RelationOverride(
                paper_id, relation.parent, relation.child, relation.quote, concept_id, "discarded"
            )
        )
    subject = f"“{relations[0].child}”" if len(relations) == 1 else f"{len(relations)} relations"
    return Edit("discard", f"Discarded {subject} from the paper {paper_id}", tuple(overrides))


def update_relation_outcomes(
    outcomes: Iterable[RelationOutcome], overrides: ActiveOverrides, merge_targets: Mapping[str, str]
) -> RelationOutcomes:
    """Return the `outcomes` of integration with `overrides` applied."""
    updated = {(o.paper, o.parent, o.child): _update_outcome(o, overrides, merge_targets) for o in outcomes}
    retained = overrides.get_concepts_with_status("kept")
    id_by_synonym = {make_name_key(name): concept.id for concept in retained for name in concept.synonyms}
    for key, outcome in updated.items():
        if outcome.outcome == "waiting" and (id := id_by_synonym.get(make_name_key(outcome.child))):
            updated[key] = replace(outcome, outcome="merged", concept=id, reason="Merged by the curator")
    for override in overrides.discarded:
        key = override.paper, override.parent, override.child
        updated[key] = RelationOutcome(*key, "dropped", override.supports, "Discarded by the curator")
    return updated


def _update_outcome(
    outcome: RelationOutcome, overrides: ActiveOverrides, merge_targets: Mapping[str, str]
) -> RelationOutcome:
    override = overrides.concepts.get(outcome.concept or "")
    if override is None or override.status in ("open", "absent"):
        return outcome
    if override.status == "kept":
        return replace(outcome, outcome="kept", reason="") if outcome.outcome == "waiting" else outcome
    if override.status == "merged":
        merge_target = resolve_merge_target(override.concept.id, merge_targets)
        return replace(outcome, outcome="merged", concept=merge_target, reason="Merged by the curator")
    return replace(outcome, outcome="dropped", reason=f"{override.status.capitalize()} by the curator")
