"""The append-only decision log.

A decision is a set of overrides, each on one concept, edge, extracted relation, paper or suggestion. The
latest override with a given key is active. Persistent overrides apply in every later step. The statuses
"open" (present, but the model may remove it) and "absent" (removed, but the model may add it) are transient:
they modify only the current step, and an undo uses them to restore the previous state.
"""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from gist.curation.values import (
    ConceptOverride,
    Decision,
    EdgeOverride,
    Override,
    OverrideKey,
    PaperOverride,
    RelationOverride,
    SuggestionOverride,
)
from gist.taxonomy.constraints import Constraints
from gist.taxonomy.diff import resolve_merge_target
from gist.taxonomy.model import Concept, Edge, Taxonomy
from gist.taxonomy.names import ROOT

_TRANSIENT_STATUSES = ("open", "absent")


@dataclass(frozen=True)
class Edit:
    """The overrides that an action produces, before it is logged as a decision."""

    action: str
    summary: str
    overrides: tuple[Override, ...]
    undoes: int | None = None


class ActiveOverrides:
    """The overrides that apply to a step which already includes the first `since` decisions of `log`."""

    def __init__(self, log: Sequence[Decision], since: int) -> None:
        self._log = log
        self.overrides: dict[OverrideKey, Override] = {}
        for decision in log:
            for override in decision.overrides:
                self.overrides.pop(override.key, None)
                if decision.number > since or override.status not in _TRANSIENT_STATUSES:
                    self.overrides[override.key] = override
        overrides = self.overrides.values()
        self.concepts = {
            override.concept.id: override for override in overrides if isinstance(override, ConceptOverride)
        }
        self.edges = {
            override.edge.link: override for override in overrides if isinstance(override, EdgeOverride)
        }
        self.discarded = [
            override
            for override in overrides
            if isinstance(override, RelationOverride) and override.status == "discarded"
        ]
        self.dismissed = [
            override
            for override in overrides
            if isinstance(override, SuggestionOverride) and override.status == "dismissed"
        ]
        self.merge_targets = {
            id: override.merge_target for id, override in self.concepts.items() if override.merge_target
        }
        self.filed_papers = {
            override.paper: override.concepts
            for override in overrides
            if isinstance(override, PaperOverride) and override.status == "filed"
        }

    @cached_property
    def examples(self) -> Mapping[str, tuple[str, ...]]:
        """The concept ids of each paper that a decision filed; an empty tuple if a decision unfiled it.

        A merged concept is replaced by its target, and a removed one by its last parent. A paper that has
        only the root left is omitted, so the model assigns it again.
        """
        removed_ids = {concept.id for concept in self.get_concepts_with_status("rejected", "retired")}
        replacements = self.merge_targets | {
            override.edge.child: override.edge.parent
            for decision in (self._log if removed_ids and self.filed_papers else ())
            for override in decision.overrides
            if isinstance(override, EdgeOverride)
            and override.status == "absent"
            and override.edge.child in removed_ids
        }
        examples = {}
        for paper, filed_ids in self.filed_papers.items():
            ids = dict.fromkeys(resolve_merge_target(id, replacements) for id in filed_ids)
            if (concepts := tuple(id for id in ids if id != ROOT and id not in removed_ids)) or not filed_ids:
                examples[paper] = concepts
        return examples

    def get_concepts_with_status(self, *statuses: str) -> list[Concept]:
        return [override.concept for override in self.concepts.values() if override.status in statuses]

    def is_pinned(self, edge: Edge) -> bool:
        return edge.link in self.edges and self.edges[edge.link].status == "kept"

    def build_constraints(self) -> Constraints:
        pinned = frozenset(link for link, override in self.edges.items() if override.status == "kept")
        forbidden = frozenset(
            (
                resolve_merge_target(parent, self.merge_targets),
                resolve_merge_target(child, self.merge_targets),
            )
            for (parent, child), override in self.edges.items()
            if override.status == "rejected"
        )
        retained = tuple(concept for concept in self.get_concepts_with_status("kept") if concept.id != ROOT)
        banned = tuple(self.get_concepts_with_status("rejected", "retired"))
        return Constraints(retained, banned, pinned, forbidden - pinned, self.examples)

    def create_decision(self, edit: Edit, taxonomy: Taxonomy, step: int, time: datetime.datetime) -> Decision:
        """Return the next log entry. Its reversal restores the current state of all that `edit` changes."""
        overrides = tuple({override.key: override for override in edit.overrides}.values())
        reversal = (
            () if edit.undoes else tuple(self._capture_state(override, taxonomy) for override in overrides)
        )
        return Decision(
            len(self._log) + 1, time, step, edit.action, edit.summary, overrides, reversal, edit.undoes
        )

    def _capture_state(self, override: Override, taxonomy: Taxonomy) -> Override:
        active = self.overrides.get(override.key)
        if active and active.status not in _TRANSIENT_STATUSES:
            return active
        if isinstance(override, ConceptOverride):
            concept = taxonomy.concepts.get(override.concept.id)
            return ConceptOverride(concept or override.concept, "open" if concept else "absent")
        if isinstance(override, EdgeOverride):
            edge = taxonomy.links.get(override.edge.link)
            return EdgeOverride(edge or override.edge, "open" if edge else "absent")
        return replace(override, status="open")
