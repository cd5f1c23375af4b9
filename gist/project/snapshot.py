"""A topic at one step."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from gist.boxes.geometry import Boxes, Points
from gist.curation.candidates import RelationOutcomes, filter_candidates, update_relation_outcomes
from gist.curation.concept_history import find_merge_targets, find_retired_concepts, find_unfitted_concepts
from gist.curation.decisions import ActiveOverrides
from gist.curation.overlay import apply_overrides
from gist.curation.proposals import list_proposals
from gist.curation.suggestions import list_suggestions
from gist.curation.values import CandidateSuggestion, Decision, Proposal
from gist.emergence.values import BoxPrior, Forecast, Hypothesis
from gist.integration.values import Integration
from gist.pipeline.extraction_keys import remove_stale_evidence
from gist.pipeline.values import StepPaper
from gist.planning.values import Plan
from gist.project.repositories.steps import SavedStep
from gist.taxonomy.diff import Change
from gist.taxonomy.model import Concept, Taxonomy
from gist.taxonomy.partial import Candidate


class Snapshot:
    """An immutable view of a step, with the decisions made before the next step started."""

    def __init__(self, saved: SavedStep, log: Sequence[Decision], previous: Snapshot | None) -> None:
        self._saved = saved
        self.step = saved.step
        self.log = log
        self.previous = previous
        # A cache key. The timestamp distinguishes two logs of equal length, as after a restore.
        self.key = f"{saved.step.id}+{len(log)}+{log[-1].time.isoformat() if log else ''}"

    @cached_property
    def active_overrides(self) -> ActiveOverrides:
        return ActiveOverrides(self.log, self.step.log_position)

    @cached_property
    def taxonomy(self) -> Taxonomy:
        if len(self.log) <= self.step.log_position:
            return self._saved.taxonomy
        return remove_stale_evidence(
            apply_overrides(self._saved.taxonomy, self.active_overrides),
            self.papers,
            self.step.settings.scope.excluded_ids,
        )

    @property
    def changes(self) -> tuple[Change, ...]:
        """The changes made by the step, excluding the curator's edits."""
        return self.step.changes

    @property
    def boxes(self) -> Boxes | None:
        return self._saved.boxes

    @property
    def points(self) -> Points | None:
        """Each paper's position among `boxes`. None if the step has no papers or is of store format 1."""
        return self._saved.points

    @cached_property
    def unfitted_ids(self) -> frozenset[str]:
        """Concepts that were added, moved or removed since the boxes were trained."""
        return find_unfitted_concepts(
            self.taxonomy, self._saved.taxonomy, self.boxes.ids if self.boxes else ()
        )

    @property
    def forecast(self) -> Forecast | None:
        """The hypotheses as the step saved them."""
        return self._saved.forecast

    @cached_property
    def hypotheses(self) -> tuple[Hypothesis, ...]:
        """The hypotheses that the curator can still add, in descending order of score."""
        return tuple((self.forecast or Forecast()).get_hypotheses_under(self.taxonomy.root, self.taxonomy))

    @property
    def priors(self) -> tuple[BoxPrior, ...]:
        """The distributions of new concepts. Only a step of store format 1 has any."""
        return self._saved.priors

    @property
    def plan(self) -> Plan | None:
        """The allocation of this step's token budget."""
        return self._saved.plan

    @property
    def papers(self) -> tuple[StepPaper, ...]:
        """Every paper on the topic up to the step's end; first the extracted ones, in extraction order."""
        return self._saved.papers

    @cached_property
    def waiting(self) -> tuple[Candidate, ...]:
        """The candidates that lack sufficient support, in descending order of score."""
        return filter_candidates(
            self._saved.candidates, self.taxonomy, self.active_overrides, self.merge_targets
        )

    @cached_property
    def suggestions(self) -> Sequence[CandidateSuggestion]:
        """The candidates that are suggested as regroupings or synonyms, except the dismissed ones."""
        return list_suggestions(self.waiting, self.taxonomy, self.active_overrides, self.merge_targets)

    @cached_property
    def relation_outcomes(self) -> RelationOutcomes:
        """The outcome of each relation extracted so far, with the curator's decisions applied."""
        return update_relation_outcomes(
            self._saved.relation_outcomes, self.active_overrides, self.merge_targets
        )

    @cached_property
    def merge_targets(self) -> Mapping[str, str]:
        """The merge target of each concept merged in this step or a previous one, by concept id."""
        changes = (change for snapshot in self.lineage for change in snapshot.changes)
        return find_merge_targets(self.taxonomy, changes, self.active_overrides)

    @cached_property
    def retired_concepts(self) -> Mapping[Concept, str | None]:
        """Every concept removed from the topic, with the id of its replacement or None."""
        saved_taxonomies = (snapshot._saved.taxonomy for snapshot in self.lineage)
        return find_retired_concepts(
            self.taxonomy, saved_taxonomies, self.active_overrides, self.merge_targets
        )

    @cached_property
    def proposals(self) -> Sequence[Proposal]:
        """The unreviewed changes, including deferred ones, in descending order of impact."""
        has_removals = self.previous and any(c.kind in ("merge", "retirement") for c in self.changes)
        previous = self.previous.taxonomy if self.previous and has_removals else self.taxonomy
        return list_proposals(
            self.taxonomy, previous, [s.changes for s in self.lineage], self.active_overrides
        )

    @property
    def lineage(self) -> list[Snapshot]:
        """The snapshots from step 0 to this one."""
        lineage = [self]
        while previous := lineage[-1].previous:
            lineage.append(previous)
        return lineage[::-1]

    def get_taxonomy_before(self, decision: Decision) -> Taxonomy:
        """Return the working taxonomy on this branch just before `decision`."""
        log = self.log[: decision.number - 1]
        snapshot = self
        while snapshot.step.log_position > len(log) and snapshot.previous:
            snapshot = snapshot.previous
        return Snapshot(snapshot._saved, log, snapshot.previous).taxonomy

    def build_integration(self) -> Integration:
        """Return the state from which the next step starts."""
        saved = self._saved
        return Integration(
            self.taxonomy,
            self.waiting,
            (),
            saved.merge_targets,
            self.boxes,
            saved.weights,
            points=self.points,
        )
